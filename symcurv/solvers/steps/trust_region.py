"""The trust-region step, from state to state. It serves `auto`, `lm` and the `trust-` methods.

A state holds, for each member of a batch, a point with a quadratic model of E in scaled variables, and the
step that minimises the model within a radius. One step tries it, takes it if E falls by a fair part of the
prediction, adjusts the radius, and plans the next (Nocedal and Wright, Numerical Optimization, 4.1).

A method supplies only its `Approximation`: a cheap model, and a thorough one. A member ends when even the
thorough model, from a fresh radius, promises nothing that E could show.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from symcurv.solvers.steps import bounds
from symcurv.solvers.steps.batches import Each, larger, merged, not_, select, smaller, some
from symcurv.solvers.steps.linear_algebra import length, times
from symcurv.solvers.steps.noise import EPSILON, HUGE, RISE
from symcurv.solvers.steps.scaling import Scaling
from symcurv.solvers.steps.state import Approximation, Iterate, Outlook, Plan, State
from symcurv.solvers.stops import Floats

# The ratios of actual to predicted fall that take a step, shrink the region and widen it: MINPACK's.
TAKEN, POOR, GOOD = 1e-4, 0.25, 0.75
FIRST_RADIUS = 0.9  # in scales. A whole one would take a parameter to 0, where there may be a pole.
RESCALING = 8  # steps between measurements of the scales, each of which costs a pass over the data


@dataclass(frozen=True)
class TrustRegion:
    """With a `cap` the radius never exceeds it, and steps are cautious (see `Quadratic.minimiser`).

    `finish` may carry a member on where E can no longer judge its steps.
    """

    approximation: Approximation
    scaling: Scaling | None  # None if the approximation's scales need no floor
    cap: float | None = None
    slow: float = 0.0  # the relative fall in E below which the thorough model takes over
    finish: Callable[[State, State, Outlook], Outlook] | None = None

    @property
    def first_radius(self) -> float:
        return self.cap or FIRST_RADIUS

    def begin(self, theta: Floats, member: Each, floor: Floats | None = None) -> State:
        no, yes, zero = member < 0, member >= 0, np.zeros(member.shape)[()]
        if floor is None:
            floor = self._floors(theta, member, theta)
        is_thorough = no if self.approximation.has_cheap_model else yes
        _, here = self.approximation.at(theta, member, floor, is_thorough, np.nan)
        assert here is not None
        plan, radius = Plan(0 * here.scale, zero, zero + np.inf, no, is_thorough), zero + self.first_radius
        state = State(member, theta, floor, here, no, radius, plan, no, not_(here.loss < np.inf), no)
        return self._planned(state, here, radius, yes)

    def step(self, state: State, count: int) -> State:
        """The state after the `count`-th trial of each member's plan."""
        if count % RESCALING == 0:
            state = self._rescaled(state)
        here, plan = state.here, state.plan
        bar = here.loss + select(plan.is_unseen, RISE * here.noise, -TAKEN * plan.fall)
        theta = self.destination(here, plan.step)
        loss, there = self.approximation.at(theta, state.member, state.floor, plan.is_thorough, bar)
        is_taken = (loss < bar) & not_(state.is_finished)
        ratio = select(plan.is_unseen, POOR, (here.loss - loss) / plan.fall)
        radius = select(ratio > GOOD, larger(state.radius, 2 * plan.length), state.radius)
        radius = select(ratio >= POOR, radius, plan.length / select(is_taken, 2.0, 4.0))
        there = here if there is None else merged(is_taken, there, here)
        return self._planned(state, there, smaller(radius, self.cap or np.inf), is_taken)

    def destination(self, here: Iterate, step: Floats) -> Floats:
        theta = here.theta.copy()
        theta[self.approximation.searched] += here.scale * step
        if len(here.follow):
            theta[self.approximation.projected] -= times(here.follow, step)
        return theta if (box := self.approximation.bounds) is None else box.clip(theta.T).T

    def _floors(self, theta: Floats, member: Each, start: Floats) -> Floats:
        if self.scaling is None:
            return theta[:0]
        return self.scaling.floors(theta, member, start, self.approximation.searched)

    def _rescaled(self, state: State) -> State:
        theta = state.here.theta
        is_lost = (state.here.loss < -HUGE) | (length(theta) > HUGE)
        floor = self._floors(theta, state.member, state.start)
        return state._replace(floor=floor, is_finished=state.is_finished | is_lost)

    def _planned(self, before: State, here: Iterate, radius: Each, is_taken: Each) -> State:
        """The state at `here`, which the last plan reached or failed to leave."""
        last, no = before.plan, is_taken ^ is_taken
        is_thorough = select(is_taken, last.is_thorough, before.is_thorough)
        step, fall = here.model.minimiser(radius, self.cap is not None)
        if (box := self.approximation.bounds) is not None:
            searched = self.approximation.searched
            step, fall = bounds.feasible(box, here.theta, searched, here.scale, here.model, step, fall)
        wants_thorough = fall < self.slow * here.loss if self.approximation.has_cheap_model else not_(no)
        if self.approximation.stays_thorough:
            wants_thorough = is_thorough | (fall < self.slow * abs(here.loss))
        plan, has_moved = Plan(step, length(step), fall, no, wants_thorough), is_taken & (last.length > 0)
        is_spent = not_(fall > here.noise) | (last.is_unseen & not_(is_taken))
        if some(plan.length < EPSILON):
            is_spent = is_spent | (self.destination(here, step) == here.theta).all(axis=0)
        state = State(*before[:3], here, is_thorough, radius, plan, has_moved, before.is_finished, no)
        outlook = Outlook(is_spent, no, no, is_spent & is_thorough)
        if self.finish is not None:
            outlook = self.finish(before, state, outlook)
        if not some(outlook.is_spent | outlook.is_unseen | outlook.is_finished):
            return state
        is_finished = (
            before.is_finished | outlook.is_finished | (last.is_unseen & (last.length == 0) & not_(is_taken))
        )
        plan = Plan(step, plan.length, fall, outlook.is_unseen, wants_thorough)
        if some(again := outlook.is_spent & not_(is_finished)):  # the same point, with the thorough model
            zero = 0.0 * again
            plan = merged(again, Plan(np.zeros_like(step), zero, zero + np.inf, again, again), plan)
            radius = select(again, self.first_radius, radius)
        return State(*state[:5], radius, plan, has_moved, is_finished, outlook.is_settled)
