"""Smaller models' stationary points inside larger ones: the natural cases, the traps, and forged evidence."""

import json
from pathlib import Path

import numpy as np
import pytest
import sympy
from scipy.optimize import brentq

import symcurv as sc
from symcurv.arithmetic import FLOAT64
from symcurv.certificates.verify import identities
from symcurv.theory.units import NetworkPoint, Unit

X = np.linspace(-2, 2, 9)
Y = np.array([-0.9, -1.1, -0.6, -0.4, 0.3, 0.5, 1.2, 1.0, 1.4])
STORED = (Path(__file__).parent / "version_2" / "embedding.json").read_text()


def minimum(network, x, y, start, **options):
    problem = sc.Problem(network, x, y, **options)
    theta = sc.fit(problem, start, restarts=0).theta
    assert np.linalg.eigvalsh(problem.hessian(theta))[0] > 1e-6
    return problem, NetworkPoint(network, theta, FLOAT64)


def one_unit(activation="tanh", **options):
    return minimum(sc.MLP([1, 1, 1], activation), X, Y, [0, 1, 0, 1], **options)


def two_outputs(**options):
    return minimum(sc.MLP([1, 1, 2], "tanh"), X, np.column_stack([Y, X - Y]), [0, 1, 0, 1, 0, 1], **options)


def widened(problem, point):
    return problem.with_model(point.network), point.theta


def assert_leads_down(certificate, problem, theta):
    assert certificate.verdict == "saddle"
    way = np.array(certificate.direction, float)
    assert way @ problem.hessian(theta) @ way < 0


def test_a_node_split_in_the_first_layer_of_a_deep_minimum(certified):
    random, network = np.random.default_rng(5), sc.MLP([2, 2, 2, 1], "tanh")
    x, teacher = (
        random.normal(size=(60, 2)).round(2),
        [0, 1, -1.5, 0.5, 2, 1, -0.5, -1, 2, 0.3, 1, -1, -0.5, 1, 1.5],
    )
    small, point = minimum(
        network, x, (network(x, teacher) + 0.02 * random.normal(size=60)).round(3), teacher
    )
    problem, theta = widened(small, point.split(Unit(1, 1), 0.5))
    assert_leads_down(certified(problem, theta), problem, theta)


@pytest.mark.parametrize("zeta", [0.5, 0.3, 1, -2])
def test_a_node_split_in_a_network_with_two_outputs(certified, zeta):
    small, point = two_outputs()
    problem, theta = widened(small, point.split(Unit(1, 1), zeta))
    assert_leads_down(certified(problem, theta), problem, theta)


@pytest.mark.parametrize("threshold", [0, 1e-17, 0.7])
def test_a_dead_unit_added_to_a_minimum_with_biases(certified, threshold):
    small, point = one_unit()
    problem, theta = widened(small, point.with_unit(1, [threshold, 0], 0))
    assert_leads_down(certified(problem, theta), problem, theta)


def test_a_dead_unit_with_any_incoming_weights_is_not_stationary(certified):
    small, point = one_unit()
    assert certified(*widened(small, point.with_unit(1, [0.3, 2], 0))).verdict == "not_stationary"


def test_a_dead_unit_that_the_residuals_happen_to_ignore(certified):
    """No identity makes its outgoing weight's slope vanish, so that equation is solved with the others."""
    small, point = one_unit()
    residuals = small.residuals(point.theta)
    grid = np.linspace(-3, 3, 61)

    def slope(threshold):
        return residuals @ np.tanh(threshold + 5 * X)

    low = next(b for b in grid if slope(b) * slope(b + 0.1) < 0)
    wide = point.with_unit(1, [brentq(slope, low, low + 0.1, xtol=1e-15), 5], 0)
    assert certified(*widened(small, wide)).verdict == "saddle"


def test_a_constant_unit_with_an_outgoing_weight_is_stationary_only_on_a_flat_of_its_activation(certified):
    for activation, verdicts in (("tanh", {"not_stationary"}), ("cos", {"saddle", "nonstrict_minimum"})):
        small, point = minimum(sc.MLP([1, 1, 1], activation), X, Y, [0, 1, -1.5 * (activation == "cos"), 1])
        problem, theta = widened(small, point.with_constant_unit(1, 0, np.array([0.5])))
        verdict = certified(problem, theta).verdict
        assert verdict in verdicts
        assert activation == "tanh" or (verdict == "saddle") == (
            np.linalg.eigvalsh(problem.hessian(theta))[0] < -1e-9
        )


def test_outgoing_weights_that_are_not_parallel_are_not_stationary(certified):
    small, point = two_outputs()
    assert (
        certified(*widened(small, point.split(Unit(1, 1), np.array([0.3, 0.6])))).verdict == "not_stationary"
    )


