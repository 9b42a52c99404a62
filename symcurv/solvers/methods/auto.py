"""The default method: projection, capped steps, a Newton finish, and a diagnosis that may find a way on.

Steps are capped, since a long one can land in a sigmoid's tail, where nothing slopes. The Gauss-Newton model
serves while E falls quickly. Once it does not, the exact Hessian takes over: it converges whatever the
residual, and follows negative curvature out of a saddle.
"""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from symcurv.arithmetic.float64 import norm
from symcurv.models import Problem
from symcurv.models.switches import has_kinks
from symcurv.solvers import loop
from symcurv.solvers.descents import Descents
from symcurv.solvers.diagnosis.classify import CANCELLATION, at_sweep_limit, classify, level_ending
from symcurv.solvers.diagnosis.flat_directions import FLAT, RUNAWAY
from symcurv.solvers.diagnosis.neighbourhood import Neighbourhood
from symcurv.solvers.methods.trust import TrustMethod
from symcurv.solvers.steps.batches import Each, select, some
from symcurv.solvers.steps.full_space import FullSpace, scaled_derivatives
from symcurv.solvers.steps.linear_algebra import length
from symcurv.solvers.steps.newton_finish import is_exact_fit, newton_finish
from symcurv.solvers.steps.noise import HUGE, RISE, UNDERFLOW
from symcurv.solvers.steps.quadratic import Subproblem, of_blurred_hessian
from symcurv.solvers.steps.state import Approximation, State
from symcurv.solvers.steps.trust_region import TrustRegion
from symcurv.solvers.steps.variable_projection import VariableProjection
from symcurv.solvers.stops import DEFINITE, EXACT_FIT, Ending, Floats, Reason, Stop

CAP = 1.0  # on a step's length, in scales
SLOW = 1e-3  # a relative fall in E below which the exact Hessian is used
HELPS = 1e-4  # the least relative fall in E that counts as progress
FEEBLE_ROUNDS = 3  # lower points from the diagnosis that lead to no progress, before a descent is given up
VANISHING = 1e-6  # of a parameter's start or likely size


def helps(loss: Each, before: Each) -> Each:
    return loss < before - HELPS * abs(before)


class Auto(TrustMethod):
    default_sweeps = 2_000
    slow = SLOW

    @property
    def tries_whole_steps(self) -> bool:
        """A network is seldom well conditioned, and a kink or a sample of rows needs its own steps."""
        problem = self.landscape
        is_formula = isinstance(problem, Problem) and not (problem.is_network or problem.is_classifier)
        return self.vectorised and is_formula and not has_kinks(problem)

    @cached_property
    def approximation(self) -> Approximation:
        problem = self.landscape
        if isinstance(problem, Problem) and problem.is_sum_of_squares:
            return VariableProjection(self.ensemble, problem.model)
        return FullSpace(self.ensemble, self.model)

    def model(
        self, theta: Floats, member: Each, scale: Floats, is_thorough: Each
    ) -> tuple[Floats, Subproblem]:
        gradient, scaled, hessian = scaled_derivatives(self.ensemble, theta, member, scale)
        return gradient, of_blurred_hessian(scaled, hessian, UNDERFLOW)

    @cached_property
    def region(self) -> TrustRegion:
        finish = partial(newton_finish, has_residuals=self.landscape.is_sum_of_squares)
        return TrustRegion(self.approximation, self.scaling, CAP, self.slow, finish)

    def finish(self, state: State, descents: Descents) -> None:
        """A settled member takes its last step unseen. Unless there is cause for doubt, it has converged."""
        here, member = state.here, state.member
        theta = select(state.is_settled, self.region.destination(here, state.plan.step), here.theta)
        loss = self.ensemble.loss(theta, member)
        # That step, or a projection, may have crossed the edge of the domain, as in 0^b at b = 0.
        has_risen = ~(loss <= here.loss + SLOW**2 * abs(here.loss) + RISE * here.noise) | (
            here.loss == np.inf
        )
        if some(has_risen):
            theta = select(has_risen, select(here.loss < np.inf, here.theta, state.start), theta)
            loss = self.ensemble.loss(theta, member)
        descents.theta[member], descents.loss[member] = theta.T, loss
        if some(is_first := descents.sweeps[member] == 0):
            is_first = is_first & (descents.start[member] != theta.T).any(axis=-1)
            descents.advance(member[is_first], theta.T[is_first], loss[is_first], state.gradient[is_first])
        is_plain = state.is_settled & ~has_risen & ~self._is_doubtful(state)
        is_exact = is_exact_fit(loss, here.noise) & self.landscape.is_sum_of_squares
        descents.explain(member[is_plain & is_exact], EXACT_FIT)
        descents.explain(member[is_plain & ~is_exact], DEFINITE)

    def _is_doubtful(self, state: State) -> Each:
        """Where huge terms cancel, or far out in a valley, rounding error can pass for curvature."""
        here, data = state.here, self.ensemble.data_size(state.member)
        is_doubtful = ~(here.terms < data * CANCELLATION) | (length(here.theta) > HUGE)
        # As k vanishes in a*tanh(k*x), its scale does not, and the curvature per scale looks ample.
        is_small = (abs(here.theta[self.approximation.searched]) * RUNAWAY < here.scale).any(axis=0)
        if some(is_flat := state.is_settled & (is_small | (here.model.lowest < (FLAT * here.terms) ** 2))):
            is_far_out = abs(here.theta) > RUNAWAY * self.scaling.typical(state.member)
            return is_doubtful | (is_flat & is_far_out.any(axis=0))
        return is_doubtful

    def explain(self, descents: Descents, member: int) -> Ending:
        """Carries on from each lower point that the diagnosis finds."""
        feeble = 0
        while not descents.is_explained[member]:
            near = self.neighbourhood(descents.start[member], descents.theta[member])
            if descents.sweeps[member] >= self.most_sweeps:
                return at_sweep_limit(near)
            near = self._with_zeros(near)
            ending = self._diagnosis(near, is_last=feeble == FEEBLE_ROUNDS)
            theta = next(point for point in (ending.lower, ending.refined, near.theta) if point is not None)
            descents.theta[member], descents.loss[member] = theta, near.ev.loss(theta)
            if ending.lower is not None or (descents.sweeps[member] == 0 and (theta != near.start).any()):
                descents.advance(member, theta, descents.loss[member], near.ev.gradient(theta))
            if ending.lower is None:
                return ending
            loop.run(self, descents, np.array([member]))
            feeble += not helps(descents.loss[member], near.loss)
        explained: Ending = descents.endings[member]
        return explained

    def _diagnosis(self, near: Neighbourhood, is_last: bool) -> Ending:
        ending = classify(near, may_slide=not is_last)
        if ending.lower is None or not is_last:
            return ending
        level = level_ending(near) if ending.reason != Reason.DOMAIN_EDGE else ending
        return replace(ending if level.stop == Stop.CONVERGED else level, lower=None)

    def _with_zeros(self, near: Neighbourhood) -> Neighbourhood:
        """With no data to round against, a parameter whose best value is 0 only ever shrinks towards it."""
        vanishing = np.abs(near.theta) < VANISHING * np.maximum(np.abs(near.start), self.scaling.typical())
        if near.data_size or not near.theta[vanishing].any():
            return near
        zeroed = replace(near, theta=near.within_bounds(np.where(vanishing, 0.0, near.theta)))
        return zeroed if zeroed.loss <= near.loss and norm(zeroed.gradient) <= norm(near.gradient) else near
