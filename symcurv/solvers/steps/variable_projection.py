"""Variable projection: the linear parameters are solved for at every point, and only the others are searched.

Put the linear parameters a first and the others, β, after. One triangular factor of [J r] holds everything:

    R = [R11 R12 z1]     the best a for this β is a + δa, with δa = -R11⁻¹z1, where E = (|z2|² + ρ²)/2;
        [ 0  R22 z2]     after a step δβ it moves by -W δβ, with W = R11⁻¹R12;
        [ 0   0  ρ ]     and what is left to minimise is |z2 + R22 δβ|, which is Kaufman's model.

That is the cheap model. The thorough one adds S = Σ r∇²r, whose a-a block is zero. With X = R11⁻ᵀS12, its
gradient is R22ᵀz2 + S21 δa, a moves by -(W + R11⁻¹X) δβ, and the Schur complement of its Hessian is

    R22ᵀR22 + S22 - WᵀS12 - S21 W - XᵀX.

A linear parameter whose column depends on those before it, as at an overlap, is held where it is.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from symcurv.models import Evaluator, LeastSquares, Model
from symcurv.models.structure import linear_parameters, owners
from symcurv.solvers.steps import bounds, qr
from symcurv.solvers.steps.batches import Each, branch, every, not_, select, smaller, some
from symcurv.solvers.steps.ensemble import Ensemble
from symcurv.solvers.steps.linear_algebra import (
    diagonal,
    finite,
    length,
    solve_upper,
    times,
    transposed,
)
from symcurv.solvers.steps.noise import EPSILON, HUGE, UNDERFLOW, rounding_error
from symcurv.solvers.steps.quadratic import Quadratic, gram, of_blurred_hessian, of_least_squares
from symcurv.solvers.steps.state import Approximation, Iterate
from symcurv.solvers.stops import Floats

DEPENDENT = 1e-11  # the sine of the angle between a column and those before it: five digits are left of it
FAINT = UNDERFLOW / DEPENDENT  # a column shorter than its sine allows has underflowed
STALE = 0.5  # the relative change in a linear parameter after which the Jacobian is taken again
MODERATE = 10  # beyond that change, the old residuals have lost a digit as well
MOST_REFRESHES = 3  # each wins sixteen digits of an amplitude that began far too large


class Projection(NamedTuple):
    theta: Floats  # with a at its best
    loss: Each
    triangle: Floats
    lengths: Floats  # of its columns
    solved: Floats  # R11⁻¹[R12 z1]
    change: Each  # in a, relative to itself
    is_dependent: Each


class VariableProjection(Approximation):
    has_cheap_model = True

    def __init__(self, ensemble: Ensemble, model: Model) -> None:
        super().__init__(ensemble)
        linear, self._model = linear_parameters(model), model
        if (box := self.bounds) is not None:  # its best value may lie outside
            linear = [i for i in linear if box.lower[i] == -np.inf and box.upper[i] == np.inf]
        others = sorted(set(range(len(ensemble.landscape.parameters))).difference(linear))
        self.projected, self.searched, self._order = map(_index, (linear, others, linear + others))
        self._count = len(linear)

    def best_amplitudes(self, theta: Floats, member: Each) -> tuple[Floats, Each]:
        """θ with a at its best, and E there, from the linear columns alone."""
        bare = theta.copy()
        bare[self.projected] = 0.0  # poor values would cost digits
        return self._project(bare, member, self.projected)[:2]

    def at(
        self, theta: Floats, member: Each, floor: Floats, is_thorough: Each, bar: Each
    ) -> tuple[Each, Iterate | None]:
        point = self._project(theta, member, self._order)
        if every(is_rejected := point.loss >= bar):
            return point.loss, None
        for _ in range(MOST_REFRESHES if self._count else 0):  # J was taken before a moved
            is_kept = not_(point.change > STALE) | is_rejected | (point.loss == np.inf)
            if every(is_kept):
                break
            point, theta = (
                branch(is_kept, lambda point, *_: point, self._refreshed, point, theta, member),
                point.theta,
            )
        return point.loss, self._iterate(point, member, floor, is_thorough & not_(is_rejected))

    @cached_property
    def _owners(self) -> Any:
        """For the columns of R, as indices in θ. Weight decay adds rows that have no owner."""
        found = None if self.ensemble.has_decay else owners(self._model)
        return None if found is None else np.append(np.array(found)[self._order], -1)

    def _refreshed(self, point: Projection, before: Floats, member: Each) -> Projection:
        """A column that is proportional to one linear parameter need only be scaled as that was."""

        def again(point: Projection, _: Floats, member: Each) -> Projection:
            return self._project(point.theta, member, self._order)

        def scaled(point: Projection, factors: Floats, _: Each) -> Projection:
            solved = point.solved * factors[self._count :]
            solved[:, -1] = 0.0
            parts = point.triangle * factors, point.lengths * abs(factors), solved, 0 * point.change
            return Projection(point.theta, point.loss, *parts, point.is_dependent)

        if self._owners is None:
            return again(point, before, member)
        factors = (point.theta / before)[self._owners]
        factors[self._owners < 0] = 1.0
        return branch(
            (point.change < MODERATE) & (length(factors) < HUGE), scaled, again, point, factors, member
        )

    def _project(self, theta: Floats, member: Each, columns: Any) -> Projection:
        k = self._count
        triangle = self.ensemble.apply(qr.triangle, theta, member, columns, True)
        lengths = length(triangle)
        is_dependent = not_(length((lengths[:k] + FAINT) / diagonal(triangle)[:k]) < 1 / DEPENDENT)
        if some(is_dependent):
            triangle = branch(
                is_dependent, self._independent, lambda triangle, _: triangle, triangle, lengths
            )
        solved = solve_upper(triangle[:k, :k], triangle[:k, k:])
        theta, excess = theta.copy(), solved[:, -1]
        theta[self.projected] = best = theta[self.projected] - excess
        residual, is_usable = length(triangle[k:, -1]), length(lengths) + length(best) < 1e300
        if not every(is_usable):
            triangle, lengths, solved = (
                np.where(is_usable, part, 0.0) for part in (triangle, lengths, solved)
            )
            residual = select(is_usable, residual, np.float64(np.inf))
        change = length(excess / best)
        return Projection(theta, residual * residual / 2, triangle, lengths, solved, change, is_dependent)

    def _independent(self, triangle: Floats, lengths: Floats) -> Floats:
        """Columns are held one at a time, since a dependent one spoils the diagonal after it."""
        k, triangle = self._count, finite(triangle)
        for _ in range(k):
            held = abs(diagonal(triangle)[:k]) <= DEPENDENT * (lengths[:k] + FAINT)
            if not held.any():
                break
            triangle = qr.pinned(triangle, held & ((held.cumsum(axis=0) == 1) | (lengths[:k] == 0)))
        return triangle

    def _iterate(self, point: Projection, member: Each, floor: Floats, is_thorough: Each) -> Iterate:
        k, theta, triangle, lengths = self._count, point.theta, point.triangle, point.lengths
        sizes = abs(theta[self._order])
        terms = self.ensemble.data_size(member) + length(sizes * lengths[:-1])
        scale = np.maximum(sizes[k:], floor)
        gradient = times(transposed(triangle[k:-1, k:-1]), triangle[k:-1, -1])
        held = self.bounds and bounds.held(self.bounds, theta, gradient, self.searched)
        if is_holding := some(held):
            scale[held] = gradient[held] = 0.0
        steepest = length(scale * lengths[k:-1])
        if not every(is_in_range := steepest < HUGE):
            scale, steepest = np.where(is_in_range, scale, 0.0), select(is_in_range, steepest, np.float64(0))
        blur = (
            4 * EPSILON * steepest * (smaller(2 * point.loss, 1e300) ** 0.5 + EPSILON * steepest) + UNDERFLOW
        )
        follow, model = branch(is_thorough, self._newton, self._gauss_newton, point, member, scale, blur)
        if is_holding:
            model = model.holding(held)
        if some(point.is_dependent):
            model = model._replace(
                lowest=select(point.is_dependent, np.minimum(model.lowest, 0), model.lowest)
            )
        noise = rounding_error(point.loss, terms)
        return Iterate(theta, point.loss, noise, terms, gradient, scale, follow, lengths[:k], model)

    def _gauss_newton(
        self, point: Projection, _: Each, scale: Floats, blur: Each
    ) -> tuple[Floats, Quadratic]:
        k = self._count
        block, z = point.triangle[k:-1, k:-1] * scale, point.triangle[k:-1, -1]
        return point.solved[:, :-1] * scale, of_least_squares(block, z, blur, qr.may_square(point.triangle))

    def _newton(self, point: Projection, member: Each, scale: Floats, blur: Each) -> tuple[Floats, Quadratic]:
        k = self._count
        if not len(scale):
            return self._gauss_newton(point, member, scale, blur)
        curvature = self.ensemble.apply(_residual_curvature, point.theta, member)
        curvature = curvature[self._order][:, self.searched] * scale
        r11, block = point.triangle[:k, :k], point.triangle[k:-1, k:-1] * scale
        follow, cross = point.solved[:, :-1] * scale, curvature[:k]
        coupling, mixed = solve_upper(r11, cross, transpose=True), times(transposed(follow), cross)
        added = curvature[k:] * scale[:, None] - mixed - transposed(mixed) - gram(coupling)
        gradient = times(transposed(block), point.triangle[k:-1, -1])
        gradient -= times(transposed(cross), point.solved[:, -1])
        hessian, size = gram(block), length(added.reshape(-1, *added.shape[2:]))
        model = of_blurred_hessian(finite(gradient), finite(hessian + added), blur)
        # Forming R22ᵀR22 may have lost more than S adds.
        is_better = (size < 1e300) & (model.is_resolved | (size > 1e3 * EPSILON * hessian.trace()))
        newton = follow + solve_upper(r11, coupling), model
        return branch(
            is_better,
            lambda newton, *_: newton,
            lambda _, *given: self._gauss_newton(*given),
            *(newton, point, member, scale, blur),
        )


def _residual_curvature(ev: Evaluator, theta: Floats) -> Floats:
    assert isinstance(ev, LeastSquares)
    return ev.residual_curvature(theta).T


def _index(indices: list[int]) -> Any:
    """A slice if it can be one, for speed."""
    run = range(indices[0], indices[0] + len(indices)) if indices else range(0)
    return slice(run.start, run.stop) if indices == list(run) else np.array(indices)
