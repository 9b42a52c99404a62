"""Each trust-region step against its optimality conditions, or the decrease that it guarantees."""

import numpy as np
import pytest

from symcurv.arithmetic import FLOAT64
from symcurv.solvers.methods.trust_cg import truncated_cg
from symcurv.solvers.methods.trust_dogleg import dogleg
from symcurv.solvers.methods.trust_eigen import bordered
from symcurv.solvers.methods.trust_lanczos import exact, in_growing_space
from symcurv.solvers.steps.curvature import krylov_space

KINDS = ["definite", "singular", "indefinite", "hard", "nearly hard", "double hard", "saddle", "exactly hard"]


def subproblems(kind):
    random = np.random.default_rng(KINDS.index(kind))
    for size in [1, 2, 3, 5, 12, 30] * 2:
        values, slopes = np.sort(random.normal(size=size)), random.normal(size=size)
        values[0] = min(values[0], 0) - 0.1
        if kind in ("definite", "singular"):
            values = np.sort(np.abs(values)) * (np.arange(size) >= (kind == "singular"))
        if kind == "double hard":
            values[:2], slopes[:2] = values[0], 0
        slopes[0] *= {"hard": 0, "exactly hard": 0, "nearly hard": 1e-10}.get(kind, 1)
        slopes *= kind != "saddle"
        turn = np.eye(size) if kind == "exactly hard" else np.linalg.qr(random.normal(size=(size, size)))[0]
        for radius in 0.01, 1.0, 100.0:
            yield turn @ slopes, turn * values @ turn.T, radius


def krylov(small, eigenvector_products):
    def solve(g, H, radius):
        space = krylov_space(H.__matmul__, g, eigenvector_products, seed=0)
        return in_growing_space(space, g, 1e-12, small)(radius)

    return solve


STEPS = {
    "exact": lambda g, H, radius: exact(g, H)(radius),
    "bordered": lambda g, H, radius: bordered(g, H)(radius),
    "thorough lanczos": krylov(exact, 200),
    "thorough eigen": krylov(bordered, 200),
    "lanczos": krylov(exact, 0),
    "dogleg": lambda g, H, radius: dogleg(g, H)(radius),
    "cg": lambda g, H, radius: truncated_cg(g, H.__matmul__, 1e-12, radius),
}


def solve(name, g, H, radius):
    with FLOAT64.working():
        return STEPS[name](g, H, radius)


def fall(g, H, step):
    return -(g @ step + step @ H @ step / 2)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["exact", "bordered", "thorough lanczos", "thorough eigen"])
def test_step_meets_the_conditions_for_a_global_minimiser(name, kind):
    for g, H, radius in subproblems(kind):
        step, _ = solve(name, g, H, radius)
        length = np.linalg.norm(step)
        multiplier = -step @ (H @ step + g) / length**2 if length else 0
        tolerance = 1e-8 * (1 + multiplier)
        assert np.linalg.norm(H @ step + multiplier * step + g) <= tolerance * radius
        assert multiplier >= max(0, -np.linalg.eigvalsh(H)[0]) - tolerance
        assert abs(multiplier * (radius - length)) <= tolerance * radius


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", STEPS)
def test_step_stays_inside_and_beats_the_cauchy_point(name, kind):
    for g, H, radius in subproblems(kind):
        step, predicted = solve(name, g, H, radius)
        assert np.linalg.norm(step) <= radius * (1 + 1e-10)
        assert predicted == pytest.approx(fall(g, H, step), rel=1e-7)
        if g.any():
            length = min(radius / np.linalg.norm(g), g @ g / max(g @ H @ g, 1e-300))
            assert predicted >= fall(g, H, -length * g) * (1 - 1e-9)


@pytest.mark.parametrize("kind", KINDS[2:])
def test_dogleg_gains_all_that_the_lowest_eigenvector_offers(kind):
    for g, H, radius in subproblems(kind):
        assert solve("dogleg", g, H, radius)[1] >= -np.linalg.eigvalsh(H)[0] * radius**2 / 2 * (1 - 1e-9)


def test_cg_gains_half_of_the_exact_fall_on_a_convex_model():
    for g, H, radius in subproblems("definite"):
        assert solve("cg", g, H, radius)[1] >= solve("exact", g, H, radius)[1] / 2


def test_lanczos_is_exact_without_an_eigenvector_outside_the_hard_case():
    for g, H, radius in subproblems("indefinite"):
        assert solve("lanczos", g, H, radius)[1] == pytest.approx(solve("exact", g, H, radius)[1], rel=1e-9)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
@pytest.mark.parametrize("name", STEPS)
def test_step_does_not_depend_on_the_units_of_the_model(name, unit):
    for g, H, radius in list(subproblems("indefinite"))[:12]:
        scaled = solve(name, unit * g, unit * H, radius)[0]
        np.testing.assert_allclose(scaled, solve(name, g, H, radius)[0], atol=1e-8 * radius)
