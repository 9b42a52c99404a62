"""The Conjecture is true of sigmoid networks on distinct inputs.

The first layer may send distinct inputs to one point, where no new node can part them. But an arbitrarily
small tilt of one first-layer node does, and a steep enough new node then gains an amount that does not shrink
with the tilt. So the new weights can be large: nothing is shown about a path from θ* to them.
"""

from sympy import Abs, Eq, Lambda, Ne, Rational, binomial, eye, symbols, tanh

import symcurv as sc
from symcurv.proofs._shared import colliding_minimum
from symcurv.prover.theorems import CONTINUITY, HYPERPLANES, TAYLOR
from symcurv.theory import EXACT, Derivatives, datum, r, smooth, splitting_matrix, total

SOURCE, USES = "Mizutani & Dreyfus 2010, Sec. 2.3, Conjecture", [HYPERPLANES, TAYLOR, CONTINUITY]
s, s_next, a, a_next, tilt, u, K, q, G, G_next, miss = symbols("s s_next a a_next epsilon u K q G G_next r")
phi = sc.logistic


def steep_node_lowers_the_error(argument: sc.Argument) -> None:
    argument.equal("a tanh network is a logistic one with other weights", tanh(u), 2 * phi(2 * u) - 1)
    argument.note(
        "Let s be the net input of one first-layer node. Choose a direction on which the inputs have "
        "distinct coordinates a, and sort the data by s, then by a."
    )
    in_order = (tilt * Abs(a_next - a) < s_next - s) | (Eq(s, s_next) & (a < a_next))
    parted = s + tilt * a < s_next + tilt * a_next
    argument.prove("every small tilt ε of the node parts them, in that order", parted, [tilt > 0, in_order])
    argument.prove("and so do its outputs z", phi(s) < phi(s_next), given=[s < s_next])

    steep = (1 - phi(K * u) < 1 / (K * u)) & (phi(-K * u) < 1 / (K * u))  # at a distance u either side of τ
    argument.prove("a new node φ(K(z − τ)) tends to a step as K grows", steep, given=[K > 0, u > 0])
    argument.note("With τ before datum k, the step h is 1 from datum k on, and 0 before it, whatever ε is.")

    psi, net, h = smooth("psi"), datum("net"), datum("h")  # ψ is the output node's function
    (slope,) = Derivatives(psi(net + q * h), [q], at={q: 0}).gradient
    argument.equal("with weight q, the step gives E the slope G_k", slope, total(r * smooth("psi'")(net) * h))
    for name, output in {"linear": u, "logistic": phi(u), "tanh": tanh(u)}.items():
        tails = [Eq(G - G_next, miss * output.diff(u)), Ne(miss, 0)]  # G_k − G_(k+1) is datum k's term
        argument.prove(f"{name} output: G_k or G_(k+1) is not 0", Ne(G, 0) | Ne(G_next, 0), tails)
    argument.note(
        "E > 0 gives some r_k ≠ 0, so some step and q lower E. E is continuous in the old weights and in "
        "the new node's outputs, so it is still lower for a small ε and then a large K."
    )


@sc.claim("conjecture-distinct", source=SOURCE, uses=USES, ours=True)
def conjecture_distinct(argument: sc.Argument) -> None:
    """On distinct inputs, wherever a sigmoid J-I-H-1 network has E > 0, some J-I-(H + 1)-1 one has less."""
    argument.assume("The hidden nodes are logistic or tanh, with thresholds as in Eq. 1.")
    argument.assume("The output node is linear, logistic or tanh. The point need not be stationary.")
    steep_node_lowers_the_error(argument)

    argument.note("An instance, at a strict minimum where splitting a node gains nothing to second order:")
    problem, theta = colliding_minimum()
    argument.certify("θ is a strict minimum", problem, theta, "strict_minimum")
    argument.equal("E = 0.1", problem.exact().loss(theta), Rational(1, 10))
    argument.equal("the splitting matrix is zero", splitting_matrix(problem, theta, arithmetic=EXACT), 0)
    epsilon, steepness = Rational(1, 10**4), 10**7
    node = [-steepness * phi(5 * epsilon / 2), steepness]
    wider = [0, 1, Rational(1, 40), -1, 3, *node, 0, 1, epsilon]
    wide = problem.with_model(sc.MLP([2, 1, 2, 1], activation="logistic"))
    argument.digits("with a tilt and a steep node, E is", wide.balls().loss(wider), "0.09875")

    argument.note("Sigmoids are needed. With φ = z + z³, a 1-1-H-1 network is a polynomial of degree 9:")
    network, theta = sc.MLP([1, 1, 1, 1], activation=Lambda(u, u + u**3)), [0, 1, -1, 1, 0, 1]
    x = [Rational(n - 5, 5) for n in range(11)]
    tenth_difference = [(-1) ** n * binomial(10, n) for n in range(11)]
    outputs = sc.Problem(network, x, [0] * 11).exact().residuals(theta)
    E = sc.Problem(network, x, [f - r_d for f, r_d in zip(outputs, tenth_difference, strict=True)]).exact()
    argument.equal("on 11 distinct inputs, ∇E = 0", E.gradient(theta), 0)
    argument.prove("∇²E is definite", sc.positive_semidefinite(E.hessian(theta) - eye(6) / 10**6))
    moments = [E.residuals(theta).dot([x_d**n for x_d in x]) for n in range(10)]
    argument.equal("r ≠ 0 is orthogonal to all such polynomials, so no width does better", moments, 0)


if __name__ == "__main__":
    conjecture_distinct.main()
