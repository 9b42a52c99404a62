"""Each function and each power has one domain, and the four arithmetics agree on it and inside it."""

import math
import re
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import mpmath
import numpy as np
import pytest
import sympy

import symcurv as sc
from symcurv.arithmetic import FLOAT64, Balls, rescue
from symcurv.expressions import parse
from symcurv.expressions.table import ABBREVIATIONS, FUNCTIONS

HIDDEN_ONE = "(cosh(0.5)^2 - sinh(0.5)^2)"
HIDDEN_ZERO = "(sin(1)^2 + cos(1)^2 - 1)"


def everywhere(problem, method, theta):
    """The method's first entry in each arithmetic, as floats."""

    def first(result):
        entry = np.ravel(np.array(result.tolist() if hasattr(result, "tolist") else result, object))[0]
        return float(entry) if getattr(entry, "is_finite", True) is not False else math.nan

    views = problem, problem.precise(), problem.balls(), problem.exact()
    return [first(getattr(view, method)(theta)) for view in views]


def four(value):
    return pytest.approx([value] * 4, nan_ok=True)


@pytest.mark.parametrize("name", [*FUNCTIONS, *ABBREVIATIONS])
def test_values_and_derivatives_are_those_of_sympy(name):
    a = sympy.Symbol("a")
    call = getattr(sc if name in ("logistic", "softplus") else sympy, name)(a)
    objective = sc.Objective(call)
    for order, method in enumerate(["loss", "gradient", "hessian"]):
        assert everywhere(objective, method, [0.375]) == four(float(call.diff(a, order).subs(a, "3/8")))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_arithmetic_obeys_the_declared_domain(name):
    objective = sc.Objective(f"atan({name}(a))")  # atan would hide an infinite value
    for a in (-1, 0, 1):
        inside = FUNCTIONS[name].domain.holds([a], lambda through, u: getattr(math, through)(u))
        assert list(map(math.isfinite, everywhere(objective, "loss", [a]))) == [inside] * 4
        assert inside or math.isnan(sc.Objective(f"{name}(a)").directional([a], [1]))


@pytest.mark.parametrize(("a", "b"), list(product([-2, 0, 1, 3], [-1, -0.5, 0, 0.5, 2])))
def test_a_power_is_real_unless_its_exponent_is_written_whole(a, b):
    real = math.atan(a**b) if a > 0 or (a == 0 and b > 0) else math.nan
    for formula in ("atan(a^b)", f"atan(a^({HIDDEN_ONE}*b))", f"atan(a^({HIDDEN_ONE}*{b} + (b - b)))"):
        expected = math.atan(1) if b == 0 and "b - b" in formula else real
        assert everywhere(sc.Objective(formula, ["a", "b"]), "loss", [a, b]) == four(expected)
    with FLOAT64.working():
        batch = sc.Objective("atan(a^b)").evaluator(FLOAT64).loss(np.array([[a, b], [2.0, 0.5]]))
    assert batch == pytest.approx([real, math.atan(2**0.5)], nan_ok=True)
    if b == int(b):
        whole = math.atan(a**b) if a or b >= 0 else math.nan
        assert everywhere(sc.Objective(f"atan(a^{b})"), "loss", [a]) == four(whole)


def test_an_exact_root_is_read_as_the_number_that_it_is_whatever_its_size():
    assert parse("a^(sqrt(4^1000)/2^1000)").tree == parse("a").tree


@pytest.mark.parametrize(
    ("formula", "x", "value"),
    [
        ("a^x", 3, -8),
        ("a^x", 0, 1),
        ("a^(1 - x)", 3, 0.25),
        ("a*(-1)^(x*(x - 1)/2)", 3, 2),
        ("a^(x/3)", 6, 4),
        ("a^(x/3)", 4, math.nan),
        ("a^x", 0.5, math.nan),
        ("a^(2*x)", 1.5, -8),
        ("a^(x/49)", 49, -2),  # 49*(1/49) is below 1 in float64
        ("a^(9/x)", 3, -8),
        ("a^sqrt(x)", 4, 4),
        ("a^sqrt(x)", 2, math.nan),
        ("a^(2^x - 1)", 2, -8),
        ("a^(a*x)", 1, math.nan),
    ],
)
def test_whole_data_make_a_whole_exponent(formula, x, value):
    problem = sc.Problem(sc.Model(formula), [x], [0])
    assert everywhere(problem, "residuals", [-2]) == four(value)
    if not math.isnan(value):
        slope = float(problem.model.expression.subs("x", x).diff("a").subs("a", -2))
        assert everywhere(problem, "gradient", [-2]) == four(value * slope)
        assert problem.directional([-2], [1]) == pytest.approx(value * slope)


def test_a_ball_does_not_take_an_exponent_for_whole_because_it_rounds_to_that():
    problem = sc.Problem(sc.Model("a^(1 + x)"), ["1e-300"], [0])
    assert not problem.balls().loss([-2]).is_finite()
    assert problem.exact().loss([-2]) is sympy.nan


