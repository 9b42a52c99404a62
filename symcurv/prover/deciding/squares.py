"""A quick test for sums of squares, which settles inequalities in too many variables for z3.

If p = bᵀQb for a vector b of monomials and a positive semidefinite Q, then p ≥ 0. Here b holds the square
roots of p's positive square terms, and each other term is spread evenly over the products that give it.
That is one choice of Q among many: enough for Cauchy-Schwarz or a variance, and never wrong.
"""

import itertools
import math
from collections import defaultdict

import flint

from symcurv.algebra.atoms import Ring
from symcurv.algebra.ratios import Polynomial
from symcurv.expressions.domains import NONNEGATIVE
from symcurv.prover.deciding.formulas import Formula, Joined, joined

_LARGEST_BASIS = 150


def without_squares(ring: Ring, formula: Formula) -> Formula:
    """The formula, with each condition settled that only asks whether a sum of squares is negative."""
    if isinstance(formula, Joined):
        return joined(formula.every, (without_squares(ring, part) for part in formula.parts))
    if isinstance(formula, bool) or len(sides := formula.signs - {0}) != 1:
        return formula
    ring.check_time()
    weak = 0 in formula.signs  # then the condition holds if it is a sum of squares; otherwise it fails
    if not ring.signs(formula.ratio.denominator) <= NONNEGATIVE:
        return formula
    content, factors = (formula.ratio.numerator * min(sides) * (1 if weak else -1)).factor_squarefree()
    odd_part = math.prod((factor for factor, k in factors if k % 2), start=ring.context.constant(content))
    return weak if _is_sum_of_squares(ring, odd_part) else formula


def _is_sum_of_squares(ring: Ring, polynomial: Polynomial) -> bool:
    # An atom that is never negative is itself a square, so its powers count double.
    weights = {
        variable: 2 if ring.signs(ring.generator(variable)) <= NONNEGATIVE else 1 for variable in ring.atoms
    }
    terms = {tuple(int(powers[v]) * w for v, w in weights.items()): c for powers, c in polynomial.terms()}
    squares = [powers for powers, c in terms.items() if c > 0 and not any(k % 2 for k in powers)]
    if not 0 < len(squares) <= _LARGEST_BASIS:
        return False
    gram = flint.fmpq_mat(len(squares), len(squares))
    products = defaultdict(list)
    for (i, left), (j, right) in itertools.permutations(enumerate(squares), 2):
        products[tuple((a + b) // 2 for a, b in zip(left, right, strict=True))].append((i, j))
    products.update({powers: [(i, i)] for i, powers in enumerate(squares)})
    if not terms.keys() <= products.keys():
        return False
    for powers, coefficient in terms.items():
        for place in products[powers]:
            gram[place] = coefficient / len(products[powers])
    # det(λI + Q) has no negative coefficient exactly when Q has no negative eigenvalue.
    return all(coefficient >= 0 for coefficient in (-gram).charpoly().coeffs())
