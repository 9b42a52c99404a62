"""abs, min, max and relu: one piece at a time in every arithmetic, and no derivative on a kink."""

import math

import numpy as np
import pytest
import sympy
from flint import arb

import symcurv as sc
from symcurv.arithmetic import INTERVALS, RANGES
from symcurv.expressions import parse, to_text
from symcurv.intervals import Interval

a, b, c, x = sympy.symbols("a b c x")
HIDDEN_ZERO = "(sin(1)^2 + cos(1)^2 - 1)"


def floats(result):
    entries = np.ravel(np.array(result.tolist() if hasattr(result, "tolist") else result, object))
    return [float(entry) for entry in entries]


def rigorous(problem):
    return problem.precise(), problem.balls(), problem.exact()


@pytest.mark.parametrize(
    ("kinked", "piece"),
    [
        ("abs(a*b - 1)", "1 - a*b"),
        ("max(a^2, b, -3)", "b"),
        ("min(a^2, b)*b", "a^2*b"),
        ("ReLU(sin(a))*b + relu(-b)", "sin(a)*b"),
        ("clip(a*b, 0, b^3) + clip(a, b, 2)", "a*b + b"),
        ("abs(abs(a - b) - 1)^3", "(1 + a - b)^3"),
        ("max(a - b, 0)^b + sqrt(max(a - b, 0)) + max(b - a, 0)^a", "(b - a)^a"),
        ("min(a*b, 1e30)", "a*b"),
    ],
)
def test_a_formula_is_its_piece(kinked, piece):
    problem, truth, theta = sc.Objective(kinked), sc.Objective(piece, ["a", "b"]), [0.3, 0.7]
    for view in (problem, *rigorous(problem)):
        for method in ("loss", "gradient", "hessian"):
            assert floats(getattr(view, method)(theta)) == pytest.approx(
                floats(getattr(truth, method)(theta))
            )
        assert float(view.directional(theta, [1, 2], 3)) == pytest.approx(truth.directional(theta, [1, 2], 3))
    with INTERVALS.working():
        hessian = problem.evaluator(INTERVALS).hessian(INTERVALS.array(theta))
    assert hessian.mid == pytest.approx(truth.hessian(theta))
    assert parse(to_text(problem.formula)) == problem.formula
    assert sc.Objective(problem.expression).loss(theta) == pytest.approx(truth.loss(theta))


@pytest.mark.parametrize(
    "formula", ["abs(a) + b", "max(a, b)", "relu(a)^2 + b", "abs(a^2 - b^2)", "abs(a*b)"]
)
def test_on_a_kink_there_is_a_value_and_no_hessian(formula):
    problem = sc.Objective(formula)
    for view in rigorous(problem):
        assert float(view.loss([0, 0])) == 0
        assert any(map(math.isnan, floats(view.hessian([0, 0]))))
        assert math.isnan(view.directional([0, 0], [1, 2], 2))
    assert np.isfinite(problem.hessian([0, 0])).all()


@pytest.mark.parametrize(
    "model",
    [sc.Model("a*abs(x - b) + c"), sc.Model("a*max(x - b, 0)^2 + c"), sc.MLP([1, 1, 1], "relu", bias=[1, 0])],
)
def test_a_box_across_a_kink_has_a_value_and_no_gradient(model):
    problem = sc.Problem(model, [0, 1, 3], [1, 2, 4])
    centre = np.array([1, -0.9999 if problem.is_network else 1.0001, 1])
    for width, is_smooth in ((1e-3, False), (1e-6, True)):
        box = [arb(entry, width) for entry in centre]
        assert problem.balls().loss(box).contains(arb(problem.loss(centre + width / 2)))
        assert all(map(arb.is_finite, problem.balls().gradient(box))) == is_smooth
        with INTERVALS.working():
            box = Interval(centre - width, centre + width)
            loss, gradient, hessian = problem.evaluator(INTERVALS).derivatives(box)
            slopes = problem.evaluator(RANGES).gradient(box)
        assert loss.lo < problem.loss(centre) < loss.hi
        assert gradient.is_finite.all() == hessian.is_finite.all() == is_smooth
        for side in (-0.9, 0.9):
            assert (abs(problem.gradient(centre + side * width) - slopes.mid) <= slopes.rad).all()


