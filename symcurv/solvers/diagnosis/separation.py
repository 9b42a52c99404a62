"""Classes that a model separates. A row's cross-entropy is positive, and falls to 0 only as its logits grow.

Where that has happened to every row that some direction acts on, E is level along it, though the logits are
not. It shows as information that is lost, against what the same J would give if no row were certain.
"""

import numpy as np

from symcurv.arithmetic.float64 import norm
from symcurv.models import Landscape, Problem
from symcurv.solvers.diagnosis.neighbourhood import Neighbourhood
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.steps.information import weighted
from symcurv.solvers.steps.linear_algebra import finite
from symcurv.solvers.steps.noise import EPSILON
from symcurv.solvers.steps.qr import reduced
from symcurv.solvers.stops import Ending, Reason

CERTAIN = 1e-12  # a probability: four digits above where a descent gives up
REDUNDANT = 1e-7  # a singular value of J with unit columns, whose inverse would magnify rounding to 1e-9


def is_separated(landscape: Landscape, loss: Each) -> Each:
    """Whether every row is certain of its class, to rounding."""
    return (loss < EPSILON) & landscape.is_classifier


def partly_separated(near: Neighbourhood) -> Ending | None:
    problem, theta = near.landscape, near.theta
    assert isinstance(problem, Problem)
    logits, mean = problem.model(problem.x, theta), problem.loss_function.mean
    if not mean(logits if problem.model.outputs > 1 else -np.abs(logits)).min() < CERTAIN:
        return None
    free = np.flatnonzero([decay == 0 for decay in problem.decays])
    if not len(free):
        return None
    kept, whole = (reduced(weighted(near.ev, at), theta, free)[0] for at in (theta, None))
    units = norm(whole.T)
    _, sizes, axes = np.linalg.svd(finite(whole / units))
    moves = finite(axes / sizes[:, None] / units)[sizes > REDUNDANT]  # each changes the logits by 1
    _, shares, turned = np.linalg.svd(kept @ moves.T, full_matrices=False)
    if not len(lost := turned[shares**2 < CERTAIN] @ moves):
        return None
    parts = np.zeros(len(theta))
    parts[free] = norm((lost * units).T)
    adrift = [problem.parameters[i] for i in np.flatnonzero(parts > CERTAIN**0.25 * parts.max())]
    may_meet_bound = problem.bounds is not None and not problem.bounds.exact.keys().isdisjoint(adrift)
    return Ending(
        Reason.LEVEL_VALLEY if may_meet_bound else Reason.PARTLY_SEPARATED, near.names(parts), adrift=adrift
    )
