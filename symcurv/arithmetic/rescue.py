"""Recovering finite values that float64 loses to overflow on the way, as in exp(-exp(u)) * exp(u)."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
from flint import arb

from symcurv.arithmetic.balls import Balls
from symcurv.arithmetic.base import Arithmetic, Array
from symcurv.expressions.enclosures import is_sharp

_IS_WANTED = ContextVar("rescue", default=True)


@contextmanager
def without_rescue() -> Iterator[None]:
    """For a search, which does better to drop a guess that overflows than to pay for it in balls."""
    token = _IS_WANTED.set(False)
    try:
        yield
    finally:
        _IS_WANTED.reset(token)


is_wanted = _IS_WANTED.get


def rescue(
    table: Array,
    arguments: Sequence[Any],
    evaluate: Callable[[Arithmetic, list[Any]], Array],
    doubtful: Array | None = None,
) -> None:
    """Recomputes the rows of `table` (outputs, ..., rows) that are not finite or are `doubtful`, in place.

    `evaluate` gives the outputs at one point. A set of parameters is given up at its first row that is truly
    not finite, so that a wild trial step costs little.
    """
    if table.dtype.hasobject or not is_wanted():
        return
    if doubtful is None and math.isfinite((flat := table.ravel()).dot(flat)):
        return
    lost = np.asarray(~np.isfinite(table).all(axis=0) | (False if doubtful is None else doubtful))
    arrays = [np.broadcast_to(argument, lost.shape) for argument in arguments]
    for member in map(tuple, np.argwhere(lost.any(axis=-1))):
        for row in np.flatnonzero(lost[member]):
            index: tuple[Any, ...] = (*member, row)
            values = _through_balls(evaluate, [float(array[index]) for array in arrays])
            column = table[(slice(None), *index)]
            recovered = np.isfinite(values) | np.isnan(column)
            column[recovered] = values[recovered]
            if not np.isfinite(values).all():
                break


def overflowed(columns: Sequence[Any]) -> Array | None:
    """The rows on which a float is infinite, if any. Whatever divides by it comes out finite, and wrong."""
    flags = [np.isinf(column) for column in columns if getattr(column, "dtype", np.float64) == np.float64]
    rows = np.asarray(reduce(or_, flags, False))
    return rows if rows.any() else None


def _through_balls(evaluate: Callable[[Arithmetic, list[Any]], Array], point: list[float]) -> Array:
    """Arb's exponents have no bound, and its radii show when huge terms have cancelled."""
    for arithmetic in (Balls(128), Balls(2048)):
        with arithmetic.working():
            balls = evaluate(arithmetic, [np.array(arb(value), object) for value in point]).ravel()
            sharp = [*map(is_sharp, balls)]
            if all(sharp) or not all(ball.is_finite() for ball in balls):
                break
    return np.array([float(ball) if good else math.nan for ball, good in zip(balls, sharp, strict=True)])
