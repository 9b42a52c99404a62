"""The values of a term's parameters that the rows can tell apart, and the term's columns at each.

Up to its amplitude, a column is a point on the unit sphere. Each parameter in turn climbs a ladder over its
range, and a value is kept whenever the column has turned through another `TURN`. So frequencies come out
evenly spaced, rates in a geometric series, and a peak's centres as close together as it is narrow.
"""

from typing import NamedTuple

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.models.formulas import FormulaRows
from symcurv.models.magnitudes import dimensions
from symcurv.models.structure import spread
from symcurv.models.terms import Shape, Terms, Wave
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.stops import Floats

TURN = 0.8  # radians at most. The grid's nearest column then has about 85% of any other's energy.
RUNG = 1.6  # the ratio between a ladder's sizes
FAST = 10  # radians over the rows, at which a wave's other parameters are gridded
PLACES = 9  # on the ladder of a location
MOST_ENTRIES = 2**22  # in the columns of a grid, which is made coarser to fit
FAINT = 1e-7  # of a column, what may be left of it by those before


class Grid(NamedTuple):
    values: Floats  # (points, the shape's parameters)
    columns: Floats  # (points, columns, rows), orthonormal at each point, and orthogonal to the background


def typical_gap(x: Floats) -> float:
    """Between neighbouring values of one input."""
    gaps = np.diff(np.unique(x))
    return float(np.median(gaps)) if len(gaps) else np.inf


