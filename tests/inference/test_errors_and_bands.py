"""Errors, bands and statistics, against closed forms and SciPy."""

import numpy as np
import pytest
from scipy import optimize, stats

import symcurv as sc

LINE, DECAY = sc.Model("a + b*x"), sc.Model("a*exp(-k*x) + c")
X = np.linspace(0, 8, 40)
Y = DECAY(X, [8, 1, 0.6]) + np.random.default_rng(0).normal(0, 0.2, 40)
SIGMA = 0.1 + X / 40


@pytest.mark.parametrize("y", [[1, 2, 3, 4, 5, 6], [9, -4, 30, 2, 0, 7]])
def test_absolute_errors_do_not_depend_on_y(y):
    options = {"sigma": 0.5, "absolute_sigma": True}
    fit, fits = (
        sc.fit(sc.Problem(LINE, range(1, 7), y, **options)),
        sc.fit_many(LINE, range(1, 7), [y, y], **options),
    )
    assert np.array([fit.stderr, fits.stderr[1], fits[0].stderr]) == pytest.approx(
        np.tile([0.4655, 0.1195], (3, 1)), abs=5e-5
    )


@pytest.mark.parametrize("is_absolute", [False, True])
def test_covariance_is_curve_fits(is_absolute):
    fit = sc.fit(sc.Problem(DECAY, X, Y, SIGMA, absolute_sigma=is_absolute))
    _, expected = optimize.curve_fit(lambda x, *theta: DECAY(x, theta), X, Y, fit.theta, SIGMA, is_absolute)
    assert fit.covariance == pytest.approx(expected, rel=1e-5)
    assert fit.statistics.reduced_chi_squared == pytest.approx(2 * fit.loss / 37)
    assert fit.statistics.scaling == ("absolute" if is_absolute else "residual")


@pytest.mark.parametrize("x", [2.5, np.float64(2.5), np.array(2.5)])
def test_one_number_predicts_one_value(x):
    fit = sc.fit(sc.Problem(LINE, [0, 1, 2, 3], [1, 3.5, 4.5, 7]))
    assert isinstance(fit.predict(x), float) and fit.predict(x) == pytest.approx(5.9)
    assert fit.predict(x, "prediction") == tuple(end[0] for end in fit.predict([2.5], "prediction"))


def test_poisson_errors_are_the_inverse_information():
    counts = np.random.default_rng(1).poisson(DECAY(X, [30, 0.7, 0.9]))
    fit = sc.fit(sc.Problem(DECAY, X, counts, loss="poisson"), [20, 1, 1])
    jacobian, mean = sc.Problem(DECAY, X, counts).jacobian(fit.theta), fit.predict(X)
    assert 0 in counts and fit.covariance == pytest.approx(np.linalg.inv(jacobian.T / mean @ jacobian))
    assert fit.statistics.aic == pytest.approx(6 - 2 * stats.poisson.logpmf(counts, mean).sum())
    _, low, high = fit.predict(X, "prediction")
    assert np.abs(np.c_[low, high] - stats.poisson.ppf([0.025, 0.975], mean[:, None])).max() <= 2
    assert high[-1] <= 4


def test_a_sandwich_sums_the_effects_of_leaving_each_row_out():
    fit = sc.fit(sc.Problem(LINE, X, Y, loss="(f - y)^2"), [0, 0])
    moves = np.array([np.polyfit(np.delete(X, i), np.delete(Y, i), 1)[::-1] - fit.theta for i in range(40)])
    assert fit.covariance == pytest.approx(moves.T @ moves)


@pytest.mark.parametrize("loss", ["soft_l1", "cauchy", "poisson", "cosh(f - y)"])
def test_many_fits_have_the_errors_of_one(loss):
    fits = sc.fit_many(DECAY, X, [Y, Y + 1, 2 * Y], [7, 1, 0.5], loss=loss)
    alone = sc.fit(sc.Problem(DECAY, X, Y + 1, loss=loss), [7, 1, 0.5])
    assert fits.theta[1] == pytest.approx(alone.theta) and fits.stderr[1] == pytest.approx(alone.stderr)


def test_a_lines_bands_are_the_textbooks():
    fit, new = sc.fit(sc.Problem(LINE, X, Y)), np.array([-1, 4, 12])
    line, s = stats.linregress(X, Y), (2 * fit.loss / 38) ** 0.5
    share = 1 / 40 + (new - X.mean()) ** 2 / np.sum((X - X.mean()) ** 2)
    for interval, variance in ("confidence", share), ("prediction", share + 1):
        values, low, high = fit.predict(new, interval, level=0.9)
        assert values == pytest.approx(line.intercept + line.slope * new) == fit.predict(new)
        assert high - values == pytest.approx(stats.t.ppf(0.95, 38) * s * variance**0.5) == values - low
    assert fit.statistics.r_squared == pytest.approx(line.rvalue**2)
    assert (fit.statistics.degrees_of_freedom, fit.statistics.residual_sd) == (38, pytest.approx(s))
    likelihood = stats.norm.logpdf(Y, fit.predict(X), (2 * fit.loss / 40) ** 0.5).sum()
    assert fit.statistics.aic == pytest.approx(6 - 2 * likelihood)


def test_a_new_row_needs_its_sigma():
    fit = sc.fit(sc.Problem(DECAY, X, Y, SIGMA, absolute_sigma=True))
    with pytest.raises(sc.InputError, match="needs sigma="):
        fit.predict([1], "prediction")
    values, _, high = fit.predict([1], "prediction", sigma=100)
    assert high - values == pytest.approx([195.996], rel=1e-5)
    assert np.array_equal(fit.predict(X, "prediction"), fit.predict(X, "prediction", sigma=SIGMA))


