"""A table and a formula `left ~ right`, made into a problem."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import compress
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symcurv.arithmetic import FLOAT64, Array, Numbers
from symcurv.arrays import as_array
from symcurv.errors import InputError, about, quoted
from symcurv.expressions import Formula
from symcurv.models import Model, Problem
from symcurv.models.groups import GroupedModel, rows_by_level
from symcurv.models.names import labels_of
from symcurv.tables import levels, names, summaries
from symcurv.tables.cells import MARKS, is_number
from symcurv.tables.formula_text import column_names, parsed, sides
from symcurv.tables.layout import quoted_list
from symcurv.tables.sources import Cells, Frame, Source
from symcurv.tables.text_files import Reading, TextFile, opened

_DATA_ROWS = re.compile(r"(rows?) ([0-9]+(?:(?:, | and )[0-9]+)*) \(from 0\)")


@dataclass(frozen=True, eq=False)
class Regression:
    """A problem, and an account of how it was read. A file's rows are its lines, counted from 1."""

    problem: Problem
    left: str
    right: str
    columns: dict[str, str]  # the header's name for each name of the formula that is a column
    sigma: str | None
    unused: tuple[str, ...]
    rows: NDArray[np.int64]
    labels: dict[str, Array]  # each row's level, for each column of levels
    fixed: Mapping[str, Any]

    @property
    def skipped(self) -> tuple[int, ...]:
        """The rows with a missing value."""
        return self.problem.skipped_rows

    @property
    def notes(self) -> tuple[str, ...]:
        return self.problem.notes

    def split(self, column: str) -> dict[str, "Regression"]:
        """The regression on the rows of each level of the column that `by` named."""
        found, codes = levels.coded(self.labels[column].tolist())
        return {
            level: replace(self, problem=self.problem.on_rows(rows), rows=self.rows[rows], labels={})
            for level, rows in zip(found, rows_by_level(codes, len(found)), strict=True)
        }

    def in_file_rows(self, message: str) -> str:
        """The library counts a problem's rows from 0. A file's reader wants its lines."""

        def renumbered(found: re.Match[str]) -> str:
            return f"{found[1]} " + re.sub("[0-9]+", lambda k: str(self.rows[int(k[0])]), found[2])

        return _DATA_ROWS.sub(renumbered, message)


def read_regression(
    data: Any,
    formula: str,
    sigma: Any = None,
    decimal: str | None = None,
    parameters: Collection[str] = (),
    *,
    fix: Mapping[str, object] | None = None,
    by: str | None = None,
    columns: Sequence[str] | str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    **options: Any,
) -> Regression:
    """Names that match columns are inputs, and the rest are parameters. So are any named in `parameters`.

    `data` is a path, an open file, a frame or a mapping. `sigma` is a column's name, a number or values.
    `by` is a column of levels to read beside the formula's, and `options` are those of `Problem`.
    """
    if decimal is not None and decimal not in MARKS:
        raise InputError(f"the decimal mark must be {' or '.join(MARKS)}; got {quoted(decimal)}")
    texts = sides(formula)
    left, right, indexed = parsed(texts)
    weights = [sigma] if isinstance(sigma, str) else []
    grouping = list(dict.fromkeys([*indexed.values(), *([] if by is None else [by])]))
    declared = [
        *parameters,
        *(str(k) for given in (fix, options.get("bounds")) for k in labels_of(given) or ()),
    ]
    file, reading = opened(data), Reading(column_names(columns), sheet, encoding)
    if file is None and reading != Reading():
        raise InputError("columns, sheet and encoding are for reading a file, and the data are not one")
    with nullcontext() if file is None else about(file.name):
        others = [*right.names, *weights, *grouping]
        source: Source = Frame(data) if file is None else TextFile(file.content, reading, left.names, others)
        if is_constant := bool(weights) and is_number(sigma) and sigma not in source.names:
            weights = []
        for name in indexed.keys() & set(source.names):
            raise InputError(f"{quoted(name)} is a column, so it cannot have a value for each level")
        places = names.match(source, [*left.names, *weights, *grouping], right.names, [*declared, *indexed])
        template = _template(source, right, places, right.names if indexed else declared)
        numeric = list(dict.fromkeys([*left.names, *weights, *template.inputs]))
        if both := [name for name in indexed.values() if name in template.inputs]:
            raise InputError(
                f"{quoted(both[0])} cannot be both an input and a column of levels. Copy the column"
            )
        cells = source.read([places[name] for name in numeric], [places[name] for name in grouping], decimal)
        kept = _complete_rows(cells, [source.names[places[name]] for name in (*numeric, *grouping)])
        keep = itemgetter(slice(None) if kept.all() else kept)
        rows = keep(cells.rows)
        values = {name: column.rearranged(keep) for name, column in zip(numeric, cells.numbers, strict=True)}
        labels = {name: column[kept] for name, column in zip(grouping, cells.labels, strict=True)}
        model, x = _with_levels(template, indexed, values, labels)
        errors = _errors(values[sigma], source.names[places[sigma]], rows) if weights else _kept(sigma, kept)
        problem = Problem(
            model if fix is None else model.substitute(fix),
            x,
            _response(left, values, rows),
            errors,
            **options,
        )
        levels.refuse_short_levels(problem)
        inputs = [problem.x.rearranged(itemgetter((..., k))) for k in range(len(template.inputs))]
        responses = (values[name] for name in left.names)
        summaries.refuse_unlabelled_total(inputs, responses, int(rows[-1]))
    problem.skipped_rows = tuple(cells.rows[~kept].tolist())
    alike = (note for name, column in labels.items() for note in levels.remarks(name, column.tolist()))
    problem.response = texts[0]
    slips = names.remarks(source, places, template, indexed)
    constant = [f"No column is named {quoted(sigma)}, so that is every row's sigma."] if is_constant else []
    problem.notes = (*cells.notes, *slips, *constant, *alike, *problem.notes)
    return Regression(
        problem=problem,
        left=texts[0],
        right=texts[1],
        columns={name: source.names[place] for name, place in places.items()},
        sigma=sigma if weights else None,
        unused=tuple(names.unused(source, places)),
        rows=rows,
        labels=labels,
        fixed={} if fix is None else fix,
    )


