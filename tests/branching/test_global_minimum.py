"""What `global_minimum` finds, proves and refuses."""

import math
import pickle

import numpy as np
import pytest
from sympy import S

import symcurv as sc
from symcurv.branching import frontier, minimum, record
from symcurv.certificates.verify.boxes.region import Region
from symcurv.certificates.verify.boxes.status import status_of, zero_level
from symcurv.certificates.verify.boxes.symmetry import is_symmetry
from symcurv.intervals import Interval

X = np.linspace(0, 3, 13)
NOISE = np.random.default_rng(0).normal(size=len(X)).round(2)
WAVE = sc.Problem(sc.Model("a*sin(w*x)"), X, (2 * np.sin(7 * X) + 0.1 * NOISE).round(2))
WAVE_BOX = {"a": (0, 5), "w": (0, 12)}
NETWORK = sc.MLP([1, 2, 1], "tanh", bias=False)
TAUGHT = (NETWORK(X, [2, -1, 0.5, 3]) + 0.05 * NOISE).round(2)


def cube(problem, radius):
    return dict.fromkeys(problem.parameters, (-radius, radius))


def proved(problem, box=None, **options):
    found = sc.global_minimum(problem, box, **options)
    assert found.status is sc.Status.PROVED, found.reason
    assert sc.check(found.to_json())
    return found


def test_the_best_of_many_basins_is_found_and_polished():
    gaps = []
    found = proved(WAVE, WAVE_BOX, progress=lambda lower, upper: gaps.append(upper - lower))
    assert found.theta == pytest.approx(sc.fit(WAVE, [2, 7]).theta, rel=1e-10)
    assert found.upper == pytest.approx(WAVE.loss(found.values), rel=1e-12)
    assert 0 < found.upper - found.lower == gaps[-1] <= 1e-6 * found.upper < gaps[0]
    assert pickle.loads(pickle.dumps(found)).to_json() == found.to_json()


@pytest.mark.parametrize("seed", range(4))
def test_a_well_a_millionth_wide_is_found(seed):
    a, b = np.random.default_rng(seed).uniform(-9, 9, 2).round(7)
    well = f"exp(-1e12*((a - {a})^2 + (b - {b})^2))"
    objective = sc.Objective(f"(a^2 + b^2)/100 - 3*{well}")
    residuals = sc.Problem.from_residuals([f"3 - 3*{well}", "a/10", "b/10"])
    for problem in (objective, residuals):
        assert proved(problem, cube(problem, 10)).theta == pytest.approx([a, b], abs=1e-6)


@pytest.mark.parametrize("loss", ["soft_l1", "cauchy", "poisson", "(f - y)^4"])
def test_any_loss(loss):
    counts = (20 * np.exp(-X) + 2 * NOISE).round().clip(0)
    problem = sc.Problem(sc.Model("a*exp(-k*x)"), X, counts, loss=loss, bounds={"a": (-50, 50), "k": (-3, 3)})
    assert proved(problem).upper == pytest.approx(sc.fit(problem, [20, 1]).loss)


def test_levels_and_classes():
    data = {
        "x": X,
        "y": (np.exp(-X) * (1 + np.arange(13) % 2) + 0.05 * NOISE).round(2),
        "g": [*"uv" * 6, "u"],
    }
    levels = sc.Problem.from_formula("y ~ a[g]*exp(-k*x)", data)
    assert proved(levels, {"a": (0, 5), "k": (0, 5)}).upper == pytest.approx(sc.fit(levels).loss)
    classes = sc.Problem(sc.Model(["a*x", "b", "0*a"]), X, np.arange(13) % 3, None, 1, loss="cross_entropy")
    assert proved(classes).upper == pytest.approx(sc.fit(classes, [0, 0]).loss)


def test_decay_needs_no_box():
    problem = sc.Problem(NETWORK, X, TAUGHT, weight_decay=0.01)
    starts = np.random.default_rng(0).normal(size=(20, 4)) * 2
    assert proved(problem).upper == pytest.approx(min(fit.loss for fit in sc.multistart(problem, starts)))


def test_symmetries_save_most_of_the_boxes(monkeypatch):
    problem = sc.Problem(NETWORK, X, TAUGHT)
    folded = proved(problem, cube(problem, 5))
    monkeypatch.setattr("symcurv.branching.symmetries.is_symmetry", lambda *_: False)
    whole = sc.global_minimum(problem, cube(problem, 5))
    assert whole.upper == pytest.approx(folded.upper)
    assert whole.boxes > 3 * folded.boxes


