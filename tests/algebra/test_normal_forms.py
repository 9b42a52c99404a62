import mpmath
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Abs, Rational, Sum, atan, cos, cosh, exp, log, pi, sin, sinh, sqrt, tan, tanh

from symcurv.algebra import is_zero, normal_form
from symcurv.expressions import logistic, softplus

x, y, z = sympy.symbols("x y z")
a, b = sympy.symbols("a b", positive=True)
n, d, k = sympy.symbols("n d k", integer=True)
m = sympy.Symbol("m", integer=True, positive=True)
f, u = sympy.Function("f"), sympy.IndexedBase("u")
half = Rational(1, 2)
plastic = sympy.CRootOf(x**3 - x - 1, 0)

ZERO = [
    (x + y) ** 3 - sympy.expand((x + y) ** 3),
    1 / (x - 1) - 1 / (x + 1) - 2 / (x**2 - 1),
    exp(x + y) - exp(x) * exp(y),
    (exp(x / 2) + 1) ** 2 - exp(x) - 2 * exp(x / 2) - 1,
    (exp(half) - 1) * (exp(half) + 1) - sympy.E + 1,
    exp((x + 1) / x) - sympy.E * exp(1 / x),
    exp(x * (1 + log(3) / x)) - 3 * exp(x),
    logistic(log(9)) - Rational(9, 10),
    logistic(x) + logistic(-x) - 1,
    tanh(x / 2) - 2 * logistic(x) + 1,
    softplus(x) - softplus(-x) - x,
    cosh(x) ** 2 - sinh(x) ** 2 - 1,
    log(Rational(9, 4)) - 2 * log(3) + 2 * log(2),
    log(x * y) - log(x) - log(y),
    log(x**2) - 2 * log(Abs(x)),
    log(sqrt(1 - x)) - log(1 - x) / 2,
    4**x - (2**x) ** 2,
    a**x * b**x - (a * b) ** x,
    (sqrt(x) + 1) ** 2 - x - 2 * sqrt(x) - 1,
    (sqrt(x * y) + 1) * (sqrt(x * y) - 1) - x * y + 1,
    sqrt(x * y) - sqrt(x) * sqrt(y),
    (sqrt(2) + sqrt(3)) ** 2 - 5 - 2 * sqrt(6),
    1 / (1 + sqrt(2)) - sqrt(2) + 1,
    sqrt(x**2 + 2 * x + 1) - Abs(x + 1),
    sympy.Max(x, y) + sympy.Min(x, y) - x - y,
    sin(3 * x) - 3 * sin(x) + 4 * sin(x) ** 3,
    cos(x - y) - cos(x) * cos(y) - sin(x) * sin(y),
    tan(x / 2) - sin(x) / (1 + cos(x)),
    sin(x + pi / 6) - sqrt(3) * sin(x) / 2 - cos(x) / 2,
    atan((x + 1) * (x - 1)) + atan(1 - x**2),
    plastic**5 - plastic**2 - plastic - 1,
    sympy.Float(0.1) * (x + 1) - x / 10 - Rational(1, 10),
    f(x * (y + 1)) - f(x * y + x),
    f(x * y).diff(x) - y * f(z).diff(z).subs(z, x * y),
    Sum(x * u[d] + (u[d] - y) ** 2, (d, 1, m))
    - (x - 2 * y) * Sum(u[k], (k, 1, m))
    - Sum(u[k] ** 2, (k, 1, m))
    - m * y**2,
    Sum(logistic(u[d]) / y, (d, 1, m)) - Sum(logistic(u[d]), (d, 1, m)) / y,
    Sum(u[d] * u[k], (d, 1, m), (k, 1, m)) - Sum(u[d] * u[k], (k, 1, m), (d, 1, m)),
    Sum(d * x, (d, 1, 4)) - 10 * x,
    Sum(0.1 * d * x, (d, 1, 3)) - 0.6 * x,
    sympy.Derivative(0.1 * x**3, x) - 0.3 * x**2,
    a ** (y + 1) - a * a**y,
    1 / (1 + (b / a) ** y) - a**y / (a**y + b**y),
    (x**2) ** (y / 2) - exp(y * log(x**2) / 2),
    x**y - exp(y * log(x)),  # the logarithm rules a negative base out
    sum((s + 1) ** 2 - s**2 - 2 * s - 1 for s in sympy.symbols("s:40")),
]

