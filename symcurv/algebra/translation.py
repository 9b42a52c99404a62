"""From a term to a ratio of polynomials in atoms, equal to the term wherever that is defined.

u^v = exp(v log u) fails at u = 0, where a power may be defined too. So `in_each_case` translates once for
each choice of which factors of such bases are zero.

It fails at u < 0 too. There the table leaves u^v undefined unless v is declared whole, but v may stand for a
number that turns out whole, as an input does in a^x. So a base is taken not to be negative only `in_domain`,
for a caller who proves the table's domains or assumes them.
"""

import itertools
import math
import operator
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeVar

from symcurv.algebra import elementary
from symcurv.algebra.atoms import Atom, Kind, Lessons, Restart, Ring
from symcurv.algebra.ratios import Polynomial, Ratio
from symcurv.algebra.terms import (
    PI,
    ZERO,
    Op,
    Term,
    add,
    limits_of,
    number,
    substitute,
    subtract,
    summand_at,
    summation,
    term,
    variable,
    written_out,
)
from symcurv.algebra.unknowns import ANY_SIGN, auxiliary
from symcurv.expressions.domains import NONNEGATIVE, NONZERO, POSITIVE, Signs

Result = TypeVar("Result")
Case = dict[Term, bool]  # whether each factor is zero

_MOST_FACTORS = 6  # that the cases tell apart
_LONGEST_WINDOW = 12  # terms written out of a sum such as that from n to n + 2
_OF_EXP: dict[str, Callable[[Ratio, Ratio], Ratio]] = {  # in terms of g = exp(u), and 1
    "exp": lambda g, one: g,
    "logistic": lambda g, one: g / (one + g),
    "sinh": lambda g, one: (g - one / g) / (one + one),
    "cosh": lambda g, one: (g + one / g) / (one + one),
}
_OF_ANGLE: dict[str, Callable[[Ratio, Ratio], Ratio]] = {
    "cos": lambda cos, sin: cos,
    "sin": lambda cos, sin: sin,
    "tan": lambda cos, sin: sin / cos,
}
ODD_AND_RISING = ("atan", "erf")


