"""Reading many data sets a few thousand at a time, so that no copy of them all is made.

A set that cannot be read is marked by NaN. Building its own `Problem` then says what is wrong with it.
"""

from collections.abc import Callable, Iterator, Mapping, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symcurv.arithmetic import Numbers
from symcurv.errors import InputError, quoted
from symcurv.models import Landscape, Model, Problem
from symcurv.models.names import labels_of
from symcurv.solvers.many.data_sets import Padded
from symcurv.solvers.starts.reading import open_start
from symcurv.solvers.stops import Floats

Indices = NDArray[np.intp]


class Collection:
    """The user's arguments, each shared or with an entry for each set."""

    def __init__(self, model: Model, x: Any, ys: Any, sigma: Any, start: Any) -> None:
        if _depth(ys) < 2 or isinstance(ys, Mapping):
            raise InputError(f"ys must hold one data set in each row, and at least one; got {quoted(ys)}")
        self._model, self._ys = model, _by_position(ys)
        self.count = len(self._ys)
        is_column = _depth(x) == 2 and np.shape(_first(x)) == (1,) and len(x) == _length(self._ys[0]) > 1
        is_table = labels_of(x) is not None and (isinstance(x, Mapping) or np.shape(x) != np.shape(ys))
        self._has_x = not (is_column or is_table) and _depth(x) > 1 + (len(model.inputs) > 1)
        self._has_x |= isinstance(x, list | tuple) and len(x) > 0 and hasattr(x[0], "keys")
        self._x: Any = self._each(x, "x") if self._has_x else model.read_inputs(x)
        self._has_sigma = _depth(sigma) > 1 + (model.outputs > 1)
        self._sigma = self._each(sigma, "sigma") if self._has_sigma else sigma
        if isinstance(start, Mapping) and any(map(_depth, start.values())):
            start = _Columns({name: self._each(v, "start") if _depth(v) else v for name, v in start.items()})
        elif hasattr(start, "iterrows"):  # a data frame
            start = _Columns({name: self._each(start[name], "start") for name in start})
        self._has_start = isinstance(start, _Columns) or (_depth(start) > 1 and labels_of(start) is None)
        self._start = (
            self._each(start, "start") if self._has_start and not isinstance(start, _Columns) else start
        )
        is_array = isinstance(self._ys, np.ndarray) and self._ys.ndim > 1
        self.lengths = (
            np.broadcast_to(self._ys.shape[1], self.count)
            if is_array
            else np.array([*map(_length, self._ys)])
        )
        if not self._has_x and not (self.lengths == len(self._x)).any():
            raise InputError(f"x has {len(self._x):,} rows, but a row of ys has {self.lengths[0]:,} values")

    def _each(self, values: Any, name: str) -> Any:
        if len(values) != self.count:
            raise InputError(f"ys holds {self.count:,} data sets, but {name} has entries for {len(values):,}")
        return _by_position(values)

    def data_of(self, index: int) -> tuple[Any, Any, Any]:
        """x, y and sigma, as the user gave them."""
        x = self._x[index] if self._has_x else self._x
        return x, self._ys[index], self._sigma[index] if self._has_sigma else self._sigma

    def start_of(self, index: int) -> Any:
        return self._start[index] if self._has_start else self._start

    def batches(self, most_rows: int, most_sets: int, may_pad: bool) -> Iterator[Indices]:
        """Sets of about the same length, with a bounded number of rows in all."""
        is_even = self.lengths.min() == self.lengths.max()
        order, first = None if is_even else np.argsort(self.lengths, kind="stable"), 0
        while first < self.count:
            last = min(first + most_sets, self.count)
            sets = np.arange(first, last) if order is None else order[first:last]
            lengths = self.lengths[sets]
            fits = lengths * np.arange(1, len(sets) + 1) <= most_rows
            fits &= lengths <= lengths[0] * (2 if may_pad else 1)
            count = max(1, int(fits.sum()))
            first += count
            yield sets[:count]

    def padded(self, sets: Indices) -> Padded:
        counts, inputs, outputs = self.lengths[sets], len(self._model.inputs), self._model.outputs
        if self._has_x:
            x = _gathered(self._x, sets, counts, inputs, lambda x: self._model.read_inputs(x).floats)
        else:
            x, counts = self._x.floats, np.full(len(sets), len(self._x))
        y, sigma = _gathered(self._ys, sets, counts, outputs, _measured), self._sigma
        if self._has_sigma:
            sigma = _gathered(sigma, sets, counts, outputs, _measured)
        elif sigma is not None:
            if not ((shared := _measured(sigma, "sigma")) > 0).all():
                raise InputError(f"sigma must be positive; got {quoted(sigma)}")
            table = np.tile(shared, y.shape[1:]) if shared.ndim == 0 else shared
            is_fitting = (counts == len(table)) | (shared.ndim == 0)
            sigma = np.where(is_fitting[:, None, None], np.resize(table, y.shape[1:]), np.nan)
        return Padded(counts, x, y, sigma)

    def starts(self, sets: Indices, example: Landscape) -> Floats:
        """With NaN for a value that is to be guessed, and inf for one that is unusable."""
        size = len(example.parameters)
        if not self._has_start:
            return np.tile(_point(example, self._start), (len(sets), 1))
        if isinstance(self._start, _Columns):
            starts = np.tile(_point(example, dict.fromkeys(self._start.columns, 0)), (len(sets), 1))
            for name, column in self._start.columns.items():
                entries = (
                    column[sets] if isinstance(column, np.ndarray) else [self._start[i][name] for i in sets]
                )
                values = _gathered(entries, np.arange(len(sets)), sets * 0 + 1, 1, _number)[:, 0, 0]
                starts[:, example.parameters.index(str(name))] = np.where(np.isnan(values), np.inf, values)
            return starts
        if _is_plain(self._start) and self._start.shape[1:] == (size,):
            return np.where(np.isnan(self._start[sets]), np.inf, self._start[sets])
        return np.array([_or(np.full(size, np.inf), _point, example, self._start[i]) for i in sets])


