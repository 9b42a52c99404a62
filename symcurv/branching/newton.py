"""Newton's method for a stationary point, in floats, on a batch. `sides` are the box's, and set the units."""

import numpy as np

from symcurv.arithmetic import FLOAT64, Array
from symcurv.models import Landscape


def newton(problem: Landscape, theta: Array, sides: Array, steps: int) -> Array:
    """It does not move along a direction that is nearly flat, so it comes to rest in a gutter."""
    for _ in range(steps):
        _, gradient, hessian = problem.evaluator(FLOAT64).derivatives(theta)
        theta = theta - np.nan_to_num((pseudoinverse(hessian, sides, 1e-9) @ gradient[..., None])[..., 0])
    return theta


def pseudoinverse(hessian: Array, sides: Array, cutoff: float = 1e-15) -> Array:
    scale, balanced = _balanced(hessian, sides)
    inverse = scale[..., None] * np.linalg.pinv(balanced, cutoff, hermitian=True) * scale[..., None, :]
    return np.asarray(np.nan_to_num(inverse, posinf=0, neginf=0))


def seems_singular(hessian: Array, sides: Array) -> Array:
    sizes = abs(np.linalg.eigvalsh(_balanced(hessian, sides)[1]))
    return np.asarray(sizes.min(axis=-1) <= 1e-13 * sizes.max(axis=-1))


def _balanced(hessian: Array, sides: Array) -> tuple[Array, Array]:
    """A scale for each parameter, and the Hessian in those units, in which no entry is above 1."""
    hessian = np.nan_to_num(sides[..., None] * hessian * sides[..., None, :], posinf=0, neginf=0)
    scale = np.nan_to_num(abs(hessian).max(axis=-1) ** -0.5, posinf=1)
    return scale * sides, scale[..., None] * hessian * scale[..., None, :]
