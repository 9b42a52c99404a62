"""Fits whose best point is at infinity, at exactly zero, or on the edge of the domain or of float64."""

import numpy as np
import pytest

import symcurv as sc

X = np.linspace(1, 5, 12)
FROM_ZERO = np.linspace(0, 5, 12)


def problem(formula, x, y, **options):
    return sc.Problem(sc.Model(formula, inputs=["x"]), x, y, **options)


@pytest.mark.parametrize(
    ("formula", "y", "start"),
    [
        ("V*x/(K + x)", 2 * X, [1, 1]),
        ("logistic(a + b*x)", 1.0 * (X > 3), [0, 1]),
        ("a*exp(-(x - m)^2/w^2)", np.full(12, 3), [1, 3, 1]),
        ("a*tanh(k*x)", np.ones(12), [1, 1]),
        ("(1 + x/n)^n", np.exp(X), [1]),
    ],
)
def test_an_infimum_at_infinity_is_diverging_however_it_is_reached(formula, y, start):
    unbounded = problem(formula, X, y)
    fit = sc.fit(unbounded, start)
    assert fit.stop == sc.fit(unbounded, fit.theta).stop == sc.fit(unbounded).stop == "diverging"
    assert np.isinf(fit.stderr[-1])


def test_a_rate_that_vanishes_as_its_amplitude_runs_away_is_undetermined():
    fit = sc.fit(problem("a*exp(-k*x) + c", X, 2 * X), [1, 1, 1])
    assert fit.stop == "diverging" and np.isinf(fit.stderr).all()


@pytest.mark.parametrize("rate", [0.01, 1, 30])
def test_the_rate_of_a_term_with_no_amplitude_is_undetermined_and_not_diverging(rate):
    fit = sc.fit(problem("a*exp(-k*x) + c", FROM_ZERO, np.full(12, 3)), {"a": 1, "c": 1, "k": rate})
    assert fit.stop == "converged" and fit.trade_offs == {"k": ()}


def test_a_tightly_pinned_row_leaves_the_other_errors_finite():
    y = 2 * FROM_ZERO + 1 + 0.01 * np.cos(7 * FROM_ZERO)
    fit = sc.fit(problem("a + b*x", FROM_ZERO, y, sigma=[1e-14, *[1] * 11]), [1, 1])
    assert np.isfinite(fit.stderr).all()


@pytest.mark.parametrize(
    "landscape",
    [
        problem("a + b*x", X, np.zeros(12)),
        sc.Problem.from_residuals(["a^2", "b^2"], parameters=["a", "b"]),
        sc.Objective("a^4 + b^4", parameters=["a", "b"]),
    ],
)
def test_a_minimum_at_zero_is_reached_exactly(landscape):
    fit = sc.fit(landscape, [1, 1])
    assert fit.stop == "converged" and not fit.theta.any()


def test_the_last_step_stays_inside_the_domain():
    power = problem("a*x^b", FROM_ZERO, np.full(12, 3))
    fit = sc.fit(power, [1, 1])
    assert fit.loss == power.loss(fit.theta) == pytest.approx(4.5)


@pytest.mark.parametrize("y", [np.sqrt(X - 1) - 0.3, np.sqrt(np.maximum(X - 1.5, 0))])
def test_the_edge_of_the_domain_is_named(y):
    fit = sc.fit(problem("a*sqrt(x - c)", X, y), [1, 0])
    assert fit.stop == "stalled" and "with c up to the edge" in fit.message and "row 0" in fit.message
    assert np.isinf(fit.stderr[1])


def test_a_residual_that_falls_to_the_edge_has_not_converged():
    assert sc.fit(sc.Problem.from_residuals(["sqrt(a) + 1"], parameters=["a"]), [1]).stop == "stalled"


@pytest.mark.parametrize(("unit", "sigma"), [(1e-160, None), (1e160, [1e160] * 12)])
def test_units_beyond_float64_are_blamed(unit, sigma):
    fit = sc.fit(problem("a*exp(-k*x)", X, unit * np.exp(-X), sigma=sigma), [2 * unit, 2])
    assert fit.stop == "stalled" and "Choose units" in fit.message


@pytest.mark.parametrize("method", ["auto", "lm"])
def test_a_run_that_arrives_with_its_last_sweep_has_converged(method):
    decay = problem("a*exp(-k*x)", X, np.exp(-X) + 0.01 * np.cos(7 * X))
    fit = sc.fit(decay, [2, 2], method)
    assert sc.fit(decay, [2, 2], method, max_sweeps=fit.sweeps).stop == "converged"
    assert sc.fit(decay, fit.theta, method, max_sweeps=0).stop == "converged"
    assert "limit of 1 sweep was" in sc.fit(decay, [2, 2], method, max_sweeps=1).message


def test_a_saddle_at_the_limit_has_not_converged():
    assert sc.fit(sc.Objective("a*b", parameters=["a", "b"]), [0, 0], max_sweeps=0).stop == "max_sweeps"


@pytest.mark.parametrize("tiny", [1e-15, 1e-20])
def test_a_row_that_outweighs_the_others_is_not_an_exact_fit(tiny):
    y, sigma = [9.1, 6.2, 4.4, 3.3, 2.7, 2.4], [1, 1, 1, tiny, 1, 1]
    fit = sc.fit(sc.Problem(sc.Model("a*exp(-k*x) + c"), range(6), y, sigma), [1, 1, 1])
    assert fit.stop == "stalled" and "row 3" in fit.message


@pytest.mark.parametrize(("formula", "power"), [("a*tanh(k*x) + c", 1), ("a*(1 - cos(k*x)) + c", 2)])
def test_an_exact_fit_that_needs_an_infinite_amplitude_is_diverging(formula, power):
    x = np.linspace(0.25, 4, 16)
    limit = problem(formula, x, 1 + x**power / 2)
    starts = np.random.default_rng(0).uniform(0.2, 0.7, (12, 3))
    assert {sc.fit(limit, start, restarts=0).stop for start in starts} == {"diverging"}


@pytest.mark.parametrize("formula", ["a*(1 - exp(-k*x))/k", "a*log(1 + k*x)/k"])
def test_a_divisor_passes_through_a_removable_singularity(formula):
    y = problem(formula, X, X).model(X, [1, -0.1]) + 0.003 * np.cos(7 * X)
    for start in np.random.default_rng(0).uniform(0.1, 2, (40, 2)):
        fit = sc.fit(problem(formula, X, y), start)
        assert (fit.stop, fit.values["k"]) == ("converged", pytest.approx(-0.1, abs=0.01))


@pytest.mark.parametrize("c", [0.3, 0.6, 0.9])
def test_the_edge_of_a_root_is_no_plateau(c):
    problem = sc.Problem(sc.Model("a*sqrt(x - c)"), X, [0, 3, 8, 4, 6, 3, 7, 7, 10, 5, 11, 8], loss="poisson")
    fit = sc.fit(problem, [4, c], restarts=0)
    assert fit.stop == "stalled" and "domain" in fit.message
