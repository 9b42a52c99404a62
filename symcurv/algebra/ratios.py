"""Ratios of polynomials with rational coefficients, in lowest terms and of bounded size.

Wherever the expression that a ratio came from is defined, its denominator is not zero and its value is
the expression's. Sums, products, inverses and the cancelling of common factors all keep that true.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

Polynomial: TypeAlias = Any  # flint.fmpq_mpoly

# FLINT cannot be interrupted, so each call to it is kept to a fraction of a second.
_WORK = 200_000_000  # pairs of terms in one product, times the bits of a term
_TERMS = 50_000
_DEGREE = 10_000


class NoNormalForm(Exception):
    """The expression is undefined, too large, or took too long. The message says which."""


class NowhereDefined(NoNormalForm):
    pass


def _term_bits(polynomial: Polynomial) -> int:
    return int(polynomial.leading_coefficient().height_bits()) + 32


def _product(a: Polynomial, b: Polynomial) -> Polynomial:
    if len(a) * len(b) * (_term_bits(a) + _term_bits(b)) <= _WORK:
        product = a * b
        if len(product) <= _TERMS and product.total_degree() <= _DEGREE and _term_bits(product) < 2**20:
            return product
    raise NoNormalForm("the expression is too large to expand")


@dataclass(frozen=True, eq=False)
class Ratio:
    """Numerator and denominator share no factor, and the denominator's leading coefficient is 1."""

    numerator: Polynomial
    denominator: Polynomial

    @staticmethod
    def whole(polynomial: Polynomial) -> Ratio:
        return Ratio(polynomial, polynomial.context().constant(1))

    @staticmethod
    def of(numerator: Polynomial, denominator: Polynomial) -> Ratio:
        if denominator.is_zero():
            raise NowhereDefined("a denominator is zero")
        if not denominator.is_one():
            common = numerator.gcd(denominator) * denominator.leading_coefficient()
            numerator, denominator = numerator / common, denominator / common
        return Ratio(numerator, denominator)

    def __add__(self, other: Ratio) -> Ratio:
        if self.denominator == other.denominator:
            return Ratio.of(self.numerator + other.numerator, self.denominator)
        common = self.denominator.gcd(other.denominator)
        mine, theirs = self.denominator / common, other.denominator / common
        numerator = _product(self.numerator, theirs) + _product(other.numerator, mine)
        return Ratio.of(numerator, _product(self.denominator, theirs))

    def __neg__(self) -> Ratio:
        return Ratio(-self.numerator, self.denominator)

    def __sub__(self, other: Ratio) -> Ratio:
        return self + -other

    def __mul__(self, other: Ratio) -> Ratio:
        return Ratio.of(
            _product(self.numerator, other.numerator), _product(self.denominator, other.denominator)
        )

    def __truediv__(self, other: Ratio) -> Ratio:
        return self * other**-1

    def __pow__(self, exponent: int) -> Ratio:
        if exponent < 0:
            return Ratio.of(self.denominator, self.numerator) ** -exponent
        numerator = denominator = self.numerator.context().constant(1)
        for bit in bin(exponent)[2:]:  # by squaring, so that every product is checked for size
            numerator, denominator = _product(numerator, numerator), _product(denominator, denominator)
            if bit == "1":
                numerator = _product(numerator, self.numerator)
                denominator = _product(denominator, self.denominator)
        return Ratio(numerator, denominator)

    def scaled(self, factor: Any) -> Ratio:
        return Ratio.of(self.numerator * factor, self.denominator)

    @property
    def rational(self) -> Any:
        """The value as a flint.fmpq, or None if the ratio holds an atom."""
        constant = self.numerator.is_constant() and self.denominator.is_one()
        return self.numerator.leading_coefficient() if constant else None
