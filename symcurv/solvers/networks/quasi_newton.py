"""Limited-memory BFGS steps, for one start.

With the last steps as the rows of S, the changes of gradient as those of Y, and R the upper triangle of SYᵀ,
the two loops of the usual recursion are products with R⁻¹ (Byrd, Nocedal and Schnabel's compact form):

    α = R⁻¹Sg,    r = γP(g - Yᵀα),    Hg = r + SᵀR⁻ᵀ(diag(R)α - Yr).

P is a preconditioner, which may change from step to step. R⁻¹ gains a column with each pair, and loses a row
with the oldest. The formulas hold in any order of the pairs, so the new one takes the oldest's place.
"""

from collections.abc import Callable

import numpy as np

from symcurv.solvers.stops import Floats

MEMORY = 30  # pairs. Sixty save only a few gradients more.
# Times the usual γ = sᵀy / yᵀPy, which suits the steepest directions, though the pairs come to cover those.
BOLDNESS = 1.7
LONGEST = 0.5  # times the point's length, since a longer step could saturate every node
SUFFICIENT = 1e-4  # Armijo's share of the predicted fall
MOST_TRIALS = 20  # in one line search, as in SciPy's L-BFGS-B


class QuasiNewton:
    """`evaluate` gives E and its gradient. Lengths are measured in `scale`."""

    def __init__(
        self, evaluate: Callable[[Floats], tuple[float, Floats]], point: Floats, scale: Floats
    ) -> None:
        self._evaluate, self.point, self._weights = evaluate, point, scale**-2
        self.loss, self.gradient = evaluate(point)
        self._steps, self._changes = np.zeros((2, MEMORY, len(point)))
        self._inverse, self._diagonal, self._pairs = np.zeros((MEMORY, MEMORY)), np.zeros(MEMORY), 0

    def step(self, precondition: Callable[[Floats], Floats]) -> bool:
        """Whether E fell."""
        direction = self._direction(precondition)
        slope, size = self.gradient.dot(direction), max(1.0, self._weights.dot(self.point * self.point))
        t = min(1.0, LONGEST * (size / self._weights.dot(direction * direction)) ** 0.5)
        for _ in range(MOST_TRIALS if slope > 0 else 0):
            loss, gradient = self._evaluate(point := self.point + (step := -t * direction))
            if loss < self.loss - SUFFICIENT * t * slope:
                self._remember(step, gradient - self.gradient)
                self.point, self.loss, self.gradient = point, loss, gradient
                return True
            if self.loss - t * slope == self.loss:
                break
            t *= min(0.5, max(0.1, t * slope / (2 * (loss - self.loss + t * slope))))  # a parabola's minimum
        return False

    def _direction(self, precondition: Callable[[Floats], Floats]) -> Floats:
        alpha = self._inverse.dot(self._steps.dot(self.gradient))
        r = precondition(self.gradient - alpha.dot(self._changes))
        if self._pairs:
            y = self._changes[last := (self._pairs - 1) % MEMORY]
            r *= min(BOLDNESS, 1 + self._pairs / (2 * MEMORY)) * self._diagonal[last] / y.dot(precondition(y))
        r += (self._diagonal * alpha - self._changes.dot(r)).dot(self._inverse).dot(self._steps)
        return r

    def _remember(self, step: Floats, change: Floats) -> None:
        """Only a pair that shows positive curvature keeps H definite."""
        if (curvature := step.dot(change)) > 0:
            k, inverse, self._pairs = self._pairs % MEMORY, self._inverse, self._pairs + 1
            self._steps[k], self._changes[k], self._diagonal[k] = step, change, curvature
            inverse[k] = 0.0
            inverse[:, k] = inverse.dot(self._steps.dot(change)) / -curvature
            inverse[k, k] = 1 / curvature
