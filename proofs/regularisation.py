"""Adding μθᵀθ to E turns the Hessian into ∇²E + μI, and so negative curvature is lost."""

from sympy import Equivalent, Function, Matrix, diag, eye, hessian, symbols

import symcurv as sc
from symcurv.prover.theorems import SPECTRAL_THEOREM
from symcurv.theory import examples

mu, lowest, other = symbols("mu lambda_min lambda")


@sc.claim(
    "regularisation",
    source="Mizutani & Dreyfus 2010, Sec. 2.3, at its end",
    uses=[SPECTRAL_THEOREM],
    outcome="refuted",
)
def regularisation(argument: sc.Argument) -> None:
    with argument.counterexample("Example 1, set 2, at θ = (1, 1, 0, 0) stays indefinite with μ = 1."):
        problem = examples.example_1(2, units=2)
        theta = Matrix(symbols(problem.parameters))
        E, point = problem.exact().loss(list(theta)), dict(zip(theta, [1, 1, 0, 0], strict=True))
        before, after = (hessian(F, theta).xreplace(point) for F in (E, E + mu * theta.dot(theta)))
        argument.differ("the shift is not μI", after, before + mu * eye(4), at={mu: 1})
        argument.refute("negative curvature is not lost", sc.positive_semidefinite(after), at={mu: 1})

    with argument.correction("The shift is 2μI, and negative curvature is lost only if 2μ ≥ −λmin."):
        argument.note("An entry involves at most two weights, so two arbitrary weights cover every n.")
        theta = Matrix(symbols("theta_1 theta_2"))
        E = Function("E")(*theta)
        argument.equal(
            "the shift", hessian(E + mu * theta.dot(theta), theta), hessian(E, theta) + 2 * mu * eye(2)
        )

        shifted = diag(lowest, other) + 2 * mu * eye(2)  # in ∇²E's eigenvectors: the lowest, and any other
        lost = Equivalent(sc.positive_semidefinite(shifted), 2 * mu >= -lowest)
        argument.prove("when the sum is semidefinite", lost, given=[lowest <= other])


if __name__ == "__main__":
    regularisation.main()