class _Columns:
    """Starts given by name, each a value or one for every set."""

    def __init__(self, columns: dict[Any, Any]) -> None:
        self.columns = columns

    def __getitem__(self, index: int) -> dict[Any, Any]:
        return {name: values[index] if _depth(values) else values for name, values in self.columns.items()}


def example_of(problem_of: Callable[..., Problem], model: Model) -> Problem:
    """A problem with the model and options of every set, on which they can be checked once."""
    return problem_of(np.ones((1, len(model.inputs))), np.ones((1, model.outputs)), None)


def _point(example: Landscape, start: Any) -> Floats:
    return (
        example.point(start, "start").floats if (partial := open_start(example, start)) is None else partial
    )


def _measured(values: Any, name: str = "y") -> Floats:
    return Numbers.measured(values, name).floats


def _number(value: Any) -> Floats:
    return Numbers([value]).floats


def _or(default: Floats, read: Callable[..., Floats], *arguments: Any) -> Floats:
    try:
        return read(*arguments)
    except InputError:
        return default


def _gathered(
    table: Any, sets: Indices, counts: Indices, width: int, read: Callable[[Any], Floats]
) -> Floats:
    """(sets, rows, width), padded with each set's own rows; NaN for one of another shape, or unreadable."""
    longest = max(1, counts.max())
    if (
        _is_plain(table)
        and table[0].size == longest * width == counts.min() * width
        and table.shape[2:] in ((), (width,))
    ):
        return np.asarray(table[sets], float).reshape(len(sets), longest, width)
    entries = []
    for index, count in zip(sets.tolist(), counts.tolist(), strict=True):
        entry = table[index]
        entry = entry if _is_plain(entry) else _or(np.empty(0), read, entry)
        is_shaped = count and (entry.shape == (count, width) or (width == 1 and entry.shape == (count,)))
        entries.append(entry.ravel() if is_shaped else np.full(max(count, 1) * width, np.nan))
    counts = np.maximum(counts, 1)
    rows = (counts.cumsum() - counts)[:, None] + np.arange(longest) % counts[:, None]
    padded: Floats = np.concatenate(entries, dtype=float).reshape(-1, width)[rows]
    return padded


def _is_plain(values: Any) -> bool:
    """Whether it is an array whose float64 values are those that `Numbers` would give."""
    return type(values) is np.ndarray and (values.dtype == np.float64 or values.dtype.kind in "iu")


def _by_position(values: Any) -> Any:
    return values.to_numpy() if hasattr(values, "to_numpy") else values


def _length(values: Any) -> int:
    return len(values) if _is_sequence(values) else 0


def _is_sequence(values: Any) -> bool:
    return (
        isinstance(values, Sized) and not isinstance(values, str | bytes) and getattr(values, "ndim", 1) > 0
    )


def _first(values: Any) -> Any:
    return next(iter(values.values() if isinstance(values, Mapping) else _by_position(values)))


def _depth(values: Any) -> int:
    """How deeply it is nested, going by its deepest entry among the first few."""
    if not _is_sequence(values):
        return 0
    if getattr(values, "dtype", "O") != "O" or hasattr(values, "columns"):
        return int(values.ndim) if len(values) else 1
    entries = values.values() if isinstance(values, Mapping) else values
    return 1 + max((_depth(entry) for entry, _ in zip(entries, range(8), strict=False)), default=0)
