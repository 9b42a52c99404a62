"""FLINT's and mpmath's precision is global, yet no thread's work changes another's."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import flint
import joblib
import mpmath
import numpy as np
import pytest
import sympy

import symcurv as sc
from symcurv.arithmetic import Balls, Precise

x = sympy.Symbol("x")


@pytest.fixture(autouse=True)
def switching_often():
    before, precisions = sys.getswitchinterval(), (flint.ctx.prec, mpmath.mp.prec)
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(before)
    assert (flint.ctx.prec, mpmath.mp.prec) == precisions


def test_threads_get_the_results_that_they_would_get_alone():
    problem = sc.Problem(sc.Model("a*exp(-k*x/3)"), range(30), np.linspace(2, 1, 30))
    jobs = [
        lambda: problem.precise(5).loss([1, 1])._mpf_,
        lambda: problem.precise(200).loss([1, 1])._mpf_,
        lambda: problem.balls(5).loss([1, 1]).rad().man_exp(),
        lambda: problem.balls(200).loss([1, 1]).rad().man_exp(),
        lambda: sc.hessian_spectrum(problem, [1, 1], digits=60).radii,
        lambda: sc.spectrum([[1, "sqrt(2)"], ["sqrt(2)", "log(9)"]], digits=3).radii,
    ]
    alone = [job() for job in jobs]
    with ThreadPoolExecutor(len(jobs)) as pool:
        assert list(pool.map(lambda job: job(), jobs * 10)) == alone * 10


def test_many_starts_on_threads():
    years = np.arange(2000, 2012)
    problem = sc.Problem(sc.Model("a + b*x + c*x^2 + d*x^3"), years, np.sin(years))
    starts = np.random.default_rng(0).normal(size=(8, 4))
    with joblib.parallel_config("threading"):
        fits = sc.multistart(problem, starts, jobs=4)
    assert [fit.loss for fit in fits] == [fit.loss for fit in sc.multistart(problem, starts, jobs=1)]


@pytest.mark.parametrize(
    ("arithmetic", "work"),
    [
        (Balls(64), lambda: sc.prove(x**2 + 1 > x, timeout=1).status == "proved"),
        (Precise(9), lambda: sc.certify(sc.Objective("a^2"), [0], timeout=1).verdict == "strict_minimum"),
    ],
)
def test_a_time_limit_starts_after_the_wait_for_another_thread(arithmetic, work):
    assert work()  # so that loading takes none of the time
    with ThreadPoolExecutor(1) as pool:
        with arithmetic.working():
            waiting = pool.submit(work)
            threading.Event().wait(1.6)
            assert not waiting.done()
        assert waiting.result()
