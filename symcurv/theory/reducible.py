"""Three ways to add a node to a hidden layer without changing the input-output map.

Satoh and Nakano's Eq. 6 to 8. The net inputs above are p0 + Σ p_j φ(z·v_j), and the new node adds q φ(z·u):
    α   q = 0, with any u;
    β   u = (u0, 0, ..., 0) makes the node constant, and p0 gives up q φ(u0);
    γ   u = v_j, and the two nodes share p_j as ζ p_j and (1 − ζ) p_j. This is Mizutani and Dreyfus's ζ-split.
Each of p0, p_j and q has an entry for every node above. The new node comes last, so the others keep their
names. This module reads the calls, and `units` has the maps.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy

from symcurv.arithmetic import Arithmetic, Array
from symcurv.errors import InputError, quoted
from symcurv.models import Network, Problem
from symcurv.models.points import read_array
from symcurv.theory.nodes import Setting, read_layer, read_setting, read_unit
from symcurv.theory.units import Unit, selection


@dataclass(frozen=True, eq=False)
class Widened:
    """A wider network, and the weights at which it computes what the narrow one did."""

    network: Network
    theta: Array
    narrow: Problem | None
    like: Unit  # the node whose weight decay the new one has

    @cached_property
    def problem(self) -> Problem:
        """The wider network on the same data."""
        if self.narrow is None:
            raise InputError("a network was widened without data; pass a Problem")
        return widened_problem(self.narrow, self.like)


def widened_problem(narrow: Problem, like: Unit) -> Problem:
    """The problem with one more node in a layer, whose weights decay as those of `like` do."""
    network = narrow.model
    assert isinstance(network, Network)
    wide, sources = selection(network, like.layer, [*range(1, network.sizes[like.layer] + 1), like.node])
    decay = narrow.weight_decay
    return narrow.with_model(wide, [decay[i] for i in sources] if isinstance(decay, tuple) else decay)


def split(
    problem: Problem | Network | None = None,
    theta: object = None,
    node: int = 1,
    zeta: object = None,
    arithmetic: Arithmetic | None = None,
    *,
    layer: int | None = None,
) -> Widened:
    """Replace a node by two copies, with outgoing weights ζp and (1 − ζ)p.

    ζ is one number, or one for each outgoing weight. It defaults to ½, or to the symbol `zeta` where θ
    defaults to symbols too.
    """
    setting = read_setting(problem, theta, arithmetic)
    unit = read_unit(setting.network, node, layer)
    if zeta is None:
        zeta = sympy.Symbol("zeta") if theta is None else 0.5
    shares = _per_weight(setting, zeta, _names(setting.network, unit.outgoing(setting.network)), "zeta")
    with setting.arithmetic.working():
        wide = setting.point.split(unit, shares)
    return Widened(wide.network, wide.theta, setting.problem, unit)


def reducible_map(
    kind: str,
    problem: Problem | Network | None = None,
    theta: object = None,
    node: int = 1,
    zeta: object = None,
    weight: object = None,
    incoming: object = None,
    arithmetic: Arithmetic | None = None,
    *,
    layer: int | None = None,
) -> Widened:
    """The map "alpha" (choose `incoming`), "beta" (`weight` and `incoming`) or "gamma" (`node` and `zeta`).

    `weight` and `incoming` are the new node's. They default to zeros, or to symbols where θ does. `weight`
    is one number, or one for each node above.
    """
    if kind not in ("alpha", "beta", "gamma"):
        raise InputError(f"the maps are alpha, beta and gamma; got {quoted(kind)}")
    unused = {"zeta": kind != "gamma", "weight": kind != "beta", "incoming": kind == "gamma"}
    for name, value in {"zeta": zeta, "weight": weight, "incoming": incoming}.items():
        if unused[name] and value is not None:
            raise InputError(f"the map {kind} takes no {name}")
    if kind == "gamma":
        return split(problem, theta, node, zeta, arithmetic, layer=layer)

    setting = read_setting(problem, theta, arithmetic)
    layer = read_layer(setting.network, layer)
    new = Unit(layer, setting.network.sizes[layer] + 1)
    network = setting.network.resized(new.node, layer)
    into, out = _names(network, new.incoming(network)), _names(network, new.outgoing(network))
    has_threshold = network.biases[layer - 1]
    if incoming is None:
        free = 0 if theta is not None else len(into) if kind == "alpha" else has_threshold
        incoming = [sympy.Symbol(name) if i < free else 0 for i, name in enumerate(into)]
    if weight is None:
        weight = sympy.symbols(out) if theta is None and kind == "beta" else 0
    u = read_array(incoming, into, "incoming", setting.arithmetic)
    q = _per_weight(setting, weight, out, "weight")
    with setting.arithmetic.working():
        point = setting.point
        wide = point.with_unit(layer, u, q) if kind == "alpha" else point.with_constant_unit(layer, u[0], q)
    if kind == "beta" and not all(value == 0 for value in u[has_threshold:]):
        raise InputError(
            "the map beta makes a constant node: its incoming weights, the threshold apart, must be 0"
        )
    return Widened(wide.network, wide.theta, setting.problem, point.last(layer))


def _names(network: Network, positions: Array) -> tuple[str, ...]:
    return tuple(network.parameters[i] for i in positions)


def _per_weight(setting: Setting, given: object, names: tuple[str, ...], role: str) -> Array:
    is_several = isinstance(given, Sequence | Mapping) or np.ndim(given)  # type: ignore[arg-type]
    values = given if is_several and not isinstance(given, str) else [given] * len(names)
    return read_array(values, names, role, setting.arithmetic)
