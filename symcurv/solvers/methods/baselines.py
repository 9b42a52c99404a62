"""The methods that Satoh and Nakano compare with eigen vector descent. Each takes Taylor steps.

BPQ (Saito and Nakano) is BFGS, reset every n steps for n weights. Its direction is -Gg. After a step s that
changes the gradient by y, with sᵀy > 0,

    G ← (I - syᵀ/sᵀy) G (I - ysᵀ/sᵀy) + ssᵀ/sᵀy.

A reset makes G a multiple of I. The multiple does not change that step's direction, and is then set to
sᵀy/yᵀy, so that G has the units of an inverse Hessian.
"""

import numpy as np

from symcurv.arithmetic.float64 import norm
from symcurv.solvers.methods.taylor import TaylorRule
from symcurv.solvers.rule import Batch, Finished, HessianRule
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.stops import Floats


class SteepestDescent(TaylorRule):
    """Batch backpropagation."""

    dense = False

    def sweep(self, batch: Batch) -> Finished:
        step, loss = self.search_one(batch, -batch.gradient)
        return self.move(batch, batch.theta + step, loss)


class CoordinateDescent(HessianRule, TaylorRule):
    """The best of the steps along each axis."""

    def sweep(self, batch: Batch) -> Finished:
        hessian = batch.memory["hessian"]
        axes = np.broadcast_to(np.eye(hessian.shape[-1]), hessian.shape)
        return self.take_best(batch, *self.search(batch, axes, np.linalg.diagonal(hessian)))


class BPQ(TaylorRule):
    def begin(self, theta: Floats, members: Each) -> Batch:
        batch = super().begin(theta, members)
        count, size = theta.shape
        batch.memory["inverse"] = np.tile(np.eye(size), (count, 1, 1))
        batch.memory["age"] = np.zeros(count, dtype=int)  # steps since the last reset
        return batch

    def sweep(self, batch: Batch) -> Finished:
        gradient, age = batch.gradient, batch.memory["age"]
        step, loss = self.search_one(batch, -np.vecdot(batch.memory["inverse"], gradient[:, None]))
        failed = ~(loss < batch.loss) & (age > 0)
        if failed.any():  # reset, so that a run ends only when steepest descent fails too
            batch.memory["inverse"][failed], age[failed] = np.eye(step.shape[1]), 0
            step[failed], loss[failed] = self.search_one(batch.rows(failed), -gradient[failed])
        stuck = self.move(batch, batch.theta + step, loss)
        _update(batch, step, batch.gradient - gradient)
        return stuck


def _update(batch: Batch, step: Floats, change: Floats) -> None:
    inverse, age = batch.memory["inverse"], batch.memory["age"]
    identity = np.eye(step.shape[1])
    product = np.vecdot(step, change)
    length = norm(change)
    inverse = inverse * np.where(age == 0, product / length / length, 1.0)[:, None, None]
    scaled = (step / product[:, None])[:, :, None]
    left = inverse - scaled * np.vecdot(inverse, change[:, None])[:, None]
    inverse = left + (step - np.vecdot(left, change[:, None]))[:, :, None] * scaled.mT
    goes_on = (product > 0) & (age + 1 < len(identity)) & np.isfinite(inverse).all(axis=(1, 2))
    batch.memory["inverse"] = np.where(goes_on[:, None, None], inverse, identity)
    batch.memory["age"] = np.where(goes_on, age + 1, 0)
