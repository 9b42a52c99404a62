"""Blum's line θ = (L, w, 0, 0, 0), where φ(L + w) = (ON + off)/2, holds saddles and no minima."""

from sympy import Ne, Rational, log, symbols

import symcurv as sc
from symcurv.prover.curves import change_along
from symcurv.prover.theorems import SECOND_ORDER_TEST, TAYLOR
from symcurv.theory import examples

SOURCE = "Mizutani & Dreyfus 2010, Sec. 3.2"
t, y, w, Delta = symbols("t y w Delta")


@sc.claim("blum-indefinite", source=SOURCE, uses=[SECOND_ORDER_TEST])
def blum_indefinite(argument: sc.Argument) -> None:
    """With L + w = 2 and off = 0.1, the Hessian is indefinite: the point is a strict saddle."""
    argument.assume("w ≠ 0, as at the end of Sec. 3.2.")
    off = Rational(1, 10)
    on = 2 * sc.logistic(2) - off
    problem, line, point = examples.blum(on, off), [2 - w, w, 0, 0, 0], [1, 1, 0, 0, 0]
    H = problem.exact().hessian(line)
    argument.equal("∇E = 0", problem.exact().gradient(line), 0)
    argument.prove("∇²E is indefinite", sc.indefinite(H), given=[Ne(w, 0)])

    saddle = argument.certify("L = w = 1", problem, point, "saddle")
    printed = ["1.66159415595576488811945828260", "1.21928815395759887579831825656"]
    argument.digits("ON and E", [on, saddle.loss], printed)
    argument.inertia("two eigenvalues are not zero", H.subs(w, 1), positive=1, negative=1, zero=3)
    argument.eigenvalues("the negative one", saddle.hessian, ["-0.0122470761498240316611234572529"])
    argument.eigenvalues("the positive one, negated", -saddle.hessian, ["-0.104119070871575433118652093357"])


@sc.claim("blum-saddle", source=SOURCE, uses=[TAYLOR])
def blum_saddle(argument: sc.Argument) -> None:
    """Every point of Blum's line is a saddle."""
    argument.note("The paper cites this result. A semidefinite Hessian cannot show it; higher orders do.")
    argument.assume("Δ = ON − off > 0, and y = (ON + off)/2 lies in (0, 1)")
    problem, output = examples.blum(on=y + Delta / 2, off=y - Delta / 2), [y > 0, y < 1]
    c, depth = log(y / (1 - y)), Delta * y * (1 - y) / 8  # the line is L + w = c
    argument.equal("∇E = 0", problem.exact().gradient([c - w, w, 0, 0, 0]), 0, given=output)
    argument.prove("the coefficient Δy(1 − y)/8 is positive", depth > 0, given=[*output, Delta > 0])

    up = change_along(problem, [c - w + t, w, 0, 0, 0], t, 2)
    argument.equal("E rises along L", up, 2 * (y * (1 - y)) ** 2 * t**2, given=output)
    cubic = change_along(problem, [c - w + w**2 * t / 2, w, -w * t, t, -t], t, 3)
    argument.equal("for w ≠ 0 it falls at third order", cubic, -depth * w**2 * t**3, given=output)
    quartic = change_along(problem, [c - t + t**2 / 2, t, -t, t, -t], t, 4)
    argument.equal("for w = 0 it falls at fourth order", quartic, -depth * t**4, given=output)

    argument.certify(
        "a certificate, for targets 0.1 and 0.9", examples.blum("0.9", "0.1"), [-1, 1, 0, 0, 0], "saddle"
    )


if __name__ == "__main__":
    blum_indefinite.main()
    blum_saddle.main()
