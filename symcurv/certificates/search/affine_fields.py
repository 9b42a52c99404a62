"""Finds affine vector fields ξ with ∇E·ξ = 0, from the gradient at random points around theta.

Each point gives one linear equation in the coefficients of ξ, so the symmetries are a matrix's null space.
Its echelon form makes each field as simple as it can be. Floats show short fractions in it, balls long ones,
and a few irrational coefficients are solved for exactly.
"""

from collections.abc import Iterator, Mapping
from copy import copy
from fractions import Fraction
from functools import cached_property

import numpy as np
import sympy
from sympy import Expr

from symcurv.algebra import normal_form
from symcurv.arithmetic import EXACT, FLOAT64, Arithmetic, Array, Balls
from symcurv.arithmetic.pieces import FIRST_PIECE
from symcurv.certificates.evidence import Entry, Field
from symcurv.certificates.search.elimination import independent_rows, recognised, rounded
from symcurv.certificates.search.field_bases import field_basis
from symcurv.certificates.verify.balls import finite, sign, to_matrix
from symcurv.certificates.verify.congruence import eliminate
from symcurv.expressions import read_formula
from symcurv.models import Landscape
from symcurv.models.switches import has_kinks

SPARE = 12  # equations beyond the unknowns
REACHES = (1, 2**-4, 2**-8)  # of the spread: nearer points are tried if E is undefined at the far ones
NULL, CLEAR = 1e-11, 1e-7  # a relative singular value is 0 below the first, and is not above the second
DENOMINATOR = 1000
MOST_IN_BALLS = 110  # unknowns: all that ten parameters have
MOST_ROWS_IN_BALLS = 10**5  # of data, over all the points
AT_ONCE = 16  # points
MOST_SOLVED = 9  # coefficients of one field


