"""Formulas as users of other programs type them, and the slips that would otherwise be fitted."""

import numpy as np
import pytest
from scipy import special, stats

import symcurv as sc
from symcurv.expressions import parse, to_text

X = np.array([0.2, 0.5, 0.9])
U = 0.7 * X
DATA = {"x": [0, 1, 2, 3, 4], "y": [5, 3.1, 1.8, 1.1, 0.7]}


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["ln(a*x)", "LN(a*x)", "np.log(a*x)", "math.log(a*x)"], np.log(U)),
        (["log10(a*x)", "log(a*x, 10)", "LOG(a*x, 10)", "LOG10(a*x)", "lg(a*x)"], np.log10(U)),
        (["log2(a*x)", "log(a*x, 2)"], np.log2(U)),
        (["pow(x, a)", "POWER(x, a)", "numpy.power(x, a)", "x.^a", "x**a"], X**0.7),
        (["pow(-a*x, 2)", "np.square(a*x)", "a.*x.^2./(1./a)"], U**2),
        (["arctan(a*x)", "ATAN(a*x)", "np.arctan(a*x)", "ArcTan(a*x)"], np.arctan(U)),
        (["EXP(a*x)", "Exp(a*x)", "np.e**(a*x)", "expm1(a*x) + 1"], np.exp(U)),
        (["y = a*x", "y ~ a*x", "f(x) = a*x", "=a*x", "y(x, a)=a*x"], U),
        (["erfc(a*x)", "scipy.special.erfc(a*x)"], special.erfc(U)),
        (["asinh(a*x)", "arcsinh(a*x)"], np.arcsinh(U)),
        (["acosh(1 + a*x)", "np.arccosh(1 + a*x)"], np.arccosh(1 + U)),
        (["asin(a*x) + 2*acos(a*x) + atanh(a*x)"], np.arcsin(U) + 2 * np.arccos(U) + np.arctanh(U)),
        (["sech(a*x) + cot(a*x)"], 1 / np.cosh(U) + 1 / np.tan(U)),
        (
            ["sind(a*x)", "SIN(RADIANS(a*x))", "sin(a*x*PI()/180)", "sin(a*x*np.pi/180)"],
            np.sin(np.radians(U)),
        ),
        (["pnorm(x, a, 2)", "normcdf((x - a)/2)"], stats.norm.cdf(X, 0.7, 2)),
        (["dnorm(x, a, 2)", "normpdf((x - a)/2)/2"], stats.norm.pdf(X, 0.7, 2)),
        (["plogis(x, 0, 1/a)", "expit(a*x)", "sigmoid(a*x)"], special.expit(U)),
        (
            ["besselJ(a*x, 1)", "BESSELJ(a*x, 1)", "BesselJ(1, a*x)", "besj1(a*x)", "jv(1, a*x)"],
            special.j1(U),
        ),
        (["GAMMALN(a*x)", "log(factorial(a*x - 1))"], special.gammaln(U)),
    ],
)
def test_a_spelling_means_what_it_does_where_it_comes_from(texts, values):
    for text in texts:
        model = sc.Model(text)
        assert model.parameters == ("a",) and model(X, [0.7]) == pytest.approx(values)
        assert sc.Model(to_text(model.formula))(X, [0.7]) == pytest.approx(values)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("LOG(a*x)", "base 10 in Excel"),
        ("sinc(a*x)", "Write out"),
        ("square(a*x)", "square wave"),
        ("a*x.^2.^3", "brackets"),
        ("a*2.^-x.^2", "brackets"),
        ("a*FACT(x)", "unknown function"),  # Excel's truncates
        ("pow(a*x)", "2 arguments"),
        ("exp(a, x)", "1 argument,"),
        ("exp()*a", "got 0"),
        ("exp(a,)", "expected a number"),
        ("log(y) = a*x", "expected an operator"),
        ("y = a*x + y", "both sides"),
        ("k(x + a)", "unknown function 'k'"),
        ("asinh(" * 40 + "a*x" + ")" * 40, "written out"),
    ],
)
def test_what_has_no_one_meaning_is_refused(text, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.Model(text)


@pytest.mark.parametrize("name", ["pnorm", "dnorm", "normcdf", "plogis"])
def test_a_distribution_has_no_negative_scale(name):
    assert np.isnan(sc.Model(f"{name}(x, m, s)")(X, [0, -1])).all()


def test_asinh_keeps_its_digits_far_below_0_and_near_it():
    x = np.array([-1e300, -1e9, -1e-20, 1e-20, 1e9])
    assert sc.Model("asinh(a*x - b)")(x, [1, 0]) == pytest.approx(np.arcsinh(x), rel=1e-15, abs=0)


def test_a_name_is_a_function_only_where_it_is_called():
    model = sc.Model("gamma*gamma(x) + voigt + ln*tan")
    assert model.parameters == ("gamma", "ln", "tan", "voigt") and model([4], [2, 3, 5, 7]) == 34
    assert parse(to_text(model.formula)) == model.formula


@pytest.mark.parametrize("formula", ["y = a*exp(-k*x)", "y(x) = a*EXP(-k*x)", "ln(y) = ln(a) - k*x"])
def test_an_equation_is_a_formula(formula):
    assert sc.fit(sc.Problem.from_formula(formula, DATA)).values == pytest.approx(
        {"a": 5, "k": 0.5}, rel=0.02
    )


def test_a_name_may_hold_dots_as_in_r():
    data = {"dose.1": [1, 2, 1, 2], "leaf.area": [2, 4, 3, 6], "my.group": list("aabb")}
    problem = sc.Problem.from_formula("leaf.area ~ b.0[my.group]*dose.1", data)
    assert sc.fit(problem).values == pytest.approx({"b.0[a]": 2, "b.0[b]": 3})


@pytest.mark.parametrize("right", ["a*e^(-k*x)", "a/e**(k*x)", "a*pow(e, -k*x)", "a*exp^(-k*x)"])
def test_e_to_a_power_of_an_input_is_refused(right):
    with pytest.raises(sc.InputError, match=r"Write exp\("):
        sc.Model(right)
    with pytest.raises(sc.InputError, match=r"Write exp\("):
        sc.Problem.from_formula(f"y ~ {right}", DATA)


def test_e_stays_legal_elsewhere():
    assert sc.Problem(sc.Model("d*x^h/(e^h + x^h)"), **DATA).notes == ()
    assert sc.Model("a*e^x", inputs=["e", "x"]).parameters == ("a",)
    listed = sc.Problem(sc.Model("a*e^x", parameters=["a", "e"]), **DATA)
    assert sc.check(sc.certify(listed, sc.fit(listed, [5, 0.5]).theta).to_json())


@pytest.mark.parametrize(
    ("right", "name", "meant"),
    [
        ("a*sin(x*PI/180)", "PI", "the constant pi"),
        ("a*exp(-kx) + b*x", "kx", "'k*x'"),
        ("a*E^(-k*x)", "E", "exp("),
        ("a*exp*(-k*x)", "exp", "the function exp"),
        ("a*sin(math.tau*x)", "math.tau", "a library's constant"),
        ("a*sympy.E**(-k*x)", "sympy.E", "a library's constant"),
        ("a*sinx + b*x", "sinx", "'sin(x)'"),
        ("a*x2 + b*x", "x2", "'x^2'"),
        ("a*X + b*x", "X", "the input 'x'"),
    ],
)
def test_a_likely_slip_gets_a_note(right, name, meant):
    for problem in (
        sc.Problem(sc.Model(right), **DATA),
        sc.Problem.from_formula(f"y ~ {right}", DATA, fix={"a": 1}),
        sc.Problem.from_formula(f"y ~ c[g] + {right}", DATA | {"g": list("aabbb")}),
    ):
        (note,) = problem.notes
        assert note.startswith(f"'{name}' is a parameter. Did you mean {meant}")


@pytest.mark.parametrize(
    "right", ["Vmax*x/(Km + x)", "gamma*exp(-(x - x0)^2/w) + xmid", "(x - x1)*(x - x2)", "E*x + beta"]
)
def test_ordinary_names_get_no_note(right):
    assert sc.Problem.from_formula(f"y ~ {right}", DATA).notes == ()
