"""Least squares as the way to the minimum of another loss.

Far from the data a robust loss is nearly flat, and no loss but squares lets the linear parameters be
projected out. So a weighted least-squares fit goes first: a few steps from a given start, or a whole search
with none. The loss itself has the last word, since it judges every point that is reached in this way.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from symcurv.models import Problem
from symcurv.models.losses import scaled
from symcurv.solvers import loop
from symcurv.solvers.descents import Descents
from symcurv.solvers.methods.auto import CAP, Auto
from symcurv.solvers.methods.undamped import LEVELLING
from symcurv.solvers.starts.restarts import descend_and_search
from symcurv.solvers.steps.batches import Each, every, select
from symcurv.solvers.steps.linear_algebra import finite
from symcurv.solvers.steps.one_pass import Reweighted
from symcurv.solvers.steps.state import Approximation, State
from symcurv.solvers.steps.trust_region import TrustRegion
from symcurv.solvers.stops import Floats, Stop
from symcurv.solvers.traces import History

MOST_STEPS = 30  # a safeguard: most starts are near after two or three
BULK = 0.8  # the share of the rows whose range is taken for that of the signal


class SquaresFirst(Auto):
    slow = LEVELLING

    @cached_property
    def approximation(self) -> Approximation:
        return Reweighted(self.ensemble)

    @cached_property
    def squares(self) -> Auto:
        assert isinstance(self.landscape, Problem)
        weigh = _for_counts if self.landscape.loss_function.name == "poisson" else _for_outliers
        return Auto(self.ensemble.as_squares(weigh), self.options)

    def begin(self, theta: Floats, members: Each) -> State:
        start, member = (theta[0], members[0]) if len(members) == 1 else (theta.T.copy(), members)
        nearer, floor = self._towards_squares(start, member)
        state = self.region.begin(nearer, member, floor if every((floor > 0) & (floor < np.inf)) else None)
        is_lower = state.loss < self.ensemble.loss(start, member)
        return state if every(is_lower) else self.region.begin(select(is_lower, nearer, start), member)

    def _towards_squares(self, theta: Floats, member: Each) -> tuple[Floats, Floats]:
        """The end of the first Gauss-Newton step that lies well inside the trust region, and floors there."""
        region = TrustRegion(self.squares.approximation, self.scaling, CAP)
        state, is_near = region.begin(theta, member), member < 0
        for count in range(1, MOST_STEPS):
            is_inside = state.plan.length < state.radius / 2
            theta = select(is_near, theta, region.destination(state.here, state.plan.step * is_inside))
            if every(is_near := is_near | is_inside | state.is_finished):
                break
            state = region.step(state, count)
        floor, squares = np.empty_like(theta), self.squares.approximation
        floor[squares.searched] = state.floor
        floor[squares.projected] = squares.ensemble.data_size(member) / state.here.leverage
        return theta, floor


def _for_counts(y: Floats, sigma: Floats | None) -> tuple[Floats, Floats]:
    """Weights of 1/y pull a fit down by one count, and so below 0. One more count in each row undoes that."""
    raised = y + np.min(y, axis=1, keepdims=True, where=y > 0, initial=1.0)
    return raised, np.sqrt(raised)


def _for_outliers(y: Floats, sigma: Floats | None) -> tuple[Floats, Floats]:
    """Sigma grows outside the bulk of y, so that no outlier counts for more than a row of signal."""
    ordered, rows = np.sort(y, axis=1), y.shape[1]
    low, high = (ordered[:, int(share * (rows - 1)), None] for share in (0.5 - BULK / 2, 0.5 + BULK / 2))
    excess = finite(np.maximum(np.maximum(low - y, y - high), 0.0) / (high - low))
    return y, scaled(1 + excess, sigma)


def search_by_squares(
    method: SquaresFirst, starts: Floats, history: History | None, on_finish: loop.OnFinish
) -> Descents:
    """An incomplete start is completed by least squares, if that leads to a minimum."""
    members = np.flatnonzero(np.isnan(starts).any(axis=1))
    descents, squares = Descents.at(starts, history), method.squares
    searched = descend_and_search(squares.on(squares.ensemble.of(members)), starts[members], None)
    is_usable = np.isfinite(searched.loss + method.ensemble.loss(np.nan_to_num(searched.theta.T), members))
    descents.loss[:], usable = np.inf, members[is_usable]
    descents.start[usable] = descents.theta[usable] = searched.theta[is_usable]
    loop.run(method, descents, usable)
    loop.explain(method, descents, usable)
    for member, ending in zip(usable, searched.endings[is_usable], strict=True):
        descents.endings[member] = replace(descents.endings[member], search=ending.search)
    rest = np.setdiff1d(
        np.arange(len(starts)), [i for i in usable if descents.endings[i].stop == Stop.CONVERGED]
    )
    if len(rest):
        found = descend_and_search(method.on(method.ensemble.of(rest)), starts[rest], history, on_finish)
        is_better = (found.loss < descents.loss[rest]) | ~descents.is_explained[rest]
        descents.adopt(rest[is_better], found, is_better)
    return descents
