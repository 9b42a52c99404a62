"""The passes through a layered network with linear outputs.

Layer l computes u_l = W_l a_l and h_l = φ(u_l), where a_l is h_(l-1), with a 1 in front if the layer has
biases. Arrays are (..., nodes, rows). For a weighted sum g = Σ w_k f_k of a row's outputs, backpropagation
gives b_l = ∂g/∂h_l and δ_l = ∂g/∂u_l = b_l φ'(u_l), so ∂g/∂W_l[j, k] = δ_l[j] a_l[k]. The Hessian-vector
product differentiates both passes along v (Pearlmutter).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from symcurv.arithmetic import Arithmetic, Array
from symcurv.arithmetic.series import Series

NodeFunction = Callable[[Array], Series]  # φ(u), φ'(u), ...
Backward = tuple[list[Array], list[Array]]  # δ of all layers, and b φ''(u) of the hidden ones if φ'' is known


@dataclass(frozen=True)
class Layer:
    span: slice  # its weights' place in θ
    nodes: int
    width: int  # weights per node
    bias: bool

    def weights(self, theta: Array) -> Array:
        return theta[..., self.span].reshape((*theta.shape[:-1], self.nodes, self.width))


def with_ones(arithmetic: Arithmetic, h: Array) -> Array:
    *batch, nodes, rows = h.shape
    a = arithmetic.empty((*batch, nodes + 1, rows))
    a[..., 0, :] = arithmetic.one
    a[..., 1:, :] = h
    return a


def _joined(blocks: list[Array]) -> Array:
    """A (..., nodes, width) block for each layer from the input side, in θ's order."""
    flat = (*blocks[0].shape[:-2], -1)
    return np.concatenate([block.reshape(flat) for block in reversed(blocks)], axis=-1)


class Propagation:
    """The forward pass at θ, from a_0, and the passes that build on it. Lists start at the inputs."""

    def __init__(
        self, arithmetic: Arithmetic, layers: list[Layer], node: NodeFunction, first: Array, theta: Array
    ) -> None:
        self.arithmetic, self.layers = arithmetic, layers
        self.inputs = [first]
        self.phi: list[Series] = []
        self.links: list[Array] = []  # the weights that leave each hidden layer
        u = arithmetic.matmul(layers[0].weights(theta), first)
        for layer in layers[1:]:
            weights, phi = layer.weights(theta), node(u)
            a = with_ones(arithmetic, phi[0]) if layer.bias else phi[0]
            self.inputs.append(a)
            self.phi.append(phi)
            self.links.append(weights[..., layer.bias :])
            u = arithmetic.matmul(weights, a)
        self.outputs = u

    def backward(self, top: Array, phi: Sequence[Series]) -> Backward:
        """From δ of the layer above those whose φ is given."""
        deltas, sources = [top], []
        for level in range(len(phi) - 1, -1, -1):
            back = self.arithmetic.matmul(self.links[level].mT, deltas[-1])
            if len(phi[level]) > 2:
                sources.append(back * phi[level][2])
            back *= phi[level][1]
            deltas.append(back)
        return deltas[::-1], sources[::-1]

    def gradient(self, deltas: list[Array]) -> Array:
        return _joined([self.arithmetic.matmul(d, a.mT) for d, a in zip(deltas, self.inputs, strict=True)])

    def gradient_change(self, backward: Backward, curvature: Callable[[Array], Array], v: Array) -> Array:
        """Along v. `curvature` gives the change of the top δ from that of the outputs."""
        matmul, (deltas, sources) = self.arithmetic.matmul, backward
        moves = [layer.weights(v) for layer in self.layers]
        du, dh = [matmul(moves[0], self.inputs[0])], []
        for phi, links, move, a in zip(self.phi, self.links, moves[1:], self.inputs[1:], strict=True):
            dh.append(phi[1] * du[-1])
            du.append(matmul(links, dh[-1]))
            du[-1] += matmul(move, a)

        change, blocks = curvature(du[-1]), []  # of δ
        for level in reversed(range(len(dh))):
            bias, delta = self.layers[level + 1].bias, deltas[level + 1]
            blocks.append(matmul(change, self.inputs[level + 1].mT))
            blocks[-1][..., bias:] += matmul(delta, dh[level].mT)
            change = matmul(self.links[level].mT, change)
            change += matmul(moves[level + 1][..., bias:].mT, delta)
            change *= self.phi[level][1]
            change += sources[level] * du[level]
        return _joined([matmul(change, self.inputs[0].mT), *reversed(blocks)])
