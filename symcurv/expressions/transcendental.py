"""The table's entries for the elementary functions, and for the forms that keep their tails accurate."""

from typing import Any

import mpmath
import numpy as np
import sympy
from flint import arb
from sympy import Expr

from symcurv.expressions.domains import NONZERO, POSITIVE, ZERO, Condition, either, where
from symcurv.expressions.entries import Function, Values
from symcurv.expressions.functions import (
    LARGEST_BITS,
    logistic,
    safe_atan,
    safe_exp,
    safe_log,
    safe_power,
    softplus,
)
from symcurv.expressions.special.common import from_scipy
from symcurv.expressions.trees import call
from symcurv.intervals import elementary


def _periodic(function: Values) -> Values:
    """Reducing an angle takes as many digits of π as the angle has."""
    return lambda u: function(u) if mpmath.mag(u) <= 2 * LARGEST_BITS else mpmath.nan


def _saturating(function: Values) -> Values:
    """Past exp(2^64), mpmath's time grows without bound."""
    return lambda u: function(u * mpmath.inf if abs(u) > 2**64 else u)


precise_exp, _precise_cosh = _saturating(mpmath.exp), _saturating(mpmath.cosh)


def _float_logistic(u: Any) -> Any:
    work = np.asarray(-u)  # one temporary, which stays in the cache
    np.exp(work, out=work)
    work += 1.0
    return np.divide(1.0, work, out=work)


def _ball_logistic(u: arb) -> arb:
    if u < 0:
        small = u.exp()
        return small / (1 + small)
    return 1 / (1 + (-u).exp())


def _square(ball: arb) -> arb:
    """Arb's own power is NaN for a ball around 0."""
    return ball * ball


def _exact_logistic(u: Expr) -> Expr:
    return 1 / (1 + safe_exp(-u))


def _float_tanh_slope(u: Any) -> Any:
    size = np.asarray(np.cosh(u))  # one temporary, which stays in the cache
    size *= size
    return np.divide(1.0, size, out=size)[()]


