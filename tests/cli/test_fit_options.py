"""`symcurv fit` with levels, `--by`, `--bounds` and `--fix`."""

import json
from pathlib import Path

import pytest

import symcurv as sc
from symcurv.cli.assignments import read_quantities

LEVEL = "[red]b\x1b"
LINES = f"g,x,y,s\na,1,3,1\n{LEVEL},1,1,1\na,2,5.1,1\n{LEVEL},2,0.1,1\n"
LINES += f"a,3,6.9,2\n{LEVEL},3,-1,1\nNA,1,9,1\na,4,9,1\n"


@pytest.fixture
def fit(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, content=LINES):
        Path("data.csv").write_text(content, encoding="utf-8")
        return command("fit", "data.csv", *arguments)

    return run


@pytest.fixture
def report(fit):
    def run(*arguments, **content):
        status, out, err = fit(*arguments, "--json", **content)
        assert (status, err) == (0, "")
        return json.loads(out)

    return run


def values(result, key="value"):
    return {name: parameter[key] for name, parameter in result["parameters"].items()}


def test_a_formula_with_levels_is_fitted_and_certified(report):
    result = report("y ~ a[g] + b[g]*x", "--start", "a=0,b=1,b[a]=2", "--certificate", "c.json")
    expected = {"a[a]": 1.05, f"a[{LEVEL}]": 6.1 / 3, "b[a]": 1.98, f"b[{LEVEL}]": -1}
    assert values(result) == pytest.approx(expected)
    assert (result["verdict"], result["skipped_rows"]) == ("strict_minimum", [8])
    assert sc.check(Path("c.json").read_text())


@pytest.mark.parametrize(
    "options",
    [
        (),
        ("--sigma", "s"),
        ("--bounds", "b=0:"),
        ("--fix", "a=1"),
        ("--sigma", "s", "--absolute-sigma"),
        ("--loss", "soft_l1"),
    ],
)
def test_by_gives_each_level_the_fit_of_its_own_rows(report, options):
    options = [*options, "--derive", "twice=2*b,next=b + 1"]
    result = report("y ~ a + b*x", "--by", "g", *options)
    assert (result["by"], list(result["groups"]), result["skipped"]) == ("g", [LEVEL, "a"], 1)
    for level, found in result["groups"].items():
        own = "\n".join(line for line in LINES.split("\n") if line.startswith(("g,", level)))
        alone = report("y ~ a + b*x", *options, content=own)
        assert values(found) == pytest.approx(values(alone))
        assert values(found, "stderr") == pytest.approx(values(alone, "stderr"))
        assert found["intervals"]["b"] == pytest.approx(alone["intervals"]["b"])
        assert found["derived"]["twice"] == pytest.approx(alone["derived"]["twice"])
        assert (found["rows"], found["verdict"]) == (alone["rows"], "strict_minimum")


def test_by_prints_one_table_and_explains_a_level_that_fails(fit):
    status, out, _ = fit(
        "y ~ a + b*log(x)", "--by", "g", "--start", "a=1,b=1", content=LINES + "c,2,1,1\nd,0,1,1\n"
    )
    rows = {line.split()[0]: line for line in out.splitlines() if line.strip()}
    assert status == 0 and "\x1b" not in out and "strict_minimum" in rows["[red]b\\x1b"]
    assert "invalid" in rows["d"] and "row 11" in " ".join(out.split()) and "do not determine" in rows["c:"]


def test_by_prints_intervals_and_derived_values(fit, report):
    arguments = "y ~ a + b*log(x)", "--by", "g", "--derive", "ratio=a/b", "--start", "a=1,b=1"
    groups = report(*arguments, content=LINES + "d,0,1,1\n")["groups"]
    row = next(
        line for line in fit(*arguments, content=LINES + "d,0,1,1\n")[1].splitlines() if line[:2] == "a "
    )
    (low, high), ratio = groups["a"]["intervals"]["b"], groups["a"]["derived"]["ratio"]
    assert f"{low:.4g} to {high:.4g} {ratio['value']:.6g} {ratio['stderr']:.3g}" in " ".join(row.split())
    assert (groups["d"]["stop"], groups["d"]["derived"]) == ("invalid", {})


