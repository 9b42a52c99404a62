"""Where descents begin: the starts that a user gives, and the search for others."""
