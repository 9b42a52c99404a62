"""Theorem 5: at a stationary overlap with p ≠ 0, D ≠ 0 and C > 0, some ζ makes the Hessian indefinite."""

from sympy import Gt, Matrix, Ne, Rational, diag, symbols

import symcurv as sc
from symcurv.proofs._shared import LINEAR_OUTPUT
from symcurv.prover.theorems import CAUCHY_INTERLACING, SYLVESTER_INERTIA
from symcurv.theory import Derivatives, datum, overlap_block

a, B, C, D, e, gamma, p, p0, zeta = symbols("a B C D e gamma p p0 zeta")


@sc.claim(
    "theorem-5", source="Mizutani & Dreyfus 2010, Sec. 2.3", uses=[SYLVESTER_INERTIA, CAUCHY_INTERLACING]
)
def theorem_5(argument: sc.Argument) -> None:
    argument.assume(LINEAR_OUTPUT)
    argument.assume("a > 0, for the block H. The whole Hessian needs only the threshold p0 of Eq. 1.")
    block = overlap_block(outgoing=(2 * zeta * p, 2 * (1 - zeta) * p))
    H = block.hessian.subs(e, 0)
    argument.equal("g = 0 for every ζ", block.gradient.subs({e: 0, gamma: 0}), 0)
    argument.note("The rest of ∇E stays zero too: see singular-gamma.")
    printed = [2 * zeta * p * (2 * zeta * p * C + D), 2 * (1 - zeta) * p * (2 * (1 - zeta) * p * C + D)]
    argument.equal("H(3, 3) and H(4, 4)", [H[2, 2], H[3, 3]], printed)

    # The moves: p_j alone; both nodes together; the nodes apart; weight from one node to the other.
    W = Matrix([[1, 0, 0, 0], [0, 0, 1, 1], [0, 0, 1 - zeta, -zeta], [1, -1, 0, 0]]).T
    merged = Matrix([[a, 2 * p * B], [2 * p * B, 2 * p * (2 * p * C + D)]])
    apart = 2 * p * D * zeta * (1 - zeta)
    argument.equal("W is regular for every ζ", W.det() ** 2, 1)
    argument.equal("H is congruent to a block-diagonal matrix", W.T * H * W, diag(merged, apart, 0))

    either = (apart.subs(zeta, Rational(1, 2)) < 0) | (apart.subs(zeta, 2) < 0)
    argument.prove("ζ = ½ or ζ = 2 gives negative curvature", either, given=[Ne(p, 0), Ne(D, 0)])
    argument.prove("then H is indefinite if a > 0", sc.indefinite(diag(a, apart)), given=[apart < 0, a > 0])
    upward = Derivatives(p0 + datum("rest"), [p0]).hessian[0, 0]
    argument.prove("and ∇²E in any case, as E curves up along p0", Gt(upward, 0, evaluate=False))

    flat = (W.T * H * W).subs({a: 0, B: 0, D: -2 * p * C})
    one_entry = diag(0, 0, apart.subs(D, -2 * p * C), 0)
    argument.equal("H alone needs a > 0: with a = B = 0 and D = −2pC, no ζ will do", flat, one_entry)


if __name__ == "__main__":
    theorem_5.main()