@pytest.mark.parametrize(
    "formula", ["a*abs(x) + b", "abs(a*x) + b", "max(a*x + b, b)", "a*abs(x - 0.1) + b", "abs(a*x)^b"]
)
def test_a_switch_that_no_parameter_moves_is_no_kink(formula):
    problem = sc.Problem(sc.Model(formula), [-1, 0, 0.1, 2], [1, 0, 1, 2])
    hessian = problem.balls().hessian([arb(1, 1e-9), arb(2, 1e-9)])
    assert floats(hessian) == pytest.approx(floats(problem.hessian([1, 2])))


def test_a_constant_is_compared_by_proof():
    assert parse("a*max(pi, 3, -abs(-4))") == parse("a*pi")
    tiny = sc.Objective(f"a*max({HIDDEN_ZERO} - 1e-300, 0) + a*abs({HIDDEN_ZERO} - 1e-200)")
    assert tiny.loss([1]) == pytest.approx(1e-200, abs=0)
    assert sc.Objective("abs(a)").exact().gradient([HIDDEN_ZERO])[0] is sympy.nan


def test_an_undefined_piece_is_not_hidden():
    problem = sc.Objective("max(log(a), 5)")
    assert all(math.isnan(view.loss([-1])) for view in (problem, *rigorous(problem)))


def test_the_spellings_agree():
    def function(x, a, b, c):
        return np.abs(a) + np.minimum(x, c) * np.maximum(x, b) + np.clip(x, a, b) + abs(x).clip(max=c)

    written = (
        abs(a) + sympy.Min(x, c) * sympy.Max(x, b) + sympy.Min(sympy.Max(x, a), b) + sympy.Min(abs(x), c)
    )
    text, rows = "abs(a) + min(x, c)*max(x, b) + clip(x, a, b) + min(abs(x), c)", np.linspace(-3, 3, 13)
    for model in (sc.Model(text), sc.Model(written), sc.Model.from_function(function)):
        assert model(rows, [-1, 2, 0.7]) == pytest.approx(function(rows, -1, 2, 0.7))
    assert sc.Model.from_function(lambda x, a: np.clip(a * x, 0, np.inf)).formula == parse("relu(a*x)")
    assert str(sc.Model("a + b*min(x, c) + abs(x)").expression) == "a + b*Min(c, x) + Abs(x)"


@pytest.mark.parametrize(("name", "below"), [("relu", 0), ("leaky_relu", -0.02), (sympy.Abs, 2)])
def test_activations(name, below):
    assert sc.MLP([1, 1, 1], name, bias=False)([-2, 3], [1, 1]) == pytest.approx([below, 3])


def test_the_names_stay_free_for_parameters():
    assert sc.Model("min + (max - min)*max(x, 0)")([2], {"min": 1, "max": 3}) == [5]


@pytest.mark.parametrize("formula", ["abs(a, b)", "max(a)", "clip(a, b)"])
def test_the_arguments_are_counted(formula):
    with pytest.raises(sc.InputError, match="takes"):
        parse(formula)


def test_deep_nesting_stays_small():
    problem = sc.Objective("abs(1 - " * 20 + "a" + ")" * 20)
    assert abs(problem.gradient([0.25])[0]) == 1 and len(to_text(problem.formula)) < 400


def test_the_prover_reads_exact_values():
    u = sympy.Symbol("u", real=True)
    value = sc.Objective("relu(a) - a/2").exact().loss([u])
    assert sc.prove(sympy.Eq(value, abs(u) / 2)).status == "proved"
    assert sc.prove(value > 0).status == "refuted"
