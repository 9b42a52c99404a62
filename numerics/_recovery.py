"""Satoh and Nakano's protocol on artificial data: how often does each method recover the true weights?

The paper's 100 starts share one unpublished data set, and success varies much from one data set to the next.
So a variant's 100 judged runs are the first 10 starts on each of the data seeds 0 to 9.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from symcurv.numerics import _runs as runs
from symcurv.numerics._pictures import condition_curves, learning_curves, spectral_history
from symcurv.numerics._runs import PAPER_STARTS, PAPER_SWEEPS, SEEDS, Run, Runs, Variant
from symcurv.numerics._shapes import Feature, Readings, by_reading, eigenvalues
from symcurv.reports.counts import Count, compare_counts
from symcurv.reports.experiments import Finding, Plot, Result, ResultTable, Settings, agreement
from symcurv.theory.examples import Recovery

EVD = [Variant(method, order) for method in ("evd1", "evd2", "evd3") for order in (2, 3)]
BASELINES = [Variant(method, order) for method in ("bp", "cd", "bpq") for order in (2, 3)]
EVD3, BP, BPQ = Variant("evd3"), Variant("bp"), Variant("bpq")
SHOWN_SEED = 5  # the one drawn, and the only one in a shortened run


@dataclass(frozen=True)
class Protocol:
    seeds: Sequence[int]
    starts: int  # on each seed
    sweeps: int
    in_depth: Mapping[
        Variant, Sequence[int]
    ]  # the seeds on which a variant gets all of the paper's 100 starts

    @classmethod
    def of(cls, settings: Settings, in_depth: Mapping[Variant, Sequence[int]]) -> "Protocol":
        if settings.full:
            return cls(SEEDS, PAPER_STARTS // len(SEEDS), PAPER_SWEEPS, in_depth)
        return cls([SHOWN_SEED], 10, 2_000, {})

    def count(self, variant: Variant, seed: int) -> int:
        return PAPER_STARTS if seed in self.in_depth.get(variant, ()) else self.starts

    def __str__(self) -> str:
        seeds = f"each of the data seeds {self.seeds[0]} to {self.seeds[-1]}"
        where = seeds if len(self.seeds) > 1 else f"data seed {self.seeds[0]} alone"
        text = f"Each variant has {self.starts} starts on {where}, and at most {self.sweeps:,} sweeps."
        if self.in_depth:
            text += f" Some have {PAPER_STARTS} starts on a seed; only the first {self.starts} are pooled."
        return text + " Success is every weight within 0.001 of the true one."


@dataclass(frozen=True)
class Study:
    protocol: Protocol
    traced: Variant  # the one whose spectrum the paper follows
    data: dict[int, Recovery]
    runs: dict[Variant, dict[int, list[Run]]]

    def successes(self, variant: Variant, seed: int, starts: int) -> int:
        return sum(self.data[seed].succeeded(run.theta) for run in self.runs[variant][seed][:starts])

    def pool(self, variant: Variant) -> list[tuple[int, Run]]:
        """The same number of runs from every seed, so that none weighs more."""
        return [
            (seed, run) for seed, batch in self.runs[variant].items() for run in batch[: self.protocol.starts]
        ]

    def pooled(self, variant: Variant) -> Count:
        return Count.of(self.data[seed].succeeded(run.theta) for seed, run in self.pool(variant))

    def median_loss(self, variant: Variant) -> float:
        return runs.median_loss([run for _, run in self.pool(variant)])


def study(
    settings: Settings,
    make_data: Callable[[int], Recovery],
    variants: Sequence[Variant],
    traced: Variant,
    protocol: Protocol,
) -> Study:
    data = {seed: make_data(seed) for seed in SEEDS}
    keys = [(variant, seed) for variant in variants for seed in protocol.seeds]
    batches = [
        Runs(data[seed].problem, data[seed].starts(protocol.count(v, seed)), v, protocol.sweeps, v == traced)
        for v, seed in keys
    ]
    found: dict[Variant, dict[int, list[Run]]] = defaultdict(dict)
    for (variant, seed), batch in zip(keys, runs.descend(settings, batches), strict=True):
        found[variant][seed] = batch
    return Study(protocol, traced, data, dict(found))


def success_tables(study: Study) -> list[ResultTable]:
    seeds, starts, in_depth = study.protocol.seeds, study.protocol.starts, study.protocol.in_depth
    headers = ["method", *(str(seed) if len(seeds) > 1 else f"seed {seed}" for seed in seeds)]
    pooled = [
        [
            str(variant),
            *(study.successes(variant, seed, starts) for seed in seeds),
            f"{np.median([run.sweeps for _, run in study.pool(variant)]):,.0f}",
            f"{study.median_loss(variant):.1e}",
        ]
        for variant in study.runs
    ]
    deep = [
        [str(variant), *(study.successes(variant, s, PAPER_STARTS) if s in chosen else "" for s in seeds)]
        for variant, chosen in in_depth.items()
    ]
    tables = [
        ResultTable(
            f"Successes of {starts} starts, by data seed", [*headers, "median sweeps", "median E"], pooled
        ),
        ResultTable(f"Successes of {PAPER_STARTS} starts, by data seed", headers, deep),
    ]
    return [table for table in tables if table.rows]


def final_conditions(study: Study) -> tuple[Finding, ResultTable]:
    """A seed that was not run is shown at its true weights, and left out of the finding."""
    rows, conditions = [], []
    for seed, recovery in study.data.items():
        batch = study.runs[study.traced].get(seed)
        theta = runs.best(batch).theta if batch else recovery.truth
        point = f"final, {'success' if recovery.succeeded(theta) else 'failure'}" if batch else "true weights"
        readings = eigenvalues(recovery.problem, theta)
        both = [np.abs(values).max() / np.abs(values).min() for values in readings]
        conditions += [both] if batch else []
        rows.append([seed, point, *(f"{value:.2e}" for value in (*both, *map(min, readings)))])
    read, true = np.median(conditions, axis=0)
    finding = Finding(
        "final condition number, median over seeds",
        "around 1e16",
        f"{true:.1e} (float64 reads {read:.1e})",
        agreement(1e15 <= true <= 1e17, partly=1e15 <= read <= 1e17),
        "Reproduced if the true value is within a factor of 10 of the paper's; partly if only float64's is.",
    )
    headers = ["seed", "point", "condition, float64", "condition, true", "λmin, float64", "λmin, true"]
    title = f"The Hessian where the best run of {study.traced} ends, in float64 and at high precision"
    return finding, ResultTable(title, headers, rows)


def ranking_finding(bp: float, bpq: float, evd: float) -> Finding:
    return Finding(
        "median final E of BP, BPQ, EVD3",
        "BP stops in a first gutter, BPQ in a second, EVD3 in neither",
        f"{bp:.4g}, {bpq:.4g}, {evd:.4g}",
        agreement(bp > 1.01 * bpq and bpq > 1.01 * evd, partly=bp > 1.01 * evd),
        "Reproduced if each median exceeds the next by 1%; partly if only the first so exceeds the last.",
    )


def summary(
    settings: Settings,
    study: Study,
    paper: dict[Variant, int],
    shape: Sequence[Feature],
    figures: tuple[int, int],
) -> Result:
    """What both data sets report. `shape` is what the paper sees in the spectrum of one run."""
    traced = study.traced
    spectra = {
        seed: Readings.of(study.data[seed].problem, runs.best(batch))
        for seed, batch in study.runs[traced].items()
    }
    every_seed = list(spectra.values())
    drawn = {variant: study.runs[variant][SHOWN_SEED] for variant in (BP, BPQ, traced)}
    final_condition, conditions = final_conditions(study)
    lowest = f"the run of {traced} that ends lowest"
    return Result(
        f"{study.protocol} The spectrum is followed along {lowest} on each seed.",
        [
            *(
                compare_counts(f"{v} successes", Count(n, PAPER_STARTS), study.pooled(v))
                for v, n in paper.items()
            ),
            ranking_finding(*map(study.median_loss, drawn)),
            final_condition,
            *(feature.finding(by_reading(every_seed)) for feature in shape),
        ],
        [*success_tables(study), conditions],
        [
            Plot(
                "learning", f"Fig. {figures[0]}: every run on data seed {SHOWN_SEED}.", learning_curves(drawn)
            ),
            Plot(
                "spectra",
                f"Fig. {figures[1]}: {lowest} on data seed {SHOWN_SEED}.",
                spectral_history(spectra[SHOWN_SEED]),
            ),
            Plot(
                "conditions", "That run on every seed. The dotted line is 1e16.", condition_curves(every_seed)
            ),
        ],
        numbers={
            "runs": {
                v: {seed: runs.endings(batch) for seed, batch in by.items()} for v, by in study.runs.items()
            },
            "curves": runs.curves(drawn),
            "spectra": {seed: asdict(readings) for seed, readings in spectra.items()},
        },
        formulas={"The model": study.data[SHOWN_SEED].problem.model.expression},
        shortened=not settings.full,
    )
