"""Fitting classifiers and networks with several outputs, and what is said of the result."""

import json

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

import symcurv as sc
from symcurv.arithmetic import FLOAT64
from symcurv.models.classifier_pass import ClassifierPass
from symcurv.solvers import METHODS
from symcurv.solvers.methods import registry
from symcurv.solvers.networks import classifiers, kronecker, quasi_newton

RNG, X = np.random.default_rng(0), np.linspace(0.1, 5, 60)
TWO = 1 * (RNG.random(60) < expit(2 * (X - 2.5)))
THREE = np.array([RNG.choice(3, p=softmax([0, 2 * (x - 2), 4 * (x - 2.7)])) for x in X])
LINE, LINES = sc.Model("a + b*x"), sc.Model(["0", "a + b*x", "c + d*x"])
NET = sc.MLP([1, 4, 3], "tanh")
START, SPARING = RNG.normal(size=len(NET.parameters)), dict.fromkeys(NET.links, 0.1)


def classifier(model, y, x=X, **options):
    return sc.Problem(model, x, y, loss="cross_entropy", **options)


@pytest.mark.parametrize(("model", "y"), [(LINE, TWO), (sc.MLP([1, 3]), THREE)])
def test_logistic_regression_is_sklearns(model, y):
    links = dict.fromkeys(getattr(model, "links", "b"), 2)
    fit = sc.fit(classifier(model, y, weight_decay=links))
    peer = (
        LogisticRegression(C=0.5, tol=1e-12, solver="newton-cg").fit(X[:, None], y).predict_proba(X[:, None])
    )
    assert fit.stop == "converged"
    assert fit.probabilities(X) == pytest.approx(peer if y.max() > 1 else peer[:, 1], abs=1e-8)
    assert fit.probabilities(X[3]) == pytest.approx(fit.probabilities(X)[3])


@pytest.mark.parametrize(("model", "y"), [(LINE, TWO), (LINES, THREE), (LINES, softmax(np.eye(3)[THREE], 1))])
def test_errors_and_statistics_are_the_likelihoods(model, y, tmp_path):
    """For linear logits the information is the Hessian."""
    fit, size = sc.fit(problem := classifier(model, y)), len(model.parameters)
    assert fit.covariance == pytest.approx(np.linalg.inv(problem.hessian(fit.theta)))
    assert fit.statistics.aic == pytest.approx(2 * fit.loss + 2 * size)
    assert fit.statistics.degrees_of_freedom == 60 * max(1, model.outputs - 1) - size
    for end in fit.confint(parameters=["b"])["b"]:
        assert 2 * (sc.fit(problem.holding({"b": end})).loss - fit.loss) == pytest.approx(3.841459, rel=1e-4)
    logits, low, high = (np.ravel(part)[-1] for part in fit.predict([0], "confidence"))
    assert (high - low) / 2 == pytest.approx(1.959964 * fit.stderr[-2]) and logits == fit.theta[-2]
    assert "likelihood" in str(fit) and "pattern" not in str(fit)
    curve = next(line for line in fit.plot(tmp_path / "fit.png").axes[0].lines if line.get_label() == "fit")
    assert 0 < curve.get_ydata().min() < curve.get_ydata().max() < 1


def test_only_differences_of_a_softmaxs_weights_are_determined():
    fit, anchored = sc.fit(classifier(sc.MLP([1, 3]), THREE)), sc.fit(classifier(LINES, THREE))
    assert fit.stop == "converged" and "singular" in fit.message and np.isinf(fit.stderr).all()
    slope = fit.derive("p1_2 - p1_1")
    assert (slope.value, slope.stderr) == pytest.approx((anchored.theta[1], anchored.stderr[1]))


def test_a_softmax_too_large_for_balls_converges():
    x, y = RNG.normal(size=(1500, 25)), np.arange(1500) % 8
    assert sc.fit(classifier(sc.MLP([25, 8]), y, x)).stop == "converged"


