"""The elementary functions on floats, from + − × ÷ alone, each with a bound on its relative error.

Most take a value at a nearby node from a table, and correct it by a short series. Arb computes the tables
once, to the nearest float. The distance to a node is exact, as nodes are multiples of a power of 2.

Errors are counted in units of U = 2^-53, to first order; `rounding.outward` allows for the rest. A rounding
or a table's entry costs 1. A polynomial whose later terms add up to under 2% of its first costs 1.2, with its
remainder. Each kernel maps NaN to NaN. Where one clips its argument at a tail, its value is below FLOOR.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from flint import arb

from symcurv.intervals.rounding import Floats
from symcurv.precision import WorkingPrecision

_TAIL = 700.0  # exp(-700) is below FLOOR
TURN = 1024  # steps in a full turn


@dataclass(frozen=True)
class Kernel:
    values: Callable[[Floats], Floats]  # on an array of at least one axis, which it does not change
    error: float


def _with_error(error: float) -> Callable[[Callable[[Floats], Floats]], Kernel]:
    return lambda values: Kernel(values, error)


def _table(function: Callable[[arb], arb], nodes: range, step: float) -> Callable[[Floats], Floats]:
    """Looks up function(k step) by k's place in `nodes`. The place of a NaN may be anything."""

    @cache
    def entries() -> Floats:
        with WorkingPrecision(128):
            return np.array([float(function(arb(k * step))) for k in nodes])

    return lambda places: entries().take(places, mode="clip")


def _clipped(x: Floats, low: float, high: float) -> Floats:
    clipped = np.maximum(x, low)
    return np.minimum(clipped, high, out=clipped)


def _nearest_node(steps: Floats, first: int = 0) -> tuple[Floats, Floats]:
    """The place of the nearest integer, counted from `first`, and the distance to it. `steps` is used up."""
    nearest = np.rint(steps)
    steps -= nearest
    places = nearest.astype(np.int64)
    if first:
        places -= first
    return places, steps


def _horner(coefficients: Sequence[float], x: Floats) -> Floats:
    total = x * coefficients[-1]
    for coefficient in coefficients[-2:0:-1]:
        total += coefficient
        total *= x
    total += coefficients[0]
    return total


def _odd(coefficients: Sequence[float], x: Floats) -> Floats:
    """x times a polynomial in x². It costs 2.2."""
    total = _horner(coefficients, x * x)
    total *= x
    return total


_EXP_WHOLE, _EXP_PART = _table(arb.exp, range(-700, 711), 1), _table(arb.exp, range(4096), 2**-12)
_EXP_SERIES = [2.0 ** (-12 * n) / math.factorial(n) for n in range(4)]


@_with_error(6)
def exp(x: Floats) -> Floats:
    """exp(i) exp(j/4096) exp(r), with |r| ≤ 2^-13. The cubic leaves r⁴/24 < 0.1 U. In all, 2 + 1.2 + 2."""
    steps = _clipped(x, -_TAIL, 710.0)
    steps *= 4096
    places, rest = _nearest_node(steps, -700 * 4096)
    value = _horner(_EXP_SERIES, rest)
    value *= _EXP_PART(places & 4095)
    value *= _EXP_WHOLE(places >> 12)
    return value


@_with_error(8)
def logistic(x: Floats) -> Floats:
    return 1 / (1 + exp.values(np.minimum(-x, _TAIL)))


@_with_error(10)
def logistic_slope(size: Floats) -> Floats:
    """For x ≥ 0. e/(1 + e)² is no more sensitive than e, so it costs 6 + 2 + 1 + 1."""
    small = exp.values(-size)
    return small / np.square(1 + small)


@_with_error(15)
def cosh(x: Floats) -> Floats:
    """Through h = exp(|x|/2), which overflows no sooner than cosh does. It costs 2 × 6 + 2 + 1."""
    root = exp.values(0.5 * abs(x))
    return 0.5 * root * root + 0.5 / root / root


_TANH = _table(arb.tanh, range(-20 * 256, 20 * 256 + 1), 2**-8)
_TANH_SERIES = [2.0**-8, -(2.0**-24) / 3, 2.0**-39 / 15]


@_with_error(8)
def tanh(x: Floats) -> Floats:
    """(T + t)/(1 + Tt), where t = tanh r and |r| ≤ 2^-9. The series leaves 17r⁶/315 < 0.1 U.

    Unless T is 0, |t| ≤ 0.501 |T|, so the numerator costs 2.01 × 1 + 1.01 × 2.2 + 1, and the rest 2.1. Past
    20, tanh is within 0.1 U of 1.
    """
    steps = _clipped(x, -20.0, 20.0)
    steps *= 256
    places, rest = _nearest_node(steps, -20 * 256)
    node, near = _TANH(places), _odd(_TANH_SERIES, rest)
    return (node + near) / (1 + node * near)


@_with_error(24)
def sinh(x: Floats) -> Floats:
    return tanh.values(x) * cosh.values(x)


_ATANH_SERIES = [2 / (2 * n + 1) for n in range(17)]  # of 2 atanh s = log((1 + s)/(1 - s))
_LOG_2 = float.fromhex("0x1.62e42fefa39efp-1")


