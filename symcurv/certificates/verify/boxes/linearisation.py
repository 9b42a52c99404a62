"""E on boxes, as a sum over rows of quadratics in nearly linear functions.

Let θ = centre + δ. At every θ of a box where E is defined there are numbers d_i with

    E(θ) ≥ Σ a_i + b_i d_i + c_i d_i²/2,   d_i ∈ J_i δ + e_i,   d_i ∈ D_i.

For a row of data, d_i is the change in the model's value. Taylor's theorem gives e_i from the model's second
derivatives on the box, and c_i from the loss's over the model's range. Weight decay adds a row for each
parameter. Across a kink, e_i is the mean value theorem's. Where a row is otherwise not smooth, or is too far
from linear, a_i is the least of its loss and d_i is 0.

Where E is no such sum, it is one row with b = 1 and c = 0, from which a convex quadratic |Lδ|²/2 is taken and
given rows of its own. Nothing is assumed of L.

Arrays are (boxes, rows), and J is (boxes, parameters, rows).
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from sympy import S

from symcurv.arithmetic import INTERVALS, RANGES, SLOPES, Array
from symcurv.intervals import Interval
from symcurv.models import Landscape, Problem
from symcurv.models.derivation import Derivation, Staged, derive
from symcurv.models.formulas import FormulaRows
from symcurv.models.losses import scaled
from symcurv.models.switches import has_kinks

_PATIENCE = 10  # times what its plain enclosure loses, up to which a row stays: its errors may yet cancel


class Rows(NamedTuple):
    value: Interval  # a
    slope: Interval  # b
    curvature: Array  # c
    jacobian: Interval  # J
    error: Interval  # e
    change: Interval  # D


@dataclass(frozen=True)
class Linearised:
    centre: Array
    step: Interval  # δ
    rows: Rows
    least: Array  # a lower bound on E from its plain enclosure; inf where E is defined nowhere
    second: Interval  # (k, boxes, the first rows): e = Σ second × products on those rows, and 0 on the rest
    products: Interval
    # The rest proves nothing, and tells a search where to split.
    pairs: Array  # (2, k): the indices of the second derivatives that are not 0
    bends: Interval  # their terms in e
    bend_cost: Array  # about how much of the bound each row loses to e
    range_cost: Array  # and to the width of D


class Lineariser(ABC):
    cost: int  # about how many intervals a box takes

    @abstractmethod
    def __call__(self, boxes: Interval, level: Array) -> Linearised:
        """`level` is the value of E that matters on each box."""


def lineariser(problem: Landscape) -> Lineariser:
    return _ByRows(problem) if _is_sum_over_formulas(problem) else _AsAWhole(problem)


def _is_sum_over_formulas(problem: Any) -> bool:
    """Levels have no one formula, and the softmax couples a row's outputs."""
    return isinstance(problem, Problem) and not problem.groups and hasattr(problem.loss_function, "formula")


def hessian_cost(problem: Landscape) -> int:
    """About how many intervals E's whole Hessian takes on a box."""
    return (getattr(problem, "rows", 0) + 8) * len(problem.parameters) ** 2


def _products(step: Interval, pairs: Array) -> Interval:
    """(k, boxes, 1): what multiplies each second derivative in Taylor's remainder."""
    first, second = step.mT[pairs[0]], step.mT[pairs[1]]
    products: Any = np.where((pairs[0] == pairs[1])[:, None], first.square() * 0.5, first * second)
    return products[..., None]  # type: ignore[no-any-return]


def _least(values: Interval) -> Array:
    return np.where(values.is_nan, np.inf, values.lo)


def _joined(*parts: Rows) -> Rows:
    return Rows._make(np.concatenate(field, -1) for field in zip(*parts, strict=True))


@lru_cache(maxsize=32)
def _programs(derivation: Derivation) -> tuple[Array, Staged, Staged]:
    """The pairs; then the formulas with their first derivatives, and with their second."""
    trees, size = derivation.trees, len(derivation.parameters)
    pairs = sorted({key[1:] for key in derivation.second}) or [(0, 0)]
    first = [derivation.first.get((i, a), S.Zero) for a in range(size) for i in range(len(trees))]
    second = [derivation.second.get((i, *pair), S.Zero) for pair in pairs for i in range(len(trees))]
    return np.array(pairs).T, derivation.stage([*trees, *first]), derivation.stage([*trees, *second])