class AffineSymmetries:
    """The points lie within `spread` of `centre`. Both are balls."""

    def __init__(self, problem: Landscape, centre: Array, spread: Array) -> None:
        self.problem, self.centre, self.spread = problem, centre, spread
        self.basis = field_basis(problem)
        self._null_spaces: dict[Balls, list[dict[int, Expr | None]]] = {}

    @cached_property
    def in_floats(self) -> tuple[list[Field], bool]:
        """The fields with short fractions, and whether there are plainly no others."""
        with FLOAT64.working():
            equations = self._sampled(FLOAT64, self.centre.astype(float), self.spread.astype(float))
            if equations is None:
                return [], False
            units = np.ones(len(self.basis))
            for _ in range(2):
                units, equations = units / (sizes := _largest(equations, 0)[0]), equations / sizes
                equations /= _largest(equations, 1)
            _, values, vectors = np.linalg.svd(equations, full_matrices=False)
            null = vectors[values <= NULL * values[0]]
            found = [_short_fractions(row * units / units[pivot]) for pivot, row in _echelon(null)]
        is_whole = None not in found and np.count_nonzero(values <= CLEAR * values[0]) == len(null)
        return [self._field(each) for each in found if each is not None], bool(is_whole)

    def in_balls(self, balls: Balls) -> list[Field]:
        """The fields with fractions of any length that this precision shows."""
        return [self._field(each) for each in self._null_space(balls) if None not in each.values()]

    def has_others(self, balls: Balls) -> bool:
        return any(None in each.values() for each in self._null_space(balls))

    def solved(self, balls: Balls) -> list[Field]:
        """The others, if they have few terms."""
        supports = (list(each) for each in self._null_space(balls) if None in each.values())
        found = (self._solved(support, balls) for support in supports if len(support) <= MOST_SOLVED)
        return [self._field(each) for each in found if each]

    def _null_space(self, balls: Balls) -> list[dict[int, Expr | None]]:
        """Each vector's non-zero coefficients, the last being 1. None is for one that is no fraction."""
        if balls not in self._null_spaces:
            is_settled = [] in self._null_spaces.values()
            self._null_spaces[balls] = [] if is_settled else self._eliminated(balls)
        return self._null_spaces[balls]

    def _eliminated(self, balls: Balls) -> list[dict[int, Expr | None]]:
        work = len(self.basis) * getattr(self.problem, "rows", 1)
        if len(self.basis) > MOST_IN_BALLS or work > MOST_ROWS_IN_BALLS:
            return []
        equations = self._sampled(balls, self.centre, self.spread)
        if equations is None or sign(to_matrix(equations[: len(self.basis)]).det()):
            return []
        sizes = np.array([max(abs(column)).upper() or balls.one for column in equations.T])
        equations = equations / np.array([[max(row).upper() or balls.one] for row in abs(equations / sizes)])
        # The simplest fields are favoured as pivots, so that the others are written in terms of them.
        favour = np.array([2 ** (-8 * (k // len(self.centre))) for k in range(len(sizes))], object)
        congruence = eliminate(balls.gram(equations.T), favour / sizes)
        basis, pivots = congruence.basis, congruence.pivots
        return [
            {k: recognised(basis[j, k]) for k in (*pivots, j) if sign(basis[j, k])} for j in congruence.rest
        ]

    def _sampled(self, numbers: Arithmetic, centre: Array, spread: Array) -> Array | None:
        """The equations, if E is defined at enough of the points."""
        count, random = len(self.basis) + SPARE, np.random.default_rng(0)
        found: list[Array] = []
        for reach in REACHES:
            steps = reach * random.uniform(-1, 1, (count, len(centre)))
            rows = self._equations(numbers, centre + spread * steps.astype(numbers.dtype))
            found += [row for row in rows if (np.isfinite(row).all() if numbers is FLOAT64 else finite(row))]
            if len(found) >= count:
                return np.array(found[:count])
        return None

    def _equations(self, numbers: Arithmetic, points: Array) -> Array:
        """∇E·ξ, with a row for each point and a column for each field of the basis."""
        is_kinked = numbers is FLOAT64 and has_kinks(self.problem)
        gradients = (
            self._on_the_piece(points) if is_kinked else self.problem.evaluator(numbers).gradient(points)
        )
        factors = np.column_stack([points, numbers.full((len(points),), 1)])
        moved, by = np.concatenate(self.basis).T
        starts = np.cumsum([0, *map(len, self.basis[:-1])])
        return np.add.reduceat(gradients[:, moved] * factors[:, by], starts, axis=1)

    def _on_the_piece(self, points: Array) -> Array:
        """The gradients of the centre's piece of E, which may have symmetries that its neighbours lack."""
        evaluator, centre = copy(self.problem.evaluator(FIRST_PIECE)), self.centre.astype(float)
        vars(evaluator)["block_cost"] = 0  # so that it does not cut a batch into groups
        groups = np.array_split(points, -(-len(points) // AT_ONCE))
        return np.vstack([evaluator.gradient(np.vstack([centre, group]))[1:] for group in groups])

    def _solved(self, support: list[int], balls: Balls) -> dict[int, Expr]:
        """By elimination on exact equations, at points that are short to write."""
        steps = np.random.default_rng(0).integers(-9, 10, (len(support) + SPARE, len(self.centre)))
        short = np.vectorize(lambda ball: rounded(ball, 1), otypes=[object])
        points = short(self.centre) + short(self.spread / 9) * steps.astype(object)
        enclosures = self._equations(balls, balls.array(points))[:, support[:-1]]
        if not finite(enclosures) or len(order := independent_rows(enclosures)) < len(support) - 1:
            return {}
        with EXACT.working():
            solution = _last_column(self._equations(EXACT, points[order])[:, support])
        return dict(zip(support, [*-solution, sympy.S.One], strict=True))

    def _field(self, coefficients: Mapping[int, Expr]) -> Field:
        factors = [*map(sympy.Symbol, self.problem.parameters), 1]
        components: dict[int, Expr] = {}
        for k, coefficient in coefficients.items():
            for i, j in self.basis[k]:
                components[i] = components.get(i, sympy.S.Zero) + coefficient * factors[j]
        return tuple(Entry(i, read_formula(components[i])) for i in sorted(components))


def _last_column(system: Array) -> Array:
    """Of the reduced echelon form of exact equations, whose pivots are on the diagonal.

    Sines and cosines stand as unknowns meanwhile: modulo sin² + cos² = 1, common factors would not cancel.
    """
    unknowns = {wave: sympy.Dummy() for entry in system.flat for wave in entry.atoms(sympy.sin, sympy.cos)}
    system = np.vectorize(lambda entry: entry.xreplace(unknowns), otypes=[object])(system)
    simplified = np.vectorize(normal_form, otypes=[object])
    for k in range(len(system)):
        pivot = simplified(system[k] / system[k, k])
        system = simplified(system - np.outer(system[:, k], pivot))
        system[k] = pivot
    waves = {unknown: wave for wave, unknown in unknowns.items()}
    return np.array([entry.xreplace(waves) for entry in system[:, -1]], object)


def _largest(matrix: Array, axis: int) -> Array:
    sizes = abs(matrix).max(axis=axis, keepdims=True)
    return np.where(sizes > 0, sizes, 1.0)


def _echelon(rows: Array) -> Iterator[tuple[int, Array]]:
    """Each row's pivot and the row, in a reduced echelon form that ends with its pivots."""
    rows, pivots = rows.copy(), dict[int, int]()
    for column in reversed(range(rows.shape[1])):
        waiting = [k for k in range(len(rows)) if k not in pivots.values()]
        if waiting and abs(rows[k := max(waiting, key=lambda k: abs(rows[k, column])), column]) > 100 * CLEAR:
            pivot, pivots[column] = rows[k] / rows[k, column], k
            rows -= np.outer(rows[:, column], pivot)
            rows[k] = pivot
    for column, k in sorted(pivots.items()):
        yield column, np.where(abs(rows[k]) > CLEAR * abs(rows[k]).max(), rows[k], 0)


def _short_fractions(row: Array) -> dict[int, Expr] | None:
    if not np.isfinite(row).all():
        return None
    fractions = {k: Fraction(row[k]).limit_denominator(DENOMINATOR) for k in np.flatnonzero(row).tolist()}
    is_short = all(abs(q) <= DENOMINATOR and abs(q / row[k] - 1) < CLEAR / 100 for k, q in fractions.items())
    return {k: sympy.Rational(q) for k, q in fractions.items()} if is_short else None
