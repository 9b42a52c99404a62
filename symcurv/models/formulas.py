"""One formula on rows of data, and a list of formulas with no data, as maps."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from symcurv.arithmetic import Arithmetic, Array
from symcurv.arithmetic.rescue import rescue
from symcurv.arithmetic.series import Series
from symcurv.models.derivation import Derivation, Staged
from symcurv.models.maps import Expansion, RowMap, behind_batch, by_parameter, to_front


class FormulaRows(RowMap):
    def __init__(self, derivation: Derivation, arithmetic: Arithmetic, x: Array) -> None:
        self.derivation = derivation
        self.arithmetic = arithmetic
        self._rows = x.shape[-2]
        self._inputs = list(np.ascontiguousarray(to_front(x)))
        self._features: dict[Staged, Sequence[Any]] = {}

    def table(self, staged: Staged, theta: Array) -> Array:
        """The staged expressions on every row: (expressions, ..., rows)."""
        features = self._features.get(staged)
        if features is None:
            features = self._features[staged] = self.arithmetic.kernel(staged.features)(*self._inputs)
        parameters = [*theta.flat] if theta.ndim == 1 else [*by_parameter(theta)]
        table = staged.table(self.arithmetic, parameters, features, (*theta.shape[:-1], self._rows))
        rescue(table, parameters + self._inputs, staged.at)
        return table

    def values(self, theta: Array) -> Array:
        values: Array = self.table(self.derivation.staged(0), theta)[0]
        return values

    def expand(self, theta: Array, order: int) -> Expansion:
        return _FormulaExpansion(self, self.table(self.derivation.staged(order), theta), theta.shape)

    def series(self, curve: Series, order: int) -> Series:
        terms = [by_parameter(term) for term in curve]
        series = self.derivation.series(self.arithmetic, terms, self._inputs, order)[:, 0]
        return list(series if self._inputs else series.repeat(self._rows, axis=-1))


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
    """Each formula is a row."""

    def __init__(self, derivation: Derivation, arithmetic: Arithmetic) -> None:
        self.derivation = derivation
        self.arithmetic = arithmetic
        self._single_row = FormulaRows(derivation, arithmetic, arithmetic.full((1, 0), 0))

    def _entries(self, theta: Array, order: int) -> Array:
        return behind_batch(self._single_row.table(self.derivation.staged(order), theta))[..., 0]

    def values(self, theta: Array) -> Array:
        return self._entries(theta, 0)

    def expand(self, theta: Array, order: int) -> Expansion:
        return _SystemExpansion(self, self._entries(theta, order), theta.shape)

    def series(self, curve: Series, order: int) -> Series:
        table = self.derivation.series(self.arithmetic, [by_parameter(term) for term in curve], [], order)
        return [behind_batch(term)[..., 0] for term in table]


class _SystemExpansion(Expansion):
    def __init__(self, rows: SystemRows, entries: Array, shape: tuple[int, ...]) -> None:
        self.arithmetic, self._derivation, self.shape = rows.arithmetic, rows.derivation, shape
        count = len(rows.derivation.trees)
        end = count + len(rows.derivation.first)
        self.values, self._first, self._second = (
            entries[..., :count],
            entries[..., count:end],
            entries[..., end:],
        )

    @cached_property
    def slopes(self) -> Array:
        slopes = self.arithmetic.full((*self.shape, self.values.shape[-1]), 0)
        formula, parameter = np.array(list(self._derivation.first), int).reshape(-1, 2).T
        slopes[..., parameter, formula] = self._first
        return slopes

    def _add_curvature(self, w: Array, total: Array) -> None:
        place, formula, row, column = self._derivation.second_entries
        terms = self._second[..., place] * w[..., formula]
        entries: Any = (..., row, column)
        np.add.at(total, entries, terms)
