"""A layered network with linear outputs: values, gradients and Hessian-vector products, stage by stage.

Layer l computes u_l = W_l a_l and h_l = φ(u_l), where a_l is h_(l-1), with a 1 in front if the layer has
biases. Arrays are (..., nodes, rows). For a weighted sum g = Σ w_k f_k of a row's outputs, backpropagation
gives b_l = ∂g/∂h_l and δ_l = ∂g/∂u_l = b_l φ'(u_l), so ∂g/∂W_l[j, k] = δ_l[j] a_l[k]. The Hessian-vector
product differentiates both passes along v (Pearlmutter).
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from symcurv.arithmetic import Arithmetic, Array
from symcurv.arithmetic.series import Series, plus, times
from symcurv.models.activations import Activation
from symcurv.models.maps import Coupling, Expansion, RowMap, Weights, by_output, row_by_row
from symcurv.models.stagewise import Stage, add_hessian, squares

FEW_WEIGHTS = 200  # below this, NumPy's cost per call outweighs what symmetry saves
KEPT_SQUARES = 2**21  # numbers: 16 MiB

Backward = tuple[list[Array], list[Array]]  # b of the hidden layers, and δ of all layers


@dataclass(frozen=True)
class Layer:
    span: slice  # its weights' place in θ
    nodes: int
    width: int  # weights per node
    bias: bool

    def weights(self, theta: Array) -> Array:
        return theta[..., self.span].reshape(*theta.shape[:-1], self.nodes, self.width)


def with_ones(arithmetic: Arithmetic, h: Array) -> Array:
    a = arithmetic.empty((*h.shape[:-2], h.shape[-2] + 1, h.shape[-1]))
    a[..., 0, :] = arithmetic.one
    a[..., 1:, :] = h
    return a


class NetworkRows(RowMap):
    def __init__(
        self, layers: list[Layer], activation: Activation, arithmetic: Arithmetic, first: Array
    ) -> None:
        self.layers, self.activation, self.arithmetic = layers, activation, arithmetic
        self.first = first  # a_0
        self._squares: list[Array] | None = None

    def first_squares(self) -> Iterable[Array]:
        """They depend on the data alone, so they are kept for the next Hessian if there is room."""
        if self._squares is None and self.first.size * self.first.shape[-2] <= 2 * KEPT_SQUARES:
            self._squares = list(squares(self.first))
        return self._squares or squares(self.first)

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
        return row_by_row(self.affine(self.layers[-1], self.layers[-1].weights(theta), h))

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
        return [*map(row_by_row, u)]


class NetworkExpansion(Expansion):
    def __init__(self, rows: NetworkRows, theta: Array, order: int) -> None:
        self.arithmetic, self._rows, self.shape = rows.arithmetic, rows, theta.shape
        self._weights = [layer.weights(theta) for layer in rows.layers]
        self.inputs = [rows.first]
        self.phi: list[Series] = []  # φ, φ' and φ'' in each hidden layer
        for weights, above in zip(self._weights, rows.layers[1:], strict=False):
            u = self.arithmetic.matmul(weights, self.inputs[-1])
            self.phi.append(rows.activation.derivatives(self.arithmetic, u, order))
            if rows.activation.has_kinks and u.dtype.hasobject:
                self._spare_still_rows()
            self.inputs.append(with_ones(self.arithmetic, self.phi[-1][0]) if above.bias else self.phi[-1][0])
        self.values = row_by_row(self.arithmetic.matmul(self._weights[-1], self.inputs[-1]))
        self._outputs = rows.layers[-1].nodes
        self._last: tuple[Array, Backward] | None = None

    def _spare_still_rows(self) -> None:
        """With no bias, inputs that stay 0 hold u at 0. That is no kink, and φ' multiplies only zeros."""
        is_still = np.all(self.inputs[-1] == 0, axis=-2, keepdims=True)
        for derivative in self.phi[-2][1:] if self.phi[1:] else ():
            is_still = is_still & np.all(derivative == 0, axis=-2, keepdims=True)
        value, *derivatives = self.phi[-1]
        self.phi[-1] = [value, *(np.where(is_still, 0 * value, each) for each in derivatives)]

    def _links(self, level: int) -> Array:
        """The weights of a layer, without its biases."""
        return self._weights[level][..., self._rows.layers[level].bias :]

    def _sweep(self, top: Array, slopes: list[Array]) -> Backward:
        """From δ of the output layer, and φ' of the hidden ones."""
        backs, deltas = [], [top]
        for level in reversed(range(len(slopes))):
            backs.append(self.arithmetic.matmul(self._links(level + 1).mT, deltas[-1]))
            deltas.append(backs[-1] * slopes[level])
        return backs[::-1], deltas[::-1]

    def backward(self, w: Array) -> Backward:
        """The last is kept, since a Hessian, its gradient and many products share one w."""
        last = self._last
        if last is None or last[0] is not w:
            last = self._last = w, self._sweep(by_output(w, self._outputs), [phi[1] for phi in self.phi])
        return last[1]

    @cached_property
    def slopes(self) -> Array:
        return self._slopes(self._rows.layers)

    def _slopes(self, layers: list[Layer]) -> Array:
        """By the weights of these layers, which are the top ones. Each output of a row acts as a row."""
        outputs, rows, batch = self._outputs, self.inputs[0].shape[-1], self.values.shape[:-1]
        slopes = self.arithmetic.empty((*batch, layers[0].span.stop, rows * outputs))
        inputs, hidden = self.inputs[-len(layers) :], [phi[1] for phi in self.phi] if layers[1:] else []
        if outputs == 1:  # its δ is 1
            slopes[..., layers[-1].span, :] = inputs[-1]
            deltas = self._sweep(self._links(-1).mT * hidden[-1], hidden[:-1])[1] if hidden else []
        else:
            top = self.arithmetic.full((outputs, outputs), 0)
            top[range(outputs), range(outputs)] = self.arithmetic.one
            inputs, hidden = ([array.repeat(outputs, axis=-1) for array in each] for each in (inputs, hidden))
            deltas = self._sweep(np.tile(top, rows), hidden)[1]
        for layer, delta, a in zip(layers, deltas, inputs, strict=False):
            block = slopes[..., layer.span, :].reshape(*batch, layer.nodes, layer.width, -1)
            np.multiply(delta[..., :, None, :], a[..., None, :, :], out=block)
        return slopes

    def some_slopes(self, chosen: Array | slice) -> Array:
        layers = self._rows.layers
        if not (isinstance(chosen, slice) and chosen == layers[-1].span):
            return self._slopes(layers)[..., chosen, :]
        return self.inputs[-1] if self._outputs == 1 else self._slopes(layers[-1:])

    def _joined(self, blocks: list[Array]) -> Array:
        """One (..., nodes, width) block per layer, in θ's order."""
        return np.concatenate([block.reshape(*block.shape[:-2], -1) for block in reversed(blocks)], axis=-1)

    def pull(self, w: Array) -> Array:
        if "slopes" in self.__dict__:
            return super().pull(w)
        pairs = zip(self.backward(w)[1], self.inputs, strict=True)
        return self._joined([self.arithmetic.matmul(delta, a.mT) for delta, a in pairs])

    def hessian(self, w: Array | None, c: Weights) -> Array:
        if c is None or self._is_jacobian_cheaper(w is not None):
            return super().hessian(w, c)
        top: Array | Coupling
        if isinstance(c, int):
            top = self.arithmetic.full((self._outputs, self.inputs[0].shape[-1]), c)
        else:
            top = c if isinstance(c, Coupling) else by_output(c, self._outputs)
        total = self.arithmetic.full((*self.shape, self.shape[-1]), 0)
        add_hessian(self.arithmetic, self._stages(w), top, total)
        return total

    def _is_jacobian_cheaper(self, has_curvature: bool) -> bool:
        """J has weights × outputs numbers on a row, and a layer's Z has nodes². BLAS squares J at once."""
        size, widest = self.shape[-1], max(layer.nodes for layer in self._rows.layers)
        if self._outputs == 1:
            return size < FEW_WEIGHTS or widest**2 > size or not has_curvature
        return widest**2 > size * min(self._outputs, 4) ** 2

    def _add_curvature(self, w: Array, total: Array) -> None:
        add_hessian(self.arithmetic, self._stages(w), None, total)

    def _stages(self, w: Array | None) -> list[Stage]:
        layers = self._rows.layers
        stages = [
            Stage(layer.span, layer.nodes, a, partial(squares, a), self._links(level))
            for level, (layer, a) in enumerate(zip(layers, self.inputs, strict=True))
        ]
        stages[0].squares = self._rows.first_squares
        for stage, phi in zip(stages, self.phi, strict=False):
            stage.slope = phi[1]
        if w is not None:
            backs, deltas = self.backward(w)
            for stage, delta in zip(stages, deltas, strict=True):
                stage.delta = delta
            for stage, back, phi in zip(stages, backs, self.phi, strict=False):
                stage.source = back * phi[2]
        return stages

    def hvp(self, w: Array, c: Weights, v: Array) -> Array:
        matmul, layers = self.arithmetic.matmul, self._rows.layers
        moves = [layer.weights(v) for layer in layers]
        du, dh = [matmul(moves[0], self.inputs[0])], []
        for level, phi in enumerate(self.phi, start=1):
            dh.append(phi[1] * du[-1])
            du.append(matmul(moves[level], self.inputs[level]) + matmul(self._links(level), dh[-1]))

        backs, deltas = self.backward(w)
        if isinstance(c, Coupling):
            change = c.times(du[-1])  # of δ along v
        else:
            change = du[-1] * (0 if c is None else c if isinstance(c, int) else by_output(c, self._outputs))
        blocks: list[Array] = []
        for level in range(len(layers) - 1, 0, -1):
            bias, phi = layers[level].bias, self.phi[level - 1]
            blocks.insert(0, matmul(change, self.inputs[level].mT))
            blocks[0][..., bias:] += matmul(deltas[level], dh[level - 1].mT)
            back = matmul(self._links(level).mT, change) + matmul(moves[level][..., bias:].mT, deltas[level])
            change = back * phi[1] + backs[level - 1] * phi[2] * du[level - 1]
        return self._joined([matmul(change, self.inputs[0].mT), *blocks])
