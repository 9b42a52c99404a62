"""A degenerate strict minimum or maximum, decided at fourth order.

Let x be stationary, let k independent vectors lie in the kernel of H, and let H be definite on the span
of n - k coordinates F. By the splitting lemma, E is near x the sum of that definite quadratic and a
reduced function of u in the kernel. Along x + t u + t² v, with v in F, the coefficient of t⁴ is
c₄(u) + b(u)·v + vᵀHv/2, so the reduced function is

    c₃(u) + q(u) + O(|u|⁵),    q(u) = c₄(u) - b(u)ᵀ H_FF⁻¹ b(u) / 2.

If c₃ vanishes on the kernel, and q is definite with the sign of H_FF, then x is a strict extremum.

A form of degree d is fixed by its values at the sums of d basis vectors. That gives both the test of c₃
and the coefficients of q. Then q = mᵀGm, where m lists the monomials of degree 2, and a definite G makes
q definite. The evidence suggests a G; spreading each coefficient's shortfall over its entries makes it exact.
"""

from collections import defaultdict
from itertools import combinations_with_replacement, product
from math import prod
from typing import Any

import numpy as np

from symcurv.arithmetic import Arithmetic, Array, Balls
from symcurv.certificates.evidence import Conclusion, Proposition, Quartic, Verdict, require
from symcurv.certificates.verify.balls import (
    block,
    definite,
    identity,
    others,
    sign,
    solve,
    to_matrix,
)
from symcurv.certificates.verify.identities import vanishes
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood
from symcurv.certificates.verify.reasons import kind_of
from symcurv.certificates.verify.smoothness import stationary_hessian
from symcurv.models import Landscape

Monomial = tuple[int, ...]  # its variables' indices, ascending, with repeats


def monomials(variables: int, degree: int) -> list[Monomial]:
    return list(combinations_with_replacement(range(variables), degree))


def _lattice(basis: Array, degree: int) -> Array:
    return np.array([basis[list(monomial)].sum(axis=0) for monomial in monomials(len(basis), degree)])


def next_term(
    problem: Landscape, curves: list[Array], hessian: Array, free: list[int], balls: Balls
) -> Array:
    """For curves [x, u, ...] of j terms, each (batch, n): the term t^j v, with v in the free coordinates,
    that makes the coefficient of t^2j stationary. That coefficient is const + b·v + vᵀHv/2."""
    term = balls.full(curves[0].shape, 0)
    if free:
        order, steps = 2 * len(curves), identity(len(hessian))[free]
        probes = [*(vectors[:, None] for vectors in curves), np.concatenate([steps, -steps])]
        ahead, behind = np.split(problem.evaluator(balls).series(probes, order)[order], 2, axis=1)
        term[:, free] = -solve(block(hessian, free), (ahead - behind).T / 2).T
    return term


def reduced_quartic(
    problem: Landscape, point: Array, kernel: Array, hessian: Array, free: list[int], balls: Balls
) -> dict[Monomial, Any]:
    """The coefficients of q, in the coordinates of the kernel's basis."""
    directions = _lattice(kernel, 4)
    curves = [np.broadcast_to(point, directions.shape), directions]
    curves.append(next_term(problem, curves, hessian, free, balls))
    values = problem.evaluator(balls).series(curves, 4)[4]
    terms = monomials(len(kernel), 4)
    powers = [[prod(node.count(i) for i in term) for term in terms] for node in terms]
    return dict(zip(terms, solve(np.array(powers, dtype=object), values[:, None])[:, 0], strict=True))


def nearest_gram(gram: Array, coefficients: dict[Monomial, Any], variables: int) -> Array:
    """The symmetric G nearest to `gram` for which mᵀGm has these coefficients."""
    cells: dict[Monomial, list[tuple[int, int]]] = defaultdict(list)
    for (i, left), (j, right) in product(enumerate(monomials(variables, 2)), repeat=2):
        cells[tuple(sorted(left + right))].append((i, j))
    nearest: Array = (gram + gram.T) / 2
    for monomial, places in cells.items():
        group = tuple(np.transpose(places))
        nearest[group] = (
            nearest[group] - nearest[group].sum() / len(places) + coefficients[monomial] / len(places)
        )
    return nearest


def verify_quartic(
    near: VerdictNeighbourhood, proposition: Proposition, quartic: Quartic, balls: Balls
) -> Conclusion:
    problem, point, size = near.problem, proposition.point, len(quartic.kernel)

    def images(numbers: Arithmetic) -> Any:
        at, vectors = numbers.array(point), numbers.array(quartic.kernel)
        return [problem.evaluator(numbers).hvp(at, vector) for vector in vectors]

    def cubic(numbers: Arithmetic) -> Any:
        lines = [numbers.array(point), _lattice(numbers.array(quartic.kernel), 3)]
        return problem.evaluator(numbers).series(lines, 3)[3]

    hessian, free = stationary_hessian(problem, point, balls), others(near.size, quartic.fixed)
    kernel = balls.array(quartic.kernel)
    require(sign(to_matrix(kernel[:, list(quartic.fixed)]).det()) != 0, "the kernel's vectors are dependent")
    require(vanishes(images, balls), "the given vectors cannot be proved to lie in the Hessian's kernel")
    require(vanishes(cubic, balls), "the cubic term cannot be proved exactly 0 on the Hessian's kernel")
    coefficients = reduced_quartic(problem, balls.array(point), kernel, hessian, free, balls)
    bend = definite(nearest_gram(balls.array(quartic.gram), coefficients, size))
    require(bend != 0, "the reduced quartic is not provably definite")
    require(not free or definite(block(hessian, free)) == bend, "the Hessian lacks the quartic's sign")
    words = kind_of(problem, bend, "wok-bottom")
    return Conclusion(
        Verdict.extremum(bend, strict=True),
        f"A degenerate strict {words}: the Hessian is definite off its {size}-dimensional kernel, where E "
        "has no cubic term and a definite reduced quartic. Newton's method converges only slowly here.",
    )
