"""Reads a smaller network off a network's weights: the ties that embed it, and fields that may leave E alone.

A unit is *dead* if it feeds no live unit, *constant* if only constant units feed it, and a *copy* if it has
the incoming weights of another, its leader, or their opposites. With φ(σu) = c + τ φ(u), a copy j of unit i
whose outgoing weights a_j are a multiple of a_i has

    ∂E/∂a_j = τ ∂E/∂a_i + c ∂E/∂(thresholds above),    a_i ∂E/∂w_j = τσ a_j ∂E/∂w_i.

A dead unit has ∂E/∂w = 0, and a constant one, at the level h, has ∂E/∂a = h ∂E/∂(thresholds above). These are
only proposals: those that weight decay breaks are dropped later. Copies with decay are not tied at all, since
it picks their shares and leaves the point isolated.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import product
from typing import Self

import numpy as np
import sympy
from sympy import Expr

from symcurv.arithmetic import Array, Balls
from symcurv.certificates.evidence import Entry, Field
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood
from symcurv.expressions import read_formula
from symcurv.models import Landscape, Network, Problem
from symcurv.models.losses import Multinomial
from symcurv.theory.units import links_above, reflection

ZERO, ONE = sympy.S.Zero, sympy.S.One


@dataclass(frozen=True)
class Guess:
    ties: tuple[Entry, ...]
    fields: tuple[Field, ...] = ()
    idle_shares: tuple[int, ...] = ()  # the outgoing weight of each dead copy that its others follow

    @classmethod
    def of(cls, problem: Landscape, image: Iterable[Expr], fields: Iterable[dict[int, Expr]] = ()) -> Self:
        """`image` gives each parameter in the untied ones."""
        pairs = enumerate(zip(image, map(sympy.Symbol, problem.parameters), strict=True))
        return cls(
            tuple(Entry(i, read_formula(x)) for i, (x, name) in pairs if x != name),
            tuple(tuple(Entry(i, read_formula(x)) for i, x in field.items() if x != 0) for field in fields),
        )


@dataclass(frozen=True)
class _Copy:
    leader: int
    side: int  # σ
    parity: int  # τ
    offset: Expr  # c


class Constants(Enum):
    """Which units with no incoming links are tied so. Zeros may also be the smaller network's own weights."""

    DEAD = auto()
    NONE = auto()
    ALL = auto()
    ALL_WITH_THRESHOLDS = auto()  # those thresholds that are next to 0 are tied too


