"""Verdicts hold piece by piece, and no rule draws one from a derivative that does not exist."""

import json

import numpy as np
import pytest

import symcurv as sc

X = np.linspace(0, 10, 21)
PLATEAU = sc.Model("a + b*min(x, c)")
PEAKED = 1 + 2 * np.minimum(X, 4) + (X == 4)  # row 8 holds the breakpoint


def certified(problem, theta, **options):
    certificate = sc.certify(problem, theta, **options)
    assert certificate.verdict == "undecided" or sc.check(certificate.to_json())
    return certificate


def objective(formula, **options):
    return sc.Objective(formula, ["a", "b"], **options)


@pytest.mark.parametrize(
    ("formula", "verdict"),
    [
        ("a + b*min(x, c)", "strict_minimum"),
        ("a + b*abs(x - 0.5)", "strict_minimum"),
        ("a + abs(b*x)", "strict_minimum"),
        ("a - b*max(c - x, 0)^d", "strict_minimum"),
        ("a + b*d*min(x, c)", "nonstrict_minimum"),
        ("a + (b + d^3)*min(x, c)", "nonstrict_minimum"),
    ],
)
def test_a_fit_between_kinks_gets_its_verdict(formula, verdict):
    problem = sc.Problem(sc.Model(formula), X, np.round(1 + 2 * np.minimum(X, 4.2) + np.sin(7 * X) / 50, 3))
    start = {name: {"c": 4.2}.get(name, 1) for name in problem.parameters}
    assert certified(problem, sc.fit(problem, start).theta).verdict == verdict


def test_a_kink_at_theta_or_beside_it_is_named():
    problem = sc.Problem(PLATEAU, X, PEAKED)
    for theta in (sc.fit(problem).theta, [1, 2, 4], [1, 2, 4.0001]):
        certificate = certified(problem, theta)
        assert certificate.verdict == "undecided" and "kink in row 8 (from 0)" in certificate.reason
    assert certified(problem, [1, 2, 4.01]).verdict == "not_stationary"


def test_a_kink_outside_the_proofs_box_does_not_matter():
    assert certified(objective("(a - 1)^2 + b^2 - relu(a - 1 - 1e-20)"), [1, 0]).verdict == "strict_minimum"


@pytest.mark.parametrize(
    ("problem", "theta"),
    [
        (objective("abs(a) + max(b, 0)"), [0, 0]),
        (sc.Problem(PLATEAU, X, 1 + 2 * np.minimum(X, 4)), [1, 2, 4]),
    ],
)
def test_zero_loss_needs_no_derivative_and_says_nothing_of_strictness(problem, theta):
    certificate = certified(problem, theta)
    assert certificate.verdict == "minimum" and certificate.is_global


@pytest.mark.parametrize(
    "formula",
    [
        "a^2 + b^2 - 2*relu(a)^2",  # each of the first four has a piece with a strict minimum
        "a^2 + b^2 - 2*relu(-a)^2",
        "a^2 + b^2 - 3*abs(a*b)",
        "a^2 + b^4 - 2*relu(b)^4",
        "a^2 - relu(b)^3",
        "a^2 + b^2 - abs(a^2 - b^2)*2",
        "a^2 + b^2 - abs(a - b)",
        "max(a, b)^3",  # 0 here, and no floor
        "min(a^2, b)",
        "1 + abs(a) + abs(b)",  # a minimum, although no piece is stationary
        "a^2 + b^2 - max(a, 0)^1.5",
    ],
)
def test_nothing_is_concluded_on_a_kink(formula):
    certificate = certified(objective(formula), [0, 0])
    assert certificate.verdict == "undecided" and "kink" in certificate.reason


