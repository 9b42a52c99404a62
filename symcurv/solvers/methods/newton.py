"""Newton's method with the safeguards of the Taylor search: the step -|H|⁻¹g, halved until E falls.

|H| is the scaled Hessian with its eigenvalues made positive. Where H is positive definite this is Newton's
own step. Elsewhere it points downhill, where Newton's would head for a saddle or a maximum.
"""

import numpy as np

from symcurv.solvers.methods.halving import halve
from symcurv.solvers.rule import Batch, Finished, HessianRule
from symcurv.solvers.steps.curvature import Curvature


class Newton(HessianRule):
    def sweep(self, batch: Batch) -> Finished:
        points = zip(batch.memory["hessian"], batch.gradient, strict=True)
        steps = np.array([Curvature.of_matrix(hessian).newton_step(gradient) for hessian, gradient in points])
        steps, loss = halve(self, batch.theta, batch.loss, steps, -np.vecdot(batch.gradient, steps))
        return self.move(batch, batch.theta + steps, loss)
