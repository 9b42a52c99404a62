"""Looking ahead on one landscape: the loss that a point promises, and where a short descent leads."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.models import Landscape, Problem
from symcurv.models.structure import linear_parameters
from symcurv.solvers.guesses import Guesses
from symcurv.solvers.projection import ProjectedSite, Projection
from symcurv.solvers.result import Floats
from symcurv.solvers.rounding import Rounding
from symcurv.solvers.sites import ObjectiveSite, Site
from symcurv.solvers.travel import Travel

TRIAL_SWEEPS = 20
HELPS = 1e-4  # the least relative fall in E that counts as progress
RETREATS = np.array([1 / 2, 1 / 4, 1 / 8, 1 / 32, 1 / 1024])
MOST_RETREATING = 40  # parameters that are tried one at a time


def helps(loss: float, before: float) -> bool:
    return loss < before - HELPS * abs(before)


class Scout:
    """`decay`, one entry for each parameter, takes the place of a problem's own weight decay."""

    def __init__(self, landscape: Landscape, decay: Floats | None = None) -> None:
        self.landscape, self.guesses = landscape, Guesses(landscape)
        self._ev, self._projection = landscape.evaluator(FLOAT64), None
        if isinstance(landscape, Problem):
            linear, size = linear_parameters(landscape.model), Rounding.of(landscape).size
            ev = landscape.least_squares(FLOAT64)
            ev = ev if decay is None else ev.with_decay(decay)
            self._projection = Projection(ev, linear, len(landscape.parameters), size)

    def site(self, theta: Floats) -> Site:
        return (
            ObjectiveSite(self._ev, theta)
            if self._projection is None
            else ProjectedSite(self._projection, theta)
        )

    def promise(self, theta: Floats) -> float:
        return self.site(theta).loss if self._projection is None else self._projection.loss(theta)

    def travel(self, start: Floats, theta: Floats) -> Travel:
        return Travel(self.site, self.guesses, start, theta)

    def trial(self, starts: Iterable[Floats], sweeps: int = TRIAL_SWEEPS) -> Site:
        """The end of a short descent from the most promising start."""
        start = min(starts, key=self.promise)
        travel = self.travel(start, start)
        before = travel.here.loss
        for site in islice(travel, sweeps):
            if not helps(site.loss, before):
                break
            before = site.loss
        return travel.here

    def retreat(self, theta: Floats, loss: float) -> Floats | None:
        """A lower point, reached after one nonlinear parameter, or all, has been drawn back towards 0.

        Far out in a sigmoid's tail the slope is lost in rounding, although E may be lower nearer home.
        """
        if self._projection is None:
            return None
        free = self._projection.order.embedding.T
        chosen = [free.sum(axis=0), *(free if 1 < len(free) <= MOST_RETREATING else [])]
        points = [theta * np.where(mask, factor, 1.0) for mask in chosen for factor in RETREATS]
        sites = (self.trial([point]) for point in sorted(points, key=self.promise)[: min(len(chosen), 2)])
        return next((site.theta for site in sites if helps(site.loss + 100 * site.noise, loss)), None)
