"""Files with no header, or with more than the table in them."""

import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

import symcurv as sc

ROWS = "1,2.5\n2,-4\n3,6.25\n"
CLEAN = "x,y\n" + ROWS
PASSED_OVER = {
    "no header": (ROWS, "taken as 'x', 'y'"),
    "no header, decimal commas": ("1;2,5\n2;-4\n3;6,25\n", "taken as"),
    "no header, spaces and decimal commas": ("1,0 2,5\n2,0 -4\n3,0 6,25\n", "taken as"),
    "no header, aligned": ("   1    2.5\n   2   -4\n   3    6.25", "taken as"),
    "no header, labels": ("a,1,2.5\nb,2,-4\nc,3,6.25\n", "taken as"),
    "no header, trailing separators": (ROWS.replace("\n", ",\n"), "taken as"),
    "settings": ("Gain,2\nLamp,3\nSlit,4\nScans,5\nXYDATA\n" + ROWS, "begin in row 6"),
    "a title that names y": ("y against x\n\n" + ROWS, "begin in row 3"),
    "a title with an open quote": ('"Run 7\n' + ROWS, "begin in row 2"),
    "markers": (
        "Lamp run\n>>>>>Start<<<<<\n" + ROWS + ">>>>>End<<<<<\n",
        "ends at row 5; passed over row 6.",
    ),
    "a marker below the header": ("x,y\n-----\n" + ROWS, "row 2 as a marker"),
    "a footer": (CLEAN + "\nExported by A, B and C\nChecksum,77\n", "row 6 and all below"),
    "a footer in the second column": (CLEAN + ",END\n", "passed over row 5."),
    "settings below": (CLEAN + "Gain,2\nLamp,3\n", "row 5 and all below"),
    "a footer with an open quote": (CLEAN + 'END\n"see notes\n', "row 5 and all below"),
    "a footer below a total": (CLEAN + "Total,4.75\nEND\n", "row 5 as a summary"),
    "a second table": (CLEAN + "\nf,z\n7,8\n", "row 6 and all below"),
    "a second table with a title": (CLEAN + "Impedance\nf,z\nHz,ohm\n7,8\n", "row 5 and all below"),
    "a wider second table": (CLEAN + "f,z,w\n7,8,9\n", "row 5 and all below"),
    "a first table": ("f,z\n7,8\n\n" + CLEAN, "header is row 4"),
    "three rows of header": ('"x","y"\n"s","V"\n"","Avg"\n' + ROWS, "rows 2, 3 as units"),
    "a longer series beside": ("1,2.5,7,7\n2,-4,,\n3,6.25,,\n", "taken as"),
    "a narrower second table": ("x,y,z\n" + ROWS.replace("\n", ",0\n") + "\nf,g\n4,8\n", "row 6 and all"),
    "labelled rows and a footer": ("s,x,y\na,1,2.5\nb,2,-4\nc,3,6.25\nEnd of run\n", "passed over row 5."),
}


def exact(problem):
    return problem.x.exact.tolist(), problem.y.exact.tolist()


