"""A model with a parameter for each level, on rows of data, as a map.

The formula is derived once, as a *template* with one Vm. Each row evaluates it at that row's own parameters,
and the rows' derivatives are added into their places in θ. So the work grows with the rows, not the levels.
"""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from symcurv.arithmetic import Arithmetic, Array, Numbers
from symcurv.arithmetic.series import Series
from symcurv.models.formulas import FormulaRows
from symcurv.models.maps import Coupling, Expansion, RowMap, Weights, behind_batch, to_front

if TYPE_CHECKING:
    from symcurv.models.groups import GroupedModel


class OwnParameters(FormulaRows):
    """The template, at parameters of shape (..., parameters, rows)."""

    def _arguments(self, theta: Array) -> tuple[list[Any], tuple[int, ...]]:
        return [*np.moveaxis(theta, -2, 0)], theta.shape[:-2]


class GroupedRows(RowMap):
    def __init__(self, model: "GroupedModel", arithmetic: Arithmetic, x: Array) -> None:
        self.arithmetic, self.derivation = arithmetic, model.template.derivation
        self.places, self._inputs = model.row_places(x), model.split(x)[0]
        self.template = OwnParameters(self.derivation, arithmetic, self._inputs)
        self._fixed = arithmetic.array(np.array([*model.fixed.values()], object)) if model.fixed else None
        self.size = len(model.parameters) + len(model.fixed)

    def settle(self, x: Numbers) -> None:
        self.template.settle(x)

    def own(self, theta: Array, is_direction: bool = False) -> Array:
        """Each row's parameters, (..., parameters, rows). Along a direction, fixed ones do not move."""
        if self._fixed is not None:
            fixed = self.arithmetic.full(self._fixed.shape, 0) if is_direction else self._fixed
            theta = np.concatenate([theta, np.broadcast_to(fixed, (*theta.shape[:-1], len(fixed)))], -1)
        return theta[..., self.places]

    def values(self, theta: Array) -> Array:
        return self.template.values(self.own(theta))

    def expand(self, theta: Array, order: int) -> "GroupedExpansion":
        return GroupedExpansion(
            self, self.template.table(self.derivation.staged(order), self.own(theta)), theta.shape
        )

    def series(self, curve: Series, order: int) -> Series:
        terms = [np.moveaxis(self.own(term, k > 0), -2, 0) for k, term in enumerate(curve)]
        return list(self.template.series_by_parameter(terms, order)[:, 0])


def added_up(arithmetic: Arithmetic, terms: Array, places: Array, size: int) -> Array:
    """(..., size): the sums of the terms (..., *places.shape) that go to each place."""
    batch = terms.shape[: terms.ndim - places.ndim]
    total = arithmetic.full((size, *batch), 0)
    np.add.at(total, places.ravel(), to_front(terms.reshape(*batch, -1)))
    return np.moveaxis(total, 0, -1)


class GroupedExpansion(Expansion):
    def __init__(self, rows: GroupedRows, table: Array, shape: tuple[int, ...]) -> None:
        self.arithmetic, self._rows, self.shape, self.places = rows.arithmetic, rows, shape, rows.places
        end = 1 + len(rows.places)
        self.values, self.own_slopes, self._second = table[0], behind_batch(table[1:end]), table[end:]

    @cached_property
    def slopes(self) -> Array:
        count = self.values.shape[-1]
        slopes = self.arithmetic.full((*self.shape[:-1], self._rows.size, count), 0)
        slopes[..., self.places, np.arange(count)] = self.own_slopes
        return slopes[..., : self.shape[-1], :]

    def _gathered(self, terms: Array) -> Array:
        return added_up(self.arithmetic, terms, self.places, self._rows.size)[..., : self.shape[-1]]

    def pull(self, w: Array) -> Array:
        return self._gathered(self.own_slopes * w[..., None, :])

    def own_hessians(self, w: Array | None, c: Weights) -> Array:
        """Each row's part of `hessian`, by the template's parameters: (..., parameters, parameters, rows)."""
        assert not isinstance(c, Coupling)  # the template has one output
        parts = []
        if c is not None:
            products = self.own_slopes[..., None, :] * self.own_slopes[..., None, :, :]
            parts.append(products if isinstance(c, int) else products * np.atleast_1d(c)[..., None, None, :])
        if w is not None:
            parts.append(behind_batch(self._second * w).take(self._rows.derivation.second_places, axis=-2))
        return sum(parts[1:], parts[0])

    def hessian(self, w: Array | None, c: Weights) -> Array:
        size, count = self._rows.size, self.shape[-1]
        total = added_up(
            self.arithmetic, self.own_hessians(w, c), self.places[:, None] * size + self.places, size**2
        )
        return total.reshape(*total.shape[:-1], size, size)[..., :count, :count]

    def _add_curvature(self, w: Array, total: Array) -> None:
        total += self.hessian(w, None)

    def hvp(self, w: Array, c: Weights, v: Array) -> Array:
        moves = self._rows.own(v, is_direction=True)[..., None, :, :]
        return self._gathered((self.own_hessians(w, c) * moves).sum(axis=-2))
