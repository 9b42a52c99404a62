"""Truncated conjugate gradients (Steihaug and Toint).

The iterates of CG on Hp = -g grow in length and lower the model, so the step is the point where they converge
or leave the region. On meeting negative curvature it follows that direction to the boundary, however slight
the curvature is. With g = 0 there is no first direction, so it cannot leave a saddle.
"""

import numpy as np

from symcurv.arithmetic.float64 import norm
from symcurv.solvers.methods.krylov import KrylovMethod
from symcurv.solvers.steps.quadratic import Solver
from symcurv.solvers.stops import Floats
from symcurv.spectra.estimates import Product

MOST_PRODUCTS = 250  # for one step; a new Hessian is then worth more than further iterations


class TrustCG(KrylovMethod):
    def solver(self, gradient: Floats, product: Product, tolerance: float, is_thorough: bool) -> Solver:
        return lambda radius: truncated_cg(gradient, product, tolerance, radius)


def truncated_cg(gradient: Floats, product: Product, tolerance: float, radius: float) -> tuple[Floats, float]:
    step, predicted, unit = np.zeros_like(gradient), 0.0, float(norm(gradient))
    if unit == 0:
        return step, predicted
    residual = gradient / unit  # the model is divided by |g|, so that squares neither overflow nor underflow
    direction, square = -residual, 1.0
    for _ in range(min(5 * len(gradient), MOST_PRODUCTS)):  # rounding spoils CG's finish in n steps
        image = product(direction) / unit
        curvature = float(direction @ image)
        if not np.isfinite(curvature):
            break
        length = square / curvature if curvature > 0 else np.inf
        leaves = length == np.inf or (end := step + length * direction).dot(end) ** 0.5 >= radius
        if leaves:
            length = to_boundary(step, direction, radius)
        step = step + length * direction
        predicted -= length * (float(residual @ direction) + length * curvature / 2)
        residual = residual + length * image
        previous, square = square, float(residual @ residual)
        if leaves or square <= tolerance**2:
            break
        direction = square / previous * direction - residual
    return step, predicted * unit


def to_boundary(inside: Floats, direction: Floats, radius: float) -> float:
    """The t ≥ 0 with |inside + t·direction| = radius."""
    length = norm(direction)
    along = inside @ (direction / length) / radius
    room = max(1 - float(norm(inside) / radius) ** 2, 0.0)
    root = np.sqrt(along * along + room)
    return float(radius / length * (room / (root + along) if along > 0 else root - along))
