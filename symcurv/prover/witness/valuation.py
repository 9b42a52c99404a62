"""Values for symbols, indexed bases and undefined functions, honouring all that is declared of them.

Any values and derivatives at distinct points belong to some smooth function: join Taylor polynomials by bump
functions. A declaration narrows that. A function that is never zero keeps one sign, one that is confined to
integers or the like is constant, and one that touches a bound is taken to be flat there.
"""

import random
from collections.abc import Hashable, Mapping
from functools import cache
from typing import Any, TypeAlias

import sympy
from flint import fmpq

from symcurv.prover.witness.reals import Number, Real, Reals, Undecided

Declared: TypeAlias = frozenset[tuple[str, bool]]

_SIZES = (1, 2, "1/2", 3, "1/10", 10, 4, "9/10", 100, "1/1000")
_VALUES = (*(side * sympy.Rational(size) for size in _SIZES for side in (1, -1)), sympy.S.Zero)
_IRRATIONALS = (sympy.sqrt(2), -sympy.sqrt(2), sympy.pi, -sympy.pi)
_OF_SIGN = {
    **{
        prefix + name: signs
        for name, signs in {"positive": {1}, "negative": {-1}, "nonzero": {-1, 1}}.items()
        for prefix in ("", "extended_")
    },
    **dict.fromkeys(["nonnegative", "extended_nonnegative"], frozenset({0, 1})),
    **dict.fromkeys(["nonpositive", "extended_nonpositive"], frozenset({-1, 0})),
    "zero": {0},
    **dict.fromkeys(["real", "extended_real", "complex", "finite", "commutative", "hermitian"], (-1, 0, 1)),
    **dict.fromkeys(["imaginary", "infinite"], ()),
}


class Inadmissible(Exception):
    """The point breaks a declaration, or gives one thing two values."""


def declared_of(assumptions: Mapping[str, bool | None]) -> Declared:
    return frozenset((fact, truth) for fact, truth in assumptions.items() if truth is not None)


@cache
def simple_values(declared: Declared) -> list[sympy.Expr]:
    """Some numbers with these properties, the simplest first."""

    def meeting(values: tuple[sympy.Expr, ...]) -> list[sympy.Expr]:
        return [v for v in values if all(getattr(v, f"is_{fact}", None) is truth for fact, truth in declared)]

    return meeting(_VALUES) or meeting(_IRRATIONALS)


def admits(declared: Declared, value: Number, reals: Reals, source: sympy.Expr | None = None) -> bool:
    """Of an irrational value only the sign is known, unless `source` is one of our own."""
    number = source if source in _IRRATIONALS else None
    holds: bool | None
    for fact, truth in declared:
        if fact in _OF_SIGN:
            meets = _OF_SIGN[fact]
            holds = bool(meets) if len(meets) in (0, 3) else reals.sign(value) in meets
        else:
            if number is None and not isinstance(value, Real):
                number = sympy.Rational(int(value.p), int(value.q))
            if (holds := getattr(number, f"is_{fact}", None)) is None:
                raise Undecided
        if holds is not truth:
            return False
    return True


class Valuation:
    """The values of one base or function. A symbol is a base with no indices."""

    def __init__(self, declared: Declared, smooth: bool, reals: Reals) -> None:
        self._declared, self._smooth, self._reals = declared, smooth, reals
        self._values: dict[Hashable, dict[tuple[Number, ...], Number]] = {}  # by orders, then by arguments

    def get(self, orders: tuple[int, ...], arguments: tuple[Number, ...]) -> Number | None:
        known = self._values.get(orders, {})
        if arguments in known:
            return known[arguments]
        return next((value for others, value in known.items() if self._are_equal(arguments, others)), None)

    def put(self, orders: tuple[int, ...], arguments: tuple[Number, ...], value: Number, source: Any) -> None:
        if (known := self.get(orders, arguments)) is not None:
            possible = self._are_equal((known,), (value,))
        else:
            possible = bool(any(orders) or admits(self._declared, value, self._reals, source))
            possible = possible and (not self._smooth or self._stays_smooth(orders, arguments, value))
        if not possible:
            raise Inadmissible
        self._values.setdefault(orders, {})[arguments] = value

    def choices(self, orders: tuple[int, ...], chooser: random.Random) -> list[sympy.Expr]:
        """Simple values, in a random order. Integers are small, since they may count a sum's terms."""
        values = simple_values(frozenset() if any(orders) else self._declared)
        if ("integer", True) in self._declared:
            values = [value for value in values if abs(value.p) < 10]
        return chooser.sample(values, len(values))

    def _are_equal(self, these: tuple[Number, ...], those: tuple[Number, ...]) -> bool:
        pairs = [(a, b) for a, b in zip(these, those, strict=True) if a is not b]
        if any(isinstance(a, fmpq) and isinstance(b, fmpq) and a != b for a, b in pairs):
            return False
        return not any(self._reals.sign(a + -b) for a, b in pairs)

    def _stays_smooth(self, orders: tuple[int, ...], arguments: tuple[Number, ...], value: Number) -> bool:
        sign, facts = self._reals.sign, [pair for pair in self._declared if pair[0] in _OF_SIGN]
        constant = len(facts) < len(self._declared)
        signs = {s for s in (-1, 0, 1) if all((s in _OF_SIGN[fact]) is truth for fact, truth in facts)}
        if not constant and len(signs) == 3:
            return True
        if any(orders):
            if (height := self.get((0,) * len(orders), arguments)) is None:
                raise Undecided
            return not (constant or not sign(height)) or not sign(value)
        other = next(iter(self._values.get(orders, {}).values()), value)
        return self._are_equal((other,), (value,)) if constant else 0 in signs or sign(other) == sign(value)
