"""Reading many data sets a few thousand at a time, so that no copy of them all is made.

A set that cannot be read is marked by NaN. Building its own `Problem` then says what is wrong with it.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symcurv.arithmetic import Numbers
from symcurv.errors import InputError, quoted
from symcurv.models import Problem
from symcurv.models.losses import Multinomial
from symcurv.models.names import labels_of
from symcurv.models.row_checks import refusal
from symcurv.solvers.many.arguments import PerSetArgument, depth, is_column, is_plain, length
from symcurv.solvers.many.data_sets import Padded
from symcurv.solvers.stops import Floats

Indices = NDArray[np.intp]
MOST_PADDING = 2  # the longest set of a batch over the shortest, so that at most half the work is wasted


class Collection:
    """The user's data sets. What is wrong for all of them is refused."""

    def __init__(self, example: Problem, x: Any, ys: Any, sigma: Any) -> None:
        if depth(ys) < 2 or not length(ys) or isinstance(ys, Mapping):
            raise InputError(f"ys must hold one data set in each row, and at least one; got {quoted(ys)}")
        self._model, self._loss, self.count = example.model, example.loss_function, len(ys)
        self._ys = PerSetArgument.for_each(ys, "ys", self.count)
        self._lengths = _lengths(self._ys.values)
        self._x, self._sigma = self._read_x(x), self._read_sigma(sigma)

    def _read_x(self, x: Any) -> PerSetArgument:
        inputs = self._model.inputs
        is_table = isinstance(x, Mapping) or not set(inputs).isdisjoint(map(str, labels_of(x) or ()))
        is_single = len(inputs) == 1 and not (is_column(x) and self._lengths.max() > 1)
        if is_table or depth(x) <= (1 if is_single else 2):
            if cause := refusal(self._model, numbers := self._model.read_inputs(x)):
                raise InputError(cause)
            return self._shared(numbers, "x")
        return PerSetArgument.for_each(x, "x", self.count)

    def _read_sigma(self, sigma: Any) -> PerSetArgument:
        if sigma is None:
            return PerSetArgument(None)
        outputs = self._model.outputs
        # A column as long as ys may have been meant as a number for each set.
        is_flat = outputs == 1 and not (is_column(sigma) and len(sigma) != self.count)
        if depth(sigma) > (1 if is_flat else 2):
            return PerSetArgument.for_each(sigma, "sigma", self.count)
        numbers = Numbers.measured(sigma, "sigma")
        if not (numbers.floats > 0).all():
            raise InputError(f"sigma must be positive; got {quoted(sigma)}")
        if numbers.shape and numbers.floats.size != len(numbers) * outputs:
            raise InputError(f"sigma must have a column for each output; got the shape {numbers.shape}")
        return self._shared(numbers, "sigma") if numbers.shape else PerSetArgument(numbers)

    def _shared(self, numbers: Numbers, name: str) -> PerSetArgument:
        if not (self._lengths == len(numbers)).any():
            raise InputError(
                f"{name} has {len(numbers):,} rows, but a row of ys has {self._lengths.max():,} values"
            )
        return PerSetArgument(numbers)

    def __getitem__(self, index: int) -> tuple[Any, Any, Any]:
        """One set's x, y and sigma, as `Problem` takes them."""
        return self._x[index], self._ys[index], self._sigma[index]

    def batches(self, most_rows: int, most_sets: int, may_pad: bool) -> Iterator[Indices]:
        """Sets of about the same length, with a bounded number of rows in all."""
        is_even = self._lengths.min() == self._lengths.max()
        order, first = None if is_even else np.argsort(self._lengths, kind="stable"), 0
        while first < self.count:
            last = min(first + most_sets, self.count)
            sets = np.arange(first, last) if order is None else order[first:last]
            lengths = self._lengths[sets]
            has_room = lengths * np.arange(1, len(sets) + 1) <= most_rows
            is_alike = lengths <= lengths[0] * (MOST_PADDING if may_pad else 1)
            count = max(1, int((has_room & is_alike).sum()))
            first += count
            yield sets[:count]

    def padded(self, sets: Indices) -> Padded:
        model = self._model
        if self._x.is_shared:
            x, counts = self._x.values.floats, np.full(len(sets), len(self._x.values))
        else:
            counts = self._lengths[sets]
            x = _gathered(self._x.values, sets, counts, len(model.inputs), self._floats_of_x)
        y = self._padded_y(sets, counts)
        return Padded(counts, x, y, self._padded_sigma(sets, counts, y.shape))

    def _padded_y(self, sets: Indices, counts: Indices) -> Floats:
        gathered = partial(_gathered, self._ys.values, sets, counts, read=_floats_of_y)
        if not isinstance(self._loss, Multinomial):
            return gathered(self._model.outputs)
        y = 1.0 * self._loss.indicators(labels := gathered(1)[..., 0])
        if (is_other := np.isnan(labels[:, 0])).any():  # those sets may give probabilities
            y[is_other] = gathered(self._model.outputs)[is_other]
        return y

    def _padded_sigma(self, sets: Indices, counts: Indices, shape: tuple[int, ...]) -> Floats | None:
        if not self._sigma.is_shared:
            return _gathered(self._sigma.values, sets, counts, shape[2], _floats_of_sigma)
        if (shared := self._sigma.values) is None:
            return None
        suits = counts == len(shared) if shared.shape else counts > 0
        return np.where(suits[:, None, None], np.resize(shared.floats, shape[1:]), np.nan)

    def _floats_of_x(self, x: Any, shape: tuple[int, int]) -> Floats:
        return self._model.read_inputs(x).floats


