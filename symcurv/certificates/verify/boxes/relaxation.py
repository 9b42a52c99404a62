"""A lower bound on E over each box, and the part of the box in which E can be below a level.

With the rows of `linearisation`, take any multipliers w_i and points t_i. Write q_i for the row's quadratic,
and h_i(d) = q_i(d) - w_i d. Then h_i(d) = h_i(t_i) + h_i'(t_i)(d - t_i) + c_i (d - t_i)²/2, and so

    E ≥ Σ [h_i(t_i) + h_i'(t_i)(D_i - t_i) + w_i e_i] + gᵀδ + Σ c_i (d_i - t_i)²/2,   with g = Σ w_i J_i.

In Σ w_i e_i the rows' second derivatives are summed first, so that they can cancel.

Let B be the least of this on the box, without the last sum's terms that have c_i > 0. B is the bound. Where
E ≤ level, neither those terms nor any g_j δ_j can rise above their least by more than level - B. So:

- δ_j is near the face that g_j points away from;
- d lies in an ellipsoid around t. For any matrix V, V J δ ∈ V (t - e) ± its extent along V's rows, and a
  Gauss-Seidel step solves that for each δ_j.

All of this holds whatever w, t and V are. They come from floats, as continuous functions of the rows and of
a `guess` at the least point, which a search supplies. So another BLAS moves the results by rounding alone.
"""

from typing import Any, NamedTuple

import numpy as np

from symcurv.arithmetic import Array
from symcurv.certificates.verify.boxes.linearisation import Linearised
from symcurv.intervals import Interval
from symcurv.intervals.elementary import sqrt

_DAMPING = 1e-13  # of a normal matrix's diagonal: above its rounding, so that a solution is continuous
_LEAST_WEIGHT = 0.03  # of a row that its own error could bring to 0, so that it still steers


class FloatRows:
    """The rows in floats, on the cube that each box is scaled to."""

    def __init__(self, linearised: Linearised) -> None:
        rows, self.radii = linearised.rows, linearised.step.mag
        self.jacobian = rows.jacobian.lo * self.radii[..., None]
        self.curvature = np.maximum(rows.curvature, 0)
        self._slope, self._spread = rows.slope.lo, (rows.error.hi - rows.error.lo) / 2
        # The middles of the rows' second derivatives mostly cancel in Σ w e, but their widths do not.
        widths = ((linearised.second.hi - linearised.second.lo) * linearised.products.mag).sum(axis=0) / 2
        self._doubt = self.curvature * np.pad(widths, [(0, 0), (0, self._slope.shape[1] - widths.shape[1])])

    def _slopes_at(self, point: Array) -> Array:
        return np.asarray(self._slope + self.curvature * (point[:, None] @ self.jacobian)[:, 0])

    def descend(self, guess: Array) -> tuple[Array, Array]:
        """A step of reweighted least squares, in the coordinates that are not on a face; and w there."""
        slopes = self._slopes_at(guess)
        doubt = np.fmin(self._doubt / abs(slopes), 1e50) * (self._doubt > 0)
        weights = np.maximum(1 - doubt, _LEAST_WEIGHT / (1 + doubt * doubt))
        weighted = self.jacobian * (abs(guess) < 1)[..., None]
        gradient = weighted @ (weights * slopes)[..., None]
        normal = (weighted * (weights * self.curvature)[:, None]) @ weighted.mT
        # No step is longer than a thousand boxes, so a flat direction spoils no other.
        point = guess - _solved(normal, abs(gradient[..., 0]) * 1e-3, gradient)[..., 0]
        return point, np.nan_to_num(weights * self._slopes_at(point), posinf=0, neginf=0)

    def left_inverse(self, room: Array) -> Array:
        """V. It leans on the rows whose errors are small, and on the box where the rows say little."""
        count = self._spread.shape[-1]
        weights = self.curvature / (2 * room[:, None] + count * self.curvature * self._spread**2)
        weighted = self.jacobian * weights[:, None]
        inverse = _solved(weighted @ self.jacobian.mT, 1 / self.radii.shape[-1], np.eye(self.radii.shape[-1]))
        return np.asarray(np.nan_to_num(inverse @ weighted, posinf=0, neginf=0))


def _solved(normal: Array, shift: Any, right: Array) -> Array:
    """For semidefinite matrices plus a diagonal."""
    diagonal = np.einsum("bii->bi", normal)
    diagonal += _DAMPING * diagonal + shift + 1e-300
    scale = diagonal[..., None] ** -0.5
    balanced = scale * normal * scale.mT
    balanced[~np.isfinite(balanced).all(axis=(1, 2))] = np.eye(normal.shape[-1])
    np.einsum("bii->bi", balanced)[...] = 1 + _DAMPING
    return np.asarray(np.nan_to_num(scale * np.linalg.solve(balanced, scale * right), posinf=0, neginf=0))


class Relaxed(NamedTuple):
    bound: Array
    rest: Interval  # holds each point at which E ≤ level; its ends are crossed if there is none


def relax(linearised: Linearised, floats: FloatRows, guess: Array, level: Array) -> Relaxed:
    (a, b, c, jacobian, e, change), step = linearised.rows, linearised.step
    w = floats.descend(guess)[1]
    t = np.where(c > 0, np.clip((w - b.lo) / c, change.lo, change.hi), 0.0)
    tilt, bend, away = b - w, Interval.point(t) * c, change - t
    terms = a + (tilt + bend * 0.5) * t + (tilt + bend) * away
    if (c < 0).any():
        terms = terms + away.square() * np.minimum(c, 0) * 0.5
    g = (jacobian * w[:, None]).sum(-1)
    linear = g * step
    second = linearised.second
    remainder = ((second * w[:, : second.shape[-1]]).sum(-1) * linearised.products[..., 0]).sum(0)
    bound = np.fmax((terms.sum(-1) + remainder + linear.sum(-1)).lo, -np.inf)

    room = Interval(0.0, np.maximum((Interval(-np.inf, -bound) + level).hi, 0))
    by_slope = _quotients(room[:, None] + linear.lo, g) + linearised.centre

    v = Interval.point(np.where(c[:, None] > 0, floats.left_inverse(room.hi), 0.0))
    flatness = 1 / Interval.point(np.where(c > 0, c, 1.0))
    extent = sqrt((v.square() * flatness[:, None]).sum(-1) * room[:, None] * 2).hi
    products = v @ np.concatenate([jacobian, (t - e)[:, None]], 1).mT
    matrix, unit = products[..., :-1], np.eye(step.shape[-1], dtype=bool)
    others: Any = np.where(unit, 0.0, matrix)
    sides = products[..., -1] + Interval(-extent, extent) - (others * step[:, None]).sum(-1)
    by_ellipsoid = _quotients(sides, matrix[:, unit]) + linearised.centre
    rest = Interval(np.maximum(by_slope.lo, by_ellipsoid.lo), np.minimum(by_slope.hi, by_ellipsoid.hi))
    return Relaxed(np.maximum(bound, linearised.least), rest)


def _quotients(products: Interval, factors: Interval) -> Interval:
    """Where δ can lie if factors × δ lies in `products`. NaN here comes from overflow, and says nothing."""
    quotients = products / factors
    is_known = (factors.mig > 0) & ~quotients.is_nan & ~np.isnan(quotients.hi)
    return Interval(np.where(is_known, quotients.lo, -np.inf), np.where(is_known, quotients.hi, np.inf))
