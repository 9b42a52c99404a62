"""Searches on a reduced quartic: a basis that balances it, its extreme directions, and a Gram matrix."""

from itertools import product

import numpy as np
from flint import arb

from symcurv.arithmetic import Array
from symcurv.certificates.evidence import Vector
from symcurv.certificates.search.elimination import rounded
from symcurv.certificates.verify.balls import identity, midpoints, sign
from symcurv.certificates.verify.congruence import eliminate
from symcurv.certificates.verify.quartic import Monomial, monomials, nearest_gram

Coefficients = dict[Monomial, arb]


def balancing(coefficients: Coefficients, size: int) -> Array:
    """A change of basis that brings the quartic's terms to about 1, and so widens its thin cones."""
    keys = [tuple(sorted(place)) for place in product(range(size), repeat=4)]
    tensor = np.array([coefficients[key] / keys.count(key) for key in keys]).reshape((size,) * 4)
    basis = identity(size)
    for _ in range(12):  # each round at least halves the number of digits between the terms
        form = tensor
        for _ in range(4):
            form = np.tensordot(form, basis, axes=(0, 1))
        congruence = eliminate(np.trace(form, axis1=2, axis2=3))
        for pivot in congruence.pivots:
            congruence.basis[pivot] /= abs(congruence.reduced[pivot, pivot]).root(4)
        basis = midpoints(congruence.basis @ basis)
    return np.array([[rounded(entry, 200) for entry in row] for row in basis])


def extreme_directions(coefficients: Coefficients, size: int) -> Array:
    """Local minimisers and maximisers of the quartic on the unit sphere, as rows."""
    from scipy.optimize import minimize

    _, scaled = _in_floats(coefficients)
    places, weights = np.array(list(scaled)), np.array(list(scaled.values()))

    def height(u: Array, bend: int) -> float:
        return float(bend * weights @ u[places].prod(axis=1) / (u @ u) ** 2)

    starts = product(np.random.default_rng(0).normal(size=(3, size)), (1, -1))
    ends = (minimize(height, start, args=(bend,), jac="3-point", tol=1e-12).x for start, bend in starts)
    return np.array([[rounded(arb(entry), 15) for entry in end] for end in ends])


def suggest_gram(coefficients: Coefficients, size: int) -> tuple[Vector, ...]:
    """Alternates between the definite matrices and the Gram matrices of the quartic."""
    unit, scaled = _in_floats(coefficients)
    gram = nearest_gram(np.zeros((len(monomials(size, 2)),) * 2), scaled, size)
    for floor in np.geomspace(1e-1, 1e-6, 300):
        values, vectors = np.linalg.eigh(gram)
        if values[0] > floor / 100:
            break
        gram = nearest_gram(vectors * np.maximum(values, floor) @ vectors.T, scaled, size)
    return tuple(tuple(rounded(unit * float(entry), 15) for entry in row) for row in gram)


def _in_floats(coefficients: Coefficients) -> tuple[arb, dict[Monomial, float]]:
    """A unit that makes the coefficients at most 1 and the first not negative, and their values in it."""
    unit = (sign(coefficients[0, 0, 0, 0]) or 1) * max(abs(c.mid()) for c in coefficients.values())
    return unit, {monomial: float(c / unit) for monomial, c in coefficients.items()}
