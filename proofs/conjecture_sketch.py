"""At a minimum with a definite Hessian, a duplicate node with p_k = 0 makes the Hessian indefinite."""

from sympy import Eq, Function, eye, symbols, zeros

import symcurv as sc
from symcurv.proofs._shared import LINEAR_OUTPUT, colliding_minimum
from symcurv.prover.theorems import SYLVESTER_INERTIA
from symcurv.theory import EXACT, Derivatives, d, r, split, total

SOURCE, USES = "Mizutani & Dreyfus 2010, Sec. 2.3, Sketch of Proof", [SYLVESTER_INERTIA]
p, p_k, u, e = symbols("p p_k u e")
v, v_k = symbols("v_1:3"), symbols("v_k1:3")


@sc.claim("conjecture-sketch", source=SOURCE, uses=USES, outcome="refuted")
def conjecture_sketch(argument: sc.Argument) -> None:
    argument.assume(LINEAR_OUTPUT)
    with argument.counterexample(
        "The paper calls its sketch incomplete, but this step fails at every such minimum. One instance is a "
        "logistic 2-1-1-1 network on nine distinct inputs, with E = 0.1."
    ):
        problem, theta = colliding_minimum()
        minimum = argument.certify("θ is a strict minimum", problem, theta, "strict_minimum")
        argument.inertia("its Hessian is positive definite", minimum.hessian, positive=7)
        wide = split(problem, theta, zeta=1, arithmetic=EXACT)
        S = wide.problem.exact().residual_curvature(wide.theta)
        argument.equal("with the duplicate S = O, so the Hessian is the semidefinite JᵀJ", S, 0)

    with argument.correction("There e = 0, and the new Hessian is positive semidefinite with nullity I + 2."):
        argument.note("One direction moves v_j and v_k within a plane, and the other weights along a line u.")
        node, rest = Function("h"), Function("rest")
        f = rest(d, u) + p * node(d, *v, u)
        old = Derivatives(f, [p, *v, u])
        duplicate = {p_k: 0, v_k[0]: v[0], v_k[1]: v[1]}
        new = Derivatives(f + p_k * node(d, *v_k, u), [p, *v, u, p_k, *v_k], at=duplicate)

        es = [total(r * node(d, *v, u).diff(weight)) for weight in v]
        argument.equal("∂E/∂v = p e", old.gradient[1:3], [p * each for each in es])
        argument.equal("with p = 0, v would have no curvature", old.hessian[1, 1].subs(p, 0), 0)
        argument.prove("so p ≠ 0, and e = 0", Eq(e, 0), given=[Eq(p * e, 0), p**2 > 0])

        merge = eye(4).row_join(zeros(4, 3))
        merge[0, 4] = 1  # adds p_k to p, and forgets v_k
        before, after = (each.hessian.xreplace(dict.fromkeys(es, 0)) for each in (old, new))
        argument.equal("the new Hessian is Mᵀ ∇²E M", after, merge.T * before * merge)
        argument.note("M has full row rank and I + 2 more columns than rows, which is then the nullity.")


if __name__ == "__main__":
    conjecture_sketch.main()
