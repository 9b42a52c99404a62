"""Deciding statements: normal forms, sums of squares and z3, and the search for points."""
