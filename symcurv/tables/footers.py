"""Where a table ends before its file does: at an end marker, a footer or another table.

Taking a remark among the data for the end would drop the rows below it. So rows like the data may follow only
under what is plainly a new header. Two words may as well be a remark, so rows of the same width are more of
the table if they carry on one of its columns, or if the table has no header itself.
"""

from collections.abc import Mapping, Sequence

from symcurv.errors import InputError
from symcurv.tables.cells import is_missing, is_number, is_ordered, is_word, rough_values
from symcurv.tables.dates import is_value
from symcurv.tables.layout import SAMPLE_ROWS, Table, cells_of, folded


def is_prose(cells: list[str], places: Sequence[int]) -> bool:
    """Whether a row is text, and no damaged row of data. `Checksum, 7` is text; `7, ERROR` is not."""
    used = [cells[k] for k in places if k < len(cells)]
    if 0 in places and is_word(cells[0]):
        return True
    return all(is_word(cell) for cell in used if not is_missing(cell)) and any(map(is_word, used or cells))


def resumption(table: Table, first: int, above: Mapping[int, list[str]]) -> int | None:
    """The row at which the table goes on below this row of text, if it does. `above` has its columns."""
    is_set_apart, header = not table.lines.text(first - 1).strip(table.separator + " \n"), None
    places = [*above]
    for row, line in enumerate(table.lines.each(first), first):
        cells = cells_of(line, table.separator)
        is_short = len(cells) < len(table.names)
        if (is_short or table.fits(cells)) and all(k < len(cells) and is_value(cells[k]) for k in places):
            goes_on = not table.has_header or any(_goes_on(above[k], cells[k]) for k in places)
            return row if header is None or (goes_on and table.fits(cells)) else None
        words = [*filter(None, cells)]
        if table.has_header and {folded(table.names[k]) for k in places} <= set(map(folded, words)):
            raise InputError(
                f"row {row} repeats the header. If the rows below it are more of the same data, delete it; "
                "otherwise put each table in a file of its own"
            )
        if len(set(words)) == len(words) >= max(2, len(places)) and all(map(is_word, words)):
            header = row if is_set_apart or row > first else header
    return None


def _goes_on(column: list[str], cell: str) -> bool:
    """Whether the cell lies past an ordered column's end, by no more than its span; or is a later date."""
    if not is_number(cell):
        return is_value(column[-1]) and not is_number(column[-1]) and column[-1] < cell
    values = rough_values([column[0], *column[1:][-SAMPLE_ROWS:], cell])
    return (
        len(values) > 1
        and is_ordered(values)
        and 0 < abs(values[-1] - values[-2]) <= abs(values[-2] - values[0])
    )
