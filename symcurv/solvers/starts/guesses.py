"""Random points of the sizes that the data suggest, for a search or for a generic look at the model."""

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.models import Network
from symcurv.models.bounds import Bounds
from symcurv.models.magnitudes import dimensions
from symcurv.models.structure import spread
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.steps.scaling import Scaling
from symcurv.solvers.stops import Floats

DECADES = 0.8  # the standard deviation of a guess's log10 about the suggested size
POSITIVE = 0.7  # formulas are mostly written so that their parameters are positive


def draw(scaling: Scaling, rng: np.random.Generator, members: Each, count: int) -> Floats:
    """(members, count, n). The random numbers are the same for every member, and only the sizes differ."""
    shape, typical = (count, scaling.size), scaling.typical(members).T[:, None]
    x = scaling.ensemble.inputs(members)
    x = np.broadcast_to(x, (len(members), *x.shape[-2:]))
    if isinstance(scaling.source, Network):
        return _network(scaling.source, rng.normal(size=shape) * typical, x, rng)
    factors = np.where(rng.random(shape) < POSITIVE, 1.0, -1.0) * 10 ** rng.normal(0, DECADES, shape)
    theta: Floats = factors * typical
    if scaling.is_layered or scaling.ensemble.landscape.groups:
        return theta
    # Half are measured by the data's spread, with most offsets placed at some row.
    centred = factors * scaling.typical(members, centred=True).T[:, None]
    rows, chosen = x[:, rng.integers(x.shape[1], size=shape)], np.tile(rng.random(shape) < 0.9, (len(x), 1))
    flat = centred.reshape(chosen.shape)
    dimensions(scaling.derivation).centre(flat, rows.reshape(*chosen.shape, x.shape[-1]), chosen)
    # Half of the others are measured at one row: of inputs over many decades, an average sees only one end.
    local = dimensions(scaling.derivation).magnitudes_by_row(
        rows[:, 1::2, 0], scaling.ensemble.output_size(members)
    )
    theta[:, 1::2] = factors[1::2] * np.where(np.isnan(local), typical, local)
    return np.where(rng.random((count, 1)) < 0.5, flat.reshape(theta.shape), theta)


def into_bounds(bounds: Bounds | None, theta: Floats, rng: np.random.Generator) -> Floats:
    """A value outside its bounds is reflected in the nearer one or, if it is still outside, drawn between."""
    if bounds is None:
        return theta
    reflected = 2 * bounds.clip(theta) - theta
    between = bounds.lower + (bounds.upper - bounds.lower) * rng.random(theta.shape[1:])
    return np.asarray(np.where(reflected == bounds.clip(reflected), reflected, between))


def _network(network: Network, theta: Floats, x: Floats, rng: np.random.Generator) -> Floats:
    """Each first-layer node's net input has a spread near 1 over the data, and is 0 at some row."""
    for layer in network.layers:
        layer.weights(theta)[:] /= np.sqrt(layer.width)
    first = network.layers[0]
    if first.bias and len(network.layers) > 1:
        inputs, weights = network.first_inputs(FLOAT64, x)[:, 1:], first.weights(theta)
        nodes, spreads = weights.shape[1:3], spread(inputs)[:, None, None]
        gains = 10 ** rng.normal(0.1, 0.25, (*nodes, 1)) / np.sqrt(first.width - 1)
        weights[..., 1:] = (
            gains * rng.normal(size=(*nodes, first.width - 1)) / np.where(spreads, spreads, np.inf)
        )
        weights[..., 0] = -np.vecdot(weights[..., 1:], inputs.mT[:, rng.integers(x.shape[1], size=nodes)])
    return theta
