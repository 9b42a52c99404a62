"""Training a network by widening it, one node at a time.

Each width starts from the most promising split of the width before (see `split`) or, where no split helps,
from a new node. The last width gets more care: its least missed nodes are split off others, or drawn again.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.errors import InputError
from symcurv.models import Landscape
from symcurv.solvers.api import fit
from symcurv.solvers.methods.auto import helps
from symcurv.solvers.methods.registry import LARGEST_DENSE_AUTO
from symcurv.solvers.methods.short_descents import ShortDescent
from symcurv.solvers.networks import split
from symcurv.solvers.networks.replace_node import NodeReplacement
from symcurv.solvers.options import Options
from symcurv.solvers.result import Fit
from symcurv.solvers.steps.ensemble import Ensemble
from symcurv.solvers.stops import Floats, Reason

FIRST_RESTARTS = 2  # one node has few minima
PATIENCE = 8  # moves without a rival minimum
MOST_MOVES = 64  # it bounds the work where rivals keep appearing
RIVAL = 0.15  # a minimum this little above the best suggests that there are more
CLOSE = 0.01  # a short descent that ends this little above the best is followed to its end
PERFECT = (Reason.EXACT_FIT, Reason.SEPARATED)


def grow(problem: Landscape, seed: int = 0) -> list[Fit]:
    """A network's fits with 1, 2, ... nodes in its last hidden layer, up to its own. The loss never rises."""
    if not split.width(problem):
        raise InputError("grow needs a Problem whose model is an MLP or ProductUnits with a hidden layer")
    if problem.bounds is not None:
        raise InputError("grow cannot honour bounds, since it moves weights from node to node")
    fits = [fit(split.resized(problem, 1), restarts=FIRST_RESTARTS, seed=seed)]
    rng = np.random.default_rng(seed)
    with FLOAT64.working():
        for width in range(2, split.width(problem) + 1):
            fits.append(_widened(split.resized(problem, width), fits[-1], rng, seed))
        if len(fits) > 1 and len(problem.parameters) <= LARGEST_DENSE_AUTO:
            fits[-1] = _rearranged(fits[-1], rng, seed)
    return fits


def _widened(wide: Landscape, narrow: Fit, rng: np.random.Generator, seed: int) -> Fit:
    idle, short = split.with_idle_node(narrow.problem, narrow.theta), ShortDescent(Ensemble(wide), Options())
    best = replace(narrow, problem=wide, start=idle, theta=idle)
    splits = np.array(list(split.splits(narrow.problem, narrow.theta)))
    for starts in (splits, split.new_nodes(narrow.problem, narrow.theta, short.scaling, rng)):
        if narrow.ending.reason in PERFECT or helps(best.loss, narrow.loss):
            break
        if len(starts):
            start = starts[short.promise(starts, np.zeros(len(starts), int))[1].argmin()]
            if (
                np.isfinite(wide.loss(start))
                and (wider := fit(wide, start, restarts=0, seed=seed)).loss <= best.loss
            ):
                best = wider
    return best


def _rearranged(best: Fit, rng: np.random.Generator, seed: int) -> Fit:
    """Short descents with some nodes moved, for as long as they keep finding rival minima."""
    moves, patience, followed = _moves(best, rng), PATIENCE, [best.loss]
    for _ in range(MOST_MOVES):
        if best.ending.reason in PERFECT or not patience:
            break
        (theta, reached), patience = next(moves), patience - 1
        if any(not helps(reached, loss) and not helps(loss, reached) for loss in followed):
            continue
        if reached < (1 + RIVAL) * best.loss:
            patience = 2 * PATIENCE
        if reached < (1 + CLOSE) * best.loss:
            rival = fit(best.problem, theta, restarts=0, seed=seed)
            followed += [reached, rival.loss]
            if rival.loss < best.loss:
                best, moves = rival, _moves(rival, rng)
    return best


def _moves(best: Fit, rng: np.random.Generator) -> Iterator[tuple[Floats, float]]:
    replacement = NodeReplacement(best.problem, rng)
    ranking = replacement.least_missed(best.theta)
    replaced = replacement.moves(best.theta, ranking)
    while True:
        yield from islice(replaced, 1)
        for _ in range(2):
            yield replacement.wide.trial(split.redrawn(best.theta, ranking, replacement.wide.scaling, rng))
