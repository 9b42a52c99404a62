"""The uncertainty of what follows from a fit, to first order: its curve, and formulas of its parameters."""

import re
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.arithmetic.float64 import norm
from symcurv.errors import InputError, quoted
from symcurv.expressions import read_formula
from symcurv.models import Objective, Problem
from symcurv.models.losses import Robust
from symcurv.solvers.inference.errors import Uncertainty
from symcurv.solvers.stops import Floats
from symcurv.wording import listed

NORMAL_MAD = 0.6744897501960817  # the median of |z| for a standard normal z
OUTLYING = 2.5  # standard deviations, past which a residual is an outlier
KEPT_VARIANCE = 0.9112563609353919  # that of z, given that |z| is less


@dataclass(frozen=True)
class Derived:
    """A formula of the parameters, with its standard error."""

    value: float
    stderr: float


def derived(formula: Any, problem: Problem, theta: Floats, errors: Uncertainty) -> Derived:
    """Like a parameter at its bound, a formula of one has no standard error."""
    quantity, box = read_quantity(formula, problem.parameters), problem.bounds
    with FLOAT64.working():
        gradient = quantity.gradient(theta)
        is_cut_off = box is not None and gradient[box.touch(theta) & (box.lower < box.upper)].any()
        stderr = np.inf if is_cut_off else errors.along(gradient[:, None])[0]
        return Derived(float(quantity.loss(theta)), float(stderr))


def read_quantity(formula: Any, parameters: tuple[str, ...]) -> Objective:
    if isinstance(formula, str):  # a level's parameter, such as Vm[treated], is one name
        formula = re.sub(
            r"`[^`]*`|(\w+\[[^]]*\])", lambda name: f"`{name[1]}`" if name[1] else name[0], formula
        )
    read = read_formula(formula)
    if unknown := [name for name in read.names if name not in parameters]:
        raise InputError(
            f"{quoted(formula)} names {listed(unknown)}, but the parameters are {listed(parameters)}"
        )
    return Objective(read, parameters)


def quantile(level: Any, errors: Uncertainty) -> float:
    """The half-width of an interval, in standard errors: Student's t if the noise was estimated."""
    from scipy.special import ndtri, stdtrit

    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise InputError(f"level must lie between 0 and 1, as 0.95 does; got {quoted(level)}")
    below = (1 + float(level)) / 2
    return float(ndtri(below) if errors.is_noise_known else stdtrit(max(errors.freedom, 1), below))


def band(
    problem: Problem, theta: Floats, errors: Uncertainty, x: Any, interval: str, level: float, sigma: Any
) -> tuple[Floats, Floats, Floats]:
    """The model's values, and the ends of an interval for each: for the curve, or for a new measurement."""
    if not isinstance(interval, str) or interval not in ("confidence", "prediction"):
        raise InputError(f'interval must be "confidence", "prediction" or None; got {quoted(interval)}')
    if sigma is not None and problem.sigma is None and not problem.absolute_sigma:
        raise InputError("sigma= is on the scale of the fit's own sigma, and this fit has none")
    model, width = problem.model, quantile(level, errors)
    with FLOAT64.working():
        expansion = model.bind(FLOAT64, model.read_inputs(x).floats).expand(theta, 1)
        shape = (-1,) if model.outputs == 1 else (-1, model.outputs)
        values, spread = expansion.values.reshape(shape), errors.along(expansion.slopes).reshape(shape)
        if interval == "prediction" and problem.loss_function.name == "poisson":
            return values, *_counts(values, spread, level)
        if interval == "prediction":
            noise, freedom = _noise(problem, theta, errors)
            spread = np.hypot(spread, noise * _new_sigma(problem, x, values, sigma))
            width = quantile(level, replace(errors, freedom=freedom))
        return values, values - width * spread, values + width * spread


def _noise(problem: Problem, theta: Floats, errors: Uncertainty) -> tuple[float, int]:
    """The standard deviation of r, and its degrees of freedom."""
    if problem.is_sum_of_squares:
        return float(errors.dispersion[0] ** 0.5), errors.freedom
    if not isinstance(problem.loss_function, Robust):
        raise InputError(f"the loss {problem.loss_function.name} does not say how new data would scatter")
    if errors.freedom <= 0:
        return np.inf, 0
    # A fit can pass through as many rows as it has parameters.
    return _without_outliers(np.sort(np.abs(problem.as_squares().residuals(theta)))[-errors.freedom :])


def _without_outliers(sizes: Floats) -> tuple[float, int]:
    """The standard deviation of normal noise, from the ascending sizes that it explains; and their number.

    The median only says where to begin, since each outlier moves it up: a tenth of them, by 12%. The number
    that are kept then only falls or only rises, so it settles.
    """
    noise, before = float(np.median(sizes)) / NORMAL_MAD, 0
    while (kept := int(sizes.searchsorted(OUTLYING * noise, "right"))) != before:
        noise, before = float(norm(sizes[:kept])) / (kept * KEPT_VARIANCE) ** 0.5, kept
    return noise, kept


def _new_sigma(problem: Problem, x: Any, values: Floats, sigma: Any) -> Any:
    if sigma is not None:
        given = Problem(problem.model, x, np.zeros_like(values), sigma).sigma
        return given and given.floats
    if problem.sigma is None:
        return 1.0
    known = problem.sigma.floats
    if (known == known[0]).all():
        return known[0]
    if np.array_equal(problem.model.read_inputs(x).floats, problem.x.floats):
        return known
    raise InputError("the rows differ in sigma, so a prediction interval needs sigma= for the new rows")


def _counts(mean: Floats, spread: Floats, level: float) -> tuple[Floats, Floats]:
    """A count whose mean is uncertain, with a gamma distribution, is negative binomial.

    Whole ends cannot cover the level exactly, and rounding both outwards covers too much. So
    the low end leaves out what is nearest to its share, and the high end what is nearest to the rest.
    """
    from scipy.stats import nbinom

    shape = np.fmin((mean / spread) ** 2, 1e9 * (1 + mean))  # by then it is Poisson
    count = nbinom(shape, shape / (shape + mean))

    def nearest(share: Any) -> Floats:
        """The k for which the counts up to k are nearest to this share of all."""
        above = count.ppf(share)
        return np.asarray(above - (count.cdf(above) - share > share - count.cdf(above - 1)))

    low = np.minimum(nearest((1 - level) / 2) + 1, count.median())
    high = np.maximum(nearest(np.minimum(count.cdf(low - 1) + level, 1 - (1 - level) / 4)), count.median())
    return np.where(shape == 0, 0.0, low), np.where(shape == 0, spread, high)
