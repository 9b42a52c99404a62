"""Certificates for many weights, rows and groups, with Hessians in float64 intervals and in Arb."""

import resource
import sys
from collections.abc import Iterator
from functools import partial
from math import inf
from unittest.mock import patch

import numpy as np

import symcurv as sc
from symcurv.arithmetic import FLOAT64, INTERVALS, Array, Balls
from symcurv.certificates.verify import floats_first
from symcurv.numerics.benchmarks.measuring import Row, duration, goal, race, timed, versus, within
from symcurv.numerics.benchmarks.scale import decays, noisy

CURVE = "a*exp(-k*x) + c"


def trained(sizes: list[int], rows: int, noise: float = 0.05) -> tuple[sc.Problem, Array]:
    """A tanh network at the minimum next to its teacher, whose net inputs have a deviation of about 2."""
    rng, net = np.random.default_rng(0), sc.MLP(sizes, "tanh")
    teacher, x = rng.normal(size=len(net.parameters)) * 2 / sizes[0] ** 0.5, rng.normal(size=(rows, sizes[0]))
    problem = sc.Problem(net, x, net(x, teacher) + noise * rng.normal(size=rows), weight_decay=noise**2 / 2)
    return problem, sc.fit(problem, teacher).theta


def fitted_curve(rows: int) -> tuple[sc.Problem, Array]:
    problem = noisy(CURVE, rows)
    return problem, sc.fit(problem, [1, 0, 2]).theta


def rows() -> Iterator[Row]:
    yield from _arithmetics()
    yield _against_arb("241 weights, 2,000 rows", *trained([10, 20, 1], 2000))
    yield _against_arb("401 weights, 2,000 rows", *trained([18, 20, 1], 2000))
    yield _against_arb("100,000 rows, `digits=8`", *fitted_curve(100_000), 8)
    yield Row("`certify`, 1,000,000 rows, `digits=8`", duration(_seconds(*fitted_curve(1_000_000), 8)))
    groups = decays(200)
    yield Row("`certify`, 200 groups, 401 parameters", duration(_seconds(groups, sc.fit(groups).theta)))
    yield within("`certify`, 1,999 weights, 5,000 rows", _seconds(*trained([35, 54, 1], 5000, 1e-4)), 180)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    yield Row("the peak memory of all these", f"{peak:.2f} GiB", target=goal("4 GiB", peak < 4))


def _arithmetics() -> Iterator[Row]:
    problem, theta = fitted_curve(10_000)
    ours, floats, balls = race(
        *(
            partial(numbers.run, problem.evaluator(numbers).derivatives, numbers.array(theta))
            for numbers in (INTERVALS, FLOAT64, Balls(256))
        )
    )
    yield versus(f"Hessian of `{CURVE}` in intervals, 10,000 rows", ours, "in Arb", balls)
    yield versus("the same", ours, "in float64, unproved", floats)


def _seconds(problem: sc.Problem, theta: Array, digits: int = 30) -> float:
    seconds, certificate = timed(partial(sc.certify, problem, theta, digits, timeout=None))
    assert certificate.verdict == "strict_minimum", certificate.reason
    return seconds


def _against_arb(name: str, problem: sc.Problem, theta: Array, digits: int = 30) -> Row:
    ours = _seconds(problem, theta, digits)
    with patch.object(floats_first, "LEAST_WORK", inf):
        return versus(f"`certify`, {name}", ours, "with Hessians in Arb", _seconds(problem, theta, digits))
