"""Drawings that several experiments share."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import symcurv as sc
from symcurv.arithmetic import FLOAT64
from symcurv.numerics._runs import Floats, Run, Variant
from symcurv.numerics._shapes import Readings, by_reading
from symcurv.reports import plots


def loss_grid(problem: sc.Problem, across: Floats, up: Floats) -> Floats:
    """E over a grid of a problem's two parameters."""
    with FLOAT64.working():
        return np.asarray(problem.evaluator(FLOAT64).loss(np.stack(np.meshgrid(across, up), axis=-1)))


def draw_contours(axes: Axes, across: Floats, up: Floats, grid: Floats) -> None:
    """Levels at even quantiles, so that a flat floor gets as many lines as a steep wall."""
    levels = np.unique(np.quantile(grid, np.linspace(0, 1, 17)))
    greys = [
        str(level) for level in np.linspace(0.55, 0.98, len(levels) - 1)
    ]  # the palette stands out on them
    colours = axes.contourf(across, up, grid, levels, colors=greys)
    axes.figure.colorbar(colours, ax=axes, format="%.3g").ax.set_title("E")
    axes.grid(False)


def learning_curves(runs: dict[Variant, list[Run]], log_loss: bool = True) -> Figure:
    """A panel for each method, with one line a run."""
    columns = min(len(runs), 3)
    figure, panels = plots.figure(len(runs) // columns, columns, panel=(3.7, 3.3))
    for axes, (variant, batch), colour in zip(panels, runs.items(), cycle(plots.PALETTE)):
        for run in batch:
            axes.plot(run.curve_sweeps + 1, run.curve_loss, color=colour, linewidth=0.7, alpha=0.5)
        axes.set(title=f"{variant}, {len(batch)} starts", xlabel="sweep + 1", ylabel="E")
        axes.set(xscale="log", yscale="log" if log_loss else "linear")
    for axes in panels[1:]:
        axes.sharex(panels[0])
        axes.sharey(panels[0])
    panels[0].autoscale()
    return figure


def spectral_history(readings: Readings) -> Figure:
    figure, (loss, sizes, condition) = plots.figure(1, 3, panel=(3.7, 3.5), share_x=True)
    true, read, sweeps = readings.true, readings.float64, readings.true.sweeps + 1
    loss.plot(sweeps, true.loss)
    loss.set(title="Training error", ylabel="E")
    sizes.plot(sweeps, true.largest, color=plots.GREEN, label="largest |λ|")
    sizes.plot(sweeps, true.smallest, color=plots.BLUE, label="smallest |λ| and condition: true")
    sizes.plot(sweeps, read.smallest, ".", color=plots.VERMILION, markersize=3, label="as float64 reads them")
    sizes.set(title="Eigenvalues", ylabel="|λ|")
    condition.plot(sweeps, true.condition, color=plots.BLUE)
    condition.plot(sweeps, read.condition, ".", color=plots.VERMILION, markersize=3)
    condition.set(title="Condition number", ylabel="max |λ| / min |λ|")
    for axes in (loss, sizes, condition):
        axes.axvspan(1, true.sweeps[-1] / 4 + 1, color="0.95", zorder=0, label="early stage")
        axes.set(xlabel="sweep + 1", xscale="log", yscale="log")
    plots.legend(figure, sizes)
    return figure


def condition_curves(runs: Sequence[Readings]) -> Figure:
    """Each run against the share of its sweeps, so that runs of different lengths show their shapes."""
    figure, panels = plots.figure(1, 2)
    for axes, (name, curves) in zip(panels, by_reading(runs).items(), strict=True):
        for curve in curves:
            axes.plot(
                curve.sweeps / max(curve.sweeps[-1], 1), curve.condition, color=plots.BLUE, linewidth=0.8
            )
        axes.axhline(1e16, color=plots.GREY, linestyle=":")
        axes.set(title=f"Condition number, {name}", xlabel="share of the run's sweeps", yscale="log")
        axes.set(ylabel="max |λ| / min |λ|")
    panels[0].sharey(panels[1])
    return figure
