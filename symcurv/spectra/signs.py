"""The inertia of every symmetric matrix in a ball matrix.

By Sylvester's law a congruence keeps the inertia. Eliminating a pivot whose ball has a sign is a congruence,
so each such pivot proves one eigenvalue of that sign. Elimination alone fails where the diagonal vanishes,
and widens the balls of a large or ill-conditioned matrix; it is then run again on the nearly diagonalised
matrix, where it does neither. Rows and columns are first scaled by powers of two, which takes out the units.
"""

from typing import NamedTuple

import numpy as np
from flint import arb, arb_mat, ctx

from symcurv.precision import WorkingPrecision
from symcurv.spectra.rotations import Rows, diagonalise

_BALANCING_STEPS = 20  # each halves the imbalance of the exponents


class Inertia(NamedTuple):
    """How many eigenvalues are proved positive, proved negative, and not told from zero."""

    positive: int
    negative: int
    undetermined: int


def inertia(matrix: arb_mat) -> Inertia:
    """Counts that hold for every symmetric matrix in `matrix`. A non-finite ball leaves all undetermined."""
    n, entries = matrix.nrows(), matrix.entries()
    if not entries or not all(map(arb.is_finite, entries)):
        return Inertia(0, 0, n)
    with WorkingPrecision(max(ctx.prec, *map(arb.bits, entries)) + 64):
        rows = _balanced(matrix.tolist())
        positive, negative = _signed_pivots(rows)
        if positive + negative < n:
            *_, (diagonalised, _) = diagonalise(arb_mat(rows), arb(2.0**-10 / n))
            again = _signed_pivots(diagonalised)
            positive, negative = max(positive, again[0]), max(negative, again[1])
    return Inertia(positive, negative, n - positive - negative)


def _balanced(rows: Rows) -> Rows:
    """DBD with each row's largest entry near 1: the unit diagonal first, then Ruiz's iteration."""
    sizes = np.array([[_log2(entry) for entry in row] for row in rows])
    shifts = np.nan_to_num(-sizes.diagonal() / 2, posinf=0)
    for _ in range(_BALANCING_STEPS):
        excess = np.nan_to_num((sizes + shifts).max(axis=1) + shifts, neginf=0)
        if abs(excess).max() <= 2:
            break
        shifts -= excess / 2
    scales = np.array([arb((1, int(shift))) for shift in shifts])
    return list((np.array(rows) * scales * scales[:, None]).tolist())


def _log2(entry: arb) -> float:
    mantissa, exponent = entry.abs_upper().man_exp()
    # The clamp keeps exp(-1e400) within float64; any scaling is a valid one.
    return float(max(-(2**50), min(exponent + mantissa.bit_length(), 2**50))) if mantissa else -np.inf


def _signed_pivots(rows: Rows) -> tuple[int, int]:
    """Eliminates the pivot farthest from zero while one has a sign. Counts the positive and the negative."""
    block, signs = np.array(rows), []
    while len(block):
        margins = [entry.abs_lower() for entry in block.diagonal()]
        k = margins.index(max(margins))
        if not margins[k] > 0:
            break
        signs.append(block[k, k] > 0)
        rest = np.arange(len(block)) != k
        block = block[rest][:, rest] - np.outer(block[rest, k] / block[k, k], block[k, rest])
    return signs.count(True), signs.count(False)
