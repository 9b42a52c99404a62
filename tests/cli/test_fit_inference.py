"""The statistics and the figure that a fit is published with."""

import json

import numpy as np
import pytest

import symcurv as sc

UPTAKE = "y ~ A*(1 - exp(-k*t))"


@pytest.fixture
def demand(tmp_path):
    (path := tmp_path / "demand.csv").write_text(
        "t,y,s\n1,8.3,1\n2,10.3,1\n3,19,1\n4,16,1\n5,15.6,1\n7,19.8,1\n"
    )
    return path


def test_the_summary_is_in_plain_words(command, demand):
    status, out, _ = command("fit", demand, UPTAKE, "--derive", "half=log(2)/k")
    out = " ".join(out.split())
    assert status == 0 and "wok" not in out
    for words in ("14.0494 to 38.4562", "half 1.305137", "4 degrees of freedom", "AIC 31.82", "is local"):
        assert words in out


def test_a_global_minimum_is_not_called_local(command, tmp_path):
    (path := tmp_path / "flat.csv").write_text("t,y\n1,1\n2,2\n3,3\n4,4\n")
    arguments = "fit", path, "y ~ t + a*b*t^2", "--start", "a=0,b=0"
    status, out, _ = command(*arguments, "--plot", tmp_path / "fit.png")
    assert status == 0 and "A global minimum" in out and "is local" not in out
    result = json.loads(command(*arguments, "--json")[1])
    assert (result["verdict"], result["is_global"]) == ("minimum", True)


def test_json_holds_the_inference(command, demand):
    options = "--sigma", "s", "--absolute-sigma", "--derive", "A*k", "--json", "--no-certify"
    found = json.loads(command("fit", demand, UPTAKE, *options)[1])
    assert found["statistics"]["scaling"] == "absolute"
    assert found["statistics"]["reduced_chi_squared"] == pytest.approx(6.497567)
    assert found["derived"]["A*k"]["value"] == pytest.approx(19.142575 * 0.5310914)
    assert found["intervals"]["A"][0] < 19.14 < found["intervals"]["A"][1]
    robust = json.loads(command("fit", demand, UPTAKE, "--loss", "soft_l1", "--json")[1])
    assert (robust["statistics"]["scaling"], robust["verdict"]) == ("sandwich", "strict_minimum")
    assert command("fit", demand, UPTAKE, "--derive", "half=log(2)/q")[0] == 2


def test_a_plot_has_a_band_and_a_colour_for_each_group_and_keeps_a_dose_of_zero(tmp_path):
    dose, state = np.tile([0, 0.01, 0.1, 1, 10, 100], 2), np.repeat(["a", "b"], 6)
    rate = np.where(state == "a", 5, 8) * dose / (0.5 + dose) + np.random.default_rng(0).normal(0, 0.2, 12)
    problem = sc.Problem.from_formula(
        "rate ~ V[state]*dose/(K + dose)", {"dose": dose, "rate": rate, "state": state}
    )
    top = sc.fit(problem).plot(tmp_path / "fit.png").axes[0]
    assert (top.get_xscale(), top.get_ylabel(), len(top.collections)) == ("symlog", "rate", 2)
    assert top.get_xlim()[0] < 0 and len({line.get_color() for line in top.lines}) == 2
    assert (tmp_path / "fit.png").stat().st_size
