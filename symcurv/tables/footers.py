"""Where a table ends before its file does: at an end marker, a footer or another table.

Taking a remark among the data for the end would drop the rows below it. So rows like the data may follow only
under what is plainly a new header.
"""

from collections.abc import Sequence

from symcurv.errors import InputError
from symcurv.tables.cells import is_missing, is_word
from symcurv.tables.dates import is_value
from symcurv.tables.layout import Table, cells_of, folded


def is_prose(cells: list[str], places: Sequence[int]) -> bool:
    """Whether a row is text, and no damaged row of data. `Checksum, 7` is text; `7, ERROR` is not."""
    used = [cells[k] for k in places if k < len(cells)]
    if 0 in places and is_word(cells[0]):
        return True
    return all(is_word(cell) for cell in used if not is_missing(cell)) and any(map(is_word, used or cells))


def is_end(table: Table, first: int, places: Sequence[int]) -> bool:
    """Whether the table ends above this row of text."""
    is_set_apart, header = not table.lines.text(first - 1).strip(table.separator + " \n"), None
    for row, line in enumerate(table.lines.each(first), first):
        cells = cells_of(line, table.separator)
        if table.fits(cells) and all(k < len(cells) and is_value(cells[k]) for k in places):
            return header is not None
        words = [*filter(None, cells)]
        if table.has_header and {folded(table.names[k]) for k in places} <= set(map(folded, words)):
            raise InputError(
                f"row {row} repeats the header. If the rows below it are more of the same data, delete it; "
                "otherwise put each table in a file of its own"
            )
        if len(set(words)) == len(words) >= max(2, len(places)) and all(map(is_word, words)):
            header = row if is_set_apart or row > first else header
    return True
