"""Showing that hypotheses have a real solution: by a point, or by the intermediate value theorem."""

from collections.abc import Sequence

import sympy

from symcurv.algebra.reading import Reader
from symcurv.algebra.terms import (
    ONE,
    Op,
    Term,
    add,
    multiply,
    opposite,
    signed,
    substitute,
    subterms,
    subtract,
    variable,
)
from symcurv.algebra.unknowns import auxiliary
from symcurv.expressions.domains import NONNEGATIVE
from symcurv.prover.deciding.methods import Finding, Impossible
from symcurv.prover.deciding.search import PointSearch
from symcurv.prover.reading.domains import domain
from symcurv.prover.reading.logic import Statement, read_statement
from symcurv.prover.witness import Truth, Witness, confirm, solution


def solve(statements: Sequence[Statement], search: PointSearch) -> Finding:
    originals = [statement.original for statement in statements]
    return solution(originals) or search.anywhere(
        [statement.term for statement in statements],
        lambda point, thorough: confirm(sympy.true, originals, point, Truth.TRUE, thorough),
    )


def changes_sign(hypotheses: Sequence[Statement], search: PointSearch) -> bool:
    """Whether the one equation changes sign along a segment on which all else is proved to hold."""
    equations = [hypothesis for hypothesis in hypotheses if type(hypothesis.original) is sympy.Eq]
    nodes = list(subterms(*(hypothesis.term for hypothesis in hypotheses)))
    variables = [node for node in nodes if node.op is Op.VARIABLE]
    if len(equations) != 1 or any(node.op in (Op.APPLY, Op.SUM, Op.SIGN) for node in nodes):
        return False  # sign is the one function that is not continuous on its domain
    if not all(x.head.admits_all(integers=False) for x in variables):
        return False
    (equation,), rest, read = equations, [h for h in hypotheses if h not in equations], Reader()
    sides = (side(*equation.original.args, evaluate=False) for side in (sympy.Lt, sympy.Gt))
    below, above = (solve([*rest, read_statement(side, read)], search) for side in sides)
    if not (isinstance(below, Witness) and isinstance(above, Witness)):
        return False
    t = variable(auxiliary("t"))
    segment = {}
    for x in variables:
        start, end = (read(found.point[x.head.source]) for found in (below, above))
        segment[x] = add(multiply(subtract(ONE, t), start), multiply(t, end))
    needed: list[Term] = [signed(x, x.head.signs) for x in variables]
    needed += [need.statement for hypothesis in hypotheses for need in domain(hypothesis.term)]
    needed += [hypothesis.term for hypothesis in rest]
    unit = [signed(t, NONNEGATIVE), signed(subtract(ONE, t), NONNEGATIVE)]
    failures = ([*unit, opposite(substitute(need, segment))] for need in needed)
    return all(isinstance(search.anywhere(failure, None), Impossible) for failure in failures)
