"""`converged` means that no lower point is near, also where float64 cannot see one."""

import numpy as np
import pytest

import symcurv as sc
from symcurv import solvers
from symcurv.solvers.diagnosis import classify, refinement

T = np.arange(40.0)
NOISE = np.random.default_rng(0).normal(0, 0.1, 40)
METHODS = ["auto", "lm", "trust-exact", "evd3"]


def polynomial(degree, x, y):
    return sc.Problem(sc.Model(" + ".join(f"c{k}*x^{k}" for k in range(degree + 1))), x, y)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("degree", "origin"), [(2, 1.7e9), (3, 2_460_000.5), (4, 2e4), (1, 1e17), (2, 1e6)])
def test_a_polynomial_far_from_the_origin_is_fitted_or_asks_to_be_centred(degree, origin, method):
    t = T * max(1, origin / 1e15)
    y = 20 * (T / 20 - 1) ** degree + NOISE
    least = sc.fit(polynomial(degree, T - 20, y), np.zeros(degree + 1)).loss
    fit = sc.fit(polynomial(degree, origin + t, y), np.ones(degree + 1), method, max_sweeps=300)
    assert fit.stop != "converged" or fit.loss < least * 1.001
    if method == "auto" and fit.stop != "converged":
        assert fit.stop == "stalled" and "Centre the inputs" in fit.message


def test_a_sample_of_the_rows_stands_in_for_too_many(monkeypatch):
    monkeypatch.setattr(refinement, "MOST_WORK", 45)
    assert sc.fit(polynomial(2, 1.7e9 + T, (T - 20) ** 2 / 20 + NOISE), [1, 1, 1]).stop == "stalled"
    assert sc.fit(polynomial(3, 2000 + T, (T - 20) ** 3 / 20 + NOISE), [1, 1, 1, 1]).stop == "converged"
    assert sc.fit(sc.Problem(sc.Model("a*b*x + c"), T, T + NOISE), [1, 2, 3]).stop == "converged"


@pytest.mark.parametrize("terms", [3, 4])
def test_merging_rates_have_not_converged(terms):
    model = sc.Model(" + ".join(f"a{i}*exp(-k{i}*x)" for i in range(terms)))
    x, stops = np.linspace(0, 6, 40), set()
    for rng in map(np.random.default_rng, range(25)):
        y = sum(np.exp(-rate * x) for rate in 0.3 * 3.0 ** np.arange(terms - 1)) + rng.normal(0, 1e-3, 40)
        fit = sc.fit(sc.Problem(model, x, y), 10 ** rng.uniform(-1, 1, 2 * terms), restarts=0)
        stops.add(fit.stop)
        if fit.stop == "converged":
            assert sc.certify(fit.problem, fit.theta).verdict in ("strict_minimum", "nonstrict_minimum")
    assert {"converged", "diverging"} <= stops


@pytest.mark.parametrize("method", METHODS)
def test_a_valley_that_levels_out_early_has_not_converged(method):
    x = np.linspace(0, 4, 12)
    basis = np.linalg.qr(np.exp(-x)[:, None] * x[:, None] ** np.arange(4))[0]
    noise = NOISE[:12] - basis @ (basis.T @ NOISE[:12])
    problem = sc.Problem(sc.Model("a*exp(-k*x) + b*exp(-m*x)"), x, (1 + 1e-3 * x) * np.exp(-x) + noise)
    assert (
        sc.fit(problem, [0.5 + 50, 0.5 - 50, 1 - 1e-5, 1 + 1e-5], method, restarts=0, max_sweeps=200).stop
        != "converged"
    )


@pytest.mark.parametrize(
    ("formula", "start"),
    [("1 + exp(-a) + b^2", [1, 1]), ("1 + 1/a^2 + b^2", [1, 1]), ("1 + (a - b)^2 + exp(-a - b)", [1, 2])],
)
@pytest.mark.parametrize("method", ["auto", "trust-exact", "newton"])
def test_an_objective_that_levels_out_has_not_converged(formula, start, method):
    assert sc.fit(sc.Objective(formula), start, method).stop in ("plateau", "diverging")


@pytest.mark.parametrize("formula", ["1 + a^4 + b^2", "1 + (a - 2)^6 + (b - 1)^4", "1 + (a*b - 1)^2"])
def test_a_degenerate_minimum_has(formula):
    assert sc.fit(sc.Objective(formula), [1.5, 3]).stop == "converged"


