"""Rigorous tests on a matrix of float64 intervals, at the speed of BLAS.

LAPACK only proposes an inverse or a factor, and nothing is assumed of it. Each test then checks its proposal
in interval arithmetic. They decide up to a condition number of about 1e10, once the units are taken out.
"""

import numpy as np

from symcurv.arithmetic import Array
from symcurv.certificates.evidence import Refusal, require
from symcurv.intervals import Interval
from symcurv.intervals.rounding import silently

SINGULAR = "float64 cannot tell the Hessian from a singular one"
_BALANCING_STEPS = 12  # each halves the imbalance of the exponents


@silently
def balancing(matrix: Array) -> tuple[Array, Array]:
    """Factors for rows and for columns that bring the largest entry of each near 1, by Ruiz's iteration."""
    sizes, rows, columns = abs(matrix), np.ones(len(matrix)), np.ones(len(matrix))
    for _ in range(_BALANCING_STEPS):
        across, down = (np.ldexp(1.0, -(np.frexp(sizes.max(axis))[1] // 2)) for axis in (1, 0))
        if (across == 1).all() and (down == 1).all():
            break
        sizes, rows, columns = sizes * across[:, None] * down, rows * across, columns * down
    return rows, columns


@silently
def rough_inverse(matrix: Array) -> Array:
    rows, columns = balancing(matrix)
    try:  # LAPACK's residual is small on the right, and Krawczyk's is on the left
        inverse: Array = np.linalg.inv((matrix * rows[:, None] * columns).T).T * columns[:, None] * rows
    except np.linalg.LinAlgError:
        raise Refusal(SINGULAR) from None
    require(bool(np.isfinite(inverse).all()), SINGULAR)
    return inverse


@silently
def definite(matrix: Interval) -> int:
    """+1 or -1 if every symmetric matrix in it is definite with that sign, else 0.

    A is positive definite if A - LLᵀ is diagonally dominant, for any L. A is balanced first.
    """
    if not matrix.is_finite.all():
        return 0
    side, scales = 1 if matrix[0, 0] > 0 else -1, balancing(matrix.mid)[0]
    scaled, unit = matrix * (side * scales[:, None]) * scales, np.eye(len(matrix))
    try:
        lowest = np.linalg.eigvalsh(centre := scaled.mid)[0]
        factor = Interval.point(np.linalg.cholesky(centre - 0.9 * abs(lowest) * unit))
    except np.linalg.LinAlgError:
        return 0
    rest = scaled - factor @ factor.T
    return side if np.all(rest.diagonal() > Interval.point(rest.mag * (1 - unit)).sum(axis=1)) else 0