class Grids:
    """For one set of rows. The background spans the terms that have no nonlinear parameter."""

    def __init__(self, terms: Terms, x: Floats, weight: Floats) -> None:
        self.terms, self.x, self.weight = terms, x, weight
        self.rows = FormulaRows(terms.derivation, FLOAT64, x)
        self.typical = dimensions(terms.derivation).magnitudes(x, np.zeros(()), centred=True)
        plain = [self.rows.table(t.shape.columns, self.typical) for t in terms.terms if not t.parameters]
        self.background = span(np.vstack([np.zeros((0, len(x))), *plain]) * weight)
        finest = max(spread(v) / np.diff(np.unique(v)).min(initial=np.inf) for v in x.T)
        reach = np.clip(4 * finest, 100, 1e4)  # a size may be this many times the typical, or less
        # Of inputs over many decades, the typical size sees only one end.
        local = dimensions(terms.derivation).magnitudes_by_row(x[None], np.zeros(1))[0]
        low, high = np.quantile(np.where(np.isnan(local), self.typical, local), [0.05, 0.95], axis=0)
        self._sizes = np.array([np.fmin(self.typical / reach, low), np.fmax(self.typical * reach, high)])
        self._known: dict[tuple[Shape, bytes], Grid] = {}

    def table(self, shape: Shape, values: Floats, has_slopes: bool = False) -> Floats:
        """(points, columns, rows), weighted. With slopes, an axis before these: the columns, then by each."""
        table = self.rows.table(shape.slopes if has_slopes else shape.columns, self._theta(shape, values))
        table *= self.weight
        tables = table.reshape(-1, shape.count, *table.shape[1:]).swapaxes(1, 2)
        return tables if has_slopes else tables[0]

    def _theta(self, shape: Shape, values: Floats) -> Floats:
        theta = np.tile(self.typical, (len(values), 1))
        theta[:, shape.parameters] = values
        return theta

    def of(self, shape: Shape, lower: Floats, upper: Floats) -> Grid:
        key = shape, lower.tobytes() + upper.tobytes()
        if key not in self._known:
            self._known[key] = self._grid(shape, lower, upper)
        return self._known[key]

    def _grid(self, shape: Shape, lower: Floats, upper: Floats) -> Grid:
        """Frequencies and locations come last, since the other parameters decide how fine they must be."""
        values, frequencies = self.typical, {wave.frequency for wave in self.terms.waves}
        if None in frequencies:  # the rate is a formula, so its parameters are told by their units
            values = dimensions(self.terms.derivation).magnitudes(self.x / FAST, np.zeros(()), centred=True)
            frequencies = set(np.flatnonzero(values > 2 * self.typical))
        values = values[None, shape.parameters].clip(lower, upper)
        ranks = [2 * (a in self.terms.locations) + (a in frequencies) for a in shape.parameters]
        axes = [axis for axis in np.argsort(ranks, kind="stable").tolist() if lower[axis] < upper[axis]]
        # Widths climb one ladder together. Alone, each would be hidden by the others while they are wide.
        widths = [axis for axis in axes if shape.parameters[axis] in self.terms.widths]
        axes = [axis for axis in axes if axis not in widths[1:]]
        most = MOST_ENTRIES / (shape.count * len(self.x))
        for done, axis in enumerate(axes, 1):
            ladders = self._ladders(shape, values, axis, lower[axis], upper[axis])
            points = np.broadcast_to(values[:, None, None], (*ladders.shape, len(lower))).copy()
            points[..., axis] = ladders
            tied = widths[1:] if axis in widths else []
            points[..., tied] = ladders[..., None].clip(lower[tied], upper[tied])
            flat = points.reshape(-1, len(lower))
            for later in (i for i in axes[done:] if ranks[i] > 1):
                flat[:, later] = np.mean(self._ends(shape, flat, later), axis=0).clip(
                    lower[later], upper[later]
                )
            speeds = self._speeds(shape, flat, [axis, *tied]).reshape(-1, ladders.shape[-1])
            room = most if done == len(axes) else most / 30
            values = _by_arc_length(points.reshape(*speeds.shape, -1), speeds, axis, room)
            values[:, tied] = values[:, [axis]].clip(lower[tied], upper[tied])
        columns, _ = self._orthonormal(self.table(shape, values))
        is_usable = _is_usable(columns) & self._is_slow(shape, values)
        return Grid(values[is_usable], columns[is_usable])

    def widened(self, shape: Shape, values: Floats) -> Floats:
        """Orthonormal columns that reach between a grid's points, for their slopes are among them."""
        table = self.table(shape, values, has_slopes=True)
        return self._orthonormal(np.concatenate(list(table), axis=1))[0]

    def _ends(self, shape: Shape, values: Floats, axis: int) -> tuple[Floats, Floats]:
        """Of the range in which a location lies among the rows."""
        centres = self.rows.table(self.terms.centre(shape.parameters[axis]), self._theta(shape, values))[0]
        centres = np.where(np.isfinite(centres), centres, np.nan)
        return np.fmin.reduce(centres, axis=-1), np.fmax.reduce(centres, axis=-1)

    def _ladders(self, shape: Shape, values: Floats, axis: int, lower: float, upper: float) -> Floats:
        """(points, signs, rungs)."""
        a = shape.parameters[axis]
        if a in self.terms.locations:
            low, high = np.clip(self._ends(shape, values, axis), lower, upper)
            return np.linspace(low, high, PLACES, axis=-1)[:, None]
        small, large = self._sizes[:, a]
        for wave in (wave for wave in self.terms.waves if wave.frequency == a):  # up to Nyquist's limit
            limit, power = self.tuned(wave, 2 * typical_gap(self.x[:, wave.input]))
            if 0 < limit < np.inf:
                small, large = (self.typical[a] / 10, limit) if power > 0 else (limit, self.typical[a] * 10)
        signs = [sign for sign, is_open in ((1, upper > 0), (-1, lower < 0)) if is_open]
        if len(signs) > 1 and upper >= -lower and self._is_even(shape, values[:1], axis):
            signs = [1]
        ends = np.array([np.clip([sign * small, sign * large], lower, upper) for sign in signs])
        if np.isfinite(upper - lower) and lower * upper > 0 and ends[0, 0] == ends[0, 1]:
            ends[0] = lower, upper
        ladders = np.geomspace(
            ends[:, 0], ends[:, 1], 2 + int(abs(np.log(large / small)) / np.log(RUNG)), axis=-1
        )
        return np.broadcast_to(ladders, (len(values), *ladders.shape))

    def tuned(self, wave: Wave, length: float) -> tuple[float, float]:
        """The wave's frequency parameter for a cycle of this length, and the power of it in the rate."""
        _, rate, _, tuning = self.rows.table(wave.staged, self.typical)[:, 0]
        typical = self.typical[wave.frequency]
        power = tuning * typical / rate
        return typical * abs(wave.period / rate / length) ** (1 / power), power

    def _is_even(self, shape: Shape, point: Floats, axis: int) -> bool:
        pair = point.repeat(2, axis=0)
        pair[1, axis] *= -1
        return bool(np.array_equal(*np.abs(self.table(shape, pair))))

    def _speeds(self, shape: Shape, points: Floats, axes: list[int]) -> Floats:
        """The angle through which the columns' span turns, per unit of a parameter, or of several in step."""
        table = self.table(shape, points, has_slopes=True)
        columns, sizes = self._orthonormal(table[0])
        slopes = self._without_background(table[1:][axes].sum(axis=0) if axes[1:] else table[1 + axes[0]])
        slopes -= slopes @ columns.mT @ columns
        speeds = np.sqrt(np.vecdot(slopes, slopes).sum(axis=1) / sizes)
        return np.where(_is_usable(columns) & np.isfinite(speeds) & self._is_slow(shape, points), speeds, 0.0)

    def _is_slow(self, shape: Shape, points: Floats) -> Each:
        """Within Nyquist's limit. The ladder sees to that for a wave whose rate is one parameter's."""
        is_slow = np.ones(len(points), bool)
        for wave in (wave for wave in self.terms.waves if wave.frequency is None):
            rates = np.abs(self.rows.table(wave.staged, self._theta(shape, points))[1])
            is_slow &= np.median(rates, axis=-1) <= wave.period / 2 / typical_gap(self.x[:, wave.input])
        return is_slow

    def _without_background(self, columns: Floats) -> Floats:
        flat = columns.reshape(-1, len(self.x))
        return np.reshape(flat - flat @ self.background.T @ self.background, columns.shape)

    def _orthonormal(self, table: Floats) -> tuple[Floats, Floats]:
        """By Gram-Schmidt at every point; and the columns' energy apart from the background."""
        floors, columns = FAINT**2 * np.vecdot(table, table) + 1e-280, self._without_background(table)
        sizes = np.vecdot(columns, columns).sum(axis=1)
        for i, column in enumerate(columns.swapaxes(0, 1)):
            for before in columns.swapaxes(0, 1)[:i]:
                column -= np.vecdot(column, before)[:, None] * before
            energy = np.vecdot(column, column)
            column *= np.where(energy > floors[:, i], energy**-0.5, 0.0)[:, None]
        return columns, sizes


