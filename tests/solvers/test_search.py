"""With no start, or part of one: the best fit, in the form that the user meant."""

import pickle

import numpy as np
import pytest

import symcurv as sc
from symcurv.models.terms import terms_of
from symcurv.numerics.benchmarks import curves
from symcurv.solvers.starts.grids import Grids

SINE = "a*sin(w*x + p) + c"
PEAK = "a{0}*exp(-(x - m{0})^2/(2*s{0}^2))"
DOSE_RESPONSE = "Bottom + (Top - Bottom)/(1 + (EC50/conc)^h)"


def peaks(count, background="c"):
    return " + ".join([*map(PEAK.format, range(1, count + 1)), background])


def made(formula, x, truth, noise=0.05, **options):
    model = sc.Model(formula)
    y = model(x, truth) + np.random.default_rng(0).normal(0, noise, len(x))
    return sc.Problem(model, x, y, **options)


def near(values, tolerance=0.05):
    return pytest.approx(values, rel=tolerance, abs=tolerance)


@pytest.fixture
def read(data_folder):
    def read(name, formula, inputs=("x",), y="y", **where):
        table = np.genfromtxt(data_folder / name, delimiter=",", names=True)
        for column, value in where.items():
            table = table[table[column] == value]
        return sc.Problem(sc.Model(formula, inputs=inputs), {name: table[name] for name in inputs}, table[y])

    return read


def test_a_fast_sine(read):
    fit = sc.fit(read("curves/sine.csv", SINE))
    assert (fit.values["w"], 2 * fit.loss) == pytest.approx((15.8951, 1.727), abs=5e-4)
    assert fit.values["a"] > 0 and abs(fit.values["p"]) <= np.pi


@pytest.mark.parametrize("seed", range(4))
def test_the_lowest_alias(read, seed):
    fit = sc.fit(read("curves/alias.csv", SINE), seed=seed)
    assert fit.values["w"] == pytest.approx(1.444, abs=1e-3) and not fit.rivals


def test_the_alias_nearest_the_start(read):
    assert sc.fit(read("curves/alias.csv", SINE), {"w": 9}).values["w"] == pytest.approx(8.984, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "period", "squares"), [("nottem", 1.0005, 1529.82), ("sunspot.year", 11.036, 321054.7)]
)
def test_a_period_in_years(read, name, period, squares):
    fit = sc.fit(read(f"r/{name}.csv", "c + A*sin(2*pi*time/P + phi)", ["time"], "value"))
    assert (fit.values["P"], 2 * fit.loss) == pytest.approx((period, squares), rel=5e-5)
    assert fit.values["A"] > 0 and abs(fit.values["phi"]) <= np.pi


@pytest.mark.parametrize(
    ("start", "centres"),
    [(None, [488.7, 584.4, 646.8]), ({"m1": 650, "m2": 490, "m3": 580}, [646.8, 488.7, 584.4])],
)
def test_three_peaks_are_in_order_or_stay_with_their_starts(read, start, centres):
    fit = sc.fit(read("curves/three-peaks.csv", peaks(3, "b*x + c")), start)
    assert [fit.values[f"m{i}"] for i in (1, 2, 3)] == pytest.approx(centres, abs=0.06)
    assert 2 * fit.loss == pytest.approx(50.64, abs=0.01)


def test_four_peaks(read):
    assert 2 * sc.fit(read("curves/four-peaks.csv", peaks(4))).loss == pytest.approx(646, abs=0.6)


def test_an_area_and_its_width_are_positive(read):
    fit = sc.fit(read("curves/area.csv", "A/(s*sqrt(2*pi))*exp(-(x - m)^2/(2*s^2)) + c"))
    assert (fit.values["A"], fit.values["s"]) == pytest.approx((150.16, 2.971), rel=1e-3)


@pytest.mark.parametrize(("start", "top", "h"), [(None, 2.377, 0.941), ({"h": -1}, -0.008, -0.941)])
def test_a_dose_response_or_its_mirror_image(read, start, top, h):
    fit = sc.fit(read("r/DNase.csv", DOSE_RESPONSE, ["conc"], "density", Run=1), start)
    assert (fit.values["Top"], fit.values["h"]) == pytest.approx((top, h), abs=1e-3) and not fit.rivals


def test_a_fit_that_leaves_its_start_says_that_it_searched(read):
    problem = read("r/DNase.csv", DOSE_RESPONSE.replace("Bottom", "exp(lb)"), ["conc"], "density", Run=1)
    fit = sc.fit(problem, {"lb": -4, "Top": 2.3, "EC50": 4, "h": 1})
    assert f"A search reached this E in {fit.search.reached} of {fit.search.descents} descents" in fit.message


