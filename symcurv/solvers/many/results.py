"""The rows that batches leave for `Fits`, from which a set's own `Fit` is made when it is asked for."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from symcurv.errors import InputError
from symcurv.models import Evaluator, Landscape, Problem
from symcurv.solvers.api import fit
from symcurv.solvers.descents import Descents
from symcurv.solvers.many.reading import Collection, Indices
from symcurv.solvers.many.starts import Starts
from symcurv.solvers.options import Options
from symcurv.solvers.result import Fit
from symcurv.solvers.stops import Ending, Floats, Reason, Stop
from symcurv.solvers.traces import Trace

UNREAD = Ending(Reason.BAD_INPUT)


class Results:
    """A set that is never stored stays invalid."""

    def __init__(
        self,
        problem_of: Callable[..., Problem],
        options: Options,
        data: Collection,
        starts: Starts,
        parameters: tuple[str, ...],
    ) -> None:
        self._problem_of, self._options, self._parameters = problem_of, options, parameters
        self._data, self._starts = data, starts
        self.theta, self.stderr, self._start = np.full((3, data.count, len(parameters)), np.nan)
        self.loss, self._sweeps = np.full(data.count, np.nan), np.zeros(data.count, np.int32)
        self.stop, self._endings = np.empty((2, data.count), object)
        self.stop.fill(Stop.INVALID)
        self._endings.fill(UNREAD)

    def store(self, sets: Indices, descents: Descents, stderr: Floats) -> None:
        self._start[sets], self._sweeps[sets] = descents.start, descents.sweeps
        self.theta[sets], self.stderr[sets], self.loss[sets] = descents.theta, stderr, descents.loss
        self._endings[sets] = descents.endings
        self.stop[sets] = np.frompyfunc(attrgetter("stop"), 1, 1)(descents.endings)

    def fit(self, index: int) -> Fit:
        start, ending = self._start[index].copy(), self._endings[index]
        problem: Landscape
        try:
            problem = self._problem_of(*self._data[index])
            if ending == UNREAD:  # the data are sound, so `fit` will refuse the start and say why
                fit(problem, self._starts[index], max_sweeps=0, restarts=0)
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
