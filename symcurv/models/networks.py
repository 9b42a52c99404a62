"""Layered networks.

θ holds the output layer first, then each layer below it; within a layer node by node; within a node the bias
first. This is the order of Mizutani and Dreyfus.
"""

import copy
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import sympy

from symcurv import limits
from symcurv.arithmetic import Arithmetic, Array, Numbers
from symcurv.arithmetic.series import taylor_program
from symcurv.errors import InputError, quoted
from symcurv.expressions import Formula, read_formula, to_text
from symcurv.expressions.building import Builder
from symcurv.expressions.trees import call
from symcurv.models.activations import Activation, U, activation_of
from symcurv.models.backpropagation import Layer, with_ones
from symcurv.models.composition import Activated, Reparametrised
from symcurv.models.derivation import derive
from symcurv.models.formulas import SystemRows
from symcurv.models.importing import Trained, read_sklearn, read_torch
from symcurv.models.maps import RowMap
from symcurv.models.model import Model
from symcurv.models.network_rows import NetworkRows


class Network(Model):
    def __init__(
        self, sizes: Sequence[int], hidden: Activation, final: Activation, biases: Sequence[bool]
    ) -> None:
        self.hidden, self.final, self.biases = hidden, final, tuple(biases)
        self._lay_out(tuple(sizes))

    def _lay_out(self, sizes: tuple[int, ...]) -> None:
        shapes = [
            (nodes, below + bias) for (below, nodes), bias in zip(pairwise(sizes), self.biases, strict=True)
        ]
        end = sum(nodes * width for nodes, width in shapes)
        if end > limits.WEIGHTS:
            raise InputError(f"the network has {end:,} weights, past the limit of {limits.WEIGHTS:,}")
        self.sizes, self.outputs, self.row_cost = sizes, sizes[-1], sum(sizes[1:])
        self.layers: list[Layer] = []  # from the input side
        for (nodes, width), bias in zip(shapes, self.biases, strict=True):
            self.layers.append(Layer(slice(end - nodes * width, end), nodes, width, bias))
            end -= nodes * width
        self.inputs = tuple([f"x{i + 1}" for i in range(sizes[0])])
        names: list[str] = []
        for depth, layer in enumerate(reversed(self.layers)):
            sources = range(not layer.bias, sizes[-2 - depth] + 1)
            names += self._weight_names(depth, range(1, layer.nodes + 1), sources)
        self.parameters = tuple(names)

    def _weight_names(self, depth: int, nodes: range, sources: range) -> list[str]:
        """Those of one layer, counted from the outputs."""
        letter = "pvw"[depth] if depth < 3 else f"w{depth}_"
        stems = [f"{letter}{source}" for source in sources]
        ends = [""] if depth == 0 and self.outputs == 1 else [f"_{node}" for node in nodes]
        return [stem + end for end in ends for stem in stems]

    @property
    def activation(self) -> sympy.Lambda:
        return self.hidden.function

    @property
    def output(self) -> sympy.Lambda:
        return self.final.function

    @property
    def positions(self) -> list[Array]:
        """For each layer from the input side, the index in θ of weight [node, source]."""
        return [layer.weights(np.arange(len(self.parameters))) for layer in self.layers]

    @property
    def links(self) -> tuple[str, ...]:
        """The parameters that are not biases, so that `dict.fromkeys(net.links, 0.1)` spares the biases."""
        names: list[str] = []
        for layer in reversed(self.layers):
            for start in range(layer.span.start, layer.span.stop, layer.width):
                names += self.parameters[start + layer.bias : start + layer.width]
        return tuple(names)

    def resized(self, width: int, layer: int | None = None) -> Self:
        """The same network with `width` nodes in a hidden layer, counted from 1; by default the last."""
        if len(self.sizes) < 3:
            raise InputError("the network has no hidden layer")
        other, sizes = copy.copy(self), list(self.sizes)
        other.__dict__.pop("_formulas", None)
        sizes[-2 if layer is None else layer] = limits.whole_number("the width", width, 1)
        other._lay_out(tuple(sizes))
        return other

    @cached_property
    def _formulas(self) -> tuple[Formula, ...]:  # type: ignore[override]
        builder = Builder()
        h = [builder.symbol(name) for name in self.inputs]
        theta = np.array([builder.symbol(name) for name in self.parameters], object)
        for layer in self.layers:
            h = [self._node(builder, layer, weights, h) for weights in layer.weights(theta)]
        return tuple(map(builder.finish, h))

    def _node(self, builder: Builder, layer: Layer, weights: Array, h: list[sympy.Expr]) -> sympy.Expr:
        u = sympy.Add(
            *weights[: layer.bias], *(w * value for w, value in zip(weights[layer.bias :], h, strict=True))
        )
        return builder.include((self.final if layer is self.layers[-1] else self.hidden).formula, {"u": u})

    def first_inputs(self, arithmetic: Arithmetic, x: Array) -> Array:
        """What the first layer's weights multiply: (weights per node, rows)."""
        return with_ones(arithmetic, x.mT) if self.biases[0] else np.ascontiguousarray(x.mT, like=x)

    def linear_part(self, arithmetic: Arithmetic, x: Array) -> NetworkRows:
        """The network up to the output nodes' net inputs."""
        return NetworkRows(self.layers, self.hidden, arithmetic, self.first_inputs(arithmetic, x))

    def bind(self, arithmetic: Arithmetic, x: Array) -> RowMap:
        rows = self.linear_part(arithmetic, x)
        return rows if self.final.is_linear else Activated(rows, self.final, arithmetic)

    def _substituted(self, formulas: dict[str, Formula], parameters: tuple[str, ...]) -> Model:
        if not parameters or any(
            name in self.inputs for formula in formulas.values() for name in formula.names
        ):
            return super()._substituted(formulas, parameters)
        return TiedNetwork(self, formulas, parameters)


