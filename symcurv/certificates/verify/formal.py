"""Proofs that E does not change, to first order, along vector fields: ∇E·ξ = 0 throughout a box.

For a model f, it is enough that the weight decay's term Σ μ_i θ_i ξ_i vanishes, and that on every row Df·ξ =
0, whatever the loss. The cross-entropy of several logits has derivatives that add up to 0, so there it is
enough that Df_k·ξ is the same for each output k.

Df·ξ is computed once, on a row of symbols, and *formally*: each call of a function stands for an unknown
number, the same one for the same operands, with g(-u) = c ± g(u) where the normal form proves that of g. What
is then 0 as a rational function of the unknowns is 0 whatever their values, if no step is undefined; and the
same steps are run in balls on the real rows, to show that none is. Unlike the normal form of the whole, this
costs no more for many rows, and little more for many layers.

What it leaves open, as it does all of an Objective, goes to the proof in identities.py.
"""

from collections.abc import Callable, Mapping
from functools import cache, lru_cache, partial
from typing import Any, ClassVar

import numpy as np
import sympy
from sympy import Expr

from symcurv.algebra import is_zero, normal_form
from symcurv.arithmetic import Arithmetic, Array, Balls
from symcurv.arithmetic.symbolic import Exact
from symcurv.certificates.verify import identities
from symcurv.certificates.verify.balls import finite
from symcurv.expressions.table import OPERATIONS, U
from symcurv.models import MLP, Landscape, Model, Problem, ProductUnits
from symcurv.models.losses import Multinomial
from symcurv.models.networks import TiedNetwork

Fields = Callable[
    [Arithmetic, Array], tuple[Array, Array]
]  # from a box's variables, to θ and a row for each ξ
_REMEMBERED = 2**14  # calls; one that is forgotten gets a new unknown, which can only lose a proof
_TRANSPARENT = ("divisor", "bracket", "defined")  # they mark a domain or an order, and compute nothing


def is_invariant(problem: Landscape, fields: Fields, box: Array, balls: Balls) -> bool:
    """Whether ∇E·ξ is proved to be 0 for each field, at the θ of every point of the box."""

    def slopes(numbers: Arithmetic, variables: Array, chosen: Any = slice(None)) -> Array:
        theta, directions = fields(numbers, variables)
        return numbers.dot(directions[chosen], problem.evaluator(numbers).gradient(theta))

    enclosure = slopes(balls, box)
    if not finite(enclosure) or identities.refuted_in_balls(enclosure, box, slopes, balls):
        return False
    doubtful = np.ones(len(enclosure), bool)
    if isinstance(problem, Problem) and _has_one_formula(problem):
        doubtful = ~_formally_invariant(problem, fields, box, balls)
    return not doubtful.any() or identities.vanishes_on(box, partial(slopes, chosen=doubtful), balls)


def _has_one_formula(problem: Problem) -> bool:
    """Whether the model takes the same steps on a row of symbols as on every row of the data."""
    model = problem.model.network if isinstance(problem.model, TiedNetwork) else problem.model
    if type(model) is ProductUnits:
        return bool((problem.x.rounded > 0).all())
    return type(model) in (Model, MLP) and bool(model.inputs)


def _formally_invariant(problem: Problem, fields: Fields, box: Array, balls: Balls) -> Array:
    """For each field, whether the formal proof succeeds."""
    theta, directions = fields(balls, box)
    # The steps do not depend on the direction, which is only added and multiplied.
    rows = problem.model.bind(balls, balls.array(problem.x))
    if not finite(*rows.series([theta, balls.full(theta.shape, 1)], 1)):
        return np.zeros(len(directions), bool)
    with FORMAL.working():
        theta, directions = fields(FORMAL, identities.symbols_for(box))
        row = problem.model.bind(FORMAL, identities.symbols_for(problem.x.rounded[0])[None])
        _, changes = row.series([theta[None], directions], 1)
        if isinstance(problem.loss_function, Multinomial):
            changes = changes - changes[:, :1]
        penalties = FORMAL.dot(directions, FORMAL.array(problem.decays) * theta)
        return np.array([all(map(is_zero, terms)) for terms in np.column_stack([penalties, changes])])


@cache
def _reflection(name: str) -> tuple[Expr, int] | None:
    """(c, τ) such that g(-u) = c + τ g(u) for all u."""
    function = OPERATIONS[name]
    if not function.is_total:
        return None
    options = [(sympy.S.Zero, 1), (2 * function.exact(sympy.S.Zero), -1)]
    return next(
        ((c, tau) for c, tau in options if is_zero(function.exact(-U) - c - tau * function.exact(U))), None
    )


@lru_cache(maxsize=_REMEMBERED)
def _unknown(name: str, *operands: Expr) -> Expr:
    return sympy.Dummy(name)


_canonical = lru_cache(maxsize=_REMEMBERED)(normal_form)


def _formal_call(name: str) -> Callable[..., Expr]:
    def value(*written: Expr) -> Expr:
        operands = [_canonical(operand) for operand in written]
        if all(operand.is_number for operand in operands):
            return Exact.functions[name](*operands)
        if len(operands) == 1 and (reflection := _reflection(name)):
            opposite = _canonical(-operands[0])
            if opposite.compare(operands[0]) < 0:  # any order will do, to pick one of u and -u
                return reflection[0] + reflection[1] * _unknown(name, opposite)
        return _unknown(name, *operands)

    return value


class _Formal(Exact):
    functions: ClassVar[Mapping[str, Callable[..., Any]]] = {
        **Exact.functions,
        **{name: _formal_call(name) for name in OPERATIONS if name not in _TRANSPARENT},
    }


FORMAL = _Formal()
