"""Orbits of stationary points, found unaided; and symmetries that prove nothing."""

import json
from pathlib import Path

import numpy as np
import pytest

import symcurv as sc
from symcurv.certificates.format import read, write

X, Y = [1, 2, 3, 4], [2.1, 3.9, 6.2, 7.8]
TURNED = [np.cos(1) + 5 * np.sin(1), 5 * np.cos(1) - np.sin(1)]


def factorisation(matrix, width, **options):
    rows, columns = np.shape(matrix)
    names = [f"u{i}_{k}" for i, k in np.ndindex(rows, width)]
    names += [f"v{k}_{j}" for k, j in np.ndindex(width, columns)]
    products = (" + ".join(f"u{i}_{k}*v{k}_{j}" for k in range(width)) for i, j in np.ndindex(rows, columns))
    residuals = [f"{product} - ({entry})" for product, entry in zip(products, np.ravel(matrix), strict=True)]
    return sc.Problem.from_residuals(residuals, names, **options)


def factors(matrix, kept, decay, mixing):
    """The stationary point that keeps these singular values, moved along its orbit."""
    left, values, right = np.linalg.svd(matrix)
    roots = np.sqrt(np.maximum(values[kept] - decay, 0))
    u, v = (left[:, kept] * roots) @ mixing, np.linalg.inv(mixing) @ (roots[:, None] * right[kept])
    return np.concatenate([u.ravel(), v.ravel()])


def orbit(certificate):
    """The verdict, and the dimension of the orbit that the evidence shows."""
    assert json.loads(certificate.to_json())["evidence"]["kind"] == "symmetry", certificate.reason
    return certificate.verdict, len(certificate.evidence.fixed)


def test_a_factorisation_with_weight_decay(certified):
    problem = factorisation([[5, 0], [0, 2]], 2, weight_decay=1)
    assert orbit(certified(problem, [2, 0, 0, 1, 2, 0, 0, 1])) == ("nonstrict_minimum", 1)


@pytest.mark.parametrize(
    ("formula", "theta", "verdict", "dimension"),
    [
        ("(a*b - 1)^2", [2, 0.5], "nonstrict_minimum", 1),
        ("(a^2 + b^2 - 1)^2", [0.6, 0.8], "nonstrict_minimum", 1),
        ("(a^2 + b^2 + c^2 - 2)^2", [1, 0.5**0.5, 0.5**0.5], "nonstrict_minimum", 2),
        ("cos(a*b^3)", [8 * np.pi, 0.5], "nonstrict_minimum", 1),
        ("-(a*exp(b) - 2)^2", [2 / np.e, 1], "nonstrict_maximum", 1),
        ("(a*b - 3)^2 - c^2 + c^3", [3**0.5, 3**0.5, 0], "saddle", 1),
        ("(b - a^2)^2 - 1", [0, 0], "nonstrict_minimum", 1),
        ("((a - 1e6)^2 + 1e40*b^2 - 3)^2", [1e6 + 1, 2**0.5 * 1e-20], "nonstrict_minimum", 1),
        ("(a^2 + sqrt(2)*b^2 - 2)^2", [1, 2**-0.25], "nonstrict_minimum", 1),
        ("((a*cos(1) - b*sin(1))*(a*sin(1) + b*cos(1) - 3)^2 - 4)^2", TURNED, "nonstrict_minimum", 1),
        ("(a*2^b - 3)^2", [3 / 2**0.3, 0.3], "nonstrict_minimum", 1),
    ],
)
def test_orbits_of_an_objective(certified, formula, theta, verdict, dimension):
    assert orbit(certified(formula, theta)) == (verdict, dimension)


@pytest.mark.parametrize(
    ("shape", "kept", "decay", "verdict", "dimension"),
    [
        ((4, 3), [0, 1], 0, "nonstrict_minimum", 4),
        ((4, 3), [0, 2], 0, "saddle", 4),
        ((4, 3), [0, 1], 0.5, "nonstrict_minimum", 1),
        ((4, 3), [1, 2], 0.5, "saddle", 1),
        ((3, 3), [0, 1, 2], 6, "nonstrict_minimum", 2),  # of rank 1, so one rotation leaves it in place
        ((7, 6), [0, 1, 2], 0.5, "nonstrict_minimum", 3),
    ],
)
def test_factorisations_in_floats(certified, shape, kept, decay, verdict, dimension):
    random, width = np.random.default_rng(0), len(kept)
    matrix = (np.eye(*shape) * [9, 4, 2, 1, 0.5, 0.2][: shape[1]] + random.normal(0, 0.1, shape)).round(2)
    mixing = random.normal(size=(width, width))
    theta = factors(matrix, kept, decay, np.linalg.qr(mixing)[0] if decay else mixing)
    assert orbit(certified(factorisation(matrix, width, weight_decay=decay), theta)) == (verdict, dimension)


