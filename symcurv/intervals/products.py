"""Products of interval matrices through BLAS, in midpoint-radius form.

With a = m ± r and b = n ± s, |ab - mn| ≤ |m|s + r|b|. BLAS adds at most γ|m||n|, in whatever order it sums,
with or without fused operations. So three products of floats enclose one of intervals, at most 1.5 times as
wide as need be (Rump, Fast and parallel interval arithmetic, 1999). A Strassen-like BLAS would break the
bound.
"""

import math

import numpy as np

from symcurv.intervals.rounding import (
    FLOOR,
    LARGEST,
    Ends,
    Floats,
    U,
    greatest,
    least,
    midpoint,
    radius,
    silently,
    sum_error,
)


@silently
def matmul(al: Floats, ah: Floats, bl: Floats, bh: Floats) -> Ends:
    terms = al.shape[-1]
    error = sum_error(terms)
    if least(al) >= 0 and least(bl) >= 0 and greatest(ah) + greatest(bh) < math.inf:  # the ends are tight
        lo = np.minimum(al @ bl, LARGEST) * (1 - 2 * error) - FLOOR
        return np.maximum(lo, 0.0), (ah @ bh) * (1 + 2 * error) + FLOOR
    m, n = midpoint(al, ah), midpoint(bl, bh)
    r, s = radius(al, ah, m), radius(bl, bh, n)
    centre = m @ n
    spread = abs(n) + s / error  # γ is taken out, since γ|n| could underflow
    distance = error * (abs(m) @ spread) + r @ np.maximum(-bl, bh)
    distance += 2 * U * abs(centre) + FLOOR  # for the rounding of the ends, and for every underflow
    distance *= 1 + sum_error(terms + 8)
    lo, hi = centre - distance, centre + distance
    # The factors are looked at too, since BLAS may skip 0 × NaN.
    if all(greatest(part) < math.inf for part in (r, spread, distance)):
        return lo, hi
    is_bounded = np.isfinite(distance) & ~_reaches(~np.isfinite(r), ~np.isfinite(spread))
    beyond = np.where(_reaches(np.isnan(al), np.isnan(bl)), np.nan, math.inf)
    return np.where(is_bounded, lo, -beyond), np.where(is_bounded, hi, beyond)


def _reaches(left: Floats, right: Floats) -> Floats:
    """The entries of a product that a flagged entry of either factor goes into."""
    return left.any(axis=-1, keepdims=True) | right.any(axis=-2, keepdims=True)
