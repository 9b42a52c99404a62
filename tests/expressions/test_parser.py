import decimal
from decimal import Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational

import symcurv as sc
from symcurv.expressions import exact, number_text, parse, to_text

a, b, c = sympy.symbols("a b c")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-a^2", -(a**2)),
        ("a^b^c", a ** (b**c)),
        ("2^-a*b", 2**-a * b),
        ("a/b/c - a - -b", a / b / c - a + b),
        ("a + b^2*c", a + b**2 * c),
        ("0.1*a + 1.e-3 + .5E+1", a / 10 + Rational(5001, 1000)),
        ("0.12345678901234567890123*a", Rational(12345678901234567890123, 10**23) * a),
        ("a × b − pi", a * b - sympy.pi),
        ("a *\n exp(1)^b", a * sympy.exp(b)),
    ],
)
def test_precedence_and_exact_literals(text, expected):
    assert parse(text).expression == expected


def test_every_other_name_is_the_users():
    names = ("E", "I", "N", "S", "b2", "b10", "beta", "gamma", "if", "lambda", "time (s)", "µ", "μ")
    model = sc.Model(
        " + ".join(f"{i + 1}*{name}" for i, name in enumerate(names)).replace("time (s)", "`time (s)`"),
        inputs=["x"],
    )
    assert model.parameters == names
    assert model([0], np.ones(13)) == pytest.approx([91])
    assert parse(to_text(model.formula)) == model.formula


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("2a", "expected an operator"),
        ("a*(b", r"expected \)"),
        ("a +", "found the end"),
        ("foo(a)", "unknown function 'foo'"),
        ("sign(a)", "not smooth"),
        ("Heaviside(a)", "not smooth"),
        ("a*x²", r"with \^"),
        ("a/0", "divides by zero"),
        ("a*log(-1)", "not a finite real"),
        ("a*(-8)^(1/3)", "not a finite real"),
        ("a*tan(pi/2)", "not a finite real"),
        ("__import__('os').getcwd()", "unknown function"),
        ("(a).real", "expected an operator"),
        ("9^9^9^9", "limit"),
        ("1e999999999", "limit"),
        ("1e" + "9" * 30, "limit"),
        ("1e-999999999", "limit"),
        ("((2*a)^9999)^9999", "limit"),
        ("(a^9999)^9999", "limit"),
        ("exp(exp(exp(exp(9))))", "limit"),
        ("exp(1e9*log(2))", "limit"),
        ("pi^pi^pi^pi^pi", "limit"),
        ("sin(99*" * 40 + "1" + ")" * 40, "limit"),
        ("(" * 10_000 + "a" + ")" * 10_000, "nested"),
        ("a^" * 10_000 + "a", "nested"),
        ("1e3000*" * 5000 + "a", "limit"),
        ("+".join(f"{k}^-900" for k in range(2, 3000)), "limit"),
        ("a+" * 30_000 + "a", "longer"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_formulas_are_refused_with_their_cause(text, cause):
    with pytest.raises(sc.InputError, match=cause):
        parse(text)


@pytest.mark.parametrize("formula", [sympy.sign(a), sympy.floor(a), sympy.zeta(a), a + sympy.I, a > 0, None])
def test_bad_sympy_formulas_are_refused(formula):
    with pytest.raises(sc.InputError):
        sc.Objective(formula)


@pytest.mark.parametrize(
    "text",
    [
        "tanh(b*" * 49 + "a" + ")" * 49,
        "1/(1 + b*" * 49 + "a" + ")" * 49,
        "+".join(f"sin({k}*a)*b" for k in range(1, 450)),
        "(b*12)^0.123456789 + 12^0.987654321*a + exp(a + 0.123456789*log(12))",
    ],
    ids=lambda value: value[:20],
)
def test_formulas_within_the_limits_work(text):
    objective = sc.Objective(text)
    precise = objective.precise(30).hessian([0.5, 0.9])
    assert objective.hessian([0.5, 0.9]) == pytest.approx(np.array(precise.tolist(), float))
    assert parse(to_text(objective.formula)) == objective.formula


PIECES = [
    *"ab0129()()+-*/^^. `e,'",
    "**",
    "exp(",
    "log(",
    "sqrt(",
    "tan(",
    "tanh(",
    "softplus(",
    "pi",
    "1e308",
    "0.5",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=8))
def test_any_text_is_refused_or_survives_a_round_trip(text):
    try:
        formula = parse(text)
    except sc.InputError:
        return
    assert parse(to_text(formula)).tree == formula.tree


@pytest.mark.parametrize(
    "tenth",
    [
        0.1,
        np.float64(0.1),
        np.float32(0.1),
        "0.10",
        " 1e-1 ",
        "1/10",
        Fraction(1, 10),
        Decimal("0.1"),
        sympy.Float(0.1),
    ],
)
def test_a_float_is_the_shortest_decimal_that_prints_as_it(tenth):
    with decimal.localcontext(prec=1, traps=[decimal.Inexact]):
        assert exact(tenth) == Rational(1, 10)
        assert number_text(tenth) == "0.1"


def test_other_numbers_mean_themselves():
    assert exact(mpmath.mpf(0.1)) == Rational(*(0.1).as_integer_ratio())
    assert exact(np.int64(2**62 + 1)) == 2**62 + 1
    assert exact("log(3)/2") == sympy.log(3) / 2
    assert exact(0.1 * a) == a / 10


@given(st.floats(allow_nan=False, allow_infinity=False) | st.fractions() | st.integers())
def test_number_text_reads_back(value):
    assert exact(number_text(value)) == exact(value)
    assert number_text(exact(value)) == number_text(value)


@pytest.mark.parametrize(
    "value", [np.nan, "inf", "a", 1j, None, sympy.oo, mpmath.nan, "1e999999999", 10**5000], ids=type
)
def test_bad_numbers_are_refused(value):
    with pytest.raises(sc.InputError):
        exact(value)
