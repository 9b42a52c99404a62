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

from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from flint import arb
from sympy import Expr, Symbol

from symcurv.arithmetic import INTERVALS, Arithmetic, Array, Balls
from symcurv.arithmetic.code import Program
from symcurv.certificates.evidence import Conclusion, Proposition, Refusal, Vector, Verdict, require
from symcurv.certificates.verify.balls import around, as_balls, sign
from symcurv.certificates.verify.floats_first import floats_first, suits_floats
from symcurv.certificates.verify.identities import vanishes
from symcurv.certificates.verify.neighbourhood import SCALE_BITS, VerdictNeighbourhood
from symcurv.certificates.verify.reasons import GLOBAL
from symcurv.errors import InputError
from symcurv.expressions.domains import NONNEGATIVE
from symcurv.expressions.enclosures import has_proved_sign
from symcurv.expressions.trees import Call, call, is_call, symbol_finder
from symcurv.models import Landscape, Objective, Problem
from symcurv.models.problems import System

NEVER_NEGATIVE = ("squares", "soft_l1", "cauchy", "poisson")
POSITIVE_FUNCTIONS = ("exp", "cosh", "logistic", "softplus")
TINY = 1e-12  # of E's scale: residuals of about 1e-6 of the labels' range, which covers labels in float32
FEW_ROWS = 16
SHARP_ENTRIES = 200_000  # of the Jacobian. Past this, a bound at the level of float64's rounding will do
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


def _above_the_floor(problem: Landscape, numbers: Arithmetic, where: Vector | Array) -> Any:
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


def excess(near: VerdictNeighbourhood, where: Vector | Array, balls: Balls) -> arb:
    """Encloses E - m on a point or a box. Not finite if there is no m."""

    def enclosed(numbers: Arithmetic) -> arb:
        if numbers is not INTERVALS:
            return _above_the_floor(near.problem, numbers, where)
        gap = _above_the_floor(near.problem, numbers, where).balls().item()
        is_costly = getattr(near.problem, "rows", 1) * near.size > SHARP_ENTRIES
        size = max(gap.mid(), TINY * _scale(near)) if is_costly else gap.mid()
        require(gap.is_finite() and gap.rad() < size / 1000, "float64 does not resolve E")
        return gap

    return floats_first(near.problem, balls, enclosed) if has_floor(near.problem) else arb("nan")


def is_at_floor(problem: Landscape, point: Vector, balls: Balls) -> bool:
    if isinstance(problem, Problem) and not isinstance(problem.model, System) and problem.rows > 2 * FEW_ROWS:
        few = _above_the_floor(problem.on_rows(np.arange(FEW_ROWS)), balls, point)
        if sign(few):  # each row must be at its own floor, and most points fail on the first few
            return False
    return has_floor(problem) and vanishes(lambda numbers: _above_the_floor(problem, numbers, point), balls)


def verify_infimum(near: VerdictNeighbourhood, proposition: Proposition, balls: Balls) -> Conclusion:
    require(has_floor(near.problem), "no lower bound is proved for this loss")
    require(is_at_floor(near.problem, proposition.point, balls), "E cannot be proved exactly at its infimum")
    return Conclusion(
        Verdict.MINIMUM,
        "A global minimum: E is exactly at the least value that its loss allows. "
        "Whether other points nearby are as good is not decided; a `family` may show that they are.",
        is_global=True,
    )


def against_the_floor(
    near: VerdictNeighbourhood, proposition: Proposition, conclusion: Conclusion, balls: Balls
) -> Conclusion:
    """Another rule's conclusion, with what m adds to it."""
    if conclusion.is_global:
        return conclusion
    problem, point = near.problem, proposition.point
    box = around(balls.array(point), balls.number(proposition.radius))
    if not is_tiny(near, gap := excess(near, box, balls)):
        return conclusion
    if conclusion.verdict.is_minimum and not sign(gap):
        with suppress(InputError):  # the exact value is too large to write down
            if is_at_floor(problem, point, balls):
                return replace(conclusion, reason=f"{conclusion.reason} {GLOBAL}", is_global=True)
    at_theta = gap if point == near.theta else excess(near, near.theta, balls)
    opening = _can_fall_by(gap.union(at_theta) if is_tiny(near, at_theta) else gap)
    conclusion = replace(conclusion, reason=f"{opening} {conclusion.reason}")
    if conclusion.verdict is not Verdict.SADDLE:
        return conclusion
    return replace(conclusion, advice=_labels_to_blame(problem, box, balls) + "It is not worth leaving.")


def bound_at_theta(near: VerdictNeighbourhood) -> str:
    """How far E can still fall, if that is next to nothing. It needs no verdict."""
    with (balls := Balls(SCALE_BITS)).working():
        return _can_fall_by(gap) if is_tiny(near, gap := excess(near, near.theta, balls)) else ""


def _can_fall_by(gap: arb) -> str:
    return f"E can fall by at most {_rounded_up(gap)} from here, however far the parameters move."


def _rounded_up(ball: arb) -> str:
    """Three digits, which printing moves by at most half a percent."""
    return str((ball.abs_upper() * arb("1.006")).upper().str(3, radius=False))


def _labels_to_blame(problem: Landscape, box: Array, balls: Balls) -> str:
    """With the model's own values for labels, the point would be at the floor."""
    if not (isinstance(problem, Problem) and problem.loss_function.name in NEVER_NEGATIVE):
        return ""
    if problem.has_decay or not _range_of(problem):
        return ""
    misses = (block.model.values(box) - block.y for block in problem.evaluator(balls).blocks())
    largest = max(miss.abs_upper() for block in misses for miss in block)
    return (
        f"Only the labels' last digits make it a saddle: a change of at most {_rounded_up(largest)} in each "
        "would make it a global minimum. "
    )


def is_tiny(near: VerdictNeighbourhood, gap: arb) -> bool:
    """Whether the bound is worth stating. Nothing is proved by this choice."""
    return bool(gap.is_finite() and (not sign(gap) or gap <= TINY * _scale(near)))


def _scale(near: VerdictNeighbourhood) -> arb:
    """E for a model that misses each label by their range; with no labels, E's terms H_jj θ_j²."""
    problem = near.problem
    if isinstance(problem, Problem) and problem.loss_function.is_likelihood:
        return arb(problem.rows)
    if isinstance(problem, Problem) and (spread := _range_of(problem)):
        return (
            arb(spread) / (1 if problem.sigma is None else problem.sigma.rounded.max())
        ) ** 2 * problem.rows
    try:
        curvatures = floats_first(problem, balls := Balls(SCALE_BITS), near.derivatives_in)[2].diagonal()
    except Refusal:
        return arb(0)
    theta = balls.array(near.theta)
    return max(term.abs_lower() for term in as_balls(curvatures) * theta * theta)


def _range_of(problem: Problem) -> float:
    return float(np.ptp(problem.y.rounded))
