"""The ranges of the table's functions on intervals, over the points where each is defined.

A monotone function takes its range from the ends, so it is tight however wide the interval is.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from flint import arb

from symcurv.intervals import kernels
from symcurv.intervals.interval import Interval
from symcurv.intervals.kernels import TURN, Kernel
from symcurv.intervals.rounding import DOWN, LARGEST, UP, Floats, greatest, least, outward, silently
from symcurv.precision import WorkingPrecision

_NONNEGATIVE = Interval(0.0, math.inf)


@silently
def _between(kernel: Kernel, lowest: Floats, highest: Floats) -> Interval:
    """The range of a function that is least at one of these arguments, and greatest at the other."""
    lo, hi = kernel.values(np.array((lowest, highest)))
    return Interval(*outward(lo, hi, kernel.error))


def _within(u: Interval, low: float, high: float) -> Interval:
    return Interval(np.maximum(u.lo, low), np.minimum(u.hi, high))


def exp(u: Interval) -> Interval:
    return _between(kernels.exp, u.lo, u.hi)


def log(u: Interval) -> Interval:
    if least(u.lo) > 0 and greatest(u.hi) < math.inf:
        return _between(kernels.log, u.lo, u.hi)
    inside = _between(kernels.log, np.maximum(u.lo, math.ulp(0.0)), np.minimum(u.hi, LARGEST))
    lo, hi = np.where(u.lo > 0, inside.lo, -math.inf), np.where(u.hi < math.inf, inside.hi, math.inf)
    return Interval(lo, hi).emptied(~(u.hi > 0))


@silently
def sqrt(u: Interval) -> Interval:
    hi = np.sqrt(u.hi) * UP
    return Interval(np.minimum(np.sqrt(np.maximum(u.lo, 0.0)) * DOWN, hi), hi)  # the minimum passes NaN on


@cache
def _steps_per_radian() -> Interval:
    with WorkingPrecision(128):
        return Interval.around(TURN / (2 * arb.pi()))


@silently
def _wave(kernel: Kernel, crest: int, u: Interval) -> Interval:
    """The angle is enclosed in steps, of which a turn has a whole number. Reducing it is then exact."""
    steps = u * _steps_per_radian()
    first, last = kernel.values(np.array((steps.lo, steps.hi)))
    lo, hi = outward(np.minimum(first, last), np.maximum(first, last), kernel.error)

    def may_pass(place: int) -> Floats:
        """Rounding is monotone, so it moves no end past a whole turn."""
        return np.ceil((steps.lo - place) / TURN) <= np.floor((steps.hi - place) / TURN)

    lo, hi = np.where(may_pass(crest + TURN // 2), -1.0, lo), np.where(may_pass(crest), 1.0, hi)
    return _within(Interval(lo, hi), -1, 1)


def sin(u: Interval) -> Interval:
    return _wave(kernels.sin_of_steps, TURN // 4, u)


def cos(u: Interval) -> Interval:
    return _wave(kernels.cos_of_steps, 0, u)


def tan(u: Interval) -> Interval:
    ends = Interval.point(np.clip((u.lo, u.hi), -LARGEST, LARGEST))
    values, has_no_pole = sin(ends) / cos(ends), cos(u) != 0
    return np.where(
        has_no_pole | u.is_nan, Interval(values.lo[0], values.hi[1]), Interval(-math.inf, math.inf)
    )  # type: ignore[return-value]


def atan(u: Interval) -> Interval:
    return _between(kernels.atan, u.lo, u.hi)


def sinh(u: Interval) -> Interval:
    return _between(kernels.sinh, u.lo, u.hi)


def cosh(u: Interval) -> Interval:
    return _within(_between(kernels.cosh, u.mig, u.mag), 1, math.inf)


def tanh(u: Interval) -> Interval:
    return _within(_between(kernels.tanh, u.lo, u.hi), -1, 1)


@silently
def arsinh(u: Interval) -> Interval:
    ends = np.array((u.lo, u.hi))
    sizes = Interval(np.minimum(abs(ends), LARGEST), abs(ends))
    values = log(sizes + sqrt(1 + sizes.square()))
    signed: Any = np.where(ends < 0, -values, values)
    return Interval(signed.lo[0], signed.hi[1])


def erf(u: Interval) -> Interval:
    return _within(_between(kernels.erf, u.lo, u.hi), -1, 1)


def erfc(u: Interval) -> Interval:
    return _within(_between(kernels.erfc, u.hi, u.lo), 0, 2)


def logistic(u: Interval) -> Interval:
    return _within(_between(kernels.logistic, u.lo, u.hi), 0, 1)


def softplus(u: Interval) -> Interval:
    return _between(kernels.softplus, u.lo, u.hi)


def logistic_slope(u: Interval) -> Interval:
    return _between(kernels.logistic_slope, u.mag, u.mig)


def tanh_slope(u: Interval) -> Interval:
    return 4 * logistic_slope(2 * u)


def power(base: Interval, exponent: Interval) -> Interval:
    """Where the base reaches 0 from above, the limit of exp(e log b) covers the value there."""
    values = exp(exponent * log(base))
    if least(base.hi) > 0:
        return values
    return values.hull(np.where((base.hi == 0) & (exponent.hi > 0), 0.0, np.nan))


def row_power(base: Interval, parity: Interval, exponent: Interval) -> Interval:
    values = power(base, exponent)
    if not least(base.lo) >= 0:
        mirrored = parity * power(-base & _NONNEGATIVE, exponent)
        values = values.hull(mirrored.emptied((base.lo >= 0) | (parity == 0)))
    return values.emptied(parity.is_nan)


@silently
def parity(top: Interval, bottom: Interval) -> Interval:
    """IEEE's remainder is exact, so it settles two points. Otherwise a whole ratio stays in doubt."""
    ratio = top / bottom
    undecided = 1.0 * (np.ceil(ratio.lo) <= np.floor(ratio.hi))
    are_points = (top.lo == top.hi) & (bottom.lo == bottom.hi)
    rest = abs(np.fmod(top.lo, 2 * bottom.lo))
    sign = 1.0 * (rest == 0) - 1.0 * (rest == abs(bottom.lo))
    return _cases(np.where(are_points, sign, -undecided), np.where(are_points, sign, undecided), ratio)


def maximum(a: Interval, b: Interval) -> Interval:
    return Interval(np.maximum(a.lo, b.lo), np.maximum(a.hi, b.hi))


def step(u: Interval, gap: Interval) -> Interval:
    return _cases(u.lo > 0, u.hi > 0, u).emptied(gap.is_nan)


def is_zero(g: Interval) -> Interval:
    return _cases(g == 0, ~(g != 0), g)


def is_positive(u: Interval) -> Interval:
    return _cases(u > 0, ~(u < 0), u)


def zero_power(g: Interval, exponent: Interval) -> Interval:
    may_be_one, may_be_zero = ~(g == 0), ~(g != 0) & (exponent.hi > 0)
    return _cases(~may_be_zero, may_be_one, g).emptied(exponent.is_nan | ~(may_be_one | may_be_zero))


def _cases(lo: Floats, hi: Floats, operand: Interval) -> Interval:
    return Interval(lo, hi).emptied(operand.is_nan)
