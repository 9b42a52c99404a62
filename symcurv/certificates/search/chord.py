"""Refines theta with no Hessian in balls.

Newton's method runs in float64 intervals until they can show no more. If that locates the point well enough,
Arb is not called. Otherwise the last inverse is kept, and each gradient in Arb gains as many digits as that
inverse has.
"""

from contextlib import suppress
from typing import Any

import numpy as np
import sympy
from flint import arb

from symcurv.arithmetic import INTERVALS, Array, Balls
from symcurv.certificates.evidence import Refusal, Slice, Vector, require
from symcurv.certificates.search.effort import LEASH, LEFT, Effort, written
from symcurv.certificates.search.elimination import rounded
from symcurv.certificates.verify.balls import midpoints
from symcurv.certificates.verify.coordinates import fold, fold_matrix, free_coordinates, tied
from symcurv.certificates.verify.interval_matrices import SINGULAR, balancing, rough_inverse
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood
from symcurv.certificates.verify.smoothness import smooth_derivatives
from symcurv.intervals import Interval

ROOM = 2  # times the bound on the step that the box should be wide
GUARD_PLACES = 20  # the inverse's error carries the rounding of a small parameter into a large one
SLOWEST = 1000  # the least factor by which a step must shrink
PLACES_PER_PARAMETER = (
    10  # about what a gradient gains. Past this, a few Hessians cost less than many gradients
)


def refine_in_floats(
    near: VerdictNeighbourhood, cut: Slice, effort: Effort
) -> tuple[Vector, sympy.Expr, Array]:
    """The point, its radius, and intervals for the Hessian near it."""
    require(effort.places <= PLACES_PER_PARAMETER * (near.size + 4), "too many digits for float64 to help")
    point, hessian, inverse, step = _newton(near, cut, effort)
    radius = _radius(near, effort, arb(step.mag.max()))
    balls = Balls(effort.bits)
    require(not near.excludes(near.offsets(point, balls) + step.rad.max() * arb(0, 2)), LEFT)
    if radius > effort.widest:
        point, radius = _chord(near, cut, effort, point, inverse)
    return point, radius, hessian


def _radius(near: VerdictNeighbourhood, effort: Effort, step: arb) -> sympy.Expr:
    """One that covers the step. The verifier's box has a half-width of radius / size."""
    needed = (ROOM * near.size * step).mid()
    return rounded(needed, 2) if needed > Balls(effort.bits).number(effort.radius) else effort.radius


def _newton(near: VerdictNeighbourhood, cut: Slice, effort: Effort) -> tuple[Vector, Array, Array, Interval]:
    """A point whose step cannot be told from 0; the Hessian, its inverse on the slice, and that step."""
    point = tuple(tied(np.array(near.theta, object), cut))
    for count in range(effort.patience):
        effort.report(f"Newton step {count + 1}")
        _, gradient, hessian = (
            near.derivatives_in(INTERVALS)
            if point == near.theta
            else smooth_derivatives(near.problem, point, INTERVALS)
        )
        inverse = _inverse(fold_matrix(hessian, cut))
        step = Interval.point(inverse) @ fold(gradient, cut)
        require(step.is_finite.all(), SINGULAR)
        if not (step != 0).any():
            return point, hessian, inverse, step
        point = _moved(near, cut, effort, point, step.balls())
    raise Refusal("Newton's method does not converge in float64")


def _inverse(matrix: Any) -> Array:
    """It refuses a matrix on which the verifier's intervals would have no chance."""
    inverse, units = rough_inverse(centre := matrix.mid), balancing(centre)[1]
    require(bool(np.all(abs(inverse) @ (matrix.rad @ units) < 4 * units)), SINGULAR)
    return inverse


def _chord(
    near: VerdictNeighbourhood, cut: Slice, effort: Effort, point: Vector, inverse: Array
) -> tuple[Vector, sympy.Expr]:
    """It stops at a point whose gradient it has taken, which the verifier then need not take again."""
    balls = Balls(effort.bits)
    width, previous = balls.number(effort.radius) / near.size, arb.pos_inf()
    enough = max(effort.radius, effort.widest)
    scales = balancing(inverse)[0] ** -1.0
    while True:
        effort.report("refining the gradient in balls")
        gradient = midpoints(fold(near.gradient(point, balls), cut))
        unit = max(max(abs(gradient)), width.mid())  # the gradient may be far below float64's range
        step = np.array([unit * entry for entry in (inverse @ (gradient / unit).astype(float)).tolist()])
        if (radius := _radius(near, effort, max(abs(step)))) <= enough:
            return point if point == near.theta else _shortest(near, cut, effort, point, step), radius
        length = max(abs(step) / scales)
        require(length < previous / SLOWEST, SINGULAR)
        point, previous = _moved(near, cut, effort, point, step), length


def _shortest(near: VerdictNeighbourhood, cut: Slice, effort: Effort, point: Vector, step: Array) -> Vector:
    """A short decimal is met exactly, so that E can be proved to be at its floor there."""
    found = Balls(effort.bits).array(_moved(near, cut, effort, point, step))
    short, rounded_once = (
        written(near, cut, found, places) for places in (effort.places // 2, effort.places + 3)
    )
    return short if short == rounded_once else point


def _moved(near: VerdictNeighbourhood, cut: Slice, effort: Effort, point: Vector, step: Array) -> Vector:
    found = (balls := Balls(effort.bits)).array(point)
    found[free_coordinates(near.size, cut)] -= step
    require(not near.excludes((found - balls.array(near.theta)) / LEASH), LEFT)
    return written(near, cut, found, effort.places + GUARD_PLACES)


def extreme_directions(hessian: Any) -> tuple[Array | None, Array | None]:
    """Balls for the directions of greatest and least curvature in balanced units, if those differ in sign."""
    units = balancing(centre := hessian.mid)[0]
    scaled = centre * units[:, None] * units
    with suppress(np.linalg.LinAlgError):  # the usual case, at a tenth of the cost
        np.linalg.cholesky(scaled)
        return None, None
    values, vectors = np.linalg.eigh(scaled)
    if not values[0] < 0 < values[-1]:
        return None, None
    return Interval.point(units * vectors[:, -1]).balls(), Interval.point(units * vectors[:, 0]).balls()
