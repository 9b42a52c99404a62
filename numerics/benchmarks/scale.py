"""Many rows, many groups, and many weights."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import symcurv as sc
from symcurv.numerics.benchmarks import cases
from symcurv.numerics.benchmarks.measuring import Row, duration, goal, race, timed, versus

FORMULAS = {
    "a*exp(-k*x) + c": ([3, 1, 0.7], [1, 0, 2]),
    "a*exp(-(x - m)^2/w^2) + b*x + c": ([3, 0.2, 1, 2.5, 0.6], [1, 0, 0, 2, 1]),
    "a*x^b/(K^b + x^b)": ([1.5, 4, 2], [1, 1, 1]),
}
GROUPED = "y ~ a[g]*exp(-k[g]*x) + c"


def rows() -> Iterator[Row]:
    yield from _many_rows()
    yield from _many_groups()
    yield from _many_weights()


def noisy(formula: str, count: int) -> sc.Problem:
    rng, model = np.random.default_rng(0), sc.Model(formula)
    x = rng.uniform(0, 5, count)
    return sc.Problem(model, x, model(x, FORMULAS[formula][0]) + 0.1 * rng.normal(size=count))


def _peak_mib(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def _many_rows() -> Iterator[Row]:
    for formula, (_, start) in FORMULAS.items():
        problem, point = noisy(formula, 1_000_000), np.array(start, float)
        peer = cases.Peer.of_formula(problem)
        ours, *theirs = race(
            partial(sc.fit, problem, point),
            *(partial(peer.solve, point, m, 1e-8) for m in ("lm", "trf")),
            rounds=1,
        )
        yield versus(
            f"fit `{formula}`, 1,000,000 rows", ours, "the quicker of `lm` and `trf`", min(theirs), 2
        )
    formula = next(iter(FORMULAS))
    small, large = (
        partial(noisy(formula, count).hessian, FORMULAS[formula][0]) for count in (100_000, 1_000_000)
    )
    fewer, more = race(small, large)
    yield versus("Hessian, 1,000,000 rows", more, "ten times 100,000 rows", 10 * fewer)
    peaks = [f"{_peak_mib(work):.2f} MiB" for work in (large, small)]
    yield Row("its working memory", peaks[0], "on 100,000 rows", peaks[1])


def decays(groups: int) -> sc.Problem:
    rng, x, g = np.random.default_rng(0), np.tile(np.linspace(0, 5, 20), groups), np.arange(groups).repeat(20)
    a, k = rng.uniform(1, 5, groups), rng.uniform(0.5, 2, groups)
    y = a[g] * np.exp(-k[g] * x) + 1 + 0.05 * rng.normal(size=len(x))
    return sc.Problem.from_formula(GROUPED, {"x": x, "y": y, "g": g})


def _errors_of(problem: sc.Problem) -> object:
    return sc.fit(problem).stderr


def _many_groups() -> Iterator[Row]:
    one, *others = race(*(partial(_errors_of, decays(groups)) for groups in (1, 20, 200)))
    yield Row(f"fit `{GROUPED}` with no start, and its errors: 1 group of 20 rows", duration(one))
    for groups, seconds in zip((20, 200), others, strict=True):
        yield versus(f"the same, {groups} groups", seconds, f"{groups} times one group", groups * one, 1)


def _many_weights() -> Iterator[Row]:
    problem, teacher = cases.taught([100, 200, 150, 1], 2000)
    start = np.random.default_rng(1).normal(size=len(teacher)) / 12
    for method in ("auto", "trust-cg", "trust-lanczos", "trust-eigen"):
        train = partial(sc.fit, problem, start, method, max_sweeps=15)
        (seconds, fit), peak = timed(train), _peak_mib(train)
        work = (
            f"`{method}`, {len(start):,} weights, 15 sweeps: E from {fit.trace.loss[0]:.0e} to {fit.loss:.0e}"
        )
        yield Row(work, f"{duration(seconds)}, {peak:.0f} MiB", target=goal("1 GiB", peak < 1024))
