"""The value of a SymPy expression at a point. It is walked as written, and nothing in it is rebuilt."""

from __future__ import annotations

import functools
import itertools
import math
import operator
import random
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import sympy
from flint import fmpq
from mpmath import libmp
from sympy.core.function import AppliedUndef

from symcurv.expressions import functions, kinks
from symcurv.expressions.entries import Abbreviation, Function, U
from symcurv.expressions.table import entry_of
from symcurv.prover.witness.duals import Dual, latest_tag, split, standard_part
from symcurv.prover.witness.reals import Reals, Undecided, Undefined
from symcurv.prover.witness.valuation import Inadmissible, Valuation, admits, declared_of

_ZERO, _ONE = fmpq(0), fmpq(1)
_FORMULAS = {  # so that their exact values are found
    sympy.tan: sympy.sin(U) / sympy.cos(U),
    sympy.sinh: (sympy.exp(U) - sympy.exp(-U)) / 2,
    sympy.cosh: (sympy.exp(U) + sympy.exp(-U)) / 2,
    sympy.tanh: 1 - 2 / (sympy.exp(2 * U) + 1),
    functions.logistic: 1 / (1 + sympy.exp(-U)),
    functions.softplus: sympy.log(1 + sympy.exp(U)),
}
_NAMES = (sympy.Symbol, sympy.Dummy, sympy.Idx)


@dataclass(frozen=True)
class Scope:
    bound: Mapping[Any, Any] = field(default_factory=dict)
    indices: frozenset[Any] = frozenset()  # the names that a sum has bound
    cost: int = 1  # of one operation, which each differentiation triples
    done: dict[int, Any] = field(default_factory=dict)

    def with_value(self, name: Any, value: Any, is_index: bool = False, cost: int = 1) -> Scope:
        indices = self.indices | {name} if is_index else self.indices - {name}
        # A value for g(x), from f′(g(x)), does not hold where x is bound anew.
        kept = {key: old for key, old in self.bound.items() if name not in key.free_symbols}
        return Scope({**kept, name: value}, indices, self.cost * cost)


