"""Each feature is seen in a curve drawn to the paper's words, and missed in one that is not."""

import numpy as np
import pytest

from symcurv.numerics import _shapes as shapes
from symcurv.reports.experiments import Agreement

SWEEPS = np.arange(41)


def curve(smallest, largest=(0, 0), loss=(0, 0)):
    """Each argument gives decimal exponents at evenly spaced sweeps."""
    low, high, error = (
        10 ** np.interp(SWEEPS, np.linspace(0, 40, len(e)), e) for e in (smallest, largest, loss)
    )
    return shapes.SpectralCurve(SWEEPS, error, np.column_stack([low, high]))


def step(before, after, at):
    return [before] * at + [after] * (41 - at)


EARLY, GRADUAL = curve(step(-4, -16, 5)), curve([-1, -16.5])
CASES = {
    "STEADY_LARGEST": (curve([-9, -9], step(3, 0, 5)), curve([-9, -9], [3, 0])),
    "STEADY_SMALLEST": (EARLY, GRADUAL),
    "STARTS_LOW": (EARLY, GRADUAL),
    "RISES_EARLY": (EARLY, GRADUAL),
    "STAYS_AROUND_1E16": (EARLY, curve(step(-4, -19, 5))),
    "STAYS_ABOVE_1E15": (curve(step(-4, -19, 5)), GRADUAL),
    "RISES_AS_ERROR_FALLS": (
        curve(step(-4, -16, 5), loss=step(0, -3, 5)),
        curve(step(-4, -16, 5), loss=step(0, -3, 7)),
    ),
    "LATE_RISE_AS_ERROR_FALLS": (
        curve(step(-4, -16, 20), loss=step(0, -3, 20)),
        curve(step(-4, -16, 5), loss=step(0, -3, 5)),
    ),
    "DOWN_UP_DOWN": (curve([-1, -9, -4, *[-16] * 18]), curve([-9, -4, *[-16] * 19])),
}


@pytest.mark.parametrize(
    "name", [name for name, value in vars(shapes).items() if isinstance(value, shapes.Feature)]
)
def test_a_feature_is_judged_by_most_runs_under_the_best_reading(name):
    (shown, missed), finding = CASES[name], getattr(shapes, name).finding
    assert finding({"one": [missed] * 3, "other": [shown, shown, missed]}).agreement == Agreement.REPRODUCED
    assert finding({"one": [shown, missed]}).agreement == Agreement.PARTLY
    assert finding({"one": [missed]}).agreement == Agreement.NOT_REPRODUCED
