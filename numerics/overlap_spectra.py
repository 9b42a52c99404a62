"""Example 1: how the split p = ζp + (1 − ζ)p of one exponential into two changes the Hessian's spectrum."""

import numpy as np
from numpy.typing import NDArray

import symcurv as sc
from symcurv.numerics import run_alone
from symcurv.reports import plots
from symcurv.reports.experiments import Finding, Plot, Result, Settings, agreement, experiment, printed
from symcurv.theory import examples

ZETA = np.arange(-200, 301) / 200
ROUNDING = 1e-9  # far above float64's error in these 4×4 Hessians, whose entries are below 200
STYLES = {"λmin of ∇²E": "-", "λmin of S": "--", "entry (3, 3)": ":", "entry (4, 4)": "-."}


def along_the_line(data_set: int, p: float, v: float) -> dict[str, NDArray[np.float64]]:
    problem = examples.example_1(data_set, units=2)
    line = [[zeta * p, (1 - zeta) * p, v, v] for zeta in ZETA]
    hessians = np.array([problem.hessian(theta) for theta in line])
    curvatures = np.array([problem.residual_curvature(theta) for theta in line])
    return {
        "λmin of ∇²E": np.linalg.eigvalsh(hessians)[:, 0],
        "λmin of S": np.linalg.eigvalsh(curvatures)[:, 0],
        "entry (3, 3)": hessians[:, 2, 2],
        "entry (4, 4)": hessians[:, 3, 3],
        "gradient norm": np.linalg.norm([problem.gradient(theta) for theta in line], axis=1),
    }


def turns_indefinite(data_set: int, curves: dict[str, NDArray[np.float64]]) -> Finding:
    negative = curves["λmin of ∇²E"] < -ROUNDING
    edges = np.flatnonzero(np.diff(negative, prepend=False, append=False)).reshape(-1, 2)
    ranges = " and ".join(f"[{ZETA[first]:g}, {ZETA[end - 1]:g}]" for first, end in edges)
    return Finding(
        f"set {data_set}: ζ with ∇E = 0 and ∇²E indefinite",
        "some",
        ranges or "none",
        agreement(negative.any() and curves["gradient norm"].max() < ROUNDING),
        "Reproduced if the gradient is below 1e-9 on the whole line and λmin is below −1e-9 on part of it.",
    )


@experiment("overlap-spectra", source="Mizutani & Dreyfus, Sec. 2.3, Fig. 1")
def overlap_spectra(settings: Settings) -> Result:
    """The spectrum along a line of overlapping nodes."""
    figure, panels = plots.figure(1, 2)
    findings: list[Finding] = []
    numbers: dict[str, object] = {"zeta": ZETA}
    for data_set, axes in enumerate(panels, 1):
        fit = sc.fit(examples.example_1(data_set), [1, 0.1], restarts=0)
        curves = numbers[f"set {data_set}"] = along_the_line(data_set, *fit.theta)
        findings.append(printed(f"set {data_set}: p*, v*, E", ["2", "0", "2"], [*fit.theta, fit.loss]))
        findings.append(turns_indefinite(data_set, curves))
        for label, style in STYLES.items():
            axes.plot(ZETA, curves[label], style, label=label)
        axes.set(title=f"Data set {data_set}", xlabel="ζ", ylabel="curvature", ylim=(-20, 20))
    plots.legend(figure, panels[0])
    return Result(
        f"One exponential is fitted, then split at {len(ZETA)} values of ζ from {ZETA[0]:g} to {ZETA[-1]:g}.",
        findings,
        plots=[Plot("spectra", "Fig. 1: E and its gradient stay fixed while the curvature changes.", figure)],
        numbers=numbers,
        formulas={"The model": examples.example_1(units=2).model.expression},
    )


if __name__ == "__main__":
    run_alone(__file__)
