"""The papers' algebra: symbolic by default, and numeric on a given problem."""

from symcurv.arithmetic import EXACT, FLOAT64, Balls, Precise
from symcurv.theory import examples
from symcurv.theory.blum import BlumLine, blum_line
from symcurv.theory.generic import Derivatives, any_loss, d, datum, m, output, phi, r, smooth, t, total
from symcurv.theory.landscape_report import Singularities, Singularity, singularities
from symcurv.theory.nodes import node_positions
from symcurv.theory.overlap import SUMS, OverlapBlock, T, exchange_basis, overlap_block
from symcurv.theory.reducible import Widened, reducible_map, split
from symcurv.theory.splitting import mixed_block, splitting_matrices, splitting_matrix

__all__ = [
    "EXACT", "FLOAT64", "SUMS", "Balls", "BlumLine", "Derivatives", "OverlapBlock", "Precise",
    "Singularities", "Singularity", "T", "Widened", "any_loss", "blum_line", "d", "datum", "examples",
    "exchange_basis", "m", "mixed_block", "node_positions", "output", "overlap_block", "phi", "r",
    "reducible_map", "singularities", "smooth", "split", "splitting_matrices", "splitting_matrix", "t",
    "total",
]  # fmt: skip
