"""mpmath: many digits, but no guarantee. It shares no code with Arb, so each checks the other."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import mpmath
import numpy as np
from mpmath.libmp import from_rational
from sympy import Expr

from symcurv.arithmetic.base import Array, QuietPrecision, ScalarArithmetic, refuse_undefined
from symcurv.expressions.enclosures import resolved
from symcurv.expressions.entries import Function
from symcurv.expressions.numbers import as_decimal, exact
from symcurv.expressions.table import OPERATIONS

GUARD_DIGITS = 10


def _rational(numerator: int, denominator: int) -> Any:
    return mpmath.mp.make_mpf(from_rational(numerator, denominator, mpmath.mp.prec, "n"))


def _tested(function: Function) -> Callable[..., Any]:
    def value(*operands: Any) -> Any:
        inside = not any(map(mpmath.isnan, operands)) and (
            function.is_total or function.domain.holds(operands, lambda name, u: OPERATIONS[name].precise(u))
        )
        return function.precise(*operands) if inside else mpmath.nan

    return value


@dataclass(frozen=True)
class Precise(ScalarArithmetic):
    digits: int

    functions: ClassVar[Mapping[str, Callable[..., Any]]] = {
        **{name: _tested(function) for name, function in OPERATIONS.items()},
        "pi": lambda: +mpmath.pi,
        "nan": lambda: mpmath.nan,
        "rational": _rational,
        "undefined": refuse_undefined,
    }

    def working(self) -> QuietPrecision:
        return QuietPrecision(self._bits)

    def number(self, value: object) -> Any:
        if isinstance(value, mpmath.mpf) and mpmath.isfinite(value):
            return value
        decimal = as_decimal(value)
        if decimal is None:
            return self._cancelling(exact(value))
        return mpmath.mp.make_mpf(from_rational(*decimal.as_integer_ratio(), self._bits, "n"))

    def _cancelling(self, constant: Expr) -> Any:
        """A constant, with more guard digits than it loses. Balls only say how many that is."""
        lost = 0 if constant.is_Rational else resolved(constant)[1] // 3
        value = Precise(self.digits + lost).constant(constant)
        with self.working():
            return +value

    @property
    def _bits(self) -> int:
        return int(mpmath.libmp.dps_to_prec(self.digits + GUARD_DIGITS))

    def _product(self, a: Array, b: Array) -> Any:
        columns = b.T.tolist()
        return [[mpmath.fdot(row, column) for column in columns] for row in a.tolist()]

    def export(self, result: Any) -> Any:
        result = np.asarray(result, dtype=object)
        return mpmath.matrix(result.tolist()) if result.ndim else result.item()