@pytest.mark.parametrize("method", ["auto", "lm"])
def test_a_curved_gutter_is_reached_from_every_start(method):
    target = np.array([[3, 1, 0], [1, -2, 1], [2, 0, 1]])
    problem = sc.Problem.from_residuals([f"u{i}*v{j} - ({m})" for (i, j), m in np.ndenumerate(target)])
    least = (np.linalg.svd(target)[1][1:] ** 2).sum() / 2
    for start in np.random.default_rng(0).normal(size=(60, 6)):
        fit = sc.fit(problem, start, method)
        assert (fit.stop, fit.loss) == ("converged", pytest.approx(least)) and "singular" in fit.message


@pytest.mark.parametrize("seed", range(6))
def test_an_orbit_of_minima_is_called_singular_and_reached_to_rounding(seed):
    entries = [f"u{i}0*v0{j} + u{i}1*v1{j} - {m}" for (i, j), m in np.ndenumerate(np.diag([5, 2]))]
    problem = sc.Problem.from_residuals(entries, weight_decay=1)
    fit = sc.fit(problem, np.random.default_rng(seed).normal(size=8))
    assert (fit.stop, fit.loss) == ("converged", pytest.approx(6)) and "singular" in fit.message
    assert np.abs(problem.gradient(fit.theta)).max() < 1e-14


@pytest.mark.parametrize("method", ["trust-lanczos", "bp"])
def test_products_alone_do_not_call_a_degenerate_saddle_converged(method):
    x = np.random.default_rng(0).normal(size=(9, 8))
    problem = sc.Problem(sc.MLP([8, 8, 8, 1], "tanh", bias=False), x, x[:, 0])
    fit = sc.fit(problem, np.zeros(len(problem.parameters)), method)
    assert fit.stop == "stalled" and "too many parameters" in fit.message


def test_too_many_parameters_for_balls_get_another_stop(monkeypatch):
    monkeypatch.setattr(classify, "MOST_PARAMETERS", 2)
    assert sc.fit(polynomial(2, 1.7e9 + T, (T - 20) ** 2 / 20 + NOISE), [1, 1, 1]).stop == "stalled"


@pytest.mark.parametrize("method", solvers.METHODS)
def test_extreme_numbers_give_a_stop_or_an_input_error(method):
    model, rng = sc.Model("(a + b*x)/(1 + c*x + d*x^2 + e*x^3)"), np.random.default_rng(0)
    cases = [(1e-300, 1e100, [1e30, 0, -1e30, -1e150, 1e-300])]
    cases += [
        (*10.0 ** rng.integers(-300, 150, 2), rng.choice([-1, 0, 1], 5) * 10.0 ** rng.integers(-300, 150, 5))
        for _ in range(12)
    ]
    for unit, size, start in cases:
        problem = sc.Problem(model, unit * np.arange(1, 9), size * np.cos(np.arange(8)))
        try:
            fit = sc.fit(problem, start, method, max_sweeps=10)
        except sc.InputError:
            continue
        assert fit.loss <= problem.loss(start) * (1 + 1e-9) and fit.stop in str(fit)


@pytest.mark.parametrize("method", ["auto", "trust-exact", "trust-cg", "newton"])
@pytest.mark.parametrize(
    ("formula", "start"),
    [
        ("1 + (a - 1000)^3 + b^2", [1001, 1]),
        ("1 + (a - 1e5)^3 + (a - 1e5)^4 + b^2", [1e5 + 1, 1]),
        ("(b - a^3)*(b - 2*a^3)", [0, 0]),
        ("1 + (b - a^3)^2 - a^8", [0, 0]),
    ],
)
def test_a_degenerate_saddle_far_away_or_in_a_bent_valley_is_no_minimum(formula, start, method):
    fit = sc.fit(sc.Objective(formula), start, method, max_sweeps=100)
    assert fit.stop != "converged" or fit.loss == pytest.approx(1 - 27 / 256, abs=1e-3)


def test_a_slanting_inflection_far_from_the_origin_is_no_minimum():
    residuals = ["(5*(a - 100000) + b - 100000)^5 + 1", "0.01*(a - 100000 + 3*(b - 100000))"]
    fit = sc.fit(sc.Problem.from_residuals(residuals, parameters=["a", "b"]), [1e5 + 1e-4, 1e5], restarts=0)
    assert fit.stop == "converged" and fit.loss < 1e-12
