"""The inverse of JᵀJ for a problem with many levels, without the dense factors of J."""

from typing import Any

import numpy as np

from symcurv.models.evaluators import LeastSquares
from symcurv.models.groups import GroupedModel
from symcurv.solvers.groups.arrow import Arrow, Layout
from symcurv.solvers.steps.qr import VERY_SOUND
from symcurv.solvers.stops import Floats


def inverse_root(
    model: GroupedModel, ev: LeastSquares, theta: Floats, is_held: Any
) -> tuple[Any, Floats] | None:
    """A sparse R with RᵀR = (JᵀJ + μI)⁻¹, and the lengths of J's columns; both 0 for what is held.

    It is None where forming JᵀJ would leave fewer than eight digits.
    """
    layout = Layout(model)
    gradient, rows = layout.derivatives(ev, theta, lambda _, c: (None, c))
    lengths = np.sqrt(layout.diagonal(rows)[: len(theta)]) * ~is_held
    if not (np.isfinite(rows).all() and (is_held | (lengths > 1e-140)).all()):
        return None
    scale = np.where(is_held, 0.0, 1 / lengths)
    arrow = Arrow(layout, gradient, rows, scale)
    return (arrow.inverse_root().multiply(scale).tocsr(), lengths) if arrow.lowest > VERY_SOUND**2 else None
