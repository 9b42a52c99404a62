"""A seeded global search: short descents from the most promising of many guesses, all in one batch.

A guess is judged by E with the linear parameters at their best, which costs less than one step of a descent.
The first round draws guesses of the sizes that the data suggest, and shakes the user's start by up to a
factor of 10. The second draws half of the best point's parameters again, and tries what other data sets have
found.
"""

from dataclasses import replace

import numpy as np

from symcurv.arithmetic.rescue import without_rescue
from symcurv.models import Problem
from symcurv.solvers import loop
from symcurv.solvers.descents import Descents
from symcurv.solvers.diagnosis.flat_directions import SATURATED
from symcurv.solvers.methods.auto import Auto, ShortDescent
from symcurv.solvers.networks.split import width
from symcurv.solvers.rule import Method
from symcurv.solvers.starts.guesses import draw, into_bounds
from symcurv.solvers.starts.subsample import SAMPLE_ROWS, sample_of
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.steps.ensemble import Ensemble
from symcurv.solvers.steps.noise import rounding_error
from symcurv.solvers.steps.scaling import Scaling
from symcurv.solvers.steps.state import State
from symcurv.solvers.stops import Ending, Floats, Reason, Stop
from symcurv.solvers.traces import History

MOST_DEFAULT_RESTARTS = 32
DEFAULT_WORK = 100_000  # restarts × parameters³
GUESSES_PER_RESTART = 12
SEARCH_SWEEPS = 20  # the winner is then followed to its end
MOST_DRAWS = 32  # where most guesses fall outside the model's domain
SAME_LOSS = 1e-9  # of two finished descents
TIED = 1e-5  # the same for two short ones
LAGGING = 1e-3  # of the gap to the leader, in one step
NO_START = Ending(Reason.BAD_INPUT, ["no start was found at which the model is finite; give a start"])


