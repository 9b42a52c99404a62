"""At a minimum with a definite Hessian and E > 0, one more node in the second hidden layer can lower E."""

from sympy import Matrix, Ne, Or, Rational, symbols

import symcurv as sc
from symcurv.proofs.conjecture_distinct import SOURCE, USES, steep_node_lowers_the_error
from symcurv.theory import Derivatives, datum, phi, r, total

p, t, zeta, q, a, b, c = symbols("p t zeta q a b c")


@sc.claim("conjecture", source=SOURCE, uses=USES, outcome="amended")
def conjecture(argument: sc.Argument) -> None:
    with argument.counterexample(
        "It fails if inputs repeat, as the paper's own never do. Take a logistic 1-1-1-1 network with a "
        "linear output at θ = (0, 1, −1, 3, 0, 1), and x = −2..3 each twice, with targets f(x) ± 1. This is "
        "a strict minimum with E = 6, and no width does better."
    ):
        net, theta, x = sc.MLP([1, 1, 1, 1], activation="logistic"), [0, 1, -1, 3, 0, 1], [*range(-2, 4)]
        f = sc.Problem(net, x, [0] * 6).exact().residuals(theta)
        targets = [output + noise for noise in (1, -1) for output in f]
        problem = sc.Problem(net, x + x, targets)
        minimum = argument.certify("θ is a strict minimum", problem, theta, "strict_minimum")
        argument.eigenvalues("its Hessian is positive definite", minimum.hessian, ["1.25513827445e-7"])
        argument.equal("E = 6", problem.exact().loss(theta), 6)

        g = symbols("g:6")  # the outputs of any other network
        E = sum((output - target) ** 2 for output, target in zip(g + g, targets, strict=True)) / 2
        argument.equal("any function has E = 6 + Σ(g − f)²", E, 6 + (Matrix(g) - f).dot(Matrix(g) - f))

    with argument.correction(
        "It holds when the inputs are distinct and the nodes are logistic or tanh, though the new weights "
        "may be large: see conjecture-distinct."
    ):
        steep_node_lowers_the_error(argument)

    with argument.correction(
        "For any φ and any data, with a linear output, it holds when some node's splitting matrix "
        "M = p Σ r φ'' z zᵀ is not zero. Splitting that node then gives a direction of negative curvature."
    ):
        # The node's two copies share p, and their incoming weights move apart along u.
        net_input, zu = datum("zv"), datum("zu")
        copies = zeta * phi(net_input + (1 - zeta) * t * zu) + (1 - zeta) * phi(net_input - zeta * t * zu)
        E = Derivatives(datum("rest") + p * copies, [t], at={t: 0})
        uMu = p * total(r * phi(t).diff(t, 2).subs(t, net_input) * zu**2)
        argument.equal("the split keeps the output", copies.subs(t, 0), phi(net_input))
        argument.equal(
            "E' = 0 and E'' = ζ(1 − ζ) uᵀMu", [*E.gradient, *E.hessian], [0, zeta * (1 - zeta) * uMu]
        )

        M = Matrix([[a, b], [b, c]])  # the rows and columns that hold a non-zero entry
        some_u = Or(*(Ne(u.dot(M * u), 0) for u in map(Matrix, ([1, 0], [0, 1], [1, 1]))))
        argument.prove("some u has q = uᵀMu ≠ 0", some_u, given=[Ne(a**2 + b**2 + c**2, 0)])
        downward = Or(*(z * (1 - z) * q < 0 for z in (Rational(1, 2), 2)))
        argument.prove("then ζ = ½ or ζ = 2 makes E'' < 0", downward, given=[Ne(q, 0)])


if __name__ == "__main__":
    conjecture.main()
