"""What `symcurv fit --by` prints: one table, with a row for each level."""

from __future__ import annotations

from collections.abc import Sequence
from math import isfinite
from typing import TYPE_CHECKING, Any, NamedTuple

from symcurv.reports import fit_json, fit_summary, terminal

if TYPE_CHECKING:
    from symcurv.certificates import Certificate
    from symcurv.solvers import Fit
    from symcurv.tables import Regression

_WIDEST = 10_000  # characters in a row of the table


class Level(NamedTuple):
    name: str
    data: Regression
    fit: Fit
    proof: Certificate | None


def as_json(
    data: Regression, column: str, levels: Sequence[Level], quantities: dict[str, str]
) -> dict[str, Any]:
    groups = {
        name: fit_json.outcome_as_json(part, fit, proof, quantities) | {"rows": len(part.rows)}
        for name, part, fit, proof in levels
    }
    return {"by": column, "groups": groups} | fit_json.reading_as_json(data)


def print_table(data: Regression, column: str, levels: Sequence[Level], quantities: dict[str, str]) -> None:
    """Below it are the messages of the levels whose numbers do not speak for themselves."""
    estimates = [heading for name in data.problem.parameters for heading in (name, "SE", "95% interval")]
    estimates += [heading for name in quantities for heading in (name, "SE")]
    rows = [_row(level, quantities, len(estimates)) for level in levels]
    grid = terminal.table([column, "Rows", *estimates, "Loss", "Stop", "Verdict"], rows)
    console = terminal.console()
    console.print(fit_summary.reading_for_terminal(data), "", sep="\n")
    wide = terminal.console()
    wide.width = _WIDEST  # a number that is folded over two lines cannot be read
    wide.print(grid)
    for name, part, fit, _ in levels:
        remarks = [] if fit.stop == "invalid" else [*fit.statistics.remarks]
        if fit.stop != "converged" or not all(map(isfinite, fit.stderr)) or fit.rivals:
            remarks.insert(0, part.in_file_rows(fit.message))
        if remarks:
            console.print(terminal.text(f"\n{name}: {' '.join(remarks)}"))


def _row(level: Level, quantities: dict[str, str], width: int) -> list[object]:
    fit, cells = level.fit, []
    for name, value, error, interval in (
        [] if fit.stop == "invalid" else fit_summary.estimates(fit, quantities, 4)
    ):
        cells += [_number(value, 6), _number(error, 3), *[interval or "-"] * (name not in quantities)]
    stop = terminal.text(fit.stop, "green" if fit.stop == "converged" else "bold yellow")
    return [
        level.name,
        len(level.data.rows),
        *(cells or "-" * width),
        _number(fit.loss, 6),
        stop,
        level.proof.verdict if level.proof else "-",
    ]


def _number(value: float, digits: int) -> str:
    return f"{value:.{digits}g}" if isfinite(value) else "-"
