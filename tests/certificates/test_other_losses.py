"""Each rule asks for what it needs, and a certificate says which loss it is about."""

import json
from pathlib import Path

import pytest

import symcurv as sc

CAUCHY, UPSIDE_DOWN = "log(1 + (f - y)^2)/2", "-(f - y)^2/2"


@pytest.mark.parametrize(
    ("formula", "x", "y", "theta", "loss", "verdict"),
    [
        ("a*x", [1, 1], [-0.5, 0.5], [0], CAUCHY, "strict_minimum"),
        ("a*x", [1, 1], [-3, 3], [0], CAUCHY, "strict_maximum"),  # a minimum of squares
        ("a*x", [1, 1], [-3, 3], [8**0.5], CAUCHY, "strict_minimum"),
        ("a*x", [1, 1], [-3, 3], [1], CAUCHY, "not_stationary"),
        ("a*x", [1], [1], [1], "(f - y)^4", "strict_minimum"),
        ("a*x + b", [1, 2], [1, 2], [1, 0], "(f - y)^3", "saddle"),
        ("(a + b)*x", [1], [1], [1, 0], UPSIDE_DOWN, "nonstrict_maximum"),  # by a flat family
    ],
)
def test_the_general_rules_judge_the_loss_itself(certified, fitting, formula, x, y, theta, loss, verdict):
    assert certified(fitting(formula, x, y, loss=loss), theta).verdict == verdict


def test_interpolation_is_accepted_for_no_other_loss(certified):
    content = json.loads(certified(sc.Problem(sc.Model("a*b*x"), [1], [2]), [1, 2]).to_json())
    assert content["evidence"]["fixed"] and content["evidence"]["kind"] == "slice"
    other = sc.Problem(sc.Model("a*b*x"), [1], [2], loss="(f - y)^2/2 - (f - y)^4")
    assert not sc.check(json.dumps(content | {"version": 2, "problem": other.describe()}))


def test_only_a_sum_of_squares_takes_its_scale_from_its_level(certified, fitting):
    """A constant added to the loss would otherwise stretch the neighbourhood to the minimum at 1."""
    assert certified(fitting("a*x", [1], [1], loss="(f - y)^2 + 1e30"), [0]).verdict == "not_stationary"


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parent / "version_2").iterdir()), ids=lambda path: path.stem
)
def test_version_2_still_opens_and_proves_only_its_own_verdict(path):
    content = json.loads(path.read_text())
    accepted = [verdict for verdict in sc.Verdict if sc.check(json.dumps(content | {"verdict": verdict}))]
    assert accepted == [content["verdict"]]


def test_version_1_holds_only_squares(certified, fitting):
    squares, cauchy = (
        json.loads(certified(fitting("a*x", [1, 1], [-3, 3], loss=loss), [0]).to_json())
        for loss in ("squares", CAUCHY)
    )
    assert (squares["version"], cauchy["version"]) == (1, 2)
    with pytest.raises(sc.InputError, match="version 2, not 1"):
        sc.check(json.dumps(cauchy | {"version": 1}))
    for version in (1, 2):
        with pytest.raises(sc.InputError, match="no key 'loss'"):
            sc.check(
                json.dumps(squares | {"version": version, "problem": squares["problem"] | {"loss": CAUCHY}})
            )
