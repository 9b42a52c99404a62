"""Telling apart the reasons why E can be level at a point with no way down.

A direction that is flat at every point, as in a*b*x, is a redundancy of the model, and the fit has converged.
One that has become flat is a *plateau* if a term has saturated, and is *diverging* if the parameters along it
have grown a thousandfold on the way, or are that far beyond the sizes that the data suggest.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from symcurv.arithmetic.float64 import norm
from symcurv.models import Problem
from symcurv.solvers import endings
from symcurv.solvers.polish import BALLS
from symcurv.solvers.result import Ending, Floats
from symcurv.solvers.rounding import EPSILON
from symcurv.solvers.rule import finite
from symcurv.solvers.scales import scales
from symcurv.solvers.triangle import reduced
from symcurv.solvers.vicinity import Vicinity

RUNAWAY = 1e3
GROWN = 4
SATURATED = 10  # |θ| in reaches: by then a sigmoid or exp has lost four digits of its slope
FLAT, REDUNDANT = 1e-6, 1e-12  # singular values of J with unit columns
GENERIC_POINTS = 8
CHECKED_ROWS = 32
Mask = NDArray[np.bool_]


class Level:
    def __init__(self, near: Vicinity) -> None:
        self._near, self._rule = near, near.rule
        self._growth = np.abs(near.theta) / scales(near.rule.guesses, near.start)

    def ending(self) -> Ending | None:
        near, guesses, growth = self._near, self._rule.guesses, self._growth
        if (lost := self.lost_to_rounding()) is not None:
            return lost
        unseen = self._unresponsive()
        along = unseen | self._newly_flat()
        if not along.any():
            return None
        saturated = np.abs(near.theta) > SATURATED * guesses.reach(near.theta)
        if (unseen & saturated).any() and not near.fits_exactly:
            return endings.plateau(self._names(unseen))
        if (along & (growth > RUNAWAY)).any():
            runaway = along & (growth > GROWN)
        elif not near.fits_exactly and (unseen.any() or (along & saturated).any()):
            return endings.plateau(self._names(unseen if unseen.any() else along))
        else:
            runaway = self._far_out(along, unseen & saturated, along & saturated)
        if not runaway.any():
            return None
        return replace(endings.diverging(self._names(runaway)), loose=self._names(along))

    @cached_property
    def _excess(self) -> Floats:
        """A run that began far out has not grown, so the sizes that the data suggest stand in for a start."""
        return np.abs(self._near.theta) / self._rule.guesses.typical

    def _far_out(self, along: Mask, *saturated: Mask) -> Mask:
        """Flat parameters that must be large. Those of a term whose amplitude is 0 could have any size."""
        if (along & (self._excess > RUNAWAY)).any() and self._rises(
            along & (self._excess > GROWN), 1 / RUNAWAY
        ):
            return along & (self._excess > GROWN)
        if any(map(np.any, saturated)):  # as in a classifier that separates its data
            for chosen in *saturated, along:
                if self._rises(chosen, 1 / RUNAWAY) and not self._rises(chosen, 2):
                    return chosen
        return np.zeros_like(along)

    def _rises(self, chosen: Mask, factor: float) -> bool:
        near = self._near
        return (
            not self._rule.ev.loss(near.theta * np.where(chosen, factor, 1.0)) <= near.loss + 100 * near.noise
        )

    def lost_to_rounding(self) -> Ending | None:
        """Diverging, if the run only ended because a term such as 1 - exp(-x/τ) has cancelled to noise."""
        near, problem = self._near, self._rule.landscape
        runaway = np.maximum(self._growth, self._excess) > RUNAWAY
        if not runaway.any() or not isinstance(problem, Problem):
            return None
        rows = np.arange(0, problem.rows, -(-problem.rows // CHECKED_ROWS))
        sample = problem.on_rows(rows) if problem.model.inputs else problem
        with BALLS.working():
            true = sample.least_squares(BALLS).residuals(BALLS.array(near.theta)).astype(float)
        error = norm(sample.residuals(near.theta) - true) * (problem.rows / sample.rows) ** 0.5
        singular = np.linalg.svd(self._slopes * near.scale, compute_uv=False)
        is_hidden = error > 1e3 * EPSILON * (
            norm((self._slopes * near.theta).ravel()) + self._rule.rounding.size
        )
        is_lost = is_hidden and singular[-1] < 30 * error
        return endings.diverging(self._names(runaway)) if is_lost else None

    def _names(self, chosen: Mask) -> list[str]:
        return [self._rule.landscape.parameters[i] for i in np.flatnonzero(chosen)]

    def _slopes_at(self, theta: Floats) -> Floats:
        """A matrix with J's singular values; for an objective, the gradient above the Hessian."""
        if isinstance(self._rule.landscape, Problem):
            return reduced(self._rule.ev, theta)[0]
        return finite(np.vstack(self._rule.ev.derivatives(theta)[1:]))

    @cached_property
    def _slopes(self) -> Floats:
        return self._slopes_at(self._near.theta)

    @cached_property
    def _generic(self) -> list[Floats]:
        rng = np.random.default_rng(0)
        points = [self._rule.guesses.draw(rng) for _ in range(GENERIC_POINTS)]
        return [self._slopes_at(theta) for theta in (self._near.start, *points)]

    def _unresponsive(self) -> Mask:
        """Parameters that E ignores here, although it does not everywhere."""
        near = self._near
        assert near.hessian is not None
        nudges, invisible = np.copysign(near.scale / 4, near.theta), 100 * near.noise
        unseen: Mask = np.abs(near.hessian.diagonal()) * nudges**2 <= invisible
        if unseen.any():
            moved = self._rule.ev.loss(near.theta + np.diag(nudges)[unseen])
            unseen[unseen] = np.abs(moved - near.loss) <= invisible
        if unseen.any():
            unseen &= np.any(self._generic, axis=(0, 1))
        return unseen

    def _newly_flat(self) -> Mask:
        """The parameters along directions that the data no longer fix, though they do elsewhere."""
        near, none = self._near, np.zeros(len(self._near.theta), bool)
        if not isinstance(self._rule.landscape, Problem):
            return none
        _, singular, axes = np.linalg.svd(finite(self._slopes * near.scale))
        now, lost = _unit_singular_values(self._slopes), singular**2 < near.noise
        if now[-1] > FLAT and not lost.any():
            return none
        generic = np.max([_unit_singular_values(slopes) for slopes in self._generic], axis=0)
        is_loose = singular < 10 * np.sqrt(2 * near.loss + near.noise)
        lost = (lost | (is_loose & (now < np.minimum(FLAT, generic / RUNAWAY)))) & (generic > REDUNDANT)
        return np.abs(axes[lost.argmax() :]).max(axis=0) > 0.05 if lost.any() else none


def _unit_singular_values(slopes: Floats) -> Floats:
    return np.asarray(np.linalg.svd(finite(slopes / norm(slopes.T)), compute_uv=False), float)
