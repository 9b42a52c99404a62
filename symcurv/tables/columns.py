"""Collecting the cells of the columns in use, and accounting for every row below the header."""

import re
from array import array
from collections.abc import Sequence
from typing import NamedTuple

from symcurv.arithmetic import Array
from symcurv.errors import InputError, quoted
from symcurv.tables import bulk, footers, summaries
from symcurv.tables.cells import Column, is_missing, is_number, is_word
from symcurv.tables.layout import SEPARATORS, Table
from symcurv.wording import rows_in_words

_FIRST_LINES = 4  # the header, perhaps units, and a row of data
_BLOCK_LINES, _BULK_LINES = 1024, 4096
_STARTS_WITH_TEXT = re.compile(r"\n[^-+.0-9\n]")


class Columns(NamedTuple):
    columns: list[Column]  # of numbers, then of labels
    runs: dict[int, Array]  # floats (rows, places) by their first row. The columns leave these rows out.
    notes: list[str]  # on rows that hold no data


def read_columns(
    table: Table, names: Sequence[str], places: Sequence[int], labelled: Sequence[int], in_bulk: bool
) -> Columns:
    reader = _Reader(table, places, labelled, in_bulk)
    reader.read()
    totals = reader.drop_summaries()
    columns = {k: Column(names[k], cells, reader.rows) for k, cells in reader.cells.items()}
    if 0 not in places:
        _refuse_commented_data(columns[0])
    passed_over = reader.passed_over | {"a summary": totals}
    notes = [f"Passed over {rows_in_words(rows)} as {kind}." for kind, rows in passed_over.items() if rows]
    if reader.end is not None:
        rest = f"row {reader.end}" + " and all below it" * (reader.end < len(table.lines))
        notes.append(f"The table ends at row {reader.rows[-1]}; passed over {rest}.")
    if reader.wrapped:
        notes.append(f"A quoted cell runs over more than one line in {rows_in_words(reader.wrapped)}.")
    return Columns([columns[k] for k in (*places, *labelled)], reader.runs, notes)


