"""Linear algebra on one matrix, or on a batch of small ones along the last axis.

One matrix goes straight to LAPACK. A call to LAPACK for each of many tiny matrices would cost more than all
the rest of a fit, so there the textbook loops run with the batch as their innermost axis.
"""

from functools import cache
from itertools import combinations
from math import hypot
from typing import Any

import numpy as np

from symcurv.arithmetic import float64
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.stops import Floats

JACOBI_SIZE = 5  # beyond this LAPACK's n³ is quicker than Jacobi's 5n³, whatever the batch
JACOBI_TOLERANCE = 1e-9  # a step needs no more digits: the next one corrects it
JACOBI_SWEEPS = 10  # convergence is quadratic, and takes about four


@cache
def lapack() -> Any:
    """On matrices this small, the checks in the usual wrappers cost more than the work."""
    from scipy.linalg import lapack

    return lapack


def finite(values: Floats) -> Floats:
    """The values with 0 for any that are not finite. LAPACK refuses those, and the diagnosis reports them."""
    usable = np.isfinite(values)
    return values if np.count_nonzero(usable) == usable.size else np.where(usable, values, 0.0)


def inner(a: Floats, b: Floats) -> Each:
    return a.dot(b) if a.ndim == 1 else np.einsum("ib,ib->b", a, b)


def length(vector: Floats) -> Each:
    """Along the first axis, free of overflow and underflow."""
    if vector.ndim == 1:
        if len(vector) < 50:
            return np.float64(hypot(*vector.tolist()))
        return np.sqrt(square) if 1e-280 < (square := vector.dot(vector)) < 1e280 else float64.norm(vector)
    if vector.size < 400:  # hypot is safe, but slow
        return np.hypot.reduce(vector, initial=0.0)
    lengths = np.sqrt(np.einsum("i...,i...->...", vector, vector))
    if (unsafe := (lengths < 1e-140) | (lengths > 1e140)).any():
        lengths[unsafe] = np.hypot.reduce(vector[:, unsafe], initial=0.0)
    return lengths


def times(matrix: Floats, right: Floats) -> Any:
    """The matrix times a vector or a matrix."""
    return matrix.dot(right) if matrix.ndim == 2 else np.einsum("ijb,j...b->i...b", matrix, right)


def transposed(matrix: Floats) -> Floats:
    return matrix.swapaxes(0, 1)


def diagonal(matrix: Floats) -> Floats:
    return matrix.diagonal().T


def solve_upper(triangle: Floats, right: Floats, transpose: bool = False) -> Any:
    """R⁻¹ or R⁻ᵀ times a matrix."""
    if triangle.ndim == 2:
        return lapack().dtrtrs(triangle, right, 0, transpose)[0] if right.size else right
    solved, size = right.copy(), len(triangle)
    for i in range(size) if transpose else reversed(range(size)):
        for j in range(i) if transpose else range(i + 1, size):
            solved[i] -= (triangle[j, i] if transpose else triangle[i, j]) * solved[j]
        solved[i] /= triangle[i, i]
    return solved


def cholesky(upper: Floats) -> None:
    """Turns the upper triangles of a batch into their factors, in place. Further columns get R⁻ᵀ."""
    for i in range(len(upper)):
        if i:
            upper[i, i:] -= np.einsum("kb,kjb->jb", upper[:i, i], upper[:i, i:])
        upper[i, i:] /= np.sqrt(upper[i, i])


def solve_definite(matrix: Floats, right: Floats) -> tuple[Floats, Floats]:
    """The solution, and the diagonal of Cholesky's factor. They hold NaN unless the matrix is definite."""
    if matrix.ndim == 2:
        factor, solution, failed = lapack().dposv(matrix, right)
        return solution * np.nan if failed else solution, factor.diagonal()
    cholesky(factor := np.concatenate([matrix, right[:, None]], axis=1))
    return solve_upper(factor[:, :-1], factor[:, -1]), diagonal(factor)


def eigenpairs(matrix: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues of a finite symmetric matrix, in any order, and its eigenvectors as rows."""
    if matrix.ndim == 2:
        values, columns, _ = lapack().dsyevd(matrix)
        return values, columns.T
    if is_many(matrix):
        return _jacobi(matrix)
    values, columns = np.linalg.eigh(matrix.T)
    return np.ascontiguousarray(values.T), np.ascontiguousarray(columns.T)


def singular_triples(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """Uᵀ, Σ and Vᵀ of a finite square matrix."""
    if matrix.ndim == 2:
        left, singular, right, _ = lapack().dgesdd(matrix)
        return left.T, singular, right
    right, singular, left = np.linalg.svd(matrix.T)
    return left.transpose(1, 2, 0).copy(), singular.T.copy(), right.T.copy()


def is_many(matrices: Floats) -> bool:
    """Whether the batch is long enough to repay Jacobi's many calls."""
    size = len(matrices)
    return matrices.ndim == 3 and size <= JACOBI_SIZE and matrices.shape[-1] > 4 * size**3 - 4


def _jacobi(matrices: Floats) -> tuple[Floats, Floats]:
    """Cyclic Jacobi rotations (Golub and Van Loan, Matrix Computations, section 8.5), on [A I] by rows."""
    size, tiny = len(matrices), np.finfo(float).tiny
    unit = np.abs(matrices).max(axis=(0, 1), initial=tiny)
    rows = np.zeros((size, 2 * size, len(unit)))
    a, vectors = rows[:, :size], rows[:, size:]
    np.divide(matrices, unit, out=a)
    vectors[range(size), range(size)] = 1.0
    for _ in range(JACOBI_SWEEPS):
        rotated = False
        for p, q in combinations(range(size), 2):
            off, first, second = a[p, q], a[p, p], a[q, q]
            if not (off * off > JACOBI_TOLERANCE**2 * np.abs(first * second) + tiny).any():
                continue
            rotated, half = True, (second - first) / 2
            tangent = off / (half + np.copysign(np.sqrt(half * half + off * off + tiny), half))
            cosine = 1 / np.sqrt(1 + tangent * tangent)
            sine, shift = tangent * cosine, tangent * off
            first, second = first - shift, second + shift
            rows[p], rows[q] = cosine * rows[p] - sine * rows[q], sine * rows[p] + cosine * rows[q]
            a[p, p], a[q, q], a[p, q], a[q, p] = first, second, 0.0, 0.0
            a[:, p], a[:, q] = a[p], a[q]
        if not rotated:
            break
    return diagonal(a) * unit, vectors
