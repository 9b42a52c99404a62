"""`symcurv fit`: fit a formula to a data file, and certify the point that the fit reaches."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import argument, command, option

from symcurv.cli.assignments import read_quantities, read_ranges, read_values
from symcurv.cli.fit_by import fit_by
from symcurv.cli.fit_global import search_bounds
from symcurv.errors import InputError
from symcurv.files import check_output, write_whole

if TYPE_CHECKING:
    from symcurv.certificates import Certificate
    from symcurv.solvers import Fit
    from symcurv.tables import Regression

_BASE_SECONDS = 30
_SECONDS_PER_TERM = 1e-4  # for each row and Hessian entry: several passes in ball arithmetic
# The radius is still as small as float64 can prove. Insisting on more digits would take gradients in Arb.
_FLOAT_DIGITS = 6


@command()
@argument("file")
@argument("formula")
@option("--start", multiple=True, metavar="a=1,k=2", help="Starting values. Without them, a search is run.")
@option("--bounds", multiple=True, metavar="K=0:,h=0.5:4", help="Limits on parameters, as low:high.")
@option("--fix", multiple=True, metavar="c=0", help="Hold parameters at these values.")
@option("--by", metavar="COLUMN", help="Fit each level of this column apart.")
@option("--sigma", metavar="COLUMN|NUMBER", help="The noise; relative, unless --absolute-sigma.")
@option("--absolute-sigma", is_flag=True, help="Trust sigma: do not scale the errors to the residuals.")
@option(
    "--loss",
    default="squares",
    metavar="NAME",
    help="soft_l1, cauchy, poisson, cross_entropy, or a formula in f and y.",
)
@option("--derive", multiple=True, metavar="half=log(2)/k", help="Also report a formula of the parameters.")
@option("--plot", type=Path, metavar="FILE", help="Draw the fit: .png, .svg or .pdf.")
@option("--certificate", type=Path, metavar="FILE", help="Save the proof, for `check`.")
@option("--json", "as_json", is_flag=True, help="Print JSON.")
@option("--certify/--no-certify", default=True, help="Prove what kind of point the fit reached.")
@option("--global", "globally", is_flag=True, help="Search all of --bounds; prove no fit there is better.")
@option("--jobs", default=1, metavar="N", help="Processes for --global; -1 is one for each core.")
@option(
    "--timeout",
    type=float,
    metavar="SECONDS",
    help="For certifying (30, and more for large files), and for --global (60).",
)
@option("--decimal", metavar="point|comma", help="The file's decimal mark.")
@option("--columns", metavar="x,y", help="Name the columns, in order.")
@option("--sheet", metavar="NAME", help="A workbook's sheet; by default the first.")
@option("--encoding", metavar="NAME", help="The file's encoding, if not UTF-8.")
@option("--method", default="auto", metavar="NAME", help="The descent method.")
@option("--restarts", type=int, metavar="N", help="Further starts to search from.")
@option("--seed", default=0, metavar="N", help="Seeds that search.")
def fit(
    file: str,
    formula: str,
    start: Sequence[str],
    bounds: Sequence[str],
    fix: Sequence[str],
    by: str | None,
    sigma: str | None,
    derive: Sequence[str],
    plot: Path | None,
    certificate: Path | None,
    as_json: bool,
    certify: bool,
    globally: bool,
    jobs: int,
    timeout: float | None,
    decimal: str | None,
    method: str,
    restarts: int | None,
    seed: int,
    **settings: Any,
) -> None:
    """Fit a formula to a data file, and certify the result.

    FILE is a text table or an .xlsx workbook; - is standard input. FORMULA is such as "y ~ a*exp(-k*x)".

    Names in FORMULA that match columns are inputs, and the rest are parameters.
    Vm[state] is a parameter for each level of the column state.
    """
    from symcurv.reports import fit_json, fit_summary, terminal
    from symcurv.tables import read_regression

    if globally and by is not None:
        raise InputError("--global cannot go with --by; give each level its parameters, as in k[state]")
    if certificate and not (certify or globally):
        raise InputError("--certificate and --no-certify cannot go together")
    if timeout is not None and not timeout > 0:
        raise InputError(f"--timeout must be positive; got {timeout:g}")
    if by is not None and (plot or certificate):
        raise InputError("--plot and --certificate hold one fit, so they cannot go with --by")
    _check_outputs(None if file == "-" else Path(file), plot, certificate)
    theta = read_values("--start", start)
    settings |= {"fix": read_values("--fix", fix), "bounds": read_ranges("--bounds", bounds)}
    with terminal.progress(f"Reading {Path(file).name}"):
        data = read_regression(_source(file), formula, sigma, decimal, theta or (), by=by, **settings)
    options = {"method": method, "restarts": restarts, "seed": seed}
    quantities = read_quantities(derive, data.problem.parameters)
    if by is not None:
        return fit_by(
            data,
            by,
            theta,
            options,
            quantities,
            partial(_certify, timeout=timeout) if certify else None,
            as_json,
        )
    found = None
    if globally:
        found = search_bounds(data, partial(_descend, data, theta, **options), timeout, jobs)
        theta, options["restarts"] = (found.values, 0) if found.upper < math.inf else (theta, restarts)
    result = _descend(data, theta, **options)
    if not as_json:  # now, so that interrupting a long proof does not lose the fit
        terminal.console().print(*fit_summary.fit_for_terminal(data, result, quantities), sep="\n")
    proof = _certify(data, result, timeout) if certify else None
    if as_json:
        content = fit_json.as_json(data, result, proof, quantities) | fit_json.bounds_as_json(found)
        print(json.dumps(content, indent=2, allow_nan=False))
    else:
        terminal.console().print(fit_summary.verdict_for_terminal(data, proof, found))
    if certificate and (kept := found or proof):
        write_whole(certificate, kept.to_json())
    if plot:
        from symcurv.reports import fit_figure, plots

        with terminal.progress("Drawing"), plots.default_style():
            plots.save(fit_figure.draw_with_verdict(result, f"{data.left} ~ {data.right}", proof), plot)


def _source(file: str) -> object:
    if file == "-" and sys.stdin is None:
        raise InputError("standard input is closed")
    return sys.stdin.buffer if file == "-" else file


def _check_outputs(source: Path | None, plot: Path | None, certificate: Path | None) -> None:
    """Refuses before the work what would fail, or destroy something, after it."""
    from symcurv.reports.plots import format_of

    if plot:
        check_output(plot, {"the data file": source})
        format_of(plot)
    if certificate:
        check_output(certificate, {"the data file": source, "the --plot file": plot})


def _descend(data: Regression, start: dict[str, Any] | None, **options: Any) -> Fit:
    from symcurv import solvers
    from symcurv.reports.terminal import progress

    try:
        with progress("Fitting"):
            return solvers.fit(data.problem, start, **options)
    except InputError as error:
        inputs = ", ".join(data.problem.model.inputs) or "none"
        roles = f"Inputs: {inputs}. Parameters: {', '.join(data.problem.parameters)}."
        raise InputError(f"{data.in_file_rows(str(error))}\n{roles}") from None


def _certify(data: Regression, result: Fit, timeout: float | None) -> Certificate:
    from symcurv.certificates import certify
    from symcurv.certificates.certificate import MANY_ROWS
    from symcurv.reports.terminal import progress

    problem = data.problem
    if timeout is None:
        timeout = round(_BASE_SECONDS + _SECONDS_PER_TERM * problem.rows * len(problem.parameters) ** 2)
    with progress(f"Certifying on {problem.rows:,} rows (--no-certify skips this)"):
        digits = _FLOAT_DIGITS if problem.rows > MANY_ROWS else 30
        return certify(problem, result.theta, digits, timeout=timeout)
