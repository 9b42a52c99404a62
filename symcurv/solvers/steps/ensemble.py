"""The landscapes on which the members of a batch descend: one for all, or one model on many data sets."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.arithmetic.float64 import norm
from symcurv.models import Evaluator, Landscape, Problem
from symcurv.models.evaluators import SummedLoss
from symcurv.models.structure import root_mean_square, sample
from symcurv.solvers.steps.batches import Each, branch, mapped
from symcurv.solvers.steps.noise import rounding_error
from symcurv.solvers.stops import Floats

ANY_MEMBER = np.intp(0)
GROUP_SIZE = 3 * 2**16  # numbers in the Jacobians of members evaluated together, which stay in the cache

Derivatives = tuple[Each, Floats, Floats]
Weighing = Callable[[Floats, Floats | None], tuple[Floats, Floats]]  # each array has a data set to a row


class Ensemble:
    """Every member has the same landscape. `ev`, with its own weight decay, may replace its evaluator."""

    is_shared = True

    def __init__(self, landscape: Landscape, ev: Evaluator | None = None) -> None:
        self.landscape, self._ev = landscape, ev or landscape.evaluator(FLOAT64)
        self.has_decay = landscape.has_decay or ev is not None
        self.rows = landscape.y.floats.size if isinstance(landscape, Problem) else 1  # of J

    def alone(self, member: int) -> "Ensemble":
        """The ensemble of one member's own landscape."""
        return self

    def of(self, members: Each) -> "Ensemble":
        """The ensemble whose i-th member has the landscape of members[i]."""
        return self

    def as_squares(self, weigh: Weighing) -> "Ensemble":
        """Least squares on the same data, with what `weigh` makes of y and sigma."""
        problem = self.landscape
        assert isinstance(problem, Problem)
        sigma = None if problem.sigma is None else problem.sigma.floats[None]
        return Ensemble(problem.as_squares(*weigh(problem.y.floats[None], sigma)))

    def evaluator(self, members: Each) -> Evaluator:
        return self._ev

    def apply(self, function: Callable[..., Any], theta: Floats, members: Each, *options: Any) -> Any:
        """`function(ev, θ, *options)` takes the batch first, as evaluators do, and returns it last."""
        if theta.ndim == 1:
            return function(self._ev, theta, *options)
        group = max(1, GROUP_SIZE // (self.rows * (len(theta) + 1)))
        count = -(-len(members) // group)
        group = -(-len(members) // count)
        parts = [
            function(self.evaluator(members[i : i + group]), theta[:, i : i + group].T, *options)
            for i in range(0, len(members), group)
        ]
        return parts[0] if count == 1 else mapped(lambda *arrays: np.concatenate(arrays, axis=-1), *parts)

    def loss(self, theta: Floats, members: Each) -> Each:
        return self.apply(lambda ev, theta: ev.loss(theta), theta, members)

    def derivatives(self, theta: Floats, members: Each, is_exact: Each = True) -> Derivatives:
        """E, its gradient, and its Hessian or else the reweighted Gauss-Newton matrix."""
        exact, reweighted = partial(self.apply, _exact), partial(self.apply, _reweighted)
        found: Derivatives = branch(is_exact, exact, reweighted, theta, members)
        return found

    def data_size(self, members: Each) -> Each:
        """|y/σ|, against which the residuals round. It is 0 for an objective."""
        return self._data_size

    def least_fall(self, loss: Each, members: Each = ANY_MEMBER) -> Each:
        """A fall that is not worth an evaluation. It counts on the rows' errors to cancel, and errs low."""
        return rounding_error(loss, self.data_size(members) / self.rows**0.5) / 8

    def row_counts(self, members: Each) -> Each:
        return self.rows

    def inputs(self, members: Each) -> Floats:
        """Enough rows of x to estimate a size from."""
        if not isinstance(problem := self.landscape, Problem):
            return np.zeros((1, 0))
        return sample(problem.x.floats)[: None if problem.model.inputs else 1]

    def output_size(self, members: Each) -> Each:
        """The root mean square of y."""
        problem = self.landscape
        return (
            root_mean_square(sample(problem.y.floats).ravel())
            if isinstance(problem, Problem)
            else np.float64(0)
        )

    @cached_property
    def _data_size(self) -> Each:
        return norm(weighted_data(self.landscape))


def _exact(ev: Evaluator, theta: Floats) -> Derivatives:
    loss, gradient, hessian = ev.derivatives(theta)
    return loss, gradient.T, hessian.T


def _reweighted(ev: SummedLoss, theta: Floats) -> Derivatives:
    loss, gradient, matrix = ev.reweighted(theta)
    return loss, gradient.T, matrix.T


def weighted_data(problem: Landscape) -> Floats:
    if not isinstance(problem, Problem):
        return np.zeros(1)
    return np.ravel(problem.y.floats if problem.sigma is None else problem.y.floats / problem.sigma.floats)
