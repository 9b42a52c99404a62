"""The formal proof that a model does not change along a vector field (see invariance.py).

Df·ξ is computed once, on a row of symbols, and *formally*: each call of a function stands for an unknown
number, the same one for the same operands, with g(-u) = c ± g(u) where the normal form proves that of g. What
is then 0 as a rational function of the unknowns is 0 whatever their values, if no step is undefined; and the
same steps are run in balls on the real rows, to show that none is. Unlike the normal form of the whole, this
costs no more for many rows, and little more for many layers.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
import sympy
from flint import fmpq, fmpq_mat
from sympy import Expr

from symcurv.algebra import normal_form
from symcurv.algebra.reflections import table_reflection
from symcurv.arithmetic import Array
from symcurv.arithmetic.symbolic import Exact
from symcurv.certificates.verify import identities
from symcurv.expressions.table import OPERATIONS
from symcurv.models import MLP, Model, Problem, ProductUnits
from symcurv.models.networks import TiedNetwork

_REMEMBERED = 2**14  # calls; one that is forgotten gets a new unknown, which can only lose a proof
_TRANSPARENT = ("divisor", "bracket", "defined")  # they mark a domain or an order, and compute nothing


def has_one_formula(problem: Problem) -> bool:
    """Whether the model takes the same steps on a row of symbols as on every row of the data."""
    model = problem.model.network if isinstance(problem.model, TiedNetwork) else problem.model
    if type(model) is ProductUnits:
        return bool((problem.x.rounded > 0).all())
    return type(model) in (Model, MLP) and bool(model.inputs)


def generic_row(problem: Problem) -> Array:
    """Symbols for the inputs, with the affine relations that all rows obey, as one-hot columns do."""
    row, x = identities.symbols_for(problem.x.rounded[0]), problem.x.rounded
    is_free = not np.isfinite(x).all() or np.linalg.matrix_rank(np.insert(x, 0, 1, axis=1)) > len(row)
    if is_free or not all(entry.is_Rational for entry in problem.x.exact.flat):
        return row
    echelon, rank = fmpq_mat([[1, *(fmpq(q.p, q.q) for q in each)] for each in problem.x.exact]).rref()
    relations = np.array(
        [[sympy.Rational(int(q.p), int(q.q)) for q in each] for each in echelon.tolist()[:rank]]
    )
    pivots = (relations != 0).argmax(axis=1)
    return np.asarray(np.insert(row, 0, sympy.S.One)[pivots] @ relations[:, 1:])


@lru_cache(maxsize=_REMEMBERED)
def _unknown(name: str, *operands: Expr) -> Expr:
    return sympy.Dummy(name)


_canonical = lru_cache(maxsize=_REMEMBERED)(normal_form)


def _formal_call(name: str) -> Callable[..., Expr]:
    def value(*written: Expr) -> Expr:
        operands = [_canonical(operand) for operand in written]
        if all(operand.is_number for operand in operands):
            return Exact.functions[name](*operands)
        if len(operands) == 1 and (reflection := table_reflection(name)):
            opposite = _canonical(-operands[0])
            if opposite.compare(operands[0]) < 0:  # any order will do, to pick one of u and -u
                return reflection.offset + reflection.sign * _unknown(name, opposite)
        return _unknown(name, *operands)

    return value


def _formal_step(u: Expr, _: Expr) -> Expr:
    """Where u is 0 throughout, the pieces agree, and any value will do. So step(-u) = 1 - step(u)."""
    u, opposite = _canonical(u), _canonical(-u)
    if u.is_number:
        return Exact.functions["step"](u, sympy.S.Zero)
    return 1 - _unknown("step", opposite) if opposite.compare(u) < 0 else _unknown("step", u)


class _Formal(Exact):
    functions: ClassVar[Mapping[str, Callable[..., Any]]] = {
        **Exact.functions,
        **{name: _formal_call(name) for name in OPERATIONS if name not in _TRANSPARENT},
        "step": _formal_step,
        "maximum": lambda a, b: b + (a - b) * _formal_step(a - b, a),  # which shows that ReLU rescales
    }


FORMAL = _Formal()
