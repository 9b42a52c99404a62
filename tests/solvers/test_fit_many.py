"""Many data sets in one batch give what `fit` gives on each."""

import pickle
import sys
import tracemalloc
from fractions import Fraction

import joblib
import numpy as np
import pytest

import symcurv as sc
from symcurv.arithmetic import FLOAT64
from symcurv.solvers import METHODS
from symcurv.solvers.many import api

DECAY = sc.Model("a*exp(-k*x) + c")
CURVES = {
    "decay": (DECAY, [3, 1, 0.7], np.linspace(0, 5, 16)),
    "peak": (sc.Model("a*exp(-(x - m)^2/(2*s^2)) + c"), [5, 1, 2.4, 0.6], np.linspace(0, 5, 40)),
    "saturation": (sc.Model("V*x/(K + x)"), [1.5, 4], np.geomspace(0.1, 20, 12)),
    "dose": (sc.Model("c + (d - c)/(1 + (e/x)^h)"), [1, 9, 2, 1.3], np.geomspace(0.01, 300, 20)),
    "line": (sc.Model("a + b*x"), [1, 2], np.arange(5.0)),
    "two peaks": (
        sc.Model("a/(1 + (x - m)^2/s^2) + b/(1 + (x - n)^2/t^2)"),
        [4, 3, 2, 6, 1, 1],
        np.linspace(0, 9, 50),
    ),
    "network": (sc.MLP([1, 1, 1], "tanh"), [1, 2, 0.5, 1], np.linspace(-3, 3, 30)),
}


def curves(name, count, noise=0.03):
    model, centre, x = CURVES[name]
    rng = np.random.default_rng(0)
    truths = centre * rng.uniform(0.85, 1.15, (count, len(centre)))
    return (
        model,
        x,
        np.array([model(x, t) for t in truths]) + noise * rng.normal(size=(count, len(x))),
        centre,
    )


def assert_same(fits, index, fit, rel=1e-8):
    assert fits.stop[index] == fit.stop == fits[index].stop
    assert fits.theta[index] == pytest.approx(fit.theta, rel=rel)
    assert fits.stderr[index] == pytest.approx(fit.stderr, rel=10 * rel)
    assert fits.loss[index] == pytest.approx(fit.loss, rel=rel)


@pytest.mark.parametrize("name", CURVES)
@pytest.mark.parametrize("count", [1, 7, 600])
def test_each_set_gets_what_fit_gives(name, count):
    model, x, ys, start = curves(name, count)
    fits = sc.fit_many(model, x, ys, start)
    assert len(fits) == count and (fits.stop == "converged").all()
    for i in range(0, count, 40):
        assert_same(fits, i, sc.fit(sc.Problem(model, x, ys[i]), start), rel=1e-10)


@pytest.mark.parametrize("name", CURVES)
def test_with_no_start_each_set_ends_as_low_as_from_a_good_one(name):
    model, x, ys, start = curves(name, 40)
    assert sc.fit_many(model, x, ys).loss == pytest.approx(sc.fit_many(model, x, ys, start).loss)


def test_sets_share_what_the_search_learns():
    rng, model, x = (
        np.random.default_rng(0),
        sc.Model("a*exp(-(x - m)^2/s^2) + b*exp(-(x - n)^2/t^2)"),
        np.arange(99.0),
    )
    ys = model(x, [3, 2, 30, 70, 2, 3]) + 0.05 * rng.normal(size=(24, 99))
    best = sc.fit_many(model, x, ys, [3, 2, 30, 70, 2, 3]).loss * (1 + 1e-6)
    alone = [sc.fit_many(model, x, [y], restarts=6).loss[0] for y in ys]
    assert (sc.fit_many(model, x, ys, restarts=6).loss < best).sum() >= (alone < best).sum()


@pytest.mark.parametrize(
    "options",
    [
        {"sigma": 0.5},
        {"sigma": np.linspace(1, 2, 16)},
        {"weight_decay": 0.1},
        {"bounds": {"k": (None, 0.7), "c": (0.95, 2)}},
        {"loss": "log(1 + (f - y)^2)/2"},
    ],
)
@pytest.mark.parametrize("method", ["auto", "trust-exact", "trust-cg"])
def test_options_mean_what_they_mean_for_one_fit(options, method):
    model, x, ys, start = curves("decay", 6)
    fits = sc.fit_many(model, x, ys, start, method=method, **options)
    for i, y in enumerate(ys):
        assert_same(fits, i, sc.fit(sc.Problem(model, x, y, **options), start, method), rel=1e-6)


