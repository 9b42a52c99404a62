"""A one-dimensional kernel, at each order up to 20."""

import json

import pytest

import symcurv as sc


@pytest.mark.parametrize(
    ("formula", "verdict"),
    [
        ("a^6 + b^2", "strict_minimum"),
        ("a^2 + b^9", "saddle"),
        ("a^2 - b^10", "saddle"),
        ("-a^2 - b^20", "strict_maximum"),
        ("(b - a^2)^2 - a^19", "saddle"),
        ("(b - a^5)*(b - 2*a^5)", "saddle"),  # Peano's: a minimum along every curve of lower degree
        ("(b - a^3)^2 + b*a^6 + 1e-60*a^8", "strict_minimum"),
        ("b^2 + 2*b*a^7 + (1 + 1e-40)*a^14", "strict_minimum"),
        ("b^2 + 2*b*a^7 + (1 - 1e-40)*a^14", "saddle"),
        ("(b - sin(a))^2 + a^20 - a^21", "strict_minimum"),
        ("(b - log(3)*a - sqrt(2)*a^2)^2 + a^8 - a^9", "strict_minimum"),
        ("(b - exp(1 + a) + exp(1))^2 - a^12", "saddle"),
        ("b^2 - a^22", "undecided"),
        ("b^2 + a^21", "undecided"),
    ],
)
def test_valleys_at_the_origin(certified, formula, verdict):
    assert certified(formula, [0, 0]).verdict == verdict


@pytest.mark.parametrize("order", [5, 6, 13, 20])
def test_one_parameter(certified, order):
    assert certified(f"1 - (a - 1/3)^{order}", [1 / 3]).verdict == (
        "saddle" if order % 2 else "strict_maximum"
    )


def test_a_regression_with_weight_decay_that_cancels_its_curvature(certified):
    """E = (1 - a²/2 - a⁴/8)²/2 + a²/2 + b² = 1/2 + a⁶/16 + ..."""
    problem = sc.Problem.from_residuals(["1 - a^2/2 - a^4/8", "b"], weight_decay=1)
    certificate = certified(problem, [0, 0])
    assert (certificate.verdict, certificate.evidence.curve.order) == ("strict_minimum", 6)


def test_bounds_keep_a_minimum_and_may_undo_a_saddle(certified):
    bounds = {"a": (0, None)}
    assert certified(sc.Objective("a^6 + b^2 - 1", bounds=bounds), [0, 0]).verdict == "strict_minimum"
    assert certified(sc.Objective("a^9 + b^2", bounds=bounds), [0, 0]).verdict == "undecided"
    assert certified(sc.Objective("-a^6 - b^2", bounds=bounds), [0, 0]).verdict == "undecided"


def claimed(formula, terms, order, along=0, verdict="strict_minimum", version=2):
    origin = ["0"] * len(terms[0])
    curve = {"terms": [[*map(str, term)] for term in terms], "order": order}
    return json.dumps(
        {"format": "symcurv certificate", "version": version, "verdict": verdict}
        | {"theta": origin, "point": origin, "radius": "0", "distance": "0"}
        | {"evidence": {"kind": "valley", "bits": 256, "along": along, "curve": curve}}
        | {"problem": sc.Objective(formula, [*"abc"[: len(origin)]]).describe()}
    )


FLOOR = [[1, 0], [0, 0], [0, 1]]  # b = a³


@pytest.mark.parametrize(
    ("formula", "terms", "order"),
    [
        ("(b - a^3)*(b - 2*a^3)", [[1, 0]], 6),  # off the floor, at the last order that matters
        ("(b - a^3)^2 + a^6*1e-3001 - 1e-1500*a^3*(b - a^3)", FLOOR, 6),
        ("(b - a^3)^2 + a^7", FLOOR, 7),
        ("(b - a^3)^2 + a^7", FLOOR, 6),
        ("(b - a^3)^2 + a^8 + 1e-3000*a^7", FLOOR, 8),
        ("(b - a^3)^2 + a^8 + 1e-3000*a", FLOOR, 8),
        ("-(b - a^3)^2 + a^8", FLOOR, 8),
        ("b^2 + a^3", [[0, 0], [1, 0]], 6),  # a = t² sees one side only
        ("b^2 + a^3", [[0, 0], [0, 0], [0, 1]], 6),
        ("b^2 + a^6 - c^8", [[1, 0, 0]], 6),  # a second direction in the kernel
        ("b^2 + a^6 + 0/a", [[1, 0]], 6),
    ],
)
def test_a_forged_valley_is_rejected(formula, terms, order):
    assert not any(sc.check(claimed(formula, terms, order, verdict=verdict)) for verdict in sc.Verdict)


def test_a_true_valley_is_accepted_in_version_2_only():
    assert sc.check(claimed("(b - a^3)^2 + a^8", FLOOR, 8))
    assert not sc.check(claimed("(b - a^3)^2 + a^8", FLOOR, 8, along=1))
    with pytest.raises(sc.InputError, match="version 2, not 1"):
        sc.check(claimed("(b - a^3)^2 + a^8", FLOOR, 8, version=1))
    with pytest.raises(sc.InputError, match="order"):
        sc.check(claimed("(b - a^3)^2 + a^22", FLOOR, 22))


@pytest.mark.parametrize(("order", "version"), [(8, 1), (9, 2)])
def test_version_1_holds_curves_up_to_order_8(certified, order, version):
    assert json.loads(certified(f"b^2 - a^{order}", [0, 0]).to_json())["version"] == version
