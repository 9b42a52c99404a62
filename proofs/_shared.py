"""What several scripts take as given, and a minimum that two of them examine."""

from sympy import Rational

import symcurv as sc

LINEAR_OUTPUT = "The output is linear, as throughout Sec. 2."
ANY_NETWORK = (
    "φ and each datum's loss are twice continuously differentiable, and there is no weight decay. The layer, "
    "the depth, the widths, the thresholds and the data are arbitrary."
)
BINARY_TARGETS = "ON + off = 1, as for binary targets such as 1 and 0, or 0.9 and 0.1."


def colliding_minimum() -> tuple[sc.Problem, list[int]]:
    """A logistic 2-1-1-1 network on nine distinct inputs, four of which its first layer cannot tell apart.

    Their residuals are a third difference in x2, which no derivative of order below three can see.
    """
    network, theta = sc.MLP([2, 1, 1, 1], activation="logistic"), [0, 1, -1, 3, 0, 1, 0]
    x = [(0, x2) for x2 in range(4)] + [(x1, 0) for x1 in (-2, -1, 1, 2, 3)]
    residuals = [Rational(n, 10) for n in (1, -3, 3, -1, 0, 0, 0, 0, 0)]
    outputs = sc.Problem(network, x, [0] * len(x)).exact().residuals(theta)
    return sc.Problem(network, x, [f - r for f, r in zip(outputs, residuals, strict=True)]), theta
