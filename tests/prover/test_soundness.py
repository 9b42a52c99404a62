"""Statements that SymPy's own evaluation would get wrong, by hazard. The veto is off, so it hides nothing."""

import threading
import time

import pytest
import sympy
from sympy import (
    ITE,
    Abs,
    Derivative,
    Eq,
    Equivalent,
    Float,
    Function,
    Ge,
    Gt,
    IndexedBase,
    Matrix,
    Max,
    Mul,
    Ne,
    Not,
    Pow,
    Rational,
    Subs,
    Sum,
    Symbol,
    Xor,
    atan,
    atanh,
    exp,
    log,
    pi,
    sign,
    sin,
    sqrt,
    zeros,
)
from sympy.utilities.lambdify import implemented_function

import symcurv as sc
from symcurv.precision import WorkingPrecision
from symcurv.prover.deciding.proving import _prove_without_veto
from symcurv.theory import smooth

x, y, h = sympy.symbols("x y h")
r, a = Symbol("r", real=True), Symbol("a", positive=True)
i, j, k, m = sympy.symbols("i j k m", integer=True)
n, count = Symbol("n", integer=True, positive=True), Symbol("count", integer=True, nonnegative=True)
f, g, p = Function("f"), Function("g", nonnegative=True), Function("p", nonzero=True)
X, A, B, W = map(IndexedBase, "XABW")
half, row, zero = Rational(1, 2), sympy.Idx("row", n), Symbol("zero", zero=True)
v = Matrix([x, y])
P, Q = Eq(v, zeros(2, 1)), Eq(v.T, zeros(1, 2))


def equal(left, right):
    return Eq(left, right, evaluate=False)


def layers(weight):
    return Sum(atan(Sum(weight * exp(Sum(A[k, j] + B[k, j], (j, 1, n))), (k, 1, n))), (i, 1, n))


class sine(sin):
    """A subclass may mean anything."""


