"""A model with several outputs is the sum of its outputs' problems."""

import json

import numpy as np
import pytest

import symcurv as sc
from symcurv.models import problems

FORMULAS = ["a*exp(-k*x)", "a*(1 - exp(-k*x)) + c", "c"]
MODEL = sc.Model(FORMULAS)
X = np.linspace(0, 3, 9)
Y = MODEL(X, [2, 0.5, 1]) + np.random.default_rng(0).normal(0, 0.02, (9, 3))
SIGMA = np.random.default_rng(1).uniform(1, 2, (9, 3))


@pytest.mark.parametrize("loss", ["squares", "cosh(f - y)"])
@pytest.mark.parametrize(
    "view", [lambda p: p, lambda p: p.precise(), lambda p: p.balls(), lambda p: p.exact()]
)
def test_derivatives_are_the_sums_over_the_outputs(view, loss, monkeypatch):
    monkeypatch.setattr(problems, "BLOCK_SIZE", 1)
    monkeypatch.setattr(problems, "FEWEST_BLOCK_ROWS", 2)
    whole, theta, v = view(sc.Problem(MODEL, X[:3], Y[:3], SIGMA[:3], loss=loss)), [1, 2, 0.5], [1, -1, 2]
    parts = [
        sc.Problem(sc.Model(formula, ["x"], MODEL.parameters), X[:3], y, sigma, loss=loss)
        for formula, y, sigma in zip(FORMULAS, Y[:3].T, SIGMA[:3].T, strict=True)
    ]
    for name, *arguments in [("loss",), ("gradient",), ("hessian",), ("hvp", v), ("directional", v, 3)]:
        ours = getattr(whole, name)(theta, *arguments)
        ours = np.array(ours.tolist() if hasattr(ours, "tolist") else ours, object).astype(float).ravel()
        assert ours == pytest.approx(np.ravel(sum(getattr(part, name)(theta, *arguments) for part in parts)))


def test_a_fit_counts_every_residual():
    problem = sc.Problem(MODEL, X, Y, SIGMA)
    fit, jacobian = sc.fit(problem), problem.jacobian(sc.fit(problem, [1, 1, 1]).theta)
    assert fit.stop == "converged" and fit.theta == pytest.approx([2, 0.5, 1], rel=0.05)
    assert problem.residuals(fit.theta) == pytest.approx(((MODEL(X, fit.theta) - Y) / SIGMA).ravel())
    assert fit.covariance == pytest.approx(np.linalg.inv(jacobian.T @ jacobian) * 2 * fit.loss / (27 - 3))
    fits = sc.fit_many(MODEL, [X[:7], X], [Y[:7], Y], sigma=[SIGMA[:7], SIGMA])
    assert fits.theta[1] == pytest.approx(fit.theta) and fits.stderr[1] == pytest.approx(fit.stderr)
    assert fits.stderr[0] == pytest.approx(fits[0].stderr)


def test_y_needs_a_column_for_each_output():
    with pytest.raises(sc.InputError, match=r"shape \(9, 3\)"):
        sc.Problem(MODEL, X, Y.T)


def test_a_minimum_is_certified():
    certificate = sc.certify(problem := sc.Problem(MODEL, X, Y), sc.fit(problem).theta)
    assert certificate.verdict == "strict_minimum" and sc.check(certificate.to_json())


@pytest.mark.parametrize(
    "problem", [sc.Problem(MODEL, X, Y), sc.Problem(sc.Model("a + b*x"), X, Y[:, 0], weight_decay={"b": 1})]
)
def test_what_the_first_format_could_not_describe_is_written_in_the_second(problem):
    assert json.loads(sc.certify(problem, sc.fit(problem).theta).to_json())["version"] == 2
