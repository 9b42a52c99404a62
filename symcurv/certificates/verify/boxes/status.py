"""Whether bounds on the least E are close enough to be `proved`. A search and a replay both ask here.

They are if upper - lower ≤ gap |upper|, in exact arithmetic. That cannot happen at a minimum of 0, so they
also are if both lie within ±zero. The level `zero` is never above `gap`, and it comes from values of E at
points, in balls, rounded down. So a wider enclosure can only lower it.

With data, it is 0 unless |f - y| ≤ ε|y| in the Euclidean norm: θ then fits exactly some data that agree with
y to rounding. For a loss that is known to vanish at f = y, it is E at f = (1 + ε)y.

Any other E has no data to set its scale. The level is then a billionth of the least change in E when one
parameter moves by 1%: the least, since a steep wall along one parameter says nothing of the others. That
leaves room for the rounding of terms that cancel, as in a² - 2a + 1. A formula that is never negative needs
none, so its level is also at most the greatest change when one parameter moves by ε.
"""

import math
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
from flint import arb

from symcurv.arithmetic import Array
from symcurv.certificates.evidence import Vector, require
from symcurv.certificates.verify.boxes.region import BALLS, Region
from symcurv.certificates.verify.infimum import NEVER_NEGATIVE
from symcurv.intervals import Interval
from symcurv.models import Problem
from symcurv.status import Status

_ROUNDING = "1e-14"  # ε. Data that a formula made in float64 are off by some dozens of their last bit
_STEP, _SHARE = "0.01", "1e-9"


def status_of(region: Region, theta: Vector | None, lower: float, upper: float, gap: float) -> Status:
    """For a `lower` that is proved. The other claims are checked here, and a false one is refused."""
    require(0 < gap < 1, "the gap must lie between 0 and 1")
    if theta is None:
        require(upper == math.inf, "an upper bound needs a point")
        return Status.UNKNOWN
    require(region.holds(theta), "theta is outside the box")
    loss = region.loss(theta)
    most = loss.hi + 1e-12 * loss.mag + (loss.hi - loss.lo)
    require(bool(loss.hi <= upper <= most), "the upper bound is not E at theta")
    if not (math.isfinite(lower) and math.isfinite(upper)):
        return Status.UNKNOWN
    is_closed = Fraction(upper) - Fraction(lower) <= Fraction(gap) * abs(Fraction(upper))
    size = max(abs(lower), abs(upper))
    is_proved = is_closed or (size <= gap and size <= zero_level(region, theta, gap))
    return Status.PROVED if is_proved else Status.UNKNOWN


def zero_level(region: Region, theta: Vector, gap: float) -> float:
    """The size up to which E is 0 to rounding."""
    problem = region.problem
    with BALLS.working():
        point = BALLS.array(theta)
        if not isinstance(problem, Problem) or all(map(arb.is_zero, BALLS.array(problem.y).flat)):
            level = _by_parameters(region, point)
        elif not _reproduces_data(problem, point):
            return 0.0
        elif problem.loss_function.name in NEVER_NEGATIVE:
            level = _by_data(problem)
        else:
            level = _by_parameters(region, point)
        return min(float(np.fmax(Interval.around(level).lo, 0)), gap)


def _sigma(problem: Problem) -> Any:
    return 1 if problem.sigma is None else BALLS.array(problem.sigma).ravel()


def _reproduces_data(problem: Problem, point: Array) -> bool:
    """Without the weights, or the rounding of one heavy row would excuse the misfit of all others."""
    y = BALLS.array(problem.y).ravel()
    misfit = problem.as_squares().least_squares(BALLS).residuals(point) * _sigma(problem)
    return bool(BALLS.inner(misfit, misfit) <= arb(_ROUNDING) ** 2 * BALLS.inner(y, y))


def _by_data(problem: Problem) -> Any:
    y = BALLS.array(problem.y).ravel() / _sigma(problem)
    return problem.loss_function.total(BALLS, y * (1 + arb(_ROUNDING)), y, None)


def _by_parameters(region: Region, point: Array) -> arb:
    level = arb(_SHARE) * reduce(arb.min, _changes(region, point, arb(_STEP)))
    return level.min(reduce(arb.max, _changes(region, point, arb(_ROUNDING)))) if region.floor == 0 else level


def _changes(region: Region, point: Array, step: arb) -> list[arb]:
    """In E, as each parameter that is not fixed moves up or down by this share of its size.

    Its size is at least 1, or as far as a smaller box reaches, since a parameter may be 0.
    """
    here, changes = region.ball(point), []
    for j, ends in enumerate(region.ends):
        if None in ends or ends[0] != ends[1]:
            reach = arb(1) if None in ends else arb.max(*abs(BALLS.array(ends))).min(1)
            move = (np.arange(len(point)) == j) * np.array(step * abs(point[j]).max(reach))
            changes += [abs(region.ball(point + sign * move) - here) for sign in (1, -1)]
    return [*filter(arb.is_finite, changes)] or [arb(0)]