class MLP(Network):
    """A multilayer perceptron. `sizes` runs from the inputs to the outputs, such as [4, 8, 3].

    `activation` and `output` are a function's name, "linear", a formula in u, or a SymPy function.
    `bias` is one flag, or one per layer from the input side.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        activation: object = "logistic",
        output: object = "linear",
        bias: bool | Sequence[bool] = True,
    ) -> None:
        if not isinstance(sizes, Sequence | np.ndarray) or not 2 <= len(sizes) <= limits.FORMULA_NESTING:
            raise InputError(
                f"sizes must list 2 to {limits.FORMULA_NESTING} layers, as [2, 2, 1]; got {quoted(sizes)}"
            )
        counts = [limits.whole_number("a layer's size", size, 1) for size in sizes]
        flags = list(bias) if isinstance(bias, Sequence) else [bias] * (len(counts) - 1)
        if len(flags) != len(counts) - 1 or any(flag not in (True, False) for flag in flags):
            raise InputError(f"bias must be True, False, or one of them per layer; got {quoted(bias)}")
        super().__init__(
            counts, activation_of(activation), activation_of(output), [bool(flag) for flag in flags]
        )

    @staticmethod
    def from_sklearn(estimator: object) -> tuple["MLP", Array]:
        """A fitted MLPRegressor or MLPClassifier, and its weights. A classifier's outputs are logits."""
        return _imported(read_sklearn(estimator))

    @staticmethod
    def from_torch(sequential: object) -> tuple["MLP", Array]:
        """A torch.nn.Sequential of Linear layers and activations, and its weights in float64."""
        return _imported(read_torch(sequential))

    def describe(self) -> dict[str, Any]:
        return {
            "kind": "mlp",
            "sizes": [*self.sizes],
            "activation": to_text(self.hidden.formula),
            "output": to_text(self.final.formula),
            "bias": [*self.biases],
        }

    def __repr__(self) -> str:
        functions = f"activation='{self.hidden.formula.expression}', output='{self.final.formula.expression}'"
        return f"MLP({[*self.sizes]}, {functions}, bias={[*self.biases]})"


def _imported(trained: Trained) -> tuple[MLP, Array]:
    sizes = [trained.links[0].shape[1], *map(len, trained.links)]
    net = MLP(sizes, trained.activation, trained.output, [bias is not None for bias in trained.biases])
    theta = np.empty(len(net.parameters))
    for layer, links, bias in zip(net.layers, trained.links, trained.biases, strict=True):
        layer.weights(theta)[:] = links if bias is None else np.c_[bias, links]
    for index in np.flatnonzero(~np.isfinite(theta)):
        raise InputError(f"the weight {net.parameters[index]} is not finite, as after training that diverged")
    return net, theta