@pytest.mark.parametrize("method", ["lm", "evd3"])
def test_sets_may_differ_in_x_length_sigma_and_start(method):
    rng = np.random.default_rng(1)
    xs = [np.sort(rng.uniform(0, 5, rows)) for rows in rng.integers(8, 40, 30)]
    ys = [DECAY(x, [3, 1, 0.7]) + 0.02 * rng.normal(size=len(x)) for x in xs]
    sigmas, starts = [rng.uniform(1, 2, len(x)) for x in xs], rng.uniform(0.5, 2, (30, 3))
    for name in ("auto", method):
        fits = sc.fit_many(DECAY, xs, ys, starts, sigma=sigmas, method=name)
        for i in range(0, 30, 5):
            assert_same(
                fits, i, sc.fit(sc.Problem(DECAY, xs[i], ys[i], sigmas[i]), starts[i], name), rel=1e-6
            )


def test_several_inputs_shared_or_per_set():
    rng, model = np.random.default_rng(2), sc.Model("a*exp(-k*u) + b*v", inputs=["u", "v"])
    xs = rng.uniform(0, 3, (5, 20, 2))
    ys = np.array([model(x, [2, 1, 0.5]) for x in xs]) + 0.01 * rng.normal(size=(5, 20))
    for x in (xs, list(xs), [{"v": x[:, 1], "u": x[:, 0]} for x in xs]):
        assert_same(
            sc.fit_many(model, x, ys, [1, 1, 1]), 3, sc.fit(sc.Problem(model, xs[3], ys[3]), [1, 1, 1])
        )
    for x in (xs[3], {"v": xs[3, :, 1], "u": xs[3, :, 0]}):
        assert_same(
            sc.fit_many(model, x, ys, [1, 1, 1]), 3, sc.fit(sc.Problem(model, xs[3], ys[3]), [1, 1, 1])
        )


def test_containers_and_starts_as_people_have_them():
    pandas = pytest.importorskip("pandas")
    model, x, ys, start = curves("decay", 4)
    expected, named = sc.fit_many(model, x, ys, start).theta, dict(zip("ack", start, strict=True))
    for arguments in [
        (x.tolist(), ys.tolist(), named),
        (x[:, None], pandas.DataFrame(ys, index=list("wxyz")), {"k": 1}),
        (pandas.Series(x), [pandas.Series(y) for y in ys], [named] * 4),
        (np.tile(x, (4, 1)), ys, {"a": 1, "c": [1, 2, 3, 4], "k": np.ones(4)}),
        (pandas.DataFrame({"x": x}), [[Fraction(v) for v in y] for y in ys], pandas.DataFrame([named] * 4)),
    ]:
        assert sc.fit_many(model, *arguments).theta == pytest.approx(expected, rel=1e-9)
    singles = ys.astype(np.float32)
    assert_same(
        sc.fit_many(model, x, singles, start), 2, sc.fit(sc.Problem(model, x, singles[2]), start), 1e-11
    )


@pytest.mark.parametrize(
    ("part", "value", "cause"),
    [
        ("ys", [np.nan] * 16, r"y\[0\]"),
        ("ys", [1.0] * 15, "one value per row"),
        ("ys", [], "one value per row"),
        ("ys", None, "y must have shape"),
        ("ys", ["2024-03-01"] * 16, "date"),
        ("ys", np.ma.masked_equal(np.arange(16.0), 3), "masked"),
        ("ys", [1e200] * 16, "overflows"),
        ("x", [np.inf] * 16, r"x\[0\]"),
        ("sigma", [0.0] * 16, "positive"),
        ("start", [1, 1, -900], "not finite at the start"),
        ("start", [1, 1, np.nan], "nan"),
        ("start", [1, 1], "length 3"),
    ],
)
@pytest.mark.parametrize("place", [0, 2])
def test_a_bad_set_is_reported_and_spoils_no_other(part, value, cause, place):
    model, x, ys, start = curves("decay", 5)
    arguments = {"x": [x] * 5, "ys": list(ys), "start": [start] * 5, "sigma": [np.ones(16)] * 5}
    clean = sc.fit_many(model, **arguments)
    arguments[part][place] = value
    fits, others = sc.fit_many(model, **arguments), np.arange(5) != place
    assert fits.stop[place] == "invalid" and np.isnan([*fits.theta[place], *fits[place].stderr]).all()
    assert fits.theta[others] == pytest.approx(clean.theta[others], rel=1e-12)
    assert f"set {place}, invalid" in str(fits) and "invalid" in str(fits[place])
    with pytest.raises(sc.InputError, match=cause):
        raise sc.InputError(fits[place].message)


