"""The approximation that searches every parameter, and makes its model only once E has been seen to fall."""

from collections.abc import Callable

import numpy as np

from symcurv.solvers.steps import bounds
from symcurv.solvers.steps.batches import Each, every, select
from symcurv.solvers.steps.ensemble import Ensemble
from symcurv.solvers.steps.linear_algebra import length
from symcurv.solvers.steps.quadratic import Quadratic, Subproblem, in_scales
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
        loss = select((abs(loss) < np.inf) & (length(theta) < np.inf), loss, np.float64(np.inf))
        if every(loss >= bar):
            return loss, None
        scale = np.maximum(abs(theta), floor)
        if (box := self.bounds) is not None:
            slopes = self.ensemble.apply(lambda ev, theta: ev.gradient(theta).T, theta, member)
            scale = scale * ~bounds.held(box, theta, slopes)
        gradient, model = self._modeller(theta, member, scale, is_thorough)
        if box is not None:
            gradient = np.where(scale == 0, 0.0, gradient)
            model = model.holding(scale == 0) if isinstance(model, Quadratic) else model
        return loss, self.unprojected(theta, member, loss, gradient, scale, model)


def scaled_derivatives(
    ensemble: Ensemble, theta: Floats, member: Each, scale: Floats
) -> tuple[Floats, Floats, Floats]:
    """The gradient, and the gradient and Hessian in scaled variables."""
    _, gradient, hessian = ensemble.derivatives(theta, member)
    return gradient, *in_scales(gradient, hessian, scale)
