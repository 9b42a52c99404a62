"""The chain rule on trees. Each function's own derivative comes from the table."""

from collections.abc import Callable
from functools import cache

import sympy
from sympy import Expr

from symcurv.expressions.table import OPERATIONS
from symcurv.expressions.trees import Call, UndefinedHead, call, symbol_finder

ZERO = sympy.S.Zero


@cache
def _derived(head: UndefinedHead) -> UndefinedHead:
    (u,) = head.function.variables
    return UndefinedHead(sympy.Lambda(u, head.function.expr.diff(u)))


def partial_derivative(node: Call, place: int) -> Expr:
    """A call's derivative by one of its operands."""
    unit = (sympy.Integer(i == place) for i in range(len(node.operands)))
    return OPERATIONS[node.name].differential(*node.operands, *unit)


def differentiator() -> Callable[[Expr, sympy.Symbol], Expr]:
    """A function (tree, symbol) -> derivative, which works out each shared subtree once."""
    symbols = symbol_finder()

    @cache
    def derivative(node: Expr, symbol: sympy.Symbol) -> Expr:
        if symbol not in symbols(node):
            return ZERO
        if node.is_Symbol:
            return sympy.S.One
        if node.is_Add:
            return sympy.Add(*(derivative(term, symbol) for term in node.args))
        if node.is_Mul:
            factors = node.args
            varying = [i for i, factor in enumerate(factors) if symbol in symbols(factor)]
            return sympy.Add(
                *(sympy.Mul(*factors[:i], derivative(factors[i], symbol), *factors[i + 1 :]) for i in varying)
            )
        if node.is_Pow:
            # SymPy would spread the 2 over a sum, which could then no longer be shared.
            rest = (
                call("bracket", node.base)
                if node.exp == 2 and node.base.is_Add
                else node.base ** (node.exp - 1)
            )
            return sympy.Mul(node.exp, rest, derivative(node.base, symbol))
        differentials = [derivative(operand, symbol) for operand in node.operands]
        if isinstance(node.args[0], UndefinedHead):
            return Call(_derived(node.args[0]), *node.operands) * differentials[0]
        return OPERATIONS[node.name].differential(*node.operands, *differentials)

    return derivative
