"""Example 2: one logistic node p φ(v x) on four N-shaped data. With g = exp(v), E is rational in p and g."""

from fractions import Fraction

from sympy import Eq, Equivalent, Expr, Ne, Rational, log, symbols

import symcurv as sc
from symcurv.prover.theorems import KRAWCZYK, MEAN_VALUE, MORSE_BOTT, SECOND_ORDER_TEST
from symcurv.theory import examples

SOURCE = "Mizutani & Dreyfus 2010, Example 2"
MINIMUM = ["1.01849117329993516485489062544", "0.357113678438614484967012253251"]
SADDLE = ["0.502466842420631219794310146058", "-1.13727882867302400024744590392"]
p, g, zeta = symbols("p g zeta")


def error_and_best_p() -> tuple[Expr, Expr]:
    """E is quadratic in p, so one Newton step from 0 reaches the best p."""
    E = examples.example_2().exact().loss([p, log(g)])
    return E, -E.diff(p).subs(p, 0) / E.diff(p, 2)


@sc.claim("example-2", source=SOURCE, uses=[KRAWCZYK, SECOND_ORDER_TEST, MEAN_VALUE])
def example_2(argument: sc.Argument) -> None:
    """E has the printed minimum, one saddle, and no other finite stationary point."""
    problem = examples.example_2()
    minimum = argument.certify("the minimum", problem, MINIMUM, "strict_minimum", near=True)
    argument.digits("p and v there", minimum.theta, MINIMUM)
    argument.digits("E there", minimum.loss, "0.411052232727207349087124307029")
    spectrum = ["0.825428113091798616903093750589", "1.48235085601996570153754197838"]
    argument.eigenvalues("its Hessian", minimum.hessian, spectrum)
    saddle = argument.certify("the saddle", problem, SADDLE, "saddle", near=True)
    argument.digits("p and v there", saddle.theta, SADDLE)

    E, best = error_and_best_p()
    argument.prove("∂E/∂p = 0 fixes p for each g", Equivalent(Eq(E.diff(p), 0), Eq(p, best)), given=[g > 0])
    slope = E.diff(g).subs(p, best)
    brackets = ((g > 0.32) & (g < 0.33)) | ((g > 1.42) & (g < 1.44))
    argument.prove("then ∂E/∂g = 0 only in two short intervals", brackets, given=[g > 0, Eq(slope, 0)])
    argument.prove("and at most once in each", Ne(slope.diff(g), 0), given=[brackets])


@sc.claim("example-2-infinity", source=SOURCE)
def example_2_infinity(argument: sc.Argument) -> None:
    """E has an attractor at infinite v: with p at its best, it falls to 3/4 as v → −∞."""
    E, best = error_and_best_p()
    profile, limit = E.subs(p, best), Rational(3, 4)
    argument.prove("the best p is a minimum", E.diff(p, 2) > 0, given=[g > 0])
    argument.prove("E → 3/4 as g → 0", (profile - limit) ** 2 <= 4 * g**2, given=[g > 0])
    argument.prove("E → 3/4 as g → ∞", (profile - limit) ** 2 <= 4 / g**2, given=[g > 0])
    argument.prove("E falls as v → −∞", profile.diff(g) > 0, given=[g > 0, g < 0.3])
    argument.prove("the other end repels: E rises as v → +∞", profile.diff(g) > 0, given=[g > 1.5])


@sc.claim("example-2-line", source=SOURCE, uses=[KRAWCZYK, MORSE_BOTT])
def example_2_line(argument: sc.Argument) -> None:
    """Splitting the minimum's node gives a semidefinite Hessian at ζ = ½, and an indefinite one at −1.5."""
    small, wide = examples.example_2(), examples.example_2(units=2)
    along_p, along_v = small.exact().gradient([p, log(g)])
    gradient = wide.exact().gradient([zeta * p, (1 - zeta) * p, log(g), log(g)])
    shares = [along_p, along_p, zeta * along_v, (1 - zeta) * along_v]
    argument.equal("a stationary point splits into a line of them", gradient, shares, given=[g > 0])

    P, V = argument.certify("the minimum", small, MINIMUM, "strict_minimum", near=True).theta
    middle = wide.balls().hessian([P / 2, P / 2, V, V])
    argument.inertia("ζ = ½: ∇²E is definite across the line", middle[1:, 1:], positive=3)
    half = Fraction(MINIMUM[0]) / 2
    argument.certify(
        "more than the paper says: it is a minimum",
        wide,
        [half, half, MINIMUM[1], MINIMUM[1]],
        "nonstrict_minimum",
        near=True,
    )

    beyond = wide.balls().hessian([-3 * P / 2, 5 * P / 2, V, V])
    argument.eigenvalues("ζ = −1.5: negative curvature", beyond, ["-0.230685186729072795940812755129"])
    argument.inertia("and positive curvature along p1", beyond[:1, :1], positive=1)


if __name__ == "__main__":
    example_2.main()
    example_2_infinity.main()
    example_2_line.main()
