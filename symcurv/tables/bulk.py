"""Runs of lines that hold nothing to decide, read as floats by NumPy. Their text is read again if needed."""

import string
from collections.abc import Sequence

import numpy as np

from symcurv.arithmetic import Array
from symcurv.tables import summaries

_NUMERALS = (string.digits + ".+-eE").encode()


def floats_of(text: str, separator: str, width: int, places: Sequence[int]) -> Array | None:
    """(rows, places); or None, unless each line is a whole row with finite numbers at those places."""
    if not text.isascii():
        return None
    skeleton, row = text.encode().translate(None, _NUMERALS), (separator * (width - 1) + "\n").encode()
    try:
        if skeleton == row * (count := len(skeleton) // width):  # then NumPy is quickest on one long line
            line = text[:-1].replace("\n", separator)
            floats = np.loadtxt([line], delimiter=separator, comments=None).reshape(count, width)[:, places]
        elif any(mark in text for mark in '"#`') or summaries.may_hold_summary(text) or text.isspace():
            return None
        else:
            lines, fields = (
                text[:-1].split("\n"),
                [(str(k), "f8" if k in places else "S1") for k in range(width)],
            )
            table = np.loadtxt(lines, fields, None, None if separator == " " else separator, ndmin=1)
            floats = np.column_stack([table[str(k)] for k in places]).reshape(len(lines), len(places))
    except ValueError:
        return None
    return floats if np.isfinite(floats).all() else None
