"""The special functions are SciPy's, and all arithmetics agree on them and on their derivatives."""

import math

import mpmath
import numpy as np
import pytest
import sympy
from flint import arb
from scipy import special

import symcurv as sc
from symcurv.arithmetic import FLOAT64, INTERVALS, RANGES, Balls, Precise
from symcurv.expressions import parse, to_text
from symcurv.intervals import Interval

CASES = [
    ("gamma(a)", special.gamma, [[0.3], [4], [-2.5], [30.25]]),
    ("lgamma(a)", special.gammaln, [[0.3], [2], [-0.25], [-1000.375], [1e6]]),
    ("lambertw(a)", lambda a: special.lambertw(a).real, [[-0.3], [0], [2.5], [1e30]]),
    ("besselj(0, a)", special.j0, [[0], [-3.5], [90.1]]),
    ("besselj(-3, a)", lambda a: special.jv(-3, a), [[0], [-3.5]]),
    ("besselj(1/3, a)", lambda a: special.jv(1 / 3, a), [[0.1], [7]]),
    ("besselj(200, a)", lambda a: special.jv(200, a), [[150.1], [700.1]]),
    ("besselj(1000, a)", lambda a: special.jv(1000, a), [[9999.1]]),
    ("voigt(a, b, c)", special.voigt_profile, [[0.3, 1.1, 0.6], [0, 1, 0], [-900, 0.5, 2], [1, 2, -0.1]]),
    ("voigt(a, 0, b)", lambda a, b: special.voigt_profile(a, 0, b), [[0.5, 2]]),
]
POINTS = [(formula, truth, theta) for formula, truth, points in CASES for theta in points]


def floats(result):
    entries = np.ravel(np.array(result.tolist() if hasattr(result, "tolist") else result, object))
    return np.array([*map(float, entries)])


@pytest.mark.parametrize(("formula", "truth", "theta"), POINTS)
def test_values_are_scipys_and_derivatives_are_numerical_ones(formula, truth, theta):
    objective, v = sc.Objective(formula), [1, 0.5, 0.25][: len(theta)]
    precise, start = objective.precise(90), [mpmath.mpf(str(a)) for a in theta]
    with mpmath.workdps(100):
        h = mpmath.mpf(10) ** -12 * (theta[0] if theta[0] > 1e5 else 1)
        f = [precise.loss([a + k * h * d for a, d in zip(start, v, strict=True)]) for k in range(-2, 3)]
        slope, bend = float((f[3] - f[1]) / (2 * h)), float((f[3] - 2 * f[2] + f[1]) / h**2)
        fourth = float((f[0] - 4 * f[1] + 6 * f[2] - 4 * f[3] + f[4]) / h**4)
    for view in (objective, precise, objective.balls(), objective.exact()):
        found = [
            *floats(view.loss(theta)),
            floats(view.gradient(theta)) @ v,
            floats(view.hessian(theta)) @ np.outer(v, v).ravel(),
            *floats(view.directional(theta, v, 4)),
        ]
        assert found == pytest.approx(
            [truth(*theta), slope, bend, fourth], rel=1e-9, abs=1e-300 if theta[0] else 1e-20
        )
    with INTERVALS.working():
        boxed = objective.evaluator(INTERVALS).hessian(INTERVALS.array(theta))
    assert boxed.mid == pytest.approx(objective.hessian(theta), rel=1e-9, abs=1e-12)


@pytest.mark.parametrize(("formula", "theta"), [(formula, points[0]) for formula, _, points in CASES])
def test_the_highest_derivative_agrees_with_balls(formula, theta):
    objective, v = sc.Objective(formula), [1, 0.5, 0.25][: len(theta)]
    ball = objective.balls(60).directional(theta, v, 12)
    assert ball.rel_accuracy_bits() > 60
    assert objective.directional(theta, v, 12) == pytest.approx(float(ball), rel=1e-7)


