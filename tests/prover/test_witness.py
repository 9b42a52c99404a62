"""The second opinion, on its own and as a veto."""

import dataclasses

import pytest
import sympy
from flint import arb
from sympy import CRootOf, Derivative, Eq, Function, Gt, Matrix, Rational, Sum, cos, exp, log, pi, sin, sqrt

import symcurv as sc
from symcurv.expressions import enclosures, table
from symcurv.expressions.domains import POSITIVE, Condition, where
from symcurv.expressions.trees import call
from symcurv.prover.deciding import proving
from symcurv.prover.deciding.methods import Impossible
from symcurv.prover.witness import Truth, confirm

x, y = sympy.symbols("x y")
k, n = sympy.Symbol("k", integer=True), sympy.Symbol("n", integer=True, positive=True)
f, X = Function("f"), sympy.IndexedBase("X")
TINY = Rational(1, 10**400)


def truth(statement, point):
    point = {key: sympy.S(value) for key, value in point.items()}
    return next((wanted for wanted in Truth if confirm(statement, [], point, wanted)), Truth.UNDECIDED)


@pytest.mark.parametrize(
    ("left", "right", "point"),
    [
        (exp(x), 1 + x, {x: 0}),
        (x**2, 2, {x: sqrt(2)}),
        (x**5, x + 1, {x: CRootOf(y**5 - y - 1, 0)}),
        (sqrt(x + 2 * sqrt(6)), sqrt(2) + sqrt(3), {x: 5}),
        (exp(x), 3, {x: log(3)}),
        (exp(x / 2), sqrt(6), {x: log(2) + log(3)}),
        (log(x), -2 * log(2) + y, {x: exp(Rational(1, 3)) / 4, y: Rational(1, 3)}),
        (sympy.tanh(x), 2 * sc.logistic(2 * x) - 1, {x: Rational(1, 7)}),
        (cos(x), sqrt(3) / 2, {x: pi / 6}),
        (sympy.atan(x), sympy.atan(y + 1), {x: 2, y: 1}),
        (Derivative(x**x, (x, 2)), 2, {x: 1}),
        (Derivative(sin(x * y), x, y), 1, {x: 0, y: 5}),
        (Derivative(f(x) ** 2, x), 12, {x: 1, f(x): 2, f(x).diff(x): 3}),
        (Sum(X[k], (k, 3, n - 1)), -5, {n: 1, X[1]: 2, X[2]: 3}),
    ],
    ids=str,
)
def test_equality_is_told_from_a_near_miss(left, right, point):
    assert truth(Eq(left, right, evaluate=False), point) is Truth.TRUE
    assert truth(Eq(left, right + TINY, evaluate=False), point) is Truth.FALSE


def test_an_equality_that_it_cannot_show_is_left_undecided():
    assert truth(Gt(sin(x) ** 2 + cos(x) ** 2, 1, evaluate=False), {x: 1}) is Truth.UNDECIDED
    assert truth(1 / (sin(x) ** 2 + cos(x) ** 2 - 1) > 0, {x: 1}) is Truth.UNDECIDED
    assert truth(x + y > 0, {x: 1}) is Truth.UNDECIDED


def test_a_singular_matrix_is_judged_exactly():
    rank_one = Matrix([[1, exp(x)], [exp(x), exp(2 * x) + y]])
    assert truth(sc.positive_semidefinite(rank_one), {x: 1, y: 0}) is Truth.TRUE
    assert truth(sc.indefinite(rank_one), {x: 1, y: -TINY}) is Truth.TRUE
    assert truth(sc.indefinite([[0, x], [x, 0]]), {x: 1}) is Truth.TRUE


@pytest.mark.parametrize(
    ("statement", "given", "objection"),
    [
        (x**2 < 0, [], "false"),
        (x < y, [Eq(x, 17), Eq(y, 16)], "false"),
        (Eq(Sum(f(k), (k, 1, n)) + 1, Sum(f(k), (k, 1, n)) * x, evaluate=False), [], "false"),
        (log(x) < 1, [x < 0], "undefined"),
    ],
    ids=str,
)
def test_a_false_proof_is_vetoed(monkeypatch, statement, given, objection):
    monkeypatch.setattr(proving.Decision, "_failure", lambda *_: Impossible.by("by a fault"))
    assert proving._prove_without_veto(statement, given, 10)
    proof = sc.prove(statement, given)
    assert proof.status == "unknown" and f"second opinion makes the statement {objection}" in proof.reason


class root_of_exp(Function):
    def fdiff(self, argindex=1):
        return self / 2


def test_a_new_function_needs_only_its_entry_in_the_table(monkeypatch):
    entry = dataclasses.replace(
        table.FUNCTIONS["exp"],
        name="root_of_exp",
        differential=lambda u, du: call("root_of_exp", u) * du / 2,
        exact=root_of_exp,
        ball=lambda u: arb.exp(u / 2),
        domain=where(Condition(POSITIVE)),
    )
    monkeypatch.setattr(table, "TABLE", [*table.TABLE, entry])
    for functions in (table.FUNCTIONS, table.OPERATIONS):
        monkeypatch.setitem(functions, entry.name, entry)
    monkeypatch.setitem(enclosures.ON_BALLS, entry.name, entry.ball)
    value = root_of_exp(x)
    assert sc.prove(Eq(2 * Derivative(value, x), value), [x > 0])
    assert sc.prove(Gt(root_of_exp(2), 2.718, evaluate=False))
    assert "it needs x > 0" in sc.prove(value**2 >= 0).reason
    assert sc.prove(Derivative(value, x) < 1, [x > 0]).status == "refuted"
