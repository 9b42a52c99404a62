"""Nearly diagonalising a symmetric ball matrix B by congruences B <- Q'BQ, with Q nearly orthogonal.

Floats and midpoints only choose Q. Any Q keeps the result rigorous, by Ostrowski's theorem: the k-th
eigenvalue of Q'BQ is the k-th of B times a factor within |Q'Q - I| of 1. That error is relative, so Q need
be orthogonal only to the digits asked for, however ill-conditioned B is.

Each pass takes Q close to W = (I + K) V.

- Where b_ij is small beside the gap b_jj - b_ii, their ratio K_ij = -K_ji removes it to first order. These
  steps converge quadratically.
- The other pairs link the indices into groups: clusters, or the small end of the spectrum, which the last
  pass could not see. V diagonalises each group in float64, after a shift and a scaling that spend all 53
  bits on that group. The first pass leaves an ill-conditioned matrix graded, and then one Jacobi
  decomposition of the whole saves the passes that would work down its spectrum.
- If W'W = I + E, then Q = W (I - E/2) has Q'Q = I - 3E²/4 + E³/4 (the Newton-Schulz step), so that
  |Q'Q - I| <= |E|² whenever |E| <= 1.

Matrices are read from their upper triangles: the ball matrix stands for its symmetric members.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, combinations, starmap

import numpy as np
from flint import arb, arb_mat, ctx
from numpy.typing import NDArray

Rows = list[list[arb]]
Angles = dict[tuple[int, int], arb]

_ZERO = arb(0)
_SMALL_ANGLE = arb(2.0**-26)  # its square is below float64's rounding, so K is no worse than V
JACOBI_SIZE = 25  # up to this size another pass costs less than importing SciPy


def diagonalise(matrix: arb_mat, tolerance: arb) -> Iterator[tuple[Rows, arb]]:
    """Congruent matrices, each with a ball that holds the factor by which each eigenvalue has changed.

    The first is the matrix itself.
    They end once every |b_ij| <= tolerance sqrt|b_ii b_jj|, or is lost in the working precision.
    """
    rows, stretch = matrix.tolist(), arb(1)
    yield rows, stretch
    for done in range(16 + ctx.prec // 8):  # a pass gains about 26 bits at worst
        plan = _plan(rows, tolerance)
        if plan is None:
            break
        angles, groups = plan
        if done == 1 and len(rows) > JACOBI_SIZE and any(_is_graded(rows, group) for group in groups):
            rotation, defect = _orthogonalised(jacobi_vectors(rows), tolerance / 1024)
        else:
            rotation, defect = _rotation(rows, angles, groups, tolerance / 1024)
        matrix = rotation.transpose() * (matrix * rotation)
        rows, stretch = matrix.tolist(), stretch * arb(1, defect)
        yield rows, stretch


def _plan(rows: Rows, tolerance: arb) -> tuple[Angles, list[list[int]]] | None:
    """The entries of K and the groups, largest diagonal entry first; None if no entry is worth removing."""
    n = len(rows)
    diagonal = [rows[i][i].mid() for i in range(n)]
    floors = [(tolerance * abs(diagonal[i]) + rows[i][i].rad()).sqrt().mid() for i in range(n)]

    def matters(i: int, j: int) -> bool:
        return bool(abs(rows[i][j]) > floors[i] * floors[j])

    if not any(starmap(matters, combinations(range(n), 2))):
        return None
    angles, labels = {}, list(range(n))
    for i, j in combinations(range(n), 2):
        if labels[i] != labels[j] and rows[i][j] != _ZERO:  # of balls, != means certainly different
            angle = rows[i][j] / (diagonal[j] - diagonal[i])
            if abs(angle) < _SMALL_ANGLE:
                angles[i, j] = angle.mid()
            elif matters(i, j):
                labels = [labels[i] if label == labels[j] else label for label in labels]
    groups = defaultdict(list)
    for i in sorted(range(n), key=lambda i: -abs(diagonal[i])):
        groups[labels[i]].append(i)
    between = {(i, j): angle for (i, j), angle in angles.items() if labels[i] != labels[j]}
    return between, [group for group in groups.values() if len(group) > 1]


def _rotation(rows: Rows, angles: Angles, groups: list[list[int]], tolerance: arb) -> tuple[arb_mat, arb]:
    guess = arb_mat(len(rows), len(rows)) + 1
    for (i, j), angle in angles.items():
        guess[i, j], guess[j, i] = angle, angle.neg(exact=True)
    if groups:
        vectors = _group_vectors(rows, groups)
        return _orthogonalised(guess * vectors if angles else vectors, tolerance)
    defect = (2 * _sum_of_squares(angles.values())).upper()  # (I + K)'(I + K) = I - K²
    return (guess, defect) if defect < tolerance else _orthogonalised(guess, tolerance)


def _group_vectors(rows: Rows, groups: list[list[int]]) -> arb_mat:
    vectors = np.eye(len(rows))
    for group in groups:
        block, shift = [[rows[i][j] for j in group] for i in group], rows[group[-1]][group[-1]].mid()
        for k, row in enumerate(block):
            row[k] -= shift
        vectors[np.ix_(group, group)] = np.linalg.eigh(midpoints(block)).eigenvectors
    return arb_mat(vectors.tolist())


def _is_graded(rows: Rows, group: list[int]) -> bool:
    first, last = group[0], group[-1]
    return bool(abs(rows[last][last].mid()) < _SMALL_ANGLE * abs(rows[first][first].mid()))


def jacobi_vectors(rows: Rows) -> arb_mat:
    """Singular vectors by LAPACK's Jacobi method, which unlike `eigh` is accurate at every scale of a graded
    matrix. They are eigenvectors except where λ and -λ both occur, and later passes separate those."""
    from scipy.linalg.lapack import dgejsv

    scaled_rows_and_columns, unperturbed = 2, 0
    _, _, vectors, _, _, failed = dgejsv(midpoints(rows), joba=scaled_rows_and_columns, jobp=unperturbed)
    return arb_mat((np.eye(len(vectors)) if failed else vectors).tolist())


def midpoints(rows: Rows) -> NDArray[np.float64]:
    """Scaled to at most 1, so that none overflows."""
    entries = [*chain.from_iterable(row[i:] for i, row in enumerate(rows))]
    upper = np.array([*map(float, entries)])
    if not 2.0**-100 < abs(upper).max() < np.inf:
        scale = max(abs(entry.mid()) for entry in entries)
        upper = np.array([float(entry.mid() / scale) for entry in entries]) if scale > 0 else upper
    floats, places = np.empty((len(rows),) * 2), np.triu_indices(len(rows))
    with np.errstate(under="ignore"):
        floats[places] = floats.T[places] = upper / (abs(upper).max() or 1)
    return floats


def _orthogonalised(guess: arb_mat, tolerance: arb) -> tuple[arb_mat, arb]:
    """Balls around a matrix Q near `guess`, and a bound on |Q'Q - I| that is about `tolerance` or less."""
    for _ in range(ctx.prec.bit_length()):  # each step doubles the bits
        guess = guess.mid()
        error = guess.transpose() * guess - 1
        square = _sum_of_squares(error.entries())  # Frobenius, so at least |E|²
        if square < tolerance * tolerance:
            return guess, square.sqrt().upper()
        guess -= guess * error / 2
        if square < tolerance:
            break
    return guess, square if square < 1 else arb.pos_inf()


def _sum_of_squares(entries: Iterable[arb]) -> arb:
    """An upper bound on it."""
    return sum((entry * entry for entry in entries), _ZERO).upper()
