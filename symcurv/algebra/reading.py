"""From a SymPy expression to a term. SymPy is asked for structure and declared assumptions, and nothing else.

A node is recognised by its exact class, never by its name or its ancestors: a subclass may mean anything.
"""

import bisect
import functools
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import sympy
from mpmath import libmp
from sympy.core.function import AppliedUndef

from symcurv import limits
from symcurv.algebra import terms
from symcurv.algebra.derivatives import derivative
from symcurv.algebra.terms import (
    HALF,
    MINUS_ONE,
    ONE,
    ZERO,
    Op,
    Term,
    add,
    call,
    guard,
    multiply,
    power,
    term,
)
from symcurv.algebra.unknowns import ANY_SIGN, Unsupported, declared
from symcurv.expressions import exact, functions, kinks
from symcurv.expressions.entries import Abbreviation, U
from symcurv.expressions.table import FUNCTIONS, OPERATIONS, entry_of
from symcurv.expressions.trees import Call

_HIGHEST_ORDER = 1000
# The table leaves ±1 out of their domains, so a hypothesis about one would say more than its author meant.
_WITHOUT_THEIR_ENDS = (sympy.asin, sympy.acos)


class Reader:
    """Calling it reads an expression. Each part is read before it is bound, so no name can be captured."""

    def __init__(self) -> None:
        # By address, since SymPy's equality evaluates a Subs. Keeping the node keeps the address its own.
        self._done: dict[int, tuple[Any, Term]] = {}

    def __call__(self, node: Any) -> Term:
        if id(node) not in self._done:
            self._done[id(node)] = node, self._read(node)
        return self._done[id(node)][1]

    def _read(self, node: Any) -> Term:
        kind = type(node)
        if isinstance(node, sympy.Rational):
            return terms.number(node.p, node.q)
        if kind in _OPERATIONS:
            return _OPERATIONS[kind](*map(self, node.args))
        if kind in _STRUCTURES:
            return _STRUCTURES[kind](self, node)
        if kind.__bases__ == (AppliedUndef,):
            return self._undefined_function(node)
        if (entry := entry_of(node)) is not None and len(node.args) == 1 and kind not in _WITHOUT_THEIR_ENDS:
            if isinstance(entry, Abbreviation):
                return self._at(entry.definition, self(node.args[0]))
            return call(entry.name, self(node.args[0]))
        if node.is_Atom and node.is_number and not node.is_real:
            raise Unsupported(f"it holds {node}, which is not a real number")
        raise Unsupported(f"the prover knows nothing about {kind.__name__}")

    def _symbol(self, node: sympy.Symbol) -> Term:
        return terms.variable(declared(node, node.assumptions0))

    def _idx(self, node: sympy.Idx) -> Term:
        """Its range is left out, which suits an identity and a sum's index."""
        if node.label != sympy.Symbol(node.name, integer=True):
            raise Unsupported(f"the Idx {node} has assumptions: use an integer symbol")
        return terms.variable(declared(node, {"integer": True}))

    def _indexed(self, node: sympy.Indexed) -> Term:
        base = node.base
        if type(base) is not sympy.IndexedBase or type(base.label) not in (sympy.Symbol, sympy.Dummy):
            raise Unsupported(f"the base of {node} is not a plain IndexedBase")
        return self._applied(base, base.assumptions0, node.indices)

    def _undefined_function(self, node: AppliedUndef) -> Term:
        function = type(node)
        if any(name in ("_imp_", "eval") or name.startswith("_eval_") for name in vars(function)):
            raise Unsupported(f"{function} has an implementation, which the prover cannot read")
        return self._applied(function, function.default_assumptions, node.args)

    def _applied(self, source: Any, assumptions: Any, arguments: Any) -> Term:
        return term(Op.APPLY, (declared(source, assumptions), (0,) * len(arguments)), *map(self, arguments))

    def _float(self, node: sympy.Float) -> Term:
        exact(node)  # which enforces the limit on its size
        if libmp.prec_to_dps(node._prec) > limits.NUMBER_DIGITS:
            raise Unsupported(f"a float has more than {limits.NUMBER_DIGITS:,} digits")
        return terms.number(*Decimal(_shortest_decimal(node)).as_integer_ratio())

    def _algebraic(self, node: sympy.CRootOf) -> Term:
        if not node.is_real:
            raise Unsupported(f"it holds {node}, which is not a real number")
        return term(Op.ALGEBRAIC, (tuple(map(int, reversed(node.poly.all_coeffs()))), node.index))

    def _bound(self, symbol: Any, body: Term, integers: bool) -> Term:
        """A variable to be given values in `body`. SymPy may have relied on what is declared of it."""
        x = self(symbol)
        if x.op is not Op.VARIABLE:
            raise Unsupported(f"only a symbol can be bound or replaced, not {symbol}")
        if not x.head.admits_all(integers):
            raise Unsupported(f"{symbol} is given values that may break what is declared of it")
        for owner in filter(None, map(terms.owner_of, terms.subterms(body))):
            if getattr(owner.source, "label", None) == symbol:  # SymPy would replace the label too
                raise Unsupported(f"{symbol} is given values, and is also the label of an Idx or a base")
        return x

    def _sum(self, node: sympy.Sum) -> Term:
        total = self(node.function)
        for symbol, first, last in node.limits:  # the innermost comes first
            index = self._bound(symbol, total, integers=True)
            signs = index.head.signs
            summand = total if signs == ANY_SIGN else guard(total, terms.signed(index, signs))
            total = terms.summation(summand, index, self(first), self(last))
        return total

    def _subs(self, node: sympy.Subs) -> Term:
        """One after another, since SymPy writes nested substitutions as one list, the innermost first."""
        result, values = self(node.expr), [self(value) for value in node.point]
        for k, (symbol, value) in enumerate(zip(node.variables, values, strict=True)):
            x = self._bound(symbol, result, value.integer)
            if any(x in earlier.free for earlier in values[:k]):
                raise Unsupported("a Subs replaces a symbol in one of its own values, which reads two ways")
            result = guard(terms.substitute(result, {x: value}), terms.signed(value, x.head.signs))
        return result

    def _derivative(self, node: sympy.Derivative) -> Term:
        if not all(count.is_Integer and 0 <= count.p <= _HIGHEST_ORDER for _, count in node.variable_count):
            raise Unsupported(f"the order of a derivative must be a number, at most {_HIGHEST_ORDER}")
        variables = [self(x) for x, count in node.variable_count for _ in range(count.p)]
        return derivative(self(node.expr), variables, self.slope)

    def slope(self, name: str, argument: Term) -> Term:
        return self._at(FUNCTIONS[name].differential(U, sympy.S.One), argument)

    def _call(self, node: Call) -> Term:
        """The table writes derivatives with inert calls, some to helpers of its own."""
        return self._at(OPERATIONS[node.name].in_sympy(U), self(*node.operands))

    def _at(self, formula: sympy.Expr, argument: Term) -> Term:
        return terms.substitute(self(formula), {self(U): argument})


