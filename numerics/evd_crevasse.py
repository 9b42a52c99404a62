"""Why MLPs have crevasses, and why the Hessian's eigenvectors help in one.

The paper's Fig. 2 is a sketch. Ours is the product unit f = a xᵇ on inputs so close together that a and b
nearly stand in for each other. E is quadratic in a, so the gutter's floor is known: a(b) = xᵇ·y / xᵇ·xᵇ.
"""

import numpy as np
from matplotlib.figure import Figure

import symcurv as sc
from symcurv.numerics import run_alone
from symcurv.numerics._pictures import draw_contours, loss_grid
from symcurv.numerics._runs import Floats, Variant
from symcurv.reports import plots
from symcurv.reports.experiments import Finding, Plot, Result, Settings, agreement, experiment, unjudged

X = np.linspace(0, 1, 201)
NARROW_X = np.linspace(0.499, 0.501, 21)
NARROW_Y = 2 * NARROW_X**2
START = (1.0, 0.0)
SWEEPS = 200


def influence() -> tuple[Finding, Figure, dict[str, Floats]]:
    outputs = sc.Problem(sc.Model("w0 + x^w11", inputs=["x"]), X, np.zeros_like(X)).residuals
    curves = {"both 1": outputs([1, 1]), "w0 = 2": outputs([2, 1]), "w11 = 2": outputs([1, 2])}
    figure, panels = plots.figure(1, 2)
    for axes, changed in zip(panels, ("w0 = 2", "w11 = 2"), strict=True):
        axes.plot(X, curves["both 1"], label="w0 = w11 = 1")
        axes.plot(X, curves[changed], "--", label=changed)
        axes.set(title=f"One is added to {changed.split()[0]}", xlabel="x", ylabel="f", ylim=(0.9, 3.1))
        axes.legend()
    wide, slight = (np.abs(curves[key] - curves["both 1"]).max() for key in ("w0 = 2", "w11 = 2"))
    rule = "Reproduced if the second change is under half the first."
    quantity = "greatest change in f when w0, w11 grow by 1"
    ours = f"{wide:.2f}, {slight:.2f}"
    return (
        Finding(quantity, '"changes widely", "hardly changes"', ours, agreement(slight < wide / 2), rule),
        figure,
        curves,
    )


def floor(b: float) -> Floats:
    powers = NARROW_X**b
    return np.array([powers @ NARROW_Y / (powers @ powers), b])


def alignment(problem: sc.Problem, b: float) -> tuple[float, float]:
    """At the floor: the condition number, and the degrees between it and the flattest eigenvector."""
    tangent = floor(b + 1e-4) - floor(b - 1e-4)
    steep = np.linalg.eigh(problem.hessian(floor(b))).eigenvectors[:, 1]
    angle = np.degrees(np.arcsin(abs(steep @ tangent) / np.linalg.norm(tangent)))
    return float(sc.hessian_spectrum(problem, floor(b)).condition), float(angle)


def draw_gutter(problem: sc.Problem, fits: dict[Variant, sc.Fit]) -> Figure:
    figure, (plane, losses) = plots.figure(1, 2, panel=(5.2, 4.2))
    a, b = np.linspace(0.2, 2.7, 161), np.linspace(-0.2, 2.3, 161)
    draw_contours(plane, a, b, loss_grid(problem, a, b))
    for (variant, fit), colour in zip(fits.items(), (plots.VERMILION, plots.BLUE), strict=True):
        assert fit.trace.theta is not None
        plane.plot(*fit.trace.theta.T, color=colour, linewidth=2, label=str(variant))
        losses.plot(np.arange(fit.sweeps + 1) + 1, fit.trace.loss, color=colour, label=str(variant))
    point = floor(1.4)
    vectors = np.linalg.eigh(problem.hessian(point)).eigenvectors
    plane.quiver(*np.tile(point, (2, 1)).T, *vectors, scale=5, zorder=3)
    plane.plot(2, 2, "*", color=plots.BLACK, markersize=11, label="minimum")
    plane.set(title="The Hessian's eigenvectors (arrows)", xlabel="a", ylabel="b", aspect="equal")
    plane.set(xlim=a[[0, -1]], ylim=b[[0, -1]])
    plane.legend(loc="lower right")
    losses.set(title="Descent along the gutter", xlabel="sweep + 1", ylabel="E", xscale="log", yscale="log")
    losses.legend()
    return figure


@experiment("evd-crevasse", source="Satoh & Nakano, Sec. II and III, Figs. 1 and 2")
def evd_crevasse(settings: Settings) -> Result:
    """The unequal influence of weights, and eigenvectors in a crevasse."""
    unequal, figure, curves = influence()
    problem = sc.Problem(sc.Model("a*x^b", inputs=["x"]), NARROW_X, NARROW_Y)
    conditions, angles = np.transpose([alignment(problem, b) for b in np.linspace(0, 2, 21)])
    parallel = unjudged(
        "an eigenvector and the floor of a gutter",
        '"we can expect" them to be "almost parallel"',
        f"within {angles.max():.1e}°, at condition {conditions.min():.1e} or more",
    )
    fits = {
        variant: sc.fit(problem, START, max_sweeps=SWEEPS, path=True, **variant.options)
        for variant in (Variant("bp"), Variant("evd3"))
    }
    return Result(
        "Fig. 2 is a sketch in the paper; here f = a·x^b is fitted to 2x² on x from 0.499 to 0.501, for "
        f"{SWEEPS} sweeps.",
        [unequal, parallel],
        plots=[
            Plot("influence", "Fig. 1: the output of f = w0 + x^w11.", figure),
            Plot("gutter", "Fig. 2: one eigenvector follows the floor.", draw_gutter(problem, fits)),
        ],
        numbers={
            "x": X,
            "outputs": curves,
            "conditions": conditions,
            "angles": angles,
            "paths": {variant: fit.trace.theta for variant, fit in fits.items()},
        },
    )


if __name__ == "__main__":
    run_alone(__file__)
