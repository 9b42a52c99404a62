import numpy as np
import pytest
import sympy

import symcurv as sc
from symcurv.theory import examples


@pytest.mark.parametrize(
    ("formula", "verdict"),
    [
        ("(b - a^2)*(b - 2*a^2)", "saddle"),  # Peano: a minimum along every line
        ("-(b - a^2)*(b - 2*a^2)", "saddle"),
        ("a^3 + b^2", "saddle"),
        ("a^3 - 3*a*b^2", "saddle"),
        ("a*b^2", "saddle"),
        ("a^4 - b^4", "saddle"),
        ("a^4 - b^2", "saddle"),
        ("(b - a^2)^2 + a^5", "saddle"),
        ("(b - a^2 - a^3)^2 - a^8", "saddle"),
        ("(a^2 - 2*b^2)^2 - 1e-10*b^4", "saddle"),
        ("1e60*(a + b)^4 - 1e-60*(a - 2*b)^4", "saddle"),
        ("(b - log(3)*a)^2 - a^4", "saddle"),
        ("-a^4 - b^4", "strict_maximum"),
        ("-a^2 - b^4", "strict_maximum"),
        ("(b - a^2)^2 + a^4", "strict_minimum"),
        ("(b - a^2)^2 + 1e-80*a^4", "strict_minimum"),
        ("(b - sqrt(2)*a)^2 + a^4 + a^5", "strict_minimum"),
        ("a^4 - 1.9*a^2*b^2 + b^4", "strict_minimum"),
        ("(a - b)^2", "nonstrict_minimum"),
        ("-a^2", "nonstrict_maximum"),
        ("sin(a)^2 + cos(a)^2", "nonstrict_minimum"),
        ("7", "nonstrict_minimum"),
    ],
)
def test_normal_forms_at_the_origin(certified, formula, verdict):
    assert certified(formula, [0, 0]).verdict == verdict


@pytest.mark.parametrize(
    ("formula", "truth"),
    [
        (
            "(b - a^2)^2",
            "nonstrict_minimum",
        ),  # the quartic along the kernel is positive, the reduced one is 0
        ("(b - a^2)^2 - a^10", "saddle"),
        ("a^2*b^2", "nonstrict_minimum"),
        ("a^2*b^2 - a^9", "saddle"),
        ("(a^2 - 2*b^2)^2 - b^6", "saddle"),
        ("(b^2 - a^3)^2 - a^7", "saddle"),
        ("a^4 + b^6", "strict_minimum"),
    ],
)
def test_beyond_the_rules_the_answer_is_the_truth_or_undecided(certified, formula, truth):
    assert certified(formula, [0, 0]).verdict in (truth, "undecided", truth.split("_")[-1])


def test_undecided_says_what_to_do(certified):
    assert "pass that as `family`" in certified("a^2*b^2 - 1", [0, 0]).reason


@pytest.mark.parametrize("theta", [0, 1e-9])
def test_a_minimum_with_a_zero_hessian(certified, fitting, theta):
    certificate = certified(fitting("a^2*x", [1, 2, 3], [1, 1, -1]), [theta])
    assert (certificate.verdict, certificate.point) == ("strict_minimum", (0,))


@pytest.mark.parametrize(("on", "off"), [(0.9, 0.1), (1, 0), (0.501, 0.499)])
def test_the_xor_origin(certified, on, off):
    certificate = certified(examples.xor(on, off), [0] * 9)
    assert (certificate.verdict, certificate.evidence.down.order) == ("saddle", 4)


@pytest.mark.parametrize(("level", "w"), [(-1, 1), (0, 0), (1, 1), (2, 0), ("log(3)", "1/2")])
def test_blums_line(certified, level, w):
    on = 2 * sc.logistic(sympy.sympify(level) + sympy.sympify(w)) - sympy.Rational(1, 10)
    assert certified(examples.blum(on, "0.1"), [level, w, 0, 0, 0]).verdict == "saddle"


def test_blums_line_where_the_hessian_is_semidefinite_and_irrational(certified):
    certificate = certified(examples.blum(0.9, 0.1), ["-log(3)", "log(3)", 0, 0, 0])
    assert certificate.verdict == "saddle"
    assert certificate.evidence.down.order > 2


def test_example_1_at_the_end_of_its_line(certified):
    assert certified(examples.example_1(1, units=2), [2, 0, 0, 0]).verdict == "saddle"


@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize("hidden", [[2], [2, 2], [3, 2, 2]])
def test_the_origin_of_tanh_networks(certified, hidden, bias):
    network = sc.MLP([1, *hidden, 1], activation="tanh", bias=bias)
    problem = sc.Problem(network, [-2, -1, 1, 2], [-1.6, -1, 1, 1.6])
    assert certified(problem, np.zeros(len(network.parameters))).verdict == "saddle"


@pytest.mark.parametrize("hidden", [[2], [2, 2], [2, 2, 2]])
def test_the_origin_of_tanh_networks_on_xor_where_the_linear_term_is_missing(certified, hidden):
    network = sc.MLP([2, *hidden, 1], activation="tanh")
    problem = sc.Problem(network, examples.XOR_INPUTS, [-1, 1, 1, -1])
    assert certified(problem, np.zeros(len(network.parameters))).verdict == "saddle"


def test_a_point_that_has_crept_toward_the_xor_origin(certified):
    certificate = certified(examples.xor(), 1e-12 * np.random.default_rng(0).normal(size=9))
    assert (certificate.verdict, certificate.point) == ("saddle", (0,) * 9)
