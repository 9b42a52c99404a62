"""Minima on a face of the bounds, and what bounds do to the other rules' verdicts.

Let the held coordinates of a point lie exactly on their bounds, and let X be a box around it on which E is
smooth. Suppose that:

1. On that face of X the gradient by the free coordinates has a zero, by Krawczyk's operator, and the free
   coordinates of X are strictly inside their bounds. Or, with radius 0, the point is proved to be an exact
   zero, and to lie within the bounds.
2. Throughout X, E rises as each held coordinate moves off its bound: the multipliers have the right sign.
3. Throughout X, the Hessian is positive definite in the free coordinates.

From any other point of X within the bounds, E falls as the held coordinates return to the face, and on the
face it is strictly convex. So that zero is a strict local minimum within the bounds. A coordinate whose two
bounds are equal cannot move, and needs no multiplier. One whose multiplier is 0 counts as free.

The other rules know nothing of bounds. Their verdict stands at a point strictly inside. On a bound only
`strict_minimum` and `minimum` do: the lower points of a saddle, or the rest of a gutter, may all lie outside.
"""

from collections.abc import Iterator

import numpy as np
from flint import arb
from sympy import Expr

from symcurv.arithmetic import Arithmetic, Array, Balls
from symcurv.certificates.evidence import Conclusion, Exclusion, Face, Proposition, Slope, Verdict, require
from symcurv.certificates.verify import reasons
from symcurv.certificates.verify.balls import around, block, definite, others, sign, speck
from symcurv.certificates.verify.floats_first import floats_first
from symcurv.certificates.verify.identities import vanishes
from symcurv.certificates.verify.krawczyk import has_one_zero
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood
from symcurv.certificates.verify.slice import cube_width
from symcurv.certificates.verify.smoothness import smooth_derivatives


def verify_face(
    near: VerdictNeighbourhood, proposition: Proposition, face: Face, balls: Balls, numbers: Arithmetic
) -> Conclusion:
    problem, point, free = near.problem, proposition.point, others(near.size, face.held)
    width = arb(0) if proposition.radius == 0 else cube_width(proposition, balls)
    centre = balls.array(point)
    _, gradients, hessian = smooth_derivatives(
        problem, around(centre, width if width > 0 else speck()), numbers
    )
    for i in face.held:
        sides = [side for side, end in near.bounds[i].items() if point[i] == end]
        require(bool(sides), f"{problem.parameters[i]} is held, but is not on a bound")
        require(
            len(sides) == 2 or sign(gradients[i]) == sides[0],
            f"E does not provably rise as {problem.parameters[i]} leaves its bound",
        )
    may_touch = range(near.size) if proposition.radius == 0 else face.held
    require(
        all(
            i in may_touch and point[i] == near.bounds[i][side]
            for i, side in _touched(near, point, width, balls)
        ),
        "the point is not provably within the bounds",
    )
    held = reasons.names(problem, face.held)
    summary = f"A strict minimum within the bounds, with {held} on {'theirs' if face.held[1:] else 'one'}"
    if not free:
        return Conclusion(Verdict.STRICT_MINIMUM, f"{summary}: E rises on every way in.")

    def gradient(arithmetic: Arithmetic) -> Array:
        return problem.evaluator(arithmetic).gradient(arithmetic.array(point))[free]

    hessian = block(hessian, free)
    if proposition.radius == 0:
        require(vanishes(gradient, balls), "the gradient off the bounds cannot be proved exactly 0")
    else:
        values = (value[free] for value in near.gradients(point, width, numbers, balls))
        require(
            has_one_zero(centre[free], width, values, hessian, balls),
            "the Krawczyk test fails in the parameters that are not on a bound",
        )
    require(definite(hessian) > 0, "the Hessian is not provably positive definite off the bounds")
    return Conclusion(
        Verdict.STRICT_MINIMUM,
        f"{summary}: E rises on the way in, and the Hessian is positive definite in the other parameters.",
    )


def require_bounds_to_agree(
    near: VerdictNeighbourhood, proposition: Proposition, verdict: Verdict, balls: Balls
) -> None:
    """For a verdict that another rule has proved of E without its bounds."""
    point, evidence = proposition.point, proposition.evidence
    if isinstance(evidence, Slope):
        # The way down must lead into the bounds, wherever the neighbourhood meets them.
        def require_open(numbers: Arithmetic) -> None:
            widths, direction = near.covering_widths(numbers) + speck(), balls.array(evidence.direction)
            is_open = all(side * direction[i] <= 0 for i, side in _touched(near, point, widths, balls))
            require(is_open, "the way down may be barred by a bound")

        return floats_first(near.problem, balls, require_open)
    if isinstance(evidence, Exclusion):
        touched = _touched(near, point, near.half_widths + speck(), balls)
        return require(next(touched, None) is None, "the neighbourhood reaches a bound")
    is_exact_minimum = verdict in (Verdict.STRICT_MINIMUM, Verdict.MINIMUM) and proposition.radius == 0
    touched = _touched(near, point, balls.number(proposition.radius), balls)
    require(
        all(is_exact_minimum and point[i] == near.bounds[i][side] for i, side in touched),
        "the point is not provably inside the bounds",
    )


def _touched(
    near: VerdictNeighbourhood, point: tuple[Expr, ...], widths: arb | Array, balls: Balls
) -> Iterator[tuple[int, int]]:
    """Each coordinate and side whose bound is not proved to leave point ± widths strictly inside."""
    for i, width in enumerate(np.broadcast_to(np.asarray(widths, object), near.size)):
        for side, end in near.bounds[i].items():
            if sign(side * balls.number(point[i] - end) - width) <= 0:
                yield i, side
