"""From what users hand in to terms, and the conditions under which those are defined."""
