"""`auto` for a network with several nodes: it warms up first, and moves a node that is going to waste."""

from dataclasses import replace

import numpy as np

from symcurv.models import Problem
from symcurv.solvers.descents import Descents
from symcurv.solvers.diagnosis.flat_directions import RUNAWAY
from symcurv.solvers.diagnosis.neighbourhood import Neighbourhood
from symcurv.solvers.methods.auto import SLOW, Auto
from symcurv.solvers.networks.replace_node import NodeReplacement
from symcurv.solvers.networks.warmup import warm_up
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.steps.state import State
from symcurv.solvers.stops import Ending, Floats, Reason, Stop

MERGING = 30  # the ratio of the size of a network's terms to that of the data
PATIENCE = 10  # creeping sweeps between attempts to move a node


class NetworkAuto(Auto):
    vectorised = False

    def begin(self, theta: Floats, members: Each) -> State:
        assert isinstance(self.landscape, Problem)
        self._replacement = NodeReplacement(self.landscape, np.random.default_rng(self.options.seed))
        self._creeping, self._has_merged = 0, False
        return super().begin(warm_up(self.landscape, theta[0])[None], members)

    def advance(self, state: State, count: int) -> State:
        """Two nodes that are merging, with huge output weights that cancel, make the descent creep."""
        after = super().advance(state, count)
        size = after.here.terms / (self.ensemble.data_size(after.member) or np.inf)
        if not (after.has_moved and size > MERGING and state.loss - after.loss < SLOW * state.loss):
            return after
        lower = None if self._creeping % PATIENCE else self._replacement.attempt(after.theta, after.loss)
        if lower is not None:
            self._creeping = 0
            return self.region.begin(lower, after.member)._replace(has_moved=np.True_)
        self._creeping, self._has_merged = self._creeping + 1, self._replacement.is_spent and size > RUNAWAY
        return after._replace(is_finished=after.is_finished | self._has_merged)

    def finish(self, state: State, descents: Descents) -> None:
        super().finish(state, descents)
        if self._has_merged:
            amplitudes = state.theta.copy()
            amplitudes[self.approximation.searched] = 0.0
            names = self.neighbourhood(state.start, state.theta).names(amplitudes)
            descents.explain(state.member, Ending(Reason.RUNAWAY, names, adrift=names))

    def _diagnosis(self, near: Neighbourhood, is_last: bool) -> Ending:
        ending = super()._diagnosis(near, is_last)
        if ending.lower is not None or ending.stop == Stop.CONVERGED or ending.reason == Reason.JAMMED:
            return ending
        replacement = NodeReplacement(self.landscape, np.random.default_rng(self.options.seed))
        return replace(ending, lower=replacement.attempt(near.theta, near.loss))
