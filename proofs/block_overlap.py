"""Eq. 10 to 13: the block of two nodes that share their incoming weights, and its T-transform."""

from sympy import Matrix, eye, sqrt, symbols

import symcurv as sc
from symcurv.proofs._shared import LINEAR_OUTPUT
from symcurv.theory import SUMS, T, datum, overlap_block, phi, r, total

SOURCE = "Mizutani & Dreyfus 2010"
a, B, C, D, e, gamma, p, p_j, p_k, v_0 = symbols("a B C D e gamma p p_j p_k v_0")
b1, b2, c11, c12, c22, d1, d2 = p_j * B, p_k * B, p_j**2 * C, p_j * p_k * C, p_k**2 * C, p_j * D, p_k * D


@sc.claim("block-overlap", source=f"{SOURCE}, Eq. 10, 11 and 13")
def block_overlap(argument: sc.Argument) -> None:
    """With v_j = v_k, the gradient and the Hessian block have the printed form."""
    argument.assume(LINEAR_OUTPUT)
    block = overlap_block()  # derived from E, with a letter for each sum that appears
    h = phi(v_0 + datum("s"))
    dh, ddh = h.diff(v_0), h.diff(v_0, 2)
    printed = {a: h**2, B: dh * h, C: dh**2, D: ddh * r, gamma: r * h, e: dh * r}
    argument.equal("Eq. 11", [SUMS[letter] for letter in printed], [total(s) for s in printed.values()])

    JJ = Matrix([[a, a, b1, b2], [a, a, b1, b2], [b1, b1, c11, c12], [b2, b2, c12, c22]])
    S = Matrix([[0, 0, e, 0], [0, 0, 0, e], [e, 0, d1, 0], [0, e, 0, d2]])
    argument.equal("Eq. 10: g", block.gradient, Matrix([gamma, gamma, p_j * e, p_k * e]))
    argument.equal("Eq. 10: JᵀJ", block.gauss_newton, JJ)
    argument.equal("Eq. 10: S", block.residual_curvature, S)
    argument.equal("Eq. 10: H", block.hessian, JJ + S)

    block, b, c, d = overlap_block(outgoing=(p, p)), p * B, p**2 * C, p * D
    JJ = Matrix([[a, a, b, b], [a, a, b, b], [b, b, c, c], [b, b, c, c]])
    S = Matrix([[0, 0, e, 0], [0, 0, 0, e], [e, 0, d, 0], [0, e, 0, d]])
    argument.equal("Eq. 13: g", block.gradient, Matrix([gamma, gamma, p * e, p * e]))
    argument.equal("Eq. 13: H", block.hessian, JJ + S)


@sc.claim("t-transform", source=f"{SOURCE}, Eq. 12")
def t_transform(argument: sc.Argument) -> None:
    """T is orthogonal, and TᵀHT has the printed form."""
    argument.assume(LINEAR_OUTPUT)
    signs = Matrix([[1, 0, 1, 0], [1, 0, -1, 0], [0, 1, 0, 1], [0, 1, 0, -1]])
    argument.equal("T as printed", T, signs / sqrt(2))
    argument.equal("TᵀT = I", T.T * T, eye(4))

    alpha = (c11 + 2 * c12 + c22 + d1 + d2) / 2
    beta = (c11 - c22 + d1 - d2) / 2
    tau = (c11 - 2 * c12 + c22 + d1 + d2) / 2
    printed = [
        [2 * a, b1 + b2 + e, 0, b1 - b2],
        [b1 + b2 + e, alpha, 0, beta],
        [0, 0, 0, e],
        [b1 - b2, beta, e, tau],
    ]
    argument.equal("Eq. 12", T.T * overlap_block().hessian * T, Matrix(printed))


if __name__ == "__main__":
    block_overlap.main()
    t_transform.main()
