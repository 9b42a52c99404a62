"""The box that a bound is about, E at a point of it, and what counts as a closed gap.

If the loss is never negative, E ≥ μ_j θ_j²/2. So weight decay bounds θ wherever E is below a level.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from symcurv.arithmetic import FLOAT64, INTERVALS, RANGES, Array, Balls
from symcurv.certificates.bounds_format import Ends
from symcurv.certificates.evidence import Vector
from symcurv.certificates.verify.infimum import NEVER_NEGATIVE, has_floor
from symcurv.expressions.domains import NONNEGATIVE
from symcurv.expressions.enclosures import has_proved_sign
from symcurv.intervals import Interval
from symcurv.intervals.elementary import sqrt
from symcurv.models import Landscape, Problem

FARTHEST = 1e300  # an end, so that no width overflows
_BALLS = Balls(192)
_ROUNDING = 2.0**-47  # relative. A formula's value in float64 may be off by some dozens of its last digit
_MISFIT = 2**7 * _ROUNDING  # of the largest datum, past which no row fits exactly


class Region:
    def __init__(self, problem: Landscape, ends: Sequence[Ends]) -> None:
        self.problem, self.ends = problem, tuple(ends)
        low: Any
        high: Any
        low, high = (
            np.stack(
                [
                    Interval.point(side * np.inf) if pair[k] is None else INTERVALS.number(pair[k])
                    for pair in ends
                ]
            )
            for k, side in enumerate((-1, 1))
        )
        self.outer, self.inner = Interval(low.lo, high.hi), Interval(low.hi, high.lo)

    @cached_property
    def floor(self) -> float:
        """A bound on E that needs no box."""
        return 0.0 if has_floor(self.problem) else -np.inf

    def below(self, level: float) -> Interval:
        """A box that holds each point of the region at which E ≤ level."""
        if not (isinstance(self.problem, Problem) and self.problem.has_decay and self.floor == 0):
            return self.outer
        decay = INTERVALS.array(np.array(self.problem.decays, object))
        reach = np.where(decay > 0, sqrt(Interval(0.0, max(level, 0.0)) * 2 / decay).hi, np.inf)
        lo, hi = (np.clip(end, self.outer.lo, self.outer.hi) for end in (-reach, reach))
        return Interval(lo, hi)

    def holds(self, theta: Vector) -> bool:
        return all(
            end is None or has_proved_sign(side * (entry - end), NONNEGATIVE)
            for entry, pair in zip(theta, self.ends, strict=True)
            for end, side in zip(pair, (1, -1), strict=True)
        )

    def loss(self, theta: Vector) -> Interval:
        """E at the point; NaN unless it is proved to be defined there."""
        with _BALLS.working():
            return Interval.around(np.ravel(self.problem.evaluator(_BALLS).loss(_BALLS.array(theta)))[0])

    def zero(self, theta: Array, loss: Interval) -> float:
        """The size below which E is 0 to the rounding of the data or, for any other E, of θ."""
        problem: Any = self.problem
        # These losses are 0 at f = y. Another's f may be a logarithm or a logit.
        is_misfit = isinstance(problem, Problem) and problem.loss_function.name in NEVER_NEGATIVE
        if is_misfit and problem.y.rounded.any():
            y, weight = RANGES.array(problem.y).ravel(), None
            if problem.sigma is not None:  # the rounding of one heavy row must not excuse the others' misfit
                weight = 1 / RANGES.array(problem.sigma).ravel()
                misfit = problem.as_squares().least_squares(FLOAT64).residuals(theta) / weight.mid
                if abs(misfit).max() > _MISFIT * y.mag.max():
                    return 0.0
            near = y * Interval(1 - _ROUNDING, 1 + _ROUNDING)
            spread = problem.loss_function.total(RANGES, near, y, weight)
            return 2 * float(np.nan_to_num(spread.hi - spread.lo, posinf=0))
        # A parameter at 0 has no last digit, so where E is 0 too it takes the box's.
        size = np.where((theta == 0) & (loss.mig == 0), np.minimum(self.outer.mag, 1), abs(theta))
        enclose = problem.evaluator(RANGES).loss
        at, near = enclose(Interval.point(theta)), enclose(Interval(-size, size) * _ROUNDING + theta)
        # Only a fall counts: a steep wall beside θ is no reason to doubt E.
        fall = at.hi - near.lo
        if loss.mig > 0:  # an enclosure across a steep kink falls though E does not, so ask points as well
            beside = enclose(Interval.point(theta + _ROUNDING * np.vstack([np.diag(size), -np.diag(size)])))
            fall = np.fmin(fall, 2**7 * (at.hi - np.fmin.reduce(beside.lo, initial=at.lo)))
        return 4 * float(np.nan_to_num(fall, posinf=0))


def is_closed(lower: float, upper: float, gap: float, zero: float) -> bool:
    if not np.isfinite([lower, upper]).all():
        return False
    return upper - lower <= gap * abs(upper) or max(abs(lower), abs(upper)) <= zero
