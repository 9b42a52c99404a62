"""An ensemble in which each member has a data set of its own."""

from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symcurv.arithmetic import FLOAT64
from symcurv.arithmetic.float64 import norm
from symcurv.models import Evaluator, Problem
from symcurv.models.evaluators import RowBlock
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.steps.ensemble import Ensemble, Weighing
from symcurv.solvers.stops import Floats


class Padded(NamedTuple):
    """Data sets as arrays with a set to a row. A short one repeats its last row, with no weight."""

    counts: NDArray[np.intp]
    x: Floats  # (rows, inputs) if it is shared
    y: Floats  # (sets, rows, outputs), like sigma
    sigma: Floats | None

    def rows(self, sets: Any) -> "Padded":
        x = self.x if self.x.ndim == 2 else self.x[sets]
        return Padded(self.counts[sets], x, self.y[sets], None if self.sigma is None else self.sigma[sets])


class DataSets(Ensemble):
    is_shared = False

    def __init__(self, problem_of: Callable[..., Problem], data: Padded) -> None:
        """`problem_of` takes x, y and sigma."""
        self._problem_of, self._data, self._sets = problem_of, data, np.arange(len(data.y))
        self._problem = self._problem_at(0)
        super().__init__(self._problem)
        self._y, self._counts = data.y.reshape(len(data.y), -1), data.counts * data.y.shape[2]
        self.rows = self._y.shape[1]
        self._weight: Any = None if data.sigma is None else 1 / data.sigma.reshape(self._y.shape)
        is_real = np.arange(self.rows) < self._counts[:, None]
        if not is_real.all():
            self._weight = is_real * (1.0 if self._weight is None else self._weight)
        self._sizes = norm(self._y if self._weight is None else self._y * self._weight)
        self._shared = self._problem.model.bind(FLOAT64, data.x) if data.x.ndim == 2 else None

    def _problem_at(self, index: int) -> Problem:
        count, x, y, sigma = self._data.rows(index)
        return self._problem_of(x[:count], y[:count], None if sigma is None else sigma[:count])

    def alone(self, member: int) -> Ensemble:
        return Ensemble(self._problem_at(self._sets[member]))

    def of(self, members: Each) -> Ensemble:
        other = copy(self)
        other._sets = self._sets[members]
        return other

    def as_squares(self, weigh: Weighing) -> Ensemble:
        y, sigma = weigh(self._data.y, self._data.sigma)
        data = self._data._replace(y=y, sigma=sigma)
        return DataSets(partial(self._problem_of, loss="squares"), data).of(self._sets)

    def evaluator(self, members: Each) -> Evaluator:
        sets = self._sets[members]
        rows = self._data.counts[sets].max()  # neighbours are alike in length, so little padding is left
        model = self._shared or self._problem.model.bind(FLOAT64, self._data.x.take(sets, axis=0)[:, :rows])
        values = slice(rows * self._data.y.shape[2])
        weight = None if self._weight is None else self._weight.take(sets, axis=0)[:, values]
        block = RowBlock(model, self._y.take(sets, axis=0)[:, values], weight)
        return self._problem.evaluator(FLOAT64).on_block(block)

    def data_size(self, members: Each) -> Each:
        return self._sizes[self._sets[members]]

    def row_counts(self, members: Each) -> Each:
        return self._counts[self._sets[members]]

    def inputs(self, members: Each) -> Floats:
        return self._data.x if self._data.x.ndim == 2 else self._data.x.take(self._sets[members], axis=0)

    def output_size(self, members: Each) -> Each:
        return norm(self._y[self._sets[members]]) / self.rows**0.5
