"""The origin of the 2-2-1 network on XOR, with ON + off = 1 and Δ = ON − off > 0."""

from sympy import Matrix, Rational, symbols

import symcurv as sc
from symcurv.proofs._shared import BINARY_TARGETS
from symcurv.prover.curves import change_along
from symcurv.prover.theorems import CONTINUITY, TAYLOR
from symcurv.theory import examples

SOURCE = "Mizutani & Dreyfus 2010, Sec. 3.1"
t, Delta = symbols("t Delta")
problem = examples.xor(on=(1 + Delta) / 2, off=(1 - Delta) / 2)
origin, u = [0] * 9, Matrix(symbols("u:9"))
down = Matrix([-Rational(1, 2), 2, -1, 0, -1, -1, 0, -2, -2])
QUARTIC = "E − E(0) = −(3/32)(ON − off)t⁴ + O(t⁵) along t(−½, 2, −1; 0, −1, −1; 0, −2, −2)"


def quartic_descent(argument: sc.Argument) -> None:
    argument.assume(BINARY_TARGETS)
    argument.equal(QUARTIC, change_along(problem, t * down, t, 4), -3 * Delta / 32 * t**4)


@sc.claim("xor-origin-saddle", source=SOURCE, uses=[TAYLOR])
def xor_origin_saddle(argument: sc.Argument) -> None:
    """On XOR, the origin of the 2-2-1 network is a saddle."""
    argument.equal("it is stationary", problem.exact().gradient(origin), 0)
    argument.equal("E rises along p0", change_along(problem, [t, *origin[1:]], t, 2), t**2 / 8)
    quartic_descent(argument)
    argument.certify("a certificate, for targets 0.1 and 0.9", examples.xor("0.9", "0.1"), origin, "saddle")


@sc.claim("xor-descent", source=SOURCE, uses=[TAYLOR, CONTINUITY], outcome="refuted")
def xor_descent(argument: sc.Argument) -> None:
    """On XOR, the first leg of the path from a small random start goes directly down to the origin."""
    with argument.counterexample(
        f"The origin is a saddle, so starts below it lie arbitrarily near: {QUARTIC}. They fill an open set, "
        "which a random start can hit, and from them the origin is uphill."
    ):
        quartic_descent(argument)
        E = examples.xor(1, 0).exact()
        argument.refute("t = 0.01 is one", E.loss(list(t * down)) >= E.loss(origin), at={t: "0.01"})

    with argument.correction(
        "Along any ray on which p0 + (p1 + p2)/2 ≠ 0, E descends to the origin from every start near enough. "
        "Only this recipe is refuted. That some descending path to a solution exists is neither refuted nor "
        "proved here."
    ):
        rise = (u[0] + (u[1] + u[2]) / 2) ** 2 / 8 * t**2
        argument.equal("E(tu) − E(0) starts with a square", change_along(problem, t * u, t, 2), rise)


@sc.claim("xor-escape", source=SOURCE, uses=[TAYLOR], outcome="refuted")
def xor_escape(argument: sc.Argument) -> None:
    """On XOR, the second leg of the path leaves the origin in a descent direction of negative curvature."""
    H = problem.exact().hessian(origin)
    with argument.counterexample(
        "The Hessian at the origin is positive semidefinite: it has no such direction."
    ):
        argument.prove("∇²E ⪰ 0 for every Δ", sc.positive_semidefinite(H))

    with argument.correction(f"The way down is of fourth order: {QUARTIC}."):
        flat = u.subs(u[0], -(u[1] + u[2]) / 2)
        argument.equal(
            "the curvature vanishes only where u0 = −(u1 + u2)/2", u.dot(H * u), (u - flat)[0] ** 2 / 4
        )
        argument.equal("and there E has no cubic term", change_along(problem, t * flat, t, 3), 0)
        quartic_descent(argument)


if __name__ == "__main__":
    xor_origin_saddle.main()
    xor_descent.main()
    xor_escape.main()