SPELLED = [
    Function(
        "exp",
        differential=lambda u, du: call("exp", u) * du,
        exact=safe_exp,
        float64=np.exp,
        precise=precise_exp,
        ball=arb.exp,
        interval=elementary.exp,
        exponential=True,
    ),
    Function(
        "log",
        domain=where(Condition(POSITIVE)),
        differential=lambda u, du: du / u,
        exact=safe_log,
        float64=np.log,
        quick=np.log,
        precise=mpmath.log,
        ball=arb.log,
        interval=elementary.log,
    ),
    Function(
        "sqrt",  # it is read as the power 1/2, and is the quicker way to that power's values
        domain=either(where(Condition(POSITIVE)), where(Condition(ZERO))),  # a ball must show which
        differential=lambda u, du: du / (2 * call("sqrt", u)),
        exact=lambda u: safe_power(u, sympy.S.Half),
        float64=np.sqrt,
        quick=np.sqrt,
        precise=mpmath.sqrt,
        ball=arb.sqrt,
        interval=elementary.sqrt,
    ),
    Function(
        "sin",
        differential=lambda u, du: call("cos", u) * du,
        exact=sympy.sin,
        float64=np.sin,
        precise=_periodic(mpmath.sin),
        ball=arb.sin,
        interval=elementary.sin,
    ),
    Function(
        "cos",
        differential=lambda u, du: -call("sin", u) * du,
        exact=sympy.cos,
        float64=np.cos,
        precise=_periodic(mpmath.cos),
        ball=arb.cos,
        interval=elementary.cos,
    ),
    Function(
        "tan",
        domain=where(Condition(NONZERO, through="cos")),
        differential=lambda u, du: (1 + call("tan", u) ** 2) * du,
        exact=sympy.tan,
        float64=np.tan,
        quick=np.tan,  # no float is a pole
        precise=_periodic(mpmath.tan),
        ball=arb.tan,
        interval=elementary.tan,
    ),
    Function(
        "atan",
        differential=lambda u, du: du / (1 + u**2),
        exact=safe_atan,
        float64=np.atan,
        precise=mpmath.atan,
        ball=arb.atan,
        interval=elementary.atan,
    ),
    Function(
        "sinh",
        differential=lambda u, du: call("cosh", u) * du,
        exact=sympy.sinh,
        float64=np.sinh,
        precise=_saturating(mpmath.sinh),
        ball=arb.sinh,
        interval=elementary.sinh,
        exponential=True,
    ),
    Function(
        "cosh",
        differential=lambda u, du: call("sinh", u) * du,
        exact=sympy.cosh,
        float64=np.cosh,
        precise=_precise_cosh,
        ball=arb.cosh,
        interval=elementary.cosh,
        exponential=True,
    ),
    Function(
        "tanh",
        differential=lambda u, du: call("tanh_slope", u) * du,
        exact=sympy.tanh,
        float64=np.tanh,
        precise=_saturating(mpmath.tanh),
        ball=arb.tanh,
        interval=elementary.tanh,
        exponential=True,
    ),
    Function(
        "erf",
        differential=lambda u, du: 2 * call("exp", -(u**2)) / sympy.sqrt(sympy.pi) * du,
        exact=sympy.erf,
        float64=from_scipy("erf"),
        precise=_saturating(mpmath.erf),
        ball=arb.erf,
        interval=elementary.erf,
        exponential=True,
    ),
    Function(
        "logistic",
        differential=lambda u, du: call("logistic_slope", u) * du,
        exact=_exact_logistic,
        shown=logistic,
        float64=_float_logistic,
        precise=lambda u: 1 / (1 + precise_exp(-u)),
        ball=_ball_logistic,
        interval=elementary.logistic,
        exponential=True,
    ),
    Function(
        "softplus",
        differential=lambda u, du: call("logistic", u) * du,
        exact=lambda u: safe_log(1 + safe_exp(u)),
        shown=softplus,
        float64=lambda u: np.maximum(u, 0.0) + np.log1p(np.exp(-np.abs(u))),
        precise=lambda u: max(u, mpmath.mpf(0)) + mpmath.log1p(precise_exp(-abs(u))),
        ball=lambda u: u + (-u).exp().log1p() if u > 0 else u.exp().log1p(),
        interval=elementary.softplus,
        exponential=True,
    ),
]

# 1 - erf, 1 - tanh² and σ(1 - σ) cancel to nothing in the tails, so they are functions of their own.
HELPERS = [
    Function(
        "erf_tail",
        differential=lambda u, du: -2 * call("exp", -(u**2)) / sympy.sqrt(sympy.pi) * du,
        exact=lambda u: 1 - sympy.erf(u),
        float64=from_scipy("erfc"),
        precise=_saturating(mpmath.erfc),
        ball=arb.erfc,
        interval=elementary.erfc,
    ),
    Function(
        "tanh_slope",
        differential=lambda u, du: -2 * call("tanh", u) * call("tanh_slope", u) * du,
        exact=lambda u: 1 - sympy.tanh(u) ** 2,
        float64=_float_tanh_slope,
        precise=lambda u: _precise_cosh(u) ** -2,
        ball=lambda u: _square(u.sech()),
        interval=elementary.tanh_slope,
    ),
    Function(
        "logistic_slope",
        differential=lambda u, du: (1 - 2 * call("logistic", u)) * call("logistic_slope", u) * du,
        exact=lambda u: _exact_logistic(u) * (1 - _exact_logistic(u)),
        float64=lambda u: 0.5 / (1.0 + np.cosh(u)),
        precise=lambda u: 0.5 / (1 + _precise_cosh(u)),
        ball=lambda u: _square((u / 2).sech() / 2),
        interval=elementary.logistic_slope,
    ),
    Function(
        "arsinh",
        differential=lambda u, du: du / call("power", 1 + u**2, sympy.S.Half),
        exact=lambda u: safe_log(u + safe_power(1 + u**2, sympy.S.Half)),
        float64=np.asinh,
        precise=mpmath.asinh,
        ball=arb.asinh,
        interval=elementary.arsinh,
    ),
]
