"""The smallest positive root of the derivative of Eq. 11's cubic is that cubic's local minimiser."""

from sympy import Eq, Ne, symbols

import symcurv as sc
from symcurv.prover.theorems import SECOND_ORDER_TEST

g, h, c, eta, other = symbols("g h c eta other")  # g, h and c are ψ'(0), ψ''(0) and ψ'''(0)


@sc.claim("cubic-step", source="Satoh & Nakano 2012, Eq. 11", uses=[SECOND_ORDER_TEST])
def cubic_step(argument: sc.Argument) -> None:
    argument.assume("The direction points downhill, ψ'(0) < 0, and the two roots are distinct.")
    cubic = g * eta + h * eta**2 / 2 + c * eta**3 / 6
    slope, curvature = cubic.diff(eta), cubic.diff(eta, 2)
    chosen = [Eq(slope, 0), Eq(slope.subs(eta, other), 0), eta > 0, (other <= 0) | (other >= eta)]
    argument.prove("the curvature is positive", curvature > 0, given=[*chosen, g < 0, Ne(other, eta)])
    argument.prove(
        "also at a parabola's one root", curvature > 0, given=[Eq(c, 0), Eq(slope, 0), eta > 0, g < 0]
    )

    argument.note("Both are needed, so whoever implements the rule must give each eigenvector its sign.")
    uphill = slope.subs({g: 2, h: -3, c: 2})
    argument.equal("uphill it can pick a maximiser, here η = 1", uphill, (eta - 1) * (eta - 2))
    argument.equal("at a double root it only falls", slope.subs({g: -1, h: 2, c: -2}), -((eta - 1) ** 2))


if __name__ == "__main__":
    cubic_step.main()
