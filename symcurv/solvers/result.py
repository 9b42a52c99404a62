"""What a descent returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.errors import InputError
from symcurv.models import Landscape, Problem
from symcurv.models.names import read_names
from symcurv.solvers.diagnosis.messages import message, search_message
from symcurv.solvers.inference.bands import Derived, band, derived, quantile
from symcurv.solvers.inference.errors import Uncertainty, uncertainty
from symcurv.solvers.inference.goodness import Statistics, statistics
from symcurv.solvers.inference.profiles import intervals
from symcurv.solvers.stops import Ending, Floats, Search, Stop
from symcurv.solvers.traces import Trace
from symcurv.wording import counted, listed, spoken

if TYPE_CHECKING:
    from pathlib import Path

    from matplotlib.figure import Figure

MOST_SHOWN = 30  # parameters in a printed table
MOST_EXPLAINED = 500  # parameters. Beyond this, printing a fit does not compute its standard errors.


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """Where one descent ended, and why. Its trace and standard errors are computed on first use."""

    problem: Landscape
    start: Floats
    theta: Floats
    loss: float
    ending: Ending
    sweeps: int
    method: str
    _tracer: Callable[[], Trace]

    @cached_property
    def trace(self) -> Trace:
        return self._tracer()

    @property
    def parameters(self) -> tuple[str, ...]:
        return self.problem.parameters

    @property
    def values(self) -> dict[str, float]:
        return dict(zip(self.parameters, self.theta.tolist(), strict=True))

    @property
    def stop(self) -> Stop:
        return self.ending.stop

    @property
    def message(self) -> str:
        """Why the descent ended, and which parameters the data leave undetermined."""
        held = self.at_bounds
        sentences = [
            message(self.ending, self.method, self.sweeps, self.problem.is_network),
            f"{spoken(held)} {'are at their bounds' if held[1:] else 'is at its bound'}." if held else "",
            self._uncertainty.note if self._has_errors else "",
            search_message(self.search, self.values, [rival.values for rival in self.rivals]),
        ]
        return " ".join(filter(None, sentences))

    @property
    def search(self) -> Search | None:
        """None if the fit is one descent from its start."""
        return self.ending.search if self.stop != Stop.INVALID else None

    @cached_property
    def rivals(self) -> tuple["Fit", ...]:
        """Really different fits that the search found to be as good."""
        return self.search.rivals_of(self) if self.search else ()

    @property
    def at_bounds(self) -> tuple[str, ...]:
        """The parameters that have ended at a bound."""
        bounds = self.problem.bounds
        return () if bounds is None else tuple(compress(self.parameters, bounds.touch(self.theta)))

    @cached_property
    def _uncertainty(self) -> Uncertainty:
        if self.stop == Stop.INVALID:
            return Uncertainty.unknown(len(self.theta), value=np.nan)
        return uncertainty(self.problem, self.theta, self.ending.adrift)

    @property
    def covariance(self) -> Floats:
        """An undetermined parameter has inf, with NaN off the diagonal."""
        return self._uncertainty.covariance

    @property
    def stderr(self) -> Floats:
        return self._uncertainty.stderr

    @property
    def trade_offs(self) -> dict[str, tuple[str, ...]]:
        """Each parameter that the data do not determine, and those that it trades off with."""
        return self._uncertainty.trade_offs

    @cached_property
    def statistics(self) -> Statistics:
        """Degrees of freedom, residual SD, R², AIC, reduced χ², strong correlations, and remarks."""
        with FLOAT64.working():
            return statistics(self._fitted("statistics"), self.theta, self._uncertainty)

    def confint(
        self, level: float = 0.95, parameters: Sequence[str] | None = None
    ) -> dict[str, tuple[float, float]]:
        """Intervals from the profile of E, within any bounds. An end that the data do not set is infinite."""
        problem, errors = self._fitted("confint"), self._uncertainty
        names = self.parameters if parameters is None else read_names(parameters, "parameters")
        if unknown := [name for name in names if name not in self.parameters]:
            raise InputError(f"{listed(unknown)} is not among the parameters {listed(self.parameters)}")
        if self.stop in (Stop.MAX_SWEEPS, Stop.STALLED):
            raise InputError(f"confint needs a minimum, but the fit's stop is {self.stop}. {self.message}")
        wanted = [*map(self.parameters.index, names)]
        ends = FLOAT64.run(intervals, problem, self.theta, errors, quantile(level, errors), wanted)
        return dict(zip(names, map(tuple, ends.tolist()), strict=True))

    def predict(self, x: Any, interval: str | None = None, level: float = 0.95, sigma: Any = None) -> Any:
        """The model's values at x, or (values, low, high) with an interval. One number gives one value.

        A "confidence" interval is for the curve. A "prediction" one is for a new measurement with `sigma`.
        """
        problem = self._fitted("predict")
        if _is_one_number(x):
            found = self.predict([x], interval, level, sigma)
            return found[0] if interval is None else tuple(each[0] for each in found)
        if interval is None:
            return problem.model(x, self.theta)
        # That a parameter has met its bound does not make the curve any more certain.
        errors = (
            uncertainty(problem, self.theta, self.ending.adrift, True)
            if self.at_bounds
            else self._uncertainty
        )
        return band(problem, self.theta, errors, x, interval, level, sigma)

    def probabilities(self, x: Any) -> Floats:
        """For a cross-entropy, whose model gives logits: those of class 1, or a column for each class."""
        problem = self._fitted("probabilities")
        if not problem.is_classifier:
            raise InputError('probabilities needs a fit with loss="cross_entropy"; use predict')
        if _is_one_number(x):
            return np.asarray(self.probabilities([x])[0])
        with FLOAT64.working():
            return problem.loss_function.mean(self.predict(x))

    def derive(self, formula: Any) -> Derived:
        """The value and standard error of a formula of the parameters, such as "log(2)/k"."""
        return derived(formula, self._fitted("derive"), self.theta, self._uncertainty)

    def plot(self, path: "str | Path | None" = None) -> "Figure":
        """The data, the curve with its confidence band, and the residuals; saved too, if there is a path."""
        from symcurv.reports.fit_figure import drawn  # it builds on this module

        self._fitted("plot")
        return drawn(self, path)

    def _fitted(self, work: str) -> Problem:
        if self.stop == Stop.INVALID:
            raise InputError(self.message)
        if not isinstance(self.problem, Problem):
            raise InputError(f"{work} needs a fit to data, and an Objective has none")
        return self.problem

    @property
    def _has_errors(self) -> bool:
        return (
            isinstance(self.problem, Problem)
            and len(self.theta) <= MOST_EXPLAINED
            and self.stop != Stop.INVALID
        )

    def _table(self) -> list[list[str]]:
        errors = (
            [[f"{e:.4g}" if np.isfinite(e) else "inf"] for e in self.stderr] if self._has_errors else None
        )
        table = [["parameter", "value", *(["stderr"] if errors else [])]]
        for i, name in enumerate(self.parameters[:MOST_SHOWN]):
            table.append([name, f"{self.theta[i]:.12g}", *(errors[i] if errors else [])])
        return table

    def _lines(self) -> tuple[str, str]:
        hidden = len(self.theta) - MOST_SHOWN
        heading = f"{self.method}: {self.stop} after {counted(self.sweeps, 'sweep')}, E = {self.loss:.10g}"
        sentences = [f"({hidden:,} more parameters.)"] * (hidden > 0) + [self.message]
        if self._has_errors and not self.problem.is_network and self._fitted("a summary").model.inputs:
            sentences += [*self.statistics.sentences(), *self.statistics.remarks]
        return heading, " ".join(sentences)

    def __repr__(self) -> str:
        table, (heading, closing) = self._table(), self._lines()
        first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
        rows = ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in table]
        return "\n".join([heading, *rows, closing])

    def _repr_html_(self) -> str:
        (header, *rows), (heading, closing) = self._table(), map(escape, self._lines())
        lines = [
            "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for tag, row in [("th", header), *(("td", row) for row in rows)]
        ]
        # The class keeps a notebook from typesetting dollar signs in a name.
        body = f"<b>{heading}</b><table>{''.join(lines)}</table><p>{closing}</p>"
        return f'<div class="tex2jax_ignore">{body}</div>'


def _is_one_number(x: object) -> bool:
    return np.isscalar(x) or getattr(x, "shape", None) == ()
