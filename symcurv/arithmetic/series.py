"""Truncated power series in t, as lists of coefficient arrays. Coefficients left off the end are zero."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache, partial, reduce
from math import factorial
from operator import add, mul

import sympy
from sympy import Expr

from symcurv.arithmetic.base import Arithmetic, Array
from symcurv.arithmetic.code import Program
from symcurv.expressions.building import restrictions
from symcurv.expressions.derivatives import differentiator, partial_derivative
from symcurv.expressions.kinks import maximum_differential
from symcurv.expressions.trees import Call, call, children, is_call, symbol_finder, with_children

Series = Sequence[Array]


def plus(a: Series, b: Series) -> Series:
    shared = min(len(a), len(b))
    return [*map(add, a, b), *a[shared:], *b[shared:]]


def times(a: Series, b: Series, order: int, product: Callable[[Array, Array], Array] = mul) -> Series:
    return [
        reduce(add, (product(a[i], b[k - i]) for i in range(max(0, k + 1 - len(b)), min(k + 1, len(a)))))
        for k in range(min(order + 1, len(a) + len(b) - 1))
    ]


def compose(taylor: Series, u: Series, order: int) -> Series:
    """f(u), given f's Taylor coefficients at u[0]. With u = u[0] + t s, it is Σ taylor[k] tᵏ sᵏ."""
    result, s = list(taylor[:1]), u[1:]
    power = s
    for k in range(1, order + 1 if s else 0):
        result[k:] = plus(result[k:], [taylor[k] * term for term in power[: order - k + 1]])
        if k < order:
            power = times(power, s, order - k - 1)
    return result


@lru_cache(maxsize=512)
def taylor_program(tree: Expr, symbols: tuple[sympy.Symbol, ...], order: int) -> Program:
    """f, f', f''/2, ... in the first symbol."""
    derivative, derivatives = differentiator(), [tree]
    for _ in range(order):
        derivatives.append(derivative(derivatives[-1], symbols[0]) if symbols else sympy.S.Zero)
    return Program(symbols, [term / factorial(k) for k, term in enumerate(derivatives)])


@cache
def _piece_programs() -> tuple[Program, Program]:
    """maximum(a, b); and a coefficient of it, which exists only if the one before it does."""
    symbols = a, b, da, db, before = sympy.symbols("a b da db before")
    term = maximum_differential(a, b, da, db) + call("defined", before)
    return Program([a, b], [call("maximum", a, b)]), Program(symbols, [term])


def _larger(arithmetic: Arithmetic, a: Series, b: Series, order: int) -> Series:
    value, term = map(arithmetic.kernel, _piece_programs())
    result, zeros = [*value(a[0], b[0])], [arithmetic.full((), 0)] * order
    if a[1:] or b[1:]:
        for da, db, _ in zip([*a[1:], *zeros], [*b[1:], *zeros], zeros, strict=False):
            result += term(a[0], b[0], da, db, result[-1])
    return result


def expand(
    arithmetic: Arithmetic, trees: Sequence[Expr], values: Mapping[sympy.Symbol, Series], order: int
) -> list[Series]:
    """The series of each tree when its symbols follow the given series."""
    symbols = symbol_finder()

    @cache
    def series(node: Expr, order: int) -> Series:
        if node.is_Symbol:
            return values[node][: order + 1]
        if not symbols(node):
            return arithmetic.kernel(taylor_program(node, (), 0))()
        if node.is_Add or node.is_Mul:
            parts = [series(part, order) for part in node.args]
            return (
                reduce(plus, parts)
                if node.is_Add
                else reduce(partial(times, order=order), sorted(parts, key=len))
            )
        if is_call(node, "maximum"):
            return _larger(
                arithmetic, series(node.operands[0], order), series(node.operands[1], order), order
            )
        operands = {i: series(u, order) for i, u in enumerate(children(node)) if symbols(u)}
        moving = [i for i, operand in operands.items() if len(operand) > 1]
        if is_call(node, "power") and 1 in moving:
            return series(call("exp", node.operands[1] * call("log", node.operands[0])), order)
        if len(moving) > 1:
            return integrated(node, moving, order)
        places = sorted(operands, key=lambda i: i not in moving)
        slots = {i: sympy.Symbol(f"u{i}") for i in places}
        outer = with_children(node, [slots.get(i, operand) for i, operand in enumerate(children(node))])
        program, u = taylor_program(outer, tuple(slots.values()), order if moving else 0), operands[places[0]]
        taylor = arithmetic.kernel(program)(*(operands[i][0] for i in places))
        if any(restrictions(node)):  # log has no derivatives where it has no value, and 1/inf is no value
            nought = 0 * taylor[0] + 0 * u[0]
            taylor = [term + nought for term in taylor]
        return compose(taylor, u, order)

    def integrated(node: Call, moving: list[int], order: int) -> Series:
        """A function of several operands, from its derivative along t, which needs one order less."""
        slope: Series = []
        for i in moving:
            rate = [k * term for k, term in enumerate(series(node.operands[i], order)) if k]
            slope = plus(slope, times(series(partial_derivative(node, i), order - 1), rate, order - 1))
        return [*series(node, 0), *(term / k for k, term in enumerate(slope, 1))]

    return [series(tree, order) for tree in trees]