def test_several_outputs_have_a_band_each():
    model = sc.Model(["a*exp(-k*x)", "a*(1 - exp(-k*x))"])
    fit = sc.fit(sc.Problem(model, X, np.c_[Y - 1, 9 - Y]), [5, 1])
    values, low, high = fit.predict([0, 1], "confidence")
    assert values.shape == (2, 2) and low[0, 1] == high[0, 1] == 0 and (low[1] < high[1]).all()
    assert fit.statistics.degrees_of_freedom == 78


def test_a_derived_value_is_as_if_it_had_been_fitted():
    half = sc.fit(sc.Problem(DECAY, X, Y)).derive("log(2)/k")
    direct = sc.fit(sc.Problem(sc.Model("a*exp(-log(2)*x/half) + c"), X, Y))
    assert (half.value, half.stderr) == pytest.approx((direct.theta[2], direct.stderr[2]))
    with pytest.raises(sc.InputError, match="names x"):
        direct.derive("a*x")


def test_a_product_may_be_determined_where_its_factors_are_not():
    fit, line = sc.fit(sc.Problem(sc.Model("a + b*c*x"), X, Y), [1, 1, 1]), sc.fit(sc.Problem(LINE, X, Y))
    assert fit.derive("b*c").stderr == pytest.approx(line.stderr[1]) and fit.derive("b").stderr == np.inf
    assert np.array(fit.predict([3], "confidence")) == pytest.approx(
        np.array(line.predict([3], "confidence"))
    )


def test_remarks_are_made_only_where_they_apply():
    noise = np.random.default_rng(2).normal(size=40)
    good, bent, empty = (
        sc.fit(sc.Problem(*given)).statistics
        for given in [(DECAY, X, Y), (LINE, X, Y), (LINE, X + 100, noise)]
    )
    assert not good.remarks and not good.correlations
    assert len(bent.remarks) == 1 and "pattern" in bent.remarks[0]
    assert len(empty.remarks) == 1 and "explains little" in empty.remarks[0]
    assert empty.correlations == {("a", "b"): pytest.approx(-1, abs=1e-3)}


def test_a_bound_that_is_met_does_not_pass_for_certainty():
    free = sc.fit(sc.Problem(DECAY, X, Y))
    held = sc.fit(sc.Problem(DECAY, X, Y, bounds={"c": (free.values["c"] + 1e-6, None)}))
    assert held.at_bounds == ("c",) and held.derive("2*c").stderr == np.inf
    assert held.derive("2*k").stderr == pytest.approx(2 * held.stderr[2])
    bands = [np.array(fit.predict([1, 50], "confidence")) for fit in (held, free)]
    assert bands[0] == pytest.approx(bands[1], rel=1e-4)
    fixed = sc.fit(sc.Problem(DECAY, X, Y, bounds={"c": (1, 1)}))
    assert fixed.derive("a + c").stderr == fixed.stderr[0]
    assert np.array(fixed.predict([500], "confidence")) == pytest.approx(1)


def test_a_new_sigma_needs_a_scale():
    with pytest.raises(sc.InputError, match="this fit has none"):
        sc.fit(sc.Problem(DECAY, X, Y)).predict([1], "prediction", sigma=0.2)


def test_a_derived_value_names_levels_as_the_fit_does():
    fit = sc.fit(sc.Problem.from_formula("y ~ a[run]*x", {"x": X, "y": Y, "run": ["hot 1", "b"] * 20}))
    plain, quoted = fit.derive("a[hot 1] - a[b]"), fit.derive("`a[hot 1]` - `a[b]`")
    assert plain == quoted and plain.stderr == pytest.approx(np.hypot(*fit.stderr))


@pytest.mark.parametrize("loss", ["soft_l1", "cauchy"])
@pytest.mark.parametrize("share", [0, 0.2])
def test_outliers_do_not_widen_a_robust_prediction_band(loss, share):
    rng, x = np.random.default_rng(1), np.linspace(0, 1, 20_000)
    noise = rng.normal(size=len(x)) + np.where(rng.random(len(x)) < share, rng.choice([-30, 30], len(x)), 0)
    value, _, high = sc.fit(sc.Problem(LINE, x, noise, loss=loss), [0, 0]).predict(0.5, "prediction")
    assert high - value == pytest.approx(stats.norm.ppf(0.975), rel=0.02)


@pytest.mark.parametrize("level", [0.5, 0.95])
def test_bands_of_counts_cover_the_level_on_average(level):
    x = np.linspace(0, 30, 300)
    fit = sc.fit(sc.Problem(sc.Model("a*x"), x, x, loss="poisson"), [1])
    _, low, high = fit.predict(x, "prediction", level)
    assert low[0] == high[0] == 0 and (low <= high).all() and not (np.r_[low, high] % 1).any()
    covered = stats.poisson.cdf(high, x) - stats.poisson.cdf(low - 1, x)
    assert covered.mean() == pytest.approx(level, abs=(1 - level) / 20)


def test_a_loss_with_no_curvature_is_blamed_and_not_the_model():
    fit = sc.fit(sc.Problem(sc.Model("a*x"), [1, 2, 3, 4], [1.1, 1.9, 3.2, 3.9], loss="abs(f - y)"))
    assert np.isinf(fit.stderr).all()
    assert "loss does not curve" in str(fit)
    assert "model does not change" not in str(fit)
