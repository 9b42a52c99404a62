"""XOR from small starts: steepest descent lingers near the singular origin; negative curvature leaves it."""

import numpy as np

import symcurv as sc
from symcurv.numerics import _runs as runs
from symcurv.numerics import run_alone
from symcurv.numerics._pictures import learning_curves
from symcurv.numerics._runs import PAPER_STARTS, PAPER_SWEEPS, Run, Runs, Variant
from symcurv.reports.counts import Count
from symcurv.reports.experiments import Finding, Plot, Result, ResultTable, Settings, agreement, experiment
from symcurv.theory import examples

SEED = 1000
START_RANGE = 0.1
SOLVED = 1e-4  # every output is then within 0.015 of its target
PLATEAU_BAND = 0.01
TRUST_SWEEPS = 500
BP = Variant("bp")
TRUST = [Variant(f"trust-{kind}") for kind in ("exact", "dogleg", "cg", "lanczos", "eigen")]


def plateau_sweeps(fit: sc.Fit, level: float) -> int:
    """The sweeps that end before E has left the plateau."""
    return int(np.sum(fit.trace.loss[1:] > (1 - PLATEAU_BAND) * level))


def descend(batch: Runs) -> tuple[list[Run], list[int]]:
    fits, level = batch.fits(), batch.problem.loss(np.zeros(9))
    return list(map(Run.of, fits)), [plateau_sweeps(fit, level) for fit in fits]


def always_solves(variant: Variant, solved: Count) -> Finding:
    outcome = agreement(solved.successes == solved.runs, partly=10 * solved.successes >= 9 * solved.runs)
    rule = "Reproduced if every start is solved; partly if nine in ten are."
    return Finding(f"{variant} solves XOR", '"always"', solved.with_interval(), outcome, rule)


@experiment("xor-plateau", source="Mizutani & Dreyfus, Sec. 3.1")
def xor_plateau(settings: Settings) -> Result:
    """Steepest descent beside the negative-curvature methods on XOR."""
    problem = examples.xor()
    starts = np.random.default_rng(SEED).uniform(-START_RANGE, START_RANGE, (PAPER_STARTS, 9))
    batches = [Runs(problem, starts, v, PAPER_SWEEPS if v == BP else TRUST_SWEEPS) for v in (BP, *TRUST)]
    answers = dict(zip((BP, *TRUST), settings.map(descend, batches), strict=True))
    found = {variant: batch for variant, (batch, _) in answers.items()}
    waits = {variant: float(np.median(sweeps)) for variant, (_, sweeps) in answers.items()}
    solved = {variant: Count.of(run.loss < SOLVED for run in batch) for variant, batch in found.items()}

    # The paper expects less of truncated CG, so its count is shown but not judged.
    slowest = max(waits[variant] for variant in TRUST)
    plateau = Finding(
        "median sweeps on the plateau: steepest descent, slowest trust region",
        '"a long plateau", "no plateau"',
        f"{waits[BP]:g}, {slowest:g}",
        agreement(waits[BP] >= 10 * slowest, partly=waits[BP] > slowest),
        "Reproduced if steepest descent takes ten times as many sweeps; partly if it takes more.",
    )
    rows = [
        [str(v), solved[v].with_interval(), f"{waits[v]:g}", f"{np.median([run.sweeps for run in batch]):g}"]
        for v, batch in found.items()
    ]
    return Result(
        f"Targets are 0.1 and 0.9, with {PAPER_STARTS} starts uniform in ±{START_RANGE} (seed {SEED}). "
        f"Steepest descent (BP) has {PAPER_SWEEPS:,} sweeps and the others {TRUST_SWEEPS}. Solved means E < "
        f"{SOLVED:g}; the plateau ends {PLATEAU_BAND:.0%} below E at the origin. The paper gives no counts "
        "and names no method; it suggests trust regions.",
        [
            *(always_solves(v, solved[v]) for v in TRUST if v.method != "trust-cg"),
            plateau,
        ],
        [ResultTable("Methods", ["method", "solved", "median sweeps on the plateau", "median sweeps"], rows)],
        [
            Plot(
                "learning",
                "The plateau is at E = 0.32, the error at the origin.",
                learning_curves(found, log_loss=False),
            )
        ],
        numbers={
            "runs": {v: runs.endings(batch) for v, batch in found.items()},
            "curves": runs.curves(found),
        },
    )


if __name__ == "__main__":
    run_alone(__file__)
