"""Refines theta to a stationary point of a slice, and proposes it with the evidence for its kind."""

from dataclasses import replace

import numpy as np
from flint import arb, ctx

from symcurv.arithmetic import INTERVALS, Arithmetic, Array, Balls
from symcurv.certificates.evidence import Proposition, Refusal, Slice, Vector, require
from symcurv.certificates.search.chord import extreme_directions, refine_in_floats
from symcurv.certificates.search.effort import LEASH, LEFT, Effort, written
from symcurv.certificates.search.elimination import rounded
from symcurv.certificates.verify.balls import block, midpoints, others, plainly_definite, rough_solve
from symcurv.certificates.verify.congruence import eliminate
from symcurv.certificates.verify.coordinates import (
    fold,
    fold_matrix,
    free_coordinates,
    tied,
)
from symcurv.certificates.verify.interpolation import pure_least_squares
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood
from symcurv.certificates.verify.smoothness import smooth_derivatives
from symcurv.intervals import Interval

GAUSS_NEWTON_STEPS = 4
FINAL_STEPS = 16  # enough for thousands of digits, once convergence is quadratic


def refine(near: VerdictNeighbourhood, cut: Slice, effort: Effort) -> Proposition:
    balls = Balls(effort.bits)
    if effort.in_floats:
        point, radius, hessian = refine_in_floats(near, cut, effort)
        require(near.holds(near.offsets(point, balls)), LEFT)
        return Proposition(point, radius, effort.bits, with_directions(cut, hessian, balls))
    if near.may_be_stationary(effort.bits):
        point, hessian = near.theta, near.derivatives(effort.bits)[2]
    else:
        try:
            found, hessian = _iterate(near, cut, effort, gauss_newton=False)
        except Refusal:
            if not pure_least_squares(near.problem):
                raise
            # First steps with JᵀJ reach farther when the residuals are small.
            found, hessian = _iterate(near, cut, effort, gauss_newton=True)
        point = written(near, cut, found, effort.places + 6)
        require(near.holds(near.offsets(point, balls)), LEFT)
    return Proposition(point, effort.radius, effort.bits, with_directions(cut, hessian, balls))


def with_directions(cut: Slice, hessian: Array, balls: Balls) -> Slice:
    """The evidence, with a way up and a way down if the Hessian looks indefinite off the fixed parameters."""
    moving = others(len(hessian), cut.fixed)
    numbers: Arithmetic = INTERVALS if isinstance(hessian, Interval) else balls
    if numbers is INTERVALS:
        up, down = extreme_directions(block(hessian, moving))
    elif plainly_definite(block(hessian, moving)):
        return cut
    else:
        up, down = map(eliminate(block(hessian, moving)).direction, (1, -1))
    if up is None or down is None:
        return cut
    ways = balls.full((2, len(hessian)), 0)
    ways[:, moving] = up, down
    return replace(cut, up=_shortened(ways[0], hessian, numbers), down=_shortened(ways[1], hessian, numbers))


def _shortened(direction: Array, hessian: Array, numbers: Arithmetic) -> Vector:
    """The direction to few digits, if those keep most of its curvature."""
    whole = numbers.array(direction)
    half = (whole @ hessian @ whole) / 2
    for digits in (6, 30, ctx.dps // 2):
        short = tuple(rounded(entry, digits) for entry in direction)
        vector = numbers.array(short)
        if vector @ hessian @ vector / half > 1:
            break
    return short


def _iterate(
    near: VerdictNeighbourhood, cut: Slice, effort: Effort, gauss_newton: bool
) -> tuple[Array, Array]:
    balls, free = Balls(effort.bits), free_coordinates(near.size, cut)
    theta, target = balls.array(near.theta), arb(10) ** -(effort.places + 3) / near.size
    point, previous = tied(theta, cut), arb.pos_inf()
    for count in range(effort.patience + FINAL_STEPS):
        effort.report(f"Newton step {count + 1}")
        at_theta = count == 0 and not cut.ties
        _, gradient, hessian = (
            near.derivatives(balls.bits) if at_theta else smooth_derivatives(near.problem, point, balls)
        )
        rough = gauss_newton and count < GAUSS_NEWTON_STEPS
        matrix = near.problem.least_squares(balls).gauss_newton(point) if rough else hessian
        step = rough_solve(fold_matrix(matrix, cut), fold(gradient, cut)[:, None])[:, 0]
        point[free] = midpoints(point[free] - step)
        point, length = tied(point, cut), max(abs(step))
        require_on_leash(near, point - theta, target)
        if has_converged(length, previous if count and not rough else None, target):
            return point, hessian
        if count >= effort.patience and not length < previous / 4:
            break
        previous = length
    raise Refusal("Newton's method does not converge quadratically: the Hessian is singular or nearly so")


def require_on_leash(near: VerdictNeighbourhood, offsets: Array, noise: arb) -> None:
    require(near.holds(np.where(abs(offsets) < noise, arb(0), offsets) / LEASH), LEFT)


def has_converged(length: arb, previous: arb | None, target: arb) -> bool:
    """Newton's steps shrink quadratically, so the last two predict the next, which saves a pass."""
    return bool(length < target or (previous is not None and length**3 < target * previous**2))
