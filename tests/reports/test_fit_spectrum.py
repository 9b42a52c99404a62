"""The panel of a fit's figure that shows the eigenvalues."""

import pytest

import symcurv as sc
from symcurv.reports import fit_figure, plots


@pytest.mark.parametrize("formula", ["a + b*x", "a*b*x - c^2"])
def test_the_legend_covers_no_eigenvalue(formula):
    problem = sc.Problem(sc.Model(formula), [0, 1e4, 2e4, 3e4], [-9, 2, 3, 4])
    fit = sc.fit(problem, [0] * len(problem.parameters), restarts=0, max_sweeps=1)
    with plots.default_style():
        figure = fit_figure.draw_with_verdict(fit, formula, None)
        figure.draw_without_rendering()
        (panel,) = (axes for axes in figure.axes if "eigenvalues" in axes.get_title())
        assert panel.get_legend().get_window_extent().y0 > max(x.get_window_extent().y1 for x in panel.lines)
