"""A classifier's loss and gradient in float64, and from the same pass a cheap likeness of its curvature.

In the notation of `stagewise`, a layer's own block of the Gauss-Newton matrix is Σ_d Z_d ⊗ a_d a_dᵀ. Its
likeness is the one product Z ⊗ A, of Z's sum and of a mean of aaᵀ (Martens and Grosse's K-FAC). Blocks
between layers are left out, so each factor is small.

Let m be the probability that a row gives to the wrong classes. Its Z is taken as δδᵀ/m, which needs no pass
of its own. For two classes that is Gauss-Newton's where the row is confidently right, and does not vanish
where it is confidently wrong. In the mean of aaᵀ rows count by m, but in the first layer alike: its A, the
largest, is then formed once, and does not lose the rank of the rows that are settled.
"""

from typing import cast

import numpy as np

from symcurv.arithmetic import FLOAT64, Array
from symcurv.models.backpropagation import Propagation
from symcurv.models.evaluators import SummedLoss
from symcurv.models.maps import by_output
from symcurv.models.network_rows import NetworkRows
from symcurv.models.networks import Network
from symcurv.models.problems import Problem
from symcurv.models.softmax import FloatSoftmax, Labels
from symcurv.models.structure import sample

AFFORDABLE = 50  # a factor's side cubed, over rows × weights: its inverse then costs some twenty gradients
LEAST_WORK = 2e6  # rows × weights, below which that would overrate the inverse
_TINY = np.finfo(float).tiny


class ClassifierPass:
    """It keeps the outputs in the network's own layout, and forms no curvature that is not asked for.

    Data of several blocks are left to `ev`, and the factors then come from a sample of the rows.
    """

    def __init__(self, problem: Problem, ev: SummedLoss) -> None:
        network, block = problem.model, next(iter(ev.blocks()))
        assert isinstance(network, Network)
        self.layers, self.decay = network.layers, 0.0 if ev.decay is None else ev.decay
        self._ev, self._node, rows, y = ev, network.hidden.with_rough_slope, block.model, block.y
        if not (isinstance(rows, NetworkRows) and y.size == problem.y.floats.size):
            rows, y = network.linear_part(FLOAT64, sample(problem.x.floats)), sample(problem.y.floats).ravel()
        self._first, self._y, self._is_whole = rows.first, y, rows is block.model
        self._labels = Labels(FLOAT64, by_output(y, network.outputs)) if network.outputs > 1 else None
        self._widest = (AFFORDABLE * (problem.rows * len(network.parameters) + LEAST_WORK)) ** (1 / 3)
        self._first_moments = self._factor(rows.first, rows.first) / rows.first.shape[1]
        self._share = y.size / problem.y.floats.size
        self._theta: Array | None = None

    def loss_and_gradient(self, theta: Array) -> tuple[float, Array]:
        if not self._is_whole:
            return self._ev.loss_and_gradient(theta)
        loss, pull = self._sweep(theta), self.decay * theta
        return loss + pull.dot(theta) / 2, self._forward.gradient(self._deltas) + pull

    def _sweep(self, theta: Array) -> float:
        """Forward and back. It returns Σ ℓ."""
        forward = Propagation(FLOAT64, self.layers, self._node, self._first, theta)
        if self._labels is None:
            loss, w, _ = self._ev.loss_function.derivatives(FLOAT64, forward.outputs[0], self._y, None)
            top = w[None]
        else:
            softmax = FloatSoftmax(forward.outputs)
            loss, top = softmax.loss(self._labels), softmax.slopes(self._labels)
        self._theta, self._forward, self._deltas = theta, forward, forward.backward(top, forward.phi)[0]
        return cast(float, loss)

    def factors(self, theta: Array) -> list[tuple[Array, Array]]:
        """Z and A of each layer, from the input side. One too dear to invert is given by its diagonal."""
        if theta is not self._theta:
            self._sweep(theta)
        top = self._deltas[-1]
        misses = np.abs(top).sum(axis=0) / min(len(top), 2) + _TINY
        shares = misses / misses.sum()
        moments = [self._first_moments, *(self._factor(a * shares, a) for a in self._forward.inputs[1:])]
        sums = [self._factor(delta / misses, delta) / self._share for delta in self._deltas]
        return [*zip(sums, moments, strict=True)]

    def _factor(self, a: Array, b: Array) -> Array:
        factor: Array = a.dot(b.T) if len(a) <= self._widest else np.vecdot(a, b)
        return factor
