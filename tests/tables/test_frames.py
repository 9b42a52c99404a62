"""`Problem.from_formula` on frames and mappings, and columns of levels."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from symcurv import InputError, Problem

TEXT = "x,y,g,s\n0.1,1,1,1\n0.2,,1,1\n0.3,3,2,2\n0.4,4,,1\n0.5,5,2,3\n"
COLUMNS = {
    "x": [0.1, 0.2, 0.3, 0.4, 0.5],
    "y": [1, None, 3, 4, 5],
    "g": [1, 1, 2, None, 2],
    "s": [1, 1, 2, 1, 3],
}


@pytest.mark.parametrize(
    "data",
    [
        COLUMNS,
        pd.DataFrame(COLUMNS, index=[*"edcba"]),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pd.DataFrame(COLUMNS).astype({"g": "category", "x": "float32"}),
        COLUMNS | {"y": np.ma.masked_equal([1, -9, 3, 4, 5], -9), "x": np.float32(COLUMNS["x"])},
        COLUMNS | {"y": ["1", "NA", Fraction(3), " 4", 5.0], "x": ["0,1", "0,2", "0,3", "0,4", "0,5"]},
    ],
)
def test_a_table_gives_the_problem_that_its_file_does(data, read):
    problem, filed = Problem.from_formula("y ~ a[g]*x", data, sigma="s"), read(TEXT, "y ~ a[g]*x", sigma="s")
    assert problem.describe() == filed.problem.describe() and problem.parameters == ("a[1]", "a[2]")
    assert (problem.skipped, problem.skipped_rows, filed.problem.skipped_rows) == (2, (1, 3), (3, 5))
    assert "2 more skipped" in repr(problem)


def test_options_are_those_of_a_problem():
    problem = Problem.from_formula(
        "log(y) ~ a*X + b + c",
        COLUMNS,
        sigma=[1, 2, 3, 4, 5],
        fix={"c": 0},
        bounds={"a": (0, 1)},
        loss="cauchy",
    )
    assert problem.sigma.floats.tolist() == [1, 3, 4, 5] and np.allclose(
        problem.y.floats, np.log([1, 3, 4, 5])
    )
    assert problem.parameters == ("a", "b") and problem.groups is None and not problem.is_sum_of_squares
    assert "letter case" in problem.notes[0]


def test_bad_options_are_refused():
    with pytest.raises(InputError, match="one fit"):
        Problem.from_formula("y ~ a*x", COLUMNS, by="g")
    with pytest.raises(InputError, match=r"sigma\[3\]"):
        Problem.from_formula("y ~ a*x", COLUMNS, sigma=[1, np.nan, 1, np.nan, 1])


def test_levels_that_are_nearly_alike_get_a_note(read):
    levels = ["caf\u00e9", "cafe\u0301", "wet", "WET", "wet.", "dry"]
    data = read("g,x,y\n" + "".join(f"{level},1,2\n" for level in levels), "y ~ a[g]*x")
    assert data.problem.parameters == ("a[WET]", "a[caf\u00e9]", "a[dry]", "a[wet]", "a[wet.]")
    assert [note.split(" are ")[0] for note in data.notes] == ["'WET', 'wet' and 'wet.'"]


def test_levels_stay_text(read):
    levels = ["none", "Na", "01", "1", "1.0", "a,b", "2024-03-01", "x*2"]
    content = "my group,x,y\n" + "".join(f'"{level}",1,2\n' for level in levels)
    assert read(content, "y ~ a[`my group`]*x").problem.groups["my group"].tolist() == levels


@pytest.mark.parametrize(
    ("formula", "change", "cause"),
    [
        ("y ~ a*x", {"x": [1, 2]}, "differ in length"),
        ("y ~ a*x", {"x": 3}, "must be a sequence"),
        ("y ~ a*x", {"x": [], "y": []}, "no rows"),
        ("y ~ a*x", {"x": [1, 2, "2024-03-01", 4, 5]}, "row 2, column 'x'"),
        ("y ~ a*x", {"x": np.array([1, 2, np.inf, 4, 5])}, "row 2, column 'x'"),
        ("y ~ a*x", {"x": pd.timedelta_range("1s", periods=5)}, "not dates"),
        ("y ~ a*x", {"x": [None] * 5}, "every row has a missing value"),
        ("z ~ a*x", {}, "no column 'z': the table names"),
        ("y ~ a[h]*x", {}, "no column 'h'"),
        ("y ~ a[g]*x + a", {}, "same .column. everywhere"),
        ("y ~ a[g]*x + a[s]", {}, "same .column. everywhere"),
        ("y ~ a*x[g]", {}, "'x' is a column"),
        ("y ~ a[g]*g", {}, "both an input and a column of levels"),
        ("y ~ pi[g]*a*x", {}, "'pi' is no parameter"),
        ("y ~ a[1]*x", {}, "cannot read the formula"),
        ("y ~ a[g]*x + b[s]*x + `a[1]`", {}, "more than once"),
    ],
)
def test_bad_tables_and_formulas_are_refused(formula, change, cause):
    with pytest.raises(InputError, match=cause):
        Problem.from_formula(formula, COLUMNS | change)
