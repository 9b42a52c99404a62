"""Looks for a minimum on the bounds that theta lies on or beside, releasing each that E falls away from."""

from collections.abc import Iterator
from dataclasses import replace

import sympy

from symcurv.arithmetic import Balls
from symcurv.certificates.evidence import Face, Proposition, Slice
from symcurv.certificates.search.newton import Effort, refine
from symcurv.certificates.verify.balls import sign
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood


def on_bounds(near: VerdictNeighbourhood, effort: Effort) -> Iterator[Proposition]:
    balls, theta = Balls(effort.bits), near.theta
    gaps = [
        (abs(balls.number(theta[i] - end)).mid(), i, side)
        for i, ends in enumerate(near.bounds)
        for side, end in ends.items()
    ]
    # The nearer bound of a narrow range comes last, and so is the one that is kept.
    sides = {i: side for gap, i, side in sorted(gaps, reverse=True) if gap == 0 or gap < near.half_widths[i]}
    while sides:
        held = tuple(sorted(sides))
        point = tuple(near.bounds[i][sides[i]] if i in sides else x for i, x in enumerate(theta))
        proposition = Proposition(point, sympy.S.Zero, effort.bits, Face(held))
        if len(held) < near.size:
            on_face = near if point == theta else VerdictNeighbourhood(near.problem, point)
            proposition = replace(refine(on_face, Slice(held), effort), evidence=Face(held))
        yield proposition
        if proposition.radius != 0 and proposition.point == point:  # a point with no scale allows no radius
            yield replace(proposition, radius=sympy.S.Zero)
        gradient = near.problem.evaluator(balls).gradient(balls.array(proposition.point))
        released = [i for i in held if sign(gradient[i]) != sides[i] and not near.is_fixed(i)]
        if not released:
            return
        del sides[released[0]]
