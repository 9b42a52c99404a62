"""The box that a bound is about, and E at a point of it.

If the loss is never negative, E ≥ μ_j θ_j²/2. So weight decay bounds θ wherever E is below a level.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from symcurv.arithmetic import INTERVALS, Array, Balls
from symcurv.certificates.bounds_format import Ends
from symcurv.certificates.evidence import Vector
from symcurv.certificates.verify.infimum import has_floor
from symcurv.expressions.domains import NONNEGATIVE
from symcurv.expressions.enclosures import has_proved_sign
from symcurv.intervals import Interval
from symcurv.intervals.elementary import sqrt
from symcurv.models import Landscape, Problem

FARTHEST = 1e300  # an end, so that no width overflows
BALLS = Balls(192)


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
        with BALLS.working():
            return Interval.around(self.ball(BALLS.array(theta)))

    def ball(self, point: Array) -> Any:
        """The same in `BALLS`, at their working precision."""
        return np.ravel(self.problem.evaluator(BALLS).loss(point))[0]
