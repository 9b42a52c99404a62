"""Points at the loss's infimum, points a hair above it, and points that only look so."""

import json
import re
from fractions import Fraction

import numpy as np
import pytest
import sympy

import symcurv as sc
from symcurv.certificates.evidence import Refusal
from symcurv.certificates.verify.checking import confirm
from symcurv.prover.kit.certified import verdict_is

X = [-2, -1, Fraction(-1, 2), Fraction(1, 3), 1, Fraction(3, 2), 2, 3]
TEACHER = [2 * sympy.tanh(sympy.Rational(x) / 2) - sympy.tanh(2 * sympy.Rational(x)) for x in X]
STUDENT = [1.25, -1, 0.75, 0.5, 2, 0.5]


def residuals(*formulas, **options):
    return sc.Problem.from_residuals(formulas, **options)


def student(y, **options):
    return sc.Problem(sc.MLP([1, 3, 1], "tanh", bias=False), X, y, **options)


def claimed(problem, theta, /, **changes):
    """A certificate that says that E is at its infimum."""
    theta = [*map(str, theta)]
    head = {"format": "symcurv certificate", "version": 2, "verdict": "minimum"}
    where = {"theta": theta, "point": theta, "radius": "0", "distance": "0"}
    rest = {"evidence": {"kind": "infimum", "bits": 256}, "problem": problem.describe()}
    return json.dumps(head | where | rest | changes)


def stated_bound(certificate):
    return float(re.match(r"E can fall by at most (\S+) ", certificate.reason)[1])


@pytest.mark.parametrize(
    ("problem", "theta"),
    [
        (residuals("a*b"), [0, 0]),
        (residuals("a*b + c*d"), [0] * 4),
        (sc.Problem(sc.MLP([1, 2, 1], "tanh", bias=False), X, [0] * 8), [0] * 4),
        (student(TEACHER), STUDENT),
        (student(TEACHER), np.nextafter(STUDENT, 9)),
        (student(TEACHER, loss="cauchy", sigma=3), STUDENT),
        (student(TEACHER, loss="soft_l1"), STUDENT),
        (student(TEACHER, loss="(f - y)^4"), STUDENT),
        (sc.Problem(sc.Model("a*b*x + 2"), [0, 1], [2, 2], loss="poisson"), [0, 0]),
        (sc.Problem(sc.Model("a*b*x"), [1, 2], [0.5, 0.5], loss="cross_entropy"), [0, 0]),
        (sc.Problem(sc.Model(["a*b*x", "log(3)"]), [1], [[0.25, 0.75]], loss="cross_entropy"), [0, 0]),
        (sc.Objective("a^2*b^2*exp(a)"), [0, 0]),
        (residuals("sqrt(a)*b"), [0, 1]),  # not even smooth
        (residuals("a*b", bounds={"a": (0, 1)}), [0, 0]),
    ],
)
def test_zero_loss_is_a_global_minimum_whatever_the_hessian(certified, problem, theta):
    certificate = certified(problem, theta)
    assert (certificate.verdict, certificate.is_global, certificate.gap) == ("minimum", True, 0)


@pytest.mark.parametrize(
    ("problem", "theta", "verdict"),
    [
        (sc.Problem(sc.Model("a*x"), [3, 6], [1, 2]), [1 / 3], "strict_minimum"),
        (residuals("a^2 - 2", "b^3 - 5*a"), [2**0.5, 50 ** (1 / 6)], "strict_minimum"),
        (residuals("a^2 + b^2"), [0, 0], "strict_minimum"),
        (residuals("a*b", weight_decay=1), [0, 0], "strict_minimum"),
        (residuals("a^3 + b^5 - 3"), [1, 2**0.2], "nonstrict_minimum"),
        (sc.Problem(sc.Model("a*b*x"), [1, 1], [1, 3]), [1, 2], "nonstrict_minimum"),  # E = 1, by replicates
    ],
)
def test_strictness_is_still_decided_where_it_can_be(certified, problem, theta, verdict):
    certificate = certified(problem, theta)
    assert (certificate.verdict, certificate.is_global) == (verdict, True)
    assert "global minimum" in certificate.reason


