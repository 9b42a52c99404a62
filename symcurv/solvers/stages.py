"""The stages of every fit: the descents, any search, and what kinks call for."""

import numpy as np

from symcurv.models.switches import has_kinks
from symcurv.solvers.descents import Descents
from symcurv.solvers.kinks.settling import settle
from symcurv.solvers.loop import OnFinish
from symcurv.solvers.rule import Method
from symcurv.solvers.starts.restarts import descend_and_search
from symcurv.solvers.starts.squares_first import SquaresFirst, search_by_squares
from symcurv.solvers.stops import Floats
from symcurv.solvers.traces import History


def solve(method: Method, starts: Floats, history: History | None, on_finish: OnFinish = None) -> Descents:
    """A row of `starts` has NaN for each value that is left to the search."""
    if isinstance(method, SquaresFirst) and np.isnan(starts).any():
        descents = search_by_squares(method, starts, history, on_finish)
    else:
        descents = descend_and_search(method, starts, history, on_finish)
    if has_kinks(method.landscape):
        settle(method, descents)
    return descents
