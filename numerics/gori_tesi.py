"""Gori and Tesi's two problems: can negative curvature find the way down that steepest descent misses?

The paper picks its direction Δθ by eye, says that it uses the Hessian's eigen-directions, and recommends
trust regions. All three are tried from θ init.
"""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import symcurv as sc
from symcurv.numerics import _gori_tesi_ranks as ranks
from symcurv.numerics import run_alone
from symcurv.numerics._runs import PAPER_SWEEPS, Floats
from symcurv.reports import plots
from symcurv.reports.experiments import (
    Finding,
    Plot,
    Result,
    ResultTable,
    Settings,
    agreement,
    everywhere,
    experiment,
    unjudged,
)
from symcurv.theory import examples

START = np.array(examples.GORI_TESI_START, dtype=float)
SOLUTION = np.array(examples.GORI_TESI_SOLUTION, dtype=float)
STEP = SOLUTION - START
ETA = np.linspace(0, 1, 101)
TRUST = ("trust-exact", "trust-dogleg", "trust-lanczos", "trust-eigen")
TRUST_SWEEPS = 500
SOLVED = 1e-4  # every output is then within 0.015 of its target


@dataclass(frozen=True)
class Exit:
    """A line search from θ init, and `trust-exact` from where it ends."""

    curvature: float  # this and the slope are per unit of length
    slope: float
    line: Floats  # E at each η
    after: sc.Fit


@dataclass(frozen=True)
class Attempts:
    problem: sc.Problem
    descents: dict[str, sc.Fit]  # from θ init
    exits: dict[str, Exit]  # along Δθ, then along each eigenvector of negative curvature


def descend(problem: sc.Problem, start: Floats, method: str) -> sc.Fit:
    return sc.fit(
        problem, start, method, restarts=0, max_sweeps=TRUST_SWEEPS if method in TRUST else PAPER_SWEEPS
    )


def leave_along(problem: sc.Problem, unit: Floats) -> Exit:
    """The best of the points as far as Δθ reaches."""
    points = START + ETA[:, None] * np.linalg.norm(STEP) * unit
    line = np.array(list(map(problem.loss, points)))
    after = descend(problem, points[line.argmin()], "trust-exact")
    return Exit(unit @ problem.hvp(START, unit), unit @ problem.gradient(START), line, after)


def attempt(rows: int) -> Attempts:
    problem = examples.gori_tesi(rows)
    values, vectors = np.linalg.eigh(problem.hessian(START))
    directions = {"Δθ": STEP / np.linalg.norm(STEP)}
    for k in np.flatnonzero(values < -1e-12):  # three data leave two zeros, which rounding can make negative
        directions[f"eigenvector {k + 1}"] = vectors[:, k] * np.copysign(
            1, -problem.gradient(START) @ vectors[:, k]
        )
    descents = {method: descend(problem, START, method) for method in ("bp", *TRUST)}
    return Attempts(
        problem, descents, {name: leave_along(problem, unit) for name, unit in directions.items()}
    )


def draw_lines(axes: Axes, problem: sc.Problem, stall: Floats) -> None:
    for theta, style, colour, label in (
        (START, "-", plots.BLUE, "θ init"),
        (SOLUTION, ":", plots.GREEN, "θ sol"),
        (stall, "--", plots.VERMILION, "after steepest descent"),
    ):
        for node, (threshold, *weights) in enumerate(theta[3:].reshape(2, 3)):
            foot = -threshold * np.array(weights) / np.dot(weights, weights)
            ahead = foot[0] - weights[1], foot[1] + weights[0]
            axes.axline(tuple(foot), ahead, linestyle=style, color=colour, label=None if node else label)
    x, on = problem.x.floats, problem.y.floats > 0.5
    axes.plot(*x[on].T, "ko", fillstyle="none", markersize=9, label="ON")
    axes.plot(*x[~on].T, "kx", markersize=9, label="off")
    axes.set(title=f"{problem.rows} data", xlabel="x1", ylabel="x2", xlim=(-0.5, 1.5), ylim=(-0.5, 1.5))
    axes.set_aspect("equal")


def draw_errors(attempts: list[Attempts]) -> Figure:
    figure, panels = plots.figure(len(attempts), 2)
    for tried, segment, descent in zip(attempts, panels[::2], panels[1::2], strict=True):
        rows, way = tried.problem.rows, tried.exits["Δθ"]
        segment.plot(ETA, way.line, color=plots.BLACK)
        for method, fit in tried.descents.items():
            descent.plot(np.arange(fit.sweeps + 1) + 1, fit.trace.loss, "o-", markevery=[-1], label=method)
        after = way.after.trace.loss
        descent.plot(np.arange(len(after)) + 1, after, "k--", label="trust-exact from θ sol")
        for axes in (segment, descent):
            axes.axhline(1 / 3, color=plots.GREY, linestyle=":", label="(ON − off)²/3")
            axes.set(ylabel="E", ylim=(-0.02, 0.65))
        segment.set(title=f"{rows} data: from θ init straight to θ sol", xlabel="η")
        descent.set(title=f"{rows} data: descents from θ init", xlabel="sweep + 1", xscale="log")
    plots.legend(figure, panels[1])
    return figure


