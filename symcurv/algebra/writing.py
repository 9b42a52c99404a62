"""Terms as SymPy expressions, to be shown or to be checked afresh. No proof rests on what is written here."""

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
_OPERATORS = {
    Op.ADD: sympy.Add,
    Op.MULTIPLY: sympy.Mul,
    Op.POWER: sympy.Pow,
    Op.ABS: sympy.Abs,
    Op.SIGN: sympy.sign,
}


def written(root: Term, evaluate: bool = False) -> sympy.Expr:
    """The expression as it stands. With `evaluate`, SymPy tidies it, and may widen its domain."""

    @cache
    def write(node: Term) -> sympy.Expr:
        if node.op is Op.GUARD:
            return write(node.args[0])
        if node.op is Op.SUM:
            index = new_index()
            return sympy.Sum(write(summand_at(node, index)), (write(index), *map(write, node.args[1:])))
        return _built(node.op, node.head, [write(argument) for argument in node.args], evaluate)

    return write(root)


def _built(op: Op, head: Any, args: list[sympy.Expr], evaluate: bool) -> sympy.Expr:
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
        case Op.CALL if evaluate or (head, *args) == ("exp", 1):
            return FUNCTIONS[head].in_sympy(*args)
        case Op.CALL:
            return FUNCTIONS[head].sympy_class(*args, evaluate=False)
        case Op.POWER if evaluate:
            return safe_power(*args)
    # SymPy would take the sign of a constant from floating point.
    return _OPERATORS[op](*args, evaluate=evaluate and op in (Op.ADD, Op.MULTIPLY))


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
