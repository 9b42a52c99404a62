"""With several outgoing weights, a stationary point can have N ≠ 0. Its split is then a saddle for every ζ.

Stationarity asks only that Nᵀp = 0. With one hidden layer, linear outputs and squared error, N ≠ 0 for almost
all the targets that make a given point stationary.
"""

from sympy import Eq, Matrix, Ne, symbols

import symcurv as sc
from symcurv.proofs._shared import ANY_NETWORK
from symcurv.proofs.split_congruence import WIDE, qNu
from symcurv.prover.theorems import SECOND_ORDER_TEST
from symcurv.theory import EXACT, Derivatives, any_loss, d, datum, phi, smooth, split, splitting_matrix, total

p, e, s, p_1, p_2, o_1, o_2, v, w = symbols("p e s p_1 p_2 o_1 o_2 v w")


@sc.claim(
    "mixed-block-saddle", source="Mizutani & Dreyfus 2010, Sec. 2.3", uses=[SECOND_ORDER_TEST], ours=True
)
def mixed_block_saddle(argument: sc.Argument) -> None:
    argument.assume(ANY_NETWORK)
    zv, zu = datum("zv"), datum("zu")
    slope = Derivatives(
        phi(zv + s * zu), [s], {s: 0}, any_loss
    ).gradient  # the net inputs above are rest + φp
    pNu = total(smooth("L", 1)(phi(zv), d) * smooth("phi'")(zv) * zu)
    argument.equal("the slope of E along incoming weights u is pᵀNu", slope, [pNu])
    argument.prove("so N = 0 with one outgoing weight p ≠ 0", Eq(e, 0), given=[Eq(p * e, 0), Ne(p, 0)])
    argument.equal("the split's gradient has nothing new", WIDE.gradient[1:], 0)
    argument.equal(
        "and a minor of its Hessian is −(qᵀNu)², for every ζ", WIDE.hessian[1:, 1:].det(), -(qNu**2)
    )

    argument.assume(
        "For almost all targets: the node's p is not zero, and for some input z, the column φ'z over the "
        "data is no combination of 1, the nodes' outputs and the other nodes' such columns."
    )
    # Two of the outputs, the node, and any other node or threshold. The other outputs have no residuals.
    z, rho, h, other = datum("z"), datum("rho"), phi(zv + v * datum("z")), smooth("other")(w, d)
    f = [datum("rest1") + p_1 * h + o_1 * other, datum("rest2") + p_2 * h + o_2 * other]
    E, residuals = (
        Derivatives(f, [p_1, p_2, v, o_1, o_2, w]),
        {datum("r1"): p_2 * rho, datum("r2"): -p_1 * rho},
    )
    q, own = Matrix([p_2, -p_1]), total(rho * smooth("phi'")(zv + v * z) * z)
    gradient = [
        *q * total(rho * h),
        0,
        *q * total(rho * other),
        q.dot([o_1, o_2]) * total(rho * other.diff(w)),
    ]
    argument.equal("with residuals ρq, where q ⊥ p, the gradient", E.gradient.xreplace(residuals), gradient)
    argument.equal("and a column of N", E.residual_curvature[:2, 2].xreplace(residuals), q * own)
    argument.note(
        "Take ρ orthogonal to those other columns and not to φ'z: then ∇E = 0 and N ≠ 0. Both are linear in "
        "the residuals, so N = 0 only on a proper subspace of those with ∇E = 0."
    )

    # Example 1's first data set for both outputs, tilted in opposite ways.
    targets = [(0, 2), (3, 3), (2, 2), (3, 3), (2, 0)]
    problem, theta = sc.Problem(sc.MLP([1, 1, 2], "exp", bias=False), range(-2, 3), targets), [2, 2, 0]
    argument.equal("an example with two outputs is stationary", problem.exact().gradient(theta), 0)
    argument.inertia("and a strict minimum", problem.exact().hessian(theta), 3, 0, 0)
    argument.equal("with M > 0", splitting_matrix(problem, theta, arithmetic=EXACT).item(), 24)
    wide = split(problem, theta, arithmetic=EXACT)
    argument.inertia("yet its split at ζ = ½ is a saddle", wide.problem.exact().hessian(wide.theta), 4, 1, 1)


if __name__ == "__main__":
    mixed_block_saddle.main()
