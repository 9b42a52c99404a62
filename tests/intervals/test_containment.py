"""Every operation's interval contains Arb's value at points inside its operands, and is tight.

SYMCURV_SAMPLES sets how many intervals each test draws.
"""

import math
import operator
import os
from fractions import Fraction

import numpy as np
import pytest
from flint import arb

from symcurv.arithmetic import INTERVALS, RANGES, Balls
from symcurv.expressions.table import OPERATIONS, SPECIAL
from symcurv.intervals import Interval, kernels
from symcurv.intervals.rounding import FLOOR, LARGEST, U

SAMPLES = int(os.environ.get("SYMCURV_SAMPLES", "1500"))
BALLS = Balls(256)
LANDMARKS = [0, 5e-324, 2.0**-1022, FLOOR, 0.5**0.5, 0.5, 1, 2, 3, 20, 26.375, 27.3, 2.0**53, LARGEST]
LANDMARKS += [700, 708.4, math.log(LARGEST), 710, 710.4758600739439, 745.2, LARGEST**0.5, 2.0**-537]
BINARY = {"power": 2, "row_power": 3, "parity": 2, "zero_power": 2, "maximum": 2, "step": 2}
ELEMENTARY = [name for name in OPERATIONS if name not in SPECIAL]  # the others are tested with their values


@np.errstate(all="ignore")
def floats(rng, count=SAMPLES):
    """Of every size, and crowded around whatever a kernel treats specially."""
    quarters = np.rint(2 ** rng.uniform(0, 60, count) * rng.random(count) ** 30)
    kinds = [
        2 ** rng.uniform(-1074, 1024, count),
        2 ** rng.uniform(-1074, -990, count),
        2 ** rng.uniform(-60, 11, count),
        rng.uniform(0, 3, count),
        rng.uniform(0, 30, count),
        rng.uniform(0, 760, count),
        quarters * (math.pi / 2),
        rng.integers(0, 4096, count) / 2.0 ** rng.integers(0, 14, count),  # nodes, and halfway between them
        rng.choice(LANDMARKS, count),
    ]
    chosen = np.choose(rng.integers(len(kinds), size=count), kinds)
    nudged = chosen + np.spacing(np.minimum(chosen, 1e308)) * rng.integers(-3, 4, count)
    return np.clip(np.where(rng.random(count) < 0.6, chosen, nudged), 0, LARGEST) * rng.choice([-1, 1], count)


@np.errstate(all="ignore")
def intervals(rng, count=SAMPLES):
    """Points, and thin, wide and unbounded intervals."""
    one = floats(rng, count)
    others = [one, one * (1 + 2 ** rng.uniform(-53, 0, count)), one + rng.uniform(0, 7, count)]
    others += [floats(rng, count), rng.choice([-math.inf, 0, math.inf], count)]
    other = np.choose(rng.choice(5, count, p=[0.3, 0.25, 0.15, 0.2, 0.1]), others)
    return Interval(np.minimum(one, other), np.maximum(one, other))


@np.errstate(all="ignore")
def points_in(rng, u):
    lo, hi = np.maximum(u.lo, -LARGEST), np.minimum(u.hi, LARGEST)
    share = rng.random(u.shape)
    between = lo * share + hi * (1 - share)
    kinds = [lo, hi, between, 0 * lo, np.rint(between), np.rint(between / (math.pi / 2)) * (math.pi / 2)]
    return np.clip(np.nan_to_num(np.choose(rng.integers(len(kinds), size=u.shape), kinds)), lo, hi)


