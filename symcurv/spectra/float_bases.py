"""Bases of float64 eigenvectors, used as they are.

They are orthogonal only to about 16 digits. Making them more so would cost as much as the congruence, and
would lengthen their numbers. Where the eigenvalues lie apart, `enclosures` allows for the defect instead.
"""

from collections.abc import Iterator

import numpy as np
from flint import arb_mat

from symcurv.spectra.rotations import Rows, jacobi_vectors, midpoints

_GAP = 1e-12  # eigenvalues that float64 sees closer than this are a cluster


def float_bases(matrix: arb_mat) -> Iterator[tuple[Rows, arb_mat]]:
    """W'BW and W: for the eigenvectors, and then for those of the graded matrix that they leave."""
    values, vectors = np.linalg.eigh(midpoints(matrix.tolist()))
    seen = values[abs(values) > 1e-3 * abs(values).max()]
    if (np.diff(seen) < _GAP * abs(seen[1:])).any():
        return
    basis = arb_mat(vectors.tolist())
    matrix = basis.transpose() * (matrix * basis)
    yield (rows := matrix.tolist()), basis
    turn = jacobi_vectors(rows)
    yield (turn.transpose() * (matrix * turn)).tolist(), basis * turn
