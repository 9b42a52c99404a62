"""The Hessian's principal axes at one point, from the matrix or from its products."""

from dataclasses import dataclass

import numpy as np

from symcurv.solvers.steps.linear_algebra import finite
from symcurv.solvers.steps.noise import EPSILON
from symcurv.solvers.stops import Floats
from symcurv.spectra.estimates import Product, Subspace, affordable, lowest_of

KRYLOV_VECTORS = 100  # it bounds the memory, and the cost of keeping them orthogonal
EIGENVECTOR_PRODUCTS = 200  # twice a step's, since a missed eigenvalue would hide a saddle


@dataclass(frozen=True)
class Curvature:
    """Rows `axes` with axes·H·axesᵀ = diag(values), ascending."""

    values: Floats
    axes: Floats

    @classmethod
    def of_matrix(cls, hessian: Floats) -> "Curvature":
        """From the Hessian scaled to entries of size 1, which removes the parameters' units.

        Scaling keeps the inertia, and lets float64 resolve curvatures far below ε times the largest.
        """
        sizes = np.abs(hessian)
        diagonal = sizes.diagonal()
        scale = np.sqrt(np.where(diagonal > 0, diagonal, sizes.max() or 1.0))
        scale *= np.sqrt(np.maximum((sizes / scale / scale[:, None]).max(axis=1), 1.0))
        values, columns = np.linalg.eigh(finite(hessian / scale / scale[:, None]))
        return cls(values, columns.T / scale)

    @classmethod
    def of_products(cls, product: Product, gradient: Floats, seed: int) -> "Curvature":
        """Within the gradient's Krylov space and an estimate of the lowest eigenvector."""
        space = krylov_space(product, gradient, EIGENVECTOR_PRODUCTS, seed)
        while len(space) and space.extend(space.image[-1]):
            pass
        values, columns = np.linalg.eigh(space.projection)
        return cls(values, columns.T @ space.basis)

    @property
    def largest(self) -> float:
        return float(np.abs(self.values).max()) or 1.0

    def newton_step(self, gradient: Floats) -> Floats:
        """-|H|⁻¹g, which is downhill whatever the curvature's sign. Curvature lost in rounding is raised."""
        floor = len(self.values) * EPSILON * self.largest
        step: Floats = -(self.axes @ gradient / np.maximum(np.abs(self.values), floor)) @ self.axes
        return step


def krylov_space(product: Product, gradient: Floats, eigenvector_products: int, seed: int) -> Subspace:
    """A space that starts from the lowest eigenvector, if it is allowed any products, and the gradient."""
    size = len(gradient)
    lowest = lowest_of(product, size, 1, eigenvector_products, seed) if eigenvector_products else None
    space = Subspace(product, size, affordable(size, KRYLOV_VECTORS))
    if lowest is not None:
        space.extend(lowest.vectors[0])
    space.extend(gradient)
    return space
