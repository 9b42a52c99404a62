"""Sums, products and reciprocals of intervals, on the arrays of their ends, rounded outward.

An interval is a set of reals, so lo < +∞ and hi > -∞. The empty one has NaN at both ends.

IEEE 754 gives fl(x) = x(1 + δ) with |δ| ≤ U, or else signals an overflow, an underflow or an invalid
operation. Each operation has a quick form that rests on that equation, and a careful form, which takes over
when the processor signals. Both keep an exact 0, and a sign, since the domains of functions turn on them.
"""

import math
from collections.abc import Callable
from contextvars import Context, copy_context
from functools import wraps
from typing import Any, TypeVar

import numpy as np

Floats = Any  # a float64 array or scalar
Ends = tuple[Floats, Floats]
Result = TypeVar("Result")

U = 2.0**-53
UP, DOWN = 1 + 4 * U, 1 - 4 * U  # each outweighs two roundings
LARGEST = float(np.finfo(np.float64).max)
FLOOR = 2.0**-1000  # smaller results are known only roughly. It is far above any error from underflow
_SUMMABLE = 2.0**980  # no array holds enough of these for their sum to overflow
# With a longer buffer, NumPy copies a broadcast operand into it, which doubles the cost of weights × rows.
BUFFER = 256


def _context(action: Any) -> Context:
    """NumPy keeps its settings in a context variable, and entering a ready context is ten times quicker."""
    with np.errstate(all=action):
        np.setbufsize(BUFFER)
        return copy_context()


_SILENT, _SIGNALLING = _context("ignore"), _context("raise")


def silently(function: Callable[..., Result]) -> Callable[..., Result]:
    @wraps(function)
    def silent(*arguments: Any) -> Result:
        return _SILENT.copy().run(function, *arguments)

    return silent


def _either(quick: Callable[..., Ends], careful: Callable[..., Ends]) -> Callable[..., Ends]:
    def operation(*arguments: Any) -> Ends:
        try:
            return _SIGNALLING.copy().run(quick, *arguments)
        except FloatingPointError:
            return _SILENT.copy().run(careful, *arguments)

    return operation


def follows_ieee() -> bool:
    """Whether this thread rounds to nearest, underflows gradually and signals. A library can change that."""
    one, least = np.ones(16), np.full(16, math.ulp(0.0))

    def signals(a: Floats, b: float) -> bool:
        try:
            _SIGNALLING.copy().run(np.multiply, a, b)
        except FloatingPointError:
            return True
        return False

    is_nearest = (one + 1.5 * U > one) & (one + 0.5 * U == one)
    is_gradual = (least + least) * 2.0**1000 > 0
    hazards = [(least, 0.3), (one * LARGEST, 2.0), (one * math.inf, 0.0)]
    return bool((is_nearest & is_gradual).all()) and all(signals(*hazard) for hazard in hazards)


def least(values: Floats) -> Any:
    """NaN if any is."""
    return np.minimum.reduce(values, axis=None, initial=math.inf)


def greatest(values: Floats) -> Any:
    return np.maximum.reduce(values, axis=None, initial=-math.inf)


def common_sign(lo: Floats, hi: Floats) -> int:
    """1 if no interval has a negative point, -1 if none has a positive one, and otherwise 0."""
    return 1 if least(lo) >= 0 else -1 if greatest(hi) <= 0 else 0


def _widened(lo: Floats, hi: Floats, slack: float) -> Ends:
    below, above = abs(lo), abs(hi)
    below *= -slack
    below += lo
    above *= slack
    above += hi
    return below, above


def outward(lo: Floats, hi: Floats, roundings: float) -> Ends:
    """Bounds from computed ends, whose relative error is at most `roundings` × U. They may have overflowed.

    Below FLOOR, an end need only have the right sign and at least half the right size.
    """
    slack = (roundings + 2) * U  # one more for the last addition, and one for all terms in U²
    if least(lo) > FLOOR / U and greatest(lo) < math.inf:
        return lo * (1 - slack - U), hi * (1 + slack + U)  # 1 + slack is rounded too

    def margin(end: Floats) -> Floats:
        size = abs(end)
        return np.maximum(size * slack, np.minimum(size, FLOOR))

    lo, hi = np.minimum(lo, LARGEST), np.maximum(hi, -LARGEST)
    return lo - margin(lo), hi + margin(hi)


# 2U|x| is at least the gap from x to the next float. A sum that underflows is exact.
add = _either(
    lambda al, ah, bl, bh: _widened(al + bl, ah + bh, 2 * U),
    lambda al, ah, bl, bh: outward(al + bl, ah + bh, 1),
)
subtract = _either(
    lambda al, ah, bl, bh: _widened(al - bh, ah - bl, 2 * U),
    lambda al, ah, bl, bh: outward(al - bh, ah - bl, 1),
)


