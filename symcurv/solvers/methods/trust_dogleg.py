"""The indefinite dogleg: the exact step within a plane.

If H is positive definite, g and Newton's step H⁻¹g span the plane. If not, let (λ₁, v) be the lowest
eigenpair and s = (H + αI)⁻¹g, with α = -3λ₁/2. The step is then the best in the planes (g, s), (s, v) and
(g, v). It does at least as well as the best step along g, and lowers the model by at least -λ₁Δ²/2.
"""

from itertools import combinations

import numpy as np

from symcurv.solvers.methods.trust import TrustMethod
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.steps.full_space import scaled_derivatives
from symcurv.solvers.steps.linear_algebra import finite
from symcurv.solvers.steps.noise import EPSILON
from symcurv.solvers.steps.quadratic import ImplicitModel, Solver, Subproblem, of_hessian
from symcurv.solvers.stops import Floats


class TrustDogleg(TrustMethod):
    vectorised = False

    def model(
        self, theta: Floats, member: Each, scale: Floats, is_thorough: Each
    ) -> tuple[Floats, Subproblem]:
        gradient, scaled, hessian = scaled_derivatives(self.ensemble, theta, member, scale)
        return gradient, ImplicitModel(dogleg(scaled, hessian), scaled, hessian.dot)


def dogleg(gradient: Floats, hessian: Floats) -> Solver:
    pairs = combinations([gradient, *_directions(gradient, hessian)], 2)
    planes = [_within(np.linalg.qr(finite(np.column_stack(pair)))[0], gradient, hessian) for pair in pairs]
    return lambda radius: max((solve(radius) for solve in planes), key=lambda result: result[1])


def _directions(gradient: Floats, hessian: Floats) -> list[Floats]:
    from scipy.linalg import cho_factor, cho_solve, eigh

    try:
        return [cho_solve(cho_factor(hessian), gradient)]
    except np.linalg.LinAlgError:
        size = len(gradient)
        values, columns = eigh(hessian, subset_by_index=(0, 0))
        largest = np.abs(hessian).max() or 1.0
        shift = max(-1.5 * values[0] / largest, 4 * size * EPSILON)
        return [np.linalg.solve(hessian / largest + shift * np.eye(size), gradient), columns[:, 0]]


def _within(plane: Floats, gradient: Floats, hessian: Floats) -> Solver:
    projected = of_hessian(gradient @ plane, finite(plane.T @ hessian @ plane))

    def solve(radius: float) -> tuple[Floats, float]:
        step, predicted = projected.minimiser(radius)
        return plane @ step, predicted

    return solve
