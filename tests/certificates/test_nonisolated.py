import json
import re

import numpy as np
import pytest
import sympy

import symcurv as sc
from symcurv.certificates.verify.checking import confirm
from symcurv.theory import examples

X, Y = [1, 2, 3, 4], [2.1, 3.9, 6.2, 7.8]
SMALL_MINIMUM = [1.0184911732999352, 0.3571136784386145]  # of Example 2


@pytest.mark.parametrize(
    ("data_set", "zeta", "verdict"),
    [(1, 0.5, "nonstrict_minimum"), (1, 1.5, "saddle"), (2, 0.5, "saddle"), (2, -0.5, "nonstrict_minimum")],
)
@pytest.mark.parametrize("rounding", [0, 1e-13])
def test_example_1s_line(certified, data_set, zeta, verdict, rounding):
    theta = [2 * zeta + rounding, 2 * (1 - zeta), rounding, -rounding / 3]
    assert certified(examples.example_1(data_set, units=2), theta).verdict == verdict


@pytest.mark.parametrize(("zeta", "verdict"), [(0.5, "nonstrict_minimum"), (-1.5, "saddle")])
def test_example_2s_line(certified, zeta, verdict):
    p, v = SMALL_MINIMUM
    assert certified(examples.example_2(2), [zeta * p, (1 - zeta) * p, v, v + 1e-15]).verdict == verdict


def test_a_tiny_share_need_not_absorb_the_error_of_a_large_one(certified):
    p, v = SMALL_MINIMUM
    assert certified(examples.example_2(2), [1e-4, p - 1.01e-4 - 4e-6, v, v]).verdict == "nonstrict_minimum"


def test_three_overlapping_units(certified):
    p, v = SMALL_MINIMUM
    certificate = certified(examples.example_2(3), [p / 2, p / 3, p / 6, v, v, v])
    assert certificate.verdict == "nonstrict_minimum"
    assert " of dimension 2" in certificate.reason


def small_minimum(activation, seed):
    """A noisy 1-1-1 network with thresholds, at its minimum."""
    x, theta = np.linspace(-3, 3, 9), np.array([0.5, 2, 0.3, 1.2])
    network = sc.MLP([1, 1, 1], activation=activation)
    y = sc.Problem(network, x, 0 * x).residuals(theta) + np.random.default_rng(seed).normal(0, 0.05, 9)
    problem = sc.Problem(network, x, y)
    for _ in range(40):
        theta = theta - np.linalg.lstsq(problem.jacobian(theta), problem.residuals(theta))[0]
    return problem, theta


@pytest.mark.parametrize("activation", ["tanh", "logistic"])
def test_the_whole_splitting_matrix_decides_also_for_mirrored_units(certified, activation):
    seen = set()
    for seed in range(6):
        problem, theta = small_minimum(activation, seed)
        for zeta in (0.3, 1.4):
            lowest = np.linalg.eigvalsh(zeta * (1 - zeta) * sc.theory.splitting_matrix(problem, theta))[0]
            expected = "nonstrict_minimum" if lowest > 0 else "saddle"
            wide = sc.theory.split(problem, theta, zeta=zeta)
            mirrored = wide.theta * [1, 1, -1, 1, 1, -1, -1]
            mirrored[0] += wide.theta[2] * (activation == "logistic")
            assert certified(wide.problem, wide.theta).verdict == expected
            assert certified(wide.problem, mirrored).verdict == expected
            seen.add(expected)
    assert "saddle" in seen


def test_splitting_a_saddle_gives_a_saddle(certified):
    p, v = 0.5024668424206312, -1.137278828673024
    for zeta in (0.5, 2):
        assert certified(examples.example_2(2), [zeta * p, (1 - zeta) * p, v, v]).verdict == "saddle"


@pytest.mark.parametrize(("a", "verdict"), [(7.97639252487 / 2, "saddle"), (-109.7, "nonstrict_minimum")])
def test_merged_exponentials_in_a_formula(certified, fitting, a, verdict):
    problem = fitting("a*exp(-k*x) + b*exp(-m*x)", list(range(6)), [8, 2.5, 0.95, 0.415, 0.1955, 0.09535])
    theta = {"a": a, "b": 7.97639252487 - a, "k": 1.11333955069, "m": 1.11333955069}
    assert certified(problem, theta).verdict == verdict


@pytest.mark.parametrize(
    ("formula", "theta"),
    [
        ("a*b*x", [1, 1.99]),
        ("a*b*x", [1.99**0.5, 1.99**0.5]),
        ("a*b*c*x", [1e-30, 1e30, 1.9900001]),
        ("(a + b)*x", [0, 1.99]),
        ("a*exp(b)*x", [1.99 / np.e, 1]),
        ("(a^2 + b^2)*x", [1, 0.99**0.5]),
        ("a*x/b", [1.99 * 3, 3]),
    ],
)
def test_redundant_parameters(certified, fitting, formula, theta):
    certificate = certified(fitting(formula, X, Y), theta)
    assert certificate.verdict == "nonstrict_minimum"
    assert "do not determine a, b" in certificate.reason