@pytest.mark.parametrize("model", [sc.Model("log(a) + b*x"), sc.MLP([1, 1, 1], "log", bias=False)])
@pytest.mark.parametrize("method", ["jacobian", "gauss_newton"])
def test_no_first_derivative_exists_outside_the_domain(model, method):
    problem = sc.Problem(model, [1, 2], [1, 2])
    assert everywhere(problem, method, [-1, -1]) == four(math.nan)
    assert all(map(math.isfinite, everywhere(problem, method, [2, 2])))


@pytest.mark.parametrize(
    ("formula", "a", "x"),
    [
        ("a*x/sqrt(1 + (a*x)^2)", 1e200, 1),
        ("exp(a*x)/(2 + exp(a*x + 1))", 709, 1),
        ("exp(a*x)/(2 + exp(a*x))^2", 400, 1),
        ("1/(2 + 1e-300*exp(a*x))", 710, 1),
        ("1/log(2 + (a*x)^2)", 1e200, 1),
        ("a*x*(2 + (a*x)^2)^(-1/4)", 1e200, 1),
        ("x/sqrt(a + x^2)", 1, 1e200),  # the data alone overflow
    ],
)
def test_a_divisor_that_overflows_is_not_infinite(formula, a, x):
    problem = sc.Problem(sc.Model(formula), [x], [0])
    assert problem.residuals([a])[0] == pytest.approx(float(problem.precise().residuals([a])[0]), abs=0)


def test_a_series_does_not_divide_by_an_overflow():
    assert sc.Objective("b*a/sqrt(1 + a^2)").directional([1e200, 1], [0, 1]) == pytest.approx(1)


def test_an_overflow_that_cannot_matter_costs_no_balls(monkeypatch):
    monkeypatch.setattr(rescue, "_through_balls", None)
    assert sc.Model("a/(2 + exp(k*x))")([0, 1000], [3, 1]) == pytest.approx([1, 0])


@pytest.mark.parametrize(
    ("constant", "value"),
    [
        ("(cosh(1e-40) - 1)*1e80", 0.5),
        ("log(cosh(1e-40))*1e80", 0.5),
        ("sqrt(2*cosh(1e-40) - 2)", 1e-40),
        (f"1/({HIDDEN_ZERO} + 1e-90)", 1e90),
        (HIDDEN_ZERO, 0),
    ],
)
def test_a_constant_is_rounded_after_it_has_cancelled(constant, value):
    datum = sc.Problem(sc.Model("a*x"), [constant], [0])
    found = [datum.residuals([1])[0], float(datum.precise().residuals([1])[0])]
    objective = sc.Objective(f"a*{constant} + (a - 1)^2*cosh(1e-40)")
    found += [objective.loss([1]), objective.gradient([1])[0]]
    assert found == pytest.approx([value] * 4, rel=1e-15, abs=0)


@pytest.mark.parametrize(
    "formula",
    [
        "1/(1 + 1/a)",
        "exp(-1/a^2)",
        "tanh(1/a)",
        "exp(2*log(a) + a)",
        "logistic(log(a))",
        "1/(1 + a^-0.5)",
        "atan(1/sin(a))",
        "(1 + a)^log(a - 1)",
        "log(a - 1)^(a*pi)",
        "2^(-1/a^2)",
    ],
)
def test_an_inner_pole_has_no_value_in_any_arithmetic(formula):
    assert everywhere(sc.Objective(formula), "loss", [0]) == four(math.nan)


def test_an_inner_pole_spoils_only_its_own_row_and_its_own_start():
    assert sc.Model("1/(1 + 1/(a*x - 1))")([1, 2], [1]) == pytest.approx([math.nan, 0.5], nan_ok=True)
    with FLOAT64.working():
        losses = sc.Objective("1/(1 + 1/a)").evaluator(FLOAT64).loss(np.array([[0.0], [1.0]]))
    assert losses == pytest.approx([math.nan, 0.5], nan_ok=True)


def test_a_divisor_that_only_underflows_is_no_pole():
    assert sc.Objective("atan(1/exp(-a))").loss([800]) == pytest.approx(math.pi / 2)


@pytest.mark.parametrize("formula", ["a/b", "0*log(b) + a", "tan(b + pi/2)*a"])
def test_exact_arithmetic_does_not_cancel_a_hidden_zero(formula):
    assert sc.Objective(formula).exact().loss([HIDDEN_ZERO, HIDDEN_ZERO]) is sympy.nan