def test_probabilities_need_a_classifier():
    with pytest.raises(sc.InputError, match="cross_entropy"):
        sc.fit(sc.Problem(LINE, X, TWO)).probabilities(X)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("loss", ["squares", "cross_entropy"])
def test_every_method_finds_the_minimum_beside_it(method, loss):
    net = sc.MLP([1, 1, 3], "tanh")
    problem = sc.Problem(net, X - 2.5, np.eye(3)[THREE], weight_decay=dict.fromkeys(net.links, 1), loss=loss)
    if loss != "squares" and METHODS[method].needs_squares:
        with pytest.raises(sc.InputError, match="needs residuals"):
            sc.fit(problem, method=method)
        return
    best = sc.fit(problem, START[:8])
    fit = sc.fit(problem, best.theta + 0.01 * START[:8], method, max_sweeps=300)
    assert fit.loss == pytest.approx(best.loss, rel=1e-7)
    assert np.abs(fit.theta[-2:] - best.theta[-2:]).max() < 1e-3


SEPARABLE = [(sc.Model(f), 1 * (X > 2.5)) for f in ("a + b*x", "(x - m)/w", "a + b*exp(-k*x)")]


@pytest.mark.parametrize(("model", "y"), [*SEPARABLE, (LINE, 0 * TWO), (NET, np.digitize(X, [2, 3.5]))])
def test_separated_classes_have_no_minimum(model, y):
    fit = sc.fit(classifier(model, y))
    assert fit.stop == "diverging" and "separates the classes" in fit.message
    assert fit.sweeps < 100 and np.isinf(fit.stderr).all()
    if "w" not in model.parameters:  # decay only makes that one steeper
        assert sc.fit(classifier(model, y, weight_decay=0.1)).stop == "converged"


@pytest.mark.parametrize(("model", "y"), SEPARABLE)
def test_nor_have_classes_that_share_only_a_border(model, y):
    fit = sc.fit(classifier(model, [*y, 0, 1], [*X, 2.5, 2.5]))
    assert fit.stop == "diverging" and fit.loss == pytest.approx(2 * np.log(2))


def test_a_class_apart_or_absent_leaves_the_others_determined():
    for y in (np.where(X > 4, 2, TWO), TWO):
        fit = sc.fit(classifier(LINES, y))
        assert fit.stop == "diverging" and np.isfinite(fit.stderr).tolist() == [True, True, False, False]
    fit = sc.fit(classifier(NET, TWO, weight_decay=SPARING), START)
    assert fit.stop == "diverging" and "p0_3" in fit.message


def test_a_bound_or_a_far_row_is_no_separation():
    fit = sc.fit(classifier(LINE, 1 * (X > 2.5), bounds={"b": (0, 200)}), [0, 1])
    assert fit.stop == "converged" and fit.at_bounds == ("b",)
    border = classifier(LINE, [*(X > 2.5), 0, 1], [*X, 2.5, 2.5], bounds={"b": (0, 1e6)})
    assert sc.fit(border, [0, 1]).stop == "plateau"
    assert sc.fit(classifier(sc.Model("a + b*c*x"), [*TWO, 1], [*X, 1e3]), [1, 1, 1]).stop == "converged"


def test_nodes_that_decay_switches_off_are_no_plateau():
    fit = sc.fit(classifier(NET, THREE, weight_decay=dict.fromkeys(NET.links, 60)), START)
    assert fit.stop == "converged" and min(abs(fit.values[name]) for name in NET.links) < 1e-9


def test_a_node_that_is_off_only_for_its_bias_is_switched_on_again():
    problem = classifier(NET, THREE, weight_decay=SPARING)
    start = dict.fromkeys(NET.parameters, 0) | {f"v0_{node}": 30 for node in range(1, 5)}
    assert sc.fit(problem, start, restarts=0).loss < 1.05 * sc.fit(problem, START).loss


