"""If the 4×4 block is zero, a non-zero off-diagonal entry makes the Hessian indefinite."""

from sympy import Matrix, Ne, symbols

import symcurv as sc
from symcurv.prover.theorems import CAUCHY_INTERLACING
from symcurv.theory import EXACT, overlap_block

b, c = symbols("b c")


@sc.claim(
    "zero-block", source="Mizutani & Dreyfus 2010, Sec. 2.3, after Example 3", uses=[CAUCHY_INTERLACING]
)
def zero_block(argument: sc.Argument) -> None:
    argument.assume("The entry lies in one of the block's rows, as in Example 3.")
    pair = Matrix([[0, b], [b, c]])  # the entry b, and the diagonal entries of its row and column
    argument.prove("a 2×2 principal submatrix is indefinite", sc.indefinite(pair), given=[Ne(b, 0)])

    argument.note("One elsewhere need not do: take a 1-3-1 tanh network with p3 = 1 and the datum (1, 0).")
    problem = sc.Problem(sc.MLP([1, 3, 1], activation="tanh"), [1], [0])
    theta = [0, 0, 0, 1, 0, 0, 0, 0, 0, 0]
    H, block = problem.exact().hessian(theta), overlap_block(problem, theta, (1, 2), EXACT)
    argument.equal("the block of nodes 1 and 2 is zero", block.hessian, 0)
    argument.equal("an entry off the diagonal is 1", H[0, 9], 1)
    argument.prove("and the Hessian is semidefinite", sc.positive_semidefinite(H))


if __name__ == "__main__":
    zero_block.main()
