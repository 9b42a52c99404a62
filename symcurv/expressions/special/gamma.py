"""Γ(u), log|Γ(u)| and the derivatives ψₙ of the second, away from the poles at 0, -1, -2, ...

Libraries reach a negative argument of ψₙ by steps of 1, however far it is. So it is reflected here:

    ψₙ(u) = (-1)ⁿ ψₙ(1 - u) - πⁿ⁺¹ Pₙ(cot πu),  with P₀(c) = c and Pₙ₊₁ = -(1 + c²) Pₙ'.
"""

import math
from collections.abc import Callable
from functools import cache, partial, reduce
from typing import Any

import mpmath
import numpy as np
import sympy
from flint import acb, arb, fmpz_poly
from sympy import Expr

from symcurv.expressions.domains import NONZERO, POSITIVE, Condition, Domain, either, where
from symcurv.expressions.entries import Function
from symcurv.expressions.functions import LARGEST_BITS, safe_log
from symcurv.expressions.special.common import RealFunction, from_scipy, is_moderate
from symcurv.expressions.trees import call
from symcurv.intervals import Interval
from symcurv.intervals.by_balls import at_ends, by_balls

LARGEST_FACTORIAL = 1_000  # that is written out in exact arithmetic
_VALLEY = Interval(1.46163214496836, 1.46163214496837)  # holds the one zero of ψ₀ on the positive axis
_scipy_polygamma = from_scipy("polygamma")


def _off_the_poles(place: int) -> Domain:
    return either(where(Condition(POSITIVE, place)), where(Condition(NONZERO, place, through="sin_pi")))


@cache
def _cotangent_derivative(n: int) -> fmpz_poly:
    return -fmpz_poly([1, 0, 1]) * _cotangent_derivative(n - 1).derivative() if n else fmpz_poly([0, 1])


def _reflected(n: int, mirrored: Any, cotangent: Any, pi: Any) -> Any:
    coefficients = map(int, reversed(_cotangent_derivative(n).coeffs()))
    return (-1) ** n * mirrored - pi ** (n + 1) * reduce(lambda p, c: p * cotangent + c, coefficients)


def _float_polygamma(order: float, u: Any) -> Any:
    n = int(order)
    value = _scipy_polygamma(n, np.where(u > 0, u, 1 - u))
    if np.all(u > 0):
        return value
    return np.where(u > 0, value, _reflected(n, value, 1 / np.tan(np.pi * (u - np.rint(u))), np.pi))


def _precise_polygamma(order: Any, u: Any) -> Any:
    n = int(order)
    if u > 0:
        return mpmath.psi(n, u) if mpmath.mag(u) <= 2 * LARGEST_BITS else mpmath.nan
    return _reflected(n, _precise_polygamma(n, 1 - u), mpmath.cospi(u) / mpmath.sinpi(u), +mpmath.pi)


def _ball_polygamma(order: arb, u: arb) -> arb:
    n = int(order.unique_fmpz())
    if u > 0:
        return acb(u).polygamma(n).real
    return _reflected(n, acb(1 - u).polygamma(n).real, u.cot_pi(), arb.pi())


def _interval_polygamma(order: Interval, u: Interval) -> Interval:
    """It is monotone on the positive axis."""
    return _tight_where_positive(partial(_ball_polygamma, arb(float(order.lo))), u).emptied(order.is_nan)


def _precise_lgamma(u: Any) -> Any:
    if u > 0:
        return mpmath.loggamma(u) if mpmath.mag(u) <= 2 * LARGEST_BITS else mpmath.nan
    return mpmath.log(mpmath.pi / abs(mpmath.sinpi(u))) - _precise_lgamma(1 - u)


def _ball_lgamma(u: arb) -> arb:
    return u.lgamma() if u > 0 else (arb.pi() / abs(u.sin_pi())).log() - (1 - u).lgamma()


def _tight_where_positive(function: Callable[[arb], arb], u: Interval, has_valley: bool = False) -> Interval:
    """The range of a function that is monotone for u > 0, or on each side of Γ's minimum."""
    is_positive = u > 0
    positive = u.emptied(~is_positive)
    values = at_ends(function, positive).hull(by_balls(function, u.emptied(is_positive)))
    return values.hull(by_balls(function, positive & _VALLEY)) if has_valley else values


def _is_short(u: Expr) -> bool:
    return bool(u.is_Rational and abs(u) <= LARGEST_FACTORIAL)


class lgamma(RealFunction):
    """log|Γ(u)|. SymPy's loggamma is complex for u < 0."""

    nargs = 1
    precise = _precise_lgamma

    @classmethod
    def eval(cls, u: Expr) -> Expr | None:
        return safe_log(sympy.gamma(u)) if _is_short(u) and u.is_Integer and u > 0 else None

    def fdiff(self, argindex: int = 1) -> Expr:
        return sympy.polygamma(0, self.args[0])


def _float_sin_pi(u: Any) -> Any:
    whole = np.rint(u)
    return np.sin(np.pi * (u - whole)) * (1 - 2 * (whole % 2))


GAMMA = Function(
    "gamma",
    domain=_off_the_poles(0),
    differential=lambda u, du: call("gamma", u) * call("polygamma", sympy.S.Zero, u) * du,
    exact=lambda u: sympy.gamma(u, evaluate=_is_short(u)),
    float64=from_scipy("gamma"),
    precise=lambda u: mpmath.gamma(u) if is_moderate(u) else math.inf * u if u > 0 else 0 * u,
    ball=arb.gamma,
    interval=lambda u: _tight_where_positive(arb.gamma, u, has_valley=True),
    exponential=True,
)
LGAMMA = Function(
    "lgamma",
    domain=_off_the_poles(0),
    differential=lambda u, du: call("polygamma", sympy.S.Zero, u) * du,
    exact=lgamma,
    float64=from_scipy("gammaln"),
    precise=_precise_lgamma,
    ball=_ball_lgamma,
    interval=lambda u: _tight_where_positive(_ball_lgamma, u, has_valley=True),
)
POLYGAMMA = Function(
    "polygamma",  # n, u. The order is a whole constant
    orders=1,
    domain=_off_the_poles(1),
    differential=lambda n, u, dn, du: call("polygamma", n + 1, u) * du,
    exact=lambda n, u: sympy.polygamma(n, u, evaluate=False),
    float64=_float_polygamma,
    precise=_precise_polygamma,
    ball=_ball_polygamma,
    interval=_interval_polygamma,
)
SIN_PI = Function(
    "sin_pi",  # sin(πu), which is exactly 0 where u is whole
    differential=lambda u, du: sympy.pi * call("sin_pi", u + sympy.S.Half) * du,
    exact=lambda u: sympy.sin(sympy.pi * u),
    float64=_float_sin_pi,
    precise=mpmath.sinpi,
    ball=arb.sin_pi,
    interval=partial(by_balls, arb.sin_pi),
)
