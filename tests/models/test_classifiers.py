"""Cross-entropy's data and digits, and weight decay for each parameter."""

import mpmath
import numpy as np
import pandas as pd
import pytest
import sympy

import symcurv as sc
from symcurv.models import from_description

NET, X = sc.MLP([1, 2, 3], "tanh"), [0, 1, 2]
LINE = sc.Model("a + b*x")


def classifier(model, y, **options):
    return sc.Problem(model, X, y, loss="cross_entropy", **options)


def test_the_weights_run_from_the_output_layer_node_by_node_with_the_bias_first():
    net = sc.MLP([1, 1, 2], "linear")
    assert net.parameters == ("p0_1", "p1_1", "p0_2", "p1_2", "v0_1", "v1_1")
    assert net.links == ("p1_1", "p1_2", "v1_1")
    assert net([10], [1, 2, 3, 4, 5, 6]).tolist() == [[1 + 2 * 65, 3 + 4 * 65]]


@pytest.mark.parametrize(
    "y",
    [[2.0, 0, 1], [[2], [0], [1]], ["2", "0", "1"], pd.Series([2, 0, 1]), np.eye(3, dtype=bool)[[2, 0, 1]]],
)
def test_labels_mean_rows_of_zeros_and_ones(y):
    assert classifier(NET, y).y.floats.tolist() == np.eye(3)[[2, 0, 1]].tolist()


@pytest.mark.parametrize(
    ("model", "y", "cause"),
    [
        (NET, [1, 2, 3], "one of 0 to 2, but y is 3 in"),
        (NET, [0, -1, 1], "one of 0 to 2, but y is -1 in"),
        (NET, [0, 1.0000001, 1], "but y is 1.0000001 in"),
        (NET, ["setosa", "virginica", "setosa"], "not a number.*return_inverse"),
        (NET, [0, np.nan, 1], r"y\[1\]"),
        (NET, [0, 1], r"shape \(3,\), a class index.* or \(3, 3\)"),
        (NET, np.eye(3, 2), r"got \(3, 2\)"),
        (NET, np.ones((3, 3)), "adds up to 3 in"),
        (NET, [[2, -1, 0]] * 3, "between 0 and 1, but y is 2"),
        (LINE, [-1, 1, 1], "y is -1.0 in.*0 and 1"),
        (LINE, [0, 1, 2], "an output for each"),
        (LINE, np.eye(3, 2), r"shape \(3,\)"),
    ],
)
def test_bad_labels_are_refused_with_their_cause(model, y, cause):
    with pytest.raises(sc.InputError, match=cause):
        classifier(model, y)


def test_squares_need_a_column_for_each_output_and_labels_take_no_sigma():
    with pytest.raises(sc.InputError, match=r"shape \(3, 3\)"):
        sc.Problem(NET, X, [0, 1, 2])
    with pytest.raises(sc.InputError, match="no sigma"):
        classifier(NET, [0, 1, 2], sigma=1)


@pytest.mark.parametrize("offset", [0, 1e6])
@pytest.mark.parametrize("margin", [40, 600, -40, -1e5, 1e5])
@pytest.mark.parametrize("outputs", [1, 3])
def test_large_logits_keep_every_digit(outputs, margin, offset):
    """Each entry is right in its own size, even where a probability is 1 to 250 places."""
    theta = [margin] if outputs == 1 else [offset + margin, offset, offset - 1]
    problem = sc.Problem(sc.MLP([1, outputs], bias=False), [1], [int(outputs == 1)], loss="cross_entropy")
    v = [3, 1, 2][:outputs]

    def loss(*f):
        return mpmath.log1p(sum(mpmath.exp(other - f[0]) for other in f[1:] or [0]))

    with mpmath.workdps(330):
        orders = np.eye(outputs, dtype=int)
        along = [mpmath.diff(lambda t: loss(*(a + t * b for a, b in zip(theta, v, strict=True))), 0, 3)]
        hessian = np.array([[mpmath.diff(loss, theta, tuple(a + b)) for a in orders] for b in orders])
        expected = [loss(*map(mpmath.mpf, theta)), *(mpmath.diff(loss, theta, tuple(a)) for a in orders)]
        expected = np.array([*expected, *hessian.flat, *(hessian @ v), *along], float)
    for view in (problem, problem.precise(20), problem.balls(20)):
        found = [view.loss(theta), view.gradient(theta), view.hessian(theta), view.hvp(theta, v)]
        found = [np.array(part.tolist() if hasattr(part, "tolist") else part, object) for part in found]
        found = np.concatenate([*found, [view.directional(theta, v, 3)]], axis=None).astype(float)
        assert found == pytest.approx(expected, rel=1e-13, abs=1e-300)


def test_the_shift_is_exact_for_probabilities_that_add_up_only_roughly():
    problem = sc.Problem(sc.MLP([1, 3], bias=False), [1], np.float32([[1, 1, 1]]) / 3, loss="cross_entropy")
    assert sympy.simplify(sum(problem.exact().gradient(sympy.symbols("a:c", real=True)))) == 0


@pytest.mark.parametrize(
    "decay", [[0, 0.1], np.float32([0, 0.1]), {"b": "1/10"}, pd.Series({"b": 0.1, "a": 0})]
)
def test_each_parameter_may_have_its_own_decay(decay):
    problem, plain = sc.Problem(LINE, X, X, weight_decay=decay), sc.Problem(LINE, X, X)
    assert problem.decays == (0, sympy.Rational(1, 10)) == from_description(problem.describe()).decays
    assert problem.loss([5, 2]) == pytest.approx(plain.loss([5, 2]) + 0.2)
    assert problem.hessian([5, 2]) == pytest.approx(plain.hessian([5, 2]) + np.diag([0, 0.1]))


@pytest.mark.parametrize(
    ("decay", "cause"),
    [
        ([1], "length 2"),
        ({"c": 1}, "names c"),
        ({"b": -1}, "weight_decay of b must not be negative"),
        ([0, np.nan], "weight_decay of b"),
        ([0, None], "weight_decay of b"),
        ({"a": {}}, "weight_decay"),
        ([[1, 2], [3, 4]], "length 2"),
    ],
)
def test_a_bad_decay_is_refused(decay, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.Problem(LINE, X, X, weight_decay=decay)


def test_decay_follows_its_parameter_into_another_problem():
    problem = classifier(NET, [0, 1, 2], weight_decay=dict.fromkeys(NET.links, 3))
    wide = problem.with_model(NET.resized(4))
    assert [name for name, decay in zip(wide.parameters, wide.decays, strict=True) if decay] == [
        *wide.model.links
    ]
    assert problem.holding({"p0_1": 0, "p1_1": 1}).decays == problem.decays[2:]
    assert problem.on_rows(np.arange(1)).decays == tuple(decay / 3 for decay in problem.decays)
    assert sc.Problem(LINE, X, X, weight_decay=[2, 2.0]).describe()["weight_decay"] == "2"
