"""Fits with abs, min and max reach the least E, and say when they end on a kink."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.optimize import linprog, lsq_linear, minimize_scalar

import symcurv as sc
from symcurv.solvers.stops import Reason

X = np.linspace(0, 10, 41)
PLATEAU = sc.Model("a + b*min(x, c)")
PEAKED = 1 + 2 * np.minimum(X, 4) + (X == 4)  # row 16 holds the breakpoint
COLUMNS = {
    "a + b*min(x, c)": lambda x, c: [x**0, np.minimum(x, c)],
    "a*abs(x - c)": lambda x, c: [abs(x - c)],
    "a + b*x + d*max(x - c, 0)": lambda x, c: [x**0, x, np.maximum(x - c, 0)],
    "a*relu(x - c)": lambda x, c: [np.maximum(x - c, 0)],
    "min(a + b*x, c)": lambda x, c: [x**0, np.minimum(x, c)],
}


def profile(columns, x, y):
    def loss(c):
        matrix = np.column_stack(columns(x, c))
        return ((matrix @ np.linalg.lstsq(matrix, y)[0] - y) ** 2).sum() / 2

    return loss


def least(columns, x, y):
    """By brute force, over every row and every gap between two."""
    loss = profile(columns, x, y)
    gaps = (minimize_scalar(loss, bounds=gap, options={"xatol": 1e-9}).fun for gap in pairwise(x))
    return min(*map(loss, x), *gaps)


@pytest.mark.parametrize("formula", COLUMNS)
@pytest.mark.parametrize("seed", range(4))
def test_no_start_is_needed_for_the_least_e(formula, seed):
    rng, (origin, unit) = np.random.default_rng(seed), [(0, 1), (2000, 3), (0, 1e-3), (-5, 1)][seed]
    x = origin + unit * np.sort(rng.uniform(0, 10, 30))
    matrix = np.column_stack(COLUMNS[formula](x, origin + unit * rng.uniform(2, 8)))
    y = matrix @ rng.uniform(1, 3, matrix.shape[1])
    y += rng.normal(0, 0.3 * y.std(), len(y))
    fit = sc.fit(sc.Problem(sc.Model(formula), x, y))
    assert fit.stop == "converged" and fit.loss == pytest.approx(
        least(COLUMNS[formula], x, y), rel=1e-9, abs=0
    )


def test_a_minimum_between_two_rows_is_left_for_a_lower_one_unless_restarts_are_off():
    y = 1 + 2 * np.minimum(X, 4) + np.random.default_rng(4).normal(0, 2, len(X))
    problem, best = sc.Problem(PLATEAU, X, y), least(COLUMNS["a + b*min(x, c)"], X, y)
    assert sc.fit(problem, [0, 1, 8], restarts=0).loss > best * 1.001
    assert sc.fit(problem, [0, 1, 8]).loss == pytest.approx(best, rel=1e-10)


@pytest.mark.parametrize("start", [None, [0, 1, 1], [0, 1, 4], [0, 1, 20]])
def test_a_fit_on_a_kink_names_the_row(start):
    fit = sc.fit(sc.Problem(PLATEAU, X, PEAKED), start)
    assert (fit.stop, fit.ending.reason, fit.ending.rows) == ("converged", Reason.KINK, [16])
    assert "kink in row 16 (from 0)" in fit.message and fit.values["c"] == pytest.approx(4, abs=1e-12)
    assert fit.loss == pytest.approx(profile(COLUMNS["a + b*min(x, c)"], X, PEAKED)(4), rel=1e-12)
    assert len(fit.trace.loss) == fit.sweeps + 1 and fit.trace.loss[-1] == pytest.approx(fit.loss)


def test_an_exact_fit_on_a_kink_says_so_too():
    fit = sc.fit(sc.Problem(PLATEAU, X, 1 + 2 * np.minimum(X, 4)))
    assert fit.ending.reason == Reason.KINK and fit.theta == pytest.approx([1, 2, 4])


@pytest.mark.parametrize("method", ["lm", "newton", "trust-cg"])
def test_a_named_method_does_not_vouch_for_a_kink(method):
    fit = sc.fit(sc.Problem(PLATEAU, X, PEAKED), [0, 1, 3], method)
    assert (fit.stop, fit.ending.reason, fit.ending.rows) == ("stalled", Reason.JAMMED, [16])


@pytest.mark.parametrize("formula", ["a*abs(x)", "abs(a*x)"])
def test_a_kink_in_the_data_is_none_of_e(formula):
    fit = sc.fit(sc.Problem(sc.Model(formula), [-1, 0, 2], [2, 1, 4]))
    assert fit.ending.reason == Reason.DEFINITE and fit.theta == pytest.approx([2])


@pytest.mark.parametrize(
    ("formula", "start", "loss"),
    [
        ("10*abs(b - a^2) + (1 - a)^2", [-1.2, 1], 0),
        ("max(a^2 + b^4, (2 - a)^2 + (2 - b)^2, 2*exp(b - a))", [1, -0.1], 1.9522245),
        ("min(1000*abs(a - b), 1) + ((a - 1)^2 + (b - 2)^2)/10", [1, 1], 0.05),  # wide rounding fills it in
        ("a^2 - relu(a)", [0], -0.25),  # the piece that float64 takes is level at the start
        ("a^2 - relu(-a)", [0], -0.25),
    ],
)
def test_a_crease_is_followed_and_a_ridge_is_left(formula, start, loss):
    fit = sc.fit(sc.Objective(formula), start, restarts=0)
    assert fit.stop == "converged" and fit.loss == pytest.approx(loss, abs=1e-8)


@pytest.mark.parametrize("formula", ["abs(a - b) - a/10", "abs(a - b) + exp(-a)"])
def test_a_crease_that_falls_for_ever_has_no_minimum(formula):
    assert sc.fit(sc.Objective(formula), [1, 0]).stop != "converged"


def test_least_absolute_deviations_agree_with_linear_programming():
    y, unit = 1 + 2 * X + np.random.default_rng(0).standard_t(2, len(X)), np.eye(len(X))
    limits = [(None, None)] * 2 + [(0, None)] * 2 * len(X)
    truth = linprog(np.r_[0, 0, np.ones(2 * len(X))], A_eq=np.c_[X**0, X, unit, -unit], b_eq=y, bounds=limits)
    problem = sc.Problem(sc.Model("a + b*x"), X, y, loss="abs(f - y)")
    fit = sc.fit(problem)
    assert fit.loss == pytest.approx(truth.fun, rel=1e-12)
    assert fit.ending.rows == np.flatnonzero(abs(problem.model(X, truth.x[:2]) - y) < 1e-9).tolist()


def test_a_crease_between_large_terms_is_followed_to_the_end():
    rng, x = np.random.default_rng(10), X * 1e-4
    y = 1.4 + 2 * np.minimum(x, 4e-4) + 5e-4 * (X == 4) + rng.normal(0, 2e-5, len(x))
    fit = sc.fit(sc.Problem(sc.Model("min(a + b*x, c)"), x, y))
    assert fit.loss == pytest.approx(profile(COLUMNS["min(a + b*x, c)"], x, y)(4e-4), rel=1e-10, abs=0)


def test_a_power_of_a_ramp():
    fit = sc.fit(sc.Problem(sc.Model("a*max(x - c, 0)^b"), X, 2 * np.maximum(X - 3.1, 0) ** 0.6))
    assert fit.theta == pytest.approx([2, 0.6, 3.1])


LEVELS = {
    "x": np.r_[X, X],
    "y": np.r_[1 + 2 * np.minimum(X, 6.1), PEAKED],
    "g": np.repeat(["u", "v"], len(X)),
}
HINGE = sc.MLP([1, 1, 1], "relu")


@pytest.mark.parametrize(
    ("problem", "start", "row"),
    [
        (sc.Problem(PLATEAU, X, PEAKED, bounds={"b": (0, 1.99)}), None, 16),
        (sc.Problem(PLATEAU, X, PEAKED, loss="cauchy"), None, 16),
        (sc.Problem.from_formula("y ~ a + b*min(x, c[g])", LEVELS), None, 57),
        (sc.Problem(sc.Model(["a + b*min(x, c)", "a"]), X, np.c_[PEAKED, X**0]), None, 16),
        (sc.Problem.from_residuals(["a - b", "abs(a - 1) + 1", "b"]), [3, 3], 1),
        (sc.Problem(HINGE, X, PEAKED, weight_decay=1e-6), [9, -2, 3, -1], 16),
        (sc.Problem(HINGE.substitute({"v1_1": -1, "p1": "-abs(s)"}), X, PEAKED), [9, 3, 2], 16),
    ],
)
def test_every_kind_of_problem_settles_on_its_kink(problem, start, row):
    fit = sc.fit(problem, start)
    assert (fit.ending.reason, fit.ending.rows) == (Reason.KINK, [row])
    moves = np.random.default_rng(0).normal(size=(200, len(fit.theta))) * 1e-5
    points = fit.theta + moves if problem.bounds is None else problem.bounds.clip(fit.theta + moves)
    assert min(map(problem.loss, points)) > fit.loss


def test_many_fits_each_name_their_own_row():
    ys = [1 + 2 * np.minimum(X, c) + (c == X) for c in (4, 6.1, 7)]
    fits = sc.fit_many(PLATEAU, X, ys)
    assert [list(fits[i].ending.rows) for i in range(3)] == [[16], [], [28]]
    assert fits.theta[:, 2] == pytest.approx([4, 6.1, 7])


def test_a_relu_network_ends_where_its_pieces_gradients_balance():
    rng, net = np.random.default_rng(0), sc.MLP([2, 6, 1], "relu")
    x = rng.normal(size=(40, 2))
    y = np.sin(x[:, 0]) + x[:, 1] ** 2 / 2
    fit = sc.fit(sc.Problem(net, x, y, weight_decay=0.01))
    p, w, inputs = fit.theta[:7], fit.theta[7:].reshape(6, 3), np.c_[np.ones(40), x]
    u, r = w @ inputs.T, net(x, fit.theta) - y
    on_kink = abs(u) < 1e-7
    slopes = ((p[1:, None] * r * (u > 0) * ~on_kink) @ inputs + 0.01 * w).ravel()
    jumps = np.array(
        [np.outer(np.arange(6) == j, p[1 + j] * r[d] * inputs[d]).ravel() for j, d in np.argwhere(on_kink)]
    )
    assert fit.ending.reason == Reason.KINK and len(jumps) > 0
    assert (
        np.linalg.norm(lsq_linear(jumps.T, -slopes, (0, 1), "bvls").fun) < 1e-6 < np.linalg.norm(slopes) / 1e3
    )


@pytest.mark.parametrize("seed", [10, 19, 23])
def test_a_relu_network_with_no_decay_does_not_drift_along_its_rescalings(seed):
    y = np.random.default_rng(seed).integers(0, 9, 12)
    fit = sc.fit(sc.Problem(sc.MLP([1, 2 + seed % 2, 1], "relu"), np.arange(12), y), restarts=0, seed=seed)
    assert fit.stop == "converged" and abs(fit.theta).max() < 1e3


@pytest.mark.parametrize("power", [0.5, 0.2])
@pytest.mark.parametrize("start", [4, np.nextafter(4, 5), 4.2])
def test_a_cusp_is_no_place_to_stop_while_e_falls_along_it(start, power):
    x = np.arange(10.0)
    y = abs(x - 4) ** power + 1 + np.random.default_rng(0).normal(0, 0.1, 10) - 0.3 * (x == 4)
    fit = sc.fit(sc.Problem(sc.Model(f"a*abs(x - c)^{power} + b"), x, y), [1, 1, start])
    best = profile(lambda x, c: [x**0, abs(x - c) ** power], x, y)(4)
    assert fit.stop == "converged" and fit.loss == pytest.approx(best, rel=0.02)