class _Reader:
    """Takes a block of plain lines at once, and any other block row by row."""

    def __init__(self, table: Table, places: Sequence[int], labelled: Sequence[int], in_bulk: bool) -> None:
        self._table, self._places, self._fewest = table, places, _fewest_cells(table, [*places, *labelled])
        self.cells: dict[int, list[str]] = {k: [] for k in (0, *places, *labelled)}
        self.rows = array("q")
        self.runs: dict[int, Array] = {}
        self._bulk_from = 0 if in_bulk and not labelled else len(table.lines)
        self.end: int | None = None  # the first row that is past the table
        self._resumes = 0  # the table is known to reach this row
        self.passed_over: dict[str, list[int]] = {"units": [], "a marker": [], "comments": []}
        self.wrapped: list[int] = []
        self._labels: dict[int, str] = {}  # those that name a summary, by index in `rows`

    def read(self) -> None:
        row = self._one_by_one(self._table.header_row + (not self._table.has_header), _FIRST_LINES)
        while row <= len(self._table.lines):
            row = self._as_floats(row) or self._at_once(row) or self._one_by_one(row, _BLOCK_LINES)

    def _as_floats(self, first: int) -> int | None:
        """As `_at_once`. The first and last blocks stay text: they show the decimal mark and any summary."""
        table = self._table
        count = min(_BULK_LINES, len(table.lines) - _BLOCK_LINES - first)
        if first < self._bulk_from or count <= 0 or len(self.rows) < _BLOCK_LINES:
            return None
        floats = bulk.floats_of(
            table.lines.text(first, count), table.separator, len(table.names), self._places
        )
        if floats is None:
            self._bulk_from = first + count
            return None
        self.runs[first] = floats
        return first + count

    def _at_once(self, first: int) -> int | None:
        """Returns the next row, or None if the block is not plain."""
        cells, width = self._table.plain_cells(first, _BLOCK_LINES), len(self._table.names)
        if cells is None or not self.rows:
            return None
        if self._may_hold_summary(first, _BLOCK_LINES) and summaries.summary_label(set(cells)):
            return None
        may_be_footer = _STARTS_WITH_TEXT.search("\n".join(["", *cells[min(self._places) :: width]]))
        if may_be_footer:
            return None
        for k, column in self.cells.items():
            column += cells[k::width]
        self.rows.extend(range(first, first + len(cells) // width))
        return self.rows[-1] + 1

    def _one_by_one(self, first: int, count: int) -> int:
        """Returns the next row. A quoted cell may run on past the block."""
        suspect = self._may_hold_summary(first, count)
        for row, cells in self._table.records(first):
            if row >= first + count:
                return row
            if row != self._table.header_row:
                self._take(row, cells, self._summary_label(cells) if suspect else None)
            if self.end is not None:
                break
        return len(self._table.lines) + 1

    def _summary_label(self, cells: list[str]) -> str | None:
        """In the margin beside the table, `Mean, 3.7` labels that number and not the row."""
        names, last = self._table.names, max(self.cells)
        margin = {
            k for k in range(last + 1, len(cells) - 1) if not any(names[k:]) and is_number(cells[k + 1])
        }
        return summaries.summary_label(cell for k, cell in enumerate(cells) if k not in margin)

    def _may_hold_summary(self, first: int, count: int) -> bool:
        return summaries.may_hold_summary(self._table.lines.text(first, count))

    def _take(self, row: int, cells: list[str], summary: str | None) -> None:
        shaped = self._fewest <= len(cells) <= len(self._table.names) or (
            len(cells) > max(self.cells) and self._table.fits(cells)
        )
        if cells[0].startswith(("#", "```")) and _is_comment(cells, self._places, shaped):
            self.passed_over["comments"].append(row)
        elif self.rows and self._ends_above(row, cells, shaped and bool(summary)):
            self.end = row
        elif not self.rows and not shaped and all(map(is_word, filter(None, cells))):
            self.passed_over["a marker"].append(row)
        elif not shaped:
            raise _ragged(self._table, row, cells)
        elif not self.rows and _is_units(cells, self._places):
            self.passed_over["units"].append(row)
        else:
            self.rows.append(row)
            if summary:
                self._labels[len(self.rows) - 1] = summary
            if "\n" in "".join(cells):
                self._refuse_swallowed_rows(row, cells)
                self.wrapped.append(row)
            for k, column in self.cells.items():
                column.append(cells[k])

    def _ends_above(self, row: int, cells: list[str], is_summary: bool) -> bool:
        if cells[0].startswith("#") or is_summary or not footers.is_prose(cells, self._places):
            return False
        if row < self._resumes or (self._labels and summaries.names_statistic(cells)):
            return False
        self._resumes = footers.resumption(self._table, row, {k: self.cells[k] for k in self._places}) or 0
        return not self._resumes

    def _refuse_swallowed_rows(self, row: int, cells: list[str]) -> None:
        """Two quotes that stand alone, as ditto marks do, make one cell of the lines between them."""
        separator = self._table.separator
        if not any("\n" in cell and cell.startswith((separator, "\n", " ")) for cell in cells):
            return
        for inner in range(row + 1, row + 1 + "".join(cells).count("\n")):
            parts = self._table.lines.text(inner).split(None if separator == " " else separator)
            if len(parts) >= self._fewest and all(is_number(parts[k]) for k in self._places):
                raise InputError(
                    f"row {inner} looks like data, but lies inside a quote that opens in row {row}. If the "
                    "quotes are ditto marks, write out what they stand for"
                )

    def drop_summaries(self) -> list[int]:
        """Removes those at the end, and returns their rows. One among the data is refused."""
        labels = summaries.without_categories(
            self._labels, len(self.rows) + sum(map(len, self.runs.values()))
        )
        end = len(self.rows)
        while labels and end and (end - 1 in labels or self._is_no_measurement(end - 1)):
            end -= 1
        if not end or max(labels, default=-1) < end:
            end = len(self.rows)
        for index, label in labels.items():
            if index < end and not any(is_missing(self.cells[k][index]) for k in self._places):
                raise summaries.among_data(self.rows[index], label)
        dropped = self.rows[end:].tolist()
        del self.rows[end:]
        for column in self.cells.values():
            del column[end:]
        return dropped

    def _is_no_measurement(self, index: int) -> bool:
        cells = next(self._table.records(self.rows[index]))[1]
        return summaries.names_statistic(cells) or all(is_missing(cells[k]) for k in self._places)


def _fewest_cells(table: Table, places: Sequence[int]) -> int:
    """A row may stop before a last column of remarks. Had it lost a number, text would take its place."""
    width = len(table.names)
    has_whole_row = any(len(cells) == width and any(map(is_number, cells)) for cells in table.sample)
    if not (has_whole_row or table.may_end_early):
        return width
    numeric = (k for cells in table.sample for k, cell in enumerate(cells) if is_number(cell))
    return min(width, 1 + max(*places, *numeric, 0))


def _is_comment(cells: list[str], places: Sequence[int], shaped: bool) -> bool:
    if not is_word(cells[0]):  # a spreadsheet's #N/A or #DIV/0!
        return False
    return not (shaped and any(is_number(cells[k]) for k in places))


def _is_units(cells: list[str], places: Sequence[int]) -> bool:
    """Text such as `s` and `mV`, with no number anywhere in the row. `12 mV` is data, and an error."""
    words = [cells[k] for k in places if not is_missing(cells[k])]
    return len(cells) > 1 and bool(words) and all(map(is_word, words)) and not any(map(is_number, cells))


def _refuse_commented_data(labels: Column) -> None:
    """`#3` labels a row if all rows are labelled so. Otherwise the # may be meant to leave the row out."""
    if "#" not in "".join(labels.cells):
        return
    marked = [k for k, cell in enumerate(labels.cells) if cell[:1] == "#" and not is_missing(cell)]
    if 0 < len(marked) < len(labels.cells):
        raise labels.error(marked[0], "may be a label or the start of a comment. Delete the # or the row")


def _ragged(table: Table, row: int, cells: list[str]) -> InputError:
    width = len(table.names)
    if len(cells) > width:
        extra = next(k for k in range(width, len(cells)) if cells[k].strip())
        place = f"column {extra + 1}: {quoted(cells[extra])} is under no name"
        remedy = "Put quotes around a cell that holds the separator"
    else:
        place = f"column {quoted(table.names[len(cells)] or len(cells) + 1)}: the row ends early"
        remedy = "Write NA for a missing value, or start a comment with #"
        remedy += ". If a name holds a space, use --columns" * (table.separator == " " and table.has_header)
    return InputError(
        f"row {row}, {place}. Split at {SEPARATORS[table.separator]}, {'the header in ' * table.has_header}"
        f"{table.header} has {width} cells and this row has {len(cells)}. {remedy}"
    )
