"""Truncated CG beside the Lanczos and eigenvalue methods, near an overlap singularity.

Truncated CG follows the first negative curvature that it meets; the others seek the most useful. The paper
expects this to slow CG down but gives no experiment, so this one is ours. A 3-3-1 network is fitted to a
3-4-1 teacher, and a node is split where that makes the Hessian most indefinite.
"""

import numpy as np
from scipy.stats import binomtest

import symcurv as sc
from symcurv import theory
from symcurv.numerics import run_alone
from symcurv.numerics._runs import SEEDS, Floats
from symcurv.reports import plots
from symcurv.reports.experiments import Finding, Plot, Result, ResultTable, Settings, experiment, unjudged

METHODS = ("trust-cg", "trust-lanczos", "trust-eigen")
ROWS = 100
STARTS = 3  # on each seed
NUDGE = 1e-6
SWEEPS = 100
ESCAPED = 0.9  # of E at the singularity


def overlap(rng: np.random.Generator) -> tuple[sc.Problem, Floats]:
    x, teacher = rng.normal(size=(ROWS, 3)), sc.MLP([3, 4, 1], activation="tanh")
    y = sc.Problem(teacher, x, np.zeros(ROWS)).residuals(rng.normal(size=len(teacher.parameters)))
    small = sc.Problem(sc.MLP([3, 3, 1], activation="tanh"), x, y)
    theta = sc.fit(small, rng.uniform(-1, 1, len(small.parameters)), "lm", restarts=0, max_sweeps=300).theta
    # The split's curvatures are ζ(1 − ζ) times these eigenvalues, and ζ(1 − ζ) = ±1/4 at the two ζ below.
    curvatures = np.linalg.eigvalsh(theory.splitting_matrices(small, theta))
    node, axis = np.unravel_index(np.abs(curvatures).argmax(), curvatures.shape)
    zeta = 0.5 if curvatures[node, axis] < 0 else (1 + 2**0.5) / 2
    widened = theory.split(small, theta, int(node) + 1, zeta)
    return widened.problem, widened.theta


def trial(seed: int) -> dict[str, list[Floats]]:
    """Each method's errors from the same starts, relative to E at the singularity."""
    rng = np.random.default_rng(seed)
    problem, theta = overlap(rng)
    starts = theta + NUDGE * rng.normal(size=(STARTS, len(theta)))
    return {
        method: [
            fit.trace.loss / problem.loss(theta)
            for fit in sc.multistart(problem, starts, method=method, restarts=0, max_sweeps=SWEEPS)
        ]
        for method in METHODS
    }


def sweeps_to_escape(curve: Floats) -> int:
    return int(np.argmax(curve < ESCAPED)) if curve[-1] < ESCAPED else SWEEPS + 1


def slower(waits: dict[str, Floats], rival: str) -> Finding:
    """The starts on one seed share a problem, so the sign test counts seeds."""
    lead = np.median(waits["trust-cg"], axis=1) - np.median(waits[rival], axis=1)
    more, fewer = int(np.sum(lead > 0)), int(np.sum(lead < 0))
    chance = binomtest(more, more + fewer, alternative="greater").pvalue if more else 1.0
    return unjudged(
        f"truncated CG beside {rival}",
        'cites other work for "slowing down learning"',
        f"slower on {more} seeds, faster on {fewer} (one-sided sign test: p = {chance:.2g})",
    )


@experiment("krylov-overlap", source="Mizutani & Dreyfus, Sec. 4")
def krylov_overlap(settings: Settings) -> Result:
    """Krylov trust-region methods leaving an overlap singularity."""
    trials = settings.map(trial, SEEDS)
    waits = {m: np.array([list(map(sweeps_to_escape, t[m])) for t in trials], dtype=float) for m in METHODS}
    figure, panels = plots.figure(1, len(METHODS), panel=(3.7, 3.3), share_x=True)
    for axes, method, colour in zip(panels, METHODS, plots.PALETTE, strict=False):
        for curve in (curve for curves in trials for curve in curves[method]):
            axes.plot(curve, color=colour, linewidth=0.7, alpha=0.5)
        axes.axhline(ESCAPED, color=plots.GREY, linestyle=":")
        axes.set(title=method, xlabel="sweep", ylabel="E / E at the singularity", ylim=(-0.03, 1.05))
    rows = [
        [
            method,
            *(f"{wait:g}" if wait <= SWEEPS else f">{SWEEPS}" for wait in np.median(waits[method], axis=1)),
        ]
        for method in METHODS
    ]
    return Result(
        "The paper runs no such experiment. "
        f"On each of the seeds 0 to {SEEDS[-1]}, a tanh 3-3-1 network is fitted to {ROWS} outputs of a 3-4-1 "
        f"teacher, and a node is split. Each method has the same {STARTS} starts, about {NUDGE:g} from "
        "there.",
        [slower(waits, rival) for rival in METHODS[1:]],
        [
            ResultTable(
                f"Median sweeps until E falls by {1 - ESCAPED:.0%}, by seed",
                ["method", *map(str, SEEDS)],
                rows,
            )
        ],
        [Plot("escape", "Every run. One below the dotted line has left the plateau.", figure)],
        numbers={"relative loss by seed": trials},
    )


if __name__ == "__main__":
    run_alone(__file__)
