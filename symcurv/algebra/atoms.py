"""The ring of polynomials in atoms: real quantities that arithmetic cannot take apart.

An atom is a symbol, or a function's value. Some atoms obey a relation, such as r² = x for r = √x, whose
leading term is a power of that atom, because later atoms rank higher. Dividing by the relations, latest
first, gives the normal form. Atoms may also be related in ways that the ring does not know. That can hide a
zero, but never invent one.
"""

import math
import operator
import time
from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import flint

from symcurv.algebra.ratios import NoNormalForm, Polynomial, Ratio
from symcurv.algebra.terms import MINUS_ONE, Term, add, multiply, number, power
from symcurv.algebra.unknowns import ANY_SIGN
from symcurv.expressions.domains import Signs

OUT_OF_TIME = "the time limit was reached"
LARGEST_MULTIPLE = 360  # of a common unit: beyond it, exp(a x) and exp(b x) stay unrelated atoms
_MOST_ATOMS = 4096
_LONGEST_KEY = 200  # terms of a polynomial whose sign is looked up
_DIGEST = operator.attrgetter("digest")


class Kind(StrEnum):
    LEAF = "leaf"  # a symbol or a named constant
    FUNCTION = "function"  # one that the ring knows nothing about
    SUM = "sum"
    EXP = "exp"
    LOG = "log"
    ROOT = "root"
    ABS = "abs"
    COS = "cos"
    SIN = "sin"


@dataclass(frozen=True, eq=False)
class Atom:
    kind: Kind
    meaning: Term
    signs: Signs = ANY_SIGN
    arguments: tuple[Ratio, ...] = ()
    function: Hashable = None  # what a FUNCTION applies to its arguments; the exponent of a ROOT
    relation: tuple[int, Polynomial] | None = None  # (k, p) says atom^k = p


class Restart(Exception):
    """Something was learnt that changes the choice of atoms, so the work so far must be done again."""


@dataclass
class Lessons:
    """What one attempt passes on to the next."""

    capacity: int = 16
    units: dict[Hashable, list[tuple[Any, Any]]] = field(default_factory=dict)
    signs: dict[Term, Signs] = field(default_factory=dict)
    indices: dict[Hashable, Term] = field(default_factory=dict)  # each stands for any index in one range


def _monic(polynomial: Polynomial) -> tuple[str, int]:
    """A key that all the polynomial's multiples share, and the sign of this one."""
    leading = polynomial.leading_coefficient()
    return str(polynomial / leading), 1 if leading > 0 else -1


