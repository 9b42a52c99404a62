"""Every function that a formula can hold: its spelling, domain, derivative and value in each arithmetic.

To add a function, add its entry. A value need only be right inside the domain: each arithmetic tests the
domain first, and gives NaN outside it. Powers have their domains in `domains`. The entries of the special
functions are in `special`, apart from `TABLE`, whose functions the prover reasons about.
"""

from typing import Any

import mpmath
import numpy as np
import sympy
from flint import arb
from sympy import Expr

from symcurv.errors import InputError, quoted
from symcurv.expressions import kinks, special
from symcurv.expressions.domains import (
    NEGATIVE,
    NONZERO,
    POSITIVE,
    REAL_POWER,
    ZERO,
    Condition,
    either,
    where,
)
from symcurv.expressions.entries import Abbreviation, Function, U, Values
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


def integer_power(base: Any, exponent: int) -> Any:
    """base**exponent for exponent ≥ 1, by squaring. Arb's own power is NaN for a ball around 0."""
    if exponent == 2:
        return base * base
    result = base
    for bit in bin(exponent)[3:]:
        result = result * result * base if bit == "1" else result * result
    return result


def _periodic(function: Values) -> Values:
    """Reducing an angle takes as many digits of π as the angle has."""
    return lambda u: function(u) if mpmath.mag(u) <= 2 * LARGEST_BITS else mpmath.nan


def _saturating(function: Values) -> Values:
    """Past exp(2^64), mpmath's time grows without bound."""
    return lambda u: function(u * mpmath.inf if abs(u) > 2**64 else u)


_precise_exp, _precise_cosh = _saturating(mpmath.exp), _saturating(mpmath.cosh)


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


def _exact_logistic(u: Expr) -> Expr:
    return 1 / (1 + safe_exp(-u))


def _float_tanh_slope(u: Any) -> Any:
    size = np.cosh(u)
    size *= size
    return 1.0 / size


def _power_differential(power: Expr, base: Expr, exponent: Expr, d_base: Expr, d_exponent: Expr) -> Expr:
    through_base = sympy.Mul(exponent, d_base, 1 / base) if d_base != 0 else 0
    return power * (through_base + call("log", base) * d_exponent)


def _is_safe_base(base: Any) -> Any:
    """IEEE's pow leaves the domain only at a whole exponent, and loses a NaN only there or at base 1."""
    return base > 0 and base != 1 if isinstance(base, float) else ((base > 0) & (base != 1)).all()


def tested_float64(function: Function, *operands: Any) -> Any:
    inside = function.one_sided or function.domain.holds(
        operands, lambda name, u: OPERATIONS[name].float64(u)
    )
    for operand in operands:
        inside = inside & ~np.isnan(operand)
    return np.where(inside, function.float64(*operands), np.nan)[()]


def _quick_power(base: Any, exponent: Any) -> Any:
    if isinstance(exponent, float):
        is_safe = exponent % 1 > 0
    elif isinstance(base, float) or base.size <= exponent.size:
        is_safe = _is_safe_base(base)
    else:
        is_safe = (exponent % 1 > 0).all()
    return np.power(base, exponent) if is_safe else tested_float64(OPERATIONS["power"], base, exponent)


def _quick_row_power(base: Any, parity: Any, exponent: Any) -> Any:
    if _is_safe_base(base):
        return np.power(base, exponent)
    return tested_float64(OPERATIONS["row_power"], base, parity, exponent)


def _precise_power(base: Any, exponent: Any) -> Any:
    if base and mpmath.mag(exponent) > 1_000:  # mpmath would square once for each of its bits
        return _precise_exp(exponent * mpmath.log(base))
    return base**exponent


def _ball_power(base: arb, exponent: arb) -> arb:
    return base if base.is_zero() else base**exponent


def _row_power(power: Values) -> Values:
    return lambda base, parity, exponent: power(abs(base), exponent) * (parity if base < 0 else 1)


def _exact_parity(top: Expr, bottom: Expr) -> Expr:
    ratio = top / bottom
    return sympy.S.NegativeOne**ratio if ratio.is_Integer or not ratio.is_number else sympy.S.Zero