def test_bounds_and_fixed_values(report):
    result = report("y ~ a[g] + b[g]*x + c*x^2", "--bounds", "b=-0.5:inf,b[a]=:1.5", "--fix", "c=0")
    assert (values(result)["b[a]"], values(result)[f"b[{LEVEL}]"], result["fixed"]) == (1.5, -0.5, {"c": 0})
    assert result["verdict"] == "strict_minimum" and "c" not in result["parameters"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--bounds", "a=1"], "write low:high"),
        (["--bounds", "a=2:1"], "crossed"),
        (["--bounds", "z=0:"], "bounds name z"),
        (["--bounds", "x=0:"], "'x' is a column"),
        (["--bounds", "a=0:", "--start", "a=-1"], "outside its bounds"),
        (["--bounds", "a=0:", "--start", "a=-1,b=0", "--by", "g"], "outside its bounds"),
        (["--fix", "z=1"], "z is not among the parameters"),
        (["--fix", "a=1,b=2"], "no parameters"),
        (["--fix", "a=1", "--fix", "a=2"], "twice"),
        (["--by", "kind"], "no column 'kind'"),
        (["--by", "g", "--plot", "p.png"], "cannot go with --by"),
    ],
)
def test_bad_options_are_refused(fit, arguments, cause):
    status, out, err = fit("y ~ a + b*x", *arguments)
    assert (status, out) == (2, "") and cause in " ".join(err.split())


def test_by_takes_no_formula_with_levels(fit):
    status, _, err = fit("y ~ a[g] + b*x", "--by", "s")
    assert status == 2 and "--by" in err


def test_global_proves_the_fit_within_the_bounds(fit, report, command):
    arguments = "y ~ a*sin(w*x)", "--global", "--bounds", "a=0:20,w=0:3"
    result = report(*arguments, "--certificate", "proof.json")
    bounds = result["global"]
    assert (bounds["status"], result["verdict"]) == ("proved", "strict_minimum")
    assert bounds["lower"] <= result["loss"] == pytest.approx(bounds["upper"])
    status, out, _ = command("check", "proof.json")
    assert (status, "verified: global minimum" in out) == (0, True)
    out = fit(*arguments)[1]
    assert "the least E is from" in out
    assert "This verdict is local" not in out


def test_global_needs_both_ends_of_each_parameter(fit):
    status, _, err = fit("y ~ a*sin(w*x)", "--global", "--bounds", "a=0:20,w=0:")
    assert (status, "both ends of w" in err) == (2, True)


def test_a_comma_inside_a_call_separates_nothing():
    assert read_quantities(["p=log(max(k, 1), 10),2*k"], ("k",)) == {"p": "log(max(k, 1), 10)", "2*k": "2*k"}


@pytest.mark.parametrize("options", [["--loss", "cauchy"], ["--absolute-sigma"], ["--by", "g"]], ids=str)
def test_a_number_for_sigma_is_a_column_of_it(report, options):
    content = "g,x,y,s\n" + "".join(f"a,{x},{y},0.25\n" for x, y in enumerate([0, 1.1, 1.9, 3.2, 9]))
    number, column = (report("y ~ a*x", "--sigma", s, *options, content=content) for s in ("0.25", "s"))
    assert number["sigma"] is None and "every row's sigma" in number["notes"][0]
    assert all(number.get(key) == column.get(key) for key in ("parameters", "loss", "groups"))


def test_a_column_that_is_named_by_a_number_is_still_sigma(report):
    assert report("y ~ a*x", "--sigma", "2", content="x,y,2\n1,1,1\n2,2.5,3\n")["sigma"] == "2"


@pytest.mark.parametrize("sigma", ["0", "-1", "0,5", "1e999"])
def test_a_number_that_cannot_be_sigma_is_refused(fit, sigma):
    status, _, errors = fit("y ~ a*x", "--sigma", sigma)
    assert status == 2 and "sigma" in errors
