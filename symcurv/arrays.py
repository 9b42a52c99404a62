"""A user's container as a NumPy array in which every entry still means what it meant.

`np.array` will not do. It drops masks, and where types mix it rounds integers, widens float32 to another
decimal, and turns dates into counts of nanoseconds.
"""

import array
from collections.abc import Iterator, Sequence, ValuesView
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symcurv.errors import InputError

_MOST_AXES = 8  # a list may hold itself
_PLAIN = frozenset({int, float, str, np.float64})
_TIME_REMEDY = "Convert them to numbers in a unit of your choice, such as days since the first"


def as_array(values: object, name: str) -> NDArray[Any]:
    """A copy. Arrays keep their type, and lists become arrays of objects. Messages call it `name`."""
    opened = _opened(values, name)
    if isinstance(opened, np.ndarray) and opened.dtype != object:
        return opened
    shape: list[int] = [*opened.shape] if isinstance(opened, np.ndarray) else []
    level: list[Any] = opened.ravel().tolist() if isinstance(opened, np.ndarray) else [opened]
    while len(shape) <= _MOST_AXES:
        kinds = set(map(type, level))
        if kinds == {np.ndarray} and len({(row.dtype, row.shape) for row in level}) == 1:
            return as_array(np.array(level).reshape(*shape, *level[0].shape), name)
        if others := set(filter(_may_be_container, kinds - _PLAIN - {list, tuple})):
            level = [_listed(_opened(item, name)) if type(item) in others else item for item in level]
            kinds = set(map(type, level))
        if not kinds & {list, tuple}:
            if kinds & {np.datetime64, np.timedelta64}:
                raise _times(name)
            return np.fromiter(level, object, len(level)).reshape(shape)
        if not kinds <= {list, tuple} or len(set(map(len, level))) > 1:
            raise InputError(f"the rows of {name} differ in length")
        shape.append(len(level[0]))
        level = level[0] if len(level) == 1 else list(chain.from_iterable(level))
    raise InputError(f"{name} is nested more than {_MOST_AXES} deep")


def side_by_side(columns: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """The columns' entries as (rows, columns)."""
    if len({column.shape for column in columns}) != 1 or columns[0].ndim != 1:
        raise InputError("the columns must be sequences of one length")
    if len({column.dtype for column in columns}) > 1:
        columns = [np.fromiter(column, object) for column in columns]
    return np.stack(columns, axis=1)


def _may_be_container(kind: type) -> bool:
    return not issubclass(kind, np.generic) and any(
        hasattr(kind, method) for method in ("__array__", "tolist", "__iter__", "__len__")
    )


def _opened(values: Any, name: str) -> Any:
    """An array or a list if `values` is a container, and otherwise `values` itself."""
    if type(values) in (list, tuple):
        return values
    if _is_mixed_frame(values):
        return side_by_side([as_array(column, name) for _, column in values.items()])
    if isinstance(values, array.array | memoryview):  # their `tolist` would widen float32
        return _typed(values, name)
    if hasattr(values, "tolist") and not hasattr(values, "dtype"):  # SymPy's, mpmath's and FLINT's matrices
        return values.tolist()
    if hasattr(values, "__array__"):
        return _typed(values, name)
    if isinstance(values, str | bytes) or hasattr(values, "keys"):
        return values
    is_sequence = hasattr(values, "__len__") and hasattr(values, "__getitem__")
    return list(values) if is_sequence or isinstance(values, Iterator | ValuesView) else values


def _is_mixed_frame(values: Any) -> bool:
    """Whether it is a data frame whose columns have no one NumPy type."""
    if not (hasattr(values, "columns") and hasattr(values, "items")):
        return False
    types = set(values.dtypes)
    return len(types) > 1 or not all(isinstance(dtype, np.dtype) for dtype in types)


def _typed(values: Any, name: str) -> NDArray[Any]:
    copy = np.array(values)
    if copy.dtype.kind in "mM":
        raise _times(name)
    if copy.dtype.kind not in "biufUTO":
        raise InputError(f"{name} must hold real numbers, not {copy.dtype}")
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise InputError(f"{name} has masked entries, which have no value; leave them out or fill them")
    return copy.astype(int) if copy.dtype.kind == "b" else copy


def _listed(opened: Any) -> Any:
    """Unlike `tolist`, this keeps each entry's NumPy type."""
    if not isinstance(opened, np.ndarray):
        return opened
    return list(opened) if opened.ndim else opened[()]


def _times(name: str) -> InputError:
    return InputError(f"{name} must hold real numbers, not dates or durations. {_TIME_REMEDY}")
