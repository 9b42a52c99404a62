"""The stationary points of two parameters, on the contours of E."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.errors import InputError
from symcurv.reports import plots

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from symcurv.branching import StationaryPoints

GRID, LEVELS = 200, 24
MARKS = {"minimum": ("o", plots.BLUE), "saddle": ("X", plots.VERMILION), "maximum": ("^", plots.GREEN)}


def plot(every: StationaryPoints, path: str | Path | None) -> Figure:
    if len(every.box) != 2:
        raise InputError(f"contours need two parameters, but the problem has {len(every.box)}")
    with plots.default_style():
        canvas = _draw(every)
        if path is not None:
            plots.save(canvas, Path(path))
    return canvas


def _draw(every: StationaryPoints) -> Figure:
    from matplotlib.collections import PolyCollection

    canvas, (axes,) = plots.figure(panel=(6.0, 5.4))
    grid = np.meshgrid(*(np.linspace(*ends, GRID) for ends in every.box.values()))
    losses = FLOAT64.run(every.problem.evaluator(FLOAT64).loss, np.stack(grid, -1).reshape(-1, 2))
    if len(finite := losses[np.isfinite(losses)]) and np.ptp(finite):
        # Quantiles spread the contours over the picture, whatever E's range; more of them lie low.
        levels = np.unique(np.quantile(finite, np.linspace(0.03, 0.99, LEVELS) ** 2))
        heights = np.ma.masked_invalid(losses.reshape(GRID, GRID))
        axes.contour(*grid, heights, levels, colors=plots.GREY, linewidths=0.6, linestyles="solid")
    if every.unresolved:
        ends = np.array([[*box.values()] for box in every.unresolved])
        corners = np.stack([ends[:, 0, [0, 1, 1, 0]], ends[:, 1, [0, 0, 1, 1]]], -1)
        axes.add_collection(
            PolyCollection([*corners], color=plots.ORANGE, label="unresolved", rasterized=True)
        )
    for kind, (marker, colour) in MARKS.items():
        if points := [found.point for found in every.points if found.verdict.endswith(kind)]:
            where = np.array(points, float).T
            axes.plot(*where, marker, color=colour, mec="white", ms=9, label=kind, clip_on=False, zorder=3)
    (across, width), (up, height) = every.box.items()
    axes.set(xlabel=plots.literal(across), ylabel=plots.literal(up), xlim=width, ylim=height)
    axes.grid(False)
    if every.points or every.unresolved:
        plots.legend(canvas, axes)
    return canvas
