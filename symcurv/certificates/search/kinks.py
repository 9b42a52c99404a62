"""Names the rows whose kinks stand in the way of a verdict. It works in floats, and proves nothing."""

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.certificates.verify.neighbourhood import NEAR_ZERO, RELATIVE, VerdictNeighbourhood
from symcurv.models import Problem, switches
from symcurv.wording import rows_named

# In half-widths of the neighbourhood. Its corners reach further than the random moves that measure these.
AT_THETA, NEARBY = 1e-4, 3


def kink_obstacle(near: VerdictNeighbourhood) -> tuple[str, bool]:
    """A sentence, or none; and whether theta itself is on the kink, so that no other obstacle matters."""
    if not switches.has_kinks(near.problem):
        return "", False
    theta = FLOAT64.array(list(near.theta))
    widths = np.where(theta != 0, float(RELATIVE) * abs(theta), float(NEAR_ZERO) * (abs(theta).max() or 1))
    distances = switches.distances(near.problem, theta, widths)
    is_on_it = bool(distances.min() < AT_THETA)
    rows = np.flatnonzero(distances < (AT_THETA if is_on_it else NEARBY)).tolist()
    if not rows:
        return "", False
    place = f" in {rows_named(rows)}" if isinstance(near.problem, Problem) else ""
    if is_on_it:
        return f"theta lies on a kink{place}, where E has no Hessian.", True
    return f"A kink{place} lies in or near the neighbourhood of theta, so E may not be smooth there.", False
