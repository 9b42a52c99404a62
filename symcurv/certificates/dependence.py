"""The proof that a slice loses nothing: each fixed or tied column of J is a combination of those of JT.

There are two proofs.

By counting. Rows with equal inputs are proportional, so J's rank is at most the number of distinct inputs.
If JT has that many columns, independent over the box, they span every column. Without replicates this is
interpolation: J has full row rank, and a stationary point of the slice is a zero of the residuals.

By formula. The evidence writes each column as Σ c_i(theta) (JT)_i. The identity is proved for the model's
derivatives, with the inputs as symbols or else row by row, and each c_i must be smooth on the box. A rank
that is only generic is thus no use: in (a² ± b²) x the coefficient ±b/a has a pole at the origin.
"""

from collections.abc import Sequence
from typing import TypeGuard

import numpy as np
import sympy
from sympy import Expr, Symbol

from symcurv.algebra import is_zero
from symcurv.arithmetic import Array, Balls
from symcurv.certificates.balls import definite, finite, others
from symcurv.certificates.evidence import Refusal, Slice, Term, require
from symcurv.expressions.functions import power
from symcurv.models import Landscape, Model, Network, Problem
from symcurv.models.problems import System


def pure_least_squares(problem: Landscape) -> TypeGuard[Problem]:
    return isinstance(problem, Problem) and problem.weight_decay == 0


def has_hidden_layer(model: Model) -> TypeGuard[Network]:
    return isinstance(model, Network) and len(model.positions) > 1


def free_coordinates(size: int, cut: Slice) -> list[int]:
    return others(size, (*cut.fixed, *(tie.follower for tie in cut.ties)))


def fold(array: Array, cut: Slice) -> Array:
    """Tᵀ array: each follower's row joins its leader's, and the fixed rows are dropped."""
    folded = array.copy()
    for tie in cut.ties:
        folded[tie.leader] = folded[tie.leader] + tie.sign * array[tie.follower]
    return folded[free_coordinates(len(array), cut)]


def fold_matrix(matrix: Array, cut: Slice) -> Array:
    return fold(fold(matrix, cut).T, cut)


def parameter_symbols(problem: Landscape) -> list[Symbol]:
    return [Symbol(name) for name in problem.parameters]


def row_formulas(model: Model) -> list[Expr]:
    """A system has a formula for each row. Any other model has one for all."""
    return [f.expression for f in model.formulas] if isinstance(model, System) else [model.expression]


def columns(formulas: Sequence[Expr], symbols: Sequence[Symbol], cut: Slice) -> Array:
    """The derivatives [parameter, formula], where the ties hold."""
    return np.array([[_on_ties(f.diff(symbol), symbols, cut) for f in formulas] for symbol in symbols])


def _on_ties(formula: Expr, symbols: Sequence[Symbol], cut: Slice) -> Expr:
    return formula.xreplace({symbols[tie.follower]: tie.sign * symbols[tie.leader] for tie in cut.ties})


def require_dependence(problem: Landscape, cut: Slice, box: Array, balls: Balls) -> None:
    if not pure_least_squares(problem):
        raise Refusal("only a least-squares problem without weight decay can be reduced to a slice")
    if cut.dependence is None:
        gram = fold_matrix(problem.least_squares(balls).gauss_newton(box), cut)
        require(
            len(distinct_rows(problem)) <= len(gram), "there are more distinct inputs than free parameters"
        )
        require(definite(gram) > 0, "the Jacobian's rank is not full throughout the box")
        return
    coefficients = [term.coefficient for term in cut.dependence]
    require(
        not coefficients or finite(balls.compile(parameter_symbols(problem), coefficients)(*box)),
        "the Jacobian's rank at the point may be below its generic rank",
    )
    require(
        _identities_hold(problem, cut, cut.dependence, box, balls),
        "the Jacobian's columns cannot be proved dependent",
    )