@pytest.mark.parametrize("largest_dense", [2000, 0])
def test_training_keeps_the_loops_promises(largest_dense, monkeypatch):
    monkeypatch.setattr(registry, "LARGEST_DENSE_AUTO", largest_dense)
    problem = classifier(NET, THREE, weight_decay=SPARING)
    fit, short = sc.fit(problem, START), sc.fit(problem, START, max_sweeps=5)
    assert fit.stop == "converged" and np.abs(problem.gradient(fit.theta)).max() < 1e-6
    assert (np.diff(fit.trace.loss) < 1e-12).all() and len(fit.trace.loss) == fit.sweeps + 1
    assert (short.stop, short.sweeps) == ("max_sweeps", 5) and short.loss == fit.trace.loss[5]
    assert sc.fit(problem, fit.theta).theta == pytest.approx(fit.theta, abs=1e-4)
    assert sc.fit(problem, 0 * START).loss < 1.01 * fit.loss  # from a saddle
    assert sc.multistart(problem, [-START, START])[1].loss == fit.loss


def test_the_inputs_units_do_not_matter():
    first = NET.links[-4:]
    factors = np.array([2.0**-10 if name in first else 1 for name in NET.parameters])
    plain = sc.fit(classifier(NET, THREE), START, max_sweeps=30)
    assert sc.fit(classifier(NET, THREE, X * 2**10), START * factors, max_sweeps=30).loss == plain.loss


def test_the_preconditioner_saves_gradients(monkeypatch):
    rng, net, calls = np.random.default_rng(1), sc.MLP([4, 6, 4, 3], "tanh"), []
    x = rng.normal(size=(200, 4)) @ rng.normal(size=(4, 4))
    y = (net(x, rng.normal(size=len(net.parameters))) + rng.gumbel(size=(200, 3))).argmax(axis=1)
    problem, starts = classifier(net, y, x, weight_decay=0.1), rng.normal(size=(4, len(net.parameters))) / 2
    gradient = ClassifierPass.loss_and_gradient
    monkeypatch.setattr(
        ClassifierPass, "loss_and_gradient", lambda *given: calls.append(1) or gradient(*given)
    )
    sc.multistart(problem, starts)
    aided = len(calls)
    monkeypatch.setattr(classifiers, "KroneckerInverse", lambda *_: np.array)
    sc.multistart(problem, starts)
    assert len(calls) - aided > 1.3 * aided


@pytest.mark.parametrize("activation", ["tanh", "logistic", "relu", "u*logistic(u)"])
@pytest.mark.parametrize(("outputs", "rows"), [(1, 50), (3, 50), (3, 7000)])
def test_the_training_pass_has_the_problems_gradient(activation, outputs, rows):
    rng, net = np.random.default_rng(2), sc.MLP([2, 5, 4, outputs], activation, bias=[True, False, True])
    x, theta = rng.normal(size=(rows, 2)), rng.normal(size=len(net.parameters))
    y = rng.random(rows) if outputs == 1 else softmax(rng.normal(size=(rows, outputs)), 1)
    problem = classifier(net, y, x, weight_decay=rng.random(len(theta)))
    loss, gradient = ClassifierPass(problem, problem.evaluator(FLOAT64)).loss_and_gradient(theta)
    assert loss == pytest.approx(problem.loss(theta), rel=1e-13)
    assert gradient == pytest.approx(problem.gradient(theta), rel=1e-11, abs=1e-12)


@pytest.mark.parametrize("rows", [1, 30_000])
def test_the_factors_are_gauss_newtons_on_a_row_that_is_confidently_right(rows):
    net, theta = sc.MLP([2, 3, 1], "tanh"), np.r_[12, START[:12] / 2]
    problem = classifier(net, np.ones(rows), np.tile([0.3, -0.7], (rows, 1)))
    ev = problem.evaluator(FLOAT64)
    matrix = ev.reweighted(theta)[2]
    for layer, (z, a) in zip(net.layers, ClassifierPass(problem, ev).factors(theta), strict=True):
        assert np.kron(z, a) == pytest.approx(matrix[layer.span, layer.span], rel=1e-4)


