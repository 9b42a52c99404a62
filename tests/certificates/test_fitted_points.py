"""Points as a float64 fit leaves them: nearly 0, nearly a closed form, or nearly on the edge of a gutter."""

import json
import math
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from flint import ctx

import symcurv as sc
from symcurv import theory
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood
from symcurv.theory import examples


@pytest.mark.parametrize(
    ("formula", "verdict"),
    [
        ("cosh(a) + (b - a)^2", "strict_minimum"),
        ("cosh(a) - 1 + b^2", "strict_minimum"),
        ("a^2 + a^4 - b^2", "saddle"),
        ("cos(a) - b^4", "strict_maximum"),
    ],
)
@pytest.mark.parametrize("unit", [Fraction(1, 10**40), 1, 10**40])
def test_a_stationary_origin_lends_its_scale_in_any_unit(certified, formula, verdict, unit):
    problem = sc.Objective(formula.replace("b", f"(b/({unit}))"), parameters=["a", "b"])
    assert certified(problem, [1e-17, unit * Fraction(-3, 10**20)]).verdict == verdict
    assert certified(problem, [1e-17, unit * Fraction(1, 100)]).verdict == "not_stationary"


def test_powells_singular_problems_where_a_fit_stops(certified):
    assert certified(examples.powell(), [-7.86e-36, 8.69e-11]).verdict == "strict_minimum"
    singular = sc.Problem.from_residuals(
        ["a + 10*b", "sqrt(5)*(c - d)", "(b - 2*c)^2", "sqrt(10)*(a - d)^2"], parameters=list("abcd")
    )
    certificate = certified(singular, [8.44e-11, -8.44e-12, 4.72e-11, 4.72e-11])
    assert (certificate.verdict, certificate.exact_point) == ("strict_minimum", (0, 0, 0, 0))


def test_a_quadratic_form_has_no_scale_and_the_reason_says_what_to_do(certified):
    certificate = certified("a^2 + b^2", [1e-17, 1e-20])
    assert certificate.verdict == "not_stationary"
    assert "give it as 0" in certificate.reason


@pytest.mark.parametrize("data_set", [1, 2])
@pytest.mark.parametrize("outputs", [(2, 0), (0, 2)])
def test_an_idle_units_tiny_weight_counts_as_zero(certified, data_set, outputs):
    assert certified(examples.example_1(data_set, units=2), [*outputs, -2e-17, -2e-17]).verdict == "saddle"


@pytest.mark.parametrize("zeta", [0, 1])
def test_the_end_of_a_gutter_is_a_saddle_at_an_irrational_minimum(certified, zeta):
    small = examples.example_2()
    wide = theory.split(small, [1.0184911712, 0.3571136803], zeta=zeta)
    certificate = certified(wide.problem, wide.theta)
    assert certificate.verdict == "saddle"
    assert min(map(abs, certificate.point[:2])) < 1e-14


def test_overlaps_in_a_second_hidden_layer_follow_the_splitting_matrix(certified):
    network, x = sc.MLP([1, 2, 1, 1], activation="tanh"), np.linspace(-3, 3, 25)
    truth = [0.2, 1.5, 0.3, 1.2, -0.9, 1, 1.5, -1.5, 2]
    small = sc.Problem(network, x, network(x, truth) + 0.003 * np.sin(40 * x))
    theta = sc.fit(small, truth).theta
    assert certified(small, theta).verdict == "strict_minimum"
    signs = set(np.sign(np.linalg.eigvalsh(theory.splitting_matrix(small, theta))))
    for zeta in (0.3, 1, 1.5):
        wide = theory.split(small, theta, zeta=zeta)
        gutter = signs == {np.sign(zeta * (1 - zeta))}
        assert certified(wide.problem, wide.theta).verdict == ("nonstrict_minimum" if gutter else "saddle")


@pytest.mark.parametrize(
    ("problem", "theta", "verdict"),
    [
        (examples.xor(1, 0.5), [math.log(3)] + [0] * 8, "saddle"),
        (examples.xor(0.3, 0.1), [-math.log(4)] + [1e-18] * 8, "saddle"),
        ("(a^2 - 2)^4 + b^2", [-math.sqrt(2), 0], "strict_minimum"),
        ("(1 + cos(a))^2 - b^2", [math.pi, 0], "saddle"),
        ("(tanh(a) - 1/2)^3", [math.atanh(0.5)], "saddle"),
    ],
)
def test_closed_forms_are_recognised_in_floats(certified, problem, theta, verdict):
    certificate = certified(problem, theta)
    assert certificate.verdict == verdict
    assert certificate.distance < 1e-15


def test_a_radius_that_is_not_provably_positive_proves_nothing():
    content = json.loads(sc.certify(sc.Objective("exp(a) - 3*a"), [1.09861]).to_json())
    assert content["evidence"]["kind"] == "slice"
    assert not sc.check(json.dumps(content | {"radius": "sin(1)^2 + cos(1)^2 - 1"}))


def test_threads_leave_the_precision_and_the_evidence_alone():
    problem = sc.Objective("exp(a) - 3*a + (b - a)^2")

    def run(digits):
        return sc.certify(problem, [1.09861, 1.09861], digits=digits).to_json()

    requests, before = [20, 1500, 300, 900] * 6, (ctx.prec, mpmath.mp.prec)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(run, requests))
    assert (ctx.prec, mpmath.mp.prec) == before
    assert together == list(map(run, requests))


def test_the_neighbourhood_of_a_nearly_idle_relu_stops_short_of_its_kinks():
    """Its incoming weights have a curvature of 1e-34 and no higher terms, which would allow any step."""
    rng = np.random.default_rng(0)
    problem = sc.Problem(
        sc.MLP([1, 1, 1], "relu"), rng.normal(size=30).round(2), rng.normal(size=30).round(2)
    )
    near = VerdictNeighbourhood(problem, tuple(problem.point([0.1, 1e-17, 0.303, 1]).exact))
    assert [*map(float, near.half_widths[2:])] == pytest.approx([0.303e-4, 1e-4])


@pytest.mark.parametrize(
    "problem",
    [
        "(a*b - 1)^2",
        sc.Problem.from_residuals(["a*b - 1"], weight_decay=1e-14),
        sc.Problem(sc.Model("a*b*x"), [1, 2, 3], [1.1, 1.9, 3.2]),
        *(sc.Problem(sc.MLP([1, 1, 1], f, bias=False), [1, 2, 3], [1.1, 1.9, 3.2]) for f in ("u", "u^2")),
    ],
)
def test_a_tiny_factor_does_not_make_the_other_one_nearly_zero(certified, problem):
    for tiny in (0, 1e-17, 1.5e-6):
        assert certified(problem, [tiny, 0.5]).verdict == "not_stationary"
    certificate = certified(problem, [2e-9, 2e-9])
    assert certificate.verdict not in ("not_stationary", "undecided") and certificate.distance < 1e-8
    assert "degenerate saddle" not in certificate.reason
