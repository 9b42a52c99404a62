"""Each tactic of `auto` earns its place: a piece of work that is done with it, and not without it.

Where a tactic saves only time, the work is counted in evaluations or calls.
"""

import cProfile
import pstats

import numpy as np
import pytest

import symcurv as sc
from symcurv.models.network_rows import NetworkRows
from symcurv.solvers.diagnosis import classify
from symcurv.solvers.methods import auto, gauss_newton, registry
from symcurv.solvers.networks import replace_node, training
from symcurv.solvers.starts import restarts
from symcurv.solvers.steps import quadratic, variable_projection
from symcurv.theory import examples

X = np.linspace(0, 5, 30)


def problem_of(formula, x, y):
    return sc.Problem(sc.Model(formula), x, y)


def recovered(seeds=(20, 23, 33)):
    data = map(examples.data_1, seeds)
    return sum(r.succeeded(sc.fit(r.problem, start, restarts=0).theta) for r in data for start in r.starts(5))


def bent_valley():
    x = np.arange(50.0, 130, 5)
    return problem_of("a*exp(b/(x + c))", x, 0.005 * np.exp(6000 / (x + 350)))


def sweeps_along_a_bent_valley():
    return sc.fit(bent_valley(), [1, 4000, 250], restarts=0).sweeps


def far_starts_lost():
    starts = [0.005, 6000, 350] * 10 ** np.random.default_rng(0).uniform(-1, 0.7, (40, 3))
    return sum(fit.loss > 1e-6 for fit in sc.multistart(bent_valley(), starts, restarts=0))


def sweeps_with_large_residuals():
    return sc.fit(problem_of("exp(k*x)", [1, 2, 3], [2, 4, -1]), [3]).sweeps


def calls_from_a_good_start(method="auto"):
    problem = problem_of("a*exp(-k*x) + c", X, np.exp(-X) + 1 + 0.2 * np.cos(3 * X))
    sc.fit(problem, [1.1, 0.9, 1.2], method)
    with cProfile.Profile() as profile:
        sc.fit(problem, [1.1, 0.9, 1.2], method)
    return pstats.Stats(profile).total_calls


def sweeps_from_a_wrong_amplitude():
    return sc.fit(problem_of("a*exp(-k*x)", X, np.exp(-X)), [-1e9, 2], restarts=0).sweeps


def loss_from_a_degenerate_saddle():
    return sc.fit(problem_of("a*b*c*x", [1, 2], [2, 4]), np.zeros(3), restarts=0).loss


def loss_from_a_gutter():
    problem = problem_of(
        "a*exp(-k*x) + b*exp(-m*x)", range(6), 3 * 2.0 ** -np.arange(6) + 5 * 5.0 ** -np.arange(6)
    )
    return sc.fit(problem, [-100, 107.97639252487, 1.11333955069, 1.11333955069], restarts=0).loss


def distance_from_zero():
    return np.abs(sc.fit(sc.Objective("a^4 + b^4"), [1, 1]).theta).max()


def teachers(hidden, seeds):
    for rng in map(np.random.default_rng, seeds):
        net, x = sc.MLP([4, hidden, 1], "tanh"), rng.normal(size=(300, 4))
        teacher = rng.normal(size=len(net.parameters))
        problem = sc.Problem(net, x, net(x, teacher) + 0.05 * rng.normal(size=300))
        yield problem, problem.loss(teacher), rng.uniform(-1, 1, len(teacher))


def passes_to_train():
    with pytest.MonkeyPatch.context() as patch:
        passes, expand = [], NetworkRows.expand
        patch.setattr(NetworkRows, "expand", lambda *arguments: passes.append(1) or expand(*arguments))
        for problem, _, start in teachers(8, range(16)):
            sc.fit(problem, start)
    return len(passes)


def students_above_their_teachers():
    return sum(sc.fit(problem, start).loss > level for problem, level, start in teachers(10, range(16)))


def sweeps_over_many_rows():
    x = np.random.default_rng(0).uniform(0, 5, 100_000)
    return sc.fit(problem_of("a*exp(-k*x) + c", x, np.exp(-x) + 0.01 * np.cos(1e3 * x)), [1, 1, 30]).sweeps


def loss_from_far_in_a_tail():
    x = np.linspace(400, 500, 30)
    return sc.fit(
        problem_of("a*exp(-(x - m)^2/(2*s^2))", x, np.exp(-((x - 450) ** 2) / 50)), [1, 750, 8.5]
    ).loss


def peaks_out_of_order():
    x = np.linspace(0, 10, 80)
    y = np.exp(-((x - 2) ** 2)) + 3 * np.exp(-((x - 7) ** 2)) + 0.01 * np.cos(9 * x)
    values = sc.fit(problem_of("a*exp(-(x - m)^2) + b*exp(-(x - n)^2)", x, y)).values
    return values["m"] > values["n"]


# A cost, and what switches the tactic off.
TACTICS = {
    "whole steps": (calls_from_a_good_start, auto.Auto, "tries_whole_steps", False),
    "parabola": (lambda: calls_from_a_good_start("gauss-newton"), gauss_newton, "PARABOLIC", 0.0),
    "projection": (sweeps_along_a_bent_valley, variable_projection, "linear_parameters", lambda model: []),
    "fresh Jacobian": (sweeps_from_a_wrong_amplitude, variable_projection, "MOST_REFRESHES", 0),
    "cap": (far_starts_lost, auto, "CAP", 100.0),
    "cautious step": (lambda: 15 - recovered(), quadratic, "SHARE", 0.0),
    "exact Hessian": (sweeps_with_large_residuals, auto.Auto, "slow", 0.0),
    "kernel probe": (loss_from_a_degenerate_saddle, classify, "probe", lambda near: None),
    "slide": (loss_from_a_gutter, classify, "slides", lambda near: []),
    "exact zeros": (distance_from_zero, auto, "VANISHING", 0.0),
    "warm-up": (passes_to_train, training, "warm_up", lambda problem, theta: theta),
    "node replacement": (students_above_their_teachers, replace_node, "ATTEMPTS", 0),
    "head start": (sweeps_over_many_rows, registry, "MANY_ROWS", np.inf),
    "search from a tail": (loss_from_far_in_a_tail, restarts, "SATURATED", np.inf),
    "equivalents": (peaks_out_of_order, restarts, "preferred", lambda _, theta, *others: theta),
}


@pytest.mark.parametrize(("cost", "owner", "name", "off"), TACTICS.values(), ids=TACTICS)
def test_a_tactic_saves_at_least_a_quarter(cost, owner, name, off, monkeypatch):
    with_it = cost()
    monkeypatch.setattr(owner, name, off)
    assert with_it < 0.75 * cost()
