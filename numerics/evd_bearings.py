"""Ball bearings: fatigue life L50 from the load P, the number of balls Z and their diameter D.

The paper gives neither the number of hidden units nor the scaling. We take three units, one an input, and run
everything twice. Raw columns are what the paper's condition number suggests: 1e15 at a weight decay of 1e-5
needs a largest eigenvalue near 1e10. Standardised logarithms are the usual choice, since a bearing's life
is classically a power law in P, Z and D. Both are shown, and the paper is judged by the one that suits it.
"""

from dataclasses import asdict
from pathlib import Path

import numpy as np

import symcurv as sc
from symcurv.files import read_bytes
from symcurv.numerics import _runs as runs
from symcurv.numerics import _shapes as shapes
from symcurv.numerics import run_alone
from symcurv.numerics._pictures import condition_curves, learning_curves, spectral_history
from symcurv.numerics._recovery import BP, BPQ
from symcurv.numerics._runs import PAPER_STARTS, PAPER_SWEEPS, Floats, Run, Runs, Variant
from symcurv.reports.counts import Count
from symcurv.reports.experiments import Finding, Plot, Result, ResultTable, Settings, agreement, experiment

HIDDEN_UNITS = 3
WEIGHT_DECAY = "1e-5"
START_SEED = 1000
EVD3 = Variant("evd3", 3)
COLUMNS, P_Z_D_L50 = 11, [4, 5, 6, 8]
BATCH = 20  # starts in one task
FIG_8 = [shapes.STEADY_LARGEST, shapes.STEADY_SMALLEST, shapes.STAYS_ABOVE_1E15]
Found = dict[Variant, list[Run]]
PUBLISHED = (
    'The file is published with C. Caroni, "Modeling the Reliability of Ball Bearings", Journal of '
    "Statistics Education 10(3), 2002: jse.amstat.org/v10n3/datasets.caroni.html."
)


def read_bearings(path: Path) -> Floats:
    """The columns P, Z, D and L50."""
    refusal = f"{path} is not the ball-bearing data: "
    lines = [line for line in read_bytes(path).splitlines() if line.strip()]
    if len(lines) < 2:
        raise sc.InputError(f"{refusal}it has fewer than two rows")
    try:
        table = np.loadtxt(lines, comments=None)
    except ValueError as error:
        raise sc.InputError(f"{refusal}{error}") from None
    if table.shape[1:] != (COLUMNS,):
        raise sc.InputError(f"{refusal}it must have {COLUMNS} columns. {PUBLISHED}")
    columns = table[:, P_Z_D_L50]
    if not (np.isfinite(columns).all() and (columns > 0).all() and np.ptp(columns, axis=0).all()):
        raise sc.InputError(f"{refusal}P, Z, D and L50 must be positive and finite, and must vary")
    return columns


def network(columns: Floats) -> sc.Problem:
    model = sc.MLP([3, HIDDEN_UNITS, 1], activation="logistic")
    return sc.Problem(model, columns[:, :3], columns[:, 3], weight_decay=WEIGHT_DECAY)


def standardised(columns: Floats) -> Floats:
    return np.asarray((columns - columns.mean(axis=0)) / columns.std(axis=0))


def descend(
    settings: Settings, problems: dict[str, sc.Problem], starts: Floats, sweeps: int
) -> dict[str, Found]:
    found: dict[str, Found] = {scaling: {BP: [], BPQ: [], EVD3: []} for scaling in problems}
    keys = [
        (scaling, v, k) for scaling in found for v in found[scaling] for k in range(0, len(starts), BATCH)
    ]
    batches = [Runs(problems[s], starts[k : k + BATCH], v, sweeps, path=v == EVD3) for s, v, k in keys]
    for (scaling, variant, _), finished in zip(keys, runs.descend(settings, batches), strict=True):
        found[scaling][variant] += finished
    return found


def loss_table(found: dict[str, Found]) -> ResultTable:
    rows = [
        [
            scaling,
            str(variant),
            *(
                f"{loss:,.{0 if loss > 1e4 else 4}f}"
                for loss in np.quantile([run.loss for run in batch], np.arange(5) / 4)
            ),
            f"{np.median([run.sweeps for run in batch]):,.0f}",
        ]
        for scaling, by_variant in found.items()
        for variant, batch in by_variant.items()
    ]
    headers = ["columns", "method", "least", "25%", "median", "75%", "greatest", "median sweeps"]
    return ResultTable("Final E", headers, rows)


