"""Runs each section in a fresh process on one thread, and prints its rows as a Markdown table."""

import argparse
import os
import platform
import subprocess
import sys
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec

SECTIONS = [
    "derivatives",
    "compiled",
    "fitting",
    "searching",
    "inference",
    "batches",
    "networks",
    "classifiers",
    "descent",
    "rigour",
    "certifying",
    "boxes",
    "scale",
    "commands",
]
ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1",
    "JAX_ENABLE_X64": "1",
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m symcurv.numerics.benchmarks", description=__doc__)
    parser.epilog = "The NIST rows need SYMCURV_DATA to name a folder that holds nist.json."
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)}; default: all")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.sections).difference(SECTIONS):
        parser.error(f"unknown section {unknown.pop()!r}")
    if not (all(map(find_spec, ["jax", "lmfit", "maingopy", "sklearn"]))):
        parser.error('the peers are missing: pip install ".[benchmarks]"')
    if arguments.here:
        for row in import_module(f"{__package__}.{arguments.sections[0]}").rows():
            print("| " + " | ".join(row) + " |", flush=True)
        return
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "sympy", "jax", "lmfit"))
    print(f"Python {platform.python_version()} on {platform.machine()}, {os.cpu_count()} cores; {libraries}.")
    for section in arguments.sections or SECTIONS:
        print(f"\n### {section.capitalize()}\n\n| work | symcurv | peer | peer's | ratio | target |")
        print("|---|---|---|---|---|---|", flush=True)
        command = [sys.executable, "-P", "-m", str(__package__), "--here", section]
        subprocess.run(command, env=os.environ | ONE_THREAD, check=True)


if __name__ == "__main__":
    main()