def in_small_arrays(operation, operands):
    """An array takes the careful form if any entry needs it. Sorted and cut up, many take the quick forms."""
    hazards = sum(3**i * (1 * (u.lo >= 0) - (u.hi <= 0)) for i, u in enumerate(operands))
    hazards = hazards + 100 * sum((u.mag > 1e100) | (u.mig < 1e-100) for u in operands)
    order, result = np.argsort(hazards), INTERVALS.empty(hazards.shape)
    for part in np.array_split(order, len(order) // 6):
        result[part] = operation(*(u[part] for u in operands))
    return result


def misses(found, balls):
    """Where a finite ball is proved to lie outside its interval."""
    ends = zip(found.lo.ravel().tolist(), found.hi.ravel().tolist(), balls, strict=True)
    return [
        i
        for i, (lo, hi, ball) in enumerate(ends)
        if ball.is_finite() and (ball < lo or ball > hi or lo != lo)
    ]


def check(rng, operation, on_balls, operands):
    results = operation(*operands), in_small_arrays(operation, operands)
    for found in results:
        assert (np.isnan(found.hi) == found.is_nan).all()
        assert (
            found.is_nan | ((found.lo <= found.hi) & (found.lo < math.inf) & (found.hi > -math.inf))
        ).all()
    for _ in range(3):
        with BALLS.working():
            balls = list(map(on_balls, *(map(arb, points_in(rng, u).tolist()) for u in operands)))
            assert sum(map(arb.is_finite, balls)) > len(balls) / 4
            for found in results:
                assert not [([u[i] for u in operands], found[i], balls[i]) for i in misses(found, balls)[:3]]
    for place in range(len(operands)):
        empty = [u[:50].emptied(i == place) for i, u in enumerate(operands)]
        assert operation(*empty).is_nan.all()


@pytest.mark.parametrize("name", ELEMENTARY)
def test_a_function_contains_its_values(name):
    rng = np.random.default_rng([*name.encode()])
    operands = [intervals(rng) for _ in range(BINARY.get(name, 1))]
    if name == "row_power":
        operands[1] = Interval.point(rng.integers(-1, 2, SAMPLES))

    def on_balls(*point):
        with Balls(2200 if name == "parity" else 256).working():  # Arb must see that a ratio is whole
            return BALLS.functions[name](*point) if name != "parity" or point[1] != 0 else arb("nan")

    check(rng, RANGES.functions[name], on_balls, operands)


@pytest.mark.parametrize("name", [name for name in ELEMENTARY if not OPERATIONS[name].is_total])
def test_a_strict_value_proves_the_domain(name):
    rng = np.random.default_rng([*name.encode()])
    operands = [intervals(rng) for _ in range(BINARY.get(name, 1))]
    strict, loose = INTERVALS.functions[name](*operands), RANGES.functions[name](*operands)
    proved = ~strict.is_nan
    assert 0.1 < proved.mean() < 1
    assert (strict.lo == loose.lo)[proved].all() and (strict.hi == loose.hi)[proved].all()
    for _ in range(3):
        assert (
            OPERATIONS[name]
            .domain.holds([points_in(rng, u[proved]) for u in operands], lambda f, u: np.cos(u))
            .all()
        )


OPERATORS = {
    "add": (operator.add, 2),
    "subtract": (operator.sub, 2),
    "multiply": (operator.mul, 2),
    "divide": (operator.truediv, 2),
    "reciprocal": (lambda u: 1 / u, 1),
    "scale": (lambda u: (-4 * u) / 2 + 0 * u, 1),
    "triple": (lambda u: 1 - u * 3, 1),
    "absolute": (lambda u: abs(-u), 1),
    "square": (lambda u: u * u, 1),
    **{f"power {n}": (lambda u, n=n: u**n, 1) for n in (3, 4, 7, 100)},
}


@pytest.mark.parametrize("name", OPERATORS)
def test_an_operator_contains_its_values(name):
    rng, (operation, count) = np.random.default_rng([*name.encode()]), OPERATORS[name]
    check(rng, operation, operation, [intervals(rng) for _ in range(count)])


@pytest.mark.parametrize(
    "name", [name for name, kernel in vars(kernels).items() if isinstance(kernel, kernels.Kernel)]
)
def test_a_kernel_is_within_its_stated_error(name):
    kernel, x = getattr(kernels, name), floats(np.random.default_rng([*name.encode()]), 3 * SAMPLES)
    x = abs(x[x != 0]) if name in ("log", "logistic_slope") else x[abs(x) < 2**62]
    truth = {
        "sin_of_steps": lambda u: (u * 2 / kernels.TURN).sin_pi(),
        "cos_of_steps": lambda u: (u * 2 / kernels.TURN).cos_pi(),
        "erfc": arb.erfc,
    }.get(name) or BALLS.functions[name]
    with BALLS.working():
        values = kernel.values(x)
        counted = (abs(values) > FLOOR) & np.isfinite(values)
        pairs = zip(x[counted].tolist(), values[counted].tolist(), strict=True)
        worst = max(float(abs(value / truth(arb(u)) - 1)) / U for u, value in pairs)
    print(f"{name}: {worst:.2f} of {kernel.error}")
    assert 0.4 < worst < kernel.error


@pytest.mark.parametrize("name", [name for name in ELEMENTARY if name not in BINARY and name != "is_zero"])
def test_a_wide_interval_gets_the_range_and_no_more(name):
    rng = np.random.default_rng(0)
    lo = rng.uniform(0.1 if name in ("log", "sqrt") else -8, 8, 60)
    u = Interval(lo, lo + rng.choice([0, 0.01, 1, 3, 10], 60))
    crests = np.clip(np.arange(-6, 13)[:, None] * math.pi / 2, u.lo, u.hi)
    values, found = OPERATIONS[name].float64(np.vstack([u.lo, u.hi, crests])), RANGES.functions[name](u)
    has_pole = abs(values).max(axis=0) > 1e15
    assert np.where(has_pole, -math.inf, values.min(axis=0)) == pytest.approx(found.lo, rel=1e-11, abs=1e-300)
    assert np.where(has_pole, math.inf, values.max(axis=0)) == pytest.approx(found.hi, rel=1e-11, abs=1e-300)


def matrix(rng, shape, kind):
    if kind == "wild":
        return intervals(rng, math.prod(shape)).reshape(shape)
    scale = {"tiny": 2.0**-535, "huge": 2.0**510, "subnormal": 2.0**-1060}.get(kind, 1)
    lo = scale * (rng.random(shape) if kind == "positive" else rng.normal(size=shape))
    return Interval(lo, lo + scale * rng.choice([0, 0, 1e-15, 1]) * rng.random(shape))


def exactly(values):
    return np.vectorize(Fraction, otypes=[object])(values)


def contains(found, truth):
    return ((found.lo.astype(object) <= truth) & (truth <= found.hi.astype(object))).all()


def test_sums_and_matrix_products_contain_the_exact_ones():
    rng, kinds = np.random.default_rng(1), ["wild", "tiny", "huge", "subnormal", "positive", "plain"]
    for _ in range(SAMPLES // 5):
        rows, terms, columns = rng.choice([1, 2, 3]), rng.choice([1, 3, 4, 9, 40]), rng.choice([1, 2, 4])
        a, b = (
            matrix(rng, (2, rows, terms), rng.choice(kinds)),
            matrix(rng, (terms, columns), rng.choice(kinds)),
        )
        left, right, places = (
            exactly(points_in(rng, a)),
            exactly(points_in(rng, b)),
            rng.integers(2, size=terms),
        )
        assert contains(a @ b, left @ right) and contains(a @ b[:, 0], left @ right[:, 0])
        assert contains(a[0, 0] @ b, left[0, 0] @ right) and contains(a.sum(-1), left.sum(-1))
        total, truth = INTERVALS.full((2, columns), 1), np.ones((2, columns), object)
        np.add.at(total, places, b)
        np.add.at(truth, places, right)
        assert contains(total, truth)


def test_the_error_of_a_long_sum_is_covered():
    """Each small term is lost, whether they are added in turn or in a few interleaved chains."""
    terms = np.full((2, 4000), 0.99 * U)
    terms[:, :64] = 1
    truth, ones = exactly(terms[0]).sum(), np.ones((4000, 2))
    assert contains(Interval.point(terms.T.copy()).sum(0), truth)
    assert contains(Interval.point(terms) @ ones, truth) and contains(Interval.point(-terms) @ ones, -truth)