NOT_ZERO = [
    sqrt(x**2) - x,
    log(x**2) - 2 * log(sqrt(x**2)) + Abs(x) - x,
    sqrt(x * y**2) * (Abs(x) - x) + Abs(x) - x,  # x < 0 is allowed where y = 0
    sqrt(x * y) * (Abs(x) - x),
    (1 + (x * y**2) ** pi) * (Abs(x) - x),  # likewise
    sympy.atanh(x + 1e-20) - sympy.atanh(x),
    Sum(sin(pi * x), (x, half, 5 * half)),
    sympy.Function("exp")(x) - exp(x),
    exp(x * y) - exp(x) * exp(y),
    x**n - Abs(x) ** n,
    f(x).diff(x) - f(x),
    f(x, y).diff(x) - f(x, y).diff(y),
    Sum(u[d] ** 2, (d, 1, m)) - Sum(u[d], (d, 1, m)) ** 2,
    Sum(u[d], (d, 1, m)) - Sum(u[d], (d, 0, m)),
    Sum(u[d] * u[k], (d, 1, m), (k, 1, m)) - m * Sum(u[d] ** 2, (d, 1, m)),
    exp(Rational(1, 10**40)) - 1,
    sympy.nan,
    sympy.zoo * x,
    (x + 1) / ((x + 1) ** 2 - x**2 - 2 * x - 1),
    log(-(x**2) - 1) - log(x**2 + 1),
]


@pytest.mark.parametrize("expression", ZERO, ids=str)
def test_identities_are_recognised(expression):
    assert is_zero(expression)
    assert normal_form(expression) == 0


@pytest.mark.parametrize("expression", NOT_ZERO)  # no text ids: the two exps print in either order
def test_false_or_undefined_identities_are_not(expression):
    assert not is_zero(expression)


@pytest.mark.parametrize(
    ("expression", "point"),
    [
        ((x**2) ** (y / 2) - x**y, {x: -2, y: 1}),
        ((x**2) ** (y / 2) - (-x) ** y, {x: 2, y: 3}),
        (x**y * (Abs(x) - x), {x: -2, y: 2}),
        ((x - z) ** y * (sqrt((x - z) ** 2) - x + z), {x: 0, z: 1, y: 0}),
        (x ** (sin(y) ** 2 + cos(y) ** 2) * (Abs(x) - x), {x: -2, y: 0}),
        ((x**2) ** (n / 4) - x ** (n / 2), {x: -2, n: 2}),
        (Sum((x**2) ** (k / 4) - x ** (k / 2), (k, 2 * m, 2 * m)), {x: -2, m: 1}),
        (sympy.Pow(0, y**2), {y: 0}),
    ],
)
def test_an_exponent_may_turn_out_whole(expression, point):
    """Each is 0 within the table's domain of a real power, and is not 0 at this point outside it."""
    assert is_zero(expression, in_domain=True) and not is_zero(expression)
    value, same = (sympy.N(each.subs(point).doit()) for each in (expression, normal_form(expression)))
    assert abs(value) > 0.5 and abs(same - value) < 1e-9


@pytest.mark.parametrize(
    "expression",
    [
        x ** (y + 1) - x * x**y,
        1 / (1 + (z / x) ** y) - x**y / (x**y + z**y),
        (x**y + 1) * (x**-y + 1) - x**y - x**-y - 2,
    ],
)
def test_the_laws_of_powers_hold_in_their_domain(expression):
    assert is_zero(expression, in_domain=True) and normal_form(expression, in_domain=True) == 0


@pytest.mark.parametrize("huge", [(x + y + z + a + b) ** 5000, (x + 1) ** 10**9, exp(10**9 * x) + exp(x)])
def test_huge_expressions_are_given_up_or_left_unexpanded(huge):
    assert not is_zero(huge - 1)


def _grow(children):
    unary = st.sampled_from(
        [exp, log, sqrt, tanh, sin, cos, Abs, sympy.cbrt, lambda t: t**2, lambda t: 1 / t]
    )
    binary = st.sampled_from([sympy.Add, sympy.Mul, lambda s, t: s - t])
    return st.builds(lambda g, t: g(t), unary, children) | st.builds(
        lambda g, s, t: g(s, t), binary, children, children
    )


def _real_value(expression, point):
    """By mpmath, or None where any part is undefined, complex or too near a pole to trust."""
    values = [sympy.N(part.subs(point), 60) for part in sympy.postorder_traversal(expression)]
    return values[-1] if all(v.is_real and v.is_Number and abs(v) < 1e9 for v in values) else None


@settings(max_examples=150)
@given(
    st.recursive(st.sampled_from([x, y, x * y, x - y, -2 * x, half, y / 3]), _grow, max_leaves=5),
    st.tuples(*[st.sampled_from([Rational(-7, 5), Rational(-1, 3), 0, Rational(2, 7), 1])] * 2),
)
def test_the_normal_form_has_the_expressions_value(expression, values):
    point = {x: values[0], y: values[1]}
    if (expected := _real_value(expression, point)) is not None:
        assert abs(sympy.N(normal_form(expression).subs(point), 60) - expected) < mpmath.mpf("1e-15")