def test_rows_beyond_doubt_leave_the_factors_finite():
    net, x = sc.MLP([1, 5, 1], "tanh"), np.linspace(-1, 1, 30_000)
    problem, theta = classifier(net, x > 0, x), np.r_[0, [900.0] * 5, [0, 1] * 5]
    factors = FLOAT64.run(ClassifierPass(problem, problem.evaluator(FLOAT64)).factors, theta)
    assert all(np.isfinite(factor).all() for pair in factors for factor in pair)


@pytest.mark.parametrize("sizes", [[4000, 2, 1], [2, 4000, 1]])
def test_a_wide_layer_is_trained_without_its_square(sizes):
    rng, net = np.random.default_rng(3), sc.MLP(sizes, "tanh")
    x, start = rng.normal(size=(30, sizes[0])), rng.normal(size=len(net.parameters)) / 60
    problem = classifier(net, x[:, 0] > 0, x, weight_decay=0.01)
    factors = ClassifierPass(problem, problem.evaluator(FLOAT64)).factors(start)
    assert max(factor.size for pair in factors for factor in pair) == 4001
    assert sc.fit(problem, start, max_sweeps=20).loss < 0.1 * problem.loss(start)


def test_starts_that_leave_a_factor_empty_or_undefined(monkeypatch):
    problem, silent = classifier(NET, THREE, weight_decay=SPARING), START.copy()
    silent[NET.layers[-1].span] = 0
    with monkeypatch.context() as patch:
        patch.setattr(classifiers.LayeredAuto, "region", None)  # so that Newton's method cannot take over
        assert sc.fit(problem, silent, max_sweeps=15).loss < 0.8 * problem.loss(silent)
    x = np.c_[X, X[::-1], np.arange(60) % 3]  # 0 has no logarithm
    products = classifier(sc.ProductUnits(3, 4), TWO, x, weight_decay=0.1)
    assert sc.fit(products, np.linspace(0.1, 0.5, 17), max_sweeps=20).loss < 60 * np.log(2)


def test_the_direction_is_that_of_bfgs_on_the_latest_pairs(monkeypatch):
    monkeypatch.setattr(quasi_newton, "MEMORY", 3)
    curvatures, points = np.logspace(0, 2, 8), [np.ones(8)]
    descent = quasi_newton.QuasiNewton(
        lambda t: (curvatures @ t**2 / 2, curvatures * t), points[0], points[0]
    )
    while len(points) < 9 and descent.step(np.array):
        points.append(descent.point)
    steps = np.diff(points, axis=0)[-3:]
    changes = steps * curvatures
    inverse = np.eye(8) * quasi_newton.BOLDNESS * (steps[-1] @ changes[-1]) / (changes[-1] @ changes[-1])
    for s, y in zip(steps, changes, strict=True):
        v = np.eye(8) - np.outer(y, s) / (s @ y)
        inverse = v.T @ inverse @ v + np.outer(s, s) / (s @ y)
    assert len(points) == 9 and descent._direction(np.array) == pytest.approx(inverse @ descent.gradient)


@pytest.mark.parametrize(("module", "name", "value"), [(classifiers, "EARLY", ()), (kronecker, "BALANCE", 1)])
def test_the_preconditioners_tactics_lower_the_loss_sooner(module, name, value, monkeypatch):
    x, y = make_classification(
        300, 20, n_informative=6, n_redundant=8, n_classes=3, class_sep=1.5, random_state=1
    )
    problem = classifier(net := sc.MLP([20, 8, 3], "tanh"), y, x, weight_decay=1e-3)
    starts = np.random.default_rng(0).normal(size=(24, len(net.parameters))) / 5

    def typical_loss():
        return np.exp(np.log([fit.loss for fit in sc.multistart(problem, starts, max_sweeps=25)]).mean())

    aided = typical_loss()
    monkeypatch.setattr(module, name, value)
    assert typical_loss() > 1.1 * aided


