"""Trust-region methods that work on Hessian-vector products alone, one start at a time."""

from abc import abstractmethod

import numpy as np

from symcurv.arithmetic.float64 import norm
from symcurv.solvers.methods.trust import TrustMethod
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.steps.linear_algebra import finite
from symcurv.solvers.steps.quadratic import TIGHT, ImplicitModel, Solver, Subproblem
from symcurv.solvers.steps.state import State
from symcurv.solvers.stops import Floats
from symcurv.spectra.estimates import Product


class KrylovMethod(TrustMethod):
    """The thorough model is solved tightly, and looks for negative curvature that g does not show."""

    dense = vectorised = False
    has_cheap_model = True

    @abstractmethod
    def solver(self, gradient: Floats, product: Product, tolerance: float, is_thorough: bool) -> Solver: ...

    def begin(self, theta: Floats, members: Each) -> State:
        self._steepest = 0.0
        return super().begin(theta, members)

    def model(
        self, theta: Floats, member: Each, scale: Floats, is_thorough: Each
    ) -> tuple[Floats, Subproblem]:
        ev = self.ensemble.evaluator(member)
        gradient, unscaled = ev.gradient(theta), ev.products(theta)
        scaled = finite(gradient * scale) * np.isfinite(gradient).all()
        self._steepest = max(self._steepest, slope := float(norm(scaled)))
        # Solving more tightly as the gradient shrinks makes convergence superlinear.
        tolerance = TIGHT + (0 if is_thorough or not slope else min(0.1, (slope / self._steepest) ** 0.5))

        def product(v: Floats) -> Floats:
            return scale * unscaled(scale * v)

        return gradient, ImplicitModel(self.solver(scaled, product, tolerance, is_thorough), scaled, product)
