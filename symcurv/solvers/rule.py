"""The contract between the loop and a method."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from symcurv.arithmetic import FLOAT64
from symcurv.solvers.descents import Descents
from symcurv.solvers.diagnosis.classify import at_sweep_limit, classify
from symcurv.solvers.diagnosis.neighbourhood import Neighbourhood
from symcurv.solvers.options import Options
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.steps.ensemble import Ensemble
from symcurv.solvers.steps.linear_algebra import finite
from symcurv.solvers.steps.scaling import Scaling
from symcurv.solvers.stops import Ending, Floats

Finished = NDArray[np.bool_]
"""The rows of a batch that end with this sweep."""


class Method(ABC):
    """What the loop runs: a state for a batch of starts, and how it advances.

    A state has `member`, `theta`, `loss`, `gradient`, `has_moved` and `is_finished`, and `rows(kept)`.
    """

    needs_squares: ClassVar[bool] = False
    honours_bounds: ClassVar[bool] = False
    dense: ClassVar[bool] = True  # forms n-by-n arrays
    default_sweeps: ClassVar[int] = 5_000
    vectorised: bool = True  # a sweep of many starts costs less than as many sweeps of one

    def __init__(self, ensemble: Ensemble, options: Options) -> None:
        self.ensemble, self.options, self.landscape = ensemble, options, ensemble.landscape
        self.most_sweeps = self.default_sweeps if options.max_sweeps is None else options.max_sweeps

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling(self.ensemble)

    def on(self, ensemble: Ensemble) -> Self:
        return self if ensemble is self.ensemble else type(self)(ensemble, self.options)

    @abstractmethod
    def begin(self, theta: Floats, members: Each) -> Any:
        """The state at these starts, one to a row."""

    @abstractmethod
    def advance(self, state: Any, count: int) -> Any:
        """The state after its `count`-th step."""

    def finish(self, state: Any, descents: Descents) -> None:
        """Records where the members of the state have ended."""
        descents.theta[state.member], descents.loss[state.member] = state.theta, state.loss

    def explain(self, descents: Descents, member: int) -> Ending:
        """Why one member ended, if `finish` could not say."""
        near = self.neighbourhood(descents.start[member], descents.theta[member])
        return at_sweep_limit(near) if descents.sweeps[member] >= self.most_sweeps else classify(near)

    def neighbourhood(self, start: Floats, theta: Floats) -> Neighbourhood:
        return Neighbourhood(self.scaling, start, theta.copy(), self.dense, self.options.seed)


@dataclass(slots=True)
class Batch:
    """The starts that are still descending, one per row of every array.

    `memory` holds whatever else a rule keeps for each start.
    """

    member: NDArray[np.intp]
    theta: Floats
    loss: Floats
    gradient: Floats
    is_finished: Finished
    memory: dict[str, NDArray[Any]] = field(default_factory=dict)

    @property
    def has_moved(self) -> NDArray[np.bool_]:
        return ~self.is_finished

    def rows(self, kept: NDArray[np.bool_]) -> "Batch":
        memory = {name: values[kept] for name, values in self.memory.items()}
        points = self.theta[kept], self.loss[kept], self.gradient[kept]
        return Batch(self.member[kept], *points, self.is_finished[kept], memory)


class Rule(Method):
    """A method that says where a batch of points on one landscape moves in a sweep."""

    def __init__(self, ensemble: Ensemble, options: Options) -> None:
        super().__init__(ensemble, options)
        self.ev = self.landscape.evaluator(FLOAT64)
        self.vectorised = self.vectorised and ensemble.is_shared

    def begin(self, theta: Floats, members: Each) -> Batch:
        batch = Batch(members, theta, self.ev.loss(theta), np.empty_like(theta), members < 0)
        self.differentiate(batch)
        return batch

    def advance(self, state: Batch, count: int) -> Batch:
        state.is_finished = self.sweep(state)
        return state

    @abstractmethod
    def sweep(self, batch: Batch) -> Finished:
        """Ends by calling `move`. The history keeps the old arrays: replace them, do not write into them."""

    def differentiate(self, batch: Batch) -> None:
        """Stores the derivatives that the next sweep needs."""
        batch.gradient = self.ev.gradient(batch.theta)

    def move(self, batch: Batch, theta: Floats, loss: Floats) -> Finished:
        """Goes to points whose loss is known. A start whose loss has not fallen stays, and is finished."""
        fell = loss < batch.loss
        if not fell.all():
            theta, loss = np.where(fell[:, None], theta, batch.theta), np.where(fell, loss, batch.loss)
        batch.theta, batch.loss = theta, loss
        if fell.any():
            self.differentiate(batch)
        return ~fell


class HessianRule(Rule):
    """A rule that keeps each start's Hessian in `memory["hessian"]`."""

    def differentiate(self, batch: Batch) -> None:
        _, batch.gradient, hessian = self.ev.derivatives(batch.theta)
        batch.memory["hessian"] = finite(hessian)
