"""The damped inverse of a Kronecker-factored matrix, to precondition a classifier's descent.

Z ⊗ A + λI is taken as (Z + sI) ⊗ (A + λI/s), with s in proportion to the factors' sizes (Martens and Grosse).
"""

from functools import lru_cache

import numpy as np

from symcurv.models.backpropagation import Layer
from symcurv.solvers.steps.linear_algebra import lapack
from symcurv.solvers.steps.noise import EPSILON
from symcurv.solvers.stops import Floats

BALANCE = 2.0  # more of the damping goes to Z, so that a node with little effect does not leap and saturate
_identity = lru_cache(maxsize=32)(np.eye)


class KroneckerInverse:
    """`damping` is λ for each weight, in units of `scale`. A layer's first node speaks for all."""

    def __init__(
        self, layers: list[Layer], factors: list[tuple[Floats, Floats]], scale: Floats, damping: Floats
    ) -> None:
        self._blocks = []
        for layer, (z, a) in zip(reversed(layers), reversed(factors), strict=True):
            first = slice(layer.span.start, layer.span.start + layer.width)
            squares, added = scale[first] ** 2, damping[first]
            least, size = added.min(), a.diagonal().dot(squares) / len(a) + EPSILON
            shift = BALANCE * (least * (z.trace() / len(z) + least) / size) ** 0.5
            inverses = _shifted_inverse(z, shift), _shifted_inverse(a, added / (shift * squares))
            self._blocks.append((layer.span, (layer.nodes, layer.width), *inverses))

    def __call__(self, v: Floats) -> Floats:
        return np.concatenate(
            [left.dot(v[span].reshape(shape)).dot(right).ravel() for span, shape, left, right in self._blocks]
        )


def _shifted_inverse(matrix: Floats, shift: Floats) -> Floats:
    identity = _identity(len(matrix))
    inverse: Floats = lapack().dposv(matrix + shift * identity, identity)[1]
    return inverse
