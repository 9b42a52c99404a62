"""Rigorous tests on arrays of balls. Each one answers no when a ball is too wide or not finite.

`sign`, `finite`, `block` and `definite` take float64 intervals too.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx

from symcurv.arithmetic import Array
from symcurv.certificates.evidence import require
from symcurv.certificates.verify import interval_matrices
from symcurv.intervals import Interval
from symcurv.intervals.rounding import follows_ieee
from symcurv.spectra import inertia

FEWEST_ROWS = 40  # of a matrix on which elimination costs more than float64 does


def sign(ball: arb | Interval) -> int:
    """+1 or -1 if every number in the ball has that sign, else 0."""
    return int(ball > 0) - int(ball < 0) if _is_finite(ball) else 0


def finite(*arrays: Any) -> bool:
    parts = ([array] if isinstance(array, Interval) else np.ravel(array) for array in arrays)
    return all(all(map(_is_finite, part)) for part in parts)


def _is_finite(number: arb | Interval) -> bool:
    return bool(number.is_finite.all() if isinstance(number, Interval) else number.is_finite())


def as_balls(array: Array | Interval) -> Array:
    balls: Array = array.balls() if isinstance(array, Interval) else array
    return balls


def midpoints(array: Array) -> Array:
    return np.array([ball.mid() for ball in array.flat], dtype=object).reshape(array.shape)


def to_matrix(array: Array) -> arb_mat:
    return arb_mat(*array.shape, array.ravel().tolist())


def to_array(matrix: arb_mat) -> Array:
    return np.array(matrix.entries(), dtype=object).reshape(matrix.nrows(), matrix.ncols())


def solve(matrix: Array, right: Array) -> Array:
    """Encloses matrix⁻¹ right, for a matrix `right`."""
    solution = to_array(to_matrix(matrix).solve(to_matrix(right), nonstop=True))
    require(finite(solution), "a matrix that must be invertible cannot be told from a singular one")
    return solution


def rough_solve(matrix: Array, right: Array) -> Array:
    """Approximates matrix⁻¹ right. Nothing is claimed of the result."""
    answer = to_matrix(matrix).mid().solve(to_matrix(right).mid(), nonstop=True, algorithm="approx")
    solution = to_array(answer.mid())
    require(finite(solution), "the Hessian is singular")
    return solution


def identity(size: int) -> Array:
    return to_array(arb_mat(size, size, 1))


def around(centre: Array, half_widths: Any) -> Array:
    """The box of balls that holds centre ± half_widths."""
    widths = np.broadcast_to(np.asarray(half_widths, dtype=object), centre.shape)
    return np.array([c + arb(0, w.abs_upper()) for c, w in zip(centre, widths, strict=True)], dtype=object)


def speck() -> arb:
    """The half-width of the open box on which a function must be finite to count as smooth at a point."""
    return arb(2) ** -(3 * ctx.prec // 4)


def block(matrix: Array, indices: Sequence[int]) -> Array:
    return matrix[np.ix_(indices, indices)]


def others(size: int, taken: Iterable[int]) -> list[int]:
    return sorted(set(range(size)) - set(taken))


def definite(matrix: Array) -> int:
    """+1 or -1 if every symmetric matrix in the ball matrix is definite with that sign, else 0.

    A matrix with no rows counts as positive.
    """
    if not len(matrix):
        return 1
    if isinstance(matrix, Interval):
        return interval_matrices.definite(matrix)
    if side := plainly_definite(matrix):
        return side
    positive, negative, _ = inertia(to_matrix(matrix))
    return int(positive == len(matrix)) - int(negative == len(matrix))


def plainly_definite(matrix: Array) -> int:
    """The same for a large ball matrix, or else 0, with none of the n³ Python calls of an elimination.

    If VᵀAV is definite then so is A. With eigenvectors in float64 for V, that product is nearly diagonal, and
    intervals decide it up to a condition number of about 1e24.
    """
    if len(matrix) < FEWEST_ROWS or not follows_ieee():
        return 0
    centre = matrix.astype(float)
    if not np.isfinite(centre).all():
        return 0
    units = interval_matrices.balancing(centre)[0]
    with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError):
        vectors = units[:, None] * np.linalg.eigh(centre * units[:, None] * units)[1]
        if finite(matrix) and np.isfinite(vectors).all():
            basis = to_matrix(vectors)
            return interval_matrices.definite(
                Interval.around(to_array(basis.transpose() * to_matrix(matrix) * basis))
            )
    return 0