def findings(tried: Attempts) -> list[Finding]:
    name, way, stall = f"{tried.problem.rows} data", tried.exits["Δθ"], tried.descents["bp"]
    falls = np.diff(way.line) < 0
    # Both nodes start with equal weights on x1 and x2, which makes their lines parallel to x1 + x2 = 0.
    nodes = stall.theta[3:].reshape(2, 3)
    turn = np.degrees(np.abs((np.arctan2(nodes[:, 2], nodes[:, 1]) + np.pi / 4) % np.pi - np.pi / 2)).max()
    outputs, on = tried.problem.model(tried.problem.x.floats, SOLUTION), tried.problem.y.floats > 0.5
    trusted = [tried.descents[method].loss for method in TRUST]
    solved = sum(loss < SOLVED for loss in trusted)
    stalls = ", ".join(sorted({f"{loss:.4f}" for loss in trusted if loss >= SOLVED}))
    eigen = [each.after.loss < SOLVED for key, each in tried.exits.items() if key != "Δθ"]
    return [
        Finding(
            f"{name}: steepest descent turns the lines",
            "no",
            f"by {turn:.2g}°, ending at E = {stall.loss:.4f}",
            agreement(turn < 1 and stall.loss > 0.1),
            "Reproduced if neither line turns by 1° and E stays above 0.1.",
        ),
        everywhere(
            f"{name}: curvature along Δθ; E along the segment",
            "negative; falls throughout",
            f"{way.curvature * STEP @ STEP:.4f}; falls on {falls.sum()} of {len(falls)} steps, from "
            f"{way.line[0]:.3f} to {way.line[-1]:.3f}",
            way.curvature < 0 and falls.all(),
        ),
        Finding(
            f"{name}: θ sol",
            '"a solution"',
            f"ON outputs ≥ {outputs[on].min():.4f}, off ≤ {outputs[~on].max():.4f}; trust-exact goes on to "
            f"E = {way.after.loss:.0e}",
            agreement(outputs[on].min() > outputs[~on].max()),
            "Reproduced if some threshold on the output, not necessarily 0.5, separates the classes.",
        ),
        Finding(
            f"{name}: negative-curvature trust regions from θ init",
            'negative curvature "encounters no plateau"',
            f"{solved} of {len(TRUST)} solve it" + (f"; they stall at E = {stalls}" if stalls else ""),
            agreement(solved == len(TRUST), partly=solved),
            "Reproduced if every method ends below E = 1e-4; partly if any does.",
        ),
        unjudged(
            f"{name}: eigenvectors of negative curvature that lead out",
            'uses "eigen-directions"',
            f"{sum(eigen)} of {len(eigen)}",
        ),
    ]


def tables(attempts: list[Attempts]) -> list[ResultTable]:
    descents = [
        [tried.problem.rows, method, f"{fit.loss:.4g}", f"{fit.sweeps:,}"]
        for tried in attempts
        for method, fit in tried.descents.items()
    ]
    exits = [
        [
            tried.problem.rows,
            name,
            *(f"{x:z.4f}" for x in (way.curvature, way.slope, way.line.min())),
            f"{way.after.loss:.4g}",
        ]
        for tried in attempts
        for name, way in tried.exits.items()
    ]
    headers = ["data", "direction", "curvature", "slope", "least E on the line", "E after trust-exact"]
    return [
        ResultTable("Runs from θ init", ["data", "method", "final E", "sweeps"], descents),
        ResultTable("One line search from θ init, along a unit direction", headers, exits),
    ]


@experiment("gori-tesi", source="Mizutani & Dreyfus, Sec. 3.3, Fig. 3")
def gori_tesi(settings: Settings) -> Result:
    """Two classification problems on which steepest descent stalls."""
    attempts = settings.map(attempt, [3, 5])
    lines, panels = plots.figure(1, 2, panel=(4.2, 4.4))
    for axes, tried in zip(panels, attempts, strict=True):
        draw_lines(axes, tried.problem, tried.descents["bp"].theta)
    plots.legend(lines, panels[0], columns=5)
    rank_findings, rank_table = ranks.near_the_stall()
    return Result(
        f"Targets are 0 and 1. Steepest descent has {PAPER_SWEEPS:,} sweeps. The paper names no method of "
        f"negative curvature here; the trust regions that it recommends get {TRUST_SWEEPS}. Three data have "
        "a gutter of local minima at E = 1/3 too, to which a smaller first radius can lead. A line search "
        f"goes at most as far as Δθ. θ* needs targets inside (0, 1): {ranks.OFF} and {ranks.ON}. It gets "
        f"{ranks.PERTURBATIONS} normal perturbations (seed {ranks.SEED}). Unless marked float64, ranks are "
        f"read at {ranks.DIGITS} digits, counting eigenvalues above {ranks.NEGLIGIBLE:g} of the largest.",
        [*(finding for tried in attempts for finding in findings(tried)), *rank_findings],
        [*tables(attempts), rank_table],
        [
            Plot("lines", "Fig. 3: where each hidden node's net input is zero.", lines),
            Plot(
                "descents",
                "E along the paper's straight way down, and along each descent to its end (the dot).",
                draw_errors(attempts),
            ),
        ],
        numbers={
            "eta": ETA,
            "loss along the segment": {tried.problem.rows: tried.exits["Δθ"].line for tried in attempts},
            "descents": {
                tried.problem.rows: {
                    m: {"theta": f.theta, "loss": f.trace.loss} for m, f in tried.descents.items()
                }
                for tried in attempts
            },
        },
    )


if __name__ == "__main__":
    run_alone(__file__)
