"""At a strict local minimum the Hessian is positive definite."""

from sympy import Abs, Matrix, Ne, Rational, hessian, log, symbols

import symcurv as sc
from symcurv.prover.theorems import TAYLOR

SOURCE = "Satoh & Nakano 2012, Sec. II-A"
a, curvature, remainder, M, t, w0, w1, g = symbols("a curvature remainder M t w0 w1 g")
TARGETS, W1 = [-642728, 1282932, 523974, 557303, 2091767], 123008  # solved for, so that E is quartic


@sc.claim("strict-minimum-definite", source=SOURCE, uses=[TAYLOR], outcome="refuted")
def strict_minimum_definite(argument: sc.Argument) -> None:
    with argument.counterexample(
        "f = a²x on (1, 1), (2, 1), (3, −1) has a strict minimum at a = 0, with E'' = 0."
    ):
        E = sc.Problem(sc.Model("a^2*x", inputs=["x"]), [1, 2, 3], [1, 1, -1]).exact()
        argument.prove("a = 0 is a strict minimum", E.loss([a]) > E.loss([0]), given=[Ne(a, 0)])
        argument.equal("its Hessian is zero", E.hessian([0])[0, 0], 0)

    with argument.counterexample(
        f"So has the paper's own product unit w0 + w1 x^w11 at (0, {W1}, 1), with a singular Hessian, on "
        f"x = 1, 2, 4, 8, 16 with the targets {', '.join(map(str, TARGETS))}."
    ):
        E = sc.Problem(sc.ProductUnits(inputs=1, units=1), [1, 2, 4, 8, 16], TARGETS).exact()
        error, linear = E.loss([w0, w1, log(g) / log(2)]).expand(), Matrix([w0, w1])  # g = 2^w11
        H, slopes = hessian(error, linear), Matrix([error]).jacobian(linear).T
        near = [Abs(g - 2) < Rational(1, 10)]
        argument.prove("E is a definite quadratic in w0 and w1", (H.det() > 0) & (H[1, 1] > 0), given=near)
        best = -H.adjugate() * slopes.subs({w0: 0, w1: 0}) / H.det()
        argument.equal("least at (0, w1) when w11 = 1", best.subs(g, 2), [0, W1])
        least = error.xreplace({w0: best[0], w1: best[1]})
        argument.prove("and higher at any w11 nearby", least > E.loss([0, W1, 1]), given=[*near, Ne(g, 2)])
        argument.equal("yet the Hessian is singular", E.hessian([0, W1, 1]).det(), 0)

    with argument.correction("At a local minimum, strict or not, the Hessian is positive semidefinite."):
        argument.note(
            "A minimum is stationary, so a step t changes E by curvature·t²/2 and at most M t³ more."
        )
        change, short = curvature * t**2 / 2 + remainder, [t > 0, 2 * M * t < -curvature]
        given = [curvature < 0, remainder <= M * t**3, *short]
        argument.prove("with negative curvature, every short step would lower E", change < 0, given=given)


if __name__ == "__main__":
    strict_minimum_definite.main()
