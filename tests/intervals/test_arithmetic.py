"""Intervals as an arithmetic: exact data, the two readings of a domain, and what they refuse."""

import math
import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import arb

import symcurv as sc
from symcurv.arithmetic import INTERVALS, RANGES, Balls, Numbers, intervals
from symcurv.expressions import exact
from symcurv.intervals import Interval, rounding

INF, NAN = math.inf, math.nan
BINARY = [0, 3, -7.0, 0.375, 2.0**52, "12.5", "-0.0", "1e3", "0.50000000000000000000", Fraction(3, 8), "1/4"]
OTHERS = [0.1, 2.0**-30, 1e23, 2.0**60, 5e-324, 1.7976931348623157e308, 123456789012.0009765625, 2**53 + 1]
OTHERS += ["0.1", "1.00000000000000000001", "1e-400", "-1e-400", "1e400", "9007199254740991.1", 10**400]
OTHERS += [Fraction(1, 3), "1/3", Decimal("0.3"), sympy.Rational(1, 10**500), np.float32(0.1)]


def ends(u):
    return float(u.lo), float(u.hi)


@pytest.mark.parametrize("value", BINARY + OTHERS, ids=lambda value: str(value)[:24])
def test_a_number_is_enclosed_and_is_a_point_only_if_binary(value):
    truth = Fraction(exact(value).p, exact(value).q)
    for found in (INTERVALS.number(value), INTERVALS.array(Numbers(np.array([value])))[0]):
        lo, hi = ends(found)
        assert lo <= truth <= hi
        assert lo == hi or not any(value is binary for binary in BINARY)
        assert hi - lo <= 2e-15 * abs(lo) + 1e-300 or hi == INF


def test_random_floats_are_enclosed_as_their_shortest_decimals():
    rng = np.random.default_rng(0)
    values = np.rint(2 ** rng.uniform(0, 56, 3000)) / 2.0 ** rng.integers(0, 14, 3000)
    values = np.concatenate([values, -(2 ** rng.uniform(-1074, 1024, 3000))])
    found = INTERVALS.array(values)
    assert all(
        lo <= Fraction(repr(x)) <= hi for lo, x, hi in np.array([found.lo, values, found.hi]).T.tolist()
    )


def test_constants_and_computed_columns_are_enclosed():
    logs = INTERVALS.array(Numbers.computed("log(y)/3 + pi", {"y": Numbers(["0.1", "7"])}))
    with Balls(200).working():
        truth = [arb(y).log() / 3 + arb.pi() for y in ("0.1", "7")]
        assert all(map(arb.contains, logs.balls(), truth)) and (logs.rad < 1e-14).all()
        assert INTERVALS.number("log(3)/2").balls().item().contains(arb(3).log() / 2)


@pytest.mark.parametrize(
    ("formula", "box", "is_smooth", "values"),
    [
        ("logistic(7*a)", (-10, 10), True, (math.exp(-70), 1)),
        ("a^2 + a^4", (-1, 2), True, (0, 20)),
        ("a^3", (-1, 2), True, (-1, 8)),
        ("1/(1 + a^2)", (-1e200, 1e200), True, (0, 1)),
        ("exp(exp(a))", (800, 900), True, (rounding.LARGEST, INF)),
        ("sqrt(a)", (-1, 4), False, (0, 2)),
        ("sqrt(a)", (0, 4), False, (0, 2)),
        ("sqrt(a)", (-4, -1), False, (NAN, NAN)),
        ("a^1.5", (-4, 0), False, (0, 0)),
        ("log(a)", (-1, 1), False, (-INF, 0)),
        ("log(a)", (-1, 0), False, (NAN, NAN)),
        ("1/a", (0, 2), False, (0.5, INF)),
        ("1/a", (-1, 2), False, (-INF, INF)),
        ("1/a", (0, 0), False, (NAN, NAN)),
        ("exp(-1/a^2)", (-1, 1), False, (0, math.exp(-1))),
        ("atan(tan(a))", (1, 2), False, (-math.pi / 2, math.pi / 2)),
        ("a + log(a) - log(a)", (-2, -1), False, (NAN, NAN)),
    ],
)
def test_the_two_readings_of_a_domain(formula, box, is_smooth, values):
    objective, theta = sc.Objective(formula), Interval([box[0]], [box[1]])
    strict, loose = (objective.evaluator(numbers).loss(theta) for numbers in (INTERVALS, RANGES))
    assert ends(loose) == pytest.approx(values, rel=1e-13, abs=1e-300, nan_ok=True)
    assert ends(strict) == ends(loose) if is_smooth else strict.is_nan


