"""The triangular factor R of [J r], which holds all of a linearised problem in (n + 1)² numbers.

|r + Jp| = |R (p, 1)|. It is found by Householder QR, block by block, so the squared condition number of JᵀJ
is never met, and memory does not grow with the rows. Weight decay is n more rows, √μ [I θ].

Cholesky's factor of the columns' inner products is the same R at a quarter of the cost and with half the
digits. A wide matrix, or a batch, uses it while it is well conditioned.
"""

from functools import cache
from typing import Any

import numpy as np

from symcurv.models import Evaluator, LeastSquares
from symcurv.solvers.steps.linear_algebra import cholesky, diagonal, finite, lapack
from symcurv.solvers.steps.noise import HUGE
from symcurv.solvers.stops import Floats

WIDE = 16  # columns, beyond which squaring one matrix saves enough time to be worth it
SOUND = 1e-7  # the least reciprocal condition number, with unit columns, whose square leaves two digits
VERY_SOUND = 1e-4  # the same for eight digits, which standard errors need


@cache
def _upper(size: int) -> Floats:
    return np.triu(np.ones((size, size))).copy("F")


def is_sound(triangle: Floats) -> bool:
    squares = np.vecdot(triangle.T, triangle.T)
    return bool(lapack().dtrcon(triangle / np.sqrt(squares))[0] > SOUND and squares.min() > 1e-280)


def may_square(triangle: Floats) -> bool:
    """Whether it is one wide factor, whose square has digits enough for a step."""
    return triangle.ndim == 2 and len(triangle) > WIDE + 1 and is_sound(triangle)


def factor(columns: Floats, for_steps: bool = False) -> Floats:
    """R from the columns, (size, rows) or (size, batch, rows), which are overwritten."""
    if columns.ndim == 3:
        return _factor_each(columns)
    size = len(columns)
    if for_steps and size > WIDE:
        upper, failed = lapack().dpotrf(columns.dot(columns.T).T)
        if not failed and is_sound(upper):
            return np.asarray(upper)
    triangle: Floats = lapack().dgeqrf(columns.T, 64 * size, True)[0][:size] * _upper(size)
    return triangle


def _factor_each(columns: Floats) -> Floats:
    size, count, _ = columns.shape
    triangle = np.zeros((size, size, count))
    for i in range(size):
        np.vecdot(columns[i], columns[i:], out=triangle[i, i:])
    squares = diagonal(triangle).copy()
    cholesky(triangle)
    triangle[-1, -1] = np.fmax(triangle[-1, -1], 0.0)  # r may lie in the span of J
    # With unit columns, the least singular value is at least the determinant over √e.
    determinant = (diagonal(triangle)[:-1] / np.sqrt(squares[:-1])).prod(axis=0)
    is_kept = (determinant > VERY_SOUND) & (squares.min(axis=0) > 1e-280) & (squares[-1] < np.inf)
    if len(unsound := np.flatnonzero(~is_kept)):
        factors: Any = np.linalg.qr(columns[:, unsound].transpose(1, 2, 0), "r")
        triangle[..., unsound] = factors.transpose(1, 2, 0)
    return triangle


def triangle(ev: Evaluator, theta: Floats, chosen: Any = slice(None), for_steps: bool = False) -> Floats:
    """R for the chosen columns of J, in their order, and then r. θ is (n,) or (batch, n)."""
    assert isinstance(ev, LeastSquares)
    batch, size = theta.shape[:-1], len(theta.T[chosen])
    earlier: Floats | None = None  # the columns of rows that come before this block
    if ev.decay is not None:
        earlier = np.empty((size + 1, *theta.shape))
        earlier[:size].swapaxes(0, -2)[...] = np.eye(theta.shape[-1])[chosen]
        earlier[size] = theta
        earlier *= np.sqrt(ev.decay)
    for block in ev.blocks():
        expansion = block.model.expand(theta, 1)
        rows = expansion.values.shape[-1]
        extra = max(0, size + 1 - rows) if earlier is None else max(earlier.shape[-1], size + 1 - rows)
        columns = np.empty((size + 1, *batch, rows + extra))
        own = columns[..., :rows] if extra else columns
        own[:size] = expansion.some_slopes(chosen).swapaxes(0, -2)
        np.subtract(expansion.values, block.y, out=own[size])
        block.scale(own)
        if extra:
            columns[..., rows:] = 0.0
        if earlier is not None:
            columns[..., rows : rows + earlier.shape[-1]] = earlier
        result = factor(columns, for_steps)
        earlier = as_columns(result)
    return result


def as_columns(matrix: Floats) -> Floats:
    """A matrix, or a batch of them, in the layout that `factor` takes."""
    return matrix.T if matrix.ndim == 2 else matrix.transpose(1, 2, 0)


def pinned(triangle: Floats, held: Any, weight: Any = HUGE) -> Floats:
    """R once the held columns are replaced by ones orthogonal to all else, which keeps their steps at 0."""
    size = len(triangle)
    held = np.concatenate([held, np.zeros((size - len(held), *held.shape[1:]), bool)])
    pins = np.eye(size).reshape(size, size, *(1,) * (held.ndim - 1)) * held * weight
    return factor(np.ascontiguousarray(as_columns(np.concatenate([triangle * ~held, pins]))))


def reduced(ev: Evaluator, theta: Floats, chosen: Any = slice(None)) -> tuple[Floats, Floats]:
    """n rows of J and of r that pose the same linear problem as all of them; 0 where not finite."""
    rows = finite(triangle(ev, theta, chosen)[:-1])
    return rows[:, :-1], rows[:, -1]
