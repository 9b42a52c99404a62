"""The middle of a long file is read as floats. It gives what reading every cell would."""

import pickle
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symcurv import InputError
from symcurv.tables import bulk, columns, read_regression

LONG = "0.12345678901234567890123"
ODD_CELLS = [
    "",
    "NA",
    "1e999",
    "nan",
    "inf",
    "1,5",
    "1.2.3",
    "1e",
    "-",
    " 7 ",
    '"7"',
    "#7",
    "1_0",
    "0x1",
    "1d2",
]
ODD_CELLS += ["Total", "END", "2024-03-01", "1 200", "1.200", "900", LONG, "٣", "\f7"]


def outcome(path):
    try:
        data = read_regression(path, "y ~ a*x")
    except InputError as error:
        return str(error)
    numbers = [(n.floats.tolist(), n.texts()) for n in (data.problem.x, data.problem.y)]
    return numbers, data.rows.tolist(), data.skipped, data.notes


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    separator=st.sampled_from([",", ";", "\t", " ", "   ", ", "]),
    form=st.sampled_from(["{}", "{}.5", "{}.125"]),
    label=st.sampled_from([[], ["s"], ["4"]]),
    changes=st.lists(
        st.tuples(st.integers(0, 39), st.integers(0, 3), st.none() | st.sampled_from(ODD_CELLS)), max_size=3
    ),
)
def test_floats_in_bulk_change_nothing(tmp_path_factory, separator, form, label, changes):
    rows = [[*label, form.format(k + 1), form.format(k * k + 1)] for k in range(40)]
    for row, place, cell in changes:
        rows[row][place : place + 1] = [] if cell is None else [cell]
    path = tmp_path_factory.getbasetemp() / "long.csv"
    path.write_text("\n".join(map(separator.join, [["id"] * len(label) + ["x", "y"], *rows])), "utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(columns, "_BLOCK_LINES", 3)
        patch.setattr(columns, "_BULK_LINES", 5)
        quick = outcome(path)
        patch.setattr(bulk, "floats_of", lambda *_: None)
        assert quick == outcome(path)


def test_digits_are_read_only_when_they_are_needed(read):
    problem = read("x,y\n" + "".join(f"{k},{LONG}\n" for k in range(5000))).problem
    assert problem.loss([0]) == pytest.approx(2500 * float(LONG) ** 2) and "_source" not in vars(problem.y)
    assert problem.y.exact[3000] == Fraction(LONG) == pickle.loads(pickle.dumps(problem)).y.exact[3000]
