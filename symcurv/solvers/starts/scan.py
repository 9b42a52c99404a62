"""Starts from the formula's terms, which are seated one at a time where they explain most of the residual.

With every amplitude projected out, a term's grid of columns is scanned against the residual: a periodogram
for a sine, a matched filter for a peak. After each, the seated terms relax together. Then, for as long as a
grid sees more than noise in the residual, the least useful terms are taken out and seated again.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from symcurv.models import Landscape, Model, Problem
from symcurv.models.bounds import Bounds
from symcurv.models.terms import Summand, Terms, terms_of
from symcurv.solvers.starts.equivalents import preferred, with_amplitudes
from symcurv.solvers.starts.grids import Grid, Grids, span, whitening
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.steps.ensemble import ANY_MEMBER, Ensemble
from symcurv.solvers.steps.linear_algebra import finite
from symcurv.solvers.steps.noise import UNDERFLOW
from symcurv.solvers.steps.quadratic import in_scales, of_blurred_hessian
from symcurv.solvers.steps.state import Approximation, Iterate
from symcurv.solvers.steps.trust_region import TrustRegion
from symcurv.solvers.stops import Floats

MOST_ROWS = 1_000  # in one scan
FEWEST_ROWS = 40  # for the scan of a lone peak or step
MOST_SCANNED = 4  # parameters of one term
STEPS = 12  # of a relaxation
RELAXED = 0.01  # of the misfit: a step that promises less ends a relaxation
NOISE = 20  # variances. The best of a thousand columns explains about 14 of pure noise.
FEWEST_SPARE_ROWS = 30  # to tell noise from a pattern
CLOSE, MOST_CLOSE = 0.85, 64  # of the best seat's gain; and how many such seats get a second look
SEATS = 3  # tried for a term that is seated again


class Seating(NamedTuple):
    """Some terms, with their amplitudes at their best."""

    terms: list[Summand]
    theta: Floats
    misfit: float  # |r|²
    residual: Floats
    amplitudes: Floats
    uses: Floats  # of each column: what it alone explains, times the share of it that the others lack
    basis: Floats  # orthonormal, of the columns
    slopes: Floats  # of the fitted values by each parameter, orthogonal to the basis


class _Seats(Approximation):
    """Gauss-Newton on the seated terms alone. A parameter's scale is the move that is as large as r.

    A fall of less than RELAXED of the misfit counts as noise, and so ends the descent.
    """

    def __init__(self, first: Seating, moved: Callable[[Floats], Seating]) -> None:
        self.best, self._moved, self.bounds = first, moved, None
        self.searched = sorted({a for term in first.terms for a in term.parameters})

    def at(
        self, theta: Floats, member: Each, floor: Floats, is_thorough: Each, bar: Each
    ) -> tuple[Each, Iterate | None]:
        seating = self.best if np.isnan(bar) else self._moved(theta)
        if (loss := np.float64(seating.misfit / 2)) >= bar:
            return loss, None
        self.best, slopes, none = seating, seating.slopes[self.searched], theta[:0]
        gram, gradient = slopes @ slopes.T, -slopes @ seating.residual
        scale = finite(np.sqrt(seating.misfit / gram.diagonal()))
        model = of_blurred_hessian(*in_scales(gradient, gram, scale), UNDERFLOW)
        return loss, Iterate(seating.theta, loss, RELAXED * loss, loss, gradient, scale, none, none, model)


class Scan:
    """Of one data set, within the problem's bounds."""

    def __init__(self, grids: Grids, y: Floats, bounds: Bounds | None) -> None:
        self._grids, self._data, infinite = grids, y, np.full(len(grids.typical), np.inf)
        self._lower, self._upper = (-infinite, infinite) if bounds is None else (bounds.lower, bounds.upper)
        is_width = np.isin(range(len(infinite)), grids.terms.widths) & (self._upper > 0)
        self._lower = np.where(is_width, np.maximum(self._lower, 0), self._lower)
        self._terms = [term for term in grids.terms.terms if term.parameters]
        y = y * grids.weight
        self._y = y - y @ grids.background.T @ grids.background
        self._y /= np.abs(self._y).max() or 1.0
        self._spare = len(y) - len(infinite)

    def starts(self, given: Floats) -> tuple[Floats, bool]:
        """The last seating and the first, as starts; and whether the last leaves only noise."""
        seating = self._seated([], given)
        for _ in self._terms:
            best = next(self._additions(seating, given), None)
            if best is None:
                return np.zeros((0, len(given))), False
            seating = best
        found, failures = [seating], 0
        while not (is_noise := self._is_noise(seating)):
            if failures == len(self._terms) or len(found) > 3 * len(self._terms):
                break
            better = self._reseated(seating, self._by_use(seating)[failures])
            seating, failures = better or seating, 0 if better else failures + 1
            found += [better] if better else []
        return self._completed(np.array([*map(self._with_phases, (seating, found[0]))]), given), is_noise

    def _seated(self, terms: list[Summand], theta: Floats) -> Seating:
        rows, shapes = len(self._y), dict.fromkeys(term.shape for term in terms)
        terms = [term for shape in shapes for term in terms if term.shape == shape]
        places = [np.array([term.parameters for term in terms if term.shape == shape]) for shape in shapes]
        tables = [self._grids.table(s, theta[own], True) for s, own in zip(shapes, places, strict=True)]
        columns = np.vstack([self._grids.background, *(table[0].reshape(-1, rows) for table in tables)])
        basis = (mixing := whitening(columns)) @ columns
        shares = basis @ self._y
        residual, first = self._y - shares @ basis, len(self._grids.background)
        amplitudes, slopes, used = (shares @ mixing)[first:], np.zeros((len(theta), rows)), 0
        for table, own in zip(tables, places, strict=True):
            weights = amplitudes[used : (used := used + table[0, ..., 0].size)].reshape(len(own), 1, -1)
            for a, slope in zip(own.T.flat, (weights @ table[1:]).reshape(-1, rows), strict=True):
                slopes[a] += slope
        slopes -= slopes @ basis.T @ basis
        misfit = float(residual @ residual) if np.isfinite(slopes.sum() + columns.sum()) else np.inf
        variances = (mixing[:, first:] ** 2).sum(axis=0)
        uses = (amplitudes / variances) ** 2 / np.vecdot(columns[first:], columns[first:])
        return Seating(terms, theta, misfit, residual, amplitudes, np.nan_to_num(uses), basis, slopes)

    def _relaxed(self, seating: Seating) -> Seating:
        def moved(theta: Floats) -> Seating:
            return self._seated(seating.terms, theta.clip(self._lower, self._upper))

        region = TrustRegion(seats := _Seats(seating, moved), None)
        state = region.begin(seating.theta, ANY_MEMBER)
        for count in range(1, STEPS + 1):
            if state.is_finished:
                break
            state = region.step(state, count)
        return seats.best

    def _grid(self, term: Summand, held: Floats) -> Grid:
        """Over those of the term's parameters for which `held` is NaN."""
        own = list(term.parameters)
        ends = (np.where(np.isnan(held[own]), end[own], held[own]) for end in (self._lower, self._upper))
        return self._grids.of(term.shape, *ends)

    def _additions(self, seating: Seating, given: Floats) -> Iterator[Seating]:
        """With one term more, from the best seat down. No two seats are neighbours."""
        held = given.copy()
        for term in seating.terms:
            held[list(term.parameters)] = seating.theta[list(term.parameters)]
        waiting = [(self._grid(t, held), t) for t in reversed(self._terms) if t not in seating.terms]
        choices = [*{id(grid): (grid, term) for grid, term in waiting if len(grid.values)}.values()]
        gains = [self._promises(grid, term, seating) for grid, term in choices]
        while gains and max(tops := [each.max() for each in gains]) >= 0:
            (grid, term), gain = choices[best := int(np.argmax(tops))], gains[best]
            theta = held.copy()
            theta[list(term.parameters)] = grid.values[seat := gain.argmax()]
            if (added := self._seated([*seating.terms, term], theta)).misfit < np.inf:
                yield self._relaxed(added)
            overlaps = grid.columns @ grid.columns[seat].T
            gain[(overlaps**2).sum(axis=(1, 2)) >= (overlaps[seat] ** 2).sum() / 2] = -1

    def _promises(self, grid: Grid, term: Summand, seating: Seating) -> Floats:
        """Seats that only the grid's coarseness may keep from the lead are judged with room to move."""
        gains = _gains(grid.columns, seating.basis, seating.residual)
        close = gains.argsort()[-MOST_CLOSE:]
        close = close[gains[close] >= CLOSE * gains.max()]
        columns = self._grids.widened(term.shape, grid.values[close])
        gains[close] = np.fmax(gains[close], _gains(columns, seating.basis, seating.residual))
        return gains

    def _is_noise(self, seating: Seating) -> bool:
        """Whether no further term would help, even with the seated ones free to give way."""
        if self._spare < FEWEST_SPARE_ROWS:
            return False
        free, moves = np.full(len(seating.theta), np.nan), span(seating.slopes)
        shares, basis = moves @ seating.residual, np.vstack([seating.basis, moves])
        grids = {id(grid): grid for grid in (self._grid(term, free) for term in self._terms)}
        gains = (_gains(grid.columns, basis, seating.residual - shares @ moves) for grid in grids.values())
        gain = shares @ shares + max(each.max(initial=0) for each in gains)
        return bool(gain * self._spare <= NOISE * (seating.misfit - gain) or seating.misfit < 1e-16)

    def _by_use(self, seating: Seating) -> list[Summand]:
        """First come those that fit noise, and pairs that cancel, as when two peaks are taken for a dip."""
        firsts = np.cumsum([0, *(term.shape.count for term in seating.terms[:-1])])
        return [seating.terms[i] for i in np.add.reduceat(seating.uses, firsts).argsort()]

    def _reseated(self, seating: Seating, term: Summand) -> Seating | None:
        rest = self._relaxed(self._seated([t for t in seating.terms if t != term], seating.theta))
        for _, other in zip(range(SEATS), self._additions(rest, seating.theta * np.nan), strict=False):
            if other.misfit < seating.misfit * (1 - 1 / len(self._y)):
                return other
        return None

    def _completed(self, starts: Floats, given: Floats) -> Floats:
        """With the linear parameters, unless others are unknown."""
        grids, starts = self._grids, np.where(np.isnan(starts), given, starts)
        if np.isnan(np.delete(starts, grids.terms.linear, axis=1)).any():
            return starts
        return with_amplitudes(grids.rows, grids.terms.linear, starts, self._data, grids.weight)

    def _with_phases(self, seating: Seating) -> Floats:
        theta, used = seating.theta.copy(), 0
        for term in seating.terms:
            for column, wave in term.phases:
                along, across = seating.amplitudes[used + column :][:2]
                shift = self._grids.rows.table(wave.staged, np.nan_to_num(theta))[2, 0]
                theta[wave.phase] = np.arctan2(across, along) / shift
            used += term.shape.count
        return theta


