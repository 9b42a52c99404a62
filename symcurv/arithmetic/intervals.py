"""Intervals with float64 ends, on whole arrays: rigorous like balls, far quicker, and tight on wide boxes.

There are two readings of a formula that is undefined somewhere in a box. `INTERVALS` gives NaN, as balls do,
so any other value proves the formula defined on the whole box, and any other gradient proves it smooth.
`RANGES` encloses the values at the points where it is defined, and NaN proves that there are none.

`SLOPES` is `INTERVALS`, except that across a kink a first derivative encloses those of all the pieces. The
mean value theorem holds with it. Its higher derivatives mean nothing.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from decimal import Decimal
from operator import pow as whole_power
from typing import Any, ClassVar

import numpy as np
from sympy import Expr

from symcurv.arithmetic.balls import Balls
from symcurv.arithmetic.base import Arithmetic, Array, Kernel, refuse_undefined
from symcurv.arithmetic.code import Program
from symcurv.arithmetic.data import Numbers, shortest_texts
from symcurv.errors import InputError
from symcurv.expressions.enclosures import enclosure
from symcurv.expressions.entries import Function
from symcurv.expressions.table import OPERATIONS
from symcurv.intervals import Interval
from symcurv.intervals.rounding import FLOOR, follows_ieee, outward, silently

_BALLS = Balls(128)
_SHORT = 15  # digits. Two decimals this short are never the same float


def _where_proved_inside(function: Function) -> Callable[..., Interval]:
    def value(*operands: Interval) -> Interval:
        inside = function.domain.holds(operands, lambda name, u: OPERATIONS[name].interval(u))
        result: Interval = function.interval(*operands)
        return result.emptied(~inside)

    return function.interval if function.is_total else value


_COMMON: dict[str, Callable[..., Any]] = {
    "Interval": Interval,
    "float": float,
    "integer_power": whole_power,
    "undefined": refuse_undefined,
}


class Intervals(Arithmetic):
    dtype = object
    hides_poles = True
    functions: ClassVar[Mapping[str, Callable[..., Any]]] = _COMMON | {
        name: _where_proved_inside(function) for name, function in OPERATIONS.items()
    }

    @contextmanager
    def working(self) -> Iterator[None]:
        if not follows_ieee():
            raise InputError(
                "floating point does not follow IEEE 754 in this process, so float64 proves nothing. "
                "A library built with -ffast-math, or torch.set_flush_denormal, may have changed it"
            )
        with np.errstate(all="ignore"):
            yield

    def number(self, value: object) -> Any:
        return self.array(value)

    def array(self, values: object) -> Any:
        if isinstance(values, Interval):
            return values
        if isinstance(values, Numbers):
            return values.converted(self)
        entries = values if isinstance(values, np.ndarray) else np.array(values, dtype=object)
        if entries.dtype.kind == "f" and entries.dtype != np.float64:
            entries = shortest_texts(entries)
        with suppress(ValueError, OverflowError):  # from text that is no decimal, or a huge integer
            if _are_decimals(entries):
                return _around_decimals(entries)
        with _BALLS.working():
            return Interval.around(_BALLS.array(entries))

    def asarray(self, numbers: Any) -> Any:
        return numbers if isinstance(numbers, Interval) else Interval.point(numbers)

    def empty(self, shape: tuple[int, ...]) -> Any:
        return Interval(np.empty(shape), np.empty(shape))

    def full(self, shape: tuple[int, ...], value: int) -> Any:
        return Interval(np.full(shape, float(value)), np.full(shape, float(value)))

    @property
    def one(self) -> Any:
        return self.full((), 1)

    def kernel(self, program: Program) -> Kernel:
        function = super().kernel(program)
        # An array times itself is a square, so two symbols must not share one object.
        return lambda *arguments: function(*(self.asarray(argument)[...] for argument in arguments))

    def _literal(self, constant: Expr) -> str | None:
        if not (ball := enclosure(constant)).is_finite():
            return None
        with _BALLS.working():
            ends = Interval.around(ball)
        return f"Interval(float('{float(ends.lo)!r}'), float('{float(ends.hi)!r}'))"

    def matmul(self, a: Array, b: Array) -> Any:
        return a @ b

    def inner(self, a: Array, b: Array) -> Any:
        return (a * b).sum(axis=-1)

    def export(self, result: Any) -> Any:
        return result

    def __reduce__(self) -> str:
        return "INTERVALS"


class Ranges(Intervals):
    hides_poles = False
    functions: ClassVar[Mapping[str, Callable[..., Any]]] = _COMMON | {
        name: function.interval for name, function in OPERATIONS.items()
    }

    def __reduce__(self) -> str:
        return "RANGES"


class Slopes(Intervals):
    functions: ClassVar[Mapping[str, Callable[..., Any]]] = {
        **Intervals.functions,
        "step": OPERATIONS["step"].interval,
    }

    def __reduce__(self) -> str:
        return "SLOPES"


def _are_decimals(entries: Array) -> bool:
    """Whether NumPy rounds each entry to the nearest float, if it can read it at all."""
    if entries.dtype.kind == "O":
        return set(map(type, entries.flat)) <= {int, float, np.float64, str, np.str_}
    return entries.dtype.kind in "iuUT" or entries.dtype == np.float64


@silently
def _around_decimals(entries: Array) -> Interval:
    """A float stands for the shortest decimal that prints as it, which is seldom its binary value."""
    nearest = entries.astype(np.float64)
    size = abs(nearest)
    if not np.isfinite(size).all():
        raise OverflowError
    # Multiples of 1/1024 have ten decimal places at most. So these have short decimals, or are whole.
    is_exact = np.where(
        size < 1e5, np.rint(1024 * size) == 1024 * size, (size < 2**53) & (np.rint(size) == size)
    )
    is_exact = np.asarray(is_exact)
    if entries.dtype.kind in "UTO":  # text may have more digits than a float, or underflow
        is_exact[is_exact] = [*map(_is_plain, entries[is_exact].tolist())]
    lo, hi = outward(nearest, nearest, 0)  # half a gap is at most U, which its own slack covers
    if (is_lost := (size == 0) & ~is_exact).any():
        lo, hi = lo - FLOOR * is_lost, hi + FLOOR * is_lost
    return Interval(np.where(is_exact, nearest, lo), np.where(is_exact, nearest, hi))


def _is_plain(entry: object) -> bool:
    """Whether an entry that rounds to a short decimal is that decimal."""
    if not isinstance(entry, str) or (len(entry) <= _SHORT and "e" not in entry.lower()):
        return True
    return Decimal(entry) == Decimal.from_float(float(entry))


INTERVALS, RANGES, SLOPES = Intervals(), Ranges(), Slopes()
