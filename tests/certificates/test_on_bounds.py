"""Verdicts within bounds: minima on a face, and the traps where a bound changes what a point is."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import lsq_linear

import symcurv as sc

X = np.linspace(0, 5, 12).round(2)
Y = (3 * np.exp(-0.7 * X) + 1 + 0.05 * np.cos(9 * X)).round(3)
DECAY = sc.Model("a*exp(-k*x) + c")


def certified(formula, bounds, theta):
    certificate = sc.certify(sc.Objective(formula, ["a", "b"], bounds=bounds), theta)
    assert sc.check(certificate.to_json()) == (certificate.verdict != "undecided")
    return certificate


@pytest.mark.parametrize(
    "bounds",
    [
        {"k": (None, 0.5)},
        {"k": (0, "1/3")},
        {"k": ("sqrt(2)", None)},
        {"k": (0.5, 0.5)},
        {"a": (0, 2), "c": (0, 1), "k": (0, 0.1)},
        {"a": (0, None), "k": (0, 9)},
    ],
)
@pytest.mark.parametrize("loss", ["squares", "log(1 + (f - y)^2)/2"])
def test_a_bounded_fit_is_certified(bounds, loss):
    fit = sc.fit(sc.Problem(DECAY, X, Y, bounds=bounds, loss=loss))
    certificate = sc.certify(fit.problem, fit.theta)
    assert certificate.verdict == "strict_minimum" and sc.check(certificate.to_json())
    assert ("within the bounds" in certificate.reason) == bool(fit.at_bounds)
    assert json.loads(certificate.to_json())["version"] == 2 and certificate.distance < 1e-9


@pytest.mark.parametrize(
    ("formula", "bounds", "theta", "verdict"),
    [
        ("a + b^2", {"a": (0, None)}, [0, 0], "strict_minimum"),
        ("a + (b - 1)^2", {"a": (1, None)}, [1 + 1e-9, 1 + 1e-9], "strict_minimum"),
        ("a - a^2*9 + b^2", {"a": (0, 1)}, [0, 0], "strict_minimum"),
        ("a + b", {"a": (0, 1), "b": (0, 1)}, [0, 0], "strict_minimum"),
        ("a^2 + b^2", {"a": (0, None)}, [0, 0], "strict_minimum"),
        ("a^4 + b^2", {"a": (0, None)}, [0, 0], "strict_minimum"),
        ("a + (b - 1e-30)^2 + 1", {"a": (0, 1), "b": (0, 1)}, [0, "1e-30"], "strict_minimum"),
        ("a*b", {"a": (-1, 1), "b": (-1, 1)}, [0, 0], "saddle"),
        ("a + b^2", {"a": (None, 1)}, [1, 0], "not_stationary"),
        ("a + b", {"a": (0, 1), "b": (0, 2)}, [0, 1], "not_stationary"),
        ("a + b^2", {"a": (0, None), "b": (0, None)}, [0, 0], "strict_minimum"),
        ("a - b^2", {"a": (0, None), "b": (0, None)}, [0, 0], "undecided"),
        ("a + b^2", {"a": (1, None)}, ["1 - 1e-30", 0], "strict_minimum"),
        ("a + b^2", {"a": (0, None)}, ["1e400", 0], "not_stationary"),
        ("(a - sqrt(2))^2 + b^2", {"a": ("sqrt(2)", None)}, [2**0.5, 0], "strict_minimum"),
        ("(a - sqrt(2))^2 + b^2", {"a": (None, "sqrt(2)")}, [2**0.5, 0], "strict_minimum"),
        ("b^2 - a", {"a": (1, "1 + 1e-40")}, [1, 0], "strict_minimum"),
        ("a + b^2", {"a": ("log(6)", "log(2) + log(3)")}, ["log(6)", 0], "undecided"),
        # Within a float of a bound, theta is still the point that is asked about.
        ("b^2 - (a - 1)^2", {"a": ("1 - 1e-20", 2)}, [1, 0], "saddle"),
        ("b^2 - a^2", {"a": ("-1e-400", 2)}, [0, 0], "saddle"),
        ("b^2 - (a - 1)^2", {"a": ("1 - 1e-20", 1)}, [1, 0], "undecided"),
        # Each of these has a verdict without the bounds that is false within them.
        ("a*b", {"a": (0, None), "b": (0, None)}, [0, 0], "undecided"),
        ("a^3 + b^2", {"a": (0, None)}, [0, 0], "undecided"),
        ("b^2 - a^2", {"a": (0, 0)}, [0, 0], "strict_minimum"),
        ("(a + b)^2", {"a": (0, None), "b": (0, None)}, [0, 0], "minimum"),
        ("a", {"a": (0, None)}, [0, 1], "undecided"),
        ("a - b^2", {"a": (0, None)}, [0, 0], "undecided"),
        ("sqrt(a) + b^2", {"a": (0, None)}, [0, 0], "undecided"),
    ],
)
def test_points_of_known_kind(formula, bounds, theta, verdict):
    assert certified(formula, bounds, theta).verdict == verdict


def test_the_verdict_is_about_the_side_of_the_bound_on_which_the_minimum_lies():
    assert certified("(a - 1 + 1e-9)^2 + b^2", {"a": (1, 2)}, [1, 0]).exact_point[0] == 1
    assert certified("(a - 1 - 1e-9)^2 + b^2", {"a": (1, 2)}, [1, 0]).exact_point[0] > 1


def test_a_minimum_on_one_bound_and_just_short_of_another():
    valley = "b + 1e6*(a - 1.00001)^2 + (c - 1e4*(a - 1.00001) - 1)^2"
    problem = sc.Objective(valley, ["a", "b", "c"], bounds={"a": (1, None), "b": (0, 1)})
    assert sc.certify(problem, [1.00001, 0, 1]).verdict == "strict_minimum"


def test_only_the_minimum_of_a_convex_problem_is_one():
    model = sc.Model("a + b*x + c*x^2")
    design = np.vander(X, 3, increasing=True)
    for rng in map(np.random.default_rng, range(10)):
        y, low = rng.normal(size=12).round(2), rng.normal(size=3).round(1)
        high = (low + rng.uniform(0.2, 2, 3)).round(1)
        problem = sc.Problem(model, X, y, bounds=dict(zip("abc", np.transpose([low, high]), strict=True)))
        best = lsq_linear(design, y, (low, high), "bvls", tol=1e-14).x.clip(low, high)
        for theta in [best, low, high, np.where(rng.random(3) < 0.5, low, best)]:
            verdict = sc.certify(problem, theta).verdict
            assert (verdict == "strict_minimum") == np.allclose(theta, best, atol=1e-12)


@pytest.mark.parametrize(
    "forge",
    [
        lambda c: c["problem"]["bounds"].update(k=["0.5", None]),
        lambda c: c["problem"]["bounds"].update(k=[None, "0.6"]),
        lambda c: c["problem"]["bounds"].update(a=[None, "1"]),
        lambda c: c["problem"]["bounds"].update(c=["2", None]),
        lambda c: c["problem"]["bounds"].update(k=["0.5*(sin(1)^2 + cos(1)^2)", "0.5"]),
        lambda c: c["evidence"].update(held=[0]),
        lambda c: c["evidence"].update(held=[0, 1, 2]),
        lambda c: c.update(radius="0"),
        lambda c: c.update(verdict="nonstrict_minimum"),
        lambda c: c["problem"].pop("bounds"),
    ],
)
def test_a_forged_certificate_is_rejected(forge):
    content = json.loads((Path(__file__).parent / "version_2" / "face.json").read_text())
    assert sc.check(json.dumps(content))
    forge(content)
    assert not sc.check(json.dumps(content))


@pytest.mark.parametrize(("formula", "theta"), [("a*b", [0, 0]), ("a + b^2", [0, 0]), ("(a + b)^2", [0, 0])])
def test_bounds_cannot_be_added_to_a_verdict_that_they_falsify(formula, theta):
    content = json.loads(sc.certify(sc.Objective(formula), theta).to_json())
    assert sc.check(json.dumps(content))
    content["problem"]["bounds"] = {"a": ["0", None], "b": ["0", None]}
    with pytest.raises(sc.InputError, match="version 2"):
        sc.check(json.dumps(content | {"version": 1}))
    assert not sc.check(json.dumps(content | {"version": 2}))


def test_theta_outside_the_bounds_is_refused():
    with pytest.raises(sc.InputError, match="outside its bounds"):
        certified("a^2 + b^2", {"a": (1, 2)}, [0, 0])


@pytest.mark.parametrize(
    ("pair", "cause"),
    [
        (("sin(1)^2 + cos(1)^2 + 1e-300", 1), "crossed"),
        ({1, 2}, "must be a pair"),
        (np.array(1), "must be a pair"),
        (([1, [2]], None), "a bound of a"),
    ],
)
def test_malformed_bounds_are_refused(pair, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.Objective("a^2", bounds={"a": pair})
