"""Profile intervals end where a fit with the parameter fixed has risen by the right amount, or are open."""

import numpy as np
import pytest
from scipy import optimize, special, stats

import symcurv as sc

DAYS, DEMAND = np.array([1, 2, 3, 4, 5, 7.0]), np.array([8.3, 10.3, 19, 16, 15.6, 19.8])
UPTAKE = sc.Model("A*(1 - exp(-k*x))")


def fitted(formula, y, start=None, **options):
    return sc.fit(sc.Problem(sc.Model(formula), DAYS, y, **options), start)


def rise_at(fit, name, value):
    """2ΔE with one parameter fixed, by SciPy."""
    i, box = fit.parameters.index(name), fit.problem.bounds
    ends = None if box is None else np.delete(np.c_[box.lower, box.upper], i, axis=0)
    found = optimize.minimize(
        lambda others: fit.problem.loss(np.insert(others, i, value)),
        np.delete(fit.theta, i),
        method="Nelder-Mead",
        bounds=ends,
        options={"xatol": 1e-7, "fatol": 1e-11},
    )
    return 2 * (found.fun - fit.loss)


def test_oxygen_demand_has_its_reference_interval():
    fit = sc.fit(sc.Problem(UPTAKE, DAYS, DEMAND))
    assert fit.values["A"] == pytest.approx(19.14258, abs=1e-5)
    assert fit.confint()["A"] == pytest.approx((14.04936, 38.45620), abs=1e-5)
    assert fit.confint(parameters=["k"]) == {"k": pytest.approx((0.1313977, 1.8081696), rel=1e-6)}


@pytest.mark.parametrize(
    ("options", "rise"),
    [
        ({"sigma": 2, "absolute_sigma": True}, stats.chi2.ppf(0.9, 1)),
        ({"loss": "poisson"}, stats.chi2.ppf(0.9, 1)),
        ({"sigma": DAYS}, None),
        ({"bounds": {"A": (0, 22)}}, None),
    ],
)
def test_each_end_is_on_the_profile(options, rise):
    fit = sc.fit(sc.Problem(UPTAKE, DAYS, DEMAND, **options))
    rise = rise or stats.f.ppf(0.9, 1, 4) * 2 * fit.loss / 4
    for name, (low, high) in fit.confint(0.9).items():
        assert low < fit.values[name] < high
        for end in {low, high} - {22}:
            assert rise_at(fit, name, end) == pytest.approx(rise, rel=1e-6)


def test_a_linear_model_has_students_intervals_however_it_is_found():
    line = stats.linregress(DAYS, DEMAND)
    expected = line.slope + line.stderr * stats.t.ppf([0.025, 0.975], 4)
    for bounds in (None, {"b": (-100, 100)}):
        assert fitted("a + b*x", DEMAND, bounds=bounds).confint()["b"] == pytest.approx(expected)


def test_an_end_that_the_data_do_not_set_is_open():
    intervals = sc.fit(sc.Problem(UPTAKE, DAYS, DEMAND)).confint(0.99)
    assert intervals["A"] == (pytest.approx(11.530767), np.inf) and intervals["k"][1] == np.inf


def test_a_diverging_fit_has_lower_limits():
    fit = fitted("V*x/(K + x)", [1, 2, 3, 4.1, 5, 7.2], [10, 5], bounds={"K": (0, None)})
    low, high = fit.confint()["K"]
    rise = stats.f.ppf(0.95, 1, freedom := fit.statistics.degrees_of_freedom) * 2 * fit.loss / freedom
    column = DAYS / (low + DAYS)
    squares = np.linalg.lstsq(column[:, None], fit.problem.y.floats)[1][0]
    assert fit.stop == "diverging" and high == np.inf and squares - 2 * fit.loss == pytest.approx(rise)


def test_a_wide_interval_does_not_jump_to_the_other_side_of_zero():
    fit = fitted("V*x/(K + x)", [1.2, 1.8, 3.3, 3.8, 5.1, 6.9])
    assert fit.stderr[0] > fit.theta[0] > 0
    assert all(0 < low < 100 and high == np.inf for low, high in fit.confint().values())


def test_redundant_parameters_are_open_and_the_others_are_not():
    intervals = fitted("a*b*x + c", DEMAND, [1, 1, 1]).confint()
    assert intervals["a"][1] == intervals["b"][1] == np.inf
    assert intervals["c"] == pytest.approx(fitted("a*x + c", DEMAND).confint()["c"])


def test_an_interval_stops_at_a_bound_or_the_edge_of_the_domain():
    held = sc.fit(sc.Problem(UPTAKE, DAYS, DEMAND, bounds={"k": (0, 0.4)}))
    assert held.at_bounds == ("k",) and 0.1 < held.confint()["k"][0] < held.confint()["k"][1] == 0.4
    assert fitted("sqrt(a)*x", [0.1, -0.3, 0.4, 0.1, -0.2, 0.3]).confint()["a"][0] == 0


def test_exact_data_and_too_few():
    exact = sc.fit(sc.Problem(UPTAKE, DAYS, UPTAKE(DAYS, [3, 0.5])))
    assert exact.confint()["k"] == pytest.approx((0.5, 0.5), abs=1e-12)
    assert sc.fit(sc.Problem(UPTAKE, [1, 2], [2, 3])).confint()["k"] == (-np.inf, np.inf)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_units_do_not_matter(unit):
    fit = sc.fit(sc.Problem(UPTAKE, DAYS / unit, DEMAND * unit))
    assert np.array(fit.confint()["A"]) / unit == pytest.approx((14.04936, 38.45620), abs=1e-5)


