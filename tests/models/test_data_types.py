"""Data mean what their owner sees in them, or are refused."""

import decimal
from array import array
from datetime import date, timedelta
from fractions import Fraction

import mpmath
import numpy as np
import pandas as pd
import pytest
import sympy
from flint import fmpq, fmpq_mat, fmpz

import symcurv as sc

LINE, PLANE = sc.Model("a + b*x"), sc.Model("a*u + b*v", inputs=["u", "v"])
PROBLEM = sc.Problem(LINE, [1, 2, 3], [1, 2, 4])
DATA_DOORS = {
    "x": lambda column: sc.Problem(LINE, column, [1, 2, 4]),
    "y": lambda column: sc.Problem(LINE, [1, 2, 3], column),
    "sigma": lambda column: sc.Problem(LINE, [1, 2, 3], [1, 2, 4], column),
    "model": lambda column: LINE(column, [1, 1]),
    "mapping": lambda column: PLANE({"u": [1, 2, 3], "v": column}, [1, 1]),
    "frame": lambda column: PLANE(pd.DataFrame({"p": [1, 2, 3], "q": column}), [1, 1]),
    "rows": lambda column: PLANE([[1, entry] for entry in column], [1, 1]),
    "network": lambda column: sc.MLP([1, 1, 1])(column, [1, 1, 1, 1]),
}
DAYS = pd.date_range("2024-03-01", periods=3, unit="ns")


@pytest.mark.parametrize(
    "text",
    [
        *("2024-03-01", "3/1/2024", "1/3/24", "2024/03/01", "2024-03", "3/2024", "1/2024", "2024/3"),
        *("2023/24", "2023/2024", "03/15", "3/01", "2024_03_01", "2024-03-01 12:30", "1.3.2024", "1-Mar"),
        *("10-20", "1-2", "10 - 20", "10−20", "10–20", "1e3-5", "-5--3", "0.5-1.5", "(10-20)", "1/2-3/4"),
        *("10^3-10^4", "12:30", "555-1234", "+1-555-0100", "(555)-123-4567", "5+-2", "(1.5)"),
    ],
)
def test_text_that_only_looks_like_arithmetic_is_refused(text):
    for door in DATA_DOORS.values():
        with pytest.raises(sc.InputError, match=r"\[1(, [01])?\].*is not a number"):
            door(["1", text, "1/3"])
    with pytest.raises(sc.InputError, match="sigma"):
        sc.Problem(LINE, [1, 2], [1, 2], sigma=text)


@pytest.mark.parametrize(
    "column",
    [
        ["3/1", "3/2", "3/3"],
        ["28/2", "1/3", "2/3"],
        np.array(["2024-03-01", "2024-03-02", "2024-03-03"]),
        pd.Series(["2024-03-01", "2024-03-02", "2024-03-03"]),
        pd.Categorical(["1-9", "10-19", "20-29"]),
        pd.cut([1, 2, 3], 3),
        DAYS,
        DAYS.tz_localize("UTC"),
        DAYS.to_period("D"),
        DAYS.to_numpy(),
        list(DAYS),
        list(DAYS.to_numpy()),
        DAYS - DAYS[0],
        list((DAYS - DAYS[0]).to_numpy() + 1),
        [date(2024, 3, day) for day in (1, 2, 3)],
        [timedelta(day) for day in (1, 2, 3)],
        pd.array([1, None, 3], "Int64"),
        [1, pd.NA, 3],
        [1, np.complex128(2 + 1j), 3],
    ],
)
@pytest.mark.parametrize("door", DATA_DOORS)
def test_columns_that_hold_no_numbers_are_refused(door, column):
    with pytest.raises(sc.InputError, match="number"):
        DATA_DOORS[door](column)


@pytest.mark.parametrize(
    "column",
    [
        ["1/3", "log(3)/2", "-22/7"],
        ["sqrt(2) - 1", "2^10 - 1", "1 + 1e-30"],
        ["-1e-3", "10^-3", "1_000"],
        ["1/1000", "1/2000", "1/2048"],
        ["1/10", "2/10", "3/10"],
        ["1/2", "1/3", "1/4"],
    ],
)
def test_fractions_and_constant_formulas_stay_numbers(column):
    expected = [sympy.sympify(text, rational=True) for text in column]
    assert list(sc.Problem(LINE, column, [0, 0, 0]).exact().residuals([0, 1])) == expected


