"""No pole is cancelled and no domain is widened between a certificate's text and its verdict."""

import json
from pathlib import Path

import numpy as np
import pytest
import sympy
from flint import arb

import symcurv as sc
from symcurv.certificates.verify import identities

HIDDEN_ONE = "(sqrt(4^1000)/2^1000)"  # SymPy would have to factor it to see that it is 1
TINY = "sinh(log(1 + 1e-30))"  # 0 to SymPy


@pytest.fixture
def no_second_opinion(monkeypatch):
    monkeypatch.setattr(identities, "refuted_in_balls", lambda *_: False)


@pytest.fixture
def credulous_algebra(monkeypatch):
    monkeypatch.setattr(identities, "is_zero", lambda _: True)


def forged(certificate, problem=None, **evidence):
    content = json.loads(certificate.to_json())
    content["evidence"] |= evidence
    return json.dumps(content | ({"problem": problem.describe()} if problem else {}))


@pytest.mark.parametrize("name", ["cancelled-pole", "whole-exponent"])
def test_a_false_certificate_of_the_first_release_is_rejected(no_second_opinion, name):
    assert not sc.check((Path(__file__).parent / "false" / f"{name}.json").read_text())


@pytest.mark.parametrize(
    "power",
    [f"s^{HIDDEN_ONE}", f"s^(2*{HIDDEN_ONE})", "s^(sin(1)^2 + cos(1)^2)", "s^(s + 2)", "exp(log(s))", "s"],
)
def test_a_family_that_is_level_only_on_the_other_side_of_an_edge(no_second_opinion, certified, power):
    family = [f"(sqrt(s^2) - s)*(s + 1)*{power}", "0"], {"s": -1}
    assert certified("a^3 + b^2", [0, 0], family=family).verdict == "saddle"


@pytest.mark.parametrize("path", ["s^2/s", "sqrt(s)^2", "s + 0*log(s)", "1/(1/s)", "s*s^s/s^s"])
def test_a_family_keeps_the_domain_that_it_was_written_with(certified, path):
    certificate = certified("b^2", [0, 0], family=(["s", "0"], [0]))
    assert sc.check(forged(certificate, expressions=["s", "0"], symbols=["s"]))
    assert not sc.check(forged(certificate, expressions=[path, "0"], symbols=["s"]))


@pytest.mark.parametrize(("a", "verdict"), [(1, "nonstrict_minimum"), (-1, "saddle")])
def test_an_identity_may_use_the_signs_that_hold_on_its_box(no_second_opinion, certified, a, verdict):
    formula, family = f"b^2 + (a - {a})^3*(sqrt(a^2) - a)", (["s", "0"], {"s": a})
    assert certified(formula, [a, 0], family=family).verdict == verdict


def test_a_coefficient_keeps_the_domain_that_it_was_written_with(certified, fitting):
    certificate = certified(fitting("(a + b)*x", [1, 2], [1, 3]), [0, "7/5"])
    for one, is_defined in [("b/b", True), ("a/a", False)]:
        field = [{"index": 0, "formula": one}, {"index": 1, "formula": "-1"}]
        assert sc.check(forged(certificate, fields=[field])) == is_defined


@pytest.mark.parametrize(
    "nothing", ["log(1 + exp(1/a)) - softplus(1/a)", "1/(1 + exp(-log(a))) - logistic(log(a))"]
)
def test_our_own_rewriting_cancels_no_pole(certified, nothing):
    assert certified(f"a^2 + {nothing}", [0]).verdict == "undecided"
    assert np.isnan(sc.Objective(f"a^2 + {nothing}").loss([0]))
    assert certified(f"(a - 1)^2 + {nothing}", [1]).verdict == "strict_minimum"


def test_columns_are_related_in_a_model_without_inputs(certified):
    problem = sc.Problem(sc.Model("a + b + c", inputs=[]), np.zeros((2, 0)), [1, 3])
    certificate = certified(problem, [2, 0, 0])
    (free,) = {0, 1, 2} - set(fixed := certificate.evidence.fixed)
    terms = [{"column": column, "free": free, "coefficient": "1"} for column in fixed]
    assert sc.check(forged(certificate, dependence=terms))
    assert not sc.check(forged(certificate, dependence=terms[:1]))


def test_a_divisor_that_our_own_rewriting_makes_zero_is_refused():
    with pytest.raises(sc.InputError, match="divides by zero"):
        sc.certify(sc.Objective("a^2 + 1/(1 + 1/(log(1 + exp(a)) - softplus(a)))"), [0])


