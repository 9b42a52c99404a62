"""Every method on a common set of problems, and on points where it must not claim success."""

import numpy as np
import pytest

import symcurv as sc
from symcurv.arithmetic import FLOAT64
from symcurv.solvers import METHODS
from symcurv.solvers.steps.ensemble import Ensemble
from symcurv.solvers.steps.scaling import Scaling

NAMED = [name for name in METHODS if name != "auto"]
TAYLOR = ["evd1", "evd2", "evd3", "bp", "cd", "bpq"]
VARIANTS = [(name, 2) for name in NAMED] + [(name, 3) for name in TAYLOR]
SCALAR = [name for name in NAMED if name not in ("gauss-newton", "lm")]
ESCAPING = ["trust-exact", "trust-dogleg", "trust-lanczos", "trust-eigen"]
DECAY = sc.Model("a*exp(-k*x)", inputs=["x"])
X = np.arange(4.0)
NOISY = np.array([8.1, 3.8, 2.2, 0.9])


def saddle():
    return sc.Problem(sc.Model("v*tanh(w*x)", inputs=["x"]), [-2, -1, 1, 2], [-1.6, -1, 1, 1.6])


@pytest.mark.parametrize(("method", "order"), VARIANTS)
def test_exact_data_are_recovered_and_the_loss_only_falls(method, order):
    problem = sc.Problem(DECAY, X, [2, 1, 0.5, 0.25])
    fit = sc.fit(problem, [1, 0.1], method, order)
    assert (fit.stop, fit.method) == ("converged", method)
    np.testing.assert_allclose(fit.theta, [2, np.log(2)], rtol=1e-12)
    assert len(fit.trace.loss) == len(fit.trace.gradient_norm) == fit.sweeps + 1
    assert (np.diff(fit.trace.loss) < 0).all()


@pytest.mark.parametrize(("method", "order"), VARIANTS)
def test_weighted_ridge_regression_matches_its_closed_form(method, order):
    x, sigma = X - 1, np.array([1, 2, 0.5, 1])
    problem = sc.Problem(sc.Model("a + b*x", inputs=["x"]), x, NOISY, sigma=sigma, weight_decay=0.5)
    design = np.column_stack([1 / sigma, x / sigma])
    expected = np.linalg.solve(design.T @ design + 0.5 * np.eye(2), design.T @ (NOISY / sigma))
    fit = sc.fit(problem, {"a": 0, "b": 0}, method, order)
    assert fit.stop == "converged"
    np.testing.assert_allclose(fit.theta, expected, rtol=1e-6)


@pytest.mark.parametrize("method", [name for name in NAMED if name not in ("bp", "cd")])
def test_rosenbrock_valley(method):
    problem = sc.Problem.from_residuals(["10*(y - x^2)", "1 - x"], parameters=["x", "y"])
    fit = sc.fit(problem, [-1.2, 1], method)
    assert fit.stop == "converged"
    np.testing.assert_allclose(fit.theta, [1, 1], rtol=1e-10)


@pytest.mark.parametrize("method", NAMED)
def test_a_valley_of_minima_is_not_taken_for_a_saddle(method):
    problem = sc.Problem(sc.Model("a*b*x", inputs=["x"]), [1, 2, 3, 4], [2.1, 3.9, 6.2, 7.8])
    fit = sc.fit(problem, [1, 1.5], method)
    assert fit.stop == "converged"
    assert fit.theta.prod() == pytest.approx(1.99, rel=1e-7)


@pytest.mark.parametrize("method", SCALAR)
@pytest.mark.parametrize(
    ("formula", "start", "minimiser"),
    [
        ("(p^2 - 1)^2 + (v - p)^2 - 5", [0.2, 0.4], [1, 1]),
        ("2 - cos(p) - cos(v)", [0.5, -0.3], [0, 0]),
        ("p^2 + p*v + v^2", [1, 2], [0, 0]),
        ("p - log(p) + v^2 - 2*v", [5, 0], [1, 1]),
    ],
)
def test_objectives(method, formula, start, minimiser):
    fit = sc.fit(sc.Objective(formula, parameters=["p", "v"]), start, method)
    assert fit.stop == "converged"
    np.testing.assert_allclose(fit.theta, minimiser, atol=1e-6)


@pytest.mark.parametrize("method", NAMED)
@pytest.mark.parametrize("unit", [2.0**-70, 2.0**70])
def test_the_size_of_the_residuals_changes_nothing(method, unit):
    plain, scaled = (
        sc.fit(sc.Problem(DECAY, X, NOISY / 4, sigma=np.full(4, sigma)), [1, 0.3], method)
        for sigma in (1, unit)
    )
    assert plain.stop == scaled.stop == "converged"
    np.testing.assert_allclose(scaled.theta, plain.theta, rtol=1e-6)


@pytest.mark.parametrize("method", NAMED)
@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_other_units_of_y_give_the_same_answer_or_no_claim(method, unit):
    expected = sc.fit(sc.Problem(DECAY, X, NOISY), [5, 0.3], "lm").theta
    fit = sc.fit(sc.Problem(DECAY, X, NOISY * unit), [5 * unit, 0.3], method, max_sweeps=300)
    if (
        method in ("bp", "bpq") and fit.stop != "converged"
    ):  # their directions depend on the parameters' units
        assert fit.stop in ("stalled", "max_sweeps")
    else:
        assert fit.stop == "converged"
        np.testing.assert_allclose(fit.theta / [unit, 1], expected, rtol=1e-6)


