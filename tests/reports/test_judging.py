"""The rules can say no, and a shortened run says nothing."""

import pytest

from symcurv.reports.counts import Count, compare_counts
from symcurv.reports.experiments import Agreement, Result, Settings, everywhere, experiment, printed, unjudged

YES, PARTLY, NO = Agreement.REPRODUCED, Agreement.PARTLY, Agreement.NOT_REPRODUCED


def test_the_interval_at_none_is_wilsons():
    z = 1.959963984540054
    assert Count(0, 100).interval == pytest.approx((0, z**2 / (100 + z**2)))
    assert Count(0, 100).with_interval() == "0/100 [0–4%]"


@pytest.mark.parametrize(
    ("paper", "ours", "outcome"),
    [
        (100, 95, YES),
        (100, 85, PARTLY),
        (100, 75, PARTLY),
        (100, 74, NO),
        (0, 0, YES),
        (0, 39, NO),
        (37, 23, YES),
    ],
)
def test_counts(paper, ours, outcome):
    assert compare_counts("successes", Count(paper, 100), Count(ours, 100)).agreement == outcome


@pytest.mark.parametrize(
    ("ours", "outcome"), [([1.01849, -0.23069], YES), ([1.01844, -0.23069], PARTLY), ([1, float("nan")], NO)]
)
def test_printed_decimals(ours, outcome):
    assert printed("values", ["1.0185", "-0.2307"], ours).agreement == outcome


@pytest.mark.parametrize(
    ("holds", "outcome"), [([1, 1], YES), ([1, 0], PARTLY), ([0, 0], NO), ([], Agreement.NOT_JUDGED)]
)
def test_an_experiment_reproduces_only_if_every_finding_does(holds, outcome):
    assert Result("", [everywhere("", "", "", flag) for flag in holds]).agreement == outcome


def test_a_shortened_run_is_evidence_neither_way():
    findings = [everywhere("", "", "", holds) for holds in (True, False)]
    result = experiment("short", source="")(lambda _: Result("", findings, shortened=True)).run(Settings())
    assert {result.agreement, *(finding.agreement for finding in result.findings)} == {Agreement.NOT_JUDGED}


def test_what_the_paper_did_not_run_counts_neither_way():
    ours = unjudged("", "", "")
    assert Result("", [ours]).agreement == Agreement.NOT_IN_PAPER
    assert [Result("", [ours, everywhere("", "", "", holds)]).agreement for holds in (1, 0)] == [YES, NO]
