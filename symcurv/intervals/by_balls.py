"""Ranges of functions that have no kernel of their own, from Arb, one entry at a time."""

import math
from collections.abc import Callable

import numpy as np
from flint import arb

from symcurv.intervals.interval import Interval
from symcurv.precision import WorkingPrecision

_BITS = 80


def by_balls(function: Callable[..., arb], *operands: Interval) -> Interval:
    """Where Arb finds no finite ball, the range is the whole line."""
    is_empty = np.logical_or.reduce(np.broadcast_arrays(*(u.is_nan for u in operands)))

    def value(*balls: arb) -> arb:
        return function(*balls) if all(map(arb.is_finite, balls)) else arb("nan")

    with WorkingPrecision(_BITS), np.errstate(all="ignore"):
        found = Interval.around(np.frompyfunc(value, len(operands), 1)(*(u.balls() for u in operands)))
    lo, hi = (np.where(found.is_nan, far, end) for far, end in ((-math.inf, found.lo), (math.inf, found.hi)))
    return Interval(lo, hi).emptied(is_empty)


def at_ends(function: Callable[[arb], arb], u: Interval) -> Interval:
    """The range of a function that is monotone on each interval."""
    return by_balls(function, Interval(u.lo, u.lo)).hull(by_balls(function, Interval(u.hi, u.hi)))
