"""The trusted part: it proves a verdict from evidence, or refuses. It never searches, and imports no search.

`verifier` is the one door. Each kind of evidence has a module of its name, which opens with its theorem.
"""
