"""Narrow valleys, where only contraction shows that no stationary point is near, and must never lose one.

    python tests/certificates/test_exclusion.py FIRST_SEED LAST_SEED

plants stationary points in more neighbourhoods, and just outside them.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import sympy
from flint import arb

import symcurv as sc
from symcurv.arithmetic import Balls
from symcurv.certificates.evidence import Exclusion, Proposition, Refusal
from symcurv.certificates.verify import exclusion
from symcurv.certificates.verify.balls import around, identity
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood
from symcurv.certificates.verify.verifier import verify
from symcurv.expressions import exact

BALLS = Balls(256)
X = np.arange(-4, 5) / 2
BENT = "1e12*(b - a^2)^2 + 1e-6*(a - {})^2"


def near(problem, theta):
    return VerdictNeighbourhood(problem, tuple(map(exact, theta)))


def is_excluded(problem, theta):
    site = near(sc.Objective(problem) if isinstance(problem, str) else problem, theta)
    try:
        return (
            verify(site, Proposition(site.theta, sympy.S.Zero, 256, Exclusion())).verdict == "not_stationary"
        )
    except Refusal:
        return False


def merging_units(size):
    """The labels are a unit's derivative, which two units reach only as their output weights grow."""
    problem = sc.Problem(sc.MLP([1, 2, 1], "tanh", bias=False), X, (X / np.cosh(X) ** 2).round(12))
    return problem, [size, -size, 1 + 0.5 / size, 1 - 0.5 / size]


@pytest.mark.parametrize("size", [100, 1000])
def test_huge_weights_that_cancel_are_not_stationary(certified, size):
    certificate = certified(*merging_units(size))
    assert (certificate.verdict, certificate.evidence) == ("not_stationary", Exclusion())


def test_the_chart_bends_along_the_floor(monkeypatch):
    assert is_excluded(BENT.format(2), [1, 1])
    monkeypatch.setattr(exclusion, "midpoints", lambda a: a * 0 if a.ndim == 3 else np.vectorize(arb.mid)(a))
    assert not is_excluded(BENT.format(2), [1, 1])


def test_a_box_that_is_too_wide_for_the_models_is_halved(monkeypatch):
    assert is_excluded(steep := "1e-9*a + cosh(2e4*(a - b))", [1, 1])
    monkeypatch.setattr(exclusion, "MOST_PARTS", 1)
    assert not is_excluded(steep, [1, 1])


@pytest.mark.parametrize("place", ["1 + 1e-9", "1.00004", "0.999951", "sqrt(1.0001)"])
def test_a_stationary_point_on_a_bent_floor_is_kept_up_to_the_edge(place):
    assert not is_excluded(BENT.format(f"({place})"), [1, 1])


@pytest.mark.parametrize("bend", [-10, -1, 0.3, 10])
def test_a_wrong_bend_loses_no_point(monkeypatch, bend):
    contracted = exclusion.Contractor._contracted

    def misled(*arguments):
        return replace(contracted(*arguments), bends=BALLS.array([[[0, 0], [0, bend]], [[0, 0], [0, 0]]]))

    monkeypatch.setattr(exclusion.Contractor, "_contracted", misled)
    assert not is_excluded("1e12*(b - a)^2 + 1e-6*(a - 1.00009)^2", [1, 1])


@pytest.mark.parametrize(
    "formula",
    [
        "(a - b)^2 + (a - 1.00009)^3",  # the cubic is all in the tail, and its point is degenerate
        "(a - b)^2 + 1e-20*a - 1e-8*(a - 1)^4/3",  # at a = 1.00009
        "(a - b)^2 + 1e-30*a - 1e10*(a - 1)^10",  # no term up to the ninth shows it
        "(a - b)^2 + 1e-9*max(a, 1.00005)",  # level on one side of a kink
        "(a - b)^2 + 1e-9*a + 0*log(a - 0.99995)",  # E has an edge there
        "(a - b)^2 + 1e-9*a + 1e-40/(a - 1.00005)",
        "a - a + b - b",
        "(a - b)^2 + voigt(0, 1, a) + 0.1096006058135*a - 0.049554337*(a - 1)^2",  # at a = 1.00005
    ],
)
def test_traps(formula):
    assert not is_excluded(sc.Objective(formula, ["a", "b"]), [1, 1])


def test_a_bound_in_the_neighbourhood_may_hold_the_point():
    valley = sc.Problem.from_residuals(["1e6*(b - a^2)", "1e-3*(a - 2)"]).describe()
    content = json.loads(sc.certify(sc.models.from_description(valley), [1, 1]).to_json())
    assert content["evidence"]["kind"] == "exclusion"
    for upper, is_true in (("1.00005", False), ("1.001", True)):
        bounded = valley | {"bounds": {"a": [None, upper]}}
        assert sc.check(json.dumps(content | {"problem": bounded})) == is_true


