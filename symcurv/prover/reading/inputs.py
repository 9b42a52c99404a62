"""What a statement may be, and how users' input becomes one."""

import itertools
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from numbers import Rational
from typing import Any

import numpy as np
import sympy
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean, BooleanAtom, BooleanFunction

from symcurv.algebra import are_equal
from symcurv.algebra.reading import Reader
from symcurv.algebra.unknowns import Unsupported
from symcurv.arrays import as_array
from symcurv.errors import InputError, quoted
from symcurv.expressions import exact
from symcurv.expressions.literals import shortest_text
from symcurv.expressions.trees import nodes
from symcurv.prover.definiteness import Indefinite, MatrixStatement, PositiveSemidefinite


def indefinite(matrix: Any) -> Boolean:
    """The statement that a symmetric matrix has both a positive and a negative eigenvalue."""
    return Indefinite(symmetric_matrix(matrix))


def positive_semidefinite(matrix: Any) -> Boolean:
    """The statement that a symmetric matrix has no negative eigenvalue."""
    return PositiveSemidefinite(symmetric_matrix(matrix))


def expression_of(value: Any) -> sympy.Expr:
    """SymPy expressions stay exactly as written, since rebuilding one could cancel a denominator."""
    if isinstance(value, bool | np.bool_ | BooleanAtom):
        raise InputError(f"expected a number or an expression, got the truth value {value}")
    number = value if isinstance(value, sympy.Expr) else exact(value)
    # A float stays marked as one, so that a proof can refuse it as evidence.
    return sympy.Float(float(shortest_text(value))) if isinstance(value, float | np.floating) else number


def entries_of(value: Any) -> np.ndarray[Any, Any]:
    """A scalar, a matrix or nested lists, as an array of expressions."""
    array = as_array(value, "the matrix").astype(object)
    entries = np.empty(array.shape, dtype=object)
    for place in np.ndindex(array.shape):
        entries[place] = expression_of(array[place])
    return entries


def symmetric_matrix(value: Any) -> sympy.ImmutableMatrix:
    entries = entries_of(value.as_explicit() if isinstance(value, sympy.MatrixExpr) else value)
    if entries.ndim != 2 or entries.shape[0] != entries.shape[1] or not entries.size:
        raise InputError(f"expected a square matrix, got shape {entries.shape}")
    with suppress(Unsupported):  # nothing will be decided about such a matrix
        if place := asymmetric_entry(entries, Reader()):
            raise InputError(f"the matrix is not symmetric: entries {place} and {place[::-1]} differ")
    return sympy.ImmutableMatrix(entries.tolist())


def asymmetric_entry(matrix: Any, read: Reader) -> tuple[int, int] | None:
    """The first place whose entry is not shown to equal its mirror image."""
    places = itertools.combinations(range(matrix.shape[0]), 2)
    equal = partial(are_equal, in_domain=True)  # a proof shows that every entry is defined
    return next(((i, j) for i, j in places if not equal(read(matrix[i, j]), read(matrix[j, i]))), None)


def refuse_floats(values: Iterable[Any]) -> None:
    """A float in a formula is a decimal coefficient. A constant made of floats is a rounded result."""
    for value in values:
        exactly = isinstance(value, sympy.Basic) and (value.has(sympy.Symbol) or not value.has(sympy.Float))
        if not exactly and (isinstance(value, bool) or not isinstance(value, Rational | str)):
            raise InputError(f"{quoted(value)} is not evidence: use an exact number, not a float")


def statement_of(value: Any, name: str) -> Boolean:
    if isinstance(value, bool | np.bool_):
        raise InputError(
            f"{name} is the Python value {value}: == and != compare how expressions are written. "
            "Use sympy.Eq and sympy.Ne"
        )
    if isinstance(value, BooleanFunction):
        for part in value.args:
            statement_of(part, f"a part of {name}")
        return value
    if _equates_matrices(value):
        require_same_shape(value.lhs.shape, value.rhs.shape)
    elif isinstance(value, Relational):
        if not all(isinstance(side, sympy.Expr) and not side.is_Matrix for side in value.args):
            raise InputError(f"{name} must compare two expressions; got {quoted(value)}")
    elif not isinstance(value, BooleanAtom | MatrixStatement):
        raise InputError(
            f"{name} must be a SymPy relation, or relations joined by logic; got {quoted(value)}"
        )
    for node in nodes(value):
        if node.is_Rational:
            exact(node)  # which enforces the limit on digits
    return value


def require_same_shape(left: tuple[int, ...], right: tuple[int, ...]) -> None:
    if left != right or 0 in left:
        raise InputError(f"the two sides have shapes {left} and {right}")


def _equates_matrices(value: Any) -> bool:
    return type(value) in (sympy.Eq, sympy.Ne) and all(isinstance(s, sympy.MatrixBase) for s in value.args)


def hypotheses_of(given: Any) -> tuple[Boolean, ...]:
    """A statement or a collection of them, with conjunctions taken apart."""
    is_collection = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    items = given if is_collection else [] if given is None else [given]
    checked = [statement_of(item, "a hypothesis") for item in items]
    return tuple(part for item in checked for part in conjuncts(item))


def conjuncts(statement: Boolean) -> list[Boolean]:
    if type(statement) is sympy.And:
        return [part for argument in statement.args for part in conjuncts(argument)]
    if type(statement) is sympy.Eq and _equates_matrices(statement):
        pairs = zip(statement.lhs.flat(), statement.rhs.flat(), strict=True)
        return [sympy.Eq(a, b, evaluate=False) for a, b in pairs]
    return [] if statement is sympy.true else [statement]