@pytest.mark.parametrize(
    "zero",
    [
        "(tanh(1) - sinh(1)/cosh(1))",
        "(erf(9)^2 - (erf(9) - 1)*(erf(9) + 1) - 1)",
        "(log(6) - log(2) - log(3))",
    ],
)
@pytest.mark.parametrize("part", ["Z/Z", "0*log(Z)", "0*Z^(-1/2)", "sqrt(-Z)^2", "0/atan(Z)", "0/log(1 + Z)"])
def test_a_constant_divisor_is_proved_non_zero_or_refused(zero, part):
    with pytest.raises(sc.InputError, match="zero"):
        sc.Objective("a + " + part.replace("Z", zero))


@pytest.mark.parametrize(
    "constant", [f"(-2)^{HIDDEN_ONE}", "0*sqrt(tanh(200) - 1)", "0*log(erf(30) - 1)", "0^(1 - pi)"]
)
def test_a_constant_outside_its_domain_is_refused(constant):
    with pytest.raises(sc.InputError, match="not a finite real"):
        sc.Objective("a + " + constant)


def test_a_tiny_divisor_is_accepted_once_it_is_proved_non_zero():
    assert float(sc.Objective(f"a/({HIDDEN_ZERO} + 1e-900)").balls(1000).loss(["1e-900"])) == pytest.approx(1)


@pytest.mark.parametrize("tail", ["1e-200", "1e-150"])
@pytest.mark.parametrize("outer", ["", "tanh", "erf"])
def test_sympy_does_not_guess_the_sign_under_a_root(outer, tail):
    with mpmath.workdps(400):
        size = abs(getattr(mpmath, outer or "mpf")(mpmath.tanh(200) - 1 + mpmath.mpf(tail)))
    folded = sc.Objective(f"a*sqrt({outer}(tanh(200) - 1 + {tail})^2)").exact().loss([1])
    computed = sc.Objective(f"sqrt({outer}(tanh(a) - 1 + {tail})^2)").exact().loss([200])
    assert [float(Balls(2000).number(root)) for root in (folded, computed)] == pytest.approx(
        [float(size)] * 2, abs=0
    )


ABOVE, BELOW = (
    "(tanh(tanh(200 + c) - 1) + 1e-150)",
    "(sinh(1 - tanh(200 + c)) - 1e-150)",
)  # the two sides of 0


@pytest.mark.parametrize("constant", ["c", "1e-200"])
@pytest.mark.parametrize(
    "formula",
    [
        "sin(-log(1 + c) - log(1 + 2*c))",
        "1/exp(sinh(log(1 + c)) + sinh(log(1 + 2*c)))",
        "tanh(-softplus(c - 500) - softplus(c - 600))",
        "tan(pi/2 + log(1 + c))",
        *(
            form.format(small)
            for small in (ABOVE, BELOW)
            for form in [
                "logistic(log({}^2)/2)",
                "exp(b + log({}^2)/2)",
                "2^(log({}^2)/log(2)/2)",
                "atan(tan(pi/2 + {}))",
            ]
        ),
    ],
)
def test_sympy_rewrites_nothing_on_a_guess(formula, constant):
    """Its floating point takes log(1 + 1e-9) for 0, and trusts a function of what has cancelled."""
    written, fine = sc.Objective(re.sub(r"\bc\b", constant, formula), ["b", "c"]), Balls(2000)
    truth = sc.Objective(formula, ["b", "c"]).balls(600).loss([1, "1e-200"])
    assert truth.is_finite() and truth.overlaps(fine.number(written.exact().loss([1, "1e-200"])))


ENTRY = """
    Function(
        "acosh",
        domain=where(Condition(POSITIVE), Condition(POSITIVE, through="log")),
        differential=lambda u, du: du / call("power", u**2 - 1, sympy.S.Half),
        exact=sympy.acosh,
        float64=np.acosh,
        precise=mpmath.acosh,
        ball=arb.acosh,
        interval=lambda u: elementary.log(u + elementary.sqrt(u * u - 1)),
    ),
"""
USE = """
import math, symcurv as sc
problem = sc.Problem(sc.Model("acosh(a*x)"), [1, 2], ["acosh(2)", "acosh(4)"])
for view in (problem, problem.precise(), problem.balls(), problem.exact()):
    assert math.isclose(float(view.hessian([2])[0, 0]), 1/3 + 4/15)
    assert math.isnan(float(view.loss([1])))
assert math.isnan(sc.Objective("a + acosh(a) - acosh(a)").loss([0.5]))
certificate = sc.certify(problem, sc.fit(problem, [3]).theta)
assert certificate.verdict == "strict_minimum" and sc.check(certificate.to_json())
assert math.isclose(sc.MLP([1, 1, 1], "acosh")([1], [0, 1, 1, 1])[0], math.acosh(2))
"""


def test_a_new_function_is_one_entry_in_one_file(tmp_path):
    package = shutil.copytree(Path(sc.__file__).parent, tmp_path / "symcurv")
    table, opening = package / "expressions" / "transcendental.py", "SPELLED = ["
    table.write_text(table.read_text("utf-8").replace(opening, opening + ENTRY), "utf-8")
    run = subprocess.run([sys.executable, "-c", USE], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
