"""One batch of data sets: those that can be fitted descend as one."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from symcurv.arithmetic import Numbers
from symcurv.models import Problem
from symcurv.models.row_checks import doubtful_rows, refusal
from symcurv.solvers.descents import Descents
from symcurv.solvers.inference.errors import standard_errors
from symcurv.solvers.loop import OnFinish
from symcurv.solvers.many.data_sets import DataSets, Padded
from symcurv.solvers.many.reading import Indices
from symcurv.solvers.many.starts import UNUSABLE
from symcurv.solvers.methods.registry import for_rows
from symcurv.solvers.options import Options
from symcurv.solvers.rule import Method
from symcurv.solvers.stages import solve
from symcurv.solvers.stops import Floats
from symcurv.solvers.traces import History


class SharedSetup(NamedTuple):
    """What all batches share."""

    problem_of: Callable[..., Problem]  # from x, y and sigma
    example: Problem
    options: Options


class Fitted(NamedTuple):
    """The sets of a batch that could be fitted, with a row for each."""

    sets: Indices
    descents: Descents
    stderr: Floats


def fit_batch(
    setting: SharedSetup,
    on_finish: OnFinish,
    kind: type[Method],
    sets: Indices,
    data: Padded,
    starts: Floats,
    history: History | None,
) -> Fitted | None:
    if not (is_sound := _is_sound(setting.example, data, starts)).all():
        sets, data, starts = sets[is_sound], data.rows(is_sound), starts[is_sound]
    if not len(sets):
        return None
    ensemble = DataSets(setting.problem_of, data)
    if not len(members := np.flatnonzero(_can_start(ensemble, starts))):
        return None
    method = for_rows(kind, ensemble.landscape)(ensemble.of(members), setting.options)
    descents = solve(method, starts[members], history)
    return Fitted(sets[members], descents, standard_errors(method.ensemble, descents))


def _is_sound(example: Problem, data: Padded, starts: Floats) -> Any:
    """For each set, whether `Problem` would take its data, and its start was read and is within bounds."""
    is_sound = (data.counts > 0) & (starts != UNUSABLE).all(axis=1)
    is_sound &= np.isfinite(data.x).all(axis=(-2, -1)) & example.model.admits(data.x)
    is_sound &= (np.isfinite(data.y) & example.loss_function.admits(data.y)).all(axis=(1, 2))
    if data.sigma is not None:
        is_sound &= ((data.sigma > 0) & (data.sigma < np.inf)).all(axis=(1, 2))
    if (bounds := example.bounds) is not None:
        is_sound &= ~((starts < bounds.lower) | (starts > bounds.upper)).any(axis=1)
    if data.x.ndim > 2:  # inputs that all share have been checked
        for i in np.flatnonzero(is_sound & doubtful_rows(example.model, data.x).any(axis=1)):
            is_sound[i] = not refusal(example.model, Numbers(data.x[i]))
    return is_sound


def _can_start(ensemble: DataSets, starts: Floats) -> Any:
    """Whether E is finite at each start, or the start is still to be guessed."""
    can_start: Any = np.isnan(starts).any(axis=1)
    if len(given := np.flatnonzero(~can_start)):
        can_start[given] = np.isfinite(ensemble.loss(starts[given].T, given))
    return can_start