@pytest.mark.parametrize(
    ("problem", "theta"),
    [
        (sc.Objective("a^2 - a^3"), [0]),  # E = 0 is no floor
        (sc.Objective("a^2*(1 - a)^3"), [0]),
        (sc.Objective("a^2*cos(a)"), [0]),
        (sc.Problem(sc.Model("a*x"), [1], [0], loss="(f - y)^2 - (f - y)^4"), [0]),
        (residuals("a*(a - 3)^2 + 1e-200*(a - 3)^2 + 1e-300"), [3]),  # a root lies near 0
        (residuals("a^3 - 3*a + 3"), [1]),  # square, but J is singular
        (residuals("a - 1", weight_decay="1e-200"), [1]),
        (residuals("a", bounds={"a": (1, 2)}), [1]),
    ],
)
def test_a_local_minimum_is_not_called_global(certified, problem, theta):
    certificate = certified(problem, theta)
    assert (certificate.verdict, certificate.is_global) == ("strict_minimum", False)
    assert not sc.check(claimed(problem, theta))


def test_forged_claims_of_zero_loss():
    assert sc.check(claimed(residuals("a*b"), [0, 0]))
    for verdict in set(sc.Verdict) - {"minimum"}:
        assert not sc.check(claimed(residuals("a*b"), [0, 0], verdict=verdict))
    assert not sc.check(claimed(residuals("a*b"), [0, 0], radius="1e-40"))
    assert not sc.check(claimed(residuals("a*b + 1e-3000"), [0, 0]))
    assert not sc.check(claimed(residuals("b*a/a"), [0, 0]))  # undefined there
    assert not sc.check(claimed(residuals("a*b", bounds={"a": ("1e-400", 1)}), [0, 0]))
    assert not sc.check(claimed(residuals("a*b"), [0, 0], theta=["1", "1"], distance="1.414213562373096"))
    with pytest.raises(sc.InputError, match="version 2, not 1"):
        sc.check(claimed(residuals("a*b"), [0, 0], version=1))


def test_a_weight_decay_must_be_proved_not_negative():
    content = json.loads(claimed(residuals("a*b", weight_decay=1), [0, 0]))
    content["problem"]["weight_decay"] = "sin(1)^2 + cos(1)^2 - 1"
    assert not sc.check(json.dumps(content))


def test_probabilities_must_be_proved_to_lie_between_0_and_1():
    """With y above 1, E falls without end, and so passes through any level."""
    for y, is_bounded in [(1, True), ("1 + 1e-30", False)]:
        problem = sc.Problem(sc.Model("a*x"), [1], [y], loss="cross_entropy")
        assert sc.certify(problem, [40]).reason.startswith("E can fall by at most 4.2") == is_bounded


def test_zero_loss_outlasts_the_time_limit():
    def stall(stage):
        while stage != "evaluating at theta":
            pass

    sc.certify(residuals("a*b"), [0, 0])  # derives the formulas
    assert sc.certify(residuals("a*b"), [0, 0], timeout=2, progress=stall).verdict == "minimum"


def test_a_saddle_of_the_labels_last_digits_says_so(certified):
    y, seen = np.array(TEACHER, float), set()
    for zeta in (0.25, 2):
        theta = [2 * zeta, -1, 2 - 2 * zeta, 0.5, 2, 0.5]
        certificate = certified(student(y), theta)
        assert student(y).precise().loss(theta) <= stated_bound(certificate) < 1e-30
        assert not certificate.is_global and "Follow" not in certificate.reason
        assert ("labels' last digits" in certificate.reason) == (certificate.verdict == "saddle")
        seen.add(certificate.verdict)
    assert seen == {"saddle", "nonstrict_minimum"}


def test_a_real_saddle_is_still_worth_leaving(certified):
    offset = 1.7e9  # E is 1e-18 of the labels' squares, and yet a fit removes it all
    problem = sc.Problem(sc.Model(f"{offset} + a*b*x"), [1, 2], [offset + 1, offset + 2])
    reason = certified(problem, [0, 0]).reason
    assert reason.startswith("A saddle") and "Follow" in reason


