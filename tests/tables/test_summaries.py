"""A total or a mean is never fitted as a measurement, and a measurement is never dropped for one."""

import pytest

from symcurv import InputError

HEADER = "sample,x,y\n"
BODY = "A,1,2.5\nB,2,4\nC,3,6.5\nD,4,7\n"


@pytest.mark.parametrize(
    "ending",
    [
        "Total,10,20",
        "TOTAL:,,20",
        ",Total,20",
        '"Grand total",10,20',
        "Summe,10,20",
        "合计,10,20",
        "\nMean (n=4),2.5,5",
        "Average,2.5,5\nSt. dev.,1.3,2.1\nMax,4,7",
        "Min,1,2.5\nSum,10,20",
    ],
)
@pytest.mark.parametrize("copies", [1, 600])
def test_summaries_at_the_end_are_passed_over(read, ending, copies):
    data = read(HEADER + BODY * copies + ending + "\n")
    assert (data.problem.rows, data.skipped) == (4 * copies, ())
    assert "as a summary" in data.notes[0]


def test_the_label_may_be_in_any_column(read):
    data = read("x y remark\n1 2 ok\n2 3 ok\n3 5 total\n")
    assert (data.rows.tolist(), data.notes) == ([2, 3], ("Passed over row 4 as a summary.",))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("Total,10,20\n" + BODY, "row 2 is labelled 'Total'"),
        ((BODY + "Subtotal,10,20\n") * 2, "row 6 is labelled 'Subtotal'"),
        (BODY * 300 + "Mean,2.5,5\n" + BODY * 300, "row 1202 is labelled 'Mean'"),
        (BODY + ",10,20\n", "row 6 holds the sum"),
        (BODY + "Yhteensä,10,20.001\n", "row 6 holds the sum"),
    ],
    ids=["first", "subtotals", "among many", "no label", "unknown label"],
)
def test_other_summaries_are_refused(read, body, cause):
    with pytest.raises(InputError, match=cause):
        read(HEADER + body)


@pytest.mark.parametrize(
    "body",
    [
        BODY + "Max,5,9\nSD,6,11\n",
        BODY + "Total protein,5,9\nsummer,6,11\n",
        "free,1,2\ntotal,1,3\nfree,2,4\ntotal,2,5\n",
        "A,0,0\nB,1,2\nC,2,4\nD,3,6\n",
        BODY + "E,10,19\n",
    ],
)
def test_measurements_that_resemble_summaries_are_kept(read, body):
    data = read(HEADER + body)
    assert (data.problem.rows, data.notes) == (body.count("\n"), ())


def test_a_subtotal_with_a_missing_value_is_skipped_like_any_such_row(read):
    assert read(HEADER + BODY + "Subtotal,,20\n" + BODY).skipped == (6,)
