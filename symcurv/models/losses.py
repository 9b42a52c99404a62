"""A loss: what one value f costs when the datum is y.

With a scale σ for each row, E = Σ ℓ(f/σ, y/σ). Its derivatives by each f are the weights w = ℓ'/σ and
c = ℓ''/σ², through which a model's own derivatives become those of E. SymPy derives them, as for a model.
"""

from functools import partial
from typing import Any

import numpy as np
from sympy import Expr

from symcurv.arithmetic import Arithmetic, Array
from symcurv.arithmetic.rescue import rescue
from symcurv.arithmetic.series import Series, times
from symcurv.errors import InputError, quoted
from symcurv.expressions import read_formula, to_text
from symcurv.models.derivation import Derivation, derive
from symcurv.models.maps import Weights
from symcurv.models.names import listed


class Loss:
    """A formula in f and y. In its methods, rows are the last axis and `weight` is 1/σ, or None for 1."""

    def __init__(self, formula: str | Expr) -> None:
        self.formula = read_formula(formula)
        if unknown := [name for name in self.formula.names if name not in ("f", "y")]:
            raise InputError(
                f"a loss is {', '.join(LOSSES)} or a formula in f and y, but {quoted(formula)} "
                f"names {listed(unknown)}"
            )
        if "f" not in self.formula.names:
            raise InputError(f"the loss {quoted(formula)} does not depend on f, the model's value")

    @property
    def _derivation(self) -> Derivation:
        return derive((self.formula,), ("f",), ("y",))

    def total(self, arithmetic: Arithmetic, f: Array, y: Array, weight: Array | None) -> Any:
        """Σ ℓ. It may overwrite f."""
        return self._table(arithmetic, f, y, weight, 0)[0].sum(axis=-1)

    def derivatives(
        self, arithmetic: Arithmetic, f: Array, y: Array, weight: Array | None
    ) -> tuple[Any, Array, Weights]:
        """Σ ℓ, w and c."""
        values, slopes, curvatures = self._table(arithmetic, f, y, weight, 2)[:3]
        # A loss has derivatives only where it has a value.
        slopes, curvatures = slopes + 0 * values, curvatures + 0 * values
        return values.sum(axis=-1), scaled(slopes, weight), scaled(scaled(curvatures, weight), weight)

    def series(self, arithmetic: Arithmetic, f: Series, y: Array, weight: Array | None, order: int) -> Series:
        """The Taylor coefficients of Σ ℓ, from those of f."""
        terms = [scaled(term, weight)[None] for term in f]
        return list(self._derivation.series(arithmetic, terms, [scaled(y, weight)], order)[:, 0].sum(axis=-1))

    def _table(self, arithmetic: Arithmetic, f: Array, y: Array, weight: Array | None, order: int) -> Array:
        staged, f, y = self._derivation.staged(order), scaled(f, weight), scaled(y, weight)
        features = arithmetic.kernel(staged.features)(y)
        table = staged.table(arithmetic, [f], features, np.broadcast_shapes(f.shape, y.shape))
        rescue(table, [f, y], staged.at)
        return table

    def __repr__(self) -> str:
        return f"Loss({to_text(self.formula)!r})"


class Squares(Loss):
    """Its sums are inner products of r = (f - y)/σ, which BLAS and Arb take in one call."""

    def __init__(self) -> None:
        super().__init__("(f - y)^2/2")

    def total(self, arithmetic: Arithmetic, f: Array, y: Array, weight: Array | None) -> Any:
        f -= y  # in place, since line searches spend most of their time here
        r = scaled(f, weight)
        return arithmetic.inner(r, r) / 2

    def derivatives(
        self, arithmetic: Arithmetic, f: Array, y: Array, weight: Array | None
    ) -> tuple[Any, Array, Weights]:
        r = scaled(f - y, weight)
        return arithmetic.inner(r, r) / 2, scaled(r, weight), 1 if weight is None else weight * weight

    def series(self, arithmetic: Arithmetic, f: Series, y: Array, weight: Array | None, order: int) -> Series:
        r = [*map(partial(scaled, weight=weight), [f[0] - y, *f[1:]])]
        return [term / 2 for term in times(r, r, order, arithmetic.inner)]


def scaled(rows: Array, weight: Array | None) -> Array:
    return rows if weight is None else rows * weight


LOSSES: dict[str, Loss] = {"squares": Squares()}


def read_loss(loss: object) -> Loss:
    if isinstance(loss, Loss):
        return loss
    if not isinstance(loss, str | Expr):
        raise InputError(f"a loss is {', '.join(LOSSES)} or a formula in f and y; got {quoted(loss)}")
    return LOSSES[loss] if isinstance(loss, str) and loss in LOSSES else Loss(loss)
