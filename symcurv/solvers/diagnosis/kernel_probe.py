"""Ways down that the Hessian does not show, at a point where it is singular.

The probe. Along θ + tu + t²v with u in the kernel, E changes by ∇³E[u, u, u]t³/6 + O(t⁴), and the quartic
coefficient is least for v = -H⁺∇³E[u, u, ·]/2. Straight lines are not enough: all of them rise from the
origin of Peano's surface. The kernel's axes and random mixtures of them are tried, in both directions. The
curves that rise least then sink to the valley's floor, by Newton's steps across it, which adds higher orders.

The slide. Where two terms overlap, their amplitudes can trade with no change in E, and whether the terms gain
by parting depends on the amplitudes' signs (Mizutani and Dreyfus, Theorem 5). So the point slides to each
pattern of signs, and looks for a way down from there.
"""

from collections.abc import Iterator

import numpy as np

from symcurv.arithmetic.float64 import norm
from symcurv.models import Problem
from symcurv.models.structure import amplitudes
from symcurv.solvers.diagnosis.neighbourhood import Neighbourhood
from symcurv.solvers.steps.linear_algebra import finite
from symcurv.solvers.steps.qr import reduced
from symcurv.solvers.stops import Floats

KERNEL = 1e-10  # of the largest curvature: H⁺ then keeps six digits
FEEBLE = 1e-3  # in scales: the distance within which the cubic term overtakes the quadratic
LOW_RIDGE = 1e3  # rounding errors of E. A run stops within a few of an inflection.
MOST_MIXTURES = 48  # directions in a round, which bounds its cost
MOST_SUNK, SINKING_STEPS = 4, 3  # each step gains at least one order in t
DIFFERENCE = 1e-8  # in scales. It leaves half the digits, and is short even where a scale is an offset
TIMES = np.outer([1, -1], 2.0 ** -np.array([1, 2, 3, 5, 7, 10, 14, 18, 22])).ravel()  # in scales, down to √ε
JUDGED = 2  # the time at which directions are compared
SPREADS = (0.6, 0.4, 0.25, 0.15, 0.1, 0.05)  # of each round of directions about the best of the last
SMALL = 40  # parameters. A larger problem gets one round.
OVERLAPPING = 1e-7  # the least singular value of the amplitudes' unit columns


def probe(near: Neighbourhood) -> Floats | None:
    """A lower point along the Hessian's kernel, if there is a kernel and one is found."""
    flat, inverse = _kernel(near)
    if not len(flat):
        return None
    rng = np.random.default_rng(near.seed)
    count = 0 if len(flat) == 1 else min(4 * len(flat) ** 2, MOST_MIXTURES)
    mixtures = np.concatenate([np.eye(len(flat))[:MOST_MIXTURES], rng.normal(size=(count, len(flat)))])
    for spread in SPREADS if count and len(near.theta) <= SMALL else SPREADS[:1]:
        mixtures /= norm(mixtures)[:, None]
        points = _curves(near, mixtures @ flat, inverse)
        if (lower := near.lowest_of(points)) is not None:
            return lower
        # The directions that lead down can form a narrow cone, which lies beside those that rise least.
        order = np.argsort(near.ev.loss(points[JUDGED]))
        best = mixtures[order[: count // 4]].repeat(4, axis=0)
        mixtures = best + spread / len(flat) ** 0.5 * rng.normal(size=best.shape)
    points = points[:, order[:MOST_SUNK]]
    for _ in range(SINKING_STEPS):
        points = points - finite(near.ev.gradient(points)) @ inverse
    return near.lowest_of(points)


def _kernel(near: Neighbourhood) -> tuple[Floats, Floats]:
    """Rows of length 1 in scales, along which the quadratic model says little or nothing; and H⁺."""
    assert near.hessian is not None
    values, columns = np.linalg.eigh(finite(near.hessian * near.scale * near.scale[:, None]))
    axes = columns.T * near.scale
    flat = values < max(KERNEL * values[-1], 2 * near.noise)
    # A run towards the inflection of a³ stops just short of it. Far from the origin a scale is long, so that
    # axis need not be the lowest, and is known by the height of the ridge between here and the way down.
    # One line that climbs that high on every axis at once shows whether there may be any.
    ridge = LOW_RIDGE * near.noise
    line = np.sqrt(2 * ridge / values[~flat]) * np.linspace(1, 2, len(flat))[~flat] @ axes[~flat]
    _, _, quadratic, cubic, quartic = near.ev.series([near.theta, np.array([axes[0], line])], 4)
    flat[0] |= quadratic[0] < FEEBLE * max(abs(cubic[0]), FEEBLE * abs(quartic[0]))
    if not abs(cubic[1]) < ridge / 10:
        _, _, quadratic, cubic = near.ev.series([near.theta, axes[:MOST_MIXTURES]], 3)
        flat[:MOST_MIXTURES] |= quadratic * (quadratic / cubic) ** 2 < ridge
    return axes[flat], axes[~flat].T / values[~flat] @ axes[~flat]


def _curves(near: Neighbourhood, u: Floats, inverse: Floats) -> Floats:
    """θ + tu + t²v, as (times, directions, n)."""
    ahead, behind = near.ev.hvp(near.theta + DIFFERENCE * np.array([u, -u]), np.array([u, u]))
    v = -finite(ahead - behind) / DIFFERENCE @ inverse / 4
    t = TIMES[:, None, None]
    return np.asarray(near.theta + t * u + t * t * v)


def slides(near: Neighbourhood) -> Iterator[Floats]:
    """Points with the same E: between and beyond those at which an amplitude vanishes.

    And that at which nodes that are switched off have no bias, where a sigmoid responds the most.
    """
    problem = near.landscape
    if near.theta[near.idle.dead_biases].any():
        yield np.where(near.idle.dead_biases, 0.0, near.theta)
    chosen = amplitudes(problem.model) if isinstance(problem, Problem) and problem.is_sum_of_squares else []
    if len(chosen) < 2:
        return
    columns = reduced(near.ev, near.theta)[0][:, chosen]
    lengths = norm(columns.T)
    _, singular, axes = np.linalg.svd(finite(columns / lengths), full_matrices=False)
    for axis in axes[singular < OVERLAPPING]:
        trade = np.zeros(len(near.theta))
        trade[chosen] = finite(np.where(np.abs(axis) > OVERLAPPING**0.5, axis, 0.0) / lengths)
        zeros = np.unique(-near.theta[trade != 0] / trade[trade != 0])
        if len(zeros) > 1:
            span = zeros[-1] - zeros[0]
            for t in (zeros[0] - span, *(zeros[:-1] + zeros[1:]) / 2, zeros[-1] + span):
                yield near.theta + t * trade
