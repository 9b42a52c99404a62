"""Real numbers whose signs can be proved. A rational is a flint.fmpq; any other is a `Real`.

A ball shows that a number is not zero. Two things can show that it is:
- Its formula, a quotient of polynomials in constants such as e^(1/2) or atan 2, has a numerator of 0.
- It is algebraic, of degree at most D and height at most h bits, and smaller than 2^(−D h). By Liouville's
  inequality only 0 is.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from flint import arb, fmpq, fmpz_poly

from symcurv.expressions.table import FUNCTIONS

Number: TypeAlias = Any  # fmpq or Real
Monomial: TypeAlias = frozenset[tuple[Any, Any]]  # constants, each with its rational exponent
Polynomial: TypeAlias = dict[Monomial, Any]
Quotient: TypeAlias = tuple[Polynomial, Polynomial]

_UNIT: Monomial = frozenset()
_ONE: Polynomial = {_UNIT: fmpq(1)}
_PI: Monomial = frozenset([(("pi",), fmpq(1))])
_MOST_PRODUCTS = 2_000  # of terms; past it a number is left without a formula
_MOST_BITS = 200_000  # of a rational power; past it the power is only a ball


class Undefined(Exception):
    """The expression has no value at the point."""


class Undecided(Exception):
    """The evaluator cannot tell."""


@dataclass(frozen=True)
class Algebraic:
    extensions: frozenset[tuple[Hashable, int]]  # what generates a field that holds it, each with its degree
    height: Any  # Weil's, in bits


@dataclass(frozen=True, eq=False)
class Real:
    ball: arb
    formula: Quotient | None = None
    algebraic: Algebraic | None = None

    def __add__(self, other: Any) -> Number:
        if not isinstance(other, Real | fmpq):
            return NotImplemented
        a, b, formula = self.formula, _formula(other), None
        if a and b and a[1] == b[1]:
            formula = _plus(a[0], b[0]), a[1]
        elif a and b and _is_small(a, b):
            formula = _plus(_times(a[0], b[1]), _times(b[0], a[1])), _times(a[1], b[1])
        return _real(self.ball + ball(other), formula, _joined(self, other, carry=1))

    def __mul__(self, other: Any) -> Number:
        if not isinstance(other, Real | fmpq):
            return NotImplemented
        if isinstance(other, fmpq) and other == 0:
            return other
        a, b = self.formula, _formula(other)
        formula = (_times(a[0], b[0]), _times(a[1], b[1])) if a and b and _is_small(a, b) else None
        return _real(self.ball * ball(other), formula, _joined(self, other, carry=0))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Number:
        return self * fmpq(-1)


def ball(u: Number) -> arb:
    return u.ball if isinstance(u, Real) else arb(u)


def _formula(u: Number) -> Quotient | None:
    return u.formula if isinstance(u, Real) else ({_UNIT: u} if u else {}, _ONE)


def _algebraic(u: Number) -> Algebraic | None:
    return u.algebraic if isinstance(u, Real) else Algebraic(frozenset(), u.height_bits())


def _joined(u: Real, v: Number, carry: int) -> Algebraic | None:
    if (a := u.algebraic) is None or (b := _algebraic(v)) is None:
        return None
    return Algebraic(a.extensions | b.extensions, a.height + b.height + carry)


def _is_small(a: Quotient, b: Quotient) -> bool:
    return sum(map(len, a)) * sum(map(len, b)) <= _MOST_PRODUCTS


def _collected(pairs: Sequence[tuple[Any, Any]]) -> dict[Any, Any]:
    totals: dict[Any, Any] = {}
    for key, amount in pairs:
        totals[key] = totals.get(key, 0) + amount
    return {key: amount for key, amount in totals.items() if amount}


def _plus(a: Polynomial, b: Polynomial) -> Polynomial:
    return _collected([*a.items(), *b.items()])


def _times(a: Polynomial, b: Polynomial) -> Polynomial:
    return _collected([(frozenset(_collected([*m, *n]).items()), a[m] * b[n]) for m in a for n in b])


def _real(enclosure: arb, formula: Quotient | None = None, algebraic: Algebraic | None = None) -> Number:
    """The number, as a rational if its ball or its formula shows it to be one."""
    if not enclosure.is_finite():
        raise Undecided
    if enclosure.is_exact() and abs((parts := enclosure.man_exp())[1]) < _MOST_BITS:
        return parts[0] * fmpq(2) ** int(parts[1])
    if formula and len(formula[1]) == 1 and formula[1] != _ONE:
        ((monomial, c),) = formula[1].items()
        formula = _times(formula[0], {frozenset((g, -k) for g, k in monomial): 1 / c}), _ONE
    if formula:
        above, below = formula
        first = next(iter(below))
        ratio = above.get(first, 0) / below[first]
        if above == {m: ratio * c for m, c in below.items() if ratio}:
            return ratio
    return Real(enclosure, formula, algebraic)


def _terms(u: Number) -> Polynomial | None:
    formula = _formula(u)
    return formula[0] if formula and formula[1] == _ONE else None


def _label(u: Number) -> Hashable:
    """Equal only for equal numbers."""
    formula = _formula(u)
    return tuple(frozenset(part.items()) for part in formula) if formula else u


class Reals:
    """The functions, at the working precision. Formulas cost time, so they are kept only if `exactly`."""

    def __init__(self, exactly: bool) -> None:
        self.used_balls = False
        self._exactly = exactly
        self._under_log: dict[Monomial, Number] = {}

    def sign(self, u: Number) -> int:
        if not isinstance(u, Real):
            return int(u > 0) - int(u < 0)
        if u.ball > 0 or u.ball < 0:
            self.used_balls = True
            return 1 if u.ball > 0 else -1
        if u.algebraic:
            degree = math.prod(degree for _, degree in u.algebraic.extensions)
            if abs(u.ball) < arb(2) ** -int(degree * u.algebraic.height + 1):
                return 0
        raise Undecided

    def pi(self) -> Number:
        return _real(arb.pi(), self._constant("pi"))

    def root_of(self, coefficients: tuple[int, ...], index: int) -> Number:
        """A polynomial's real root. Arb lists those first, in ascending order."""
        root = fmpz_poly(list(coefficients)).complex_roots()[index][0]
        if not root.imag.is_zero():
            raise Undecided
        name = "root of", coefficients, index
        height = sum(map(abs, coefficients)).bit_length()  # at least that of Mahler's measure
        algebraic = Algebraic(frozenset([(name, len(coefficients) - 1)]), height)
        return _real(root.real, self._constant(*name), algebraic)

    def reciprocal(self, u: Number) -> Number:
        if not self.sign(u):
            raise Undefined
        if not isinstance(u, Real):
            return 1 / u
        return _real(1 / u.ball, u.formula and (u.formula[1], u.formula[0]), u.algebraic)

    def whole_power(self, u: Number, count: int) -> Number:
        if count < 0:
            return self.whole_power(self.reciprocal(u), -count)
        if not isinstance(u, Real) and u.height_bits() * count <= _MOST_BITS:
            return u**count
        if count > 64:
            return _real(ball(u) ** count)
        return math.prod([u] * count, start=fmpq(1)) if isinstance(u, Real) else _real(arb(u) ** count)

    def positive_power(self, u: Number, exponent: Number) -> Number:
        """For u > 0."""
        if isinstance(exponent, Real) or exponent.q > 64:
            return self.exp(exponent * self.log(u))
        degree, root = int(exponent.q), u
        if degree > 1 and (isinstance(u, Real) or (root := _nearly_root(u, degree)) ** degree != u):
            name, inner = ("root", _label(u)), _algebraic(u)
            algebraic = inner and Algebraic(inner.extensions | {((name, degree), degree)}, inner.height)
            root = _real(ball(u).root(degree), self._constant(*name, exponent=fmpq(1, degree)), algebraic)
        return self.whole_power(root, int(exponent.p))

    def exp(self, u: Number) -> Number:
        if not self._exactly or (terms := _terms(u)) is None:
            return _real(ball(u).exp(), self._constant("exp of", _label(u)))
        product = fmpq(1)
        for monomial, c in terms.items():
            if monomial in self._under_log and c.q <= 64:
                product = self.positive_power(self._under_log[monomial], c) * product
            else:  # only the formula of the product is kept, so any ball that is not exact will do
                product = Real(arb(1, 1), self._constant("exp", monomial, exponent=c)) * product
        if not isinstance(product, Real):
            return product
        return _real(ball(u).exp(), product.formula, product.algebraic)

    def log(self, u: Number) -> Number:
        if self.sign(u) <= 0:
            raise Undefined
        enclosure = ball(u).log()
        if not self._exactly:
            return _real(enclosure)
        if (terms := _terms(u)) and len(terms) == 1:
            ((monomial, c),) = terms.items()
            if all(constant[0] == "exp" for constant, _ in monomial) and c.height_bits() < 64:
                primes = [*c.p.factor(), *((p, -k) for p, k in c.q.factor())]
                parts = [(self._log(fmpq(p)), fmpq(k)) for p, k in primes]
                return _real(enclosure, (_collected(parts + [(g[1], k) for g, k in monomial]), _ONE))
        return _real(enclosure, ({self._log(u): fmpq(1)}, _ONE))

    def call(self, name: str, u: Number) -> Number:
        """A function of the table, inside its domain."""
        algebraic = None
        if name in ("sin", "cos") and (terms := _terms(u)) and terms.keys() == {_PI}:
            turn = terms[_PI].q  # half the sum of two roots of unity
            algebraic = Algebraic(frozenset([(("turn", turn), 2 * int(turn))]), 2)
        return _real(FUNCTIONS[name].ball(ball(u)), self._constant("call", name, _label(u)), algebraic)

    def _log(self, u: Number) -> Monomial:
        monomial = frozenset([(("log", _label(u)), fmpq(1))])
        self._under_log[monomial] = u
        return monomial

    def _constant(self, *name: Hashable, exponent: Any = 1) -> Quotient | None:
        return ({frozenset([(name, fmpq(exponent))]): fmpq(1)}, _ONE) if self._exactly else None


def _nearly_root(u: Any, degree: int) -> Any:
    return fmpq(u.p.root(degree), u.q.root(degree))
