"""One formula, or several, on rows of data, as maps."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from symcurv.arithmetic import Arithmetic, Array, Numbers
from symcurv.arithmetic.rescue import overflowed, rescue
from symcurv.arithmetic.series import Series
from symcurv.models.derivation import Derivation, Staged
from symcurv.models.maps import Expansion, RowMap, behind_batch, by_output, by_parameter, row_by_row, to_front
from symcurv.models.singular_rows import overwrite, regular


class FormulaRows(RowMap):
    def __init__(self, derivation: Derivation, arithmetic: Arithmetic, x: Array) -> None:
        self.derivation = derivation
        self.arithmetic = arithmetic
        self._rows = x.shape[-2]
        inputs = list(np.ascontiguousarray(to_front(x), like=x))
        self._singular = derivation.limits.rows(arithmetic, inputs)
        self._inputs = regular(self._singular, inputs).inputs if self._singular else inputs
        self._features: dict[Staged, tuple[Sequence[Any], Array | None]] = {}

    def settle(self, x: Numbers) -> None:
        self._singular = self.derivation.limits.rows(self.arithmetic, self._inputs, x)

    def table(self, staged: Staged, theta: Array) -> Array:
        """The staged expressions on every row, or their limits: (expressions, ..., rows)."""
        features, doubtful = self._features_of(staged, self._inputs)
        parameters, batch = self._arguments(theta)
        table = staged.table(self.arithmetic, parameters, features, (*batch, self._rows))
        for pattern, rows, inputs in self._singular:
            limit = self.derivation.at_limit(staged, pattern)
            features = self._features_of(limit, inputs)[0]
            shape = (*batch, self._rows if features or np.shape(parameters[0])[-1:] > (1,) else 1)
            overwrite(table, rows, limit.table(self.arithmetic, parameters, features, shape))
        rescue(table, parameters + self._inputs, staged.at, doubtful)
        return table

    def _features_of(self, staged: Staged, inputs: list[Array]) -> tuple[Sequence[Any], Array | None]:
        if staged not in self._features:
            features = self.arithmetic.kernel(staged.features)(*inputs)
            self._features[staged] = features, overflowed(features) if staged.outputs.can_shrink else None
        return self._features[staged]

    def _arguments(self, theta: Array) -> tuple[list[Any], tuple[int, ...]]:
        """The parameters, each shaped to broadcast against the rows; and the batch's shape."""
        return [*theta.flat] if theta.ndim == 1 else [*by_parameter(theta)], theta.shape[:-1]

    def values(self, theta: Array) -> Array:
        values: Array = self.table(self.derivation.staged(0), theta)[0]
        return values

    def expand(self, theta: Array, order: int) -> Expansion:
        return _FormulaExpansion(self, self.table(self.derivation.staged(order), theta), theta.shape)

    def series(self, curve: Series, order: int) -> Series:
        return list(self.series_table(curve, order)[:, 0])

    def series_table(self, curve: Series, order: int) -> Array:
        """(order + 1, formulas, ..., rows)."""
        table = self.series_by_parameter([*map(by_parameter, curve)], order)
        return table if self._inputs else table.repeat(self._rows, axis=-1)

    def series_by_parameter(self, curve: Series, order: int) -> Array:
        """The same, where each of `curve` has parameters first, and broadcasts against the rows."""
        return self.derivation.series(self.arithmetic, curve, self._inputs, order, self._singular)


class _FormulaExpansion(Expansion):
    slopes: Array

    def __init__(self, rows: FormulaRows, table: Array, shape: tuple[int, ...]) -> None:
        self.arithmetic, self._derivation = rows.arithmetic, rows.derivation
        self._table, self.shape = table, shape
        self.values, self.slopes = table[0], behind_batch(table[1 : 1 + shape[-1]])

    def _add_curvature(self, w: Array, total: Array) -> None:
        sums = self.arithmetic.dot(behind_batch(self._table[1 + self.shape[-1] :]), w)
        total += sums.take(self._derivation.second_places, axis=-1)


class SystemRows(RowMap):
    """Several formulas on each row of x or, with no x, on one row that has no inputs."""

    def __init__(self, derivation: Derivation, arithmetic: Arithmetic, x: Array | None = None) -> None:
        self.derivation = derivation
        self.arithmetic = arithmetic
        self._rows = FormulaRows(derivation, arithmetic, arithmetic.full((1, 0), 0) if x is None else x)

    def settle(self, x: Numbers) -> None:
        self._rows.settle(x)

    def _table(self, theta: Array, order: int) -> Array:
        return behind_batch(self._rows.table(self.derivation.staged(order), theta))

    def values(self, theta: Array) -> Array:
        return row_by_row(self._table(theta, 0))

    def expand(self, theta: Array, order: int) -> Expansion:
        return _SystemExpansion(self, self._table(theta, order), theta.shape)

    def series(self, curve: Series, order: int) -> Series:
        return [row_by_row(behind_batch(term)) for term in self._rows.series_table(curve, order)]


class _SystemExpansion(Expansion):
    def __init__(self, rows: SystemRows, table: Array, shape: tuple[int, ...]) -> None:
        self.arithmetic, self._derivation, self.shape = rows.arithmetic, rows.derivation, shape
        self._outputs = count = len(rows.derivation.trees)
        end = count + len(rows.derivation.first)
        self.values = row_by_row(table[..., :count, :])
        self._first, self._second = table[..., count:end, :], table[..., end:, :]

    @cached_property
    def slopes(self) -> Array:
        slopes = self.arithmetic.full((*self.shape, self._outputs, self._first.shape[-1]), 0)
        formula, parameter = np.array(list(self._derivation.first), int).reshape(-1, 2).T
        slopes[..., parameter, formula, :] = self._first
        return row_by_row(slopes)

    def _add_curvature(self, w: Array, total: Array) -> None:
        place, formula, row, column = self._derivation.second_entries
        weights = by_output(w, self._outputs)
        entries: Any = (..., row, column)
        np.add.at(total, entries, (self._second[..., place, :] * weights[..., formula, :]).sum(axis=-1))
