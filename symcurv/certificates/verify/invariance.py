"""Proofs that E does not change, to first order, along vector fields: ∇E·ξ = 0 throughout a box.

For a model f, it is enough that the weight decay's term Σ μ_i θ_i ξ_i vanishes, and that Df·ξ = 0 on every
row, whatever the loss. The cross-entropy of several logits has derivatives that add up to 0, so there it is
enough that Df_k·ξ is the same for each output k. The proofs, cheapest first:

1. Formally, on one row of symbols (see formal.py). It knows next to nothing about the model's functions.
2. By the normal form, on one row of symbols. That covers the rows on which the plain formulas are defined.
3. Row by row, with their own numbers: for x = 0 under a power, for levels, and for what only these data make
   true.
4. On ∇E·ξ as a whole: for an Objective, and where the rows' changes cancel only in the sum.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sympy import Symbol

from symcurv.algebra import is_zero
from symcurv.arithmetic import EXACT, Arithmetic, Array, Balls
from symcurv.certificates.evidence import Field
from symcurv.certificates.verify import identities
from symcurv.certificates.verify.balls import finite
from symcurv.certificates.verify.formal import FORMAL, generic_row, has_one_formula
from symcurv.certificates.verify.identities import are_finite, proved_zero, symbols_for, vanishes_on
from symcurv.certificates.verify.interpolation import distinct_rows
from symcurv.expressions.derivatives import differentiator
from symcurv.expressions.stability import stabilised
from symcurv.models import Landscape, Problem
from symcurv.models.derivation import derive
from symcurv.models.formulas import SystemRows
from symcurv.models.losses import Multinomial
from symcurv.models.maps import by_output

# From a box's variables, to θ and a row for each ξ.
Fields = Callable[[Arithmetic, Array], tuple[Array, Array]]
ROWS_AT_ONCE = 8  # that get a second opinion, or one exact proof


def values_of(problem: Landscape, fields: tuple[Field, ...], numbers: Arithmetic, theta: Array) -> Array:
    """A row for each field. Entries with the same index add up."""
    rows = numbers.full((len(fields), len(theta)), 0)
    if entries := [entry for field in fields for entry in field]:
        formulas = derive(tuple(entry.formula for entry in entries), problem.parameters, ())
        places = [k for k, field in enumerate(fields) for _ in field], [entry.index for entry in entries]
        np.add.at(rows, places, SystemRows(formulas, numbers).values(theta))
    return rows


def is_invariant(problem: Landscape, fields: Fields, box: Array, balls: Balls) -> bool:
    """Whether ∇E·ξ is proved to be 0 for each field, at the θ of every point of the box."""
    slopes = partial(_slopes, problem, fields)
    if not finite(enclosure := slopes(balls, box)) or identities.refuted_in_balls(
        enclosure, box, slopes, balls
    ):
        return False
    if not isinstance(problem, Problem):
        return vanishes_on(box, slopes, balls)
    is_open = np.array([not slope.is_zero() for slope in enclosure], bool)  # as it is for an idle ReLU
    if not is_open.any():
        return True
    fields = partial(_chosen, fields, is_open)
    if has_one_formula(problem):
        if (proved := _formally(problem, fields, box, balls)).all():
            return True
        fields = partial(_chosen, fields, ~proved)
    return _on_every_row(problem, fields, box, balls) or vanishes_on(
        box, partial(_slopes, problem, fields), balls
    )


def _chosen(fields: Fields, flags: Array, numbers: Arithmetic, variables: Array) -> tuple[Array, Array]:
    theta, directions = fields(numbers, variables)
    return theta, directions[flags]


def _slopes(problem: Landscape, fields: Fields, numbers: Arithmetic, variables: Array) -> Array:
    theta, directions = fields(numbers, variables)
    return numbers.dot(directions, problem.evaluator(numbers).gradient(theta))


def _penalties(problem: Problem, fields: Fields, numbers: Arithmetic, variables: Array) -> Array:
    theta, directions = fields(numbers, variables)
    return numbers.dot(directions, numbers.array(problem.decays) * theta)


def _seen_by_the_loss(problem: Problem, changes: Array) -> Array:
    """What must vanish of changes[field, output, ...]."""
    return changes[:, 1:] - changes[:, :1] if isinstance(problem.loss_function, Multinomial) else changes


def _formally(problem: Problem, fields: Fields, box: Array, balls: Balls) -> Array:
    """For each field, whether the formal proof succeeds."""
    theta, directions = fields(balls, box)
    # The steps do not depend on the direction, which is only added and multiplied.
    rows = problem.model.bind(balls, balls.array(problem.x))
    if not finite(*rows.series([theta, balls.full(theta.shape, 1)], 1)):
        return np.zeros(len(directions), bool)
    with FORMAL.working():
        theta, directions = fields(FORMAL, variables := symbols_for(box))
        _, changes = problem.model.bind(FORMAL, generic_row(problem)[None]).series(
            [theta[None], directions], 1
        )
        terms = [_penalties(problem, fields, FORMAL, variables), _seen_by_the_loss(problem, changes)]
        return np.array([all(map(is_zero, each)) for each in np.column_stack(terms)])


def _on_every_row(problem: Problem, fields: Fields, box: Array, balls: Balls) -> bool:
    def inputs(numbers: Arithmetic, rows: Array) -> Array:
        return numbers.array(problem.x.rearranged(lambda x: x[rows]))

    def changes(rows: Array, numbers: Arithmetic, variables: Array) -> Array:
        theta, directions = fields(numbers, variables)
        slopes = problem.model.bind(numbers, inputs(numbers, rows)).expand(theta, 1).slopes
        return _seen_by_the_loss(
            problem, by_output(numbers.matmul(directions, slopes), problem.model.outputs)
        )

    if problem.has_decay and not vanishes_on(box, partial(_penalties, problem, fields), balls):
        return False
    rows = np.array(distinct_rows(problem))
    if problem.model.inputs and not problem.groups:
        sample = partial(changes, rows[:: -(-len(rows) // ROWS_AT_ONCE)])
        if identities.refuted_in_balls(sample(balls, box), box, sample, balls):
            return False
        rows = rows[~_covered(problem, fields, inputs(balls, rows).T, box, balls)]
    groups = (rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE))
    return all(vanishes_on(box, partial(changes, group), balls) for group in groups)


def _covered(problem: Problem, fields: Fields, x: Array, box: Array, balls: Balls) -> Array:
    """For each column of x[input, row], whether the identity with symbols for the inputs proves it."""
    model, symbols, derivative = problem.model, [*map(Symbol, problem.parameters)], differentiator()
    theta, directions = fields(balls, box)
    moved = [i for i, column in enumerate(directions.T) if not all(entry.is_zero() for entry in column)]
    trees = [stabilised(formula, ()) for formula in model.formulas]
    slopes = [derivative(tree, symbols[i]) for i in moved for tree in trees]

    def table(numbers: Arithmetic, theta: Array, inputs: Array) -> Array:
        return numbers.compile([*symbols, *map(Symbol, model.inputs)], [*trees, *slopes])(*theta, *inputs)

    covered: Any = are_finite(table(balls, theta, x)).all(axis=0)
    variables, inputs = symbols_for(box), symbols_for(x)
    with EXACT.working():
        theta, directions = fields(EXACT, variables)
        by_parameter = table(EXACT, theta, inputs)[len(trees) :].reshape(len(moved), len(trees))
        expressions = _seen_by_the_loss(problem, directions[:, moved] @ by_parameter)
    values = dict(zip([*variables, *inputs], [*box, *x], strict=True))
    for expression in expressions.flat:
        covered &= covered.any() and proved_zero(expression, values)
    return np.asarray(covered)
