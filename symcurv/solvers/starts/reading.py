"""Reading the user's starts, and refusing those from which no descent is possible."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.errors import InputError
from symcurv.models import Landscape, Problem
from symcurv.models.names import labels_of
from symcurv.solvers.stops import Floats
from symcurv.wording import rows_named


def open_start(landscape: Landscape, start: Any) -> Floats | None:
    """The start with NaN for each parameter that it leaves out, or None if it leaves out none."""
    start = {} if start is None else landscape.for_each_level(start)
    if (labels := labels_of(start)) is None or len(labels) >= len(landscape.parameters):
        return None
    given = set(map(str, labels))
    missing = {name: 0 for name in landscape.parameters if name not in given}
    values = landscape.point({label: start[label] for label in labels} | missing, "start").floats
    return inside(landscape, np.where([name in missing for name in landscape.parameters], np.nan, values))


def inside(landscape: Landscape, theta: Floats) -> Floats:
    if (box := landscape.bounds) is not None:
        for i in np.flatnonzero((theta < box.lower) | (theta > box.upper)):
            raise InputError(
                f"the start of {landscape.parameters[i]}, {theta[i]:g}, is outside its bounds, "
                f"{box.lower[i]:g} to {box.upper[i]:g}"
            )
    return theta


def read_start(landscape: Landscape, start: Any) -> Floats:
    theta = inside(landscape, landscape.floats(start, "theta"))
    if np.isfinite(landscape.loss(theta)):
        return theta
    with FLOAT64.working():
        if isinstance(landscape, Problem) and landscape.is_sum_of_squares:
            sizes = np.abs(landscape.residuals(theta))
            if rows := landscape.rows_of(~np.isfinite(sizes)):
                raise InputError(
                    f"the model is not finite at the start: it overflows or is undefined in "
                    f"{rows_named(rows)}; give another start, or none"
                )
            rows = landscape.rows_of(sizes == sizes.max())[:1]
            raise InputError(f"the loss overflows at the start, above all in {rows_named(rows)}")
    raise InputError("the loss is not finite at the start")


def read_starts(landscape: Landscape, starts: Any) -> Floats:
    if hasattr(starts, "iterrows"):  # a data frame
        starts = [row for _, row in starts.iterrows()]
    elif hasattr(starts, "tolist") and not hasattr(starts, "dtype"):  # SymPy's and mpmath's matrices
        starts = starts.tolist()
    if (
        not isinstance(starts, Iterable)
        or isinstance(starts, str | Mapping)
        or getattr(starts, "ndim", 2) != 2
    ):
        raise InputError("starts must be a sequence of starts, or an array with one start in each row")
    listed = list(starts)
    if not listed:
        raise InputError("starts is empty")
    row = 0
    try:
        points = np.empty((len(listed), len(landscape.parameters)))
        for row, start in enumerate(listed):
            points[row] = inside(landscape, landscape.floats(start, "theta"))
        losses = FLOAT64.run(landscape.evaluator(FLOAT64).loss, points)
        for row in np.flatnonzero(~np.isfinite(losses)).tolist():
            read_start(landscape, listed[row])
    except InputError as error:
        raise InputError(f"starts, row {row}: {error}") from None
    return points
