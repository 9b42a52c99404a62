"""Enclosing every eigenvalue of a symmetric ball matrix, at the working precision.

For any u > 0, |2 b x y| <= u x² + (b²/u) y². Charge each off-diagonal entry of B to its two diagonal entries
in this way, and let r_i be the total charged to b_ii. Then

    diag(b_ii - r_i)  <=  B  <=  diag(b_ii + r_i)

as quadratic forms, so by Weyl's monotonicity the k-th eigenvalue lies between the k-th smallest b_ii - r_i
and the k-th smallest b_ii + r_i. No gap enters: clusters and repeated eigenvalues need no special care.

The larger diagonal entry of a pair takes u = tolerance |b_jj|, which it can afford. The smaller then pays
b²/u, quadratic in b, and that is at most tolerance |b_ii| once |b_ij| <= tolerance sqrt|b_ii b_jj|.

Where there are gaps, a larger b will do, and the basis W need not be quite orthogonal. The eigenvalues are
those of the pencil B - λG, with G = W'W. Scaled to a unit diagonal, let the off-diagonal part of B have norm
at most η, and that of G at most ε < 1. Let d_i = b_ii/g_ii, with |d_i - d_j| >= g (|d_i| + |d_j|) for i != j,
and let δ = (η + ε)/(1 - ε) < g/2 <= 1/2. By Weyl and Ostrowski, the k-th eigenvalue λ is within δ|d_k| of the
k-th smallest d. Take G's diagonal as 1, and divide row and column j of the pencil by the root of |d_j| +
|d_k|, or of |d_k| for j = k. Its off-diagonal part then has norm at most η + (1 + δ)ε = δ, and its other
diagonal entries are at least g - δ in size. Their Schur complement vanishes, and hence

    |λ - d_k| <= |d_k| δ²/(g - 2δ).
"""

from itertools import combinations, pairwise
from operator import mul

from flint import arb, arb_mat

from symcurv.spectra.float_bases import float_bases
from symcurv.spectra.rotations import JACOBI_SIZE, Rows, diagonalise

_FLOAT_REACH = 2.0**-80  # float64's vectors leave δ² at about 2^-90, at best


def enclose(matrix: arb_mat, accuracy: arb) -> list[arb]:
    """Ascending balls; their relative radii are near `accuracy` or less if the precision allows it."""
    if matrix.nrows() > JACOBI_SIZE and accuracy > _FLOAT_REACH:
        for rows, basis in float_bases(matrix):
            if (balls := _separated(rows, accuracy, basis)) is not None:
                return balls
    tolerance = (accuracy / matrix.nrows()).mid()
    for rows, stretch in diagonalise(matrix, tolerance):
        if (balls := _separated(rows, accuracy)) is not None:
            return [ball / stretch for ball in balls]
    discs = [rows[i][i] + arb(0, charge) for i, charge in enumerate(_charges(rows, tolerance))]
    lows, highs = sorted(disc.lower() for disc in discs), sorted(disc.upper() for disc in discs)
    return [low.union(high) / stretch for low, high in zip(lows, highs, strict=True)]


def _separated(rows: Rows, accuracy: arb, basis: arb_mat | None = None) -> list[arb] | None:
    """The eigenvalues by the bound that uses gaps, if it is that accurate. With no basis, G = I."""
    diagonal, defect = [row[i] for i, row in enumerate(rows)], arb(0)
    if not (coupling := _off_diagonal(rows, accuracy)) < 1:
        return None
    if basis is not None:
        gram = (basis.transpose() * basis).tolist()
        diagonal, defect = [b / gram[i][i] for i, b in enumerate(diagonal)], _off_diagonal(gram, accuracy)
    diagonal.sort(key=arb.mid)
    gaps = [((above - below) / (abs(above) + abs(below))).lower() for below, above in pairwise(diagonal)]
    delta = (coupling + defect) / (1 - defect)
    if not (defect < 1 and all(gap > 2 * delta for gap in [arb(1), *gaps])):
        return None
    error = delta * delta / (min([arb(1), *gaps]) - 2 * delta)
    return [entry * arb(1, error.upper()) for entry in diagonal] if error < accuracy else None


def _off_diagonal(rows: Rows, most: arb) -> arb:
    """A bound on Frobenius's norm of the b_ij/sqrt|b_ii b_jj|. Infinite once its square passes `most`."""
    inverses, square = [1 / abs(row[i]) for i, row in enumerate(rows)], arb(0)
    for i, row in enumerate(rows):
        beside = row[i + 1 :]
        square += 2 * inverses[i] * sum(map(mul, map(mul, beside, beside), inverses[i + 1 :]))
        if not square < most:
            return arb.pos_inf()
    return square.upper().sqrt().upper()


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
