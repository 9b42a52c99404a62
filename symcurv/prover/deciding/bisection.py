"""Conditions that bound their variables, decided on ever smaller boxes of intervals.

A box is dropped once some condition is false at each of its points. If none is left, no point meets them all.
Conditions that intervals cannot evaluate are left out, and integers range over the reals: both only add
points.
"""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache, reduce
from operator import add, mul
from typing import Any, Self

import numpy as np
import sympy

from symcurv.algebra.derivatives import derivative
from symcurv.algebra.reading import Reader
from symcurv.algebra.terms import Op, Term, subterms, written_out
from symcurv.algebra.unknowns import Unsupported
from symcurv.arithmetic import INTERVALS, RANGES, Array
from symcurv.branching.frontier import Frontier
from symcurv.intervals import Interval
from symcurv.intervals.interval import shortest
from symcurv.precision import WorkingPrecision
from symcurv.prover.deciding.constants import BITS, enclosure
from symcurv.prover.deciding.methods import Finding, Impossible, Judge

BY_BISECTION = "by bisection in interval arithmetic"
_FAR = 1e100  # a variable that may pass this is not bounded
_BATCH = 2048
_FINEST = 2.0**-48  # of a side. A box this small that is still open holds a point of equality, or a pole
_JUDGED = 12  # points, since each takes many digits


def _parts(node: Term) -> tuple[Term, ...]:
    """A guard's own conditions are among the others already."""
    if node.op is Op.SUM and (terms := written_out(node)) is not None:
        return (terms,)
    return node.args[:1] if node.op is Op.GUARD else node.args


def _can_evaluate(condition: Term) -> bool:
    def is_known(node: Term) -> bool:
        if node.op is Op.SUM:
            return written_out(node) is not None
        if node.op is Op.POWER:  # (-1)^n has no values between the integers
            return node.args[1].op is Op.NUMBER or not node.args[1].integer
        return node.op not in (Op.APPLY, Op.SEMIDEFINITE, Op.INDEFINITE)

    return all(map(is_known, subterms(condition, parts=_parts)))


@lru_cache(maxsize=4096)
def _constant(node: Term) -> Interval:
    with WorkingPrecision(BITS):
        return Interval.around(enclosure(node))


def _evaluator(variables: Sequence[Term], boxes: Interval, numbers: Any) -> Any:
    """With INTERVALS, a value that is not NaN is defined and continuous on the whole box."""

    @cache
    def value(node: Term) -> Any:
        if node.op is Op.VARIABLE:
            return boxes[:, variables.index(node)]
        if not node.args:
            return _constant(node)
        u, *others = operands = [value(part) for part in _parts(node)]
        match node.op:
            case Op.ADD | Op.MULTIPLY:
                return reduce(add if node.op is Op.ADD else mul, operands)
            case Op.CALL:
                return numbers.functions[node.head](u)
            case Op.ABS:
                return abs(u)
            case Op.SIGN:
                signs = Interval(np.sign(u.lo), np.sign(u.hi))
                return signs if numbers is RANGES else signs.emptied(u.mig == 0)
            case Op.POWER if node.args[1].integer:
                count = int(node.args[1].rational)
                power = u ** abs(count) if count else u * 0.0 + 1.0
                return power if count >= 0 else 1 / numbers.functions["divisor"](power)
            case Op.POWER:
                return numbers.functions["power"](u, *others)
        return u

    return value


