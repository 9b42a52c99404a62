"""Profile intervals against lmfit, bounded and robust fits against SciPy, and how often intervals cover."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import lmfit
import numpy as np
import sympy
from scipy.optimize import least_squares

import symcurv as sc
from symcurv.arithmetic import Array
from symcurv.expressions import plain
from symcurv.numerics.benchmarks.batches import CURVES
from symcurv.numerics.benchmarks.cases import lambdified
from symcurv.numerics.benchmarks.measuring import Row, goal, on_average, race, versus

ROWS, MANY_ROWS, SETS, SEED = 60, 3_000, 600, 8200


def rows() -> Iterator[Row]:
    yield from (_Curve(name, ROWS).profiles() for name in CURVES)
    for count in (ROWS, MANY_ROWS):
        fits = [row for name in CURVES for row in _Curve(name, count).fits()]
        yield from fits
        yield on_average(f"bounded and robust fits of {count:,} rows, geometric mean of {{}}", fits, 2)
    for loss in ("squares", "soft_l1", "cauchy", "poisson"):
        yield _coverage(loss)


def _measured(values: Array, loss: str, noise: float, rng: np.random.Generator) -> Array:
    """For a robust loss, a tenth of the rows have ten times the noise."""
    if loss == "poisson":
        return rng.poisson(values)
    is_wild = (rng.random(values.shape) < 0.1) & (loss != "squares")
    return np.asarray(values + noise * np.where(is_wild, 10, 1) * rng.normal(size=values.shape))


class _Curve:
    """Parameters within 20% of the start, and noise of 2% of the largest value."""

    def __init__(self, name: str, rows: int = ROWS) -> None:
        (formula, start, span), self.rng = CURVES[name], np.random.default_rng(SEED)
        self.name, self.model, self.start = name, sc.Model(formula), np.array(start, float)
        self.x, f = np.linspace(span[0], span[1], rows), plain(self.model.expression)
        self.truth = self.start * self.rng.uniform(0.8, 1.2, len(start))
        self.noise = 0.02 * np.abs(self.model(self.x, self.truth)).max()
        self.value = lambdified(self.model, f)
        self.slopes = lambdified(self.model, [f.diff(p) for p in sympy.symbols(self.model.parameters)])

    def residuals(self, theta: Any, y: Array) -> Any:
        return (self.value(theta, self.x) - y) / self.noise

    def jacobian(self, theta: Any, y: Array) -> Any:
        columns = np.empty((len(theta), len(y)))
        for column, slope in zip(columns, self.slopes(theta, self.x), strict=True):
            column[:] = slope
        return columns.T / self.noise

    def fits(self) -> Iterator[Row]:
        values = self.model(self.x, self.truth)
        for loss in ("squares", "soft_l1", "cauchy"):
            yield self._fit(_measured(values, loss, self.noise, self.rng), loss)

    def profiles(self) -> Row:
        y = _measured(self.model(self.x, self.truth), "squares", self.noise, self.rng)
        fit, parameters = sc.fit(sc.Problem(self.model, self.x, y), self.start), lmfit.Parameters()
        parameters.add_many(*fit.values.items())
        minimizer = lmfit.Minimizer(
            lambda given: self.residuals([p.value for p in given.values()], y), parameters
        )
        theirs = partial(lmfit.conf_interval, minimizer, minimizer.leastsq(), sigmas=[0.95])
        ends = np.array([(found[0][1], found[-1][1]) for found in theirs().values()])
        gap = np.abs((ends - [*fit.confint().values()]) / fit.stderr[:, None]).max()
        mine, other = race(fit.confint, theirs)
        return versus(
            f"{self.name}: 95% profiles (ends within {gap:.0e} errors)", mine, "`conf_interval`", other, 5
        )

    def _fit(self, y: Array, loss: str) -> Row:
        """Squares get a bound on the last parameter, halfway from its start to its true value."""
        box, middle = np.full((2, len(self.start)), [[-np.inf], [np.inf]]), (self.start + self.truth)[-1] / 2
        if loss == "squares":
            box[int(middle > self.start[-1]), -1] = middle
        bounds = dict(zip(self.model.parameters, box.T, strict=True))
        ours = partial(
            sc.fit, sc.Problem(self.model, self.x, y, self.noise, loss=loss, bounds=bounds), self.start
        )
        rho = "linear" if loss == "squares" else loss
        theirs = partial(
            least_squares, self.residuals, self.start, self.jacobian, tuple(box), loss=rho, args=(y,)
        )
        work = f"{self.name}, {len(y):,} rows: {'bounded' if loss == 'squares' else loss}"
        work += "" if np.isclose(ours().loss, theirs().cost) else " (they end apart)"
        mine, other = race(ours, theirs)
        return versus(work, mine, "`least_squares`", other, 2)


def _coverage(loss: str) -> Row:
    model, truth, x = sc.Model("a*exp(-k*x) + c"), np.array([40, 3, 0.7]), np.linspace(0, 8, ROWS)
    rng, curve = np.random.default_rng(SEED), model(x, truth)
    ys, profiles, bands, predictions = _measured(np.tile(curve, (SETS, 1)), loss, 1, rng), [], [], []
    for fit in sc.fit_many(model, x, ys, truth, loss=loss):
        low, high = np.transpose([*fit.confint().values()])
        profiles.append((low < truth) & (truth < high))
        _, low, high = fit.predict(x, "confidence")
        bands.append((low < curve) & (curve < high))
        _, low, high = fit.predict(x, "prediction")
        new = _measured(curve, loss if loss == "poisson" else "squares", 1, rng)  # outliers are not foreseen
        predictions.append((low <= new) & (new <= high))
    shares = np.mean(profiles), np.mean(bands), np.mean(predictions)
    target = goal("93-97%", all(0.93 <= share <= 0.97 for share in shares))
    work = f"{loss}, {SETS} decays: coverage of 95% profile intervals, confidence bands and prediction bands"
    return Row(work, ", ".join(f"{share:.1%}" for share in shares), target=target)
