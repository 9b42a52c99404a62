"""The command line. Exit status: 0 done, 1 a check failed, 2 bad input.

Each command's module imports only Click at the top, so that `--help` stays quick.
"""

import atexit
import gc
import sys

import click

from symcurv.cli.check import check
from symcurv.cli.fit import fit
from symcurv.cli.reproduce import reproduce
from symcurv.cli.verify import verify
from symcurv.errors import InputError
from symcurv.streams import command_streams

app = click.Group(
    commands=[verify, reproduce, fit, check],
    help="Prove, reproduce, fit and certify: curvature in least-squares and neural-network learning.",
    context_settings={"show_default": True, "max_content_width": 110},
)


def main() -> None:
    # A short command mostly imports, which leaves no garbage. Looking for it took a tenth of the run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    with command_streams():
        try:
            try:
                app(prog_name="symcurv")
            finally:
                sys.stdout.flush()  # a full disk is an error like any other
        except InputError as error:
            print(f"error: {error}", file=sys.stderr)
            sys.exit(2)
