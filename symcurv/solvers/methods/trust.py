"""Levenberg-Marquardt and the exact trust-region method: the one step, on the simplest models."""

from abc import abstractmethod
from functools import cached_property

from symcurv.solvers.options import Options
from symcurv.solvers.rule import Method
from symcurv.solvers.steps import qr
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.steps.ensemble import Ensemble
from symcurv.solvers.steps.full_space import FullSpace, scaled_derivatives
from symcurv.solvers.steps.linear_algebra import length, solve_upper, times, transposed
from symcurv.solvers.steps.quadratic import ImplicitModel, Subproblem, of_factor, of_hessian
from symcurv.solvers.steps.state import State
from symcurv.solvers.steps.trust_region import TrustRegion
from symcurv.solvers.stops import Floats


class TrustMethod(Method):
    """A method that supplies only its model of E."""

    honours_bounds = True
    has_cheap_model = False

    def __init__(self, ensemble: Ensemble, options: Options) -> None:
        super().__init__(ensemble, options)
        # The linear algebra of a larger model is all LAPACK's, so a batch would save nothing.
        self.vectorised = self.vectorised and len(self.landscape.parameters) <= qr.WIDE

    @abstractmethod
    def model(
        self, theta: Floats, member: Each, scale: Floats, is_thorough: Each
    ) -> tuple[Floats, Subproblem]:
        """The gradient, and the model in the variables step / scale."""

    @cached_property
    def region(self) -> TrustRegion:
        return TrustRegion(FullSpace(self.ensemble, self.model, self.has_cheap_model), self.scaling)

    def begin(self, theta: Floats, members: Each) -> State:
        if len(members) == 1:
            return self.region.begin(theta[0], members[0])
        return self.region.begin(theta.T.copy(), members)

    def advance(self, state: State, count: int) -> State:
        return self.region.step(state, count)


class TrustExact(TrustMethod):
    def model(
        self, theta: Floats, member: Each, scale: Floats, is_thorough: Each
    ) -> tuple[Floats, Subproblem]:
        gradient, *scaled = scaled_derivatives(self.ensemble, theta, member, scale)
        return gradient, of_hessian(*scaled)


class LevenbergMarquardt(TrustMethod):
    """Its model, |r + Jp|²/2, has no negative curvature, so it cannot leave a saddle."""

    needs_squares = True

    def model(
        self, theta: Floats, member: Each, scale: Floats, is_thorough: Each
    ) -> tuple[Floats, Subproblem]:
        triangle = self.ensemble.apply(qr.triangle, theta, member, slice(None), True)
        jacobian, residuals = triangle[:-1, :-1], triangle[:-1, -1]
        gradient = times(transposed(jacobian), residuals)
        if triangle.ndim > 2 or self.landscape.bounds is not None or not qr.is_sound(jacobian):
            return gradient, of_factor(triangle, scale)
        # The principal axes cost as much as the Jacobian, and a step that fits the region needs none.
        step, fall = -solve_upper(jacobian, residuals) / scale, residuals.dot(residuals) / 2

        def solve(radius: float) -> tuple[Floats, float]:
            if length(step) <= radius:
                return step, fall
            return of_factor(triangle, scale, len(theta) > qr.WIDE).minimiser(radius)

        return gradient, ImplicitModel(solve)