FLOATS = [
    ("refuted", Sum(0.1 * k * x, (k, 1, 3)) > 0.6 * x, [x > 0]),
    ("refuted", Derivative(0.1 * x**3, x) > 0.3 * x**2, [x > 0]),
    ("refuted", Subs(0.1 * y * x, y, 3) > 0.3 * x, [x > 0]),
    ("proved", Eq(Sum(0.9**k * x, (k, 0, 3)), 3.439 * x), []),
    ("refuted", Eq(atanh(x + 1e-20), atanh(x)), [x > 0, x < half]),
    ("proved", Eq(Sum(0.1 * k * x, (k, 1, 3)), 0.6 * x), []),
    ("proved", Eq(Derivative(0.1 * x**3, (x, 2)), 0.6 * x), []),
    ("proved", Eq(Subs(y + 0.1 * x, y, 0.2 * x), 0.3 * x), []),
    ("refuted", Eq(sympy.asinh(x + 1e-20), sympy.asinh(x)), []),
    ("refuted", Eq(Sum(X[k] + 1e-20, (k, 1, n)), Sum(X[k], (k, 1, n))), []),
    ("proved", equal(Float("0.1", 30) * x, x / 10), []),
    ("proved", equal(Float("0.1", 3) * x, x / 10), []),
    ("refuted", Eq(Float("0.10000000000000000001") * x, x / 10), []),
    ("proved", Eq(5e-324 * x, 5 * x / 10**324), []),
    ("proved", equal(Float("1e-400") * x, x / 10**400), []),
    ("proved", equal(x**2.0, x**2), []),
]
POLES = [
    ("undefined", Eq(Sum(x / (1 + 1 / k), (k, 0, 1)), x / 2), []),
    ("undefined", Eq(Sum(x**k / x, (k, 1, 2)), 1 + x), []),
    ("undefined", Eq(Sum(x * sqrt(k - 1) * sqrt(k - 4), (k, 0, 0)), -2 * x), []),
    ("undefined", Eq(Subs(x / y, y, x), 1), []),
    ("undefined", Eq(Subs(y**2, y, sqrt(x)), x), []),
    ("undefined", Eq(Subs(x * y, y, 1 / x), 1), []),
    ("undefined", Eq(Sum(k * log(x), (k, -1, 1)), 0), []),
    ("undefined", Ge(Sum(1 / (k - 2) ** 2, (k, 1, n)), 0, evaluate=False), []),
    ("undefined", Eq(Sum(1 / k, (k, 1, m)) + x, Sum(1 / j, (j, 1, m)) + x), []),
    ("proved", Eq(Sum(1 / k, (k, 1, m)) + x, Sum(1 / j, (j, 1, m)) + x), [m >= 0]),
    ("proved", Gt(Sum(1 / k, (k, 1, n)), 0, evaluate=False), []),
    ("proved", Eq(Sum(x**k / x, (k, 1, 2)), 1 + x), [Ne(x, 0)]),
]
POWERS = [
    ("proved", Eq(Sum(x**k, (k, 0, 2)), 1 + x + x**2), []),
    ("proved", equal(Pow(x, 0, evaluate=False), 1), []),
    ("refuted", Gt(x**count, 0), [x >= 0]),
    ("refuted", Eq(x**count, 0), [Eq(x, 0)]),
    ("proved", Eq(x**n, 0), [Eq(x, 0)]),
    ("refuted", Gt(x**a, 0), [x >= 0]),
    ("proved", Eq(x ** (a + 1), x * x**a), [x >= 0]),
    ("undefined", Ge(x**y, 0), [x >= 0, y < 0]),
    ("undefined", Eq(x**m * x ** (1 - m), x), []),
    ("refuted", x > 0, [(x * y**2) ** a >= 0, x * y**2 >= 0]),
]
DERIVATIVES = [
    ("undefined", Eq(Derivative(Abs(r), r), sign(r)), []),
    ("proved", Eq(Derivative(Abs(r), r), sign(r)), [Ne(r, 0)]),
    ("undefined", Eq(Derivative(sign(r), r), 0), []),
    ("undefined", Derivative(Max(r, 0), r) >= 0, []),
    ("undefined", Eq(Derivative(log(x), x), 1 / x), [Ne(x, 0)]),
    ("undefined", Eq(Derivative(x**1.5, x), 1.5 * sqrt(x)), [x >= 0]),
    ("undefined", Eq(Derivative(x + 1 / y, x), 1), []),
    ("undefined", Eq(Subs(Derivative(Abs(r), r), r, 0), 0), []),
    ("undefined", Eq(Derivative(x + Abs(r), x, r), 0), []),
    ("undefined", Eq(Derivative(Sum(Abs(r - k), (k, 1, n)), (r, 2)), 0), []),
    ("refuted", Eq(Derivative(x**3, x), 2 * x**2), []),
    ("refuted", Eq(Derivative(x**2 + f(y), x), x), []),
    ("refuted", Eq(Derivative(y, x), y), []),
    ("proved", Ne(x, 0), [f(x).diff(x) / x > 0]),
    ("proved", Eq(Derivative(f(g(1 / x), y), x, y), f(g(1 / x), y).diff(x, y)), [x > 0]),
    ("proved", Eq(Derivative(f(g(x).diff(x)), x), f(g(x).diff(x)).diff(x)), []),
    ("proved", Eq(Derivative(Sum(X[k] * x**2, (k, 1, n)), x), 2 * x * Sum(X[k], (k, 1, n))), []),
    ("proved", Eq(Derivative(f(x, x * y), x, y), f(x, x * y).diff(y).diff(x)), []),
    ("proved", Eq(Derivative(f(g(x)), (x, 2)), f(g(x)).diff(x, 2)), []),
    ("proved", Eq(Subs(Derivative(f(x) * y, x), x, y), y * f(y).diff(y)), []),
    ("refuted", Eq(Subs(Derivative(f(x, y), x), x, y), Derivative(f(y, y), y)), []),
    ("unknown", Eq(Derivative(f(x), (x, n)), Derivative(f(x), x)), [Eq(n, 1)]),
    ("unknown", Eq(Derivative(X[i] * X[j], X[i]), X[j]), []),
    ("unknown", Eq(Derivative(k**2, k), 2 * k), []),
    ("unknown", equal(Derivative(sin(zero, evaluate=False), zero), 1), []),
    ("proved", Eq(Derivative(f(g(x), g(y)), x, y), f(g(x), g(y)).diff(x, y)), []),
    ("refuted", Eq(f(g(x), g(y)).diff(x), Derivative(f(g(x), g(x)), x)), [Eq(x, y)]),
    ("proved", Eq(Derivative(f(g(x), Subs(g(x), x, 1)), g(x)), Subs(Derivative(f(h, g(1)), h), h, g(x))), []),
    ("unknown", Derivative(f(X[i], X[j]), X[i]) ** 2 >= 0, []),
    ("undefined", Ne(r, 0), [Derivative(r * Abs(r), r) < 1]),
    ("unknown", Eq(Derivative(smooth("phi")(x), x), smooth("phi'")(x)), []),
]
LOGIC = [
    ("refuted", Not(Equivalent(P, Q)), []),
    ("refuted", Xor(P, Q), [P]),
    ("proved", Equivalent(P, Q), []),
    ("proved", Xor(P, Q, Eq(x, 0)), [P]),
    ("proved", ITE(P, Q, Not(Q)), []),
    ("proved", Ne(v, zeros(2, 1)), [y > 0]),
    ("unknown", sc.positive_semidefinite(Matrix([[1, sympy.floor(x)], [0, 1]])).subs(x, 10), []),
    ("refuted", Xor(0.5 * x > 0, x / 2 > 0), []),
]
SUMS = [
    ("proved", Equivalent(Sum(X[k], (k, 1, n)) > 0, Sum(X[n + 1 - k], (k, 1, n)) > 0), []),
    ("proved", Eq(Sum(X[n - k] + A[k], (k, 0, n)), Sum(X[k] + A[n - k], (k, 0, n))), []),
    ("proved", Eq(Sum(x / (n + 1 - k), (k, 1, n)), Sum(x / k, (k, 1, n))), []),
    ("proved", Eq(Sum(W[n + 1 - i, j], (j, 1, m), (i, 1, n)), Sum(W[i, j], (j, 1, m), (i, 1, n))), []),
    ("refuted", Eq(Sum(X[n - k], (k, 1, n)), Sum(X[k], (k, 1, n))), []),
    ("refuted", Eq(Sum(A[k] * X[n + 1 - k], (k, 1, n)), Sum(A[k] * X[k], (k, 1, n))), []),
    ("refuted", x > 0, [Eq(count, 0), Eq(Sum(log(k * (count + 1) - count), (k, 1, count)), 0)]),
    ("proved", Eq(Sum(2 * X[row], (row, 0, n - 1)), 2 * Sum(X[k], (k, 0, n - 1))), []),
    ("unknown", Ge(row * x**2, 0), []),
    ("unknown", Eq(Sum(X[sympy.Idx(i)], (i, 1, 2)), 2 * X[sympy.Idx(i)]), []),
    ("unknown", Eq(Subs(X[i], X.label, A.label), X[i]), []),
    ("refuted", Eq(layers(W[i, k]), layers(W[k, i])), []),
    ("proved", equal(layers(W[i, k]), layers(W[i, k]).xreplace({i: j, j: k, k: i})), []),
    ("refuted", Eq(Subs(Sum(x * X[k], (k, 1, n)), x, k), Sum(k * X[k], (k, 1, n))), []),
    ("proved", Eq(Subs(Sum(x * X[k], (k, 1, n)), x, k), k * Sum(X[j], (j, 1, n))), []),
    ("proved", Eq(Sum(x * k, (k, 1, k)), x * Sum(j, (j, 1, k))), []),
    ("proved", Eq(Sum(k * Sum(k * x, (k, 1, 2)), (k, 1, 3)), 18 * x), []),
    ("proved", Eq(Sum(x, (j, 1, h), (h, 1, 3)), 6 * x), []),
    ("proved", equal(Sum(X[k], (k, 1, 0)), 0), []),
    ("proved", Eq(Sum(X[k], (k, 4, 1)), -X[2] - X[3]), []),
    ("proved", Eq(Sum(X[k], (k, m, m + 1)), X[m] + X[m + 1]), []),
    ("refuted", Ge(Sum(X[k] ** 2, (k, 1, m)), 0, evaluate=False), []),
    ("refuted", Gt(Sum(exp(X[k]), (k, 1, count)), 0, evaluate=False), []),
    ("refuted", Eq(Sum(X[k], (k, 1, n)), 0), [n > 7]),
    ("proved", Eq(Sum(X[k] + x, (k, 1, n)), Sum(X[k], (k, 1, n)) + n * x), [n > 7]),
    ("unknown", equal(Sum(sin(pi * h), (h, half, 5 * half)), 0), []),
    ("unknown", Eq(Sum(x, (k, 1, y)), x * y), []),
    ("unknown", Eq(Sum(x / 2**k, (k, 1, sympy.oo)), x), []),
    ("proved", Eq(Subs(Subs(x * y, x, 1), x, 2), y), []),
    ("refuted", Eq(Subs(Subs(x * y, x, 1), x, 2), 2 * y), []),
    ("proved", Eq(Subs(x - y, (x, y), (1, x)), 1 - x), []),
    ("unknown", Eq(Subs(x - y, (x, y), (y, x)), y - x), []),
]
ASSUMPTIONS = [
    ("proved", Ge(IndexedBase("P", prime=True)[i], 2, evaluate=False), []),
    ("refuted", Ge(IndexedBase("P", prime=True)[i], 3, evaluate=False), []),
    ("proved", Eq(g(x).diff(x), 0), [Eq(g(x), 0)]),
    ("refuted", Eq(g(x).diff(x), 0), []),
    ("unknown", g(x).diff(x, 2) >= 0, [Eq(g(x), 0)]),
    ("unknown", Gt(p(x) * p(y), 0, evaluate=False), []),
    ("unknown", Eq(Function("N", integer=True)(x), Function("N", integer=True)(y)), []),
    ("proved", Ne(Symbol("e", even=True), Symbol("o", odd=True), evaluate=False), []),
    ("unknown", Ne(Symbol("q", rational=True) ** 2, 2, evaluate=False), []),
    ("unknown", Ne(Symbol("t", irrational=True), half, evaluate=False), []),
    ("refuted", Gt(Symbol("t", irrational=True), 2), []),
    ("proved", Gt(Symbol("e", extended_positive=True), 0, evaluate=False), []),
    ("refuted", Eq(Symbol("x", positive=True), x), []),
    ("refuted", Eq(Function("f", positive=True)(x), f(x)), []),
    ("refuted", Eq(IndexedBase("X", positive=True)[i], X[i]), []),
    ("undefined", Eq(Sum(Abs(n) * x, (n, -1, 1)), 0), []),
    ("undefined", Eq(Subs(sqrt(a**2), a, x), x), []),
    ("unknown", Eq(Subs(x * k, k, half), x / 2), []),
]
NAMESAKES = [
    ("refuted", Gt(Function("exp")(x), 0), []),
    ("refuted", Eq(Function("logistic")(x), sc.logistic(x)), []),
    ("refuted", Eq(Symbol("pi"), pi), []),
    ("unknown", sine(x) <= 1, []),
    ("unknown", equal(sympy.Id, x), []),
    ("unknown", type("erf", (Function,), {})(x) < 1, []),
    ("unknown", implemented_function("square", lambda u: u * u)(x) >= 0, []),
    ("unknown", x < 1, [sympy.asin(x) > 0]),
]


