"""Derivatives of terms. A derivative is defined where every part that varies is smooth.

That is where each such part lies inside its domain, away from its kinks. The parts are then smooth near the
point, so the chain rule holds, at any order and in any order of the variables. The conditions travel with the
formula as guards, and no factor of 0 ever drops one.
"""

from collections.abc import Callable, Sequence
from functools import cache

from symcurv.algebra.domains import requirement
from symcurv.algebra.terms import (
    MINUS_ONE,
    ONE,
    ZERO,
    Op,
    Term,
    add,
    both,
    call,
    defined,
    guard,
    multiply,
    new_index,
    power,
    signed,
    subterms,
    summand_at,
    summation,
    term,
    unguarded,
    written_out,
)
from symcurv.algebra.unknowns import ANY_SIGN, Unsupported
from symcurv.expressions.domains import NONZERO, POSITIVE

Slope = Callable[[str, Term], Term]  # the derivative of a function of the table, at an argument


def derivative(value: Term, variables: Sequence[Term], slope: Slope) -> Term:
    """`value`, differentiated in each of the variables in turn."""
    for x in variables:
        if x.op is Op.VARIABLE:
            value = guard(_total(value, x, slope), defined(value), defined(x))
        else:
            value = _in_argument(value, x)
    return value


def _in_argument(applied: Term, argument: Term) -> Term:
    """SymPy writes f′(g(x)) as the derivative of f(g(x)) "in g(x)". Only that use has one clear meaning."""
    if applied.op is Op.GUARD:
        return guard(_in_argument(applied.args[0], argument), *applied.args[1:])
    if applied.op is unguarded(argument).op is Op.APPLY and applied.args.count(argument) == 1:
        place = applied.args.index(argument)
        others = subterms(*applied.args[:place], *applied.args[place + 1 :])
        if not any(_may_coincide(other, unguarded(argument)) for other in others):
            return _partial(applied, place)
    raise Unsupported("a derivative must be taken in a symbol")


def _may_coincide(other: Term, applied: Term) -> bool:
    """SymPy holds g(y) fixed as g(x) varies, but lets X[j] vary with X[i] where i = j."""
    if other.op is not Op.APPLY or other.head != applied.head or applied.head[0].is_smooth:
        return other is applied
    return other is applied or any(a.op is not Op.NUMBER for a in other.args + applied.args)


def _partial(applied: Term, place: int) -> Term:
    function, orders = applied.head
    if not function.is_smooth:
        raise Unsupported(f"{function} cannot be differentiated")
    raised = tuple(order + (k == place) for k, order in enumerate(orders))
    return term(Op.APPLY, (function, raised), *applied.args)


def _total(root: Term, x: Term, slope: Slope) -> Term:
    if x.head.signs == {0} or not x.head.admits_all(integers=False):
        raise Unsupported(f"a derivative is taken in {x.head}, which is declared not to fill an interval")

    @cache
    def d(node: Term) -> Term:
        if x not in node.free:
            return ZERO
        args = node.args
        varying = [k for k, argument in enumerate(args) if x in argument.free]
        match node.op:
            case Op.VARIABLE:
                return ONE
            case Op.ADD:
                return add(*map(d, args))
            case Op.MULTIPLY:
                return add(*(multiply(*args[:k], d(args[k]), *args[k + 1 :]) for k in varying))
            case Op.APPLY:
                return add(*(multiply(_partial(node, k), d(args[k])) for k in varying))
            case Op.CALL:
                return guard(multiply(slope(node.head, args[0]), d(args[0])), nearby(requirement(node)))
            case Op.ABS | Op.SIGN:
                outer = term(Op.SIGN, None, *args) if node.op is Op.ABS else ZERO
                return guard(multiply(outer, d(args[0])), signed(args[0], NONZERO))
            case Op.POWER:
                return of_power(node, *args)
            case Op.GUARD:
                return guard(d(args[0]), *map(nearby, args[1:]))
        if varying != [0]:
            raise Unsupported("a sum is differentiated in its limits")
        if args[1].op is args[2].op is Op.NUMBER and (terms := written_out(node)) is not None:
            return d(terms)
        index = new_index()
        return summation(d(summand_at(node, index)), index, *args[1:])

    def of_power(node: Term, base: Term, exponent: Term) -> Term:
        lower = ONE if exponent is ZERO else power(base, add(exponent, MINUS_ONE))
        through_base = multiply(exponent, lower, d(base))
        if x in exponent.free:
            return guard(add(through_base, multiply(node, call("log", base), d(exponent))), positive(base))
        return through_base if exponent.integer else guard(through_base, positive(base))

    def positive(base: Term) -> Term:
        return signed(base, POSITIVE)

    def nearby(need: Term) -> Term:
        """A statement that makes `need` true all around the point."""
        if x not in need.free:
            return need
        if need.op is not Op.SIGNED:
            return term(need.op, None, *map(nearby, need.args))
        (u,), signs = need.args, need.head
        return defined(d(u)) if signs == ANY_SIGN else both(signed(u, signs - {0}), defined(d(u)))

    return d(root)
