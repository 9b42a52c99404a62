"""The Gauss-Newton direction, which minimises |r + Jd|, followed to the first local minimiser of E.

Where J loses rank the direction can turn orthogonal to a gradient that is not zero, and the method stalls, as
in Powell's example. A search for the global minimiser on the line would hide that.
"""

import numpy as np

from symcurv.arithmetic.float64 import norm
from symcurv.solvers.rule import Batch, Finished, Rule
from symcurv.solvers.steps.linear_algebra import finite, solve_upper
from symcurv.solvers.steps.qr import is_sound, reduced
from symcurv.solvers.stops import Floats

MARCH = 2.0 ** (np.arange(1, 17) / 4)  # a dip narrower than a fifth of its distance can be missed
MOST_GRIDS = 64  # each goes 16 times as far, so this only ends a line on which E falls for ever
PARABOLIC = 0.05  # the cubic term's share of the slope; the fifth order then misplaces the end by 1e-4


class GaussNewton(Rule):
    needs_squares = True
    vectorised = False

    def sweep(self, batch: Batch) -> Finished:
        theta = np.array([point + self._step(point) for point in batch.theta])
        return self.move(batch, theta, self.ev.loss(theta))

    def _step(self, theta: Floats) -> Floats:
        jacobian, residuals = reduced(self.ev, theta)
        if is_sound(jacobian):
            direction: Floats = -solve_upper(jacobian, residuals)
        else:
            scale = np.where(jacobian.any(axis=0), norm(jacobian.T), 1.0)
            direction = -np.linalg.lstsq(finite(jacobian / scale), residuals)[0] / scale
        return self._first_minimiser(theta, direction) * direction

    def _first_minimiser(self, theta: Floats, direction: Floats) -> float:
        """March out from where E is still straight, until it stops falling; then find the slope's zero."""
        from scipy.optimize import brentq

        def line(lengths: Floats | float) -> Floats:
            return np.asarray(self.ev.series([theta + np.multiply.outer(lengths, direction), direction], 1))

        level, slope, *higher = self.ev.series([theta, direction], 4)
        if not slope < 0:
            return 0.0
        if (t := _on_a_parabola(slope, *higher)) is not None:
            return t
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


def _on_a_parabola(slope: float, second: float, third: float, fourth: float) -> float | None:
    """The minimiser of the Taylor polynomial, if that is nearly a parabola all the way to it."""
    t = -slope / (2 * second)
    if not (
        t > 0
        and 3 * abs(third) * t**2 < PARABOLIC * -slope
        and 4 * abs(fourth) * t**3 < PARABOLIC**2 * -slope
    ):
        return None
    for _ in range(3):
        t = -slope / (2 * second + t * (3 * third + 4 * t * fourth))
    return t