def test_a_voigt_profile_with_no_gamma_has_a_gaussians_derivatives_far_out():
    x, theta = [3, 12, 25], [0.1, 1.0]
    voigt, normal = (
        sc.Problem(sc.Model(f"log({peak})"), x, [0, 0, 0])
        for peak in ("voigt(x - m, s, 0)", "dnorm(x, m, s)")
    )
    assert voigt.gradient(theta) == pytest.approx(normal.gradient(theta), rel=1e-9)
    assert voigt.hessian(theta) == pytest.approx(normal.hessian(theta), rel=1e-9)


@pytest.mark.parametrize("n", [1, 2, 4, 9, 24])
def test_voigt_derivatives_keep_their_digits_in_the_tails(n):
    rng = np.random.default_rng(n)
    x, gamma = 10 ** rng.uniform(-1, [[2], [1.5]], (2, 150))
    x[:20], gamma[10:30], gamma[30:50] = 10 ** rng.uniform(2, 9, 20), 0, -rng.uniform(0, 3, 20)
    parts = [FLOAT64.run(FLOAT64.functions["voigt_derivative"], n - k, k, x, 1.0, gamma) for k in (0, 1)]
    for i, point in enumerate(zip(x, np.ones(len(x)), gamma, strict=True)):
        with Balls(100).working():
            truth = [Balls.functions["voigt_derivative"](*map(arb, (n - k, k, *point))) for k in (0, 1)]
            size = float(abs(truth[0]) + abs(truth[1]))
            other = Precise.functions["voigt_derivative"](n, 0, *map(mpmath.mpf, point))
        assert float(other) == pytest.approx(float(truth[0]), abs=1e-14 * size)
        allowed = size * (1e-9 if n <= 2 else 1e-5)
        assert [part[i] for part in parts] == pytest.approx([*map(float, truth)], abs=allowed)


@pytest.mark.parametrize(
    ("name", "orders", "count"),
    [
        *((name, (), 1) for name in ("gamma", "lgamma", "lambertw", "sin_pi", "past_branch")),
        *(("polygamma", (n,), 1) for n in (0, 1, 4)),
        *(("besselj", (n,), 1) for n in (0, -2, 0.25, -0.5, 1.5, 40)),
        ("voigt", (), 3),
        *(("voigt_derivative", orders, 3) for orders in ((1, 0), (2, 1))),
    ],
)
def test_balls_and_intervals_contain_the_values(name, orders, count):
    rng, shape = np.random.default_rng(len(name)), (count, 120)
    lo = rng.uniform(-1, 3, shape) * rng.choice([0.2, 1, 10], shape)
    hi = lo + rng.choice([0, 1e-9, 0.01, 0.3, 5], shape[1]) * rng.random(shape)
    operands = [*(Interval.point(float(n)) for n in orders), *map(Interval, lo, hi)]
    with RANGES.working():
        ranges, strict = RANGES.functions[name](*operands), INTERVALS.functions[name](*operands)
    assert strict.is_finite.mean() > 0.3
    with Balls(100).working():
        for i, box in enumerate(Interval(lo, hi).balls().T):
            ball = Balls.functions[name](*map(arb, orders), *box)
            for share in (0, 1, rng.random(count)):
                point = np.clip(lo[:, i] + share * (hi - lo)[:, i], lo[:, i], hi[:, i])
                with mpmath.workprec(200):
                    value = Precise.functions[name](*map(mpmath.mpf, (*orders, *point)))
                if mpmath.isnan(value):
                    assert strict[i].is_nan and not ball.is_finite()
                else:
                    assert ranges.lo[i] <= value <= ranges.hi[i]
                    assert not ball.is_finite() or ball.overlaps(arb(value) + arb(0, 1e-55))


@pytest.mark.parametrize(
    ("formula", "a"),
    [
        ("gamma(a)", 0),
        ("gamma(a)", -3),
        ("lgamma(a)", -1),
        ("lambertw(a)", -0.37),
        ("besselj(0.5, a)", -1),
        ("besselj(-0.5, a)", 0),
        ("voigt(1, a, 1)", -1),
        ("voigt(1, a, a)", 0),
    ],
)
def test_no_arithmetic_has_a_value_outside_the_domain(formula, a):
    objective = sc.Objective(f"atan({formula})")
    for view in (objective, objective.precise(), objective.balls(), objective.exact()):
        assert math.isnan(float(view.loss([a])))


