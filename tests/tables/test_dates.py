"""Dates and times are read as the exact time since the earliest."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from sympy import Rational

import symcurv as sc


def table(*cells):
    return "x,y\n" + "".join(f"{cell},{k * k}\n" for k, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "elapsed", "note"),
    [
        (["2024-02-28", "2024-03-01", "2025-02-28"], [0, 2, 366], "days since 2024-02-28."),
        (["2024-03-03", "NA", "2024-03-01"], [2, 0], "days since 2024-03-01."),
        (["2024-03-01", "2024-03-01T08:00", "2024-03-02 1:00:00.5"], [0, "1/3", "180001/172800"], "days"),
        (
            ["2024-03-31T01:00+01:00", "2024-03-31T03:00+02:00", "2024-03-31T02:00Z"],
            [0, "1/24", "1/12"],
            "days",
        ),
        (["9:59:58", "10:00:00.25", "11:00:00"], [0, "9/4", 3602], "seconds since 9:59:58."),
        (["0:00:00", "23:00:00", "100:00:01"], [0, 82_800, 360_001], "seconds since 0:00:00."),
        (["0:00:00", "0:00:09", "0:00:00", "0:00:09"], [0, 9, 0, 9], "seconds"),
        (["1:00:00.00000005", "1:00:00.000000151"], [0, "101/1000000000"], "seconds"),
        (["1999-01-01T00:00:00.9999999", "1999-01-01T00:00:01"], [0, "1/864000000000"], "days"),
    ],
)
def test_a_column_is_the_time_since_the_earliest(read, cells, elapsed, note):
    data = read(table(*cells))
    assert data.problem.x.exact.ravel().tolist() == [*map(Rational, elapsed)] and note in data.notes[0]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["2024-02-28", "2024-02-30"], "row 3.*no date"),
        (["2024-02-28", "17"], "row 3.*not a date"),
        (["2024-02-28T10:00", "2024-02-28T11:00Z"], "row 3.*zone"),
        (["01/02/2024", "02/02/2024"], "row 2.*2024-03-01"),
        (["12:30", "12:45"], "row 2.*h:mm:ss"),
        (["23:59:00", "00:01:00"], "row 3.*another day"),
        (["11:00:00", "12:59:00", "1:30:00"], "row 4.*another day"),
    ],
)
def test_a_doubtful_date_is_refused(read, cells, cause):
    with pytest.raises(sc.InputError, match=cause):
        read(table(*cells))


def test_a_skipped_row_is_no_jump_in_time(read):
    assert read("x,y\n0:00:00,1\n9:00:00,2\n18:00:00,4\n0:00:00,\n").skipped == (5,)


def test_two_columns_share_their_origin(read):
    problem = read("s,e,y\n2024-01-01,2024-01-04,3\n2024-01-02,2024-01-09,7\n", "y ~ a*(e - s)").problem
    assert problem.loss([1]) == 0


@pytest.mark.parametrize(
    "days",
    [
        pd.to_datetime(["2024-01-01", None, "2024-01-03", "2024-01-08"]),
        pd.to_datetime(["2024-01-01", None, "2024-01-03", "2024-01-08"]).tz_localize("UTC"),
        [date(2024, 1, 1), None, date(2024, 1, 3), date(2024, 1, 8)],
    ],
)
def test_a_frame_s_dates_are_read_as_a_file_s(days):
    problem = sc.Problem.from_formula("y ~ a*x", pd.DataFrame({"x": days, "y": [1, 2, 3, 5]}))
    assert problem.x.floats.ravel().tolist() == [0, 2, 7] and problem.skipped_rows == (1,)


def test_a_fit_to_dates_is_certified(read):
    problem = read(table("2024-03-01T00:00", "2024-03-01T08:00", "2024-03-03T01:00"), "y ~ a*x + b").problem
    assert sc.check(sc.certify(problem, sc.fit(problem).theta).to_json())


@pytest.mark.parametrize("first", ["2024-03-01", "2024-03-01T12:30:00", "2024-03-01T00:00:00.500"])
def test_the_note_gives_an_array_s_origin_without_idle_zeros(first):
    table = {"x": np.array([first, "2024-03-05"], "datetime64[ms]"), "y": [1, 2]}
    assert sc.Problem.from_formula("y ~ a*x", table).notes == (f"Column 'x' is read as days since {first}.",)
