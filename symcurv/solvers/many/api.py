"""`fit_many`: each batch of data sets descends as one, and leaves a row in the results for each."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from symcurv.errors import InputError
from symcurv.models import Model, Problem
from symcurv.models.groups import GroupedModel
from symcurv.solvers.descents import Descents
from symcurv.solvers.inference.errors import standard_errors
from symcurv.solvers.loop import OnFinish
from symcurv.solvers.many.data_sets import DataSets, Padded
from symcurv.solvers.many.fits import Fits
from symcurv.solvers.many.reading import Collection, Indices
from symcurv.solvers.many.results import Results
from symcurv.solvers.many.starts import UNUSABLE, starts_for
from symcurv.solvers.methods.registry import for_rows, method_for
from symcurv.solvers.options import Options, read_options
from symcurv.solvers.parallel import Progress, Workers
from symcurv.solvers.rule import Method
from symcurv.solvers.starts.restarts import solve
from symcurv.solvers.stops import Floats

BATCH_ROWS = 2**18  # in all the sets of a batch, which bounds the working memory
BATCH_SETS = 4096  # by then NumPy's cost per call no longer matters
SEARCHED_SETS = 256  # a search makes some thirty descents of each
PROBLEM_OPTIONS = ("weight_decay", "loss", "bounds", "absolute_sigma")


def fit_many(
    model: Model,
    x: Any,
    ys: Any,
    start: Any = None,
    *,
    sigma: Any = None,
    jobs: int | None = 1,
    progress: Progress | None = None,
    **options: Any,
) -> Fits:
    """One model fitted to each row of `ys`. `x`, `sigma` and `start` are shared, or have an entry for each.

    The options are those of `Problem` and `fit`, and `jobs` and `progress` are as for `multistart`.
    A set that cannot be fitted gets the stop `invalid`, and NaN for its numbers.
    """
    if not isinstance(model, Model):
        raise InputError(f"the model must be a Model, MLP or ProductUnits; got {type(model).__name__}")
    if isinstance(model, GroupedModel):
        raise InputError("a model with levels is fitted to one data set at a time, by `fit`")
    settings = {key: options.pop(key) for key in PROBLEM_OPTIONS if key in options}
    problem_of = partial(Problem, model, **settings)
    example, checked, workers = _example(problem_of, model), read_options(options), Workers(jobs, progress)
    kind, data = method_for(example, checked), Collection(model, x, ys, sigma)
    starts = starts_for(start, example, data.count)
    most_sets = SEARCHED_SETS if checked.restarts or starts.has_guesses else BATCH_SETS
    batches = data.batches(BATCH_ROWS, most_sets, may_pad=example.is_sum_of_squares)
    tasks = (((kind, sets, data.padded(sets), starts.floats(sets)), len(sets)) for sets in batches)
    results = Results(problem_of, checked, data, starts, example.parameters)
    for _, fitted in workers.run(_fit_batch, (problem_of, example, checked), tasks, data.count):
        if fitted is not None:
            results.store(*fitted)
    return Fits(example.parameters, results.theta, results.stderr, results.loss, results.stop, results.fit)


def _example(problem_of: Callable[..., Problem], model: Model) -> Problem:
    """A problem with the model and options of every set, on which they can be checked once."""
    return problem_of(np.ones((1, len(model.inputs))), np.ones((1, model.outputs)), None)


def _fit_batch(
    shared: tuple[Callable[..., Problem], Problem, Options],
    on_finish: OnFinish,
    kind: type[Method],
    sets: Indices,
    data: Padded,
    starts: Floats,
) -> tuple[Indices, Descents, Floats] | None:
    """The sets that could be fitted, their descents and their standard errors."""
    problem_of, example, options = shared
    if not (is_sound := _is_sound(example, data, starts)).all():
        sets, data, starts = sets[is_sound], data.rows(is_sound), starts[is_sound]
    if not len(sets):
        return None
    ensemble = DataSets(problem_of, data)
    if not len(members := np.flatnonzero(_can_start(ensemble, starts))):
        return None
    method = for_rows(kind, ensemble.landscape)(ensemble.of(members), options)
    descents = solve(method, starts[members], None)
    return sets[members], descents, standard_errors(method.ensemble, descents)


def _is_sound(example: Problem, data: Padded, starts: Floats) -> Any:
    """For each set, whether `Problem` would take its data, and its start was read and is within bounds."""
    is_sound = (data.counts > 0) & (starts != UNUSABLE).all(axis=1)
    is_sound &= np.isfinite(data.x).all(axis=(-2, -1)) & example.model.admits(data.x)
    is_sound &= (np.isfinite(data.y) & example.loss_function.admits(data.y)).all(axis=(1, 2))
    if data.sigma is not None:
        is_sound &= ((data.sigma > 0) & (data.sigma < np.inf)).all(axis=(1, 2))
    if (bounds := example.bounds) is not None:
        is_sound &= ~((starts < bounds.lower) | (starts > bounds.upper)).any(axis=1)
    return is_sound


def _can_start(ensemble: DataSets, starts: Floats) -> Any:
    """Whether E is finite at each start, or the start is still to be guessed."""
    can_start: Any = np.isnan(starts).any(axis=1)
    if len(given := np.flatnonzero(~can_start)):
        can_start[given] = np.isfinite(ensemble.loss(starts[given].T, given))
    return can_start
