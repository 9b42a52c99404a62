"""Every stationary point of a box is listed once, or lies in an unresolved box."""

from collections import Counter

import numpy as np
import pytest

import symcurv as sc

HIMMELBLAU = sc.Objective("(a^2 + b - 11)^2 + (a + b^2 - 7)^2")
CAMEL = sc.Objective("(4 - 2.1*a^2 + a^4/3)*a^2 + a*b + (4*b^2 - 4)*b^2")


def search(problem, low, high, **options):
    problem = sc.Objective(problem) if isinstance(problem, str) else problem
    return sc.stationary_points(problem, dict.fromkeys(problem.parameters, (low, high)), **options)


def places(every):
    return np.array([found.point for found in every.points], float)


def is_unresolved(every, point):
    return any(
        all(lo <= x <= hi for x, (lo, hi) in zip(point, box.values(), strict=True))
        for box in every.unresolved
    )


@pytest.mark.parametrize(("problem", "counts"), [(HIMMELBLAU, (4, 4, 1)), (CAMEL, (6, 7, 2))])
def test_the_textbook_pictures_are_complete(problem, counts):
    every = search(problem, -5, 5)
    assert not every.unresolved
    kinds = dict(zip(["strict_minimum", "saddle", "strict_maximum"], counts, strict=True))
    assert Counter(found.verdict for found in every.points) == kinds
    assert all(sc.check(found.to_json()) for found in every.points)
    assert np.all(np.diff([problem.loss(point) for point in places(every)]) >= 0)


def test_saddles_whose_coordinates_converge_at_different_times():
    every = search("sin(5*a)*cos(3*b)", -2, 2)
    assert (len(every.points), every.unresolved) == (46, [])


def test_points_on_the_cuts_and_on_the_faces_come_once():
    every = search("cos(pi*a) + cos(pi*b)", 0, 4)
    assert not every.unresolved
    assert sorted(map(tuple, places(every).round(9))) == [(a, b) for a in range(5) for b in range(5)]
    assert len(search("cos(pi*a) + cos(pi*b)", "1e-20", 4).points) == 16


@pytest.mark.parametrize("seed", range(4))
def test_known_roots_however_close(seed):
    roots = np.sort(np.random.default_rng(seed).uniform(-2, 2, 2).round(3))
    p, q, r = roots[0], roots[1], f"({roots[1]} + 1e-{seed + 2})"
    u = "(a + b/2)"
    quartic = f"{u}^4/4 - ({p} + {q} + {r})*{u}^3/3 + ({p}*{q} + ({p} + {q})*{r})*{u}^2/2 - {p}*{q}*{r}*{u}"
    every = search(f"{quartic} + b^2", -3, 3)
    for root in (p, q, q + 10.0 ** -(seed + 2)):
        assert np.isclose(places(every)[:, 0], root, 0, 1e-12).sum() == 1
    assert len(every.points) == 3


def test_a_gutter_is_left_unresolved_without_waiting_for_the_time_limit():
    every = search("(a*b - 1)^2", -3, 3, timeout=None)
    assert [found.verdict for found in every.points] == ["saddle"]
    assert all(is_unresolved(every, [a, 1 / a]) for a in np.linspace(0.34, 3, 50))
    assert not is_unresolved(every, [1, 1.2])


def test_a_degenerate_point_has_a_certificate_and_stays_unresolved():
    every = search("(a - 0.3)^3 + b^2", -1, 1)
    assert [found.verdict for found in every.points] == ["saddle"]
    assert is_unresolved(every, [0.3, 0])


def test_poles_and_edges():
    every = search("1/a + a + b*log(b)", -3, 3)
    assert not every.unresolved
    assert places(every) == pytest.approx(np.array([[-1, 1 / np.e], [1, 1 / np.e]]))


def test_a_point_is_not_lost_where_the_gradient_formula_is_undefined():
    every = search("(a + 2)^2 + (b + 2)^2 + sqrt(max(a, 0) + max(b, 0))", -3, -1, timeout=0.2)
    assert every.points or is_unresolved(every, (-2, -2))
    origin_and_two = sc.Problem(sc.Model("a*x"), [0, 1, -1], [0, 1, -3], loss="abs(f - y)^1.5")
    every = search(origin_and_two, 1.5, 2.6, timeout=0.2)
    assert every.points or is_unresolved(every, [2])


def test_what_time_did_not_allow_is_unresolved():
    every = search(HIMMELBLAU, -5, 5, timeout=1e-9)
    assert (every.points, every.unresolved) == ([], [{"a": (-5, 5), "b": (-5, 5)}])


def test_the_picture(tmp_path):
    (axes,) = search("(a^2 + b^2 - 1)^2", -2, 2).plot(tmp_path / "ring.png").axes
    assert axes.get_legend_handles_labels()[1] == ["unresolved", "maximum"]
    assert (tmp_path / "ring.png").stat().st_size > 10_000
    with pytest.raises(sc.InputError, match="two parameters"):
        search("a^2", -1, 1).plot()
    with pytest.raises(sc.InputError, match="empty"):
        search("a^2", 1, 1)
