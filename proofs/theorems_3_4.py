"""Theorems 3 and 4: two kinds of stationary point with overlapping nodes are saddles."""

from sympy import Abs, Gt, Lambda, Matrix, Ne, Rational, symbols

import symcurv as sc
from symcurv.proofs._shared import LINEAR_OUTPUT
from symcurv.prover.theorems import CAUCHY_INTERLACING, SECOND_ORDER_TEST
from symcurv.theory import Derivatives, T, datum, overlap_block

SOURCE, USES = "Mizutani & Dreyfus 2010, Sec. 2.3", [CAUCHY_INTERLACING, SECOND_ORDER_TEST]
a, D, e, p, p0, z = symbols("a D e p p0 z")


@sc.claim("theorem-3", source=SOURCE, uses=USES)
def theorem_3(argument: sc.Argument) -> None:
    """A stationary point with v_j = v_k, p = 0 and e ≠ 0 is a saddle."""
    argument.assume(LINEAR_OUTPUT)
    block = overlap_block(outgoing=(0, 0))
    corner = (T.T * block.hessian * T)[2:, 2:]

    argument.equal("e ≠ 0 is no obstacle to stationarity", block.gradient[2:, :], 0)
    argument.prove("a corner of TᵀHT is indefinite", sc.indefinite(corner), given=[Ne(e, 0)])
    argument.note("By interlacing ∇²E is indefinite, so the stationary point is a saddle.")


@sc.claim("theorem-4", source=SOURCE, uses=USES)
def theorem_4(argument: sc.Argument) -> None:
    """A stationary point with v_j = v_k, p_j = p_k, e = 0 and d < 0 is a saddle."""
    argument.assume(LINEAR_OUTPUT)
    argument.note("The printed proof uses Theorem 2, which needs e ≠ 0. This one does not.")
    H, d, apart = overlap_block(outgoing=(p, p)).hessian.subs(e, 0), p * D, T[:, 3]
    argument.equal("d is an eigenvalue of H", H * apart, d * apart)

    argument.assume("The output has its threshold p0, as in Eq. 1, or else a > 0.")
    upward = Derivatives(p0 + datum("rest"), [p0]).hessian[0, 0]
    argument.prove("E curves up along p0", Gt(upward, 0, evaluate=False))
    plane = T[:, [0, 3]]
    argument.prove(
        "with a > 0, H itself is indefinite", sc.indefinite(plane.T * H * plane), given=[d < 0, a > 0]
    )

    argument.note(
        "With neither it fails: take φ = z², no thresholds, p = (1, 1), v = 0 and the datum (1, 1)."
    )
    network = sc.MLP([1, 2, 1], activation=Lambda(z, z**2), bias=False)
    E, point, theta = sc.Problem(network, [1], [1]).exact(), [1, 1, 0, 0], symbols(network.parameters)
    argument.equal("the point is stationary", E.gradient(point), 0)
    argument.equal("with a = e = 0 and d = −2", E.hessian(point), Matrix.diag(0, 0, -2, -2))
    near = [Abs(weight - value) < Rational(1, 2) for weight, value in zip(theta, point, strict=True)]
    argument.prove("and it is a local maximum", E.loss(theta) <= E.loss(point), given=near)


if __name__ == "__main__":
    theorem_3.main()
    theorem_4.main()