class Ring:
    def __init__(self, lessons: Lessons, deadline: float = math.inf) -> None:
        self.lessons = lessons
        self.deadline = deadline
        self.context = flint.fmpq_mpoly_ctx.get(("a", lessons.capacity), "lex")
        self.atoms: dict[int, Atom] = {}  # by variable, oldest first
        self.exponentials: list[tuple[Ratio, Ratio]] = []  # each (u, exp u) that was met
        self._known: dict[Hashable, Ratio] = {}
        self._assumed: dict[str, Signs] = {}  # by monic polynomial

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise NoNormalForm(OUT_OF_TIME)

    def constant(self, value: Any) -> Ratio:
        return Ratio.whole(self.context.constant(value))

    def generator(self, variable: int) -> Ratio:
        return Ratio.whole(self.context.gen(variable))

    def atom(self, atom: Atom, key: Hashable = None) -> Ratio:
        key = atom.meaning if key is None else key
        if key not in self._known:
            variable = self.lessons.capacity - 1 - len(self.atoms)
            if variable < 0:
                if self.lessons.capacity >= _MOST_ATOMS:
                    raise NoNormalForm("the expression has too many different parts")
                self.lessons.capacity *= 4
                raise Restart
            self.atoms[variable] = atom
            self._known[key] = self.generator(variable)
        return self._known[key]

    def atom_of(self, polynomial: Polynomial) -> Atom | None:
        """The atom, if the polynomial is just one."""
        if len(polynomial) == 1 and polynomial.total_degree() == 1 == polynomial.leading_coefficient():
            return self.atoms[polynomial.degrees().index(1)]
        return None

    def unit(self, key: Hashable, coefficient: Any) -> Any:
        """A rational of which this coefficient, and others under the same key, are small multiples."""
        size = abs(coefficient)
        units = self.lessons.units.setdefault(key, [])
        if fitting := [(u, most) for u, most in units if (size / u).q == 1 and size <= most]:
            return fitting[0][0]
        for place, (unit, most) in enumerate(units):
            finer, largest = unit.gcd(size), max(most, size)
            if largest <= LARGEST_MULTIPLE * finer:
                units[place] = finer, largest
                if finer != unit:
                    raise Restart
                return unit
        units.append((size, size))
        return size

    def reduced(self, ratio: Ratio) -> Ratio:
        numerator, denominator = ratio.numerator, ratio.denominator
        for variable, atom in reversed(self.atoms.items()):
            if atom.relation is not None:
                self.check_time()
                zero = self.context.gen(variable) ** atom.relation[0] - atom.relation[1]
                numerator, denominator = numerator % zero, denominator % zero
        unchanged = numerator == ratio.numerator and denominator == ratio.denominator
        return ratio if unchanged else Ratio.of(numerator, denominator)

    def signs(self, value: Ratio | Polynomial) -> Signs:
        """The signs that the value can take, as far as those of its terms show."""
        if not isinstance(value, Ratio):
            return self._signs(value)
        below = self._signs(value.denominator) - {0} or ANY_SIGN
        return Signs(s * t for s in self._signs(value.numerator) for t in below)

    def assume(self, ratio: Ratio, signs: Signs) -> None:
        """From here on, take the ratio to have one of these signs."""
        below = self._signs(ratio.denominator) - {0}
        if len(below) == 1 and not ratio.numerator.is_constant():
            key, side = _monic(ratio.numerator)
            self._assumed[key] = self._assumed.get(key, ANY_SIGN) & {s * side * min(below) for s in signs}

    def _signs(self, polynomial: Polynomial) -> Signs:
        if polynomial.is_zero():
            return Signs({0})
        signs = self._signs_of_terms(polynomial)
        if len(signs) > 1 and len(polynomial) <= _LONGEST_KEY:
            if self.lessons.signs:
                signs &= self.lessons.signs.get(self.term(polynomial), ANY_SIGN)
            if self._assumed:
                key, side = _monic(polynomial)
                signs &= {side * s for s in self._assumed.get(key, ANY_SIGN)}
        return signs or ANY_SIGN  # the assumptions contradict each other, which is not for the ring to use

    def _signs_of_terms(self, polynomial: Polynomial) -> Signs:
        present = {
            v: self.atoms[v].signs & self._assumed.get(f"a{v}", ANY_SIGN) or ANY_SIGN
            for v, degree in enumerate(polynomial.degrees())
            if degree
        }
        seen: set[int] = set()
        strict = False
        for powers, coefficient in polynomial.terms():
            term = {1 if coefficient > 0 else -1}
            for variable, signs in present.items():
                if k := int(powers[variable]):
                    term = {s * t**k for s in term for t in signs}
            seen |= term - {0}
            strict = strict or 0 not in term
            if len(seen) == 2:
                return Signs(term) if len(polynomial) == 1 else ANY_SIGN
        return Signs(seen if strict else seen | {0})

    def term(self, value: Ratio | Polynomial) -> Term:
        """The value as a term, in an order that does not depend on when the atoms were met."""
        if isinstance(value, Ratio):
            return multiply(self.term(value.numerator), power(self.term(value.denominator), MINUS_ONE))
        monomials = []
        for powers, coefficient in value.terms():
            self.check_time()
            factors = (power(self.atoms[v].meaning, number(k)) for v, k in enumerate(powers) if k)
            monomials.append(multiply(number(coefficient), *sorted(factors, key=_DIGEST)))
        return add(*sorted(monomials, key=_DIGEST))
