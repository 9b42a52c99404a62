"""The figure of a fit: the data with the curve and its band, the residuals, and the Hessian's spectrum."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from symcurv.arithmetic import FLOAT64, Array, Numbers
from symcurv.models import Problem
from symcurv.models.groups import GroupedModel
from symcurv.models.losses import Multinomial
from symcurv.reports import plots
from symcurv.reports.fit_spectrum import draw_spectrum

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from symcurv.certificates import Certificate
    from symcurv.solvers import Fit

_POINTS_DRAWN = 5_000
_CURVE_POINTS = 500
_LOG_AXIS_RATIO = 300
_MOST_PANELS = 6  # of residuals along an input
_MOST_BANDED = 500  # parameters. Beyond this, the covariance takes too long for a picture.


class _Series(NamedTuple):
    """The drawn rows of one group and one output."""

    name: str
    rows: Array
    output: int
    colour: str


def drawn(fit: Fit, path: str | Path | None) -> Figure:
    """The data and the residuals, saved if there is a path."""
    with plots.default_style():
        canvas, _ = _Picture(fit).draw(0)
        if path is not None:
            plots.save(canvas, Path(path))
    return canvas


def draw_with_verdict(fit: Fit, formula: str, proof: Certificate | None) -> Figure:
    picture = _Picture(fit)
    canvas, (spectrum,) = picture.draw(1)
    draw_spectrum(spectrum, picture.problem, fit, proof)
    outcome = ", ".join([fit.stop, proof.verdict if proof else "not certified"]).replace("_", " ")
    canvas.suptitle(f"{_label(formula, 100)}    ({outcome})")
    return canvas


class _Picture:
    """With one input, the first two panels run along it. With several, along the fitted values."""

    def __init__(self, fit: Fit) -> None:
        problem = fit.problem
        assert isinstance(problem, Problem)
        self.fit, self.problem, model = fit, problem, problem.model
        self.inputs = (model.template if isinstance(model, GroupedModel) else model).inputs
        shown = np.sort(np.random.default_rng(0).permutation(problem.rows)[:_POINTS_DRAWN])
        self.x, self.y = problem.x.floats[shown], problem.y.floats.reshape(problem.rows, -1)[shown]
        self.sigma = None if problem.sigma is None else problem.sigma.floats[shown].reshape(self.y.shape)
        self._expected = fit.probabilities if problem.is_classifier else fit.predict
        self.fitted = self._expected(problem.x).reshape(problem.rows, -1)[shown]
        columns = [levels[shown] for levels in (problem.groups or {}).values()]
        names = np.array([", ".join(levels[i] for levels in columns) for i in range(len(shown))])
        kinds = [(name, output) for name in dict.fromkeys(names.tolist()) for output in range(model.outputs)]
        self.series = [
            _Series(
                name if model.outputs == 1 else f"output {output + 1}",
                np.flatnonzero(names == name),
                output,
                plots.PALETTE[k % len(plots.PALETTE)],
            )
            for k, (name, output) in enumerate(kinds)
        ]

    def draw(self, spare: int) -> tuple[Figure, list[Axes]]:
        """The figure, and `spare` empty panels at the end of its first row."""
        extra, width = len(self.inputs) if 1 < len(self.inputs) <= _MOST_PANELS else 0, 2 + spare
        canvas, panels = plots.figure(1 + -(-extra // width), width, panel=(4.4, 3.7))
        inputs = [
            (self.x[:, [i] * self.y.shape[1]], name) for i, name in enumerate(self.inputs[: extra or 1])
        ]
        along, label = (
            inputs[0] if len(self.inputs) == 1 else (self.fitted, f"fitted {self.problem.response}")
        )
        with FLOAT64.working():
            self._data(panels[0], along, label)
            self._residuals(panels[1], along, label)
            for axes, (values, name) in zip(panels[width:], inputs[:extra], strict=False):
                self._residuals(axes, values, name)
        for axes in panels[width + extra :]:
            axes.remove()
        return canvas, panels[2:width]

    def _data(self, axes: Axes, along: Array, label: str) -> None:
        total, is_plain = self.problem.rows, len(self.series) == 1
        rows = "data" if len(self.y) == total else f"{len(self.y):,} of {total:,} rows, at random"
        _set_x(axes, along, label, may_be_log=len(self.inputs) == 1)
        for series in self.series:
            at = series.rows, series.output
            name = (
                rows if is_plain else _label(series.name) if len(self.series) <= len(plots.PALETTE) else None
            )
            style: dict[str, Any] = {"markersize": _dot(self.y), "elinewidth": 0.7, "color": series.colour}
            axes.errorbar(
                along[at],
                self.y[at],
                None if self.sigma is None else self.sigma[at],
                fmt="o",
                label=name,
                **style,
            )
            if len(self.inputs) == 1:
                self._curve(axes, series, plots.VERMILION if is_plain else series.colour)
        if len(self.inputs) != 1:
            ends = [along.min(), along.max()]
            axes.plot(
                ends, ends, color=plots.VERMILION if is_plain else plots.GREY, label="data = fit", zorder=3
            )
        axes.set(title="Data and fit", ylabel=_label(self.problem.response))
        axes.legend()

    def _curve(self, axes: Axes, series: _Series, colour: str) -> None:
        scale, x, is_first = axes.xaxis.get_transform(), self.x[series.rows], series is self.series[0]
        low, high = scale.transform(np.array([x[:, 0].min(), x[:, 0].max()]))
        even = np.linspace(low, high, _CURVE_POINTS)
        grid = np.union1d(scale.inverted().transform(even[1:-1]), x[:, 0])
        points = Numbers(np.c_[grid, np.tile(x[0, 1:], (len(grid), 1))])  # the other columns hold its levels
        is_banded = len(self.fit.theta) <= _MOST_BANDED and len(self.series) <= len(plots.PALETTE)
        if is_banded and not isinstance(loss := self.problem.loss_function, Multinomial):
            found = [*map(loss.mean, self.fit.predict(points, "confidence"))]
        else:
            found = [self._expected(points)]
        curves = np.reshape(found, (len(found), len(grid), -1))[..., series.output]
        # A pole between two data points must not flatten the data.
        curves[~(abs(curves - self.y.mean()) < 3 * (np.ptp(self.y) or np.inf))] = np.nan
        axes.plot(grid, curves[0], color=colour, label="fit" if is_first else None, zorder=3)
        if np.isfinite(curves[1:]).any():
            name = "95% confidence" if is_first else None
            axes.fill_between(grid, curves[1], curves[2], color=colour, alpha=0.18, linewidth=0, label=name)

    def _residuals(self, axes: Axes, along: Array, label: str) -> None:
        misfit, name = self.y - self.fitted, "data − fit"
        if self.sigma is not None:
            misfit, name = misfit / self.sigma, f"({name}) / sigma"
        elif self.problem.loss_function.name == "poisson":
            misfit, name = misfit / np.sqrt(self.fitted), f"({name}) / √fit"
        _set_x(axes, along, label, may_be_log=True)
        axes.axhline(0, color=plots.VERMILION if len(self.series) == 1 else plots.GREY, linewidth=1, zorder=3)
        for _, rows, output, colour in self.series:
            axes.plot(along[rows, output], misfit[rows, output], "o", markersize=_dot(misfit), color=colour)
        axes.set(title="Residuals", ylabel=name)


def _label(text: str, width: int = 45) -> str:
    text = "".join(character if character.isprintable() else " " for character in text)
    return plots.literal(text if len(text) <= width else text[: width - 1] + "…")


def _set_x(axes: Axes, values: Array, label: str, may_be_log: bool) -> None:
    axes.set_xlabel(_label(label))
    if may_be_log and values.min() >= 0 and _is_dilution(positive := np.unique(values[values > 0])):
        if values.min() > 0:
            axes.set_xscale("log")
        else:  # linear from a dose of 0 to the first decade
            axes.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(positive[0])), linscale=0.4)


def _is_dilution(levels: Array) -> bool:
    """Whether a linear axis would crowd half of the levels into its first tenth, or each doubles the last."""
    if len(levels) < 2:
        return False
    is_crowded = _LOG_AXIS_RATIO * levels[0] < levels[-1] and np.median(levels) < levels[-1] / 10
    return bool(is_crowded or (len(levels) > 4 and (levels[1:] > 1.8 * levels[:-1]).all()))


def _dot(values: Array) -> float:
    return 4 if len(values) < 300 else 1.5
