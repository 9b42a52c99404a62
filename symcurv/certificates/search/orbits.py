"""Looks for a slice across the orbit through theta of E's affine symmetries."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import sympy
from flint import arb

from symcurv.arithmetic import FLOAT64, Array, Balls
from symcurv.certificates.evidence import Field, Proposition, Refusal, Slice, require
from symcurv.certificates.search.affine_fields import AffineSymmetries
from symcurv.certificates.search.effort import Effort
from symcurv.certificates.search.newton import refine
from symcurv.certificates.verify.balls import midpoints
from symcurv.certificates.verify.invariance import values_of
from symcurv.certificates.verify.neighbourhood import NEAR_ZERO, SCALE_BITS, VerdictNeighbourhood

SINGULAR = 1e-2  # the Hessian's least relative eigenvalue is far below this within 1e-4 of an orbit
# Of a field's usual size. Below it, the field may be one that vanishes at the true point, as at a low rank.
THRESHOLDS = (1e-3, 1e-7, 1e-13)


class OrbitSearch:
    def __init__(self, near: VerdictNeighbourhood) -> None:
        self.near = near

    def propositions(self, effort: Effort, solving: bool = False) -> Iterator[Proposition]:
        """With `solving`, only those that need irrational coefficients, which can take long to find."""
        near, obstacle, balls = self.near, None, Balls(effort.bits)
        found = self._solved(balls) if solving else self._found(effort)
        tried: set[Slice] = set()
        for cut in (cut for search, fields in found for cut in _slices(search, fields, balls)):
            if cut not in tried:
                tried.add(cut)
                try:
                    yield (proposition := refine(near, cut, effort))
                    if proposition.point == near.theta:  # which may have no scale to allow a radius
                        yield replace(proposition, radius=sympy.S.Zero)
                except Refusal as refusal:
                    obstacle = obstacle or refusal
        if obstacle:
            raise obstacle

    def _found(self, effort: Effort) -> Iterator[tuple[AffineSymmetries, list[Field]]]:
        """Each search is made only if those before it may have missed something."""
        if not self._may_be_singular:
            return
        effort.report("looking for symmetries")
        yield self._on_one_scale, self._on_one_scale.in_floats[0]
        # Weights share a scale. Other parameters' own scales take a Hessian in balls.
        if self.near.problem.is_network or effort.in_floats:
            return
        fields, is_whole = self._on_their_scales.in_floats
        yield self._on_their_scales, fields
        if fields or not is_whole:
            yield self._on_their_scales, self._on_their_scales.in_balls(balls := Balls(effort.bits))
            require(
                not self._on_their_scales.has_others(balls),
                "one seems to hold, but has no simple coefficients",
            )

    def _solved(self, balls: Balls) -> Iterator[tuple[AffineSymmetries, list[Field]]]:
        search = vars(self).get("_on_their_scales")
        if search and (fields := search.solved(balls)):
            yield search, [*search.in_balls(balls), *fields]

    @cached_property
    def _theta(self) -> Array:
        return midpoints(Balls(SCALE_BITS).array(self.near.theta))

    @cached_property
    def _on_one_scale(self) -> AffineSymmetries:
        sizes = abs(self._theta)
        usual = (sizes.sum() / len(sizes)).mid() or arb(1)
        return AffineSymmetries(self.near.problem, self._theta, np.maximum(sizes, usual) / 2)

    @cached_property
    def _on_their_scales(self) -> AffineSymmetries:
        return AffineSymmetries(self.near.problem, self._theta, natural_spread(self.near))

    @cached_property
    def _may_be_singular(self) -> bool:
        with FLOAT64.working():
            hessian = self.near.problem.evaluator(FLOAT64).hessian(self._theta.astype(float))
            if not np.isfinite(hessian).all():
                return True
            sizes = abs(np.linalg.eigvalsh(hessian))
        return bool(sizes.min() <= SINGULAR * sizes.max())


def natural_spread(near: VerdictNeighbourhood) -> Array:
    """Half of each parameter's size, where one that is about 0 takes its natural scale."""
    sizes, widths = midpoints(abs(Balls(SCALE_BITS).array(near.theta))), near.half_widths
    scales = np.where(widths > 0, midpoints(widths / arb(NEAR_ZERO)), arb(1))
    return np.where(sizes > widths, sizes, scales) / 2


def _slices(search: AffineSymmetries, fields: list[Field], balls: Balls) -> Iterator[Slice]:
    """Each takes the simplest fields that are independent at theta, and fixes what they move most."""
    if not fields:
        return
    theta, spread = search.centre, search.spread
    far = theta + spread * np.random.default_rng(0).uniform(0.5, 1, len(theta)).astype(object)
    here, there = (values_of(search.problem, tuple(fields), balls, at) / spread for at in (theta, far))
    sizes = [[max(*abs(a), *abs(b)).upper()] for a, b in zip(here, there, strict=True)]
    for threshold in THRESHOLDS:
        moves, chosen = (here / np.array(sizes)).astype(float), {}
        for k, move in enumerate(moves):
            if abs(move[i := int(abs(move).argmax())]) > threshold:
                chosen[i] = fields[k]
                moves[k + 1 :] -= np.outer(moves[k + 1 :, i], move / move[i])
        if 0 < len(chosen) < len(theta):
            yield Slice(tuple(chosen), fields=tuple(chosen.values()))
