"""`fit_many`: it checks its input, and chooses how many data sets descend together."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from symcurv.errors import InputError
from symcurv.models import Model, Problem
from symcurv.models.groups import GroupedModel
from symcurv.parallel import Progress, Workers
from symcurv.solvers.many.batch import SharedSetup
from symcurv.solvers.many.fits import Fits
from symcurv.solvers.many.reading import Collection
from symcurv.solvers.many.results import Results
from symcurv.solvers.many.starts import starts_for
from symcurv.solvers.methods.registry import method_for
from symcurv.solvers.options import read_options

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
    kind, data = method_for(example, checked), Collection(example, x, ys, sigma)
    starts = starts_for(start, example, data.count)
    most_sets = SEARCHED_SETS if checked.restarts or starts.has_guesses else BATCH_SETS
    batches = partial(data.batches, BATCH_ROWS, most_sets, may_pad=example.is_sum_of_squares)
    results = Results(SharedSetup(problem_of, example, checked), kind, data, starts, batches)
    results.fill(workers)
    return Fits(example.parameters, results.theta, results.stderr, results.loss, results.stop, results.fit)


def _example(problem_of: Callable[..., Problem], model: Model) -> Problem:
    """A problem with the model and options of every set, on which they can be checked once."""
    return problem_of(np.ones((1, len(model.inputs))), np.eye(1, model.outputs), None)
