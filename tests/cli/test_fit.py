"""`symcurv fit`, from the file to the exit status."""

import json
import re
import subprocess
import sys
from math import log
from pathlib import Path

import numpy as np
import pytest

import symcurv as sc

EXAMPLE = Path(__file__).parents[2] / "examples" / "decay.csv"
HALVING = "x,y\n0,8\n1,4\n2,2\n3,1\n"
LINE = "x,y\n1,2.1\n2,3.9\n3,6.2\n4,7.8\n"


@pytest.fixture
def fit(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(content, *arguments):
        Path("data.csv").write_text(content, encoding="utf-8")
        return command("fit", "data.csv", *arguments)

    return run


@pytest.fixture
def report(fit):
    def run(*arguments):
        status, out, err = fit(*arguments, "--json")
        assert (status, err) == (0, "")
        return json.loads(out)

    return run


def values(result, key="value"):
    return [parameter[key] for parameter in result["parameters"].values()]


def test_the_example_is_fitted_without_a_start(report):
    result = report(EXAMPLE.read_text(), "y ~ a*exp(-k*t) + c")
    assert (result["stop"], result["verdict"], result["inputs"]) == ("converged", "strict_minimum", ["t"])
    assert np.all(abs(np.array(values(result)) - [8, 1.2, 0.45]) < 3 * np.array(values(result, "stderr")))


def test_weighted_values_and_errors_are_those_of_linear_algebra(report):
    x, y, sigma = np.array([[1, 2, 3, 4], [2.1, 3.9, 6.2, 7.8], [0.1, 0.2, 0.1, 0.4]])
    content = "x,y,s\n" + "".join(f"{a},{b},{c}\n" for a, b, c in zip(x, y, sigma, strict=True))
    result = report(content + "5,1,\n", "y ~ a*x + b", "--sigma", "s")
    line, covariance = np.polyfit(x, y, 1, w=1 / sigma, cov=True)
    assert values(result) == pytest.approx(line, rel=1e-9)
    assert values(result, "stderr") == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-7)
    assert result["loss"] == pytest.approx(np.sum(((np.polyval(line, x) - y) / sigma) ** 2) / 2)
    assert (result["rows"], result["skipped"], result["skipped_rows"]) == (4, 1, [6])


def test_an_undetermined_error_is_null(report):
    result = report(LINE, "y ~ a*b*x", "--start", "a=1", "--start", "b=2/2")
    assert (values(result, "stderr"), result["verdict"]) == ([None, None], "nonstrict_minimum")


def test_a_fit_that_finds_no_minimum_still_exits_with_0(report):
    result = report("x,y\n1,2\n2,4\n3,6\n4,8\n", "y ~ V*x/(K + x)", "--start", "V=10, K=5")
    assert result["stop"] == "diverging"
    assert result["verdict"] in ("undecided", "not_stationary")


def test_a_constant_model(report):
    result = report("y\n1\n2\n6\n", "y ~ c", "--no-certify")
    assert (values(result), result["verdict"]) == ([pytest.approx(3)], None)


def test_the_certificate_is_accepted_by_check(report, command):
    result = report(HALVING, "log(y) ~ c - k*x", "--certificate", "new/proof.json")
    assert values(result) == pytest.approx([log(8), log(2)])
    assert command("check", "new/proof.json")[0] == 0


def test_a_file_certifies_the_same_problem_as_its_arrays(report):
    result = report(LINE, "y ~ a*x", "--certificate", "proof.json")
    problem = sc.Problem(sc.Model("a*x"), [1, 2, 3, 4], [2.1, 3.9, 6.2, 7.8])
    assert Path("proof.json").read_text() == sc.certify(problem, values(result)).to_json()


def test_the_terminal_lists_roles_and_skips_and_keeps_text_as_text(fit):
    content = LINE.replace("x,y", "[red]x,y,\x1b[2J").replace("\n", ",\n") + "5,,,\n"
    status, out, _ = fit(content, "y ~ slope*`[red]x`")
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert status == 0
    assert {"Inputs [red]x", "Parameters slope", "Verdict strict_minimum"} <= set(lines)
    assert "Rows 4 used, 1 skipped for a missing value (row 6)" in lines
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("content", "formula", "label"),
    [
        (LINE.replace("x", r"$\bad{$"), r"y ~ a*b*`$\bad{$`", r"$\bad{$"),
        ("u,v,y\n1,1,3\n2,1,4\n1,3,7.5\n4,2,8\n", "y ~ a*u + b*v", "fitted y"),
        ("y\n1\n2\n", "y ~ c", "positive"),
        ("x,y\n1,1\n2,1\n3,-1\n", "y ~ a^2*x", "Hessian eigenvalues"),
        ("x,y\n0,0\n1,1\n2,3\n3,2\n4,2\n", "y ~ b*min(x, c)", "One side's eigenvalues"),
    ],
)
def test_the_plot(fit, content, formula, label):
    assert fit(content, formula, "--plot", "fit.svg")[0] == 0
    assert label in Path("fit.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--certificate", "./data.csv"], "overwrite the data file"),
        (["--plot", "a.png", "--certificate", "a.png"], "overwrite the --plot file"),
        (["--plot", "a.bmp"], "must end in"),
        (["--plot", "data.csv/a.png"], "not a folder"),
        (["--certificate", "."], "not a regular file"),
        (["--certificate", "a.json", "--no-certify"], "cannot go together"),
        (["--start", "a=1,5"], "got '5'"),
        (["--start", "a=1,a=2"], "twice"),
        (["--start", "a=9^9^9^9"], "--start a"),
        (["--start", "a=1,k=1,q=1"], "Parameters: a, k"),
        (["--start", "a=1,k=-300"], "row 6"),
        (["--method", "magic"], "magic"),
        (["--timeout", "0"], "positive"),
    ],
)
def test_bad_options_exit_with_2_and_write_nothing(fit, arguments, cause):
    content = "Title\n" + HALVING
    status, out, err = fit(content, "y ~ a*exp(-k*x)", *arguments)
    assert (status, out) == (2, "")
    assert cause in err
    assert [path.read_text() for path in Path().iterdir()] == [content]


def test_a_link_to_the_data_file_is_not_overwritten(fit):
    Path("link.json").symlink_to("data.csv")
    assert "overwrite the data file" in fit(LINE, "y ~ a*x", "--certificate", "link.json")[2]


def test_a_plain_fit_loads_no_plotting_or_proving_library():
    arguments = ["-X", "importtime", "-m", "symcurv", "fit", EXAMPLE, "y ~ a*exp(-k*t) + c"]
    run = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert loaded & {"sympy", "matplotlib", "z3", "jinja2"} == {"sympy"}


def test_a_kink_is_named_by_its_line_in_the_file(fit, report):
    arguments = "x,y\n0,1\n1,\n2,5\n3,7.1\n4,10\n5,9\n6,9.1\n7,8.9\n", "y ~ a + b*min(x, c)"
    result = report(*arguments)
    assert "kink in row 6," in result["message"] and "kink in row 6," in result["reason"]
    assert " ".join(fit(*arguments)[1].split()).count("kink in row 6,") == 2


def test_a_narrow_interval_is_printed_with_digits_enough_to_show_it(fit):
    out = fit("x,y\n1,5.2000001\n2,10.3999999\n3,15.6000002\n", "y ~ a*x", "--no-certify")[1]
    low, high = map(float, re.search(r"(5\.\d+) to (5\.\d+)", out).groups())
    assert 1e-7 < high - low < 1e-6
