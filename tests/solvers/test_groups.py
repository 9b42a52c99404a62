"""Fits with a parameter for each level."""

import numpy as np
import pytest

import symcurv as sc
from symcurv.models.grouped_rows import GroupedExpansion
from symcurv.solvers.groups import arrow

DECAYS = "y ~ a[g]*exp(-k[g]*x) + c"
# Treloar's rates of an enzyme's reaction, from Bates and Watts, Nonlinear Regression Analysis, A1.3.
PUROMYCIN = {
    "conc": [*np.repeat([0.02, 0.06, 0.11, 0.22, 0.56, 1.1], 2)] * 2,
    "rate": [
        *(76, 47, 97, 107, 123, 139, 159, 152, 191, 201, 207, 200),
        *(67, 51, 84, 86, 98, 115, 131, 124, 144, 158, 160, None),
    ],
    "state": ["treated"] * 12 + ["untreated"] * 12,
}


def simulated(formula, levels, ranges, x=np.linspace(0, 5, 12), noise=0.05, **options):  # noqa: B008
    """The problem, on shuffled rows, and the true parameters."""
    rng = np.random.default_rng(0)
    order = rng.permutation(levels * len(x))
    data = {"x": np.tile(x, levels)[order], "g": order // len(x), "h": order % 3, "y": 0 * order}
    problem = sc.Problem.from_formula(formula, data, **options)
    truth = np.array([rng.uniform(*ranges[name.split("[")[0]]) for name in problem.parameters])
    y = problem.model(problem.x, truth) + noise * rng.normal(size=len(order))
    return problem.with_y(y), truth


def decays(levels, formula=DECAYS, **options):
    return simulated(formula, levels, {"a": (1, 5), "k": (0.6, 1.4), "c": (1, 2)}, **options)


@pytest.mark.parametrize("start", [None, {"Vm": 100}, {"Vm": 100, "K": 1}, {"Vm": 9, "Vm[treated]": 200}])
@pytest.mark.parametrize("method", ["auto", "lm"])
def test_puromycin(start, method):
    problem = sc.Problem.from_formula("rate ~ Vm[state]*conc/(K + conc)", PUROMYCIN)
    fit = sc.fit(problem, start, method)
    expected = {"K": 0.0579718, "Vm[treated]": 208.6301, "Vm[untreated]": 166.6041}
    assert fit.values == pytest.approx(expected, rel=1e-6)
    assert 2 * fit.loss == pytest.approx(2240.891, rel=1e-6)


def test_inference_takes_levels_by_name():
    fit = sc.fit(sc.Problem.from_formula("rate ~ Vm[state]*conc/(K + conc)", PUROMYCIN))
    at_half = fit.predict({"conc": [fit.values["K"]] * 2, "state": ["untreated", "treated"]})
    assert at_half == pytest.approx([166.6041 / 2, 208.6301 / 2])
    written_out = sc.Model("(a*(1 - u) + b*u)*conc/(K + conc)", ["conc", "u"], ["K", "a", "b"])
    same = sc.fit(sc.Problem(written_out, fit.problem.x, fit.problem.y), fit.theta)
    assert np.allclose([*fit.confint().values()], [*same.confint().values()], rtol=1e-5)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        (DECAYS, {}),
        ("y ~ a[g]*exp(-k[g]*x)", {"sigma": 0.05, "absolute_sigma": True}),
        ("y ~ a[g]*exp(-k[g]*x) + c[h]", {}),
        (DECAYS, {"bounds": {"k": (0.8, 1.2), "c": (None, 0.9)}}),
        (DECAYS, {"fix": {"c": 1.5, "k[3]": 1}}),
        (DECAYS, {"weight_decay": 0.01}),
        (DECAYS, {"loss": "poisson"}),
        (DECAYS, {"loss": "cauchy", "sigma": 0.1}),
    ],
)
def test_the_arrow_agrees_with_dense_algebra(formula, options, monkeypatch):
    problem, _ = decays(20, formula, **options)
    start = dict.fromkeys("ak", 1) | ({"c": 0.5} if "c" in formula and "fix" not in options else {})
    fit = sc.fit(problem, start)
    covariance = fit.covariance
    monkeypatch.setattr(arrow, "MOST_DENSE", 100)
    dense = sc.fit(problem, start)
    assert fit.stop == dense.stop == "converged" and fit.at_bounds == dense.at_bounds
    assert np.allclose(fit.theta, dense.theta, rtol=1e-8)
    assert np.allclose(covariance, dense.covariance, rtol=1e-6, atol=1e-12, equal_nan=True)


