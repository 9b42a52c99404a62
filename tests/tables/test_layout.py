"""Files as people save them read as the clean one does, and no row is lost without a word."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symcurv import InputError
from symcurv.tables import read_regression

CLEAN = "x,y\n1,2.5\n2,-4\n3,6.25\n"
SAME = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": "  x     y \n  1   2.5\n  2\t-4\n\t3  6.25  ",
    "tabs to align": "x\ty\n1\t\t2.5\n2\t\t-4\n3\t\t6.25\n",
    "decimal commas": "x;y\n1;2,5\n2;-4\n3;6,25\n",
    "decimal commas and spaces": "x y\n1 2,5\n2 -4\n3 6,25\n",
    "quoted decimal commas": 'x,y\n1,"2,5"\n2,-4\n3,"6,25"\n',
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "quotes": '"x", "y"\n"1", "2.5"\n"2","-4"\n"3","6.25"\n',
    "title": 'Run 7, the "long one\n\n' + CLEAN,
    "title of the same names": "y against x\n" + CLEAN,
    "title of only those names": "y x\nx;y\n1;2,5\n2;-4\n3;6,25\n",
    "title with an open quote": '"y, unfinished\n' + CLEAN,
    "metadata": "sep=,\nResponse,y\nRows,3\n" + CLEAN,
    "empty rows": "\n,\nx,y\n\n1,2.5\n , \n2,-4\n   \n3,6.25\n,\n,,,\n",
    "trailing separators": "x,y,\n1,2.5\n2,-4,\n3,6.25,,\n",
    "text columns": 'id,x,note,y,note\n#1,1,"a, b; c",2.5,\n#2,2,"two\nlines",-4,5" pipe\n#3,3,,6.25,z\n',
    "text with spaces": 'who x y\n"A B" 1 2.5\nC 2 -4\nD 3 6.25\n',
    "remarks on some rows": "x,y,remark\n1,2.5\n2,-4,odd\n3,6.25\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "letter case": CLEAN.upper(),
    "padded names": CLEAN.replace("x,y", " x , y "),
    "numpy header": "# x y\n1 2.5\n2 -4\n3 6.25\n",
    "column named #": "# x y\n7 1 2.5\n8 2 -4\n9 3 6.25\n",
    "comments": "#x,y\n1,2.5\n# lamp changed\n2,-4\n3,6.25\n",
    "units": CLEAN.replace("y\n", "y\ns,1/mV\n"),
    "Markdown": "| x | y |\n|---|---|\n| 1 | 2.5 |\n| 2 | -4 |\n| 3 | 6.25 |\n",
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_saved_file_reads_as_the_clean_one(read, content):
    data = read(content)
    assert data.problem.x.texts() == [["1"], ["2"], ["3"]]
    assert data.problem.y.texts() == ["2.5", "-4", "6.25"]
    assert data.skipped == ()


def test_what_is_passed_over_is_noted(read):
    notes = read("Title\nx,y\ns,mV\n1,2\n# remark\n2,3\n").notes
    assert ["row 2" in notes[0], "row 3 as units" in notes[1], "row 5 as comments" in notes[2]] == [True] * 3


@pytest.mark.parametrize(
    "content",
    [
        'x,y,who\n1,2,Ann\n2,3,"\n3,4,"\n',
        'who,x,y\nAnn,1,2\n",2,3\n",3,4\n',
        'x who y\n1 Ann 2\n2 " 3\n3 " 4\n',
    ],
)
def test_ditto_marks_do_not_swallow_a_row(read, content):
    with pytest.raises(InputError, match=r"row 4 looks like data.*ditto"):
        read(content)


def test_a_cell_of_several_lines_is_noted(read):
    assert "more than one line in row 3" in read('x,y,who\n1,2,Ann\n2,3,"Bo\nand Cy"\n').notes[0]


def test_the_path_may_be_text(tmp_path):
    (tmp_path / "data.csv").write_text(CLEAN)
    assert read_regression(str(tmp_path / "data.csv"), "y ~ a*x").problem.rows == 3
    with pytest.raises(InputError, match="or a path; got NoneType"):
        read_regression(None, "y ~ a*x")


def test_rows_with_a_missing_value_are_counted_by_line(read):
    data = read('x,y,z\n1,2,\n\n2,,"a\nb"\nNaN,3,c\n#N/A,4,d\n5, n/a ,e\n6,7,f\n')
    assert (data.rows.tolist(), data.skipped) == ([2, 9], (4, 6, 7, 8))
    assert data.in_file_rows("in rows 0 and 1 (from 0) and 3 more") == "in rows 2 and 9 and 3 more"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("x,y\n1,2\n2,3,5\n", "row 3, column 3: '5' is under no name"),
        ("x,y\n1,5,2,5\n", "row 2, column 3"),
        ("x y z\n1 2 3\n2 3\n", "row 3, column 'z': the row ends early"),
        ('x,y,z\n1,2,"open\n2,3,b\n', "row 2 cannot be split"),
        ('x,y\n1,"2\n3"\n', "row 2, column 'y'"),
        ("x,y\n1,2\n\nx,y\n3,4\n", "row 4 repeats the header"),
        ("x,y\n1 s,2 mV\n2,3\n", "row 2, column 'y'"),
        ("id,x,y\n1,1,2\n#2,2,9\n", "row 3, column 'id'.*comment"),
        ("x,y\n1,2\n#2,9\n", "row 3, column 'x'"),
        ("1,2,3\n3,4,5\n", "no header.*3 columns.*--columns"),
        ("Title\ntime (s);signal\n1;2\n", r"no column 'y': row 2 names 'time \(s\)', 'signal'.*backticks"),
        ("x,y\n", "no rows"),
        ("x,y\n1,\n2,\n", "every row has a missing value, in 'y'"),
        (" \n", "empty"),
        (CLEAN.encode("utf-16"), "Save it as UTF-8"),
        (CLEAN.encode("utf-16-le"), "not a text file"),
        ("x,y,µ\n".encode("latin-1"), "Save it as UTF-8"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_place(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize("separator", ",; \t")
@pytest.mark.parametrize("odd", ["", "|", "# remark", '7|NA|"a\n1|2|b"', "NA|7|c"])
def test_odd_lines_among_thousands_of_plain_ones(read, separator, odd):
    lines = ["x|y|z", *(odd if k in (1027, 4500) else f"{k}|{k}.5|z" for k in range(1, 6000))]
    content = "\n".join(lines).replace("|", separator)
    data = read(content)
    kept = [k for k in range(1, 6000) if k not in (1027, 4500)]
    assert data.problem.y.floats.tolist() == [k + 0.5 for k in kept]
    lines = content.split("\n")
    assert [int(lines[row - 1].split(separator)[0]) for row in data.rows] == kept
    assert len(data.skipped) == 2 * ("NA" in odd)


def test_two_ragged_rows_do_not_cancel(read):
    with pytest.raises(InputError, match="row 2002, column 3"):
        read("x,y\n" + "1,2\n" * 2000 + "1,2,3\n4\n")


def test_any_text_is_read_or_refused(read):
    pieces = st.sampled_from([*'xyXY,,;\t  \n\n\r"#|:\0.-e', "1", "2.5", "1,234", "NA"])

    @settings(max_examples=300)
    @given(st.sampled_from(["", "x,y\n", "x y\n1 2\n", "y;x\n"]), st.lists(pieces, max_size=25))
    def attempt(header, body):
        with suppress(InputError):
            data = read(header + "".join(body))
            assert data.problem.rows == len(data.rows) > 0

    attempt()


def test_the_nist_files_read_as_they_are(data_folder):
    data = read_regression(data_folder / "nist" / "Nelson.dat", "log(y) ~ b1 - b2*x1*exp(-b3*x2)")
    assert (data.problem.rows, data.problem.model.inputs) == (128, ("x1", "x2"))
