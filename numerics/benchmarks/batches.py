"""Many small fits: `fit_many` against a loop over SciPy's `leastsq`, with standard errors on both sides."""

import tracemalloc
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import sympy
from scipy.optimize import leastsq

import symcurv as sc
from symcurv.arithmetic import Array
from symcurv.expressions import plain
from symcurv.numerics.benchmarks.cases import lambdified
from symcurv.numerics.benchmarks.measuring import Row, duration, goal, race, timed, versus

SETS, SEED = 5_000, 8100
# A formula, the middle of its parameters' ranges, which is the start, and the range of x.
CURVES = {
    "Gaussian peak": ("a*exp(-(x - m)^2/(2*s^2)) + c", [5, 1, 2.4, 0.6], (0, 5)),
    "decay": ("a*exp(-k*x) + c", [3, 1, 0.7], (0, 5)),
    "Lorentzian peak": ("a/(1 + (x - m)^2/w^2) + b*x + c", [4, 0.2, 1, 3, 0.9], (0, 6)),
    "logistic growth": ("a/(1 + exp(-k*(x - m)))", [8, 1.5, 4], (0, 8)),
    "Michaelis-Menten": ("V*x/(K + x)", [1.5, 4], (0.1, 10)),
    "damped wave": ("a*exp(-k*x)*cos(w*x)", [3, 0.4, 2], (0, 4)),
}
DOSE_RESPONSE = sc.Model("bottom + (top - bottom)/(1 + (ec50/x)^h)")


def rows() -> Iterator[Row]:
    for name in CURVES:
        for count in (16, 32, 64):
            yield _against_a_loop(name, [count] * SETS, f"{count} rows")
    lengths = np.random.default_rng(SEED).integers(16, 65, SETS).tolist()
    yield _against_a_loop("Gaussian peak", lengths, "16 to 64 rows, each with its own x")
    yield from _no_start()
    yield _memory()


def _curves(name: str, lengths: list[int]) -> tuple[sc.Model, Any, Any, Array]:
    """Parameters within 20% of the start, and noise of 2% of the largest value."""
    (formula, start, span), rng = CURVES[name], np.random.default_rng(SEED)
    model, xs = sc.Model(formula), [np.linspace(span[0], span[1], count) for count in lengths]
    ys = [model(x, rng.uniform(0.8, 1.2, len(model.parameters)) * np.array(start)) for x in xs]
    ys = [y + 0.02 * np.abs(y).max() * rng.normal(size=len(y)) for y in ys]
    is_even = len(set(lengths)) == 1
    return model, xs[0] if is_even else xs, np.array(ys) if is_even else ys, np.array(start, float)


def _against_a_loop(name: str, lengths: list[int], shape: str) -> Row:
    model, x, ys, start = _curves(name, lengths)
    f = plain(model.expression)
    value, slopes = (lambdified(model, e) for e in (f, [f.diff(p) for p in sympy.symbols(model.parameters)]))

    def jacobian(theta: Array, x: Array, y: Array) -> Array:
        columns = np.empty((len(theta), len(y)))
        for column, slope in zip(columns, slopes(theta, x), strict=True):
            column[:] = slope
        return columns

    def one(x: Array, y: Array) -> Array:
        theta, inverse, found, *_ = leastsq(
            lambda theta, x, y: value(theta, x) - y, start, (x, y), jacobian, full_output=True, col_deriv=True
        )
        variance = found["fvec"].dot(found["fvec"]) / (len(y) - len(theta))
        return np.array([theta, np.sqrt(inverse.diagonal() * variance)])

    def loop() -> Array:
        return np.array([*map(one, x if isinstance(x, list) else [x] * len(ys), ys)])

    ours = partial(sc.fit_many, model, x, ys, start)
    fits, theirs = ours(), loop()
    agree = (np.abs(fits.theta - theirs[:, 0]) < 0.01 * fits.stderr).all(axis=1).sum()
    mine, other = race(ours, loop, rounds=2)
    work = f"{name}, {shape}, per fit" + (f" ({SETS - agree} end apart)" if agree < SETS else "")
    return versus(work, mine / SETS, "a loop over `leastsq`", other / SETS, 8)


def dose_responses(count: int, seed: int = SEED) -> tuple[Array, Array, Array]:
    """Twelve doses, half-effects over three decades, rising or falling curves, and noise of 3%."""
    rng, x = np.random.default_rng(seed), np.geomspace(1e-9, 1e-3, 12)
    ends = rng.permuted(rng.uniform([0, 80], [15, 110], (count, 2)), axis=1)
    truths = np.c_[ends[:, 0], 10 ** rng.uniform(-7.5, -4.5, count), rng.uniform(0.6, 1.8, count), ends[:, 1]]
    return x, np.array([DOSE_RESPONSE(x, t) for t in truths]) + 3 * rng.normal(size=(count, len(x))), truths


def _no_start() -> Iterator[Row]:
    x, ys, truths = dose_responses(1_000)
    best = sc.fit_many(DOSE_RESPONSE, x, ys, truths).loss * (1 + 1e-4)
    seconds, fits = timed(partial(sc.fit_many, DOSE_RESPONSE, x, ys))
    alone = timed(lambda: [sc.fit(sc.Problem(DOSE_RESPONSE, x, y)) for y in ys[:100]])[0] / 100
    found = f"{(fits.loss < best).sum():,} as low as from the truth"
    work = f"1,000 dose-response curves with no start, per fit ({found})"
    yield versus(work, seconds / len(ys), "our `fit` in a loop", alone)


def _memory() -> Row:
    """The peak, less what the results keep."""
    model, x, ys, start = _curves("decay", [16] * SETS)
    sizes, seconds = [], 0.0
    for repeats in (2, 200):
        many = np.tile(ys, (repeats, 1))
        tracemalloc.start()
        seconds, fits = timed(partial(sc.fit_many, model, x, many, start))
        kept, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        sizes.append((peak - kept) / 2**20)
    work = f"working memory on {len(fits):,} sets, which take {duration(seconds)} while it is traced"
    target = goal("no more", sizes[1] < 1.1 * sizes[0])
    return Row(work, f"{sizes[1]:.1f} MiB", f"on {2 * SETS:,} sets", f"{sizes[0]:.1f} MiB", target=target)
