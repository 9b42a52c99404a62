"""The error q(η) = E(θ_init + ηΔθ) − E(θ_init) on Gori and Tesi's problems, with targets 0 and 1."""

from sympy import Expr, Function, Matrix, Rational, symbols

import symcurv as sc
from symcurv.prover.theorems import MEAN_VALUE
from symcurv.theory import examples, smooth

SOURCE = "Mizutani & Dreyfus 2010, Sec. 3.3"
eta, u = symbols("eta u")
half, phi = Rational(1, 2), sc.logistic
start, solution = Matrix(examples.GORI_TESI_START), Matrix(examples.GORI_TESI_SOLUTION)


def q(rows: int, output: str = "logistic") -> Expr:
    E = examples.gori_tesi(rows, output=output).exact()
    return E.loss(list(start + eta * (solution - start))) - E.loss(list(start))


def bump(u: Expr) -> Expr:
    return phi(u + half) - phi(u - half)


def corrected(rows: int, b: Function = bump) -> Expr:
    three = phi(b(eta)) ** 2 - phi(b(0)) ** 2
    return three if rows == 3 else three + phi(-b(1 - eta)) ** 2 - phi(-b(1)) ** 2


@sc.claim("gori-tesi-q", source=SOURCE, outcome="refuted")
def gori_tesi_q(argument: sc.Argument) -> None:
    """For three data with targets 1 and 0, q(η) = (φ(½ + η) + φ(½ − η))² − 4φ(½)²."""
    printed = (phi(half + eta) + phi(half - eta)) ** 2 - 4 * phi(half) ** 2
    with argument.counterexample("The printed q omits the output sigmoid, and is wrong at η = 1."):
        argument.differ("q(1)", q(3), printed, at={eta: 1})
        argument.equal("it is q for a linear output", q(3, "linear"), printed)

    fixed = (
        "With b(u) = φ(u + ½) − φ(u − ½), q = φ(b(η))² − φ(b(0))². Five data add φ(−b(1 − η))² − φ(−b(1))². "
        "The Claim that q falls stands: see gori-tesi-monotone."
    )
    with argument.correction(fixed):
        argument.equal("three data", q(3), corrected(3))
        argument.equal("five data", q(5), corrected(5))


@sc.claim("gori-tesi-monotone", source=SOURCE, uses=[MEAN_VALUE])
def gori_tesi_monotone(argument: sc.Argument) -> None:
    """E falls along the whole segment from θ_init to θ_sol, for three and for five data."""
    argument.assume("ON = 1 and off = 0, as in the paper's proof.")
    argument.equal("q, through b(u) = φ(u + ½) − φ(u − ½)", [q(3), q(5)], [corrected(3), corrected(5)])
    argument.prove("b falls for u > 0", bump(u).diff(u) < 0, given=[u > 0])
    argument.equal("b'(0) = 0", bump(u).diff(u).subs(u, 0), 0)

    b, slope = smooth("b"), smooth("b'")  # nothing else about b is needed
    three, five = corrected(3, b).diff(eta), corrected(5, b).diff(eta)
    argument.prove("three data: q' < 0 for η > 0", three < 0, given=[slope(eta) < 0])
    argument.equal("three data: q'(0) = 0", q(3).diff(eta).subs(eta, 0), 0)
    argument.prove("five data: q' < 0 for η > 0", five < 0, given=[slope(eta) < 0, slope(1 - eta) <= 0])
    argument.prove("five data: and at η = 0", five < 0, given=[slope(eta) <= 0, slope(1 - eta) < 0])

    rising = q(5, "linear").diff(eta).subs(eta, 0)
    argument.digits("with a linear output, five data would start uphill: q'(0)", rising, "0.0335")


if __name__ == "__main__":
    gori_tesi_q.main()
    gori_tesi_monotone.main()