def distinct_rows(problem: Problem) -> list[int]:
    """The last row with each input. Inputs that are equal but written differently count as distinct."""
    if isinstance(problem.model, System):
        return list(range(problem.rows))
    return list({tuple(inputs): row for row, inputs in enumerate(problem.x.texts())}.values())


def _identities_hold(problem: Problem, cut: Slice, terms: Sequence[Term], box: Array, balls: Balls) -> bool:
    symbols, model = parameter_symbols(problem), problem.model
    free = free_coordinates(len(symbols), cut)
    bound = others(len(symbols), free)
    involved = {*bound, *(tie.leader for tie in cut.ties), *(term.free for term in terms)}
    if has_hidden_layer(model) and involved <= {int(i) for layer in model.positions[-2:] for i in layer.flat}:
        formulas = [_net_input(model, symbols)]
    else:
        formulas = row_formulas(model)

    slopes = columns(formulas, symbols, cut)
    spanning = dict(zip(free, fold(slopes, cut), strict=True))
    gaps = {j: slopes[j] for j in bound}
    for term in terms:
        gaps[term.column] = gaps[term.column] - spanning[term.free] * _on_ties(term.coefficient, symbols, cut)
    doubtful = [
        (j, gap, row)
        for j, column in gaps.items()
        for gap in column
        for row in (_uncovered_rows(problem, gap, box, balls) if is_zero(gap) else distinct_rows(problem))
    ]
    if not doubtful:
        return True
    jacobian = problem.least_squares(balls).jacobian(box).T
    folded = dict(zip(free, fold(jacobian, cut), strict=True))
    sides = {j: np.array([jacobian[j], *(folded[t.free] for t in terms if t.column == j)]) for j in bound}
    # Where x = 0 under a power, both sides may be exactly 0 although their formulas read 0/0.
    return all(
        all(entry.is_zero() for entry in sides[j][:, row]) or is_zero(_on_row(problem, gap, row, box, balls))
        for j, gap, row in doubtful
    )


def _on_row(problem: Problem, formula: Expr, row: int, box: Array, balls: Balls) -> Expr:
    """The formula with a row's inputs, and with 0^e as 0 where e is positive on the box."""
    formula = formula.xreplace(
        dict(zip(map(Symbol, problem.model.inputs), problem.x.exact[row], strict=True))
    )
    zeros = (node for node in formula.atoms(sympy.Pow) if node.base == 0)
    symbols = parameter_symbols(problem)
    return formula.xreplace(
        {node: sympy.S.Zero for node in zeros if balls.compile(symbols, [node.exp])(*box)[0] > 0}
    )


def _uncovered_rows(problem: Problem, identity: Expr, box: Array, balls: Balls) -> list[int]:
    """The rows of which an identity in the inputs says nothing, because a real power's base is not positive.

    The normal form reads b^e as exp(e log b). A model is defined more widely: at b = 0, and for whole e.
    """
    inputs = [Symbol(name) for name in problem.model.inputs]
    powers = (node for node in identity.atoms(sympy.Pow, power) if node.has(*inputs))
    bases = [base for base, exponent in (node.args for node in powers) if not exponent.is_Integer]
    if not bases:
        return []
    values = balls.compile([*parameter_symbols(problem), *inputs], bases)(*box, *balls.array(problem.x).T)
    return [row for row in distinct_rows(problem) if not all(values[:, row] > 0)]


def _net_input(network: Network, symbols: Sequence[Symbol]) -> Expr:
    """The output node's net input, with the signals that enter the last two layers as symbols.

    Those layers' weights reach the residuals through it alone, so an identity among its derivatives in
    them holds for the residuals too, however deep the network.
    """
    (hidden, (output,)), (hidden_bias, output_bias) = network.positions[-2:], network.biases[-2:]
    weights = np.array(symbols, dtype=object)
    signals = [1] * hidden_bias + [sympy.Dummy() for _ in range(hidden.shape[1] - hidden_bias)]
    return weights[output] @ (
        [1] * output_bias + [network.activation(net) for net in weights[hidden] @ signals]
    )
