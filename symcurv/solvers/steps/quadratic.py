"""A quadratic model m(p) = gᵀp + pᵀHp/2 along its principal axes, and its exact minimiser in a ball.

p minimises m in |p| ≤ Δ if and only if, for some μ ≥ 0,

    (H + μI)p = -g,    H + μI is positive semidefinite,    μ(Δ - |p|) = 0.

In H's eigenvectors, pᵢ = -gᵢ/(dᵢ + δ), where dᵢ = λᵢ - min(λ₁, 0) and δ = μ + min(λ₁, 0) ≥ 0. Working with δ
avoids cancellation when μ is close to -λ₁. Since 1/|p(δ)| is concave and increasing, Newton's method reaches
|p| = Δ monotonically from the lower bound max(|gᵢ|/Δ - dᵢ). In the hard case λ₁ < 0, but g has no part along
its eigenvector and p(0) falls short of the boundary; that eigenvector makes up the length. A strict saddle
with g = 0 is such a case. (Moré and Sorensen, "Computing a Trust Region Step".)
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from symcurv.solvers.steps.batches import Each, branch, every, larger, select, some
from symcurv.solvers.steps.linear_algebra import (
    eigenpairs,
    finite,
    inner,
    is_many,
    length,
    singular_triples,
    times,
    transposed,
)
from symcurv.solvers.steps.noise import EPSILON, HUGE, UNDERFLOW
from symcurv.solvers.steps.qr import VERY_SOUND
from symcurv.solvers.stops import Floats

TIGHT = 1e-13  # a relative tolerance that only rounding limits
LOOSE = 0.1  # the same for the length of a step that need not be exact: MINPACK's
SHARE = 0.1  # anything from 0.03 to 0.3 serves as well
MOST_ITERATIONS = 100  # a safeguard: Newton's method converges monotonically here
TINY = float(np.finfo(float).tiny)


class Subproblem(Protocol):
    def minimiser(self, radius: Each, is_cautious: bool = False) -> tuple[Floats, Each]:
        """A step p with |p| ≤ radius, and the predicted fall -m(p)."""


Solver = Callable[[float], tuple[Floats, float]]
"""From a radius to a step p and the predicted fall -m(p)."""


class ImplicitModel(NamedTuple):
    """A model that is known by its products, and a way to minimise it."""

    solve: Solver
    gradient: Any = None  # these two are for `fall`, which only bounds call for
    product: Any = None

    def minimiser(self, radius: Each, is_cautious: bool = False) -> tuple[Floats, Each]:
        step, fall = self.solve(radius)
        return step, np.float64(fall)

    def fall(self, step: Floats) -> Each:
        return -step @ (self.gradient + self.product(step) / 2)


class Quadratic(NamedTuple):
    slopes: Floats
    curvatures: Floats
    axes: Floats  # as rows
    lowest: Each  # curvature, as it was found
    blur: Each  # the rounding error of slopes and curvatures

    @property
    def is_resolved(self) -> Each:
        """Every curvature is positive, and has two digits."""
        return self.lowest > 100 * self.blur

    def minimiser(self, radius: Each, is_cautious: bool = False) -> tuple[Floats, Each]:
        """Where Newton's step does not fit, a cautious one keeps μΔ² above a share of the fall on offer.

        The exact minimiser spends what is left of the radius on the flattest axis, for however small a gain.
        That is how a sigmoid's bias is thrown into its tail.
        """
        step = self.newton_step()
        if every(is_inside := (self.lowest > 0) & (length(step) <= radius)):
            return times(transposed(self.axes), step), inner(step, self.slopes) / -2
        slopes, least, tolerance = self.slopes / radius, TINY, TIGHT
        if is_cautious:
            on_offer = inner(abs(slopes), np.fmin(abs(step) / radius, 1.0))
            least, tolerance = select(is_inside, TINY, SHARE * on_offer + TINY), LOOSE
        step = radius * _in_unit_ball(slopes, self.curvatures, least, tolerance)
        return times(transposed(self.axes), step), self._fall(step)

    def holding(self, held: Any) -> "Quadratic":
        """The model in which variables that it does not depend on, since they are held, are not flat."""
        is_free = times(self.axes * self.axes, held) < 1 - VERY_SOUND
        stiffness = select(is_free.any(axis=0), length(self.curvatures) + TINY, HUGE)
        curvatures = np.where(is_free, self.curvatures, stiffness)
        lowest = select(self.lowest < -self.blur, self.lowest, np.minimum.reduce(curvatures))
        return Quadratic(self.slopes * is_free, curvatures, self.axes, lowest, self.blur)

    def newton_step(self) -> Floats:
        """Along the axes."""
        return self.slopes / -self.curvatures

    def fall(self, step: Floats) -> Each:
        return self._fall(times(self.axes, step))

    def _fall(self, along: Floats) -> Each:
        return -inner(along, self.slopes) - inner(along, self.curvatures * along) / 2


def in_scales(gradient: Floats, hessian: Floats, scale: Floats) -> tuple[Floats, Floats]:
    """Both by the variables step / scale, with 0 for what is not finite."""
    gradient, hessian = gradient * scale, hessian * scale * scale[:, None]
    if np.vdot(gradient, gradient) + np.vdot(hessian, hessian) < np.inf:
        return gradient, hessian
    return finite(gradient), finite(hessian).clip(-1e300, 1e300)


def of_hessian(gradient: Floats, hessian: Floats) -> Quadratic:
    """The model just as it is given."""
    values, axes = eigenpairs(hessian)
    lowest, blur = values.min(axis=0), _eigenvalue_error(values)
    # A sign that rounding chose must not send the step to the boundary along a valley's floor.
    return Quadratic(times(axes, gradient), select(lowest > -blur, abs(values), values), axes, lowest, blur)


def of_blurred_hessian(gradient: Floats, hessian: Floats, blur: Each) -> Quadratic:
    """The model for a descent that is to end on a valley's floor, and not wander along it."""
    values, axes = eigenpairs(hessian)
    return _along_axes(times(axes, gradient), values, axes, blur + _eigenvalue_error(values))