@pytest.mark.parametrize(("content", "note"), PASSED_OVER.values(), ids=PASSED_OVER)
def test_the_table_is_found_and_the_rest_gets_a_note(read, content, note):
    data = read(content)
    assert exact(data.problem) == exact(read(CLEAN).problem) and note in " ".join(data.notes)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("x,y\n1,2\ndoor opened\n3,4\n", "row 3"),
        ("x,y\n1,2\n\npause\n\n3,4\n", "row 4"),
        ("x y\n1 2\ndoor opened\n3 4\n", "row 3"),
        ("x,y\n1,2\nERR,ERR\nERR,ERR\n3,4\n", "row 3"),
        (CLEAN + "4\n", "row 5.*ends early"),
        (CLEAN + "4;5\n", "row 5"),
        (CLEAN + "4,ERROR\n", "row 5, column 'y'"),
        ("s,x,y\na,1,2\nb,2,3\nc,4\n", "row 4.*ends early"),
        ("s,x,y\na,1,2\nb,2,3\nc,ERR,4\n", "row 4, column 'x'"),
        ("1,2\n2,3\n3,4.O\n4,5\n5,6\n6,7\n", "row 3, column 'y'"),
        ("t,v\n" + ROWS, "row 1 names 't', 'v'.*--columns"),
        (CLEAN + "\nPaused, lamp changed\n4,5\n", "row 6"),
        ("x,y\n2024-01-01,1\n\nPaused, lamp changed\n2024-03-01,5\n", "row 4"),
        (ROWS + "\nPaused, lamp changed\n1,5\n", "row 5"),
        ("x,y,note\n1,2,a\npaused\n3,4\n", "row 3"),
        ("x,y\n1,2\n#DIV/0!,#DIV/0!\n3,4\n", "row 3"),
        ("x,y\n1,2\n" + "note,note\n" * 20_000 + "3,4\n", "row 3"),
        *((top + ROWS, "row 1, column") for top in ("0,#DIV/0!\n", "-Inf,2\n", "0,<0.1\n", "０,2\n")),
        (CLEAN + "#REF!,#REF!\n", "row 5, column"),
        ("1,2,9\n" + ROWS, "row 1, column 3"),
        ("0,1\n1.0,2.5\n2.0,-4.0\n", "row 1 may be a header"),
        ("run id x y z\n1 2 3 4\n2 3 4 5\n", "row 2.*holds a space"),
        (CLEAN + "Run 2\nx,y\n4,5\n", "row 6 repeats the header"),
    ],
    ids=lambda text: text[:40],
)
def test_a_damaged_row_is_not_taken_for_the_end(read, content, cause):
    with pytest.raises(sc.InputError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        (ROWS, "x,y"),
        ("time,signal\n" + ROWS, ["x", "y"]),
        ("y,x\n" + ROWS, "x, y"),
        ("2.5,9,1,8\n-4,9,2,8\n6.25,9,3,8\n", "y,,x"),
        ("1,,2.5\n2,9,-4\n3,9,6.25\n", "x,`a,b`,y"),
        ('"x" "y"\n"1" 1 2.5\n"2" 2 -4\n"3" 3 6.25\n', ",x,y"),
    ],
)
def test_columns_are_named_by_their_places(read, content, columns):
    assert exact(read(content, columns=columns).problem) == exact(read(CLEAN).problem)


@pytest.mark.parametrize(
    "content",
    [
        '"x" "y"\n"1" 1 2.5\n"2" 2 -4\n"3" 3 6.25\n',
        '"id";"x";"y"\n"a";1;2.5;\n"b";2;-4;\n"c";3;6.25;\n',
        "% x y z\n1 2.5 9\n2 -4 9\n3 6.25 9\n",
        "## y x\n2.5 1\n-4 2\n6.25 3\n",
        "% x y\n9 1 2.5\n9 2 -4\n9 3 6.25\n",
        "x (s) y [V] z (m)\n1 2.5 9\n2 -4 9\n3 6.25 9\n",
        "x y comment\n1 2.5\n2 -4\n3 6.25\n",
        "y x comment\nV s -\n2.5 1\n-4 2\n6.25 3\n",
        "y,x,flag\n2.5,1\n-4,2\n6.25,3\n",
        "id;y;x;flag\na;2.5;1\nb;-4;2\nc;6.25;3\n",
        '# "y","x"\n2.5,1\n-4,2\n6.25,3\n',
        "x,z,y\n" + "7,8,\n" * 30 + "1,9,2.5\n2,9,-4\n3,9,6.25\n",
        "x,y,,,\n1,2.5,,Sum,4.75\n2,-4,,,\n3,6.25,,Mean,1.6\n",
    ],
)
def test_each_name_is_over_its_own_column(read, content):
    assert exact(read(content).problem) == exact(read(CLEAN).problem)


DECAY = "".join(f"{k} {9 - k}.5\n" for k in range(1, 9))


