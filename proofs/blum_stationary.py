"""Blum's line θ = (L, w, 0, 0, 0) of the weight-sharing XOR network: its gradient, its error and its S."""

from sympy import And, Eq, Equivalent, Ne, Rational, log, symbols

import symcurv as sc
from symcurv.theory import examples

SOURCE = "Mizutani & Dreyfus 2010, Sec. 3.2"
y, w, off = symbols("y w off")
L = log(y / (1 - y)) - w  # so y = φ(L + w): as y runs through (0, 1), L + w takes every real value
on, line, output = 2 * y - off, [L, w, 0, 0, 0], [y > 0, y < 1]  # Eq. 17


@sc.claim("blum-stationary", source=f"{SOURCE}, Eq. 16 and 17")
def blum_stationary(argument: sc.Argument) -> None:
    """Where φ(L + w) = (ON + off)/2, the point (L, w, 0, 0, 0) is stationary and E = (ON − off)²/2."""
    E, nine = examples.blum(on, off).exact(), examples.xor(on, off).exact()
    argument.equal("∇E = 0", E.gradient(line), 0, given=output)
    argument.equal("in all nine weights too", nine.gradient([L, w, w, *[0] * 6]), 0, given=output)
    argument.equal("the error", E.loss(line), (on - off) ** 2 / 2, given=output)

    half = Equivalent(Eq(E.loss(line), Rational(1, 2)), Eq(on - off, 1))
    argument.prove("the printed 0.5 is for ON − off = 1", half, given=[*output, on > off])


@sc.claim("blum-s-zero", source=SOURCE)
def blum_s_zero(argument: sc.Argument) -> None:
    """On Blum's line S = O."""
    argument.assume("ON = 1 and off = 0, as in this passage. Eq. 18 goes on to other targets, with S ≠ O.")
    E = examples.blum(on, off).exact()
    passage = [*output, off >= 0, off < on, on <= 1, Eq(E.loss(line), Rational(1, 2))]
    argument.prove("no other targets in [0, 1] give its E = 0.5", Eq(on, 1) & Eq(off, 0), given=passage)
    S = E.residual_curvature(line)
    argument.equal("S = O", S.subs({y: Rational(1, 2), off: 0}), 0)

    vanishes = And(*(Eq(entry, 0, evaluate=False) for entry in set(S)))
    in_general = Equivalent(vanishes, Eq(on + off, 1) | Eq(w, 0))
    argument.prove("in general, just when ON + off = 1 or w = 0", in_general, given=[*output, Ne(on, off)])


if __name__ == "__main__":
    blum_stationary.main()
    blum_s_zero.main()
