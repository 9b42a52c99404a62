"""A loss: what one value f costs when the datum is y.

With a scale σ for each row, E = Σ ℓ(f/σ, y/σ). Its derivatives by each f are the weights w = ℓ'/σ and
c = ℓ''/σ², through which a model's own derivatives become those of E. SymPy derives them, as for a model.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sympy import Expr, Symbol

from symcurv.arithmetic import FLOAT64, Arithmetic, Array, Numbers
from symcurv.arithmetic.rescue import rescue
from symcurv.arithmetic.series import Series, times
from symcurv.errors import InputError, quoted
from symcurv.expressions import Formula, read_formula, to_text
from symcurv.expressions.trees import call
from symcurv.models.derivation import Derivation, derive
from symcurv.models.maps import Weights
from symcurv.models.names import listed
from symcurv.wording import rows_named


class Loss:
    """A formula in f and y. In its methods, rows are the last axis and `weight` is 1/σ, or None for 1."""

    is_likelihood = False  # E is a negative log-likelihood, so its curvature alone gives the errors

    def __init__(self, formula: str | Expr | Formula, name: str | None = None) -> None:
        self.formula = read_formula(formula)
        self.name = name or to_text(self.formula)
        if unknown := [name for name in self.formula.names if name not in ("f", "y")]:
            raise InputError(
                f"a loss is {', '.join(LOSSES)} or a formula in f and y, but {quoted(formula)} "
                f"names {listed(unknown)}"
            )
        if "f" not in self.formula.names:
            raise InputError(f"the loss {quoted(formula)} does not depend on f, the model's value")

    def admits(self, y: Array) -> Array:
        """Which data it can judge."""
        return np.ones(y.shape, bool)

    def check(self, y: Numbers, sigma: Numbers | None) -> None:
        """Refuses data that it cannot judge."""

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
        return f"Loss({self.name!r})"


class Squares(Loss):
    """Its sums are inner products of r = (f - y)/σ, which BLAS and Arb take in one call."""

    def __init__(self) -> None:
        super().__init__("(f - y)^2/2", "squares")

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


class Robust(Loss):
    """ρ(r²)/2. In float64 it takes ρ, ρ' and ρ' + 2r²ρ'' from forms that do not cancel where r is small."""

    def __init__(
        self, formula: str, name: str, rho: Callable[[Array], Array], weights: Callable[[Array], Any]
    ) -> None:
        super().__init__(formula, name)
        self._rho, self._weights = rho, weights

    def total(self, arithmetic: Arithmetic, f: Array, y: Array, weight: Array | None) -> Any:
        if arithmetic is not FLOAT64:
            return super().total(arithmetic, f, y, weight)
        return self._rho(scaled(f - y, weight) ** 2).sum(axis=-1) / 2

    def derivatives(
        self, arithmetic: Arithmetic, f: Array, y: Array, weight: Array | None
    ) -> tuple[Any, Array, Weights]:
        if arithmetic is not FLOAT64:
            return super().derivatives(arithmetic, f, y, weight)
        r = scaled(f - y, weight)
        secant, curvature = self._weights(z := r * r)
        return (
            self._rho(z).sum(axis=-1) / 2,
            scaled(secant * r, weight),
            scaled(scaled(curvature, weight), weight),
        )


def _soft_l1(z: Array) -> Array:
    return np.asarray(2 * z / (1 + np.sqrt(1 + z)))


def _soft_l1_weights(z: Array) -> tuple[Array, Array]:
    return (secant := 1 / np.sqrt(1 + z)), secant * secant * secant


def _cauchy_weights(z: Array) -> tuple[Array, Array]:
    return (secant := 1 / (1 + z)), secant * (2 * secant - 1)


class Poisson(Loss):
    """f - y - y log(f/y), which is f where the count is 0. It is undefined where f is negative."""

    is_likelihood = True

    def __init__(self) -> None:
        written = read_formula("f - y - y*log((f + z)/(y + z)) + 0*sqrt(f)")
        tree = written.tree.xreplace({Symbol("z"): call("is_zero", Symbol("y"))})  # no text spells it
        super().__init__(Formula(tree, written.guards, ("f", "y")), "poisson")

    def admits(self, y: Array) -> Array:
        return y >= 0

    def check(self, y: Numbers, sigma: Numbers | None) -> None:
        if sigma is not None:
            raise InputError("the loss poisson takes no sigma, since a count's variance is its mean")
        for place in np.argwhere(~self.admits(y.rounded)).tolist():
            raise InputError(
                f"the loss poisson needs counts, which are never negative, but y is "
                f"{y.rounded[*place]:g} in {rows_named(place[:1])}. Fit a background; do not subtract it"
            )


def scaled(rows: Array, weight: Array | None) -> Array:
    return rows if weight is None else rows * weight


LOSSES: dict[str, Loss] = {
    loss.name: loss
    for loss in (
        Squares(),
        Robust("sqrt(1 + (f - y)^2) - 1", "soft_l1", _soft_l1, _soft_l1_weights),
        Robust("log(1 + (f - y)^2)/2", "cauchy", np.log1p, _cauchy_weights),
        Poisson(),
    )
}


def read_loss(loss: object) -> Loss:
    if isinstance(loss, Loss):
        return loss
    if not isinstance(loss, str | Expr):
        raise InputError(f"a loss is {', '.join(LOSSES)} or a formula in f and y; got {quoted(loss)}")
    return LOSSES[loss] if isinstance(loss, str) and loss in LOSSES else Loss(loss)
