"""What a number means. A float is the shortest decimal that prints as it; everything else is itself."""

import re
from decimal import Decimal
from numbers import Rational, Real
from typing import Any

import mpmath
import numpy as np
import sympy
from sympy import Expr

from symcurv import limits
from symcurv.arrays import as_array
from symcurv.errors import InputError, quoted
from symcurv.expressions.functions import LARGEST_BITS, bits, plain, safe_log
from symcurv.expressions.literals import UNROUNDED, read_decimal, shortest_text, without_floats
from symcurv.expressions.parser import parse
from symcurv.expressions.text import to_text
from symcurv.precision import WorkingPrecision

_TOO_LARGE = f"a number is past the limit of {limits.NUMBER_DIGITS:,} digits"
_MPMATH_CONSTANTS = {
    "pi": "pi",
    "e": "exp(1)",
    "ln2": "log(2)",
    "ln10": "log(10)",
    "phi": "(1 + sqrt(5))/2",
    "degree": "pi/180",
}
_FRACTION = re.compile(r"(-?[0-9]{1,4000})/([1-9][0-9]{0,3999})")


def as_decimal(value: object) -> Decimal | None:
    """The value of a float or of decimal text, found without SymPy. None for anything else."""
    if isinstance(value, str | Decimal):
        return read_decimal(value)
    if isinstance(value, float):
        return read_decimal(float.__repr__(value))
    if isinstance(value, Real) and not isinstance(value, Rational | Expr) and not hasattr(value, "_mpf_"):
        return read_decimal(shortest_text(value))  # NumPy's other floats
    return None


def exact(value: Any) -> Expr:
    """A SymPy number, or the expression itself if `value` is one that holds symbols."""
    if (decimal := as_decimal(value)) is not None:
        return sympy.Rational(*decimal.as_integer_ratio())
    if isinstance(value, str):
        return _constant(value)
    if isinstance(value, Expr) and not value.is_Matrix:
        return _real_expression(value)
    if isinstance(value, np.ndarray | np.timedelta64) and not value.ndim:  # NumPy calls the last an integer
        return exact(as_array(value, "the value")[()])
    if isinstance(value, Rational) or type(value).__name__ in ("fmpq", "fmpz"):
        return _within_limit(sympy.Rational(int(value.numerator), int(value.denominator)))
    if hasattr(value, "rad") and value.rad() != 0:
        raise InputError(f"the ball {quoted(value)} is not one number")
    if is_mpmath_constant(value):
        return _named_constant(value)
    if hasattr(value, "_mpf_"):
        return _binary(*value._mpf_)
    raise InputError(f"{quoted(value)} is not a real number")


def is_mpmath_constant(value: object) -> bool:
    """Such as mpmath.pi, whose digits depend on the precision at which it is looked at."""
    return isinstance(value, mpmath.mp.constant)


def number_text(value: object) -> str:
    """Text that `exact` reads back. Equal numbers get equal text, however they were given."""
    decimal = as_decimal(value)
    if decimal is None:
        number = exact(value)
        if not number.is_number:
            raise InputError(f"{quoted(number)} holds symbols, so it cannot be stored as a number")
        if not number.is_Rational:
            return to_text(number)
        places = int(number.q).bit_length()
        if bits(number) > limits.NUMBER_DIGITS // 2 or 10**places % number.q:
            return str(number)
        decimal = Decimal(int(number * 10**places)).scaleb(-places, UNROUNDED).normalize(UNROUNDED)
    return "0" if decimal.is_zero() else format(decimal, "f" if -7 < decimal.adjusted() < 21 else "e")


def _constant(text: str) -> Expr:
    if fraction := _FRACTION.fullmatch(text):
        return sympy.Rational(int(fraction[1]), int(fraction[2]))
    try:
        formula = parse(text)
    except InputError as error:
        raise InputError(f"{quoted(text)} is not a number ({error})") from None
    if formula.names:
        raise InputError(f"{quoted(text)} is not a number")
    return plain(formula.expression)


def _named_constant(constant: Any) -> Expr:
    for name, text in _MPMATH_CONSTANTS.items():
        if constant is getattr(mpmath, name):
            return _constant(text)
    raise InputError(f"mpmath's {constant.name} has no fixed digits; put + before it to round it")


def _real_expression(value: Expr) -> Expr:
    if value.is_Rational:
        return _within_limit(value)
    if value.has(sympy.I, sympy.nan, sympy.zoo, sympy.oo, -sympy.oo):
        raise InputError(f"{quoted(value)} is not a finite real number")
    with WorkingPrecision():  # SymPy changes mpmath's when it evaluates a constant
        return plain(without_floats(value).replace(sympy.log, safe_log))


def _binary(sign: int, mantissa: int, exponent: int, size: int) -> Expr:
    if not mantissa and exponent:  # how mpmath marks inf and nan
        raise InputError("an mpmath inf or nan is not a finite number")
    if abs(exponent) + size > 2 * LARGEST_BITS:
        raise InputError(_TOO_LARGE)
    return _within_limit((-1) ** sign * int(mantissa) * sympy.Integer(2) ** int(exponent))


def _within_limit(number: Expr) -> Expr:
    if bits(number) > LARGEST_BITS:
        raise InputError(_TOO_LARGE)
    return number
