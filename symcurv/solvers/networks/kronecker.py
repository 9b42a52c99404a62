"""A cheap likeness of a classifier's Gauss-Newton matrix, to precondition its descent.

In the notation of `models.stagewise`, a layer's own block is Σ_d Z_d ⊗ a_d a_dᵀ. Its likeness is the one
product Z ⊗ A, of Z's sum and of a mean of aaᵀ, and the recursion for Z runs on means too (Botev, Ritter and
Barber's KFRA). Rows count by their curvature, since those that are classified with confidence have none.
Blocks between layers are left out. So each factor is small, and its eigenvectors give the damped inverse.
"""

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.models import Network, Problem
from symcurv.models.maps import Coupling
from symcurv.models.structure import sample
from symcurv.solvers.steps.linear_algebra import eigenpairs, finite
from symcurv.solvers.stops import Floats


class KroneckerInverse:
    """v -> (G + damping / scale²)⁻¹v. All nodes of a layer share their scales."""

    def __init__(self, problem: Problem, theta: Floats, scale: Floats, damping: float) -> None:
        network, x, y = problem.model, sample(problem.x.floats), sample(problem.y.floats).ravel()
        assert isinstance(network, Network)
        forward = network.linear_part(FLOAT64, x).expand(theta, 1)
        z, shares = _summed(problem.loss_function.derivatives(FLOAT64, forward.values, y, None)[2])
        z, self._blocks = z * (problem.rows / len(x)), []
        for level, layer in reversed([*enumerate(network.layers)]):
            units = layer.weights(scale)[0]
            a = forward.inputs[level] * units[:, None]
            (left, across), (right, along) = (eigenpairs(finite(m)) for m in (z, (a * shares) @ a.T))
            self._blocks.append((layer, across, along * units, 1 / (np.abs(np.outer(left, right)) + damping)))
            if level:
                links, slope = layer.weights(theta)[:, layer.bias :], forward.phi[level - 1][1]
                z = (links.T @ z @ links) * ((slope * shares) @ slope.T)

    def __call__(self, v: Floats) -> Floats:
        blocks = [
            across.T.dot(across.dot(layer.weights(v)).dot(along.T) * inverse).dot(along)
            for layer, across, along, inverse in self._blocks
        ]
        return np.concatenate(blocks, axis=None)


def _summed(c: object) -> tuple[Floats, Floats]:
    """The loss's curvature summed over the rows, and each row's share of its trace."""
    if isinstance(c, Coupling):
        total, traces = -c.left @ c.right.T, c.diagonal.sum(axis=0)
        np.fill_diagonal(total, c.diagonal.sum(axis=1))
        return total, traces / traces.sum()
    traces = np.asarray(c)
    return traces.sum(keepdims=True)[None], traces / traces.sum()
