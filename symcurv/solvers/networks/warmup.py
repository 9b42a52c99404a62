"""A network's first steps from a random start, under a weight decay that fades as E falls.

Left free, pairs of nodes tend to merge, with huge output weights that cancel, and the descent then creeps.
The decay is that of a normal prior of each weight's natural size, with the present residuals as the noise.
"""

from math import inf

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.models import Problem
from symcurv.models.structure import root_mean_square, spread
from symcurv.solvers.methods.short_descents import ShortDescent
from symcurv.solvers.networks.split import network_of
from symcurv.solvers.options import Options
from symcurv.solvers.steps.ensemble import Ensemble
from symcurv.solvers.stops import Floats

STRENGTH = 4.0  # times that decay; success rates change little from 1 to 10
FIRST_MISFIT = 0.02  # of the best constant's E: more decay than this implies would flatten the network
STAGES = 6  # at most. Each must halve E, so the last has a much weaker decay than the first.


def warm_up(landscape: Problem, theta: Floats) -> Floats:
    """A point with a lower E; or the start, if that is already better than a constant."""
    ev, y = landscape.evaluator(FLOAT64), landscape.y.floats
    weights = np.ones(y.shape) if landscape.sigma is None else landscape.sigma.floats**-2
    constant, loss = np.vdot(weights, (y - np.average(y, 0, weights)) ** 2) / 2, ev.loss(theta)
    if landscape.has_decay or not 0 < constant / 2 < loss:
        return theta
    sizes = _natural_sizes(landscape)
    for _ in range(STAGES):
        noise = 2 * min(loss, FIRST_MISFIT * constant) / y.size
        decayed = Ensemble(landscape, ev.with_decay(STRENGTH * noise / sizes**2))
        end, before = ShortDescent(decayed, Options()).trial(theta[None])[0], loss
        if (loss := ev.loss(end)) < before:
            theta = end
        if not loss < before / 2:
            break
    return theta


def _natural_sizes(landscape: Problem) -> Floats:
    network = network_of(landscape)
    first, last, sizes = network.layers[0], network.layers[-1], np.ones(len(landscape.parameters))
    inputs = np.nan_to_num(network.first_inputs(FLOAT64, landscape.x.floats), neginf=0.0)
    spreads = spread(inputs) if first.bias else root_mean_square(inputs)
    first.weights(sizes)[:] = np.where(spreads > 0, 1 / spreads, 1.0)
    if first.bias:  # it must make up for the inputs' means
        first.weights(sizes)[:, 0] = 1 + np.abs(inputs.mean(axis=1))[1:] @ first.weights(sizes)[0, 1:]
    if network.final.is_linear:
        y = landscape.y.floats.reshape(landscape.rows, -1).T
        spreads = spread(y) if last.bias else root_mean_square(y)
        last.weights(sizes)[:] = np.where(spreads > 0, spreads, spreads.max())[:, None] / np.sqrt(
            last.width / 2
        )
        last.weights(sizes)[:, : last.bias] = inf
    return sizes