def better_solutions(
    found: dict[str, Found], better: Variant, worse: Variant, paper: str, needed: int
) -> Finding:
    counts = {
        scaling: Count.of(run.loss < 0.999 * runs.best(by[worse]).loss for run in by[better])
        for scaling, by in found.items()
    }
    most = max(count.successes for count in counts.values())
    return Finding(
        f"runs of {better} below the best of {worse}",
        paper,
        "; ".join(f"{scaling}: {count}" for scaling, count in counts.items()),
        agreement(most >= needed, partly=most),
        f"Reproduced if {needed} runs end 0.1% lower under some reading; partly if any does.",
    )


def better_as_a_whole(found: dict[str, Found]) -> Finding:
    medians = {
        scaling: (runs.median_loss(by[BPQ]), runs.median_loss(by[EVD3])) for scaling, by in found.items()
    }
    return Finding(
        "median final E of BPQ, EVD3",
        'EVD3 better "as a whole"',
        "; ".join(f"{scaling}: {bpq:.4g}, {evd:.4g}" for scaling, (bpq, evd) in medians.items()),
        agreement(any(bpq > 1.01 * evd for bpq, evd in medians.values())),
        "Reproduced if the first exceeds the second by 1% under some reading.",
    )


def figures(scaling: str, found: Found, spectra: list[shapes.Readings]) -> list[Plot]:
    where, best = f"on {scaling} columns", f"of {EVD3} on {scaling} columns"
    return [
        Plot(f"{scaling}-learning", f"Fig. 7: every run {where}.", learning_curves(found, log_loss=False)),
        Plot(f"{scaling}-spectra", f"Fig. 8: the best run {best}.", spectral_history(spectra[0])),
        Plot(
            f"{scaling}-conditions",
            f"The best runs {best}. The dotted line is 1e16.",
            condition_curves(spectra),
        ),
    ]


@experiment("evd-bearings", source="Satoh & Nakano, Sec. IV-C, Figs. 7 and 8", read_data=read_bearings)
def evd_bearings(settings: Settings) -> Result:
    """BP, BPQ and EVD3 on real data."""
    if settings.data is None:
        return Result(f"Skipped: it needs --data ballbearings.dat. {PUBLISHED}", skipped=True)
    columns = read_bearings(settings.data)
    problems = {"raw": network(columns), "scaled": network(standardised(np.log(columns)))}
    count, traced, sweeps = (PAPER_STARTS, 10, PAPER_SWEEPS) if settings.full else (4, 1, 500)
    starts = np.random.default_rng(START_SEED).uniform(-1, 1, (count, len(problems["raw"].parameters)))
    found = descend(settings, problems, starts, sweeps)

    lowest = {scaling: sorted(by[EVD3], key=lambda run: run.loss)[:traced] for scaling, by in found.items()}
    spectra = {s: [shapes.Readings.of(problems[s], run) for run in lowest[s]] for s in found}
    readings = shapes.by_reading(spectra["raw"], "raw ") | {"scaled": [run.true for run in spectra["scaled"]]}
    return Result(
        f"A logistic 3-{HIDDEN_UNITS}-1 network with weight decay {WEIGHT_DECAY} fits {len(columns)} rows "
        "(the paper says 200), both raw and scaled to standardised logarithms. Each method has "
        f"{count} starts (seed {START_SEED}) and at most {sweeps:,} sweeps. The spectrum is followed along "
        f"the {traced} of {EVD3}'s runs that end lowest.",
        [
            better_solutions(found, BPQ, BP, '"a few good-quality solutions"', needed=3),
            better_as_a_whole(found),
            better_solutions(found, EVD3, BPQ, '"many better solutions"', needed=10),
            *(feature.finding(readings) for feature in FIG_8),
        ],
        [loss_table(found)],
        [plot for scaling in found for plot in figures(scaling, found[scaling], spectra[scaling])],
        numbers={
            scaling: {
                "runs": {variant: runs.endings(batch) for variant, batch in by.items()},
                "curves": runs.curves(by),
                "spectra": list(map(asdict, spectra[scaling])),
            }
            for scaling, by in found.items()
        },
        shortened=not settings.full,
    )


if __name__ == "__main__":
    run_alone(__file__)
