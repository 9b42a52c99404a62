"""Fits that are as good as a search's best, and no mere rewriting of it."""

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.solvers import loop
from symcurv.solvers.methods.auto import Auto
from symcurv.solvers.options import Options
from symcurv.solvers.result import Fit
from symcurv.solvers.starts.equivalents import SAME_LOSS, distances, preferred
from symcurv.solvers.steps.ensemble import Ensemble
from symcurv.solvers.stops import Floats, Reason
from symcurv.solvers.traces import History

APART = 0.02  # the relative distance in some parameter, beyond which two points are different fits
MOST_RIVALS = 3  # as many as a message can name


def rivals(options: Options, points: list[Floats], fit: Fit) -> tuple[Fit, ...]:
    """From the points where short descents tied with the fit. A valley of minima is the fit's to report."""
    if not points or fit.ending.reason not in (Reason.DEFINITE, Reason.EXACT_FIT) or fit.trade_offs:
        return ()
    ensemble, theta, found = Ensemble(fit.problem), np.vstack(points), [fit]

    def is_new(point: Floats) -> bool:
        return all(
            ((distances(point, other.theta) > APART) & (abs(point - other.theta) > blur)).any()
            for other in found
        )

    with FLOAT64.working():
        method, members = Auto(ensemble, options), np.zeros(len(theta), int)
        blur = 1e-4 * method.scaling.scales(fit.theta) + APART * np.where(fit.stderr < np.inf, fit.stderr, 0)
        slack = SAME_LOSS * abs(fit.loss) + (1e-11 * ensemble.data_size(members)) ** 2
        for point in filter(is_new, preferred(ensemble, theta, np.tile(fit.theta, (len(theta), 1)), members)):
            other = loop.descend(method, point[None], History(options)).fit(0, fit.problem, fit.method)
            if other.stop == fit.stop and other.loss <= fit.loss + slack and is_new(other.theta):
                found.append(other)
            if len(found) > MOST_RIVALS:
                break
    return tuple(found[1:])
