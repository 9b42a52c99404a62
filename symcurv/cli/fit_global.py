"""`symcurv fit --global`: the search of all the bounds."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from symcurv.errors import InputError

if TYPE_CHECKING:
    from symcurv.branching import GlobalMinimum
    from symcurv.solvers import Fit
    from symcurv.tables import Regression

_SECONDS = 60


def search_bounds(
    data: Regression, descend: Callable[[], Fit], timeout: float | None, jobs: int
) -> GlobalMinimum:
    """It starts from the usual fit, so that running out of time never leaves a worse one."""
    from symcurv.branching import global_minimum
    from symcurv.reports.terminal import progress
    from symcurv.wording import listed

    problem, bounds = data.problem, data.problem.bounds
    ends = {} if bounds is None else bounds.exact
    if missing := [name for name in problem.parameters if None in ends.get(name, [None])]:
        raise InputError(
            f'--global needs both ends of {listed(missing)}, as in --bounds "{missing[0]}=-10:10"'
        )
    start = descend().theta
    with progress("Searching the bounds") as advance:

        def show(lower: float, upper: float) -> None:
            gap = (upper - lower) / abs(upper) if upper and math.isfinite(upper) else math.inf
            advance(0, f": E is from {lower:.7g} to {upper:.7g}, a gap of {gap:.2g}")

        return global_minimum(problem, timeout=timeout or _SECONDS, start=start, jobs=jobs, progress=show)
