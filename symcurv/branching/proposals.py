"""What to do with each box of a batch. Nothing here is trusted: a replay checks each step."""

from typing import NamedTuple

import numpy as np

from symcurv.arithmetic import FLOAT64, Array
from symcurv.certificates.bounds_format import Symmetries, step_type
from symcurv.certificates.verify.boxes.linearisation import Linearised, lineariser
from symcurv.certificates.verify.boxes.region import Region
from symcurv.certificates.verify.boxes.relaxation import FloatRows, relax
from symcurv.certificates.verify.boxes.subdivision import PARTS, cuts, trimmed
from symcurv.certificates.verify.boxes.symmetry import Folding
from symcurv.intervals import Interval

PADDING = 2.0**-10  # of a side, left around a contraction for a replay that rounds differently
FINEST = 2.0**-60  # of the root's sides. A box this small with no bound at all is taken to hold a pole
WELL_TRIMMED = 0.6  # of the error: a box that trimming brings below this is examined again, not split


class Examined(NamedTuple):
    steps: Array
    bounds: Array
    kept: Interval  # the boxes, folded and trimmed
    costs: Array  # about how much of each bound is lost to each side
    points: Array  # where each relaxation is least
    losses: Array  # E there, in floats


class Examiner:
    """It keeps no state from batch to batch, so any worker can take any batch."""

    def __init__(self, region: Region, symmetries: Symmetries, root: Interval) -> None:
        self._given = region, symmetries, root
        self.fold, self._linearise = Folding(region, symmetries), lineariser(region.problem)
        self._floats, self._sides = region.problem.evaluator(FLOAT64), root.hi - root.lo
        self.cost = self._linearise.cost

    def __reduce__(self) -> tuple[type, tuple[Region, Symmetries, Interval]]:
        return Examiner, self._given

    def __call__(self, boxes: Interval, level: float) -> Examined:
        boxes, is_idle = self.fold(boxes)
        steps = np.zeros(len(boxes), step_type(boxes.shape[1]))
        steps["level"] = levels = np.full(len(boxes), level)
        linearised = self._linearise(boxes, levels)
        floats = FloatRows(linearised)
        steps["guess"] = _least_point(floats)
        guess = steps["guess"].astype(float)
        bounds, rest = relax(linearised, floats, guess, levels)

        sides = boxes.hi - boxes.lo
        padding = PADDING * sides + 8 * np.spacing(boxes.mag)
        margins = np.stack([rest.lo - boxes.lo, boxes.hi - rest.hi], 1) - padding[:, None]
        margins = np.maximum(margins, 0)
        steps["trims"] = np.nan_to_num(margins / sides[:, None] * PARTS).clip(0, PARTS - 1)
        bounds = np.where((margins.sum(axis=1) > sides).any(axis=1), np.maximum(bounds, level), bounds)
        bounds[is_idle] = np.inf

        kept = trimmed(boxes, steps["trims"])
        shares, lengths = (np.nan_to_num((kept.hi - kept.lo) / whole) for whole in (sides, self._sides))
        before, costs = _costs(linearised, level, shares, lengths)
        choose_splits(steps, kept, costs)
        is_well_trimmed = (costs.sum(axis=1) < WELL_TRIMMED * before) & (shares < 0.9).any(axis=1)
        steps["children"] = np.minimum(steps["children"], 2 - is_well_trimmed)
        is_hopeless = (bounds == -np.inf) & (sides <= np.maximum(FINEST * self._sides, padding * 2)).all(
            axis=1
        )
        steps["children"] *= (bounds < level) & ~is_hopeless
        points = np.clip(linearised.centre + floats.radii * guess, kept.lo, kept.hi)
        losses, is_open = np.full(len(boxes), np.inf), bounds < level
        if is_open.any():
            losses[is_open] = np.nan_to_num(
                self._floats.loss(points[is_open]), nan=np.inf, neginf=np.inf, posinf=np.inf
            )
        return Examined(steps, bounds, kept, costs, points, losses)


def choose_splits(steps: Array, boxes: Interval, costs: Array) -> None:
    """Along the costliest side that floats can divide. A side of one sign is cut at its geometric mean."""
    ratios = np.where(boxes.mig > 0, np.sqrt(boxes.mig / boxes.mag), 1)
    places = np.rint(PARTS * np.where(boxes.lo > 0, ratios, 1) / (1 + ratios)).clip(1, PARTS - 1)
    middles = cuts(boxes, places)
    can_split = (boxes.lo < middles) & (middles < boxes.hi)
    steps["axis"] = axes = np.where(can_split, costs, -1).argmax(axis=1)
    steps["place"] = places[np.arange(len(axes)), axes]
    steps["children"] = 2 * can_split.any(axis=1)


def _least_point(floats: FloatRows) -> Array:
    """Near that of the relaxation on the cube, by an active-set method.

    A step stops at the first face. If it meets none, the coordinates whose slope leads inward are set free.
    """
    point = np.zeros(floats.radii.shape)
    for _ in range(point.shape[1] + 1):
        aim, multipliers = floats.descend(point)
        share = np.where(abs(aim) > 1, (np.sign(aim) - point) / (aim - point), 1).min(axis=1, keepdims=True)
        slopes = (floats.jacobian @ multipliers[..., None])[..., 0]
        is_freed = (abs(point) == 1) & (slopes * point > 0) & (share == 1)
        point = point + share * (aim - point)
        point = np.where(is_freed, 0.999 * point, np.where(abs(point) > 1 - 1e-7, np.sign(point), point))
    return point


def _costs(linearised: Linearised, level: float, shares: Array, sides: Array) -> tuple[Array, Array]:
    """What the bound loses on each box; and, by parameter, once these shares of the sides are left.

    A loss that no derivative accounts for, as at a pole, is put down to the longest sides.
    """
    first, second = linearised.pairs
    bends = linearised.bends.hi - linearised.bends.lo
    costs = [
        np.nan_to_num(cost, nan=0, posinf=1e200) for cost in (linearised.bend_cost, linearised.range_cost)
    ]
    # No row is worth more than the level, however wild its enclosure.
    costs = [cost / (1 + (costs[0] + costs[1]) / (abs(level) + 1e-100)) for cost in costs]
    by_pair = np.nansum(bends * (costs[0] / bends.sum(axis=0)), axis=-1).T
    moves = abs(linearised.rows.jacobian.lo[..., : bends.shape[-1]]) * linearised.step.mag[..., None]
    by_move = np.nansum(moves * (costs[1] / moves.sum(axis=1))[:, None], axis=-1)
    total = costs[0].sum(axis=-1) + costs[1].sum(axis=-1)
    unexplained = np.maximum(total - by_pair.sum(axis=1) - by_move.sum(axis=1), 1e-6 * total + 1e-200)
    unit = np.eye(sides.shape[1])
    after = (by_pair * shares[:, first] * shares[:, second]) @ (unit[first] + unit[second]) / 2
    lengths = np.nan_to_num(sides / sides.sum(axis=1, keepdims=True))
    return total, after + by_move * shares**2 + unexplained[:, None] * lengths
