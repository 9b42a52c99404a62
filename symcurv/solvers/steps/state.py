"""What the trust-region step reads and writes. Every array has the batch last."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from symcurv.solvers.steps.batches import Each, chosen
from symcurv.solvers.steps.ensemble import Ensemble
from symcurv.solvers.stops import Floats


class Iterate(NamedTuple):
    """A point, and the model there. Its variables are the moves of the searched parameters over `scale`."""

    theta: Floats
    loss: Each
    noise: Each  # the rounding error of the loss
    terms: Each  # the size of the data and of the model's terms
    gradient: Floats  # by the searched parameters
    scale: Floats
    follow: Floats  # the projected parameters fall by this, per unit of each variable
    leverage: Floats  # the lengths of their columns in J
    model: Any  # a Subproblem; for a Newton finish, a Quadratic


class Plan(NamedTuple):
    step: Floats
    length: Each
    fall: Each  # as predicted
    is_unseen: Each  # too small a fall for E to confirm
    is_thorough: Each  # the model to make at its end


class Outlook(NamedTuple):
    """What is to become of a plan."""

    is_spent: Each  # it is not worth trying
    is_unseen: Each  # it is to be taken unless E rises
    is_settled: Each  # it ends at a minimum with a definite Hessian
    is_finished: Each


class State(NamedTuple):
    member: Each
    start: Floats
    floor: Floats  # of the scales
    here: Iterate
    is_thorough: Each  # the model here
    radius: Each
    plan: Plan
    has_moved: Each
    is_finished: Each
    is_settled: Each

    @property
    def theta(self) -> Floats:
        return self.here.theta.T

    @property
    def loss(self) -> Each:
        return self.here.loss

    @property
    def gradient(self) -> Floats:
        return self.here.gradient.T

    def rows(self, kept: Each) -> "State":
        return chosen(self, kept)


class Approximation(ABC):
    """How a method models E. It searches some parameters, and the others follow by projection."""

    searched: Any = slice(None)
    projected: Any = slice(0)
    has_cheap_model = False
    stays_thorough = False  # where E may be 0 or less, its relative fall cannot say when to change back

    def __init__(self, ensemble: Ensemble) -> None:
        self.ensemble, self.bounds = ensemble, ensemble.landscape.bounds

    def unprojected(
        self, theta: Floats, member: Each, loss: Each, gradient: Floats, scale: Floats, model: Any
    ) -> Iterate:
        """The iterate where every parameter is searched."""
        noise, follow = self.ensemble.least_fall(loss, member), np.empty((0, *theta.shape))
        data = self.ensemble.data_size(member) + np.zeros(member.shape)[()]
        return Iterate(theta, loss, noise, data, gradient, scale, follow, theta[:0], model)

    @abstractmethod
    def at(
        self, theta: Floats, member: Each, floor: Floats, is_thorough: Each, bar: Each
    ) -> tuple[Each, Iterate | None]:
        """E, which is inf where it is unusable, and the iterate unless every member's E reaches the bar."""
