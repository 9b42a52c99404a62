"""The one door to a verdict. Both `certify` and `check` pass their propositions through it.

Each kind of evidence has its rule, which says what sort of point the proposed one is. Here that point is
tied to theta. It must lie in theta's neighbourhood, and if theta is stationary it must be theta. So the
point is theta, or theta's gradient is provably not 0. (With a positive radius around theta, the stationary
point is the only one of its slice in that box: if theta is stationary, it is theta.)
"""

from collections.abc import Callable
from functools import partial

from flint import arb

from symcurv.arithmetic import Balls
from symcurv.certificates.evidence import (
    Conclusion,
    Curves,
    Embedding,
    Exclusion,
    Face,
    Family,
    Infimum,
    Proposition,
    Quartic,
    Slice,
    Slope,
    Valley,
    require,
)
from symcurv.certificates.verify.curves import verify_curves
from symcurv.certificates.verify.embedding import verify_embedding
from symcurv.certificates.verify.exclusion import verify_exclusion
from symcurv.certificates.verify.face import require_bounds_to_agree, verify_face
from symcurv.certificates.verify.family import verify_family
from symcurv.certificates.verify.floats_first import floats_first
from symcurv.certificates.verify.gap import against_the_floor
from symcurv.certificates.verify.infimum import verify_infimum
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood
from symcurv.certificates.verify.quartic import verify_quartic
from symcurv.certificates.verify.slice import verify_slice
from symcurv.certificates.verify.slope import verify_slope
from symcurv.certificates.verify.valley import verify_valley


def verify(near: VerdictNeighbourhood, proposition: Proposition) -> Conclusion:
    """What the proposition's evidence proves. Raises Refusal if that is nothing."""
    with (balls := Balls(proposition.bits)).working():
        radius = balls.number(proposition.radius)
        require(
            proposition.radius == 0
            or (isinstance(proposition.evidence, Slice | Embedding | Face) and radius > 0),
            "this evidence does not give that radius",
        )
        conclusion = _apply_rule(near, proposition, balls)
        if near.problem.bounds is not None and not isinstance(proposition.evidence, Face):
            require_bounds_to_agree(near, proposition, conclusion.verdict, balls)
        require(
            near.holds(near.offsets(proposition.point, balls), blur=radius),
            "the point lies outside the neighbourhood of theta",
        )
        require(
            proposition.point == near.theta or not near.may_be_stationary(proposition.bits),
            "theta may itself be stationary, so a verdict must be about theta",
        )
        return against_the_floor(near, proposition, conclusion, balls)


def _apply_rule(near: VerdictNeighbourhood, proposition: Proposition, balls: Balls) -> Conclusion:
    def on_its_box(rule: Callable[..., Conclusion]) -> Conclusion:
        proof = partial(rule, near, proposition, proposition.evidence, balls)
        is_exact = proposition.radius == 0 and not isinstance(proposition.evidence, Slope)
        return proof(balls) if is_exact else floats_first(near.problem, balls, proof)

    match proposition.evidence:
        case Slice():
            return on_its_box(verify_slice)
        case Embedding() as embedding:
            return verify_embedding(near, proposition, embedding, balls)
        case Curves() as curves:
            return verify_curves(near, proposition, curves, balls)
        case Valley() as valley:
            return verify_valley(near, proposition, valley, balls)
        case Quartic() as quartic:
            return verify_quartic(near, proposition, quartic, balls)
        case Family() as family:
            return verify_family(near, proposition, family, balls)
        case Face():
            return on_its_box(verify_face)
        case Slope():
            return on_its_box(verify_slope)
        case Exclusion():
            return verify_exclusion(near, proposition, balls)
        case Infimum():
            return verify_infimum(near, proposition, balls)


def distance(near: VerdictNeighbourhood, proposition: Proposition, balls: Balls) -> arb:
    """An upper bound on the Euclidean distance from theta to the proposition's point, tight to rounding."""
    squares = (offset.abs_upper() ** 2 for offset in near.offsets(proposition.point, balls))
    return sum(squares, start=arb(0)).sqrt().upper()
