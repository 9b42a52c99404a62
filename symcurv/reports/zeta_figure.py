"""The Hessian's lowest eigenvalues along lines of overlapping units, after Mizutani and Dreyfus's Fig. 1."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from symcurv.errors import InputError, quoted
from symcurv.reports import plots
from symcurv.theory.landscape_report import Singularities, Singularity
from symcurv.theory.zeta_line import LARGEST_DENSE

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_PANELS, COLUMNS = 6, 3
FARTHEST = 10  # the axis grows to show a pair's present ζ, up to this


def drawn(report: Singularities, units: Iterable[Singularity] | None, path: str | Path | None) -> Figure:
    """By default the singular units, pairs first; or if there are none, the steepest splits."""
    if path is not None:
        plots.format_of(Path(path))
    if units is None:
        distinct: dict[tuple[int, int], Singularity] = {}  # a unit's repeats tend to have one picture
        for one in sorted(report, key=lambda one: -len(one.nodes)):
            distinct.setdefault((one.layer, one.nodes[0]), one)
        chosen = [*distinct.values()][:MOST_PANELS] or [*report.splits[:COLUMNS]]
    else:
        chosen = list(units) if isinstance(units, Iterable) else []
        if not chosen or not all(isinstance(one, Singularity) for one in chosen):
            raise InputError(f"units must list entries of the report, or of its splits; got {quoted(units)}")
    rows = -(-len(chosen) // COLUMNS)
    with plots.default_style():
        canvas, panels = plots.figure(rows, -(-len(chosen) // rows))
        for axes, one in zip(panels, chosen, strict=False):
            _draw_line(axes, one, report.resolution)
        for axes in panels[len(chosen) :]:
            axes.remove()
        fullest = max(panels, key=lambda axes: len(axes.get_legend_handles_labels()[1]))
        plots.legend(canvas, fullest, 2 if len(chosen) == 1 else 5)
        if path is not None:
            plots.save(canvas, Path(path))
    return canvas


def _draw_line(axes: Axes, one: Singularity, resolution: float) -> None:
    is_small = len(one.problem.parameters) <= LARGEST_DENSE
    share = 0.5 if one.share is None else np.clip(one.share, -FARTHEST, FARTHEST)
    low, high = min(-1, np.floor(share)), max(2, np.ceil(share))
    zetas = np.union1d(np.linspace(low, high, 121 if is_small else 13), [0, 1])
    lowest, *others = one.spectrum(zetas, 8 if is_small else 3).T
    parting = np.array([one.line.parting(zeta)[0] for zeta in zetas])

    axes.plot(zetas, lowest, color=plots.BLUE, linewidth=2.2, label="lowest eigenvalue", zorder=3)
    axes.plot(zetas, np.transpose(others), color=plots.SKY, linewidth=1)[0].set_label("next eigenvalues")
    axes.plot(zetas, parting, "--", color=plots.VERMILION, label="parting the copies", zorder=4)
    axes.fill_between(zetas, lowest.clip(max=0), color=plots.BLUE, alpha=0.12, linewidth=0)
    if one.share is not None:
        axes.axvline(one.share, color=plots.GREY, linestyle=":", label="ζ now")
    # The scale is that of the negative curvature, if there is any: the rest may be far larger.
    depth = -np.nanmin([lowest, parting])
    if depth > resolution:
        axes.set_ylim(-1.1 * depth, 1.1 * depth)
    title = one.name if one.line.is_pair else f"{one.name}, split in two"
    axes.set(title=title, xlabel="ζ", ylabel="curvature", xlim=(low, high))
