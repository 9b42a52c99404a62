"""`symcurv reproduce`: find the experiments, run them, and compare with the papers."""

import json
import pkgutil
import runpy
import sys
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from click import argument, command, option

from symcurv import limits
from symcurv.errors import InputError, quoted
from symcurv.files import check_output

if TYPE_CHECKING:
    from symcurv.reports.experiments import Experiment

DEFAULT_FOLDER = Path("symcurv-results")
_DEFAULT_JOBS = 8  # each worker holds its own SymPy and SciPy, about 150 MiB


@command()
@argument("names", nargs=-1, metavar="[NAME]...")
@option("--list", "list_only", is_flag=True, help="List the experiments without running them.")
@option("--full", is_flag=True, help="The papers' protocol: 100 starts and 20,000 sweeps. Takes long.")
@option(
    "--out",
    type=Path,
    metavar="DIR",
    help=f"Save figures, numbers and a page. With --full: {DEFAULT_FOLDER}.",
)
@option("--data", type=Path, metavar="FILE", help="The ball-bearing data.")
@option("--jobs", type=int, metavar="N", help=f"Workers. Default: one a core, up to {_DEFAULT_JOBS}.")
@option("--json", "as_json", is_flag=True, help="Print JSON.")
def reproduce(
    names: tuple[str, ...],
    list_only: bool,
    full: bool,
    out: Path | None,
    data: Path | None,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Run the papers' experiments, and say which results reproduce.

    Each NAME is an experiment or a script. By default all experiments run.
    """
    with redirect_stdout(sys.stderr):  # what a user's script prints must not spoil the JSON
        experiments = _select(names)
    if list_only:
        _print_list(experiments, as_json)
        return

    from joblib import cpu_count

    from symcurv.reports.experiments import Settings
    from symcurv.reports.plots import default_style
    from symcurv.reports.reproduction import Report, print_result
    from symcurv.reports.terminal import progress

    workers = min(cpu_count(), _DEFAULT_JOBS) if jobs is None else limits.whole_number("--jobs", jobs, 1, 256)
    report = Report(experiments, full, out or (DEFAULT_FOLDER if full else None))
    # A bad file or folder is refused now, not after the long runs.
    for experiment in experiments:
        if experiment.read_data and data:
            experiment.read_data(data)
    inputs = {"the data file": data} | {f"the script {name}": Path(name) for name in names}
    for path in report.paths():
        check_output(path, inputs)
    report.write_overview()

    for number, experiment in enumerate(experiments, 1):
        title = f"{experiment.name} ({number} of {len(experiments)})"
        with progress(title, total=1) as advance, redirect_stdout(sys.stderr), default_style():
            result = experiment.run(Settings(full, data, workers, advance))
            report.add(experiment, result)
        if not as_json:
            print_result(experiment, result)
    if as_json:
        print(report.to_json())
    else:
        report.print_summary()


def discover() -> dict[str, "Experiment"]:
    """The experiments that ship in symcurv.numerics, paper by paper."""
    package = import_module("symcurv.numerics")
    scripts = [m.name for m in pkgutil.iter_modules(package.__path__) if not m.ispkg and m.name[0] != "_"]
    found = [e for name in scripts for e in _declared(vars(import_module(f"{package.__name__}.{name}")))]
    return {experiment.name: experiment for experiment in sorted(found, key=lambda e: e.source)}


def _declared(namespace: dict[str, object]) -> list["Experiment"]:
    from symcurv.reports.experiments import Experiment

    return [value for value in namespace.values() if isinstance(value, Experiment)]


def _select(names: tuple[str, ...]) -> list["Experiment"]:
    shipped = discover()
    chosen = [experiment for name in names for experiment in _named(name, shipped)]
    return list(({experiment.name: experiment for experiment in chosen} or shipped).values())


def _named(name: str, shipped: dict[str, "Experiment"]) -> list["Experiment"]:
    if name in shipped:
        return [shipped[name]]
    if not (name.endswith(".py") and Path(name).is_file()):
        raise InputError(f"unknown experiment {quoted(name)}; choose from {', '.join(shipped)}")
    try:
        declared = _declared(runpy.run_path(name))
    except Exception as error:
        raise InputError(f"cannot load {name}: {type(error).__name__}: {error}") from None
    if not declared:
        raise InputError(f"{name} declares no experiment")
    return declared


def _print_list(experiments: list["Experiment"], as_json: bool) -> None:
    from symcurv.reports import terminal

    headers = ["name", "source", "title"]
    rows = [[experiment.name, experiment.source, experiment.title] for experiment in experiments]
    if as_json:
        print(json.dumps({"experiments": [dict(zip(headers, row, strict=True)) for row in rows]}))
    else:
        terminal.console().print(terminal.table(headers, rows))
