"""Zero loss: a point where E meets a bound that it can never pass is a global minimum, whatever the Hessian.

Let E ≥ m wherever E is defined. Then E can fall from any point x by at most E(x) - m, and if that is exactly
0, x is a global minimum. E need not be smooth there. Bounds only remove rivals, so x may lie on one.

m = 0 for these, with any weight decay that is proved not to be negative:

- squares, soft_l1 and cauchy, which are ρ(r²)/2 with ρ ≥ 0;
- poisson, which is f where y = 0, and otherwise y (u - 1 - log u) with u = f/y; it is defined only if f ≥ 0,
  and so only if y ≥ 0;
- an objective or a loss that is written as sums and products of even powers, of positive functions, of
  abs, and of the max of one of these and anything.

For cross_entropy with y ≥ 0, m is the labels' own entropy, -Σ y log(y/s) with s the row's sum (Gibbs's
inequality). For labels of 0 and 1 that is 0, and is never reached. No other formula has an m here: a² - a³ is
0 at its local minimum, and falls without end.
"""

from functools import cache
from typing import Any

import numpy as np
from sympy import Expr, Symbol

from symcurv.arithmetic import INTERVALS, Arithmetic, Array, Balls
from symcurv.arithmetic.code import Program
from symcurv.certificates.evidence import Conclusion, Proposition, Vector, Verdict, require
from symcurv.certificates.verify.balls import sign
from symcurv.certificates.verify.floats_first import suits_floats
from symcurv.certificates.verify.identities import vanishes
from symcurv.certificates.verify.neighbourhood import SCALE_BITS, VerdictNeighbourhood
from symcurv.expressions.domains import NONNEGATIVE
from symcurv.expressions.enclosures import has_proved_sign
from symcurv.expressions.table import POSITIVE_FUNCTIONS
from symcurv.expressions.trees import Call, call, is_call, symbol_finder
from symcurv.models import Landscape, Objective, Problem
from symcurv.models.problems import System

NEVER_NEGATIVE = ("squares", "soft_l1", "cauchy", "poisson")
FEW_ROWS = 16
_LOG = Program([Symbol("u")], [call("log", Symbol("u"))])


def has_floor(problem: Landscape) -> bool:
    if isinstance(problem, Objective):
        return _is_never_negative(problem.formula.tree)
    if not isinstance(problem, Problem):
        return False
    if not all(has_proved_sign(decay, NONNEGATIVE) for decay in set(problem.decays)):
        return False
    if problem.is_classifier:  # the problem's own test of y is in floats
        tiers = (INTERVALS, Balls(SCALE_BITS)) if suits_floats(problem) else (Balls(SCALE_BITS),)
        return any((_probabilities(problem, numbers) >= 0).all() for numbers in tiers)
    loss = problem.loss_function
    return loss.name in NEVER_NEGATIVE or _is_never_negative(loss.formula.tree)


def _probabilities(problem: Problem, numbers: Arithmetic) -> Array:
    """(rows, classes)."""
    y = numbers.array(problem.y)
    return y if y.ndim == 2 else np.stack([y, 1 - y], axis=1)


def above_the_floor(problem: Landscape, numbers: Arithmetic, where: Vector | Array) -> Any:
    """E - m."""
    loss = np.ravel(problem.evaluator(numbers).loss(numbers.array(where)))[0]
    if not (isinstance(problem, Problem) and problem.is_classifier):
        return loss
    y = _probabilities(problem, numbers)
    counted = ~(y == 0)  # a ball that holds 0 and more is neither equal to it nor unequal
    shares = (y / y.sum(axis=1, keepdims=True))[counted]
    return loss + numbers.inner(y[counted], numbers.kernel(_LOG)(shares)[0])


def _is_never_negative(tree: Expr) -> bool:
    symbols = symbol_finder()

    @cache
    def holds(node: Expr) -> bool:
        if not symbols(node):
            return has_proved_sign(node, NONNEGATIVE)
        if node.is_Add or node.is_Mul:
            return all(map(holds, node.args))
        if node.is_Pow:
            return bool(node.exp.is_Integer and node.exp.is_even) or holds(node.base)
        if is_call(node, "maximum"):
            return any(map(holds, node.operands)) or node.operands[0] == -node.operands[1]
        return isinstance(node, Call) and node.name in POSITIVE_FUNCTIONS

    return holds(tree)


def is_at_floor(problem: Landscape, point: Vector, balls: Balls) -> bool:
    if isinstance(problem, Problem) and not isinstance(problem.model, System) and problem.rows > 2 * FEW_ROWS:
        few = above_the_floor(problem.on_rows(np.arange(FEW_ROWS)), balls, point)
        if sign(few):  # each row must be at its own floor, and most points fail on the first few
            return False
    return has_floor(problem) and vanishes(lambda numbers: above_the_floor(problem, numbers, point), balls)


def verify_infimum(near: VerdictNeighbourhood, proposition: Proposition, balls: Balls) -> Conclusion:
    require(has_floor(near.problem), "no lower bound is proved for this loss")
    require(is_at_floor(near.problem, proposition.point, balls), "E cannot be proved exactly at its infimum")
    return Conclusion(
        Verdict.MINIMUM,
        "A global minimum: E is exactly at the least value that its loss allows. "
        "Whether other points nearby are as good is not decided; a `family` may show that they are.",
        is_global=True,
    )
