"""Runs the batches and keeps a row for each set, from which its own `Fit` is made when it is asked for."""

from collections.abc import Callable, Iterator
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from symcurv.errors import InputError
from symcurv.models import Evaluator, Landscape
from symcurv.parallel import Task, Workers
from symcurv.solvers.api import fit
from symcurv.solvers.descents import Descents
from symcurv.solvers.many.batch import Fitted, SharedSetup, fit_batch
from symcurv.solvers.many.reading import Collection, Indices
from symcurv.solvers.many.starts import Starts
from symcurv.solvers.result import Fit
from symcurv.solvers.rule import Method
from symcurv.solvers.stops import Ending, Floats, Reason, Stop
from symcurv.solvers.traces import History, Trace

UNREAD = Ending(Reason.BAD_INPUT)


class Results:
    """A set that is never stored stays invalid."""

    def __init__(
        self,
        setting: SharedSetup,
        kind: type[Method],
        data: Collection,
        starts: Starts,
        batches: Callable[[], Iterator[Indices]],
    ) -> None:
        self._setting, self._kind, self._parameters = setting, kind, setting.example.parameters
        self._data, self._starts, self._batches = data, starts, batches
        self._traced: Fitted | None = None
        self.theta, self.stderr, self._start = np.full((3, data.count, len(self._parameters)), np.nan)
        self.loss, self._sweeps = np.full(data.count, np.nan), np.zeros(data.count, np.int32)
        self.stop, self._endings = np.empty((2, data.count), object)
        self.stop.fill(Stop.INVALID)
        self._endings.fill(UNREAD)

    def fill(self, workers: Workers) -> None:
        tasks = (self._task(sets, None) for sets in self._batches())
        for _, fitted in workers.run(fit_batch, self._setting, tasks, self._data.count):
            if fitted is not None:
                self._store(*fitted)

    def _task(self, sets: Indices, history: History | None) -> Task:
        return (self._kind, sets, self._data.padded(sets), self._starts.floats(sets), history), len(sets)

    def _store(self, sets: Indices, descents: Descents, stderr: Floats) -> None:
        self._start[sets], self._sweeps[sets] = descents.start, descents.sweeps
        self.theta[sets], self.stderr[sets], self.loss[sets] = descents.theta, stderr, descents.loss
        self._endings[sets] = descents.endings
        self.stop[sets] = np.frompyfunc(attrgetter("stop"), 1, 1)(descents.endings)

    def fit(self, index: int) -> Fit:
        start, ending = self._start[index].copy(), self._endings[index]
        problem: Landscape
        try:
            problem = self._setting.problem_of(*self._data[index])
            if ending == UNREAD:  # the data are sound, so `fit` will refuse the start and say why
                fit(problem, self._starts[index], max_sweeps=0, restarts=0)
        except InputError as error:
            problem, ending = _Unusable(self._parameters, str(error)), Ending(Reason.BAD_INPUT, [str(error)])
        theta, loss, sweeps = self.theta[index].copy(), float(self.loss[index]), int(self._sweeps[index])
        trace = partial(self._trace, index, problem, ending)
        return Fit(problem, start, theta, loss, ending, sweeps, self._setting.options.method, trace)

    def _trace(self, index: int, problem: Landscape, ending: Ending) -> Trace:
        """A million traces would outweigh all else. So the set's batch is run again, to the same bits."""
        if ending.stop == Stop.INVALID:
            raise InputError(ending.names[0])
        options, traced = self._setting.options, self._traced
        if traced is None or index not in traced.sets:
            task = self._task(next(sets for sets in self._batches() if index in sets), History(options))
            _, traced = next(Workers(1, None).run(fit_batch, self._setting, [task], task[1]))
            self._traced = traced
        return traced.descents.fit(int(np.argmax(traced.sets == index)), problem, options.method).trace


class _Unusable(Landscape):
    """It stands for data that no `Problem` would take, and says why when it is used."""

    def __init__(self, parameters: tuple[str, ...], cause: str) -> None:
        super().__init__(parameters)
        self.cause = cause

    def _build(self, arithmetic: object) -> Evaluator:
        raise InputError(self.cause)

    def describe(self) -> dict[str, Any]:
        raise InputError(self.cause)
