"""An array of intervals, which stands in for a NumPy array in the code of a model."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from flint import arb
from numpy.typing import NDArray

from symcurv.intervals import products, rounding
from symcurv.intervals.rounding import LARGEST, Ends, Floats, silently

_RUN = 64  # terms that are summed at a time. The bound on the error grows with their number
_FEW_TERMS = 3  # in a matrix product, up to which BLAS saves nothing


def _moving(name: str) -> Callable[..., Interval]:
    """A method of arrays that only moves entries."""

    def method(self: Interval, *arguments: Any, **options: Any) -> Interval:
        return self.rearranged(lambda end: getattr(end, name)(*arguments, **options))

    return method


class Interval:
    """The reals from `lo` to `hi`, entry by entry. An infinite end is no bound, and NaN is the empty set.

    A plain number or array that meets an interval stands for its binary value, exactly. A comparison is True
    only if it holds at every point. NumPy refuses whatever is not rounded outward here.
    """

    __slots__ = ("hi", "lo")
    dtype = np.dtype(object)  # to NumPy's users it is a number like Arb's, and no float

    def __init__(self, lo: Floats, hi: Floats) -> None:
        self.lo: Floats = np.asarray(lo, np.float64)
        self.hi: Floats = np.array(hi, np.float64) if hi is lo else np.asarray(hi, np.float64)
        if self.lo.shape != self.hi.shape:
            self.lo, self.hi = (end.copy() for end in np.broadcast_arrays(self.lo, self.hi))

    @staticmethod
    def point(values: Floats) -> Interval:
        lo, hi = _ends(values)
        return Interval(np.array(lo), np.array(hi))

    @staticmethod
    def around(balls: Any) -> Interval:
        """From a ball or an array of them. One that is not finite becomes NaN."""
        balls = np.asarray(balls, dtype=object)
        ends = np.array([*map(_ends_of_ball, balls.flat)]).reshape(-1, 2).T.copy()
        return Interval(*ends.reshape(2, *balls.shape))

    def balls(self) -> Any:
        """An array of balls that contain them. An unbounded one is not finite."""
        centres, radii = self.mid.ravel().tolist(), self.rad.ravel().tolist()
        return np.fromiter(map(arb, centres, radii), object, self.size).reshape(self.shape)

    @property
    @silently
    def mid(self) -> Floats:
        """A finite point near the middle."""
        return rounding.midpoint(np.maximum(self.lo, -LARGEST), np.minimum(self.hi, LARGEST))

    @property
    @silently
    def rad(self) -> Floats:
        """No point is farther from `mid`."""
        return rounding.radius(self.lo, self.hi, self.mid)

    @property
    def mag(self) -> Floats:
        """The greatest absolute value."""
        return np.maximum(-self.lo, self.hi)

    @property
    def mig(self) -> Floats:
        """The least absolute value."""
        return np.maximum(np.maximum(self.lo, -self.hi), 0.0)

    @property
    def is_nan(self) -> Any:
        return np.isnan(self.lo)

    @property
    def is_finite(self) -> Any:
        return np.isfinite(self.lo) & np.isfinite(self.hi)

    def emptied(self, where: Any) -> Interval:
        return Interval(*rounding.emptied(self.lo, self.hi, np.asarray(where)))

    def hull(self, other: Any) -> Interval:
        lo, hi = _ends(other)
        return Interval(np.fmin(self.lo, lo), np.fmax(self.hi, hi))

    def __and__(self, other: Any) -> Interval:
        lo, hi = _ends(other)
        lo, hi = np.maximum(self.lo, lo), np.minimum(self.hi, hi)
        return Interval(lo, hi).emptied(lo > hi)

    # Arithmetic

    def __neg__(self) -> Interval:
        return Interval(-self.hi, -self.lo)

    def __abs__(self) -> Interval:
        return Interval(self.mig, self.mag)

    def __add__(self, other: Any) -> Interval:
        return Interval(*rounding.add(self.lo, self.hi, *_ends(other)))

    def __sub__(self, other: Any) -> Interval:
        return Interval(*rounding.subtract(self.lo, self.hi, *_ends(other)))

    def __rsub__(self, other: Any) -> Interval:
        return Interval(*rounding.subtract(*_ends(other), self.lo, self.hi))

    def __mul__(self, other: Any) -> Interval:
        """An array times itself is its square: each entry stands for one unknown number."""
        return (
            self.square() if other is self else Interval(*rounding.multiply(self.lo, self.hi, *_ends(other)))
        )

    def __truediv__(self, other: Any) -> Interval:
        if type(other) is int and other == 2:
            return self * 0.5
        return self * Interval(*rounding.reciprocal(*_ends(other)))

    def __rtruediv__(self, other: Any) -> Interval:
        inverse = Interval(*rounding.reciprocal(self.lo, self.hi))
        return inverse * _interval(other)

    def square(self) -> Interval:
        return Interval(*rounding.square_of_sizes(self.mig, self.mag))

    def __pow__(self, exponent: int) -> Interval:
        """For a whole exponent of at least 1."""
        if exponent < 1 or exponent % 1:
            return NotImplemented
        if exponent == 1:
            return self
        if exponent % 2 == 0:
            return (self ** (exponent // 2)).square()
        if rounding.common_sign(self.lo, self.hi):
            return self * self ** (exponent - 1)
        ends = np.array((self.lo, self.hi))  # an odd power increases
        points = Interval(np.minimum(ends, LARGEST), np.maximum(ends, -LARGEST))
        powers = points * points ** (exponent - 1)
        return Interval(powers.lo[0], powers.hi[1])

    def sum(self, axis: int | None = None, keepdims: bool = False) -> Interval:
        if axis is None:
            return self.ravel().sum(0)
        terms = self.shape[axis]
        if terms > 2 * _RUN:
            starts = np.arange(0, terms, _RUN)
            runs = rounding.total(self.lo, self.hi, lambda end: np.add.reduceat(end, starts, axis), _RUN)
            return Interval(*runs).sum(axis, keepdims)
        return Interval(
            *rounding.total(self.lo, self.hi, lambda end: end.sum(axis, keepdims=keepdims), terms)
        )

    def __matmul__(self, other: Interval | NDArray[Any]) -> Interval:
        """Products with a vector, and those of few terms, are taken from the ends, which is tight."""
        if not isinstance(other, Interval):
            return self @ _interval(other)
        if other.ndim == 1:
            return (self * other).sum(-1)
        if self.ndim == 1:
            return (self[:, None] * other).sum(-2)
        if self.shape[-1] != other.shape[-2]:
            raise ValueError(f"cannot multiply matrices of shapes {self.shape} and {other.shape}")
        if other.shape[-1] == 1:
            return (self * other.mT).sum(-1, keepdims=True)
        if self.shape[-2] == 1 or self.shape[-1] <= _FEW_TERMS:
            return (self[..., None] * other[..., None, :, :]).sum(-2)
        return Interval(*products.matmul(self.lo, self.hi, other.lo, other.hi))

    def __rmatmul__(self, other: Any) -> Interval:
        return _interval(other) @ self

    __radd__, __rmul__ = __add__, __mul__

    def _become(self, value: Interval) -> Interval:
        self[...] = value  # it may be a view
        return self

    def __iadd__(self, other: Any) -> Interval:
        return self._become(self + other)

    def __isub__(self, other: Any) -> Interval:
        return self._become(self - other)

    def __imul__(self, other: Any) -> Interval:
        return self._become(self * other)

    def __itruediv__(self, other: Any) -> Interval:
        return self._become(self / other)

    def _add_at(self, places: Any, terms: Any) -> None:
        """`np.add.at`."""

        def summed(values: Floats) -> Floats:
            sums = np.zeros(self.shape)
            np.add.at(sums, places, values)
            return sums

        self += Interval(*rounding.total(*_ends(terms), summed, summed(1.0)))

    # Comparisons

    def __gt__(self, other: Any) -> Any:
        return self.lo > _ends(other)[1]

    def __ge__(self, other: Any) -> Any:
        return self.lo >= _ends(other)[1]

    def __lt__(self, other: Any) -> Any:
        return self.hi < _ends(other)[0]

    def __le__(self, other: Any) -> Any:
        return self.hi <= _ends(other)[0]

    def __eq__(self, other: object) -> Any:
        return (self >= other) & (self <= other)

    def __ne__(self, other: object) -> Any:
        return (self > other) | (self < other)

    __hash__ = None  # type: ignore[assignment]

    # As an array

    def rearranged(self, rearrange: Callable[[Floats], Floats]) -> Interval:
        """The same intervals after a NumPy operation that only moves entries."""
        return Interval(rearrange(self.lo), rearrange(self.hi))

    copy, ravel, repeat, reshape = map(_moving, ("copy", "ravel", "repeat", "reshape"))
    swapaxes, take, transpose, diagonal = map(_moving, ("swapaxes", "take", "transpose", "diagonal"))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.lo.shape  # type: ignore[no-any-return]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def T(self) -> Interval:
        return self.transpose()

    @property
    def mT(self) -> Interval:
        return Interval(self.lo.mT, self.hi.mT)

    @property
    def flat(self) -> Iterator[Interval]:
        return iter(self.ravel())

    def astype(self, kind: type) -> Floats:
        """The midpoints, as for an array of balls."""
        return self.mid.astype(kind)

    def __len__(self) -> int:
        return len(self.lo)

    def __iter__(self) -> Iterator[Interval]:
        return map(Interval, self.lo, self.hi)

    def __getitem__(self, index: Any) -> Interval:
        return Interval(self.lo[index], self.hi[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        self.lo[index], self.hi[index] = _ends(value)

    def __bool__(self) -> bool:
        raise TypeError("an interval is neither true nor false; compare it")

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise TypeError("intervals are no NumPy array; take their lo, hi or mid")

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, out: Any = None) -> Any:
        if ufunc is np.add and method == "at":
            return operands[0]._add_at(*operands[1:])
        if method != "__call__" or ufunc not in _OPERATORS or (out and not isinstance(out[0], Interval)):
            return NotImplemented
        result = getattr(_interval(operands[0]), _OPERATORS[ufunc])(*operands[1:])
        return out[0]._become(result) if out else result

    def __array_function__(self, function: Any, _: Any, arguments: tuple[Any, ...], options: Any) -> Any:
        if function in (np.shape, np.ndim):
            return function(self.lo)
        if function in (np.concatenate, np.stack):
            ends = zip(*map(_ends, arguments[0]), strict=True)
            return Interval(*(function(end, *arguments[1:], **options) for end in ends))
        if function is np.where:
            ends = zip(*map(_ends, arguments[1:]), strict=True)
            return Interval(*(np.where(arguments[0], *end) for end in ends))
        if function is np.einsum and len(arguments) == 2 and _only_moves(arguments[0]):
            return self.rearranged(lambda end: np.einsum(arguments[0], end))
        if function in _REARRANGEMENTS:
            return arguments[0].rearranged(lambda end: function(end, *arguments[1:], **options))
        return NotImplemented

    def __repr__(self) -> str:
        return f"Interval({self.lo.tolist()!r}, {self.hi.tolist()!r})"


_OPERATORS = {
    np.add: "__add__",
    np.subtract: "__sub__",
    np.multiply: "__mul__",
    np.divide: "__truediv__",
    np.matmul: "__matmul__",
    np.negative: "__neg__",
    np.absolute: "__abs__",
    np.greater: "__gt__",
    np.greater_equal: "__ge__",
    np.less: "__lt__",
    np.less_equal: "__le__",
}
_REARRANGEMENTS = {
    np.ascontiguousarray,
    np.atleast_1d,
    np.broadcast_to,
    np.moveaxis,
    np.ravel,
    np.swapaxes,
    np.tile,
}


def shortest(low: float, high: float) -> float:
    """The number with the fewest digits between them."""
    middle = (low + high) / 2
    rounded = (0.0, *(float(f"{middle:.{digits}e}") for digits in range(17)))
    return next(number for number in rounded if low <= number <= high)


def _only_moves(subscripts: str) -> bool:
    given, arrow, kept = subscripts.partition("->")
    return bool(arrow) and set(given) == set(kept)


def _interval(value: Any) -> Interval:
    return value if isinstance(value, Interval) else Interval(*_ends(value))


def _ends(value: Any) -> Ends:
    if isinstance(value, Interval):
        return value.lo, value.hi
    array = np.asarray(value)
    if array.dtype == np.float64:
        return array, array
    if array.dtype.kind not in "biu" or (abs(floats := array.astype(np.float64)) >= 2**53).any():
        raise TypeError(f"only float64 and small integers are exact beside an interval; got {array.dtype}")
    return floats, floats


def _ends_of_ball(ball: arb) -> tuple[float, float]:
    if not ball.is_finite():
        return math.nan, math.nan
    lo, hi = float(ball.lower()), float(ball.upper())
    return (
        lo if ball >= lo else math.nextafter(lo, -math.inf),
        hi if ball <= hi else math.nextafter(hi, math.inf),
    )
