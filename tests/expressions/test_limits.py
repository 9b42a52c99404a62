"""A row on which a formula is undefined for all parameters gets the limit, where that exists."""

import json
import math
from itertools import product

import mpmath
import numpy as np
import pytest
from flint import arb

import symcurv as sc
from symcurv.arithmetic import INTERVALS

HILL = ["c + (d - c)/(1 + (e/x)^b)", "c + (d - c)/(1 + exp(-b*(log(x) - log(e))))"]
DOSES = np.repeat([0, 0.5, 1, 2, 4, 8, 16], 2)


def floats(result):
    entries = np.array(result.tolist() if hasattr(result, "tolist") else result, object)
    return np.array([*map(float, entries.flat)])


def problem_of(formula, theta, x=DOSES, **options):
    model = sc.Model(formula)
    return sc.Problem(model, x, model(x, theta) + np.random.default_rng(0).normal(0, 0.01, len(x)), **options)


# The formula, x, and its limit for 0 < a < 1 < b.
LIMITS = [
    ("a*sin(b*x)/(b*x)", 0, "a"),
    ("a*x*log(x) + b", 0, "b"),
    ("a*(1 - exp(-b*x))/x", 0, "a*b"),
    ("a*x/(b*x)", 0, "a/b"),
    ("a/(1 + b/x) + b", 0, "b"),
    ("a/(1 + (b/x)^a)^b + a", 0, "a"),
    ("a + b/(1 + 10^((a - log10(x))*b))", 0, "a"),
    ("a*exp(-exp(b*(log(x) - log(a))))", 0, "a"),
    ("a*exp(-exp(-b*log(x/a))) + b", 0, "b"),
    ("(a + b*x + a*exp(-1/x^a))/(1 + exp(b*log(x)))", 0, "a"),
    ("a*pnorm(-b*(log(x) - a))", 0, "a"),
    ("a*tanh(b*log(x))", 0, "-a"),
    ("exp(-(log(x) - a)^2/(2*b^2))/x + b", 0, "b"),
    ("a*exp(-b/x) + b", 0, "b"),
    ("a/x^5/(exp(b/x) - 1) + a", 0, "a"),
    ("a*(coth(b*x) - 1/(b*x))/x", 0, "a*b/3"),
    ("a*(sin(b*x) - b*x*cos(b*x))^2/(b*x)^6", 0, "a/9"),
    ("a*(2*besselj(1, b*x)/(b*x))^2", 0, "a"),
    ("a*besselj(3/2, b*x)/(b*x)^1.5", 0, "a*sqrt(2/pi)/3"),
    ("a*besselj(1/2, b*x) + b", 0, "b"),
    ("lambertw(a*x)/sin(b*x)", 0, "a/b"),
    ("(lgamma(1 + a*x) + lgamma(1 - a*x))/x^2 + b", 0, "a^2*pi^2/6 + b"),
    ("(voigt(x, a + x, b) - voigt(0, a, b))^2/x + a", 0, "a"),
    ("(a^x - 1)/x + b", 0, "log(a) + b"),
    ("(1 + a*x)^(b/x)", 0, "exp(a*b)"),
    ("(sqrt(a + b*x) - sqrt(a))/x", 0, "b/(2*sqrt(a))"),
    ("a + b/(1 + exp(b*(log(x) - log(2))))^a", 0, "a + b"),
    ("b*(1 - exp(-x))/x^a + b", 0, "b"),
    ("a*x^b/x + b", 0, "b"),
    ("a*atan(b/x^2)", 0, "a*pi/2"),
    ("a*x*sin(b/x) + b", 0, "b"),
    ("a*x*log(-x) + b", 0, "b"),
    ("a*abs(sin(b*x)/x)", 0, "a*b"),
    ("(1 - x^a)/(1 - x^b)", 1, "a/b"),
    ("a*(x*log(x) + (1 - x)*log(1 - x)) + b", 1, "b"),
    ("a*sin(b*(x - 2.5))/(2*x - 5)", 2.5, "a*b/2"),
    ("a*sin(b*(x - 0.1))/(x - 0.1)", 0.1, "a*b"),
    ("0.1*a*(x + 40)/(1 - exp(-b*(x + 40)/10))", -40, "a/b"),
    ("a*sin(b*(x^2 - 4))/(x^2 - 4)", 2, "a*b"),
]


