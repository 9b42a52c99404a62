"""Arb's balls. One promise: the ball that comes out contains the true result for every point that went in.

Where an expression is undefined at some point of a ball, the result is not finite.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from flint import arb, arb_mat
from sympy import Rational

from symcurv.arithmetic.base import Array, QuietPrecision, ScalarArithmetic, refuse_undefined
from symcurv.expressions.enclosures import ON_BALLS, enclosure, rational_ball
from symcurv.expressions.numbers import as_decimal, exact
from symcurv.precision import WorkingPrecision

_PLAIN = re.compile(r"(-?[0-9]{1,30})\.([0-9]{1,30})")


@dataclass(frozen=True)
class Balls(ScalarArithmetic):
    bits: int

    functions: ClassVar[Mapping[str, Callable[..., Any]]] = {**ON_BALLS, "undefined": refuse_undefined}

    def working(self) -> QuietPrecision:
        return QuietPrecision(self.bits)

    def number(self, value: object) -> arb:
        if isinstance(value, arb):
            return value
        if type(value) is int:
            return arb(value)
        if not WorkingPrecision.is_held_at(self.bits):
            with WorkingPrecision(self.bits):
                return self.number(value)
        if isinstance(value, Rational):
            return rational_ball(value.p, value.q)
        text = float.__repr__(value) if isinstance(value, float) else value
        if isinstance(text, str) and (plain := _PLAIN.fullmatch(text)):
            return arb(int(plain[1] + plain[2])) / 10 ** len(plain[2])  # most data, in half the time
        if (decimal := as_decimal(value)) is not None:
            return rational_ball(*decimal.as_integer_ratio())
        ball = self.constant(value)  # too few bits may not tell a divisor in it from 0
        return ball if ball.is_finite() else enclosure(exact(value))

    def _product(self, a: Array, b: Array) -> Any:
        left, right = a.ravel().tolist(), b.ravel().tolist()
        if not all(map(arb.is_finite, left + right)):  # arb_mat skips zero blocks, and would lose 0 × NaN
            return a @ b
        return (arb_mat(*a.shape, left) * arb_mat(*b.shape, right)).tolist()

    def export(self, result: Any) -> Any:
        result = np.asarray(result, dtype=object)
        return result if result.ndim else result.item()
