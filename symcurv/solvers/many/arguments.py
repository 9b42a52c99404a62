"""Whether an argument of `fit_many` is shared by the data sets, or has an entry for each."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from symcurv.errors import InputError

SAMPLED = 8  # entries that show a list's shape, so that a few bad ones do not hide it


@dataclass(frozen=True)
class PerSetArgument:
    """`argument[i]` is what the user gave for set i."""

    values: Any
    is_shared: bool = True

    @classmethod
    def for_each(cls, values: Any, name: str, count: int) -> "PerSetArgument":
        if len(values) != count:
            raise InputError(f"ys holds {count:,} data sets, but {name} has entries for {len(values):,}")
        return cls(_by_position(values), False)

    def __getitem__(self, index: int) -> Any:
        return self.values if self.is_shared else self.values[index]


def is_plain(values: Any) -> bool:
    """Whether it is an array whose float64 values are those that `Numbers` would give."""
    return type(values) is np.ndarray and (values.dtype == np.float64 or values.dtype.kind in "iu")


def length(values: Any) -> int:
    """0 for anything that has no entries to index, such as a number or text."""
    if isinstance(values, str | bytes) or getattr(values, "ndim", None) == 0:
        return 0
    return len(values) if hasattr(values, "__getitem__") and hasattr(values, "__len__") else 0


def depth(values: Any) -> int:
    """How deeply it is nested."""
    if hasattr(values, "columns") or getattr(values, "dtype", "O") != "O":
        return int(np.ndim(values))
    return 1 + max(map(depth, _nested(values)), default=0) if length(values) else 0


def is_column(values: Any) -> bool:
    """Whether it has the shape (N, 1)."""
    return depth(values) == 2 and all(length(row) == 1 for row in _nested(values))


def _nested(values: Any) -> list[Any]:
    """The first few entries that have entries of their own."""
    entries = values.values() if isinstance(values, Mapping) else _by_position(values)
    return [*islice(filter(length, entries), SAMPLED)]


def _by_position(values: Any) -> Any:
    return values.to_numpy() if hasattr(values, "to_numpy") else values
