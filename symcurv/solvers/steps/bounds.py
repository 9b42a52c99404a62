"""Bounds in a trust-region step: an active set, and a projection.

A parameter at a bound that the gradient presses it against is *held*: its scale is 0, so no step moves it. A
step in the others that would leave the box is either clipped to it, or loses its parts that point out from a
bound and is cut short at the first bound that it meets. The second is always downhill: the parts that it
loses point uphill, since they were not held. Each is shortened to the model's minimum, and the better is
tried.
"""

from typing import Any

import numpy as np

from symcurv.models.bounds import Bounds
from symcurv.solvers.steps.batches import Each, select, some
from symcurv.solvers.steps.linear_algebra import inner, solve_definite, times
from symcurv.solvers.steps.noise import EPSILON
from symcurv.solvers.stops import Floats

PINNED = 2.0**400  # the pivot of a held parameter, beside which its row counts for nothing


def held(bounds: Bounds, theta: Floats, gradient: Floats, searched: Any = slice(None)) -> Any:
    """Which of the searched parameters are held. The gradient is by those alone."""
    is_low, is_high = bounds.lower >= theta.T, bounds.upper <= theta.T
    return (is_low.T[searched] | (gradient < 0.0)) & (is_high.T[searched] | (gradient > 0.0))


def newton_step(
    bounds: Bounds, theta: Floats, gradient: Floats, matrix: Floats
) -> tuple[Floats, Each, Floats]:
    """Its end, its predicted fall, and Cholesky's pivots. Whatever would cross a bound stops there."""
    is_held = held(bounds, theta, gradient)
    back, pivots = _solved(matrix, gradient, is_held)
    ahead = bounds.clip((whole := theta - back).T).T
    if not some(is_cut := ahead != whole):
        return ahead, inner(back, gradient) / 2, pivots
    rest, _ = _solved(matrix, gradient - times(matrix, (theta - ahead) * is_cut), is_held | is_cut)
    back = theta - (ahead := bounds.clip(np.where(is_cut, ahead, theta - rest).T).T)
    return ahead, inner(back, gradient - times(matrix, back) / 2), pivots


def _solved(matrix: Floats, gradient: Floats, is_held: Any) -> tuple[Floats, Floats]:
    if not some(is_held):
        return solve_definite(matrix, gradient)
    np.einsum("ii...->i...", matrix := matrix.copy())[is_held] = PINNED**2
    back, pivots = solve_definite(matrix, np.where(is_held, 0.0, gradient))
    return np.where(is_held, 0.0, back), pivots


def feasible(
    bounds: Bounds, theta: Floats, searched: Any, scale: Floats, model: Any, step: Floats, fall: Each
) -> tuple[Floats, Each]:
    """The step in the box, and its predicted fall. One that is cut ends a rounding error past its bound."""
    points, unit = theta.T, scale * (1 - 8 * EPSILON)
    low, high = (bounds.lower - points).T[searched] / unit, (bounds.upper - points).T[searched] / unit
    clipped = np.fmin(np.fmax(step, low), high)  # a held parameter's room may be 0/0
    if not some(clipped != step):
        return step, fall
    is_blocked, inward = (clipped != step).any(axis=0), np.where(clipped == 0, 0.0, step)
    cut = inward * np.fmin.reduce(np.where(clipped != inward, clipped / inward, 1.0))
    (cut, first), (clipped, second) = _shortened(model, cut), _shortened(model, clipped)
    best = select(first > second, cut, clipped)
    return select(is_blocked, best, step), select(is_blocked, np.maximum(first, second), fall)


def _shortened(model: Any, step: Floats) -> tuple[Floats, Each]:
    """The model's minimum between 0 and the step, along which the fall is t·slope - t²·curvature/2."""
    whole, half = model.fall(step), model.fall(step / 2)
    slope, curvature = 4 * half - whole, 8 * half - 4 * whole
    t = select(curvature > abs(slope), np.maximum(slope / curvature, 0), 1.0)
    return t * step, t * (slope - t * curvature / 2)
