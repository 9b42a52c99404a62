"""No stationary point: the part of the neighbourhood X that could hold one is contracted to nothing.

In a narrow valley no one direction rises throughout X, since the walls are far steeper than the floor. But a
stationary point can only lie on the floor, where the slope shows.

Let θ(z) be any map of the cube |z_j| ≤ 1 whose image holds every stationary point in X, and let v_i(z) be any
vector fields. At such a point each φ_i = v_i·∇E(θ(z)) is 0. Balls give φ(0) = g and φ'(0) = A, and a Taylor
model bounds the rest by some e_i. So, as in Hansen and Sengupta's operator, the point obeys

    A_ii z_i ∈ -g_i - Σ_(j≠i) A_ij z_j ± e_i.

That narrows a box around all of them. If the box comes out empty, or misses X, there is none. E must be
smooth on X.

Nothing is assumed of the charts, which only decide whether this succeeds. Each is θ = c + B(u + q(u)), with u
= ρz, and the fields are its tangents. B makes the Hessian at c diagonal, stiffest coordinate first. Each q_i
is a quadratic form in the later coordinates, which bends the chart along the floor. The stiff coordinates
contract first, which shrinks every e_i and lets the next ones follow.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from flint import arb

from symcurv.arithmetic import Array, Balls
from symcurv.arithmetic.taylor_models import TaylorModel, TaylorModels, up
from symcurv.certificates.evidence import Conclusion, Proposition, require
from symcurv.certificates.verify.balls import around, finite, identity, midpoints, sign, solve, speck
from symcurv.certificates.verify.congruence import eliminate
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood
from symcurv.certificates.verify.slope import NOT_STATIONARY
from symcurv.certificates.verify.smoothness import smooth_derivatives
from symcurv.intervals.rounding import follows_ieee

MOST_PASSES = 40  # over the data, in Taylor models
MOST_PARTS = 5  # that wait at once. Halving does not mend a model that has overflowed
MOST_WORK = 2 * 10**8  # in a pass: about rows × n operations, each on n³ floats
CALL = 20_000  # what Python adds to an operation, in floats
SWEEPS = 4  # of Gauss-Seidel, on one pass's models
PROGRESS = 0.8  # of a box's volume
LEFT_OVER = "part of the neighbourhood may hold a stationary point"


class Empty(Exception):
    """A part holds none of the neighbourhood's stationary points."""


@dataclass(frozen=True)
class Part:
    """The points centre + basis·y with y in `box`."""

    centre: Array
    basis: Array
    box: Array


@dataclass(frozen=True)
class Pass:
    box: Array  # narrower, for u
    bends: Array  # the forms q_i that would take up the floor's curve, where it is plain to see
    stiffest: int  # the coordinate in which E changes most across the box


def verify_exclusion(near: VerdictNeighbourhood, proposition: Proposition, balls: Balls) -> Conclusion:
    require(proposition.point == near.theta, "a verdict of no stationary point must be about theta")
    work = getattr(near.problem, "rows", 1) * near.size * (near.size**3 + CALL)
    require(work <= MOST_WORK, "the problem is too large for Taylor models")
    require(follows_ieee(), "float64 does not follow IEEE 754 here")
    contractor = Contractor(near, balls)
    parts = [Part(balls.full((near.size,), 0), identity(near.size), contractor.whole)]
    while parts:
        require(len(parts) <= MOST_PARTS, LEFT_OVER)
        with suppress(Empty):
            parts += contractor.narrowed(parts.pop())
    return NOT_STATIONARY


