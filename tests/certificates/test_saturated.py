"""Units that training drives towards a step, so that no stationary point is near where it stops."""

import json

import numpy as np
import pytest

import symcurv as sc
from symcurv.certificates.verify import exclusion

X = [-3, -2, -1, 0, 1, 2, 3]
NETWORK = sc.MLP([1, 1, 1], "tanh")


def on_a_step(y, steepness):
    """The levels fit the rows on each side, and the threshold fits the row at x = 1."""
    low, high = np.mean(y[:4]), np.mean(y[5:])
    middle, height = (low + high) / 2, (high - low) / 2
    return [middle, height, np.arctanh((y[4] - middle) / height) - steepness, steepness]


@pytest.mark.parametrize("steepness", [15, 40, 300])
def test_the_fitted_row_on_the_step_does_not_hide_the_others(certified, steepness):
    y = [-0.9, -0.9, -1, -1.2, 0.3, 1.1, 0.9]
    certificate = certified(sc.Problem(NETWORK, X, y), on_a_step(y, steepness))
    assert certificate.verdict == "not_stationary"
    content = json.loads(certificate.to_json())
    for direction in (["0", "0", "1", "0"], [f"-({entry})" for entry in content["evidence"]["direction"]]):
        assert not sc.check(
            json.dumps(content | {"evidence": content["evidence"] | {"direction": direction}})
        )


def test_a_steep_unit_at_a_true_minimum_is_still_one(certified):
    x, weights = np.arange(-15, 16), [0, 1, "-5.5", 6]
    y = sc.Problem(NETWORK, x, 0 * x).exact().residuals(weights)
    assert certified(sc.Problem(NETWORK, x, list(y)), [0, 1, -5.5 + 1e-9, 6]).verdict == "strict_minimum"


def test_columns_that_only_saturation_makes_dependent_start_no_exact_solve(monkeypatch):
    monkeypatch.setattr(exclusion, "MOST_PASSES", 0)  # the last resort, which takes seconds
    random, network = np.random.default_rng(0), sc.MLP([2, 3, 3, 1], "tanh")
    theta = random.normal(size=25)
    theta[network.positions[1][0, 0]] = -200
    problem = sc.Problem(network, x := random.normal(size=(40, 2)).round(2), network(x, theta))
    assert "time limit" not in sc.certify(problem, theta, timeout=20).reason