@_with_error(10)
def log(x: Floats) -> Floats:
    """For finite x > 0: k log 2 + 2 atanh s, where x = 2^k m, s = (m - 1)/(m + 1) and s² < 0.03.

    m - 1 is exact. Eleven terms leave s²²/23 < 0.01 U, so log m costs 2.1 + 2.2. The two terms are at most
    2.01 and 1.01 times their sum, so it costs 2.01 × 2 + 1.01 × 4.3 + 1.
    """
    mantissa, exponent = np.frexp(x)
    is_low = mantissa < 0.7071
    mantissa += mantissa * is_low
    return (exponent - is_low) * _LOG_2 + _odd(_ATANH_SERIES[:11], (mantissa - 1) / (mantissa + 1))


@_with_error(13)
def softplus(x: Floats) -> Floats:
    """max(x, 0) + 2 atanh s, where s = e/(2 + e) ≤ 1/3 and e = exp(-|x|).

    s costs 8, which atanh magnifies by at most 1.09. Seventeen terms cost 2.5, and leave s³⁴/31 < 0.02 U.
    """
    small = exp.values(-abs(x))
    return np.maximum(x, 0.0) + _odd(_ATANH_SERIES, small / (2 + small))


_ATAN = _table(arb.atan, range(65), 2**-6)
_ATAN_SERIES = [1, -1 / 3, 1 / 5, -1 / 7]


@_with_error(13)
def atan(x: Floats) -> Floats:
    """With y = min(|x|, 1/|x|) near the node c, atan y = atan c + atan t, for t = (y - c)/(1 + yc).

    t costs 3, and |t| ≤ 2^-7, so four terms leave t⁸/9 < 0.02 U. The two terms are at most 2.01 and 1.01
    times their sum, which so costs 2.01 + 1.01 × 5.2 + 1, and 1 for y. Taking it from π/2 costs 3 more.
    """
    size = abs(x)
    y = np.minimum(size, 1 / size)
    places, rest = _nearest_node(64 * y)
    angle = _ATAN(places) + _odd(_ATAN_SERIES, rest / (64 + y * places))
    return np.copysign(np.where(size > 1, math.pi / 2 - angle, angle), x)


_SINE = _table(arb.sin_pi, range(TURN), 2 / TURN)


def _wave(shift: int) -> Kernel:
    @_with_error(14)
    def wave(steps: Floats) -> Floats:
        """sin(2π(steps + shift)/TURN), for |steps| ≤ 2^62, as S cos r + C sin r, with |r| ≤ π/TURN.

        Three terms of each series leave r⁶/720 < 0.02 U. r costs 2, so the products cost 3.2 and 6.2. They
        are at most 2.01 and 1.01 times their sum, as S is exactly 0 at the zeros.
        """
        places, rest = _nearest_node(_clipped(steps, -(2.0**62), 2.0**62), -shift)
        rest *= 2 * math.pi / TURN
        sine, cosine = _SINE(places & (TURN - 1)), _SINE((places + TURN // 4) & (TURN - 1))
        return sine * _horner([1, -1 / 2, 1 / 24], rest * rest) + cosine * _odd([1, -1 / 6, 1 / 120], rest)

    return wave


sin_of_steps, cos_of_steps = _wave(0), _wave(TURN // 4)

_LAST_ERF = 26.375  # erfc is below FLOOR there
_ERF_NODES = range(int(_LAST_ERF * 128) + 1)
_ERF, _ERFC = _table(arb.erf, _ERF_NODES, 2**-7), _table(arb.erfc, _ERF_NODES, 2**-7)
_ERF_SLOPE = _table(lambda c: 2 * (-c * c).exp() / arb.pi().sqrt(), _ERF_NODES, 2**-7)


def _erf_from_node(x: Floats) -> tuple[Floats, Floats]:
    """The node c nearest |x| = c + r, and erf(c + r) - erf(c) = erf'(c) r ∫₀¹ exp(pz + qz²) dz. It costs 7.

    Here p = -2cr and q = -r², and the integrand's coefficients obey (n + 1)aₙ₊₁ = p aₙ + 2q aₙ₋₁. Since
    |p| < 0.21 and |q| ≤ 2^-16, Cauchy's bound on |z| = 32 gives |aₙ| < 900/32ⁿ, and 13 terms leave under
    0.02 U. Those after the first add up to under 0.12, and the integral is over 0.9, so it costs under 4.
    """
    places, rest = _nearest_node(128 * np.minimum(abs(x), _LAST_ERF))
    r = rest / 128
    p, twice_q = r * places / -64, -2 * r * r
    before, term, tail = 1.0, p, p / 2
    for n in range(2, 13):
        before, term = term, (p * term + twice_q * before) / n
        tail += term / (n + 1)
    return places, _ERF_SLOPE(places) * (r * (1 + tail))


@_with_error(11)
def erf(x: Floats) -> Floats:
    """The two terms are at most 2.01 and 1.01 times their sum."""
    places, rise = _erf_from_node(x)
    return np.copysign(_ERF(places) + rise, x)


@_with_error(6)
def erfc(x: Floats) -> Floats:
    """The two terms are at most 1.24 and 0.24 times their difference. Taking it from 2 costs 1 more."""
    places, rise = _erf_from_node(x)
    tail = _ERFC(places) - rise
    return np.where(x < 0, 2 - tail, tail)
