"""Small fits that common tools get wrong, under default settings."""

import numpy as np
import pytest
from numpy import log

import symcurv as sc

YEARS = np.arange(2000, 2006)
STEPS = np.arange(6.0)


def fitted(formula, x, y, start):
    problem = sc.Problem(sc.Model(formula), x, y)
    fit = sc.fit(problem, start)
    return fit, sc.certify(problem, fit.theta).verdict


# Each case is a formula, x, y, a start, and the solutions; parameters are in natural order.
STRICT = {
    "start on a saddle": (
        ("v*tanh(w*x)", [-2, -1, 1, 2], [-1.6, -1, 1, 1.6], [0, 0]),
        [[2, log(3) / 2], [-2, -log(3) / 2]],
    ),
    "peak far from the start": (
        ("a*exp(-(x - m)^2/w^2)", range(98, 103), [1, 8, 16, 8, 1], [1, 1, 1]),
        [[16, 100, log(2) ** -0.5]],
    ),
    "tiny units": (("a*exp(-k*x)", range(4), [8e-12, 4e-12, 2e-12, 1e-12], [5e-12, 0.3]), [[8e-12, log(2)]]),
    "merged exponentials": (
        ("a*exp(-k*x) + b*exp(-m*x)", STEPS, [8, 2.5, 0.95, 0.415, 0.1955, 0.09535], [1, 1, 1, 1]),
        [[3, 5, log(2), log(5)], [5, 3, log(5), log(2)]],
    ),
    "power at zero": (("a*x^b", [0, 1, 4, 9], [0, 2, 16, 54], [1, 1]), [[2, 1.5]]),
    "overflow on the way to a finite value": (
        ("a/(1 + exp(-k*(x - m)))", [0, 999, 1000, 1001, 2000], range(5), [3.5, 1, 999.5]),
        [[4, log(3), 1000]],
    ),
    "names that SymPy reserves": (("A*exp(-E/x)", [1, 2, 4], [1, 4, 8], [10, 2]), [[16, log(16)]]),
    "minimum with a zero Hessian": (("a^2*x", [1, 2, 3], [1, 1, -1], [0]), [[0]]),
    "condition number 4e38": (
        ("a + b*x + c*x^2 + d*x^3", YEARS, STEPS**3, [1, 1, 1, 1]),
        [[-8e9, 12e6, -6000, 1]],
    ),
    "no start, where a poor one overflows": (
        ("a*exp(k*x)", [0, 100, 200, 300], [1, 2, 4, 8], None),
        [[1, log(2) / 100]],
    ),
}


@pytest.mark.parametrize(("case", "solutions"), STRICT.values(), ids=STRICT)
def test_the_fit_is_the_known_strict_minimum(case, solutions):
    fit, verdict = fitted(*case)
    assert (fit.stop, verdict) == ("converged", "strict_minimum")
    assert any(fit.theta == pytest.approx(solution, rel=1e-11, abs=0) for solution in solutions)


def test_redundant_parameters():
    fit, verdict = fitted("a*b*x", [1, 2, 3, 4], [2.1, 3.9, 6.2, 7.8], [1, 1])
    assert (fit.stop, verdict) == ("converged", "nonstrict_minimum")
    assert (fit.theta.prod(), 2 * fit.loss) == pytest.approx((1.99, 0.097))
    assert np.isinf(fit.stderr).all() and "a and b: they trade off" in fit.message


def test_no_finite_minimiser():
    fit, verdict = fitted("V*x/(K + x)", [1, 2, 3, 4], [2, 4, 6, 8], {"V": 10, "K": 5})
    assert fit.stop == "diverging" and "K and V grow together" in fit.message
    assert verdict in ("undecided", "not_stationary")


def test_a_jump_is_refused():
    with pytest.raises(sc.InputError, match="not smooth"):
        fitted("sign(x - c)", [-1, 0, 1], [1, -1, 1], [0.4])


def test_an_overflow_at_the_start_names_the_row():
    with pytest.raises(sc.InputError, match=r"overflows.*row 3 \(from 0\)"):
        fitted("a*exp(k*x)", [0, 100, 200, 300], [1, 2, 4, 8], [1, 3])
