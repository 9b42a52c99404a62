"""The ends of profile intervals on weakly determined fits, against refits with the parameter fixed.

`python tests/inference/test_random_profiles.py FIRST_SEED LAST_SEED` lists those that disagree.
"""

import sys
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest
from scipy import optimize, special

import symcurv as sc
from symcurv.arithmetic import FLOAT64
from symcurv.solvers.inference.bands import quantile

CURVES = [
    ("a*exp(-k*x) + c", np.linspace(0, 4, 10), [5, 1, 0.7]),
    ("V*x/(K + x)", np.linspace(0.5, 6, 7), [4, 8]),
    ("b + (t - b)/(1 + (e/x)^h)", np.geomspace(1e-9, 1e-5, 10), [1, 3e-7, 1, 6]),
    ("a*exp(-(x - m)^2/(2*s^2)) + c", np.linspace(1000, 1010, 20), [4, 1, 1004, 1]),
    ("a*exp(-k*x) + b*exp(-l*x)", np.linspace(0, 6, 16), [5, 6, 0.4, 2.5]),
    ("a*sin(w*x + p) + c", np.linspace(0, 10, 25), [2, 4, 1, 2]),
    ("a/(1 + exp(-k*(x - m)))", np.linspace(0, 6, 10), [8, 1.2, 4]),
    ("A*exp(-Q/x)", np.linspace(290, 330, 8), [3e9, 6300]),
    ("a*x^b + c", np.linspace(1, 5, 9), [2, 0.7, 1]),
]
KINDS = ["squares", "bounded", "absolute", "soft_l1", "cauchy", "poisson", "squares"]
TOLERANCE = 0.01  # of the rise


def random_fit(seed):
    (formula, x, truth), kind = CURVES[seed % len(CURVES)], KINDS[seed % len(KINDS)]
    rng, model = np.random.default_rng(seed), sc.Model(formula)
    values, noise = model(x, truth), rng.choice([0.15, 0.5])
    y = rng.poisson(values) if kind == "poisson" else rng.normal(values, noise).round(3)
    options = {
        "bounded": {"bounds": dict.fromkeys(model.parameters, (0, None))},
        "absolute": {"sigma": noise, "absolute_sigma": True},
        "poisson": {"loss": kind},
    }.get(kind, {"loss": kind, "sigma": noise})
    return sc.fit(sc.Problem(model, x, y, **options), truth)


def holding(problem, name, value):
    bounds = ({} if problem.bounds is None else dict(problem.bounds.exact)) | {name: (value, value)}
    return sc.Problem(
        problem.model, problem.x, problem.y, problem.sigma, loss=problem.loss_function, bounds=bounds
    )


def constrained(problem, start):
    """A Poisson fit by SciPy, which can follow the edge f = 0."""
    squares, y, is_free = problem.as_squares(), problem.y.floats, problem.bounds.lower < problem.bounds.upper
    scales = (abs(start) + 1e-3) * is_free

    def mean(step):
        return squares.residuals(start + scales * step) + y

    def slopes(step):
        return squares.jacobian(start + scales * step) * scales

    def loss(step):
        f = mean(step).clip(1e-9)
        return special.kl_div(y, f).sum(), (1 - y / f) @ slopes(step)

    with np.errstate(all="ignore"), suppress(sc.InputError):
        edge = {"type": "ineq", "fun": mean, "jac": slopes}
        step = optimize.minimize(loss, 0 * start, jac=True, method="SLSQP", constraints=edge).x
        if mean(step).min() > -1e-6:
            return loss(step)[0]
    return np.inf


def refitted(fit, i, value):
    """The least E from the fit, from points around it, and from the end of a path of refits."""
    name, theta, rng = fit.parameters[i], fit.theta.copy(), np.random.default_rng(i)
    is_far = theta[i] * value > 0 and not 0.2 < value / theta[i] < 5
    with suppress(sc.InputError):  # E is undefined at a start
        for held in (np.geomspace if is_far else np.linspace)(theta[i], value, 5)[1:]:
            theta[i] = held
            theta = sc.fit(holding(fit.problem, name, held), theta, restarts=0, max_sweeps=100).theta.copy()
    problem, spread = holding(fit.problem, name, value), np.fmin(2 * fit.stderr, abs(fit.theta) / 2)
    starts = problem.bounds.clip(
        np.vstack([theta, fit.theta, rng.normal(fit.theta, spread, (6, len(theta)))])
    )
    losses = [np.inf]
    with FLOAT64.working(), suppress(sc.InputError):
        losses += [
            found.loss
            for found in sc.multistart(
                problem, starts[np.isfinite(problem.evaluator(FLOAT64).loss(starts))], max_sweeps=100
            )
        ]
    if problem.loss_function.name == "poisson":
        losses += [constrained(problem, start) for start in starts[:2]]
    return np.nanmin(losses)


def misses(fit):
    """For each end that is neither open nor at a bound: its name, place and rise, over the right one."""
    errors, box = fit._uncertainty, fit.problem.bounds
    rises = quantile(0.95, errors) ** 2 * errors.dispersion / 2
    for i, (name, ends) in enumerate(fit.confint().items()):
        for end in ends:
            if end != 0 and not np.isinf(end) and (box is None or end not in (box.lower[i], box.upper[i])):
                yield name, end, end if np.isnan(end) else (refitted(fit, i, end) - fit.loss) / rises[i]


@pytest.mark.parametrize("seed", [60, 102, 117, 180])
def test_no_refit_is_lower_at_an_end(seed):
    """In two a Cauchy loss has a lower valley, and in two a Poisson refit meets f = 0."""
    assert min(rise for *_, rise in misses(random_fit(seed))) == pytest.approx(1, abs=TOLERANCE)


@pytest.mark.parametrize(
    ("seed", "name", "side"), [(18, "k", 0), (1194, "m", 1), (1034, "c", 0), (131, "p", 1)]
)
def test_an_end_is_open_where_the_profile_outlasts_float64_or_repeats(seed, name, side):
    assert np.isinf(random_fit(seed).confint(parameters=[name])[name][side])


@pytest.mark.parametrize(("seed", "name"), [(2125, "V"), (2294, "c")])
def test_a_walk_does_not_circle_between_two_valleys(seed, name):
    assert not np.isnan(random_fit(seed).confint(parameters=[name])[name]).any()


if __name__ == "__main__":
    counts = Counter()
    for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        if (fit := random_fit(seed)).stop == "converged":
            for name, end, rise in misses(fit):
                outcome = (
                    "agree" if abs(rise - 1) < TOLERANCE else "higher" if rise > 1 else "lower, or no end"
                )
                counts[outcome] += 1
                if outcome != "agree":
                    print(seed, fit.problem.loss_function, fit.problem.model, name, end, f"rise {rise:.3g}")
    print(counts)