@pytest.mark.parametrize(
    ("problem", "theta"),
    [
        (sc.Problem(sc.Model("a*b*x"), [1, 2], [1e7, 3e7], loss="cauchy"), [0, 0]),
        (sc.Problem(sc.Model("a*b*x"), [1, 2], [1e13, 3e13], loss="soft_l1"), [0, 0]),
        (sc.Problem(sc.Model(["a*b*x", "c*x"]), [1, 2], [[1, 1e7], [3, 2e7]]), [0, 0, 1e7]),
        (sc.Objective("(a - 10^7)^2 + (b^2 - 1)^2"), [1e7, 0]),
    ],
)
def test_a_slow_loss_or_another_large_scale_does_not_excuse_a_saddle(certified, problem, theta):
    reason = certified(problem, theta).reason
    assert "Follow" in reason and "last digits" not in reason


def test_with_no_verdict_the_reason_leads_with_the_bound(certified):
    problem = sc.Problem(sc.Model("x + (a^2 - 3*a - 1)^2*(b^2 - 5*b - 1)^2"), [1, 2], [1, 2])
    theta = [(3 + 13**0.5) / 2, (5 + 29**0.5) / 2]
    certificate = certified(problem, theta)
    assert certificate.verdict == "undecided"
    assert 1 <= stated_bound(certificate) / problem.precise(200).loss(theta) < 1.02
    assert problem.precise(200).loss(theta) <= certificate.gap <= stated_bound(certificate)
    with pytest.raises(Refusal, match="no proved verdict, but E can fall by at most"):
        confirm(certificate.to_json(), None)


@pytest.mark.parametrize("seed", range(2))
def test_trained_students_are_within_a_proved_bound_of_the_infimum(certified, seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(30, 2))
    y = sc.MLP([2, 2, 1], "tanh")(x, [0.1, 1.5, -1, 0.3, 1, -0.7, -0.4, 0.5, 1.2])
    problem = sc.Problem(sc.MLP([2, 4, 1], "tanh"), x, y)
    fits = (sc.fit(problem, random.normal(size=17), "lm") for _ in range(20))
    theta = next(fit.theta for fit in fits if fit.loss < 1e-20)
    certificate = certified(problem, theta, timeout=2)
    assert problem.precise().loss(theta) <= stated_bound(certificate) < 1.1e-20
    assert "Follow" not in certificate.reason


def test_a_proof_script_may_claim_a_minimum_of_either_kind():
    for formula, claim, holds in [
        ("a*b", "minimum", True),
        ("a*b", "nonstrict_minimum", False),
        ("a^2 + b^2", "minimum", True),
        ("a*b - 1", "minimum", False),
    ]:
        assert verdict_is(residuals(formula), [0, 0], claim, False, None)[0] == holds


@pytest.mark.parametrize(
    ("shift", "y", "theta"),
    [
        (300, [1, 3, 2], [2, 1]),
        (174, [1, 3, 2], [0.93, 1]),  # the ball is about as wide as the labels' range
        (300, [1, 1, 1], [0, 1]),  # E has no scale
    ],
)
def test_a_ball_that_holds_zero_only_by_its_width_is_no_bound(fitting, shift, y, theta):
    certificate = sc.certify(fitting(f"a*x + exp(b + {shift}) - exp({shift})*exp(b)", [1, 2, 3], y), theta)
    assert certificate.gap is None and "can fall" not in certificate.reason


@pytest.mark.parametrize(("noise", "is_stated"), [(0, True), (1e-3, False)])
def test_a_wide_box_neither_hides_a_tiny_gap_nor_makes_one(noise, is_stated):
    x = np.arange(1, 9) / 4
    y = 3 * np.exp(-0.7 * x) + noise * np.cos(9 * x)
    problem = sc.Problem(sc.Model("a*exp(-k*x)", inputs=["x"]), x, y, loss="poisson")
    certificate = sc.certify(problem, sc.fit(problem, [3, 0.7]).theta, digits=3)
    assert (certificate.verdict, certificate.gap is not None) == ("strict_minimum", is_stated)
