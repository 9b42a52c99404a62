"""Which names are columns: an exact name wins, and nothing else is taken in silence."""

import pytest

from symcurv import InputError


def roles(data):
    return data.problem.model.inputs, data.problem.parameters


@pytest.mark.parametrize("header", ["s,v", "S,v"])
def test_case_is_not_folded_onto_a_column_in_use(read, header):
    assert roles(read(f"{header}\n1,2\n", "v ~ V*s/(K + s)")) == (("s",), ("K", "V"))


def test_an_exact_name_wins(read):
    data = read("X,x,y\n1,2,3\n")
    assert (data.problem.x.texts(), data.unused, data.notes) == ([["2"]], ("X",), ())


def test_folding_is_noted(read):
    data = read("Time,y,ERR\n1,2,3\n", "y ~ a*time", sigma="err")
    assert data.columns == {"y": "y", "err": "ERR", "time": "Time"}
    assert sum("letter case" in note for note in data.notes) == 2


def test_case_is_not_folded_onto_text_or_for_a_name_with_a_start(read):
    assert roles(read("x,y,A\n1,2,first\n")) == (("x",), ("a",))
    assert roles(read("x,y,A\n1,2,3\n", parameters=["a"])) == (("x",), ("a",))


def test_a_misspelt_column_is_pointed_out(read):
    data = read("time,y\n1,2\n", "y ~ a*tme", parameters=["a", "tme"])
    assert roles(data) == ((), ("a", "tme"))
    assert "Did you mean the column 'time'" in data.notes[0]


def test_any_name_goes_in_backticks(read):
    data = read('t ~ (s),"y, raw"\n1,2\n', "`y, raw` ~ a*`t ~ (s)`")
    assert roles(data) == (("t ~ (s)",), ("a",))


@pytest.mark.parametrize(
    ("header", "formula", "options", "cause"),
    [
        ("x,y,x", "y ~ a*x", {}, "row 1, columns 1 and 3: both are named 'x'"),
        ("Ab,y,AB", "y ~ a*ab", {}, "row 1, columns 1 and 3.*ambiguous"),
        ("AB,y,z", "y ~ Ab*ab", {}, "row 1, column 1.*ambiguous"),
        ("S,V,z", "v ~ V*s/(K + s)", {}, "no column 'v'.*exact name wins"),
        ("x,y,z", "y/w ~ a*x", {}, "no column 'w'"),
        ("x,y,z", "y ~ a*x", {"sigma": "s"}, "no column 's'"),
        ("x,y,z", "y ~ a*x", {"parameters": ["x"]}, "'x' is a column"),
        ("x,y,z", "y ~ z*x", {}, "no parameters"),
        ("x,y,z", "a*x", {}, "one ~"),
        ("x,y,z", "1 ~ a*x", {}, "names no column"),
        ("x,y,z", "y ~ a*x +", {}, "right of ~"),
        ("x,y,z", "y ~ a*x", {"decimal": "dot"}, "point or comma"),
    ],
)
def test_doubtful_names_are_refused(read, header, formula, options, cause):
    with pytest.raises(InputError, match=cause):
        read(f"{header}\n1,2,3\n", formula, **options)


def test_a_formula_that_misses_every_column_is_refused(read):
    with pytest.raises(InputError, match=r"none of 'K', 'Vm', 'conc' is a column.*'Conc\.'"):
        read("Conc.,rate\n1,2\n", "rate ~ Vm*conc/(K + conc)")


def test_a_letter_is_not_folded_beside_an_exact_input(read):
    content = "t,C,y\n1,2,3\n"
    with pytest.raises(InputError, match="'c' may be a parameter or the column 'C'"):
        read(content, "y ~ a*t + c")
    assert roles(read(content, "y ~ a*t + c", parameters=["c"])) == (("t",), ("a", "c"))