class _ByRows(Lineariser):
    def __init__(self, problem: Any) -> None:
        derivation, x = problem.model.derivation, INTERVALS.array(problem.x)
        self._formulas = len(derivation.trees)
        x = x if problem.model.outputs == self._formulas else x[:1]  # a system has a formula for each row
        self._smooth, self._ranges = (FormulaRows(derivation, numbers, x) for numbers in (INTERVALS, RANGES))
        self._slopes = FormulaRows(derivation, SLOPES, x) if has_kinks(problem) else None
        for rows in (self._smooth, self._ranges, self._slopes):
            if rows is not None and problem.model.inputs:
                rows.settle(problem.x)
        self._pairs, self._first, self._second = _programs(derivation)

        def column(numbers: Any) -> Any:
            return INTERVALS.array(numbers).reshape(len(x), -1).mT.ravel()

        self._weight = None if problem.sigma is None else 1 / column(problem.sigma)
        self._y = scaled(column(problem.y), self._weight)
        self._loss = (
            None if problem.is_sum_of_squares else derive((problem.loss_function.formula,), ("f",), ("y",))
        )
        # It falls until f = y and then rises, which its formula's plain enclosure does not show.
        self._is_least_at_y = problem.loss_function.name == "poisson"
        self._decay = INTERVALS.array(np.array(problem.decays, object)) if problem.has_decay else None
        self.cost = len(self._y) * (2 + len(problem.parameters) + self._pairs.shape[1])

    def _table(self, rows: FormulaRows, staged: Staged, theta: Any) -> Any:
        """(expressions, boxes, rows)."""
        table = rows.table(staged, theta)
        table = table.reshape(-1, self._formulas, *table.shape[1:]).transpose(0, 2, 1, 3)
        return scaled(table.reshape(*table.shape[:2], -1), self._weight)

    def _of_loss(self, numbers: Any, f: Interval, order: int) -> Any:
        """ℓ and its derivatives up to `order`."""
        if self._loss is None:
            r = f - self._y
            return r.square() * 0.5, r, INTERVALS.full(r.shape, 1)
        staged = self._loss.staged(order)
        return staged.table(numbers, [f], numbers.kernel(staged.features)(self._y), f.shape)

    def __call__(self, boxes: Interval, level: Array) -> Linearised:
        centre = boxes.mid
        step = boxes - centre
        at_centre = self._table(self._smooth, self._first, Interval.point(centre))
        on_box = self._table(self._smooth, self._second, boxes)
        middle, values = at_centre[0].mid, on_box[0]
        products: Any = _products(step, self._pairs)
        second: Any = np.concatenate([on_box[1:], at_centre[:1] - middle])
        bends = second[:-1] * products
        if self._slopes is not None:
            slopes = self._table(self._slopes, self._first, boxes)[1:]
            is_cut = second.is_nan.any(axis=0) & slopes.is_finite.all(axis=0)
            drifts = (slopes - slopes.mid) * step.mT[..., None]
            at_centre[1:] = np.where(is_cut, slopes.mid, at_centre[1:])
            second[:-1] = np.where(is_cut, 0.0, second[:-1])
            second[-1] = np.where(is_cut, second[-1] + drifts.sum(0), second[-1])
            error = (second[:-1] * products).sum(0) + second[-1]
            bends = np.where(is_cut, drifts[self._pairs[0]] * np.equal(*self._pairs)[:, None, None], bends)
        else:
            error = bends.sum(0) + second[-1]
        change = values - middle
        products = np.concatenate([products, INTERVALS.full(products[:1].shape, 1)])
        value, slope = self._of_loss(INTERVALS, Interval.point(middle), 1)[:2]
        smooth, _, curvatures = self._of_loss(INTERVALS, values.hull(middle), 2)[:3]
        is_smooth = ~(smooth.is_nan | values.is_nan)
        losses = self._least_losses(boxes, values)

        jacobian, spread, reach = at_centre[1:].transpose(1, 0, 2), error.hi - error.lo, change.mag**2
        bend_cost = (slope.mag + np.maximum(curvatures.lo, 0) * spread / 4) * spread / 2
        plain_cost = np.where(value.is_nan, np.inf, value.hi - losses.lo)
        allowance = _PATIENCE * plain_cost + abs(level[:, None]) / len(self._y)
        is_kept = is_smooth & np.isfinite(curvatures.lo)
        is_kept &= bend_cost - np.minimum(curvatures.lo, 0) * reach / 2 <= allowance
        is_kept &= value.is_finite & slope.is_finite & jacobian.is_finite.all(axis=1)
        range_cost = np.minimum((curvatures.hi - curvatures.lo) * reach / 4, plain_cost)
        rows = Rows(value, slope, curvatures.lo, jacobian, error, change)
        if not is_kept.all():
            rows, second = _without(rows, is_kept, losses.lo), np.where(is_kept, second, 0.0)
            bend_cost = np.where(is_kept, bend_cost, np.minimum(bend_cost, plain_cost))
            bend_cost = np.where(np.isfinite(spread), bend_cost, plain_cost)
            range_cost = np.where(is_kept, range_cost, plain_cost / 4)
        total = losses.sum(-1)
        if self._decay is not None:
            rows = _joined(rows, self._decay_rows(centre, step))
            total = total + (boxes.square() * self._decay).sum(-1) * 0.5
        return Linearised(
            centre, step, rows, _least(total), second, products, self._pairs, bends, bend_cost, range_cost
        )

    def _least_losses(self, boxes: Interval, values: Any) -> Interval:
        """Their lower ends bound each row's loss, wherever it is defined."""
        if (is_rough := values.is_nan.any(axis=1)).any():
            values, staged = values.copy(), self._ranges.derivation.staged(0)
            values[is_rough] = self._table(self._ranges, staged, boxes[is_rough])[0]
        if self._is_least_at_y:
            y: Any = self._y
            values = Interval(*(np.clip(end, values.lo, values.hi) for end in (y.lo, y.hi)))
        return self._of_loss(RANGES, values, 0)[0]  # type: ignore[no-any-return]

    def _decay_rows(self, centre: Array, step: Interval) -> Rows:
        decay: Any = self._decay
        unit = Interval.point(np.broadcast_to(np.eye(len(decay)), (*centre.shape, len(decay))))
        curvature, none = np.broadcast_to(decay.lo, centre.shape), INTERVALS.full(centre.shape, 0)
        return Rows(decay * centre * centre * 0.5, decay * centre, curvature, unit, none, step)


