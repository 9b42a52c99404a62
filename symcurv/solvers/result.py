"""What a descent returns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from html import escape
from itertools import compress

import numpy as np

from symcurv.models import Landscape
from symcurv.solvers.diagnosis.messages import message
from symcurv.solvers.standard_errors import Uncertainty, uncertainty
from symcurv.solvers.stops import Ending, Floats, Stop
from symcurv.solvers.traces import Trace
from symcurv.wording import counted, spoken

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
            message(self.ending, self.method, self.sweeps),
            f"{spoken(held)} {'are at their bounds' if held[1:] else 'is at its bound'}." if held else "",
            self._uncertainty.note if self._has_errors else "",
        ]
        return " ".join(filter(None, sentences))

    @property
    def at_bounds(self) -> tuple[str, ...]:
        """The parameters that have ended at a bound."""
        bounds = self.problem.bounds
        return () if bounds is None else tuple(compress(self.parameters, bounds.touch(self.theta)))

    @cached_property
    def _uncertainty(self) -> Uncertainty:
        if self.stop == Stop.INVALID:
            return Uncertainty(self.theta * np.nan, np.outer(self.theta, self.theta) * np.nan, {}, "")
        return uncertainty(self.problem, self.theta, self.ending.adrift)

    @property
    def covariance(self) -> Floats:
        """Scaled by the residual variance. An undetermined parameter has inf, with NaN off the diagonal."""
        return self._uncertainty.covariance

    @property
    def stderr(self) -> Floats:
        return self._uncertainty.stderr

    @property
    def trade_offs(self) -> dict[str, tuple[str, ...]]:
        """Each parameter that the data do not determine, and those that it trades off with."""
        return self._uncertainty.trade_offs

    @property
    def _has_errors(self) -> bool:
        return (
            self.problem.is_sum_of_squares and len(self.theta) <= MOST_EXPLAINED and self.stop != Stop.INVALID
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
        return heading, (f"({hidden:,} more parameters.) " if hidden > 0 else "") + self.message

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
