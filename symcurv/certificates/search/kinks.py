"""The kinks that stand in the way of a verdict. They are found in floats, and nothing is proved of them."""

import numpy as np

from symcurv.arithmetic import FLOAT64, Array
from symcurv.certificates.verify.neighbourhood import NEAR_ZERO, RELATIVE, VerdictNeighbourhood
from symcurv.models import Problem, switches
from symcurv.wording import rows_named

# In half-widths of the neighbourhood. Its corners reach further than the random moves that measure these.
AT_THETA, INSIDE, NEARBY = 1e-4, 0.3, 3
STEEP = 3  # times what the gradient changes by within the neighbourhood


def _box(near: VerdictNeighbourhood) -> tuple[Array, Array]:
    """theta, and about the neighbourhood's half-widths. The true ones need a Hessian, which may not exist."""
    theta = FLOAT64.array(list(near.theta))
    return theta, np.where(
        theta != 0, float(RELATIVE) * abs(theta), float(NEAR_ZERO) * (abs(theta).max() or 1)
    )


def is_cut_off(near: VerdictNeighbourhood) -> bool:
    """Whether theta is on a kink; or one bars `not_stationary`, and the slope bars the other verdicts."""
    if not switches.has_kinks(near.problem) or near.problem.bounds is not None:
        return False
    theta, widths = _box(near)
    if not AT_THETA <= (distance := switches.distances(near.problem, theta, widths).min()) < INSIDE:
        return bool(distance < AT_THETA)
    _, gradient, hessian = FLOAT64.run(near.problem.evaluator(FLOAT64).derivatives, theta)
    widths = np.maximum(widths, float(NEAR_ZERO) * abs(theta).max())
    return bool((abs(gradient) > STEEP * abs(hessian) @ widths).any())


def kink_obstacle(near: VerdictNeighbourhood) -> tuple[str, bool]:
    """A sentence, or none; and whether theta itself is on the kink, so that no other obstacle matters."""
    if not switches.has_kinks(near.problem):
        return "", False
    distances = switches.distances(near.problem, *_box(near))
    is_on_it = bool(distances.min() < AT_THETA)
    rows = np.flatnonzero(distances < (AT_THETA if is_on_it else NEARBY)).tolist()
    if not rows:
        return "", False
    place = f" in {rows_named(rows)}" if isinstance(near.problem, Problem) else ""
    if is_on_it:
        return f"theta lies on a kink{place}, where E has no Hessian.", True
    return f"A kink{place} lies in or near the neighbourhood of theta, so E may not be smooth there.", False
