"""No stationary point: E rises in one direction d throughout the neighbourhood X of theta.

If d·∇E > 0 on X then ∇E vanishes nowhere on X. Three enclosures of d·∇E(X) are tried: the gradient evaluated
on X; the mean value form d·∇E(theta) + (H(X) d)·(X - theta); and the derivative along d, taken row by row on
X, to which a row that d does not move adds nothing. E must be smooth on X. A box that contains X serves as
well.
"""

import numpy as np

from symcurv.arithmetic import Arithmetic, Array, Balls
from symcurv.certificates.evidence import Conclusion, Proposition, Slope, Verdict, require
from symcurv.certificates.verify.balls import around, sign, speck
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood
from symcurv.certificates.verify.smoothness import smooth_derivatives

NOT_STATIONARY = Conclusion(
    Verdict.NOT_STATIONARY,
    "The gradient vanishes nowhere in the neighbourhood of theta (1e-4 of each parameter's size). "
    "Run a fit from here, or give theta to more digits. If a tiny entry stands for 0, give it as 0.",
)


def rising(near: VerdictNeighbourhood, directions: Array, balls: Balls, numbers: Arithmetic) -> list[bool]:
    """For each row of `directions`, whether E provably rises along it everywhere in the neighbourhood."""
    widths = near.covering_widths(numbers) + speck()
    _, gradients, hessians = smooth_derivatives(
        near.problem, around(balls.array(near.theta), widths), numbers
    )
    offsets = numbers.array(around(balls.full((near.size,), 0), widths))
    central = directions @ near.derivatives_in(numbers)[1] + numbers.matmul(directions, hessians) @ offsets
    return [sign(a) > 0 or sign(b) > 0 for a, b in zip(directions @ gradients, central, strict=True)]


def slopes_by_rows(near: VerdictNeighbourhood, directions: Array, balls: Balls) -> Array:
    box = around(balls.array(near.theta), near.half_widths + speck())
    return np.asarray(near.problem.evaluator(balls).series([box[None], directions], 1)[1])


def verify_slope(
    near: VerdictNeighbourhood, proposition: Proposition, slope: Slope, balls: Balls, numbers: Arithmetic
) -> Conclusion:
    require(proposition.point == near.theta, "a verdict of no stationary point must be about theta")
    (rises,) = rising(near, numbers.array([slope.direction]), balls, numbers)
    if not rises and numbers is balls:  # `rising` has shown that E is smooth
        rises = sign(slopes_by_rows(near, balls.array([slope.direction]), balls)[0]) > 0
    require(rises, "the slope along the given direction is not positive throughout the neighbourhood")
    return NOT_STATIONARY