def test_no_step_is_longer_than_half_the_point():
    descent = quasi_newton.QuasiNewton(lambda t: (np.exp(-t[0]), -np.exp(-t)), np.array([4.0]), np.ones(1))
    assert descent.step(lambda v: 1e9 * v) and descent.point == pytest.approx([6])


def test_bold_steps_save_gradients_on_a_quadratic(monkeypatch):
    curvatures, counts = np.logspace(0, 4, 300), []

    def evaluate(theta):
        counts[-1] += 1
        return curvatures @ theta**2 / 2, curvatures * theta

    for boldness in (quasi_newton.BOLDNESS, 1):
        monkeypatch.setattr(quasi_newton, "BOLDNESS", boldness)
        counts.append(0)
        descent = quasi_newton.QuasiNewton(evaluate, np.ones(300), np.ones(300))
        while descent.loss > 1e-8:
            assert descent.step(np.array)
    assert counts[0] < 0.95 * counts[1]


@pytest.mark.parametrize(
    "problem",
    [
        classifier(NET, THREE, weight_decay=SPARING),
        classifier(sc.MLP([1, 3, 1], "tanh"), TWO, weight_decay=0.1),
        sc.Problem(NET, X, np.c_[np.sin(X), np.cos(X), X], weight_decay=SPARING),
    ],
)
def test_grow_widens_and_the_end_is_certified(problem):
    fits = sc.grow(problem)
    assert (np.diff([fit.loss for fit in fits]) < 1e-12).all() and fits[-1].loss < fits[0].loss
    assert fits[-1].problem.describe() == problem.describe()
    certificate = sc.certify(fits[1].problem, fits[1].theta)
    assert certificate.verdict.endswith("minimum") and sc.check(certificate.to_json())


@pytest.mark.parametrize(
    "change",
    [
        {"weight_decay": ["0", "1", "1", "0"]},
        {"weight_decay": "1"},
        {"loss": "cauchy"},
        {"y": [["1", "0", "0"]] * 60},
    ],
)
def test_a_certificate_is_about_its_own_labels_loss_and_decay(change):
    problem = classifier(LINES, THREE, weight_decay={"b": 1, "d": 1})
    document = json.loads(sc.certify(problem, sc.fit(problem).theta).to_json())
    assert document["verdict"] == "strict_minimum" and sc.check(json.dumps(document))
    assert not sc.check(json.dumps(document | {"problem": document["problem"] | change}))


@pytest.mark.parametrize(
    ("model", "y", "start"),
    [(LINE, TWO, None), (LINES, THREE, None), (LINES, THREE, [0] * 4), (NET, THREE, START)],
)
def test_many_sets_of_labels(model, y, start):
    options = {"weight_decay": dict.fromkeys(getattr(model, "links", "b"), 0.5), "loss": "cross_entropy"}
    ys = np.array([y, y[::-1], y + 1, np.roll(y, 5)])
    fits = sc.fit_many(model, X, ys, start, **options)
    assert list(fits.stop) == ["converged", "converged", "invalid", "converged"]
    assert f"y is {y.max() + 1}" in fits[2].message
    alone = sc.fit(sc.Problem(model, X, ys[1], **options), start)
    assert fits.loss[1] == pytest.approx(alone.loss) and fits.stderr[1] == pytest.approx(
        alone.stderr, rel=1e-5
    )
    if model.outputs > 1:
        mixed = sc.fit_many(model, [X, X, X[:50]], [list(y), np.eye(3)[ys[1]], y[:50]], start, **options)
        assert mixed.loss[:2] == pytest.approx(fits.loss[:2]) and mixed.stop[2] == "converged"
