"""Jₙ(u), of any real order. Like uⁿ, it needs a whole order for u < 0, and also n > 0 at u = 0."""

from functools import partial
from typing import Any

import mpmath
import numpy as np
import sympy
from flint import arb, ctx
from sympy import Expr

from symcurv import limits
from symcurv.errors import InputError
from symcurv.expressions.domains import POSITIVE, ZERO, Condition, either, where
from symcurv.expressions.entries import Function
from symcurv.expressions.special.common import RealFunction, from_scipy, is_moderate
from symcurv.expressions.trees import call
from symcurv.intervals.by_balls import by_balls
from symcurv.precision import WorkingPrecision

LARGEST_ORDER = limits.BESSEL_ORDER + 100  # each derivative moves the order by 1
_LOW_ORDER = 30
_EXTRA_BITS = (0, 2**8, 2**11, 2**13)  # the power series cancels 1.44 bits for each unit of u
_scipy_jv = from_scipy("jv")


def _differential(n: Expr, u: Expr, dn: Expr, du: Expr) -> Expr:
    if dn != 0:
        raise InputError(
            "the order n of besselj(n, x) cannot hold a parameter, since no derivative by it is known. The "
            "order comes first, and is a number or a formula of the inputs"
        )
    return (call("besselj", n - 1, u) - call("besselj", n + 1, u)) / 2 * du


def _float(n: Any, u: Any) -> Any:
    return _scipy_jv(np.where(abs(n) <= LARGEST_ORDER, n, np.nan), u)


def _precise(n: Any, u: Any) -> Any:
    if abs(n) > LARGEST_ORDER or not is_moderate(u):
        return mpmath.nan
    return mpmath.besselj(n, u, maxprec=mpmath.mp.prec + 40_000, maxterms=10**5).real


def _ball(n: arb, u: arb) -> arb:
    """Arb's own bound cancels badly for a large u, and grows like exp|u| times the radius."""
    if not abs(n) <= LARGEST_ORDER:
        return arb("nan")
    direct, bits = u.bessel_j(n), ctx.prec
    if not (n.is_integer() or n >= 1) or not u.mid().bessel_j(n).is_finite():
        return direct
    for extra in _EXTRA_BITS if n.is_exact() else (0,):
        with WorkingPrecision(bits + extra):
            centre = u.mid().bessel_j(n)
        if centre.rel_accuracy_bits() >= bits - 10:
            break
    nearby = centre + arb(0, u.rad())  # for these orders |J'| ≤ 1 (DLMF 10.6.1 and 10.14.1)
    return direct if direct.is_finite() and direct.rad() < nearby.rad() else nearby


class besselj(RealFunction):
    """For numbers of a high order, at which SymPy's own would give up on finding its sign."""

    nargs = 2

    @staticmethod
    def precise(n: Any, u: Any) -> Any:
        """By Arb, since SymPy asks many times and mpmath's series is slow."""
        with WorkingPrecision(mpmath.mp.prec):
            return mpmath.mpf(_ball(arb(n), arb(u)).mid())


def _exact(n: Expr, u: Expr) -> Expr:
    if n.is_Rational and abs(n) > _LOW_ORDER and u.is_number and u != 0:
        return besselj(n, u)
    return sympy.besselj(n, u, evaluate=bool(n.is_Integer or u == 0))


BESSELJ = Function(
    "besselj",
    operands=("n", "x"),
    domain=either(
        where(Condition(POSITIVE, 1)),
        where(Condition(ZERO, through="sin_pi")),
        where(Condition(ZERO, 1), Condition(POSITIVE)),
    ),
    differential=_differential,
    exact=_exact,
    float64=_float,
    precise=_precise,
    ball=_ball,
    interval=partial(by_balls, _ball),
)
