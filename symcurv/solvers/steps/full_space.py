"""The approximation that searches every parameter, and makes its model only once E has been seen to fall."""

from collections.abc import Callable

import numpy as np

from symcurv.models import Evaluator
from symcurv.solvers.steps import bounds
from symcurv.solvers.steps.batches import Each, select, some
from symcurv.solvers.steps.ensemble import Ensemble
from symcurv.solvers.steps.linear_algebra import finite
from symcurv.solvers.steps.quadratic import Quadratic, Subproblem
from symcurv.solvers.steps.state import Approximation, Iterate
from symcurv.solvers.stops import Floats

Modeller = Callable[[Floats, Each, Floats, Each], tuple[Floats, Subproblem]]
"""From θ, the members, the scales and whether to be thorough, to the gradient and the scaled model."""


class FullSpace(Approximation):
    def __init__(self, ensemble: Ensemble, modeller: Modeller, has_cheap_model: bool = False) -> None:
        super().__init__(ensemble)
        self._modeller, self.has_cheap_model = modeller, has_cheap_model

    def at(
        self, theta: Floats, member: Each, floor: Floats, is_thorough: Each, bar: Each
    ) -> tuple[Each, Iterate | None]:
        loss = self.ensemble.loss(theta, member)
        loss = select(np.isfinite(loss) & np.isfinite(theta).all(axis=0), loss, np.float64(np.inf))
        if not some(~(loss >= bar)):
            return loss, None
        scale, data = np.maximum(abs(theta), floor), self.ensemble.data_size(member)
        if (box := self.ensemble.landscape.bounds) is not None:
            slopes = self.ensemble.apply(lambda ev, theta: ev.gradient(theta).T, theta, member)
            scale = scale * ~bounds.held(box, theta, slopes)
        gradient, model = self._modeller(theta, member, scale, is_thorough)
        if box is not None:
            gradient = np.where(scale == 0, 0.0, gradient)
            model = model.holding(scale == 0) if isinstance(model, Quadratic) else model
        noise = self.ensemble.least_fall(loss, member)
        follow = np.empty((0, *theta.shape))
        return loss, Iterate(theta, loss, noise, data + 0 * loss, gradient, scale, follow, theta[:0], model)


def scaled_derivatives(
    ensemble: Ensemble, theta: Floats, member: Each, scale: Floats
) -> tuple[Floats, Floats, Floats]:
    """The gradient, and the gradient and Hessian in scaled variables, with 0 for what is not finite."""

    def derivatives(ev: Evaluator, theta: Floats) -> tuple[Floats, Floats]:
        _, gradient, hessian = ev.derivatives(theta)
        return gradient.T, hessian.T

    gradient, hessian = ensemble.apply(derivatives, theta, member)
    return gradient, finite(gradient * scale), finite(hessian * scale * scale[:, None]).clip(-1e300, 1e300)
