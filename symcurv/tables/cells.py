"""From a column's text to numbers, without rounding and without guessing.

`1,234` is 1.234 or 1234. It is read as a decimal if other cells show that the comma is the decimal mark, and
as thousands only if its own column has a cell such as `1,234.5`. In a file with decimal commas the same goes
for `1.234`. A decimal mark that the user states settles both.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import isfinite

from symcurv import limits
from symcurv.errors import InputError, quoted
from symcurv.expressions import exact


@dataclass(frozen=True)
class Column:
    """A column's cells, and their rows, counted from 1 at the top of the file as an editor counts them."""

    name: str
    cells: list[str]
    rows: Sequence[int]

    @property
    def title(self) -> str:
        return f"Column {quoted(self.name)}"

    def error(self, index: int, complaint: str) -> InputError:
        return InputError(
            f"row {self.rows[index]}, column {quoted(self.name)}: {quoted(self.cells[index])} {complaint}"
        )


MARKS = {"point": ".", "comma": ","}
_MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "missing"})
_OTHER = {".": ",", ",": "."}
_SPACES = " '’\u00a0\u2009\u202f"  # between thousands, whatever the decimal mark
_AMBIGUOUS = re.compile(r"[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_ATTEMPT = re.compile(r"(?!1/)[-+−<>~$€£.,( ]*(\d|(?i:inf|infinity)$|∞|#[A-Z/0]+[!?]$)")
_DATE_LIKE = re.compile(r"[0-9]+([-/. ])\w+\1[0-9]+")
_NUMBER = {
    mark: re.compile(
        rf"[-+−]?(?=[{mark}]?[0-9])(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{other}{_SPACES}][0-9]{{3}})+)"
        rf"(?:[{mark}][0-9]*)?(?:[eEdD][-+−]?[0-9]+)?"
    )
    for mark, other in _OTHER.items()
}
_STANDARD = {mark: str.maketrans(f"{mark}−dD", ".-ee", other + _SPACES) for mark, other in _OTHER.items()}
# Nearly every cell: too short to pass a limit or to leave float64's range, and in need of no tidying.
_ORDINARY_RUN = {
    mark: re.compile(rf"(?:[-+]?+[0-9]{{1,99}}+[{mark}]?+[0-9]{{0,99}}+(?:[eE][-+]?+[0-9]{{1,2}}+)?+\n)*+")
    for mark in _OTHER
}


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell.strip()) for pattern in _NUMBER.values())


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in _MISSING


def is_word(cell: str) -> bool:
    """Text that is no attempt at a number, as `12 mV`, `<0.1`, `inf` and `#DIV/0!` are. `1/s` is a word."""
    return not (is_missing(cell) or _ATTEMPT.match(cell.strip()))


def rough_values(cells: Iterable[str]) -> list[float]:
    """The numbers among the cells, well enough to see their order before the decimal mark is known."""
    marks = ((cell, "." if "." in cell else ",") for cell in filter(is_number, cells))
    return [float(cell.strip().translate(_STANDARD[mark])) for cell, mark in marks if cell.count(mark) < 2]


def is_ordered(values: list[float]) -> bool:
    return values in (sorted(values), sorted(values, reverse=True))


def has_decimal_points(columns: Sequence[Column], stated: str | None, separator: str) -> bool:
    """Whether these cells settle that the mark is a point, whatever digits and points other rows hold."""
    if stated or any("," in "".join(column.cells) for column in columns):
        return stated == "point"
    return separator == "," or any(map(_mark_shown, columns))


def read_numbers(columns: Sequence[Column], stated: str | None, separator: str) -> list[list[str]]:
    """Each column as decimal literals such as "-1234.5e3", with "" for a missing value."""
    if stated:
        return [_literals(column, MARKS[stated], True) for column in columns]
    if not any("," in "".join(column.cells) for column in columns):
        if separator != ",":  # where points mark thousands, commas do not separate
            _refuse_points_for_thousands(columns)
        return [_literals(column, ".", False) for column in columns]
    shown = [_mark_shown(column) for column in columns]
    usual = "," if "," in shown and "." not in shown else "."
    marks = [mark or usual for mark in shown]
    return [
        _literals(column, mark, _shows_thousands(column, mark))
        for column, mark in zip(columns, marks, strict=True)
    ]


def _mark_shown(column: Column) -> str | None:
    """The decimal mark of the first cell that can be read in only one way."""
    for cell in column.cells:
        if "," in cell or "." in cell:
            marks = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell.strip())]
            if len(marks) == 1:
                return marks[0]
    return None


