"""Of the parameter values that give one curve on the rows, those that the user meant.

The formula proposes moves: changes of sign within a term, alone or with a reciprocal, a wave's half turn and
its aliases, and exchanges of like terms. After a move the linear parameters are solved for again, and it
counts only if E is the same. The preferred point is within the bounds; then nearest to what was given of the
start; and then conventional.

Points are rows here, one for each member, and a start has NaN for what was not given.
"""

from itertools import combinations, permutations

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.models import Problem
from symcurv.models.formulas import FormulaRows
from symcurv.models.terms import Terms, Wave, terms_of
from symcurv.solvers.starts.grids import typical_gap
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.steps.ensemble import Ensemble
from symcurv.solvers.stops import Floats

SAME_LOSS = 1e-9  # of two finished descents
SAME_ALIAS = 1e-3  # the same for aliases, since evenly spaced x are written with few digits
MOST_FLIPPED = 3  # signs at once
# The weights of a point's faults. A phase's start settles an amplitude's sign, but not a frequency's.
OUTSIDE, FAR, NEGATIVE_SHAPE, FAR_PHASE, NEGATIVE_AMPLITUDE = 1e9, 1e5, 10.0, 5.0, 1.0


def distances(theta: Floats, start: Floats) -> Floats:
    """Of each parameter from its start: 0 if that is not given, 1 if it has the other sign."""
    return np.asarray(np.nan_to_num(np.abs(theta - start) / (np.abs(theta) + np.abs(start))))


def remoteness(theta: Floats, start: Floats, typical: Floats) -> Floats:
    """It ranks equal minima that no move connects: near the start, then positive and small."""
    sizes = np.log1p(np.abs(theta / typical)) @ np.linspace(1.1, 1, theta.shape[-1])  # unequal, to break ties
    faults = FAR * distances(theta, start) + (theta < 0) / 2
    return np.asarray(np.nan_to_num(faults.sum(axis=-1) + sizes, nan=1e300))


def preferred(ensemble: Ensemble, theta: Floats, start: Floats, members: Each) -> Floats:
    return Equivalents(ensemble, theta, start, members).preferred() if len(theta) else theta


def with_amplitudes(
    rows: FormulaRows, linear: list[int], theta: Floats, values: Floats, weight: Each
) -> Floats:
    """The points with the linear parameters that best reproduce the values."""
    theta = theta.copy()
    theta[:, linear] = 0.0
    if linear:
        at = rows.expand(theta, 1)
        columns = np.nan_to_num(at.slopes[:, linear] * weight, posinf=0, neginf=0)
        sizes = np.abs(columns).max(axis=-1, keepdims=True) + 1e-300
        rest = ((values - at.values) * weight)[:, None]
        theta[:, linear] = (rest @ np.linalg.pinv(columns / sizes) / sizes.mT)[:, 0]
    return theta


