"""A layered network with linear outputs as a `RowMap`. The notation is that of `backpropagation`."""

from collections.abc import Iterable
from functools import cached_property, partial

import numpy as np

from symcurv.arithmetic import Arithmetic, Array
from symcurv.arithmetic.series import Series, plus, times
from symcurv.models.activations import Activation
from symcurv.models.backpropagation import Backward, Layer, NodeFunction, Propagation
from symcurv.models.maps import Coupling, Expansion, RowMap, Weights, by_output, row_by_row
from symcurv.models.row_products import squares
from symcurv.models.stagewise import Stage, add_hessian

FEW_WEIGHTS = 200  # below this, NumPy's cost per call outweighs what symmetry saves
KEPT_SQUARES = 2**21  # numbers: 16 MiB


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
            self._squares = [np.concatenate([*squares(self.first)], axis=-2)]
        return self._squares or squares(self.first)

    def values(self, theta: Array) -> Array:
        """Line searches live on these, so the biases are added in place, and no layer is kept."""
        u = self.arithmetic.matmul(self.layers[0].weights(theta), self.first)
        for layer in self.layers[1:]:
            weights, h = layer.weights(theta), self.activation.derivatives(self.arithmetic, u, 0)[0]
            u = self.arithmetic.matmul(weights[..., layer.bias :], h)
            if layer.bias:
                u += weights[..., :1]
        return row_by_row(u)

    def expand(self, theta: Array, order: int) -> "NetworkExpansion":
        return NetworkExpansion(
            self, partial(self.activation.derivatives, self.arithmetic, order=order), theta
        )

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


class NetworkExpansion(Propagation, Expansion):
    def __init__(self, rows: NetworkRows, node: NodeFunction, theta: Array) -> None:
        super().__init__(rows.arithmetic, rows.layers, node, rows.first, theta)
        self._rows, self.shape, self.values = rows, theta.shape, row_by_row(self.outputs)
        self._count = rows.layers[-1].nodes  # of outputs
        self._last: tuple[Array, Backward] | None = None
        if rows.activation.has_kinks and self.outputs.dtype.hasobject:
            self._spare_still_rows()

    def _spare_still_rows(self) -> None:
        """With no bias, inputs that stay 0 hold u at 0. That is no kink, and φ' multiplies only zeros."""
        for level, (value, *derivatives) in enumerate(self.phi):
            is_still = np.all(self.inputs[level] == 0, axis=-2, keepdims=True)
            for derivative in self.phi[level - 1][1:] if level else ():
                is_still = is_still & np.all(derivative == 0, axis=-2, keepdims=True)
            self.phi[level] = [value, *(np.where(is_still, 0 * value, each) for each in derivatives)]

    def _pulled(self, w: Array) -> Backward:
        """The last is kept, since a Hessian, its gradient and many products share one w."""
        last = self._last
        if last is None or last[0] is not w:
            last = self._last = w, self.backward(by_output(w, self._count), self.phi)
        return last[1]

    @cached_property
    def slopes(self) -> Array:
        return self._slopes(self.layers)

    def _slopes(self, layers: list[Layer]) -> Array:
        """By the weights of `layers`: all, or the top one. Each output of a row acts as a row."""
        count, (*batch, columns) = self._count, self.values.shape
        slopes = self.arithmetic.empty((*batch, layers[0].span.stop, columns))
        inputs, hidden = self.inputs[-len(layers) :], [phi[:2] for phi in self.phi] if layers[1:] else []
        if count == 1:  # its δ is 1
            slopes[..., layers[-1].span, :] = inputs[-1]
            deltas = self.backward(self.links[-1].mT * hidden[-1][1], hidden[:-1])[0] if hidden else []
        else:
            top = self.arithmetic.full((count, count), 0)
            top[range(count), range(count)] = self.arithmetic.one
            inputs = [a.repeat(count, axis=-1) for a in inputs]
            hidden = [[h, slope.repeat(count, axis=-1)] for h, slope in hidden]
            deltas = self.backward(np.tile(top, columns // count), hidden)[0]
        for layer, delta, a in zip(layers, deltas, inputs, strict=False):
            block = slopes[..., layer.span, :].reshape(*batch, layer.nodes, layer.width, -1)
            np.multiply(delta[..., :, None, :], a[..., None, :, :], out=block)
        return slopes

    def some_slopes(self, chosen: Array | slice) -> Array:
        if not (isinstance(chosen, slice) and chosen == self.layers[-1].span):
            return self._slopes(self.layers)[..., chosen, :]
        return self.inputs[-1] if self._count == 1 else self._slopes(self.layers[-1:])

    def pull(self, w: Array) -> Array:
        return super().pull(w) if "slopes" in self.__dict__ else self.gradient(self._pulled(w)[0])

    def hvp(self, w: Array, c: Weights, v: Array) -> Array:
        if isinstance(c, Coupling):
            return self.gradient_change(self._pulled(w), c.times, v)
        diagonal = 0 if c is None else c if isinstance(c, int) else by_output(c, self._count)
        return self.gradient_change(self._pulled(w), lambda du: du * diagonal, v)

    def hessian(self, w: Array | None, c: Weights) -> Array:
        if c is None or self._is_jacobian_cheaper(w is not None):
            return super().hessian(w, c)
        top: Array | Coupling
        if isinstance(c, int):
            top = self.arithmetic.full(self.outputs.shape[-2:], c)
        else:
            top = c if isinstance(c, Coupling) else by_output(c, self._count)
        total = self.arithmetic.full((*self.shape, self.shape[-1]), 0)
        add_hessian(self.arithmetic, self._stages(w), top, total)
        return total

    def _is_jacobian_cheaper(self, has_curvature: bool) -> bool:
        """J has weights × outputs numbers on a row, and a layer's Z has nodes². BLAS squares J at once."""
        size = self.shape[-1]
        if self._count == 1 and (size < FEW_WEIGHTS or not has_curvature):
            return True
        return max(layer.nodes for layer in self.layers) ** 2 > size * min(self._count, 4) ** 2

    def _add_curvature(self, w: Array, total: Array) -> None:
        add_hessian(self.arithmetic, self._stages(w), None, total)

    def _stages(self, w: Array | None) -> list[Stage]:
        stages = [
            Stage(layer.span, layer.nodes, a, partial(squares, a))
            for layer, a in zip(self.layers, self.inputs, strict=True)
        ]
        stages[0].squares = self._rows.first_squares
        for level, links in enumerate(self.links):
            stages[level].slope, stages[level + 1].links = self.phi[level][1], links
        if w is not None:
            deltas, sources = self._pulled(w)
            for level, source in enumerate(sources):
                stages[level].source, stages[level + 1].delta = source, deltas[level + 1]
        return stages