def _without(rows: Any, is_kept: Array, least: Array) -> Rows:
    """The rows that are not kept become constants."""
    value, slope, curvature, jacobian, error, change = rows
    kept: list[Any] = [np.where(is_kept, field, 0.0) for field in (slope, curvature, error, change)]
    constant: Any = Interval(least, np.maximum(least, -np.finfo(float).max))
    value = np.where(is_kept, value, constant)
    return Rows._make([value, *kept[:2], np.where(is_kept[:, None], jacobian, 0.0), *kept[2:]])


class _AsAWhole(Lineariser):
    def __init__(self, problem: Landscape) -> None:
        self._smooth: Any = problem.evaluator(INTERVALS)
        self._ranges: Any = problem.evaluator(RANGES)
        self._pairs, self.cost = np.array(np.triu_indices(len(problem.parameters))), hessian_cost(problem)

    def __call__(self, boxes: Interval, level: Array) -> Linearised:
        centre = boxes.mid
        step = boxes - centre
        value, gradient = self._smooth.loss_and_gradient(Interval.point(centre))
        total, _, hessian = self._smooth.derivatives(boxes)
        is_kept = ~total.is_nan & value.is_finite & gradient.is_finite.all(-1) & hessian.is_finite.all((1, 2))
        if (rough := total.is_nan).any():
            total[rough] = self._ranges.loss(boxes[rough])
        factor = Interval.point(_convex_part(np.where(is_kept[:, None, None], hessian.mid, 0), step.mag))
        rest = hessian - factor @ factor.mT
        bends = rest[:, self._pairs[0], self._pairs[1]].mT[..., None] * _products(step, self._pairs)
        error, jacobian = bends.sum(0), gradient[..., None]
        one, none = INTERVALS.full(error.shape, 1), INTERVALS.full(centre.shape, 0)
        whole = Rows(
            value[:, None],
            one,
            np.zeros(error.shape),
            jacobian,
            error,
            step[:, None] @ jacobian + error[:, None],
        )
        whole = _without(whole._replace(change=whole.change[:, 0]), is_kept[:, None], total.lo[:, None])
        convex = Rows(none, none, np.ones(centre.shape), factor, none, (step[:, None] @ factor)[:, 0])
        cost = np.ones(error.shape)
        return Linearised(
            centre,
            step,
            _joined(whole, convex),
            _least(total),
            whole.error[None],
            one[None],
            self._pairs,
            bends,
            cost,
            0 * cost,
        )


def _convex_part(hessian: Array, radii: Array) -> Array:
    """Lᵀ, with LᵀL near the part of the Hessian that curves up, in the box's own units."""
    radii = radii[..., None]
    values, vectors = np.linalg.eigh(np.nan_to_num(radii * hessian * radii.mT, posinf=0, neginf=0))
    root = (vectors * np.sqrt(np.maximum(values, 0))[:, None]) @ vectors.mT
    return np.asarray(np.nan_to_num(root / radii, posinf=0, neginf=0))
