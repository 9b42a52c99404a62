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
from symcurv.models.maps import Coupling, Weights, by_output, row_by_row
from symcurv.models.softmax import FloatSoftmax, Labels, Softmax, softmax_in
from symcurv.wording import listed, rows_named

PROBABILITY_SLACK = 1e-5  # in a row's sum: enough for a softmax that was computed in float32


class Loss:
    """A formula in f and y. In its methods, rows are the last axis and `weight` is 1/σ, or None for 1."""

    is_likelihood = False  # E is a negative log-likelihood, so its curvature alone gives the errors

    def __init__(self, formula: str | Expr | Formula, name: str | None = None) -> None:
        self.formula = read_formula(formula)
        self.name = name or to_text(self.formula)
        if unknown := [name for name in self.formula.names if name not in ("f", "y")]:
            raise InputError(
                f"unknown name in the loss: {listed(unknown)}. "
                f"A loss is {', '.join(LOSSES)} or a formula in f and y"
            )
        if "f" not in self.formula.names:
            raise InputError(f"the loss {quoted(formula)} does not depend on f, the model's value")

    def for_outputs(self, outputs: int) -> "Loss":
        """What this loss means for a model with so many outputs."""
        return self

    def targets(self, y: Numbers, rows: int) -> Numbers:
        """y with an entry for each value of the model, if it was given in a shorter form."""
        return y

    def mean(self, f: Array) -> Array:
        """The y that the model's values, in y's shape, lead one to expect."""
        return f

    def reweighted(self, f: Array, y: Array, weight: Array | None) -> tuple[Any, Array, Weights]:
        """`derivatives` in float64, with the secant w/(f - y) for c. It is positive even where c is not."""
        loss, w, c = self.derivatives(FLOAT64, f, y, weight)
        secant = w / (f - y)
        return loss, w, np.where((secant > 0) & (secant < np.inf), secant, np.asarray(c))

    def information_root(self, f: Array, weight: Array | None) -> Array | Coupling:
        """For a likelihood, in float64: R with RᵀR the curvature by f, at the expected y."""
        curvature: Any = self.derivatives(FLOAT64, f, self.mean(f), weight)[2]
        return np.sqrt(np.where(curvature < np.inf, curvature, 0.0))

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

    def reweighted(self, f: Array, y: Array, weight: Array | None) -> tuple[Any, Array, Weights]:
        return self.derivatives(FLOAT64, f, y, weight)

    def series(self, arithmetic: Arithmetic, f: Series, y: Array, weight: Array | None, order: int) -> Series:
        r = [*map(partial(scaled, weight=weight), [f[0] - y, *f[1:]])]
        return [term / 2 for term in times(r, r, order, arithmetic.inner)]


class Robust(Loss):
    """ρ(r²)/2. In float64 it is taken from forms that do not cancel where r is small.

    `rho` gives Σρ/2 and ρ' from r², and `curvature` gives ρ' + 2r²ρ'' from ρ'.
    """

    def __init__(
        self, formula: str, name: str, rho: Callable[[Array], Any], curvature: Callable[[Array], Array]
    ) -> None:
        super().__init__(formula, name)
        self._rho, self._curvature = rho, curvature

    def total(self, arithmetic: Arithmetic, f: Array, y: Array, weight: Array | None) -> Any:
        if arithmetic is not FLOAT64:
            return super().total(arithmetic, f, y, weight)
        return self._rho(np.square(scaled(f - y, weight)))[0]

    def derivatives(
        self, arithmetic: Arithmetic, f: Array, y: Array, weight: Array | None
    ) -> tuple[Any, Array, Weights]:
        if arithmetic is not FLOAT64:
            return super().derivatives(arithmetic, f, y, weight)
        loss, secant = self._rho((r := scaled(f - y, weight)) * r)
        return loss, scaled(secant * r, weight), scaled(scaled(self._curvature(secant), weight), weight)

    def reweighted(self, f: Array, y: Array, weight: Array | None) -> tuple[Any, Array, Weights]:
        loss, secant = self._rho((r := scaled(f - y, weight)) * r)
        return loss, (secant := scaled(secant, weight)) * r, scaled(secant, weight)


