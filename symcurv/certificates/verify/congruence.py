"""Symmetric elimination in balls, which chooses directions and coordinates. No proof rests on its choice.

A ball that holds 0 is taken for 0, which gives a rank that is free of units and of tolerances.
"""

from dataclasses import dataclass

import numpy as np

from symcurv.arithmetic import Array
from symcurv.certificates.verify.balls import identity, others, sign


@dataclass(frozen=True)
class Congruence:
    """basis · matrix · basisᵀ = reduced, which is diagonal in the pivots and has no other diagonal entry."""

    pivots: list[int]
    basis: Array
    reduced: Array

    @property
    def rest(self) -> list[int]:
        return others(len(self.basis), self.pivots)

    def direction(self, bend: int) -> Array | None:
        """A direction whose curvature has the sign `bend`, if the elimination met one."""
        for pivot in self.pivots:
            if sign(self.reduced[pivot, pivot]) == bend:
                return np.array(self.basis[pivot])
        rest = self.rest
        for i, j in ((i, j) for i in rest for j in rest if sign(self.reduced[i, j])):
            return np.array(self.basis[i] + self.basis[j] * (bend * sign(self.reduced[i, j])))
        return None


def eliminate(matrix: Array, units: Array | None = None) -> Congruence:
    """Symmetric elimination, taking the largest diagonal entry first, as measured in `units`."""
    reduced, basis, pivots = matrix.copy(), identity(len(matrix)), []
    weights = np.ones(len(matrix), dtype=object) if units is None else units * units
    rest = list(range(len(matrix)))
    while candidates := [i for i in rest if sign(reduced[i, i])]:
        pivot = max(candidates, key=lambda i: abs(reduced[i, i] * weights[i]).mid())
        pivots.append(pivot)
        rest.remove(pivot)
        factors = reduced[rest, pivot] / reduced[pivot, pivot]
        reduced[np.ix_(rest, rest)] -= np.outer(factors, reduced[pivot, rest])
        basis[np.ix_(rest, pivots)] -= np.outer(factors, basis[pivot, pivots])
    return Congruence(pivots, basis, reduced)
