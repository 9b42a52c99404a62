"""What the floor m of infimum.py adds to another rule's conclusion, or to none.

E - m bounds how far E can fall. It is stated where it is tiny, and if it is exactly 0 at a minimum, that is
global.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from flint import arb

from symcurv.arithmetic import INTERVALS, Arithmetic, Array, Balls
from symcurv.certificates.evidence import (
    Conclusion,
    Proposition,
    Refusal,
    Vector,
    Verdict,
    require,
    rounded_up,
)
from symcurv.certificates.verify.balls import around, as_balls, sign
from symcurv.certificates.verify.floats_first import floats_first
from symcurv.certificates.verify.infimum import NEVER_NEGATIVE, above_the_floor, has_floor, is_at_floor
from symcurv.certificates.verify.neighbourhood import SCALE_BITS, VerdictNeighbourhood
from symcurv.certificates.verify.reasons import GLOBAL
from symcurv.errors import InputError
from symcurv.models import Landscape, Problem

TINY = 1e-12  # of E's scale: residuals of about 1e-6 of the labels' range, which covers labels in float32
LAST_DIGITS = 1e-5  # of that range: the largest of such residuals
STAY = "It is not worth leaving."
SHARP_ENTRIES = 200_000  # of the Jacobian. Past this, a bound at the level of float64's rounding will do


def against_the_floor(
    near: VerdictNeighbourhood, proposition: Proposition, conclusion: Conclusion, balls: Balls
) -> Conclusion:
    problem, point = near.problem, proposition.point
    box = around(balls.array(point), balls.number(proposition.radius))
    if conclusion.is_global or not (gap := _excess(near, box, balls)).is_finite():
        return conclusion
    if conclusion.verdict.is_minimum and not sign(gap):
        with suppress(InputError):  # the exact value is too large to write down
            if is_at_floor(problem, point, balls):
                return replace(conclusion, reason=f"{conclusion.reason} {GLOBAL}", is_global=True)
    if not (_is_tiny(near, gap) or _is_only_blurred(near, gap, point, balls)):
        return conclusion
    if point != near.theta and (at_theta := gap_at_theta(near)) is not None:
        gap = gap.max(at_theta)
    conclusion = replace(conclusion, gap=gap.abs_upper())
    if conclusion.verdict is not Verdict.SADDLE:
        return conclusion
    return replace(conclusion, advice=_why_to_stay(problem, box, balls) or conclusion.advice)


def gap_at_theta(near: VerdictNeighbourhood) -> arb | None:
    """An upper bound on E - m, if that is tiny. It needs no verdict."""
    with (balls := Balls(SCALE_BITS)).working():
        gap = _excess(near, balls.array(near.theta), balls)
        return gap.abs_upper() if _is_tiny(near, gap) else None


def _is_tiny(near: VerdictNeighbourhood, gap: arb) -> bool:
    """Whether E - m is worth stating. Nothing is proved by this choice.

    A ball can hold 0 by being wide, so its top decides. Where E has no scale, it must hold 0 too.
    """
    if not gap.is_finite():
        return False
    scale = _scale(near)
    return bool(gap <= TINY * scale if scale > 0 else not sign(gap) and gap <= TINY)


def _is_only_blurred(near: VerdictNeighbourhood, gap: arb, point: Vector, balls: Balls) -> bool:
    """Whether E - m would be tiny but for the box's radius, as when few digits are asked for."""
    if sign(gap) or not gap <= _scale(near):
        return False
    return any(_is_tiny(near, _excess(near, balls.array(at), balls)) for at in (point, near.theta))


def _excess(near: VerdictNeighbourhood, where: Array, balls: Balls) -> arb:
    """Encloses E - m on a box. Not finite if there is no m."""

    def enclosed(numbers: Arithmetic) -> arb:
        if numbers is not INTERVALS:
            return above_the_floor(near.problem, numbers, where)
        gap = above_the_floor(near.problem, numbers, where).balls().item()
        is_costly = getattr(near.problem, "rows", 1) * near.size > SHARP_ENTRIES
        size = max(gap.mid(), TINY * _scale(near)) if is_costly else gap.mid()
        require(gap.is_finite() and gap.rad() < size / 1000, "float64 does not resolve E")
        return gap

    return floats_first(near.problem, balls, enclosed) if has_floor(near.problem) else arb("nan")


def _why_to_stay(problem: Landscape, box: Array, balls: Balls) -> str:
    """Nothing, unless the fit is as good as the labels. A slow loss can make E look tiny too."""
    if not isinstance(problem, Problem):
        return ""
    if problem.is_classifier:
        return STAY
    misses = (block.model.values(box) - block.y for block in problem.evaluator(balls).blocks())
    largest = max(miss.abs_upper() for block in misses for miss in block)
    if not largest < LAST_DIGITS * _range_of(problem):
        return ""
    if problem.has_decay or problem.loss_function.name not in NEVER_NEGATIVE:
        return STAY
    # With the model's own values for labels, the point would be at the floor.
    return (
        f"Only the labels' last digits make it a saddle: a change of at most {rounded_up(largest)} in each "
        f"would make it a global minimum. {STAY}"
    )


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
    """Of the output that varies least, if any varies."""
    ranges = np.ptp(problem.y.rounded.reshape(problem.rows, -1), axis=0)
    return float(min(ranges[ranges > 0], default=0))
