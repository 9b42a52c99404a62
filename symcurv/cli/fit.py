"""`symcurv fit`: fit a formula to a data file, and certify the point that the fit reaches."""

from __future__ import annotations

import json
import math
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from symcurv.cli.assignments import read_ranges, read_values
from symcurv.cli.fit_by import fit_by
from symcurv.cli.fit_global import search_bounds
from symcurv.errors import InputError, quoted
from symcurv.files import check_output, write_whole

if TYPE_CHECKING:
    from symcurv.certificates import Certificate
    from symcurv.solvers import Fit
    from symcurv.tables import Regression

_BASE_SECONDS = 30
_SECONDS_PER_TERM = 1e-4  # for each row and Hessian entry: several passes in ball arithmetic
# The radius is still as small as float64 can prove. Insisting on more digits would take gradients in Arb.
_FLOAT_DIGITS = 6


def fit(
    file: Annotated[str, Argument(metavar="FILE", help="A text table or .xlsx; - is standard input.")],
    formula: Annotated[str, Argument(metavar="FORMULA", help='Such as "y ~ a*exp(-k*x)".')],
    start: Annotated[
        list[str] | None, Option(metavar="a=1,k=2", help="Starting values. Without them, a search is run.")
    ] = None,
    bounds: Annotated[
        list[str] | None, Option(metavar="K=0:,h=0.5:4", help="Limits on parameters, as low:high.")
    ] = None,
    fix: Annotated[list[str] | None, Option(metavar="c=0", help="Hold parameters at these values.")] = None,
    by: Annotated[str | None, Option(metavar="COLUMN", help="Fit each level of this column apart.")] = None,
    sigma: Annotated[
        str | None, Option(metavar="COLUMN", help="Each row's noise; relative, unless --absolute-sigma.")
    ] = None,
    absolute_sigma: Annotated[
        bool, Option("--absolute-sigma", help="Trust sigma: do not scale the errors to the residuals.")
    ] = False,
    loss: Annotated[
        str,
        Option(
            metavar="NAME", help="squares, soft_l1, cauchy, poisson, cross_entropy, or a formula in f and y."
        ),
    ] = "squares",
    derive: Annotated[
        list[str] | None, Option(metavar="half=log(2)/k", help="Also report a formula of the parameters.")
    ] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw the fit: .png, .svg or .pdf.")] = None,
    certificate: Annotated[Path | None, Option(metavar="FILE", help="Save the proof, for `check`.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    certify: Annotated[bool, Option(help="Prove what kind of point the fit reached.")] = True,
    globally: Annotated[
        bool, Option("--global", help="Search all of --bounds, and prove that no fit there is better.")
    ] = False,
    jobs: Annotated[int, Option(metavar="N", help="Processes for --global; -1 is one for each core.")] = 1,
    timeout: Annotated[
        float | None,
        Option(
            metavar="SECONDS", help="For certifying (30, and more for large files), and for --global (60)."
        ),
    ] = None,
    decimal: Annotated[str | None, Option(metavar="point|comma", help="The file's decimal mark.")] = None,
    columns: Annotated[str | None, Option(metavar="x,y", help="Name the columns, in order.")] = None,
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="A workbook's sheet; by default the first.")
    ] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="The file's encoding, if not UTF-8.")] = None,
    method: Annotated[str, Option(metavar="NAME", help="The descent method.")] = "auto",
    restarts: Annotated[int | None, Option(metavar="N", help="Further starts to search from.")] = None,
    seed: Annotated[int, Option(metavar="N", help="Seeds that search.")] = 0,
) -> None:
    """Fit a formula to a data file, and certify the result.

    Names in FORMULA that match columns are inputs, and the rest are parameters.
    Vm[state] is a parameter for each level of the column state.
    """
    from symcurv.reports import fit_summary, terminal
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
    settings: dict[str, Any] = {"fix": read_values("--fix", fix), "bounds": read_ranges("--bounds", bounds)}
    settings |= {"loss": loss, "absolute_sigma": absolute_sigma}
    settings |= {"columns": columns, "sheet": sheet, "encoding": encoding}
    with terminal.progress(f"Reading {Path(file).name}"):
        data = read_regression(_source(file), formula, sigma, decimal, theta or (), by=by, **settings)
    options = {"method": method, "restarts": restarts, "seed": seed}
    quantities = _read_quantities(derive or [], data.problem.parameters)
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
        content = fit_summary.as_json(data, result, proof, quantities) | fit_summary.bounds_as_json(found)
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


def _read_quantities(options: list[str], parameters: tuple[str, ...]) -> dict[str, str]:
    """Formulas by name, checked before the fit. One with no name is its own."""
    from symcurv.solvers.inference.bands import read_quantity
    from symcurv.tables import split_outside_names

    quantities = {}
    for option in filter(None, split_outside_names(",".join(options), ",")):
        parts = split_outside_names(option, "=")
        name, formula = parts if len(parts) == 2 else (option, option)
        if name in quantities or name in parameters:
            raise InputError(f"--derive: the name {quoted(name)} is taken")
        read_quantity(formula, parameters)
        quantities[name] = formula
    return quantities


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
