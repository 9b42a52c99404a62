"""Terms as SymPy expressions, to be shown or to be checked afresh. No proof rests on what is written here."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import sympy

from symcurv.algebra.terms import Op, Term, new_index, summand_at
from symcurv.expressions.domains import Signs
from symcurv.expressions.functions import safe_power
from symcurv.expressions.table import FUNCTIONS

RELATIONS = {
    sympy.Eq: Signs({0}),
    sympy.Ne: Signs({-1, 1}),
    sympy.Gt: Signs({1}),
    sympy.Ge: Signs({0, 1}),
    sympy.Lt: Signs({-1}),
    sympy.Le: Signs({-1, 0}),
}


def written(root: Term, values: Mapping[Term, sympy.Expr] | None = None) -> sympy.Expr:
    """The expression, with `values` in the place of some subterms. SymPy may widen its domain."""

    @cache
    def write(node: Term) -> sympy.Expr:
        if values and node in values:
            return values[node]
        if node.op is Op.GUARD:
            return write(node.args[0])
        if node.op is Op.SUM:
            index = new_index()
            return sympy.Sum(write(summand_at(node, index)), (write(index), *map(write, node.args[1:])))
        return _built(node.op, node.head, [write(argument) for argument in node.args])

    return write(root)


def _built(op: Op, head: Any, args: list[sympy.Expr]) -> sympy.Expr:
    match op:
        case Op.NUMBER:
            return sympy.Rational(int(head.p), int(head.q))
        case Op.PI:
            return sympy.pi
        case Op.ALGEBRAIC:
            return sympy.Poly(head[0][::-1], sympy.Symbol("x")).real_roots()[head[1]]
        case Op.VARIABLE:
            return head.source
        case Op.APPLY:
            return _applied(head[0].source, head[1], args)
        case Op.CALL:
            return FUNCTIONS[head].in_sympy(*args)
        case Op.POWER:
            return safe_power(*args)
        case Op.ABS:
            return sympy.Abs(*args, evaluate=bool(args[0].is_Rational))
    return {Op.ADD: sympy.Add, Op.MULTIPLY: sympy.Mul, Op.SIGN: sympy.sign}[op](*args)


def _applied(source: Any, orders: tuple[int, ...], args: list[sympy.Expr]) -> sympy.Expr:
    if isinstance(source, sympy.IndexedBase):
        return sympy.Indexed(source, *args)
    if not any(orders):
        return source(*args)
    slots, point = list(args), {}
    for k, (u, order) in enumerate(zip(args, orders, strict=True)):
        if order and not (u.is_Symbol and sum(other.has(u) for other in args) == 1):
            slots[k] = sympy.Dummy("xi")
            point[slots[k]] = u
    slope = sympy.Derivative(source(*slots), *(pair for pair in zip(slots, orders, strict=True) if pair[1]))
    return sympy.Subs(slope, tuple(point), tuple(point.values())) if point else slope
