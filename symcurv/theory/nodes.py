"""Reading a call: a network at a point, and a hidden node of it, counted from 1 as in the papers.

Functions here take a problem, or just a network, which then stands for any data. Hidden layers count from 1
on the input side, and the default is the last, which the papers treat.
"""

from dataclasses import dataclass
from functools import cache

import sympy

from symcurv import limits
from symcurv.arithmetic import EXACT, FLOAT64, Arithmetic, Array
from symcurv.errors import InputError, quoted
from symcurv.models import MLP, Network, Problem
from symcurv.models.networks import TiedNetwork
from symcurv.models.points import read_array
from symcurv.theory.generic import phi
from symcurv.theory.units import NetworkPoint, Unit


@dataclass(frozen=True)
class Setting:
    """A network at a point, with its data if there are any."""

    network: Network
    problem: Problem | None
    theta: Array
    arithmetic: Arithmetic

    @property
    def point(self) -> NetworkPoint:
        return NetworkPoint(self.network, self.theta, self.arithmetic)


def read_setting(subject: Problem | Network | None, theta: object, arithmetic: Arithmetic | None) -> Setting:
    """A problem at a point is numeric by default. Anything else is symbolic."""
    problem = subject if isinstance(subject, Problem) else None
    network = _generic_network() if subject is None else subject if problem is None else problem.model
    if isinstance(network, TiedNetwork):
        raise InputError("this needs a network whose weights are all free, and `substitute` has tied some")
    if not isinstance(network, Network) or len(network.sizes) < 3:
        raise InputError(f"this needs an MLP with a hidden layer, or ProductUnits; got {quoted(network)}")
    if arithmetic is None:
        arithmetic = EXACT if problem is None or theta is None else FLOAT64
    if not isinstance(arithmetic, Arithmetic):
        raise InputError(f"arithmetic must be FLOAT64, EXACT, Precise or Balls; got {quoted(arithmetic)}")
    if theta is None:
        require_symbolic(arithmetic)
        theta = [sympy.Symbol(name) for name in network.parameters]
    return Setting(network, problem, read_array(theta, network.parameters, "theta", arithmetic), arithmetic)


def require_symbolic(arithmetic: Arithmetic) -> None:
    if arithmetic is not EXACT:
        raise InputError("without data and a point, the result is symbolic; pass a Problem and theta")


def read_layer(network: Network, layer: int | None) -> int:
    last = len(network.sizes) - 2
    return last if layer is None else limits.whole_number("layer", layer, 1, last)


def read_unit(network: Network, node: int, layer: int | None) -> Unit:
    layer = read_layer(network, layer)
    return Unit(layer, limits.whole_number("node", node, 1, network.sizes[layer]))


def node_positions(network: Network, node: int, layer: int | None = None) -> tuple[int | Array, Array]:
    """The indices in θ of a node's outgoing weight or weights, and of its incoming ones."""
    unit = read_unit(network, node, layer)
    outgoing = unit.outgoing(network)
    return int(outgoing[0]) if len(outgoing) == 1 else outgoing, unit.incoming(network)


@cache
def _generic_network() -> MLP:
    return MLP([2, 2, 1], activation=phi)