def test_bad_sets_in_front_do_not_hide_the_shape_of_the_rest():
    model, x, ys, start = curves("decay", 2)
    for arguments in [
        (x, [None] * 20 + list(ys)),
        (x[:, None], [None, *ys]),
        ([None] * 20 + [x, x], [ys[0]] * 21 + [ys[1]]),
        ([x[:1], x], ys),
    ]:
        fits = sc.fit_many(model, *arguments, start)
        assert fits.stop[0] == "invalid"
        assert_same(fits, -1, sc.fit(sc.Problem(model, x, ys[1]), start))


def test_a_frame_that_names_the_input_is_shared_even_if_it_has_the_shape_of_ys():
    pandas = pytest.importorskip("pandas")
    model, (_, x, ys, start) = sc.Model("a*exp(-k*x) + c", inputs=["x"]), curves("decay", 16)
    frame = pandas.DataFrame({"x": x} | {f"other{i}": x + i for i in range(15)})
    assert_same(sc.fit_many(model, frame, ys, start), 1, sc.fit(sc.Problem(model, x, ys[1]), start))


def test_sigma_may_be_anything_that_a_problem_takes():
    model, x, ys, start = curves("decay", 3)
    column = np.linspace(1, 2, 16)[:, None]
    for sigma, each in [(column, [column] * 3), ([0.5, None, column], [0.5, None, column])]:
        fits = sc.fit_many(model, x, ys, start, sigma=sigma)
        for i in range(3):
            assert_same(fits, i, sc.fit(sc.Problem(model, x, ys[i], each[i]), start))


def test_starts_by_column_may_be_partial_within_bounds_or_unlabelled():
    pandas = pytest.importorskip("pandas")
    model, x, ys, start = curves("decay", 3)
    expected = sc.fit_many(model, x, ys, start).theta
    fits = sc.fit_many(model, x, ys, {"k": [1, 9, 0.5]}, bounds={"k": (0.1, 2)})
    assert fits.theta[::2] == pytest.approx(expected[::2]) and "outside its bounds" in fits[1].message
    assert sc.fit_many(model, x, ys, pandas.DataFrame([start] * 3)).theta == pytest.approx(expected)


def test_each_set_has_its_own_stop():
    model, x = sc.Model("V*x/(K + x)"), np.arange(1.0, 7)
    ys = [4 * x / (2 + x) + 0.01 * np.cos(5 * x), 2 * x, 4 * x / (2 + x), 0 * x]
    fits = sc.fit_many(model, x, ys, [1, 1])
    assert fits.stop.tolist() == [sc.fit(sc.Problem(model, x, y), [1, 1]).stop for y in ys]
    assert fits.stop[1] == "diverging" and np.isinf(fits.stderr[1]).all()


@pytest.mark.parametrize("start", [[3, 1, 0.7], None])
def test_a_trace_is_that_of_the_sets_own_descent(start, monkeypatch):
    monkeypatch.setattr(api, "BATCH_ROWS", 160)
    model, x, ys, _ = curves("decay", 20, noise=0.2)
    rows = 10 + np.arange(20) % 7
    xs, ys = [x[:count] for count in rows], [y[:count] for y, count in zip(ys, rows, strict=True)]
    fits = sc.fit_many(model, [*xs, x], [*ys, None], start, path=True)
    for fit in fits[:-1]:
        assert len(fit.trace.loss) == fit.sweeps + 1 and fit.trace.loss[-1] == fit.loss
        assert (fit.trace.theta[[0, -1]] == [fit.start, fit.theta]).all()
    with pytest.raises(sc.InputError, match="y must have shape"):
        _ = fits[-1].trace


