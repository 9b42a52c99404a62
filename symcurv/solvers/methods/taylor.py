"""The line search of Satoh and Nakano, "Eigen Vector Descent and Line Search for Multilayer Perceptron".

Along a unit direction d, let ψ(η) = E(θ + ηd), with d pointed downhill so that ψ' ≤ 0. The step minimises
ψ's Taylor polynomial at 0:

    order 2:  η = -ψ' / |ψ''|       (the absolute value keeps the step downhill under negative curvature)
    order 3:  η = -2ψ' / (ψ'' + √D) = (√D - ψ'') / ψ''',   D = ψ''² - 2ψ'ψ'''

The cubic's root is its local minimiser if D > 0 and η > 0; otherwise order 2 is used. Of its two forms, the
first is free of cancellation for ψ'' > 0, and the second for ψ'' < 0. The step is then halved until E falls.
"""

import numpy as np

from symcurv.arithmetic.float64 import norm
from symcurv.solvers.methods.halving import halve, longest_step
from symcurv.solvers.rule import Batch, Finished, Rule
from symcurv.solvers.stops import Floats


def taylor_length(slope: Floats, curvature: Floats, third: Floats | None = None) -> Floats:
    """The signed step η from ψ', ψ'' and, at order 3, ψ'''. It is infinite on a straight slope."""
    downhill = -np.sign(slope)
    second = curvature / np.abs(slope)  # dividing by |ψ'| removes E's units before anything is squared
    length = 1 / np.abs(second)
    if third is not None:
        third = -third / slope
        root = np.sqrt(second * second + 2 * third)
        cubic = np.where(second > 0, 2 / (second + root), (root - second) / third)
        length = np.where((root > 0) & (cubic > 0), cubic, length)
    return np.asarray(np.where(slope == 0, 0.0, downhill * length))


class TaylorRule(Rule):
    """A method that picks directions and takes Taylor steps along them."""

    default_sweeps = 20_000  # the paper's limit

    def search(
        self, batch: Batch, directions: Floats, curvature: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """The steps (B, M, n) along unit directions (B, M, n), and the loss (B, M) that each one reaches.

        `curvature` is ψ'', if the caller has it; that is all that order 2 needs.
        """
        count, width, size = directions.shape
        slope = np.vecdot(directions, batch.gradient[:, None])
        if curvature is None or self.options.order == 3:
            length = self._expand(batch.theta[:, None], directions)[1]
        else:
            length = taylor_length(slope, curvature)
        longest = longest_step(batch.theta)[:, None]
        length = np.clip(length, -longest, longest)
        theta, lines = batch.theta.repeat(width, axis=0), directions.reshape(-1, size)
        falls = np.abs(slope * length).ravel()
        steps, loss = halve(self, theta, batch.loss.repeat(width), length.reshape(-1, 1) * lines, falls)
        if self.options.taylor_steps > 1:
            self._repeat(theta, lines, steps, loss)
        return steps.reshape(directions.shape), loss.reshape(count, width)

    def search_one(self, batch: Batch, direction: Floats) -> tuple[Floats, Floats]:
        """The same for one direction (B, n) of any length."""
        steps, loss = self.search(batch, (direction / norm(direction)[:, None])[:, None])
        return steps[:, 0], loss[:, 0]

    def take_best(self, batch: Batch, steps: Floats, loss: Floats) -> Finished:
        best = np.arange(len(loss)), loss.argmin(axis=1)
        return self.move(batch, batch.theta + steps[best], loss[best])

    def _expand(self, theta: Floats, directions: Floats) -> tuple[Floats, Floats]:
        """ψ' and the Taylor step."""
        series = self.ev.series([theta, directions], self.options.order)
        third = 6 * series[3] if self.options.order == 3 else None
        return series[1], taylor_length(series[1], 2 * series[2], third)

    def _repeat(self, theta: Floats, lines: Floats, steps: Floats, loss: Floats) -> None:
        """Add further Taylor steps to `steps` and `loss`, along the lines on which E is still falling."""
        rows = np.flatnonzero(steps.any(axis=1))
        for _ in range(self.options.taylor_steps - 1):
            if not len(rows):
                break
            points = theta[rows] + steps[rows]
            slope, length = self._expand(points, lines[rows])
            longest = longest_step(points)
            length = np.clip(length, -longest, longest)
            more, loss[rows] = halve(self, points, loss[rows], length[:, None] * lines[rows], -slope * length)
            steps[rows] += more
            rows = rows[more.any(axis=1)]
