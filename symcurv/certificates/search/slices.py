"""Searches for a slice through a non-isolated set: interpolation, overlapping units, redundant parameters."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, combinations, islice, product
from random import Random

import numpy as np
import sympy
from flint import arb
from sympy import Expr

from symcurv.algebra import is_zero, normal_form
from symcurv.arithmetic import Array, Balls
from symcurv.certificates.evidence import ColumnTerm, Proposition, Refusal, Slice, Tie, require
from symcurv.certificates.search.effort import Effort
from symcurv.certificates.search.elimination import eliminate, independent_rows, rounded
from symcurv.certificates.search.newton import refine
from symcurv.certificates.verify.balls import others, sign, solve
from symcurv.certificates.verify.dependence import (
    distinct_rows,
    fold,
    fold_matrix,
    free_coordinates,
    has_hidden_layer,
    pure_least_squares,
    require_one_formula,
    tied,
)
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood
from symcurv.expressions import read_formula
from symcurv.models import Network, Problem
from symcurv.models.problems import System

TIE_SETS = 16  # sets of equal parameters that are tried as overlapping terms of a formula
HAIR = 1e-10  # of the neighbourhood's width: about the rounding error of a float64 theta


def interpolating(near: VerdictNeighbourhood, effort: Effort) -> Iterator[Proposition]:
    problem, balls = near.problem, Balls(effort.bits)
    if not pure_least_squares(problem):
        return
    if len(set(map(tuple, problem.x.rounded[: 4 * near.size].tolist()))) >= near.size:
        return  # the usual case, seen without reading all the rows
    distinct = distinct_rows(problem)
    if len(distinct) < near.size:
        jacobian = problem.least_squares(balls).jacobian(balls.array(near.theta))[distinct]
        free = independent_rows((jacobian * _units(near)).T)
        require(len(free) == len(distinct), "the Jacobian does not have full row rank")
        yield refine(near, Slice(tuple(others(near.size, free))), effort)


def overlapping(near: VerdictNeighbourhood, effort: Effort) -> Iterator[Proposition]:
    """Units of a network's last hidden layer with equal weights, or opposite ones if φ has the symmetry."""
    problem = near.problem
    if (
        not (pure_least_squares(problem) and has_hidden_layer(network := problem.model))
        or network.outputs > 1
    ):
        return
    theta, hidden = Balls(effort.bits).array(near.theta), network.positions[-2]
    groups: dict[int, dict[int, int]] = {}
    outputs = theta[network.positions[-1][0, network.biases[-1] :]]
    # The largest output weight leads: it is the one that has room to absorb the others' errors.
    for node in sorted(range(len(hidden)), key=lambda node: -outputs.item(node).abs_upper()):
        weights = hidden[node]
        for leader, side in product(groups, (1, -1)):
            gaps = abs(theta[weights] - side * theta[hidden[leader]])
            if all(gaps <= near.half_widths[weights]) and _reflection(network, side):
                groups[leader][node] = side
                break
        else:
            groups[node] = {}
    if any(groups.values()):
        yield (proposition := refine(near, cut := _merged(problem, network, groups), effort))
        yield from _off_the_edge(near, proposition, cut, effort)


def _off_the_edge(
    near: VerdictNeighbourhood, proposition: Proposition, cut: Slice, effort: Effort
) -> Iterator[Proposition]:
    """A saddle a hair away from ζ = 0 or 1, for a point there that is known only approximately.

    ζ(1 - ζ) changes sign at such a point, so it is a limit of saddles at its own level, and is one itself.
    Its Hessian is semidefinite, and curves need an exact point; its neighbour's Hessian is indefinite.
    """
    idle = [i for i in cut.fixed if proposition.point[i] == 0]
    if not idle or near.may_be_stationary(effort.bits):
        return
    for side in (1, -1):
        start = np.array(proposition.point, dtype=object)
        start[idle] = [side * rounded(near.half_widths[i] * HAIR, 1) for i in idle]
        neighbour = refine(VerdictNeighbourhood(near.problem, tuple(start)), cut, effort)
        if isinstance(neighbour.evidence, Slice) and neighbour.evidence.down:
            yield neighbour


def _reflection(network: Network, side: int) -> tuple[Expr, int] | None:
    """(c, τ) such that φ(side · u) = c + τ φ(u), if the network can absorb them."""
    u, phi = sympy.Dummy(), network.activation
    options = [(sympy.S.Zero, 1), (2 * phi(0), -1)]
    found = (pair for pair in options if is_zero(phi(side * u) - pair[0] - pair[1] * phi(u)))
    return next((pair for pair in found if pair[0] == 0 or network.biases[-1]), None)