class Bisection:
    def __init__(self, conditions: Sequence[Term]) -> None:
        self._conditions = conditions
        self._variables = [node for node in subterms(*conditions, parts=_parts) if node.op is Op.VARIABLE]
        signs = [x.head.signs for x in self._variables]
        self._root = Interval(
            np.array([-np.inf if -1 in s else 0.0 for s in signs]),
            np.array([np.inf if 1 in s else 0.0 for s in signs]),
        )
        self._slopes: dict[Term, list[Term]] = {}

    @classmethod
    def of(cls, conditions: Sequence[Term], goal: Term) -> Self | None:
        """None unless the other conditions bound each variable of the goal."""
        others = [condition for condition in conditions if condition is not goal]
        if not goal.free or not goal.free <= frozenset().union(*(other.free for other in others)):
            return None
        with suppress(Unsupported), INTERVALS.working():
            hypotheses = cls([*filter(_can_evaluate, others)])
            if _can_evaluate(goal) and goal.free <= (ranges := hypotheses._ranges(sharp=False)).keys():
                return cls([*(c for c in hypotheses._conditions if c.free <= ranges.keys()), goal])
        return None

    def _ranges(self, sharp: bool) -> dict[Term, Interval]:
        """Cuts off each ray of each variable on which a condition fails, and gives those that are bounded."""
        size, root = len(self._variables), self._root
        for _ in range(12 + size if sharp else size):
            ends = np.arcsinh(np.clip([root.lo, root.hi], -_FAR, _FAR))
            marks = np.sinh(np.linspace(ends[0], ends[1], 33 if sharp else 2))
            if sharp:  # near each end, at every scale
                shares = 16.0 ** -np.arange(1, 15)[:, None] * (marks[-1] - marks[0])
                marks = np.concatenate([marks, marks[0] + shares, marks[-1] - shares, 0 * marks[:1]])
            for j in range(size):
                rays: Any = np.tile(root[None], (2, len(marks), 1))
                cut = rays.hi[0, :, j] = rays.lo[1, :, j] = marks[:, j].clip(root.lo[j], root.hi[j])
                below, above = ~self._may_hold(rays.reshape(-1, size)).reshape(2, -1)
                root.lo[j] = cut[below].max(initial=root.lo[j])
                root.hi[j] = max(cut[above].min(initial=root.hi[j]), root.lo[j])
        return {x: root[j] for j, x in enumerate(self._variables) if root[j].is_finite}

    def _may_hold(self, boxes: Interval, fail: bool = False, enclose: Any = None) -> Array:
        """Whether all the conditions may hold at some point of each box; or, with `fail`, not all."""
        enclose = enclose or _evaluator(self._variables, boxes, RANGES)

        @cache
        def may_be(statement: Term, truth: bool) -> Any:
            if statement.op is Op.NOT:
                return may_be(statement.args[0], not truth)
            if statement.op is not Op.SIGNED:
                join = np.logical_and if (statement.op is Op.ALL) == truth else np.logical_or
                return reduce(join, (may_be(part, truth) for part in statement.args), join is np.logical_and)
            u = enclose(statement.args[0])
            possible = {-1: ~(u.lo >= 0), 0: ~(u.mig > 0), 1: ~(u.hi <= 0)}  # all of them, for NaN
            return reduce(
                np.logical_or, (possible[s] for s in possible if (s in statement.head) == truth), False
            )

        join = np.logical_or if fail else np.logical_and
        found: Array = reduce(
            join, (may_be(c, not fail) for c in self._conditions), np.full(len(boxes), not fail)
        )
        return found

    def _mean_value_form(self, boxes: Interval) -> Any:
        """Its error falls with the square of a box's size, and the plain enclosure's only with the size."""
        plain, smooth = (_evaluator(self._variables, boxes, numbers) for numbers in (RANGES, INTERVALS))
        at_centre, step = _evaluator(self._variables, Interval.point(boxes.mid), INTERVALS), boxes - boxes.mid

        def enclose(value: Term) -> Interval:
            if value not in self._slopes:
                self._slopes[value] = []
                with suppress(Unsupported):  # in an integer
                    self._slopes[value] = [derivative(value, [x], Reader().slope) for x in self._variables]
            whole = smooth(value)
            wide = plain(value) if whole.is_nan.any() else whole
            if not self._slopes[value]:
                return wide  # type: ignore[no-any-return]
            form = at_centre(value) + reduce(
                add, (smooth(s) * step[:, j] for j, s in enumerate(self._slopes[value]))
            )
            form = form.emptied(np.broadcast_to(whole.is_nan, form.shape))
            return Interval(np.fmax(wide.lo, form.lo), np.fmin(wide.hi, form.hi))

        return enclose

    def run(self, deadline: float, judge: Judge | None) -> Finding:
        with INTERVALS.working():
            if len(self._ranges(sharp=True)) < len(self._variables):
                return None
            frontier, sides, judged = Frontier(self._root, 0), self._root.hi - self._root.lo, 0
            while frontier and time.monotonic() < deadline:
                boxes, depths, _ = frontier.take(_BATCH)
                is_open = self._may_hold(boxes, enclose=self._mean_value_form(boxes))
                boxes, depths = boxes[is_open], depths[is_open]
                for box in boxes[~self._may_hold(Interval.point(boxes.mid), fail=True)][:1]:
                    if judge is None or (judged := judged + 1) > _JUDGED:
                        return None
                    if found := judge(self._point_in(box), True):
                        return found
                shares = (
                    np.nan_to_num((boxes.hi - boxes.lo) / sides)
                    * (boxes.lo < boxes.mid)
                    * (boxes.mid < boxes.hi)
                )
                if (shares.max(axis=1) < _FINEST).any():
                    return None
                is_cut = np.arange(len(sides)) == shares.argmax(axis=1)[:, None]
                frontier.add(Interval(boxes.lo, np.where(is_cut, boxes.mid, boxes.hi)), depths + 1, depths)
                frontier.add(Interval(np.where(is_cut, boxes.mid, boxes.lo), boxes.hi), depths + 1, depths)
            return None if frontier else Impossible.by(BY_BISECTION)

    def _point_in(self, box: Interval) -> dict[sympy.Expr, sympy.Expr]:
        """The box's centre meets the conditions. This is the point with the fewest digits that does too."""
        radii = box.rad * 0.1 ** np.arange(17)[:, None]
        points = np.array(
            [[*map(shortest, box.mid - radius, box.mid + radius)] for radius in radii] + [box.mid]
        )
        best = points[(~self._may_hold(Interval.point(points), fail=True)).argmax()]
        return {
            x.head.source: sympy.Rational(repr(v))
            for x, v in zip(self._variables, best.tolist(), strict=True)
        }
