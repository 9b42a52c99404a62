"""`fit_many`: each batch of data sets descends as one, and leaves a row in the results for each."""

from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from symcurv.errors import InputError
from symcurv.models import Evaluator, Landscape, Model, Problem
from symcurv.models.losses import read_loss
from symcurv.solvers.api import fit
from symcurv.solvers.descents import Descents
from symcurv.solvers.inference.errors import standard_errors
from symcurv.solvers.loop import OnFinish
from symcurv.solvers.many.data_sets import DataSets, Padded
from symcurv.solvers.many.fits import Fits
from symcurv.solvers.many.reading import Collection, example_of
from symcurv.solvers.methods.registry import method_for
from symcurv.solvers.options import Options, read_options
from symcurv.solvers.parallel import Progress, Workers
from symcurv.solvers.result import Fit
from symcurv.solvers.starts.restarts import solve
from symcurv.solvers.stops import Ending, Floats, Reason, Stop
from symcurv.solvers.traces import Trace

BATCH_ROWS = 2**18  # in all the sets of a batch, which bounds the working memory
BATCH_SETS = 4096  # by then NumPy's cost per call no longer matters
SEARCHED_SETS = 256  # a search makes some thirty descents of each
PROBLEM_OPTIONS = ("weight_decay", "loss", "bounds", "absolute_sigma")
UNREAD = Ending(Reason.BAD_INPUT)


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
    problem_of = partial(
        Problem, model, **{key: options.pop(key) for key in PROBLEM_OPTIONS if key in options}
    )
    if not isinstance(model, Model):
        raise InputError(f"the model must be a Model, MLP or ProductUnits; got {type(model).__name__}")
    example, checked, workers = example_of(problem_of, model), read_options(options), Workers(jobs, progress)
    method_for(example, checked)
    given = Collection(model, x, ys, sigma, start)
    is_searched = checked.restarts or np.isnan(given.starts(np.zeros(1, int), example)).any()
    batches = given.batches(
        BATCH_ROWS, SEARCHED_SETS if is_searched else BATCH_SETS, example.is_sum_of_squares
    )
    tasks = (((sets, given.padded(sets), given.starts(sets, example)), len(sets)) for sets in batches)
    results = _Results(problem_of, checked, given, example.parameters)
    for _, (sets, descents, stderr) in workers.run(_fit_batch, (problem_of, checked), tasks, given.count):
        results.store(sets, descents, stderr)
    return Fits(example.parameters, results.theta, results.stderr, results.loss, results.stop, results.fit)


def _fit_batch(
    shared: tuple[Any, Options], on_finish: OnFinish, sets: Any, data: Padded, starts: Floats
) -> tuple[Any, Descents, Floats] | tuple[Any, None, None]:
    """The sets that could be fitted, their descents and their standard errors."""
    problem_of, options = shared
    is_usable: Any = (
        np.isfinite(data.y).all(axis=(1, 2)) & np.isfinite(data.x).all(axis=(-2, -1)) & (data.counts > 0)
    )
    is_usable &= ~np.isinf(starts).any(axis=1)
    if data.sigma is not None:
        is_usable &= ((data.sigma > 0) & (data.sigma < np.inf)).all(axis=(1, 2))
    is_usable &= problem_of.args[0].admits(data.x)
    is_usable &= read_loss(problem_of.keywords.get("loss", "squares")).admits(data.y).all(axis=(1, 2))
    if not len(usable := np.flatnonzero(is_usable)):
        return usable, None, None
    ensemble = DataSets(problem_of, data if is_usable.all() else data.rows(usable))
    members, starts, bounds = np.arange(len(usable)), starts[usable], ensemble.landscape.bounds
    is_given = ~np.isnan(starts).any(axis=1)
    is_usable = ~is_given
    if is_given.any():
        is_usable[is_given] = np.isfinite(ensemble.loss(starts[is_given].T, members[is_given]))
    if bounds is not None:
        is_usable &= ~((starts < bounds.lower) | (starts > bounds.upper)).any(axis=1)
    if not is_usable.any():
        return usable[:0], None, None
    method = method_for(ensemble.landscape, options)(ensemble.of(members[is_usable]), options)
    descents = solve(method, starts[is_usable], None)
    return sets[usable[is_usable]], descents, standard_errors(method.ensemble, descents)


class _Results:
    def __init__(
        self, problem_of: Any, options: Options, given: Collection, parameters: tuple[str, ...]
    ) -> None:
        self._problem_of, self._options, self._given, self._parameters = (
            problem_of,
            options,
            given,
            parameters,
        )
        self.theta, self.stderr, self._start = np.full((3, given.count, len(parameters)), np.nan)
        self.loss, self._sweeps = np.full(given.count, np.nan), np.zeros(given.count, np.int32)
        self.stop, self._endings = np.empty((2, given.count), object)
        self.stop.fill(Stop.INVALID)
        self._endings.fill(UNREAD)

    def store(self, sets: Any, descents: Descents | None, stderr: Floats | None) -> None:
        if descents is not None:
            self.theta[sets], self.stderr[sets], self._start[sets] = descents.theta, stderr, descents.start
            self.loss[sets], self._sweeps[sets], self._endings[sets] = (
                descents.loss,
                descents.sweeps,
                descents.endings,
            )
            self.stop[sets] = np.frompyfunc(attrgetter("stop"), 1, 1)(descents.endings)

    def fit(self, index: int) -> Fit:
        start, ending = self._start[index].copy(), self._endings[index]
        problem: Landscape
        try:
            problem = self._problem_of(*self._given.data_of(index))
            if ending == UNREAD:
                fit(problem, self._given.start_of(index), max_sweeps=0, restarts=0)
        except InputError as error:
            problem, ending = _Unusable(self._parameters, str(error)), Ending(Reason.BAD_INPUT, [str(error)])
        theta, loss, sweeps = self.theta[index].copy(), float(self.loss[index]), int(self._sweeps[index])
        trace = partial(_traced_again, problem, start, self._options)
        return Fit(problem, start, theta, loss, ending, sweeps, self._options.method, trace)


def _traced_again(problem: Landscape, start: Floats, options: Options) -> Trace:
    """A million traces would take more memory than all else, so one that is asked for is made again."""
    return fit(problem, start, **vars(replace(options, restarts=0))).trace


class _Unusable(Landscape):
    """It stands for data that no `Problem` would take, and says why when it is used."""

    def __init__(self, parameters: tuple[str, ...], cause: str) -> None:
        super().__init__(parameters)
        self.cause = cause

    def _build(self, arithmetic: object) -> Evaluator:
        raise InputError(self.cause)

    def describe(self) -> dict[str, Any]:
        raise InputError(self.cause)
