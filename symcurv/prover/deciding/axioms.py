"""What z3 is told about the atoms. Every fact is true of the real functions, so "impossible" carries over.

For g = exp(u), which also covers u = log(g):

    g ≥ h (1 + u − v) for every other h = exp(v), strictly if u ≠ v    (a convex curve is above its tangents)
    g/(1 + g) − h/(1 + h) < (u − v)/4 for u > v                        (the logistic's slope is at most 1/4)
    g > 1 + u + u²/2 + u³/6 for u ≠ 0, and the same of 1/g and −u      (Taylor's remainder is positive)
    (12 + 6u + u²)/(12 − 6u + u²) < g, and g (2 − u) < 2 + u, for u > 0; reversed for u < 0    (Padé)

When z3 answers with values that the true functions do not take, tangents at those values rule them out.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import flint

from symcurv.algebra.atoms import Atom, Kind, Ring
from symcurv.algebra.ratios import Ratio
from symcurv.algebra.terms import PI, Op, call, number, owner_of, term
from symcurv.algebra.translation import ODD_AND_RISING
from symcurv.algebra.unknowns import ANY_SIGN
from symcurv.prover.deciding.constants import bounds
from symcurv.prover.deciding.formulas import (
    SIGNS,
    Formula,
    HasSign,
    Lowering,
    all_of,
    any_of,
    leaves,
    variables_of,
)

_MOST_PAIRED = 12  # atoms; facts about pairs grow with the square
_LARGEST_EXPONENT = 200
_LEAST = {"prime": 2, "composite": 4}


def definitions(ring: Ring, formula: Formula) -> tuple[set[int], list[Formula]]:
    """The atoms that the formula depends on, with their signs, relations and, for constants, bounds."""
    used = variables_of(leaf.ratio for leaf in leaves(formula))
    facts: list[Formula] = []
    for variable, atom in reversed(ring.atoms.items()):
        if variable not in used:
            continue
        itself = ring.generator(variable)
        facts.append((signs := ring.signs(itself)) == ANY_SIGN or HasSign(itself, signs))
        if atom.relation is not None:
            relation = itself ** atom.relation[0] - Ratio.whole(atom.relation[1])
            used |= variables_of([relation])
            facts.append(HasSign(relation, SIGNS["=="]))
        if atom.meaning.integer and 0 not in signs:
            facts.append(HasSign(itself**2 - ring.constant(1), SIGNS[">="]))
        for fact, least in _LEAST.items():
            if (unknown := owner_of(atom.meaning)) and unknown.has(fact):
                facts.append(HasSign(itself - ring.constant(least), SIGNS[">="]))
        if not atom.meaning.free and (ends := bounds(atom.meaning)):
            facts.append(HasSign(itself - ring.constant(ends[0]), SIGNS[">="]))
            facts.append(HasSign(ring.constant(ends[1]) - itself, SIGNS[">="]))
    return used, facts


class Analysis:
    """The facts that tie the transcendental atoms of a formula to their arguments."""

    def __init__(self, lowering: Lowering, formula: Formula) -> None:
        self._compare, self._ring, self._ratio = lowering.compare, lowering.ring, lowering.ratio
        self._pi = lowering.ratio(PI)
        used = definitions(self._ring, formula)[0]
        for variable, atom in reversed(self._ring.atoms.items()):
            if variable in used:
                used |= variables_of(atom.arguments)
        self._atoms = [(atom, self._ring.generator(v)) for v, atom in self._ring.atoms.items() if v in used]
        graph = [(atom.arguments[0], g) for atom, g in self._atoms if atom.kind is Kind.EXP]
        graph += [(u, atom.arguments[1]) for atom, u in self._atoms if atom.kind is Kind.LOG]
        graph += [point for point in self._ring.exponentials if variables_of(point) <= used]
        self._graph = list({str(u): (u, g) for u, g in graph if u.rational is None}.values())
        # exp(1) and the like have bounds already, but the other atoms' tangents should touch them exactly.
        self._fixed = list({str(u): (u, g) for u, g in graph if u.rational}.values())

    def facts(self, sharp: bool) -> Iterator[Formula]:
        origin = self._ring.constant(0), self._ring.constant(1)
        for u, g in self._graph:
            yield self._compare(g, ">")
            yield self._rising((u, g), origin)
            yield from self._convex((u, g), origin)
            yield from self._series(u, g) if sharp else ()
        for first, second in itertools.combinations((self._graph + self._fixed)[:_MOST_PAIRED], 2):
            yield self._rising(first, second)
            yield from self._convex(first, second) if sharp else [self._gentle(first, second)]
        for atom, value in self._atoms:
            yield from self._special(atom, value)
        applied = [pair for pair in self._atoms if pair[0].kind is Kind.FUNCTION][:_MOST_PAIRED]
        for (f, a), (h, b) in itertools.combinations(applied, 2):
            if f.function == h.function and f.function in ODD_AND_RISING:
                yield self._rising((f.arguments[0], a), (h.arguments[0], b))
            elif f.function == h.function and len(f.arguments) == len(h.arguments):
                apart = (self._compare(s - t, "!=") for s, t in zip(f.arguments, h.arguments, strict=True))
                yield any_of([*apart, self._compare(a - b, "==")])

    def tangents(self, values: dict[int, Any], fineness: int) -> Iterator[Formula]:
        """Bounds on each exponential, near its argument's value in z3's answer and near its own."""
        point = [values.get(variable, flint.fmpq(0)) for variable in range(self._ring.context.nvars())]
        one = self._ring.constant(1)
        for u, g in self._graph:
            if not (u.denominator(*point) and g.denominator(*point)):
                continue
            argument, value = (ratio.numerator(*point) / ratio.denominator(*point) for ratio in (u, g))
            logarithm = math.log(int(value.p)) - math.log(int(value.q)) if value > 0 else 0.0
            near = (
                max(-_LARGEST_EXPONENT, min(_LARGEST_EXPONENT, t))
                for t in (argument, flint.fmpq(*logarithm.as_integer_ratio()))
            )
            for centre in {flint.fmpq((t * fineness + flint.fmpq(1, 2)).floor(), fineness) for t in near}:
                if centre and (ends := bounds(call("exp", number(centre)))):
                    step = u - self._ring.constant(centre)
                    yield self._compare(g - (one + step).scaled(ends[0]), ">=")
                    yield self._compare(self._ring.constant(ends[1]) - g * (one - step), ">=")

    def _same_sign(self, a: Ratio, b: Ratio) -> Formula:
        return any_of(all_of([self._compare(a, r), self._compare(b, r)]) for r in ("<", "==", ">"))

    def _rising(self, first: tuple[Ratio, Ratio], second: tuple[Ratio, Ratio]) -> Formula:
        return self._same_sign(first[0] - second[0], first[1] - second[1])

    def _gentle(self, first: tuple[Ratio, Ratio], second: tuple[Ratio, Ratio]) -> Formula:
        (u, g), (v, h), one = first, second, self._ring.constant(1)
        return self._same_sign(u - v, (u - v) * (one + g) * (one + h) - (g - h).scaled(4))

    def _positive_unless(self, gap: Ratio, zero: Ratio) -> Formula:
        return any_of([self._compare(gap, ">"), self._compare(zero, "==")])

    def _convex(self, first: tuple[Ratio, Ratio], second: tuple[Ratio, Ratio]) -> Iterator[Formula]:
        for (u, g), (v, h) in ((first, second), (second, first)):
            yield self._positive_unless(g - h - h * (u - v), u - v)

    def _polynomial(self, u: Ratio, *coefficients: int) -> Ratio:
        return sum(((u**k).scaled(c) for k, c in enumerate(coefficients)), self._ring.constant(0))

    def _series(self, u: Ratio, g: Ratio) -> Iterator[Formula]:
        of = self._polynomial
        yield self._positive_unless(g.scaled(6) - of(u, 6, 6, 3, 1), u)
        yield self._positive_unless(of(u, 6) - g * of(-u, 6, 6, 3, 1), u)
        yield self._same_sign(u, of(u, 2, 1) - g * of(u, 2, -1))
        yield self._same_sign(u, g * of(u, 12, -6, 1) - of(u, 12, 6, 1))

    def _special(self, atom: Atom, value: Ratio) -> Iterator[Formula]:
        if not atom.arguments:
            return
        u, of = atom.arguments[0], self._polynomial
        if atom.kind is Kind.SIN:
            yield any_of([self._compare(u**2 - self._pi**2, ">="), self._same_sign(u, value)])
            yield self._same_sign(u, u - value)
            yield self._same_sign(u, value.scaled(6) - of(u, 0, 6, 0, -1))
        elif atom.kind is Kind.COS:
            yield self._compare(of(value, 1, 0, -1), ">=")
            yield any_of([self._compare(of(u, 0, 0, 4) - self._pi**2, ">="), self._compare(value, ">")])
            yield self._positive_unless(value.scaled(2) - of(u, 2, 0, -1), u)
            yield self._positive_unless(of(u, 24, 0, -12, 0, 1) - value.scaled(24), u)
        elif atom.function in (*ODD_AND_RISING, Op.SIGN):
            yield self._same_sign(u, value)
            if atom.function is Op.SIGN:
                yield self._compare(value**3 - value, "==")
            elif atom.function == "erf":
                yield self._compare(of(value, 1, 0, -1), ">")
            else:
                yield self._same_sign(u, u - value)
                yield self._compare(self._pi**2 - (value**2).scaled(4), ">")
        elif atom.meaning.op is Op.APPLY:
            function, orders = atom.meaning.head
            if sum(orders) == 1 and not {-1, 1} <= function.signs:  # where it is 0, it is at an extremum
                height = self._ratio(term(Op.APPLY, (function, (0,) * len(orders)), *atom.meaning.args))
                yield any_of([self._compare(height, "!="), self._compare(value, "==")])
