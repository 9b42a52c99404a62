"""E around the point where a method has stopped: its curvature, its scales and its rounding error."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from symcurv.models import Evaluator, Landscape, Problem, switches
from symcurv.solvers.diagnosis.idle_weights import IdleWeights
from symcurv.solvers.steps.curvature import Curvature
from symcurv.solvers.steps.ensemble import ANY_MEMBER
from symcurv.solvers.steps.noise import EPSILON, rounding_error
from symcurv.solvers.steps.scaling import Scaling
from symcurv.solvers.stops import Floats

SMALL = 100  # parameters. Up to here, a full basis costs a matrix-free method no more than its Krylov space.
NOISE_MARGIN = 32  # over the estimate of E's rounding error, which is seldom out by more than ten
ON_A_KINK = 1e-8  # in scales: minimising E places a point only to √ε
LENGTHS = 4.0 ** -np.arange(24)  # down to the last digits of θ


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    scaling: Scaling
    start: Floats
    theta: Floats
    is_dense: bool  # whether an n-by-n array may be formed
    seed: int

    @property
    def landscape(self) -> Landscape:
        return self.scaling.ensemble.landscape

    @property
    def ev(self) -> Evaluator:
        return self.scaling.ensemble.evaluator(ANY_MEMBER)

    @property
    def data_size(self) -> float:
        return float(self.scaling.ensemble.data_size(ANY_MEMBER))

    @cached_property
    def _first_order(self) -> tuple[float, Floats]:
        return self.ev.loss_and_gradient(self.theta)

    @property
    def loss(self) -> float:
        return self._first_order[0]

    @property
    def gradient(self) -> Floats:
        return self._first_order[1]

    @cached_property
    def hessian(self) -> Floats | None:
        if self.is_dense:
            return self.ev.hessian(self.theta)
        return np.array([*map(self.product, np.eye(len(self.theta)))]) if len(self.theta) <= SMALL else None

    @cached_property
    def product(self) -> Callable[[Floats], Floats]:
        return self.ev.products(self.theta)

    @cached_property
    def scale(self) -> Floats:
        return self.scaling.scales(self.theta)

    @cached_property
    def kink(self) -> list[int] | None:
        """The rows on whose kinks the point lies, or None if it is on none. An objective has no rows."""
        if not switches.has_kinks(self.landscape):
            return None
        rows = np.flatnonzero(switches.distances(self.landscape, self.theta, self.scale) < ON_A_KINK)
        return rows.tolist() * isinstance(self.landscape, Problem) if len(rows) else None

    def names(self, weights: Any) -> list[str]:
        """The parameters whose weight is at least a tenth of the largest."""
        sizes = np.nan_to_num(np.abs(1.0 * weights))
        return [self.landscape.parameters[i] for i in np.flatnonzero(sizes >= sizes.max() / 10)]

    @cached_property
    def curvature(self) -> Curvature:
        if self.hessian is None:
            return Curvature.of_products(self.product, self.gradient, self.seed)
        return Curvature.of_matrix(self.idle.stiffened(self.hessian) if self.idle else self.hessian)

    @cached_property
    def idle(self) -> IdleWeights:
        return IdleWeights(self.landscape, np.abs(self.theta) / self.scale)

    @cached_property
    def terms(self) -> float:
        """The size of the data and the model's terms, which is not finite if the Hessian is not."""
        if self.hessian is None:
            squares = abs(self.theta @ self.product(self.theta))
        else:
            squares = (
                np.abs(self.hessian.diagonal() * self.theta) @ np.abs(self.theta) + 0 * self.hessian.sum()
            )
        return float(np.sqrt(squares) + self.data_size * self.landscape.is_sum_of_squares)

    @cached_property
    def noise(self) -> float:
        """A generous bound on E's rounding error."""
        return float(NOISE_MARGIN * rounding_error(self.loss, self.terms, self.landscape.is_sum_of_squares))

    @property
    def tie(self) -> float:
        """How close two values of E are tied. On a cusp, as of sqrt(abs(u)), the slopes bound no error."""
        return self.noise if self.noise < np.inf else NOISE_MARGIN * EPSILON * abs(self.loss)

    @property
    def fits_exactly(self) -> bool:
        return self.landscape.is_sum_of_squares and self.loss <= self.noise < np.inf

    def within_bounds(self, points: Floats) -> Floats:
        return points if self.landscape.bounds is None else self.landscape.bounds.clip(points)

    def lowest_of(self, points: Floats) -> Floats | None:
        """The best of the points (..., n), if E is lower there by more than rounding can explain."""
        points = self.within_bounds(points.reshape(-1, len(self.theta)))
        values = np.nan_to_num(self.ev.loss(points), nan=np.inf, neginf=np.inf)
        return points[values.argmin()] if values.min() < self.loss - self.tie else None

    def lower_along(self, *steps: Floats) -> Floats | None:
        return self.lowest_of(self.theta + LENGTHS[:, None, None] * np.array(steps))
