"""Powell's example: Gauss-Newton with a line search converges to a point that is not stationary.

J is singular on y = 0. As y → 0 the step -J⁻¹r grows without bound along y, and turns orthogonal to ∇E.
"""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

import symcurv as sc
from symcurv.numerics import run_alone
from symcurv.numerics._pictures import draw_contours, loss_grid
from symcurv.numerics._runs import Floats
from symcurv.reports import plots
from symcurv.reports.experiments import Plot, Result, ResultTable, Settings, experiment, unjudged
from symcurv.theory import examples

METHODS = ("gauss-newton", "lm", "trust-exact")
OPTIONS: dict[str, Any] = {"restarts": 0, "max_sweeps": 300, "gradient_tolerance": 1e-8, "path": True}


def cosine(problem: sc.Problem, theta: Floats) -> float:
    """Between -∇E and the Gauss-Newton direction, taken as -adj(J) r, which is finite where J is singular."""
    (a, b), (c, d) = problem.jacobian(theta)
    direction, gradient = np.array([[d, -b], [-c, a]]) @ problem.residuals(theta), problem.gradient(theta)
    return float(abs(direction @ gradient) / np.linalg.norm(direction) / np.linalg.norm(gradient))


def draw(problem: sc.Problem, fits: dict[str, sc.Fit], cosines: list[float]) -> Figure:
    figure, (plane, losses, angle) = plots.figure(1, 3, panel=(4.0, 3.7))
    x, y = np.linspace(-0.05, 3.3, 161), np.linspace(-0.7, 1.7, 161)
    draw_contours(plane, x, y, loss_grid(problem, x, y))
    for (method, fit), style in zip(fits.items(), ("o-", "s--", "^:"), strict=True):
        assert fit.trace.theta is not None
        plane.plot(*fit.trace.theta.T, style, markersize=3)
        losses.plot(np.arange(fit.sweeps + 1) + 1, fit.trace.loss, style, markersize=3, label=method)
    plane.set(title="Paths from (3, 1)", xlabel="x", ylabel="y")
    losses.set(title="Error", xlabel="sweep + 1", ylabel="E", xscale="log", yscale="log")
    angle.plot(cosines, "o-", markersize=3)
    angle.set(title="Gauss-Newton against −∇E", xlabel="sweep", ylabel="cosine of the angle", yscale="log")
    plots.legend(figure, losses)
    return figure


@experiment("powell", source="Mizutani & Dreyfus, Sec. 1")
def powell(settings: Settings) -> Result:
    """Gauss-Newton's failure where the Jacobian loses rank."""
    problem = examples.powell()
    fits = {method: sc.fit(problem, examples.POWELL_START, method, **OPTIONS) for method in METHODS}
    stalled = fits["gauss-newton"]
    assert stalled.trace.theta is not None
    cosines = [cosine(problem, theta) for theta in stalled.trace.theta]
    slope = stalled.trace.gradient_norm[-1]
    finding = unjudged(
        "where Gauss-Newton ends",
        'cites Powell for "a non-stationary limit point"',
        f"x = {stalled.theta[0]:.6f}, |∇E| = {slope:.2f}; cosine of its direction and ∇E {cosines[-1]:.0e}",
    )
    rows = [
        [
            method,
            f"{fit.theta[0]:.9g}",
            f"{fit.theta[1]:.2g}",
            f"{fit.loss:.4g}",
            f"{fit.trace.gradient_norm[-1]:.2g}",
            fit.sweeps,
        ]
        for method, fit in fits.items()
    ]
    return Result(
        "The paper cites the example, but neither prints nor runs it. This is its usual form, r = (x, "
        "10x/(x + 0.1) + 2y²). The line search takes the first local minimiser on each line. A run ends when "
        "every gradient entry is below 1e-8.",
        [finding],
        [ResultTable("Final points", ["method", "x", "y", "E", "|∇E|", "sweeps"], rows)],
        [Plot("paths", "The solution is the origin. Damped steps reach it.", draw(problem, fits, cosines))],
        numbers={"paths": {method: fit.trace.theta for method, fit in fits.items()}, "cosines": cosines},
    )


if __name__ == "__main__":
    run_alone(__file__)
