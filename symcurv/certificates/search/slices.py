"""Searches for a slice through a non-isolated set: interpolation, and symmetries that are not affine."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, combinations, islice, product
from random import Random

import numpy as np
import sympy
from flint import arb
from sympy import Expr

from symcurv.algebra import is_zero, normal_form
from symcurv.arithmetic import Array, Balls
from symcurv.certificates.evidence import Entry, Field, Proposition, Refusal, Slice, Tie, require
from symcurv.certificates.search.effort import Effort
from symcurv.certificates.search.elimination import independent_rows
from symcurv.certificates.search.newton import refine
from symcurv.certificates.verify.balls import others, sign, solve
from symcurv.certificates.verify.congruence import eliminate
from symcurv.certificates.verify.coordinates import (
    fold,
    fold_matrix,
    free_coordinates,
    tied,
)
from symcurv.certificates.verify.interpolation import distinct_residuals, pure_least_squares
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood
from symcurv.expressions import read_formula
from symcurv.expressions.kinks import differentiable
from symcurv.models import Network, Problem

TIE_SETS = 16  # sets of equal parameters that are tried as overlapping terms of a formula


def interpolating(near: VerdictNeighbourhood, effort: Effort) -> Iterator[Proposition]:
    problem, balls = near.problem, Balls(effort.bits)
    if not pure_least_squares(problem):
        return
    if len(set(map(tuple, problem.x.rounded[: 4 * near.size].tolist()))) >= near.size:
        return  # the usual case, seen without reading all the rows
    distinct = distinct_residuals(problem)
    if len(distinct) < near.size:
        jacobian = problem.least_squares(balls).jacobian(balls.array(near.theta))[distinct]
        free = independent_rows((jacobian * units_of(near)).T)
        require(len(free) == len(distinct), "the Jacobian does not have full row rank")
        yield refine(near, Slice(tuple(others(near.size, free))), effort)


def related_columns(near: VerdictNeighbourhood, effort: Effort) -> Iterator[Proposition]:
    """A column of J that depends on the others gives a symmetry of the model, whatever the loss.

    It may do so everywhere, or only where some equal parameters stay equal.
    """
    if not isinstance(near.problem, Problem) or near.problem.has_decay or near.problem.groups:
        return
    problem = near.problem if near.problem.is_sum_of_squares else near.problem.as_squares()
    balls, obstacle = Balls(effort.bits), None
    # A network's ties are the embedding search's, which needs no exact solve.
    for ties in [()] if isinstance(problem.model, Network) else _tie_sets(near, balls):
        try:
            if cut := _spanning_slice(near, problem, Slice(ties=ties), balls):
                effort.report("relating redundant parameters")
                yield refine(near, cut, effort)
        except Refusal as refusal:
            obstacle = obstacle or refusal
    if obstacle:
        raise obstacle


def _tie_sets(near: VerdictNeighbourhood, balls: Balls) -> Iterator[tuple[Tie, ...]]:
    theta = balls.array(near.theta)
    ties: dict[int, Tie] = {}
    for (leader, follower), side in product(combinations(range(near.size), 2), (1, -1)):
        equal = abs(theta[follower] - side * theta[leader]) <= near.half_widths[follower]
        if equal and leader not in ties:
            ties.setdefault(follower, Tie(follower, leader, side))
    return islice(chain.from_iterable(combinations(ties.values(), k) for k in range(len(ties) + 1)), TIE_SETS)


def units_of(near: VerdictNeighbourhood) -> Array:
    return np.where(near.half_widths > 0, near.half_widths, arb("1e-4").mid())


def _spanning_slice(near: VerdictNeighbourhood, problem: Problem, cut: Slice, balls: Balls) -> Slice | None:
    """Fixes parameters until the free columns are independent at theta. None if that relates nothing."""
    evaluator, units, loose = problem.least_squares(balls), units_of(near), free_coordinates(near.size, cut)
    theta, random = tied(balls.array(near.theta), cut), Random(0)
    pivots = eliminate(fold_matrix(evaluator.gauss_newton(theta), cut), units[loose]).pivots
    cut = replace(cut, fixed=tuple(loose[i] for i in others(len(loose), pivots)))
    if not pivots or not (cut.fixed or cut.ties) or len(pivots) == len(distinct_residuals(problem)):
        return None  # the last is interpolation, which needs no formulas

    nearby = tied(theta + units * [random.uniform(1, 2) for _ in theta], cut)
    if isinstance(problem.model, Network):  # near a saturated or idle unit, columns only look dependent
        nearby = balls.array([random.uniform(-1, 1) for _ in theta])
    gram = evaluator.gauss_newton(nearby)
    spanning = fold_matrix(gram, cut)
    combination = solve(spanning, fold(gram, cut))
    if any(map(sign, gram.diagonal() - (combination * fold(gram, cut)).sum(axis=0))):
        require(bool(cut.ties), "the Jacobian's rank at theta is below its generic rank")
        return None
    return replace(cut, fields=tuple(_relations(problem, cut, combination, evaluator.jacobian(theta))))


def _symbols(problem: Problem) -> list[sympy.Symbol]:
    return [sympy.Symbol(name) for name in problem.parameters]


def _columns(problem: Problem, cut: Slice) -> Array:
    """The derivatives [parameter, formula], where the ties hold."""
    model, symbols = problem.model, _symbols(problem)
    ties = dict(zip(symbols, tied(np.array(symbols, dtype=object), cut), strict=True))
    return np.array(
        [
            [differentiable(f.expression).diff(symbol).xreplace(ties) for f in model.formulas]
            for symbol in symbols
        ]
    )


def _relations(problem: Problem, cut: Slice, combination: Array, jacobian: Array) -> Iterator[Field]:
    """Solves for each column's coefficients exactly, on as many rows as it has non-zero ones.

    The rows' inputs stay symbols until the end, so that they cancel if the relation holds for all inputs.
    """
    symbols, inputs = _symbols(problem), [sympy.Symbol(name) for name in problem.model.inputs]
    free, slopes = free_coordinates(len(symbols), cut), _columns(problem, cut)
    simplified = partial(normal_form, in_domain=True)  # the verifier looks at the other rows itself
    for column in others(len(symbols), free):
        support = [i for i, ball in enumerate(combination[:, column]) if sign(ball)]
        own = Entry(column, read_formula("-1"))
        if not support:
            yield (own,)
            continue
        rows = independent_rows(fold(jacobian.T, cut)[support].T)
        require(len(rows) == len(support), "the Jacobian's free columns are dependent")
        equations = []
        data: dict[Expr, Expr] = {}
        for row in rows:
            stand_ins = {name: sympy.Dummy() for name in inputs}
            data.update(zip(stand_ins.values(), problem.x.exact[row // problem.model.outputs], strict=True))
            by_parameter = slopes[:, row % slopes.shape[1]]
            entries = *fold(by_parameter, cut)[support], by_parameter[column]
            equations.append([entry.xreplace(stand_ins) for entry in entries])
        system = sympy.Matrix(equations)
        solution = system[:, :-1].LUsolve(system[:, -1], iszerofunc=partial(is_zero, in_domain=True))
        coefficients = (read_formula(simplified(simplified(each).xreplace(data))) for each in solution)
        yield own, *map(Entry, (free[i] for i in support), coefficients)
