"""Bounds are honoured by every step, or the method refuses."""

import numpy as np
import pytest
from scipy.optimize import least_squares, lsq_linear

import symcurv as sc
from symcurv.solvers import METHODS

ABLE = [name for name, method in METHODS.items() if method.honours_bounds]
X = np.linspace(0, 5, 20)
Y = 3 * np.exp(-0.7 * X) + 1 + 0.05 * np.cos(9 * X)
DECAY = sc.Model("a*exp(-k*x) + c")


@pytest.mark.parametrize("method", ABLE)
@pytest.mark.parametrize(
    ("bounds", "held"),
    [
        ({"k": (None, 0.5)}, ("k",)),
        ({"c": (1.2, 9)}, ("c",)),
        ({"a": (0, 2.5), "k": (0, 0.5)}, ("a", "k")),
        ({"a": (0, np.inf), "k": (0, None)}, ()),
    ],
)
def test_the_minimum_in_the_box_is_found_from_inside_it(method, bounds, held):
    problem = sc.Problem(DECAY, X, Y, bounds=bounds)
    fit, box = sc.fit(problem, [1, 2, 0.2], method, path=True), (problem.bounds.lower, problem.bounds.upper)
    peer = least_squares(
        problem.residuals, [1, 2, 0.2], problem.jacobian, box, xtol=1e-15, ftol=1e-15, gtol=1e-15
    )
    assert (fit.stop, fit.at_bounds) == ("converged", held) and fit.theta == pytest.approx(peer.x, rel=1e-6)
    assert (fit.trace.theta == problem.bounds.clip(fit.trace.theta)).all()
    assert ("bound" in fit.message) == bool(held)


@pytest.mark.parametrize("method", ABLE)
def test_random_convex_problems_agree_with_an_active_set_solver(method):
    model = sc.Model("a + b*x + c*x^2 + d*sin(x) + e*exp(-x)")
    design = sc.Problem(model, X, Y).jacobian(np.zeros(5))
    for rng in map(np.random.default_rng, range(12)):
        y, low = design @ rng.normal(size=5) + rng.normal(size=20), rng.normal(size=5)
        high = low + rng.uniform(0.1, 2, 5)
        problem = sc.Problem(model, X, y, bounds=dict(zip("abcde", np.transpose([low, high]), strict=True)))
        best = lsq_linear(design, y, (low, high), "bvls", tol=1e-14).x
        for fit in sc.multistart(
            problem, [low, high, (low + high) / 2, np.where(low > 0, low, high)], method=method
        ):
            assert fit.stop == "converged" and fit.theta == pytest.approx(best, abs=1e-5)


def test_the_others_errors_are_those_with_the_held_parameter_fixed():
    fit = sc.fit(sc.Problem(DECAY, X, Y, bounds={"k": (0.5, 0.5)}))
    fixed = sc.fit(sc.Problem(DECAY.substitute({"k": 0.5}), X, Y))
    assert fit.stop == "converged" and fit.stderr == pytest.approx([*fixed.stderr, np.inf])


@pytest.mark.parametrize(
    ("formula", "bounds", "start", "end"),
    [
        ("a + b^2", {"a": (0, None)}, [3, 1], [0, 0]),
        ("-a^2 - b^2", {"a": (-1, 2), "b": (0, 1)}, [0.5, 0], [2, 1]),
        ("a^3 + b^2", {"a": (0, None)}, [1, 1], [0, 0]),
        ("a^3 + b^2", {"a": (-1, 0)}, [0, 0], [-1, 0]),
    ],
)
def test_objectives(formula, bounds, start, end):
    fit = sc.fit(sc.Objective(formula, bounds=bounds), start)
    assert fit.stop == "converged" and fit.theta == pytest.approx(end, abs=1e-6)


def test_a_bound_ends_a_divergence_and_confines_a_search():
    problem = sc.Problem(sc.Model("V*x/(K + x)"), X, 2 * X, bounds={"K": (0, 100)})
    assert [(fit.stop, fit.values["K"]) for fit in (sc.fit(problem), sc.fit(problem, [1, 1]))] == [
        ("converged", 100)
    ] * 2
    wave = sc.Problem(sc.Model("a*cos(w*x)"), range(30), np.cos(0.4 * np.arange(30)), bounds={"w": (6.3, 7)})
    assert sc.fit(wave).values["w"] == pytest.approx(0.4 + 2 * np.pi)


@pytest.mark.parametrize(
    ("bounds", "cause"),
    [
        ({"k": (2, 1)}, "crossed"),
        ({"z": (0, 1)}, "name z"),
        ({"k": 0}, "pair"),
        ([(0, 1)] * 3, "map names"),
        ({"k": (np.nan, 1)}, "bound of k"),
        ({"k": (np.inf, None)}, "bound of k"),
        ({"k": (2, None)}, "start of k, 1, is outside"),
    ],
)
def test_bad_bounds(bounds, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.fit(sc.Problem(DECAY, X, Y, bounds=bounds), [1, 1, 1])


@pytest.mark.parametrize("method", sorted(METHODS.keys() - ABLE))
def test_a_method_that_cannot_honour_bounds_refuses(method):
    with pytest.raises(sc.InputError, match="cannot honour bounds"):
        sc.fit(sc.Problem(DECAY, X, Y, bounds={"k": (0, None)}), [1, 1, 1], method)


def test_a_parameter_with_a_bound_ahead_of_it_does_not_diverge():
    model, x = sc.Model("a*tanh(k*x)"), np.linspace(1, 5, 12)
    for limits, stop in [((0, None), "diverging"), ((0, 1e6), "plateau")]:
        assert (
            sc.fit(sc.Problem(model, x, np.ones(12), bounds={"k": limits}), [1, 1], restarts=0).stop == stop
        )


@pytest.mark.parametrize("side", [(0, None), (None, 0)])
@pytest.mark.parametrize(("formula", "start"), [("1 - a^2 + a^4", [0]), ("exp(b) - b - a^2 + a^4", [0, 1])])
def test_a_bound_that_e_only_touches_does_not_hold_a_parameter(formula, start, side):
    fit = sc.fit(sc.Objective(formula, bounds={"a": side}), start)
    assert abs(fit.values["a"]) == pytest.approx(0.5**0.5) and fit.stop == "converged"


def test_a_point_with_every_searched_parameter_held_needs_no_diagnosis(monkeypatch):
    monkeypatch.delattr("symcurv.solvers.methods.auto.classify")
    fit = sc.fit(sc.Problem(DECAY, X, Y, bounds={"k": (None, 0.5)}), [1, 2, 0.4])
    assert fit.stop == "converged" and fit.values["k"] == 0.5