@pytest.mark.parametrize(
    ("formula", "theta"),
    [
        ("a*exp(b + c*x)", [1.3, 0.2, 0.4]),
        ("a*x/(b + c*x)", [6, 3, 0.1]),
        ("a*sin(x/4 + b) + c*cos(x/4)", [9, 0.1, -1]),
        ("a*exp(c*(x - b))", [2, 0.5, 0.4]),
        ("a*b*x^c", [1.5, 1.4, 1]),
    ],
)
def test_redundancy_inside_a_nonlinear_formula(certified, fitting, formula, theta):
    problem = fitting(formula, [0.37, 1.21, 2.03, 3.11, 4.57], [0.9, 2.1, 3.9, 6.2, 8.8])
    for _ in range(60):
        theta = theta - np.linalg.lstsq(problem.jacobian(theta), problem.residuals(theta), rcond=1e-10)[0]
    assert certified(problem, theta).verdict == "nonstrict_minimum"


def test_redundancy_that_only_the_data_cause(certified):
    problem = sc.Problem(sc.Model("a*u + b*v", inputs=["u", "v"]), [[x, 2 * x] for x in X], Y)
    assert certified(problem, [1 / 3, (1.99 - 1 / 3) / 2]).verdict == "nonstrict_minimum"


@pytest.mark.parametrize(
    ("formula", "verdict"),
    [("(a^2 - b^2)*x", "saddle"), ("(a^2 + b^2)*x", "strict_minimum"), ("a*b*x", "saddle")],
)
def test_generic_rank_says_nothing_where_the_rank_drops(certified, fitting, formula, verdict):
    assert certified(fitting(formula, X, [-x for x in X]), [0, 0]).verdict == verdict


def test_nearly_redundant_parameters_are_not_redundant(certified, fitting):
    problem = fitting("a*x + b*(x + 1e-90*x^2)", X, Y)
    assert certified(problem, [1 / 3, 1.99 - 1 / 3]).verdict in ("not_stationary", "undecided")


def test_weight_decay_ends_the_freedom(certified, fitting):
    problem = fitting("a*b*x", X, Y, weight_decay="1e-30")
    assert certified(problem, [1, 1.99]).verdict in ("not_stationary", "undecided")
    assert certified(problem, [1.99**0.5] * 2).verdict == "strict_minimum"


def test_solved_xor_interpolates(certified):
    problem, theta = examples.xor(), np.array([-3.0, 7, -7, -2, 5, 5, -6, 4, 4])
    for _ in range(20):
        theta = theta - np.linalg.lstsq(problem.jacobian(theta), problem.residuals(theta))[0]
    certificate = certified(problem, theta)
    assert certificate.verdict == "nonstrict_minimum"
    assert "interpolates" in certificate.reason
    assert problem.precise(80).loss(certificate.exact_point) < 1e-60


def test_more_parameters_than_data_is_not_enough(certified):
    problem = sc.Problem.from_residuals(["a^2 + b^2"], parameters=["a", "b"])
    assert certified(problem, [0, 0]).verdict == "strict_minimum"
    problem = sc.Problem.from_residuals(["a^2 + b^2 - 1"], parameters=["a", "b"])
    assert certified(problem, [0, 0]).verdict == "strict_maximum"
    assert certified(problem, [0.5**0.5] * 2).verdict == "nonstrict_minimum"


def test_replicates_count_once(certified, fitting):
    problem = fitting("a + b*exp(c*x)", [0, 0, 1, 1], [1, 3, 2, 4])
    assert certified(problem, [1, 1, np.log(2)]).verdict == "nonstrict_minimum"


def test_gori_and_tesis_point(certified):
    symbols, values = sympy.symbols("b1 u1 b2 u2"), ["-3/2", 1, "-1/2", 1]
    family = examples.gori_tesi_point(hidden=symbols), dict(zip(symbols, values, strict=True))
    problem, theta = examples.gori_tesi(5, "0.9", "0.1"), examples.gori_tesi_point()
    assert certified(problem, theta, family=family).verdict == "nonstrict_minimum"
    assert certified(problem, [float(x) for x in theta], family=family).verdict == "nonstrict_minimum"


