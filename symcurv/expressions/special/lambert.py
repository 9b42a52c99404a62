"""The principal branch of Lambert's W, the inverse of w exp(w), for u > -1/e."""

import math

import mpmath
import numpy as np
import sympy
from flint import arb

from symcurv.expressions.domains import POSITIVE, Condition, where
from symcurv.expressions.entries import Function
from symcurv.expressions.special.common import from_scipy
from symcurv.expressions.trees import call
from symcurv.intervals import Interval, elementary
from symcurv.intervals.by_balls import at_ends

_scipy_lambertw = from_scipy("lambertw")
_ONE = Interval(1.0, 1.0)


def _interval_past_branch(u: Interval) -> Interval:
    return u + elementary.exp(-_ONE)


def _interval_lambertw(u: Interval) -> Interval:
    """It rises from -1 at the branch point."""
    least, greatest = (at_ends(arb.lambertw, Interval(end, end)) for end in (u.lo, u.hi))
    return Interval(np.maximum(least.lo, -1), greatest.hi).emptied(_interval_past_branch(u) <= 0)


LAMBERTW = Function(
    "lambertw",
    domain=where(Condition(POSITIVE, through="past_branch")),
    # The usual W/(u(1 + W)) is 0/0 at u = 0.
    differential=lambda u, du: call("exp", -call("lambertw", u)) / (1 + call("lambertw", u)) * du,
    exact=sympy.LambertW,
    float64=lambda u: _scipy_lambertw(u, 0, 1e-15).real,
    precise=lambda u: mpmath.lambertw(u).real,
    ball=arb.lambertw,
    interval=_interval_lambertw,
)
PAST_BRANCH = Function(
    "past_branch",
    differential=lambda u, du: du,
    exact=lambda u: u + sympy.exp(-1),
    float64=lambda u: u + math.exp(-1),
    precise=lambda u: u + mpmath.exp(-1),
    ball=lambda u: u + arb(-1).exp(),
    interval=_interval_past_branch,
)
