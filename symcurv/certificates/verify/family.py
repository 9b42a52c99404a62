"""A non-strict minimum or maximum on a given family of stationary points (Morse-Bott).

Let φ be smooth near s₀ in R^k, with φ(s₀) = x, a tangent map of rank k, and ∇E(φ(s)) = 0 identically.
Then the stationary points near x include a k-dimensional manifold, on which E is constant and whose
tangents lie in the kernel of H. If H is also definite on some n - k coordinates, its kernel is no larger,
and by the Morse-Bott lemma E is near x that constant plus a definite quadratic across the manifold.

With k = n, E is locally constant, which counts as a non-strict minimum.
"""

from typing import Any

from symcurv.arithmetic import Arithmetic, Array, Balls
from symcurv.certificates.evidence import Conclusion, Family, Proposition, Verdict, require
from symcurv.certificates.verify import reasons
from symcurv.certificates.verify.balls import around, block, definite, finite, others, sign, speck, to_matrix
from symcurv.certificates.verify.identities import vanishes, vanishes_on
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood
from symcurv.certificates.verify.smoothness import smooth_derivatives
from symcurv.models.derivation import derive
from symcurv.models.formulas import SystemRows
from symcurv.models.maps import RowMap


def parametrisation(family: Family, arithmetic: Arithmetic) -> RowMap:
    """φ, which is derived and evaluated as a model is."""
    return SystemRows(derive(family.expressions, family.symbols, ()), arithmetic)


def tangents(family: Family, balls: Balls) -> Array:
    """Encloses the (n, k) tangent map, once the family is proved smooth around its values."""
    expansion = parametrisation(family, balls).expand(around(balls.array(family.values), speck()), 1)
    require(
        finite(expansion.values, expansion.slopes),
        "the family is undefined or not smooth at the given values",
    )
    return expansion.slopes.T


def verify_family(
    near: VerdictNeighbourhood, proposition: Proposition, family: Family, balls: Balls
) -> Conclusion:
    problem, point = near.problem, proposition.point
    flat, across = len(family.symbols), others(near.size, family.fixed)

    def miss(numbers: Arithmetic) -> Any:
        return parametrisation(family, numbers).values(numbers.array(family.values)) - numbers.array(point)

    def gradient(numbers: Arithmetic, s: Array) -> Any:
        return problem.evaluator(numbers).gradient(parametrisation(family, numbers).values(s))

    minor = to_matrix(tangents(family, balls)[list(family.fixed)]).det()
    require(sign(minor) != 0, f"the family's tangents do not have rank {flat} at the point")
    require(vanishes(miss, balls), "the family does not pass exactly through the point")
    _, _, hessian = smooth_derivatives(problem, around(balls.array(point), speck()), balls)
    bend = definite(block(hessian, across))
    require(bend != 0, f"the Hessian does not have {len(across)} eigenvalues of one sign across the family")
    require(
        vanishes_on(around(balls.array(family.values), speck()), gradient, balls),
        "the gradient cannot be proved to vanish identically on the family",
    )
    if not across:
        return Conclusion(
            Verdict.NONSTRICT_MINIMUM, "E is constant near this point: no parameter affects it."
        )
    summary = reasons.extremum(problem, hessian, bend, family.fixed)
    return Conclusion(
        Verdict.extremum(bend, strict=False),
        f"{summary} The gradient vanishes identically on a family through the point (Morse-Bott).",
    )
