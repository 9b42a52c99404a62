"""A layered network with a linear output: values, gradients and Hessian-vector products, stage by stage.

Layer l computes u_l = W_l a_l and h_l = φ(u_l), where a_l is h_(l-1), with a 1 in front if the layer has
biases. Arrays are (..., nodes, rows). Backpropagation gives b_l = ∂f/∂h_l and δ_l = ∂f/∂u_l = b_l φ'(u_l), so
∂f/∂W_l[j, k] = δ_l[j] a_l[k]. The Hessian-vector product differentiates both passes along v (Pearlmutter).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from symcurv.arithmetic import Arithmetic, Array
from symcurv.arithmetic.series import Series, plus, times
from symcurv.models.activations import Activation
from symcurv.models.maps import Expansion, RowMap, Weights
from symcurv.models.stagewise import Stage, add_curvature


@dataclass(frozen=True)
class Layer:
    span: slice  # its weights' place in θ
    nodes: int
    width: int  # weights per node
    bias: bool

    def weights(self, theta: Array) -> Array:
        return theta[..., self.span].reshape(*theta.shape[:-1], self.nodes, self.width)


def with_ones(arithmetic: Arithmetic, h: Array) -> Array:
    a: Array = np.empty((*h.shape[:-2], h.shape[-2] + 1, h.shape[-1]), h.dtype)
    a[..., 0, :] = arithmetic.one
    a[..., 1:, :] = h
    return a


class NetworkRows(RowMap):
    def __init__(
        self, layers: list[Layer], activation: Activation, arithmetic: Arithmetic, first: Array
    ) -> None:
        self.layers, self.activation, self.arithmetic = layers, activation, arithmetic
        self.first = first  # a_0

    def affine(self, layer: Layer, weights: Array, h: Array) -> Array:
        if weights.shape[-1] == h.shape[-2]:
            return self.arithmetic.matmul(weights, h)
        u = self.arithmetic.matmul(weights[..., 1:], h)
        u += weights[..., :1]
        return u

    def values(self, theta: Array) -> Array:
        h = self.first
        for layer in self.layers[:-1]:
            h = self.activation.derivatives(self.arithmetic, self.affine(layer, layer.weights(theta), h), 0)[
                0
            ]
        return self.affine(self.layers[-1], self.layers[-1].weights(theta), h)[..., 0, :]

    def expand(self, theta: Array, order: int) -> "NetworkExpansion":
        return NetworkExpansion(self, theta, order)

    def series(self, curve: Series, order: int) -> Series:
        u: Series = [
            self.arithmetic.matmul(self.layers[0].weights(term), self.first) for term in curve[: order + 1]
        ]
        for layer in self.layers[1:]:
            weights = [layer.weights(term) for term in curve[: order + 1]]
            h = self.activation.series(self.arithmetic, u, order)
            u = times([w[..., layer.bias :] for w in weights], h, order, self.arithmetic.matmul)
            u = plus(u, [w[..., :1] for w in weights]) if layer.bias else u
        return [term[..., 0, :] for term in u]


class NetworkExpansion(Expansion):
    def __init__(self, rows: NetworkRows, theta: Array, order: int) -> None:
        self.arithmetic, self._rows, self.shape = rows.arithmetic, rows, theta.shape
        self._weights = [layer.weights(theta) for layer in rows.layers]
        self.inputs = [rows.first]
        self.phi: list[Series] = []  # φ, φ' and φ'' in each hidden layer
        for weights, above in zip(self._weights, rows.layers[1:], strict=False):
            u = self.arithmetic.matmul(weights, self.inputs[-1])
            self.phi.append(rows.activation.derivatives(self.arithmetic, u, order))
            self.inputs.append(with_ones(self.arithmetic, self.phi[-1][0]) if above.bias else self.phi[-1][0])
        self.values = self.arithmetic.matmul(self._weights[-1], self.inputs[-1])[..., 0, :]

    def _links(self, level: int) -> Array:
        """The weights of a layer, without its biases."""
        return self._weights[level][..., self._rows.layers[level].bias :]

    @cached_property
    def _backward(self) -> tuple[list[Array], list[Array]]:
        """b and δ of the hidden layers."""
        backs: list[Array] = []
        deltas: list[Array] = []
        for level in reversed(range(len(self.phi))):
            links = self._links(level + 1).mT
            backs.insert(0, self.arithmetic.matmul(links, deltas[0]) if deltas else links)
            deltas.insert(0, backs[0] * self.phi[level][1])
        return backs, deltas

    @cached_property
    def slopes(self) -> Array:
        return self._slopes()

    def _slopes(self) -> Array:
        batch, layers = self.shape[:-1], self._rows.layers
        slopes = np.empty((*self.shape, self.values.shape[-1]), self.values.dtype)
        slopes[..., layers[-1].span, :] = self.inputs[-1]
        for layer, delta, a in zip(layers, self._backward[1], self.inputs, strict=False):
            block = slopes[..., layer.span, :].reshape(*batch, layer.nodes, layer.width, -1)
            np.multiply(delta[..., :, None, :], a[..., None, :, :], out=block)
        return slopes

    def some_slopes(self, chosen: Array | slice) -> Array:
        is_output_layer = isinstance(chosen, slice) and chosen == self._rows.layers[-1].span
        return self.inputs[-1] if is_output_layer else self._slopes()[..., chosen, :]

    def _weighted_deltas(self, w: Array) -> list[Array]:
        row = w[..., None, :]
        return [*(delta * row for delta in self._backward[1]), row]

    def _joined(self, blocks: list[Array]) -> Array:
        """One (..., nodes, width) block per layer, in θ's order."""
        return np.concatenate([block.reshape(*block.shape[:-2], -1) for block in reversed(blocks)], axis=-1)

    def pull(self, w: Array) -> Array:
        if "slopes" in self.__dict__:
            return super().pull(w)
        pairs = zip(self._weighted_deltas(w), self.inputs, strict=True)
        return self._joined([self.arithmetic.matmul(delta, a.mT) for delta, a in pairs])

    def _add_curvature(self, w: Array, total: Array) -> None:
        row, layers = w[..., None, :], self._rows.layers
        weighted = [back * row for back in self._backward[0]]
        stages = [
            Stage(layers[level].span, self.inputs[level], self._links(level + 1), phi[1], back * phi[2], back)
            for level, (phi, back) in enumerate(zip(self.phi, weighted, strict=True))
        ]
        add_curvature(self.arithmetic, stages, layers[-1].span, row, total)

    def hvp(self, w: Array, c: Weights, v: Array) -> Array:
        matmul, layers = self.arithmetic.matmul, self._rows.layers
        moves = [layer.weights(v) for layer in layers]
        du, dh = [matmul(moves[0], self.inputs[0])], []
        for level, phi in enumerate(self.phi, start=1):
            dh.append(phi[1] * du[-1])
            du.append(matmul(moves[level], self.inputs[level]) + matmul(self._links(level), dh[-1]))

        deltas, row = self._weighted_deltas(w), w[..., None, :]
        change = du[-1] * (0 if c is None else c if isinstance(c, int) else c[..., None, :])  # of w δ along v
        blocks: list[Array] = []
        for level in range(len(layers) - 1, 0, -1):
            bias, phi = layers[level].bias, self.phi[level - 1]
            blocks.insert(0, matmul(change, self.inputs[level].mT))
            blocks[0][..., bias:] += matmul(deltas[level], dh[level - 1].mT)
            back = matmul(self._links(level).mT, change) + matmul(moves[level][..., bias:].mT, deltas[level])
            change = back * phi[1] + self._backward[0][level - 1] * row * phi[2] * du[level - 1]
        return self._joined([matmul(change, self.inputs[0].mT), *blocks])
