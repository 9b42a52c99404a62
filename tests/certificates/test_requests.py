"""Arguments, the time limit, progress, and the caller's own settings."""

import decimal
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import flint
import mpmath
import numpy as np
import pytest
import sympy

import symcurv as sc
from symcurv.theory import examples

BOWL = sc.Objective("a^2 + b^2")
MINIMUM = [1.0184912, 0.3571137]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"theta": [0]}, "length 2"),
        ({"theta": [0, float("nan")]}, "finite"),
        ({"theta": [0, sympy.Symbol("s")]}, "symbol"),
        ({"theta": [0, 1 / (sympy.sin(1) ** 2 + sympy.cos(1) ** 2 - 1)]}, "real number"),
        ({"problem": "a^2"}, "Problem or an Objective"),
        ({"problem": sc.Problem(sc.Model("a*x + b", inputs=["x"]), [1], [sympy.Symbol("t")])}, "symbol"),
        ({"digits": 0}, "digits"),
        ({"digits": 10**6}, "digits"),
        ({"timeout": -1}, "timeout"),
        ({"timeout": float("nan")}, "timeout"),
        ({"progress": True}, "progress"),
        ({"family": ["s", "s"]}, "family"),
        ({"family": (["s"], {"s": 0})}, "2 formulas"),
        ({"family": (["s", "t"], {"s": 0})}, "s, t"),
        ({"family": (["0", "0"], {})}, "has none"),
        ({"family": (["s", "s"], {"s": sympy.Symbol("t")})}, "numbers"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.certify(**{"problem": BOWL, "theta": [0, 0]} | arguments)


@pytest.mark.parametrize("digits", [1, 2000])
def test_the_ends_of_the_range_of_digits(certified, digits):
    certificate = certified(examples.example_2(), MINIMUM, digits=digits)
    assert certificate.verdict == "strict_minimum"
    assert certificate.radius < mpmath.mpf(10) ** -digits


def test_a_theta_that_takes_many_bits_to_evaluate(certified):
    assert certified("(a - 1)^2", ["sqrt(log(1 + 1e-100))"]).verdict == "not_stationary"


def never_returns(stage):
    while True:
        pass


def test_the_time_limit_stops_work_in_any_thread():
    def run():
        return sc.certify(BOWL, [0, 0], timeout=0.05, progress=never_returns)

    threads, precision = threading.active_count(), flint.ctx.prec
    with ThreadPoolExecutor(1) as pool:
        certificates = [pool.submit(run).result(), run()]
    assert all(c.verdict == "undecided" and "time limit" in c.reason for c in certificates)
    assert not sc.check(certificates[0].to_json())
    assert (threading.active_count(), flint.ctx.prec) == (threads, precision)


def test_progress_names_each_stage():
    stages = []
    sc.certify(examples.example_2(), MINIMUM, timeout=None, progress=stages.append)
    assert stages[:2] == ["evaluating at theta", "Newton step 1"]
    assert stages[-1] == "verifying"


@pytest.mark.parametrize(
    ("problem", "theta"), [(examples.example_2(), MINIMUM), (sc.Objective("a^4 + b^4"), [0, 0])]
)
def test_a_callers_settings_change_nothing_and_are_kept(problem, theta):
    expected = sc.certify(problem, theta)
    with mpmath.workprec(8), flint.ctx.workprec(8), np.errstate(all="raise"), decimal.localcontext(prec=2):
        certificate = sc.certify(problem, theta)
        assert certificate.to_json() == expected.to_json()
        assert sc.check(certificate.to_json())
        assert (mpmath.mp.prec, flint.ctx.prec, np.geterr()["under"]) == (8, 8, "raise")
    assert certificate == expected


def test_certificates_pickle():
    certificate = sc.certify(examples.example_2(), MINIMUM)
    assert pickle.loads(pickle.dumps(certificate)).to_json() == certificate.to_json()
