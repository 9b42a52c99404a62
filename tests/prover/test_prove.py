import mpmath
import pytest
import sympy
from flint import ctx
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import (
    Abs,
    Add,
    And,
    Eq,
    Equivalent,
    Ge,
    Gt,
    Implies,
    Matrix,
    Mul,
    Ne,
    Or,
    Pow,
    Rational,
    Sum,
    atan,
    cos,
    cosh,
    exp,
    log,
    pi,
    sin,
    sqrt,
    tanh,
)

import symcurv as sc
from symcurv import indefinite, logistic, positive_semidefinite, softplus

x, y, z, t = sympy.symbols("x y z t")
a, b, c = sympy.symbols("a b c", positive=True)
s = sympy.Symbol("s", nonnegative=True)
q = sympy.Symbol("q", nonzero=True)
n, k, d = sympy.symbols("n k d", integer=True)
m = sympy.Symbol("m", integer=True, positive=True)
f, u = sympy.Function("f"), sympy.IndexedBase("u")
U, V = Matrix(sympy.symbols("u:5")), Matrix(sympy.symbols("v:5"))
A = Matrix(2, 3, sympy.symbols("a:6"))
total = Sum(f(u[d]), (d, 1, m))

THEOREMS = [
    (x**2 + y**2 >= 2 * x * y, []),
    ((a + b) / 2 >= sqrt(a * b), []),
    ((x + y) / 2 >= sqrt(x * y), [x >= 0, y >= 0]),
    ((a + b + c) / 3 >= sympy.cbrt(a * b * c), []),
    (a / (b + c) + b / (a + c) + c / (a + b) >= 1.5, []),
    (U.dot(V) ** 2 <= U.dot(U) * V.dot(V), []),
    (x**4 * y**2 + x**2 * y**4 + 1 >= 3 * x**2 * y**2, []),
    (Abs(x + y) <= Abs(x) + Abs(y), []),
    (sympy.Max(x, y) >= (x + y) / 2, []),
    (Eq(sqrt(x**2), Abs(x)), []),
    (sqrt(s + 1) > sqrt(s), []),
    (q**2 + 1 / q**2 >= 2, []),
    (n**2 >= n, []),
    (Ne(2 * n, 2 * k + 1, evaluate=False), []),
    (Implies(x > y, x**3 > y**3), []),
    (Equivalent(x**2 < 1, And(x > -1, x < 1)), []),
    (x > 0, [1 / x > 0]),
    (x / (x + y) > 0, [y >= 0, x > y]),
    (x < 2, [Eq(x**3, x + 1)]),
    (x > 1, [Eq(x**2, 2), x > 0]),
    (Eq(0.1 * x + 0.2 * y, 0.3), [Eq(x, 1), Eq(y, 1)]),
    (Eq(tanh(x), 2 * logistic(2 * x) - 1), []),
    (Eq(logistic(x).diff(x), logistic(x) * logistic(-x)), []),
    (Eq(tanh(x + y), (tanh(x) + tanh(y)) / (1 + tanh(x) * tanh(y))), []),
    (Eq(log(logistic(x) / (1 - logistic(x))), x), []),
    (logistic(x).diff(x) <= Rational(1, 4), []),
    (Abs(tanh(x)) < 1, []),
    (Abs(tanh(x)) <= Abs(x), []),
    (tanh(x) >= x - x**3 / 3, [x >= 0]),
    (logistic(x) < logistic(y), [x < y]),
    (logistic(x) > 0.88, [x >= 2]),
    (softplus(x) > sympy.Max(x, 0), []),
    (exp(x) >= 1 + x, []),
    (exp(x + y) >= 1 + x + y, []),
    (exp(x) >= 1 + x + x**2 / 2, [x >= 0]),
    (exp((x + y) / 2) <= (exp(x) + exp(y)) / 2, []),
    (cosh(x) >= 1 + x**2 / 2, []),
    (log(a) <= a - 1, []),
    (log(1 + x) >= x / (1 + x), [x > -1]),
    (a * log(a / b) >= a - b, []),
    (y > 0, [Eq(y, exp(x))]),
    (x < 1, [Eq(exp(x), 2)]),
    (x + y > 0, [Eq(logistic(x + y), z), z > 0.5]),
    (sin(x) * cos(x) <= 0.5, []),
    (sin(x) < x, [x > 0]),
    (Abs(tanh(x) - tanh(y)) <= Abs(x - y), []),
    (Abs(logistic(x) - logistic(y)) <= Abs(x - y) / 4, []),
    (x > 0, [Eq(x + exp(x), 2)]),
    (x < 1, [Eq(exp(x), 3 * x), x < 1.5]),
    (sin(x) > 0, [x > 0, x < pi]),
    (Abs((1 / (1 + exp(-x))).diff(x, 2)) <= 0.1, []),
    (Eq(sympy.atanh(tanh(x)), x), []),
    (Eq(sympy.sech(x) ** 2, 1 - tanh(x) ** 2), []),
    (z > 0, [Eq(x**2, 2), Eq(y**3 + y, x), Eq(z, y**2)]),
    (x > 0, [a**x > 1, a > 1]),
    (Eq(Matrix([(x + 1) ** 2, y]), Matrix([x**2 + 2 * x + 1, y])), []),
    (positive_semidefinite(A * A.T), []),
    (positive_semidefinite(Matrix(3, 3, sympy.symbols("m:9")).T * Matrix(3, 3, sympy.symbols("m:9"))), []),
    (atan(x) < pi / 2, []),
    (Gt(exp(pi), pi**sympy.E, evaluate=False), []),
    (indefinite([[0, x], [x, y]]), [Ne(x, 0)]),
    (positive_semidefinite(A.T * A), []),
    (positive_semidefinite(U * U.T), []),
    (~indefinite(-U * U.T), []),
    (Equivalent(positive_semidefinite([[1, x, x], [x, 1, x], [x, x, 1]]), And(2 * x >= -1, x <= 1)), []),
    (positive_semidefinite([[1, sympy.E], [sympy.E, exp(2)]]), []),
    (Eq(f(x), f(y)), [Eq(x, y)]),
    (indefinite([[0, total], [total, x]]), [Ne(total, 0)]),
    (Ge(Sum(u[d] ** 2, (d, 1, m)), 0, evaluate=False), []),
]