def test_a_large_problem_is_refused_at_once():
    content = json.loads((Path(__file__).parent / "version_2" / "exclusion.json").read_text())
    large, theta = sc.Problem(sc.MLP([1, 100, 1], "tanh"), X, X), ["1"] * 301
    assert not sc.check(json.dumps(content | {"problem": large.describe(), "theta": theta, "point": theta}))


def landscapes():
    x, y = X + 2, np.cos(X).round(2) + 1
    formula = sc.Model("a*x^b/(1 + (c/x)^b) + max(a, c*x)", inputs=["x"])  # x = 0 takes a limit
    data = {"x": x, "y": y, "g": np.arange(9) % 2}
    return [
        sc.Objective("sin(a*b)^2/c + a^b + voigt(a, b, c)"),
        sc.Problem(formula, x, y, sigma=1 + x, loss="cauchy"),
        sc.Problem(sc.Model("a*exp(-k*x) + c", inputs=["x"]), x, np.arange(9) % 3, loss="poisson"),
        sc.Problem.from_formula("y ~ a[g]*exp(-k*x)", data),
        sc.Problem(sc.MLP([1, 1, 1, 1], "leaky_relu"), X, y, weight_decay=0.1),
        sc.Problem(sc.MLP([1, 1, 3], "logistic"), X, np.arange(9) % 3, loss="cross_entropy"),
    ]


@pytest.mark.parametrize("number", range(6))
def test_the_equations_hold_on_any_chart(number, monkeypatch):
    """What `gauss_seidel` is given encloses the slopes that balls give at a point, and tightly."""
    problem, random, seen = landscapes()[number], np.random.default_rng(number), []
    size = len(problem.parameters)
    monkeypatch.setattr(exclusion, "gauss_seidel", lambda box, *rest: seen.extend(rest) or box)
    with BALLS.working():
        site = near(problem, random.uniform(1, 2, size))
        contractor = exclusion.Contractor(site, BALLS)
        part, *derivatives = contractor._recentred(
            exclusion.Part(BALLS.full((size,), 0), identity(size), contractor.whole)
        )
        bends = BALLS.array(random.normal(size=(size,) * 3))
        bends, radii = bends + bends.mT, BALLS.array(2.0 ** random.integers(-17, -14, size))
        contractor._contracted(part, *derivatives, around(0 * radii, radii), bends)
        constant, linear, quadratic, rest = seen
        for z in random.choice([-1, -0.5, 1], (4, size)):
            u = radii * z
            gradient = problem.evaluator(BALLS).gradient(part.centre + part.basis @ (u + bends @ u @ u))
            slopes = gradient @ part.basis @ (identity(size) + 2 * bends @ u)
            misses, bounds = abs(slopes - constant - linear @ z), quadratic @ abs(z) @ abs(z) + rest
            assert all(misses <= bounds) and max(bounds) < 1e3 * max(misses)


@pytest.mark.parametrize("seed", [0, 2])
def test_a_planted_stationary_point_is_never_excluded(seed):
    """The labels are a cancelling network's own, plus exact noise that is orthogonal to its Jacobian."""
    assert not is_excluded(*planted(seed))


def planted(seed, distance=0.999e-4):
    random = np.random.default_rng(seed)
    network, size = sc.MLP([1, 2, 1], "tanh"), 10 ** random.uniform(0, 4)
    unit, step = random.normal(size=2), random.normal(size=2) / size
    weights, x = np.array([random.normal(), size, 1 - size, *unit, *unit + step]), np.arange(-6, 7) / 3
    with BALLS.working():
        evaluator = sc.Problem(network, x, 0 * x).least_squares(BALLS)
        values, jacobian = evaluator.residuals(at := BALLS.array(weights)), evaluator.jacobian(at)
        noise = BALLS.array(random.normal(size=len(x)) * 10 ** random.uniform(-12, -1))
        noise -= jacobian @ exclusion.solve(jacobian.T @ jacobian, (jacobian.T @ noise)[:, None])[:, 0]
        labels = [label.mid().str(50, radius=False) for label in values + noise]
    return sc.Problem(network, x, labels), weights * (
        1 + distance * random.choice([-1, 1, 0.3], len(weights))
    )


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]), int(sys.argv[2]) + 1)
    inside, outside = (sum(is_excluded(*planted(seed, d)) for seed in seeds) for d in (0.999e-4, 1e-3))
    print(f"of {len(seeds)}, excluded: {inside} with the point inside (wrong), {outside} ten times as far")
    sys.exit(bool(inside))
