"""Looks for the slope of a saturated unit, which is running off to a step and has no stationary point near.

Its gradient is Σ δ_d φ'(u_d) z_d over the rows d, with inputs z_d. The few rows that are still on the step
have been fitted, so δ_d changes sign there within the neighbourhood, and these terms hide all the others. A
direction that is orthogonal to their inputs removes them exactly, and leaves the next row's term to dominate.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import sympy

from symcurv.arithmetic import Array, Balls
from symcurv.certificates.evidence import Proposition, Refusal, Slope
from symcurv.certificates.search.effort import Effort
from symcurv.certificates.search.elimination import rounded
from symcurv.certificates.verify.balls import identity, midpoints, rough_solve, sign
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood
from symcurv.certificates.verify.slope import slopes_by_rows
from symcurv.models import Network, Problem

FLAT = 0.1  # of a unit's largest φ'. It is saturated if fewer than two rows for each weight exceed that


def saturated(near: VerdictNeighbourhood, effort: Effort) -> Iterator[Proposition]:
    problem, balls = near.problem, Balls(effort.bits)
    if not (isinstance(problem, Problem) and isinstance(problem.model, Network)):
        return
    if not near.may_be_stationary(effort.bits):
        for directions in _past_the_step(problem, problem.model, balls.array(near.theta), balls):
            effort.report("bounding a saturated unit's gradient")
            for direction, slope in zip(directions, slopes_by_rows(near, directions, balls), strict=True):
                if sign(slope):
                    uphill = tuple(rounded(sign(slope) * entry, effort.places) for entry in direction)
                    yield Proposition(near.theta, sympy.S.Zero, effort.bits, Slope(uphill))


def _past_the_step(problem: Problem, network: Network, theta: Array, balls: Balls) -> Iterator[Array]:
    """For each saturated unit, the directions that each move just one of its steepest rows."""
    x = problem.x.rearranged(lambda rows: rows[np.unique(problem.x.rounded, axis=0, return_index=True)[1]])
    signals = network.linear_part(balls, balls.array(x)).expand(theta, 1)
    for weights, inputs, phi in zip(network.positions, signals.inputs, signals.phi, strict=False):
        for incoming, slopes in zip(weights, np.broadcast_to(phi[1], (len(weights), len(x))), strict=True):
            steepness, count = midpoints(abs(slopes)), len(incoming)
            rows = np.argsort(-steepness)
            if len(rows) > count and steepness[rows[: 2 * count][-1]] < FLAT * steepness[rows[0]]:
                directions = balls.full((count, len(theta)), 0)
                with suppress(Refusal):  # their inputs are dependent
                    directions[:, incoming] = rough_solve(inputs[:, rows[:count]], identity(count))
                    yield directions
