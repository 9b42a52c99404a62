"""`symcurv check`: prove a stored certificate again."""

from pathlib import Path

from click import argument, command, option


@command()
@argument("certificate", type=Path, metavar="CERTIFICATE.json")
@option("--timeout", default=600.0, metavar="SECONDS", help="Give up after this long.")
def check(certificate: Path, timeout: float) -> None:
    """Check that a certificate's evidence proves its verdict."""
    from symcurv.certificates.evidence import Refusal
    from symcurv.certificates.verify.checking import confirm
    from symcurv.files import read_bytes
    from symcurv.reports import terminal

    content, console = read_bytes(certificate), terminal.console()
    try:
        with terminal.progress("Checking"):
            finding = confirm(content, timeout)
    except Refusal as refusal:
        console.print(terminal.text("rejected:", "bold red"), terminal.text(refusal), soft_wrap=True)
        raise SystemExit(1) from None
    console.print(terminal.text(f"verified: {finding.verdict}", "bold green"))
    console.print(terminal.text(finding.words))
