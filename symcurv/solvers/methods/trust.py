"""Levenberg-Marquardt and the exact trust-region method: the one step, on the simplest models."""

from abc import abstractmethod
from functools import cached_property

from symcurv.solvers.options import Options
from symcurv.solvers.rule import Method
from symcurv.solvers.steps import qr
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.steps.ensemble import Ensemble
from symcurv.solvers.steps.full_space import FullSpace, scaled_derivatives
from symcurv.solvers.steps.linear_algebra import finite, length, times, transposed
from symcurv.solvers.steps.noise import EPSILON, UNDERFLOW
from symcurv.solvers.steps.quadratic import Subproblem, of_hessian, of_least_squares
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
        scaled = finite(jacobian * scale).clip(-1e150, 1e150)
        blur = (EPSILON * length(scaled.reshape(-1, *scale.shape[1:]))) ** 2 + UNDERFLOW
        model = of_least_squares(scaled, finite(residuals), blur, qr.may_square(triangle))
        return times(transposed(jacobian), residuals), model
