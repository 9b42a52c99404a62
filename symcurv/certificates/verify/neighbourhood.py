"""The neighbourhood of the user's point theta on a landscape, which verdicts speak of.

The neighbourhood is the box |x_i - theta_i| ≤ max(1e-4 |theta_i|, 1e-6 s_i). The second term serves
coordinates that are 0 or nearly 0. Its natural scale s_i is read from the Taylor coefficients c_k of E
along coordinate i, so it changes with that coordinate's unit and with nothing else:

    s_i = min(reach, min over k = 2..6 of (A / |c_k|)^(1/k))
    reach = max over j = 2..4 of min over k = j+1..6 of |c_j / c_k|^(1/(k-j))

The first is how far low-order terms describe E: infinite for a quartic, and short on a plateau. The
second is the step that changes E by A, the largest of |E| and all |H_jk theta_j theta_k|. Only a sum of
squares has a natural zero, so any other |E| counts only where the reach is finite. Coefficients that cannot
be told from 0 are left out. With none left E is linear in the coordinate, and s_i = A / max |H_ij theta_j|,
or 0.

Two cases borrow a scale. A non-zero coordinate with no c_k, such as a weight into a unit whose output weight
is 0, takes its reach from a corner of the box, where the unit is awake. And beside a stationary origin
every term of A may be tiny. There A is the largest term c_j t^j at a step t where a higher one overtakes
it, along any axis through the origin, provided that the box this gives holds the origin.

Taylor coefficients do not see a kink. So a natural width that would reach one, along its axis, does not
count.

Nor does a scale above 1 that a coordinate has only because others are nearly 0, as b has in a·b: its first
c_k grows 1e4 times when those move to their own scales. No rule without units can tell (1e-17, 0.5) from
(2e-9, 2e-9) there, so the units as written decide.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from flint import arb
from sympy import Expr

from symcurv.arithmetic import INTERVALS, Arithmetic, Array, Balls
from symcurv.certificates.evidence import Refusal, Vector, require
from symcurv.certificates.verify.balls import around, finite, midpoints, sign
from symcurv.certificates.verify.floats_first import suits_floats
from symcurv.certificates.verify.smoothness import smooth_derivatives
from symcurv.certificates.verify.width_bounds import ScaleBounds
from symcurv.intervals.rounding import U
from symcurv.models import Landscape
from symcurv.models.switches import has_kinks

RELATIVE, NEAR_ZERO = "1e-4", "1e-6"
SCALE_BITS = 256  # fixed, so that the neighbourhood does not depend on the evidence
SCALE_ORDER = 6
Terms = dict[int, arb]  # |c_k| by k


class VerdictNeighbourhood:
    def __init__(self, problem: Landscape, theta: Vector) -> None:
        self.problem, self.theta, self.size = problem, theta, len(theta)
        self._derivatives: dict[Arithmetic, tuple[Any, Array, Array] | Refusal] = {}
        self._gradients: dict[tuple[Vector, Arithmetic], Array] = {}

    def derivatives(self, bits: int) -> tuple[arb, Array, Array]:
        """Balls for E, its gradient and its Hessian at theta."""
        return self.derivatives_in(Balls(bits))

    def derivatives_in(self, numbers: Arithmetic) -> tuple[Any, Array, Array]:
        if numbers not in self._derivatives:
            try:
                self._derivatives[numbers] = found = smooth_derivatives(self.problem, self.theta, numbers)
                self._gradients[self.theta, numbers] = found[1]
            except Refusal as refusal:
                self._derivatives[numbers] = refusal
        if isinstance(known := self._derivatives[numbers], Refusal):
            raise known
        return known

    def gradient(self, point: Vector, numbers: Arithmetic) -> Array:
        """It is kept, since on a large problem it is most of the work, and the search has often taken it."""
        if (point, numbers) not in self._gradients:
            with numbers.working():
                self._gradients[point, numbers] = self.problem.evaluator(numbers).gradient(
                    numbers.array(point)
                )
        return self._gradients[point, numbers]

    def gradients(self, point: Vector, width: arb, numbers: Arithmetic, balls: Balls) -> Iterator[Array]:
        """Enclosures of it for a box of this half-width, the cheapest first."""
        if numbers is INTERVALS and width > U * max(abs(balls.array(point))):
            yield self.gradient(point, INTERVALS)
        yield self.gradient(point, balls)

    def may_be_stationary(self, bits: int) -> bool:
        """False only if E is proved to fall from theta within any bounds, at this precision or an earlier."""
        known = (found[1] for found in self._derivatives.values() if not isinstance(found, Refusal))
        if any(map(self._has_way_down, known)):
            return False
        if self._scales is not None:  # E is proved smooth at theta, which takes no Hessian in balls
            return not any(
                self._has_way_down(self.gradient(self.theta, each)) for each in (INTERVALS, Balls(bits))
            )
        return not self._has_way_down(self.derivatives(bits)[1])

    def _has_way_down(self, gradient: Array) -> bool:
        def has_room(i: int, side: int) -> bool:
            with (balls := Balls(SCALE_BITS)).working():
                return (
                    side not in self.bounds[i]
                    or sign(balls.number(self.theta[i] - self.bounds[i][side])) == side
                )

        return any(side and has_room(i, side) for i, side in enumerate(map(sign, gradient)))

    @cached_property
    def bounds(self) -> list[dict[int, Expr]]:
        """Each coordinate's bounds, by the way in from them: +1 for the lower, and -1 for the upper."""
        given = self.problem.bounds.exact if self.problem.bounds is not None else {}
        pairs = (zip((1, -1), given.get(name, (None, None)), strict=True) for name in self.problem.parameters)
        return [{side: end for side, end in pair if end is not None} for pair in pairs]

    def is_fixed(self, i: int) -> bool:
        return len(self.bounds[i]) == 2 and bool(self.bounds[i][1] == self.bounds[i][-1])

    def offsets(self, point: Vector, balls: Balls) -> Array:
        """point - theta, subtracted exactly, so that equal coordinates give exactly 0."""
        return balls.array([a - b for a, b in zip(point, self.theta, strict=True)])

    def holds(self, offsets: Array, blur: arb | int = 0) -> bool:
        """Whether theta + offsets ± blur lies in the neighbourhood.

        A coordinate that is 0 and has no scale must stay 0, up to a blur that every other one would allow.
        """
        extents = abs(offsets) + blur
        if all(extents <= self._relative_widths):
            return True  # the usual case, which needs no natural scale
        if self.excludes(extents):
            return False
        outside = ~self.within(extents)
        if not outside.any():
            return True
        narrowest = min((width for width in self.half_widths if width > 0), default=arb(0))
        strays = zip(offsets[outside], extents[outside], self.half_widths[outside], strict=True)
        return all(
            width == 0 and offset.is_zero() and extent <= narrowest for offset, extent, width in strays
        )

    def within(self, extents: Array) -> Array:
        """extents <= half_widths, by bounds on the widths wherever those decide it."""
        inside: Array = extents <= self._relative_widths
        doubtful = np.flatnonzero(~inside & ~(extents > self.outer_widths))
        if doubtful.size and self._scales is not None and not has_kinks(self.problem):
            least = arb(NEAR_ZERO) * np.array(self._scales.below(doubtful, SCALE_ORDER))
            inside[doubtful] = extents[doubtful] <= least
        return inside if inside[doubtful].all() else extents <= self.half_widths

    def excludes(self, offsets: Array) -> bool:
        """Whether theta + offsets is seen to lie outside, with no Hessian in balls."""
        beyond = abs(offsets) > self._relative_widths
        return bool(beyond.any() and (abs(offsets) > self.outer_widths).any())

    def covering_widths(self, numbers: Arithmetic) -> Array:
        """The half-widths of a box that holds the neighbourhood, found at about that arithmetic's cost."""
        if numbers is not INTERVALS:
            return self.half_widths
        require(finite(self.outer_widths), "float64 does not bound the neighbourhood")
        return self.outer_widths

    @cached_property
    def outer_widths(self) -> Array:
        """No smaller than `half_widths`, and infinite where float64 gives no bound."""
        if self._scales is None:
            return np.full(self.size, arb.pos_inf())
        with Balls(SCALE_BITS).working():
            widths = [(arb(NEAR_ZERO) * scale).mid() for scale in self._scales.above().tolist()]
        return np.array([*map(max, widths, self._relative_widths)])

    @cached_property
    def _scales(self) -> ScaleBounds | None:
        if suits_floats(self.problem):
            with suppress(Refusal):
                loss, _, hessian = self.derivatives_in(INTERVALS)
                return ScaleBounds(self.problem, INTERVALS.array(self.theta), loss, hessian)
        return None

    @cached_property
    def _relative_widths(self) -> Array:
        balls = Balls(SCALE_BITS)
        with balls.working():
            return np.array([abs(x * arb(RELATIVE)).mid() for x in balls.array(self.theta)], dtype=object)

    @cached_property
    def half_widths(self) -> Array:
        balls, widths = Balls(SCALE_BITS), self._relative_widths.copy()
        loss, _, hessian = self.derivatives(SCALE_BITS)
        with balls.working():
            theta, level = balls.array(self.theta), _size(loss)
            pulls = [max(map(_size, row * theta)) for row in hessian]
            spread, dormant = max(map(_size, theta * pulls)), []
            for i, curvature in enumerate(map(_size, hessian.diagonal() / 2)):
                if curvature > 0 and arb(NEAR_ZERO) * (max(spread, level) / curvature).sqrt() < widths[i]:
                    continue  # the bound from c_2 alone is already below the relative width
                if not (terms := self._terms(theta, i)):
                    dormant.append(i)
                counts = self.problem.is_sum_of_squares or _reach(terms).is_finite()
                amplitude = max(spread, level) if counts else spread
                widths[i] = max(widths[i], _width(_scale(terms, amplitude) if terms else spread / pulls[i]))
            corner = theta + widths
            for i in (i for i in dormant if sign(theta[i])):
                if (reach := _reach(self._terms(corner, i))).is_finite():
                    widths[i] = _width(reach) if pulls[i].is_zero() else min(widths[i], _width(reach))
            widths = np.maximum(np.maximum(widths, self._relative_widths), self._origin_widths(theta))
            if has_kinks(self.problem):
                for i in np.flatnonzero(widths > self._relative_widths).tolist():
                    segment = around(theta, np.where(np.arange(self.size) == i, widths[i], arb(0)))
                    if not finite(self.problem.evaluator(balls).gradient(segment)):
                        widths[i] = self._relative_widths[i]
            return self._without_borrowed(theta, widths)

    def _without_borrowed(self, theta: Array, widths: Array) -> Array:
        """The largest coordinate comes first: once it is not nearly 0, the others' scales are their own."""
        for i in np.argsort(-abs(midpoints(theta))).tolist():
            if widths[i] <= (plain := max(self._relative_widths[i], _width(arb(1)))):
                continue
            if (lenders := (abs(theta) <= widths) & (np.arange(self.size) != i)).any():
                awake = self._terms(np.where(lenders, widths / arb(NEAR_ZERO), theta), i)
                order = min(awake, default=None)
                if order is None or arb(RELATIVE) * awake[order] > self._terms(theta, i).get(order, 0):
                    widths[i] = plain
        return widths

    def _origin_widths(self, theta: Array) -> Array:
        """The widths that a stationary origin lends to a theta that lies within them; otherwise zeros."""
        balls = Balls(SCALE_BITS)
        origin = balls.full((self.size,), 0)
        loss, gradient = self.problem.evaluator(balls).loss_and_gradient(origin)
        has_level = self.problem.is_sum_of_squares and sign(np.ravel(loss)[0])
        if has_level or not finite(gradient) or any(map(sign, gradient)) or not any(map(sign, theta)):
            return origin
        axes = [self._terms(origin, i) for i in range(self.size)]
        changes = (_size(terms[j] * step**j) for terms in axes for j, step in _crossings(terms).items())
        amplitude = max(changes, default=arb(0))
        widths = np.array([_width(_scale(terms, amplitude)) for terms in axes])
        return widths if all(abs(theta) <= widths) else origin

    def _terms(self, point: Array, axis: int) -> Terms:
        step = np.where(np.arange(self.size) == axis, arb(1), arb(0))
        series = self.problem.evaluator(Balls(SCALE_BITS)).series([point, step], SCALE_ORDER)
        return {k: _size(c) for k, c in enumerate(series) if k >= 2 and sign(c)}


def _crossings(terms: Terms) -> Terms:
    """For each order up to 4, the step at which a higher term overtakes it."""
    return {
        j: min((_size((terms[j] / c).root(k - j)) for k, c in terms.items() if k > j), default=arb.pos_inf())
        for j in terms
        if j <= 4
    }


def _reach(terms: Terms) -> arb:
    return max(_crossings(terms).values(), default=arb.pos_inf())


def _scale(terms: Terms, amplitude: arb) -> arb:
    return min([_reach(terms), *(_size((amplitude / c).root(k)) for k, c in terms.items())])


def _width(scale: arb) -> arb:
    """An infinite scale is no scale, and gives 0."""
    return _size(arb(NEAR_ZERO) * scale)


def _size(ball: arb) -> arb:
    """An exact number near |ball|, or 0 if the ball cannot be told from 0."""
    return abs(ball.mid()) if sign(ball) else arb(0)