def test_evidence_that_could_not_be_read_back_gives_no_verdict(certified, monkeypatch):
    problem, theta = sc.Objective("(a^2 + b^2/3^60 - 2)^2"), [1, 3.0**30]
    assert certified(problem, theta).verdict == "nonstrict_minimum"
    monkeypatch.setattr("symcurv.limits.FORMULA_LENGTH", 20)
    assert sc.certify(problem, theta).verdict in ("undecided", "minimum")


def test_a_symmetry_of_the_sum_that_no_residual_has(certified):
    problem = sc.Problem.from_residuals(["a", "b", "a^2 + b^2 - 3"])
    assert orbit(certified(problem, [1.25**0.5] * 2)) == ("nonstrict_minimum", 1)


def classes(rows, inputs, count, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, inputs)).round(2)
    return x, (
        np.tanh(2 * x) @ random.normal(size=(inputs, count)) + random.gumbel(size=(rows, count))
    ).argmax(1)


def test_the_softmaxs_shift(certified):
    problem = sc.Problem(sc.MLP([2, 3]), *classes(40, 2, 3), loss="cross_entropy")
    assert orbit(certified(problem, sc.fit(problem, np.full(9, 0.1)).theta)) == ("nonstrict_minimum", 3)


def test_a_classifier_whose_thresholds_are_spared_from_decay(certified):
    network = sc.MLP([3, 3, 3], "tanh")
    decay = {name: 0.1 for name in network.parameters if not name.startswith("p0")}
    problem = sc.Problem(network, *classes(80, 3, 3), weight_decay=decay, loss="cross_entropy")
    theta = sc.fit(problem, np.random.default_rng(0).normal(size=24)).theta
    assert orbit(certified(problem, theta)) == ("nonstrict_minimum", 1)


def test_one_hot_inputs_beside_a_threshold(certified):
    random, network = np.random.default_rng(0), sc.MLP([4, 1, 1], "tanh")
    x = np.column_stack([np.eye(3)[np.arange(60) % 3], random.normal(size=60).round(2)])
    truth = [0.2, 2, 0.1, 0.5, -0.5, 0.3, 1]
    problem = sc.Problem(network, x, (network(x, truth) + random.normal(0, 0.05, 60)).round(2))
    assert orbit(certified(problem, sc.fit(problem, truth, "lm").theta)) == ("nonstrict_minimum", 1)


@pytest.mark.parametrize(("bias", "decay", "dimension"), [(False, 0, 4), (True, 0, 6), (False, 0.1, 1)])
def test_a_linear_network(certified, bias, decay, dimension):
    random, network = np.random.default_rng(0), sc.MLP([3, 2, 3], "linear", bias=bias)
    problem = sc.Problem(network, *random.normal(size=(2, 12, 3)).round(2), weight_decay=decay)
    theta = sc.fit(problem, random.normal(size=len(network.parameters)), "trust-eigen").theta
    assert orbit(certified(problem, theta)) == ("nonstrict_minimum", dimension)


@pytest.mark.parametrize(
    ("formula", "y", "loss"),
    [
        ("a*b*x", Y, "cauchy"),
        ("a*exp(c*(x - b))", [1, 3, 4, 9], "poisson"),  # its symmetry is not affine
        (["a*b*x", "a*b + c^3 + c"], np.transpose([Y, X]), "squares"),
        (["a*exp(c*(x - b))", "c*x"], np.transpose([Y, [0.4, 0.8, 1.1, 1.7]]), "squares"),
    ],
)
def test_any_loss_and_several_outputs(certified, formula, y, loss):
    problem = sc.Problem(sc.Model(formula), X, y, loss=loss)
    theta = sc.fit(problem, [1.5, 1, 0.4][: len(problem.parameters)]).theta
    assert orbit(certified(problem, theta)) == ("nonstrict_minimum", 1)