def solve(
    method: Method, starts: Floats, history: History | None, on_finish: loop.OnFinish = None
) -> Descents:
    """A descent from each start, and a search where the options call for one or the start holds NaN."""
    descents = Descents.at(starts, history)
    is_open: Each = np.isnan(starts).any(axis=1)
    given, restarts = np.flatnonzero(~is_open), method.options.restarts
    loop.run(method, descents, given, on_finish)
    doubtful = given[~descents.is_explained[given]]
    loop.explain(method, descents, doubtful)
    if restarts is None:  # a named method is there to be studied, so it gets none
        size = len(method.landscape.parameters)
        restarts = min(MOST_DEFAULT_RESTARTS, DEFAULT_WORK // size**3) * isinstance(method, Auto)
        wanted = [i for i in doubtful if restarts and _is_in_a_tail(method, descents, i)]
    else:
        wanted = [i for i in given if descents.endings[i].reason != Reason.EXACT_FIT]
    members = np.concatenate([np.flatnonzero(is_open), np.array(wanted if restarts else [], int)])
    if len(members):
        found = RestartSearch(method.on(method.ensemble.of(members)), descents, members, restarts).result()
        is_better = is_open[members]
        for row in np.flatnonzero(~is_better).tolist():
            is_better[row] = _is_better(found, row, descents, members[row])
        descents.adopt(members[is_better], found, is_better)
    return descents


def _is_in_a_tail(method: Method, descents: Descents, member: int) -> bool:
    """Whether it ended on a plateau, or with an amplitude running away to make up for a saturated term."""
    ending, theta = descents.endings[member], descents.theta[member]
    has_run_off = ending.reason in (Reason.RUNAWAY, Reason.NOT_SMOOTH)
    if not has_run_off or width(method.landscape) > 1:  # there `auto` has tried to move the nodes
        return bool(ending.stop == Stop.PLATEAU)
    return bool((np.abs(theta) > SATURATED * Scaling(method.ensemble.alone(member)).reach(theta)).any())


def _is_better(one: Descents, row: int, other: Descents, member: int) -> bool:
    """Lower; or as low, and a minimum where the other is not."""
    ending, rival, loss = one.endings[row], other.endings[member], other.loss[member]
    if Reason.EXACT_FIT in (ending.reason, rival.reason) and ending.stop != rival.stop:
        return bool(ending.reason == Reason.EXACT_FIT)
    margin = SAME_LOSS * abs(loss) * (1 if ending.stop == Stop.CONVERGED != rival.stop else -1)
    return bool(one.loss[row] < loss + margin)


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


class RestartSearch:
    """The search for some members of `given`. The i-th of them is member i of the method's ensemble."""

    def __init__(self, method: Method, given: Descents, members: Each, restarts: int) -> None:
        self._method, self._restarts, self._history = method, restarts, given.history
        self._start, self._incumbent = given.start[members], given.theta[members]
        self._members, self._rng = np.arange(len(members)), np.random.default_rng(method.options.seed)
        self._is_open: Each = np.isnan(self._start).any(axis=1)
        ensemble, problem = method.ensemble, method.landscape
        is_long = isinstance(problem, Problem) and problem.model.inputs and problem.rows > 2 * SAMPLE_ROWS
        self._is_sampled = bool(is_long and isinstance(method, Auto) and ensemble.is_shared)
        if self._is_sampled:
            assert isinstance(problem, Problem)
            ensemble = Ensemble(sample_of(problem, self._rng))
        sweeps = min(SEARCH_SWEEPS, method.most_sweeps)
        self._short = Race(ensemble, replace(method.options, max_sweeps=sweeps))
        self._is_short = isinstance(method, Auto) and not width(problem) > 1 and restarts > 0
        self._explorer = self._short if self._is_short else method.on(ensemble)

    def result(self) -> Descents:
        start, rng, third = self._start[:, None, None], self._rng, self._restarts // 3
        shape = (third, GUESSES_PER_RESTART, start.shape[-1])
        patterns = np.full((len(start), 1 + self._restarts - third, *shape[1:]), np.nan)
        patterns[:, :1] = np.where(self._is_open[:, None, None, None], start, self._incumbent[:, None, None])
        patterns[:, 1 : 1 + third] = np.where(start, start, np.nan) * 10 ** rng.uniform(-1, 1, shape)
        best = self._round(patterns, None)
        if third:
            patterns = np.where(rng.random(shape) < 0.5, best.theta[:, None, None], np.nan)
            if not self._method.ensemble.is_shared:
                patterns[:, 0] = best.theta[np.linspace(0, len(start) - 1, GUESSES_PER_RESTART).astype(int)]
            best = self._round(patterns, best)
        return self._finished(best)

    def _round(self, patterns: Floats, best: Descents | None) -> Descents:
        """Each member's preferred descent.

        `patterns` is (members, descents, guesses, n), with NaN wherever a fresh guess should go.
        """
        count = patterns.shape[1]
        explorer = self._explorer.on(self._explorer.ensemble.of(self._members.repeat(count)))
        if isinstance(explorer, Race):
            explorer.entrants = count
        with without_rescue():
            starts, promises = self._most_promising(patterns)
            found = Descents.at(starts.reshape(-1, starts.shape[-1]), self._history)
            found.loss[:] = np.inf
            loop.run(explorer, found, np.flatnonzero(promises < np.inf))
        if best is not None:  # the incumbent takes the place of the worst
            worst = found.loss.reshape(-1, count).argmax(axis=1)
            found.adopt(self._members * count + worst, best, self._members)
        winners = Descents.at(self._start, self._history)
        winners.adopt(self._members, found, self._members * count + self._preferred(found, count))
        return winners

    def _most_promising(self, patterns: Floats) -> tuple[Floats, Floats]:
        members, count, guesses, size = patterns.shape
        if not isinstance(self._method, Auto):
            patterns, guesses = patterns[:, :, :1], 1
        starts, promises, lacking = (
            np.zeros((members, count, size)),
            np.full((members, count), np.inf),
            self._members,
        )
        for _ in range(MOST_DRAWS * GUESSES_PER_RESTART // guesses):
            drawn = draw(self._short.scaling, self._rng, lacking, count * guesses).reshape(
                -1, count, guesses, size
            )
            points = np.where(np.isnan(patterns[lacking]), drawn, patterns[lacking])
            points = into_bounds(self._method.landscape.bounds, points, self._rng).reshape(-1, size)
            owners = lacking.repeat(count * guesses)
            projected, losses = self._short.promise(points, owners)
            if self._is_short:
                points = projected
            else:  # the promise is that of the best amplitudes; the guess's own may overflow
                losses = np.where(np.isfinite(self._short.ensemble.loss(points.T, owners)), losses, np.inf)
            rows = losses.reshape(-1, guesses).argmin(axis=1) + guesses * np.arange(len(lacking) * count)
            is_new = promises[lacking] == np.inf
            starts[lacking] = np.where(
                is_new[..., None], points[rows].reshape(-1, count, size), starts[lacking]
            )
            promises[lacking] = np.where(is_new, losses[rows].reshape(-1, count), promises[lacking])
            if not len(lacking := np.flatnonzero((promises == np.inf).mean(axis=1) > 0.5)):
                break
        return starts, promises.ravel()

    def _preferred(self, found: Descents, count: int) -> Each:
        """Among equal minima, such as the aliases of a frequency, the user will want the smallest."""
        losses, theta = found.loss.reshape(-1, count), found.theta.reshape(len(self._members), count, -1)
        least = losses.min(axis=1)
        noise = 100 * rounding_error(least, self._short.ensemble.data_size(self._members))
        is_tied = losses <= (least + TIED * abs(least) + 1e4 * noise)[:, None]
        sizes = np.abs(theta / self._short.scaling.typical(self._members).T[:, None]).max(axis=2)
        is_free = np.isnan(self._start).all(axis=1, keepdims=True)
        ranks = np.where(is_free, np.nan_to_num(sizes, nan=1e300), losses)
        return np.where(is_tied, ranks, np.inf).argmin(axis=1)

    def _finished(self, best: Descents) -> Descents:
        method, usable = self._method, np.flatnonzero(best.loss < np.inf)
        if self._is_short:
            best.theta[usable] = self._with_plain_signs(best.theta[usable], usable)
        if self._is_sampled:
            best = Descents.at(best.theta, self._history)
            usable = usable[np.isfinite(method.ensemble.loss(best.theta[usable].T, usable))]
        best.is_explained[:] = False
        unusable = np.setdiff1d(self._members, usable)
        best.explain(unusable, NO_START)
        best.theta[unusable], best.loss[unusable] = np.nan, np.nan
        if self._is_short or self._is_sampled:
            loop.run(method, best, usable)
        loop.explain(method, best, usable)
        return best

    def _with_plain_signs(self, theta: Floats, members: Each) -> Floats:
        """A parameter whose sign does not matter, such as a Gaussian's width, gets the start's sign, or +."""
        ensemble = self._short.ensemble
        is_wrong = np.where(self._start[members] < 0, theta > 0, theta < 0)
        if (bounds := ensemble.landscape.bounds) is not None:
            is_wrong &= bounds.clip(-theta) == -theta
        for i in np.flatnonzero(is_wrong.any(axis=0)):
            flipped = np.where(is_wrong & (np.arange(theta.shape[1]) == i), -theta, theta)
            is_same = ensemble.loss(flipped.T, members) == ensemble.loss(theta.T, members)
            theta = np.where(is_same[:, None], flipped, theta)
        return theta
