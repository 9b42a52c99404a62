"""Figures as plain Matplotlib objects: no pyplot, so no backend is chosen and no setting is changed."""

from __future__ import annotations

import io
import warnings
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from symcurv.errors import InputError
from symcurv.files import write_whole

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which readers with the common kinds of colour blindness can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, BLACK = PALETTE
GREY = "#777777"
FORMATS = ("png", "svg", "pdf")


def default_style() -> AbstractContextManager[None]:
    """Draw and render inside this. A user's matplotlibrc may ask for LaTeX, or for white text."""
    from matplotlib import style

    return style.context("default")


def figure(
    rows: int = 1, columns: int = 1, panel: tuple[float, float] = (5.0, 3.7), share_x: bool = False
) -> tuple[Figure, list[Axes]]:
    """A figure and its axes, row by row. `panel` is the width and height of each, in inches."""
    from matplotlib.figure import Figure

    canvas = Figure(figsize=(columns * panel[0], rows * panel[1]), layout="constrained")
    panels = list(canvas.subplots(rows, columns, squeeze=False, sharex=share_x).flat)
    for axes in panels:
        axes.set_prop_cycle(color=list(PALETTE))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="0.92")
        axes.set_axisbelow(True)
    return canvas, panels


def legend(canvas: Figure, axes: Axes, columns: int = 4) -> None:
    """The legend of `axes`, below the whole figure, where it covers no data."""
    canvas.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=columns, frameon=False)


def literal(text: str) -> str:
    """A user's text as a label. Matplotlib reads $...$ as mathematics, and hides a legend entry `_x`."""
    return " " * text.startswith("_") + text.replace("$", r"\$")


def format_of(path: Path) -> str:
    """The image format that `path` asks for. Call it before long work, to refuse a bad name early."""
    suffix = path.suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise InputError(f"cannot write {path}: a figure's name must end in .{', .'.join(FORMATS)}")
    return suffix


def render(canvas: Figure, image_format: str = "png") -> bytes:
    image = io.BytesIO()
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        # A character that the font lacks is drawn as a box, which says enough.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        canvas.savefig(image, format=image_format, dpi=130)
    return image.getvalue()


def save(canvas: Figure, path: Path) -> None:
    write_whole(path, render(canvas, format_of(path)))