def test_a_symmetry_loses_nothing_in_a_box_that_lacks_it():
    problem = sc.Objective("(a^2 - 4)^2 + (b^2 - 4)^2 + 1")
    for box in ({"a": (-3, 1), "b": (-1, 3)}, {"a": (-3, 1.9), "b": (-3, 1.9)}):
        found = proved(problem, box)
        assert found.lower <= 1 == pytest.approx(found.upper)


@pytest.mark.parametrize(
    ("formula", "mapping", "holds"),
    [
        ("a*tanh(b)", [-1, -2], True),
        ("a*tanh(b)", [-1, 2], False),
        ("exp(-(a - b)^2) + cos(a - b)", [2, 1], True),
        ("(a - b)^3", [2, 1], False),
        ("a^2/b^2", [1, -2], True),
        ("a^2 + b^2 + 0*sqrt(a)", [-1, 2], False),
        ("a^2 + b^2 + log(cos(-a)) - log(cos(a))", [2, 1], False),
    ],
)
def test_a_symmetry_keeps_the_domain_too(formula, mapping, holds):
    assert is_symmetry(sc.Objective(formula), np.array(mapping)) == holds


@pytest.mark.parametrize(
    ("formula", "least"),
    [
        ("a + sqrt(a) + b^2 + 1", 1),
        ("a - log(a) + b^2", 1),
        ("1/a^2 + a^2 + b^2", 2),
        ("(1/(a - 0.3) - 1)^2 + (a - 1.3)^2 + b^2 + 1", 1),
        ("a^2 - 2*a + 1 + b^2", 0),
        ("a^2 + a*b + b^2", 0),
        ("(a^2 - 2)^2 + (b + a^2 - 2)^2", 0),
        ("abs(a^2 - 2) + b^2", 0),
        ("1 + (a^2 + b^2)/4000 - cos(a)*cos(b/sqrt(2))", 0),
        ("20 + a^2 + b^2 - 10*cos(2*pi*a) - 10*cos(2*pi*b)", 0),
        ("20 + exp(1) - 20*exp(-sqrt((a^2 + b^2)/2)/5) - exp((cos(2*pi*a) + cos(2*pi*b))/2)", 0),
    ],
)
def test_poles_edges_and_minima_of_zero(formula, least):
    found = proved(sc.Objective(formula), {"a": (-2.1, 3), "b": (-1, 1.7)})
    assert found.lower <= least
    assert found.upper == pytest.approx(least, rel=1e-6, abs=1e-12)


def test_exact_data_are_zero_to_their_rounding():
    found = proved(WAVE.with_y(2 * np.sin(7 * X)), WAVE_BOX)
    assert found.lower == 0 <= found.upper < 1e-26


def test_a_loss_that_is_huge_at_f_equal_to_y_does_not_make_every_fit_zero():
    counts = (30 + 25 * np.sin(7 * X)).round()
    problem = sc.Problem(sc.Model("3.3 + a*sin(w*x)"), X, counts, loss="exp(f) - y*f")
    found = proved(problem, WAVE_BOX)
    assert found.upper - found.lower <= 1e-6 * abs(found.upper)
    assert found.values["w"] == pytest.approx(7, abs=0.1)


def test_a_row_that_pins_the_curve_does_not_make_every_fit_zero():
    sigma = np.where(X == 0, 1e-12, 1)
    pinned = sc.Problem(sc.Model("100 + a*sin(w*x)"), X, (100 + 0.3 * np.sin(7 * X)).round(2), sigma)
    assert sc.global_minimum(pinned, WAVE_BOX).values["w"] == pytest.approx(7, abs=0.01)
    exact = sc.Problem(WAVE.model, X, 2 * np.sin(7 * X), 1 + X)
    assert proved(exact, WAVE_BOX).upper < 1e-26


def test_a_steep_wall_does_not_make_a_worse_basin_zero():
    found = proved(sc.Objective("(a - 1)^0.1 + sin(9*b)/100 + b/1000"), {"a": (1, 2), "b": (-5, 5)})
    assert found.upper == pytest.approx(-0.01436394, rel=1e-6)


def test_a_gap_below_rounding_ends_as_unknown():
    found = sc.global_minimum(WAVE, WAVE_BOX, gap=1e-17)
    assert (found.status, "Rounding" in found.reason) == ("unknown", True)
    assert found.upper - found.lower < 1e-10
    assert sc.check(found.to_json())


