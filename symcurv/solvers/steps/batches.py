"""Many descents in step. The batch is the last axis of every array, and a batch of one has no such axis.

So one formula serves both: on ten thousand members NumPy runs along the batch, and on one the same names hold
scalars, which cost a tenth as much as arrays. A branch becomes a mask. A state is a named tuple of arrays.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np

Each: TypeAlias = Any  # one number or truth value for each member: a NumPy scalar, or an array
State = TypeVar("State")


def some(mask: Each) -> bool:
    return bool(np.count_nonzero(mask) if type(mask) is np.ndarray else mask)


def every(mask: Each) -> bool:
    return bool(np.count_nonzero(mask) == mask.size if type(mask) is np.ndarray else mask)


def select(mask: Each, if_true: Each, if_false: Each) -> Each:
    return np.where(mask, if_true, if_false) if type(mask) is np.ndarray else if_true if mask else if_false


def not_(mask: Each) -> Each:
    """On a scalar, ~ takes ten times as long."""
    return mask ^ np.True_


def larger(a: Each, b: Each) -> Each:
    return select(a > b, a, b)


def smaller(a: Each, b: Each) -> Each:
    return select(a < b, a, b)


def mapped(function: Callable[..., Any], *states: Any) -> Any:
    """`function` on the corresponding arrays of some states."""
    if not isinstance(first := states[0], tuple):
        return function(*states)
    parts = [mapped(function, *parts) for parts in zip(*states, strict=True)]
    return tuple.__new__(type(first), parts)


def chosen(state: State, mask: Each) -> State:
    """The members for which the mask holds."""
    if every(mask):
        return state
    index = np.flatnonzero(mask)
    part: State = mapped(lambda array: array.take(index, axis=-1), state)
    return part


def merged(mask: Each, if_true: State, if_false: State) -> State:
    """`select` on two whole states."""
    if every(mask) or not some(mask):
        return if_true if some(mask) else if_false
    whole: State = mapped(lambda a, b: np.where(mask, a, b), if_true, if_false)
    return whole


def branch(mask: Each, if_true: Callable[..., State], if_false: Callable[..., State], *states: Any) -> State:
    """Each function on its own members of the states alone, and the results back in order."""
    if every(mask) or not some(mask):
        return (if_true if some(mask) else if_false)(*states)
    first, second = if_true(*chosen(states, mask)), if_false(*chosen(states, ~mask))
    places = np.where(mask, mask.cumsum(), np.count_nonzero(mask) + (~mask).cumsum()) - 1
    whole: State = mapped(lambda a, b: np.concatenate([a, b], axis=-1).take(places, axis=-1), first, second)
    return whole
