"""The series of a tree, from those of its leaves.

exp, log and powers can change a series' scale. Any other function is its Taylor series about a finite value,
with the table's derivatives, or else has a form at infinity.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, reduce
from math import factorial

import sympy
from sympy import Expr

from symcurv.errors import InputError
from symcurv.expressions.asymptotics.cases import Limit, NoLimit, SignCase, by_cases
from symcurv.expressions.asymptotics.series import ONE, Scale, Series, T, TooFewTerms, constant, raised
from symcurv.expressions.constants import folded
from symcurv.expressions.derivatives import differentiator
from symcurv.expressions.domains import ZERO
from symcurv.expressions.functions import is_costly_power
from symcurv.expressions.table import OPERATIONS
from symcurv.expressions.trees import Call, call, children, with_children

VANISHING = sympy.Symbol("`t`")
LENGTHS = (2, 4, 8)  # terms that are kept, in each attempt


def _logistic(u: Expr) -> Expr:
    return 1 / (1 + call("exp", -u))


_WRITTEN_OUT: dict[str, Callable[[Expr], Expr]] = {
    "sinh": lambda u: (call("exp", u) - call("exp", -u)) / 2,
    "cosh": lambda u: (call("exp", u) + call("exp", -u)) / 2,
    "tanh": lambda u: 2 * _logistic(2 * u) - 1,
    "tanh_slope": lambda u: call("cosh", u) ** -2,
    "logistic": _logistic,
    "logistic_slope": lambda u: _logistic(u) * _logistic(-u),
    "arsinh": lambda u: call("log", u + call("power", 1 + u**2, sympy.S.Half)),
    "softplus": lambda u: call("log", 1 + call("exp", u)),
}


def limit(tree: Expr, moving: Mapping[Expr, Expr]) -> Limit | None:
    """As `VANISHING` falls to 0, where some subtrees follow the given trees in it."""

    def value_in(case: SignCase) -> Expr:
        for length in LENGTHS:
            with suppress(TooFewTerms):
                expansion = _Expansion(Scale(case, length), moving)
                if expansion.scale.grows(found := expansion.series(tree)):
                    break
                return found.constant
        raise NoLimit

    return by_cases(value_in)


def _built(node: Expr, operands: list[Expr]) -> Expr:
    """With other operands. Constants are folded, so that those which cancel are seen to."""
    name = node.name if isinstance(node, Call) else "power" if node.is_Pow else None
    if name is None or not all(u.is_number for u in operands):
        if node.is_Pow and is_costly_power(*operands):
            raise NoLimit
        return with_children(node, operands)
    try:
        return folded(name, *operands)
    except InputError:
        raise NoLimit from None


def _applied(name: str, *operands: Expr) -> Expr:
    return _built(call(name, *operands), [*operands])


def _substituted(node: Expr, values: Mapping[Expr, Expr]) -> Expr:
    if node in values or node.is_number or node.is_Atom:
        return values.get(node, node)
    return _built(node, [_substituted(child, values) for child in children(node)])


class _Expansion:
    def __init__(self, scale: Scale, moving: Mapping[Expr, Expr]) -> None:
        self.scale, self._case, self._moving = scale, scale.case, moving
        self._derivative = differentiator()
        self.series, self._moves = cache(self._series), cache(self._holds_moving)

    def _holds_moving(self, node: Expr) -> bool:
        return node == VANISHING or node in self._moving or any(map(self._moves, children(node)))

    def _constant(self, value: Expr) -> Series:
        self._case.require_defined(value)
        return constant(value)

    def _series(self, node: Expr) -> Series:
        if node == VANISHING:
            return Series({T: sympy.S.One})
        if node in self._moving:
            return self.series(self._moving[node])
        if not self._moves(node):
            return self._constant(node)
        if node.is_Add or node.is_Mul:
            still = node.func(*(part for part in node.args if not self._moves(part)))
            parts = [self._constant(still), *map(self.series, filter(self._moves, node.args))]
            return self.scale.sum(*parts) if node.is_Add else reduce(self.scale.product, parts)
        if node.is_Pow:
            base = self.series(node.base)
            return self.scale.whole_power(base if node.exp > 0 else self._inverse(base), abs(int(node.exp)))
        return self._call(node, [*map(self.series, node.operands)])

    def _call(self, node: Call, operands: list[Series]) -> Series:
        u = operands[0]
        match node.name:
            case "exp":
                return self._exp(u)
            case "log":
                return self._log(u)
            case "power" | "row_power":
                return self._power(u, operands[-1])
            case "is_zero" | "zero_power" if u.varying.monomials:
                self.scale.leading(u)
                return constant(sympy.Integer(node.name == "zero_power"))
            case "defined":  # a part that SymPy has cancelled need only exist on the way
                return constant(sympy.S.Zero)
            case "maximum":
                a, b = node.operands
                return operands[self._sign(self.series(a - b)) < 0]
            case "besselj" if not node.operands[0].is_Integer and operands[1].constant == 0:
                return self._bessel_at_zero(*node.operands)
            case "sin" | "cos" if u.errors == (ONE,) or self.scale.grows(u):
                return Series({}, (ONE,))
        if node.name not in OPERATIONS:
            raise NoLimit
        if any(map(self.scale.grows, operands)):
            return self._at_infinity(node.name, node.operands[0])
        return self._analytic(node, operands)

    def _sign(self, u: Series) -> int:
        return self._case.sign(self.scale.leading(u)[1])

    def _taylor(self, coefficient: Callable[[int], Expr], small: Series) -> Series:
        return self.scale.taylor([constant(coefficient(k)) for k in range(self.scale.length)], small)

    def _inverse(self, u: Series) -> Series:
        monomial, coefficient, small = self.scale.leading(u)
        rest = self._taylor(lambda k: sympy.Integer((-1) ** k), small)
        return self.scale.product(Series({raised(monomial, -1): 1 / coefficient}), rest)

    def _exp(self, u: Series) -> Series:
        growing = {m: u.terms[m] for m in self.scale.growing(u)}
        small = Series({m: c for m, c in u.varying.terms.items() if m not in growing}, u.errors)
        rest = self._taylor(lambda k: sympy.Rational(1, factorial(k)), small)
        return self.scale.product(
            Series({self.scale.exponential(growing): _applied("exp", u.constant)}), rest
        )

    def _log(self, u: Series) -> Series:
        monomial, coefficient, small = self.scale.leading(u)
        self._case.require_positive(coefficient)
        first = _applied("log", coefficient)
        rest = self._taylor(lambda k: sympy.Rational(-((-1) ** k), k) if k else first, small)
        return self.scale.sum(self.scale.logarithm(monomial), rest)

    def _power(self, base: Series, exponent: Series) -> Series:
        monomial, coefficient, small = self.scale.leading(base)
        self._case.require_positive(coefficient)
        e = exponent.constant
        first = sympy.S.One if coefficient == 1 or e == 0 else _applied("power", coefficient, e)
        rest = self._taylor(lambda k: sympy.Mul(*(e - i for i in range(k))) / factorial(k), small)
        value = self.scale.product(Series({raised(monomial, e): first}), rest)
        if not exponent.varying.monomials:
            return value
        return self.scale.product(value, self._exp(self.scale.product(exponent.varying, self._log(base))))

    def _bessel_at_zero(self, n: Expr, u: Expr) -> Series:
        """Jₙ(u) is (u/2)ⁿ times an entire function of -u²/4 (DLMF 10.2.2)."""
        if self._moves(n) or self.scale.grows(self.series(u)):
            raise NoLimit
        coefficients = [
            self._constant(1 / _applied("gamma", n + k + 1) / factorial(k)) for k in range(self.scale.length)
        ]
        entire = self.scale.taylor(coefficients, self.series(-(u**2) / 4))
        return self.scale.product(self._power(self.series(u / 2), constant(n)), entire)

    def _at_infinity(self, name: str, u: Expr) -> Series:
        if name in _WRITTEN_OUT:
            return self.series(_WRITTEN_OUT[name](u))
        if name not in ("atan", "erf", "erf_tail"):
            raise NoLimit
        side = sympy.Integer(self._sign(self.series(u)))
        if name == "atan":
            return self.series(side * sympy.pi / 2 - call("atan", 1 / u))
        tail = self.series(call("exp", -(u**2)) / u)  # which bounds erfc|u| (DLMF 7.8.2)
        return self.scale.sum(constant(side if name == "erf" else 1 - side), Series({}, tail.monomials))

    def _analytic(self, node: Call, operands: list[Series]) -> Series:
        """About the operands' constant terms, which must lie inside the domain and not on its edge."""
        smalls = {
            sympy.Symbol(f"`u`{i}"): (i, u.varying) for i, u in enumerate(operands) if u.varying.monomials
        }
        places = {i: slot for slot, (i, _) in smalls.items()}
        for case in OPERATIONS[node.name].domain.cases:
            for edge in (c for c in case if c.signs == ZERO and c.place in places and not c.through):
                if not (node.name == "besselj" and node.operands[0].is_Integer):  # which has no edge
                    self._case.require_nonzero(operands[edge.place].constant)
        centre = {slot: operands[i].constant for i, slot in places.items()}

        def expanded(tree: Expr, slots: list[sympy.Symbol]) -> Series:
            if not slots:
                return self._constant(_substituted(tree, centre))
            coefficients = []
            for k in range(self.scale.length):
                tree = self._derivative(tree, slots[0]) / k if k else tree
                coefficients.append(expanded(tree, slots[1:]))
            return self.scale.taylor(coefficients, smalls[slots[0]][1])

        outer = call(node.name, *(places.get(i, u.constant) for i, u in enumerate(operands)))
        return expanded(outer, [*smalls])