class Evaluation:
    """Values that were not given are drawn by `chooser`. With none, a missing value is Undecided."""

    def __init__(self, reals: Reals, operations: int, chooser: random.Random | None = None) -> None:
        self.reals = reals
        self.symbols: dict[sympy.Expr, sympy.Expr] = {}  # with their values, given or drawn
        self._operations, self._chooser = operations, chooser
        self._valuations: dict[Hashable, Valuation] = {}
        self._top, self._tags = Scope(), itertools.count(1)

    def give(self, key: sympy.Expr, value: sympy.Expr) -> None:
        """Fix a symbol, or one value of a base, of a function or of its derivative."""
        scope, counts = self._top, {}
        if type(key) is sympy.Subs:
            key, scope = key.expr, self._substituted(key, scope)
        if type(key) is sympy.Derivative:
            key, counts = key.expr, dict(key.variable_count)
        valuation, arguments = self._unknown(key)
        if scope is not self._top and not arguments:
            raise Undecided
        if any(sum(u.has(x) for u in arguments) != 1 or x not in arguments for x in counts):
            raise Undecided
        orders, where = tuple(int(counts.get(u, 0)) for u in arguments), self._all(arguments, scope)
        valuation.put(orders, where, Evaluation(self.reals, self._operations).value(value), value)
        self.symbols |= {} if arguments else {key: value}

    def value(self, node: Any, scope: Scope | None = None) -> Any:
        scope = scope or self._top
        if (known := scope.done.get(id(node))) is None:
            self._operations -= scope.cost
            if self._operations < 0:
                raise Undecided
            known = scope.done[id(node)] = node, self._value(node, scope)
        return known[1]

    def sign(self, u: Any) -> int:
        return self.reals.sign(standard_part(u))

    def _all(self, nodes: Sequence[Any], scope: Scope) -> tuple[Any, ...]:
        return tuple(self.value(node, scope) for node in nodes)

    def _value(self, node: Any, scope: Scope) -> Any:
        kind = type(node)
        if isinstance(node, sympy.Rational):
            return fmpq(node.p, node.q)
        if scope.bound and node in scope.bound:
            return scope.bound[node]
        if kind in _NAMES or kind is sympy.Indexed or isinstance(node, AppliedUndef):
            valuation, arguments = self._unknown(node)
            return self._applied(node, valuation, (0,) * len(arguments), self._all(arguments, scope))
        if kind in _BINDERS:
            return _BINDERS[kind](self, node, scope)
        if kind is sympy.Float:
            return fmpq(*_decimal(node).as_integer_ratio())
        if kind is sympy.CRootOf:
            return self.reals.root_of(tuple(map(int, node.poly.all_coeffs()[::-1])), node.index)
        if kind in _OPERATIONS:
            return _OPERATIONS[kind](self, *self._all(node.args, scope))
        if (entry := entry_of(node)) is None:
            raise Undecided
        (u,) = self._all(node.args, scope)
        if isinstance(entry, Abbreviation):
            return self._formula(entry.definition, u)
        return self._formula(_FORMULAS[kind], u) if kind in _FORMULAS else self._call(entry, u)

    def _unknown(self, node: Any) -> tuple[Valuation, Sequence[Any]]:
        if type(node) in _NAMES:
            owner, arguments = node, ()
            assumptions = {"integer": True} if type(node) is sympy.Idx else node.assumptions0
        elif type(node) is sympy.Indexed:
            owner, arguments, assumptions = node.base, node.indices, node.base.assumptions0
        elif isinstance(node, AppliedUndef):
            owner, arguments, assumptions = node.func, node.args, node.func.default_assumptions
        else:
            raise Undecided
        if (key := (owner, declared := declared_of(assumptions))) not in self._valuations:
            self._valuations[key] = Valuation(declared, isinstance(node, AppliedUndef), self.reals)
        return self._valuations[key], arguments

    def _applied(self, node: Any, valuation: Valuation, orders: tuple[int, ...], at: tuple[Any, ...]) -> Any:
        if tag := latest_tag(*at):
            if not isinstance(node, AppliedUndef):
                raise Undecided
            here = tuple(split(u, tag)[0] for u in at)
            value, slope = self._applied(node, valuation, orders, here), _ZERO
            for k in (k for k, u in enumerate(at) if latest_tag(u) == tag):
                raised = (*orders[:k], orders[k] + 1, *orders[k + 1 :])
                slope = self._applied(node, valuation, raised, here) * at[k].slope + slope
            return Dual(tag, value, slope)
        if (known := valuation.get(orders, at)) is not None:
            return known
        for choice in valuation.choices(orders, self._chooser) if self._chooser else ():
            try:
                valuation.put(orders, at, drawn := self.value(choice), choice)
            except Inadmissible:
                continue
            self.symbols |= {} if at else {node: choice}
            return drawn
        raise Undecided

    def _checked(self, name: Any, value: Any) -> Any:
        """A value for a bound name, which keeps its declarations like any other."""
        if not admits(declared_of(name.assumptions0), standard_part(value), self.reals):
            raise Undefined
        return value

    def _sum(self, node: sympy.Sum, scope: Scope) -> Any:
        def over(limits: Sequence[Any], scope: Scope) -> Any:
            if not limits:
                return self.value(node.function, scope)
            *inner, (name, *ends) = limits
            first, last = self._all(ends, scope)
            if not all(isinstance(end, fmpq) and end.q == 1 for end in (first, last)):
                raise Undecided
            forward = first <= last
            indices = range(int(first), int(last) + 1) if forward else range(int(last) + 1, int(first))
            scopes = (scope.with_value(name, self._checked(name, fmpq(k)), is_index=True) for k in indices)
            total = sum((over(inner, each) for each in scopes), _ZERO)
            return total if forward else -total

        return over(node.limits, scope)

    def _substituted(self, node: sympy.Subs, scope: Scope) -> Scope:
        for name, value in reversed(list(zip(node.variables, node.point, strict=True))):  # from the outermost
            scope = scope.with_value(name, self._checked(name, self.value(value, scope)))
        return scope

    def _derivative(self, node: sympy.Derivative, scope: Scope) -> Any:
        if not all(count.is_Integer for _, count in node.variable_count):
            raise Undecided
        slots = node.expr.args if isinstance(node.expr, AppliedUndef) else ()
        if not all(type(x) in _NAMES or x in slots for x, _ in node.variable_count):  # as in f′(g(x))
            raise Undecided
        tags = []
        for x in reversed([x for x, count in node.variable_count for _ in range(count)]):
            here = self.value(x, scope)
            tags.append(next(self._tags))
            scope = scope.with_value(x, Dual(tags[-1], here, _ONE), cost=3)
        result = self.value(node.expr, scope)
        for tag in reversed(tags):
            result = split(result, tag)[1]
        return result

    def _written_power(self, node: Any, scope: Scope) -> Any:
        def is_whole(u: Any) -> bool:
            if u.is_Add or u.is_Mul:
                return all(map(is_whole, u.args))
            return bool(u.is_Integer or u in scope.indices or (not u.args and u.is_integer))

        base, exponent = self._all(node.args, scope)
        return self._power(base, exponent, node.args[1].is_Number or is_whole(node.args[1]))

    def _power(self, u: Any, exponent: Any, may_be_whole: bool = True) -> Any:
        """`may_be_whole` is False if the exponent is not written as an integer, whatever its value."""
        if isinstance(exponent, Dual):
            return self._exp(exponent * self._log(u))
        integer = isinstance(exponent, fmpq) and exponent.q == 1
        if not (integer and may_be_whole) and (sign := self.sign(u)) <= 0:
            if not sign and not isinstance(u, Dual) and self.sign(exponent) > 0:
                return _ZERO
            raise Undecided if integer and (sign or exponent >= 0) else Undefined
        if isinstance(u, Dual):
            lower = _ZERO if integer and not exponent else self._power(u.value, exponent + -_ONE)
            return Dual(u.tag, self._power(u.value, exponent), exponent * lower * u.slope)
        return self.reals.whole_power(u, int(exponent)) if integer else self.reals.positive_power(u, exponent)

    def _exp(self, u: Any) -> Any:
        if not isinstance(u, Dual):
            return self.reals.exp(u)
        return Dual(u.tag, value := self._exp(u.value), value * u.slope)

    def _log(self, u: Any, *base: Any) -> Any:
        if base:
            return self._log(u) * self._power(self._log(*base), -_ONE)
        if not isinstance(u, Dual):
            return self.reals.log(u)
        return Dual(u.tag, self._log(u.value), self._power(u.value, -_ONE) * u.slope)

    def _call(self, function: Function, u: Any) -> Any:
        if isinstance(u, Dual):
            value = self._call(function, u.value)
            return Dual(u.tag, value, self._formula(_slope(function.in_sympy(U)), u.value) * u.slope)
        if not function.domain.holds([u], self.reals.call, lambda v, signs: self.sign(v) in signs):
            raise Undefined
        return self.reals.call(function.name, u)

    def _formula(self, formula: sympy.Expr, u: Any) -> Any:
        return self.value(formula, Scope({U: u}))

    def _signum(self, u: Any) -> Any:
        if not (sign := self.sign(u)) and isinstance(u, Dual):
            raise Undefined
        return fmpq(sign)

    def _largest(self, *values: Any) -> Any:
        best = functools.reduce(lambda a, b: a if self.sign(a + -b) >= 0 else b, values)
        for other in values:
            if other is not best:
                self._signum(best + -other)  # a tie is a kink
        return best