@pytest.mark.parametrize(("formula", "x", "limit"), LIMITS)
def test_every_arithmetic_has_the_limit_and_its_derivatives(formula, x, limit):
    theta, v = [0.75, 1.5], [1, -0.5]
    problem, truth = (sc.Problem(sc.Model(f, parameters=["a", "b"]), [x], [0.25]) for f in (formula, limit))
    expected = [
        truth.loss(theta),
        *truth.gradient(theta),
        *truth.hessian(theta).flat,
        truth.directional(theta, v, 3),
    ]
    for view in (problem, problem.precise(), problem.balls(), problem.exact()):
        found = view.loss(theta), view.gradient(theta), view.hessian(theta), view.directional(theta, v, 3)
        assert np.concatenate([*map(floats, found)]) == pytest.approx(expected, abs=1e-12)
    with INTERVALS.working():
        boxed = problem.evaluator(INTERVALS).hessian(INTERVALS.array(theta))
    assert boxed.mid == pytest.approx(truth.hessian(theta), abs=1e-12)


@pytest.mark.parametrize("formula", [formula for formula, x, _ in LIMITS if x == 0 and "-x" not in formula])
def test_for_any_signs_a_value_is_the_limit_and_a_limit_is_seldom_missed(formula):
    model = sc.Model(formula)
    at_zero, nearby = (sc.Problem(model, [x], [0]) for x in (0, "1e-60"))
    for theta in product([-1.3, 0.6], [-0.7, 0.4, 1.7]):
        value, near = at_zero.residuals(theta)[0], nearby.precise(300).residuals(theta)[0]
        if math.isnan(value):
            assert mpmath.isnan(near) or abs(near) > 50
        else:
            assert value == pytest.approx(float(near), abs=1e-12)


@pytest.mark.parametrize(
    ("formula", "theta"),
    [(HILL[0], [0, 1, 2, 3]), (HILL[0], [1, 1, 2, -3]), ("a*exp(-b/x)", [1, -1]), ("sin(a*x)/(a*x)", [0])],
)
def test_no_arithmetic_has_a_value_where_the_condition_fails(formula, theta):
    problem = sc.Problem(sc.Model(formula), [0], [0])
    for view in (problem, problem.precise(), problem.balls(), problem.exact()):
        assert np.isnan(floats(view.loss(theta))).all() and np.isnan(floats(view.gradient(theta))).all()


def test_a_ball_must_prove_the_condition_on_its_whole_box():
    balls = sc.Problem(sc.Model(HILL[0]), [0], [0]).balls()
    assert balls.loss([arb(1, 0.5), 1, 2, 3]).is_finite()
    assert not balls.loss([arb(1, 1.5), 1, 2, 3]).is_finite()


def test_no_verdict_rests_on_a_limit_whose_condition_fails():
    problem = sc.Problem(sc.Model("a*x^b/x + (b - 0.5)^2"), [0, 1], [0, 1])  # 0 only for b > 1
    assert sc.certify(problem, [1, 0.5], timeout=5).verdict == "undecided"


@pytest.mark.parametrize(
    ("formula", "theta"),
    [
        *((formula, {"b": 2, "c": 8, "d": 0.5, "e": 3}) for formula in HILL),
        ("d*exp(-exp(b*(log(x) - log(e))))", {"b": -1.5, "d": 4, "e": 3}),
        ("a*sin(k*x)/(k*x)", {"a": 2, "k": 0.4}),
        ("a*x*log(x) + b", {"a": 2, "b": 1}),
        ("a*(1 - exp(-k*x))/x", {"a": 2, "k": 0.4}),
        ("a*exp(-(log(x) - m)^2/(2*s^2))/x", {"a": 5, "m": 1, "s": 0.8}),
    ],
)
def test_a_fit_needs_no_start_and_is_certified(formula, theta):
    fit = sc.fit(problem := problem_of(formula, theta))
    assert fit.stop == "converged" and fit.values == pytest.approx(theta, rel=0.05)
    assert np.isfinite(fit.stderr).all() and np.isfinite(fit.predict([0], interval="confidence")).all()
    certificate = sc.certify(problem, fit.theta)
    assert certificate.verdict == "strict_minimum" and sc.check(certificate.to_json())