@pytest.mark.parametrize(
    "content",
    [
        *(top + DECAY for top in ("8 2\n", "2 8\n", "Run 7\n8 2\n\n", "8 0\n", "1.54 0.02\n\n")),
        "8 2\n" + DECAY + "END\n",
        "3,1\n5,1.5\n1,7.5\n4,4.5\n",
        "3,2\n50,1\n10,7\n30,4\n",
        "3;1\n10,5;1,5\n20,5;7,5\n30,5;4,5\n",
        "2024 7\n0.5 1.5\n1.0 7.5\n1.5 4.5\n",
        ",0,1\n0,1,2.5\n1,2,-4\n",
    ],
)
def test_numbers_that_head_the_table_are_not_fitted(read, content):
    with pytest.raises(sc.InputError, match="may be a header of numbers"):
        read(content, columns="x,y")


@pytest.mark.parametrize("top", ["0 8.0\n", "0 1\n", "5 3\n", "0 0\n\n", "x y\n8 2\n", "0 9.5\n"], ids=repr)
def test_a_first_row_with_one_odd_sign_is_data(read, top):
    assert read(top + DECAY).problem.rows == 9


COUNTS = "".join(f"{400 + k} {k * k + 20}\n" for k in range(8))


@pytest.mark.parametrize(
    ("content", "row"),
    [
        ("8 1\n" + COUNTS, 1),
        ("x y\n8 2\n" + DECAY, 2),
        ("x y\n2 8\n# start\n" + COUNTS + "END\n", 2),
        ("x;y\ns;V\n\n8;0,5\n" + COUNTS.replace(" ", ";"), 4),
        ("x,y\n7000,1\n" + "1.5,2\n2.5,3\n" * 3500, 2),
    ],
    ids=["no header", "header", "footer", "units", "long"],
)
def test_a_first_row_that_counts_the_others_gets_a_note(read, content, row):
    assert any(note.startswith(f"Row {row} is read as data") for note in read(content).notes)


@pytest.mark.parametrize(
    "content", ["x y\n7 1\n" + COUNTS, "x,y\n3,1\n2,5\n1,7\n0,8\n", "x,y,g\n2,1,a\n5,2,a\n6,4,b\n"], ids=repr
)
def test_a_first_row_that_is_plainly_data_gets_no_note(read, content):
    assert not read(content).notes


def test_a_title_that_reads_as_a_header_is_overruled_by_naming_the_columns(read):
    content = "Plot y x\n1 2.5 9\n2 -4 9\n3 6.25 9\n"
    assert read(content).unused == ("Plot",)
    assert exact(read(content, columns="x,y").problem) == exact(read(CLEAN).problem)


@pytest.mark.parametrize(
    "title", ["y vs x", "# Y Versus X", "y = x", "y / x", "x and y", "y against x\nt u v"]
)
def test_a_title_is_no_header_though_it_has_a_word_for_each_column(read, title):
    content = title + "\n1 2.5 9\n2 -4 9\n3 6.25 9\n"
    with pytest.raises(sc.InputError, match="--columns"):
        read(content)
    assert exact(read(content, columns="x,y").problem) == exact(read(CLEAN).problem)


def test_a_column_may_be_named_like_a_link(read):
    assert read("y vs x\n1 2 3\n4 5 7\n", "y ~ a*x + b*vs").problem.y.texts() == ["1", "4"]


def test_a_header_that_is_wider_than_every_row_still_names_the_columns(read):
    assert exact(read("t,y,flag\n" + ROWS, "y ~ a*t").problem) == exact(read(CLEAN).problem)


@pytest.mark.parametrize(
    "line", ["y in mV  x in s", "y/mV x/s gain=2", "y / mV  x / s", "Plot y x", "y x z\nV s m", "y x z\n# A"]
)
def test_a_line_that_puts_y_first_is_not_overruled(read, line):
    with pytest.raises(sc.InputError, match="--columns"):
        read(line + "\n2.5 1\n-4 2\n")


