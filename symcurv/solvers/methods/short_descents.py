"""`auto` with no diagnosis, for a search that needs only to see where each start leads."""

from typing import Any

import numpy as np

from symcurv.solvers import loop
from symcurv.solvers.descents import Descents
from symcurv.solvers.methods.auto import Auto, helps
from symcurv.solvers.methods.trust import TrustMethod
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.steps.state import State
from symcurv.solvers.steps.variable_projection import VariableProjection
from symcurv.solvers.stops import Floats

SEARCH_SWEEPS = 20  # the winner is then followed to its end
TIED = 1e-5  # the relative difference in E between short descents that are as good
LAGGING = 1e-3  # of the gap to the leader, in one step


class ShortDescent(Auto):
    """It goes on for as long as it makes progress."""

    default_sweeps = SEARCH_SWEEPS

    def advance(self, state: State, count: int) -> State:
        after = super().advance(state, count)
        return after._replace(
            is_finished=after.is_finished | (after.has_moved & ~helps(after.loss, state.loss))
        )

    def finish(self, state: State, descents: Descents) -> None:
        TrustMethod.finish(self, state, descents)

    def promise(self, theta: Floats, members: Each) -> tuple[Floats, Floats]:
        """Points, one to a row, as a descent would first see them; and E there, or inf if it is unusable."""
        if isinstance(self.approximation, VariableProjection):
            if self.vectorised and len(theta) > 1:
                theta, loss = self.approximation.best_amplitudes(theta.T.copy(), members)
                return theta.T, loss
            alone: Any = (self.on(self.ensemble.alone(member)).approximation for member in members)
            points, losses = zip(*map(VariableProjection.best_amplitudes, alone, theta, members), strict=True)
            return np.array(points), np.array(losses)
        loss = self.ensemble.loss(theta.T, members)
        return theta, np.where(np.isfinite(loss), loss, np.inf)

    def trial(self, starts: Floats) -> tuple[Floats, float]:
        """The end of a short descent from the most promising start, and E there."""
        if len(starts) > 1:
            starts = starts[self.promise(starts, np.zeros(len(starts), int))[1].argmin(), None]
        loop.run(self, descents := Descents.at(starts, None), np.zeros(1, int))
        return descents.theta[0], float(descents.loss[0])


class Race(ShortDescent):
    """Gauss-Newton descents that compete, `entrants` to a data set. One that gains too slowly drops out."""

    slow, entrants = 0.0, 1

    def begin(self, theta: Floats, members: Each) -> State:
        self._best = np.full(members.max() // self.entrants + 1, np.inf)
        return super().begin(theta, members)

    def advance(self, state: State, count: int) -> State:
        state, data_sets = Auto.advance(self, state, count), state.member // self.entrants
        np.minimum.at(self._best, data_sets, state.loss)
        enough = LAGGING * (state.loss - self._best[data_sets]) + TIED / 10 * abs(state.loss)
        return state._replace(is_finished=state.is_finished | (state.plan.fall < enough))
