"""A data file and a formula `left ~ right`, made into a least-squares problem."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from operator import itemgetter
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from symcurv.arithmetic import FLOAT64, Numbers
from symcurv.errors import InputError, quoted
from symcurv.expressions import Formula, parse
from symcurv.models import Model, Problem
from symcurv.tables import names, summaries
from symcurv.tables.cells import MARKS, Column, read_numbers
from symcurv.tables.columns import read_columns
from symcurv.tables.layout import find_table, listed, read_lines

_DATA_ROWS = re.compile(r"(rows?) ([0-9]+(?:(?:, | and )[0-9]+)*) \(from 0\)")


@dataclass(frozen=True, eq=False)
class Regression:
    """A problem, and an account of how it was read. Rows are lines of the file, counted from 1."""

    problem: Problem
    left: str
    right: str
    columns: dict[str, str]  # the header's name for each name of the formula that is a column
    sigma: str | None
    unused: tuple[str, ...]
    rows: NDArray[np.int64]
    skipped: tuple[int, ...]  # the rows with a missing value
    notes: tuple[str, ...]

    def in_file_rows(self, message: str) -> str:
        """The library counts a problem's rows from 0. A file's reader wants its lines."""

        def renumbered(found: re.Match[str]) -> str:
            return f"{found[1]} " + re.sub("[0-9]+", lambda k: str(self.rows[int(k[0])]), found[2])

        return _DATA_ROWS.sub(renumbered, message)


def read_regression(
    path: str | PathLike[str],
    formula: str,
    sigma: str | None = None,
    decimal: str | None = None,
    parameters: Collection[str] = (),
) -> Regression:
    """Names that match columns are inputs, and the rest are parameters. So are any named in `parameters`."""
    if decimal is not None and decimal not in MARKS:
        raise InputError(f"the decimal mark must be {' or '.join(MARKS)}; got {quoted(decimal)}")
    if not isinstance(path, str | PathLike):
        raise InputError(f"the data file must be given by its path; got {type(path).__name__}")
    texts = split_outside_names(formula, "~")
    left, right = _sides(texts)
    lines, weights = read_lines(Path(path)), [] if sigma is None else [sigma]
    with _about(path):
        table = find_table(lines, left.names, [*right.names, *weights])
        places = names.match(table, [*left.names, *weights], right.names, parameters)
        if all(name in places for name in right.names):
            raise InputError("the formula has no parameters: each name on its right side is a column")
        model = Model(right, [name for name in right.names if name in places])
        if not model.inputs and len(right.names) > 1 and not set(right.names) <= set(parameters):
            raise names.no_inputs(table, model)
        columns, notes = read_columns(table, list(places.values()))
        cells, rows, skipped = _complete_rows(columns, decimal, table.separator)
        by_name = dict(zip(places, cells.T, strict=True))
        x = Numbers(cells[:, [list(places).index(name) for name in model.inputs]], "x")
        errors = None if sigma is None else _errors(by_name[sigma], table.names[places[sigma]], rows)
        problem = Problem(model, x, _response(left, by_name, rows), errors)
        inputs = [problem.x.rearranged(itemgetter((..., k))) for k in range(len(model.inputs))]
        responses = (Numbers(by_name[name], name) for name in left.names)
        summaries.refuse_unlabelled_total(inputs, responses, int(rows[-1]))
    return Regression(
        problem=problem,
        left=texts[0],
        right=texts[1],
        columns={name: table.names[place] for name, place in places.items()},
        sigma=sigma,
        unused=tuple(names.unused(table, places)),
        rows=rows,
        skipped=tuple(skipped.tolist()),
        notes=(*_above(table.header_row, lines), *notes, *names.remarks(table, places, model)),
    )


def split_outside_names(text: str, separator: str) -> list[str]:
    """Splits at each `separator` that is not in backticks."""
    hidden = re.sub("`[^`]*`", lambda name: "`" * len(name[0]), text)
    cuts = [-1, *(k for k, character in enumerate(hidden) if character == separator), len(text)]
    return [text[start + 1 : end].strip() for start, end in pairwise(cuts)]


def _sides(texts: list[str]) -> tuple[Formula, Formula]:
    if len(texts) != 2 or not all(texts):
        raise InputError('the formula needs one ~ between the data and the model, as in "y ~ a*exp(-k*x)"')
    with _about("left of ~"):
        left = parse(texts[0])
    with _about("right of ~"):
        right = parse(texts[1])
    if not left.names:
        raise InputError(f"the left side, {quoted(texts[0])}, names no column")
    return left, right


@contextmanager
def _about(subject: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None


def _above(header_row: int, lines: list[str]) -> list[str]:
    titled = any(map(str.strip, lines[: header_row - 1]))
    return [f"The header is row {header_row}; the text above it was passed over."] * titled


def _complete_rows(
    columns: Sequence[Column], decimal: str | None, separator: str
) -> tuple[NDArray[np.object_], NDArray[np.int64], NDArray[np.int64]]:
    """The literals of the rows with no missing value, those rows, and the others."""
    rows = np.array(columns[0].rows, dtype=np.int64)
    if not len(rows):
        raise InputError("there are no rows of data below the header")
    cells = np.array(read_numbers(columns, decimal, separator), dtype=object).T
    missing = cells == ""
    complete = ~missing.any(axis=1)
    if not complete.any():
        gaps = [column.name for column, gap in zip(columns, missing.any(axis=0), strict=True) if gap]
        raise InputError(f"no data are left: every row has a missing value, in {listed(gaps)}")
    return cells[complete], rows[complete], rows[~complete]


def _response(left: Formula, cells: dict[str, NDArray[np.object_]], rows: NDArray[np.int64]) -> Numbers:
    columns = {name: Numbers(cells[name], name) for name in left.names}
    if left.tree.is_Symbol and not left.guards:
        return columns[left.tree.name]
    response = Numbers.computed(left, columns)
    for k in np.flatnonzero(~np.isfinite(response.converted(FLOAT64))):
        found = ", ".join(f"column {quoted(name)} is {quoted(cells[name][k])}" for name in columns)
        raise InputError(f"row {rows[k]}: the left side is undefined or overflows where {found}")
    return response


def _errors(cells: NDArray[np.object_], name: str, rows: NDArray[np.int64]) -> Numbers:
    sigma = Numbers(cells, name)
    for k in np.flatnonzero(sigma.floats <= 0):
        raise InputError(
            f"row {rows[k]}, column {quoted(name)}: sigma must be positive; got {quoted(cells[k])}"
        )
    return sigma
