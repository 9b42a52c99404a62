"""From a SymPy statement to a term, joined by "not", "and" and "or" alone. No part is dropped or merged."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import sympy
from sympy.logic.boolalg import Boolean, BooleanAtom

from symcurv.algebra.reading import Reader
from symcurv.algebra.terms import FALSE, TRUE, Op, Term, both, either, opposite, signed, subtract, term
from symcurv.algebra.unknowns import Unsupported
from symcurv.algebra.writing import RELATIONS
from symcurv.prover.definiteness import Indefinite, PositiveSemidefinite
from symcurv.prover.reading.inputs import asymmetric_entry


def _choice(condition: Term, then: Term, otherwise: Term) -> Term:
    return either(both(condition, then), both(opposite(condition), otherwise))


_CONNECTIVES: dict[type, Callable[..., Term]] = {
    sympy.And: both,
    sympy.Or: either,
    sympy.Not: opposite,
    sympy.Implies: lambda premise, conclusion: either(opposite(premise), conclusion),
    sympy.Equivalent: lambda *parts: either(both(*parts), opposite(either(*parts))),
    sympy.Xor: lambda *parts: functools.reduce(lambda a, b: _choice(b, opposite(a), a), parts, FALSE),
    sympy.ITE: _choice,
}
_OF_MATRIX = {Indefinite: Op.INDEFINITE, PositiveSemidefinite: Op.SEMIDEFINITE}


@dataclass(frozen=True)
class Statement:
    original: Boolean  # for the witness alone
    term: Term  # for all else


def read_statement(statement: Boolean, read: Reader) -> Statement:
    whole = _term(statement, read)
    for index in (x.head.source for x in whole.free):
        if isinstance(index, sympy.Idx) and len(index.args) > 1:
            raise Unsupported("an Idx with a range must be the index of a sum: use an integer symbol")
    return Statement(statement, whole)


def _term(statement: Boolean, read: Reader) -> Term:
    kind = type(statement)
    if isinstance(statement, BooleanAtom):
        return TRUE if statement else FALSE
    if kind in _CONNECTIVES:
        return _CONNECTIVES[kind](*(_term(part, read) for part in statement.args))
    if kind in _OF_MATRIX:
        if asymmetric_entry(statement.matrix, read):  # as it may be after a substitution
            raise Unsupported("the matrix was not shown to be symmetric")
        return term(_OF_MATRIX[kind], statement.matrix.rows, *map(read, statement.matrix.flat()))
    if kind not in RELATIONS:
        raise Unsupported(f"the prover knows nothing about {kind.__name__}")
    left, right = statement.args
    if not left.is_Matrix:
        return signed(subtract(read(left), read(right)), RELATIONS[kind])
    pairs = zip(left.flat(), right.flat(), strict=True)
    entries = (signed(subtract(read(a), read(b)), RELATIONS[kind]) for a, b in pairs)
    return both(*entries) if kind is sympy.Eq else either(*entries)