@pytest.mark.parametrize(
    ("formula", "theta"), [("a*x^b", [2, 1.5]), ("a^x + b", [-2, 1]), ("(a*x)^b", [1, 2])]
)
def test_zeros_and_whole_numbers_in_the_data_stay_exact(formula, theta):
    problem = sc.Problem(sc.Model(formula), [0, 1, 2, 3], [0, 1, 3, 4])
    hessian = problem.evaluator(INTERVALS).hessian(INTERVALS.array(theta))
    assert hessian.is_finite.all() and hessian.mid == pytest.approx(problem.hessian(theta))


def test_one_array_for_two_symbols_is_two_unknowns():
    (a, b), box = sympy.symbols("a b"), Interval([-1], [1])
    assert INTERVALS.compile([a, b], [a * b, a * a])(box, box).lo.ravel() == pytest.approx([-1, 0])


def test_a_matrix_product_keeps_an_empty_factor_beside_zeros():
    left = Interval.point(np.ones((3, 5)))
    left[0, 0], left[1, 0] = NAN, Interval(0, INF)
    product = left @ np.zeros((5, 2))
    assert product.is_nan.tolist() == [[True] * 2, [False] * 2, [False] * 2]
    assert (product[1:].lo <= 0).all() and (product[1:].hi >= 0).all() and product[2].is_finite.all()


def test_sets_and_comparisons():
    u = Interval([0, 2, 1, NAN], [1, 3, 1, NAN])
    assert (u & Interval(0.5, 1.5)).is_nan.tolist() == [False, True, False, True]
    assert u.hull(2).lo.tolist() == [0, 2, 1, 2]
    answers = np.array([u > 1, u >= 1, u == 1, u != 1], int)
    assert answers.tolist() == [[0, 1, 0, 0], [0, 1, 1, 0], [0, 0, 1, 0], [0, 1, 0, 0]]


def test_the_ends_of_a_point_are_separate_arrays():
    values = np.zeros(2)
    for u in (Interval.point(values), Interval(values, values)):
        u += Interval(-1, 1)
        assert (u.lo <= -1).all() and (u.hi >= 1).all()


@pytest.mark.parametrize(
    "misuse",
    [
        np.exp,
        np.asarray,
        np.linalg.inv,
        bool,
        lambda u: np.einsum("ii", u),
        lambda u: u**0.5,
        lambda u: u + (2**53 + 1),
        lambda u: u * Fraction(1, 3),
        lambda u: np.add(np.ones(2), u, out=np.ones((2, 2))),
    ],
)
def test_what_would_not_be_rounded_outward_is_refused(misuse):
    with pytest.raises(TypeError):
        misuse(Interval.point(np.eye(2)))


def test_it_ignores_the_callers_numpy_settings_and_survives_pickling():
    with np.errstate(all="raise"):
        tiny = pickle.loads(pickle.dumps(Interval(1e-200, 1e200)))
        assert ends(RANGES.functions["exp"](-(tiny * tiny))) == pytest.approx((0, 1))
    assert pickle.loads(pickle.dumps([INTERVALS, RANGES])) == [INTERVALS, RANGES]


def test_a_process_that_flushes_subnormals_is_noticed():
    torch = pytest.importorskip("torch")
    assert rounding.follows_ieee()
    try:
        if torch.set_flush_denormal(True):
            assert not rounding.follows_ieee()
    finally:
        torch.set_flush_denormal(False)


def test_it_then_refuses_to_work(monkeypatch):
    monkeypatch.setattr(intervals, "follows_ieee", lambda: False)
    with pytest.raises(sc.InputError, match="IEEE 754"):
        sc.Objective("a^2").evaluator(INTERVALS)
