"""A strict minimum or maximum whose Hessian has a one-dimensional kernel, decided at any order.

Let x be stationary, and let H be definite in all coordinates F but one, s. Near x the gradient in F vanishes
on one curve y(s), the valley's floor. By the splitting lemma, E is the sum of a definite quadratic across
that curve and the reduced function φ(s) = E(s, y(s)).

Let γ(t) be a polynomial curve from x along which s moves at a speed that is not 0, and on which

1. the gradient in F is O(t^(k+1));
2. E = E(x) + c t^(2k) + O(t^(2k+1)), where c has the sign of H_FF.

By 1, γ is within O(t^(k+1)) of the floor, where E is stationary in F, so E(γ) = φ + O(t^(2k+2)). By 2, φ then
has a strict extremum of H_FF's kind, and so has E. Without 1, Peano's surface would pass along a straight
line.

A first term of odd order or of the other sign makes a saddle, which the same curve shows (see curves.py).
"""

from collections.abc import Sequence

import numpy as np

from symcurv.arithmetic import Arithmetic, Array, Balls
from symcurv.certificates.evidence import Conclusion, Proposition, Valley, Verdict, require
from symcurv.certificates.verify.balls import block, definite, others, sign
from symcurv.certificates.verify.curves import leading_coefficient
from symcurv.certificates.verify.identities import vanishes
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood
from symcurv.certificates.verify.reasons import kind_of
from symcurv.certificates.verify.smoothness import stationary_hessian
from symcurv.models import Landscape


def gradient_series(
    problem: Landscape, numbers: Arithmetic, curve: Sequence[Array], free: list[int], order: int
) -> Array:
    """[j, i]: the coefficient of t^j, up to `order`, in E's derivative by free[i] along Σ curve[j] t^j.

    With q = order + 1, adding t^q to coordinate i adds t^q times that derivative to E, and O(t^2q).
    """
    q, nudges = order + 1, numbers.full((len(free) + 1, len(curve[0])), 0)
    nudges[np.arange(len(free)), free] = numbers.one  # the last row stays 0
    terms = [*curve[:q], *[nudges[-1]] * (q - len(curve))]  # later terms do not reach t^order
    series = problem.evaluator(numbers).series([*(term[None] for term in terms), nudges], 2 * q - 1)[q:]
    return np.asarray(series[:, :-1] - series[:, -1:])


def verify_valley(
    near: VerdictNeighbourhood, proposition: Proposition, valley: Valley, balls: Balls
) -> Conclusion:
    problem, point, curve = near.problem, proposition.point, valley.curve
    free = others(near.size, [valley.along])

    def across(numbers: Arithmetic) -> Array:
        terms = [numbers.array(term) for term in (point, *curve.terms)]
        return gradient_series(problem, numbers, terms, free, curve.order // 2)

    require(curve.order % 2 == 0, "a first term of odd order makes no extremum")
    require(
        sign(balls.number(curve.terms[0][valley.along])) != 0, "the curve does not set off along the valley"
    )
    hessian = stationary_hessian(problem, point, balls)
    leading = leading_coefficient(problem, point, curve, balls)
    require((bend := sign(leading)) != 0, f"E does not provably change at t^{curve.order} along the valley")
    if free:
        require(definite(block(hessian, free)) == bend, "the Hessian lacks the valley's sign across it")
        require(vanishes(across, balls), "the curve cannot be proved to follow the valley's floor")
    return Conclusion(
        Verdict.extremum(bend, strict=True),
        f"A degenerate strict {kind_of(problem, bend, 'wok-bottom')}: the Hessian is definite across a "
        f"valley, along which E changes by {leading.str(3, radius=False)} t^{curve.order}. "
        "Newton's method converges only slowly here.",
    )
