"""What a source of columns gives, and the plainest source: a frame or a mapping."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from symcurv.arithmetic import Numbers
from symcurv.arrays import as_array
from symcurv.errors import InputError, quoted
from symcurv.models.groups import level_text
from symcurv.tables import levels
from symcurv.tables.cells import Column, is_missing, read_numbers
from symcurv.tables.dates import is_value, read_dates
from symcurv.tables.layout import SAMPLE_ROWS


class Cells(NamedTuple):
    """Columns in the order in which they were asked for."""

    numbers: list[Numbers]
    labels: list[NDArray[np.object_]]
    is_missing: NDArray[np.bool_]  # (columns, rows), the numbers first
    rows: NDArray[np.int64]
    notes: list[str]


class Source(Protocol):
    names: tuple[str, ...]
    header: str  # what messages call the place of the names

    def holds_text(self, place: int) -> bool: ...

    def read(self, numeric: Sequence[int], labelled: Sequence[int], decimal: str | None) -> Cells: ...


class Frame:
    """A frame, or a mapping from names to columns. Its rows are counted from 0."""

    header = "the table"

    def __init__(self, data: Any) -> None:
        if not (isinstance(data, Mapping) or hasattr(data, "columns")):
            raise InputError(
                f"the data must be a frame, a mapping of columns or a path; got {type(data).__name__}"
            )
        self._data, self._keys = data, list(data if isinstance(data, Mapping) else data.columns)
        self.names = tuple(map(str, self._keys))

    def holds_text(self, place: int) -> bool:
        return are_text([*map(str, self._column(place)[:SAMPLE_ROWS])])

    def _column(self, place: int) -> NDArray[Any]:
        given = self._data[self._keys[place]]
        column = np.asarray(given, None if hasattr(given, "__array__") else object)
        if column.ndim != 1:
            raise InputError(
                f"column {quoted(self.names[place])} must be a sequence, with a value for each row"
            )
        if np.ma.is_masked(given):
            return np.where(given.mask, np.array(None), np.fromiter(column, object))
        return column

    def read(self, numeric: Sequence[int], labelled: Sequence[int], decimal: str | None) -> Cells:
        columns = {k: self._column(k) for k in (*numeric, *labelled)}
        if len(set(map(len, columns.values()))) > 1:
            lengths = ", ".join(f"{quoted(self.names[k])} has {len(c):,}" for k, c in columns.items())
            raise InputError(f"the columns differ in length: {lengths}")
        if not (count := len(columns[numeric[0]])):
            raise InputError("the table has no rows")
        elapsed, notes = read_dates([_as_dates(self.names[k], columns[k]) for k in numeric])
        for k in numeric:
            columns[k] = np.array(elapsed[self.names[k]], object) if self.names[k] in elapsed else columns[k]
        values, gaps = zip(*(_measurements(self.names[k], columns[k], decimal) for k in numeric), strict=True)
        numbers = [Numbers(column, self.names[k]) for k, column in zip(numeric, values, strict=True)]
        labels = [
            np.array(["" if v is None else level_text(v) for v in columns[k]], object) for k in labelled
        ]
        return Cells(numbers, labels, np.vstack([*gaps, *map(unlabelled, labels)]), np.arange(count), notes)


def _as_dates(name: str, column: NDArray[Any]) -> Column:
    """The column as text, or with no cells if it cannot hold dates."""
    texts = ["" if value is None else str(value) for value in column] if column.dtype.kind in "MUTO" else []
    return Column(name, ["" if text == "NaT" else text for text in texts], range(len(texts)))


def _measurements(name: str, column: NDArray[Any], decimal: str | None) -> tuple[NDArray[Any], NDArray[Any]]:
    """The values, and which are missing. Text is read as a file's is."""
    if column.dtype.kind in "UTO":
        texts = ["" if value is None else str(value) for value in column]
        gaps = np.array([*map(is_missing, texts)])
        rows = [row for row, value in enumerate(column) if isinstance(value, str)]
        column = column.astype(object)
        column[rows] = read_numbers([Column(name, [texts[row] for row in rows], rows)], decimal, ",")[0]
        return column, gaps
    column = as_array(column, f"column {quoted(name)}")
    for row in np.flatnonzero(np.isinf(column)):
        raise InputError(f"row {row}, column {quoted(name)}: {column[row]} is not a finite number")
    return column, np.isnan(column)


def unlabelled(labels: NDArray[np.object_]) -> NDArray[np.bool_]:
    return np.array([label in levels.MISSING for label in labels])


def are_text(cells: list[str]) -> bool:
    cells = [cell for cell in cells if not is_missing(cell)]
    return bool(cells) and not any(map(is_value, cells))