@pytest.mark.parametrize("right", ["(e/conc)^b", "exp(b*(log(conc) - log(e)))"])
def test_ryegrass_has_doses_of_0(right, data_folder, command, tmp_path):
    formula, stored = f"rootl ~ c + (d - c)/(1 + {right})", tmp_path / "proof.json"
    status, out, _ = command(
        "fit", data_folder / "r" / "ryegrass.csv", formula, "--json", "--certificate", stored
    )
    result = json.loads(out)
    assert status == 0 and result["notes"][0].startswith("In 6 rows with conc = 0")
    assert [result["parameters"][name]["value"] for name in "eb"] == pytest.approx([3.058, 2.982], abs=1e-3)
    assert 2 * result["loss"] == pytest.approx(5.400215) and command("check", stored)[0] == 0
    assert json.loads(stored.read_text())["verdict"] == "strict_minimum"


def test_the_command_names_the_line_and_shows_notes(command, tmp_path):
    (data := tmp_path / "data.csv").write_text("x,y\n1,5\n0,9\n2,3\n3,2\n4,1.6\n")
    status, _, err = command("fit", data, "y = a/x + b")
    assert status == 2 and "undefined in row 3," in err
    status, out, _ = command("fit", data, "y = a*sin(x*PI/180)/x")
    assert status == 0 and "'PI' is a parameter" in out and "limit is used" in out


def test_a_global_search_takes_each_sign_of_the_slope():
    problem = problem_of("4/(1 + (e/x)^b)", {"b": -2, "e": 3})
    found = sc.global_minimum(problem, {"b": (-5, 5), "e": (0.5, 10)})
    assert found.status == "proved" and found.theta == pytest.approx([-2, 3], rel=0.02)
    with pytest.raises(sc.InputError, match="rows 0 and 1"):
        sc.global_minimum(sc.Problem(sc.Model("a/x"), DOSES, DOSES), {"a": (0, 1)})


def test_a_redundant_parameter_is_certified_with_such_a_row():
    fit = sc.fit(problem_of("a*c/(1 + (e/x)^b)", [2, 2, 1, 3]), [2, 2, 1, 3])
    assert sc.certify(fit.problem, fit.theta).verdict == "nonstrict_minimum"


@pytest.mark.parametrize(
    "formula", ["a*abs(1/x)^x", "x^b/x^2/((b/x - 1)*a*x)/(sinh(sqrt(b)) + sqrt(x + x^b))"]
)
def test_an_inner_pole_or_an_empty_case_does_no_harm(formula):
    model = sc.Model(formula, parameters=["a", "b"])
    assert model([0], [1, 2.7]) == pytest.approx(model([1e-30], [1, 2.7]), abs=1e-12)


def test_the_note_gives_the_limit_and_its_conditions():
    assert problem_of(HILL[0], [2, 8, 1, 3]).notes == (
        "In 2 rows with x = 0, the formula's limit is used: c if e > 0 and b > 0; d if e > 0 and b < 0.",
    )
    assert problem_of(HILL[0], [2, 8, 1, 3], DOSES[2:]).notes == ()


@pytest.mark.parametrize(
    ("formula", "row", "value"),
    [
        ("a*sin(x)/x*sin(a*z)/z", [0, 0], 4),
        ("a/(1 + (a/x)^a) + a/(1 + a/z) + 1", [0, 0], 1),
        ("sin(a*sqrt(x^2 + z^2))/sqrt(x^2 + z^2) + x", [0, 0], 2),
        ("a*(x - z)/log(x/z)", [3, 3], 6),
        ("(exp(-a*x) - exp(-a*z))/(x - z)", [0, 0], -2),
        ("a/(1 + z/x) + 1", [0, 3], 1),
        ("a/(1 + z/x)", [0, 0], math.nan),  # these depend on the direction
        ("a*x/(x + z)", [0, 0], math.nan),
        ("a*x*z/(x^2 + z^2)", [0, 0], math.nan),
        ("a*z*sin(x)^2/x*log(x)/z^2", [0, 0], math.nan),
    ],
)
def test_a_limit_in_two_inputs_is_a_joint_one(formula, row, value):
    model = sc.Model(formula, inputs=["x", "z"])
    assert model([row, [1, 2]], [2])[0] == pytest.approx(value, nan_ok=True)


