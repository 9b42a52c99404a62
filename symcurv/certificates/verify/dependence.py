"""The proof that a slice loses nothing: each fixed or tied column of J is a combination of those of JT.

There are two proofs.

By counting. Rows with equal inputs are proportional, so J's rank is at most the number of distinct inputs.
If JT has that many columns, independent over the box, they span every column. Without replicates this is
interpolation: J has full row rank, and a stationary point of the slice is a zero of the residuals.

By formula. The evidence writes each column as Σ c_i(theta) (JT)_i, and each c_i must be defined on the box.
A rank that is only generic is thus no use: in (a² ± b²) x the coefficient ±b/a has a pole at the origin. The
identity is tried once with the inputs as symbols. That covers the rows on which its plain formulas are
defined. The others, such as x = 0 under a power, are proved with their own numbers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeGuard

import numpy as np
import sympy
from sympy import Symbol

from symcurv.arithmetic import EXACT, Arithmetic, Array, Balls
from symcurv.certificates.evidence import ColumnTerm, Refusal, Slice, require
from symcurv.certificates.verify import identities
from symcurv.certificates.verify.balls import definite, finite, others
from symcurv.certificates.verify.identities import (
    Computation,
    are_finite,
    proved_zero,
    symbols_for,
    vanishes_on,
)
from symcurv.expressions import Formula
from symcurv.expressions.building import Builder
from symcurv.expressions.derivatives import differentiator
from symcurv.expressions.stability import stabilised
from symcurv.models import Landscape, Model, Network, Problem
from symcurv.models.derivation import derive
from symcurv.models.formulas import SystemRows
from symcurv.models.problems import System

ROWS_AT_ONCE = 8  # that get a second opinion, or one exact proof


def pure_least_squares(problem: Landscape) -> TypeGuard[Problem]:
    """Whether ∇E = Jᵀr."""
    return problem.is_sum_of_squares and not problem.has_decay


def has_hidden_layer(model: Model) -> TypeGuard[Network]:
    return isinstance(model, Network) and len(model.positions) > 1


def free_coordinates(size: int, cut: Slice) -> list[int]:
    return others(size, (*cut.fixed, *(tie.follower for tie in cut.ties)))


def tied(point: Array, cut: Slice) -> Array:
    """The point with each follower set from its leader."""
    point = point.copy()
    for tie in cut.ties:
        point[tie.follower] = tie.sign * point[tie.leader]
    return point


def fold(array: Array, cut: Slice) -> Array:
    """Tᵀ array: each follower's row joins its leader's, and the fixed rows are dropped."""
    folded = array.copy()
    for tie in cut.ties:
        folded[tie.leader] = folded[tie.leader] + tie.sign * array[tie.follower]
    return folded[free_coordinates(len(array), cut)]


def fold_matrix(matrix: Array, cut: Slice) -> Array:
    return fold(fold(matrix, cut).T, cut)


def distinct_rows(problem: Problem) -> list[int]:
    """The residuals of the last row with each input. Equal inputs, written differently, count as distinct."""
    if isinstance(problem.model, System):
        return list(range(problem.rows))
    rows, outputs = {tuple(x): row for row, x in enumerate(problem.x.texts())}.values(), problem.model.outputs
    return [row * outputs + output for row in rows for output in range(outputs)]


def require_one_formula(problem: Problem) -> None:
    """The proof by formula takes every row to have the same one."""
    require(not problem.groups, "no rule is proved for redundant parameters in a model with levels")
    require(problem.model.outputs == 1, "no rule is proved for redundant parameters with several outputs")


def require_dependence(problem: Landscape, cut: Slice, box: Array, balls: Balls) -> None:
    if not pure_least_squares(problem):
        raise Refusal("only a sum of squares without weight decay can be reduced to a slice")
    if cut.dependence is None:
        gram = fold_matrix(problem.least_squares(balls).gauss_newton(box), cut)
        require(
            len(distinct_rows(problem)) <= len(gram), "there are more distinct inputs than free parameters"
        )
        require(definite(gram) > 0, "the Jacobian's rank is not full throughout the box")
        return
    require_one_formula(problem)
    relations = _ColumnRelations(problem, cut, cut.dependence)
    require(
        finite(relations.coefficients(balls, box)),
        "the Jacobian's rank at the point may be below its generic rank",
    )
    require(relations.hold_on(box, balls), "the Jacobian's columns cannot be proved dependent")


@dataclass(frozen=True)
class _ColumnRelations:
    problem: Problem
    cut: Slice
    terms: Sequence[ColumnTerm]

    @property
    def _symbols(self) -> list[Symbol]:
        return [Symbol(name) for name in self.problem.parameters]

    def coefficients(self, arithmetic: Arithmetic, theta: Array) -> Array:
        formulas = tuple(term.coefficient for term in self.terms)
        return SystemRows(derive(formulas, self.problem.parameters, ()), arithmetic).values(theta)

    def hold_on(self, box: Array, balls: Balls) -> bool:
        rows = distinct_rows(self.problem)
        if not self.problem.model.inputs:
            return vanishes_on(box, self._on_rows(rows), balls)
        sample = self._on_rows(rows[:: -(-len(rows) // ROWS_AT_ONCE)])
        if identities.refuted_in_balls(sample(balls, box), box, sample, balls):
            return False
        left = np.array(rows)[~self._covered(rows, box, balls)].tolist()
        groups = (left[start : start + ROWS_AT_ONCE] for start in range(0, len(left), ROWS_AT_ONCE))
        return all(vanishes_on(box, self._on_rows(group), balls) for group in groups)

    def _gaps(self, arithmetic: Arithmetic, theta: Array, slopes: Array) -> Array:
        """Each fixed or tied column less its combination, from slopes[parameter, row]."""
        free = free_coordinates(len(theta), self.cut)
        spanning = dict(zip(free, fold(slopes, self.cut), strict=True))
        gaps = {column: slopes[column] for column in others(len(theta), free)}
        for term, coefficient in zip(self.terms, self.coefficients(arithmetic, theta), strict=True):
            gaps[term.column] = gaps[term.column] - spanning[term.free] * coefficient
        return np.array(list(gaps.values()), dtype=object)

    def _inputs(self, arithmetic: Arithmetic, rows: list[int]) -> Array:
        return arithmetic.array(self.problem.x.rearranged(lambda x: x[rows]))

    def _on_rows(self, rows: list[int]) -> Computation:
        """The gaps on these rows, from the model's own derivatives."""

        def gaps(arithmetic: Arithmetic, theta: Array) -> Array:
            theta, model = (
                tied(theta, self.cut),
                self.problem.model.bind(arithmetic, self._inputs(arithmetic, rows)),
            )
            return self._gaps(arithmetic, theta, model.expand(theta, 1).slopes)

        return gaps

    def _covered(self, rows: list[int], box: Array, balls: Balls) -> Array:
        """For each row, whether the identity with symbols for the inputs proves it."""
        involved = {
            *self.cut.fixed,
            *(index for tie in self.cut.ties for index in (tie.leader, tie.follower)),
            *(term.free for term in self.terms),
        }
        box = tied(box, self.cut)
        formula, names, signals = _row_formula(
            self.problem.model, involved, box, self._inputs(balls, rows), balls
        )
        tree, derivative = stabilised(formula, ()), differentiator()
        slopes = [derivative(tree, s) if a in involved else sympy.S.Zero for a, s in enumerate(self._symbols)]

        def gaps(arithmetic: Arithmetic, theta: Array, inputs: Array) -> tuple[Array, Array]:
            table = arithmetic.compile([*self._symbols, *map(Symbol, names)], [tree, *slopes])(
                *theta, *inputs
            )
            return table[0], self._gaps(arithmetic, theta, table[1:])

        covered: Array = are_finite(np.vstack(gaps(balls, box, signals))).all(axis=0)
        theta, inputs = symbols_for(box), symbols_for(signals)
        values = dict(zip([*theta, *inputs], [*box, *signals], strict=True))
        with EXACT.working():
            expressions = gaps(EXACT, tied(theta, self.cut), inputs)[1]
        for expression in expressions.flat:
            covered &= covered.any() and proved_zero(expression, values)
        return covered


def _row_formula(
    model: Model, involved: set[int], box: Array, x: Array, balls: Balls
) -> tuple[Formula, Sequence[str], Array]:
    """A formula through which alone the involved parameters reach a row; its inputs; their values by row.

    For a network's last two layers that is the output node's net input, with the signals that enter those
    layers as inputs, however deep the network.
    """
    if not (
        has_hidden_layer(model) and involved <= {int(i) for layer in model.positions[-2:] for i in layer.flat}
    ):
        return model.formula, model.inputs, x.T
    (hidden, (output,)), (hidden_bias, output_bias) = model.positions[-2:], model.biases[-2:]
    builder, names = Builder(), [f"signal {k}" for k in range(hidden.shape[1] - hidden_bias)]
    weights = np.array([builder.symbol(name) for name in model.parameters], dtype=object)
    nets = weights[hidden] @ ([1] * hidden_bias + [builder.symbol(name) for name in names])
    nodes = [builder.include(model.hidden.formula, {"u": net}) for net in nets]
    signals = model.linear_part(balls, x).expand(box, 0).inputs[-2][int(hidden_bias) :]
    return builder.finish(weights[output] @ ([1] * output_bias + nodes)), names, signals
