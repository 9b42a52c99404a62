"""`global_minimum`: branch and bound, in rounds of many boxes.

A box is dropped once its bound reaches the level, which is just below the best E so far. The rounds' sizes
depend on the search alone, so the result does not depend on `jobs`.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from flint import arb

from symcurv.arithmetic import INTERVALS, Array
from symcurv.branching.frontier import Frontier
from symcurv.branching.incumbent import Incumbent
from symcurv.branching.proposals import Examined, Examiner, choose_splits
from symcurv.branching.record import Record, unexamined
from symcurv.branching.requests import read_region, with_bounds
from symcurv.branching.symmetries import find_symmetries
from symcurv.certificates import bounds_format
from symcurv.certificates.evidence import rounded_up
from symcurv.certificates.verify.boxes.region import FARTHEST, Region
from symcurv.certificates.verify.boxes.replay import batch_size
from symcurv.certificates.verify.boxes.status import status_of
from symcurv.certificates.verify.boxes.subdivision import children
from symcurv.deadline import deadline_after
from symcurv.errors import InputError, quoted, require_progress
from symcurv.intervals import Interval
from symcurv.models import Landscape
from symcurv.parallel import Task, Workers
from symcurv.status import Status
from symcurv.threads import one_blas_thread

TASK_BATCHES = 8  # so that a task is worth sending
SMALL_ROUND, DIVE, LARGEST_ROUND = 64, 256, 2**15  # boxes
LONG_SEARCH = 24  # rounds, by which most small problems are done
MARGIN = 2.0**-6  # of the gap, left below the lower bound for a replay that rounds differently


@dataclass(frozen=True, eq=False)
class GlobalMinimum:
    """E is at least `lower` wherever it is defined in the box, and at most `upper` at `theta`."""

    status: Status
    reason: str
    theta: Array
    lower: float
    upper: float
    boxes: int  # that were examined
    parameters: tuple[str, ...] = field(repr=False)
    _document: dict[str, Any] = field(repr=False)
    _record: Record = field(repr=False)
    _enough: float = field(repr=False)

    @cached_property
    def values(self) -> dict[str, float]:
        return dict(zip(self.parameters, self.theta.tolist(), strict=True))

    def to_json(self) -> str:
        """The problem, the bounds and the subdivision, for `check`."""
        claims: dict[str, Any] = {"status": self.status, "lower": self.lower, "upper": self.upper}
        steps = self._record.subdivision(self._enough)
        return bounds_format.write(bounds_format.BoundsDocument(**self._document, **claims, steps=steps))


def global_minimum(
    problem: Landscape,
    box: Any = None,
    gap: float = 1e-6,
    timeout: float | None = 60,
    *,
    start: Any = None,
    jobs: int | None = 1,
    progress: Callable[[float, float], object] | None = None,
) -> GlobalMinimum:
    """The best point in `box`, a mapping from names to (low, high), with proved bounds on the least E there.

    The problem's bounds apply too, and weight decay needs no box. The status is `proved` once
    upper - lower ≤ gap |upper|, or both are 0 to rounding. The bounds hold at any `timeout`.
    `start` is a point known to be good. `jobs` counts joblib workers, as in `multistart`.
    `progress(lower, upper)` is called after each round.
    """
    deadline, workers = deadline_after(timeout), Workers(jobs, None)
    if isinstance(gap, bool) or not (isinstance(gap, Real) and 0 < float(gap) < 1):
        raise InputError(f"gap must be a number between 0 and 1; got {quoted(gap)}")
    require_progress(progress, "(lower, upper)")
    with one_blas_thread(), INTERVALS.working():
        region = read_region(problem, box, decay_bounds=True)
        search = _BranchAndBound(
            region, float(gap), None if start is None else problem.floats(start, "start")
        )
        while not search.is_over and time.monotonic() < deadline:
            search.advance(workers, deadline)
            if progress is not None:
                progress(search.lower, search.best.upper)
        return search.result(timeout)


class _BranchAndBound:
    def __init__(self, region: Region, gap: float, start: Array | None) -> None:
        self._region, self._gap, self.best = region, gap, Incumbent(region, gap)
        if start is not None:
            self.best.descend_from(start)
        self._root = region.outer if region.outer.is_finite.all() else self._within_decay()
        self._symmetries = find_symmetries(region.problem, self._root.mid)
        self._examiner = Examiner(region, self._symmetries, self._root)
        self._frontier, self._record = Frontier(self._root, region.floor), Record(len(region.ends))
        self._closed = np.inf  # the least bound on what no longer waits
        self._size, self._examined, self._rounds = batch_size(self._examiner.cost), 0, 0

    def _within_decay(self) -> Interval:
        random = np.random.default_rng(0)
        for size in (0, 1, 1, 10, 100):
            if size <= 1 or self.best.exact is None:
                self.best.descend_from(size * random.normal(size=len(self.best.theta)))
        root = self._region.below(self.best.upper)
        if not (root.mag <= FARTHEST).all():
            raise InputError("weight decay bounds θ only once E is known somewhere; give a start or a box")
        return root

    @property
    def _least_bound(self) -> float:
        return float(min(self._closed, self._frontier.ranks.min(initial=np.inf), self.best.level))

    @property
    def lower(self) -> float:
        bound = self._least_bound
        margin = MARGIN * (self.best.upper - bound if self.best.exact else abs(bound)) + self.best.noise / 2
        return float(max(bound - abs(margin), self._region.floor))

    @property
    def is_over(self) -> bool:
        return not self._frontier or self._closed == -np.inf

    def advance(self, workers: Workers, deadline: float) -> None:
        size, level = self._size, self.best.level
        # Boxes with no bound are followed down in small rounds, which soon come to the pole if there is one.
        most = max(size, min(self._examined // 4, LARGEST_ROUND))
        boxes, inherited, names = self._frontier.take(
            most if self._least_bound > -np.inf else min(size, DIVE)
        )
        starts = range(0, len(boxes), share := size * TASK_BATCHES)

        def tasks() -> Iterator[Task]:
            for start in starts:
                if start and time.monotonic() > deadline:
                    return
                yield (boxes[start : start + share], level, deadline - time.monotonic()), 1

        done = dict((workers if starts[1:] else Workers(1, None)).run(_examine, self._examiner, tasks(), 0))
        own = np.concatenate([starts[k] + np.arange(len(done[k].steps)) for k in sorted(done)])
        self._absorb(_joined([done[k] for k in sorted(done)]), inherited[own], names[own], level)
        if len(own) < len(boxes):
            left = np.setdiff1d(np.arange(len(boxes)), own)
            self._frontier.add(boxes[left], inherited[left], names[left])
        dropped = self._frontier.remove(self._frontier.ranks >= self.best.level)[1]
        self._closed = min(self._closed, dropped.min(initial=np.inf))

    def _absorb(self, examined: Examined, inherited: Array, names: Array, level: float) -> None:
        steps, boxes, costs = examined.steps, examined.kept, examined.costs
        bounds = np.maximum(examined.bounds, inherited)
        self._examined, self._rounds = self._examined + len(steps), self._rounds + 1
        while True:
            first = self._record.add(names, bounds, steps)
            self._closed = min(self._closed, level, bounds[steps["children"] == 0].min(initial=np.inf))
            costs[np.arange(len(steps)), steps["axis"]] /= np.where(steps["children"] == 2, 3, 1)
            boxes, parents, is_second = children(boxes, steps)
            bounds, costs, names = bounds[parents], costs[parents], 2 * (first + parents) + is_second
            # A round of a few boxes takes as long as one of many, so those are split again unexamined.
            if not 0 < len(boxes) <= min(self._size // 16, SMALL_ROUND) - len(self._frontier):
                break
            boxes, is_idle = self._examiner.fold(boxes)
            choose_splits(steps := unexamined(len(boxes), boxes.shape[1]), boxes, costs)
            steps["children"][is_idle], bounds[is_idle] = 0, np.inf
        self._frontier.add(boxes, bounds, names)
        # Now and then a descent starts from a worse point too, since it may lead to a better basin.
        loss = examined.losses[best := examined.losses.argmin()]
        if self.best.is_improved_by(loss) or (loss < np.inf and self._rounds in (8, 16, 32, 64)):
            self.best.descend_from(examined.points[best])
        if self._rounds == LONG_SEARCH:
            self.best.search()

    def result(self, timeout: float | None) -> GlobalMinimum:
        best, lower, problem = self.best, self.lower, self._region.problem
        if best.exact is None and self._least_bound == FARTHEST:
            raise InputError("E is undefined, or too large for float64, at every point of the box")
        status = status_of(self._region, best.exact, lower, best.upper, self._gap)
        if status is Status.PROVED:
            reason = f"No point of the box is better by more than {rounded_up(arb(best.upper) - lower)}."
        elif not self.is_over:
            reason = f"The gap was still open after {timeout:g} s; raise `timeout`, or shrink the box."
        elif lower == -np.inf:
            reason = "E has no lower bound that intervals can show. It may fall without end, as at a pole."
        else:
            reason = "Rounding in float64, or a pole, keeps the gap from closing further; widen `gap`."
        document = {
            "problem": with_bounds(problem, None),
            "box": self._region.ends,
            "gap": self._gap,
            "theta": best.exact,
            "root": np.array([self._root.lo, self._root.hi]),
            "symmetries": self._symmetries,
        }
        return GlobalMinimum(
            status,
            reason,
            best.theta,
            lower,
            best.upper,
            self._examined,
            problem.parameters,
            document,
            self._record,
            self._least_bound,
        )


def _examine(examiner: Examiner, _: object, boxes: Interval, level: float, seconds: float) -> Examined:
    """As many of the boxes as the time allows, and one batch at least."""
    size, deadline, parts = batch_size(examiner.cost), time.monotonic() + seconds, []
    with INTERVALS.working():
        for start in range(0, len(boxes), size):
            parts.append(examiner(boxes[start : start + size], level))
            if time.monotonic() > deadline:
                break
    return _joined(parts)


def _joined(parts: list[Examined]) -> Examined:
    return Examined._make(np.concatenate(column) for column in zip(*parts, strict=True))
