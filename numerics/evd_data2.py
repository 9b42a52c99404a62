"""Artificial data 2: recover y = 5 + 10 x1^22 x2^23 x3^24 from 200 points.

The paper computes each step length "repeatedly". Read as several Taylor steps a direction, that changes the
counts, so EVD3 is also run with five. Only the plain reading, one step, is judged.
"""

from dataclasses import replace

from symcurv.numerics import _shapes as shapes
from symcurv.numerics import run_alone
from symcurv.numerics._recovery import BASELINES, EVD, Protocol, Study, study, summary
from symcurv.numerics._runs import SEEDS, Variant
from symcurv.reports.experiments import Finding, Result, Settings, agreement, experiment
from symcurv.theory import examples

TABLE_I = dict(zip(EVD, [37, 49, 0, 80, 57, 69], strict=True)) | dict.fromkeys(BASELINES, 0)
REPEATED = [Variant("evd3", order, taylor_steps=5) for order in (2, 3)]
FIG_6 = [
    shapes.STEADY_LARGEST,
    shapes.DOWN_UP_DOWN,
    shapes.STEADY_SMALLEST,
    shapes.STAYS_AROUND_1E16,
    shapes.LATE_RISE_AS_ERROR_FALLS,
]


def totals(counts: dict[Variant, int], field: str) -> dict[object, int]:
    """EVD's successes, summed over the variants that share a method, or an order."""
    keys = dict.fromkeys(getattr(variant, field) for variant in EVD)
    return {key: sum(counts[v] for v in EVD if getattr(v, field) == key) for key in keys}


def comparison(runs: Study, field: str, winner: object, quantity: str, paper: str) -> Finding:
    sums = totals({variant: runs.pooled(variant).successes for variant in EVD}, field)
    rival = max(count for key, count in sums.items() if key != winner)
    return Finding(
        f"successes in all: {quantity}",
        paper,
        f"{', '.join(map(str, sums.values()))} of {runs.pooled(EVD[0]).runs * len(EVD) // len(sums)}",
        agreement(sums[winner] > 1.1 * rival, partly=sums[winner] > rival),
        "Reproduced if the paper's winner leads by more than 10%; partly if it leads by less.",
    )


@experiment("evd-data2", source="Satoh & Nakano, Sec. IV-B, Figs. 5 and 6, Table I")
def evd_data2(settings: Settings) -> Result:
    """Twelve methods on a product unit with high powers."""
    traced = Variant("evd3", 3)
    protocol = Protocol.of(settings, in_depth={traced: SEEDS})
    runs = study(settings, examples.data_2, [*TABLE_I, *REPEATED], traced, protocol)
    result = summary(settings, runs, TABLE_I, FIG_6, figures=(5, 6))
    method = f"{result.method} The variants with 5 Taylor steps a direction are shown but not judged."
    comparisons = [
        comparison(runs, "method", "evd3", "EVD1, EVD2, EVD3", 'EVD3 "best as a whole"'),
        comparison(runs, "order", 3, "2nd, 3rd order", 'the third "worked better"'),
    ]
    return replace(result, method=method, findings=[*result.findings, *comparisons])


if __name__ == "__main__":
    run_alone(__file__)