def _refuse_points_for_thousands(columns: Sequence[Column]) -> None:
    """1.200 beside 900: whatever wrote three decimals would have written 900.000."""
    with_points = [column for column in columns if "." in "".join(column.cells)]
    if any(map(_mark_shown, with_points)):
        return
    for column in with_points:
        cells = [cell.strip().lstrip("-+−") for cell in column.cells]
        pointed = [k for k, cell in enumerate(cells) if _AMBIGUOUS.fullmatch(cell)]
        widest = max((len(cell.lstrip("0")) for cell in cells if cell.isdecimal()), default=0)
        padded = any(cells[k].endswith("0") for k in pointed)
        if pointed and (widest == 3 or (padded and 0 < widest < 3)):
            raise column.error(pointed[0], _ambiguous("."))


def _ambiguous(mark: str) -> str:
    return (
        f"is ambiguous: {mark!r} may mark decimals or thousands. "
        "Give the decimal mark, with --decimal point or --decimal comma"
    )


def _shows_thousands(column: Column, mark: str) -> bool:
    grouped = (cell.strip() for cell in column.cells if _OTHER[mark] in cell)
    return any(_NUMBER[mark].fullmatch(cell) and not _AMBIGUOUS.fullmatch(cell) for cell in grouped)


def _literals(column: Column, mark: str, thousands: bool) -> list[str]:
    cells = column.cells
    literals = cells.copy() if mark == "." else [cell.replace(",", ".") for cell in cells]
    for index in _unusual(cells, mark):
        try:
            literals[index] = _literal(cells[index].strip(), mark, thousands)
        except InputError as complaint:
            raise column.error(index, str(complaint)) from None
    return literals


def _unusual(cells: list[str], mark: str) -> Iterator[int]:
    """The indices of the cells that need a closer look. One match passes over each run of the others."""
    text = "\n".join([*cells, ""])
    if text.count("\n") > len(cells):
        text = "".join(cell.replace("\n", " ") + "\n" for cell in cells)
    start = index = 0
    while (run := _ORDINARY_RUN[mark].match(text, start)) and run.end() < len(text):
        index += text.count("\n", start, run.end())
        yield index
        start, index = text.index("\n", run.end()) + 1, index + 1


def _literal(cell: str, mark: str, thousands: bool) -> str:
    if is_missing(cell):
        return ""
    if len(cell) > limits.NUMBER_DIGITS:
        raise InputError(f"is longer than the limit of {limits.NUMBER_DIGITS:,} digits")
    if not is_number(cell):
        hint = ", writing a date as 2024-03-01" * bool(_DATE_LIKE.match(cell))
        raise InputError(f"is not a number. Correct it{hint}, or leave the cell empty to skip the row")
    if not _NUMBER[mark].fullmatch(cell):
        raise InputError(f"does not go with this column's decimal mark, {mark!r}. Use one mark throughout")
    if _OTHER[mark] in cell and not thousands:
        raise InputError(_ambiguous(_OTHER[mark]))
    literal = cell.translate(_STANDARD[mark])
    if not isfinite(value := float(literal)):
        raise InputError("is too large: a fit needs numbers below 1.8e308")
    if not value:  # an exponent such as -999999999 passes as a float
        try:
            exact(literal)
        except InputError as error:
            raise InputError(f"cannot be read: {error}") from None
    return literal
