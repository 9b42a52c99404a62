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
from symcurv.tables.cells import is_missing, is_number, is_word
from symcurv.tables.dates import is_value
from symcurv.tables.headers import is_title
from symcurv.tables.layout import HEADER_LINES, SAMPLE_ROWS, Table, cells_of, folded, no_column
from symcurv.tables.lines import Lines
from symcurv.tables.numeric_headers import refuse_numbers_as_header
from symcurv.wording import counted

Pattern = tuple[bool, ...]  # which cells of a row are numbers

_Y_FIRST = re.compile(r"(^\W*|\s\"?)y\b.*\s\"?x\b")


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
    refuse_numbers_as_header(table, pattern, lambda cells: _is_like(_trimmed(cells), pattern))
    return table


def _refuse_unless_x_and_y(rows: list[list[str]], first: int, pattern: Pattern, response: str) -> None:
    above = [k for k in range(first) if any(rows[k])][-1:]
    titles = [row for row in above if is_title(" ".join(rows[row]))]
    for row in set(above) - set(titles):
        if len(rows[row]) == len(pattern) > 1 and not any(map(is_value, rows[row])):
            raise no_column(f"row {row + 1}", rows[row], response)
    # Units or a comment may lie between a header and its rows, so every line above counts.
    for row, line in enumerate(map(" ".join, rows[:first])):
        if sum(pattern) == 2 and _Y_FIRST.search(folded(line)) and not is_title(line):
            raise InputError(
                f"row {row + 1} names y before x, but not as a header of two cells would. Name the columns "
                "in order, with --columns y,x or --columns x,y"
            )
    if sum(pattern) != 2 or folded(response) not in ("x", "y"):
        title = "".join(f", as row {row + 1} reads as a title" for row in titles)
        raise InputError(
            f"no header names a column {quoted(response)}{title}. From row {first + 1} the file has "
            f"{counted(len(pattern), 'column')}: name them in order, as in --columns t,signal"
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
