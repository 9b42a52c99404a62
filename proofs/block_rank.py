"""JᵀJ in Eq. 13 is positive semidefinite of rank 2."""

from sympy import Matrix, Ne, diag, exp, symbols, zeros

import symcurv as sc
from symcurv.proofs._shared import LINEAR_OUTPUT
from symcurv.prover.theorems import CAUCHY_SCHWARZ
from symcurv.theory import Derivatives, T, datum, overlap_block

a, B, C, p, p_j, p_k, v, v_j, v_k = symbols("a B C p p_j p_k v v_j v_k")


@sc.claim("block-rank", source="Mizutani & Dreyfus 2010, Sec. 2.3", uses=[CAUCHY_SCHWARZ])
def block_rank(argument: sc.Argument) -> None:
    argument.assume(LINEAR_OUTPUT)
    argument.assume("p ≠ 0 and aC > B²: over the data, the node's slope is no multiple of its output.")
    JJ, core = overlap_block(outgoing=(p, p)).gauss_newton, 2 * Matrix([[a, p * B], [p * B, p**2 * C]])
    argument.equal("JᵀJ is similar to a 2×2 matrix and zeros", T.T * JJ * T, diag(core, zeros(2)))
    sums = [a >= 0, C >= 0, a * C >= B**2]  # a and C are sums of squares, and B is their cross term
    argument.prove("that is always semidefinite", sc.positive_semidefinite(core), given=sums)
    argument.prove("and regular", core.det() > 0, given=[Ne(p, 0), a * C > B**2])

    argument.note("Both are needed: the rank is 1 when p = 0, and when φ = exp, which is its own slope.")
    column = Matrix([1, 1, 0, 0])
    argument.equal("p = 0: JᵀJ is a multiple of one outer product", JJ.subs(p, 0), a * column * column.T)
    f = p_j * exp(v_j + datum("s")) + p_k * exp(v_k + datum("s"))
    G = Derivatives(f, [p_j, p_k, v_j, v_k], at={p_j: p, p_k: p, v_j: v, v_k: v}).gauss_newton
    column = Matrix([1, 1, p, p])
    argument.equal("φ = exp: likewise", G, G[0, 0] * column * column.T)


if __name__ == "__main__":
    block_rank.main()
