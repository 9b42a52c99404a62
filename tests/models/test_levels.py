"""A model with levels equals the formula written out with an indicator for each, in every arithmetic."""

import json
import pickle

import numpy as np
import pytest

import symcurv as sc

DATA = {"x": [0, 1, 2, 3, 1, 2, 4], "y": [3, 2, 1.2, 0.9, 4, 2.5, 1], "g": [*"pppqqqq"], "h": [*"uvuvuvv"]}
FORMULA = "y ~ a[g]*exp(-k[h]*x) + c*x^b"
WRITTEN_OUT = "(a1*(1 - g) + a2*g)*exp(-(k1*(1 - h) + k2*h)*x) + c*x^b"


def numbers(result):
    return (
        np.array(result.tolist() if hasattr(result, "tolist") else result, dtype=object).astype(float).ravel()
    )


@pytest.mark.parametrize("view", [lambda p: p, sc.Problem.precise, sc.Problem.exact, sc.Problem.balls])
@pytest.mark.parametrize("fixed", [{}, {"a[q]": 5, "b": 0.5}])
def test_every_arithmetic_agrees_with_the_formula_written_out(view, fixed):
    problem = sc.Problem.from_formula(FORMULA, DATA, sigma=0.5, weight_decay=0.1, fix=fixed)
    model = sc.Model(WRITTEN_OUT, ["x", "g", "h"]).substitute({"a2": 5, "b": 0.5} if fixed else {})
    plain, size = problem.with_model(model), len(problem.parameters)
    theta, v = np.arange(1, size + 1) / 4, np.arange(size) - 2.0
    for method, *arguments in [
        ("loss",),
        ("gradient",),
        ("hessian",),
        ("jacobian",),
        ("hvp", v),
        ("directional", v, 3),
    ]:
        found = getattr(view(problem), method)(theta, *arguments)
        assert np.allclose(numbers(found), numbers(getattr(plain, method)(theta, *arguments)), rtol=1e-12), (
            method
        )


def test_levels_are_given_by_name_even_if_they_are_numbers():
    problem = sc.Problem.from_formula("y ~ a[g]*x", {"x": [1, 2, 3], "y": [1, 2, 4], "g": [10, 1, 2]})
    model = pickle.loads(pickle.dumps(problem)).model
    assert model.parameters == ("a[1]", "a[2]", "a[10]") and problem.groups["g"].tolist() == ["10", "1", "2"]
    assert (
        model({"x": [1, 2], "g": 1}, [5, 6, 7]).tolist()
        == model([[1, 1], [2, 1]], [5, 6, 7]).tolist()
        == [5, 10]
    )
    with pytest.raises(sc.InputError, match="'0' is no level of 'g'"):
        model([[1, 0]], [5, 6, 7])
    with pytest.raises(sc.InputError, match="no column g"):
        model({"x": [1]}, [5, 6, 7])
    with pytest.raises(sc.InputError, match="only be replaced by a number"):
        model.substitute({"a[1]": "b"})


def certified(formula, data=DATA, **options):
    problem = sc.Problem.from_formula(formula, data, **options)
    return sc.certify(problem, sc.fit(problem).theta)


@pytest.mark.parametrize(
    "options", [{}, {"fix": {"a[p]": 3}}, {"loss": "soft_l1"}, {"bounds": {"a": (0, 4)}}]
)
def test_a_fit_certifies_and_checks(options):
    proof = certified("y ~ a[g]*exp(-k*x)", **options)
    assert proof.verdict == "strict_minimum" and sc.check(proof.to_json())
    assert json.loads(proof.to_json())["version"] == 2


def test_a_certificate_keeps_any_level_s_text():
    names = ["a]*`b`", '"=1+1" [red]\x1b']
    proof = certified("y ~ a[g]*exp(-k*x)", DATA | {"g": [names[0]] * 3 + [names[1]] * 4})
    assert sc.check(proof.to_json())
    assert json.loads(proof.to_json())["problem"]["model"]["levels"] == [["g", sorted(names)]]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"version": 2', '"version": 1'),
        ('["p", "q"]', '["p", "p"]'),
        ('["p", "q"]', '["p"]'),
        ('{"a": "g"}', '{"k": "g"}'),
        ('{"a": "g"}', '{"a": "h"}'),
        ('["4", "1"]', '["4", "0"]'),
        ('["4", "1"]', '["4", "-1"]'),
        ('["4", "1"]', '["4", "1/2"]'),
    ],
)
def test_a_certificate_with_other_levels_is_not_accepted(old, new):
    text = certified("y ~ a[g]*exp(-k*x)").to_json()
    assert old in text
    try:
        accepted = sc.check(text.replace(old, new))
    except sc.InputError:
        accepted = False
    assert not accepted


def test_a_symmetry_may_move_every_level():
    proof = certified("y ~ a[g]*b*exp(-k*x)")
    assert proof.verdict == "nonstrict_minimum"
