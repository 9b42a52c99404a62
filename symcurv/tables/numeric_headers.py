"""A first line such as `8 2` or `0,1` may describe a table that has no other header.

Data often show one sign of that, as a first row `0 0` does among decimals. So it takes two to refuse it.
To count the rows is the rarest sign: alone, or below a header, it gets a note.
"""

import re
from collections.abc import Callable, Sequence
from itertools import compress, pairwise

from symcurv.errors import InputError
from symcurv.tables.cells import is_number, is_ordered, rough_values
from symcurv.tables.dates import is_value
from symcurv.tables.layout import Table, cells_of

_WHOLE = re.compile(r"[0-9]{1,9}")


def refuse_numbers_as_header(
    table: Table, is_numeric: Sequence[bool], is_like_data: Callable[[list[str]], bool]
) -> None:
    top, *rest = ([*compress(cells, is_numeric)] for cells in table.sample)
    below = [cells for cells in rest if cells and all(map(is_value, cells))]
    if not (top and below):
        return
    gap = next(k for k, cells in enumerate(rest) if cells)
    numbers = [int(cell) for cell in top if _WHOLE.fullmatch(cell)]

    def is_data(row: int) -> bool:
        return is_like_data(cells_of(table.lines.text(row), table.separator))

    last = table.header_row + 1 + gap
    counts_rows = any(n > 1 and is_data(last + n) and not is_data(last + n + 1) for n in numbers)
    numbers_columns = len(numbers) > 1 and numbers == [*range(len(is_numeric) - (not top[0]))]
    leading = rough_values(cells[0] for cells in (top, *below))
    whole_alone = (
        _WHOLE.fullmatch(cell) and not any(map(_WHOLE.fullmatch, column))
        for cell, *column in zip(top, *below, strict=False)
    )
    signs = (
        counts_rows or numbers_columns,
        counts_rows and len(is_numeric) in numbers,  # the shape
        numbers_columns and not top[0],  # pandas heads its index with nothing
        (any if counts_rows else all)(whole_alone),
        gap > 0 and all(rest[gap:][: len(below)]),  # the only empty line sets it apart
        is_ordered(leading[1:]) and not is_ordered(leading),
    )
    if sum(signs) > 1:
        raise InputError(
            f"row {table.header_row + 1} may be a header of numbers, which counts the rows or numbers the "
            "columns. Delete it; or, if it is a measurement, put a header above it or move it down"
        )


def count_notes(table: Table, first_rows: Sequence[int], below: int) -> list[str]:
    """A note if the first row of data gives the number of rows below it, and no even steps explain that."""
    rows = [next(table.records(row))[1] for row in first_rows[:3]]
    if below < 2 or not all(map(is_number, filter(str.strip, rows[0]))):
        return []
    for column in zip(*rows, strict=False):
        steps = {after - before for before, after in pairwise(rough_values(column))}
        if column[0].strip() == str(below) and len(steps) > 1:
            return [
                f"Row {first_rows[0]} is read as data, but its {below} is also the number of rows below it. "
                "If it only counts them, delete it."
            ]
    return []
