"""A second opinion: the truth of a user's own SymPy statement at one concrete point.

Nothing here uses the reader, the terms or the normal forms, so a fault of theirs is not repeated. It can show
that a statement is false, or that hypotheses have a solution. It never proves a statement.
"""

from symcurv.prover.witness.opinions import Point, Truth, Witness, confirm, objection, solution
from symcurv.prover.witness.valuation import simple_values

__all__ = ["Point", "Truth", "Witness", "confirm", "objection", "simple_values", "solution"]