FALSEHOODS = [
    (x**2 > 0, []),
    (Eq(sqrt(x**2), x), []),
    (Eq((x + y) ** 2, x**2 + y**2), []),
    (x**2 >= x, []),
    (Ne(x**2, 2), []),
    (Ne(x**5, x + 1), []),
    (s > 0, []),
    (n**2 > n, [n > 0]),
    (exp(x) > 1 + x, []),
    (Abs(logistic(x) - logistic(y)) <= Abs(x - y) / 5, []),
    (exp(x) >= 1 + x + x**2 / 2, []),
    (Ne(exp(x), 3), []),
    (logistic(x) < 0.999999, []),
    (Eq(log(x * y), log(x) * log(y)), [x > 0, y > 0]),
    (y > 1, [Eq(y, exp(x) + x)]),
    (And(x**2 >= 0, y > z), [t > 3]),
    ((x - 0.123456) ** 2 > 1e-30, []),
    (indefinite([[0, x], [x, y]]), []),
    (positive_semidefinite([[0, 0, 0], [0, 0, x], [0, x, 1]]), []),
    (positive_semidefinite([[1, x, x], [x, 1, x], [x, x, 1]]), [x**2 <= 1]),
]


@pytest.mark.parametrize(("statement", "hypotheses"), THEOREMS, ids=str)
def test_theorems_are_proved(statement, hypotheses):
    proof = sc.prove(statement, hypotheses, timeout=60)
    assert (proof.status, proof.counterexample) == ("proved", None), proof.reason


