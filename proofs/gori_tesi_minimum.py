"""θ* is a non-strict local minimum, although points beside it have indefinite Hessians."""

from sympy import Matrix, Ne, Rational, symbols

import symcurv as sc
from symcurv.prover.theorems import MORSE_BOTT
from symcurv.theory import examples

SOURCE = "Mizutani & Dreyfus 2010, Sec. 3.3"
hidden, (low, high) = symbols("b1 u1 b2 u2"), symbols("low high")
star = dict(zip(hidden, [Rational(-3, 2), 1, Rational(-1, 2), 1], strict=True))


@sc.claim("gori-tesi-minimum", source=SOURCE, uses=[MORSE_BOTT], ours=True)
def gori_tesi_minimum(argument: sc.Argument) -> None:
    argument.assume("0 < off < ON and 2 ON + off < 3, as in gori-tesi-point.")
    argument.note("This contradicts nothing in the paper, whose way down starts at θ_init and not at θ*.")
    off, on = sc.logistic(low), (3 * sc.logistic(high) - sc.logistic(low)) / 2
    family = Matrix(examples.gori_tesi_point(on, off, hidden))  # each node's two input weights stay equal
    system = examples.gori_tesi(5, on, off, "linear").exact().jacobian(family)[2:, :3]
    solvable = [Ne(system.det("laplace"), 0)]  # for the output weights, as it is near θ*
    gradient = examples.gori_tesi(5, on, off).exact().gradient(family)
    argument.equal("∇E = 0 on a family through θ*", gradient, 0, given=solvable)
    argument.equal("it has four independent tangents", family[[3, 4, 6, 7], :].jacobian(hidden).det(), 1)
    argument.note("They fill the kernel: by gori-tesi-point the Hessian is semidefinite of rank 5.")

    argument.size("the targets 0.9 and 0.1, for the certificate and the point beside θ*")
    problem, theta = examples.gori_tesi(5, "0.9", "0.1"), examples.gori_tesi_point("0.9", "0.1")
    family = examples.gori_tesi_point("0.9", "0.1", hidden)
    argument.certify("a certificate", problem, theta, "nonstrict_minimum", family=(family, star))
    nearby = [weight + Rational(n + 1, 10**4) for n, weight in enumerate(theta)]
    argument.inertia("∇²E within 0.001 of θ*", problem.balls(60).hessian(nearby), positive=7, negative=2)


if __name__ == "__main__":
    gori_tesi_minimum.main()