def _rounded_parity(top: Any, bottom: Any) -> Any:
    ratio = abs(top / bottom)
    return (1 - 2 * (ratio % 2)) * (ratio % 1 == 0)


def _ball_parity(top: arb, bottom: arb) -> arb:
    ratio = top / bottom
    return arb((1 if (ratio * 0.5).is_integer() else -1) if ratio.is_integer() else 0)


def _flat(*_: Expr) -> Expr:
    return sympy.S.Zero


def _same(u: Any) -> Any:
    return u


TABLE: list[Function | Abbreviation] = [
    Function(
        "exp",
        differential=lambda u, du: call("exp", u) * du,
        exact=safe_exp,
        float64=np.exp,
        precise=_precise_exp,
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
        precise=lambda u: 1 / (1 + _precise_exp(-u)),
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
        precise=lambda u: max(u, mpmath.mpf(0)) + mpmath.log1p(_precise_exp(-abs(u))),
        ball=lambda u: u + (-u).exp().log1p() if u > 0 else u.exp().log1p(),
        interval=elementary.softplus,
        exponential=True,
    ),
    Abbreviation("cot", sympy.cos(U) / sympy.sin(U)),
    Abbreviation("sec", 1 / sympy.cos(U)),
    Abbreviation("csc", 1 / sympy.sin(U)),
    Abbreviation("coth", 1 / sympy.tanh(U)),
    Abbreviation("sech", 1 / sympy.cosh(U)),
    Abbreviation("csch", 1 / sympy.sinh(U)),
    Abbreviation("erfc", 1 - sympy.erf(U)),
    Abbreviation("asin", sympy.atan(U / sympy.sqrt(1 - U**2))),
    Abbreviation("acos", sympy.pi / 2 - sympy.atan(U / sympy.sqrt(1 - U**2))),
    Abbreviation("asinh", sympy.log(U + sympy.sqrt(1 + U**2))),
    Abbreviation("atanh", sympy.log((1 + U) / (1 - U)) / 2),
]