@pytest.mark.parametrize("separator", ",;\t ")
@pytest.mark.parametrize("last", ["", '""', "NA"])
def test_row_names_beside_an_empty_last_column(read, separator, last):
    rows = "".join(f'"{k}",{row},{last}\n' for k, row in enumerate(ROWS.split(), 7))
    assert exact(read(f'"x","y","z"\n{rows}'.replace(",", separator)).problem) == exact(read(CLEAN).problem)


def test_row_names_that_may_be_a_column_are_not_guessed(read):
    with pytest.raises(sc.InputError, match="row names, or end in a separator"):
        read('"w","x","y","z"\n"a",7,1,2.5,\n"b",8,2,-4,\n')
    assert "row names" in read("x,y,z\n1,5,2.5,\n2,6,-4,\n").notes[0]


def test_a_row_that_stops_before_an_unnamed_column_in_use_is_refused(read):
    with pytest.raises(sc.InputError, match=r"row 3.*ends early"):
        read("x,y,\n1,2,3\n2,3\n", "y ~ a*column3")


def test_too_many_names_are_refused(read):
    with pytest.raises(sc.InputError, match="3 names, but row 1 has 2 cells"):
        read(ROWS, columns="x,y,z")


def test_an_unnamed_column_is_listed_and_has_a_name(read):
    assert exact(read(",y\n" + ROWS, "y ~ a*column1").problem) == exact(read(CLEAN).problem)
    assert read(",x,y\n7,1,2\n").unused == ("column1",)
    with pytest.raises(sc.InputError, match=r"'column1', 'y'.*--columns"):
        read(",y\n" + ROWS)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252", "utf-8", "utf-8-sig"])
def test_an_encoding_is_passed_on(read, encoding):
    content = ("µ,y\n" + ROWS).encode("utf-8-sig" if encoding == "utf-8" else encoding)
    assert exact(read(content, "y ~ a*`µ`", encoding=encoding).problem) == exact(read(CLEAN).problem)


@pytest.mark.parametrize("encoding", ["klingon", "zip", 8, "a\0"])
def test_an_unknown_encoding_is_refused(read, encoding):
    with pytest.raises(sc.InputError, match="encoding"):
        read(CLEAN, encoding=encoding)


@pytest.mark.parametrize("stream", [io.StringIO(CLEAN), io.BytesIO(CLEAN.encode())])
def test_an_open_file_is_read(stream):
    assert sc.Problem.from_formula("y ~ a*x", stream).y.floats.tolist() == [2.5, -4, 6.25]


def test_the_command_reads_standard_input():
    command = [sys.executable, "-m", "symcurv", "fit", "-", "y ~ a*x", "--json", "--no-certify"]
    assert (
        b'"rows": 3' in subprocess.run(command, input=ROWS.encode(), capture_output=True, check=True).stdout
    )


@pytest.mark.skipif("SYMCURV_DATA" not in os.environ, reason="SYMCURV_DATA is unset")
@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in ("total-row.csv", "headerless.xy", "markers.txt", "footer.txt")),
        *((name, {}) for name in ("sheet.xlsx", "two-tables.txt")),
        ("unnamed-first.csv", {"columns": "x,y"}),
        ("latin1.txt", {"encoding": "latin-1"}),
        ("utf16.csv", {"encoding": "utf-16"}),
    ],
)
def test_a_peak_is_found_in_each_shape_of_file(name, options):
    formula, path = "y ~ a*exp(-(x - m)^2/(2*s^2)) + c", Path(os.environ["SYMCURV_DATA"], "files", name)
    problem = sc.Problem.from_formula(formula, path, **options)
    assert problem.rows == 21
    assert sc.fit(problem).values == pytest.approx({"a": 100, "m": 5.2, "s": 1.1, "c": 4}, rel=1e-4)
    if "encoding" in options:
        with pytest.raises(sc.InputError, match="--encoding"):
            sc.Problem.from_formula(formula, path)
