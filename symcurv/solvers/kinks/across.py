"""Lower minima beyond the nearest kinks.

As a breakpoint passes a row, E has a kink, which is a ridge as often as a crease. So E may have a minimum
between any two rows. Each parameter in turn is put into the gaps between its kinks: all the near ones, and
fewer further out. Short descents start from the nearest gaps, and from those where E is least.
"""

import numpy as np

from symcurv.models import switches
from symcurv.solvers import loop
from symcurv.solvers.descents import Descents
from symcurv.solvers.diagnosis.neighbourhood import Neighbourhood
from symcurv.solvers.methods.short_descents import SEARCH_SWEEPS, Race, ShortDescent
from symcurv.solvers.options import Options
from symcurv.solvers.stops import Floats

GAPS = 48  # on each side
NEAREST, BEST = 2, 8  # gaps from which to descend: on each side, and of all


def across_kinks(near: Neighbourhood) -> Floats | None:
    """A point with a lower E, if one is found."""
    race = Race(near.scaling.ensemble, Options(max_sweeps=SEARCH_SWEEPS))
    searched = np.arange(len(near.theta))[race.approximation.searched]
    starts = np.vstack([near.theta[None][:0], *(_starts(race, near, axis) for axis in searched)])
    race.entrants = len(starts)
    if not len(starts):
        return None
    loop.run(race, found := Descents.at(starts, None), np.arange(len(starts)))
    return near.lowest_of(found.theta)


def _starts(short: ShortDescent, near: Neighbourhood, axis: int) -> Floats:
    offsets, points, is_near = switches.crossings(near.landscape, near.theta, axis, near.scale[axis]), [], []
    for side in (1, -1):
        ahead = np.unique(side * offsets[side * offsets > -switches.NUDGE * near.scale[axis]])
        ends = np.append(ahead, 2 * ahead[-1:]) if len(ahead) == 1 else ahead
        for rank in {*map(round, np.geomspace(1, len(ends) - 1, GAPS))} if len(ends) else ():
            points.append(near.theta.copy())
            points[-1][axis] += side * (ends[rank - 1] + ends[rank]) / 2
            is_near.append(rank <= NEAREST)
    if not points:
        return near.theta[None][:0]
    starts, losses = short.promise(near.within_bounds(np.array(points)), np.zeros(len(points), int))
    return starts[(np.array(is_near) | (losses.argsort().argsort() < BEST)) & (losses < np.inf)]  # type: ignore[no-any-return]
