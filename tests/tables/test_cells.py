"""A cell is read exactly, in the only way that it can be, or it is refused."""

import pytest
import sympy

from symcurv import InputError


def column(*cells, x="1"):
    return "x;y\n" + "".join(f"{x};{cell}\n" for cell in cells)


@pytest.mark.parametrize(
    ("content", "values"),
    [
        (column("0.10000000000000000000001", "9007199254740993"), None),
        (
            column("+.5", "5.", "−2", "1.5D+02", " 1E-3 ", "1e-400"),
            ["0.5", "5", "-2", "150", "0.001", "1e-400"],
        ),
        (column("1.234", "2.345"), None),
        (column("1,234", "0,500"), ["1.234", "0.5"]),
        (column("1,234", x="0,5"), ["1.234"]),
        (column("1,234", "1,234.5"), ["1234", "1234.5"]),
        (column("1,234", "1,234,567", x="0,5"), ["1234", "1234567"]),
        (column("1.234", "1.234,5"), ["1234", "1234.5"]),
        (column("1\u00a0234,5", "1'000", "1,5e3"), ["1234.5", "1000", "1500"]),
        (column("2.5", x="0,5"), ["2.5"]),
    ],
)
def test_numbers_are_exact(read, content, values):
    expected = values or [line.split(";")[1] for line in content.split()[1:]]
    assert list(read(content).problem.y.exact) == list(map(sympy.Rational, expected))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (column("7", "1,234"), "ambiguous"),
        (column("0.5", "1,234"), "ambiguous"),
        (column("0,5", "1.234"), "ambiguous"),
        (column("7", "1.234", x="0,5"), "ambiguous"),
        (column("0,5", "1.5"), "decimal mark"),
        (column("0.5", "1,5"), "decimal mark"),
        *(
            (column("1", cell), "not a number")
            for cell in ["inf", "1_0", "1/2", "5%", "<1", "pi", "#DIV/0!", "1 2"]
        ),
        (column("1", "9^9^9^9"), "not a number"),
        (column("1", "(" * 10_000), "limit"),
        (column("1", "1e999999999"), "too large"),
        (column("1", "1e-999999999"), "limit"),
        (column("1", "0." + "1" * 5000), "limit"),
    ],
    ids=lambda value: value[:30],
)
def test_other_cells_are_refused_with_their_row_and_column(read, content, cause):
    with pytest.raises(InputError, match=f"row 3, column 'y'.*{cause}"):
        read(content)


@pytest.mark.parametrize(("decimal", "values"), [("point", ["1234", "1.234"]), ("comma", ["1.234", "1234"])])
def test_a_stated_mark_settles_it(read, decimal, values):
    assert read(column("1,234", "1.234"), decimal=decimal).problem.y.texts() == values


def test_the_left_side_is_computed_exactly(read):
    assert list(read("x,y\n1,0.1\n2,3\n", "log(y)/x ~ a*x").problem.y.exact) == [
        -sympy.log(10),
        sympy.log(3) / 2,
    ]


def test_a_row_where_the_left_side_or_sigma_fails_is_named(read):
    content = "x,y,s\n1,,1\n1,2,1\n\n2,-3,0\n"
    with pytest.raises(InputError, match=r"row 5: .*column 'y' is '-3'"):
        read(content, "log(y) ~ a*x")
    with pytest.raises(InputError, match="row 5, column 's': sigma must be positive"):
        read(content, sigma="s")


@pytest.mark.parametrize(
    ("cells", "grouped"), [(("900", "1.234"), [900, 1234]), (("-90", "1.200"), [-90, 1200])]
)
@pytest.mark.parametrize("separator", ";\t ")
def test_points_that_may_mark_thousands_are_not_guessed(read, cells, grouped, separator):
    content = "x,y\n1,{}\n2,{}\n".format(*cells)
    with pytest.raises(InputError, match=r"row 3.*ambiguous.*--decimal"):
        read(content.replace(",", separator))
    assert read(content.replace(",", separator), decimal="comma").problem.y.floats.tolist() == grouped
    assert read(content).problem.y.floats.tolist() == list(map(float, cells))


@pytest.mark.parametrize("rows", ["1;1.200\n2;2.500", "1;0\n2;2.500", "1;12\n2;1.125", "0.5;900\n2;1.200"])
def test_three_decimals_are_decimals_otherwise(read, rows):
    assert read("x;y\n" + rows).problem.y.floats[-1] == float(rows[-5:])
