"""A point on a face of the bounds is judged within that face, with the parameters that press on it held."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from symcurv.solvers.diagnosis.neighbourhood import Neighbourhood
from symcurv.solvers.steps.ensemble import Ensemble
from symcurv.solvers.steps.scaling import Scaling
from symcurv.solvers.stops import Ending, Floats, Reason


def pressed(near: Neighbourhood) -> Any:
    """The parameters at a bound from which E visibly rises. One that E only touches there counts as free."""
    if (bounds := near.landscape.bounds) is None:
        return np.zeros(len(near.theta), bool)
    outward = np.where(near.theta == bounds.lower, near.gradient, -near.gradient)
    is_pressed = outward * near.scale > np.nan_to_num(near.noise, posinf=0)
    return bounds.touch(near.theta) & (is_pressed | (bounds.lower == bounds.upper))


@dataclass(frozen=True)
class Restriction:
    near: Neighbourhood
    held: Any

    def explained(self, diagnose: Callable[[Neighbourhood], Ending]) -> Ending:
        near, free = self.near, ~self.held
        if not free.any():
            return Ending(Reason.DEFINITE)
        values = {near.landscape.parameters[i]: near.theta[i] for i in np.flatnonzero(self.held)}
        scaling = Scaling(Ensemble(near.landscape.holding(values)))
        ending = diagnose(replace(near, scaling=scaling, start=near.start[free], theta=near.theta[free]))
        return replace(ending, lower=self._whole(ending.lower), refined=self._whole(ending.refined))

    def _whole(self, point: Floats | None) -> Floats | None:
        if point is None:
            return None
        theta = self.near.theta.copy()
        theta[~self.held] = point
        return theta


def is_hemmed_in(near: Neighbourhood, names: Sequence[str]) -> bool:
    """Whether each of these parameters would meet a bound if it grew."""
    if (bounds := near.landscape.bounds) is None:
        return False
    ahead = np.where(near.theta < 0, bounds.lower, bounds.upper)
    return bool(np.isfinite(ahead[np.isin(near.landscape.parameters, names)]).all())


def face_of(near: Neighbourhood) -> Restriction | None:
    return Restriction(near, held) if (held := pressed(near)).any() else None