@pytest.mark.parametrize(("statement", "hypotheses"), FALSEHOODS, ids=str)
def test_falsehoods_are_refuted_at_a_point_that_sympy_confirms(statement, hypotheses):
    proof = sc.prove(statement, hypotheses, timeout=60)
    assert proof.status == "refuted", proof.reason
    point = proof.counterexample
    assert set(point) == And(statement, *hypotheses).free_symbols
    assert not any(value.has(sympy.Float) for value in point.values())
    assert all(hypothesis.subs(point) for hypothesis in hypotheses)
    if hasattr(statement, "matrix"):
        assert sc.prove(statement.subs(point)).status == "refuted"
    elif isinstance(statement, Ne):
        assert abs((statement.lhs - statement.rhs).subs(point).evalf(30, maxn=60)) < 1e-25
    else:
        assert not statement.subs(point)


def test_statements_about_any_function_are_refuted_by_values_of_one():
    point = sc.prove(Eq(f(x), f(y))).counterexample
    assert point[x] != point[y] and point[f(x)] != point[f(y)]
    point = sc.prove(Eq(Sum(u[d] ** 2, (d, 1, m)), Sum(u[d], (d, 1, m)) ** 2)).counterexample
    assert point[m] == 2 and point[u[1]] * point[u[2]] != 0


@pytest.mark.parametrize(
    "statement",
    [
        Eq(Add(1 / x, -1 / x, evaluate=False), 0, evaluate=False),
        Eq(Mul(x, 1 / x, evaluate=False), 1, evaluate=False),
        Eq(Pow(sqrt(x), 2, evaluate=False), x, evaluate=False),
        Eq((x**2 - 1) / (x - 1), x + 1),
        Eq(log(x * y), log(x) + log(y)),
        Eq(log(x**2), 2 * log(x)),
        Ge(sqrt(x), 0, evaluate=False),
        Ge(s**0.5 / s, 0, evaluate=False),
        Ge(x**y, 0, evaluate=False),
        Eq(sympy.tan(x) * cos(x), sin(x)),
        Or(Eq(x, 0), 1 / x**2 > 0),
        positive_semidefinite([[1 / x**2]]),
        Ge(Sum(1 / u[d] ** 2, (d, 1, m)), 0, evaluate=False),
    ],
    ids=str,
)
def test_a_statement_that_can_be_undefined_is_not_proved(statement):
    proof = sc.prove(statement, timeout=3)
    assert proof.status == "unknown"
    assert "defined" in proof.reason


def test_an_undefined_hypothesis_does_not_silently_drop_a_case():
    assert sc.prove(x > 0, [Or(Eq(x, 0), 1 / x > 0)]).status == "unknown"
    assert sc.prove(Ne(x, 0), [x**m < 1]).counterexample[x] == 0
    assert sc.prove(x >= 0, [x**y < 1]).status == "unknown"


@pytest.mark.parametrize(
    "hypotheses",
    [
        [x > 1, x < 0],
        [x**2 + 1 < 0],
        [a < 0],
        [Eq(x, 0), 1 / x > 0],
        [n > 0, n < 1],
        [exp(x) < 1 + x],  # satisfiable if exp(x) were any positive number
        [Eq(x, 1), exp(x) > 2.72],
        [sin(x) > 0, x > 4, x < 6],  # no axiom sees this one
        [Eq(x, y), f(x) > f(y)],
        [Eq(sin(x) / (x - 5), 0), x > 4, x < 6],  # these change sign, but across a pole or a gap
        [Eq(sin(x), 0), x > 5, x < 7, (x - 6.3) ** 2 > 0.01],
        [Sum(u[d] ** 2, (d, 1, m)) * m < Sum(u[d], (d, 1, m)) ** 2],
    ],
    ids=str,
)
@pytest.mark.parametrize("statement", [z**2 >= 0, z > 5], ids=str)
def test_contradictory_hypotheses_decide_nothing(statement, hypotheses):
    proof = sc.prove(statement, hypotheses)
    assert proof.status == "unknown"
    assert "contradictory" in proof.reason


