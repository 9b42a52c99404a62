"""Approximations that search every parameter, and take E with its derivatives in one pass over the data.

That suits a descent from close by, whose trials are seldom rejected.
"""

from functools import partial

import numpy as np

from symcurv.models import Evaluator
from symcurv.models.evaluators import SummedLoss
from symcurv.solvers.steps import bounds
from symcurv.solvers.steps.batches import Each, branch, select
from symcurv.solvers.steps.linear_algebra import finite
from symcurv.solvers.steps.noise import UNDERFLOW
from symcurv.solvers.steps.quadratic import Quadratic, of_blurred_hessian
from symcurv.solvers.steps.state import Approximation, Iterate
from symcurv.solvers.stops import Floats

Derivatives = tuple[Each, Floats, Floats]


class OnePass(Approximation):
    """Newton's model."""

    def at(
        self, theta: Floats, member: Each, floor: Floats, is_thorough: Each, bar: Each
    ) -> tuple[Each, Iterate]:
        loss, gradient, hessian = self.derivatives(theta, member, is_thorough)
        loss, scale = select(abs(loss) < np.inf, loss, np.float64(np.inf)), np.maximum(abs(theta), floor)
        if (held := self.held(theta, member, gradient)) is not None:
            scale, gradient = scale * ~held, np.where(held, 0.0, gradient)
        curvature = finite(hessian * scale * scale[:, None]).clip(-1e300, 1e300)
        model = of_blurred_hessian(finite(gradient * scale), curvature, UNDERFLOW)
        model = self.checked(model if held is None else model.holding(held), theta, member, scale)
        noise, terms = self.ensemble.least_fall(loss, member), self.ensemble.data_size(member) + 0.0 * member
        follow = np.empty((0, *theta.shape))
        return loss, Iterate(theta, loss, noise, terms, gradient, scale, follow, theta[:0], model)

    def derivatives(self, theta: Floats, member: Each, is_thorough: Each = True) -> Derivatives:
        found: Derivatives = self.ensemble.apply(_exact, theta, member)
        return found

    def held(self, theta: Floats, member: Each, gradient: Floats) -> Each:
        """None if no parameter can be."""
        box = self.ensemble.landscape.bounds
        return None if box is None else bounds.held(box, theta, gradient)

    def checked(self, model: Quadratic, theta: Floats, member: Each, scale: Floats) -> Quadratic:
        """The model, or a better one."""
        return model


class Reweighted(OnePass):
    """Its cheap model is Gauss-Newton with the weights ℓ'/(f - y).

    That parabola lies above a robust loss, so its steps are safe where the loss's own curvature is negative.
    For counts it is Fisher's scoring.
    """

    has_cheap_model = stays_thorough = True

    def derivatives(self, theta: Floats, member: Each, is_thorough: Each = True) -> Derivatives:
        return branch(
            is_thorough, super().derivatives, partial(self.ensemble.apply, _reweighted), theta, member
        )


def _exact(ev: Evaluator, theta: Floats) -> Derivatives:
    loss, gradient, hessian = ev.derivatives(theta)
    return loss, gradient.T, hessian.T


def _reweighted(ev: SummedLoss, theta: Floats) -> Derivatives:
    loss, gradient, hessian = ev.reweighted(theta)
    return loss, gradient.T, hessian.T