def test_theta_and_stored_numbers_are_never_dates():
    assert PROBLEM.exact().residuals(["3-2", "3/2024"])[0] == sympy.Rational(3, 2024)
    column = [Fraction(3, 2024), Fraction(2023, 24), 1]
    problem = sc.Problem(LINE, column, column, column)
    stored = sc.certify(problem, [0, 1]).to_json()
    assert stored.count('"3/2024"') == 3
    assert sc.check(stored)


MASKED = np.ma.masked_equal([1.0, 2.0, 3.0], 2)
MASKED_MATRIX = np.ma.masked_equal([[1.0, 2.0], [2.0, 1.0]], 2)


@pytest.mark.parametrize("column", [MASKED, list(MASKED), MASKED[:, None], list(MASKED[:, None])])
@pytest.mark.parametrize("door", sorted(DATA_DOORS.keys() - {"frame"}))
def test_masked_data_are_refused(door, column):
    with pytest.raises(sc.InputError, match="masked"):
        DATA_DOORS[door](column)


@pytest.mark.parametrize("theta", [MASKED[:2], list(MASKED[:2]), {"a": 1, "b": np.ma.masked}])
@pytest.mark.parametrize(
    "door",
    [
        PROBLEM.loss,
        PROBLEM.exact().loss,
        PROBLEM.precise().loss,
        PROBLEM.balls().loss,
        lambda theta: PROBLEM.hvp([1, 1], theta),
        lambda theta: LINE([1], theta),
        lambda theta: sc.fit(PROBLEM, theta),
        lambda theta: sc.multistart(PROBLEM, [theta]),
        lambda theta: sc.certify(PROBLEM, theta),
        lambda theta: sc.hessian_spectrum(PROBLEM, theta),
        lambda theta: sc.lowest_eigenpairs(PROBLEM, theta, count=1),
    ],
)
def test_a_masked_point_is_refused(door, theta):
    with pytest.raises(sc.InputError, match="masked"):
        door(theta)


@pytest.mark.parametrize("matrix", [MASKED_MATRIX, list(MASKED_MATRIX), list(map(list, MASKED_MATRIX))])
@pytest.mark.parametrize(
    "door",
    [sc.spectrum, sc.indefinite, sc.positive_semidefinite, lambda starts: sc.multistart(PROBLEM, starts)],
)
def test_a_masked_matrix_is_refused(door, matrix):
    with pytest.raises(sc.InputError, match="masked"):
        door(matrix)


@pytest.mark.parametrize("value", [np.ma.masked, np.timedelta64(1, "ns"), mpmath.euler])
def test_single_values_that_are_no_fixed_number(value):
    with pytest.raises(sc.InputError, match="weight_decay"):
        sc.Problem(LINE, [1], [1], weight_decay=value)


def test_a_matrix_of_durations_is_refused():
    with pytest.raises(sc.InputError, match="durations"):
        sc.spectrum(np.eye(2, dtype=int).astype("timedelta64[ns]"))


def test_a_list_that_holds_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(sc.InputError, match="nested"):
        LINE(loop, [1, 1])


SINGLE = np.float32([[0.1, 1 / 3], [1234.5677, 2]])


@pytest.mark.parametrize(
    "x",
    [
        SINGLE,
        list(SINGLE),
        list(map(list, SINGLE)),
        [SINGLE[0], [SINGLE[1, 0], 2]],
        [pd.Series(row) for row in SINGLE],
        [array("f", row) for row in SINGLE],
        [[sympy.Float("0.1", 5), SINGLE[0, 1]], SINGLE[1]],
        np.ma.array(SINGLE),
        pd.DataFrame(SINGLE),
        pd.DataFrame(SINGLE).astype("Float32"),
        pd.DataFrame({"p": SINGLE[:, 0], "q": ["0.33333334", "2"]}),
        sympy.Tuple((0.1, 0.33333334), (1234.5677, 2)),
    ],
)
@pytest.mark.parametrize("legacy", [False, "1.13"])
def test_float32_means_its_shortest_decimal(x, legacy):
    with np.printoptions(legacy=legacy, precision=2):
        problem = sc.Problem(PLANE, x, [0, 0])
        assert problem.describe()["x"] == [["0.1", "0.33333334"], ["1234.5677", "2"]]
        assert problem.jacobian([1, 1]).tolist() == [[0.1, 0.33333334], [1234.5677, 2]]


