"""Statements as sign conditions on ratios of polynomials, joined by "and" and "or".

M ⪰ 0 says that no principal minor is negative. A large matrix has too many, and is eliminated instead.
With pivot a, first row b and the rest C,

    M ⪰ 0  ⇔  (a > 0 and aC − bbᵀ ⪰ 0)  or  (a = 0, b = 0 and C ⪰ 0).

Dividing aC − bbᵀ by the previous pivot (Bareiss) leaves minors of M, so that no new denominator appears.
M is indefinite when neither M nor −M is positive semidefinite.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from symcurv.algebra.atoms import Kind
from symcurv.algebra.ratios import Ratio
from symcurv.algebra.terms import Op, Term
from symcurv.algebra.translation import Translator
from symcurv.algebra.unknowns import ANY_SIGN
from symcurv.algebra.writing import RELATIONS
from symcurv.expressions.domains import Signs

_MOST_MINORS = 4  # rows of a matrix whose principal minors are all written down
_MOST_KINKS = 4  # absolute values in one comparison that are split into cases
SIGNS = {relation.rel_op: signs for relation, signs in RELATIONS.items()}


@dataclass(frozen=True, eq=False)
class HasSign:
    ratio: Ratio
    signs: Signs


@dataclass(frozen=True, eq=False)
class Joined:
    every: bool  # "and" if true, "or" if false
    parts: tuple[Formula, ...]


Formula: TypeAlias = HasSign | Joined | bool


def joined(every: bool, parts: Iterable[Formula]) -> Formula:
    """Stops at the first part that settles the matter, so later parts may rely on earlier ones."""
    kept: list[Formula] = []
    for part in parts:
        if part is (not every):
            return part
        if part is not every:
            kept.extend(part.parts if isinstance(part, Joined) and part.every is every else [part])
    return every if not kept else kept[0] if len(kept) == 1 else Joined(every, tuple(kept))


def all_of(parts: Iterable[Formula]) -> Formula:
    return joined(True, parts)


def any_of(parts: Iterable[Formula]) -> Formula:
    return joined(False, parts)


def negation(formula: Formula) -> Formula:
    if isinstance(formula, HasSign):
        return HasSign(formula.ratio, ANY_SIGN - formula.signs)
    if isinstance(formula, Joined):
        return Joined(not formula.every, tuple(map(negation, formula.parts)))
    return not formula


def leaves(formula: Formula) -> Iterator[HasSign]:
    if isinstance(formula, HasSign):
        yield formula
    elif isinstance(formula, Joined):
        for part in formula.parts:
            yield from leaves(part)


def variables_of(ratios: Iterable[Ratio]) -> set[int]:
    polynomials = (part for ratio in ratios for part in (ratio.numerator, ratio.denominator))
    return {v for polynomial in polynomials for v, degree in enumerate(polynomial.degrees()) if degree > 0}


class Lowering:
    """Turns statements into formulas, settling at once each sign condition whose answer is plain."""

    def __init__(self, ratio: Translator) -> None:
        self.ratio = ratio
        self.ring = ratio.ring

    def possible_signs(self, ratio: Ratio) -> Signs:
        return self.ring.signs(ratio)

    def compare(self, ratio: Ratio, relation: str) -> Formula:
        """The formula for `ratio <relation> 0`."""
        return self._with_signs(ratio, SIGNS[relation])

    def _with_signs(self, ratio: Ratio, wanted: Signs) -> Formula:
        self.ring.check_time()
        ratio = self.ring.reduced(ratio)
        possible = self.possible_signs(ratio)
        if possible <= wanted or not possible & wanted:
            return possible <= wanted
        kinks = [v for v in sorted(variables_of([ratio])) if self.ring.atoms[v].kind is Kind.ABS]
        if not 0 < len(kinks) <= _MOST_KINKS:
            return HasSign(ratio, wanted)
        return any_of(self._without_kink(ratio, wanted, kinks[0], side) for side in (1, -1))

    def _without_kink(self, ratio: Ratio, wanted: Signs, variable: int, side: int) -> Formula:
        """The case in which the atom |f| is side × f. z3 does far better on cases than on a new variable."""
        inner = self.ring.atoms[variable].arguments[0].scaled(side)
        images = [
            inner.numerator if v == variable else atom for v, atom in enumerate(self.ring.context.gens())
        ]
        numerator, denominator = (part.compose(*images) for part in (ratio.numerator, ratio.denominator))
        if (case := self.compare(inner, ">=")) is False or self.ring.reduced(
            Ratio.whole(denominator)
        ).rational == 0:
            return False
        return all_of([case, self._with_signs(Ratio.of(numerator, denominator), wanted)])

    def conjunction(self, statements: Iterable[Term]) -> Formula:
        """All the statements. Each sign that one of them fixes helps to settle those after it."""

        def parts() -> Iterator[Formula]:
            for statement in statements:
                yield (part := self.formula(statement))
                if isinstance(part, HasSign):
                    self.ring.assume(part.ratio, part.signs)
            # What the normal forms drew from their case and from things being defined, z3 has to be told.
            yield from (self.compare(Ratio.whole(zero), "==") for zero in self.ratio.zeros)
            yield from (HasSign(self.ratio(f), signs) for f, signs in list(self.ring.lessons.signs.items()))

        return all_of(parts())

    def formula(self, statement: Term) -> Formula:
        if statement.op is Op.SIGNED:
            return self.has_sign(statement.args[0], statement.head)
        if statement.op is Op.NOT:
            return negation(self.formula(statement.args[0]))
        if statement.op in (Op.ALL, Op.ANY):
            return joined(statement.op is Op.ALL, map(self.formula, statement.args))
        return self.definiteness(statement)

    def has_sign(self, value: Term, signs: Signs) -> Formula:
        return signs == ANY_SIGN or self._with_signs(self.ratio(value), signs)

    def definiteness(self, statement: Term) -> Formula:
        size = statement.head
        rows = [list(map(self.ratio, statement.args[k * size : (k + 1) * size])) for k in range(size)]
        if statement.op is Op.SEMIDEFINITE:
            return self._semidefinite(rows)
        opposite = [[-entry for entry in row] for row in rows]
        return negation(any_of(map(self._semidefinite, (rows, opposite))))

    def _semidefinite(self, m: list[list[Ratio]]) -> Formula:
        if len(m) <= _MOST_MINORS:
            return self._minors_not_negative(m, len(m))
        # The small minors add nothing in logic, but often settle the matter before any elimination.
        necessary = self._minors_not_negative(m, 2)
        return necessary and all_of([necessary, self._eliminated(m, self.ring.constant(1))])

    def _minors_not_negative(self, m: list[list[Ratio]], largest: int) -> Formula:
        @functools.cache
        def minor(rows: tuple[int, ...], columns: tuple[int, ...]) -> Ratio:
            total = self.ring.constant(0 if rows else 1)
            for k, column in enumerate(columns):
                rest = minor(rows[1:], columns[:k] + columns[k + 1 :])
                total += (m[rows[0]][column] * rest).scaled((-1) ** k)
            return total

        subsets = (rows for k in range(largest) for rows in itertools.combinations(range(len(m)), k + 1))
        return all_of(self.compare(minor(rows, rows), ">=") for rows in subsets)

    def _eliminated(self, m: list[list[Ratio]], previous: Ratio) -> Formula:
        if not m:
            return True
        (pivot, *row), rest = m[0], [line[1:] for line in m[1:]]
        cases = []
        if (positive := self.compare(pivot, ">")) is not False:
            cases.append(all_of([positive, self._eliminated(complement(m, previous), pivot)]))
        if (vanishes := all_of(self.compare(entry, "==") for entry in (pivot, *row))) is not False:
            cases.append(all_of([vanishes, self._eliminated(rest, previous)]))
        return any_of(cases)


def complement(m: list[list[Ratio]], previous: Ratio) -> list[list[Ratio]]:
    """One step of Bareiss's elimination on a symmetric matrix, with the first entry as the pivot."""
    rest = range(1, len(m))
    upper = {(i, j): (m[0][0] * m[i][j] - m[0][i] * m[0][j]) / previous for i in rest for j in rest if i <= j}
    return [[upper[min(i, j), max(i, j)] for j in rest] for i in rest]
