"""A loss is derived like a model, and agrees with E written out by hand."""

import numpy as np
import pytest
import sympy

import symcurv as sc
from symcurv.models.losses import read_loss

X, Y, SIGMA = [0.5, 1, 2], [2.1, 1.2, 0.4], [0.5, 1, 2]
LOSSES = ["(f - y)^2/2", "log(1 + (f - y)^2)/2", "f - y*log(f)", "f*y", "soft_l1", "cauchy"]


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("model", [sc.Model("a*exp(-k*x)"), sc.MLP([1, 1, 1], "tanh", "exp", bias=False)])
@pytest.mark.parametrize("sigma", [None, SIGMA])
def test_a_loss_gives_the_derivatives_of_its_sum(loss, model, sigma):
    problem = sc.Problem(model, X, Y, sigma, weight_decay=0.5, loss=loss)
    cost, (f, y) = read_loss(loss).formula.expression, sympy.symbols("f y")
    rows = [map(sympy.nsimplify, row) for row in zip(X, Y, sigma or [1, 1, 1], strict=True)]
    terms = [cost.subs({f: model.expression.subs(model.inputs[0], x) / s, y: t / s}) for x, t, s in rows]
    total = sum(terms) + sum(name**2 for name in sympy.symbols(model.parameters)) / 4
    written, theta, v = sc.Objective(total, model.parameters).precise(), [1.5, 0.7], [0.3, -1]
    calls = [("loss", [theta]), ("gradient", [theta]), ("hessian", [theta]), ("hvp", [theta, v])]
    for name, arguments in [*calls, ("directional", [theta, v, 3])]:
        expected = flat(getattr(written, name)(*arguments))
        for view in (problem, problem.precise(), problem.balls(), problem.exact()):
            assert flat(getattr(view, name)(*arguments)) == pytest.approx(expected, rel=1e-12, abs=1e-14)


def flat(values):
    return np.array(values.tolist() if hasattr(values, "tolist") else values, object).astype(float).ravel()


def test_squares_are_the_loss_of_their_formula():
    squares = sc.Problem(sc.Model("a*exp(-k*x)"), X, Y, SIGMA)
    derived = sc.Problem(squares.model, X, Y, SIGMA, loss=squares.loss_function.formula.expression)
    assert squares.is_sum_of_squares and not derived.is_sum_of_squares
    assert derived.hessian([1, 2]) == pytest.approx(squares.hessian([1, 2]))


def test_a_loss_has_no_derivatives_outside_its_domain():
    problem = sc.Problem(sc.Model("a*x"), X, Y, loss="f - y*log(f)")
    assert np.isnan(problem.gradient([-1])).all() and not problem.balls().gradient([-1])[0].is_finite()


def test_only_squares_have_residuals():
    with pytest.raises(sc.InputError, match="no residuals"):
        sc.Problem(sc.Model("a*x"), X, Y, loss="cosh(f - y)").jacobian([1])


@pytest.mark.parametrize(
    ("loss", "cause"), [("huber", "loss: huber"), ("y^2", "depend on f"), (2, "formula in f and y")]
)
def test_a_bad_loss_is_refused(loss, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.Problem(sc.Model("a*x"), X, Y, loss=loss)