def _template(source: Source, right: Formula, places: dict[str, int], declared: Collection[str]) -> Model:
    if all(name in places for name in right.names):
        raise InputError("the formula has no parameters: each name on its right side is a column")
    model = Model(right, [name for name in right.names if name in places])
    if not model.inputs and len(right.names) > 1 and not set(right.names) <= set(declared):
        raise names.no_inputs(source, model)
    return model


def _complete_rows(cells: Cells, headers: Sequence[str]) -> NDArray[np.bool_]:
    complete: NDArray[np.bool_] = ~np.logical_or.reduce(cells.is_missing)
    if not complete.any():
        gaps = [*compress(headers, map(np.any, cells.is_missing))]
        raise InputError(f"no data are left: every row has a missing value, in {quoted_list(gaps)}")
    return complete


def _with_levels(
    template: Model, indexed: dict[str, str], values: dict[str, Numbers], labels: dict[str, Array]
) -> tuple[Model, Numbers]:
    """The model, and its inputs."""
    coded = {column: levels.coded(labels[column].tolist()) for column in dict.fromkeys(indexed.values())}
    columns = [*(values[name] for name in template.inputs), *(Numbers(codes) for _, codes in coded.values())]
    rows = len(next(iter(values.values())))
    x = Numbers.side_by_side(columns, "x") if columns else Numbers(np.zeros((rows, 0)), "x")
    if not indexed:
        return template, x
    return GroupedModel(template, indexed, {column: names for column, (names, _) in coded.items()}), x


def _kept(sigma: object, kept: NDArray[np.bool_]) -> object:
    """Of a value for each row of the table, those of the rows in use."""
    if sigma is None or not (given := as_array(sigma, "sigma")).ndim:
        return sigma
    if len(given) != len(kept):
        raise InputError(f"sigma has {len(given):,} values, but the table has {len(kept):,} rows")
    Numbers.measured(np.where(kept, given.T, 1).T, "sigma").check()  # now, while its rows are the table's
    return given[kept]


def _response(left: Formula, cells: dict[str, Numbers], rows: NDArray[np.int64]) -> Numbers:
    columns = {name: cells[name] for name in left.names}
    if left.tree.is_Symbol and not left.guards:
        return columns[left.tree.name]
    response = Numbers.computed(left, columns)
    for k in np.flatnonzero(~np.isfinite(response.converted(FLOAT64))):
        found = ", ".join(f"column {quoted(name)} is {quoted(cells[name].as_given(k))}" for name in columns)
        raise InputError(f"row {rows[k]}: the left side is undefined or overflows where {found}")
    return response


def _errors(sigma: Numbers, name: str, rows: NDArray[np.int64]) -> Numbers:
    for k in np.flatnonzero(sigma.floats <= 0):
        raise InputError(
            f"row {rows[k]}, column {quoted(name)}: sigma must be positive; got {quoted(sigma.as_given(k))}"
        )
    return sigma
