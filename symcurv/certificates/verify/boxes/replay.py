"""Proves stored bounds on E again, by following the stored subdivision. It chooses nothing.

The root holds each point of the box at which E ≤ lower. Each box of the subdivision either has a bound of at
least `lower`, its own or an ancestor's, or has children that hold all its points at which E ≤ lower.
"""

from typing import NamedTuple

import numpy as np

from symcurv.arithmetic import INTERVALS, Array
from symcurv.certificates.bounds_format import BoundsDocument
from symcurv.certificates.evidence import require
from symcurv.certificates.verify.boxes.linearisation import Lineariser, lineariser
from symcurv.certificates.verify.boxes.region import FARTHEST, Region
from symcurv.certificates.verify.boxes.relaxation import FloatRows, relax
from symcurv.certificates.verify.boxes.status import status_of
from symcurv.certificates.verify.boxes.subdivision import children, trimmed
from symcurv.certificates.verify.boxes.symmetry import Folding, is_symmetry
from symcurv.intervals import Interval
from symcurv.status import Status

_BATCH_COST = 2**17  # intervals at a time: enough to hide NumPy's cost per call, few enough for the cache


class Confirmed(NamedTuple):
    verdict: str
    words: str


def batch_size(cost: int) -> int:
    return max(1, _BATCH_COST // cost)


def replay(document: BoundsDocument) -> Confirmed:
    lower, upper, is_proved = document.lower, document.upper, document.status is Status.PROVED
    with INTERVALS.working():
        region = Region(document.problem, document.box)
        require(bool((region.outer.lo <= region.outer.hi).all()), "the box is empty")
        status = status_of(region, document.theta, lower, upper, document.gap)
        require(status is Status.PROVED or not is_proved, "the gap is not closed")
        _follow(region, document)
    return Confirmed(
        "global minimum" if is_proved else "bounds on the global minimum",
        f"The least E in the box is from {lower!r} to {upper!r}. Boxes checked: {len(document.steps):,}.",
    )


def _follow(region: Region, document: BoundsDocument) -> None:
    problem, steps, lower, (lo, hi) = document.problem, document.steps, document.lower, document.root
    needed = region.below(lower)
    require(
        bool(((lo >= -FARTHEST) & (lo <= needed.lo) & (needed.hi <= hi) & (hi <= FARTHEST)).all()),
        "the subdivision does not cover the box",
    )
    require(all(is_symmetry(problem, m) for m in document.symmetries.maps), "a symmetry is not proved")
    linearise, fold = lineariser(problem), Folding(region, document.symmetries)
    boxes, is_done, start = Interval(lo[None], hi[None]), np.array([region.floor >= lower]), 0
    while len(boxes):
        own, start = steps[start : start + len(boxes)], start + len(boxes)
        require(len(own) == len(boxes), "a box of the subdivision is missing")
        boxes, is_idle = fold(boxes)
        kept, is_done = trimmed(boxes, own["trims"]), is_done | is_idle
        is_only_split = np.isnan(own["level"]) & (own["children"] > 0) & ~own["trims"].any(axis=(1, 2))
        waiting, size = np.flatnonzero(~is_done & ~is_only_split), batch_size(linearise.cost)
        for batch in (waiting[i : i + size] for i in range(0, len(waiting), size)):
            is_done[batch] = _settled(linearise, boxes[batch], kept[batch], own[batch], lower)
        boxes, parents, _ = children(kept, own)
        is_done = is_done[parents]
    require(start == len(steps), "the subdivision has boxes to spare")


def _settled(linearise: Lineariser, boxes: Interval, kept: Interval, steps: Array, lower: float) -> Array:
    """Which boxes need no children. Any other must lose nothing by its step."""
    level, guess = steps["level"].astype(float), steps["guess"].astype(float)
    require(
        bool(((lower <= level) & (level <= FARTHEST)).all()), "a box has no bound as high as the lower bound"
    )
    linearised = linearise(boxes, level)
    bound, rest = relax(linearised, FloatRows(linearised), guess, level)
    lo, hi = np.maximum(rest.lo, boxes.lo), np.minimum(rest.hi, boxes.hi)
    is_done: Array = (bound >= lower) | (lo > hi).any(axis=1)
    is_covered = (steps["children"] > 0) & ((kept.lo <= lo) & (hi <= kept.hi)).all(axis=1)
    require(bool((is_done | is_covered).all()), "E may be below the lower bound in a box that is left out")
    return is_done
