"""Eq. 7 and 9: the 4×4 block for (p_j, p_k, v_0j, v_0k), which P moves to the Hessian's upper left."""

from sympy import Matrix, eye, symbols

import symcurv as sc
from symcurv.proofs._shared import LINEAR_OUTPUT
from symcurv.theory import EXACT, Derivatives, datum, overlap_block, phi, r, total

p_j, p_k, v_0j, v_0k = weights = symbols("p_j p_k v_0j v_0k")


@sc.claim("block-one-datum", source="Mizutani & Dreyfus 2010, Eq. 7 and 9")
def block_one_datum(argument: sc.Argument) -> None:
    argument.assume(LINEAR_OUTPUT)
    # s_j, s_k and rest collect what the four weights do not move, in a network of any size.
    h_j, h_k = phi(v_0j + datum("s_j")), phi(v_0k + datum("s_k"))
    E = Derivatives(datum("rest") + p_j * h_j + p_k * h_k, weights)

    dj, dk, ddj, ddk = h_j.diff(v_0j), h_k.diff(v_0k), h_j.diff(v_0j, 2), h_k.diff(v_0k, 2)
    u = Matrix([h_j, h_k, dj * p_j, dk * p_k])
    S = r * Matrix([[0, 0, dj, 0], [0, 0, 0, dk], [dj, 0, ddj * p_j, 0], [0, dk, 0, ddk * p_k]])
    argument.equal("Eq. 7", E.row, u)
    argument.equal("Eq. 9, summed over m data; m = 1 is one datum", E.hessian, total(u * u.T + S))

    argument.size("the permutation P: nodes 1 and 3 of a 1-1-3-1 network")
    network = sc.MLP([1, 1, 3, 1], activation=phi)
    theta = Matrix(symbols(network.parameters))
    block = overlap_block(sc.Problem(network, [symbols("x")], [symbols("t")]), list(theta), (1, 3), EXACT)
    P, n = Matrix(block.permutation), len(theta)
    argument.equal("P is orthogonal", P.T * P, eye(n))
    argument.equal("P brings the four weights first", (P.T * theta)[:4], list(symbols("p1 p3 v0_1 v0_3")))
    argument.note("Pᵀ ∇²E P is the Hessian in the weights Pᵀθ, so its upper left is the block of Eq. 9.")


if __name__ == "__main__":
    block_one_datum.main()
