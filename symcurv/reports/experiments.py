"""The kit that experiments are written with: a function of `Settings` that returns a `Result`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from symcurv.threads import one_blas_thread

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Task = TypeVar("Task")
Answer = TypeVar("Answer")


class Agreement(StrEnum):
    REPRODUCED = "reproduced"
    PARTLY = "partly"
    NOT_REPRODUCED = "not reproduced"
    NOT_JUDGED = "not judged"  # measured on a shortened run
    NOT_IN_PAPER = "not in the paper"  # it did not run this, or gives no figure for it
    SKIPPED = "skipped"


def agreement(fully: object, partly: object = False) -> Agreement:
    if fully:
        return Agreement.REPRODUCED
    return Agreement.PARTLY if partly else Agreement.NOT_REPRODUCED


@dataclass(frozen=True)
class Finding:
    """One statement of a paper beside our measurement, and the rule by which they are compared."""

    quantity: str
    paper: str
    ours: str
    agreement: Agreement
    rule: str


def everywhere(quantity: str, paper: str, ours: str, holds: object) -> Finding:
    return Finding(quantity, paper, ours, agreement(holds), "Reproduced if it holds at every point tried.")


def unjudged(quantity: str, paper: str, ours: str) -> Finding:
    """A measurement of our own. `paper` holds the words that prompted it."""
    rule = "Shown but not judged: the paper did not run this, or gives no figure for it."
    return Finding(quantity, paper, ours, Agreement.NOT_IN_PAPER, rule)


def printed(quantity: str, paper: Sequence[str], ours: Iterable[float]) -> Finding:
    """Compare numbers with the decimals that a paper prints for them."""
    pairs = [
        (text, float(value), len(text.partition(".")[2])) for text, value in zip(paper, ours, strict=True)
    ]
    matches = [round(value, places) == float(text) for text, value, places in pairs]
    shown = ", ".join(f"{value:z.{places + 3}f}" for _, value, places in pairs)
    rule = "Reproduced if every number rounds to the printed one; partly if some do."
    return Finding(quantity, ", ".join(paper), shown, agreement(all(matches), any(matches)), rule)


@dataclass(frozen=True)
class ResultTable:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[object]]


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Result:
    method: str  # what was run, with its sizes and seeds
    findings: Sequence[Finding] = ()
    tables: Sequence[ResultTable] = ()
    plots: Sequence[Plot] = ()
    numbers: Mapping[str, object] = field(default_factory=dict)  # the data behind the figures
    formulas: Mapping[str, object] = field(default_factory=dict)  # SymPy expressions, by caption
    shortened: bool = False
    skipped: bool = False

    @property
    def agreement(self) -> Agreement:
        """Reproduced or not reproduced if every judged finding is; otherwise partly."""
        if self.skipped:
            return Agreement.SKIPPED
        if self.shortened or not self.findings:
            return Agreement.NOT_JUDGED
        kinds = {finding.agreement for finding in self.findings}
        judged = kinds - {Agreement.NOT_IN_PAPER} or kinds
        return judged.pop() if len(judged) == 1 else Agreement.PARTLY


@dataclass(frozen=True)
class Settings:
    full: bool = False
    data: Path | None = None
    jobs: int = 1
    advance: Callable[[float], None] = lambda share: None  # moves the progress bar, whose total is 1

    def map(
        self, function: Callable[[Task], Answer], tasks: Sequence[Task], share: float = 1
    ) -> list[Answer]:
        """Spread tasks that are `share` of the work over joblib's workers. Their number changes no answer."""
        from joblib import Parallel, delayed

        answers = []
        # One task at a time: their lengths differ a hundredfold, which misleads joblib's batching.
        workers = Parallel(n_jobs=self.jobs, return_as="generator", batch_size=1)
        for answer in workers(delayed(_on_one_thread)(function, task) for task in tasks):
            answers.append(answer)
            self.advance(share / len(tasks))
        return answers


def _on_one_thread(function: Callable[[Task], Answer], task: Task) -> Answer:
    with one_blas_thread(), np.errstate(all="warn", under="ignore"):  # NumPy's defaults
        return function(task)


@dataclass(frozen=True)
class Experiment:
    name: str
    source: str
    title: str
    measure: Callable[[Settings], Result]
    read_data: Callable[[Path], object] | None = None

    def run(self, settings: Settings) -> Result:
        result = _on_one_thread(self.measure, settings)
        if not result.shortened:
            return result
        # Fewer sweeps favour "never succeeds" and wrong "always succeeds": it is evidence neither way.
        return replace(result, findings=[replace(f, agreement=Agreement.NOT_JUDGED) for f in result.findings])


def experiment(
    name: str, source: str, read_data: Callable[[Path], object] | None = None
) -> Callable[[Callable[[Settings], Result]], Experiment]:
    """Declare an experiment, titled by its docstring. `read_data` checks --data before anything runs."""
    return lambda measure: Experiment(name, source, inspect.getdoc(measure) or name, measure, read_data)