def _quick_product(al: Floats, ah: Floats, bl: Floats, bh: Floats) -> Ends:
    """The smaller array is widened beforehand, so that the products need no rounding of their own."""
    if al.size < bl.size:
        al, ah, bl, bh = bl, bh, al, ah
    if not bl.ndim and bl == bh and math.frexp(bl)[0] in (0, 0.5, -0.5):  # exact
        return (al * bl, ah * bl) if bl >= 0 else (ah * bl, al * bl)
    sign_a, sign_b = common_sign(al, ah), common_sign(bl, bh)
    if sign_b:
        bl, bh = (bl * DOWN, bh * UP) if sign_b > 0 else (bl * UP, bh * DOWN)
    else:
        bl, bh = _widened(bl, bh, 4 * U)
        al, ah, bl, bh, sign_a, sign_b = bl, bh, al, ah, sign_b, sign_a
    if not sign_b:
        p, q, r, s = al * bl, al * bh, ah * bl, ah * bh
        lower, upper = np.minimum, np.maximum
        return lower(lower(p, q), lower(r, s)), upper(upper(p, q), upper(r, s))
    low, high = (al, ah) if sign_b > 0 else (ah, al)
    if not sign_a:
        return np.minimum(low * bl, low * bh), np.maximum(high * bl, high * bh)
    return (low * bl, high * bh) if sign_a > 0 else (low * bh, high * bl)


def _careful_product(al: Floats, ah: Floats, bl: Floats, bh: Floats) -> Ends:
    """A corner 0 × ∞ is left out. Unless one factor is exactly 0, the other corners span its value, 0."""
    p, q, r, s = al * bl, al * bh, ah * bl, ah * bh
    lo = np.minimum(np.fmin(np.fmin(p, q), np.fmin(r, s)), LARGEST)
    hi = np.maximum(np.fmax(np.fmax(p, q), np.fmax(r, s)), -LARGEST)
    lo, hi = _widened(lo, hi, 2 * U)
    a_negative, a_positive, b_negative, b_positive = al < 0, ah > 0, bl < 0, bh > 0
    lo, hi = lo - FLOOR, hi + FLOOR
    lo = np.where((a_negative & b_positive) | (a_positive & b_negative), lo, np.fmax(lo, 0.0))
    hi = np.where((a_positive & b_positive) | (a_negative & b_negative), hi, np.fmin(hi, 0.0))
    return emptied(lo, hi, np.isnan(al) | np.isnan(bl))


multiply = _either(_quick_product, _careful_product)
square_of_sizes = _either(
    lambda lo, hi: (lo * DOWN * lo, hi * UP * hi),
    lambda lo, hi: (
        np.maximum(np.minimum(lo * lo, LARGEST) * DOWN - FLOOR, 0.0),
        hi * hi * UP + FLOOR * (hi > 0),
    ),
)


def _careful_reciprocal(lo: Floats, hi: Floats) -> Ends:
    below, above = outward(1 / hi, 1 / lo, 1)
    below = np.where((lo < 0) & (hi >= 0), -math.inf, below)
    above = np.where((lo <= 0) & (hi > 0), math.inf, above)
    return emptied(below, above, (lo == 0) & (hi == 0))


def _quick_reciprocal(lo: Floats, hi: Floats) -> Ends:
    if least(lo) > 0:
        return DOWN / hi, UP / lo
    if greatest(hi) < 0:
        return UP / hi, DOWN / lo
    return _SILENT.copy().run(_careful_reciprocal, lo, hi)


reciprocal = _either(_quick_reciprocal, _careful_reciprocal)


def sum_error(terms: Any) -> Any:
    """Times Σ|terms|, it bounds the error of a sum or a dot product in any order, and two more roundings.

    This is γ of Higham, Accuracy and Stability of Numerical Algorithms, Sec. 3.1, for up to 2^40 terms.
    """
    return (terms + 2) * (1.001 * U)


def _quick_total(lo: Floats, hi: Floats, summed: Callable[[Floats], Floats], terms: Any) -> Ends:
    error = sum_error(terms)
    return summed(lo) - error * summed(abs(lo)), summed(hi) + error * summed(abs(hi))


def _careful_total(lo: Floats, hi: Floats, summed: Callable[[Floats], Floats], terms: Any) -> Ends:
    """A sum's error is a multiple of the least float, so a bound on it survives underflow."""
    return _quick_total(np.minimum(lo, _SUMMABLE), np.maximum(hi, -_SUMMABLE), summed, terms)


total = _either(_quick_total, _careful_total)


def emptied(lo: Floats, hi: Floats, where: Any) -> Ends:
    return (np.where(where, np.nan, lo), np.where(where, np.nan, hi)) if where.any() else (lo, hi)


def midpoint(lo: Floats, hi: Floats) -> Floats:
    return 0.5 * lo + 0.5 * hi


def radius(lo: Floats, hi: Floats, centre: Floats) -> Floats:
    distance = np.maximum(centre - lo, hi - centre)
    distance *= UP
    return distance
