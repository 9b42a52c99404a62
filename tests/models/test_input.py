import numpy as np
import pytest
import sympy

import symcurv as sc

LINE = sc.Model("a*x + b")
PROBLEM = sc.Problem(LINE, [1, 2], [1, 2])


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (lambda: sc.Problem(LINE, [], []), "empty"),
        (lambda: sc.Problem(LINE, [1, 2], [1]), r"y must have shape \(2,\)"),
        (lambda: sc.Problem(LINE, [[1, 2]], [1]), "x must have shape"),
        (lambda: sc.Problem(LINE, [[1], [2, 3]], [1, 2]), "differ in length"),
        (lambda: sc.Problem(LINE, [1, np.nan], [1, 2]), r"x\[1\].*not a finite"),
        (lambda: sc.Problem(LINE, [1, 2], [1, None]), r"y\[1\]"),
        (lambda: sc.Problem(LINE, [1, "two"], [1, 2]), r"x\[1\].*not a number"),
        (lambda: sc.Problem(LINE, np.array([1j, 2]), [1, 2]), "real numbers"),
        (lambda: sc.Problem(LINE, np.ma.masked_equal([1, 2], 2), [1, 2]), "masked"),
        (lambda: sc.Problem(LINE, [1, 2], [1, 2], sigma=[1, 0]), r"sigma\[1\]"),
        (lambda: sc.Problem(LINE, [1, 2], [1, 2], weight_decay=-1), "weight_decay"),
        (lambda: sc.Problem("a*x", [1], [1]), "must be a Model"),
        (lambda: sc.Problem(LINE, [sympy.Symbol("s")], [1]).loss([1, 1]), "symbols"),
        (lambda: sc.Problem.from_residuals([]), "empty"),
        (lambda: PROBLEM.loss([1]), "length 2"),
        (lambda: PROBLEM.loss(np.array([1, np.inf])), r"theta\[1\]"),
        (lambda: PROBLEM.loss({"a": 1}), "no value for b"),
        (lambda: PROBLEM.loss({"a": 1, "b": 1, "c": 1}), "names c"),
        (lambda: PROBLEM.hvp([1, 1], [1]), "v must have length 2"),
        (lambda: PROBLEM.precise(10**9), "digits"),
        (lambda: sc.Objective("a^2").residuals([1]), "no residuals"),
        (lambda: sc.Model("a*x + b", parameters=["a"]), "uses b"),
        (lambda: sc.Model("a*x", parameters=["a", "a"]), "more than once"),
        (lambda: sc.Model("a*x", parameters=["a", "x"]), "both"),
        (lambda: sc.Model("2*x"), "no parameters"),
        (lambda: LINE.substitute({"c": 1}), "c is not among"),
        (lambda: sc.MLP([2, 0, 1]), "size"),
        (lambda: sc.MLP([2, 2, 1], "sign"), "not smooth"),
        (lambda: sc.MLP([2, 2, 1], sympy.sign), "not smooth"),
        (lambda: sc.MLP([2, 2, 1], "sigmoid"), "unknown activation"),
        (lambda: sc.MLP([2, 2, 1], np.tanh), "SymPy symbol"),
        (lambda: sc.MLP([10**6, 10**6, 1]), "limit"),
    ],
)
def test_bad_input_is_refused_with_its_cause(action, cause):
    with pytest.raises(sc.InputError, match=cause):
        action()


def test_weights_are_in_the_papers_order():
    assert " ".join(sc.MLP([2, 2, 1]).parameters) == "p0 p1 p2 v0_1 v1_1 v2_1 v0_2 v1_2 v2_2"
    assert " ".join(sc.MLP([1, 1, 2, 1], bias=False).parameters) == "p1 p2 v1_1 v1_2 w1_1"
    assert " ".join(sc.ProductUnits(2, 2).parameters) == "w0 w1 w2 w1_1 w1_2 w2_1 w2_2"
    assert sc.MLP([1, 2, 1], "exp")([1], [1, 2, 3, 4, 5, 6, 7]) == pytest.approx(
        1 + 2 * np.exp(9) + 3 * np.exp(13)
    )


def test_substitution_fixes_shares_and_renames():
    model = sc.Model("a*exp(-k*x) + c")
    assert model.substitute({"k": "a/2", "c": 0.1}).expression == sympy.sympify("a*exp(-a*x/2) + 1/10")
    assert model.substitute({"k": "1/tau"}).parameters == ("a", "c", "tau")
    assert model.substitute({"a": "k", "k": "a"})([1], {"a": 0, "c": 0, "k": 3}) == pytest.approx([3])
    twice = sc.MLP([1, 2, 1], "exp", bias=False).substitute({"p2": "p1"}).substitute({"p1": 3})
    assert twice.parameters == ("v1_1", "v1_2")
    assert twice([1], [0, 0]) == pytest.approx([6])


def test_derivatives_takes_a_row_for_each_point():
    problem = sc.Problem(sc.MLP([1, 2, 1], "tanh"), [0, 1, 2], [1, 0, 1], weight_decay=0.1)
    points = np.random.default_rng(0).normal(size=(3, 7))
    alone = ([*map(method, points)] for method in (problem.loss, problem.gradient, problem.hessian))
    assert all(map(np.allclose, problem.derivatives(points), alone))
    with pytest.raises(sc.InputError, match="a row of 7 values"):
        problem.derivatives(points[0])
