"""Newton's method with whole steps, which is all that a good start needs, at a third of the usual cost.

It opens `auto`'s descent from a given start, with the reweighted Gauss-Newton matrix until E levels out, and
keeps a member for as long as E falls as predicted. It vouches for a minimum as the Newton finish does: by a
tiny step, under a plain curvature that no longer changes. Any other member goes back to its start.
"""

from typing import NamedTuple

import numpy as np

from symcurv.solvers import loop
from symcurv.solvers.descents import Descents
from symcurv.solvers.diagnosis.classify import CANCELLATION
from symcurv.solvers.rule import Method
from symcurv.solvers.steps import bounds
from symcurv.solvers.steps.batches import Each, chosen, not_, some
from symcurv.solvers.steps.linear_algebra import diagonal, inner, length, solve_definite
from symcurv.solvers.steps.newton_finish import FINAL_STEP, SMALL_STEP, STEADY, UNSEEN, is_exact_fit
from symcurv.solvers.steps.noise import RISE, UNDERFLOW, rounding_error
from symcurv.solvers.steps.qr import VERY_SOUND
from symcurv.solvers.steps.trust_region import GOOD
from symcurv.solvers.stops import DEFINITE, EXACT_FIT, Floats

LEVELLING = 0.05  # the relative fall below which reweighting, which converges only linearly, gives way
MOST_STEPS = 16  # twice what most take


class WholeStep(NamedTuple):
    member: Each
    point: Floats
    loss: Each
    slopes: Floats
    matrix: Floats
    pivots: Floats  # of its Cholesky factor
    ahead: Floats
    size: Each  # of the step, relative to θ
    fall: Each  # as predicted
    has_moved: Each
    is_finished: Each
    is_settled: Each

    @property
    def theta(self) -> Floats:
        return self.point.T

    @property
    def gradient(self) -> Floats:
        return self.slopes.T

    @property
    def columns(self) -> Floats:
        """For Gauss-Newton's matrix, the lengths of J's."""
        return np.sqrt(abs(diagonal(self.matrix)))

    @property
    def is_well_conditioned(self) -> Each:
        """By the volume that the free columns span, at unit length."""
        return np.multiply.reduce(np.minimum(self.pivots / self.columns, 1.0)) > VERY_SOUND

    def rows(self, kept: Each) -> "WholeStep":
        return chosen(self, kept)


class UndampedNewton(Method):
    def leftovers(self, descents: Descents, members: Each, on_finish: loop.OnFinish) -> Each:
        """Runs these members, and returns those that have yet to descend."""
        loop.run(self, descents, members)
        if len(left := members[~descents.is_explained[members]]):
            descents.restart(left)
        if on_finish is not None and len(left) < len(members):
            on_finish(len(members) - len(left))
        return left

    def begin(self, theta: Floats, members: Each) -> WholeStep:
        point, member = (theta[0], members[0]) if len(members) == 1 else (theta.T.copy(), members)
        no = member < 0
        state = WholeStep(member, point, *self._planned(point, member, no), no, no, no)
        return state._replace(is_finished=not_((state.size > FINAL_STEP) & state.is_well_conditioned))

    def advance(self, state: WholeStep, count: int) -> WholeStep:
        member, is_exact = (
            state.member,
            (state.fall < LEVELLING * abs(state.loss)) | (state.size < SMALL_STEP),
        )
        loss, _, _, pivots, _, size, fall = plan = self._planned(state.ahead, member, is_exact)
        shortfall = loss - state.loss + GOOD * state.fall
        if some(not_(is_kept := shortfall < 0)):
            is_kept = shortfall < RISE * self.ensemble.least_fall(loss, member)
        if some(is_settled := (size < FINAL_STEP) & is_exact & is_kept):
            is_settled = is_settled & (length(pivots / state.pivots - 1) < STEADY)
        is_finished = is_settled | not_(is_kept & (fall >= 0) & (count < MOST_STEPS))
        return WholeStep(member, state.ahead, *plan, is_kept, is_finished, is_settled)

    def _planned(
        self, theta: Floats, member: Each, is_exact: Each
    ) -> tuple[Each, Floats, Floats, Floats, Floats, Each, Each]:
        loss, gradient, matrix = self.ensemble.derivatives(theta, member, is_exact)
        if (box := self.landscape.bounds) is None:
            back, pivots = solve_definite(matrix, gradient)
            ahead, fall = theta - back, inner(back, gradient) / 2
        else:
            ahead, fall, pivots = bounds.newton_step(box, theta, gradient, matrix)
        return loss, gradient, matrix, pivots, ahead, length((ahead - theta) / (abs(theta) + UNDERFLOW)), fall

    def finish(self, state: WholeStep, descents: Descents) -> None:
        """A settled member takes its last step unseen. Unless there is cause for doubt, it has converged."""
        if not some(state.is_settled):
            return
        state = state.rows(state.is_settled)
        member, loss = state.member, self.ensemble.loss(state.ahead, state.member)
        descents.theta[member], descents.loss[member] = state.ahead.T, loss
        data, terms = self.ensemble.data_size(member), length(state.point * state.columns)
        noise, is_free = rounding_error(loss, data + terms), state.pivots < bounds.PINNED
        is_visible = (
            length(is_free / (abs(state.point) + UNDERFLOW) / state.pivots) < (SMALL_STEP / noise) ** 0.5
        )
        # A step that is tiny beside θ may be long beside a peak's width. Then E does not fall as predicted.
        slack = SMALL_STEP * state.fall + UNSEEN * rounding_error(state.loss, data + terms)
        is_plain = is_visible & (abs(state.loss - state.fall - loss) < slack) & (terms < CANCELLATION * data)
        is_plain = is_plain & state.is_well_conditioned
        is_exact = is_exact_fit(loss, noise) & self.landscape.is_sum_of_squares
        for ending, mask in (EXACT_FIT, is_exact), (DEFINITE, not_(is_exact)):
            if some(mask):
                descents.explain(member[is_plain & mask], ending)
