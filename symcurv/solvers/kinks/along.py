"""A descent along kinks, on which a quadratic model of either side jams.

With every kink rounded off over a width ε, E is smooth, and `auto` can follow the floor of the crease. As ε
shrinks, the minimum moves to E's own along a path that is straight to first order. So each stage starts where
the two before it point, and the last two point at the kink itself. No kink needs to be chosen or released,
however many meet there.
"""

from dataclasses import replace
from math import floor, log10

import numpy as np
import sympy

from symcurv.arithmetic import FLOAT64
from symcurv.models import Landscape, Problem, switches
from symcurv.models.smoothing import rounded
from symcurv.solvers import loop
from symcurv.solvers.descents import Descents
from symcurv.solvers.diagnosis.classify import level_ending
from symcurv.solvers.diagnosis.neighbourhood import Neighbourhood
from symcurv.solvers.methods.auto import Auto
from symcurv.solvers.rule import Method
from symcurv.solvers.starts.equivalents import SAME_LOSS
from symcurv.solvers.steps.ensemble import Ensemble
from symcurv.solvers.stops import Floats, Stop

# Widths, in decades below a switch's size. A wide start passes small creases, but may leave the basin.
WIDE, NARROW, LAST = 2, 5, 8
SHRINKING = 10  # of the width, from one stage to the next
SHARE = 0.8  # of the sweeps that are left, for one stage: the first does most of the work
LEAST_SHARE = 0.15  # of them all, which the later stages get in any case


def along_kinks(method: Method, near: Neighbourhood, sweeps: int) -> tuple[Floats, bool]:
    """The lowest point found in about so many sweeps, and whether the descent was complete."""
    for first in (WIDE, NARROW):
        theta, is_complete = _followed(method, near, first, sweeps)
        if near.ev.loss(theta) <= near.loss + near.tie:
            return theta, is_complete
    return near.theta, is_complete and near.ev.loss(theta) <= near.loss + SAME_LOSS * abs(near.loss)


def _followed(method: Method, near: Neighbourhood, first: int, sweeps: int) -> tuple[Floats, bool]:
    sizes, ends, has_minimum = switches.sizes(near.landscape, near.theta, near.scale), [near.theta], True
    kind, least = type(method) if near.landscape.groups else Auto, max(int(LEAST_SHARE * sweeps), 1)
    for decades in range(first, LAST + 1):
        # Powers of ten, so that like data sets share the compiled formulas.
        widths = {kink: sympy.Integer(10) ** (floor(log10(size)) - decades) for kink, size in sizes.items()}
        ensemble = _restrained(rounded(near.landscape, widths), near, 10.0**-decades)
        share = max(int(SHARE * sweeps), least)
        smooth = kind(ensemble, replace(method.options, max_sweeps=share))
        start = _best(smooth.neighbourhood(near.start, near.theta), ends[-1], _beyond(ends, 1 / SHRINKING))
        loop.run(smooth, stage := Descents.at(start[None], None), np.zeros(1, int))
        sweeps -= int(stage.sweeps[0])
        end = smooth.neighbourhood(near.start, stage.theta[0])
        if not stage.is_explained[0]:
            if decades == first and not near.landscape.is_network:  # whose rescalings would pass for valleys
                has_minimum = level_ending(end).stop == Stop.CONVERGED
            end = _polished(end)
        ends.append(end.theta)
    return _best(near, _beyond(ends, 1 / (SHRINKING - 1)), ends[-1]), has_minimum and stage.sweeps[0] < share


def _restrained(rounded: Landscape, near: Neighbourhood, share: float) -> Ensemble:
    """Rounding makes E slope along a network's rescalings. A decay that fades with the width holds them."""
    if not (isinstance(rounded, Problem) and rounded.is_network) or rounded.has_decay:
        return Ensemble(rounded)
    decay = share * abs(near.loss) / len(near.theta) / near.scale**2
    return Ensemble(rounded, rounded.evaluator(FLOAT64).with_decay(decay))


def _polished(end: Neighbourhood) -> Neighbourhood:
    """`auto` reads a narrow crease's curvature as huge terms, and stops at the rounding error of such."""
    if end.hessian is None or not np.isfinite(end.hessian).all():
        return end
    return replace(end, theta=_best(end, end.theta, end.theta + end.curvature.newton_step(end.gradient)))


def _best(near: Neighbourhood, *points: Floats) -> Floats:
    inside = near.within_bounds(np.array(points))
    return np.asarray(inside[np.nan_to_num(near.ev.loss(inside), nan=np.inf).argmin()])


def _beyond(ends: list[Floats], share: float) -> Floats:
    """The first of the ends is where the descent jammed, which is not on the path."""
    return ends[-1] + share * (ends[-1] - ends[-2]) if len(ends) > 2 else ends[-1]
