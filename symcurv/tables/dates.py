"""ISO 8601 dates as days since the earliest, and times of day as seconds since the earliest, exactly."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from symcurv.tables.cells import Column, is_missing, is_number

_TIME = r"[0-9]{1,3}:[0-9]{2}(:[0-9]{2}([.,][0-9]{1,9})?)?"
_DATE = re.compile(rf"[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}([T ]{_TIME} ?(Z|[-+][0-9]{{2}}(:?[0-9]{{2}})?)?)?")
_CLOCK = re.compile(_TIME)
_FRACTION = re.compile(r"[.,]([0-9]+)")
_IDLE_ZEROS = re.compile(r"([T ]00:00:00)?([.,]0+)?$")  # NumPy writes even a date with them
_SECOND = 10**9  # in nanoseconds, which a datetime would drop
_DAY = 86_400 * _SECOND
_EPOCH = datetime(2000, 1, 1)

Elapsed = list[Fraction | int | str]  # with "" for a missing value


class _Moment(NamedTuple):
    nanoseconds: int
    has_zone: bool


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
                if kind is _CLOCK:
                    _refuse_another_day(column, each, columns)
                elapsed[column.name] = [_ratio(at.nanoseconds - origin, unit) if at else "" for at in each]
                notes.append(f"{column.title} is read as {word} since {text}.")
    return elapsed, notes


def _moments(column: Column, kind: re.Pattern[str]) -> list[_Moment | None]:
    return [None if is_missing(cell) else _moment(column, k, kind) for k, cell in enumerate(column.cells)]


def _refuse_another_day(column: Column, moments: list[_Moment | None], columns: Sequence[Column]) -> None:
    """At a long jump, or at a single fall to below the start. Hours past 23 show that it is no clock."""
    skipped = {k for other in columns for k, cell in enumerate(other.cells) if is_missing(cell)}
    times = {k: at.nanoseconds for k, at in enumerate(moments) if at and k not in skipped}
    steps = {k: times[k] - times[above] for above, k in pairwise(times)}
    falls = [k for k, step in steps.items() if step < 0]
    jumps = [k for k, step in steps.items() if abs(step) > _DAY // 2]
    jumps += falls * (len(falls) == 1 and sum(steps.values()) < 0)
    if jumps and max(times.values()) < _DAY:
        raise column.error(
            min(jumps), "may be on another day than the time above it. Add the dates, with hours from 0 to 23"
        )


def _moment(column: Column, index: int, kind: re.Pattern[str]) -> _Moment:
    text = column.cells[index].strip()
    if not kind.fullmatch(text):
        raise column.error(index, f"is not a {'date' if kind is _DATE else 'time'} like the column's first")
    if kind is _CLOCK and text.count(":") == 1:
        raise column.error(index, "may be hours and minutes, or minutes and seconds. Write it as h:mm:ss")
    days, fraction = 0, _FRACTION.search(text)
    if kind is _CLOCK:
        hours, _, rest = text.partition(":")
        days, text = int(hours) // 24, f"{_EPOCH.date()} {int(hours) % 24}:{rest}"
    try:
        at = datetime.fromisoformat(text[:11] + "0" * (text[12:13] == ":") + text[11:].replace(" ", ""))
    except ValueError as error:
        raise column.error(index, f"is no date or time: {error}") from None
    seconds = (at - (_EPOCH.replace(tzinfo=UTC) if at.tzinfo else _EPOCH)) // timedelta(seconds=1)
    within = int(fraction[1].ljust(9, "0")) if fraction else 0
    return _Moment(days * _DAY + seconds * _SECOND + within, at.tzinfo is not None)


def _earliest(moments: list[tuple[Column, list[_Moment | None]]]) -> tuple[int, str]:
    known = [(at, column, k) for column, each in moments for k, at in enumerate(each) if at]
    for at, column, k in known:
        if at.has_zone != known[0][0].has_zone:
            raise column.error(k, "cannot be compared with the others: give every time a zone, or none")
    origin, column, k = min(known, key=lambda entry: entry[0])
    return origin.nanoseconds, _IDLE_ZEROS.sub("", column.cells[k].strip())


def _ratio(span: int, unit: int) -> Fraction | int:
    return Fraction(span, unit) if span % unit else span // unit