def test_statements_that_sympy_has_evaluated_say_so():
    assert "already evaluated" in sc.prove(a > 0).reason
    assert sc.prove(a < 0).status == "refuted"
    assert sc.prove(a > 0, [x**2 < 0]).status == "unknown"


@pytest.mark.parametrize(
    "statement",
    [
        Ge(sympy.gamma(x) ** 2, 0, evaluate=False),
        Eq((x + sympy.I) * (x - sympy.I), x**2 + 1),
        x < sympy.oo,
        (x + y + z + t + 1) ** 2000 >= x,
    ],
    ids=["gamma", "complex", "infinite", "huge"],
)
def test_what_is_beyond_the_prover_is_unknown(statement):
    assert sc.prove(statement, timeout=2).status == "unknown"


def test_the_time_limit_is_reported():
    w = sympy.symbols("w:7", positive=True)
    shapiro = sum(w[i] / (w[i - 1] + w[i - 2]) for i in range(7)) >= Rational(7, 2)
    for timeout in (1e-6, 0.3):
        proof = sc.prove(shapiro, timeout=timeout)
        assert proof.status == "unknown" and "time limit" in proof.reason


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: sc.prove(x + 1 == 1 + x), "sympy.Eq"),
        (lambda: sc.prove(x + 1), "relation"),
        (lambda: sc.prove(x), "relation"),
        (lambda: sc.prove("x > 0"), "relation"),
        (lambda: sc.prove(x > 0, [x != 0]), "sympy.Eq"),
        (lambda: sc.prove(x > 0, "x > 1"), "hypothesis"),
        (lambda: sc.prove(x > 0, timeout=0), "timeout"),
        (lambda: sc.prove(x > 0, timeout=float("nan")), "timeout"),
        (lambda: sc.prove(Eq(sympy.Symbol("i", imaginary=True) ** 2, x)), "real"),
        (lambda: indefinite([[1, 2], [3, 4]]), "symmetric"),
        (lambda: indefinite([[1, 2]]), "square"),
        (lambda: indefinite([]), "square"),
        (lambda: indefinite([[1, 2], [2]]), "differ in length"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(sc.InputError, match=cause):
        call()


def test_the_callers_precision_neither_matters_nor_changes():
    with mpmath.workdps(3), ctx.workprec(8):
        assert sc.prove(exp(x) < 2.7182818286, [x <= 1]).status == "proved"
        assert (mpmath.mp.dps, ctx.prec) == (3, 8)


_CURVES = [
    exp(x),
    exp(-x / 2),
    tanh(x),
    logistic(3 * x),
    log(1 + x**2),
    sin(x),
    cos(2 * x),
    atan(x),
    Abs(x),
    x,
]


@settings(max_examples=30)
@given(st.sampled_from(_CURVES), st.sampled_from(_CURVES), st.integers(-12, 12), st.sampled_from([1, -1]))
def test_no_axiom_proves_a_bound_that_a_known_point_breaks(first, second, eighths, side):
    curve, point = side * (first + 2 * second), Rational(eighths, 8)
    bound = Rational(str(curve.subs(x, point).evalf(20))) + Rational(1, 10**6)
    near = [x >= point - Rational(1, 100), x <= point + Rational(1, 100)]
    assert sc.prove(Ge(curve, bound, evaluate=False), near, timeout=2).status != "proved"


@given(st.lists(st.integers(-2, 2), min_size=10, max_size=10), st.sampled_from([-1, 0, 1]), st.integers(3, 5))
def test_definiteness_agrees_with_the_signs_of_a_congruent_diagonal(entries, sign, size):
    factor = Matrix(2, 5, entries)[:, :size]
    matrix = factor.T * sympy.diag(1, sign) * factor
    roots = matrix.charpoly().real_roots()
    assert bool(sc.prove(positive_semidefinite(matrix))) == bool(min(roots) >= 0)
    assert bool(sc.prove(indefinite(matrix))) == bool(min(roots) < 0 < max(roots))
