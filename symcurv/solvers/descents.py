"""Where each descent of a batch began, where it is, and why it ended."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symcurv.models import Landscape
from symcurv.solvers.result import Fit
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.stops import Floats
from symcurv.solvers.traces import History


@dataclass(frozen=True)
class Descents:
    """Every array has a row for each member of the batch."""

    start: Floats
    theta: Floats
    loss: Floats
    sweeps: NDArray[np.intp]
    is_explained: NDArray[np.bool_]
    endings: NDArray[Any]  # an Ending where it is explained
    numbers: NDArray[np.intp]  # in the history
    history: History | None

    @classmethod
    def at(cls, starts: Floats, history: History | None) -> "Descents":
        count = len(starts)
        sweeps, numbers = np.zeros(count, int), history.numbers(count) if history else np.zeros(count, int)
        unexplained = np.zeros(count, bool), np.empty(count, object)
        return cls(starts.copy(), starts.copy(), np.zeros(count), sweeps, *unexplained, numbers, history)

    def advance(self, members: Each, theta: Floats, loss: Each, gradient: Floats) -> None:
        """Counts a sweep for these members."""
        self.sweeps[members] += 1
        if self.history is not None:
            self.history.add(self.numbers[members], theta, loss, gradient)

    def explain(self, members: Each, ending: object) -> None:
        self.is_explained[members], self.endings[members] = True, ending

    def restart(self, members: Each) -> None:
        """These members go back to their starts, with no past."""
        self.theta[members], self.sweeps[members] = self.start[members], 0
        if self.history is not None:
            self.numbers[members] = self.history.numbers(len(members))

    def adopt(self, members: Each, other: "Descents", rows: Each) -> None:
        """These members become those rows of another batch with the same history."""
        for name, array in vars(self).items():
            if name != "history":
                array[members] = getattr(other, name)[rows]

    def fit(self, member: int, landscape: Landscape, method: str) -> Fit:
        assert self.history is not None
        start, theta, loss = self.start[member], self.theta[member], float(self.loss[member])
        trace = partial(self.history.trace, self.numbers[member], landscape, start, theta, loss)
        ending, sweeps = self.endings[member], int(self.sweeps[member])
        return Fit(landscape, start.copy(), theta.copy(), loss, ending, sweeps, method, trace)
