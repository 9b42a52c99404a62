"""A seeded global search: short descents, all in one batch, from a scan's starts and from random guesses.

Where the scan leads to a minimum that leaves only noise, that is all.

A guess is judged by E with the linear parameters at their best, which costs less than one step of a descent.
The first round draws guesses of the sizes that the data
suggest, and shakes the user's start by up to a factor of 10. The second draws half of the best point's
parameters again, and tries what other data sets have found.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from symcurv.arithmetic.rescue import without_rescue
from symcurv.models import Problem
from symcurv.solvers import loop
from symcurv.solvers.descents import Descents
from symcurv.solvers.diagnosis.flat_directions import SATURATED
from symcurv.solvers.methods.auto import Auto
from symcurv.solvers.methods.short_descents import SEARCH_SWEEPS, TIED, Race
from symcurv.solvers.methods.undamped import UndampedNewton
from symcurv.solvers.networks.split import width
from symcurv.solvers.rule import Method
from symcurv.solvers.starts.equivalents import SAME_LOSS, distances, preferred, remoteness
from symcurv.solvers.starts.guesses import draw, into_bounds
from symcurv.solvers.starts.rivals import APART, rivals
from symcurv.solvers.starts.scan import scan
from symcurv.solvers.starts.subsample import SAMPLE_ROWS, sample_of
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.steps.ensemble import Ensemble
from symcurv.solvers.steps.noise import rounding_error
from symcurv.solvers.steps.scaling import Scaling
from symcurv.solvers.stops import Ending, Floats, Reason, Search, Stop
from symcurv.solvers.traces import History

MOST_DEFAULT_RESTARTS = 32  # enough for 95% of far starts on NIST's problems
DEFAULT_WORK = 100_000  # restarts × parameters³
GUESSES_PER_RESTART = 12  # judging them costs about as much as the short descent from the best
MOST_DRAWS = 32  # where most guesses fall outside the model's domain
NO_START = Ending(Reason.BAD_INPUT, ["no start was found at which the model is finite; give a start"])


def descend_and_search(
    method: Method, starts: Floats, history: History | None, on_finish: loop.OnFinish = None
) -> Descents:
    """A descent from each start, and a search where the options call for one or the start holds NaN."""
    descents = Descents.at(starts, history)
    is_open: Each = np.isnan(starts).any(axis=1)
    given, restarts = np.flatnonzero(~is_open), method.options.restarts
    if isinstance(method, Auto) and method.tries_whole_steps:
        left = UndampedNewton(method.ensemble, method.options).leftovers(descents, given, on_finish)
        if not (len(left) or restarts or len(given) < len(starts)):
            return descents
    loop.run(method, descents, given[~descents.is_explained[given]], on_finish)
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
        search = RestartSearch(method.on(method.ensemble.of(members)), descents, members, restarts)
        found, is_better = search.result(), is_open[members]
        for row in np.flatnonzero(~is_better).tolist():
            is_better[row] = _is_better(found, row, descents, members[row])
        descents.adopt(members[is_better], found, is_better)
        for member, record in zip(members.tolist(), search.records(), strict=True):
            descents.endings[member] = replace(descents.endings[member], search=record)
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


class RestartSearch:
    """The search for some members of `given`. The i-th of them is member i of the method's ensemble."""

    def __init__(self, method: Method, given: Descents, members: Each, restarts: int) -> None:
        self._method, self._restarts, self._history = method, restarts, given.history
        self._start, self._incumbent = given.start[members], given.theta[members]
        self._members, self._rng = np.arange(len(members)), np.random.default_rng(method.options.seed)
        self._is_open: Each = np.isnan(self._start).any(axis=1)
        self._to_beat = np.where(self._is_open, np.inf, given.loss[members])
        ensemble, problem = method.ensemble, method.landscape
        is_long = isinstance(problem, Problem) and problem.model.inputs and problem.rows > 2 * SAMPLE_ROWS
        self._is_sampled = bool(is_long and isinstance(method, Auto) and ensemble.is_shared)
        if self._is_sampled:
            assert isinstance(problem, Problem)
            ensemble = Ensemble(sample_of(problem, self._rng))
        sweeps = min(SEARCH_SWEEPS, method.most_sweeps)
        self._short = Race(ensemble, replace(method.options, max_sweeps=sweeps))
        self._is_wanted = isinstance(method, Auto) and method.options.restarts != 0
        self._is_short = self._is_wanted and not width(problem) > 1
        self._explorer = self._short if self._is_short else method.on(ensemble)
        self._best = Descents.at(self._start, self._history)
        self._best.loss[:], self._has_scanned = np.inf, False
        self._ends: list[tuple[Each, Floats, Floats]] = []  # members, and their descents' points and losses

    def result(self) -> Descents:
        self._guess(doubtful := self._after_scanning())
        found = self._finished()
        failed = [i for i in np.setdiff1d(self._members, doubtful) if found.endings[i].stop != Stop.CONVERGED]
        if failed and self._restarts:
            self._guess(np.array(failed))
            return self._finished()
        return found

    def _guess(self, members: Each) -> None:
        if not len(members):
            return
        rng, third = self._rng, self._restarts // 3
        first = np.where(self._is_open[:, None], self._start, self._incumbent)
        start, shape = self._start[members, None, None], (third, GUESSES_PER_RESTART, first.shape[-1])
        patterns = np.full((len(start), 1 + self._restarts - third, *shape[1:]), np.nan)
        patterns[:, :1] = first[members, None, None]
        patterns[:, 1 : 1 + third] = np.where(start, start, np.nan) * 10 ** rng.uniform(-1, 1, shape)
        self._round(patterns, members)
        if third:
            best = self._best.theta
            patterns = np.where(rng.random(shape) < 0.5, best[members, None, None], np.nan)
            if not self._method.ensemble.is_shared:
                patterns[:, 0] = best[np.linspace(0, len(best) - 1, GUESSES_PER_RESTART).astype(int)]
            self._round(patterns, members)

    def _after_scanning(self) -> Each:
        """The members that are still in doubt. `restarts` from a whole start ask for guesses alone."""
        is_scanned = self._is_short & (self._is_open | (self._method.options.restarts is None))
        if not is_scanned.any():
            return self._members
        given = np.where(self._is_open[:, None], self._start, np.nan)
        with without_rescue():
            found = scan(self._method.ensemble, self._members[is_scanned], given, self._method.options.seed)
        self._has_scanned = len(found.members) > 0
        if self._has_scanned:
            guesses = GUESSES_PER_RESTART if np.isnan(found.starts).any() else 1
            self._round(found.starts[:, :, None].repeat(guesses, axis=2), found.members)
        return np.setdiff1d(
            self._members, found.members[found.is_settled & (self._best.loss < np.inf)[found.members]]
        )

    def _round(self, patterns: Floats, members: Each) -> None:
        """Descents for these members, each of which keeps the one that it prefers.

        `patterns` is (members, descents, guesses, n), with NaN wherever a fresh guess should go.
        """
        count, best = patterns.shape[1], self._best
        explorer = self._explorer.on(self._explorer.ensemble.of(members.repeat(count)))
        if isinstance(explorer, Race):
            explorer.entrants = count
        with without_rescue():
            starts, promises = self._most_promising(patterns, members)
            is_repeated = (patterns[:, 1:, 0] == patterns[:, :1, 0]).all(axis=2)  # it would be counted twice
            promises.reshape(-1, count)[:, 1:][is_repeated] = np.inf
            found = Descents.at(starts.reshape(-1, starts.shape[-1]), self._history)
            found.loss[:] = np.inf
            loop.run(explorer, found, np.flatnonzero(promises < np.inf))
        theta, losses = found.theta.reshape(starts.shape), found.loss.reshape(-1, count)
        self._ends.append((members, theta, losses))
        rivals = np.hstack([theta, best.theta[members, None]]), np.hstack([losses, best.loss[members, None]])
        winners = self._preferred(*rivals, members)
        rows = np.flatnonzero(winners < count)
        best.adopt(members[rows], found, rows * count + winners[rows])

    def _most_promising(self, patterns: Floats, members: Each) -> tuple[Floats, Floats]:
        _, count, guesses, size = patterns.shape
        if not isinstance(self._method, Auto):
            patterns, guesses = patterns[:, :, :1], 1
        starts, promises = np.zeros((len(members), count, size)), np.full((len(members), count), np.inf)
        lacking = np.arange(len(members))
        for _ in range(MOST_DRAWS * GUESSES_PER_RESTART // guesses if np.isnan(patterns).any() else 1):
            drawn = draw(self._short.scaling, self._rng, members[lacking], count * guesses).reshape(
                -1, count, guesses, size
            )
            points = np.where(np.isnan(patterns[lacking]), drawn, patterns[lacking])
            points = into_bounds(self._method.landscape.bounds, points, self._rng).reshape(-1, size)
            owners = members[lacking].repeat(count * guesses)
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

    def _tie(self, least: Floats, members: Each) -> Floats:
        """The highest loss of a short descent that is as good as the least."""
        noise = 100 * rounding_error(least, self._short.ensemble.data_size(members))
        return np.asarray(least + TIED * abs(least) + 1e4 * noise)

    def _preferred(self, theta: Floats, losses: Floats, members: Each) -> Each:
        is_tied = losses <= self._tie(losses.min(axis=1), members)[:, None]
        ranks = remoteness(theta, self._start[members, None], self._short.scaling.typical(members).T[:, None])
        return np.where(is_tied, ranks, np.inf).argmin(axis=1)

    def _finished(self) -> Descents:
        method, usable = self._method, np.flatnonzero(self._best.loss < np.inf)
        best = Descents.at(self._best.theta, self._history)
        if not self._is_sampled:
            best.adopt(self._members, self._best, self._members)
        else:
            usable = usable[np.isfinite(method.ensemble.loss(best.theta[usable].T, usable))]
        best.is_explained[:] = False
        unusable = np.setdiff1d(self._members, usable)
        best.explain(unusable, NO_START)
        best.theta[unusable], best.loss[unusable] = np.nan, np.nan
        if self._is_short or self._is_sampled:
            loop.run(method, best, usable)
        loop.explain(method, best, usable)
        if self._is_short:
            is_new = ~(best.loss >= self._to_beat - SAME_LOSS * abs(self._to_beat))
            self._to_preferred(best, usable[is_new[usable]])
        return best

    def _to_preferred(self, best: Descents, members: Each) -> None:
        theta = preferred(self._method.ensemble, best.theta[members], self._start[members], members)
        moved = members[(theta != best.theta[members]).any(axis=1)]
        best.theta[members], best.is_explained[moved] = theta, False
        if len(moved):  # for the last digits, and an ending that names the right parameters
            loop.run(self._method, best, moved)
            loop.explain(self._method, best, moved)

    def records(self) -> list[Search | None]:
        """What each member's search came to. One descent from a guess is no search."""
        if not (self._has_scanned or self._restarts):
            return [None] * len(self._members)
        least, (descents, reached) = (
            np.full(len(self._members), np.inf),
            np.zeros((2, len(self._members)), int),
        )
        for members, _, losses in self._ends:
            least[members] = np.fmin(least[members], np.fmin.reduce(losses, axis=1))
        ties = self._tie(least, self._members)
        points: list[list[Floats]] = [[] for _ in self._members]
        for members, theta, losses in self._ends:
            is_tied = losses <= ties[members, None]
            descents[members] += (losses < np.inf).sum(axis=1)
            reached[members] += is_tied.sum(axis=1)
            is_tied &= self._is_short & (distances(theta, self._best.theta[members, None]) > APART).any(
                axis=2
            )
            for row in np.flatnonzero(is_tied.any(axis=1)):
                points[members[row]].append(theta[row, is_tied[row]])
        return [
            Search(count, best, partial(rivals, self._method.options, others))
            for count, best, others in zip(descents.tolist(), reached.tolist(), points, strict=True)
        ]
