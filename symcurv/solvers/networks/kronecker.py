"""The damped inverse of a Kronecker-factored matrix, to precondition a classifier's descent.

Z ⊗ A + λI is taken as (Z + sI) ⊗ (A + λI/s), with s in proportion to the factors' sizes (Martens and Grosse).
"""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from symcurv.models.backpropagation import Layer
from symcurv.solvers.steps.linear_algebra import lapack
from symcurv.solvers.steps.noise import EPSILON
from symcurv.solvers.stops import Floats

BALANCE = 2.0  # more of the damping goes to Z, so that a node with little effect does not leap and saturate
_identity = lru_cache(maxsize=8)(np.eye)


class KroneckerInverse:
    """`damping` is λ for each weight, in units of `scale`. A layer's first node speaks for all."""

    def __init__(
        self, layers: list[Layer], factors: list[tuple[Floats, Floats]], scale: Floats, damping: Floats
    ) -> None:
        self._blocks = []
        for layer, (z, a) in zip(reversed(layers), reversed(factors), strict=True):
            first = slice(layer.span.start, layer.span.start + layer.width)
            squares, added = scale[first] ** 2, damping[first]
            least, size = added.min(), _diagonal(a).dot(squares) / len(a) + EPSILON
            shift = BALANCE * (least * (_diagonal(z).sum() / len(z) + least) / size) ** 0.5
            solvers = _solver(z, shift), _solver(a, added / (shift * squares))
            self._blocks.append((layer.span, (layer.nodes, layer.width), *solvers))

    def __call__(self, v: Floats) -> Floats:
        return np.concatenate(
            [left(right(v[span].reshape(shape).T).T).ravel() for span, shape, left, right in self._blocks]
        )


def _diagonal(factor: Floats) -> Floats:
    return factor if factor.ndim == 1 else factor.diagonal()


def _solver(factor: Floats, shift: Floats) -> Callable[[Floats], Floats]:
    if factor.ndim == 1:
        return partial(np.multiply, 1 / (factor + shift)[:, None])
    identity = _identity(len(factor))
    inverse: Floats = lapack().dposv(factor + shift * identity, identity)[1]
    return inverse.dot