class UnitTies:
    """Layers count from the inputs, 0, and nodes from 0."""

    def __init__(
        self,
        near: VerdictNeighbourhood,
        problem: Problem,
        network: Network,
        balls: Balls,
        constants: Constants,
    ) -> None:
        self.problem = problem
        self.network, self.constants, self.widths = network, constants, near.half_widths
        self.weights, self.decayed = network.positions, np.array(problem.decays, object) != 0
        self.theta = balls.array(near.theta)
        self.image = np.array([sympy.Symbol(name) for name in problem.parameters], object)
        self.origin = np.full(near.size, ZERO)  # what each weight in `theta` and `image` is measured from
        self.fields: list[dict[int, Expr]] = []
        self.idle_shares: list[int] = []
        if isinstance(problem.loss_function, Multinomial):
            self._take_out_the_shift()

        hidden = range(1, len(network.sizes) - 1)
        self.live = [np.ones(size, bool) for size in network.sizes]
        self.levels: list[dict[int, Expr]] = [{} for _ in network.sizes]  # of the constant units
        self.copies: list[dict[int, _Copy]] = [{} for _ in network.sizes]
        for layer in reversed(hidden):
            links = links_above(network, layer)[self.live[layer + 1]]
            self.live[layer][:] = [not self._agree(column, 0) for column in links.T]
        for layer in hidden:
            self._tie_constants(layer)
            self._find_copies(layer)
        for layer in reversed(hidden):
            self._tie_outgoing(layer)
        for layer in hidden:
            self._tie_incoming(layer)

    @property
    def guess(self) -> Guess:
        guess = Guess.of(self.problem, self.image + self.origin, self.fields)
        return replace(guess, idle_shares=tuple(self.idle_shares))

    def _take_out_the_shift(self) -> None:
        """The softmax sees only how a unit's weights to the outputs differ from its weight to the first."""
        for column in self.weights[-1].T:
            if not self.decayed[column].any():
                self.fields.append(dict.fromkeys(column.tolist(), ONE))
                self.origin[column] = self.image[column[0]]
                self.image[column] -= self.image[column[0]]
                self.theta[column] -= self.theta[column[0]]

    def _agree(self, indices: Array, values: Array | int) -> bool:
        return bool(np.all(abs(self.theta[indices] - values) <= self.widths[indices]))

    def _outgoing(self, layer: int, node: int) -> Iterator[tuple[int, list[int]]]:
        """Each outgoing weight of a unit, with the threshold, if any, of the node that it feeds."""
        bias = self.network.biases[layer]
        return ((row[bias + node], row[:bias]) for row in self.weights[layer].tolist())

    def _tie_constants(self, layer: int) -> None:
        bias, below = self.network.biases[layer - 1], self.levels[layer - 1]
        for node, incoming in enumerate(self.weights[layer - 1]):
            if self.constants is Constants.NONE or (
                self.constants is Constants.DEAD and self.live[layer][node]
            ):
                continue
            if not self._agree(varying := np.delete(incoming[bias:], list(below)), 0):
                continue
            is_silent = self.constants is Constants.ALL_WITH_THRESHOLDS and self._agree(incoming, 0)
            self.image[incoming if is_silent else varying] = ZERO
            fed = [k for k in below if self.live[layer - 1][k] or not self.live[layer][node]]
            net = sympy.Add(
                *self.image[incoming[:bias]], *(self.image[incoming[bias + k]] * below[k] for k in fed)
            )
            level = self.levels[layer][node] = self.network.activation(net)
            self.fields += [{i: ONE} for i in incoming.tolist() if self.live[layer][node]]  # if φ' is 0 there
            self.fields += [
                {i: ONE} | dict.fromkeys(above, -level) for i, above in self._outgoing(layer, node)
            ]

    def _find_copies(self, layer: int) -> None:
        incoming, links = self.weights[layer - 1], links_above(self.network, layer)
        sides = [(1, 1, ZERO), *([(-1, *mirror)] if (mirror := reflection(self.network.hidden)) else [])]
        leaders: list[int] = []
        # The largest outgoing weights lead: they have room to absorb the others' errors.
        for node in sorted(range(len(incoming)), key=lambda node: -self._sizes(links[:, node]).max()):
            if node in self.levels[layer] or self.decayed[[*incoming[node], *links[:, node]]].any():
                continue
            for leader, (side, parity, offset) in product(leaders, sides):
                if self._agree(incoming[node], side * self.theta[incoming[leader]]):
                    self.copies[layer][node] = _Copy(leader, side, parity, offset)
                    break
            else:
                leaders += [node] if self.live[layer][node] else []

    def _sizes(self, indices: Array) -> Array:
        return np.array([abs(weight).mid() for weight in self.theta[indices]], object)

    def _tie_outgoing(self, layer: int) -> None:
        """The weights into copies are left to `_tie_incoming`, and those into dead units are not bound."""
        incoming, live = self.weights[layer - 1].tolist(), self.live[layer]
        fed = [k for k in np.flatnonzero(self.live[layer + 1]) if k not in self.copies[layer + 1]]
        links = links_above(self.network, layer)[fed]
        for node, own in enumerate(links.T):
            if (copy := self.copies[layer].get(node)) is None:
                if not live[node]:
                    self.image[own] = ZERO
                    self.fields += [{i: ONE} for i in incoming[node]]
                continue
            led = links[:, copy.leader]
            pivot = self._sizes(led).argmax()
            if self._agree(own, self.theta[led] * self.theta[own[pivot]] / self.theta[led[pivot]]):
                mine, leaders = self.image[own[pivot]], self.image[led[pivot]]
                self.image[own] = self.image[led] * mine / leaders
                pairs = zip(incoming[node], incoming[copy.leader], strict=True)
                self.fields += [{i: leaders, j: -copy.parity * copy.side * mine} for i, j in pairs]
                self.idle_shares += [] if live[node] else [int(own[pivot])]

    def _tie_incoming(self, layer: int) -> None:
        incoming, links = self.weights[layer - 1], links_above(self.network, layer)
        for node, copy in self.copies[layer].items():
            self.image[incoming[node]] = copy.side * self.image[incoming[copy.leader]]
            for (i, above), j in zip(
                self._outgoing(layer, node), links[:, copy.leader].tolist(), strict=True
            ):
                self.fields.append({i: ONE, j: -copy.parity * ONE} | dict.fromkeys(above, -copy.offset))
