"""Splitting a node adds the block [[0, N], [Nᵀ, ζ(1 − ζ)M]] to the Hessian, in any layer and for any loss.

The node has incoming weights v, input z and a vector p of outgoing weights. With δ the slope of a datum's
loss in the net inputs above, M = Σ (p·δ) φ'' z zᵀ is the splitting matrix and N = Σ φ' δ zᵀ the mixed block.
"""

from sympy import Dummy, Expr, Matrix, diag, symbols, zeros

import symcurv as sc
from symcurv.proofs._shared import ANY_NETWORK
from symcurv.prover.theorems import SYLVESTER_INERTIA
from symcurv.theory import (
    Derivatives,
    any_loss,
    d,
    mixed_block,
    output,
    phi,
    smooth,
    split,
    splitting_matrix,
    total,
)

w, x, y, zeta = symbols("w x y zeta")

# w moves the narrow network's weights along any line, so it may change z, v, p and all else. Along it, the
# copies have outgoing weights ζp + xq and (1 − ζ)p − xq, and incoming ones v + (1 − ζ)yu and v − ζyu.
zv, zu = smooth("zv")(w, d), smooth("zu")(w, d)
first, second = phi(zv + (1 - zeta) * y * zu), phi(zv - zeta * y * zu)
# The net inputs above are then rest + αp + βq. Whatever follows, a datum's loss is a function of α, β and w.
alpha, beta = second + zeta * (first - second), x * (first - second)
WIDE = Derivatives([alpha, beta, w], [w, x, y], {x: 0, y: 0}, any_loss)
NARROW = Derivatives([phi(zv), 0, w], [w], cost=any_loss)

p_delta, q_delta = (smooth("L", k)(phi(zv), 0, w, d) for k in (1, 2))  # its slopes in α and β
qNu, uMu = total(q_delta * smooth("phi'")(zv) * zu), total(p_delta * smooth("phi''")(zv) * zu**2)


@sc.claim("split-congruence", source="Mizutani & Dreyfus 2010, Sec. 2", uses=[SYLVESTER_INERTIA], ours=True)
def split_congruence(argument: sc.Argument) -> None:
    argument.assume(ANY_NETWORK)
    argument.equal("the split keeps E", WIDE.loss, NARROW.loss)
    argument.equal(
        "parting has no slope, so a stationary point stays one", WIDE.gradient, [*NARROW.gradient, 0, 0]
    )
    parting = Matrix([[0, qNu], [qNu, zeta * (1 - zeta) * uMu]])
    argument.equal("the Hessian in w, x and y", WIDE.hessian, diag(NARROW.hessian, parting))
    argument.equal("these moves span all, for every ζ", Matrix([[zeta, 1], [1 - zeta, -1]]).det(), -1)
    argument.note(
        "The line, q and u are arbitrary. So ∇²E is congruent to the narrow Hessian and that block."
    )

    argument.size("symcurv's own M and N: the first layer of a 1-1-2-1 network, with squared error")
    network = sc.MLP([1, 1, 2, 1], phi, bias=[True, False, False])
    M, N = (Matrix(block(network, layer=1)) for block in (splitting_matrix, mixed_block))
    wide = split(network, layer=1)
    moves, parted = parted_weights(dict(zip(wide.network.parameters, wide.theta, strict=True)))
    E = Derivatives(output(wide.network, parted), moves, dict.fromkeys(moves, 0))
    block = Matrix.vstack(zeros(2).row_join(N), N.T.row_join(zeta * (1 - zeta) * M))
    argument.equal("they make up the block", E.hessian, block)


def parted_weights(theta: dict[str, Expr]) -> tuple[list[Expr], list[Expr]]:
    q, u = [Dummy(), Dummy()], [Dummy(), Dummy()]
    for k in (0, 1):
        theta[f"v1_{k + 1}"] += q[k]
        theta[f"v2_{k + 1}"] -= q[k]
        theta[f"w{k}_1"] += (1 - zeta) * u[k]
        theta[f"w{k}_2"] -= zeta * u[k]
    return q + u, list(theta.values())


if __name__ == "__main__":
    split_congruence.main()
