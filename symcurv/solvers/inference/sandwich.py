"""The covariance of a fit whose loss is neither squares nor a likelihood.

It is the sum over rows of the outer product of each row's influence A⁻¹ w∇f, where A = Σ c ∇f∇fᵀ + μI, and w
and c are the loss's slope and curvature (Huber, "The Behavior of Maximum Likelihood Estimates Under
Nonstandard Conditions"). A fit bends towards a row by its leverage h, so the row's residual is too small.
Dividing by 1 - h makes the influence that of leaving the row out, which is MacKinnon and White's HC3.

Everything is in variables in which JᵀJ + μI is the identity. Any leading axes are a batch.
"""

import numpy as np

from symcurv.models.evaluators import SummedLoss
from symcurv.solvers.steps.linear_algebra import finite
from symcurv.solvers.stops import Floats

MOST_LEVERAGE = 0.75  # the correction is that of a parabola, which a robust loss is only near its middle


def sandwich(ev: SummedLoss, theta: Floats, whitening: Floats) -> tuple[Floats, Floats]:
    """S with SᵀS the covariance, and the diagonal of A⁻¹. `whitening` is W with WᵀW = (JᵀJ + μI)⁻¹."""
    parts = []
    for block in ev.blocks():
        expansion = block.model.expand(theta, 1)
        _, w, c = ev.loss_function.derivatives(ev.arithmetic, expansion.values, block.y, block.inverse_sigma)
        parts.append((whitening @ expansion.slopes, w[..., None, :], np.asarray(c)[..., None, :]))
    slopes, w, c = (finite(np.concatenate(part, axis=-1)) for part in zip(*parts, strict=True))
    bread = (slopes * c) @ slopes.mT
    if ev.decay is not None:
        bread += (whitening * ev.decay) @ whitening.mT
    curvatures, axes = np.linalg.eigh(finite(bread))
    inverse = axes / np.where(curvatures > 0, curvatures, np.nan)[..., None, :] @ axes.mT
    moves = inverse @ slopes
    leverage = np.clip((c * slopes * moves).sum(axis=-2, keepdims=True), 0, MOST_LEVERAGE)
    influences = (moves * w / (1 - leverage)).mT
    return np.linalg.qr(influences, "r") @ whitening, (whitening * (inverse @ whitening)).sum(axis=-2)