def _gains(columns: Floats, basis: Floats, residual: Floats) -> Floats:
    """The fall in |r|² from adding each point's columns to the basis, to which r is orthogonal."""
    points, count, rows = columns.shape
    products = (columns.reshape(-1, rows) @ np.vstack([residual, basis]).T).reshape(points, count, -1)
    pulls, shared = products[..., 0], products[..., 1:]
    gram = (1 + 1e-6) * np.eye(count) - shared @ shared.mT
    amplitudes = pulls / gram[..., 0] if count == 1 else np.linalg.solve(gram, pulls[..., None])[..., 0]
    return np.asarray(np.fmax(np.vecdot(pulls, amplitudes), 0.0))


class Scanned(NamedTuple):
    members: Each
    starts: Floats  # (members, 2, n), with NaN for what is still to be guessed
    is_settled: Each  # no other start could do better than by fitting noise


def scan(ensemble: Ensemble, members: Each, given: Floats, seed: int) -> Scanned:
    """Of the members for which it is worth while. Neighbours with the same x and sigma share their grids."""
    problem, nothing = ensemble.landscape, Scanned(members[:0], given[:0], True)
    if not isinstance(problem, Problem) or not (terms := terms_of(problem.model)):
        return nothing
    sizes = [len(term.parameters) for term in terms.terms if term.parameters]
    if not 0 < max(sizes, default=0) <= MOST_SCANNED:
        return nothing
    if len(sizes) == 1 and not terms.waves:  # guesses cover one term, unless it can hide among many rows
        rows = np.broadcast_to(ensemble.row_counts(members), members.shape)
        members = members[(rows >= FEWEST_ROWS) & bool(terms.locations)]
    grids, found = None, []
    for member in members:
        scans = []
        for x, y, weight in _samples(ensemble.alone(member).landscape, terms, seed):
            if grids is None or not (np.array_equal(grids.x, x) and np.array_equal(grids.weight, weight)):
                grids = Grids(terms, x, weight)
            scans.append(Scan(grids, y, problem.bounds).starts(_with_period(grids, y, given[member])))
        if all(len(starts) for starts, _ in scans):
            starts, is_noise = np.array([scans[0][0][0], scans[-1][0][-len(scans)]]), any(s[1] for s in scans)
            if (box := problem.bounds) is not None and (starts != box.clip(starts)).any():
                starts = preferred(ensemble, starts, starts * np.nan, np.full(len(starts), member))
                starts, is_noise = box.clip(starts), is_noise and (starts == box.clip(starts))[0].all()
            found.append((member, starts, is_noise and terms.are_free and problem.is_sum_of_squares))
    return Scanned(*map(np.array, zip(*found, strict=True))) if found else nothing