class Translator:
    """Calling it translates a term. The results share one ring, and hold where all the terms are defined."""

    def __init__(self, ring: Ring, case: Case | None, in_domain: bool) -> None:
        self.ring, self._in_domain = ring, in_domain
        self.zeros: list[Polynomial] = []  # what the case takes to be zero
        self.divisors: list[Ratio] = []  # what must not be
        self._case = case
        self._done: dict[Term, Ratio] = {}

    def __call__(self, value: Term) -> Ratio:
        if value not in self._done:
            self.ring.check_time()
            self._done[value] = self._translate(value)
        return self._done[value]

    def normal_form(self, value: Term) -> Term:
        return self.ring.term(self.ring.reduced(self(value)))

    def _translate(self, node: Term) -> Ratio:
        ring, args = self.ring, node.args
        match node.op:
            case Op.NUMBER:
                return ring.constant(node.head)
            case Op.ADD | Op.MULTIPLY:
                return self._fold(operator.add if node.op is Op.ADD else operator.mul, args)
            case Op.POWER:
                return self._power(*args)
            case Op.CALL:
                return self._call(node.head, self(args[0]))
            case Op.ABS:
                return elementary.absolute(ring, self(args[0]))
            case Op.SIGN:
                u = ring.reduced(self(args[0]))
                signs = ring.signs(u)
                return ring.constant(min(signs)) if len(signs) == 1 else self._odd(Op.SIGN, None, u, signs)
            case Op.GUARD:
                return self(args[0])
            case Op.SUM:
                return self._sum(node) if (terms := written_out(node)) is None else self(terms)
            case Op.APPLY:
                signs = ANY_SIGN if any(node.head[1]) else node.head[0].signs
                return self._opaque(node.op, node.head, [self(argument) for argument in args], signs)
            case Op.ALGEBRAIC:
                *rest, leading = node.head[0]
                itself = ring.context.gen(max(ring.lessons.capacity - 1 - len(ring.atoms), 0))
                relation = len(rest), -sum(c * itself**k for k, c in enumerate(rest)) / leading
                return ring.atom(Atom(Kind.LEAF, node, relation=relation))
        signs = POSITIVE if node is PI else node.head.signs
        return ring.constant(0) if signs == {0} else ring.atom(Atom(Kind.LEAF, node, signs))

    def _fold(self, combine: Callable[[Ratio, Ratio], Ratio], parts: Sequence[Term]) -> Ratio:
        total, *rest = map(self, parts)
        for part in rest:
            self.ring.check_time()
            total = combine(total, part)
        return total

    def _power(self, base: Term, exponent: Term) -> Ratio:
        ring, u, v = self.ring, self(base), self(exponent)
        if (constant := v.rational) is not None:
            self.divisors += [u] if constant < 0 else []
            return u ** int(constant.p) if constant.q == 1 else elementary.root(ring, u, constant)
        u = ring.reduced(u)
        may_be_whole = exponent.integer or not self._in_domain
        if may_be_whole and -1 in ring.signs(u):
            return self._opaque(Op.POWER, None, [u, v], ANY_SIGN)
        if (vanishes := self._vanishes(u)) is None:
            return self._opaque(Op.POWER, None, [u, v], NONNEGATIVE)
        if not vanishes:
            return elementary.exp(ring, v * elementary.log(ring, u))
        if may_be_whole and 0 in ring.signs(v):  # 0^0 is 1
            return self._opaque(Op.POWER, None, [self(ZERO), v], NONNEGATIVE)
        self.divisors += [] if 1 in ring.signs(v) else [u]  # a zero base needs a positive exponent
        ring.assume(v, POSITIVE)
        return ring.constant(0)

    def _vanishes(self, base: Ratio) -> bool | None:
        """Whether the base is zero in this case, which grows to say so. None if it cannot."""
        ring, case = self.ring, self._case
        if base.numerator.is_zero() or 0 not in ring.signs(base):
            return bool(base.numerator.is_zero())
        for factor, k in elementary.factors(base)[1]:
            if k > 0 and 0 in ring.signs(factor):
                meaning = ring.term(factor)
                if case is None or not meaning.free.isdisjoint(ring.lessons.indices.values()):
                    return None
                if meaning not in case and len(case) >= _MOST_FACTORS:
                    return None
                if case.setdefault(meaning, False):
                    self.zeros.append(factor)
                    return True
                ring.assume(Ratio.whole(factor), NONZERO)
        return False

    def _call(self, name: str, u: Ratio) -> Ratio:
        """A function with no identity here is an atom, of which only its domain and its balls are known."""
        ring, one = self.ring, self.ring.constant(1)
        if name in _OF_EXP:
            return _OF_EXP[name](elementary.exp(ring, u), one)
        if name in _OF_ANGLE:
            return _OF_ANGLE[name](*elementary.cos_and_sin(ring, u))
        if name == "tanh":
            g = elementary.exp(ring, u + u)
            return (g - one) / (g + one)
        if name == "softplus":
            return elementary.log(ring, one + elementary.exp(ring, u))
        if name == "log":
            self.divisors.append(u)
            return elementary.log(ring, u)
        u = ring.reduced(u)
        if name == "atan" and u.rational in (1, -1):
            return self(PI).scaled(u.rational / 4)
        if name in ODD_AND_RISING:
            return self._odd(Op.CALL, name, u, ring.signs(u))
        return self._opaque(Op.CALL, name, [u], ANY_SIGN)

    def _odd(self, op: Op, head: Hashable, u: Ratio, signs: Signs) -> Ratio:
        """An odd function that has its argument's sign."""
        if u.numerator.leading_coefficient() < 0:
            return -self._opaque(op, head, [-u], Signs(-sign for sign in signs))
        return self._opaque(op, head, [u], signs)

    def _opaque(self, op: Op, head: Hashable, arguments: list[Ratio], signs: Signs) -> Ratio:
        if signs == {0}:
            return self.ring.constant(0)
        arguments = [self.ring.reduced(argument) for argument in arguments]
        meaning = term(op, head, *map(self.ring.term, arguments))
        return self.ring.atom(Atom(Kind.FUNCTION, meaning, signs, tuple(arguments), head or op))

    def _sum(self, total: Term) -> Ratio:
        """By linearity: whatever does not depend on the index comes out in front."""
        ring = self.ring
        first, last = map(self.normal_form, limits_of(total))
        count = ring.reduced(self(last) - self(first) + ring.constant(1))
        if count.rational is not None and 0 <= count.rational <= _LONGEST_WINDOW:
            window = (add(total.args[1], number(k)) for k in range(int(count.rational)))
            return self(add(*(summand_at(total, index) for index in window)))
        index = self._index(total, first, last)
        summand = ring.reduced(self(summand_at(total, index)))
        varies = {v for v, atom in ring.atoms.items() if index in atom.meaning.free}
        below = elementary.factors(Ratio.whole(summand.denominator))[1]
        moving = [f**k for f, k in below if any(f.degrees()[v] for v in varies)]
        denominator = math.prod(moving, start=ring.context.constant(1))
        result = ring.constant(0)
        for powers, coefficient in summand.numerator.terms():
            monomial = ring.context.term(1, [k if v in varies else 0 for v, k in enumerate(powers)])
            part = Ratio.of(monomial, denominator)
            if (constant := part.rational) is not None:
                summed = count.scaled(constant)
            elif 0 not in ring.signs(count) and (backwards := self._reversed(part, index, first, last)):
                summed = self(summation(backwards, index, first, last))
            else:
                signs = ring.signs(count) | ring.signs(part)
                meaning = summation(ring.term(part), index, first, last)
                summed = ring.atom(Atom(Kind.SUM, meaning, signs if signs <= NONNEGATIVE else ANY_SIGN))
            result += Ratio.whole(ring.context.term(coefficient, powers) / monomial) * summed
        return result * Ratio.of(denominator, summand.denominator)

    def _reversed(self, part: Ratio, index: Term, first: Term, last: Term) -> Term | None:
        """The summand from last to first, if that frees it of the limits, as X[n + 1 − k] becomes X[k].

        The sum must not be empty, since an empty sum's summand need not be defined at `last`.
        """
        summand, limits = self.ring.term(part), first.free | last.free
        if limits.isdisjoint(summand.free):
            return None
        backwards = self.normal_form(substitute(summand, {index: subtract(add(first, last), index)}))
        return backwards if limits.isdisjoint(backwards.free) else None

    def _index(self, total: Term, first: Term, last: Term) -> Term:
        """The first of this range's variables that the sum does not hold.

        Sums over one range share them, and so share what is learnt about their summands.
        """
        ring, indices = self.ring, self.ring.lessons.indices
        ends = ring.signs(self(first)) | ring.signs(self(last) + ring.constant(1))
        facts = {"positive": True} if ends == POSITIVE else {"nonnegative": True} if -1 not in ends else {}
        for level in itertools.count():
            if (key := (first, last, level)) not in indices:
                indices[key] = variable(auxiliary("k", integer=True, **facts))
            if indices[key] not in total.free:
                break
        return indices[key]


def translating(
    work: Callable[[Translator], Result],
    deadline: float = math.inf,
    case: Case | None = None,
    in_domain: bool = True,
) -> Result:
    """Run `work` with a fresh translator, and again whenever the choice of atoms has to change."""
    lessons = Lessons()
    while True:
        try:
            return work(Translator(Ring(lessons, deadline), case, in_domain))
        except Restart:
            continue


def in_each_case(
    work: Callable[[Translator], Result], deadline: float = math.inf, in_domain: bool = True
) -> Iterator[Result]:
    """The results of `work` in cases that cover every point. In the first, no base is zero."""
    pending: list[Case] = [{}]
    while pending:
        case = pending.pop()
        settled = len(case)
        yield translating(work, deadline, case, in_domain)
        met = list(case.items())
        pending += [{**dict(met[:k]), met[k][0]: True} for k in range(settled, len(met))]
