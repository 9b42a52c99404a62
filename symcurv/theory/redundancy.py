"""Which hidden units a network could do without, judged in float64 by what they compute on the data.

Net inputs and effects are compared, not weights, so the inputs' units and the targets' do not matter.
"""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from symcurv.arithmetic import FLOAT64, Array
from symcurv.errors import InputError
from symcurv.models import Network, Problem
from symcurv.models.structure import root_mean_square
from symcurv.theory.units import links_above, usable_reflection

MOST_VALUES = 2**24  # nodes × rows. Past this, the rows are a random sample.
SATURATED_SHARE = 0.9  # of the rows. A steep unit keeps a few on its slope however far its weights grow.
RESPONSIVE_RANGE = np.linspace(-1, 1, 17)  # net inputs at which φ' has its usual size


class UnitKind(StrEnum):
    OVERLAPPING = "overlapping"  # two units have the same net input
    MIRRORED = "mirrored"  # or opposite ones, under an activation with a symmetry
    DEAD = "dead"  # the outgoing weights are 0
    CONSTANT = "constant"  # the net input is the same on every row
    SATURATED = "saturated"  # φ' is 0
    REGULAR = "regular"


class FlaggedUnits(NamedTuple):
    kind: UnitKind
    layer: int
    nodes: tuple[int, ...]
    distance: float  # from the exact singularity, in the measure that the tolerance bounds
    stretch: float = 1  # the factor that gives the second unit's net input the size of the first's


def redundant_units(
    problem: Problem, network: Network, theta: Array, tolerance: float
) -> Iterator[FlaggedUnits]:
    """Layer by layer: the pairs, then the single units."""
    nets, hidden = _forward_pass(problem, network, theta)
    slopes = np.abs(np.atleast_1d(network.hidden.derivatives(FLOAT64, RESPONSIVE_RANGE, 1)[1]))
    usual_slope = slopes[np.isfinite(slopes)].max(initial=0)
    once, twice = (network.hidden.derivatives(FLOAT64, k * RESPONSIVE_RANGE, 0)[0] for k in (1, 2))
    rescales = np.array_equal(2 * once, twice)  # as ReLU does, so that a net input's size means nothing
    for layer, (h, slope) in enumerate(hidden, start=1):
        # An effect is judged beside the spread of the net input that it adds to, unless that is nil too.
        unit = _target_scale(problem) if layer == len(hidden) else 1
        spread = np.maximum(nets[layer].std(axis=1), tolerance * unit)
        gain = (np.abs(theta[links_above(network, layer)]) / spread[:, None]).max(axis=0)
        distances = {
            UnitKind.DEAD: gain * np.maximum(root_mean_square(h), 1),
            UnitKind.CONSTANT: np.maximum(nets[layer - 1].std(axis=1), gain * h.std(axis=1)),
            UnitKind.SATURATED: np.quantile(np.abs(slope), SATURATED_SHARE, axis=1, method="inverted_cdf")
            / usual_slope,
        }
        signs = {UnitKind.OVERLAPPING: 1} | (
            {UnitKind.MIRRORED: -1} if usable_reflection(network, layer) else {}
        )
        sizes = root_mean_square(nets[layer - 1])
        scales = np.where(rescales & (sizes > 0), sizes, 1)
        is_dead = distances[UnitKind.DEAD] <= tolerance
        for pair in _pairs(layer, nets[layer - 1] / scales[:, None], signs, is_dead, tolerance):
            yield pair._replace(stretch=float(scales[pair.nodes[0] - 1] / scales[pair.nodes[1] - 1]))
        for row in range(len(h)):
            if kinds := [kind for kind, distance in distances.items() if distance[row] <= tolerance]:
                # A net input that is fixed far out on a tail is better called saturated.
                is_tail = UnitKind.SATURATED in kinds and abs(nets[layer - 1][row, 0]) > 1
                kind = UnitKind.SATURATED if is_tail and kinds[0] == UnitKind.CONSTANT else kinds[0]
                yield FlaggedUnits(kind, layer, (row + 1,), float(distances[kind][row]))


def _pairs(
    layer: int, nets: Array, signs: dict[UnitKind, int], dead: Array, tolerance: float
) -> Iterator[FlaggedUnits]:
    """Each unit with the first that it repeats. Live units come first, and two dead ones make no pair."""
    sizes, originals = root_mean_square(nets), np.zeros(len(nets), bool)
    for row in np.argsort(dead, kind="stable").tolist():
        near = np.flatnonzero(originals & (np.abs(sizes - sizes[row]) <= tolerance)).tolist()
        gaps = (
            FlaggedUnits(
                kind, layer, (other + 1, row + 1), float(root_mean_square(nets[other] - sign * nets[row]))
            )
            for other in near
            for kind, sign in signs.items()
        )
        if found := next((pair for pair in gaps if pair.distance <= tolerance), None):
            yield found
        else:
            originals[row] = not dead[row]


def _forward_pass(problem: Problem, network: Network, theta: Array) -> tuple[list[Array], list[Array]]:
    """The net inputs of every layer, and φ and φ' in the hidden ones, with a column for each row of data."""
    x, most = problem.x.floats, max(1024, MOST_VALUES // sum(network.sizes))
    if len(x) > most:
        x = x[np.random.default_rng(0).choice(len(x), most, replace=False)]
    x = x[np.isfinite(network.first_inputs(FLOAT64, x)).all(axis=0)]  # a product unit has no net input at 0
    if not len(x):
        raise InputError("the units have no net inputs to compare, since every row has an input of 0")
    expansion = network.linear_part(FLOAT64, x).expand(theta, 1)
    nets = [theta[weights] @ z for weights, z in zip(network.positions, expansion.inputs, strict=True)]
    return nets, [FLOAT64.stack(phi, net.shape) for phi, net in zip(expansion.phi, nets, strict=False)]


def _target_scale(problem: Problem) -> Array:
    """For each output, the spread of its targets if that is below 1."""
    spread = problem.y.floats.reshape(problem.rows, -1).std(axis=0)
    return np.where(spread > 0, np.minimum(spread, 1), 1)
