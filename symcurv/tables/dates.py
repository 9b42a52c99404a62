"""ISO 8601 dates as days since the earliest, and times of day as seconds since the earliest, exactly."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from fractions import Fraction
from itertools import pairwise

from symcurv.tables.cells import Column, is_missing, is_number

_TIME = r"[0-9]{1,2}:[0-9]{2}(:[0-9]{2}([.,][0-9]{1,9})?)?"
_DATE = re.compile(rf"[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}([T ]{_TIME} ?(Z|[-+][0-9]{{2}}(:?[0-9]{{2}})?)?)?")
_CLOCK = re.compile(_TIME)
_DAY, _SECOND, _TICK = timedelta(days=1), timedelta(seconds=1), timedelta.resolution

Elapsed = list[Fraction | int | str]  # with "" for a missing value


def is_value(cell: str) -> bool:
    """A number, a date or a time."""
    return is_number(cell) or _kind_of(cell) is not None


def holds_dates(column: Column) -> bool:
    return _kind(column) is not None


def _kind_of(cell: str) -> re.Pattern[str] | None:
    return next((kind for kind in (_DATE, _CLOCK) if kind.fullmatch(cell.strip())), None)


def _kind(column: Column) -> re.Pattern[str] | None:
    return _kind_of(next((cell for cell in column.cells if not is_missing(cell)), ""))


def read_dates(columns: Sequence[Column]) -> tuple[dict[str, Elapsed], list[str]]:
    """By name, and with notes. Columns of one kind share their origin, so that differences are right."""
    elapsed, notes = {}, []
    for kind, unit, word in (_DATE, _DAY, "days"), (_CLOCK, _SECOND, "seconds"):
        if moments := [(column, _moments(column, kind)) for column in columns if _kind(column) is kind]:
            origin, text = _earliest(moments)
            for column, each in moments:
                elapsed[column.name] = ["" if at is None else _ratio(at - origin, unit) for at in each]
                notes.append(f"{column.title} is read as {word} since {text}.")
    return elapsed, notes


def _moments(column: Column, kind: re.Pattern[str]) -> list[datetime | None]:
    moments = [None if is_missing(cell) else _moment(column, k, kind) for k, cell in enumerate(column.cells)]
    known = ((k, at) for k, at in enumerate(moments) if at and kind is _CLOCK)
    for (_, before), (k, after) in pairwise(known):
        if abs(after - before) > _DAY / 2:
            raise column.error(k, "may be on another day than the time above it. Add the dates")
    return moments


def _moment(column: Column, index: int, kind: re.Pattern[str]) -> datetime:
    text = column.cells[index].strip()
    if not kind.fullmatch(text):
        raise column.error(index, f"is not a {'date' if kind is _DATE else 'time'} like the column's first")
    if kind is _CLOCK and text.count(":") == 1:
        raise column.error(index, "may be hours and minutes, or minutes and seconds. Write it as h:mm:ss")
    try:
        text = text if kind is _DATE else f"2000-01-01 {text}"
        return datetime.fromisoformat(text[:11] + "0" * (text[12:13] == ":") + text[11:].replace(" ", ""))
    except ValueError as error:
        raise column.error(index, f"is no date or time: {error}") from None


def _earliest(moments: list[tuple[Column, list[datetime | None]]]) -> tuple[datetime, str]:
    known = [(at, column, k) for column, each in moments for k, at in enumerate(each) if at]
    for at, column, k in known:
        if (at.tzinfo is None) != (known[0][0].tzinfo is None):
            raise column.error(k, "cannot be compared with the others: give every time a zone, or none")
    origin, column, k = min(known, key=lambda entry: entry[0])
    return origin, column.cells[k].strip()


def _ratio(span: timedelta, unit: timedelta) -> Fraction | int:
    return Fraction(span // _TICK, unit // _TICK) if span % unit else span // unit
