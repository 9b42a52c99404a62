"""Theorem 5 in any layer and for any loss: where N = 0 and M ≠ 0, ζ = ½ or ζ = 2 gives negative curvature.

One of them makes the Hessian indefinite, unless that of the narrow network is zero.
"""

from sympy import Matrix, Ne, Or, Rational, symbols

import symcurv as sc
from symcurv.proofs._shared import ANY_NETWORK
from symcurv.proofs.split_congruence import NARROW, WIDE, qNu, uMu, zeta
from symcurv.prover.theorems import SYLVESTER_INERTIA
from symcurv.theory import EXACT, mixed_block, split, splitting_matrix

h, D, e = symbols("h D e")
SHARES = (Rational(1, 2), 2)


@sc.claim(
    "theorem-5-general", source="Mizutani & Dreyfus 2010, Sec. 2.3", uses=[SYLVESTER_INERTIA], ours=True
)
def theorem_5_general(argument: sc.Argument) -> None:
    argument.assume(ANY_NETWORK)
    H = Matrix([[h, 0, 0], [0, 0, e], [0, e, zeta * (1 - zeta) * D]])
    letters = {h: NARROW.hessian[0, 0], e: qNu, D: uMu}
    argument.equal(
        "the Hessian of split-congruence, with e = qᵀNu and D = uᵀMu", H.xreplace(letters), WIDE.hessian
    )
    argument.note("A symmetric matrix that is not zero has a direction in which its form is not zero.")

    downward = Or(*(H[2, 2].subs(zeta, share) < 0 for share in SHARES))
    argument.prove("ζ = ½ or ζ = 2 gives negative curvature", downward, given=[Ne(D, 0)])
    either = Or(*(sc.indefinite(H[::2, ::2].subs(zeta, share)) for share in SHARES))
    argument.prove("and one of them an indefinite Hessian, if h ≠ 0", either, given=[Ne(D, 0), Ne(h, 0)])
    semidefinite = sc.positive_semidefinite(H.subs(e, 0))
    argument.prove("with N = 0, any other sign leaves it semidefinite", semidefinite, [h >= 0, H[2, 2] >= 0])
    argument.prove("with N ≠ 0, no choice of ζ is needed", sc.indefinite(H[1:, 1:]), given=[Ne(e, 0)])

    problem, theta = sc.Problem(sc.MLP([1, 1, 1], "u + u^2", bias=False), [-1, 1], ["1/2", "1/2"]), [1, 0]
    blocks = [block(problem, theta, arithmetic=EXACT).item() for block in (mixed_block, splitting_matrix)]
    argument.equal("h ≠ 0 is needed: φ = u + u² at p = 1, v = 0 can have N = 0 and M = −2", blocks, [0, -2])
    wide = split(problem, theta, zeta=zeta, arithmetic=EXACT)
    E, parting = wide.problem.exact(), Matrix([0, 0, 1, -1])
    argument.equal("and be stationary for every ζ", E.gradient(wide.theta), 0)
    one_sign = -2 * zeta * (1 - zeta) * parting * parting.T
    argument.equal("with a Hessian of rank one at most", E.hessian(wide.theta), one_sign)


if __name__ == "__main__":
    theorem_5_general.main()
