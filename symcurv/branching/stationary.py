"""`stationary_points`: every zero of the gradient in a box, by Krawczyk's operator and bisection.

Each box X is widened a little, so that a point on the border of two boxes is inside one. Each zero in X lies
in the operator's image K, which `verify/krawczyk.py` derives. If K misses X, or the enclosure of g(X) misses
0, there is none. If K lies inside X there is exactly one, and `certify` names its
kind. Two such boxes hold the same point if the certificate's ball of one lies inside the other.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from symcurv.arithmetic import FLOAT64, INTERVALS, RANGES, Array
from symcurv.branching.frontier import Frontier
from symcurv.branching.newton import newton, pseudoinverse, seems_singular
from symcurv.branching.requests import read_region, with_bounds
from symcurv.certificates import Certificate, Verdict, certify
from symcurv.certificates.verify.boxes.linearisation import hessian_cost
from symcurv.certificates.verify.boxes.region import Region
from symcurv.certificates.verify.boxes.replay import batch_size
from symcurv.certificates.verify.krawczyk import krawczyk_terms
from symcurv.deadline import deadline_after
from symcurv.errors import InputError, require_progress
from symcurv.expressions import exact
from symcurv.expressions.domains import POSITIVE
from symcurv.expressions.enclosures import has_proved_sign
from symcurv.intervals import Interval
from symcurv.intervals.interval import shortest
from symcurv.models import Landscape
from symcurv.threads import one_blas_thread

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WIDENING = 1 / 16  # of a side, at each end
FINEST = 2.0**-64  # of the box's sides: a smaller box is given up
NOISES = 8  # the same, in roundings of a Newton step
GUTTER = 2.0**-7  # the same, for a box in which floats find a stationary point with a singular Hessian
MOST_UNRESOLVED = 2**17  # past which the search ends, so that memory stays bounded
MOST_CLUSTERS = 16  # of unresolved boxes, in which a degenerate point is looked for
Box = dict[str, tuple[float, float]]


@dataclass(frozen=True, eq=False)
class StationaryPoints:
    """Each stationary point of the box is one of `points`, or lies in a box of `unresolved`."""

    points: list[Certificate]  # from the lowest E
    unresolved: list[Box]
    box: Box
    problem: Landscape = field(repr=False)

    def plot(self, path: str | Path | None = None) -> "Figure":
        """For two parameters: the points and the unresolved boxes on the contours of E. Saved if `path`."""
        from symcurv.reports.stationary_figure import plot

        return plot(self, path)

    def __repr__(self) -> str:
        kinds = np.unique([point.verdict for point in self.points], return_counts=True)
        counts = [f"{count} {kind}" for kind, count in zip(*kinds, strict=True)] or ["none"]
        ending = f"boxes unresolved: {len(self.unresolved):,}" if self.unresolved else "complete"
        return f"<StationaryPoints: {', '.join(counts)}; {ending}>"


def stationary_points(
    problem: Landscape,
    box: Any = None,
    timeout: float | None = 60,
    *,
    progress: Callable[[int, int], object] | None = None,
) -> StationaryPoints:
    """Every point of `box`, a mapping from names to (low, high), at which the gradient of E is 0.

    `progress(points, boxes)` is called after each round, with the number found and the number that wait.
    """
    deadline = deadline_after(timeout)
    require_progress(progress, "(points, boxes)")
    with one_blas_thread(), INTERVALS.working():
        search = _RootSearch(read_region(problem, box, decay_bounds=False), deadline)
        while search.frontier and search.given_up < MOST_UNRESOLVED and time.monotonic() < deadline:
            search.advance()
            if progress is not None:
                progress(len(search.points), len(search.frontier))
        return search.result()


class _Image(NamedTuple):
    box: Interval  # K, which is NaN unless E is smooth on the box
    noise: Array  # the part of its width that is rounding
    may_vanish: Array  # g, on the box
    is_level: Array  # whether g may vanish at the centre
    costs: Array  # what each side adds to the range of g


class _RootSearch:
    def __init__(self, region: Region, deadline: float) -> None:
        self._problem, self._root, self._deadline = with_bounds(region.problem, None), region.outer, deadline
        self._ends, self._sides = region.ends, self._root.hi - self._root.lo
        if not (region.inner.lo < region.inner.hi).all():
            raise InputError("the box is empty inside: each low end must be below its high end")
        self._smooth: Any = self._problem.evaluator(INTERVALS)
        self._ranges: Any = self._problem.evaluator(RANGES)
        self._size = batch_size(hessian_cost(self._problem))
        self.frontier, self.given_up = Frontier(self._root, 0), 0
        self.points: list[Certificate] = []
        self._balls, self._unresolved = self._root[None][:0], [self._root[None][:0]]

    def advance(self) -> None:
        own, depths, _ = self.frontier.take(self._size)
        finest = self._finest(own)
        image, is_open = self._examine(own, WIDENING * (own.hi - own.lo) + finest)
        rest = Interval(np.fmax(image.box.lo, own.lo), np.fmin(image.box.hi, own.hi))
        noise = np.minimum(NOISES * image.noise, GUTTER * self._sides) * image.is_level[:, None]
        is_lost = is_open & (own.hi - own.lo <= np.fmax(finest, noise)).all(axis=1)
        if is_lost.any():  # K cannot fit into a box as narrow as its own rounding, so widen it past that
            is_open[is_lost] = self._examine(own[is_lost], (finest + np.nan_to_num(noise))[is_lost] * 8)[1]
        self._split(rest[is_open], is_lost[is_open], image.costs[is_open], depths[is_open])

    def _finest(self, boxes: Interval) -> Array:
        return np.asarray(FINEST * self._sides + 16 * np.spacing(boxes.mag))

    def _examine(self, own: Interval, margin: Array) -> tuple[_Image, Array]:
        """Also which boxes may still hold a point that is not listed."""
        wide = Interval(own.lo - margin, own.hi + margin)
        image = self._krawczyk(wide)
        is_open = image.may_vanish & ~((image.box < own.lo) | (image.box > own.hi)).any(axis=1)
        if (is_rough := is_open & image.box.is_nan.any(axis=1)).any():
            # The gradient's formula may be 0/0 where E is smooth, so only E shows that a box is empty.
            loss, gradient = self._ranges.loss_and_gradient(own[is_rough])
            is_open[is_rough] = ~(loss.is_nan | (gradient.mig > 0).any(axis=1))
        for k in np.flatnonzero(is_open & ((image.box > wide.lo) & (image.box < wide.hi)).all(axis=1)):
            is_open[k] = False
            if not self._name_the_point(wide[k], image.box[k]):
                self._give_up(own[k][None])
        return image, is_open

    def _krawczyk(self, boxes: Interval) -> _Image:
        centre = boxes.mid
        step, at_centre = boxes - centre, self._smooth.loss_and_gradient(Interval.point(centre))[1]
        loss, gradient, hessian = self._smooth.derivatives(boxes)
        hessian = hessian.emptied(np.broadcast_to(loss.is_nan[:, None, None], hessian.shape))
        inverse = Interval.point(pseudoinverse(hessian.mid, step.mag))
        move, defect = krawczyk_terms(INTERVALS, inverse, at_centre, hessian)
        image = (defect * step[:, None]).sum(-1) - move + centre
        mean_value = at_centre + (hessian * step[:, None]).sum(-1)
        may_vanish = ~((gradient.mig > 0) | (mean_value.mig > 0)).any(axis=1)
        terms = hessian.mag * step.mag[:, None]
        costs = np.nansum(terms / terms.sum(axis=-1, keepdims=True), axis=1)
        is_level = (at_centre.mig == 0).all(axis=1)
        return _Image(image, move.hi - move.lo, may_vanish, is_level, costs)

    def _split(self, rest: Interval, is_lost: Array, costs: Array, depths: Array) -> None:
        sides = rest.hi - rest.lo
        shares = np.where(sides > self._finest(rest), sides / self._sides, 0)
        if (is_small := (shares <= GUTTER).all(axis=1)).any():
            is_lost[is_small] |= self._is_degenerate(rest[is_small])
        self._give_up(rest[is_lost])
        # A side that adds little to the gradient's range still waits no longer than this.
        scores = (costs + 1e-3 * shares / shares.max(axis=1, keepdims=True, initial=1e-300)) * (shares > 0)
        is_cut = np.arange(len(self._sides)) == scores.argmax(axis=1)[:, None]
        middle, is_halved = rest.mid, scores.any(axis=1) & ~is_lost
        first = Interval(rest.lo, np.where(is_cut & is_halved[:, None], middle, rest.hi))[~is_lost]
        second = Interval(np.where(is_cut, middle, rest.lo), rest.hi)[is_halved]
        for boxes, which in ((first, ~is_lost), (second, is_halved)):
            self.frontier.add(boxes, depths[which] + 1, depths[which])

    def _give_up(self, boxes: Interval) -> None:
        if len(boxes):
            self._unresolved.append(boxes)
            self.given_up += len(boxes)

    def _is_degenerate(self, boxes: Interval) -> Array:
        """Whether each box seems to touch a gutter, which no bisection would resolve."""
        theta = newton(self._problem, boxes.mid, self._sides, 6)
        is_near = (abs(theta - boxes.mid) <= 2 * boxes.rad).all(axis=1)
        # The gradient may vanish within rounding of the point, and the Hessian may be singular there.
        _, gradient, hessian = self._smooth.derivatives(Interval(-1.0, 1.0) * (2.0**-46 * boxes.mag) + theta)
        is_singular = seems_singular(hessian.mid, self._sides)
        return np.asarray(
            is_near & (gradient.mig == 0).all(axis=1) & hessian.is_finite.all((1, 2)) & is_singular
        )

    def _name_the_point(self, alone_in: Interval, image: Interval) -> bool:
        """Whether the one stationary point of that box is among the certified ones, or now joins them."""
        if _inside(self._balls, alone_in).any():
            return True
        theta = newton(self._problem, image.mid, self._sides, 8)
        # An entry that should be 0 has no digits to certify.
        for start in (np.where(abs(theta) < 1e-13 * self._sides, 0, theta), theta):
            if (found := self._certified(start)) and _inside(found[1], alone_in):
                return self._add(*found)
        return False

    def _certified(self, theta: Array) -> tuple[Certificate, Interval] | None:
        if (seconds := self._deadline - time.monotonic()) <= 0 or not np.isfinite(theta).all():
            return None
        found = certify(self._problem, theta, timeout=None if seconds == np.inf else seconds)
        if found.verdict in (Verdict.UNDECIDED, Verdict.NOT_STATIONARY):
            return None
        radius = INTERVALS.number(exact(found.radius)).hi
        return found, INTERVALS.array(np.array(found.exact_point, object)) + Interval(-radius, radius)

    def _add(self, found: Certificate, ball: Interval) -> bool:
        """False if it cannot be told from a point that is known."""
        if ((self._balls.lo <= ball.hi) & (ball.lo <= self._balls.hi)).all(axis=1).any():
            return False
        self.points.append(found)
        self._balls = np.concatenate([self._balls, ball[None]])  # type: ignore[assignment]
        return True

    def _look_into(self, boxes: Interval) -> None:
        """A cluster of unresolved boxes often holds one degenerate point, which has a certificate too."""
        given = boxes.mid
        for _ in range(MOST_CLUSTERS):
            if not len(boxes):
                return
            is_near = (abs(boxes.mid - boxes.mid[0]) <= 4 * GUTTER * self._sides).all(axis=1)
            cluster = Interval(boxes.lo[is_near].min(axis=0), boxes.hi[is_near].max(axis=0))
            is_alone = (abs(given - boxes.mid[0]) <= 8 * GUTTER * self._sides).all(
                axis=1
            ).sum() == is_near.sum()
            is_small = (cluster.hi - cluster.lo <= 3 * GUTTER * self._sides).all()
            simplest = np.array([*map(shortest, cluster.lo, cluster.hi)])
            if is_alone and is_small and (found := self._certified(simplest)):
                self._add(*found)
            boxes = boxes[~is_near]

    def _is_in_the_box(self, found: Certificate) -> bool:
        """Unless it is proved to be outside."""
        radius = exact(found.radius)
        return not any(
            has_proved_sign(side * (end - entry) - radius, POSITIVE)
            for entry, pair in zip(found.exact_point, self._ends, strict=True)
            for end, side in zip(pair, (1, -1), strict=True)
        )

    def result(self) -> StationaryPoints:
        given_up: Any = np.concatenate(self._unresolved)
        self._look_into(given_up)
        points, loss = [*filter(self._is_in_the_box, self.points)], self._problem.evaluator(FLOAT64).loss
        points.sort(key=lambda point: (loss(theta := np.array(point.point, float)), *theta))

        def named(boxes: Interval) -> list[Box]:
            ends = np.stack([boxes.lo, boxes.hi], -1).tolist()
            return [dict(zip(self._problem.parameters, map(tuple, box), strict=True)) for box in ends]

        unresolved = named(given_up) + named(self.frontier.boxes)
        return StationaryPoints(points, unresolved, named(self._root[None])[0], self._problem)


def _inside(inner: Interval, outer: Interval) -> Any:
    return ((outer.lo <= inner.lo) & (inner.hi <= outer.hi)).all(axis=-1)
