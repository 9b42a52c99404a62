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

from typing import Any, NamedTuple

import numpy as np

from symcurv.models import Evaluator, LeastSquares
from symcurv.solvers.steps import bounds, qr
from symcurv.solvers.steps.batches import Each, branch, select, some
from symcurv.solvers.steps.ensemble import Ensemble
from symcurv.solvers.steps.linear_algebra import diagonal, finite, length, solve_upper, times, transposed
from symcurv.solvers.steps.noise import EPSILON, UNDERFLOW, rounding_error
from symcurv.solvers.steps.quadratic import Quadratic, gram, of_blurred_hessian, of_least_squares
from symcurv.solvers.steps.state import Approximation, Iterate
from symcurv.solvers.stops import Floats

DEPENDENT = 1e-11  # the sine of the angle between a column and those before it: five digits are left of it
STALE = 0.5  # the relative change in a linear parameter after which the Jacobian is taken again
MOST_REFRESHES = 3  # each wins sixteen digits of an amplitude that began far too large


class Projection(NamedTuple):
    theta: Floats  # with a at its best
    loss: Each
    triangle: Floats
    lengths: Floats  # of its columns
    solved: Floats  # -R11⁻¹[R12 z1]
    is_dependent: Each


class VariableProjection(Approximation):
    has_cheap_model = True

    def __init__(self, ensemble: Ensemble, linear: list[int]) -> None:
        super().__init__(ensemble)
        if (box := ensemble.landscape.bounds) is not None:  # its best value may lie outside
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
        if not some(is_wanted := ~(point.loss >= bar)):
            return point.loss, None
        for _ in range(MOST_REFRESHES if self._count else 0):  # J was taken before a moved
            is_stale = length(point.solved[:, -1] / (abs(point.theta[self.projected]) + UNDERFLOW)) > STALE
            if not some(is_stale := is_stale & is_wanted & (point.loss < np.inf)):
                break
            point = branch(is_stale, self._again, lambda point, _: point, point, member)
        return point.loss, self._iterate(point, member, floor, is_thorough & is_wanted)

    def _again(self, point: Projection, member: Each) -> Projection:
        return self._project(point.theta, member, self._order)

    def _project(self, theta: Floats, member: Each, columns: Any) -> Projection:
        k = self._count
        triangle = self.ensemble.apply(lambda ev, theta: qr.triangle(ev, theta, columns, True), theta, member)
        lengths = length(triangle) if triangle.ndim > 2 else np.hypot.reduce(triangle)
        is_usable = length(lengths) < 1e300
        if some(~is_usable):
            triangle, lengths = np.where(is_usable, triangle, 0.0), np.where(is_usable, lengths, 0.0)
        is_dependent = is_usable & False
        for _ in range(k):  # one at a time, since a dependent column spoils the diagonal after it
            held = abs(diagonal(triangle)[:k]) <= DEPENDENT * lengths[:k] + UNDERFLOW
            if not np.count_nonzero(held):
                break
            held &= (held.cumsum(axis=0) == 1) | (lengths[:k] == 0)
            is_dependent = is_dependent | held.any(axis=0)
            triangle = branch(held.any(axis=0), qr.pinned, lambda *given: given[0], triangle, held)
        solved = -solve_upper(triangle[:k, :k], triangle[:k, k:])
        theta = theta.copy()
        theta[self.projected] += solved[:, -1]
        residual = length(triangle[k:, -1])
        loss = select(is_usable & (length(theta) < np.inf), residual * residual / 2, np.inf + residual)
        return Projection(theta, loss, triangle, lengths, solved, is_dependent)

    def _iterate(self, point: Projection, member: Each, floor: Floats, is_thorough: Each) -> Iterate:
        k, theta, triangle, lengths = self._count, point.theta, point.triangle, point.lengths
        sizes, data = abs(theta[self._order]), self.ensemble.data_size(member)
        terms = data + length(sizes * lengths[:-1])
        scale = np.maximum(sizes[k:], floor)
        gradient = times(transposed(triangle[k:-1, k:-1]), triangle[k:-1, -1])
        if (box := self.ensemble.landscape.bounds) is not None:
            held = bounds.held(box, theta, gradient, self.searched)
            scale, gradient = scale * ~held, gradient * ~held
        steepest = length(scale * lengths[k:-1])
        blur = 4 * EPSILON * steepest * ((2 * point.loss) ** 0.5 + EPSILON * steepest) + UNDERFLOW
        if some(is_lost := ~(steepest < 1e150)):  # its square would overflow
            scale, blur = np.where(is_lost, 0.0, scale), select(is_lost, 1.0 + 0 * point.is_dependent, blur)
        follow, model = branch(is_thorough, self._newton, self._gauss_newton, point, member, scale, blur)
        if box is not None:
            model = model.holding(held)
        if some(point.is_dependent):
            model = model._replace(
                lowest=select(point.is_dependent, np.minimum(model.lowest, 0), model.lowest)
            )
        projected_scale = sizes[:k] + (data + UNDERFLOW) / lengths[:k]
        noise = rounding_error(point.loss, terms)
        return Iterate(theta, point.loss, noise, terms, gradient, scale, follow, projected_scale, model)

    def _gauss_newton(
        self, point: Projection, _: Each, scale: Floats, blur: Each
    ) -> tuple[Floats, Quadratic]:
        k = self._count
        block, z = point.triangle[k:-1, k:-1] * scale, point.triangle[k:-1, -1]
        if block.ndim == 2 and len(point.theta) > qr.WIDE and qr.is_sound(point.triangle, point.lengths):
            return point.solved[:, :-1] * scale, of_blurred_hessian(z.dot(block), gram(block), blur)
        return point.solved[:, :-1] * scale, of_least_squares(block, z, blur)

    def _newton(self, point: Projection, member: Each, scale: Floats, blur: Each) -> tuple[Floats, Quadratic]:
        k = self._count
        if not len(scale):
            return self._gauss_newton(point, member, scale, blur)
        curvature = self.ensemble.apply(_residual_curvature, point.theta, member)
        curvature = curvature[self._order][:, self.searched] * scale
        r11, block = point.triangle[:k, :k], point.triangle[k:-1, k:-1] * scale
        follow, cross = point.solved[:, :-1] * scale, curvature[:k]
        coupling, mixed = solve_upper(r11, cross, transpose=True), times(transposed(follow), cross)
        added = curvature[k:] * scale[:, None] + mixed + transposed(mixed) - gram(coupling)
        gradient = times(transposed(block), point.triangle[k:-1, -1])
        gradient += times(transposed(cross), point.solved[:, -1])
        hessian, size = gram(block), length(added.reshape(-1, *added.shape[2:]))
        model = of_blurred_hessian(finite(gradient), finite(hessian + added), blur)
        # Forming R22ᵀR22 may have lost more than S adds.
        is_better = (size < 1e300) & (model.is_resolved | (size > 1e3 * EPSILON * hessian.trace()))
        newton = follow - solve_upper(r11, coupling), model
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