@pytest.mark.parametrize("formula", ["1/(a - 0.3) + b", "log(a) + b^2"])
def test_a_pole_has_no_lower_bound(formula):
    found = sc.global_minimum(sc.Objective(formula), {"a": (-1, 1), "b": (-1, 1)})
    assert (found.status, found.lower) == ("unknown", -math.inf)
    assert "pole" in found.reason


def test_an_exact_end_and_a_fixed_parameter():
    found = proved(sc.Objective("a + (b - 2)^2"), {"a": ("1/3", 1), "b": (1, 1)})
    assert found.values == {"a": 1 / 3, "b": 1}


def test_the_bounds_hold_when_time_runs_out():
    problem = sc.Problem(sc.MLP([1, 3, 1], "tanh"), X, NOISE)
    found = sc.global_minimum(problem, cube(problem, 10), timeout=0.3, start=np.zeros(10))
    assert (found.status, "timeout" in found.reason) == ("unknown", True)
    assert 0 <= found.lower < found.upper < math.inf
    assert sc.check(found.to_json())


def test_a_long_search_is_no_worse_than_a_fit(monkeypatch):
    x, peaks = np.arange(60.0), sc.Model("a*exp(-(x - m)^2/s^2) + b*exp(-(x - n)^2/t^2)")
    bounds = dict.fromkeys(peaks.parameters, (0.1, 500))
    problem = sc.Problem(peaks, x, peaks(x, [3, 5, 11, 42, 1.5, 2]).round(2), bounds=bounds)
    monkeypatch.setattr(minimum, "LONG_SEARCH", 1)
    monkeypatch.setattr(minimum._BranchAndBound, "is_over", property(lambda search: search._rounds == 1))
    assert sc.global_minimum(problem).upper <= sc.fit(problem).loss * (1 + 1e-9) < 1e-3


def test_a_full_frontier_goes_depth_first(monkeypatch):
    monkeypatch.setattr(frontier, "MOST_WAITING", 50)
    waiting, sizes = frontier.Frontier(Interval.point(np.zeros(1)), 0), []
    while waiting:  # through a whole binary tree, whose last generation has 1,024 boxes
        boxes, depths, _ = waiting.take(8)
        parents = np.flatnonzero(depths < 10).repeat(2)
        waiting.add(boxes[parents], depths[parents] + 1, parents)
        sizes.append(len(waiting))
    assert 50 < max(sizes) <= 50 + 8 * 10


def test_a_long_search_forgets_its_subdivision(monkeypatch):
    monkeypatch.setattr(record, "MOST_BYTES", 1000)
    found = sc.global_minimum(WAVE, WAVE_BOX)
    assert found.status == "proved"
    with pytest.raises(sc.InputError, match="past the limit"):
        found.to_json()


def test_the_result_does_not_depend_on_jobs(monkeypatch):
    monkeypatch.setattr(minimum, "TASK_BATCHES", 1)
    problem = sc.Problem(NETWORK, np.tile(X, 8), np.tile(TAUGHT, 8))
    one, two = (sc.global_minimum(problem, cube(problem, 10), jobs=jobs) for jobs in (1, 2))
    assert one.to_json() == two.to_json()


@pytest.mark.parametrize("search", [sc.global_minimum, sc.stationary_points])
@pytest.mark.parametrize(
    ("box", "message"),
    [
        (None, "incomplete: give a, w a finite"),
        ({}, "incomplete"),
        ({"a": (0, 1)}, "give w a finite"),
        ({"a": (0, 1), "w": (0, math.inf)}, "infinite"),
        ({"a": (0, 1), "w": (None, 1)}, "infinite"),
        ({"a": (0, 1), "w": (0, math.nan)}, "malformed"),
        ({"a": (0, 1), "w": (2, 1)}, "empty"),
        ({"a": (0, 1), "w": (0, 1), "z": (0, 1)}, "z, which is not among"),
        ({"a": (0, 1), "w": (0, 1e308)}, "must lie within"),
        ([(0, 1), (0, 1)], "must map names"),
    ],
)
def test_a_bad_box_is_refused(search, box, message):
    with pytest.raises(sc.InputError, match=message):
        search(WAVE, box)


