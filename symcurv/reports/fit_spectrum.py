"""The panel of a fit's figure that shows the Hessian's eigenvalues."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from flint import arb, arb_mat

from symcurv.arithmetic import FLOAT64, Balls
from symcurv.reports import plots
from symcurv.solvers.stops import Reason
from symcurv.spectra import enclose

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from symcurv.certificates import Certificate
    from symcurv.models import Problem
    from symcurv.solvers import Fit

_ENCLOSED_ROWS = 50_000  # above this, a pass in ball arithmetic is too long to wait for a picture
_BITS = 320
_LEGEND_ROW = 0.14  # of the height that the eigenvalues take


def draw_spectrum(axes: Axes, problem: Problem, fit: Fit, proof: Certificate | None) -> None:
    from matplotlib.ticker import MaxNLocator

    enclosed = problem.rows <= _ENCLOSED_ROWS
    with (balls := Balls(_BITS)).working():
        hessian = (
            _enclosed_hessian(problem, fit, proof, balls) if enclosed else _rounded_hessian(problem, fit)
        )
        values = enclose(hessian, arb(1e-3)) if all(map(arb.is_finite, hessian.entries())) else []
        heights = np.array([float(value.abs_upper().log_base(10)) for value in values])
    signs = np.array([(value > 0) - (value < 0) for value in values])
    # An exact zero has no height of its own, so it goes below the rest.
    heights[signs == 0] = np.nan_to_num(heights[signs == 0], nan=min(heights[signs != 0], default=0) - 16)
    kinds = (1, "positive", "o", plots.BLUE), (-1, "negative", "s", plots.VERMILION)
    for sign, name, marker, colour in (*kinds, (0, "not told from zero", "v", plots.GREY)):
        if (places := np.flatnonzero(signs == sign)).size:
            axes.plot(places + 1, heights[places], marker, color=colour, label=name)
    source = "not finite" if not values else "enclosed" if enclosed else "float64 estimates"
    subject = "One side's" if fit.ending.reason in (Reason.KINK, Reason.JAMMED) else "Hessian"
    axes.set(title=f"{subject} eigenvalues ({source})", xlabel="in ascending order", ylabel="magnitude")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter("$10^{{{x:.0f}}}$")
    if values:
        low, high = heights.min() - 1.05, heights.max() + 1.05
        # A legend's own search for a free place lets it cover all of a marker but its centre.
        high += (high - low) * _LEGEND_ROW * len(set(signs))
        axes.set(xlim=(0.5, len(values) + 0.5), ylim=(low, high))
        axes.legend(loc="upper left")


def _enclosed_hessian(problem: Problem, fit: Fit, proof: Certificate | None, balls: Balls) -> arb_mat:
    theta = balls.array(proof.exact_point if proof else fit.theta)
    if proof and proof.verdict.startswith("nonstrict"):
        # Beside such a point its zero eigenvalues take either sign, so the ball has to hold the point itself.
        theta = theta + arb(0, balls.number(proof.radius))
    return arb_mat(problem.evaluator(balls).hessian(theta).tolist())


def _rounded_hessian(problem: Problem, fit: Fit) -> arb_mat:
    """Widened by a few roundings, so that float64's noise is not drawn with a sign."""
    with FLOAT64.working():
        hessian = problem.evaluator(FLOAT64).hessian(fit.theta)
    return arb_mat(hessian.tolist()) * arb(1, 1e-15)
