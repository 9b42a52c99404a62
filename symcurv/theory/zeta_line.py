"""The line on which two like units share their outgoing weights as ζp and (1 − ζ)p, in float64.

A single unit is first split, so its line lies in the network with one unit more. Along the line the copies
can part, as in `splitting`; a move of unit length then has the curvature of the block

    [[0, N/(c√2)], [Nᵀ/(c√2), ζ(1 − ζ)M/c²]],    c² = ζ² + (1 − ζ)²,

with any weight decay on its diagonal.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from symcurv.arithmetic import FLOAT64, Array
from symcurv.models import Problem
from symcurv.spectra.estimates import lowest_of
from symcurv.theory.reducible import widened_problem
from symcurv.theory.redundancy import FlaggedUnits, UnitKind
from symcurv.theory.splitting import PartingBlocks
from symcurv.theory.units import NetworkPoint, Unit

LARGEST_DENSE = 400  # weights. Beyond this, eigenvalues are estimated from Hessian-vector products.
ITERATIONS = 100


@dataclass(frozen=True, eq=False)
class ZetaLine:
    given: Problem
    point: NetworkPoint
    finding: FlaggedUnits
    blocks: PartingBlocks  # of the merged unit

    @property
    def is_pair(self) -> bool:
        return len(self.finding.nodes) == 2

    @cached_property
    def units(self) -> tuple[Unit, Unit]:
        layer, nodes = self.finding.layer, self.finding.nodes
        return Unit(layer, nodes[0]), Unit(
            layer, nodes[1] if self.is_pair else self.point.last(layer).node + 1
        )

    @cached_property
    def problem(self) -> Problem:
        return self.given if self.is_pair else widened_problem(self.given, self.units[0])

    @cached_property
    def outgoing(self) -> tuple[Array, Array]:
        """The first unit's outgoing weights, and the sum p."""
        first, second = map(self._aligned.outgoing, self.units)
        return first, first + second

    @property
    def nearest_zeta(self) -> float:
        first, p = self.outgoing
        return float(first @ p / (p @ p)) if p @ p else 0.5

    def theta(self, zeta: float) -> Array:
        """The two units get one set of incoming weights: the mean that keeps the outputs to first order."""
        (first, second), p = map(self._aligned.incoming, self.units), self.outgoing[1]
        v = second + self.nearest_zeta * (first - second)
        return self._with_pair(self._aligned, (v, zeta * p), (v, (1 - zeta) * p))

    def parting(self, zeta: float) -> tuple[float, Array, Array]:
        """The block's lowest eigenvalue, and its move: q of the outgoing weights and u of the incoming."""
        (M, N), network, unit = self.blocks, self.point.network, self.units[0]
        lengths = np.repeat([np.sqrt(2), np.hypot(zeta, 1 - zeta)], N.shape)
        block = np.block([[np.zeros((len(N), len(N))), N], [N.T, zeta * (1 - zeta) * M]])
        block /= np.outer(lengths, lengths)
        if (decay := self.given.evaluator(FLOAT64).decay) is not None:
            own = np.r_[unit.outgoing(network), unit.incoming(network)]
            block += np.diag(np.broadcast_to(decay, self.point.theta.shape)[own])
        values, vectors = np.linalg.eigh(block)
        q, u = np.split(vectors[:, 0] / lengths, [len(N)])
        return float(values[0]), q, u

    def direction(self, zeta: float) -> Array:
        """That move as a unit vector in θ, pointing downhill if E has a slope along it."""
        _, q, u = self.parting(zeta)
        origin = replace(self._aligned, theta=np.zeros_like(self._aligned.theta))
        move = self._with_pair(origin, ((1 - zeta) * u, q), (-zeta * u, -q))
        slope = self.problem.gradient(self.theta(zeta)) @ move
        return move / float(np.linalg.norm(move)) * (-1 if slope > 0 else 1)

    def curvature(self, zeta: float) -> float:
        """Along that direction. Two units are only nearly alike, so theirs is measured on the line itself."""
        if not self.is_pair:
            return self.parting(zeta)[0]
        direction = self.direction(zeta)
        return float(direction @ self.problem.hvp(self.theta(zeta), direction))

    @cached_property
    def _aligned(self) -> NetworkPoint:
        """A point at which the two units overlap."""
        if not self.is_pair:
            return self.point.split(self.units[0], 0.5)
        point, unit, stretch = self._mirrored(self.point), self.units[1], self.finding.stretch
        return point.with_weights(unit, point.incoming(unit) * stretch, point.outgoing(unit) / stretch)

    def _mirrored(self, point: NetworkPoint) -> NetworkPoint:
        """The map is linear, so it serves for directions too."""
        return point.reflected(self.units[1]) if self.finding.kind == UnitKind.MIRRORED else point

    def _with_pair(self, point: NetworkPoint, *weights: tuple[Array, Array]) -> Array:
        for unit, (incoming, outgoing) in zip(self.units, weights, strict=True):
            point = point.with_weights(unit, incoming, outgoing)
        return self._mirrored(point).theta


def outer_eigenvalues(problem: Problem, theta: Array, count: int, sign: int = 1) -> Array:
    """The Hessian's lowest eigenvalues, or with sign −1 its highest. NaN if it is not finite."""
    E, size, count = problem.evaluator(FLOAT64), len(theta), min(count, len(theta))
    with FLOAT64.working():
        if size > LARGEST_DENSE:
            times_hessian = E.products(theta)
            if found := lowest_of(lambda v: sign * times_hessian(v), size, count, ITERATIONS, seed=0):
                return sign * found.eigenvalues
        elif np.isfinite(hessian := E.hessian(theta)).all():
            return np.linalg.eigvalsh(hessian)[::sign][:count]
    return np.full(count, np.nan)