def _soft_l1(z: Array) -> tuple[Any, Array]:
    root = np.sqrt(z + 1.0)
    return np.add.reduce(z / (root + 1.0), -1), np.reciprocal(root)


def _soft_l1_curvature(secant: Array) -> Array:
    return np.asarray(secant * secant * secant)


def _cauchy_curvature(secant: Array) -> Array:
    return np.asarray(secant * (secant + secant - 1.0))


def _cauchy(z: Array) -> tuple[Any, Array]:
    return np.add.reduce(np.log1p(z), -1) / 2, np.reciprocal(z + 1.0)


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


class CrossEntropy(Loss):
    """Of one logit f, whose class has the probability y. Its terms never cancel, however large f is."""

    is_likelihood = True

    def __init__(self) -> None:
        super().__init__("y*softplus(-f) + (1 - y)*softplus(f)", "cross_entropy")

    def for_outputs(self, outputs: int) -> Loss:
        return LOSSES[self.name] if outputs == 1 else Multinomial(outputs)

    def total(self, arithmetic: Arithmetic, f: Array, y: Array, weight: Array | None) -> Any:
        if arithmetic is not FLOAT64:
            return super().total(arithmetic, f, y, weight)
        return self._parts(f, y)[0]

    def derivatives(
        self, arithmetic: Arithmetic, f: Array, y: Array, weight: Array | None
    ) -> tuple[Any, Array, Weights]:
        if arithmetic is not FLOAT64:
            return super().derivatives(arithmetic, f, y, weight)
        loss, odds, miss = self._parts(f, y)
        lesser = odds * (greater := 1 / (1 + odds))
        return loss, miss - np.copysign(lesser, f), lesser * greater

    def _parts(self, f: Array, y: Array) -> tuple[Any, Array, Array]:
        """Σ ℓ, the odds of the less likely class, and the likelier class less y, from one exponential."""
        odds, miss = np.exp(-np.abs(f)), ~np.signbit(f) - y
        return np.log1p(odds).sum(axis=-1) + FLOAT64.inner(miss, f), odds, miss

    def reweighted(self, f: Array, y: Array, weight: Array | None) -> tuple[Any, Array, Weights]:
        return self.derivatives(FLOAT64, f, y, weight)  # it is convex, and least at no f = y

    def mean(self, f: Array) -> Array:
        return np.asarray(FLOAT64.functions["logistic"](f))

    def admits(self, y: Array) -> Array:
        return (y >= 0) & (y <= 1)

    def check(self, y: Numbers, sigma: Numbers | None) -> None:
        if sigma is not None:
            raise InputError(
                "the loss cross_entropy takes no sigma, since probabilities set their own variance"
            )
        for place in np.argwhere((y.rounded < 0) | (y.rounded > 1)).tolist():
            advice = ". Code two classes as 0 and 1; for more, give the model an output for each"
            raise InputError(
                f"the loss cross_entropy needs y between 0 and 1, but y is {float(y.rounded[*place])!r} in "
                f"{rows_named(place[:1])}{advice if len(place) == 1 else ''}"
            )