def _merged(problem: Problem, network: Network, groups: dict[int, dict[int, int]]) -> Slice:
    """Each follower's incoming weights are tied to its leader's, and its output weight is fixed."""
    symbols = _symbols(problem)
    hidden, (top,) = (layer.tolist() for layer in network.positions[-2:])
    outputs = top[network.biases[-1] :]
    fixed, ties, terms = [], [], []
    for leader, followers in groups.items():
        reflections = {node: r for node, side in followers.items() if (r := _reflection(network, side))}
        shares = {node: parity * symbols[outputs[node]] for node, (_, parity) in reflections.items()}
        total = symbols[outputs[leader]] + sum(shares.values())
        for node, (offset, parity) in reflections.items():
            fixed.append(outputs[node])
            terms.append(ColumnTerm(outputs[node], outputs[leader], read_formula(parity)))
            if offset != 0:
                terms.append(ColumnTerm(outputs[node], top[0], read_formula(offset)))
            for own, led in zip(hidden[node], hidden[leader], strict=True):
                ties.append(Tie(own, led, followers[node]))
                terms.append(ColumnTerm(own, led, read_formula(followers[node] * shares[node] / total)))
    return Slice(tuple(fixed), tuple(ties), tuple(terms))


def redundant(near: VerdictNeighbourhood, effort: Effort) -> Iterator[Proposition]:
    """Columns of J that depend on the others: everywhere, or wherever some equal parameters stay equal."""
    if not pure_least_squares(problem := near.problem):
        return
    balls, obstacle = Balls(effort.bits), None
    for ties in _tie_sets(near, balls):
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


def _units(near: VerdictNeighbourhood) -> Array:
    return np.where(near.half_widths > 0, near.half_widths, arb("1e-4").mid())


def _spanning_slice(near: VerdictNeighbourhood, problem: Problem, cut: Slice, balls: Balls) -> Slice | None:
    """Fixes parameters until the free columns are independent at theta. None if that relates nothing."""
    evaluator, units, loose = problem.least_squares(balls), _units(near), free_coordinates(near.size, cut)
    theta, random = tied(balls.array(near.theta), cut), Random(0)
    pivots = eliminate(fold_matrix(evaluator.gauss_newton(theta), cut), units[loose]).pivots
    cut = replace(cut, fixed=tuple(loose[i] for i in others(len(loose), pivots)))
    if not pivots or not (cut.fixed or cut.ties) or len(pivots) == len(distinct_rows(problem)):
        return None  # the last is interpolation, which needs no formulas
    require_one_formula(problem)

    nearby = tied(theta + units * [random.uniform(1, 2) for _ in theta], cut)
    gram = evaluator.gauss_newton(nearby)
    spanning = fold_matrix(gram, cut)
    combination = solve(spanning, fold(gram, cut))
    if any(map(sign, gram.diagonal() - (combination * fold(gram, cut)).sum(axis=0))):
        require(bool(cut.ties), "the Jacobian's rank at theta is below its generic rank")
        return None
    return replace(cut, dependence=tuple(_relations(problem, cut, combination, evaluator.jacobian(theta))))


def _symbols(problem: Problem) -> list[sympy.Symbol]:
    return [sympy.Symbol(name) for name in problem.parameters]


def _columns(problem: Problem, cut: Slice) -> Array:
    """The derivatives [parameter, formula], where the ties hold. Only a system has several formulas."""
    model, symbols = problem.model, _symbols(problem)
    ties = dict(zip(symbols, tied(np.array(symbols, dtype=object), cut), strict=True))
    formulas = model.formulas if isinstance(model, System) else [model.formula]
    return np.array([[f.expression.diff(symbol).xreplace(ties) for f in formulas] for symbol in symbols])


def _relations(problem: Problem, cut: Slice, combination: Array, jacobian: Array) -> Iterator[ColumnTerm]:
    """Solves for each column's coefficients exactly, on as many rows as it has non-zero ones.

    The rows' inputs stay symbols until the end, so that they cancel if the relation holds for all inputs.
    """
    symbols, inputs = _symbols(problem), [sympy.Symbol(name) for name in problem.model.inputs]
    free, slopes = free_coordinates(len(symbols), cut), _columns(problem, cut)
    slopes = np.broadcast_to(slopes, (len(symbols), problem.rows))
    for column in others(len(symbols), free):
        support = [i for i, ball in enumerate(combination[:, column]) if sign(ball)]
        if not support:
            continue
        rows = independent_rows(fold(jacobian.T, cut)[support].T)
        require(len(rows) == len(support), "the Jacobian's free columns are dependent")
        equations = []
        data: dict[Expr, Expr] = {}
        for row in rows:
            stand_ins = {name: sympy.Dummy() for name in inputs}
            data.update(zip(stand_ins.values(), problem.x.exact[row], strict=True))
            entries = *fold(slopes[:, row], cut)[support], slopes[column, row]
            equations.append([entry.xreplace(stand_ins) for entry in entries])
        system = sympy.Matrix(equations)
        solution = system[:, :-1].LUsolve(system[:, -1], iszerofunc=is_zero)
        for i, coefficient in zip(support, solution, strict=True):
            yield ColumnTerm(
                column, free[i], read_formula(normal_form(normal_form(coefficient).xreplace(data)))
            )
