"""Ties for any formula, read off theta alone: entries that are 0 or equal, and products that are equal.

A factor of rank 1 shows in the last, as u₁₁u₂₂ = u₁₂u₂₁, in whatever basis it is written. The fields that go
with such ties are found as symmetries are, from the gradient at random points, but at points that obey them.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations, pairwise
from math import prod

import sympy
from flint import arb
from sympy import Expr

from symcurv.arithmetic import Arithmetic, Array, Balls
from symcurv.certificates.evidence import Embedding, Entry, Field
from symcurv.certificates.search.affine_fields import AffineSymmetries
from symcurv.certificates.search.field_bases import ALL_UP_TO, MOST_MIXINGS
from symcurv.certificates.search.orbits import natural_spread
from symcurv.certificates.verify.balls import midpoints, others, sign
from symcurv.certificates.verify.embedding import EmbeddingMap
from symcurv.certificates.verify.neighbourhood import SCALE_BITS, VerdictNeighbourhood

AGREEMENT = 1e-7  # relative; among the products of 20 entries, a chance match is then a 1 in 500 event


def coincidences(near: VerdictNeighbourhood, balls: Balls) -> Iterator[tuple[Expr, ...]]:
    """Each parameter in the untied ones, under ever more of the coincidences."""
    theta, names = balls.array(near.theta), map(sympy.Symbol, near.problem.parameters)
    is_zero = abs(theta) <= near.half_widths
    zeros = tuple(sympy.S.Zero if flag else name for flag, name in zip(is_zero, names, strict=True))
    yield zeros
    yield _tied(zeros, theta, 2)
    yield (equal := _tied(zeros, theta, 1))
    yield _tied(equal, theta, 2)


def _tied(image: tuple[Expr, ...], theta: Array, factors: int) -> tuple[Expr, ...]:
    """Solves each equation between products of so many entries for one of its parameters."""

    def value(indices: tuple[int, ...]) -> arb:
        return prod(theta[i] for i in indices)

    products = combinations([i for i, entry in enumerate(image) if entry.is_Symbol], factors)
    for left, right in pairwise(sorted(products, key=lambda indices: abs(value(indices)).mid())):
        if abs(abs(ratio := value(left) / value(right)) - 1) < AGREEMENT and set(left).isdisjoint(right):
            one = sympy.Mul(sign(ratio), *(image[i] for i in left), *(1 / image[i] for i in right))
            powers = one.as_powers_dict()
            if solvable := [name for name in one.free_symbols if abs(powers[name]) == 1]:
                name = max(solvable, key=str)
                image = tuple(entry.xreplace({name: name / one ** powers[name]}) for entry in image)
    return image


def fields_where_tied(near: VerdictNeighbourhood, ties: tuple[Entry, ...]) -> tuple[Field, ...]:
    search = _WhereTied(near, ties)
    fields, is_whole = search.in_floats
    return tuple(fields if is_whole else [*fields, *search.in_balls(Balls(2 * SCALE_BITS))])


class _WhereTied(AffineSymmetries):
    def __init__(self, near: VerdictNeighbourhood, ties: tuple[Entry, ...]) -> None:
        super().__init__(near.problem, midpoints(Balls(SCALE_BITS).array(near.theta)), natural_spread(near))
        self._phi = EmbeddingMap(near.problem, Embedding((), ties, (), ()))
        # A tied set has fields that E as a whole lacks. Their coefficients are the entries that set a ratio.
        uses = Counter(near.problem.parameters.index(name) for tie in ties for name in tie.formula.names)
        repeats = {tie.index for tie in ties if len(tie.formula.names) <= 1}
        factors = others(near.size, repeats) if near.size <= ALL_UP_TO else [j for j in uses if uses[j] > 1]
        mixings = [((i, j),) for j in factors for i in range(near.size) if i != j]
        if 0 < len(mixings) <= MOST_MIXINGS:
            self.basis = [*self.basis[: 2 * near.size], *mixings]

    def _equations(self, numbers: Arithmetic, points: Array) -> Array:
        return super()._equations(numbers, self._phi(numbers, points))
