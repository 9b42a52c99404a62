"""The generalised Lanczos trust-region step (GLTR): the exact step within a growing Krylov space.

With orthonormal rows Q spanning g, Hg, H²g, ..., the step is p = Qᵀz, where z solves the small subproblem in
Qg and QHQᵀ. Unlike truncated CG it goes on improving the step after it meets the boundary. The part of Hp + g
outside the space is the error in the optimality condition, and is also the next Lanczos vector.

In the hard case the lowest eigenvector is outside every Krylov space of g. The thorough model therefore
starts the space with an estimate of it, which is how the method leaves a saddle.
"""

from collections.abc import Callable

import numpy as np

from symcurv.arithmetic.float64 import norm
from symcurv.solvers.methods.krylov import KrylovMethod
from symcurv.solvers.steps.curvature import EIGENVECTOR_PRODUCTS, krylov_space
from symcurv.solvers.steps.quadratic import Solver, of_hessian
from symcurv.solvers.stops import Floats
from symcurv.spectra.estimates import Product, Subspace


class TrustLanczos(KrylovMethod):
    def solver(self, gradient: Floats, product: Product, tolerance: float, is_thorough: bool) -> Solver:
        space = krylov_space(product, gradient, EIGENVECTOR_PRODUCTS if is_thorough else 0, self.options.seed)
        return in_growing_space(space, gradient, tolerance, exact)


def exact(gradient: Floats, hessian: Floats) -> Solver:
    return of_hessian(gradient, hessian).minimiser


def in_growing_space(
    space: Subspace, gradient: Floats, tolerance: float, small: Callable[[Floats, Floats], Solver]
) -> Solver:
    """Solve by `small` within the space, growing it as needed. A smaller radius reuses its products."""
    enough = tolerance * norm(gradient)

    def solve(radius: float) -> tuple[Floats, float]:
        while len(space):
            step, predicted = small(space.basis @ gradient, space.projection)(radius)
            error = step @ space.image + gradient
            error -= (space.basis @ error) @ space.basis
            if norm(error) <= enough or not space.extend(error):
                return step @ space.basis, predicted
            for _ in range(len(space) // 4):  # so that the small problem is solved only now and then
                space.extend(space.image[-1])
        return np.zeros_like(gradient), 0.0

    return solve
