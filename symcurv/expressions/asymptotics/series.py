"""Asymptotic series as t falls to 0, each with a bound on what it leaves out.

With L = -log t, a *monomial* is exp(Σ cᵢ mᵢ), where each mᵢ is log L or a monomial that grows without bound.
So L, t^b, exp(-a/t) and exp(-L²/2) are monomials. One grows or vanishes according to the sign of the cᵢ whose
mᵢ grows fastest. A *series* is Σ coefficient × monomial + O(Σ errors), whose errors are monomials too.

Coefficients and the cᵢ are trees in the parameters. A coefficient may be 0, unless it is divided by. Every
step holds uniformly near any parameters that meet the case's conditions. So the derivatives of a limit are
the limits of the derivatives, which a certificate's rules may rely on.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import sympy
from sympy import Expr

from symcurv.expressions.asymptotics.cases import NoLimit, SignCase
from symcurv.expressions.functions import LARGEST_BITS, bits

Monomial = tuple[tuple[int, Expr], ...]  # each mᵢ, by its place in a `Scale`, with its cᵢ
_LOG_L, _L = 0, 1
ONE: Monomial = ()
T: Monomial = ((_L, sympy.S.NegativeOne),)


class TooFewTerms(NoLimit):
    """What was left out may matter."""


def times(a: Monomial, b: Monomial) -> Monomial:
    rates = dict(a)
    for place, rate in b:
        rates[place] = rates[place] + rate if place in rates else rate
    return tuple((place, rates[place]) for place in sorted(rates) if rates[place] != 0)


def raised(monomial: Monomial, exponent: Expr | int) -> Monomial:
    return tuple((place, rate * exponent) for place, rate in monomial) if exponent != 0 else ONE


@dataclass(frozen=True)
class Series:
    terms: Mapping[Monomial, Expr]
    errors: tuple[Monomial, ...] = ()

    @property
    def constant(self) -> Expr:
        return self.terms.get(ONE, sympy.S.Zero)

    @property
    def varying(self) -> "Series":
        return Series({m: c for m, c in self.terms.items() if m}, self.errors)

    @property
    def monomials(self) -> tuple[Monomial, ...]:
        """It is O of their sum."""
        return (*self.terms, *self.errors)


def constant(value: Expr) -> Series:
    return Series({ONE: value} if value != 0 else {})


class Scale:
    """The arithmetic of series in one case, which keeps `length` terms of each."""

    def __init__(self, case: SignCase, length: int) -> None:
        self.case, self.length = case, length
        self._growing: list[Monomial] = [ONE, ((_LOG_L, sympy.S.One),)]  # log L is itself no monomial

    def growth(self, a: Monomial, b: Monomial = ONE, may_ask: bool = True) -> int:
        """1 if a/b grows, and -1 if it vanishes. 0 if it is 1, or only a further case could tell."""
        self.case.spend()
        if a == b:
            return 0
        rates = dict(times(a, raised(b, -1)))
        if len(signs := set(map(self.case.known_sign, rates.values()))) == 1 and 0 not in signs:
            return signs.pop()
        places = {self._growing[place]: place for place in rates if place != _LOG_L}
        fastest = self._largest(places, may_ask) if places else None
        if places and fastest is None:
            return 0
        rate = rates.get(_LOG_L, sympy.S.Zero) if fastest is None else rates[places[fastest]]
        return self.case.sign(rate) if may_ask else self.case.known_sign(rate)

    def _unsurpassed(self, monomials: Iterable[Monomial]) -> list[Monomial]:
        distinct = [*dict.fromkeys(monomials)]
        found = [m for m in distinct if not any(self.growth(other, m, False) > 0 for other in distinct)]
        if distinct and not found:  # the case's signs contradict one another
            raise NoLimit
        return found

    def _largest(self, monomials: Iterable[Monomial], may_ask: bool) -> Monomial | None:
        """Each question would exclude the parameters at which its sign changes, so few are asked."""
        rivals = self._unsurpassed(monomials)
        if len(rivals) > 1 and not may_ask:
            return None
        return reduce(lambda a, b: a if self.growth(a, b) > 0 else b, rivals)

    def series(self, terms: Iterable[tuple[Monomial, Expr]], errors: Iterable[Monomial] = ()) -> Series:
        """Like terms are collected, and the smallest become errors."""
        sums: dict[Monomial, Expr] = {}
        for monomial, coefficient in terms:
            sums[monomial] = sums.get(monomial, sympy.S.Zero) + coefficient
        if any(bits(c.as_coeff_Mul()[0]) > LARGEST_BITS for c in sums.values()):
            raise NoLimit
        present = [m for m, c in sums.items() if c != 0]
        dropped = [m for m in present if sum(self.growth(n, m, False) > 0 for n in present) >= self.length]
        bounds = self._unsurpassed([*errors, *dropped])
        kept = (m for m in present if not any(m == e or self.growth(e, m, False) > 0 for e in bounds))
        return Series({m: sums[m] for m in kept}, tuple(bounds))

    def sum(self, *parts: Series) -> Series:
        terms = (term for part in parts for term in part.terms.items())
        return self.series(terms, (error for part in parts for error in part.errors))

    def product(self, a: Series, b: Series) -> Series:
        terms = ((times(m, n), c * d) for m, c in a.terms.items() for n, d in b.terms.items())
        pairs = [
            *((e, m) for e in a.errors for m in b.monomials),
            *((e, m) for e in b.errors for m in a.terms),
        ]
        return self.series(terms, (times(*pair) for pair in pairs))

    def whole_power(self, base: Series, exponent: int) -> Series:
        if exponent == 1:
            return base
        half = self.whole_power(self.product(base, base), exponent // 2)
        return self.product(half, base) if exponent % 2 else half

    def taylor(self, coefficients: Sequence[Series], small: Series) -> Series:
        """Σ coefficients[k] smallᵏ, for a function that is analytic where `small` is 0."""
        total = Series({}, (ONE,))
        for coefficient in reversed(coefficients):
            total = self.sum(self.product(total, small), coefficient)
        return total

    def leading(self, u: Series) -> tuple[Monomial, Expr, Series]:
        """m, c and s, such that u = c m (1 + s) and s vanishes. The case then requires c ≠ 0."""
        if not u.terms:
            raise TooFewTerms if u.errors else NoLimit
        monomial = self._largest(u.terms, may_ask=True)
        assert monomial is not None
        if any(self.growth(error, monomial) >= 0 for error in u.errors):
            raise TooFewTerms
        self.case.require_nonzero(coefficient := u.terms[monomial])
        rest = Series({m: c for m, c in u.terms.items() if m != monomial}, u.errors)
        return monomial, coefficient, self.product(rest, Series({raised(monomial, -1): 1 / coefficient}))

    def growing(self, u: Series) -> Iterator[Monomial]:
        """Its terms that grow, the largest first. Once they run out, all but the constant vanishes."""
        left = [*dict.fromkeys(u.varying.monomials)]
        while left:
            left.remove(monomial := self._unsurpassed(left)[0])
            if self.growth(monomial) < 0:
                left = [m for m in left if self.growth(m, monomial, False) >= 0]
            elif monomial in u.errors:
                raise TooFewTerms
            else:
                yield monomial

    def grows(self, u: Series) -> bool:
        return any(self.growing(u))

    def exponential(self, growing: Mapping[Monomial, Expr]) -> Monomial:
        self._growing += [m for m in growing if m not in self._growing]
        return times(ONE, tuple((self._growing.index(m), rate) for m, rate in growing.items()))

    def logarithm(self, monomial: Monomial) -> Series:
        if _LOG_L in dict(monomial):
            raise NoLimit
        return Series({self._growing[place]: rate for place, rate in monomial})
