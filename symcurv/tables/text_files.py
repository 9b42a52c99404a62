"""A file as a source of columns. Its rows are its lines, or its sheet's rows, counted from 1."""

from collections.abc import Sequence
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from symcurv.arithmetic import Array, Numbers
from symcurv.errors import InputError
from symcurv.files import name_of, read_bytes
from symcurv.tables.cells import has_decimal_points, read_numbers
from symcurv.tables.columns import read_columns
from symcurv.tables.dates import holds_dates, read_dates
from symcurv.tables.headerless import without_header
from symcurv.tables.headers import find_table
from symcurv.tables.layout import SEPARATORS, Table
from symcurv.tables.lines import Lines, decoded
from symcurv.tables.numeric_headers import count_notes
from symcurv.tables.sources import Cells, are_text, unlabelled
from symcurv.tables.workbook import is_workbook, read_sheet


class File(NamedTuple):
    name: str
    content: bytes | str


class Reading(NamedTuple):
    """What the user says about a file."""

    columns: tuple[str, ...] | None = None
    sheet: str | None = None
    encoding: str | None = None


def opened(data: Any) -> File | None:
    """None unless the data are a path or an open file."""
    source = Path(data) if isinstance(data, str | PathLike) else data
    is_file = isinstance(source, Path) or callable(getattr(source, "readline", None))
    return File(name_of(source), read_bytes(source)) if is_file else None


class TextFile:
    def __init__(
        self, content: bytes | str, reading: Reading, responses: Sequence[str], others: Sequence[str]
    ) -> None:
        text, separators, notes = _text(content, reading)
        try:
            self._table = table = _table(Lines(text), separators, reading.columns, responses, others)
        except InputError as error:  # the table may be on another sheet, which the notes name
            raise InputError(". ".join([str(error), *notes]).removesuffix(".")) from None
        filled = {k for cells in table.sample for k, cell in enumerate(cells) if cell.strip()}
        self.names = tuple(name or f"column{k + 1}" * (k in filled) for k, name in enumerate(table.names))
        self.header = table.header
        self._notes = notes + _placing(table, is_named=reading.columns is not None)

    def holds_text(self, place: int) -> bool:
        return are_text(
            [row[place] for row in self._table.sample if place < len(row) and self._table.fits(row)]
        )

    def read(
        self, numeric: Sequence[int], labelled: Sequence[int], decimal: str | None, in_bulk: bool = True
    ) -> Cells:
        columns, runs, notes = read_columns(self._table, self.names, numeric, labelled, in_bulk)
        rows, measured = np.array(columns[0].rows, dtype=np.int64), columns[: len(numeric)]
        if not len(rows):
            raise InputError("there are no rows of data below the header")
        plain, separator = [column for column in measured if not holds_dates(column)], self._table.separator
        in_full = cache(partial(self.read, numeric, labelled, decimal, in_bulk=False))
        if runs and not (len(plain) == len(measured) and has_decimal_points(plain, decimal, separator)):
            return in_full()
        notes += count_notes(self._table, columns[0].rows, len(rows) + sum(map(len, runs.values())) - 1)
        values, date_notes = read_dates(measured)
        literals = iter(read_numbers(plain, decimal, separator))
        table = np.array([values.get(column.name) or next(literals) for column in measured], object)
        labels = [np.array([*map(str.strip, column.cells)], object) for column in columns[len(numeric) :]]
        notes, gaps = [*self._notes, *notes, *date_notes], np.vstack([table == "", *map(unlabelled, labels)])
        if not runs:
            numbers = [Numbers(cells, column.name) for cells, column in zip(table, measured, strict=True)]
            return Cells(numbers, labels, gaps, rows, notes)
        rows, floats = _with_runs(rows, np.where(gaps, np.nan, table).astype(float), runs)

        def exact(k: int) -> Numbers:
            return in_full().numbers[k]

        numbers = [Numbers.deferred(floats[k], partial(exact, k), c.name) for k, c in enumerate(measured)]
        return Cells(numbers, labels, np.isnan(floats), rows, notes)


def _text(content: bytes | str, reading: Reading) -> tuple[str, list[str], list[str]]:
    """The text, the separators that it may have, and notes."""
    if isinstance(content, bytes) and is_workbook(content):
        sheet = read_sheet(content, reading.sheet)
        return sheet.text, [","], sheet.notes
    if reading.sheet is not None:
        raise InputError("--sheet is for an .xlsx workbook, and this is not one")
    return content if isinstance(content, str) else decoded(content, reading.encoding), [*SEPARATORS], []


def _table(
    lines: Lines,
    separators: Sequence[str],
    names: Sequence[str] | None,
    responses: Sequence[str],
    others: Sequence[str],
) -> Table:
    """A title can name the response too, so a header with no numbers below it is the last resort."""
    headed, has_numbers = (None, False) if names else find_table(lines, separators, responses, others)
    if headed and has_numbers:
        return headed
    try:
        bare = without_header(lines, separators, names, responses[0])
    except InputError:
        if headed is None:
            raise
        return headed
    # A header of the table's own width is its header, though the response may be missing in the first rows.
    return (
        headed
        if headed and (headed.separator, len(headed.names)) == (bare.separator, len(bare.names))
        else bare
    )


def _placing(table: Table, is_named: bool) -> list[str]:
    """Notes on where the table was found."""
    has_title = bool(table.lines.text(1, table.header_row - table.has_header).strip())
    start = (
        f"The header is row {table.header_row}"
        if table.has_header
        else f"The data begin in row {table.header_row + 1}"
    )
    notes = [f"{start}; the text above it was passed over."] * has_title
    if not (table.has_header or is_named):
        notes.append("With no header, the columns of numbers are taken as 'x', 'y'. --columns names them.")
    shapes = [(len(cells), cells[0]) for cells in table.sample if cells]
    if table.has_header and shapes == [(len(table.names) + 1, str(k + 1)) for k in range(len(shapes) or 1)]:
        notes.append(
            "The rows have one cell more than the header, and the last is empty. If the first holds R's row "
            "names, name the columns in order, as in --columns ,x,y."
        )
    return notes


def _with_runs(rows: Array, floats: Array, runs: dict[int, Array]) -> tuple[Array, Array]:
    """The rows and the floats (places, rows), with each run put in its place."""
    cuts = rows.searchsorted([*runs])
    numbers, parts = np.split(rows, cuts), np.split(floats, cuts, axis=1)
    for k, (first, run) in enumerate(runs.items()):
        numbers.insert(2 * k + 1, np.arange(first, first + len(run)))
        parts.insert(2 * k + 1, run.T)
    return np.concatenate(numbers), np.ascontiguousarray(np.concatenate(parts, axis=1))
