"""Hidden units in any layer: where their weights lie in θ, and the exact maps that add, remove and merge
them.

A unit with incoming weights v and outgoing weights p adds p φ(z·v) to the net inputs of the layer above. So
these changes leave those net inputs, and the input-output map, as they were:

    split       p becomes ζp, and a copy of the unit has (1 − ζ)p; `merged` undoes it
    reflected   v becomes −v, where φ(−u) = offset + sign φ(u); p and the thresholds above make up for it
    constant    a new unit with v = (v0, 0, ..., 0) takes p φ(v0) from the thresholds above
    idle        a unit with p = 0 comes or goes

The maps are unchecked, and work in any arithmetic, inside its `working()`. Those that remove a unit do not
ask whether it is a copy or idle.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np

from symcurv.algebra.reflections import Reflection, reflection_between
from symcurv.arithmetic import EXACT, Arithmetic, Array
from symcurv.errors import InputError
from symcurv.models import Network
from symcurv.models.activations import Activation, U


class Unit(NamedTuple):
    """Both count from 1, the hidden layers from the input side."""

    layer: int
    node: int

    def incoming(self, network: Network) -> Array:
        """The indices in θ of the weights into it, the threshold first."""
        return np.array(network.positions[self.layer - 1][self.node - 1])

    def outgoing(self, network: Network) -> Array:
        """The indices in θ of its weights to each node of the layer above."""
        return np.array(links_above(network, self.layer)[:, self.node - 1])


def hidden_units(network: Network) -> Iterator[Unit]:
    for layer, width in enumerate(network.sizes[1:-1], start=1):
        yield from (Unit(layer, node) for node in range(1, width + 1))


def links_above(network: Network, layer: int) -> Array:
    """The indices in θ of a hidden layer's outgoing weights, with a column for each of its units."""
    return network.positions[layer][:, network.biases[layer] :]


@cache
def reflection(activation: Activation) -> Reflection | None:
    """The activation's symmetry about 0, if the normal form proves one."""
    with EXACT.working():
        return reflection_between(*activation.derivatives(EXACT, np.array([U, -U]), 0)[0])


def usable_reflection(network: Network, layer: int) -> Reflection | None:
    """The same, unless it has an offset that the layer above has no thresholds for."""
    found = reflection(network.hidden)
    return found if found and (found.offset == 0 or network.biases[layer]) else None


@dataclass(frozen=True, eq=False)
class NetworkPoint:
    """A network and its weights. Each map gives a new point, and a new unit comes last in its layer."""

    network: Network
    theta: Array
    arithmetic: Arithmetic

    def incoming(self, unit: Unit) -> Array:
        weights: Array = self.theta[unit.incoming(self.network)]
        return weights

    def outgoing(self, unit: Unit) -> Array:
        weights: Array = self.theta[unit.outgoing(self.network)]
        return weights

    def last(self, layer: int) -> Unit:
        return Unit(layer, self.network.sizes[layer])

    def selected(self, layer: int, nodes: Any) -> Self:
        """With just these of a layer's units, in this order. A node that is listed twice is copied."""
        network, sources = selection(self.network, layer, nodes)
        return replace(self, network=network, theta=self.theta[sources])

    def without(self, unit: Unit) -> Self:
        return self.selected(unit.layer, np.delete(self._nodes(unit.layer), unit.node - 1))

    def with_unit(self, layer: int, incoming: Any, outgoing: Any) -> Self:
        wide = self.selected(layer, [*self._nodes(layer), 1])
        return wide.with_weights(wide.last(layer), incoming, outgoing)

    def split(self, unit: Unit, zeta: Any) -> Self:
        """ζ is one number, or one for each outgoing weight."""
        return self.split_each(unit.layer, [unit.node], np.reshape(zeta, (-1, 1)))

    def split_each(self, layer: int, nodes: Sequence[int], zeta: Any) -> Self:
        """The copies come in the order of `nodes`."""
        wide = self.selected(layer, [*self._nodes(layer), *nodes])
        links = links_above(wide.network, layer)
        wide.theta[links[:, np.subtract(nodes, 1)]] *= zeta
        wide.theta[links[:, -len(nodes) :]] *= 1 - zeta
        return wide

    def merged(self, unit: Unit, copy: Unit) -> Self:
        """Without `copy`, whose outgoing weights are added to those of `unit`."""
        both = self.outgoing(unit) + self.outgoing(copy)
        return self.with_weights(unit, self.incoming(unit), both).without(copy)

    def reflected(self, unit: Unit) -> Self:
        """With the unit's mirror image in its place. The map is its own inverse."""
        if (found := usable_reflection(self.network, unit.layer)) is None:
            raise InputError(
                "a mirror image needs an activation with φ(-u) = c ± φ(u), and thresholds above unless c is 0"
            )
        p = self.outgoing(unit) * found.sign
        image = self.with_weights(unit, -self.incoming(unit), p)
        if found.offset == 0:
            return image
        return image._shifted(unit.layer, -p * self.arithmetic.number(found.offset))

    def with_constant_unit(self, layer: int, threshold: Any, outgoing: Array) -> Self:
        """`threshold` counts only if the layer has thresholds. The layer above must have them."""
        incoming = self.arithmetic.full((self.network.layers[layer - 1].width,), 0)
        incoming[: self.network.biases[layer - 1]] = threshold
        wide = self.with_unit(layer, incoming, outgoing)
        return wide._shifted(layer, -wide._constant_share(wide.last(layer)))

    def _constant_share(self, unit: Unit) -> Array:
        has_threshold = self.network.biases[unit.layer - 1]
        net = self.incoming(unit)[:1] if has_threshold else self.arithmetic.full((1,), 0)
        level = self.arithmetic.stack(self.network.hidden.derivatives(self.arithmetic, net, 0), (1,))[0]
        share: Array = level * self.outgoing(unit)
        return share

    def _shifted(self, layer: int, amounts: Array) -> Self:
        if not self.network.biases[layer]:
            raise InputError(
                "a constant node needs an output threshold, or those of the layer above, to offset it"
            )
        theta = self.theta.copy()
        theta[self.network.positions[layer][:, 0]] += amounts
        return replace(self, theta=theta)

    def with_weights(self, unit: Unit, incoming: Any, outgoing: Any) -> Self:
        theta = self.theta.copy()
        theta[unit.incoming(self.network)], theta[unit.outgoing(self.network)] = incoming, outgoing
        return replace(self, theta=theta)

    def _nodes(self, layer: int) -> Array:
        return np.arange(1, self.network.sizes[layer] + 1)


def selection(network: Network, layer: int, nodes: Any) -> tuple[Network, Array]:
    """The network with these nodes of one layer, and the index in θ that each of its weights comes from."""
    rows, bias, layers = np.asarray(nodes, int) - 1, network.biases[layer], network.positions
    layers[layer - 1] = layers[layer - 1][rows]
    layers[layer] = layers[layer][:, [*range(bias), *(rows + bias)]]
    return network.resized(len(rows), layer), np.concatenate([block.ravel() for block in reversed(layers)])
