"""How well a fit describes its data, and what a reader should be told about it."""

from dataclasses import dataclass

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.models import Problem
from symcurv.solvers.inference.errors import Uncertainty
from symcurv.solvers.stops import Floats
from symcurv.wording import counted, spoken

STRONG = 0.95  # a correlation at which holding one parameter would cut the other's error to a third
LITTLE = 0.5  # R², below which the scatter outweighs what the model explains
UNLIKELY = 3.1  # standard deviations that chance exceeds once in a thousand fits
ROUNDING = 1e-9  # residuals below this share of the data have the pattern of their rounding

SCALINGS = {
    "residual": "The errors are scaled to a reduced χ² of 1, so any sigma sets relative weights only.",
    "absolute": "The errors take sigma as absolute, and are not scaled.",
    "likelihood": "The errors are those of the likelihood, and are not scaled.",
    "sandwich": "The errors are a sandwich estimate.",
}


@dataclass(frozen=True)
class Statistics:
    """A number that has no meaning for the loss, or with no rows left over, is NaN."""

    degrees_of_freedom: int
    residual_sd: float  # of y - f, in y's units
    r_squared: float
    aic: float
    reduced_chi_squared: float
    scaling: str  # of the errors: "residual", "absolute", "likelihood" or "sandwich"
    correlations: dict[tuple[str, str], float]  # the strong ones, strongest first
    remarks: tuple[str, ...]

    def sentences(self) -> list[str]:
        """The numbers, how the errors were scaled, and the strong correlations."""
        numbers = {
            "residual SD": f"{self.residual_sd:.4g}",
            "R²": f"{self.r_squared:.6g}",
            "AIC": f"{self.aic:.2f}",
            "reduced χ²": f"{self.reduced_chi_squared:.4g}",
        }
        known = [f"{name} {number}" for name, number in numbers.items() if number != "nan"]
        found = [
            ", ".join([f"{counted(self.degrees_of_freedom, 'degree')} of freedom", *known]) + ".",
            SCALINGS[self.scaling],
        ]
        if pairs := [f"{a} with {b} ({value:.3f})" for (a, b), value in self.correlations.items()]:
            found.append(f"Strongly correlated: {spoken(pairs)}.")
        return found


def statistics(problem: Problem, theta: Floats, errors: Uncertainty) -> Statistics:
    y, loss = problem.y.floats, problem.loss_function
    values = problem.model(problem.x, theta)
    f, freedom = loss.mean(values), errors.freedom if errors.freedom > 0 else np.nan
    sigma = np.ones_like(y) if problem.sigma is None else problem.sigma.floats
    centre = np.average(y, axis=0, weights=(sigma.min() / sigma) ** 2)
    r, deviations = (y - f) / sigma, (y - centre) / sigma
    squares, total = np.sum(r * r), np.sum(deviations * deviations)
    r_squared, fitted = 1 - squares / total if total else np.nan, problem.observations - errors.freedom
    chi_squared, deviance = squares, np.nan  # the second is -2 log likelihood
    if problem.is_sum_of_squares:
        normal = y.size * np.log(2 * np.pi) + 2 * np.log(sigma).sum()
        deviance = normal + (squares if problem.absolute_sigma else y.size * (np.log(squares / y.size) + 1))
        fitted += not problem.absolute_sigma
    elif loss.name == "poisson":
        from scipy.special import gammaln, xlogy

        chi_squared, deviance = np.nansum(r * r / f), 2 * np.sum(f - xlogy(y, f) + gammaln(y + 1))
    elif problem.is_classifier:
        chi_squared = np.nansum(r * r / (f * loss.mean(-values) if y.ndim == 1 else f))
        deviance = 2 * loss.total(FLOAT64, values.ravel(), y.ravel(), None)
    remarks = []
    if problem.is_sum_of_squares and r_squared < LITTLE:
        remarks.append(
            f"The fit explains little: R² is {r_squared:.2f}. Either the data are mostly noise, or the "
            "formula or the start does not suit them."
        )
    # A label's residual has the sign of the label, whatever the fit.
    has_signs = not problem.is_classifier and np.abs(y - f).max() > ROUNDING * np.abs(y).max()
    if has_signs and (along := _pattern(problem, f, r)):
        remarks.append(
            f"The residuals have a pattern: along {along} they keep one sign for longer than noise would. "
            "The formula may miss a feature of the data, and the errors may be too small."
        )
    return Statistics(
        errors.freedom,
        float(np.sqrt(np.sum((y - f) ** 2) / freedom)),
        float(r_squared),
        float(deviance + 2 * fitted),
        float(chi_squared / freedom),
        errors.scaling,
        _strong_correlations(problem.parameters, errors),
        tuple(remarks),
    )


def _pattern(problem: Problem, f: Floats, r: Floats) -> str | None:
    """Along what the residuals' signs make too few runs, by Wald and Wolfowitz's test."""
    inputs, f, r = problem.model.inputs, f.reshape(problem.rows, -1), r.reshape(problem.rows, -1)
    if problem.loss_function.name == "poisson":  # a small count is mostly below its mean, whatever the fit
        r = np.where(f > 5, r, 0.0)
    for values, misfits in zip(f.T, r.T, strict=True):
        name, along = (
            (inputs[0], problem.x.floats[:, 0]) if len(inputs) == 1 else ("the fitted values", values)
        )
        # Replicates count as one, since their order means nothing.
        sums = np.bincount(np.unique(along, return_inverse=True)[1], np.sign(misfits))
        signs = np.sign(sums[sums != 0])
        if (count := len(signs)) > 2:
            expected = 2.0 * np.sum(signs > 0) * np.sum(signs < 0) / count
            spread = np.sqrt(expected * (expected - 1) / (count - 1))
            if np.count_nonzero(np.diff(signs)) + 0.5 < expected - UNLIKELY * spread:
                return name
    return None


def _strong_correlations(names: tuple[str, ...], errors: Uncertainty) -> dict[tuple[str, str], float]:
    matrix = errors.covariance / errors.stderr / errors.stderr[:, None]
    pairs = {
        (names[i], names[j]): float(matrix[i, j]) for i, j in np.argwhere(np.triu(abs(matrix) > STRONG, 1))
    }
    return dict(sorted(pairs.items(), key=lambda pair: -abs(pair[1])))
