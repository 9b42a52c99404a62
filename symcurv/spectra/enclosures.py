"""Enclosing every eigenvalue of a symmetric ball matrix, at the working precision.

For any u > 0, |2 b x y| <= u x² + (b²/u) y². Charge each off-diagonal entry of B to its two diagonal entries
in this way, and let r_i be the total charged to b_ii. Then

    diag(b_ii - r_i)  <=  B  <=  diag(b_ii + r_i)

as quadratic forms, so by Weyl's monotonicity the k-th eigenvalue lies between the k-th smallest b_ii - r_i
and the k-th smallest b_ii + r_i. No gap enters: clusters and repeated eigenvalues need no special care.

The larger diagonal entry of a pair takes u = tolerance |b_jj|, which it can afford. The smaller then pays
b²/u, quadratic in b, and that is at most tolerance |b_ii| once |b_ij| <= tolerance sqrt|b_ii b_jj|.

Where there are gaps, a larger b will do, which saves a pass. Let N hold the off-diagonal b_ij/sqrt|b_ii
b_jj|, let |N| <= η, and let |b_ii - b_jj| >= g (|b_ii| + |b_jj|) for all i != j, with η < g <= 1. By Weyl
again, the k-th eigenvalue λ is within η|b_kk| of the k-th smallest diagonal entry, so |b_jj - λ| >= g|b_jj|
for the others. The Schur complement of those others in B - λI vanishes, and hence

    |λ - b_kk| <= |b_kk| η²/(g - η).
"""

from itertools import combinations, pairwise

from flint import arb, arb_mat

from symcurv.spectra.rotations import Rows, diagonalise


def enclose(matrix: arb_mat, accuracy: arb) -> list[arb]:
    """Ascending balls; their relative radii are near `accuracy` or less if the precision allows it."""
    tolerance = (accuracy / matrix.nrows()).mid()
    for rows, stretch in diagonalise(matrix, tolerance):
        if (balls := _separated(rows, accuracy)) is not None:
            return [ball / stretch for ball in balls]
    discs = [rows[i][i] + arb(0, charge) for i, charge in enumerate(_charges(rows, tolerance))]
    lows, highs = sorted(disc.lower() for disc in discs), sorted(disc.upper() for disc in discs)
    return [low.union(high) / stretch for low, high in zip(lows, highs, strict=True)]


def _separated(rows: Rows, accuracy: arb) -> list[arb] | None:
    """The eigenvalues by the bound that uses gaps, if it is that accurate."""
    diagonal = sorted((row[i] for i, row in enumerate(rows)), key=arb.mid)
    gaps = [((above - below) / (abs(above) + abs(below))).lower() for below, above in pairwise(diagonal)]
    if not all(gap > 0 for gap in gaps):
        return None
    gap, square = min([arb(1), *gaps]), arb(0)
    inverses = [1 / abs(row[i]) for i, row in enumerate(rows)]
    for i, row in enumerate(rows):
        terms = (
            entry * entry * inverse for entry, inverse in zip(row[i + 1 :], inverses[i + 1 :], strict=True)
        )
        square = (square + 2 * inverses[i] * sum(terms)).upper()  # of Frobenius's norm, which bounds |N|
        if not square < accuracy * gap:
            return None
    error = square / (gap - square.sqrt())
    if not (square.sqrt() < gap and error < accuracy):
        return None
    return [entry * arb(1, error.upper()) for entry in diagonal]


def _charges(rows: Rows, tolerance: arb) -> list[arb]:
    allowances = [(tolerance * abs(row[i].mid())).mid() for i, row in enumerate(rows)]
    charges = [arb(0)] * len(rows)
    for small, large in combinations(sorted(range(len(rows)), key=allowances.__getitem__), 2):
        size = rows[min(small, large)][max(small, large)].abs_upper()
        if not size.is_zero():
            share = max(allowances[large], size)
            charges[large] += share
            charges[small] += size * size / share
    return charges