@pytest.mark.parametrize(
    ("problem", "options", "message"),
    [
        (WAVE, {"box": WAVE_BOX, "gap": 0}, "gap must be"),
        (WAVE, {"box": WAVE_BOX, "gap": 1}, "gap must be"),
        (WAVE, {"box": WAVE_BOX, "timeout": -1}, "timeout must be"),
        (WAVE, {"box": WAVE_BOX, "jobs": 0}, "jobs must be"),
        ("a^2", {}, "needs a Problem"),
        (sc.Objective("sqrt(a)"), {"box": {"a": (-2, -1)}}, "undefined"),
        (sc.Objective("a", bounds={"a": (0, 1)}), {"box": {"a": (2, 3)}}, "empty"),
        (sc.Problem(sc.Model("a*x"), X, X, None, 1, loss="f*y"), {}, "never negative"),
        (sc.Problem(sc.MLP([1, 20, 1]), X, X, None, 1), {}, "from 1 to 32"),
    ],
)
def test_other_bad_input(problem, options, message):
    with pytest.raises(sc.InputError, match=message):
        sc.global_minimum(problem, **options)


@pytest.mark.parametrize("scale", ["1", "1e-12"])
@pytest.mark.parametrize("wall", ["1e14*abs(a - 1)", "1e14*(a^2 - 2*a + 1)"])
def test_a_steep_valley_does_not_make_a_worse_basin_zero(wall, scale):
    objective = sc.Objective(f"{scale}*({wall} + sin(9*b) + b/10)")
    found = sc.global_minimum(objective, {"a": (0, 2), "b": (-2, 2)}, timeout=0.2)
    assert found.status == "unknown" or found.upper - found.lower <= 1e-6 * abs(found.upper)


@pytest.mark.parametrize("loss", ["poisson", "squares", "soft_l1", "(f - y)^2"])
@pytest.mark.parametrize("size", [1e13, 1e15])
def test_huge_counts_do_not_make_a_misfit_zero(size, loss):
    scatter = size**0.5 / 3 if loss == "poisson" else 1
    counts = (size * np.exp(-X) + scatter * NOISE).round()
    problem = sc.Problem(sc.Model("a*exp(-k*x)"), X, counts, loss=loss)
    found = sc.global_minimum(problem, {"a": (size / 2, 2 * size), "k": (0, 2)}, timeout=0.2, start=[size, 1])
    assert found.upper > 0.1
    assert found.status == "unknown"
    assert not sc.check(found.to_json().replace('"unknown"', '"proved"'))


@pytest.mark.parametrize("loss", ["squares", "cauchy", "poisson", "(f - y)^4", "f^2 - 2*f*y + y^2"])
@pytest.mark.parametrize("size", [1e-9, 100])
def test_exact_data_are_zero_with_any_loss_and_in_any_units(size, loss):
    problem = sc.Problem(sc.Model("a*exp(-x)"), X, size * np.exp(-X), loss=loss)
    assert proved(problem, {"a": (0, 3 * size)}).theta == pytest.approx([size], rel=1e-12)


def test_the_level_of_zero_is_as_defined():
    def level(problem, theta, gap=1e-6):
        return zero_level(Region(problem, [(S(-9), S(9))] * len(theta)), tuple(map(S, theta)), gap)

    line, y = sc.Model("a*x"), [300, 400]
    for problem, theta, expected in [
        (sc.Problem(line, y, y), ["1"], 500**2 * 1e-28 / 2),
        (sc.Problem(line, y, y, 10), ["1"], 50**2 * 1e-28 / 2),
        (sc.Problem(line, y, y, loss="poisson"), ["1"], 700 * 1e-28 / 2),
        (sc.Problem(line, y, y), ["1 + 101/10**16"], 0),
        (sc.Problem(line, y, y, 1e-20), ["1"], 1e-6),
        (sc.Problem(line, y, ["3e-400", "-4e-400"]), ["0"], 0),  # data, though float64 takes them for 0
        (sc.Objective("(a - 2)^2 + 100*b^2"), ["2", "0"], 1e-26),
        (sc.Objective("a^2 - 4*a + 4 + 100*b^2"), ["2", "0"], 4e-13),
    ]:
        assert level(problem, theta) == pytest.approx(expected, rel=1e-12, abs=0)


def test_the_gap_is_compared_exactly():
    region, upper, gap = Region(sc.Objective("a"), [(S(0), S(9))]), 3.0, 0.1
    lower = math.nextafter(upper - gap * upper, 0)
    assert status_of(region, (S(3),), math.nextafter(lower, 3), upper, gap) == "proved"
    assert status_of(region, (S(3),), lower, upper, gap) == "unknown"
    # In float64 these two sides round to the same number.
    lower, gap = 0.5999999999999998, 0.8
    assert upper - lower <= gap * upper
    assert status_of(region, (S(3),), lower, upper, gap) == "unknown"