@pytest.mark.parametrize("seed", range(3))
def test_a_different_fit_that_is_as_good_is_named(read, seed):
    formula = "Dose*exp(e + a - c)*(exp(-exp(e)*Time) - exp(-exp(a)*Time))/(exp(a) - exp(e))"
    fit = sc.fit(read("r/Theoph.csv", formula, ["Dose", "Time"], "conc", Subject=1), seed=seed)
    (rival,) = fit.rivals
    half_lives = [np.log(2) / np.exp(each.values["e"]) for each in (fit, rival)]
    assert half_lives == pytest.approx([12.85, 0.39], abs=0.005) and rival.loss == pytest.approx(fit.loss)
    assert f"A different fit is as good, with a = {rival.values['a']:.6g} and e = " in fit.message
    assert pickle.loads(pickle.dumps(fit)).message == fit.message


@pytest.mark.parametrize("family", curves.FAMILIES)
def test_generated_curves(family):
    for number in (1, 14 if "Gaussian" in family else 2):
        case = curves.case(family, 1, number)
        fit = sc.fit(case.problem)
        assert case.is_solved(fit.loss) and case.is_conventional(fit.values) and not fit.rivals


X = np.linspace(0, 10, 150)
WAVE = {"a": 2, "c": 1, "p": 0.7, "w": 23}
TWO_PEAKS = {"a1": 3, "m1": 2, "s1": 0.15, "a2": 5, "m2": 7, "s2": 0.3, "c": 1}


@pytest.mark.parametrize(
    ("formula", "truth"),
    [
        ("a*sin(w*x) + b*cos(w*x)", {"a": -1, "b": 2, "w": 31}),
        ("a*cos(2*pi*f*(x - t))", {"a": 2, "f": 3.3, "t": 0.1}),
        ("a*sin(w*x + p) + b*sin(2*w*x + q)", {"a": 1, "b": 2, "p": 1, "q": -2, "w": 13}),
        ("a*sin(w*x + p)^2 + c", {"a": 2, "c": 1, "p": 0.5, "w": 11}),
        ("a*x/(K + x) + b*x/(L + x)", {"K": 0.1, "L": 4, "a": 3, "b": 4}),
        ("a*(1 + d*sin(w*x + p))", {"a": 3, "d": 0.4, "p": -2, "w": 19}),
        ("a*exp(-(x - m)^2/s^2) + b*exp(-(x - n)^2/s^2)", {"a": 2, "b": 1, "m": 1, "n": 8, "s": 0.2}),
        ("a/(1 + ((x - m)/s)^2) + b*exp(-k*x)", {"a": -2, "b": 5, "k": 0.4, "m": 6, "s": 0.1}),
        ("a*exp(-((x - m)/s)^2)*cos(w*x + p)", {"a": 2, "m": 6, "p": 1, "s": 1, "w": 14}),
    ],
)
def test_the_search_follows_from_the_formula(formula, truth):
    assert sc.fit(made(formula, X, truth, 0.01)).values == near(truth)


@pytest.mark.parametrize(
    ("x", "w"),
    [(np.r_[X[:45], X[:45] + 100], 23), (np.linspace(0, 10, 5000), 1000)],
    ids=["gap", "many rows"],
)
def test_a_wave_is_found_to_the_cycle(x, w):
    assert sc.fit(made(SINE, x, WAVE | {"w": w})).values["w"] == pytest.approx(w, abs=0.01)


def test_two_peaks_are_not_taken_for_one_with_a_dip():
    case = curves.case("1-15 Gaussian peaks", 2, 22)
    assert case.is_solved(sc.fit(case.problem).loss)


@pytest.mark.parametrize("formula", [SINE, peaks(2)])
@pytest.mark.parametrize("x", [np.ones(40), np.zeros(40), np.ones(1), X])
def test_data_that_say_nothing_are_still_fitted(formula, x):
    assert sc.fit(sc.Problem(sc.Model(formula), x, np.full(len(x), 3.0))).loss < 1e-20


@pytest.mark.parametrize(
    ("bounds", "changes"),
    [
        ({"p": (2, 9)}, {"p": 0.7 + 2 * np.pi}),
        ({"w": (0, 1000)}, {}),
        ({"a": (None, 0)}, {"a": -2, "p": 0.7 - np.pi}),
        ({"w": (None, 0)}, {"w": -23, "p": np.pi - 0.7}),
        ({"w": (100, 130), "a": (0, 5)}, {"w": 23 + 2 * np.pi / X[1]}),
    ],
)
def test_bounds_choose_among_equal_waves(bounds, changes):
    assert sc.fit(made(SINE, X, WAVE, bounds=bounds)).values == near(WAVE | changes)


def test_bounds_choose_among_like_terms():
    fit = sc.fit(made(peaks(2), X, TWO_PEAKS, bounds={"m1": (5, 10), "a2": (0, None), "s1": (0, None)}))
    assert [fit.values[name] for name in ("m1", "m2", "a2")] == near([7, 2, 3])


def test_rows_with_a_large_sigma_do_not_draw_the_search():
    is_spoilt = abs(X - 4.5) < 0.4
    y = made(peaks(2), X, TWO_PEAKS).y.floats + 50 * is_spoilt
    fit = sc.fit(sc.Problem(sc.Model(peaks(2)), X, y, np.where(is_spoilt, 1e3, 0.05)))
    assert fit.values == near(TWO_PEAKS)


