"""Theorems 1 and 2: two hidden nodes that share their weights leave the Hessian indefinite if e ≠ 0."""

from sympy import Matrix, Ne, eye, sqrt, symbols

import symcurv as sc
from symcurv.proofs._shared import LINEAR_OUTPUT
from symcurv.prover.theorems import CAUCHY_INTERLACING
from symcurv.theory import T, overlap_block

SOURCE = "Mizutani & Dreyfus 2010"
D, e, gamma, p, lam = symbols("D e gamma p lambda")


@sc.claim("theorem-1", source=f"{SOURCE}, Sec. 2.2", uses=[CAUCHY_INTERLACING])
def theorem_1(argument: sc.Argument) -> None:
    """With v_j = v_k and e ≠ 0, the block H and the whole Hessian are indefinite."""
    argument.assume(LINEAR_OUTPUT)
    corner = (T.T * overlap_block().hessian * T)[2:, 2:].expand()
    tau = corner[1, 1]
    low, high = (tau - sqrt(tau**2 + 4 * e**2)) / 2, (tau + sqrt(tau**2 + 4 * e**2)) / 2

    argument.equal("the corner of TᵀHT", corner, Matrix([[0, e], [e, tau]]))
    argument.equal("its eigenvalues", (lam * eye(2) - corner).det(), (lam - low) * (lam - high))
    argument.prove("they differ in sign", sc.indefinite(corner), given=[Ne(e, 0)])
    argument.note("By interlacing, so do the extreme eigenvalues of H, and those of ∇²E.")


@sc.claim("theorem-2", source=f"{SOURCE}, Sec. 2.3", uses=[CAUCHY_INTERLACING])
def theorem_2(argument: sc.Argument) -> None:
    """With p_j = p_k too, H has the eigenvalues (d ± √(d² + 4e²))/2 of S, of opposite signs if e ≠ 0."""
    argument.assume(LINEAR_OUTPUT)
    block, d = overlap_block(outgoing=(p, p)), p * D
    transformed = T.T * block.hessian * T
    low, high = (d - sqrt(d**2 + 4 * e**2)) / 2, (d + sqrt(d**2 + 4 * e**2)) / 2
    pair = (lam - low) * (lam - high)

    argument.equal("TᵀHT is block diagonal", transformed[:2, 2:], 0)
    argument.equal("the lower block's eigenvalues", (lam * eye(2) - transformed[2:, 2:]).det(), pair)
    argument.equal("S has each of them twice", (lam * eye(4) - block.residual_curvature).det(), pair**2)
    argument.prove("they differ in sign", (low < 0) & (high > 0), given=[Ne(e, 0)])
    argument.note("By interlacing, ∇²E is indefinite too.")

    argument.assume('p ≠ 0, for the aside "e ≠ 0, hence ∇E ≠ 0" alone. Theorem 3 treats p = 0.')
    slope = block.gradient.dot(block.gradient)
    argument.prove("the aside holds", slope > 0, given=[Ne(e, 0), Ne(p, 0)])
    argument.refute("and needs p ≠ 0", slope > 0, at={p: 0, gamma: 0, e: 1}, given=[Ne(e, 0)])


if __name__ == "__main__":
    theorem_1.main()
    theorem_2.main()
