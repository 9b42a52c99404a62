"""Weight decay undoes Theorems 1 and 2: overlapping nodes with e ≠ 0 can be a strict minimum.

With a decay μ > 0, they are stationary only if their outgoing weights are equal, so ζ is not free. The block
of theorem-2-general then gains μI.
"""

from sympy import Eq, Matrix, Rational, diag, eye, sqrt, symbols

import symcurv as sc
from symcurv.proofs.split_congruence import WIDE, qNu, uMu, zeta
from symcurv.theory import EXACT, Derivatives, any_loss, datum, mixed_block, phi

mu, p_j, p_k, v_j, v_k, p, v, q, u, gamma = symbols("mu p_j p_k v_j v_k p v q u gamma")
PENALTY = mu * (p_j**2 + p_k**2 + v_j**2 + v_k**2) / 2


@sc.claim("overlap-decay", source="Mizutani & Dreyfus 2010, Sec. 2.2 and 2.3", ours=True)
def overlap_decay(argument: sc.Argument) -> None:
    argument.assume("Any layer and any smooth loss. The two nodes have the same decay.")
    # p_j and p_k are the weights to any one node above, whose net input is all that they change.
    net = datum("rest") + (p_j + p_k) * phi(datum("zv"))
    first, second = Derivatives(net, [p_j, p_k], cost=any_loss).gradient
    argument.equal("the data pull on both alike", first, second)
    stationary = [Eq(gamma + PENALTY.diff(weight), 0) for weight in (p_j, p_k)]
    argument.prove("so they are equal where E is stationary", Eq(p_j, p_k), given=[*stationary, mu > 0])

    parted = {p_j: p + q / sqrt(2), p_k: p - q / sqrt(2), v_j: v + u / sqrt(2), v_k: v - u / sqrt(2)}
    shift = Matrix([PENALTY.xreplace(parted)]).jacobian([q, u]).jacobian([q, u])
    lengths = diag(1 / sqrt(2), sqrt(2))
    block = lengths * WIDE.hessian[1:, 1:].xreplace({zeta: Rational(1, 2)}) * lengths + shift
    argument.equal("parting has this block", block, Matrix([[0, qNu], [qNu, uMu / 2]]) + mu * eye(2))

    network, theta = sc.MLP([1, 2, 1], "u - (u - 1)^2", bias=False), [1, 1, 1, 1]
    problem = sc.Problem(network, [1], [3], weight_decay=1)
    argument.equal("two like nodes have e = −1", mixed_block(problem, theta, arithmetic=EXACT).item(), -1)
    argument.certify("yet they are a strict minimum", problem, theta, "strict_minimum")


if __name__ == "__main__":
    overlap_decay.main()