def test_bad_requests_are_refused():
    fit = sc.fit(problem := sc.Problem(UPTAKE, DAYS, DEMAND))
    for cause, request in {
        "between 0 and 1": lambda: fit.confint(95),
        "not among the parameters": lambda: fit.confint(parameters=["B"]),
        "needs a minimum": sc.fit(problem, [1, 5], max_sweeps=1).confint,
        "needs a fit to data": sc.fit(sc.Objective("a^2"), [1]).confint,
    }.items():
        with pytest.raises(sc.InputError, match=cause):
            request()


DECAY = sc.Model("a*exp(-k*x) + c")
DOSES, HILL = np.geomspace(1e-9, 1e-5, 10), "b + (t - b)/(1 + (e/x)^h)"


@pytest.mark.parametrize(
    ("formula", "x", "y", "loss", "name"),
    [
        (HILL, DOSES, [0.79, 1.83, 1.28, 1.68, 2.73, 3.25, 3.69, 5.09, 5.02, 5.85], "squares", "t"),
        (HILL, DOSES, [1, 0, 0, 0, 1, 1, 4, 5, 5, 7], "poisson", "h"),
        ("a/(1 + exp(-k*(x - m)))", np.linspace(0, 6, 10), [0, 0, 1, 0, 1, 4, 2, 4, 6, 8], "poisson", "m"),
        (
            "a*x^b + c",
            np.linspace(1, 5, 9),
            [19, 23.4, 29.3, 30.8, 34.5, 37.3, 41.6, 42.9, 48.3],
            "cauchy",
            "a",
        ),
    ],
)
def test_an_end_is_open_if_a_limit_of_the_model_fits(formula, x, y, loss, name):
    """The limits are a power law, a step, an exponential and a logarithm."""
    fit = sc.fit(sc.Problem(sc.Model(formula), x, y, loss=loss))
    assert fit.stop == "converged" and fit.confint(parameters=[name])[name][1] == np.inf


def test_a_slope_that_may_be_zero_reaches_its_mirror_image():
    y = [0.74, 0.77, 1.67, 1.64, 2.23, 2.8, 4.51, 4.29, 6.18, 6.14]
    low, high = sc.fit(sc.Problem(sc.Model(HILL), DOSES, y)).confint(parameters=["h"])["h"]
    assert low == pytest.approx(-high, rel=1e-5)


def test_a_limit_of_the_model_sets_an_end():
    """As m runs away the logistic curve becomes an exponential, whose rate has the same lower limit."""
    x, y = np.linspace(0, 6, 10), [0, 0, 0, 0, 0, 4, 2, 4, 6, 8]
    fit = sc.fit(sc.Problem(sc.Model("a/(1 + exp(-k*(x - m)))"), x, y, loss="poisson"), [8, 1.2, 4])
    growth = np.exp(fit.confint(parameters=["k"])["k"][0] * x)
    limit = sc.Problem(sc.Model("a*x"), growth, y, loss="poisson").loss([np.sum(y) / growth.sum()])
    assert 2 * (limit - fit.loss) == pytest.approx(stats.chi2.ppf(0.95, 1), rel=1e-3)


def test_a_profile_that_runs_along_the_edge_of_the_domain_has_an_end():
    y = [7, 9, 4, 3, 0, 1, 1, 5, 0, 0]
    fit = sc.fit(
        sc.Problem(DECAY, np.linspace(0, 4, 10), y, loss="poisson", bounds={"k": (-0.1, None)}), [5, 1, 0.7]
    )
    assert fit.confint(parameters=["k"])["k"][0] == -0.1


def test_the_lower_of_two_valleys_counts():
    """The valley of the fit ends at a = 7.4, but a straight line fits well enough."""
    y = [4.72, 4.87, 3.4, 2.74, 2.33, 1.05, 1.66, 1.13, 3.08, 1.42]
    fit = sc.fit(sc.Problem(DECAY, np.linspace(0, 4, 10), y, 0.5, loss="soft_l1"), [5, 1, 0.7])
    assert fit.confint(parameters=["a"])["a"][1] == np.inf


def test_a_jump_to_a_higher_valley_is_not_taken_for_the_end():
    y = [0.57, 1.58, 1.27, 1.44, 0.87, 2.42, 4.38, 4.57, 5.14, 5.15]
    fit = sc.fit(sc.Problem(sc.Model(HILL), DOSES, y, 0.5, loss="cauchy"), [1, 3e-7, 1, 6])
    assert fit.confint(parameters=["e"])["e"][0] == pytest.approx(1.668e-7, rel=0.01)


@pytest.mark.parametrize("bounds", [None, {"s": (0, None)}])
def test_refits_follow_and_leave_a_width_of_zero(bounds):
    x = np.linspace(-5, 5, 21)
    y = 6 / (1 + x * x / 2) + np.random.default_rng(5).normal(0, 0.15, 21)
    fit = sc.fit(sc.Problem(sc.Model("a*voigt(x, s, g) + c"), x, y, bounds=bounds))
    assert fit.values["s"] < 1e-6
    for end in fit.confint(parameters=["a"])["a"]:
        found = optimize.least_squares(
            lambda p, a=end: a * special.voigt_profile(x, abs(p[0]), p[1]) + p[2] - y, [0.3, 1.4, 0]
        )
        assert found.cost / fit.loss - 1 == pytest.approx(stats.f.ppf(0.95, 1, 18) / 18, rel=1e-3)
