"""θ* has zero gradient, a positive semidefinite Hessian of rank 5, and E = (ON − off)²/3."""

from sympy import And, Matrix, Ne, Rational, diag, symbols

import symcurv as sc
from symcurv.prover.theorems import SYLVESTER_INERTIA
from symcurv.theory import examples

low, high, u, P = symbols("low high u P")
off, y = sc.logistic(low), sc.logistic(high)  # y = (2 ON + off)/3 is the output where x1 + x2 = 1
on = (3 * y - off) / 2
P0, P2 = "-12.9464803391532195884106361505", "55.0918574889168865670610932404"


@sc.claim("gori-tesi-point", source="Mizutani & Dreyfus 2010, Sec. 3.3", uses=[SYLVESTER_INERTIA])
def gori_tesi_point(argument: sc.Argument) -> None:
    argument.assume("0 < off < ON and 2 ON + off < 3, so that the printed system has finite logits.")
    argument.note("The logits of off and of (2 ON + off)/3 are called low and high.")
    theta, targets = examples.gori_tesi_point(on, off), Matrix([on, on, off, off, off])
    E, net = (examples.gori_tesi(5, on, off, output).exact() for output in ("logistic", "linear"))
    argument.equal("p* solves the printed system", net.residuals(theta) + targets, [high] * 3 + [low] * 2)
    argument.equal("∇E = 0", E.gradient(theta), 0)
    argument.equal("the error", E.loss(theta), (on - off) ** 2 / 3)

    # K's rows: the output's net input at (0, 0), (1, 1) and (½, ½); the nodes tilting together, and apart.
    nets = net.jacobian(theta)[[3, 4, 2], :]
    K = nets.col_join(Matrix([[0, 0, 0, 0, 1, -1, 0, 1, -1], [0, 0, 0, 0, 1, -1, 0, -1, 1]]) / 2)
    minor = nets[:, :3].det("laplace") * K[3:, [4, 7]].det()
    argument.prove("K has rank 5", Ne(minor, 0, evaluate=False))

    slope, bend = (sc.logistic(u).diff(u, n).subs(u, -Rational(1, 2)) for n in (1, 2))
    miss, gain = (y - off) / 2, y * (1 - y)
    together = miss * gain * P * bend
    apart = together + 2 * gain * (gain - miss * (1 - 2 * y)) * (P * slope) ** 2
    M = diag((off * (1 - off)) ** 2, (off * (1 - off)) ** 2, 3 * gain**2, together, apart)
    argument.equal("∇²E = KᵀMK, with P = p2", E.hessian(theta), K.T * M.xreplace({P: theta[2]}) * K)
    argument.prove("p2 is positive", theta[2] > 0, given=[low < high])
    argument.prove("so M is too", And(*(entry > 0 for entry in M.diagonal())), given=[low < high, P > 0])

    point = examples.gori_tesi_point("0.9", "0.1")
    argument.digits("p* for the targets 0.9 and 0.1", point[:3], [P0, "-" + P2, P2])


if __name__ == "__main__":
    gori_tesi_point.main()
