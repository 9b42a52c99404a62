"""Statements about symmetric matrices, as SymPy objects."""

import sympy
from sympy.logic.boolalg import Boolean


class MatrixStatement(Boolean):
    """A property of a symmetric matrix. It combines with &, | and ~ like any relation."""

    @property
    def matrix(self) -> sympy.ImmutableMatrix:
        return self.args[0]


class Indefinite(MatrixStatement):
    pass


class PositiveSemidefinite(MatrixStatement):
    pass