class Equivalents:
    def __init__(self, ensemble: Ensemble, theta: Floats, start: Floats, members: Each) -> None:
        self._ensemble, self._theta, self._start, self._members = ensemble, theta.copy(), start, members
        problem, infinite = ensemble.landscape, np.full(theta.shape[1], np.inf)
        self._terms: Terms | None = terms_of(problem.model) if isinstance(problem, Problem) else None
        box = problem.bounds
        self._lower, self._upper = (-infinite, infinite) if box is None else (box.lower, box.upper)
        self._linear = self._terms.linear if self._terms else []
        self._waves = self._terms.waves if self._terms else []
        self._negative, self._far = np.full((2, theta.shape[1]), [[NEGATIVE_SHAPE], [FAR]])
        phases = [wave.phase for wave in self._waves if wave.phase is not None]
        self._negative[self._linear] = NEGATIVE_AMPLITUDE
        self._negative[phases], self._far[phases] = 0.0, FAR_PHASE
        self._loss = ensemble.loss(theta.T, members)
        if self._terms:
            self._x = ensemble.inputs(members)
            self._rows = FormulaRows(self._terms.derivation, FLOAT64, self._x)

    def preferred(self) -> Floats:
        given = self._theta.copy()
        self._order_like_terms()  # so that each term's signs answer to its own start
        for wave in self._waves:
            if wave.frequency is not None:
                self._consider(self._lowest_alias(wave), SAME_ALIAS, is_wanted=True)
        self._consider(self._theta, is_wanted=True)
        self._turn(self._waves)
        singles = [(a,) for a in range(self._theta.shape[1])]
        for coupled in self._terms.coupled if self._terms else singles:
            for count in range(1, 1 + (MOST_FLIPPED if len(coupled) < 3 * MOST_FLIPPED else 1)):
                for flipped in map(list, combinations(coupled, count)):
                    self._flip(flipped, coupled)
            for a, b in permutations(coupled, 2):  # as k and b in 1/(1 + b*exp(-k*x))
                self._flip([a], (), inverted=b)
        self._turn(self._waves)
        self._order_like_terms()
        is_inside = (self._theta == self._theta.clip(self._lower, self._upper)).all(axis=1, keepdims=True)
        return np.where(is_inside, self._theta, given)

    def _faults(self, theta: Floats, places: Each = slice(None), of: Each = slice(None)) -> Floats:
        """Of the values in `theta[:, of]`, were they put in these places."""
        values = theta[:, of]
        is_outside = (values < self._lower[places]) | (values > self._upper[places])
        far = self._far[places] * distances(values, self._start[:, places])
        return np.asarray(OUTSIDE * is_outside + far + self._negative[places] * (values < 0))

    def _flip(self, flipped: list[int], coupled: tuple[int, ...], inverted: int | None = None) -> None:
        """It is tried if it mends a sign, or might mend a linear parameter that has a start or bounds."""
        theta = self._theta.copy()
        theta[:, flipped] *= -1
        if inverted is not None:
            theta[:, inverted] **= -1
        before = self._faults(self._theta)
        if (self._faults(theta) < before).any() or (before[:, self._linear] > FAR / 10).any():
            self._consider(theta)
            self._turn([wave for wave in self._waves if wave.phase in coupled], theta)

    def _turn(self, waves: list[Wave], theta: Floats | None = None) -> None:
        """Half a turn, which changes a wave's sign, from `theta` or else the best point so far."""
        for wave in waves:
            if wave.phase is not None:
                turned = (self._theta if theta is None else theta).copy()
                turned[:, wave.phase] += wave.period / 2 / self._table(wave, turned)[2]
                self._consider(turned)

    def _consider(self, theta: Floats, tolerance: float = SAME_LOSS, is_wanted: bool = False) -> None:
        theta = self._with_reduced_phases(theta)
        if not (is_moved := (theta != self._theta).any(axis=1)).any():
            return
        if self._linear:
            theta = with_amplitudes(self._rows, self._linear, theta, self._rows.values(self._theta), 1.0)
        loss, faults = self._ensemble.loss(theta.T, self._members), self._faults(theta).sum(axis=1)
        slack = tolerance * abs(self._loss) + (1e-11 * self._ensemble.data_size(self._members)) ** 2
        is_taken = is_moved & (abs(loss - self._loss) <= slack)
        is_taken &= is_wanted | (faults < self._faults(self._theta).sum(axis=1) - NEGATIVE_AMPLITUDE / 2)
        self._theta[is_taken], self._loss[is_taken] = theta[is_taken], loss[is_taken]

    def _table(self, wave: Wave, theta: Floats) -> Floats:
        return self._rows.table(wave.staged, theta)[..., 0]

    def _with_reduced_phases(self, theta: Floats) -> Floats:
        theta = theta.copy()
        for wave in self._waves:
            if (a := wave.phase) is not None:
                period = wave.period / self._table(wave, theta)[2]
                aim = np.nan_to_num(self._start[:, a]).clip(self._lower[a], self._upper[a])
                reduced = theta[:, a] - period * np.round((theta[:, a] - aim) / period)
                inward = 1.0 * (reduced < self._lower[a]) - (reduced > self._upper[a])
                theta[:, a] = reduced + abs(period) * inward
        return theta

    def _lowest_alias(self, wave: Wave) -> Floats:
        """Or that nearest the start. It turns by whole circles more or fewer from one row to the next."""
        assert wave.frequency is not None
        a, theta, x = wave.frequency, self._theta.copy(), self._x[..., wave.input]
        gaps = np.array([*map(typical_gap, np.atleast_2d(x))])
        circle = wave.period * np.round(np.ptp(x, axis=-1) / gaps) / np.ptp(x, axis=-1)
        angle, rate, _, tuning = self._table(wave, theta)
        power = tuning * theta[:, a] / rate
        slowest = (theta[:, a] * np.where(power > 0, 0, np.inf)).clip(self._lower[a], self._upper[a])
        aim = np.where(np.isnan(self._start[:, a]), slowest, self._start[:, a])
        aim = np.abs(rate) * np.abs(aim / theta[:, a]) ** power
        turns = np.floor((np.array([aim, aim, -aim, -aim]) - rate) / circle) + np.array([[0], [1], [0], [1]])
        ratios = 1 + turns * circle / rate
        aliases = theta[:, a] * np.sign(ratios) * np.abs(ratios) ** (1 / power)
        is_inside = [side == side.clip(self._lower[a], self._upper[a]) for side in (aliases, -aliases)]
        misses = np.where(is_inside[0] | is_inside[1], np.abs(np.abs(ratios * rate) - aim), np.inf)
        theta[:, a] = np.choose(misses.argmin(axis=0), aliases)
        if wave.phase is not None:
            moved, _, shift, _ = self._table(wave, theta)
            theta[:, wave.phase] += (angle - moved) / shift
        return np.where(np.isfinite(theta).all(axis=1, keepdims=True), theta, self._theta)

    def _order_like_terms(self) -> None:
        """Each takes the place whose start and bounds suit it, and otherwise they ascend."""
        for like in map(np.array, self._terms.exchangeable if self._terms else ()):
            terms, members = self._theta[:, like], np.arange(len(self._theta))[:, None]
            self._theta[:, like] = terms[members, terms[..., 0].argsort(axis=1)]
            faults = self._faults(self._theta, like[:, None], like[None]).sum(axis=-1)
            places = np.arange(len(like))
            for member in np.flatnonzero(np.ptp(faults, axis=1).any(axis=1)):
                from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

                _, order = linear_sum_assignment(faults[member] + 1e-3 * (places - places[:, None]) ** 2)
                self._theta[member, like] = self._theta[member, like[order]]
