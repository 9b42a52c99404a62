"""Rows that hold a total or a mean of other rows. Fitted as data, one would outweigh all the rest."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from symcurv.arithmetic import Numbers
from symcurv.errors import InputError, quoted

_SUMMARIES = (
    *("total", "sum", "mean", "average", "avg", "median"),
    *("gesamt", "mittelwert", "somme", "moyenne", "итого", "合计", "总计", "合計"),
)
_SUMMARY = re.compile(
    rf"(?:(?:\w+[ -]){{0,2}}(?:sub)?total(?:s|e|es)?|summe|suma|{'|'.join(_SUMMARIES)}) ?(?:\(.*\))?[.:]?"
)
# These are also names of people and places, so they count only among the summaries at the end.
_STATISTIC = re.compile(
    r"(?:min|max)(?:imum)?|s\.?[de]m?|std|std?\.? ?(?:dev|err)\w*"
    r"|standard (?:deviation|error)|variance|count|n"
)
_ROUNDING = 1e-4  # a spreadsheet sums more digits than it saves
_FEWEST_SUMMED = 4  # 0, 1, 2, 3 ends in the sum of the rest


def may_hold_summary(text: str) -> bool:
    """A quick test for many lines at once."""
    folded = text.casefold()
    return any(word in folded for word in _SUMMARIES)


def summary_label(cells: Iterable[str]) -> str | None:
    return next((cell.strip() for cell in cells if _SUMMARY.fullmatch(cell.strip().casefold())), None)


def names_statistic(cells: Sequence[str]) -> bool:
    return any(_STATISTIC.fullmatch(cell.strip(" .:").casefold()) for cell in cells)


def without_categories(labels: dict[int, str], rows: int) -> dict[int, str]:
    """A label on a third of the rows or more names a kind of measurement, as in total and free."""
    counts = Counter(labels.values())
    return {row: label for row, label in labels.items() if counts[label] < max(2, rows / 3)}


def among_data(row: int, label: str) -> InputError:
    return InputError(
        f"row {row} is labelled {quoted(label)}, so it may sum up other rows. Delete it; or, if it is a "
        "measurement, give it another label"
    )


def refuse_unlabelled_total(inputs: Sequence[Numbers], responses: Iterable[Numbers], row: int) -> None:
    """The columns end at `row`."""
    if inputs and len(inputs[0]) > _FEWEST_SUMMED and all(map(_ends_in_sum, chain(inputs, responses))):
        raise InputError(
            f"row {row} holds the sum of the rows above it, on both sides of the formula. Delete it; or, "
            "if it is a measurement, move it up"
        )


def _ends_in_sum(column: Numbers) -> bool:
    with np.errstate(all="ignore"):
        above, last = column.floats[:-1], column.floats[-1]
        return bool(abs(above.sum() - last) < _ROUNDING * abs(last))
