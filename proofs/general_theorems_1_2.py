"""Theorems 1 and 2 in any layer and for any loss. The mixed block N of split-congruence takes the place of
e."""

from sympy import Matrix, Ne, Rational, diag, eye, sqrt, symbols

import symcurv as sc
from symcurv.proofs._shared import ANY_NETWORK
from symcurv.proofs.split_congruence import NARROW, WIDE, qNu, uMu, x, y, zeta
from symcurv.prover.theorems import SYLVESTER_INERTIA
from symcurv.theory import Derivatives, any_loss, d, datum, overlap_block, phi, smooth, total

SOURCE = "Mizutani & Dreyfus 2010"
e, tau, lam = symbols("e tau lambda")


@sc.claim("theorem-1-general", source=f"{SOURCE}, Sec. 2.2", uses=[SYLVESTER_INERTIA], ours=True)
def theorem_1_general(argument: sc.Argument) -> None:
    """With v_j = v_k and N ≠ 0 the Hessian is indefinite, whatever the two nodes' outgoing weights."""
    argument.assume(ANY_NETWORK)
    # The outgoing weights are p_j + xq and p_k − xq, and the incoming ones v ± yu. The net inputs above are
    # rest + h_j p_j + h_k p_k + x (h_j − h_k) q, so a datum's loss is a function of those three factors.
    zv, zu = datum("zv"), datum("zu")
    h_j, h_k = phi(zv + y * zu), phi(zv - y * zu)
    H = Derivatives([h_j, h_k, x * (h_j - h_k)], [x, y], {x: 0, y: 0}, any_loss).hessian
    mixed = total(smooth("L", 3)(phi(zv), phi(zv), 0, d) * smooth("phi'")(zv) * zu)

    argument.equal("the Hessian in x and y begins with 0 and 2qᵀNu", H[0, :].T, [0, 2 * mixed])
    argument.note("If N ≠ 0, then q and u can pick out an entry e of it that is not 0.")
    corner = Matrix([[0, 2 * e], [2 * e, tau]])
    argument.prove("so E curves both ways in that plane", sc.indefinite(corner), given=[Ne(e, 0)])


@sc.claim("theorem-2-general", source=f"{SOURCE}, Sec. 2.3", ours=True)
def theorem_2_general(argument: sc.Argument) -> None:
    """With p_j = p_k too, the eigenvalues of [[0, N], [Nᵀ, M/2]] are among the Hessian's.

    M is that of the merged node. The block of the outgoing weights and the thresholds has the eigenvalues
    (d ± √(d² + 4|e|²))/2, where e is the first column of N and d the first entry of M/2.
    """
    argument.assume(ANY_NETWORK)
    # At ζ = ½ the moves (q, −q) and (u, −u) are orthogonal to those that keep the nodes alike. This scaling
    # gives them the lengths of q and u.
    lengths = diag(1, 1 / sqrt(2), sqrt(2))
    H = lengths * WIDE.hessian.xreplace({zeta: Rational(1, 2)}) * lengths
    parting = Matrix([[0, qNu], [qNu, uMu / 2]])
    argument.equal("parting is an invariant subspace, with this block", H, diag(NARROW.hessian, parting))

    D, size = symbols("d size")
    low, high = ((D + sign * sqrt(D**2 + 4 * size)) / 2 for sign in (-1, 1))
    argument.note("[[0, e], [eᵀ, d]] takes the vector (e, λ) to (λe, |e|² + dλ), however long e is.")
    images = [size + D * low, size + D * high]
    argument.equal("so both roots are eigenvalues, with size = |e|²", images, [low**2, high**2], [size > 0])
    argument.prove("and they differ in sign", (low < 0) & (high > 0), given=[size > 0])

    argument.size("symcurv's own block: a 1-2-2 network, with squared error")
    p_1, p_2, v = symbols("p_1 p_2 v")
    block = overlap_block(sc.MLP([1, 2, 2], phi, bias=False), [p_1, p_1, p_2, p_2, v, v])
    S, apart = block.residual_curvature, block.transformed[3:, 3:]
    argument.equal("TᵀHT is block diagonal", block.transformed[:3, 3:], 0)
    pair = lam**2 - S[4, 4] * lam - S[0, 4] ** 2 - S[1, 4] ** 2
    argument.equal("the lower block has those two, and 0", (lam * eye(3) - apart).det(), lam * pair)


if __name__ == "__main__":
    theorem_1_general.main()
    theorem_2_general.main()