@pytest.mark.parametrize(
    ("formula", "family", "verdict"),
    [
        ("(b - a^2)^2", (["s", "s^2"], {"s": 0}), "nonstrict_minimum"),
        ("-(b - a^2)^2", (["s", "s^2"], [0]), "nonstrict_maximum"),
        ("(b - a^2)^2 - a^22", (["s", "s^2"], {"s": 0}), "undecided"),  # stationary only to high order
        ("b^2 + a^22", (["0*s + sin(s)^2 + cos(s)^2 - 1", "0"], {"s": 0}), "undecided"),  # rank 0
        ("(b - a^2)^2*exp(a)", (["s^3", "s^6"], {"s": 0}), "undecided"),  # singular at the point
        ("(b - a^2)^2*exp(a)", (["s", "s^2"], {"s": 1}), "undecided"),  # through another point
        ("(b - a^2)^2*exp(a)", (["s + sqrt(s)^3", "(s + sqrt(s)^3)^2"], {"s": 0}), "undecided"),  # one-sided
        ("a*b^2", (["s", "0"], {"s": 0}), "saddle"),  # no positive eigenvalue across it
        ("a^2*b^2", (["s", "0"], {"s": 0}), "undecided"),
    ],
)
def test_every_hypothesis_on_a_family_is_checked(certified, formula, family, verdict):
    assert certified(f"{formula} - 1", [0, 0], family=family).verdict == verdict


def test_a_family_symbol_may_share_an_inputs_name(certified, fitting):
    problem = fitting("a*b*x", X, Y)
    assert "Morse-Bott" in certified(problem, [1, 1.99], family=(["x", "1.99/x"], {"x": 1})).reason


@pytest.mark.parametrize(
    ("hidden", "last_row"),
    [
        ("x^n - (x^2)^(n/2)", [-3, 1]),  # a negative base with a whole exponent
        ("(1 + (n^2*x)^pi)*(sqrt(x^2) - x)", [-3, 0]),  # a zero base, which does not make x positive
    ],
)
def test_an_identity_for_positive_bases_says_nothing_of_other_rows(certified, hidden, last_row):
    """`hidden` is 0 on the first two rows only, so E changes at b^9 along a + b = 17/14: a saddle."""
    model = sc.Model(f"(a + b)*x + b^9*({hidden})", inputs=["x", "n"])
    trap = sc.Problem(model, [[1, 1], [2, 1], last_row], [1, 2, -4])
    assert certified(trap, ["17/14", 0]).verdict in ("saddle", "undecided")
    harmless = sc.Problem(model, [[1, 1], [2, 1], [3, 1]], [1, 2, 4])
    assert certified(harmless, ["17/14", 0]).verdict == "nonstrict_minimum"


@pytest.mark.parametrize(
    ("formula", "start"),
    [
        ("a*(b*x)^c/(1 + (b*x)^c) + d + e", [3, 1, 2, 0, 0.1]),
        ("a^x*b^x*c", [1, 1.2, 1]),
        ("(a*x^c + e)/(b + d*x^c)", [3, 1, 2, 1, 0.1]),
        ("a*(b*x + c*x)^d", [1, 1, 2, 1]),
        ("(a*x)^b*c", [1, 1, 1]),
    ],
)
def test_redundant_powers_with_a_zero_among_the_data(certified, fitting, formula, start):
    problem = fitting(formula, [0, 0.5, 1, 2, 3, 4], [0.1, 0.7, 1.6, 2.4, 2.8, 2.9])
    assert certified(problem, sc.fit(problem, start).theta).verdict == "nonstrict_minimum"


def stated_condition(certificate):
    return float(re.search(r"condition number of about ([-+.e0-9]*[0-9])", certificate.reason)[1])


@pytest.mark.parametrize("balance", [1, 30])
def test_a_gutters_condition_number_is_that_of_its_normal_space(certified, balance):
    matrix = np.array([[3, 1, 0], [1, -2, 1], [2, 0, 1]])
    problem = sc.Problem.from_residuals([f"u{i}*v{j} - ({matrix[i, j]})" for i, j in np.ndindex(3, 3)])
    left, values, right = np.linalg.svd(matrix)
    theta = np.concatenate([left[:, 0] * balance, right[0] / balance]) * values[0] ** 0.5
    eigenvalues = np.linalg.eigvalsh(problem.hessian(theta))
    stated = stated_condition(certified(problem, theta))
    assert stated == pytest.approx(eigenvalues[-1] / eigenvalues[1], rel=0.01)
    assert balance != 1 or stated == pytest.approx(5.5, abs=0.05)


@pytest.mark.parametrize("tilt", ["1", "1e-3", "1e-100"])
def test_the_condition_number_does_not_depend_on_which_coordinates_are_fixed(certified, tilt):
    formula, family = f"(a + {tilt}*b)^2/(1 + {tilt}^2) + 7*c^2", ([f"-{tilt}*s", "s", "0"], {"s": 0})
    content = json.loads(certified(formula, [0, 0, 0], family=family).to_json())
    for fixed in (0, 1):
        content["evidence"]["fixed"], content["evidence"]["bits"] = [fixed], 1024
        assert stated_condition(confirm(json.dumps(content), None)) == 7