def test_a_set_is_a_whole_fit():
    model, x, ys, start = curves("decay", 3)
    fits = pickle.loads(pickle.dumps(sc.fit_many(model, x, ys, start)))
    fit = fits[-1]
    assert (fit.theta == fits.theta[2]).all() and fit.stderr == pytest.approx(fits.stderr[2], rel=1e-9)
    assert len(fit.trace.loss) == fit.sweeps + 1 and fits.values["k"][2] == fit.values["k"]
    assert sc.certify(fit.problem, fit.theta).verdict == "strict_minimum"


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        (([1, 2, 3], [1, 2, 3]), {}, "one data set in each row"),
        (([1, 2, 3], []), {}, "one data set in each row"),
        (([1, 2, 3], np.ones((3, 2))), {}, "x has 3 rows"),
        (([[1, 2, 3]] * 3, np.ones((2, 3))), {}, "2 data sets, but x has entries for 3"),
        (([1, 2, 3], np.ones((2, 3)), [1, 2]), {}, "length 3"),
        (([1, 2, 3], np.ones((2, 3)), {"z": [1, 2]}), {}, "names z"),
        (([1, 2, np.nan], np.ones((2, 3))), {}, r"x\[2\]"),
        (([1, 2, 3], np.ones((2, 3))), {"sigma": -1}, "positive"),
        (([1, 2, 3], np.ones((2, 3))), {"sigma": [1, 2]}, "sigma has 2 rows"),
        (([1, 2, 3], np.ones((2, 3)), np.ones((2, 2))), {}, "length 3"),
        (([1, 2, 3], np.ones((2, 3)), {"a": "abc", "k": [1, 2]}), {}, "start of a"),
        (([1, 2, 3], np.ones((2, 3)), [1, 1, 5]), {"bounds": {"k": (0, 2)}}, "outside its bounds"),
        (([1, 2, 3], {(1, 2, 3), (2, 3, 4)}), {}, "one data set in each row"),
        (([1, 2, 3], np.ones((2, 3))), {"method": "adam"}, "unknown method"),
        (([1, 2, 3], np.ones((2, 3))), {"sweeps": 1}, "unknown option"),
    ],
)
def test_what_is_wrong_for_every_set_is_refused(arguments, options, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.fit_many(DECAY, *arguments, **options)


@pytest.mark.parametrize("start", [[3, 1, 0.7], None])
def test_workers_change_no_bit(start, monkeypatch):
    monkeypatch.setattr(api, "BATCH_ROWS", 160)
    model, x, ys, _ = curves("decay", 35)
    calls, serial = [], sc.fit_many(model, x, ys, start)
    with joblib.parallel_config(backend="threading"):
        spread = sc.fit_many(model, x, ys, start, jobs=2, progress=lambda *call: calls.append(call))
    assert (spread.theta == serial.theta).all() and (spread.stderr == serial.stderr).all()
    assert len(calls) == 4 and calls[-1] == (35, 35)


def spread_run(**options):
    """Two batches, the first large enough that joblib sends it as a read-only map."""
    model, x, ys, start = curves("peak", 50)
    ys = np.tile(ys, (api.BATCH_SETS // 50 + 1, 1))
    ys[3, 0], ys[-1] = np.nan, 2 * x
    fits = sc.fit_many(model, x, ys, start, max_sweeps=30, restarts=0, **options)
    assert fits.stop[3] == "invalid" and (fits.stop[4:-1] == "converged").all()
    return fits.theta.tobytes(), fits.stderr.tobytes(), fits.stop.tolist(), fits[-1].message


def test_worker_processes_give_the_serial_results_with_a_method_that_was_registered_here(monkeypatch):
    monkeypatch.setitem(METHODS, "mine", METHODS["auto"])
    assert spread_run(jobs=2, method="mine") == spread_run(method="mine")


def test_a_dask_cluster_gives_the_serial_results():
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    cluster = distributed.LocalCluster(n_workers=1, threads_per_worker=2, **local)
    with cluster, distributed.Client(cluster) as client, joblib.parallel_config(backend="dask"):
        spread = spread_run(jobs=-1)
        assert all(client.run(lambda: "symcurv.solvers.many.api" in sys.modules).values())
    assert spread == spread_run()


def test_working_memory_does_not_grow_with_the_sets(monkeypatch):
    monkeypatch.setattr(api, "BATCH_SETS", 256)
    model, x, ys, start = curves("decay", 256)

    def working_memory(repeats):
        many = np.tile(ys, (repeats, 1))
        tracemalloc.start()
        fits = sc.fit_many(model, x, many, start)
        kept, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert len(fits) == 256 * repeats
        return peak - kept

    assert working_memory(2) * 1.1 > working_memory(40)


@pytest.mark.parametrize("formula", ["a*cos(w*x + p)", "a*sin(p + cos(w*x))/(2 + sin(w*x))"])
@pytest.mark.parametrize("size", [1e-200, 1.0, 1e8])
def test_a_large_batch_has_the_sines_of_one_point(formula, size):
    problem = sc.Problem(sc.Model(formula), np.pi * np.arange(-8, 9) / 2, np.zeros(17))
    points = np.random.default_rng(0).integers(1, 4, (200, 3)) * np.array([1, size, size])
    alone = np.array([problem.residuals(point) for point in points])
    assert np.abs(problem.evaluator(FLOAT64).residuals(points) - alone).max() < 4e-15