def test_an_activation_with_no_symmetry_has_no_mirror_image(certified):
    small, point = minimum(sc.MLP([1, 1, 1], "softplus"), X, np.exp(X / 2) + Y / 9, [0, 1, 0, 1])
    wide = point.split(Unit(1, 1), 0.5)
    problem, theta = widened(
        small, wide.with_weights(Unit(1, 2), -wide.incoming(Unit(1, 2)), -wide.outgoing(Unit(1, 2)))
    )
    assert certified(problem, theta).verdict == "not_stationary"


def test_weight_decay_undoes_a_split(certified):
    small, point = one_unit(weight_decay=0.1)
    assert certified(*widened(small, point.split(Unit(1, 1), 0.5))).verdict == "not_stationary"


@pytest.mark.parametrize(
    ("decay", "verdict"),
    [
        ({"p1": 1, "v1_1": 1}, "nonstrict_minimum"),
        ({"p1": 1e-4, "v1_1": 1e-4}, "saddle"),
        (1, "not_stationary"),
    ],
)
def test_a_constant_unit_stays_only_if_decay_spares_the_thresholds(certified, decay, verdict):
    small, point = one_unit(weight_decay=decay)
    assert certified(*widened(small, point.with_unit(1, [2, 0], 0))).verdict == verdict


@pytest.mark.parametrize(("lowest", "verdict"), [(-1, "saddle"), (0, "undecided")])
def test_a_bound_may_bar_the_way_down(certified, lowest, verdict):
    wide = one_unit()[1].with_unit(1, [0.7, 0], 0)
    problem = sc.Problem(wide.network, X, Y, bounds={"p2": (lowest, None), "v1_2": (lowest, None)})
    assert certified(problem, wide.theta).verdict == verdict


def test_many_rows_and_layers_cost_the_identity_nothing(certified):
    """The normal form of the whole gradient would not finish."""
    random, network = np.random.default_rng(0), sc.MLP([2, 2, 2, 2, 2], "2*logistic(2*u) - 1")
    x, teacher = random.normal(size=(100, 2)).round(2), 0.4 * random.normal(size=24)
    for layer in network.positions:
        teacher[layer[:, 1:]] += [[1.5, 1], [-1, 1.5]]
    y = (network(x, teacher) + 0.001 * random.normal(size=(100, 2))).round(4)
    small, point = minimum(network, x, y, teacher)
    wide = point.split(Unit(1, 1), 0.3).reflected(Unit(1, 3)).split(Unit(3, 2), 0.6)
    assert certified(*widened(small, wide)).verdict == "saddle"


def forged(change):
    content = json.loads(STORED)
    change(content, content["evidence"])
    return json.dumps(content)


def test_version_2_still_opens_and_proves_only_its_own_verdict():
    content = json.loads(STORED)
    assert [v for v in sc.Verdict if sc.check(json.dumps(content | {"verdict": v}))] == ["saddle"]


def scaled(entry, factor):
    entry["formula"] = f"({entry['formula']})*{factor}"