@pytest.mark.parametrize(
    ("formula", "x", "cause"),
    [
        ("a/x + b", [1, 2, 0], "no limit"),
        ("a*log(x) + b", [1, 2, 0], "no limit"),
        ("a*log(x) + b", [1, 2, -1], "no limit"),
        ("a*sin(b/x)", [1, 2, 0], "no limit"),
        ("a*gamma(b*x)", [1, 2, 0], "no limit"),
        ("a/(x^b - 1)", [3, 2, 1], "no limit"),
        ("a*(1 + b*x + sin(x))^9999/x^9000", [1, 2, 0], "no limit"),
        ("a*atan(b/x)", [1, -1, 0], "two sides"),
        ("a*exp(-b/x)", [1, -1, 0], "two sides"),
    ],
)
def test_a_row_with_no_limit_is_refused_by_name(formula, x, cause):
    problem = sc.Problem(model := sc.Model(formula), x, [1, 2, 3])
    for call in (sc.fit, lambda p: sc.certify(p, [1, 1]), lambda p: sc.fit_many(model, x, [[1, 2, 3]])):
        with pytest.raises(sc.InputError, match=rf"row 2 \(from 0\), where 'x' is {x[2]}, .*{cause}"):
            call(problem)


def test_no_certificate_rests_on_one_side_of_a_jump():
    problem = sc.Problem(sc.Model("a*atan(b/x)"), [0, 1, 2, 3], [1.6, 0.8, 0.45, 0.3])
    bounds = sc.global_minimum(problem, {"a": (0.5, 2), "b": (0.5, 2)}, gap=0.1)
    for text in (sc.certify(problem, sc.fit(problem).theta).to_json(), bounds.to_json()):
        mirrored = json.loads(text)
        mirrored["problem"]["x"][1], mirrored["problem"]["y"][1] = ["-1"], "-0.8"  # which leaves E as it is
        assert sc.check(text) and not sc.check(json.dumps(mirrored))


def test_a_prediction_takes_no_limit_from_the_wrong_side():
    model = sc.Model("a*exp(1/x)")
    assert model([-1, 0], [1]) == pytest.approx([math.exp(-1), 0])
    assert model([0, 1], [1]) == pytest.approx([math.nan, math.e], nan_ok=True)


def test_a_limit_from_both_sides_suits_data_on_both():
    for formula in ("a*sin(b*x)/x", "a/(1 + b/x)", "a*exp(-b/x^2)"):
        assert sc.fit(problem_of(formula, [2, 5], np.linspace(-3, 3, 7)), [2, 5]).stop == "converged"


def test_data_that_only_overflow_are_not_refused():
    assert (
        sc.fit(sc.Problem(sc.Model("a*log(exp(x) - exp(x/2))"), [1, 2000], [0, 4000]), [1]).stop
        == "converged"
    )


def test_many_fits_have_the_limits_of_their_own_rows():
    model, theta = sc.Model(HILL[0]), [2, 8, 0.5, 3]
    xs = np.array([DOSES, DOSES[::-1], DOSES + 1])
    ys = np.array([model(x, theta) for x in xs])
    for fits in (sc.fit_many(model, xs, ys, [1, 7, 1, 2]), sc.fit_many(model, DOSES, ys[:1] * [[1], [1]])):
        assert fits.theta == pytest.approx(np.tile(theta, (len(fits), 1)))
    fits = sc.fit_many(sc.Model("a*log(x)"), xs, ys)
    assert [*fits.stop] == ["invalid", "invalid", "converged"] and "rows 12 and 13" in fits[1].message


def test_levels_and_several_outputs_have_limits():
    y = np.concatenate([sc.Model(HILL[0])(DOSES, [2, c, 0.5, 3]) for c in (8, 6)]) + np.tile(
        [0.01, -0.01], 14
    )
    data = {"x": np.tile(DOSES, 2), "g": np.repeat(["p", "q"], 14), "y": y}
    fit = sc.fit(sc.Problem.from_formula("y ~ d + (c[g] - d)/(1 + exp(b*log(x/e)))", data))
    assert [fit.values["c[p]"], fit.values["c[q]"]] == pytest.approx([8, 6])
    assert sc.certify(fit.problem, fit.theta).verdict == "strict_minimum"
    assert np.isfinite(fit.problem.directional(fit.theta, np.ones(5), 3))
    assert sc.Model(["sin(a*x)/x", "a + x"])([0], [2]).tolist() == [[2, 2]]
