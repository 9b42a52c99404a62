"""The Gauss-Newton direction, which minimises |r + Jd|, followed to the first local minimiser of E.

Where J loses rank the direction can turn orthogonal to a gradient that is not zero, and the method stalls, as
in Powell's example. A search for the global minimiser on the line would hide that.
"""

import numpy as np

from symcurv.arithmetic.float64 import norm
from symcurv.solvers.rule import Batch, Finished, Rule
from symcurv.solvers.steps.linear_algebra import finite
from symcurv.solvers.steps.qr import reduced
from symcurv.solvers.stops import Floats

MARCH = 2.0 ** (np.arange(1, 17) / 4)  # a dip narrower than a fifth of its distance can be missed
MOST_GRIDS = 64  # each goes 16 times as far, so this only ends a line on which E falls for ever


class GaussNewton(Rule):
    needs_squares = True
    vectorised = False

    def sweep(self, batch: Batch) -> Finished:
        theta = np.array([point + self._step(point) for point in batch.theta])
        return self.move(batch, theta, self.ev.loss(theta))

    def _step(self, theta: Floats) -> Floats:
        jacobian, residuals = reduced(self.ev, theta)
        scale = norm(jacobian.T)
        scale[scale == 0] = 1
        direction: Floats = -np.linalg.lstsq(finite(jacobian / scale), residuals)[0] / scale
        return self._first_minimiser(theta, direction) * direction

    def _first_minimiser(self, theta: Floats, direction: Floats) -> float:
        """March out from where E is still straight, until it stops falling; then find the slope's zero."""
        from scipy.optimize import brentq

        def line(lengths: Floats | float) -> Floats:
            return np.asarray(self.ev.series([theta + np.multiply.outer(lengths, direction), direction], 1))

        level, slope, *higher = self.ev.series([theta, direction], 4)
        if not slope < 0:
            return 0.0
        straight = np.nanmin([1.0, *np.abs(slope / np.array(higher)) ** (1 / np.arange(1, 4))]) / 16
        noise = 1e3 * self.ensemble.least_fall(level)
        low, grid, known = 0.0, straight * MARCH, {0.0: slope}
        # An error of δ in the length leaves δ² of the fall. No more is asked than E could show.
        tolerance = min(0.1, (noise / -slope) ** 0.5 / 1e3 + 1e-15)

        def slope_at(t: float) -> float:
            return float(known[t] if t in known else finite(line(t))[1])

        for _ in range(MOST_GRIDS):
            values, slopes = line(grid)
            known.update(zip(grid.tolist(), slopes.tolist(), strict=True))
            falling = (slopes < 0) & (values <= np.append(level, values[:-1]) + noise)
            if falling.all():
                low, level, grid = grid[-1], values[-1], grid[-1] * MARCH
                continue
            turn = int(falling.argmin())
            if turn:
                low, level = grid[turn - 1], values[turn - 1]
            high = grid[turn]
            if 0 <= slopes[turn] < np.inf:
                return float(brentq(slope_at, low, high, xtol=tolerance * high, disp=False))
            if high - low <= 1e-15 * high:
                break
            grid = np.linspace(low, high, len(MARCH) + 1)[1:]  # a hump or the domain's edge lies between
        return float(low)