class Contractor:
    def __init__(self, near: VerdictNeighbourhood, balls: Balls) -> None:
        self._problem, self._balls, self._passes = near.problem, balls, 0
        self._widths = near.half_widths + speck()
        self.whole = around(balls.array(near.theta), self._widths)
        smooth_derivatives(near.problem, self.whole, balls)

    def narrowed(self, old: Part) -> list[Part]:
        """Smaller parts that hold all the stationary points that `old` has in X."""
        part, gradient, hessian = self._recentred(old)
        contract = partial(self._contracted, part, gradient, hessian)
        straight = contract(part.box, self._balls.full((len(gradient),) * 3, 0))
        bends = straight.bends
        u = _unbent(straight.box, bends)
        is_shrinking = is_bent = any(map(sign, bends.flat))
        while is_shrinking:
            u, before = contract(u, bends).box, u
            is_shrinking = _is_smaller(u, before)
        box = _common(straight.box, u + bends @ u @ u)
        _common(self.whole, part.centre + part.basis @ box)  # which is Empty if it has left X
        if _is_smaller(box, part.box):
            return [replace(part, box=box)]
        # With no floor in sight the models are too rough, as when the box moves a logit by 1.
        require(not is_bent, LEFT_OVER)
        return [replace(part, box=half) for half in _halves(box, straight.stiffest)]

    def _recentred(self, old: Part) -> tuple[Part, Array, Array]:
        """A part that holds all of `old` in X, about its middle; and E's derivatives there, by y."""
        matmul = self._balls.matmul
        centre = midpoints(old.centre + old.basis @ midpoints(old.box))
        _, gradient, hessian = smooth_derivatives(self._problem, centre, self._balls)
        congruence = eliminate(hessian, self._widths)
        basis = midpoints(congruence.basis[congruence.pivots + congruence.rest].T)
        inverse = solve(basis, identity(len(basis)))
        box = inverse @ (old.centre - centre) + matmul(inverse, old.basis) @ old.box
        part = Part(centre, basis, _common(box, inverse @ (self.whole - centre)))
        return part, basis.T @ gradient, matmul(matmul(basis.T, hessian), basis)

    def _contracted(self, part: Part, gradient: Array, hessian: Array, box: Array, bends: Array) -> Pass:
        """For a box of u, where y = u + q(u)."""
        self._passes += 1
        require(self._passes <= MOST_PASSES, LEFT_OVER)
        radii = np.array([side.abs_upper() for side in box])
        model = self._slopes(part, radii, bends)
        linear = (hessian + 2 * np.tensordot(gradient, bends, 1)) * radii
        rest = up(model.errors[2] + model.tail)
        z = gauss_seidel(box / radii, gradient, linear, abs(model.terms[2]), rest)

        diagonal = linear.diagonal().astype(float)
        has_floor = model.sizes[2] + rest < 2 * abs(diagonal)
        has_floor = np.logical_or.accumulate(has_floor[::-1])[::-1]  # a stiffer one is just narrow already
        later = np.triu(np.ones(linear.shape, bool), 1) & has_floor[:, None]
        forms = np.where(later[:, :, None] & later[:, None], -model.terms[2] / diagonal[:, None, None], 0)
        forms = midpoints(forms * (radii[:, None, None] / np.outer(radii, radii)))
        return Pass(z * radii, forms, int(abs(diagonal * radii.astype(float)).argmax()))

    def _slopes(self, part: Part, radii: Array, bends: Array) -> TaylorModel:
        """The batch of all φ_i, for the fields ∂θ/∂u_i."""
        zeros, y, tangents = self._balls.full, [], []
        for axis, bend in zip(identity(size := len(radii)), bends, strict=True):
            terms = zeros((1, 1), 0), (axis * radii)[:, None], bend * np.outer(radii, radii)
            y.append(TaylorModel.polynomial(*terms))
            tangents.append(TaylorModel.polynomial(axis[:, None, None], (bend * (2 * radii))[:, :, None]))
        curve = [part.centre + part.basis @ np.array(y), part.basis @ np.array(tangents)]
        slopes: TaylorModel = self._problem.evaluator(TaylorModels(self._balls.bits)).series(curve, 1)[1]
        shapes = (size, 1, 1), (size, size, 1), (size, size, size)  # a simple E gives fewer terms
        return TaylorModel([*map(np.zeros, shapes)], [np.zeros(size)] * 3) + slopes


def gauss_seidel(box: Array, constant: Array, linear: Array, quadratic: Array, rest: Array) -> Array:
    """Encloses the z in the box at which each |constant_i + linear_i·z| ≤ |z|·quadratic_i·|z| + rest_i."""
    z = box.copy()
    for i in [*range(len(z))] * SWEEPS:
        sizes = up(np.array([float(side.abs_upper()) for side in z]))
        if np.isfinite(error := up(sizes @ quadratic[i] @ sizes + rest[i])):
            others = np.arange(len(z)) != i
            known = constant[i] + linear[i, others] @ z[others] + arb(0, error)
            if sign(known + linear[i, i] * z[i]):
                raise Empty
            z[i : i + 1] = _common(z[i : i + 1], [-known / linear[i, i]])
    return z


def _unbent(y: Array, bends: Array) -> Array:
    """Encloses the u with u + q(u) in y. There is one for each, since q_i takes only later coordinates."""
    u = y.copy()
    for i in reversed(range(len(y) - 1)):
        u[i] = y[i] - bends[i, i + 1 :, i + 1 :] @ u[i + 1 :] @ u[i + 1 :]
    return u


def _common(box: Array, other: Any) -> Array:
    """Two enclosures of the same points. A side of `other` that is not finite says nothing."""
    require(finite(box), LEFT_OVER)
    pairs = [(a, b if finite(b) else a) for a, b in zip(box, other, strict=True)]
    if not all(a.overlaps(b) for a, b in pairs):
        raise Empty
    return np.array([a.intersection(b) for a, b in pairs])


def _halves(box: Array, i: int) -> list[Array]:
    quarter = box[i].rad() / 2
    sides = (box[i].mid() + way * quarter + arb(0, quarter) for way in (-1, 1))
    return [np.array([*box[:i], side, *box[i + 1 :]]) for side in sides]


def _is_smaller(box: Array, other: Array) -> bool:
    """By enough to be worth another pass."""
    return bool(np.prod([a.rad() / b.rad() for a, b in zip(box, other, strict=True)]) < PROGRESS)
