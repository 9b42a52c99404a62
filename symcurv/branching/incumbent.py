"""The best point so far, and the level below which a box is still worth searching."""

from contextlib import suppress

import numpy as np

from symcurv.arithmetic import FLOAT64, INTERVALS, Array
from symcurv.branching.requests import with_bounds
from symcurv.certificates.evidence import Vector
from symcurv.certificates.verify.boxes.region import FARTHEST, Region
from symcurv.certificates.verify.boxes.status import zero_level
from symcurv.errors import InputError
from symcurv.expressions import exact
from symcurv.intervals import Interval
from symcurv.models.bounds import read_bounds
from symcurv.solvers import fit

SWEEPS = 200  # of a descent. One that needs more goes on from the next box that improves on it
USED_GAP = 0.95  # the rest is left for a replay that rounds differently
NOISES = 4  # enclosures of E, which no bound in float64 can be expected to come within


class Incumbent:
    def __init__(self, region: Region, gap: float) -> None:
        self._region, self._gap, problem = region, gap, region.problem
        self._bounds = read_bounds(
            dict(zip(problem.parameters, region.ends, strict=True)), problem.parameters
        )
        self._problem = with_bounds(problem, self._bounds)
        self.theta = np.full(len(problem.parameters), np.nan)
        self.exact: Vector | None = None
        self.upper, self._zero, self.noise = np.inf, 0.0, 0.0

    @property
    def level(self) -> float:
        if abs(self.upper) <= self._zero:
            return -self._zero / 2
        allowed = USED_GAP * self._gap * abs(self.upper) - self.noise
        return float(np.fmin(self.upper - max(allowed, NOISES * self.noise), FARTHEST))

    def descend_from(self, start: Array) -> None:
        start = start if self._bounds is None else self._bounds.clip(start)
        points = [start]
        with suppress(InputError):  # E or its gradient is not finite there
            points.append(fit(self._problem, start, restarts=0, max_sweeps=SWEEPS).theta)
        # A descent only nears a minimum at 0, and a relative gap cannot close on 1e-40.
        points.append(np.where(abs(points[-1]) < 1e-6 * np.minimum(self._region.outer.mag, 1), 0, points[-1]))
        points = points if self._bounds is None else [*map(self._bounds.clip, points)]
        losses = self._problem.evaluator(FLOAT64).loss(np.array(points[::-1]))
        for place in np.argsort(losses, kind="stable"):
            if self.is_improved_by(losses[place]) and self._take(points[::-1][place]):
                break

    def search(self) -> None:
        """`fit`'s own search knows peaks and waves, which boxes in many parameters are slow to find."""
        with suppress(InputError):
            self.descend_from(fit(self._problem).theta)

    def is_improved_by(self, loss: float) -> bool:
        return bool(-np.inf < loss < self.upper - self.noise)

    def _take(self, theta: Array) -> bool:
        """A float at an end such as 1/3 stands for that end."""
        entries = [*map(exact, theta.tolist())]
        if self._bounds is not None:
            for j in np.flatnonzero(self._bounds.touch(theta)):
                entries[j] = self._region.ends[j][int(theta[j] == self._bounds.upper[j])]
        if not (
            self._region.holds(point := tuple(entries)) and (loss := self._region.loss(point)) < self.upper
        ):
            return False
        self.theta, self.exact, self.upper = theta, point, float(loss.hi)
        self._zero = zero_level(self._region, point, self._gap) if abs(self.upper) <= self._gap else 0.0
        loss = self._problem.evaluator(INTERVALS).loss(Interval.point(theta))  # type: ignore[arg-type]
        self.noise = float(np.nan_to_num(loss.hi - loss.lo, posinf=0))
        return True
