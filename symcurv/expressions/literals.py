"""Decimal numbers, read exactly and within the limits."""

import decimal
from decimal import Decimal
from typing import Any

import numpy as np
import sympy

from symcurv import limits
from symcurv.errors import InputError, quoted

# Our own context, so that the caller's precision and traps change nothing.
UNROUNDED = decimal.Context(
    prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN, traps=[decimal.InvalidOperation]
)


def read_decimal(value: str | Decimal) -> Decimal | None:
    """The number that `value` spells, or None if it is not written as a decimal."""
    try:
        number = Decimal(value, UNROUNDED)
    except decimal.InvalidOperation:
        return None
    if not number.is_finite():
        raise InputError(f"{quoted(value)} is not a finite number")
    number = number.normalize(UNROUNDED)
    _, digits, exponent = number.as_tuple()
    assert isinstance(exponent, int)
    if max(len(digits), len(digits) + exponent - 1, -exponent) > limits.NUMBER_DIGITS:
        raise InputError(f"the number {quoted(value)} is past the limit of {limits.NUMBER_DIGITS:,} digits")
    return number


def shortest_text(value: object) -> str:
    """`str(value)`, but for NumPy's floats, whose `str` obeys the caller's print options."""
    return np.format_float_scientific(value, trim="-") if isinstance(value, np.floating) else str(value)


def without_floats(expression: Any) -> Any:
    """A Float becomes the shortest decimal that prints as it; one of higher precision keeps its bits."""

    def rational(number: sympy.Float) -> sympy.Rational:
        _, _, exponent, size = number._mpf_
        if abs(exponent + size) > 3.33 * limits.NUMBER_DIGITS:
            raise InputError(
                f"the number {quoted(number)} is past the limit of {limits.NUMBER_DIGITS:,} digits"
            )
        if number._prec > 53:
            return sympy.Rational(number)
        text = repr(float(number)) if number._prec == 53 and abs(exponent + size) < 1000 else str(number)
        return sympy.Rational(*Decimal(text).as_integer_ratio())

    floats = expression.atoms(sympy.Float)
    return expression.xreplace({number: rational(number) for number in floats}) if floats else expression
