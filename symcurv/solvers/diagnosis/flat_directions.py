"""Directions in which E has become flat, as far as float64 can tell.

A direction that is flat at every point, as in a*b*x, is a redundancy of the model, and says nothing against
the fit. One that has become flat is a *plateau* if a term has saturated, and is *diverging* if the parameters
along it are a thousand times their start, or the sizes that the data suggest.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from symcurv.arithmetic.float64 import norm
from symcurv.solvers.diagnosis.neighbourhood import Neighbourhood
from symcurv.solvers.starts.guesses import draw
from symcurv.solvers.steps.linear_algebra import finite
from symcurv.solvers.steps.qr import reduced
from symcurv.solvers.stops import Ending, Floats, Reason

RUNAWAY = 1e3  # times a start or a likely size, which are seldom out by so much
GROWN = 4  # beside a parameter that has run away, one that has grown this much is named too
SATURATED = 10  # |θ| in reaches: by then a sigmoid or exp has lost four digits of its slope
FLAT, REDUNDANT = 1e-6, 1e-12  # singular values of J with unit columns: four digits above √ε, and above ε
GENERIC_POINTS = 8  # random guesses, of which one with no saturated term is enough
Mask = NDArray[np.bool_]


class FlatDirections:
    def __init__(self, near: Neighbourhood) -> None:
        self._near = near
        self._growth = np.abs(near.theta) / near.scaling.scales(near.start)
        self._excess = np.abs(near.theta) / near.scaling.typical()  # for a run that began far out
        self._saturated = np.abs(near.theta) > SATURATED * near.scaling.reach(near.theta)
        self._saturated &= ~near.idle.dead_biases
        self.is_far_out = bool((self._excess > RUNAWAY).any())
        self.suspects: Mask = (np.maximum(self._growth, self._excess) > RUNAWAY) | self._saturated

    def ending(self) -> Ending | None:
        growth, saturated, is_exact = self._growth, self._saturated, self._near.fits_exactly
        unseen = self._unresponsive()
        along = unseen | self._newly_flat()
        if (unseen & saturated).any() and not is_exact:
            return self._ending(Reason.UNRESPONSIVE, unseen, unseen)
        if (along & (growth > RUNAWAY)).any():
            return self._ending(Reason.RUNAWAY, along & (growth > GROWN), along)
        if not is_exact and (unseen.any() or (along & saturated).any()):
            return self._ending(Reason.UNRESPONSIVE, *[unseen if unseen.any() else along] * 2)
        if (along & (self._excess > RUNAWAY)).any() and self._is_needed(along & (self._excess > GROWN)):
            return self._ending(Reason.RUNAWAY, along & (self._excess > GROWN), along)
        if (along & saturated).any():  # as in a classifier that separates its data
            for chosen in unseen & saturated, along & saturated, along:
                if self._is_needed(chosen) and not self._rises(chosen, 2):
                    return self._ending(Reason.RUNAWAY, chosen, along)
        return None

    def must_be_large(self, names: Sequence[str]) -> bool:
        return self._is_needed(self.suspects & np.isin(self._near.landscape.parameters, names))

    def _ending(self, reason: Reason, concerned: Mask, adrift: Mask) -> Ending:
        return Ending(reason, self._near.names(concerned), adrift=self._near.names(adrift))

    def _is_needed(self, chosen: Mask) -> bool:
        """Whether their size matters. Those of a term whose amplitude is 0 could have any."""
        return self._rises(chosen, 1 / RUNAWAY)

    def _rises(self, chosen: Mask, factor: float) -> bool:
        near = self._near
        return not near.ev.loss(near.theta * np.where(chosen, factor, 1.0)) <= near.loss + 100 * near.noise

    def _slopes_at(self, theta: Floats) -> Floats:
        """A matrix with J's singular values; where there is no J, the gradient above the Hessian."""
        if self._near.landscape.is_sum_of_squares:
            return reduced(self._near.ev, theta)[0]
        return finite(np.vstack(self._near.ev.derivatives(theta)[1:]))

    @cached_property
    def _generic(self) -> list[Floats]:
        points = draw(self._near.scaling, np.random.default_rng(0), np.zeros(1, int), GENERIC_POINTS)[0]
        return [self._slopes_at(theta) for theta in (self._near.start, *points)]

    def _unresponsive(self) -> Mask:
        """Parameters that E ignores here, although it does not everywhere."""
        near = self._near
        assert near.hessian is not None
        nudges, invisible = np.copysign(near.scale / 4, near.theta), 100 * near.noise
        unseen: Mask = np.abs(near.hessian.diagonal()) * nudges**2 <= invisible
        unseen &= ~near.idle.dead_biases
        if unseen.any():
            moved = near.ev.loss(near.theta + np.diag(nudges)[unseen])
            unseen[unseen] = np.abs(moved - near.loss) <= invisible
        if unseen.any():
            unseen &= np.any(self._generic, axis=(0, 1))
        return unseen

    def _newly_flat(self) -> Mask:
        """The parameters along directions that the data no longer fix, though they do elsewhere."""
        near, none = self._near, np.zeros(len(self._near.theta), bool)
        if not (near.landscape.is_sum_of_squares and self.suspects.any()):
            return none
        slopes = self._slopes_at(near.theta)
        _, singular, axes = np.linalg.svd(finite(slopes * near.scale))
        now, lost = _unit_singular_values(slopes), singular**2 < near.noise
        if now[-1] > FLAT and not lost.any():
            return none
        generic = np.max([_unit_singular_values(slopes) for slopes in self._generic], axis=0)
        is_loose = singular < 10 * np.sqrt(2 * near.loss + near.noise)
        lost = (lost | (is_loose & (now < np.minimum(FLAT, generic / RUNAWAY)))) & (generic > REDUNDANT)
        return np.abs(axes[lost.argmax() :]).max(axis=0) > 0.05 if lost.any() else none


def _unit_singular_values(slopes: Floats) -> Floats:
    return np.asarray(np.linalg.svd(finite(slopes / norm(slopes.T)), compute_uv=False), float)