class Multinomial(CrossEntropy):
    """Of a logit for each class. It joins a row's outputs, so it has no `formula` in one f and y."""

    def __init__(self, classes: int) -> None:
        self.name, self.classes = "cross_entropy", classes

    def targets(self, y: Numbers, rows: int) -> Numbers:
        """Class indices become rows of 0 and 1."""
        if y.shape == (rows, self.classes):
            return y
        if y.shape not in ((rows,), (rows, 1)):
            raise InputError(
                f"y must have shape ({rows},), a class index for each row of x, or ({rows}, {self.classes}), "
                f"the probabilities of the classes; got {y.shape}"
            )
        wanted = f"the model has {self.classes} outputs, so a class index is one of 0 to {self.classes - 1}"
        advice = "np.unique(labels, return_inverse=True)[1] numbers any labels so"
        try:
            labels = y.rounded.ravel()
        except InputError as error:
            raise InputError(f"{error}; {wanted}. {advice}") from None
        indicators = self.indicators(labels)
        for row in np.flatnonzero(~indicators.any(axis=-1)).tolist():
            raise InputError(f"{wanted}, but y is {labels[row]:.15g} in {rows_named([row])}. {advice}")
        return Numbers(indicators.astype(int), "y")

    def mean(self, f: Array) -> Array:
        return FloatSoftmax(f.mT).shares[0].mT

    def information_root(self, f: Array, weight: Array | None) -> Coupling:
        """diag(√p) (I - 1pᵀ)."""
        p, q = FloatSoftmax(by_output(f, self.classes)).shares
        return Coupling(FLOAT64, np.sqrt(p) * q, np.sqrt(p), p)

    def indicators(self, labels: Array) -> Array:
        """(..., classes). None is set for a label that is no class."""
        return np.asarray(labels[..., None] == np.arange(self.classes))

    def admits(self, y: Array) -> Array:
        return super().admits(y) & ~self._is_off(y)[..., None]

    def _is_off(self, y: Array) -> Array:
        return np.asarray(abs(y.sum(axis=-1) - 1) > PROBABILITY_SLACK)

    def check(self, y: Numbers, sigma: Numbers | None) -> None:
        super().check(y, sigma)
        for row in np.flatnonzero(self._is_off(y.rounded)).tolist():
            raise InputError(
                f"the classes' probabilities must add up to 1, but y adds up to {y.rounded[row].sum():.15g} "
                f"in {rows_named([row])}. Divide each row by its sum. Where a row may have several labels, "
                'use loss="y*softplus(-f) + (1 - y)*softplus(f)"'
            )

    def _softmax(self, arithmetic: Arithmetic, f: Array, y: Array) -> tuple[Softmax, Labels]:
        return softmax_in(arithmetic, by_output(f, self.classes)), Labels(
            arithmetic, by_output(y, self.classes)
        )

    def total(self, arithmetic: Arithmetic, f: Array, y: Array, weight: Array | None) -> Any:
        softmax, labels = self._softmax(arithmetic, f, y)
        return softmax.loss(labels)

    def derivatives(
        self, arithmetic: Arithmetic, f: Array, y: Array, weight: Array | None
    ) -> tuple[Any, Array, Weights]:
        softmax, labels = self._softmax(arithmetic, f, y)
        return softmax.loss(labels), row_by_row(softmax.slopes(labels)), softmax.curvature(labels)

    def series(self, arithmetic: Arithmetic, f: Series, y: Array, weight: Array | None, order: int) -> Series:
        softmax, labels = self._softmax(arithmetic, f[0], y)
        return softmax.series([by_output(term, self.classes) for term in f[1:]], labels, order)


def scaled(rows: Array, weight: Array | None) -> Array:
    return rows if weight is None else rows * weight


LOSSES: dict[str, Loss] = {
    loss.name: loss
    for loss in (
        Squares(),
        Robust("sqrt(1 + (f - y)^2) - 1", "soft_l1", _soft_l1, _soft_l1_curvature),
        Robust("log(1 + (f - y)^2)/2", "cauchy", _cauchy, _cauchy_curvature),
        Poisson(),
        CrossEntropy(),
    )
}


def read_loss(loss: object) -> Loss:
    if isinstance(loss, Loss):
        return loss
    if not isinstance(loss, str | Expr):
        raise InputError(f"a loss is {', '.join(LOSSES)} or a formula in f and y; got {quoted(loss)}")
    return LOSSES[loss] if isinstance(loss, str) and loss in LOSSES else Loss(loss)
