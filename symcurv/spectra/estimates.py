"""Estimates of the lowest eigenpairs from Hessian-vector products alone.

For orthonormal rows Q, the eigenpairs (λ, z) of QHQᵀ give Ritz pairs (λ, Qᵀz) of H. Adding the residuals
Hv - λv of the lowest pairs is block Lanczos; when Q is full it restarts from its lower Ritz vectors. The k-th
Ritz value is never below the k-th eigenvalue, so a negative one shows negative curvature, and some eigenvalue
lies within |Hv - λv| of it. Nothing shows that a lower one has not been missed.

SciPy's `eigsh` returns nothing when it runs out of iterations, as it does in the cluster of eigenvalues that
a network has near 0. Here the work is bounded, and the best pairs so far are always returned.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symcurv.arithmetic import FLOAT64
from symcurv.errors import InputError
from symcurv.limits import SPECTRUM_SIZE, whole_number
from symcurv.models import Landscape

Floats = NDArray[np.float64]
Product = Callable[[Floats], Floats]

BASIS_ENTRIES = 2**23  # 64 MiB each for a basis and its image
RITZ_INTERVAL = 7
TOLERANCE = 1e-10  # of a residual, relative to the largest Ritz value


@dataclass(frozen=True, eq=False)
class EigenEstimates:
    """Float64 estimates, ascending; not enclosures. `vectors[k]` belongs to `eigenvalues[k]`.

    `residuals` holds |Hv - λv|, and `converged` says whether each is negligible beside H.
    """

    eigenvalues: Floats
    vectors: Floats = field(repr=False)
    residuals: Floats
    converged: bool
    estimated: bool = True


class Subspace:
    """A growing orthonormal basis Q, with its image under H and the projection QHQᵀ."""

    def __init__(self, product: Product, size: int, capacity: int) -> None:
        self._product = product
        self.capacity = min(size, capacity)
        self._basis = np.empty((self.capacity, size))
        self._image = np.empty((self.capacity, size))
        self._projection = np.empty((self.capacity, self.capacity))
        self._resize(0)

    def __len__(self) -> int:
        return len(self.basis)

    def extend(self, vector: Floats) -> bool:
        """Add the part of `vector` that is new. False if there is none, or no room."""
        count = len(self)
        if count == self.capacity:
            return False
        vector = vector / abs(vector[abs(vector).argmax()])
        for _ in range(2):  # the second pass removes what rounding left of the first
            vector -= self.basis.dot(vector).dot(self.basis)
            vector /= (length := vector.dot(vector) ** 0.5)
        if not length > 0.5:
            return False
        image = self._product(vector)
        if not np.isfinite(vector.dot(image)):
            return False
        self._basis[count], self._image[count] = vector, image
        self._resize(count + 1)
        self.projection[count] = self.projection[:, count] = self.basis.dot(image)
        return True

    def restrict(self, combinations: Floats) -> None:
        """Keep only these orthonormal combinations (rows) of the basis."""
        kept = combinations @ self.basis, combinations @ self.image
        projection = combinations @ self.projection @ combinations.T
        self._resize(len(combinations))
        self.basis[:], self.image[:], self.projection[:] = *kept, projection

    def _resize(self, count: int) -> None:
        self.basis, self.image = self._basis[:count], self._image[:count]
        self.projection = self._projection[:count, :count]


def affordable(size: int, wanted: int) -> int:
    """How many of `wanted` basis vectors of this size to hold."""
    return min(wanted, max(8, BASIS_ENTRIES // size))


def lowest_of(product: Product, size: int, count: int, iterations: int, seed: int) -> EigenEstimates | None:
    """The lowest pairs of a symmetric operator, or None if its products are not finite."""
    space = Subspace(product, size, max(affordable(size, 40), 6 * count))
    if not all(map(space.extend, np.random.default_rng(seed).standard_normal((count, size)))):
        return None
    while True:
        values, columns = np.linalg.eigh(space.projection)
        lowest = columns.T[:count]
        vectors = lowest @ space.basis
        residuals = lowest @ space.image - values[:count, None] * vectors
        largest = np.abs(values).max() or 1.0
        errors = np.linalg.norm(residuals / largest, axis=1)
        if len(space) + count > space.capacity and space.capacity < size:
            space.restrict(columns.T[: len(space) // 2])
        if not iterations or not (added := sum(map(space.extend, residuals[errors > TOLERANCE]))):
            break
        # The next residuals lie along the newest images, so the Ritz pairs are needed only now and then.
        for _ in range(more := min(iterations - 1, RITZ_INTERVAL, (space.capacity - len(space)) // count)):
            all(map(space.extend, space.image[-added:]))
        iterations -= 1 + more
    return EigenEstimates(values[:count], vectors, errors * largest, bool(errors.max() <= TOLERANCE))


def lowest_eigenpairs(
    problem: Landscape, theta: Any, count: int = 1, *, iterations: int = 300, seed: int = 0
) -> EigenEstimates:
    """Estimates of the Hessian's `count` lowest eigenpairs, from up to `count` products per iteration."""
    if not isinstance(problem, Landscape):
        raise InputError(f"expected a Problem or an Objective; got {type(problem).__name__}")
    point = problem.point(theta).floats
    count = whole_number("count", count, 1, min(len(point), SPECTRUM_SIZE))
    iterations, seed = whole_number("iterations", iterations, 1), whole_number("seed", seed, 0)
    evaluator = problem.evaluator(FLOAT64)
    with FLOAT64.working():
        estimates = lowest_of(evaluator.products(point), len(point), count, iterations, seed)
    if estimates is None:
        raise InputError("the Hessian is not finite at theta")
    return estimates
