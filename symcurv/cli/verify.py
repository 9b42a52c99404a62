"""`symcurv verify`: check the papers' claims, or a user's own."""

from __future__ import annotations

import contextlib
import difflib
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from click import argument, command, option

from symcurv.errors import InputError, quoted
from symcurv.files import check_output

if TYPE_CHECKING:
    from symcurv.prover import Claim


@command()
@argument("names", nargs=-1, metavar="[ID|SCRIPT.py]...")
@option("--list", "list_only", is_flag=True, help="List the claims without checking them.")
@option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@option("--report", type=Path, metavar="DIR", help="Also write the results to DIR/verify.html.")
def verify(names: tuple[str, ...], list_only: bool, as_json: bool, report: Path | None) -> None:
    """Prove the papers' claims, or those in your own script.

    A claim that is named by its ID is shown step by step. A script is run as Python.
    """
    from symcurv.reports import claims as views
    from symcurv.reports.terminal import progress

    if list_only and report:
        raise InputError("--list checks nothing, so there is no --report to write")
    if report and report.exists() and not report.is_dir():
        raise InputError(f"--report takes a folder, but {report} is a file")
    if report:
        check_output(report / "verify.html", {f"the script {name}": Path(name) for name in names})
    results = []
    with contextlib.redirect_stdout(sys.stderr):  # what a user's script prints must not spoil the JSON
        claims, detailed = _selected(names)
        with progress("Verifying", len(claims)) as advance:
            for claim in [] if list_only else claims:
                results.append(claim.run())
                advance(1)
    if as_json:
        records = map(views.declaration, claims) if list_only else map(views.record, results)
        print(json.dumps({"claims": list(records)}, indent=2))
    else:
        views.show(views.listing(claims) if list_only else views.summary(results, detailed))
    if report:
        views.write_report(report / "verify.html", results)
        print(f"wrote {report / 'verify.html'}", file=sys.stderr)
    if not all(result.passed for result in results):
        raise SystemExit(1)


def _selected(names: tuple[str, ...]) -> tuple[list[Claim], bool]:
    """The claims named, and whether they were named by id. Ids choose from the scripts, if any are given."""
    from symcurv.prover import load_claims, shipped_claims

    scripts = [name for name in dict.fromkeys(names) if name.endswith(".py")]
    ids = [name for name in dict.fromkeys(names) if name not in scripts]
    known: dict[str, Claim] = {}
    for claim in [c for script in scripts for c in load_claims(script)] or shipped_claims():
        if known.setdefault(claim.id, claim) is not claim:
            raise InputError(f"two claims have the id {quoted(claim.id)}")
    for name in ids:
        if name not in known:
            close = difflib.get_close_matches(name, known)
            hint = f"did you mean {' or '.join(close)}?" if close else "--list shows them all"
            raise InputError(f"no claim has the id {quoted(name)}; {hint}")
    return [known[name] for name in ids or known], bool(ids)
