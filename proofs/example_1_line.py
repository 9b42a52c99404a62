"""Example 1's line has non-strict minima (set 1: 0 < ζ < 1; set 2: ζ < 0 or ζ > 1), and otherwise saddles."""

from sympy import And, Rational, symbols

import symcurv as sc
from symcurv.prover.curves import change_along
from symcurv.prover.theorems import MORSE_BOTT, SECOND_ORDER_TEST, SYLVESTER_CRITERION, TAYLOR
from symcurv.theory import examples

t, zeta, lam = symbols("t zeta lambda")
line = [2 * zeta, 2 * (1 - zeta), 0, 0]
inside, outside = zeta * (1 - zeta) > 0, zeta * (1 - zeta) < 0


@sc.claim(
    "example-1-line",
    source="Mizutani & Dreyfus 2010, Example 1",
    uses=[MORSE_BOTT, SYLVESTER_CRITERION, SECOND_ORDER_TEST, TAYLOR],
    ours=True,
)
def example_1_line(argument: sc.Argument) -> None:
    cases = {1: (inside, outside, "nonstrict_minimum", -3), 2: (outside, inside, "saddle", 3)}
    for data_set, (minima, saddles, middle, cubic) in cases.items():
        problem, name = examples.example_1(data_set, units=2), f"set {data_set}"
        H = problem.exact().hessian(line)
        argument.equal(f"{name}: every point is stationary", problem.exact().gradient(line), 0)
        across = And(*(H[1:k, 1:k].det() > 0 for k in (2, 3, 4)))
        argument.prove(f"{name}: minima, as ∇²E is definite across the line", across, given=[minima])
        argument.prove(f"{name}: saddles", sc.indefinite(H), given=[saddles])
        argument.certify(f"{name}: ζ = ½", problem, [1, 1, 0, 0], middle)

        argument.prove(f"{name}: semidefinite at ζ = 1", sc.positive_semidefinite(H.subs(zeta, 1)))
        argument.equal(f"{name}: yet a saddle", change_along(problem, [2 + t, -t, 0, t], t, 3), cubic * t**3)
        argument.equal(f"{name}: and at ζ = 0", change_along(problem, [-t, 2 + t, t, 0], t, 3), cubic * t**3)

    H = examples.example_1(1, units=2).exact().hessian(line).subs(zeta, Rational(1, 2))
    spectrum = lam * (lam - 6) * (lam - 10) * (lam - 26)
    argument.equal("set 1, ζ = ½: eigenvalues 0, 6, 10, 26", H.charpoly(lam).as_expr(), spectrum)


if __name__ == "__main__":
    example_1_line.main()
