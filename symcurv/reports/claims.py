"""Claims and their results: for the terminal, as JSON records, and as a page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sympy

from symcurv.prover import Claim, ClaimResult, Outcome, Step
from symcurv.prover.printing import readable
from symcurv.reports.terminal import console, table, text

if TYPE_CHECKING:
    from rich.console import RenderableType

_LONGEST_TYPESET = 250  # nodes of a formula; a derived Hessian entry can run to pages
_OURS = "holds (ours)"


def standing(claim: Claim) -> str:
    """The declared outcome, with a mark if the statement is not its source's."""
    return _OURS if claim.ours else claim.outcome


def declaration(claim: Claim) -> dict[str, Any]:
    return {key: getattr(claim, key) for key in ("id", "outcome", "ours", "statement", "source", "uses")}


def record(result: ClaimResult) -> dict[str, Any]:
    keys = "evidence", "passed", "failure", "assumptions", "sizes", "counterexamples", "corrections"
    steps = [_step_record(step) for step in result.steps]
    return declaration(result.claim) | {key: getattr(result, key) for key in keys} | {"steps": steps}


def _step_record(step: Step) -> dict[str, Any]:
    keys = "label", "role", "passed", "evidence", "detail"
    return {key: getattr(step, key) for key in keys} | {"given": list(map(readable, step.given))}


def tally(results: Sequence[ClaimResult]) -> str:
    counts = Counter(standing(result.claim) for result in results if result.passed)
    outcomes = ", ".join(f"{counts[kind]} {kind}" for kind in (*Outcome, _OURS) if counts[kind])
    return f"{counts.total()} of {len(results)} passed" + (f" ({outcomes})" if outcomes else "")


def listing(claims: Sequence[Claim]) -> Iterator[RenderableType]:
    yield table(["claim", "declared", "statement"], [(c.id, standing(c), c.statement) for c in claims])


def summary(results: Sequence[ClaimResult], detailed: bool) -> Iterator[RenderableType]:
    """One line a claim, after the steps of those that failed; or if `detailed`, every claim's steps."""
    yield from (text(f"{result}\n") for result in results if detailed or not result.passed)
    if not detailed:
        yield table(["claim", "outcome", "evidence", "checks", "result"], map(_row, results))
    yield text(tally(results), "bold")


def _row(result: ClaimResult) -> list[object]:
    return [
        result.claim.id,
        text(standing(result.claim), "" if result.claim.outcome is Outcome.HOLDS else "yellow"),
        result.evidence or "none",
        len(result.checks),
        text("passed", "green") if result.passed else text("FAILED", "bold red"),
    ]


def show(parts: Iterable[RenderableType]) -> None:
    terminal = console()
    for part in parts:
        terminal.print(part)


def _shown(statement: sympy.Basic | None) -> sympy.Basic | None:
    """What the page typesets of a step: one side of an equation, if the other is the same or too long."""
    options = [statement]
    if isinstance(statement, sympy.Eq):
        options = [statement.rhs] if statement.lhs == statement.rhs else [statement, statement.rhs]
    short = (formula for formula in options if formula is not None and _is_short(formula))
    return next((formula for formula in short if not formula.is_Atom), None)


def _is_short(formula: sympy.Basic) -> bool:
    return all(count < _LONGEST_TYPESET for count, _ in enumerate(sympy.preorder_traversal(formula)))


def write_report(path: Path, results: Sequence[ClaimResult]) -> None:
    from symcurv.reports.page import write_page

    write_page(
        path,
        "claims.jinja",
        "Verification of claims",
        results=results,
        tally=tally(results),
        shown=_shown,
        standing=standing,
    )