def claimed(problem, theta, fields, fixed=(0,), verdict="nonstrict_minimum", radius="1e-20"):
    theta = [*map(str, theta)]
    problem = sc.Objective(problem, [*"abc"[: len(theta)]]) if isinstance(problem, str) else problem
    entries = [[{"index": i, "formula": str(entry)} for i, entry in enumerate(field)] for field in fields]
    evidence = {"kind": "symmetry", "bits": 256, "fixed": [*fixed], "ties": [], "fields": entries}
    return json.dumps(
        {"format": "symcurv certificate", "version": 2, "verdict": verdict}
        | {"theta": theta, "point": theta, "radius": radius, "distance": "0"}
        | {"evidence": evidence | {"up": None, "down": None}, "problem": problem.describe()}
    )


def logits(formulas, loss="cross_entropy", **options):
    model = sc.Model(formulas, ["x"], ["a", "b"])
    return sc.Problem(model, [1, 1], [[1, 0], [0, 1]], loss=loss, **options)


def test_true_claims_are_accepted():
    assert sc.check(claimed("(a*b - 1)^2", [1, 1], [["a", "-b"]]))
    assert sc.check(claimed("(b - a^3)^2", [0, 0], [[1, "3*a^2"]], radius="0"))
    assert sc.check(claimed(logits(["a*x", "b*x"]), [0, 0], [[1, 1]], radius="0"))


@pytest.mark.parametrize("second_opinion", [True, False])
@pytest.mark.parametrize(
    ("problem", "theta", "fields", "fixed"),
    [
        ("(a*b - 1)^2 - 1e-3000*(a - 1)^30", [1, 1], [["a", "-b"]], [0]),  # only nearly a symmetry
        ("b^2 - a^4", [0, 0], [[0, 0]], [0]),
        ("b^2 - a^4", [0, 0], [["2*b", "4*a^3"]], [0]),  # a true one, which vanishes at the point
        ("b^2 - a^4", [0, 0], [[1, "2*a^3/b"]], [0]),  # and with a pole there
        ("a^2 + b^2", [0, 0], [["b", "-a"]], [0]),  # the centre of a rotation
        ("b^2 - a^4", [0, 0, 0], [[0, 0, 1], [0, 0, 2]], [0, 2]),  # dependent
        ("b^2 - a^4", [0, 0, 0], [[0, 0, 1]], [0, 2]),  # too few
        ("b^2 - a^4", [0, 0, 0], [[0, 0, 1]], [2]),  # the slice is still degenerate
        ("b^2 + (a + 1)^3*(sqrt(a^2) - a)", [-1, 0], [[1, 0]], [0]),  # a symmetry only where a > 0
        (sc.Problem.from_residuals(["a + b"], weight_decay="1e-300"), [0, 0], [[1, -1]], [0]),
        (sc.Problem(sc.Model("(a + b)*x"), [1], [0], weight_decay=["1e-300", 0]), [0, 0], [[1, -1]], [0]),
        (logits(["a*x", "b*x"], weight_decay="1e-300"), [0, 0], [[1, 1]], [0]),
        (logits(["a*x + 1/2", "b*x + 1/2"], "squares"), [0, 0], [[1, 1]], [0]),  # only the softmax ignores it
        (logits(["a*x", "b*x + 1e-300*a^9"]), [0, 0], [[1, 1]], [0]),
        (
            sc.Problem(sc.Model("a*u + b*v", ["u", "v"]), [[1, 1], [2, "2 + 1e-300"]], [0, 0]),
            [0, 0],
            [[1, -1]],
            [0],
        ),
        (sc.Objective("(a + b)^2", bounds={"a": (0, 1), "b": (0, 1)}), [0, 0], [[1, -1]], [0]),
    ],
)
def test_a_forged_symmetry_is_rejected(monkeypatch, second_opinion, problem, theta, fields, fixed):
    if not second_opinion:
        monkeypatch.setattr("symcurv.certificates.verify.identities.refuted_in_balls", lambda *_: False)
    assert not any(
        sc.check(claimed(problem, theta, fields, fixed, radius=radius)) for radius in ("0", "1e-20")
    )


@pytest.mark.parametrize("name", ["redundant", "overlapping", "tied-to-fixed"])
def test_version_1s_dependent_columns_are_read_as_symmetries(name):
    text = (Path(__file__).parent / "version_1" / f"{name}.json").read_text()
    old, new = json.loads(text), json.loads(migrated := write(read(json.loads(text))))
    assert (old["version"], new["version"], new["evidence"]["kind"]) == (1, 2, "symmetry")
    assert len(new["evidence"]["fields"]) == len(old["evidence"]["fixed"] + old["evidence"]["ties"])
    assert sc.check(text) and sc.check(migrated) and new["verdict"] == old["verdict"]
