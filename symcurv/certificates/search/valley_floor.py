"""Follows the floor of a valley from a stationary point whose Hessian has a one-dimensional kernel.

Term j of the curve cancels the coefficient of t^j in the gradient across the valley, which is linear in it
with the matrix H_FF. With j terms, E along the curve is the reduced function up to t^(2j+1).
"""

from collections.abc import Iterator

import numpy as np
import sympy

from symcurv.algebra import normal_form
from symcurv.arithmetic import EXACT, Arithmetic, Array, Balls
from symcurv.certificates.evidence import HIGHEST_ORDER, Curve, Vector
from symcurv.certificates.search.elimination import nearest_exact, recognised
from symcurv.certificates.verify.balls import block, sign, solve
from symcurv.certificates.verify.valley import gradient_series
from symcurv.models import Landscape


def floor_curves(
    problem: Landscape, point: Vector, hessian: Array, free: list[int], balls: Balls
) -> Iterator[tuple[int, Curve]]:
    """The sign of E's first change along the floor, with the curve: as recognised, then as solved exactly.

    `free` is in the order of the Hessian's pivots.
    """
    curve = [balls.array(point)]
    while len(curve) <= HIGHEST_ORDER // 2:
        term, slopes = _unbalanced_term(problem, balls, curve, free)
        if free:
            term[free] = -solve(block(hessian, free), slopes[:, None])[:, 0]
        curve.append(term)
        series = problem.evaluator(balls).series(curve, top := min(2 * len(curve) - 1, HIGHEST_ORDER))
        if order := next((m for m in range(3, top + 1) if sign(series[m])), None):
            yield sign(series[order]), Curve(tuple(map(nearest_exact, curve[1:])), order)
            if any(recognised(ball) is None for term in curve[1:] for ball in term):
                yield sign(series[order]), Curve(_exact_terms(problem, point, free, len(curve) - 1), order)
            return


def _unbalanced_term(
    problem: Landscape, numbers: Arithmetic, curve: list[Array], free: list[int]
) -> tuple[Array, Array]:
    """The next term with nothing across the valley, and the gradient that this leaves there."""
    term = numbers.full(curve[0].shape, int(len(curve) == 1))
    term[free] = numbers.number(0)
    return term, gradient_series(problem, numbers, [*curve, term], free, len(curve))[-1]


def _exact_terms(problem: Landscape, point: Vector, free: list[int], count: int) -> tuple[Vector, ...]:
    with EXACT.working():
        curve, hessian = [EXACT.array(point)], exact_hessian(problem, point)[free, free]
        for _ in range(count):
            term, slopes = _unbalanced_term(problem, EXACT, curve, free)
            term[free] = np.ravel(exact_solve(hessian, -sympy.Matrix([*map(normal_form, slopes)])))
            curve.append(term)
    return tuple(map(tuple, curve[1:]))


def exact_hessian(problem: Landscape, point: Vector) -> sympy.Matrix:
    with EXACT.working():
        return sympy.Matrix(problem.evaluator(EXACT).hessian(EXACT.array(point))).applyfunc(normal_form)


def exact_solve(matrix: sympy.Matrix, right: sympy.Matrix) -> sympy.Matrix:
    """In the pivots' order every leading minor is non-zero, so the solver has no zero to test for."""
    return matrix.LUsolve(right, iszerofunc=lambda entry: entry == 0).applyfunc(normal_form)