@pytest.mark.parametrize(
    ("formula", "theta", "options", "kind"),
    [
        ("1 + (a - 1)^2 + (b - 2)^2", [1, 2], {}, "Slice"),
        ("1 + (a - 1)^2 + (b^2 - 2)^2", [1, 2**0.5], {}, "Slice"),
        ("1 + (a - 1)^2 + b", [1, 2], {}, "Slope"),
        ("1 + (a - 1)^2 + (b - 2)^3", [1, 2], {}, "Curves"),
        ("1 + (a - 1)^4 + (b - 2)^4", [1, 2], {}, "Quartic"),
        ("1 + (a - 1)^2 + (b - 2)^6", [1, 2], {}, "Valley"),
        ("1 + (a*b - 2)^2", [1, 2], {}, "Slice"),
        ("1 + (b - 1 - a^3)^2", [1, 2], {"family": (["s", "1 + s^3"], [1])}, "Family"),
        ("1 + (a - 1)^2 + b", [1, 2], {"bounds": {"b": (2, None)}}, "Face"),
        ("(a - 1)^2*(b - 2)^2", [1, 2], {}, "Infimum"),
    ],
)
def test_evidence_for_one_piece_is_rejected_on_a_kink(formula, theta, options, kind):
    problem = objective(formula, bounds=options.get("bounds"))
    certificate = certified(problem, theta, family=options.get("family"))
    assert type(certificate.evidence).__name__ == kind

    def is_accepted(term):
        document = json.loads(certificate.to_json())
        document["problem"]["formula"] += term
        return bool(sc.check(json.dumps(document)))

    assert is_accepted(" - relu(a - 2)^9") == (kind != "Infimum")  # which takes away the floor
    for term in (" - relu(a - 1)", " - relu(1 - a)", " - relu(a - 1)^9", " - abs((a - 1)^3)"):
        assert not is_accepted(term)


def test_a_family_may_not_turn_a_corner():
    problem, family = objective("1 + (abs(a) - b)^2"), (["s", "abs(s)"],)
    assert certified(problem, [-1, 1], family=(*family, [-1])).verdict == "nonstrict_minimum"
    assert certified(problem, [0, 0], family=(*family, [0])).verdict == "undecided"


ROWS = np.round(np.linspace(0, 10, 15), 2)
WAVE = np.round(np.sin(ROWS / 2) + np.random.default_rng(2).normal(0, 0.05, 15), 3)


def network(width, decay):
    net = sc.MLP([1, width, 1], "relu")
    return sc.Problem(net, ROWS, WAVE, weight_decay=dict.fromkeys(net.links, decay))


def widened(decay, output, threshold, link, share=1.0):
    """A minimum of two units, and a third."""
    p0, p1, p2, b1, w1, b2, w2 = sc.fit(network(2, decay), seed=2).theta
    if share < 1:
        output, threshold, link = (1 - share**2) ** 0.5 * np.array([p1, b1, w1])
    return network(3, decay), [p0, share * p1, p2, output, share * b1, share * w1, b2, w2, threshold, link]


@pytest.mark.parametrize(("decay", "verdict"), [(0, "nonstrict_minimum"), (0.01, "strict_minimum")])
def test_weight_decay_breaks_the_rescaling(decay, verdict):
    problem = network(2, decay)
    assert certified(problem, sc.fit(problem, seed=2).theta).verdict == verdict


@pytest.mark.parametrize(
    ("third", "verdict"),
    [
        ((0, 0.7, -1, -0.5), "nonstrict_minimum"),  # off in every row
        ((0.01, 0, -1, 0), "nonstrict_minimum"),
        ((0, 0, 1, 0), "saddle"),  # on in every row, and idle
        ((0.01, 0, 1, 0), "saddle"),
        ((0, 0, 0, 0, 0.6), "nonstrict_minimum"),  # a share of the first
        ((0.01, 0, 0, 0, 0.6), "nonstrict_minimum"),
        ((0, 0, 0, 0), "undecided"),  # on its kink in every row
        ((0, 0.7, 0, -0.5), "undecided"),  # off, but for a kink in the first row
    ],
)
def test_a_unit_to_spare(third, verdict):
    problem, theta = widened(*third)
    certificate = certified(problem, theta)
    assert certificate.verdict == verdict and ("kink in row" in certificate.reason) == (
        verdict == "undecided"
    )
    if verdict != "undecided":
        assert (np.linalg.eigvalsh(problem.hessian(theta))[0] < -1e-6) == (verdict == "saddle")


