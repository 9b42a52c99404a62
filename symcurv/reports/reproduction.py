"""Finished experiments on the terminal, as JSON, and in a folder with a page and a Markdown summary."""

import glob
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from symcurv.files import write_whole
from symcurv.reports import plots, terminal
from symcurv.reports.experiments import Agreement, Experiment, Finding, Result, ResultTable
from symcurv.reports.page import versions, write_page

PAGE = "reproductions.html"
SUMMARY = "results.md"
SHORTENED = (
    "This is a shortened run, with fewer starts, seeds and sweeps than the paper's protocol. What it "
    "measures is shown but not judged: it is no evidence for or against the paper. --full runs the "
    "protocol."
)
OVERALL_RULE = (
    "An experiment is reproduced, or not reproduced, if all its judged findings are; otherwise partly."
)
_COLOURS = {Agreement.REPRODUCED: "green", Agreement.PARTLY: "yellow", Agreement.NOT_REPRODUCED: "red"}


@dataclass
class Report:
    """The experiments finished so far. With a folder, each is on disk as soon as it is added."""

    planned: Sequence[Experiment]
    full: bool
    folder: Path | None
    finished: list[tuple[Experiment, Result]] = field(default_factory=list)
    images: dict[tuple[str, str], bytes] = field(default_factory=dict)

    def add(self, experiment: Experiment, result: Result) -> None:
        self.finished.append((experiment, result))
        if self.folder is not None:
            record = _record(experiment, result) | {"numbers": result.numbers, "versions": versions()}
            write_whole(self.folder / f"{experiment.name}.json", _to_json(record))
            for plot in result.plots:
                image = self.images[experiment.name, plot.name] = plots.render(plot.figure)
                write_whole(self.folder / f"{experiment.name}-{plot.name}.png", image)
        self.write_overview()

    def paths(self) -> list[Path]:
        """The files that the run may write over. Its figures' names are not known until it has run."""
        if self.folder is None:
            return []
        names = [experiment.name for experiment in self.planned]
        figures = [path for name in names for path in self.folder.glob(f"{glob.escape(name)}-*.png")]
        return [*(self.folder / file for file in (PAGE, SUMMARY, *(f"{n}.json" for n in names))), *figures]

    def write_overview(self) -> None:
        if self.folder is not None:
            title = "The experiments of Mizutani & Dreyfus and Satoh & Nakano"
            write_page(self.folder / PAGE, "reproduction.jinja", title, report=self)
            write_whole(self.folder / SUMMARY, self.to_markdown())

    @property
    def rules(self) -> list[str]:
        """The distinct rules in order of first use. Tables refer to them by number."""
        return list(dict.fromkeys(f.rule for _, result in self.finished for f in result.findings))

    @property
    def notes(self) -> list[str]:
        missing = [experiment.name for experiment in self.planned[len(self.finished) :]]
        shortened = [experiment.name for experiment, result in self.finished if result.shortened]
        notes = [f"Not finished: {', '.join(missing)}."] if missing else []
        return notes + ([f"{', '.join(shortened)}: {SHORTENED}"] if shortened else []) + [OVERALL_RULE]

    def findings(self, result: Result) -> ResultTable:
        rows = [[f.quantity, f.paper, f.ours, f.agreement, self.rule_number(f)] for f in result.findings]
        return ResultTable("", ["quantity", "paper", "ours", "outcome", "rule"], rows)

    def rule_number(self, finding: Finding) -> int:
        return self.rules.index(finding.rule) + 1

    def to_json(self) -> str:
        records = [_record(experiment, result) for experiment, result in self.finished]
        return _to_json({"full": self.full, "experiments": records, "versions": versions()})

    def to_markdown(self) -> str:
        overview = [[f"`{e.name}`", e.source, result.agreement] for e, result in self.finished]
        parts = [
            _markdown_table(ResultTable("", ["experiment", "source", "outcome"], overview)),
            *self.notes,
        ]
        for experiment, result in self.finished:
            parts += [f"### `{experiment.name}`: {result.agreement}", f"{experiment.title} {result.method}"]
            parts += [
                _markdown_table(table) for table in (self.findings(result), *result.tables) if table.rows
            ]
        parts += ["### Rules", "\n".join(f"{k}. {rule}" for k, rule in enumerate(self.rules, 1))]
        parts += ["Versions: " + ", ".join(f"{name} {number}" for name, number in versions().items()) + "."]
        return "\n\n".join(parts) + "\n"

    def print_summary(self) -> None:
        rows: list[Sequence[object]] = []
        for experiment, result in self.finished:
            rows.append(
                [terminal.text(experiment.name, "bold"), "", "", _coloured(result.agreement, "bold"), ""]
            )
            rows += [[*row[:3], _coloured(row[3]), row[4]] for row in self.findings(result).rows]
            rows.append([""] * 5)
        console = terminal.console()
        console.print(terminal.text("Rules", "bold"))
        for number, rule in enumerate(self.rules, 1):
            console.print(f"{number:3}. {rule}")
        console.print()
        console.print(terminal.table(["quantity", "paper", "ours [95% interval]", "outcome", "rule"], rows))
        for note in self.notes:
            console.print(terminal.text(note))
        if self.folder is not None:
            console.print(terminal.text(f"Figures and numbers: {self.folder / PAGE}"), soft_wrap=True)


def print_result(experiment: Experiment, result: Result) -> None:
    console = terminal.console()
    console.print(terminal.text(f"{experiment.name} ({experiment.source})", "bold"))
    console.print(terminal.text(f"{experiment.title} {result.method}\n"))
    for table in result.tables:
        console.print(terminal.table(table.headers, table.rows, table.title))
        console.print()


def _coloured(outcome: object, style: str = "") -> object:
    return terminal.text(outcome, f"{style} {_COLOURS.get(Agreement(str(outcome)), '')}".strip())


def _record(experiment: Experiment, result: Result) -> dict[str, object]:
    return {
        "name": experiment.name,
        "source": experiment.source,
        "title": experiment.title,
        "agreement": result.agreement,
        "shortened": result.shortened,
        "method": result.method,
        "findings": [asdict(finding) for finding in result.findings],
        "tables": [vars(table) for table in result.tables],
    }


def _to_json(value: object) -> str:
    return json.dumps(_plain(value), allow_nan=False)


def _plain(value: object) -> object:
    """JSON has no arrays of NumPy's, and no infinity or NaN: those become null."""
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int) else str(value)


def _markdown_table(table: ResultTable) -> str:
    def line(cells: Iterable[object]) -> str:
        return "| " + " | ".join(str(cell).replace("|", r"\|").replace("*", r"\*") for cell in cells) + " |"

    lines = [line(table.headers), "|" + "---|" * len(table.headers), *map(line, table.rows)]
    return (f"{table.title}:\n\n" if table.title else "") + "\n".join(lines)