@pytest.mark.parametrize(
    "a", ["1e15", "-1e15 - 1/2", "2^1000", "1e-300", "1e3999", "-1e3999 - 1/2", "1e-3999"]
)
@pytest.mark.parametrize(
    "formula",
    [
        *(f"{name}(a)" for name in ("gamma", "lgamma", "lambertw")),
        *("gamma(exp(a))", "lgamma(exp(a))", "lambertw(exp(a))", "besselj(1, exp(a))", "besselj(1000, a)"),
        *("voigt(a, 1, 1)", "voigt(1, a, 1)", "voigt(1, 1, a)", "voigt(a, 1, 0)", "voigt(exp(a), 1, 1)"),
    ],
)
def test_a_huge_argument_gets_an_answer_that_arithmetics_agree_on(formula, a):
    objective = sc.Objective(formula)
    ball, number = objective.balls().hessian([a])[0, 0], objective.precise().hessian([a])[0, 0]
    if ball.is_finite() and ball.rel_accuracy_bits() > 50 and mpmath.isfinite(number) and number:
        assert float(arb(number) / ball) == pytest.approx(1)
    if "3999" not in a:
        assert objective.hessian([a]).shape == (1, 1)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("a*gamma(1e9)", "past the limit"),
        ("a*gamma(-2)", "not a finite real"),
        ("a*lambertw(-1)", "not a finite real"),
        ("besselj(1e9, a)", "limit of 1,000"),
        ("voigt(a, 1)", r"3 arguments, as in voigt\(x, sigma, gamma\)"),
    ],
)
def test_what_cannot_be_had_is_refused(formula, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.Objective(formula)


def test_the_order_of_besselj_may_be_data_but_no_parameter():
    sidebands = sc.Problem(sc.Model("besselj(x, a)"), [0, 1, 2, 3], special.jv([0, 1, 2, 3], -1.5))
    assert sc.fit(sidebands, [-1]).theta == pytest.approx([-1.5])
    assert math.isnan(sc.Model("besselj(x, a)")([1e9], [1e9])[0])
    with pytest.raises(sc.InputError, match="cannot hold a parameter"):
        sc.fit(sc.Problem(sc.Model("besselj(n, x)"), [1, 2], [1, 2]), [1])


def test_sympy_text_and_scipy_give_one_formula():
    a, x = sympy.symbols("a x")
    text = "gamma(a) + lgamma(x) + lambertw(a*x) + besselj(1, a*x) + lambertw(2)*gamma(1/3)"
    expression = sympy.gamma(a) + sympy.loggamma(x) + sympy.LambertW(a * x) + sympy.besselj(1, a * x)
    assert sc.Model(expression + sympy.LambertW(2) * sympy.gamma(sympy.S.One / 3)).formula == parse(text)
    assert parse(to_text(parse(text))) == parse(text)

    def function(x, a, gamma):
        peak = special.voigt_profile(x, a, gamma) + special.gamma(gamma) * special.gammaln(x)
        return peak + special.lambertw(a * x).real + special.jv(2, a * x) + special.j0(x)

    traced = "voigt(x, a, gamma) + gamma(gamma)*lgamma(x) + lambertw(a*x) + besselj(2, a*x) + besselj(0, x)"
    assert sc.Model.from_function(function).formula == parse(traced)
    assert sc.Model(parse(traced).expression).formula == parse(traced)
    with pytest.raises(sc.InputError, match="principal"):
        sc.Model.from_function(lambda x, a: special.lambertw(a * x, -1).real)


def test_sympy_can_differentiate_the_profile():
    objective, point = sc.Objective("voigt(a, b, c)"), {"a": 0.3, "b": 1.1, "c": 0.6}
    hessian = sympy.hessian(objective.expression, sympy.symbols("a b c")).subs(point)
    assert floats(hessian) == pytest.approx(objective.hessian(point).ravel())


@pytest.mark.parametrize(
    ("formula", "theta"),
    [
        ("a*x^(k - 1)*exp(-x/s)/(gamma(k)*s^k)", {"a": 5, "k": 3.2, "s": 1.1}),
        ("a*lgamma(k*x)", {"a": 2, "k": 0.7}),
        ("a*besselj(1, k*x)", {"a": 2, "k": 1.3}),
        ("K*lambertw(s/K*exp((s - v*x)/K))", {"K": 2, "s": 8, "v": 1.5}),
        ("a*voigt(x - m, s, gamma)", {"a": 7, "gamma": 0.4, "m": 4, "s": 0.7}),
    ],
)
def test_a_fit_is_found_and_certified(formula, theta):
    model, x = sc.Model(formula), np.linspace(0.25, 10, 40)
    y = model(x, theta) + np.random.default_rng(0).normal(0, 0.002, len(x))
    fit = sc.fit(sc.Problem(model, x, y))
    assert fit.values == pytest.approx(theta, rel=0.03)
    certificate = sc.certify(fit.problem, fit.theta)
    assert certificate.verdict == "strict_minimum" and sc.check(certificate.to_json())


def test_a_redundant_factor_of_a_special_function_is_certified():
    fit = sc.fit(sc.Problem(sc.Model("a*b*besselj(0, k*x)"), [0, 1, 2, 3], [2, 1.5, 0.5, -0.5]), [1, 1, 1])
    assert sc.certify(fit.problem, fit.theta).verdict == "nonstrict_minimum"


@pytest.mark.parametrize(("origin", "unit", "seed"), [(6560, 1e-2, 0), (0, 1e-9, 1)])
def test_a_voigt_peak_needs_no_start(origin, unit, seed):
    rng, x = np.random.default_rng(seed), origin + unit * np.linspace(0, 100, 400)
    m, s, g = unit * rng.uniform([10, 0.5, 0.5], [90, 2, 2])
    model, theta = (
        sc.Model("a*voigt(x - m, s, g) + c"),
        {"a": 50 * unit, "c": 3, "g": g, "m": origin + m, "s": s},
    )
    problem = sc.Problem(model, x, model(x, theta) + rng.normal(0, 0.05, len(x)))
    fit = sc.fit(problem)
    assert fit.stop == "converged" and fit.loss <= problem.loss(theta)


@pytest.mark.parametrize("seed", range(3))
def test_several_voigt_peaks_need_no_start(seed):
    rng, x, theta = np.random.default_rng(seed), np.linspace(0, 100, 300), {"c": 1}
    model = sc.Model(" + ".join(f"a{i}*voigt(x - m{i}, s{i}, g{i})" for i in range(3)) + " + c")
    for i in range(3):
        a, place, s, g = rng.uniform([20, 0.2, 0.5, 0.2], [50, 0.8, 3, 3])
        theta |= {f"a{i}": a, f"m{i}": (i + place) * 100 / 3, f"s{i}": s, f"g{i}": g}
    problem = sc.Problem(model, x, model(x, theta) + rng.normal(0, 0.05, len(x)))
    assert sc.fit(problem).loss <= problem.loss(theta)


def test_the_prover_claims_nothing_about_them():
    x = sympy.Symbol("x", positive=True)
    for formula in ("gamma(x)", "lgamma(x)", "lambertw(x)", "besselj(0, x)", "voigt(x, 1, 1)"):
        value = parse(formula).expression.subs("x", x)
        for relation in (sympy.Gt, sympy.Lt):  # the first is true
            assert sc.prove(relation(value, -2, evaluate=False)).status == "unknown"


def test_a_voigt_derivative_has_no_value_at_an_order_that_it_does_not_keep():
    assert not Balls.functions["voigt_derivative"](*map(arb, (0, 2, 0.5, 1, 1))).is_finite()
