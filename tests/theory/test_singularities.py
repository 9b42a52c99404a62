"""The landscape report, on planted singularities and on trained networks, against whole Hessians."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import symcurv as sc
from symcurv import theory
from symcurv.theory import FLOAT64, examples
from symcurv.theory.units import NetworkPoint, Unit, usable_reflection

ACTIVATIONS = ["tanh", "logistic", "erf", "atan", "sin", "cos", "softplus", "exp(-u^2)", "u*logistic(u)"]


def named(report):
    return [(one.kind, one.layer, one.nodes) for one in report]


def lowest(problem, theta):
    return np.linalg.eigvalsh(problem.hessian(theta))[0]


def assert_true_to_the_hessian(report):
    for one in report:
        if one.zeta is not None:
            H = one.problem.hessian(one.theta)
            assert np.linalg.norm(one.direction) == pytest.approx(1)
            assert one.direction @ H @ one.direction == pytest.approx(one.curvature, abs=report.resolution)
            assert one.curvature < 0 < np.linalg.eigvalsh(H)[-1]


def regular_point(seed, activation, sizes, bias=True):
    rng, network = np.random.default_rng(seed), sc.MLP(sizes, activation, bias=bias)
    theta = rng.uniform(0.4, 1, len(network.parameters)) * rng.choice([-1, 1], len(network.parameters))
    return (
        NetworkPoint(network, theta, FLOAT64),
        rng.normal(size=(40, sizes[0])),
        rng.normal(size=(40, sizes[-1])),
    )


@given(
    st.integers(0, 10**6),
    st.sampled_from(ACTIVATIONS),
    st.sampled_from([[3, 3, 1], [3, 2, 3], [3, 3, 3, 2]]),
    st.booleans(),
    st.sampled_from([0, 0.1]),
    st.sampled_from(["squares", "cauchy", "cross_entropy"]),
)
def test_a_planted_unit_is_named_and_no_other(seed, activation, sizes, bias, decay, loss):
    point, x, y = regular_point(seed, activation, sizes, bias)
    if loss == "cross_entropy":
        y = y.argmax(axis=1) if sizes[-1] > 1 else (y > 0) * 1
    for layer in range(1, len(sizes) - 1):
        old, new = Unit(layer, 2), Unit(layer, sizes[layer] + 1)
        v, p, pair = point.incoming(old), point.outgoing(old), (2, new.node)
        planted = {
            ("overlapping", layer, pair): point.split(old, 0.3),
            ("dead", layer, (new.node,)): point.with_unit(layer, v / 3, 0),
        }
        if usable_reflection(point.network, layer):
            planted["mirrored", layer, pair] = point.split(old, 0.3).reflected(new)
        if bias:
            planted["constant", layer, (new.node,)] = point.with_constant_unit(layer, 0.5, p)
        for expected, wide in planted.items():
            problem = sc.Problem(wide.network, x, y, weight_decay=decay, loss=loss)
            jitter = 1e-9 * np.random.default_rng(seed).normal(size=len(wide.theta))
            report = sc.singularities(problem, wide.theta + jitter)
            assert named(report) == [expected]
            assert_true_to_the_hessian(report)
            if len(expected[2]) == 2:
                assert report[0].share == pytest.approx(0.3)
                assert wide.network(x, report[0].at(-1)) == pytest.approx(
                    point.network(x, point.theta), abs=1e-6
                )
                M = theory.splitting_matrix(problem.with_model(point.network), point.theta, 2, layer=layer)
                assert report[0].splitting_eigenvalues == pytest.approx(np.linalg.eigvalsh(M), abs=1e-5)


@pytest.mark.parametrize("activation", ["tanh", "logistic", "erf", "softplus", "exp(-u^2)"])
@pytest.mark.parametrize("slopes", [0, 1])
def test_a_unit_far_out_on_a_tail_is_saturated(activation, slopes):
    point, x, y = regular_point(0, activation, [2, 2, 2, 1])
    for layer in (1, 2):
        wide = point.with_unit(layer, [-20, slopes, slopes], 1)
        assert named(sc.singularities(sc.Problem(wide.network, x, y), wide.theta)) == [
            ("saturated", layer, (3,))
        ]


def test_a_step_is_saturated_though_a_row_lies_on_its_slope():
    problem = sc.Problem(sc.MLP([1, 1, 1], "tanh"), range(-10, 11), range(21))
    assert named(sc.singularities(problem, [0, 1, 0, 50])) == [("saturated", 1, (1,))]
    assert not sc.singularities(problem, [0, 1, 0, 1])


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e6, 1), (1e-6, 1), (1, 1e6), (1, 1e-7)])
def test_the_units_of_the_data_change_no_name(x_unit, y_unit):
    point, x, y = regular_point(0, "tanh", [2, 3, 1])
    wide = point.split(Unit(1, 1), 0.5).with_unit(1, [1, 2, 3], 1e-6)
    first, last = wide.network.positions
    wide.theta[first[:, 1:]] /= x_unit
    wide.theta[last] *= y_unit
    report = sc.singularities(sc.Problem(wide.network, x * x_unit, y * y_unit), wide.theta)
    assert named(report) == [("overlapping", 1, (1, 4)), ("dead", 1, (5,))]


def test_a_faint_unit_with_a_large_outgoing_weight_is_neither_dead_nor_constant():
    problem = sc.Problem(sc.MLP([1, 1, 1, 1], "tanh", bias=False), [-1, 0, 2], [1, 0, 3])
    assert not sc.singularities(problem, [1e4, 1e-4, 1])


@pytest.mark.parametrize(("activation", "bias"), [("softplus", True), ("logistic", False)])
def test_opposite_weights_are_no_mirror_image_without_the_symmetry(activation, bias):
    point, x, y = regular_point(0, activation, [2, 2, 1], bias)
    wide = point.with_unit(1, -point.incoming(Unit(1, 1)), 1)
    assert not sc.singularities(sc.Problem(wide.network, x, y), wide.theta)


def test_each_repeat_is_paired_with_the_first_live_unit():
    problem = sc.Problem(sc.MLP([1, 4, 1], "tanh", bias=False), [1, 2, 3], [1, 0, 2])
    assert named(sc.singularities(problem, [0, 1, 2, 3, 0.5, 0.5, -0.5, 0.5])) == [
        *(("mirrored", 1, (2, 3)), ("overlapping", 1, (2, 4)), ("overlapping", 1, (2, 1)), ("dead", 1, (1,))),
    ]


def test_a_pair_that_cancels_cannot_be_merged():
    problem = sc.Problem(sc.MLP([1, 2, 1], "tanh", bias=False), [1, 2, 3], [1, 0, 2])
    (pair,) = sc.singularities(problem, [1e4, 1 - 1e4, 0.5, 0.5001])
    assert (pair.kind, pair.zeta, pair.theta) == (
        "overlapping",
        None,
        None,
    ) and "cancel" in pair.indefinite_for


@pytest.mark.parametrize(("data_set", "M", "words"), [(1, 12, "ζ < 0 or ζ > 1"), (2, -12, "0 < ζ < 1")])
def test_example_1(data_set, M, words):
    report = sc.singularities(examples.example_1(data_set, units=2), [0.5, 1.5, 0, 0])
    assert (report[0].splitting_eigenvalue, report[0].share, report[0].indefinite_for) == (M, 0.25, words)
    assert words in str(report) and "overlapping" in str(report) and "prove" not in str(report)
    assert pickle.loads(pickle.dumps(report))[0].curvature == report[0].curvature


@pytest.mark.parametrize("activation", ["tanh", "logistic", "sin"])
@pytest.mark.parametrize(("sizes", "bias"), [([1, 2, 1], False), ([2, 2, 1], True), ([2, 2, 2], True)])
def test_the_stated_range_is_where_the_split_of_a_minimum_is_indefinite(activation, sizes, bias):
    point, x, noise = regular_point(1, activation, sizes, bias)
    theta = 2 * point.theta
    J = sc.Problem(point.network, x, noise).jacobian(theta)
    residuals = noise.ravel() - J @ np.linalg.lstsq(J, noise.ravel())[0]
    f, residuals = point.network(x, theta).reshape(noise.shape), residuals.reshape(noise.shape)
    problems = (sc.Problem(point.network, x, f + residuals / 2**k) for k in range(40))
    problem = next(problem for problem in problems if lowest(problem, theta) > 0)
    report = sc.singularities(problem, theta)
    for one in report.splits:
        negative = tuple(one.spectrum([-0.5, 0.4, 1], 1)[:, 0] < -report.resolution)
        ranges = {
            (1, 1, 1): "every ζ",
            (1, 1, 0): "ζ ≠ 0, 1",
            (0, 1, 0): "0 < ζ < 1",
            (1, 0, 0): "ζ < 0 or ζ > 1",
        }
        assert one.indefinite_for == ranges[negative]
        assert (one.indefinite_for == "every ζ") == (sizes[-1] > 1)


def student(activation, sizes, decay, noise):
    teacher, x, errors = regular_point(2, activation, [2, 2, sizes[-1]])
    y = teacher.network(x, 2 * teacher.theta).reshape(errors.shape) + noise * errors
    problem = sc.Problem(sc.MLP(sizes, activation), x, y, weight_decay=decay)
    return sc.fit(problem, regular_point(3, activation, sizes)[0].theta / 2, "trust-exact", restarts=0)


@pytest.mark.parametrize("activation", ["tanh", "logistic", "softplus"])
@pytest.mark.parametrize("sizes", [[2, 8, 1], [2, 6, 6, 2]])
def test_weight_decay_leaves_a_wide_student_with_singular_units_at_a_minimum(activation, sizes):
    fit = student(activation, sizes, 0.05, 0.1)
    report = sc.singularities(fit.problem, fit.theta)
    assert report and report.lowest_eigenvalue == pytest.approx(lowest(fit.problem, fit.theta))
    assert_true_to_the_hessian(report)
    for one in report:
        if len(one.nodes) == 2:
            assert one.share == pytest.approx(0.5, abs=1e-4) and one.zeta != 0.5


def test_an_exact_fit_has_no_way_down():
    fit = student("tanh", [2, 4, 1], 0, 0)
    report = sc.singularities(fit.problem, fit.theta)
    assert fit.loss < 1e-20 and report
    assert all(one.zeta is None for one in (*report, *report.splits))


def test_the_best_split_leads_below_a_minimum():
    fit = student("tanh", [2, 1, 2], 0, 0.1)
    report = sc.singularities(fit.problem, fit.theta)
    best = report.splits[0]
    assert not report and "No hidden unit" in str(report)
    assert best.problem.loss(best.theta) == pytest.approx(fit.loss)
    assert best.problem.loss(best.theta + 0.01 * best.direction) < fit.loss


def test_a_large_network_needs_no_dense_hessian():
    point, x, y = regular_point(0, "tanh", [4, 4000, 1])
    wide = point.split(Unit(1, 7), 0.5)
    (pair,) = sc.singularities(sc.Problem(wide.network, x, y), wide.theta)
    assert pair.nodes == (7, 4001) and pair.curvature < 0


def test_estimated_eigenvalues_are_the_hessians():
    point, x, y = regular_point(0, "tanh", [4, 60, 3])
    problem = sc.Problem(point.network, x, y)
    report, values = sc.singularities(problem, point.theta), np.linalg.eigvalsh(problem.hessian(point.theta))
    assert [report.lowest_eigenvalue, report.highest_eigenvalue] == pytest.approx(values[[0, -1]], rel=1e-2)


def test_the_figure_draws_a_repeated_unit_once():
    assert len(sc.singularities(examples.example_1(units=3), [1, 2, 3, 0.1, 0.1, 0.1]).plot().axes) == 1


def test_product_units_with_an_input_of_zero():
    problem = sc.Problem(sc.ProductUnits(1, 2), [0, 1, 2, 3], [1, 0, 2, 1])
    report = sc.singularities(problem, [1, 1, 2, 0.5, 0.5])
    assert named(report) == [("overlapping", 1, (1, 2))]
    assert_true_to_the_hessian(report)


def test_the_figure_shows_the_hessians_lowest_eigenvalue(tmp_path):
    problem = examples.example_1(units=2)
    (axes,) = (report := sc.singularities(problem, [1, 1, 0, 0])).plot(tmp_path / "zeta.png", report[:1]).axes
    zetas, drawn = axes.lines[0].get_data()
    assert drawn == pytest.approx([lowest(problem, [2 * z, 2 * (1 - z), 0, 0]) for z in zetas])
    assert (tmp_path / "zeta.png").read_bytes().startswith(b"\x89PNG")
    assert len(sc.singularities(examples.example_2(), [1, 0.4]).plot().axes) == 1  # of the split


XOR, ORIGIN = examples.xor(), [0] * 9
REFUSALS = [
    (lambda: sc.singularities(sc.Objective("a^2"), [1]), "MLP or ProductUnits; got Objective"),
    (lambda: sc.singularities(XOR.model, ORIGIN), "needs a Problem"),
    (lambda: sc.singularities(examples.powell(), [1, 1]), "needs an MLP"),
    (lambda: sc.singularities(sc.Problem(sc.MLP([1, 1]), [1], [1]), [1, 1]), "hidden layer"),
    (lambda: sc.singularities(XOR.holding({"p0": 0}), [0] * 8), "tied"),
    (lambda: sc.singularities(XOR, [1]), "length 9"),
    (lambda: sc.singularities(XOR, None), "fit.theta"),
    (lambda: sc.singularities(XOR, theory.split(XOR, ORIGIN)), "fit.theta"),
    (lambda: sc.singularities(XOR, [np.nan] * 9), "theta"),
    (lambda: sc.singularities(examples.example_1(), [1, 1000]), "not finite"),
    (lambda: sc.singularities(XOR, ORIGIN, 0), "tolerance"),
    (lambda: sc.singularities(XOR, ORIGIN, "tight"), "tolerance"),
    (lambda: sc.singularities(XOR, ORIGIN).plot("zeta.txt"), "must end in"),
    (lambda: sc.singularities(XOR, ORIGIN).plot(units=[1]), "units must"),
    (lambda: sc.singularities(XOR, ORIGIN)[0].spectrum([np.inf]), "zetas"),
]


@pytest.mark.parametrize(("call", "cause"), REFUSALS)
def test_refusal(call, cause):
    with pytest.raises(sc.InputError, match=cause):
        call()


@pytest.mark.parametrize(("activation", "factor"), [("relu", 3), ("relu", 1e-5), ("linear", -3)])
def test_units_that_rescale_overlap_at_any_scale_and_differ_at_any(activation, factor):
    x = np.linspace(-2, 2, 12)
    problem = sc.Problem(sc.MLP([1, 2, 1], activation), x, np.sin(2 * x))
    theta = [0, 1, 3 / abs(factor), 0.1, 1, 0.1 * factor, factor]
    (pair,) = sc.singularities(problem, theta)
    assert (pair.nodes, pair.share) == ((1, 2), pytest.approx(0.25 if factor > 0 else -0.5))
    assert problem.loss(pair.at(2)) == pytest.approx(problem.loss(theta))
    assert not sc.singularities(problem, [0, 1e4, 1e4, 1e-5, 1e-4, 3e-4, -2e-4])
