"""What `symcurv fit` prints: how the file was read, the parameters, the stop and the verdict."""

from __future__ import annotations

import math
from dataclasses import astuple
from typing import TYPE_CHECKING, Any

from symcurv.models import Problem
from symcurv.reports.terminal import table, text
from symcurv.tables import Regression
from symcurv.wording import rows_in_words

if TYPE_CHECKING:
    from rich.console import RenderableType

    from symcurv.branching import GlobalMinimum
    from symcurv.certificates import Certificate
    from symcurv.solvers import Fit

_MOST_PROFILE_WORK = 10**7  # rows × parameters³
_LOCAL = "This verdict is local: it does not rule out a better fit elsewhere, or a better formula."


def quick_intervals(fit: Fit) -> dict[str, tuple[float, float]]:
    """Empty where there is no minimum to take them from, or they would take long."""
    size = len(fit.theta)
    is_quick = isinstance(fit.problem, Problem) and fit.problem.rows * size**3 <= _MOST_PROFILE_WORK
    return fit.confint() if is_quick and fit.stop == "converged" else {}


def _span(low: float, high: float, digits: int) -> str:
    """With more digits where the width would otherwise have fewer than three."""
    if 0 < high - low < math.inf:
        digits = min(max(digits, 3 + math.ceil(math.log10(max(-low, high) / (high - low)))), 17)
    return f"{low:.{digits}g} to {high:.{digits}g}"


def estimates(fit: Fit, quantities: dict[str, str], digits: int) -> list[tuple[str, float, float, str]]:
    """The name, value, error and interval of each parameter, and then of each derived quantity."""
    intervals = {name: _span(*ends, digits) for name, ends in quick_intervals(fit).items()}
    derived: list[Any] = [(name, *astuple(fit.derive(formula))) for name, formula in quantities.items()]
    return [
        (name, value, error, intervals.get(name, ""))
        for name, value, error in [*zip(fit.parameters, fit.theta, fit.stderr, strict=True), *derived]
    ]


def fit_for_terminal(data: Regression, fit: Fit, quantities: dict[str, str]) -> list[RenderableType]:
    found = estimates(fit, quantities, 6)
    has_intervals = any(interval for *_, interval in found)
    rows = [
        (name, f"{value:.10g}", _error_text(error, name in fit.at_bounds), *[interval] * has_intervals)
        for name, value, error, interval in found
    ]
    problem, (numbers, *sentences) = data.problem, fit.statistics.sentences()
    kind = (
        f"half the sum of squares, {2 * fit.loss:.10g}"
        if problem.is_sum_of_squares
        else problem.loss_function.name
    )
    outcome = [
        ("Loss", f"{fit.loss:.10g} ({kind})"),
        ("Statistics", numbers),
        *(("", sentence) for sentence in sentences),
        *(("Warning", text(remark, "yellow")) for remark in fit.statistics.remarks),
        ("Stop", text(fit.stop, "bold green" if fit.stop == "converged" else "bold yellow")),
        ("", data.in_file_rows(fit.message)),
    ]
    errors = table(["Parameter", "Value", "Standard error", *["95% interval"] * has_intervals], rows)
    return [reading_for_terminal(data), text(""), errors, text(""), _labelled(outcome)]


def _error_text(error: float, is_at_bound: bool) -> str:
    if math.isfinite(error):
        return f"{error:.4g}"
    return "at its bound" if is_at_bound else "not determined"


def reading_for_terminal(data: Regression) -> RenderableType:
    rows = f"{data.problem.rows:,} used"
    if data.skipped:
        rows += f", {len(data.skipped):,} skipped for a missing value ({rows_in_words(data.skipped)})"
    facts = [
        ("Formula", f"{data.left} ~ {data.right}"),
        ("Inputs", ", ".join(data.problem.model.inputs) or "none"),
        ("Parameters", ", ".join(data.problem.parameters)),
        ("Fixed", ", ".join(f"{name} = {float(value):.10g}" for name, value in data.fixed.items())),
        ("Sigma", data.sigma),
        ("Unused columns", ", ".join(data.unused)),
        ("Rows", rows),
        *(("Note", text(note, "yellow")) for note in data.notes),
    ]
    return _labelled([(label, fact) for label, fact in facts if fact])


def verdict_for_terminal(
    data: Regression, proof: Certificate | None, found: GlobalMinimum | None = None
) -> RenderableType:
    wide: list[tuple[str, object]] = []
    if found is not None:
        span = f"Within the bounds, the least E is from {found.lower!r} to {found.upper!r}."
        status = text(found.status, "bold green" if found.status == "proved" else "bold yellow")
        wide = [("Global", status), ("", f"{span} {found.reason}")]
    if proof is None:
        return _labelled(wide or [("Verdict", "none: certification was skipped")])
    style = "bold green" if proof.verdict.is_minimum else "bold yellow"
    caveats = [("", _LOCAL)] if proof.verdict.is_minimum and not (proof.is_global or wide) else []
    return _labelled(
        [("Verdict", text(proof.verdict, style)), ("", data.in_file_rows(proof.reason)), *caveats, *wide]
    )


def _labelled(facts: list[tuple[str, object]]) -> RenderableType:
    grid = table(["", ""], facts)
    grid.show_header, grid.box = False, None
    grid.columns[0].min_width = len("Unused columns")
    return grid