@pytest.mark.parametrize(
    ("answer", "statement", "given"),
    FLOATS + POLES + POWERS + DERIVATIVES + LOGIC + SUMS + ASSUMPTIONS + NAMESAKES,
    ids=str,
)
def test_the_answer_is_right(answer, statement, given):
    assert statement.args, "SymPy has evaluated the statement"
    proof = _prove_without_veto(statement, given, 30)
    assert proof.status == ("unknown" if answer == "undefined" else answer), proof.reason
    assert ("is undefined" in proof.reason) == (answer == "undefined"), proof.reason
    if answer == "proved":
        assert sc.prove(statement, given, 30)


def test_a_counterexample_names_every_value_that_it_needs():
    point = sc.prove(Eq(Derivative(f(x * y), x), 0)).counterexample
    assert set(point) == {x, y, f(x * y), Subs(Derivative(f(h), h), h, x * y)}


@pytest.mark.parametrize(
    "statement",
    [
        Sum(x / k ** (k**k), (k, 2, 9)) < x,
        Sum(x / (i + j + k), (i, 1, 999), (j, 1, 999), (k, 1, 999)) > x,
        Derivative(exp(sin(x) / (1 + x**2)), (x, 500)) > 0,
        Subs(Mul(x, y ** (y**y)), y, 99) > x,
    ],
    ids=["tower", "terms", "order", "substituted"],
)
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # a limit met in a gc hook
def test_huge_work_is_given_up(statement):
    proof = sc.prove(statement, [x > 0], timeout=0.3)
    assert proof.status == "unknown"
    assert any(cause in proof.reason for cause in ("too large", "time limit", "too deeply")), proof.reason


