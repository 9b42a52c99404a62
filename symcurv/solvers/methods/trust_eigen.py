"""The trust-region step from a parameterised eigenvalue problem.

Take the radius as the unit of length, and let (λ, (ν, u)) be the lowest eigenpair of the bordered matrix

    B(α) = [[α, gᵀ], [g, H]].

Then p = u/ν solves (H - λI)p = -g, and H - λI is positive semidefinite by Cauchy interlacing. So p is the
exact step for its own length, which grows with α; α is adjusted until |u| = |ν|. In the hard case the length
jumps past 1 at an α where the lowest eigenvalue is double, and a combination of the eigenvectors on either
side of the jump has the right length.

All values of α share one search space, so the products are paid for once. The space starts from g and an
estimate of H's lowest eigenvector, so every step can use curvature that g's Krylov space lacks.
"""

import numpy as np

from symcurv.arithmetic.float64 import norm
from symcurv.solvers.methods.krylov import KrylovMethod
from symcurv.solvers.methods.trust_lanczos import in_growing_space
from symcurv.solvers.steps.curvature import EIGENVECTOR_PRODUCTS, krylov_space
from symcurv.solvers.steps.linear_algebra import eigenpairs, lapack, length
from symcurv.solvers.steps.noise import EPSILON
from symcurv.solvers.steps.quadratic import TIGHT, Solver
from symcurv.solvers.stops import Floats
from symcurv.spectra.estimates import Product

ROUGH_PRODUCTS = 8  # spent on the lowest eigenvector in an ordinary step


class TrustEigen(KrylovMethod):
    def solver(self, gradient: Floats, product: Product, tolerance: float, is_thorough: bool) -> Solver:
        products = EIGENVECTOR_PRODUCTS if is_thorough else ROUGH_PRODUCTS
        space = krylov_space(product, gradient, products, self.options.seed)
        return in_growing_space(space, gradient, tolerance, bordered)


def bordered(gradient: Floats, hessian: Floats) -> Solver:
    values, axes = eigenpairs(hessian)
    rounding = len(values) * EPSILON * np.abs(values).max()
    newton = -(axes @ gradient / np.maximum(np.abs(values), EPSILON * rounding)) @ axes

    def solve(radius: float) -> tuple[Floats, float]:
        unit = max(float(np.abs(values).max()), float(norm(gradient) / radius))
        if not 0 < unit < np.inf:
            return np.zeros_like(gradient), 0.0
        if values[0] > -rounding and norm(newton) <= radius:
            step = newton
        else:
            step = radius * _on_unit_sphere(gradient / radius / unit, hessian / unit, values[0] / unit)
        return step, -float(step @ (gradient + hessian @ step / 2))

    return solve


def _on_unit_sphere(gradient: Floats, hessian: Floats, lowest: float) -> Floats:
    from scipy.optimize import brentq

    matrix = np.empty((len(gradient) + 1,) * 2)
    matrix[0, 1:], matrix[1:, 0], matrix[1:, 1:] = gradient, gradient, hessian
    nearest: dict[bool, Floats] = {}  # the latest eigenvectors whose steps lie inside and outside the sphere

    def room(vector: Floats) -> float:
        return float(vector[0] - length(vector[1:]))

    def room_at(alpha: float) -> float:
        matrix[0, 0] = alpha
        vector = lapack().dsyevr(matrix, range="I", iu=1)[1][:, 0]
        vector = vector if vector[0] >= 0 else -vector
        nearest[(found := room(vector)) >= 0] = vector
        return 0.0 if abs(found) < TIGHT else found

    reach = 2 * norm(gradient) + 1e-12  # α = λ - gᵀp lies within |g| of H's lowest eigenvalue
    brentq(room_at, lowest - reach, lowest + reach, xtol=EPSILON**2, maxiter=200, disp=False)
    inside, outside = nearest[True], nearest[False]
    part = brentq(lambda t: room((1 - t) * inside + t * outside), 0, 1, xtol=EPSILON, disp=False)
    step = (1 - part) * inside[1:] + part * outside[1:]
    return np.asarray(step / norm(step))