def test_a_partial_start_is_left_only_for_a_better_fit():
    problem = made(SINE, X, WAVE)
    assert sc.fit(problem, {"w": 1}).values == near(WAVE)
    assert sc.fit(problem, {"a": -1, "p": 10}).values == near(WAVE | {"a": -2, "p": 0.7 + 3 * np.pi})


def test_only_a_search_says_that_it_searched():
    problem = made(SINE, X, WAVE)
    assert 1 <= (search := sc.fit(problem, WAVE, restarts=8).search).reached < search.descents
    for fit in sc.fit(problem, WAVE), sc.fit(problem, restarts=0):
        assert fit.search is None and fit.rivals == () and "A search" not in fit.message


@pytest.mark.parametrize(
    ("formula", "x", "truth"),
    [
        (SINE, X, WAVE),
        (peaks(2), X, TWO_PEAKS),
        ("b + (t - b)/(1 + (e/x)^h)", np.geomspace(0.01, 100, 12), {"b": 9, "t": 1, "e": 2, "h": 1.2}),
    ],
)
def test_many_fits_are_those_of_one(formula, x, truth):
    model, rng = sc.Model(formula), np.random.default_rng(0)
    ys = model(x, truth) + rng.normal(0, 0.02, (8, len(x)))
    for fits in sc.fit_many(model, x, ys), sc.fit_many(model, [x] * 8, list(ys)):
        assert all(fit.values == near(truth) and fit.search.reached for fit in fits)
        assert fits.theta[3] == pytest.approx(sc.fit(fits[3].problem).theta)


def test_a_grid_is_as_fine_as_the_rows_can_tell():
    def grid(formula):
        terms = terms_of(sc.Model(formula))
        (shape,) = (term.shape for term in terms.terms if term.parameters)
        ends = np.full(len(shape.parameters), np.inf)
        with np.errstate(all="ignore"):
            return Grids(terms, X[:, None], np.ones(len(X))).of(shape, -ends, ends).values.T

    (frequencies,), (centres, widths) = grid(SINE), grid(peaks(1))
    assert 0.99 < frequencies.max() * X[1] / np.pi < 1 and np.diff(frequencies).max() < np.pi / np.ptp(X)
    assert X[1] / 3 < widths.min() < 1.5 * X[1] and len(centres) < 4 * len(X)


@pytest.mark.parametrize("middle", [1e-8, 1e-5, 1e-1])
@pytest.mark.parametrize(
    "step", ["1/(1 + (K/x)^h)", "1/(1 + (x/K)^h)", "x^h/(K^h + x^h)", "K^h/(K^h + x^h)", "exp(-(x/K)^h)"]
)
def test_a_step_is_found_anywhere_in_nine_decades(step, middle):
    truth = {"K": middle, "a": 95, "c": 5, "h": 0.9}
    problem = made(f"c + a*{step}", np.geomspace(1e-9, 1, 14), truth, noise=3)
    assert sc.fit(problem).loss <= sc.fit(problem, truth, restarts=0).loss * (1 + 1e-6)


@pytest.mark.parametrize(
    ("formula", "truth"),
    [
        ("a*exp(-z*w*x)*sin(w*sqrt(1 - z^2)*x + p)", {"a": 3, "p": 2, "w": 9, "z": 0.02}),
        ("a*sin(w*x + b*x^2 + p)", {"a": 2, "b": 0.4, "p": -1, "w": 11}),
        ("exp(b + a*sin(w*x + p))", {"a": 0.7, "b": 1, "p": -1, "w": 12}),
        ("a*(1 + v*cos(w*x + p))/2", {"a": 6, "p": 2.9, "v": 0.6, "w": 6}),
    ],
)
def test_waves_in_other_spellings(formula, truth):
    for seed in range(2):
        fit = sc.fit(made(formula, np.random.default_rng(seed).uniform(0, 10, 200), truth))
        assert fit.values == near(truth) and not fit.rivals


def test_a_mirror_image_with_a_reciprocal_is_undone():
    truth = {"K": 1e-7, "b": 3, "h": 1.5, "t": 98}
    fit = sc.fit(made("b + (t - b)*x^h/(K + x^h)", np.geomspace(1e-10, 1e-3, 16), truth))
    assert fit.values == near(truth) and not fit.rivals


def test_two_steps_are_found_at_the_low_end_of_many_decades():
    truth = {"K": 1e-9, "L": 6e-8, "a": 100, "b": 70, "c": 90, "g": 1.5, "h": 3}
    problem = made("c + a/(1 + (K/x)^h) + b/(1 + (L/x)^g)", np.geomspace(1e-11, 1, 22), truth, noise=3)
    assert sc.fit(problem).loss <= sc.fit(problem, truth, restarts=0).loss * (1 + 1e-6)
