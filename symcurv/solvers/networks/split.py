"""Adding a node to a network's last hidden layer, and taking one out.

A minimum of the narrow network, with one node split in two, is a stationary point of the wider one. Its
curvature along the copies' parting is ζ(1 - ζ) uᵀMu, with M the node's splitting matrix, so any eigenvector
of M gives a way down: with ζ = ½ if its eigenvalue is negative, and with ζ outside [0, 1] if it is positive.
This is the insight of Mizutani and Dreyfus, as a source of starts. With several outputs the mixed block N
gives another way down: the incoming weights part along u, and the outgoing ones along -Nu.
"""

from collections.abc import Iterator

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.models import Landscape, Network, Problem
from symcurv.models.structure import sample
from symcurv.solvers.starts.guesses import draw
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.steps.linear_algebra import finite
from symcurv.solvers.steps.scaling import Scaling
from symcurv.solvers.stops import Floats

SPLIT_NODES = 4  # the steepest splits that are looked at
PARTINGS = (0.25, 1.0)  # how far the copies part, in the root mean square of their net input
NEW_NODES = 8  # guesses, each judged by one projection; only the best is followed
MOST_REDRAWN, REDRAWS = 4, 3  # nodes, few enough that the rest keep the fit; and guesses at them


def width(landscape: Landscape) -> int:
    """The number of nodes in the last hidden layer; 0 if there is none."""
    model = landscape.model if isinstance(landscape, Problem) else None
    return model.sizes[-2] if isinstance(model, Network) and model.sizes[2:] else 0


def _parts(landscape: Landscape) -> tuple[Problem, Network]:
    assert isinstance(landscape, Problem) and isinstance(landscape.model, Network)
    return landscape, landscape.model


def network_of(landscape: Landscape) -> Network:
    return _parts(landscape)[1]


def resized(landscape: Landscape, nodes: int) -> Problem:
    problem, network = _parts(landscape)
    return problem.with_model(network.resized(nodes))


def with_idle_node(narrow: Landscape, theta: Floats) -> Floats:
    """The same function, and the same E, with one more node."""
    from symcurv.theory import reducible_map  # not at the top, or every fit would import the theory

    return reducible_map("alpha", _parts(narrow)[0], theta).theta


def splits(narrow: Landscape, theta: Floats) -> Iterator[Floats]:
    """Points at which the copies of one node have parted along a direction of negative curvature."""
    from symcurv.theory.nodes import read_setting
    from symcurv.theory.splitting import parting_blocks
    from symcurv.theory.units import Unit

    problem, network = _parts(narrow)
    whitening = _whitening(network, sample(problem.x.floats), theta)
    if not len(whitening):
        return
    setting, layer = read_setting(problem, theta, FLOAT64), len(network.sizes) - 2
    M, N = parting_blocks(setting, layer, range(1, network.sizes[layer] + 1))

    def parted(row: int, zeta: float, q: Floats, u: Floats) -> Iterator[Floats]:
        first = Unit(layer, row + 1)
        wide, v, p = (
            setting.point.split(first, zeta),
            setting.point.incoming(first),
            setting.point.outgoing(first),
        )
        for t in PARTINGS:
            shift = t * np.linalg.norm(p) / 2 * q
            moved = wide.with_weights(first, v + t * (1 - zeta) * u, zeta * p + shift)
            yield moved.with_weights(wide.last(layer), v - t * zeta * u, (1 - zeta) * p - shift).theta

    values, vectors = np.linalg.eigh(finite(whitening @ M @ whitening.T))
    for end, zeta in ((0, 0.5), (-1, -0.5)):
        curvatures = zeta * (1 - zeta) * values[:, end]
        for row in np.argsort(curvatures)[: min(SPLIT_NODES, (curvatures < 0).sum())]:
            yield from parted(row, zeta, np.zeros(network.outputs), vectors[row, :, end] @ whitening)
    if network.outputs > 1:  # with one, N is 0 at a minimum
        left, sizes, right = np.linalg.svd(finite(N @ whitening.T))
        for row in np.argsort(-sizes[:, 0])[:SPLIT_NODES]:
            yield from parted(row, 0.5, -left[row, :, 0], right[row, 0] @ whitening)


def _whitening(network: Network, x: Floats, theta: Floats) -> Floats:
    """Moves of a node's incoming weights that each change its net input by 1, whatever the inputs' units."""
    inputs = finite(network.linear_part(FLOAT64, x).expand(theta, 1).inputs[-2]) / np.sqrt(len(x))
    lengths = np.linalg.norm(inputs, axis=1)
    _, sizes, axes = np.linalg.svd(finite(inputs.T / lengths), full_matrices=False)
    return finite(axes / sizes[:, None] / lengths)[sizes > 1e-10]


def new_nodes(narrow: Landscape, theta: Floats, wide: Scaling, rng: np.random.Generator) -> Floats:
    """Points with a random new node, which does not yet feed the output."""
    starts = np.tile(with_idle_node(narrow, theta), (NEW_NODES, 1))
    incoming = network_of(wide.ensemble.landscape).positions[-2][-1]
    starts[:, incoming] = draw(wide, rng, np.zeros(1, int), NEW_NODES)[0][:, incoming]
    return starts


def redrawn(theta: Floats, ranking: Each, scaling: Scaling, rng: np.random.Generator) -> Floats:
    """Points with a few nodes drawn again, most likely those early in the ranking."""
    chances = 1 / np.arange(1, len(ranking) + 1)
    count = rng.integers(min(len(ranking), MOST_REDRAWN)) + 1
    nodes = rng.choice(ranking, count, False, chances / chances.sum())
    incoming = network_of(scaling.ensemble.landscape).positions[-2][nodes].ravel()
    gains = 10 ** rng.uniform(-0.3, 0.6, (REDRAWS, 1))  # from gentle to sharp
    starts = np.tile(theta, (REDRAWS, 1))
    starts[:, incoming] = gains * draw(scaling, rng, np.zeros(1, int), REDRAWS)[0][:, incoming]
    return starts


def without(wide: Landscape, theta: Floats, node: int) -> Floats:
    """θ without one node, counted from 0."""
    from symcurv.theory.units import NetworkPoint, Unit

    network = network_of(wide)
    return NetworkPoint(network, theta, FLOAT64).without(Unit(len(network.sizes) - 2, node + 1)).theta
