"""symcurv's stagewise backpropagation gives the derivatives of E, S included.

The paper computes its Hessians this way, and so does every network here. One side of each equation is that
code, run on symbols. The other is SymPy's derivative of Eq. 1 and 3, written out below.
"""

from collections.abc import Sequence

from sympy import Expr, Matrix, symbols

import symcurv as sc
from symcurv.theory import phi

# The last is deeper than the paper's, to reach the stages that carry a full matrix from layer to layer.
NETWORKS = [([2, 2, 2, 1], phi), ([1, 2, 3, 1], "linear"), ([1, 1, 2, 2, 1], "linear")]


def net_input(sizes: list[int], theta: Sequence[Expr], x: Sequence[Expr]) -> Expr:
    """Eq. 1 up to the output node. θ ends with the first layer's weights, node by node, thresholds first."""
    above, outputs = list(theta), Matrix(x)
    for nodes in sizes[1:]:
        count = nodes * (len(outputs) + 1)
        above, weights = above[:-count], Matrix(nodes, len(outputs) + 1, above[-count:])
        nets = weights * Matrix([1, *outputs])
        outputs = nets.applyfunc(phi)
    return nets[0]


def second_derivatives(function: Expr, theta: Sequence[Expr]) -> Matrix:
    slopes = [function.diff(weight) for weight in theta]
    lower = {(i, j): slope.diff(theta[j]) for i, slope in enumerate(slopes) for j in range(i + 1)}
    return Matrix(len(theta), len(theta), lambda i, j: lower[max(i, j), min(i, j)])


@sc.claim("stagewise-backpropagation", source="Mizutani & Dreyfus 2010, Eq. 1 to 4 and Sec. 4", ours=True)
def stagewise_backpropagation(argument: sc.Argument) -> None:
    argument.size("2-2-2-1 with the output φ; 1-2-3-1 and 1-1-2-2-1 with a linear output; one datum")
    argument.note("φ is undefined, and the weights, the input and the target are symbols, so S is not zero.")
    for sizes, output in NETWORKS:
        network, name = sc.MLP(sizes, activation=phi, output=output), "-".join(map(str, sizes))
        theta, x, t = symbols(network.parameters), symbols(network.inputs), symbols("t")
        net = net_input(sizes, theta, x)
        r = (net if output == "linear" else phi(net)) - t
        E, code = r**2 / 2, sc.Problem(network, [x], [t]).exact()
        H, v = second_derivatives(E, theta), symbols(f"d:{len(theta)}")
        argument.equal(f"{name}: ∇E", code.gradient(theta), [E.diff(weight) for weight in theta])
        argument.equal(f"{name}: ∇²E", code.hessian(theta), H)
        argument.equal(f"{name}: S", code.residual_curvature(theta), r * second_derivatives(r, theta))
        argument.equal(f"{name}: ∇²E times any vector", code.hvp(theta, v), H * Matrix(v))

    E = sc.Problem(sc.MLP([1, 1, 1, 1], activation="exp"), [1], [0]).exact()
    argument.equal("S ≠ 0: with φ = exp, one entry is 1", E.residual_curvature([0, 1, -1, 1, 0, 0])[1, 2], 1)


if __name__ == "__main__":
    stagewise_backpropagation.main()
