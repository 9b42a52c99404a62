"""A formula in which some parameters have a value for each level of a column, as Vm[state] has."""

import re
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
from sympy import Expr

from symcurv.arithmetic import Arithmetic, Array, Numbers
from symcurv.arrays import as_array, side_by_side
from symcurv.errors import InputError, quoted
from symcurv.expressions import Formula, exact, number_text
from symcurv.models.grouped_rows import GroupedRows
from symcurv.models.model import Model
from symcurv.models.names import labels_of, read_names
from symcurv.wording import listed


def level_text(value: object) -> str:
    """A level's name. pandas turns whole numbers into floats beside a missing value, so 2.0 is 2."""
    return re.sub(r"\.0$", "", str(value)) if isinstance(value, float | np.floating) else str(value)


def rows_by_level(codes: Array, count: int) -> list[Array]:
    """The rows of each level, from each row's index."""
    return np.split(np.argsort(codes, kind="stable"), np.bincount(codes, minlength=count).cumsum()[:-1])


class GroupedModel(Model):
    """`columns` gives the column of each of the template's parameters that has one, and `levels` its levels.

    The inputs are the template's, then those columns. Users give levels by name; `Numbers` hold indices.
    """

    def __init__(
        self, template: Model, columns: Mapping[str, str], levels: Mapping[str, Sequence[str]]
    ) -> None:
        self.template, self.columns = template, dict(columns)
        self.levels = {column: read_names(names, "the levels") for column, names in levels.items()}
        if not columns or set(columns) - set(template.parameters) or set(columns.values()) != set(levels):
            raise InputError("each column of levels must belong to a parameter of the formula")
        self.inputs = read_names([*template.inputs, *levels], "the inputs and the columns of levels")
        self.families = {
            name: [f"{name}[{level}]" for level in levels[columns[name]]] if name in columns else [name]
            for name in template.parameters
        }
        self.parameters = read_names([n for names in self.families.values() for n in names], "the parameters")
        self.fixed: dict[str, Expr] = {}

    @property
    def formulas(self) -> tuple[Formula, ...]:
        raise InputError("a model with a parameter for each level is no one formula; see model.template")

    @cached_property
    def places(self) -> dict[str, Array]:
        """For each of the template's parameters, its family's indices in θ followed by the fixed values."""
        index = {name: i for i, name in enumerate([*self.parameters, *self.fixed])}
        return {stem: np.array([index[name] for name in names]) for stem, names in self.families.items()}

    @property
    def stems(self) -> Array:
        """For each parameter, the index of the template's that it stands for."""
        index = {name: a for a, names in enumerate(self.families.values()) for name in names}
        return np.array([index[name] for name in self.parameters])

    def stems_of(self, column: str) -> list[str]:
        return [stem for stem in self.families if self.columns.get(stem) == column]

    @property
    def main_column(self) -> str:
        """The one with the most parameters."""
        return max(self.levels, key=lambda column: len(self.levels[column]) * len(self.stems_of(column)))

    def for_each_level(self, given: Any) -> Any:
        """In a mapping, Vm stands for every Vm[level] that has no entry of its own."""
        if (labels := labels_of(given)) is None:
            return given
        named = {str(label): given[label] for label in labels}
        common = {
            name: named[stem]
            for stem in self.columns
            if stem in named
            for name in self.families[stem]
            if name not in self.fixed
        }
        return common | {name: value for name, value in named.items() if name not in self.columns}

    def substitute(self, values: Mapping[Any, object]) -> Model:
        return super().substitute(self.for_each_level(values))

    def _substituted(self, formulas: dict[str, Formula], parameters: tuple[str, ...]) -> Model:
        if any(formula.names for formula in formulas.values()):
            raise InputError("in a model with levels, a parameter can only be replaced by a number")
        if not parameters:
            raise InputError("the formula has no parameters")
        model = copy(self)
        vars(model).pop("places", None)
        model.parameters = parameters
        model.fixed = self.fixed | {name: exact(formula.expression) for name, formula in formulas.items()}
        return model

    def read_inputs(self, x: object) -> Numbers:
        numbers = super().read_inputs(x if isinstance(x, Numbers) else self._with_indices(x))
        for (column, levels), codes in zip(self.levels.items(), self.split(numbers.rounded)[1], strict=True):
            if not np.isin(codes, range(len(levels))).all():
                raise InputError(f"x holds an index that is no level of {quoted(column)}")
        return numbers

    def _with_indices(self, x: Any) -> Array:
        if (labels := labels_of(x)) is None:
            if (rows := as_array(x, "x")).shape[1:] != (len(self.inputs),):
                raise InputError(f"x must be a frame or a mapping with the columns {listed(self.inputs)}")
            x = dict(zip(self.inputs, rows.T, strict=True))
        elif missing := [name for name in self.inputs if name not in labels]:
            raise InputError(f"x has no column {listed(missing)}")
        columns = [as_array(x[name], name) for name in self.template.inputs]
        columns += [self._indices(column, x[column]) for column in self.levels]
        shape = max((column.shape for column in columns), key=len) or (1,)
        return side_by_side([column if column.ndim else np.broadcast_to(column, shape) for column in columns])

    def _indices(self, column: str, given: Any) -> Array:
        index = {level: i for i, level in enumerate(self.levels[column])}
        names = [*map(level_text, given if np.ndim(given) else [given])]
        if unknown := [name for name in names if name not in index]:
            known = listed(map(quoted, index))
            raise InputError(f"{quoted(unknown[0])} is no level of {quoted(column)}, which has {known}")
        return np.reshape([index[name] for name in names], np.shape(given))

    def split(self, x: Array) -> tuple[Array, Array]:
        """The template's inputs (rows, inputs), and the levels' indices (columns, rows)."""
        count = len(self.template.inputs)
        return x[:, :count], x[:, count:].T

    def codes(self, x: Array) -> dict[str, Array]:
        """Each row's level, as an index, by column."""
        return dict(zip(self.levels, np.rint(self.split(x)[1].astype(float)).astype(int), strict=True))

    def row_places(self, x: Array) -> Array:
        """Where each row finds each of the template's parameters: (parameters, rows)."""
        codes, shared = self.codes(x), np.zeros(len(x), int)
        return np.array(
            [at[codes[self.columns[s]] if s in self.columns else shared] for s, at in self.places.items()]
        )

    def bind(self, arithmetic: Arithmetic, x: Array) -> GroupedRows:
        return GroupedRows(self, arithmetic, x)

    def describe(self) -> dict[str, Any]:
        return {
            "kind": "grouped",
            "template": self.template.describe(),
            "columns": self.columns,
            "levels": [[column, [*levels]] for column, levels in self.levels.items()],
            "fixed": {name: number_text(value) for name, value in self.fixed.items()},
        }

    def __repr__(self) -> str:
        return f"<{self.template!r} with {', '.join(f'{name}[{by}]' for name, by in self.columns.items())}>"
