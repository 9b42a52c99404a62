"""Example 2: the landscape of f = p φ(vx) on four N-shaped data.

E is quadratic in p, least at p(v) = h·t / h·h with h = φ(vx). Every stationary point lies on that valley
floor, at a root of ∂E/∂v there.
"""

from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.optimize import brentq

import symcurv as sc
from symcurv.numerics import run_alone
from symcurv.numerics._pictures import draw_contours, loss_grid
from symcurv.reports import plots
from symcurv.reports.experiments import Finding, Plot, Result, Settings, agreement, experiment, printed
from symcurv.theory import examples

V = np.linspace(-8, 8, 161)
Points = dict[str, NDArray[np.float64]]
MARKS = {"minimum": ("o", plots.VERMILION), "saddle": ("X", plots.BLACK), "attractor": ("v", plots.PURPLE)}


def floor(problem: sc.Problem, v: float) -> NDArray[np.float64]:
    return np.array([-problem.gradient([0, v])[0] / problem.hessian([0, v])[0, 0], v])


def stationary_points(problem: sc.Problem) -> Points:
    def slope(v: float) -> float:
        return float(problem.gradient(floor(problem, v))[1])

    roots = [brentq(slope, a, b, xtol=1e-15) for a, b in pairwise(V) if slope(a) * slope(b) < 0]
    points = [floor(problem, v) for v in roots]
    return {
        "saddle" if sc.hessian_spectrum(problem, point).inertia[1] else "minimum": point for point in points
    }


def draw(problem: sc.Problem, points: Points, floor_loss: list[float]) -> Figure:
    figure, (near, far, surface, profile) = plots.figure(2, 2)
    for axes, title, p, v in (
        (near, "(a) Magnified", np.linspace(0.2, 1.4, 81), np.linspace(-2, 1.5, 81)),
        (far, "(b) From afar", np.linspace(-0.5, 2, 81), np.linspace(V[0], V[-1], 81)),
    ):
        grid = loss_grid(problem, p, v)
        draw_contours(axes, p, v, grid)
        for kind, point in points.items():
            axes.plot(*point, MARKS[kind][0], color=MARKS[kind][1], markeredgecolor="white", markersize=9)
        axes.set(title=title, xlabel="p", ylabel="v", xlim=p[[0, -1]], ylim=v[[0, -1]])
    surface.remove()
    solid = figure.add_subplot(surface.get_subplotspec(), projection="3d", elev=25, azim=-20)
    solid.plot_surface(*np.meshgrid(p, v), grid, cmap="viridis")
    solid.set(title="(c) In three dimensions", xlabel="p", ylabel="v", zlabel="E", xticks=[0, 1, 2])
    profile.plot(V, floor_loss)
    for kind, point in points.items():
        profile.plot(point[1], problem.loss(point), MARKS[kind][0], color=MARKS[kind][1], label=kind)
    profile.set(title="(d) With p at its best", xlabel="v", ylabel="E")
    profile.legend()
    return figure


def split_findings(p: float, v: float) -> list[Finding]:
    def least(zeta: float, nudge: float = 0) -> float:
        theta = [zeta * p, (1 - zeta) * p, v + nudge, v + nudge]
        return float(sc.hessian_spectrum(examples.example_2(units=2), theta).eigenvalues[0])

    at_half, nudged = least(0.5), max(least(0.5, 1e-3), least(0.5, -1e-3))
    return [
        printed("1-2-1 network: λmin at ζ = −1.5", ["-0.2307"], [least(-1.5)]),
        Finding(
            "λmin at ζ = ½; then with v* ± 0.001",
            "semidefinite; indefinite",
            f"{at_half:.1e}; {nudged:.1e}",
            agreement(abs(at_half) < 1e-12 and nudged < -1e-12),
            "Reproduced if λmin is within 1e-12 of zero at the point, and below −1e-12 on both sides of it.",
        ),
    ]


@experiment("landscape", source="Mizutani & Dreyfus, Sec. 2.3, Fig. 2")
def landscape(settings: Settings) -> Result:
    """Example 2's minimum, saddle and attractor at infinity."""
    problem = examples.example_2()
    points = stationary_points(problem)
    floor_loss = [problem.loss(floor(problem, v)) for v in V]
    # Beyond the saddle, E falls all the way to the edge of the picture.
    if np.all(np.diff(floor_loss)[V[1:] < points["saddle"][1]] > 0):
        points["attractor"] = floor(problem, V[0])
    minimum = points["minimum"]
    eigenvalues = sc.hessian_spectrum(problem, minimum).eigenvalues
    kinds = Finding(
        "kinds of point",
        "minimum, saddle, attractor at infinite v",
        ", ".join(f"{kind} (E = {problem.loss(point):.4f})" for kind, point in points.items()),
        agreement(len(points) == 3, partly=len(points) == 2),
        "Reproduced if all three kinds are found, the attractor as a floor that falls to the grid's end.",
    )
    caption = "Fig. 2. The attractor lies at v → −∞ and is marked at the edge; the other end repels."
    return Result(
        f"Stationary points are bracketed on {len(V)} values of v from {V[0]:g} to {V[-1]:g}, with p at its "
        "best.",
        [
            printed("minimum: p*, v*, E", ["1.0185", "0.3571", "0.4111"], [*minimum, problem.loss(minimum)]),
            printed("minimum: eigenvalues", ["0.8254", "1.4824"], eigenvalues),
            kinds,
            *split_findings(*minimum),
        ],
        plots=[Plot("views", caption, draw(problem, points, floor_loss))],
        numbers={"points": points, "v": V, "loss with p at its best": floor_loss},
        formulas={"The model": problem.model.expression},
    )


if __name__ == "__main__":
    run_alone(__file__)
