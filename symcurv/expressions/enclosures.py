"""The table's functions on balls, and with them proofs about constants.

A comparison of balls is True only if it holds at every point. So a function is finite on a ball only if the
whole ball is proved to lie in its domain.
"""

import math
from collections.abc import Callable, Mapping
from functools import cache, lru_cache, reduce
from operator import add, mul
from typing import Any

import sympy
from flint import arb, fmpq
from sympy import Expr

from symcurv.errors import InputError
from symcurv.expressions.domains import Signs, has_sign
from symcurv.expressions.entries import Function, U
from symcurv.expressions.powers import integer_power
from symcurv.expressions.table import ABBREVIATIONS, OPERATIONS, unknown_function
from symcurv.expressions.trees import children, name_of
from symcurv.precision import WorkingPrecision

Namespace = Mapping[str, Callable[..., Any]]
PRECISIONS = (128, 2**11, 2**15)  # bits; the last resolves a cancellation among numbers of the largest size
NAN = arb("nan")


def _apply(name: str, u: arb) -> arb:
    return OPERATIONS[name].ball(u)


def _on_balls(function: Function) -> Callable[..., arb]:
    """Arb bounds sin, tanh or atan of anything by a finite ball, which would hide a pole in the argument."""
    value, domain = function.ball, function.domain
    if function.is_total:

        def total(u: arb, *others: arb) -> arb:  # one operand is the rule, and each call counts
            if others:
                return value(u, *others) if all(map(arb.is_finite, (u, *others))) else NAN
            return value(u) if u.is_finite() else NAN

        return total
    return lambda *operands: (
        value(*operands) if all(map(arb.is_finite, operands)) and domain.holds(operands, _apply) else NAN
    )


def rational_ball(numerator: int, denominator: int) -> arb:
    return arb(numerator) if denominator == 1 else arb(fmpq(numerator, denominator))


ON_BALLS: Namespace = {
    **{name: _on_balls(function) for name, function in OPERATIONS.items()},
    "pi": arb.pi,
    "rational": rational_ball,
}


def evaluator(functions: Namespace, values: Mapping[Expr, Any]) -> Callable[[Expr], Any]:
    """Evaluates trees and SymPy expressions as they stand, at the working precision. Nothing is rebuilt."""

    @cache
    def value(node: Expr) -> Any:
        if node.is_Rational:
            return functions["rational"](node.p, node.q)
        if node is sympy.pi or node is sympy.E:
            return functions["pi"]() if node is sympy.pi else functions["exp"](value(sympy.S.One))
        if node.is_Symbol:
            if node not in values:
                raise InputError(f"the symbol {node} has no numerical value. Use problem.exact()")
            return values[node]
        name, operands = name_of(node), [value(child) for child in children(node)]
        if node.is_Add or node.is_Mul:
            return reduce(add if node.is_Add else mul, operands)
        if name == "power" and (exponent := node.args[-1]).is_Integer and exponent != 0:
            base = operands[0] if exponent > 0 else 1 / functions["divisor"](operands[0])
            return integer_power(base, abs(exponent.p))
        if name in ABBREVIATIONS:
            return evaluator(functions, {U: operands[0]})(ABBREVIATIONS[name].definition)
        if name not in OPERATIONS:
            raise unknown_function(name)
        return functions[name](*operands)

    return value


@lru_cache(maxsize=4096)
def resolved(constant: Expr) -> tuple[arb, int]:
    """A ball around a constant, and the bits that it took to find its leading digits."""
    for bits in PRECISIONS:
        with WorkingPrecision(bits):
            ball = evaluator(ON_BALLS, {})(constant)
        if ball.is_finite() and ball.rel_accuracy_bits() > 60:
            break
    return ball, bits


def enclosure(constant: Expr) -> arb:
    """A ball around a constant: exact, or with its sign and leading digits, or else the best to be had."""
    return resolved(constant)[0]


def nearest_float(constant: Expr) -> float:
    """However many of its digits cancel. NaN if it is not proved defined, or no ball resolves it."""
    ball = enclosure(constant)
    return float(ball) + 0.0 if is_sharp(ball) else math.nan


def is_sharp(ball: arb) -> bool:
    """Whether its midpoint is as good as a float64 can be."""
    return bool(ball.is_finite() and (ball.rel_accuracy_bits() > 50 or ball.rad() < 1e-300))


def has_proved_sign(constant: Expr, signs: Signs) -> bool:
    """SymPy's own answer would rest on floating point."""
    if constant.is_Rational:
        return bool(has_sign(constant.p, signs))
    return bool((ball := enclosure(constant)).is_finite() and has_sign(ball, signs))


def may_have_sign(constant: Expr, signs: Signs) -> bool:
    return not any(has_proved_sign(constant, Signs({sign})) for sign in {-1, 0, 1} - signs)