@pytest.mark.parametrize("third", [(0, 0.7, -1, -0.5), (0.01, 0, -1, 0), (0.01, 0, 1, 0)])
def test_a_networks_evidence_is_rejected_once_a_kink_is_moved_onto_it(third):
    document = json.loads(certified(*widened(*third)).to_json())
    for level, is_accepted in ((100, True), (third[2], False)):  # the third unit's input in the first row
        bump = f"relu(u - ({level}))^9*relu({level} + 1e-9 - u)"
        document["problem"]["model"]["activation"] = f"max(u, 0) + {bump}"
        assert bool(sc.check(json.dumps(document))) == is_accepted


def test_with_no_bias_a_row_of_zeros_is_no_kink():
    net, x = (
        sc.MLP([1, 1, 1, 1], "relu", bias=False),
        [-1, 0, 1, 2],
    )  # the first row is 0 from the first layer on
    problem = sc.Problem(net, x, [1, 1, 2, 4], weight_decay=0.1)
    fit = sc.fit(problem, [1, 1, 1])
    assert "kink" not in fit.message and certified(problem, fit.theta).verdict == "strict_minimum"
    assert np.array(problem.balls().hessian(fit.theta), float) == pytest.approx(problem.hessian(fit.theta))
    for theta in ([1, 1, 0], [1, 0, 1]):
        assert not all(entry.is_finite() for entry in problem.balls().gradient(theta))


def test_a_large_problem_is_cut_off_at_a_kink_without_a_hessian_in_balls():
    rng, net, stages = np.random.default_rng(0), sc.MLP([2, 12, 1], "relu"), []
    x, theta = rng.normal(size=(30, 2)), rng.normal(size=len(net.parameters))
    x[7], theta[-3:] = [1, 2], [-3.000001, 1, 1]
    certificate = sc.certify(sc.Problem(net, x, x[:, 0] ** 2), theta, progress=stages.append)
    assert certificate.verdict == "undecided" and "kink in row 7 " in certificate.reason
    assert "looking for curves" not in stages


@pytest.mark.parametrize(
    ("problem", "box"),
    [
        (sc.Problem(PLATEAU, X, PEAKED), {"a": (-5, 5), "b": (0, 5), "c": (0, 10)}),
        (sc.Objective("1 + a^2 - abs(a - 0.1)"), {"a": (-3, 3)}),
        (
            sc.Objective("2 + a^2 - 2*relu(1 - 1000*abs(a - 1))"),
            {"a": (-3, 3)},
        ),  # a narrow notch, level around
        (sc.Problem(sc.Model("a*x"), X, PEAKED, loss="abs(f - y)"), {"a": (-9, 9)}),
    ],
)
def test_a_global_minimum_is_bounded_across_kinks(problem, box):
    found = sc.global_minimum(problem, box, gap=1e-4)
    grid = np.linspace(-3, 3, 601)[:, None] if len(box) == 1 else [sc.fit(problem).theta]
    least = min(map(problem.loss, grid))
    assert found.status == "proved" and found.lower <= least and found.upper <= least * (1 + 1e-4)
    assert sc.check(found.to_json())


def test_a_kink_that_may_hold_an_extremum_is_left_unresolved():
    every = sc.stationary_points(sc.Objective("a^2 - abs(a - 0.1)"), {"a": (-3, 2)})
    assert [float(each.point[0]) for each in every.points] == [-0.5, 0.5]
    assert [box["a"][0] < 0.1 < box["a"][1] for box in every.unresolved] == [True]
