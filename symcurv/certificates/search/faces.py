"""Looks for a minimum on the bounds that theta lies on or beside, releasing each that E falls away from."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import sympy
from flint import arb

from symcurv.arithmetic import Balls
from symcurv.certificates.evidence import Face, Proposition, Refusal, Slice, Vector
from symcurv.certificates.search.effort import Effort
from symcurv.certificates.search.newton import refine
from symcurv.certificates.verify.balls import sign
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood


def on_bounds(near: VerdictNeighbourhood, effort: Effort) -> Iterator[Proposition]:
    balls = Balls(effort.bits)
    nearby = nearby_bounds(near, balls)
    while nearby:
        sides = {i: side for _, i, side in nearby}  # of a narrow range, the nearer bound comes last
        held = tuple(sorted(sides))
        point = tuple(near.bounds[i][sides[i]] if i in sides else x for i, x in enumerate(near.theta))
        try:
            proposition = _on_face(near, point, held, effort)
        except Refusal:
            if nearby.pop(0)[0] == 0:
                raise
            continue  # the minimum may lie just short of the farthest bound
        yield proposition
        gradient = near.gradient(proposition.point, balls)
        pressed = tuple(i for i in held if sign(gradient[i]) == sides[i] or near.is_fixed(i))
        released = [i for i in held if i not in pressed]
        # A multiplier of 0 allows no radius, and nor does a point with no scale.
        if not any(sign(gradient[i]) for i in released) and (released or proposition.point == point):
            yield replace(proposition, radius=sympy.S.Zero, evidence=Face(pressed) if pressed else Slice())
        if not released:
            return
        nearby = [(gap, i, side) for gap, i, side in nearby if (i, side) != (released[0], sides[released[0]])]


def nearby_bounds(near: VerdictNeighbourhood, balls: Balls) -> list[tuple[arb, int, int]]:
    """The gap in half-widths, coordinate and side of each bound in the neighbourhood, farthest first."""
    gaps = (
        (abs(balls.number(near.theta[i] - end)).mid(), i, side)
        for i, ends in enumerate(near.bounds)
        for side, end in ends.items()
    )

    def share(gap: arb, i: int) -> arb:
        if gap == 0 or gap > near.outer_widths[i]:
            return arb(0) if gap == 0 else arb.pos_inf()
        is_bounded = near.outer_widths[i].is_finite()  # then the width itself is seldom needed
        is_near = is_bounded and near.within(np.where(np.arange(near.size) == i, gap, arb(0)))[i]
        return (gap / (near.outer_widths if is_near else near.half_widths)[i]).mid()

    shares = ((share(gap, i), i, side) for gap, i, side in gaps)
    return sorted((entry for entry in shares if entry[0] < 1), reverse=True)


def _on_face(near: VerdictNeighbourhood, point: Vector, held: tuple[int, ...], effort: Effort) -> Proposition:
    if len(held) == near.size:
        return Proposition(point, sympy.S.Zero, effort.bits, Face(held))
    start = near if point == near.theta else VerdictNeighbourhood(near.problem, point)
    return replace(refine(start, Slice(held), effort), evidence=Face(held))
