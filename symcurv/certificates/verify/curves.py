"""A degenerate saddle: one curve along which E goes up, and one along which it goes down.

If E is smooth at x and E(x + t u + t² v + ...) = E(x) + c t^m + O(t^(m+1)) with c ≠ 0, then E - E(x) has
the sign of c for all small t > 0. With both signs, the stationary point x has higher and lower points
arbitrarily near. The coefficients below t^m must vanish exactly, and a ball gives the sign of c.

Curves never prove a minimum or a maximum: they say nothing of the points that they miss.
"""

from typing import Any

from flint import arb

from symcurv.arithmetic import Arithmetic, Balls
from symcurv.certificates.evidence import Conclusion, Curve, Curves, Proposition, Vector, Verdict, require
from symcurv.certificates.verify.balls import sign
from symcurv.certificates.verify.identities import vanishes
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood
from symcurv.certificates.verify.smoothness import stationary_hessian
from symcurv.models import Landscape


def leading_coefficient(problem: Landscape, point: Vector, curve: Curve, balls: Balls) -> arb:
    """The coefficient of t^order along a curve from a stationary point, once the lower ones are proved 0."""

    def series(numbers: Arithmetic, order: int) -> Any:
        return problem.evaluator(numbers).series([numbers.array(v) for v in (point, *curve.terms)], order)

    require(
        curve.order == 2 or vanishes(lambda numbers: series(numbers, curve.order - 1)[2:], balls),
        f"the terms below t^{curve.order} along a curve cannot be proved exactly 0",
    )
    return series(balls, curve.order)[curve.order]


def verify_curves(
    near: VerdictNeighbourhood, proposition: Proposition, curves: Curves, balls: Balls
) -> Conclusion:
    stationary_hessian(near.problem, proposition.point, balls)
    up, down = (
        leading_coefficient(near.problem, proposition.point, c, balls) for c in (curves.up, curves.down)
    )
    require(sign(up) > 0, "E does not provably rise along the upward curve")
    require(sign(down) < 0, "E does not provably fall along the downward curve")
    kind = "saddle" if curves.up.order == curves.down.order == 2 else "degenerate saddle"
    return Conclusion(
        Verdict.SADDLE,
        f"A {kind}: E changes by {down.str(3, radius=False)} t^{curves.down.order} along one "
        f"curve and by {up.str(3, radius=False)} t^{curves.up.order} along another.",
        "Follow the first to leave it.",
    )