def _shortest_decimal(number: sympy.Float) -> str:
    """The shortest decimal that rounds to the float at its own precision, as Python's repr is at 53 bits."""
    binary, precision = number._mpf_, number._prec
    if precision == 53 and libmp.from_float(double := libmp.to_float(binary)) == binary:
        return repr(double)

    def is_enough(digits: int) -> bool:
        return bool(libmp.from_str(libmp.to_str(binary, digits), precision, libmp.round_nearest) == binary)

    digits = bisect.bisect(range(libmp.repr_dps(precision) + 2), False, lo=1, key=is_enough)
    return str(libmp.to_str(binary, digits))


def _logarithm(u: Term, *base: Term) -> Term:
    return multiply(call("log", u), *(power(call("log", b), MINUS_ONE) for b in base))


def _extreme(side: Term, *values: Term) -> Term:
    def of_two(a: Term, b: Term) -> Term:
        return multiply(HALF, add(a, b, multiply(side, term(Op.ABS, None, terms.subtract(a, b)))))

    return functools.reduce(of_two, values)


_OPERATIONS: dict[type, Callable[..., Term]] = {
    sympy.Add: add,
    sympy.Mul: multiply,
    sympy.Pow: power,
    functions.power: power,
    sympy.log: _logarithm,
    sympy.Abs: functools.partial(term, Op.ABS, None),
    sympy.sign: functools.partial(term, Op.SIGN, None),
    sympy.Max: functools.partial(_extreme, ONE),
    kinks.maximum: functools.partial(_extreme, ONE),
    sympy.Min: functools.partial(_extreme, MINUS_ONE),
    type(sympy.pi): lambda: terms.PI,
    type(sympy.E): lambda: call("exp", ONE),
    # SymPy writes |exp(x)| as exp(re(x)) unless x is declared real.
    **dict.fromkeys([sympy.re, sympy.conjugate, sympy.UnevaluatedExpr], lambda u: u),
    sympy.im: lambda u: multiply(ZERO, u),
}
_STRUCTURES: dict[type, Callable[[Reader, Any], Term]] = {
    sympy.Symbol: Reader._symbol,
    sympy.Dummy: Reader._symbol,
    sympy.Idx: Reader._idx,
    sympy.Indexed: Reader._indexed,
    sympy.Float: Reader._float,
    sympy.CRootOf: Reader._algebraic,
    Call: Reader._call,
    sympy.Sum: Reader._sum,
    sympy.Subs: Reader._subs,
    sympy.Derivative: Reader._derivative,
}
