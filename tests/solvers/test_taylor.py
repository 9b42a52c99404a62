"""The Taylor step, its safeguards, and what distinguishes the methods that use it."""

import numpy as np
import pytest

import symcurv as sc
from symcurv.arithmetic import FLOAT64
from symcurv.solvers.methods.taylor import taylor_length
from symcurv.theory import examples

BOWL = "(p + v - 2)^2 + 10*(p - v - 1)^2"  # eigenvectors (1, 1) and (1, -1); minimiser (1.5, 0.5)


def one_sweep(formula, start, method, **options):
    objective = sc.Objective(formula, parameters=["p", "v"][: len(start)])
    return sc.fit(objective, start, method, max_sweeps=1, **options).theta


def test_third_order_step_is_the_cubics_downhill_minimiser_or_the_second_order_step():
    slope, curvature, third = np.random.default_rng(0).normal(size=(3, 500))
    with FLOAT64.working():
        steps = taylor_length(slope, curvature, third)
    for step, a, b, c in zip(steps, slope, curvature, third, strict=True):
        roots = [t.real for t in np.roots([c / 2, b, a]) if not t.imag and b + c * t.real > 0 > a * t.real]
        assert step == pytest.approx(roots[0] if roots else -a / abs(b))


def test_negative_curvature_does_not_turn_the_step_uphill():
    assert one_sweep("cos(p)", [0.5], "bp") == pytest.approx(0.5 + np.tan(0.5))


def test_an_overshoot_is_halved_just_until_the_loss_falls():
    # The Taylor step is -p(1 + p²) = -30, and an eighth of it is the first to land within |p| < 3.
    assert one_sweep("sqrt(1 + p^2)", [3], "bp") == pytest.approx(3 - 30 / 8)


def test_third_order_solves_a_cubic_in_one_step():
    assert one_sweep("p^3 - 3*p", [0.2], "evd1", order=3) == pytest.approx(1)


@pytest.mark.parametrize("steps", [1, 2, 5])
def test_repeated_taylor_steps_continue_along_the_line(steps):
    assert one_sweep("p^4", [1], "evd3", taylor_steps=steps) == pytest.approx((2 / 3) ** steps)


@pytest.mark.parametrize(
    ("method", "expected"),
    [("evd1", [0.5, -0.5]), ("evd2", [1.5, 0.5]), ("evd3", [1.5, 0.5]), ("cd", [12 / 11, 0])],
)
def test_one_sweep_on_a_quadratic(method, expected):
    np.testing.assert_allclose(one_sweep(BOWL, [0, 0], method), expected, atol=1e-12)


def test_bpq_finishes_a_quadratic_in_as_many_steps_as_weights():
    fit = sc.fit(sc.Objective(BOWL, parameters=["p", "v"]), [0, 0], "bpq", max_sweeps=2)
    np.testing.assert_allclose(fit.theta, [1.5, 0.5], rtol=1e-12)


def test_evd3_follows_the_crevasse_of_data_1():
    data = examples.data_1(5)
    fits = sc.multistart(data.problem, data.starts(4), method="evd3")
    assert all(data.succeeded(fit.theta) for fit in fits)
