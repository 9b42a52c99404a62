"""The example problems of the two papers, with the points that the papers name.

Mizutani & Dreyfus, "An analysis on negative curvature induced by singularity in multi-layer
neural-network learning": Examples 1 and 2, XOR, Blum's network, Gori and Tesi's and Powell's problems.
Satoh & Nakano, "Eigen Vector Descent and Line Search for Multilayer Perceptron": data 1 and 2.

Targets (`on`, `off`) may be numbers, strings or SymPy symbols.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from numpy.typing import ArrayLike, NDArray

from symcurv import limits
from symcurv.arrays import as_array
from symcurv.errors import InputError
from symcurv.expressions import exact, logistic, plain
from symcurv.models import MLP, Model, Problem, ProductUnits

HALF = sympy.Rational(1, 2)
XOR_INPUTS = ((0, 0), (0, 1), (1, 0), (1, 1))
BLUM_WEIGHTS = ("L", "w", "L1", "w1", "w2")
# Eq. 16: the shared weight that stands at each of the 2-2-1 network's nine places.
BLUM_SHARING = ("L", "w", "w", "L1", "w1", "w2", "L1", "w2", "w1")
GORI_TESI_START = (0, 1, -1, -3 * HALF, 1, 1, -HALF, 1, 1)
GORI_TESI_SOLUTION = (0, 1, -1, -HALF, -1, 1, HALF, -1, 1)
POWELL_START = (3, 1)
SUCCESS_TOLERANCE = 1e-3  # Satoh & Nakano, Sec. IV-A


def example_1(data_set: int = 1, units: int = 1) -> Problem:
    """A sum of `units` exponentials p exp(v x), on data set 1 or 2 of Eq. 14."""
    targets = {1: [1, 3, 2, 3, 1], 2: [3, 1, 2, 1, 3]}
    if data_set not in targets:
        raise InputError(f"Example 1 has data sets 1 and 2, not {data_set!r}")
    return Problem(MLP([1, units, 1], activation="exp", bias=False), [-2, -1, 0, 1, 2], targets[data_set])


def example_2(units: int = 1) -> Problem:
    """A sum of `units` logistic nodes without thresholds, on four N-shaped data."""
    return Problem(MLP([1, units, 1], activation="logistic", bias=False), [-3, -1, 1, 3], [0, 1, 0, 1])


def xor(on: Any = "0.9", off: Any = "0.1") -> Problem:
    """The nine-weight logistic 2-2-1 network on XOR."""
    return Problem(_two_two_one(), XOR_INPUTS, [off, on, on, off])


def blum(on: Any = "0.9", off: Any = "0.1") -> Problem:
    """XOR with Blum's five shared weights (L, w, L1, w1, w2)."""
    network = _two_two_one()
    sharing = dict(zip(sympy.symbols(network.parameters), sympy.symbols(BLUM_SHARING), strict=True))
    model = Model(network.expression.xreplace(sharing), inputs=network.inputs, parameters=BLUM_WEIGHTS)
    return xor(on, off).with_model(model)


def gori_tesi(rows: int = 5, on: Any = 1, off: Any = 0, output: str = "logistic") -> Problem:
    """The 2-2-1 network on Gori and Tesi's three or five data (Fig. 3)."""
    if rows not in (3, 5):
        raise InputError(f"Gori and Tesi's problems have 3 or 5 data, not {rows!r}")
    x = [(1, 0), (0, 1), (HALF, HALF), (0, 0), (1, 1)]
    return Problem(_two_two_one(output), x[:rows], [on, on, off, off, off][:rows])


def gori_tesi_point(on: Any = "0.9", off: Any = "0.1", hidden: Any = (-3 * HALF, 1, -HALF, 1)) -> Any:
    """The stationary point θ* of the five-data problem, as exact SymPy numbers.

    Each node has a threshold and one weight for both inputs, so it sees only s = x1 + x2. The output
    weights make the network answer the mean target at s = 0, 2 and 1. With symbols for `hidden`
    (threshold and weight of node 1, then of node 2) this is the family of stationary points through θ*.
    """
    on, off = exact(on), exact(off)
    outputs = (off, off, (2 * on + off) / 3)
    if any(y.is_number and not 0 < y < 1 for y in outputs):
        raise InputError("θ* exists only where off and (2 on + off)/3 lie strictly between 0 and 1")
    b1, u1, b2, u2 = map(exact, hidden)
    nodes = sympy.Matrix([[1, plain(logistic(b1 + u1 * s)), plain(logistic(b2 + u2 * s))] for s in (0, 2, 1)])
    logits = sympy.Matrix([sympy.log(y / (1 - y)) for y in outputs])
    return [*_cramer(nodes, logits), b1, u1, u1, b2, u2, u2]


def powell() -> Problem:
    """Powell's two equations, on which Gauss-Newton with a line search stalls away from the solution."""
    return Problem.from_residuals(["x", "10*x/(x + 0.1) + 2*y^2"], parameters=["x", "y"])


@dataclass(frozen=True)
class Recovery:
    """Noise-free data made by known weights, which a method should find again."""

    problem: Problem
    solutions: NDArray[np.float64]  # the true weights, then any others with the same input-output map
    seed: int

    @property
    def truth(self) -> NDArray[np.float64]:
        return np.array(self.solutions[0])

    def starts(self, count: int = 100) -> NDArray[np.float64]:
        """`count` starts, one a row, uniform in (-1, 1)."""
        shape = limits.whole_number("count", count, 1), len(self.truth)
        return np.random.default_rng(1000 + self.seed).uniform(-1, 1, shape)

    def succeeded(self, theta: ArrayLike) -> bool:
        """Whether every weight is within 1e-3 of one solution's."""
        errors = np.abs(as_array(theta, "theta").astype(float) - self.solutions)
        return bool((errors < SUCCESS_TOLERANCE).all(axis=1).any())


def data_1(seed: int = 0, rows: int = 500) -> Recovery:
    """Satoh and Nakano's artificial data 1: y = 5 + 10 logistic(1 + 22 x1 + 23 x2 + 24 x3)."""
    truth, mirror_image = (5, 10, 1, 22, 23, 24), (15, -10, -1, -22, -23, -24)
    return _recovery(MLP([3, 1, 1], activation="logistic"), [truth, mirror_image], seed, rows)


def data_2(seed: int = 0, rows: int = 200) -> Recovery:
    """Satoh and Nakano's artificial data 2: y = 5 + 10 x1^22 x2^23 x3^24."""
    return _recovery(ProductUnits(inputs=3, units=1), [(5, 10, 22, 23, 24)], seed, rows)


def _recovery(model: Model, solutions: ArrayLike, seed: int, rows: int) -> Recovery:
    weights = np.array(solutions, dtype=float)
    seed, rows = limits.whole_number("seed", seed, 0), limits.whole_number("rows", rows, 1)
    x = np.random.default_rng(seed).random((rows, 3))
    return Recovery(Problem(model, x, model(x, weights[0])), weights, seed)


def _two_two_one(output: str = "logistic") -> MLP:
    return MLP([2, 2, 1], activation="logistic", output=output)


def _cramer(matrix: Any, right: Any) -> list[Any]:
    """Solve without pivoting, so that the answer is defined wherever the matrix is regular."""
    blank = sympy.Matrix(sympy.symarray("entry", matrix.shape))
    entries = dict(zip(blank, matrix, strict=True))
    return list((blank.adjugate() * right / blank.det()).xreplace(entries))
