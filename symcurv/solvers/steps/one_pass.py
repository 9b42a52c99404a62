"""Approximations that search every parameter, and take E with its derivatives in one pass over the data.

That suits a descent from close by, whose trials are seldom rejected.
"""

import numpy as np

from symcurv.solvers.steps import bounds
from symcurv.solvers.steps.batches import Each, select, some
from symcurv.solvers.steps.noise import UNDERFLOW
from symcurv.solvers.steps.quadratic import Quadratic, in_scales, of_blurred_hessian
from symcurv.solvers.steps.state import Approximation, Iterate
from symcurv.solvers.stops import Floats


class OnePass(Approximation):
    """Newton's model."""

    def at(
        self, theta: Floats, member: Each, floor: Floats, is_thorough: Each, bar: Each
    ) -> tuple[Each, Iterate]:
        loss, gradient, hessian = self.ensemble.derivatives(theta, member, is_thorough)
        loss, scale = select(abs(loss) < np.inf, loss, np.float64(np.inf)), np.maximum(abs(theta), floor)
        if is_holding := some(held := self.held(theta, member, gradient)):
            scale, gradient = scale * ~held, np.where(held, 0.0, gradient)
        model = of_blurred_hessian(*in_scales(gradient, hessian, scale), UNDERFLOW)
        model = self.checked(model.holding(held) if is_holding else model, theta, member, scale)
        return loss, self.unprojected(theta, member, loss, gradient, scale, model)

    def held(self, theta: Floats, member: Each, gradient: Floats) -> Each:
        """None if no parameter can be."""
        return self.bounds and bounds.held(self.bounds, theta, gradient)

    def checked(self, model: Quadratic, theta: Floats, member: Each, scale: Floats) -> Quadratic:
        """The model, or a better one."""
        return model


class Reweighted(OnePass):
    """Its cheap model is Gauss-Newton with the weights ℓ'/(f - y).

    That parabola lies above a robust loss, so its steps are safe where the loss's own curvature is negative.
    For counts it is Fisher's scoring.
    """

    has_cheap_model = stays_thorough = True
