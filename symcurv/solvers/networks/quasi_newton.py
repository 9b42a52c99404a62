"""Limited-memory BFGS steps, for one start.

With the last steps as the rows of S, the changes of gradient as those of Y, and R the upper triangle of SYᵀ,
the two loops of the usual recursion are two triangular solves (Byrd, Nocedal and Schnabel's compact form):

    α = R⁻¹Sg,    r = γP(g - Yᵀα),    Hg = r + SᵀR⁻ᵀ(diag(R)α - Yr).

P is a preconditioner, which may change from step to step.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from symcurv.solvers.steps.linear_algebra import lapack
from symcurv.solvers.stops import Floats

MEMORY = 30  # pairs. Sixty save only a few gradients more.
# Times the usual γ = sᵀy / yᵀPy, which suits the steepest directions, though the pairs cover those.
BOLDNESS = 2.0
SUFFICIENT = 1e-4  # Armijo's share of the predicted fall
MOST_TRIALS = 20


class QuasiNewton:
    """`evaluate` gives E and its gradient. Lengths are measured in `scale`."""

    def __init__(
        self, evaluate: Callable[[Floats], tuple[float, Floats]], point: Floats, scale: Floats
    ) -> None:
        self._evaluate, self.point, self._weights = evaluate, point, scale**-2
        self.loss, self.gradient = evaluate(point)
        self.precondition: Callable[[Floats], Floats] = partial(np.multiply, scale**2)
        # A window slides along these, so that the pairs are seldom copied.
        self._steps, self._changes = np.empty((2, 2 * MEMORY, len(point)))
        self._products, self._end = np.zeros((2 * MEMORY, 2 * MEMORY)), 0

    @property
    def steepness(self) -> float:
        """The gradient's length."""
        return float(np.sqrt((self.gradient**2 / self._weights).sum()))

    def step(self) -> bool:
        """Whether E fell. A step is no longer than the point, since it could saturate every node."""
        direction = self._direction()
        slope, longest = self.gradient.dot(direction), max(1.0, self._weights.dot(self.point * self.point))
        t = min(1.0, (longest / self._weights.dot(direction * direction)) ** 0.5)
        for _ in range(MOST_TRIALS if slope > 0 else 0):
            loss, gradient = self._evaluate(point := self.point - t * direction)
            if loss < self.loss - SUFFICIENT * t * slope:
                self._remember(point - self.point, gradient - self.gradient)
                self.point, self.loss, self.gradient = point, loss, gradient
                return True
            if self.loss - t * slope == self.loss:
                break
            t *= min(0.5, max(0.1, t * slope / (2 * (loss - self.loss + t * slope))))  # a parabola's minimum
        return False

    def _direction(self) -> Floats:
        if not self._end:
            return self.precondition(self.gradient / self.steepness)
        kept, solve = slice(max(0, self._end - MEMORY), self._end), lapack().dtrtrs
        s, y, triangle = self._steps[kept], self._changes[kept], np.asfortranarray(self._products[kept, kept])
        alpha = solve(triangle, s.dot(self.gradient))[0]
        r = self.precondition(self.gradient - alpha.dot(y))
        r *= BOLDNESS * triangle[-1, -1] / y[-1].dot(self.precondition(y[-1]))
        r += solve(triangle, triangle.diagonal() * alpha - y.dot(r), 0, 1)[0].dot(s)
        return r

    def _remember(self, step: Floats, change: Floats) -> None:
        """Only a pair that shows positive curvature keeps H definite."""
        if not step.dot(change) > 0:
            return
        if self._end == 2 * MEMORY:
            self._steps[:MEMORY], self._changes[:MEMORY] = self._steps[MEMORY:], self._changes[MEMORY:]
            self._products[:MEMORY, :MEMORY], self._end = self._products[MEMORY:, MEMORY:], MEMORY
        last, self._end = self._end, self._end + 1
        self._steps[last], self._changes[last], kept = step, change, slice(max(0, last - MEMORY), self._end)
        self._products[kept, last] = self._steps[kept].dot(change)
