"""A table whose columns the user names by their places, or that has no header at all.

Only the numbers show where it begins. For each separator, the commonest pattern of numbers and text among the
early lines is taken for the data's. The separator that makes the most of those lines numbers is the file's.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress, islice
from typing import NamedTuple

from symcurv.errors import InputError, quoted
from symcurv.tables.cells import is_missing, is_number, is_ordered, is_word, rough_values
from symcurv.tables.dates import is_value
from symcurv.tables.headers import is_title
from symcurv.tables.layout import HEADER_LINES, SAMPLE_ROWS, Table, cells_of, folded, no_column
from symcurv.tables.lines import Lines
from symcurv.wording import counted

Pattern = tuple[bool, ...]  # which cells of a row are numbers

_WHOLE = re.compile(r"[0-9]{1,9}")
_Y_FIRST = re.compile(r"^\W*y\b.*\sx\b")


class _Reading(NamedTuple):
    weight: float
    pattern: Pattern
    separator: str
    rows: list[list[str]]


def without_header(
    lines: Lines, separators: Sequence[str], names: Sequence[str] | None, response: str
) -> Table:
    """With no names, two columns of numbers are x and y."""
    early = [line[: 2**16] for line in islice(lines.each(), HEADER_LINES + SAMPLE_ROWS)]
    readings = (_reading(early, separator) for separator in separators)
    _, pattern, separator, rows = max(readings, key=lambda reading: reading.weight)
    if not pattern:
        raise _no_table(lines, response)
    if names is None:
        letters = iter("xy")
        given = [next(letters, "") if is_numeric else "" for is_numeric in pattern]
    else:
        given = [*names]
    first = next(k for k, cells in enumerate(rows) if _is_like(cells, pattern))
    width = max(len(pattern), len(cells_of(lines.text(first + 1), separator)))
    # The rows just above may differ only past the named columns, as beside a shorter series.
    named = pattern[: len(_trimmed(given.copy()))]
    while first and _is_like(rows[first - 1][: len(named)], named):
        first -= 1
    while first and _is_damaged(rows[first - 1], pattern):
        first -= 1
    if len(given) > width:
        raise InputError(
            f"--columns has {len(given)} names, but row {first + 1} has {counted(width, 'cell')}"
        )
    if names is None:
        _refuse_unless_x_and_y(rows, first, pattern, response)
    sample = rows[first:][:SAMPLE_ROWS]
    table = Table(lines, separator, first, (*given, *[""] * (width - len(given))), sample, has_header=False)
    _refuse_numbers_as_heading(table, pattern)
    return table


def _refuse_unless_x_and_y(rows: list[list[str]], first: int, pattern: Pattern, response: str) -> None:
    for row in [k for k in range(first) if any(rows[k])][-1:]:
        line = " ".join(rows[row])
        if is_title(line):
            continue
        if len(rows[row]) == len(pattern) > 1 and not any(map(is_value, rows[row])):
            raise no_column(f"row {row + 1}", rows[row], response)
        if sum(pattern) == 2 and _Y_FIRST.search(folded(line)):
            raise InputError(
                f"row {row + 1} names y before x, but not as a header of two cells would. Name the columns "
                "in order, with --columns y,x or --columns x,y"
            )
    if sum(pattern) != 2 or folded(response) not in ("x", "y"):
        raise InputError(
            f"no header names a column {quoted(response)}. From row {first + 1} the file has "
            f"{counted(len(pattern), 'column')}: name them in order, as in --columns t,signal"
        )


def _refuse_numbers_as_heading(table: Table, pattern: Pattern) -> None:
    """A first line such as `8 2` or `0,1` may describe the table. Data often show one sign of that, as the
    row `0 0` does, so it takes two."""
    top, *rest = ([*compress(cells, pattern)] for cells in table.sample)
    below = [cells for cells in rest if cells and all(map(is_value, cells))]
    if not (top and below):
        return
    gap = next(k for k, cells in enumerate(rest) if cells)
    numbers = [int(cell) for cell in top if _WHOLE.fullmatch(cell)]

    def is_data(row: int) -> bool:
        return _is_like(_trimmed(cells_of(table.lines.text(row), table.separator)), pattern)

    last = table.header_row + 1 + gap
    counts_rows = any(n > 1 and is_data(last + n) and not is_data(last + n + 1) for n in numbers)
    numbers_columns = len(numbers) > 1 and numbers == [*range(len(pattern) - (not top[0]))]
    leading = rough_values(cells[0] for cells in (top, *below))
    signs = (
        counts_rows or numbers_columns,
        counts_rows and len(pattern) in numbers,
        numbers_columns and not top[0],  # pandas heads its index with nothing
        len(numbers) == len(top) and not any(_WHOLE.fullmatch(cell) for cells in below for cell in cells),
        gap > 0 and all(rest[gap:][: len(below)]),
        is_ordered(leading[1:]) and not is_ordered(leading),
    )
    if sum(signs) > 1:
        raise InputError(
            f"row {table.header_row + 1} may be a header of numbers, which counts the rows or numbers the "
            "columns. Delete it; or, if it is a measurement, put a header above it or move it down"
        )


def _reading(early: list[str], separator: str) -> _Reading:
    rows = [_trimmed(cells_of(line, separator)) for line in early]
    patterns = Counter(pattern for cells in rows if any(pattern := tuple(map(is_value, cells))))
    # A line that is not split at all may be one number, or several: 1,5.
    weights = {p: count * (sum(p) / len(p) if p[1:] else 0.1) ** 2 for p, count in patterns.items()}
    pattern = max(weights, key=weights.__getitem__, default=())
    return _Reading(weights.get(pattern, 0), pattern, separator, rows)


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_like(cells: list[str], pattern: Pattern) -> bool:
    """It has a number, and no text where the data have numbers. An empty last cell has been trimmed."""
    pairs = [
        (cell, is_numeric) for cell, is_numeric in zip(cells, pattern, strict=False) if not is_missing(cell)
    ]
    numbers = [is_value(cell) for cell, is_numeric in pairs if is_numeric]
    is_whole = min(2, len(pattern)) <= len(cells) and not any(map(is_value, cells[len(pattern) :]))
    return is_whole and bool(numbers) and all(numbers)


def _is_damaged(cells: list[str], pattern: Pattern) -> bool:
    """A row such as `0,#DIV/0!` is data, to be refused as it would be further down, and no title."""
    numeric = [*compress(cells, pattern)]
    return len(cells) == len(pattern) and any(map(is_number, numeric)) and not any(map(is_word, numeric))


def _no_table(lines: Lines, response: str) -> InputError:
    if not any(map(str.strip, lines.each())):
        return InputError("the file is empty")
    if "\0" in lines.text(1):
        return InputError(
            "this is not a text file in UTF-8. Save it as such, or give its --encoding, such as utf-16-le"
        )
    return InputError(
        f"no header names a column {quoted(response)}, and there are no rows of numbers in the first "
        f"{HEADER_LINES} lines"
    )