def test_the_callers_settings_change_no_value():
    def read():
        y = [np.float64(1) / 3, decimal.Decimal("1.23456789"), mpmath.pi, Fraction(12345, 1024), mpmath.phi]
        problem = sc.Problem(LINE, np.arange(5, dtype=np.longdouble) / 7, y, weight_decay=np.float32(1 / 3))
        constants = sc.Problem.from_residuals(["a", np.float64(1) / 3])
        statement = sc.indefinite([[np.float64(1) / 3]])
        return problem.describe(), problem.residuals([0, 1]).tolist(), constants.describe(), statement

    expected = read()
    strict = decimal.Context(prec=2, capitals=0, traps=[decimal.Inexact, decimal.FloatOperation])
    with np.printoptions(legacy="1.13"), decimal.localcontext(strict), mpmath.workprec(5):
        assert read() == expected


def test_flints_numbers_mean_themselves():
    x = fmpq_mat([[fmpq(1, 3)], [2**70 + 1]])
    problem = sc.Problem(LINE, x, [fmpz(1), fmpq(1, 2)], sigma=fmpq(1, 2), weight_decay=fmpq(0))
    theta = [fmpz(0), fmpq(3)]
    assert list(problem.exact().residuals(theta)) == [0, 6 * 2**70 + 5]
    assert problem.residuals(theta)[0] == 0
    assert problem.balls().residuals(theta)[1].contains(6 * 2**70 + 5)
    assert sc.spectrum([[fmpz(1), 0], [0, fmpq(-1, 3)]]).inertia == (1, 1, 0)


@pytest.mark.parametrize(
    "action",
    [
        lambda: sc.Model("Vm*conc/(K + conc)"),
        lambda: sc.Model(sympy.sympify("a*exp(-k*t)")),
        lambda: sc.Model("a*X + b", inputs=["x"]),
        lambda: sc.Model("a*exp(-k*x)", inputs=["t"]),
        lambda: sc.Model("a*x + b*z")({"x": [1], "z": [2]}, [1, 1, 1]),
        lambda: sc.Problem(sc.Model("a*x + b*z"), pd.DataFrame({"x": [1], "z": [2]}), [1]),
        lambda: sc.Problem(sc.Model("V*c/(K + c)", inputs=["x"]), pd.DataFrame({"c": [1]}), [1]),
    ],
)
def test_an_input_is_not_taken_for_a_parameter(action):
    with pytest.raises(sc.InputError, match="inputs="):
        action()


@pytest.mark.parametrize("columns", [["v", "w"], ["V", "U"]])
def test_position_does_not_overrule_a_columns_name(columns):
    with pytest.raises(sc.InputError, match="would be read as the input u"):
        PLANE(pd.DataFrame([[1, 2]], columns=columns), [1, 1])


def test_constants_and_spare_columns_that_are_meant():
    assert sc.fit(sc.Problem(sc.Model("c"), [1, 2], [1, 3]), [0]).theta == pytest.approx([2])
    assert sc.Model("a*b", parameters=["a", "b"])([0], [2, 3]) == 6
    assert sc.Model("a*b", inputs=["x"])([0], [2, 3]) == 6
    assert sc.Model("a*x + b").substitute({"a": 0, "b": "c*d"})([0], [2, 3]) == 6
    assert sc.Model("a*x", inputs=["x"])(pd.DataFrame({"a": [9], "x": [2]}), [3]) == 6
    network = sc.MLP([2, 1], bias=False)
    assert network(pd.DataFrame({"x0": [1], "x1": [2]}), [1, 10]) == 21