class ProductUnits(Network):
    """f = w0 + Σ_j w_j Π_k x_k^w_jk: exponential nodes on the logarithms of the inputs."""

    def __init__(self, inputs: int, units: int) -> None:
        sizes = [limits.whole_number("inputs", inputs, 1), limits.whole_number("units", units, 1), 1]
        super().__init__(sizes, Activation("exp"), Activation("linear"), [False, True])

    def _weight_names(self, depth: int, nodes: range, sources: range) -> list[str]:
        return [f"w{node}_{source}" if depth else f"w{source}" for node in nodes for source in sources]

    def _node(self, builder: Builder, layer: Layer, weights: Array, h: list[sympy.Expr]) -> sympy.Expr:
        if layer is self.layers[-1]:
            return super()._node(builder, layer, weights, h)
        return builder.multiply([builder.power(x, w) for x, w in zip(h, weights, strict=True)])

    def read_inputs(self, x: object) -> Numbers:
        numbers = super().read_inputs(x)
        for row, column in np.argwhere(numbers.rounded < 0):
            raise InputError(f"product units need inputs that are not negative, but x[{row}, {column}] is")
        return numbers

    def admits(self, x: Array) -> Any:
        return (x >= 0).all(axis=(-2, -1))

    def first_inputs(self, arithmetic: Arithmetic, x: Array) -> Array:
        logarithm: Array = arithmetic.kernel(taylor_program(call("log", U), (U,), 0))(
            np.ascontiguousarray(x.mT, like=x)
        )[0]
        return logarithm

    def bind(self, arithmetic: Arithmetic, x: Array) -> RowMap:
        # Zero has no logarithm, but the formula's powers are defined there.
        return Model.bind(self, arithmetic, x) if (x == 0).any() else super().bind(arithmetic, x)

    def describe(self) -> dict[str, Any]:
        return {"kind": "product-units", "inputs": self.sizes[0], "units": self.sizes[1]}

    def __repr__(self) -> str:
        return f"ProductUnits(inputs={self.sizes[0]}, units={self.sizes[1]})"


class TiedNetwork(Model):
    """A network whose weights are formulas of other parameters. It is still evaluated layer by layer."""

    def __init__(self, network: Network, formulas: dict[str, Formula], parameters: tuple[str, ...]) -> None:
        self.network, self.values, self.outputs = network, formulas, network.outputs
        self.inputs, self.parameters, self.row_cost = network.inputs, parameters, network.row_cost
        self.weights = tuple(
            formulas.get(name) or read_formula(sympy.Symbol(name)) for name in network.parameters
        )

    @cached_property
    def _formulas(self) -> tuple[Formula, ...]:  # type: ignore[override]
        return tuple(formula.substitute(self.values) for formula in self.network.formulas)

    def _substituted(self, formulas: dict[str, Formula], parameters: tuple[str, ...]) -> Model:
        weights = zip(self.network.parameters, self.weights, strict=True)
        changed = {
            name: w.substitute(formulas) for name, w in weights if name in self.values or name in formulas
        }
        return self.network._substituted(changed, parameters)

    def read_inputs(self, x: object) -> Numbers:
        return self.network.read_inputs(x)

    def admits(self, x: Array) -> Any:
        return self.network.admits(x)

    def change(self, arithmetic: Arithmetic) -> RowMap:
        """The map from the parameters to the network's weights."""
        return SystemRows(derive(self.weights, self.parameters, ()), arithmetic)

    def bind(self, arithmetic: Arithmetic, x: Array) -> RowMap:
        return Reparametrised(self.network.bind(arithmetic, x), self.change(arithmetic))

    def describe(self) -> dict[str, Any]:
        values = {name: to_text(formula) for name, formula in self.values.items()}
        return {
            "kind": "tied",
            "network": self.network.describe(),
            "values": values,
            "parameters": [*self.parameters],
        }

    def __repr__(self) -> str:
        return (
            f"{self.network!r}.substitute({ {name: str(f.expression) for name, f in self.values.items()} })"
        )
