"""Robust and Poisson fits reach SciPy's minimum, with a start or with none, and certify."""

import numpy as np
import pytest
from scipy.optimize import least_squares, minimize
from scipy.special import kl_div

import symcurv as sc
from symcurv.solvers.methods import registry
from symcurv.solvers.methods.auto import Auto

X = np.linspace(0, 6, 60)
CURVES = {
    "a*exp(-(x - m)^2/(2*s^2)) + c": [50, 0.6, 2.4, 0.4],
    "a*exp(-k*x)": [40, 1.1],
    "c + a*sin(w*x + p)": [20, 22, 1, 3],
}


def measured(formula, loss, seed=0):
    model, rng = sc.Model(formula), np.random.default_rng(seed)
    y = model(X, CURVES[formula])
    if loss == "poisson":
        return sc.Problem(model, X, rng.poisson(y), loss=loss)
    y += rng.normal(0, 0.5, len(X))
    y[[7, 20, 41, 52]] += [30, -25, 900, 40]
    return sc.Problem(model, X, y, 0.5, loss=loss)


def least_by_scipy(problem, start):
    if (loss := problem.loss_function.name) != "poisson":
        squares = sc.Problem(problem.model, X, problem.y, problem.sigma)
        return least_squares(squares.residuals, start, loss=loss, xtol=1e-14, ftol=1e-14, gtol=1e-14).cost
    options = {"xatol": 1e-6, "fatol": 1e-10}
    deviance = lambda theta: kl_div(problem.y.floats, problem.model(X, theta)).sum()  # noqa: E731
    return minimize(deviance, start, method="Nelder-Mead", options=options).fun


@pytest.mark.parametrize("loss", ["soft_l1", "cauchy", "poisson"])
@pytest.mark.parametrize("formula", CURVES)
def test_the_minimum_is_scipys_and_certifies(formula, loss):
    problem, truth = measured(formula, loss), np.array(CURVES[formula], float)
    least = least_by_scipy(problem, truth)
    for start in (None, 1.08 * truth):
        fit = sc.fit(problem, start)
        assert fit.stop == "converged" and fit.loss == pytest.approx(least, rel=1e-9)
    certificate = sc.certify(problem, fit.theta)
    assert certificate.verdict == "strict_minimum" and sc.check(certificate.to_json())


@pytest.mark.parametrize("loss", ["cauchy", "poisson"])
def test_many_sets_need_no_start(loss):
    problems = [measured("a*exp(-k*x)", loss, seed) for seed in range(4)]
    sigma = None if loss == "poisson" else 0.5
    fits = sc.fit_many(
        problems[0].model, X, [problem.y.floats for problem in problems], sigma=sigma, loss=loss
    )
    assert fits.loss == pytest.approx([sc.fit(problem, [40, 1]).loss for problem in problems])


def test_squares_first_saves_sweeps_from_a_poor_amplitude(monkeypatch):
    problem = measured("a*exp(-k*x)", "cauchy")
    fit = sc.fit(problem, [1, 2])
    monkeypatch.setattr(registry, "SquaresFirst", Auto)
    assert fit.values["k"] == pytest.approx(1.1, abs=0.03) and 2 * fit.sweeps < sc.fit(problem, [1, 2]).sweeps


@pytest.mark.parametrize("loss", ["soft_l1", "cauchy"])
def test_residuals_far_below_the_scale_are_squares(loss):
    y, model = 1e-12 * measured("a*exp(-k*x)", "poisson").y.floats, sc.Model("a*exp(-k*x)")
    robust, plain = (sc.fit(sc.Problem(model, X, y, loss=name), [1e-11, 2]) for name in (loss, "squares"))
    assert robust.stop == "converged" and robust.theta / plain.theta == pytest.approx([1, 1])


def test_a_background_of_no_counts_ends_at_its_bound():
    counts, model = measured("a*exp(-k*x)", "poisson").y.floats * (X < 3), sc.Model("a*exp(-k*x) + c")
    fit = sc.fit(sc.Problem(model, X, counts, loss="poisson", bounds={"c": (0, None)}))
    assert (fit.stop, fit.at_bounds) == ("converged", ("c",))
    assert fit.confint()["c"][0] == 0 < fit.confint()["c"][1] < 0.5
    assert sc.certify(fit.problem, fit.theta).verdict == "strict_minimum"


def test_a_mean_of_zero_may_meet_a_count_of_zero():
    fit = sc.fit(sc.Problem(sc.Model("a*x"), range(5), [0, 0, 3, 2, 7], loss="poisson"))
    assert (fit.theta[0], fit.stderr[0]) == pytest.approx((1.2, 12**0.5 / 10))
    assert np.isnan(sc.Problem(sc.Model("a*x"), [1], [0], loss="poisson").loss([-0.5]))


def test_negative_counts_are_refused():
    model = sc.Model("a*x")
    with pytest.raises(sc.InputError, match=r"never negative, but y is -2 in row 1 \(from 0\)"):
        sc.Problem(model, [1, 2, 3], [1, -2, 3], loss="poisson")
    with pytest.raises(sc.InputError, match="no sigma"):
        sc.Problem(model, [1, 2, 3], [1, 2, 3], 0.5, loss="poisson")
    fits = sc.fit_many(model, [1, 2, 3], [[1, -2, 3], [1, 2, 3]], loss="poisson")
    assert list(fits.stop) == ["invalid", "converged"] and "never negative" in fits[0].message
