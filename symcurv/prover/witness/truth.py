"""The truth of a statement at a point: True, False, or None if a sign cannot be told.

Every part is evaluated, even one that could not change the answer, since it must be defined too.
"""

import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import sympy
from sympy.logic.boolalg import BooleanAtom

from symcurv.prover.definiteness import Indefinite, PositiveSemidefinite
from symcurv.prover.witness.evaluation import Evaluation
from symcurv.prover.witness.reals import Number, Reals, Undecided

_RELATIONS = {
    sympy.Eq: operator.eq,
    sympy.Ne: operator.ne,
    sympy.Lt: operator.lt,
    sympy.Le: operator.le,
    sympy.Gt: operator.gt,
    sympy.Ge: operator.ge,
}
_CONNECTIVES: dict[type, Callable[[Sequence[bool]], bool]] = {
    sympy.And: all,
    sympy.Or: any,
    sympy.Not: lambda parts: not parts[0],
    sympy.Implies: lambda parts: parts[1] or not parts[0],
    sympy.Equivalent: lambda parts: len(set(parts)) < 2,
    sympy.Xor: lambda parts: sum(parts) % 2 == 1,
    sympy.ITE: lambda parts: parts[1] if parts[0] else parts[2],
}


def truth(statement: Any, at: Evaluation) -> bool | None:
    kind = type(statement)
    if isinstance(statement, BooleanAtom):
        return bool(statement)
    if kind in _CONNECTIVES:
        return _joined(_CONNECTIVES[kind], [truth(part, at) for part in statement.args])
    if kind in (Indefinite, PositiveSemidefinite):
        rows = [[at.value(entry) for entry in row] for row in statement.matrix.tolist()]
        if kind is PositiveSemidefinite:
            return _is_semidefinite(rows, at.reals)
        sides = rows, [[-entry for entry in row] for row in rows]
        return _joined(lambda parts: not any(parts), [_is_semidefinite(side, at.reals) for side in sides])
    if kind not in _RELATIONS:
        raise Undecided
    left, right = (side.flat() if side.is_Matrix else [side] for side in statement.args)
    signs = [_sign(at.value(a) + -at.value(b), at.reals) for a, b in zip(left, right, strict=True)]
    sign = next(filter(None, signs), None if None in signs else 0)
    return None if sign is None else bool(_RELATIONS[kind](sign, 0))


def _joined(connective: Callable[[Sequence[bool]], bool], parts: list[bool | None]) -> bool | None:
    """The answer, if it is the same whatever the doubtful parts are."""
    doubtful = [k for k, part in enumerate(parts) if part is None]
    # Past three parts a connective only counts the true ones, so one guess for each count is enough.
    counted = ([True] * k + [False] * (len(doubtful) - k) for k in range(len(doubtful) + 1))
    answers = set()
    for guess in counted if len(parts) > 3 else itertools.product([False, True], repeat=len(doubtful)):
        filled = dict(zip(doubtful, guess, strict=True))
        answers.add(connective([filled.get(k, bool(part)) for k, part in enumerate(parts)]))
    return answers.pop() if len(answers) == 1 else None


def _sign(u: Number, reals: Reals) -> int | None:
    try:
        return reals.sign(u)
    except Undecided:
        return None


def _is_semidefinite(m: list[list[Number]], reals: Reals) -> bool | None:
    """By Schur complements, each on a positive diagonal entry."""
    while -1 not in (signs := [_sign(row[k], reals) for k, row in enumerate(m)]):
        if 1 not in signs:
            entries = {_sign(entry, reals) for row in m for entry in row}
            if None not in signs and entries & {-1, 1}:  # beside a diagonal of zeros
                return False
            return None if None in entries else True
        pivot = signs.index(1)
        scale, rest = -reals.reciprocal(m[pivot][pivot]), [k for k in range(len(m)) if k != pivot]
        m = [[m[i][j] + scale * m[i][pivot] * m[pivot][j] for j in rest] for i in rest]
    return False