def of_least_squares(matrix: Floats, residual: Floats, blur: Each, may_square: bool = False) -> Quadratic:
    """The model |z + Ap|²/2. With A = UΣVᵀ it has curvatures Σ² and slopes ΣUᵀz, and AᵀA is not needed."""

    def by_singular_values(matrix: Floats, residual: Floats, blur: Each, *_: Quadratic) -> Quadratic:
        left, singular, axes = singular_triples(matrix)
        return _along_axes(singular * times(left, residual), singular * singular, axes, blur)

    if may_square and len(matrix):
        return of_blurred_hessian(residual.dot(matrix), gram(matrix), blur)
    if len(matrix) and not is_many(matrix):
        return by_singular_values(matrix, residual, blur)
    values, axes = eigenpairs(gram(matrix)) if len(matrix) else (residual, matrix)
    model = _along_axes(times(axes, times(transposed(matrix), residual)), values, axes, blur)
    is_sound = model.lowest > VERY_SOUND**2 * values.sum(axis=0)
    return branch(is_sound, lambda *given: given[-1], by_singular_values, matrix, residual, blur, model)


def of_factor(triangle: Floats, scale: Floats, may_square: bool = False) -> Quadratic:
    """Gauss-Newton's model in scaled variables, from the triangular factor of [J r]."""
    jacobian = finite(triangle[:-1, :-1] * scale).clip(-HUGE, HUGE)
    blur = (EPSILON * length(jacobian.reshape(-1, *scale.shape[1:]))) ** 2 + UNDERFLOW
    return of_least_squares(jacobian, finite(triangle[:-1, -1]), blur, may_square)


def gram(matrix: Floats) -> Floats:
    product: Floats = times(transposed(matrix), matrix)
    return product


def _eigenvalue_error(values: Floats) -> Each:
    return len(values) * EPSILON * length(values)


def _along_axes(slopes: Floats, values: Floats, axes: Floats, blur: Each) -> Quadratic:
    """A slope or curvature below `blur` is rounding, and must not send a step along a valley's floor."""
    lowest = np.minimum.reduce(values, initial=1e300)
    if some(lowest < blur):
        slopes = np.where(np.maximum(abs(values), abs(slopes)) < blur, 0.0, slopes)
        values = np.where(values < -blur, values, np.maximum(values, blur))
    return Quadratic(slopes, values, axes, lowest, blur)


def _in_unit_ball(slopes: Floats, curvatures: Floats, least: Each, tolerance: float) -> Floats:
    lowest = np.minimum.reduce(curvatures, initial=0.0)
    gaps = curvatures - lowest
    least = larger(least + lowest, TINY)
    shift = larger(np.maximum.reduce(abs(slopes) - gaps, initial=0.0), least)
    for _ in range(MOST_ITERATIONS):
        shifted = gaps + shift
        step: Floats = slopes / shifted
        square = inner(step, step)
        size = square**0.5
        if not some(is_long := size > 1 + tolerance):
            break
        shift = shift + select(is_long, (size - 1) * square / inner(step, step / shifted), 0.0)
    if some(is_hard := (lowest < 0) & (shift == TINY) & (size < 1)):
        eigenspace = (gaps == 0) & is_hard
        step = np.where(eigenspace, -np.sqrt((1 - square) / eigenspace.sum(axis=0)), step)
    # One rounding short of a whole scale, k in (1 - exp(-kx))/k would land on 1e-17 and not on 0.
    return step / select(size > 1 - TIGHT, -size, -1.0)  # type: ignore[no-any-return]