@functools.cache
def _slope(call: sympy.Expr) -> sympy.Expr:
    return call.diff(U)


def _decimal(number: sympy.Float) -> Fraction:
    if number._prec == 53 and sympy.Float(float(number)) == number:
        return Fraction(repr(float(number)))
    texts = (libmp.to_str(number._mpf_, digits) for digits in itertools.count(1))
    return Fraction(next(t for t in texts if libmp.from_str(t, number._prec, "n") == number._mpf_))


_BINDERS: dict[type, Callable[[Evaluation, Any, Scope], Any]] = {
    sympy.Sum: Evaluation._sum,
    sympy.Subs: lambda at, node, scope: at.value(node.expr, at._substituted(node, scope)),
    sympy.Derivative: Evaluation._derivative,
    sympy.Pow: Evaluation._written_power,
    functions.power: Evaluation._written_power,
}
_OPERATIONS: dict[type, Callable[..., Any]] = {
    sympy.Add: lambda _, *terms: functools.reduce(operator.add, terms),
    sympy.Mul: lambda _, *factors: math.prod(factors, start=_ONE),
    sympy.exp: Evaluation._exp,
    sympy.log: Evaluation._log,
    sympy.sign: Evaluation._signum,
    sympy.Abs: lambda at, u: at._signum(u) * u,
    sympy.Max: Evaluation._largest,
    kinks.maximum: Evaluation._largest,
    sympy.Min: lambda at, *values: -at._largest(*(-u for u in values)),
    type(sympy.pi): lambda at: at.reals.pi(),
    type(sympy.E): lambda at: at.reals.exp(_ONE),
    sympy.im: lambda _, u: _ZERO,
    **dict.fromkeys([sympy.re, sympy.conjugate, sympy.UnevaluatedExpr], lambda _, u: u),
}
