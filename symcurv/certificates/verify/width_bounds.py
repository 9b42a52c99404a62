"""Bounds on the half-widths that `neighbourhood` defines, which take no Hessian in balls.

Let c_2 be provably not 0 along a coordinate, and let A be provably positive. Then its natural scale obeys

    min over k of (|c_2 / c_k|)^(1/(k-2)) and (A / |c_k|)^(1/k)   <=   s   <=   (A / |c_2|)^(1/2),

since the reach is at least the step at which c_2 is overtaken. The upper bound lapses if the origin may lend
a scale, and the lower one if E has kinks. The lower one is at most 1, as a borrowed scale is.
"""

from typing import Any

import numpy as np
from flint import arb

from symcurv.arithmetic import INTERVALS, RANGES, Array
from symcurv.intervals import Interval, elementary
from symcurv.models import Landscape

_SLACK = 1.001  # the widths are defined by midpoints of balls


class ScaleBounds:
    def __init__(self, problem: Landscape, theta: Any, loss: Interval, hessian: Any) -> None:
        self._problem, self._theta, self._curvatures = problem, theta, abs(hessian.diagonal() / 2)
        terms, level = abs(hessian * theta[:, None] * theta), abs(loss)
        least = max(terms.lo.max(), level.lo if problem.is_sum_of_squares else 0)
        self._amplitude = Interval(least, max(terms.hi.max(), level.hi))
        self._is_bounded = (self._curvatures > 0) & (self._amplitude > 0)

    def above(self) -> Array:
        """Floats, which are infinite where there is no bound."""
        scales = (elementary.sqrt(self._amplitude / self._curvatures) * _SLACK).hi
        return np.where(self._is_bounded & self._origin_lends_nothing(), scales, np.inf)

    def _origin_lends_nothing(self) -> bool:
        with RANGES.working():
            loss, gradient = self._problem.evaluator(RANGES).loss_and_gradient(0 * self._theta)
        has_level = self._problem.is_sum_of_squares and loss > 0
        return bool(has_level or loss.is_nan or (gradient != 0).any())

    def below(self, axes: Array, order: int) -> list[arb]:
        steps = INTERVALS.asarray(np.equal.outer(axes, np.arange(len(self._theta))))
        with INTERVALS.working():
            series: Any = self._problem.evaluator(INTERVALS).series([self._theta[None], steps], order)
        return [self._least_scale(axis, sizes) for axis, sizes in zip(axes, series.mag.T, strict=True)]

    def _least_scale(self, axis: int, sizes: Array) -> arb:
        if not (self._is_bounded[axis] and np.isfinite(sizes).all()):
            return arb(0)
        amplitude, curvature = arb(float(self._amplitude.lo)), arb(self._curvatures.lo[axis])
        terms = {k: arb(size) for k, size in enumerate(sizes.tolist()) if k >= 2 and size}
        steps = [(amplitude / c).root(k) for k, c in terms.items()]
        steps += [(curvature / c).root(k - 2) for k, c in terms.items() if k > 2]
        return min((step / _SLACK).lower() for step in [*steps, arb(1)])
