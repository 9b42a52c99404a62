"""The table's entries for powers. `domains` says where a power is real."""

from typing import Any

import mpmath
import numpy as np
import sympy
from flint import arb
from sympy import Expr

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
from symcurv.expressions.entries import Function, Values, flat
from symcurv.expressions.functions import safe_power
from symcurv.expressions.transcendental import precise_exp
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


def _power_differential(power: Expr, base: Expr, exponent: Expr, d_base: Expr, d_exponent: Expr) -> Expr:
    through_base = sympy.Mul(exponent, d_base, 1 / base) if d_base != 0 else 0
    return power * (through_base + call("log", base) * d_exponent)


def _is_safe_base(base: Any) -> Any:
    """IEEE's pow leaves the domain only at a whole exponent, and loses a NaN only there or at base 1."""
    return base > 0 and base != 1 if isinstance(base, float) else ((base > 0) & (base != 1)).all()


def _quick_power(base: Any, exponent: Any) -> Any:
    if isinstance(exponent, float):
        is_safe = exponent % 1 > 0
    elif isinstance(base, float) or base.size <= exponent.size:
        is_safe = _is_safe_base(base)
    else:
        is_safe = (exponent % 1 > 0).all()
    return np.power(base, exponent) if is_safe else POWER.tested_float64({}, base, exponent)


def _quick_row_power(base: Any, parity: Any, exponent: Any) -> Any:
    if _is_safe_base(base):
        return np.power(base, exponent)
    return ROW_POWER.tested_float64({}, base, parity, exponent)


def _precise_power(base: Any, exponent: Any) -> Any:
    if base and mpmath.mag(exponent) > 1_000:  # mpmath would square once for each of its bits
        return precise_exp(exponent * mpmath.log(base))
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


POWER = Function(
    "power",
    domain=REAL_POWER,
    differential=lambda u, e, du, de: _power_differential(call("power", u, e), u, e, du, de),
    exact=safe_power,
    float64=np.power,
    quick=_quick_power,
    precise=_precise_power,
    ball=_ball_power,
    interval=elementary.power,
)
ROW_POWER = Function(
    "row_power",  # base, parity, exponent: a power whose exponent is whole on some rows of the data
    domain=either(
        where(Condition(POSITIVE)),
        where(Condition(ZERO), Condition(POSITIVE, 2)),
        where(Condition(NEGATIVE), Condition(NONZERO, 1)),
    ),
    differential=lambda u, p, e, du, dp, de: _power_differential(call("row_power", u, p, e), u, e, du, de),
    exact=lambda base, parity, exponent: safe_power(base, exponent),
    float64=lambda base, parity, exponent: np.power(abs(base), exponent) * np.where(base < 0, parity, 1),
    quick=_quick_row_power,
    precise=_row_power(_precise_power),
    ball=_row_power(_ball_power),
    interval=elementary.row_power,
)
PARITY = Function(
    "parity",  # top, bottom: (-1)^(top/bottom) if that ratio is whole, and otherwise 0
    differential=flat,
    exact=_exact_parity,
    float64=_rounded_parity,
    precise=_rounded_parity,
    ball=_ball_parity,
    interval=elementary.parity,
)
ZERO_POWER = Function(
    "zero_power",
    domain=either(where(Condition(NONZERO)), where(Condition(ZERO), Condition(POSITIVE, 1))),
    differential=flat,
    exact=lambda g, exponent: sympy.S.Zero**exponent if g == 0 else sympy.S.One,
    float64=lambda g, exponent: 1.0 * (g != 0),
    quick=lambda g, exponent: np.where(g == 0, np.where(exponent > 0, 0.0, np.nan), 1.0),
    precise=lambda g, exponent: mpmath.mpf(g != 0),
    ball=lambda g, exponent: arb(int(not g.is_zero())),
    interval=elementary.zero_power,
)
