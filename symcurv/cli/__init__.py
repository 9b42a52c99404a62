"""The command line. Exit status: 0 done, 1 a check failed, 2 bad input.

Each command's module imports only Typer at the top, so that `--help` stays quick.
"""

import sys

import typer

from symcurv.cli.check import check
from symcurv.cli.fit import fit
from symcurv.cli.reproduce import reproduce
from symcurv.cli.verify import verify
from symcurv.errors import InputError
from symcurv.streams import command_streams

app = typer.Typer(
    help="Prove, reproduce, fit and certify: curvature in least-squares and neural-network learning.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (verify, reproduce, fit, check):
    app.command()(command)


def main() -> None:
    with command_streams():
        try:
            try:
                app(prog_name="symcurv")
            finally:
                sys.stdout.flush()  # a full disk is an error like any other
        except InputError as error:
            print(f"error: {error}", file=sys.stderr)
            sys.exit(2)
