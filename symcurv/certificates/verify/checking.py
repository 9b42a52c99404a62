"""Checks a stored certificate: every field that asserts something is proved again, with no search."""

from flint import arb

from symcurv.arithmetic import Balls
from symcurv.certificates import bounds_format
from symcurv.certificates.evidence import Conclusion, Refusal, Verdict, require, rounded_up
from symcurv.certificates.format import read
from symcurv.certificates.json_fields import load
from symcurv.certificates.verify.boxes.replay import Confirmed, replay
from symcurv.certificates.verify.gap import gap_at_theta
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood
from symcurv.certificates.verify.verifier import distance, verify
from symcurv.deadline import OutOfTime, within
from symcurv.errors import InputError
from symcurv.models import Landscape

CHECK_SECONDS = 120.0


def check(json_text: str | bytes, timeout: float | None = CHECK_SECONDS) -> bool:
    """True only if the certificate's evidence proves its verdict. False for `undecided`.

    Raises InputError if the text is malformed, or if checking takes more than `timeout` seconds.
    """
    try:
        confirm(json_text, timeout)
    except Refusal:
        return False
    return True


def confirm(json_text: str | bytes, timeout: float | None) -> Conclusion | Confirmed:
    """What the certificate proves, or a Refusal that says why it does not."""
    try:
        return within(timeout, lambda: _confirm(json_text))
    except OutOfTime:
        raise InputError(
            f"the certificate could not be checked in {timeout:g} s; raise the timeout"
        ) from None


def _require_values(problem: Landscape) -> None:
    """Balls would take a limit from one side for the value, even with data on the other."""
    try:
        problem.require_values()
    except InputError as error:
        raise Refusal(str(error)) from None


def _confirm(json_text: str | bytes) -> Conclusion | Confirmed:
    if bounds_format.is_meant(content := load(json_text)):
        _require_values((bounds := bounds_format.read(content)).problem)
        return replay(bounds)
    _require_values((document := read(content)).problem)
    near = VerdictNeighbourhood(document.problem, document.theta)
    if document.proposition is None or document.verdict is Verdict.UNDECIDED:
        bound = (
            "" if (gap := gap_at_theta(near)) is None else f", but E can fall by at most {rounded_up(gap)}"
        )
        raise Refusal(f"the certificate holds no proved verdict{bound}")
    conclusion = verify(near, document.proposition)
    require(
        conclusion.verdict is document.verdict,
        f"the evidence proves {conclusion.verdict}, not {document.verdict}",
    )
    with (balls := Balls(document.proposition.bits)).working():
        stated, true = balls.number(document.distance), distance(near, document.proposition, balls)
        require(true <= stated <= true * arb("1.000000000001"), "the stated distance is not the point's")
    return conclusion
