"""Where columns come from: a text file, or a frame or mapping. Both give cells, and say which are missing."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symcurv.arrays import as_array
from symcurv.errors import InputError, quoted
from symcurv.models.groups import level_text
from symcurv.tables import levels
from symcurv.tables.cells import Column, is_missing, is_number, read_numbers
from symcurv.tables.columns import read_columns
from symcurv.tables.layout import Table, find_table, read_lines

_SAMPLE_ROWS = 20


class Cells(NamedTuple):
    """Columns in the order in which they were asked for."""

    numbers: list[NDArray[Any]]
    labels: list[NDArray[np.object_]]
    is_missing: NDArray[np.bool_]  # (columns, rows), the numbers first
    rows: NDArray[np.int64]
    notes: list[str]


class TextFile:
    """Its rows are its lines, counted from 1."""

    def __init__(self, lines: list[str], responses: Sequence[str], others: Sequence[str]) -> None:
        self._table: Table = find_table(lines, responses, others)
        self.names, self.header = self._table.names, self._table.header

    def holds_text(self, place: int) -> bool:
        return _are_text([row[place] for row in self._table.sample if self._table.fits(row)])

    def read(self, numeric: Sequence[int], labelled: Sequence[int], decimal: str | None) -> Cells:
        table = self._table
        columns, notes = read_columns(table, numeric, labelled)
        rows = np.array(columns[0].rows, dtype=np.int64)
        if not len(rows):
            raise InputError("there are no rows of data below the header")
        numbers = np.array(read_numbers(columns[: len(numeric)], decimal, table.separator), dtype=object)
        labels = [np.array([*map(str.strip, column.cells)], object) for column in columns[len(numeric) :]]
        if any(map(str.strip, table.lines[: table.header_row - 1])):
            notes.insert(0, f"The header is row {table.header_row}; the text above it was passed over.")
        return Cells([*numbers], labels, np.vstack([numbers == "", *map(_unlabelled, labels)]), rows, notes)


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
        return _are_text([*map(str, self._column(place)[:_SAMPLE_ROWS])])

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
        numbers, gaps = zip(
            *(_measurements(self.names[k], columns[k], decimal) for k in numeric), strict=True
        )
        labels = [
            np.array(["" if v is None else level_text(v) for v in columns[k]], object) for k in labelled
        ]
        return Cells([*numbers], labels, np.vstack([*gaps, *map(_unlabelled, labels)]), np.arange(count), [])


Source = TextFile | Frame


def lines_of(data: object) -> list[str] | None:
    """A file's lines, if the data are a path."""
    return read_lines(Path(data)) if isinstance(data, str | PathLike) else None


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


def _unlabelled(labels: NDArray[np.object_]) -> NDArray[np.bool_]:
    return np.array([label in levels.MISSING for label in labels])


def _are_text(cells: list[str]) -> bool:
    cells = [cell for cell in cells if not is_missing(cell)]
    return bool(cells) and not any(map(is_number, cells))
