"""Directions in which a network's E is known to be flat, and which say nothing against a minimum.

A softmax ignores a shift of all its logits. And weight decay switches spare nodes off, after which a bias
that it spares can have any value.
"""

from itertools import pairwise

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.models import Landscape, Network, Problem
from symcurv.solvers.steps.linear_algebra import finite
from symcurv.solvers.stops import Floats

OFF = 1e-8  # in scales: a link whose square is lost in rounding


class IdleWeights:
    """True if there are any."""

    def __init__(self, landscape: Landscape, sizes: Floats) -> None:
        """`sizes` is |θ| in scales."""
        self.dead_biases, self._shifts = np.zeros(len(sizes), bool), landscape.shifts
        if not (isinstance(landscape, Problem) and isinstance(network := landscape.model, Network)):
            return
        decay = landscape.evaluator(FLOAT64).decay
        is_spared = np.broadcast_to(decay is None or decay == 0, sizes.shape)
        for (incoming, above), has_bias in zip(pairwise(network.positions), network.biases, strict=False):
            outgoing = above[:, -len(incoming) :]
            is_off = ((sizes < OFF) & ~is_spared)[outgoing].all(axis=0)
            self.dead_biases[incoming[:, 0]] = has_bias & is_off & is_spared[incoming[:, 0]]

    def __bool__(self) -> bool:
        return bool(len(self._shifts) or self.dead_biases.any())

    def stiffened(self, hessian: Floats) -> Floats:
        """H with a positive curvature along them. If Hξ = 0 and vᵀξ ≠ 0, adding vvᵀ changes no other sign."""
        hessian, curvatures = hessian.copy(), np.abs(hessian.diagonal())
        for weights in self._shifts:
            v = curvatures[weights]
            hessian[np.ix_(weights, weights)] += finite(np.outer(v, v / v.sum()))
        hessian[self.dead_biases, self.dead_biases] += curvatures.max()
        return hessian