def test_waiting_for_another_thread_does_not_use_up_the_time():
    holding = threading.Event()

    def hold():
        with WorkingPrecision():
            holding.set()
            time.sleep(1.2)

    threading.Thread(target=hold).start()
    holding.wait()
    assert sc.prove(Eq((x + 1) ** 2, x**2 + 2 * x + 1), timeout=1)


def test_matrices_of_different_shapes_are_refused():
    with pytest.raises(sc.InputError, match="shapes"):
        sc.prove(equal(v.as_immutable(), v.T.as_immutable()))


@pytest.mark.parametrize(
    "entry",
    [
        Subs(Derivative(Abs(r), r), r, 0),
        sympy.Add(log(x), -log(x), evaluate=False),
        Mul(0, sqrt(1 - pi, evaluate=False), evaluate=False),
        sympy.gamma(Rational(1, 3)),
    ],
    ids=str,
)
def test_an_undefined_entry_is_no_zero_eigenvalue(entry):
    (step,) = sc.claim("test")(lambda argument: argument.inertia("", [[entry]], zero=1)).run().steps
    assert not step.passed and "real constant" in step.detail


def refutation(statement, at):
    return sc.claim("test")(lambda argument: argument.refute("", statement, at=at)).run()


@pytest.mark.parametrize(
    ("statement", "at"),
    [
        (exp(x) > 0, {x: 0, exp(x): -1}),
        (x**2 >= 0, {x**2: -1}),
        (Sum(X[k] ** 2, (k, 1, n)) >= 0, {Sum(X[k] ** 2, (k, 1, n)): -1}),
        (pi * x**2 >= 0, {pi: -1}),
    ],
    ids=str,
)
def test_a_point_gives_values_to_unknowns_alone(statement, at):
    assert "`at` gives values to" in refutation(statement, at).error


@pytest.mark.parametrize(
    ("statement", "at", "passes"),
    [
        (Eq(f(x), f(y)), {x: 1, y: 1, f(x): 0, f(y): 1}, False),
        (Eq(f(x), f(y)), {f(x): 0, f(y): 1}, True),
        (Gt(g(x), -1, evaluate=False), {g(x): -2}, False),
        (Eq(g(x).diff(x), 0), {g(x): 0, g(x).diff(x): 1}, False),
        (Eq(g(x).diff(x), 0), {g(x): 2, g(x).diff(x): 1}, True),
        (Sum(X[k], (k, 1, n)) > 0, {n: 2, X[1]: 1, X[2]: -1}, True),
        (Sum(X[k], (k, 1, n)) > 0, {n: 2, X[1]: 1, X[2]: -0.9}, False),
        (sin(x) > 0, {x: pi}, True),
    ],
    ids=str,
)
def test_a_given_point_must_be_possible(statement, at, passes):
    (step,) = refutation(statement, at).steps
    assert step.passed == passes
