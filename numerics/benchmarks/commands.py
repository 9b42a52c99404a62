"""Each command's wall time, and reading a file."""

import subprocess
import sys
from collections.abc import Iterator
from compileall import compile_dir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from symcurv import tables
from symcurv.numerics.benchmarks.measuring import Row, duration, race, timed, versus, within
from symcurv.tables import read_regression

FORMULA = "y ~ a*exp(-k*t) + c"
SCRIPT = """
import sys, numpy as np, sympy
from scipy.optimize import least_squares
t, y = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1, unpack=True)
a, c, k, x = symbols = sympy.symbols("a c k x")
f = a * sympy.exp(-k * x) + c
value, slopes = sympy.lambdify(symbols, f), sympy.lambdify(symbols, [f.diff(s) for s in (a, c, k)])
jacobian = lambda p: np.transpose(np.broadcast_arrays(*slopes(*p, t)))
print(least_squares(lambda p: value(*p, t) - y, [1, 1, 1], jacobian).x)
"""


def _python(*arguments: object) -> None:
    subprocess.run([sys.executable, "-P", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def _write(path: Path, count: int) -> Path:
    t = np.linspace(0, 5, count)
    y = 3 * np.exp(-0.7 * t) + 1 + 0.05 * np.random.default_rng(0).normal(size=count)
    np.savetxt(path, np.column_stack([t, y]), "%.6f", ",", header="t,y", comments="")
    return path


def rows() -> Iterator[Row]:
    # pip compiles what it installs, as it has the peers. A checkout may be set never to keep its bytecode.
    compile_dir(Path(tables.__file__).parents[1], quiet=2)
    symcurv = partial(_python, "-m", "symcurv")
    yield within("`symcurv --help`", race(partial(symcurv, "--help"))[0], 0.3)
    with TemporaryDirectory() as name:
        small, large = (_write(Path(name, f"{count}.csv"), count) for count in (30, 1_000_000))
        certificate, peer = Path(name, "fit.json"), "a SymPy and SciPy script"
        ours, theirs = race(
            partial(symcurv, "fit", small, FORMULA, "--certificate", certificate),
            partial(_python, "-c", SCRIPT, small),
        )
        yield versus("`symcurv fit`, 30 rows, no start, certified", ours, peer, theirs, 1 / 1.5)
        yield Row(
            "`symcurv check` on its certificate", duration(race(partial(symcurv, "check", certificate))[0])
        )
        ours, theirs = race(
            partial(symcurv, "fit", large, FORMULA, "--no-certify"),
            partial(_python, "-c", SCRIPT, large),
            rounds=2,
        )
        yield versus("`symcurv fit --no-certify`, 1,000,000 rows, no start", ours, peer, theirs)
        yield within("the same, certified", timed(partial(symcurv, "fit", large, FORMULA))[0], 10)
        ours, theirs = race(
            partial(read_regression, large, FORMULA),
            partial(np.loadtxt, large, delimiter=",", skiprows=1),
            rounds=2,
        )
        yield versus("reading those rows", ours, "`numpy.loadtxt`", theirs, 0.7)
    yield within("`symcurv verify`", timed(partial(symcurv, "verify"))[0], 20)
    yield within("`symcurv reproduce`", timed(partial(symcurv, "reproduce"))[0], 120)
