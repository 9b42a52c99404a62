"""Whole Newton steps end where the guarded descent does, or leave the fit to it."""

import numpy as np
import pytest

import symcurv as sc
from symcurv.solvers.methods.auto import Auto
from symcurv.solvers.steps.trust_region import TrustRegion

X = np.linspace(0.1, 5, 40)
CURVES = {
    "a*exp(-k*x) + c": [3, 1, 0.7],
    "a*exp(-(x - m)^2/(2*s^2)) + c": [5, 1, 2.4, 0.6],
    "V*x/(K + x)": [1.5, 4],
}


def guarded(problem, start):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Auto, "tries_whole_steps", False)
        return sc.fit(problem, start, restarts=0)


def measured(formula, loss, seed, is_bounded):
    rng, model, truth = np.random.default_rng(seed), sc.Model(formula), np.array(CURVES[formula], float)
    y, start = 20 * model(X, truth), truth * rng.uniform(0.93, 1.07, len(truth))
    start[[name in "acV" for name in model.parameters]] *= 20
    y, sigma = (rng.poisson(y), None) if loss == "poisson" else (y + rng.normal(size=len(X)), 1.5)
    ends = sorted([start[-1], (start[-1] + truth[-1]) / 2])
    bounds = {model.parameters[-1]: ends} if is_bounded else None
    return sc.Problem(model, X, y, sigma, loss=loss, bounds=bounds), start


@pytest.mark.parametrize("is_bounded", [False, True])
@pytest.mark.parametrize("loss", ["squares", "soft_l1", "cauchy", "poisson"])
@pytest.mark.parametrize("formula", CURVES)
def test_a_good_start_needs_no_guarded_step_and_gets_the_same_digits(formula, loss, is_bounded, monkeypatch):
    problem, start = measured(formula, loss, 3, is_bounded)
    expected = guarded(problem, start)
    monkeypatch.delattr(TrustRegion, "begin")
    fit = sc.fit(problem, start)
    assert (fit.ending, fit.at_bounds) == (expected.ending, expected.at_bounds)
    assert fit.theta == pytest.approx(expected.theta, rel=1e-11)
    assert fit.loss == problem.loss(fit.theta) and (np.diff(fit.trace.loss) < 1e-12 * fit.loss).all()


def test_a_poor_start_leaves_no_trace_of_them():
    problem, start = measured("a*exp(-k*x) + c", "squares", 0, False)[0], [1, 1, 5]
    fit, expected = sc.fit(problem, start), guarded(problem, start)
    assert fit.trace.loss.tolist() == expected.trace.loss.tolist() and fit.sweeps == expected.sweeps


@pytest.mark.parametrize("offset", [1e-3, 1e-5, 1e-7, 1e-9, 1e-15])
def test_an_inflection_is_no_minimum_however_close_the_start(offset):
    problem = sc.Problem(sc.Model(["(a - 1)^3 + 2 + 0*x", "b*x"]), [1, 2], [[1, 3], [1, 6.5]])
    assert sc.fit(problem, [1 + offset, 3.1], restarts=0).theta == pytest.approx([0, 3.2], abs=1e-9)


@pytest.mark.parametrize("k", [30, 200, 1e3])
def test_a_saturated_term_is_no_minimum(k):
    y = 2 * X + 0.01 * np.cos(7 * X) + 0.3 * (X[0] == X)
    problem = sc.Problem(sc.Model("b*x - exp(-k*x)"), X, y)
    assert sc.fit(problem, [2.1, k], restarts=0).stop != "converged"


@pytest.mark.parametrize("descend", [sc.fit, guarded])
@pytest.mark.parametrize(("formula", "origin"), [("sin(x - m) + c", 1e7), ("4*tanh(x - m) + c", 1.7e9)])
def test_a_step_that_is_tiny_beside_an_offset_is_not_the_last(formula, origin, descend):
    model, x = sc.Model(formula), np.arange(40) / 4
    y = model(x, [1e6, 4]) + np.random.default_rng(0).normal(0, 1e-3, 40)
    centred = sc.fit(sc.Problem(model, x, y), [1e6, 4])
    for miss in np.linspace(-0.4, 0.4, 8):
        fit = descend(sc.Problem(model, x + origin, y), [1e6 + 0.3, origin + 4 + miss])
        assert abs(fit.values["m"] - origin - centred.values["m"]) < 0.02 * centred.stderr[1]


def test_members_of_a_batch_part_ways_and_each_is_counted_once():
    problem, start = measured("a*exp(-k*x) + c", "cauchy", 1, False)
    starts, counts = [start, [1, 1, 5], 1.02 * start, [500, -3, 0.01]], []
    fits = sc.multistart(problem, starts * 2, progress=lambda done, total: counts.append(done))
    assert counts == sorted(counts) and counts[-1] == 8
    for fit, start in zip(fits, starts, strict=False):
        assert fit.theta == pytest.approx(sc.fit(problem, start).theta, rel=1e-10)
