"""The front door: `fit` and `multistart` check their input and hand it to the loop."""

from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.errors import InputError
from symcurv.models import Landscape
from symcurv.parallel import Progress, Workers
from symcurv.solvers.descents import Descents
from symcurv.solvers.loop import OnFinish
from symcurv.solvers.methods.registry import method_for
from symcurv.solvers.options import Options, read_options
from symcurv.solvers.result import Fit
from symcurv.solvers.rule import Method
from symcurv.solvers.stages import solve
from symcurv.solvers.starts.reading import open_start, read_start, read_starts
from symcurv.solvers.steps.ensemble import Ensemble
from symcurv.solvers.stops import Floats, Stop
from symcurv.solvers.traces import History

GROUP_WORK = 10**6  # rows × parameters² of a group of starts: by then NumPy's cost per call no longer matters
LARGEST_GROUP = 64  # starts, so that a few hundred still spread over several workers
UNBATCHED_GROUPS = 32  # enough to balance, few enough that sending them costs little


def fit(
    problem: Landscape,
    start: Any = None,
    method: str = "auto",
    order: int = 2,
    restarts: int | None = None,
    seed: int = 0,
    max_sweeps: int | None = None,
    *,
    taylor_steps: int = 1,
    gradient_tolerance: float = 0.0,
    path: bool = False,
    spectrum_every: int | None = None,
) -> Fit:
    """Descend from `start`, a sequence or a mapping from names. Values left out are guessed from the data.

    `restarts` more descents search for a lower minimum, from guesses that `seed` draws. By default `auto`
    searches only when the start is incomplete or the run ends on a plateau.
    `order` (2 or 3) and `taylor_steps` (per direction) shape the line search of evd1-3, bp, cd and bpq.
    A run ends when E can fall no further, or every gradient entry is below `gradient_tolerance`.
    `path` adds theta to the trace, and `spectrum_every=k` the Hessian's extremes at every k-th sweep.
    """
    options = Options(
        method, order, restarts, seed, max_sweeps, taylor_steps, gradient_tolerance, path, spectrum_every
    )
    kind = method_for(problem, options)
    problem.require_values()
    theta = read_start(problem, start) if (partial := open_start(problem, start)) is None else partial
    if problem.groups:
        return _fit_with_levels(problem, kind, theta, options)
    return _solved(problem, kind, theta, options)


def _solved(problem: Landscape, kind: type[Method], theta: Floats, options: Options) -> Fit:
    descents = FLOAT64.run(solve, kind(Ensemble(problem), options), theta[None], History(options))
    found: Fit = descents.fit(0, problem, options.method)
    if found.stop == Stop.INVALID:
        raise InputError(found.ending.names[0])
    return found


def _fit_with_levels(problem: Landscape, kind: type[Method], theta: Floats, options: Options) -> Fit:
    """Its search goes level by level, and takes the place of the usual one."""
    from symcurv.solvers.groups.starts import grouped_start  # which calls `fit`

    search = None
    if options.restarts or np.isnan(theta).any():
        theta, search = FLOAT64.run(grouped_start, problem, theta, options)
    found = _solved(problem, kind, read_start(problem, theta), replace(options, restarts=0))
    return replace(found, ending=replace(found.ending, search=search))


def multistart(
    problem: Landscape, starts: Any, jobs: int | None = 1, *, progress: Progress | None = None, **options: Any
) -> list[Fit]:
    """A fit from each start, in order, with `fit`'s options. The results do not depend on `jobs`.

    `jobs` counts joblib workers: -1 is one for each core, and None leaves it to `joblib.parallel_config`.
    `progress(finished, total)` is called as starts finish.
    """
    checked = read_options(options)
    kind, workers = method_for(problem, checked), Workers(jobs, progress)
    problem.require_values()
    points = read_starts(problem, starts)
    if problem.groups and checked.restarts:
        raise InputError("a model with levels is searched by `fit`; give multistart no restarts")
    checked = replace(checked, restarts=0) if problem.groups else checked
    method = kind(Ensemble(problem), checked)
    groups = np.array_split(points, _group_count(method, len(points)))
    tasks = (((kind, checked, group), len(group)) for group in groups)
    done = dict(workers.run(_descend_group, problem, tasks, len(points)))
    return [
        done[number].fit(row, problem, checked.method)
        for number, group in enumerate(groups)
        for row in range(len(group))
    ]


def _group_count(method: Method, starts: int) -> int:
    if not method.vectorised or method.options.restarts:
        return min(starts, UNBATCHED_GROUPS)
    size = min(max(GROUP_WORK // (method.ensemble.rows * method.scaling.size**2), 1), LARGEST_GROUP)
    return min(starts, 2 * ceil(starts / (2 * size)))  # even, so that two workers get equal shares


def _descend_group(
    problem: Landscape, on_finish: OnFinish, kind: type[Method], options: Options, starts: Floats
) -> Descents:
    return solve(kind(Ensemble(problem), options), np.array(starts), History(options), on_finish)