def _floats_of_y(y: Any, shape: tuple[int, int]) -> Floats:
    return Numbers.measured(y, "y").floats


def _floats_of_sigma(sigma: Any, shape: tuple[int, int]) -> Floats:
    floats = Numbers.measured(1 if sigma is None else sigma, "sigma").floats
    return floats if floats.shape else np.full(shape, floats)


def _lengths(ys: Any) -> Indices:
    if isinstance(ys, np.ndarray) and ys.ndim > 1:
        return np.broadcast_to(ys.shape[1], len(ys))
    return np.array([*map(len if _are_plain_vectors(ys) else length, ys)])


def _are_plain_vectors(entries: Any) -> bool:
    """The usual case, which needs no look at each set in Python."""
    is_typed = set(map(type, entries)) == {np.ndarray}
    return is_typed and set(map(attrgetter("dtype", "ndim"), entries)) == {(np.dtype(float), 1)}


def _gathered(
    table: Any,
    sets: Indices,
    counts: Indices,
    width: int,
    read: Callable[[Any, tuple[int, int]], Floats],
) -> Floats:
    """(sets, rows, width), padded with each set's last row; NaN for one of another shape, or unreadable.

    `read` takes an entry and the shape that it should have.
    """
    longest = max(1, counts.max())
    if is_plain(table) and counts.min() == longest and _is_shaped(table[0], longest, width):
        return np.asarray(table[sets], float).reshape(len(sets), longest, width)

    def flat(entry: Any, count: int) -> Floats:
        try:
            floats: Floats = entry if is_plain(entry) and entry.ndim else read(entry, (count, width))
        except InputError:
            floats = np.empty(0)
        is_usable = count and _is_shaped(floats, count, width)
        return floats.ravel() if is_usable else np.full(max(count, 1) * width, np.nan)

    entries = [*map(table.__getitem__, sets.tolist())]
    if not (
        width == 1
        and counts.all()
        and _are_plain_vectors(entries)
        and [*map(len, entries)] == counts.tolist()
    ):
        entries = [*map(flat, entries, counts.tolist())]
    counts = np.maximum(counts, 1)
    rows = (counts.cumsum() - counts)[:, None] + np.minimum(np.arange(longest), counts[:, None] - 1)
    padded: Floats = np.concatenate(entries, dtype=float).reshape(counts.sum(), width).take(rows, axis=0)
    return padded


def _is_shaped(entry: Floats, rows: int, width: int) -> bool:
    return entry.shape == (rows, width) or (width == 1 and entry.shape == (rows,))
