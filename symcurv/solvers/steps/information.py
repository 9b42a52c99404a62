"""The least-squares problem whose JᵀJ is a likelihood's information, so that QR can factor it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.models import Evaluator, LeastSquares
from symcurv.models.evaluators import RowBlock, SummedLoss
from symcurv.models.losses import LOSSES
from symcurv.models.maps import Coupling
from symcurv.solvers.stops import Floats


@dataclass(frozen=True)
class _CoupledRows(RowBlock):
    """Rows whose weight is a matrix, which joins their outputs."""

    root: Coupling

    def scale(self, columns: Floats) -> None:
        columns[...] = np.moveaxis(self.root.times_each(np.moveaxis(columns, 0, -2)), -2, 0)


def weighted(ev: Evaluator, theta: Floats | None) -> LeastSquares:
    """A likelihood weights each row by its expected curvature: at θ or, for None, where the model is 0."""
    assert isinstance(ev, SummedLoss)

    def informative() -> Iterator[RowBlock]:
        for block in ev.blocks():
            f = np.zeros_like(block.y) if theta is None else block.model.values(theta)
            if isinstance(root := ev.loss_function.information_root(f, block.inverse_sigma), Coupling):
                yield _CoupledRows(block.model, block.y, None, root)
            else:
                yield replace(block, inverse_sigma=root)

    blocks = informative if ev.loss_function.is_likelihood else ev.blocks
    return LeastSquares(FLOAT64, LOSSES["squares"], blocks, ev.block_cost, ev.decay)