def _with_period(grids: Grids, y: Floats, given: Floats) -> Floats:
    """A lone wave inside a function has too many shapes for a grid. A plain sine finds its period first."""
    (term, *others), waves = [term for term in grids.terms.terms if term.parameters], grids.terms.waves
    if others or len(waves) != 1 or (wave := waves[0]).frequency is None or wave.phase not in term.parameters:
        return given
    sine = terms_of(Model("a*sin(w*x + p) + b*x + c", parameters=["w", "a", "p", "b", "c"]))
    assert sine is not None
    found, _ = Scan(Grids(sine, grids.x[:, [wave.input]], grids.weight), y, None).starts(np.full(5, np.nan))
    given = given.copy()
    if len(found) and np.isnan(given[wave.frequency]):
        given[wave.frequency] = grids.tuned(wave, 2 * np.pi / abs(found[0, 0]))[0]
    return given


def _samples(problem: Landscape, terms: Terms, seed: int) -> Iterator[tuple[Floats, Floats, Floats]]:
    """x, y and weights. Of many rows, a random sample sees the whole, and a run of them the fastest waves."""
    assert isinstance(problem, Problem)
    samples = [np.sort(np.random.default_rng(seed).permutation(problem.rows)[:MOST_ROWS])]
    if problem.rows > MOST_ROWS and terms.waves:
        samples.append(problem.x.floats[:, terms.waves[0].input].argsort()[:MOST_ROWS])
    for rows in samples:
        sigma = np.ones(len(rows)) if problem.sigma is None else problem.sigma.floats[rows]
        yield problem.x.floats[rows], problem.y.floats[rows], sigma.min() / sigma