def span(columns: Floats) -> Floats:
    """Orthonormal rows that span the given ones, less the directions that they barely do."""
    return whitening(columns) @ columns


def whitening(columns: Floats) -> Floats:
    """The combinations of the rows that `span` gives."""
    gram = columns @ columns.T
    scales = np.where(gram.diagonal() > 1e-280, gram.diagonal() ** -0.5, 0.0)
    energies, directions = np.linalg.eigh(np.nan_to_num(gram * scales * scales[:, None]))
    is_kept = energies > 10 * FAINT**2
    return np.asarray((directions[:, is_kept] / np.sqrt(energies[is_kept])).T * scales)


def _is_usable(columns: Floats) -> Each:
    """Finite, and more than the background. Orthonormal columns have an energy of 1, or 0."""
    return np.vecdot(columns, columns).sum(axis=1) > 0.5


def _by_arc_length(ladders: Floats, speeds: Floats, axis: int, most: float) -> Floats:
    """Points at equal angles along each of the ladders (count, rungs, parameters), and one at least."""
    rungs = ladders[..., axis]
    turns = np.nan_to_num(np.abs(np.diff(rungs)) * np.maximum(speeds[:, 1:], speeds[:, :-1])).clip(1e-9, most)
    arcs = np.hstack([np.zeros((len(turns), 1)), turns.cumsum(axis=1)])
    counts = np.ceil(arcs[:, -1] / max(TURN, turns.sum() / most)).astype(int)
    points = ladders[:, 0].repeat(counts, axis=0)
    points[:, axis] = np.concatenate(
        [
            np.interp((np.arange(count) + 0.5) * arc[-1] / count, arc, values)
            for count, arc, values in zip(counts, arcs, rungs, strict=True)
        ]
    )
    return points
