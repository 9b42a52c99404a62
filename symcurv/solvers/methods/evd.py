"""Eigen vector descent (Satoh and Nakano): a Taylor step along each eigenvector of the Hessian.

In a crevasse the gradient points at the opposite wall, but one eigenvector points along the floor. EVD1 takes
the best of these steps, EVD2 their sum, and EVD3 the best of them all and their sum.
"""

import numpy as np

from symcurv.solvers.methods.halving import halve
from symcurv.solvers.methods.taylor import TaylorRule
from symcurv.solvers.rule import Batch, Finished, HessianRule
from symcurv.solvers.stops import Floats

# An eigenvalue is ψ'' for free, but its error is about 1e-15 of the largest. Below this ratio it is poor.
RELIABLE_EIGENVALUE = 1e-13


class EigenVectorDescent(HessianRule, TaylorRule):
    def eigen_steps(self, batch: Batch) -> tuple[Floats, Floats]:
        curvature, columns = np.linalg.eigh(batch.memory["hessian"])
        directions = columns.mT
        if len(shifts := self.landscape.shifts):  # along which a step would be a ratio of rounding errors
            directions[..., shifts] -= directions[..., shifts].mean(axis=-1, keepdims=True)
        if self.options.order == 2:
            sizes = np.abs(curvature)
            poor = np.nonzero(sizes < RELIABLE_EIGENVALUE * sizes.max(axis=1, keepdims=True))
            if len(poor[0]):
                curvature[poor] = 2 * self.ev.series([batch.theta[poor[0]], directions[poor]], 2)[2]
        return self.search(batch, directions, curvature)

    def summed_step(self, batch: Batch, steps: Floats) -> tuple[Floats, Floats]:
        total = steps.sum(axis=1)
        return halve(self, batch.theta, batch.loss, total, np.abs(np.vecdot(batch.gradient, total)))


class EVD1(EigenVectorDescent):
    def sweep(self, batch: Batch) -> Finished:
        return self.take_best(batch, *self.eigen_steps(batch))


class EVD2(EigenVectorDescent):
    def sweep(self, batch: Batch) -> Finished:
        step, loss = self.summed_step(batch, self.eigen_steps(batch)[0])
        return self.move(batch, batch.theta + step, loss)


class EVD3(EigenVectorDescent):
    def sweep(self, batch: Batch) -> Finished:
        steps, losses = self.eigen_steps(batch)
        step, loss = self.summed_step(batch, steps)
        steps = np.concatenate([steps, step[:, None]], axis=1)
        return self.take_best(batch, steps, np.concatenate([losses, loss[:, None]], axis=1))
