"""On XOR the 2-2-1 network is stationary at the origin, where ∇²E = JᵀJ has one positive eigenvalue."""

from sympy import Eq, Equivalent, Rational, symbols

import symcurv as sc
from symcurv.proofs._shared import BINARY_TARGETS
from symcurv.theory import examples

on, off, lam = symbols("ON off lambda")


@sc.claim("xor-origin", source="Mizutani & Dreyfus 2010, Sec. 3.1")
def xor_origin(argument: sc.Argument) -> None:
    argument.assume(BINARY_TARGETS)
    origin = [0] * 9
    gradient = examples.xor(on, off).exact().gradient(origin)
    argument.prove("∇E = 0 just for such targets", Equivalent(Eq(gradient.dot(gradient), 0), Eq(on + off, 1)))

    E = examples.xor(1 - off, off).exact()
    H = E.hessian(origin).expand()
    argument.equal("∇²E = JᵀJ", H, E.gauss_newton(origin))
    argument.equal("the eigenvalues", H.charpoly(lam).as_expr(), lam**8 * (lam - Rational(3, 8)))


if __name__ == "__main__":
    xor_origin.main()