def test_many_levels_form_no_dense_jacobian_or_hessian(monkeypatch):
    problem, truth = decays(200)
    for name in "slopes", "hessian":
        monkeypatch.delattr(GroupedExpansion, name)
    monkeypatch.setattr(GroupedExpansion, "hessian", None, raising=False)
    fit = sc.fit(problem)
    assert fit.stop == "converged" and 0.9 < np.std((fit.theta - truth) / fit.stderr) < 1.1


@pytest.mark.parametrize(
    ("formula", "ranges"),
    [
        ("y ~ a[g]*exp(-(x - m[g])^2/w^2) + c", {"a": (1, 5), "m": (1, 9), "w": (0.5, 0.6), "c": (1, 2)}),
        ("y ~ a[g]*sin(w*x + p[g])", {"a": (1, 2), "p": (-3.14, 3.14), "w": (2, 3)}),
        ("y ~ a[g]", {"a": (1, 2)}),
    ],
)
def test_the_search_succeeds_where_pooling_blurs_the_levels(formula, ranges):
    problem, truth = simulated(formula, 24, ranges, np.linspace(0, 10, 40))
    fit = sc.fit(problem)
    assert fit.loss <= sc.fit(problem, truth).loss * (1 + 1e-9) and fit.search
    assert all(value > 0 for name, value in fit.values.items() if not name.startswith("p"))


def test_a_saddle_is_left():
    problem, _ = simulated("y ~ a[g]^2*x + c", 40, {"a": (1, 2), "c": (1, 2)})
    fit = sc.fit(problem, {"a": 0, "c": 1})
    assert fit.stop == "converged" and fit.loss < 1


def test_levels_that_trade_off_are_not_given_errors():
    problem, _ = simulated("y ~ a[g] + c", 40, {"a": (1, 2), "c": (1, 2)})
    assert np.isinf(sc.fit(problem).stderr).all()


def test_a_level_with_one_row():
    data = {"x": [1, 2, 3, 4, 2], "y": [3, 5.1, 6.9, 9, 11], "g": [*"aaaab"]}
    fit = sc.fit(sc.Problem.from_formula("y ~ a[g] + b*x", data))
    assert fit.values == pytest.approx({"a[a]": 1.05, "a[b]": 7.04, "b": 1.98})
    with pytest.raises(sc.InputError, match=r"level 'b' of 'g' has 1 row, too few to determine 'a\[b\]' and"):
        sc.Problem.from_formula("y ~ a[g] + b[g]*x", data)
    held = sc.Problem.from_formula("y ~ a[g] + b[g]*x", data, fix={"a[b]": 1})
    assert sc.fit(held).values["b[b]"] == pytest.approx(5)


def test_many_starts_and_many_sets():
    problem, truth = decays(3)
    first, second = sc.multistart(problem, [truth, {"a": 1, "k": 1, "c": 0}])
    assert first.loss == pytest.approx(second.loss) and sc.fit(problem, truth).search is None
    with pytest.raises(sc.InputError, match="no restarts"):
        sc.multistart(problem, [truth], restarts=3)
    with pytest.raises(sc.InputError, match="one data set at a time"):
        sc.fit_many(problem.model, problem.x, [problem.y.floats])
