"""Exact arithmetic in SymPy. Numbers may hold symbols, which are taken to be generic."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, ClassVar

import numpy as np
import sympy
from sympy import Expr

from symcurv.arithmetic.base import Array, QuietPrecision, ScalarArithmetic
from symcurv.errors import InputError
from symcurv.expressions import exact
from symcurv.expressions.constants import prove_signs
from symcurv.expressions.domains import NONZERO, ZERO, Signs
from symcurv.expressions.enclosures import has_proved_sign
from symcurv.expressions.entries import Function
from symcurv.expressions.functions import bits, power
from symcurv.expressions.powers import integer_power
from symcurv.expressions.table import OPERATIONS

_LARGEST_POWER = 2**22  # bits; larger powers are left unevaluated
_TOO_LARGE = "an exact value is too large to write down; use problem.balls() or problem.precise()"


def _has_generic_sign(value: Expr, signs: Signs) -> bool:
    """A constant's sign is proved. With symbols, any sign but 0 passes unless assumptions forbid it."""
    if value.is_number:
        with suppress(InputError):  # a constant that has no balls, such as zeta(3), is as good as a symbol
            return has_proved_sign(value, signs)
    if signs in (ZERO, NONZERO):
        return signs == NONZERO
    return not (value.is_negative if 1 in signs else value.is_positive)


def _tested(function: Function) -> Callable[..., Expr]:
    def value(*operands: Expr) -> Expr:
        inside = sympy.nan not in operands and function.domain.holds(
            operands, lambda name, u: OPERATIONS[name].exact(u), _has_generic_sign
        )
        if not inside:
            return sympy.nan
        prove_signs(*operands)
        return function.exact(*operands)

    return value


def _integer_power(base: Expr, exponent: int) -> Expr:
    coefficient = base.as_coeff_Mul()[0]
    if coefficient.is_Rational and (bits(coefficient) - 1) * exponent > _LARGEST_POWER:
        return power(base, exponent)
    return integer_power(base, exponent)


class Exact(ScalarArithmetic):
    hides_poles = True
    functions: ClassVar[Mapping[str, Callable[..., Any]]] = {
        **{name: _tested(function) for name, function in OPERATIONS.items()},
        "integer_power": _integer_power,
        "pi": lambda: sympy.pi,
        "nan": lambda: sympy.nan,
        "rational": sympy.Rational,
        "undefined": lambda head: head,
    }

    def working(self) -> QuietPrecision:
        return QuietPrecision()  # SymPy changes mpmath's precision whenever it looks at a constant's sign

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return super().run(function, *arguments)
        except OverflowError:  # from SymPy's look at the sign of a tower of exponentials
            raise InputError(_TOO_LARGE) from None

    def number(self, value: object) -> Expr:
        return exact(value)

    def _product(self, a: Array, b: Array) -> Any:
        return [[sympy.Add(*(row * column)) for column in b.T] for row in a]

    def export(self, result: Any) -> Any:
        result = np.asarray(result, dtype=object)
        return sympy.Matrix(result.tolist()) if result.ndim else result.item()

    def __reduce__(self) -> str:
        return "EXACT"


EXACT = Exact()