FORGERIES = {
    "a label": lambda c, e: c["problem"]["y"][0].__setitem__(0, "-0.9000000001"),
    "a little weight decay": lambda c, e: c["problem"].update(weight_decay="1e-900"),
    "an activation that is not quite odd": lambda c, e: c["problem"]["model"].update(
        activation="tanh(u) + 1e-900*u^2"
    ),
    "another loss": lambda c, e: c["problem"].update(kind="problem with a loss", loss="cauchy"),
    "a bound at the point": lambda c, e: c["problem"].update(bounds={"p0_1": [c["point"][0], None]}),
    "no radius": lambda c, e: c.update(radius="0"),
    "a radius below the point's error": lambda c, e: c.update(radius="1e-70"),
    "a tie that is nearly true": lambda c, e: scaled(e["ties"][0], "(1 + 1e-900)"),
    "a tie that is undefined": lambda c, e: scaled(e["ties"][0], "(p0_1 - p0_1)/(p0_1 - p0_1 + v0_1 - v0_2)"),
    "a tie to a tied parameter": lambda c, e: e["ties"][-1].update(
        formula="v1_2" if e["ties"][-1]["formula"] == "-v1_1" else "v1_1"
    ),
    "a tie twice": lambda c, e: (e["ties"].append(e["ties"][0]), e["fixed"].pop()),
    "a tie left out": lambda c, e: e["fixed"].append(e["ties"].pop()["index"]),
    "a fixed parameter that is tied": lambda c, e: e.update(fixed=[e["ties"][0]["index"]]),
    "a field that is nearly true": lambda c, e: scaled(e["fields"][0][0], "(1 + 1e-900)"),
    "a field of zeros": lambda c, e: e["fields"][0].clear(),
    "a field twice": lambda c, e: e["fields"].__setitem__(0, e["fields"][1]),
    "a field with a pole": lambda c, e: [scaled(x, f"1/(p0_1 - ({c['point'][0]}))") for x in e["fields"][0]],
    "a field left out": lambda c, e: (e["fields"].pop(), e["implied"].pop()),
    "an implied entry twice": lambda c, e: e["implied"].__setitem__(0, e["implied"][1]),
    "an implied entry that no field holds": lambda c, e: e["implied"].__setitem__(0, 0),
    "the ways swapped": lambda c, e: e.update(up=e["down"], down=e["up"]),
    "a minimum, from the ways left out": lambda c, e: (
        e.update(up=None, down=None),
        c.update(verdict="nonstrict_minimum"),
    ),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_forged_evidence_is_rejected_without_the_second_opinion(name, monkeypatch):
    monkeypatch.setattr(identities, "refuted_in_balls", lambda *_: False)
    assert not sc.check(forged(FORGERIES[name]), timeout=20)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda c, e: c.update(version=1), "version 2"),
        (lambda c, e: e["ties"][0].update(index=99), "an index in ties"),
        (lambda c, e: e["ties"][0].update(formula="x1"), "unknown name"),
        (lambda c, e: e["fields"].append("p0_1"), "fields must be a list"),
        (lambda c, e: e.update(up=None), "up must be a list"),
        (lambda c, e: e.pop("implied"), "exactly the keys"),
    ],
)
def test_malformed_evidence_gets_a_clear_error(change, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.check(forged(change))


def claim(formula, point, verdict, fixed, ties, fields, implied):
    def entries(formulas):
        return [{"index": index, "formula": text} for index, text in formulas.items()]

    evidence = {"kind": "embedding", "bits": 256, "fixed": fixed, "ties": entries(ties), "implied": implied}
    evidence |= {"fields": [*map(entries, fields)], "up": None, "down": None}
    head = {"format": "symcurv certificate", "version": 2, "verdict": verdict, "evidence": evidence}
    where = {"theta": point, "point": point, "radius": "1e-30", "distance": "0"}
    return json.dumps(head | where | {"problem": sc.Objective(formula, list("abc"[: len(point)])).describe()})


def test_a_minimum_of_the_smaller_model_is_not_one_of_the_larger():
    """On b = 0 each has a line of minima, and the slope by b vanishes."""
    line = (["1", "0", "1"], "nonstrict_minimum", [2], {1: "0"}, [{1: "1"}, {2: "1"}], [1, 2])
    assert sc.check(claim("(a - 1)^2 + c*b^2", *line))
    for other in (
        "(a - 1)^2 - c*b^2",
        "(a - 1)^2 + (c - 1)*b^2",
        "(a - 1)^2 + c*b^3",
        "(a - 1)^2 + c*b^2 - (c - 1)^12",
    ):
        assert not sc.check(claim(other, *line))


def test_a_steep_tie_does_not_carry_the_point_out_of_its_radius():
    """The zero is 1e-33 from the point in a, and so 1e-23 from it in b."""
    for gap, holds in (("1e-43", True), ("1e-33", False)):
        formula = f"(a - 1 - {gap})^2 + (b - 1e10*a)^2"
        text = claim(formula, ["1", "1e10"], "strict_minimum", [], {1: "1e10*a"}, [{1: "1"}], [1])
        assert sc.check(text) == holds


@pytest.mark.parametrize("activation", ["exp", "u^2"])
def test_a_smaller_network_with_a_symmetry_of_its_own(certified, activation):
    small = sc.Problem(
        sc.MLP([1, 1, 2], activation), X, np.column_stack([np.exp(X / 2) + Y / 9, X * X / 9 + Y])
    )
    point = NetworkPoint(small.model, sc.fit(small, [0, 1, 0, 1, 1, 0.5], restarts=0).theta, FLOAT64)
    problem, theta = widened(small, point.split(Unit(1, 1), 0.3))
    assert_leads_down(certified(problem, theta), problem, theta)


def test_a_smaller_network_that_fits_exactly_is_a_global_minimum(certified):
    """Its Hessian has more zeros than the split explains, so the rule for zero loss decides."""
    y = [2 * sympy.tanh(sympy.Rational(x) / 2 + 1) for x in X]
    zeta = np.random.default_rng(0).uniform()
    certificate = certified(
        sc.Problem(sc.MLP([1, 2, 1], "tanh"), X, y), [0, 2 * zeta, 2 * zeta - 2, 1, 0.5, -1, -0.5]
    )
    assert (certificate.verdict, certificate.is_global) == ("minimum", True)