@pytest.mark.parametrize(
    "size",
    [
        f"(exp({TINY}) - 1)",
        f"tanh({TINY})",
        "tanh(sinh(log(1 + c)))",
        "erf(log(1 - c))",
        "(exp(sinh(log(1 + c))) - 1)",
        "tanh(tanh(log(tanh(1e5))))",  # not 0, although no ball shows that
    ],
)
def test_a_constant_that_sympy_takes_for_zero_is_not_zero(no_second_opinion, certified, size):
    level = certified("b^2 + (c - 1e-30)^2", [0, 0, 1e-30])
    assert not sc.check(forged(level, sc.Objective(f"b^2 + (c - 1e-30)^2 + a^3*{size}"), bits=64))


def test_a_difference_that_sympy_takes_for_zero_is_not_zero(certified):
    formula = "b^2 + a^3*(exp(sinh(log(1 + 2e-200)) - sinh(log(1 + 1e-200))) - 1)"
    assert certified(formula, [0, 0]).verdict == "saddle"


def test_an_identity_for_a_positive_parameter_says_nothing_of_a_negative_one(no_second_opinion, certified):
    model = sc.Model("(a + b)*x + (a + 1)^2*(sqrt(a^2) - a)*a^n*x^2", ["x", "n"])
    problem = sc.Problem(model, [[1, 1], [2, HIDDEN_ONE]], [1, 3])
    plain = certified(sc.Problem(sc.Model("(a + b)*x"), [1, 2], [1, 3]), [-1, "12/5"])
    assert not sc.check(forged(plain, problem))


@pytest.mark.parametrize(("formula", "theta"), [("c*a^x", [-0.5, 2]), ("a*b*c^x", [2, 1, -0.5])])
def test_whole_data_allow_a_negative_base(certified, fitting, formula, theta):
    problem = fitting(formula, [0, 1, 2, 3, 4], [2, -1.1, 0.5, -0.2, 0.1])
    assert certified(problem, sc.fit(problem, theta).theta).verdict.endswith("strict_minimum")


@pytest.mark.parametrize("side", [-1, 1])
def test_an_identity_may_use_the_sign_of_what_is_squared_under_a_root(no_second_opinion, certified, side):
    level = certified("b^2", [0, 0])
    problem = sc.Objective("b^2 + a^3*(sqrt((a + 1e-9)^2) - a - 1e-9)".replace("1e-9", f"({side}e-9)"))
    assert sc.check(forged(level, problem)) == (side > 0)


def test_overlapping_product_units_with_a_zero_among_the_data(certified):
    x, y = [0, 1, 2, 3, 4], [0.1, 1.2, 3.9, 9.3, 15.8]
    w0, w1, power = sc.fit(sc.Problem(sc.ProductUnits(1, 1), x, y), [0, 1, 2]).theta
    wide = sc.Problem(sc.ProductUnits(1, 2), x, y)
    verdicts = {certified(wide, [w0, z * w1, (1 - z) * w1, power, power]).verdict for z in (0.5, 2)}
    assert verdicts == {"nonstrict_minimum", "saddle"}


@pytest.mark.parametrize("order", [3, 9, 20])
def test_balls_veto_a_false_identity_on_a_family(credulous_algebra, certified, order):
    family = ["s", "s^2"], {"s": 0}
    certificate = certified("(b - a^2)^2", [0, 0], family=family)
    assert certificate.verdict == "nonstrict_minimum"
    assert not sc.check(forged(certificate, sc.Objective(f"(b - a^2)^2 - a^{order}")))


def test_balls_veto_a_false_identity_among_columns(credulous_algebra, certified, fitting):
    certificate = certified(fitting("(a + b)*x", [1, 2], [1, 3]), [0, "7/5"])
    assert certificate.verdict == "nonstrict_minimum"
    assert not sc.check(forged(certificate, fitting("(a + b)*x + a^9*x^2", [1, 2], [1, 3])))


def test_balls_veto_a_false_zero(credulous_algebra, certified):
    assert not sc.check(forged(certified("a^4", [0]), sc.Objective("a^4 + (log(3) - 1.0986)*a^3")))


def test_the_normal_form_is_asked_only_where_its_expression_is_defined():
    s = sympy.Symbol("s")
    level_where_defined = sympy.log(s) * (sympy.sqrt(s**2) - s)
    assert identities.proved_zero(level_where_defined, {s: arb(1, 0.1)})
    assert not identities.proved_zero(level_where_defined, {s: arb(-1, 0.1)})
