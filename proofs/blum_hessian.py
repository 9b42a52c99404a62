"""Eq. 18 to 20: the Hessian on Blum's line, its two non-zero eigenvalues, and when one is negative."""

from sympy import Equivalent, Matrix, Ne, sqrt, symbols

import symcurv as sc
from symcurv.theory import blum_line

SOURCE = "Mizutani & Dreyfus 2010"
A, S, L, w, off, lam = symbols("A S L w off lambda")
k = w**2 / 8 * (3 * A + S)
PRINTED = Matrix(
    [
        [4 * A, 4 * A, 2 * w * A, w * A, w * A],
        [4 * A, 4 * A, 2 * w * A, w * A, w * A],
        [2 * w * A, 2 * w * A, w**2 * A, w**2 / 2 * A, w**2 / 2 * A],
        [w * A, w * A, w**2 / 2 * A, k, k],
        [w * A, w * A, w**2 / 2 * A, k, k],
    ]
)
y = sc.logistic(L + w)
DEFINITIONS = {A: y.diff(L) ** 2, S: y.diff(L, 2) * (y - off)}


@sc.claim("blum-hessian", source=f"{SOURCE}, Eq. 18")
def blum_hessian(argument: sc.Argument) -> None:
    """The 5×5 Hessian on Blum's line is as printed, with A = φ'² and S = φ''(φ − off) at L + w."""
    argument.equal("Eq. 18", blum_line(L, w, off).hessian, PRINTED.xreplace(DEFINITIONS))


@sc.claim("blum-eigenvalues", source=f"{SOURCE}, Eq. 19 and 20")
def blum_eigenvalues(argument: sc.Argument) -> None:
    """Eq. 19 gives the non-zero eigenvalues. One is negative exactly when A + S < 0."""
    argument.assume("w ≠ 0, as at the end of Sec. 3.2. At w = 0 only one eigenvalue is not zero.")
    line = blum_line(L, w, off)
    argument.equal("the Hessian, in A and S", line.hessian, PRINTED.xreplace(DEFINITIONS))
    argument.prove("A is positive", DEFINITIONS[A] > 0)

    trace = A * (w**2 + 8) + 2 * k
    root = sqrt(trace**2 - 2 * A * (w**2 + 8) * (4 * k - w**2 * A))
    low, high = (trace - root) / 2, (trace + root) / 2
    characteristic = PRINTED.charpoly(lam).as_expr()
    argument.equal("Eq. 19", characteristic, lam**3 * (lam - low) * (lam - high), given=[A > 0])
    argument.equal("blum_line derives the same", line.eigenvalues, Matrix([low, high]).xreplace(DEFINITIONS))

    given = [A > 0, Ne(w, 0)]
    argument.prove("the larger is positive", high > 0, given=given)
    argument.prove("the smaller's sign", Equivalent(low < 0, 4 * k - w**2 * A < 0), given=given)
    argument.prove("Eq. 20", Equivalent(4 * k - w**2 * A < 0, A + S < 0), given=given)


if __name__ == "__main__":
    blum_hessian.main()
    blum_eigenvalues.main()