# What no formula spells as a call: operators, and the helpers that `stability` and `derivatives` bring in.
_UNSPELLED = [
    Function(
        "power",
        domain=REAL_POWER,
        differential=lambda u, e, du, de: _power_differential(call("power", u, e), u, e, du, de),
        exact=safe_power,
        float64=np.power,
        quick=_quick_power,
        precise=_precise_power,
        ball=_ball_power,
        interval=elementary.power,
    ),
    Function(
        "row_power",  # base, parity, exponent: a power whose exponent is whole on some rows of the data
        domain=either(
            where(Condition(POSITIVE)),
            where(Condition(ZERO), Condition(POSITIVE, 2)),
            where(Condition(NEGATIVE), Condition(NONZERO, 1)),
        ),
        differential=lambda u, p, e, du, dp, de: _power_differential(
            call("row_power", u, p, e), u, e, du, de
        ),
        exact=lambda base, parity, exponent: safe_power(base, exponent),
        float64=lambda base, parity, exponent: np.power(abs(base), exponent) * np.where(base < 0, parity, 1),
        quick=_quick_row_power,
        precise=_row_power(_precise_power),
        ball=_row_power(_ball_power),
        interval=elementary.row_power,
    ),
    Function(
        "parity",  # top, bottom: (-1)^(top/bottom) if that ratio is whole, and otherwise 0
        differential=_flat,
        exact=_exact_parity,
        float64=_rounded_parity,
        precise=_rounded_parity,
        ball=_ball_parity,
        interval=elementary.parity,
    ),
    Function(
        "maximum",  # `kinks` has its spellings, which stay free as names of parameters
        differential=kinks.maximum_differential,
        exact=kinks.maximum,
        shown=kinks.shown,
        float64=np.maximum,
        precise=max,
        ball=kinks.ball_maximum,
        interval=elementary.maximum,
    ),
    Function(
        "step",
        domain=either(where(Condition(NONZERO)), where(Condition(ZERO, 1))),
        differential=kinks.step_differential,
        exact=kinks.exact_step,
        float64=kinks.float_step,
        quick=kinks.float_step,
        precise=lambda u, gap: mpmath.mpf(u > 0),
        ball=kinks.ball_step,
        interval=elementary.step,
        one_sided=True,
    ),
    Function("divisor", lambda u, du: du, _same, _same, _same, _same, _same, where(Condition(NONZERO))),
    Function("bracket", lambda u, du: du, _same, _same, _same, _same, _same),
    # 1 - erf, 1 - tanh² and σ(1 - σ) cancel to nothing in the tails, so they are functions of their own.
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
        ball=lambda u: integer_power(u.sech(), 2),
        interval=elementary.tanh_slope,
    ),
    Function(
        "logistic_slope",
        differential=lambda u, du: (1 - 2 * call("logistic", u)) * call("logistic_slope", u) * du,
        exact=lambda u: _exact_logistic(u) * (1 - _exact_logistic(u)),
        float64=lambda u: 0.5 / (1.0 + np.cosh(u)),
        precise=lambda u: 0.5 / (1 + _precise_cosh(u)),
        ball=lambda u: integer_power((u / 2).sech() / 2, 2),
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
    Function(
        "is_zero",
        domain=either(where(Condition(ZERO)), where(Condition(NONZERO))),  # a ball must show which
        differential=_flat,
        exact=lambda g: sympy.Integer(int(g == 0)),
        float64=lambda g: 1.0 * (g == 0),
        precise=lambda g: mpmath.mpf(g == 0),
        ball=lambda g: arb(int(g.is_zero())),
        interval=elementary.is_zero,
    ),
    Function(
        "is_positive",
        domain=where(Condition(NONZERO)),
        differential=_flat,
        exact=kinks.exact_step,
        float64=lambda u: 1.0 * (u > 0),
        quick=lambda u: np.maximum(np.sign(u), 0.0) / abs(np.sign(u)),
        precise=lambda u: mpmath.mpf(u > 0),
        ball=lambda u: arb(int(u > 0)),
        interval=elementary.is_positive,
    ),
    Function(
        "zero_power",
        domain=either(where(Condition(NONZERO)), where(Condition(ZERO), Condition(POSITIVE, 1))),
        differential=_flat,
        exact=lambda g, exponent: sympy.S.Zero**exponent if g == 0 else sympy.S.One,
        float64=lambda g, exponent: 1.0 * (g != 0),
        quick=lambda g, exponent: np.where(g == 0, np.where(exponent > 0, 0.0, np.nan), 1.0),
        precise=lambda g, exponent: mpmath.mpf(g != 0),
        ball=lambda g, exponent: arb(int(not g.is_zero())),
        interval=elementary.zero_power,
    ),
    Function(
        "defined",
        differential=lambda guard, _: call("defined", guard),  # 0, and undefined in the same places
        exact=_flat,
        float64=lambda guard: 0.0 * guard,
        precise=lambda guard: 0 * guard,
        ball=lambda guard: arb(0),
        interval=lambda guard: 0 * guard,
    ),
]

FUNCTIONS = {entry.name: entry for entry in TABLE if isinstance(entry, Function)}
ABBREVIATIONS = {entry.name: entry.definition for entry in TABLE if isinstance(entry, Abbreviation)}
SPECIAL = {entry.name: entry for entry in (*special.SPELLED, *special.HELPERS)}
SPELLED = FUNCTIONS | {entry.name: entry for entry in special.SPELLED}
OPERATIONS = FUNCTIONS | SPECIAL | {entry.name: entry for entry in _UNSPELLED}
JUMPING = frozenset(["sign", "heaviside", "floor", "ceil", "ceiling", "round", "mod", "piecewise"])


def entry_of(node: Any) -> Function | Abbreviation | None:
    """The entry for a SymPy call, by its exact class: a subclass or a namesake may mean anything."""
    entry = next((entry for entry in TABLE if entry.name == type(node).__name__), None)
    own = entry.sympy_class if isinstance(entry, Function) else entry and getattr(sympy, entry.name)
    return entry if type(node) is own else None


def unknown_function(name: str) -> InputError:
    if name.lower() in JUMPING:
        return InputError(f"{name} is not smooth: it can jump. Write continuous pieces with abs, min and max")
    known = ", ".join([*SPELLED, "abs", "min", "max"])
    return InputError(
        f"unknown function {quoted(name)}; the functions include {known}. Write a product with *"
    )
