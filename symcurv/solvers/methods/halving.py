"""The safeguard of every line search: halve a step until E falls."""

import numpy as np

from symcurv.arithmetic.float64 import norm
from symcurv.solvers.rule import Rule
from symcurv.solvers.stops import Floats

# One call of the loss costs about as much as this many data rows within a call.
CALL_ROWS = 8_192
MOST_HALVINGS_PER_CALL = 16  # those after the first that lowers E are wasted
LONGEST_STEP = 2.0**40  # times 1 + |theta|. Zero curvature asks for an infinite step.


def halve(rule: Rule, theta: Floats, loss: Floats, steps: Floats, falls: Floats) -> tuple[Floats, Floats]:
    """For each row, the first of step, step/2, step/4, ... that lowers E, and E there.

    `falls` is -gradient·step. A row gets the step 0 once that is lost in rounding, or theta no longer
    changes. Only rows that have not yet fallen are evaluated: when they are few, several halvings at a time.
    """
    least = rule.ensemble.least_fall(loss)
    rows = np.flatnonzero((falls > least) & np.isfinite(steps @ np.ones(steps.shape[1])))
    taken, reached, factors = np.zeros(len(loss)), loss.copy(), np.ones(1)
    while len(rows):
        origin = theta.take(rows, axis=0)[:, None]
        tried = steps.take(rows, axis=0)[:, None]
        points = origin + (tried if factors[0] == 1 else tried * factors[:, None])
        values = rule.ev.loss(points)
        lower = (values < loss[rows, None]) & (values > -np.inf)
        first = lower.argmax(axis=1)
        fell = lower[np.arange(len(rows)), first]
        first, done = first[fell], rows[fell]
        taken[done], reached[done] = factors[first], values[fell, first]
        if len(done) == len(rows):
            break
        rows, moving = rows[~fell], (points[~fell, -1] != origin[~fell, 0]).any(axis=1)
        rows = rows[moving & (falls[rows] * factors[-1] > 2 * least[rows])]
        count = min(CALL_ROWS // (rule.ensemble.rows * len(rows) + 1) + 1, MOST_HALVINGS_PER_CALL)
        factors = factors[-1] * 0.5 ** np.arange(1, count + 1)
    return np.where(taken[:, None] > 0, taken[:, None] * steps, 0.0), reached


def longest_step(theta: Floats) -> Floats:
    return np.asarray(LONGEST_STEP * (1 + norm(theta)))