@pytest.mark.parametrize("method", ESCAPING)
def test_strict_saddle_is_left_at_zero_gradient(method):
    assert not saddle().gradient([0, 0]).any()
    fit = sc.fit(saddle(), [0, 0], method)
    assert fit.stop == "converged"
    np.testing.assert_allclose(np.abs(fit.theta), [2, np.log(3) / 2], rtol=1e-10)


@pytest.mark.parametrize("method", [name for name in NAMED if name not in ESCAPING])
def test_the_others_stall_on_it_and_say_why(method):
    fit = sc.fit(saddle(), [0, 0], method)
    assert (fit.stop, fit.sweeps) == ("stalled", 0)
    assert "negative curvature" in fit.message


@pytest.mark.parametrize("method", SCALAR)
@pytest.mark.parametrize("weight", ["1", "1e-9"])
def test_a_saddle_reached_along_its_stable_line_is_not_converged(method, weight):
    objective = sc.Objective(f"1 + (p - 1)^2 + {weight}*(v^2 - 1)^2", parameters=["p", "v"])
    fit = sc.fit(objective, [3, 0], method)
    if method in ESCAPING:
        assert abs(fit.theta[1]) == pytest.approx(1, rel=1e-3)
    assert fit.stop == ("converged" if method in ESCAPING else "stalled")


def test_gauss_newton_stalls_on_powells_example():
    problem = sc.Problem.from_residuals(["x", "10*x/(x + 0.1) + 2*y^2"], parameters=["x", "y"])
    fit = sc.fit(problem, [3, 1], "gauss-newton")
    assert fit.stop == "stalled"
    np.testing.assert_allclose(fit.theta, [1.80163094237296837564, 0], rtol=1e-11, atol=1e-6)
    assert sc.fit(problem, [3, 1], "lm").loss < 1e-20


@pytest.mark.parametrize("method", NAMED)
def test_an_underflowed_model_is_a_plateau(method):
    problem = sc.Problem(sc.Model("a*exp(-(x - m)^2)", inputs=["x"]), [99, 100, 101], [8, 16, 8])
    fit = sc.fit(problem, [1, 1], method)
    assert fit.stop == "plateau"
    assert "a and m" in fit.message


@pytest.mark.parametrize("method", SCALAR)
@pytest.mark.parametrize(
    "formula", ["p + v^2", "-p^2 - v^2", "sqrt(p) + v^2", "log(p) + v^2", "v^2 - exp(p)"]
)
def test_no_convergence_without_a_stationary_minimum(method, formula):
    fit = sc.fit(sc.Objective(formula, parameters=["p", "v"]), [1, 1], method, max_sweeps=100)
    assert fit.stop != "converged"
    assert np.isfinite([fit.loss, *fit.theta]).all()


@pytest.mark.parametrize("method", NAMED)
def test_an_infinite_derivative_at_the_start_stalls(method):
    fit = sc.fit(sc.Problem.from_residuals(["sqrt(p) + 1", "v"], parameters=["p", "v"]), [0, 0], method)
    assert fit.stop == "stalled"
    assert "not finite" in fit.message


@pytest.mark.parametrize("method", NAMED)
def test_the_callers_error_state_is_neither_felt_nor_changed(method):
    expected = sc.fit(saddle(), [1, 1], method, max_sweeps=20)
    with np.errstate(all="raise"):
        fit = sc.fit(saddle(), [1, 1], method, max_sweeps=20)
        assert set(np.geterr().values()) == {"raise"}
    assert (fit.theta == expected.theta).all()


@pytest.mark.parametrize("method", NAMED)
def test_a_saturated_unit_is_a_plateau(method):
    problem = sc.Problem(sc.Model("a*logistic(k*x)", inputs=["x"]), [1, 2, 3], [3, 2, 1])
    fit = sc.fit(problem, [1, 60], method)
    assert fit.stop == "plateau" or fit.theta[1] < 10  # one huge step can also land outside the plateau


def test_a_misfit_hidden_by_cancellation_is_not_an_exact_fit():
    problem = sc.Problem(sc.Model("(a - b)*x", inputs=["x"]), [1, 2, 3], [1, 2, 3])
    assert sc.fit(problem, [1e18, 1e18], "lm").stop == "stalled"


@pytest.mark.parametrize("method", ["evd3", "lm", *ESCAPING, "trust-cg"])
@pytest.mark.parametrize("name", ["Misra1a", "Hahn1", "Roszman1", "Thurber"])
def test_badly_scaled_nist_problems(nist, name, method):
    case = nist[name]
    data = np.array(case["data"], dtype=float)
    problem = sc.Problem(
        sc.Model(case["formula"], case["variables"], case["parameters"]), data[:, 1:], data[:, 0]
    )
    fit = sc.fit(problem, case["start2"], method)
    assert fit.stop == "converged"
    np.testing.assert_allclose(fit.theta, np.array(case["certified_values"], dtype=float), rtol=1e-5)


def test_a_singular_hessian_is_mentioned():
    problem = sc.Problem(sc.Model("(a + b)*x", inputs=["x"]), [1, 2], [1, 3])
    assert "singular" in sc.fit(problem, [1, 2], "lm").message
    assert "singular" not in sc.fit(sc.Problem(DECAY, X, NOISY), [5, 0.3], "lm").message


def test_a_weight_is_scaled_on_the_rows_that_it_acts_on():
    x = np.c_[np.arange(100) == 0, np.full(100, 4.0)]
    problem = sc.Problem(sc.MLP([2, 1, 1], "tanh"), x, np.ones(100))
    scales = FLOAT64.run(Scaling(Ensemble(problem)).scales, np.zeros(5))
    assert scales[-2:] == pytest.approx([1, 0.25])
