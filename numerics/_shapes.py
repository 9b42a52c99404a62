"""The shape of the Hessian's spectrum along a run, against what Satoh and Nakano say of Figs. 4, 6 and 8.

The paper draws one run and describes it in words, so every threshold here is ours. Its "early stage" is taken
as the first quarter of a run's sweeps, and "around" or "rapid" as a factor of 10.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

import symcurv as sc
from symcurv.numerics._runs import Floats, Run
from symcurv.reports.experiments import Finding, agreement


@dataclass(frozen=True)
class SpectralCurve:
    """One reading of the Hessian's eigenvalues, at the sweeps that a run kept."""

    sweeps: NDArray[np.intp]
    loss: Floats
    eigenvalues: Floats  # a row for each sweep, ascending

    @property
    def largest(self) -> Floats:
        return np.asarray(np.abs(self.eigenvalues).max(axis=1))

    @property
    def smallest(self) -> Floats:
        """In size, with a floor that keeps the condition number finite where float64 reads an exact zero."""
        floor = np.finfo(float).tiny * self.largest
        return np.asarray(np.maximum(np.abs(self.eigenvalues).min(axis=1), floor))

    @property
    def condition(self) -> Floats:
        return self.largest / self.smallest

    @property
    def late(self) -> NDArray[np.bool_]:
        return np.asarray(self.sweeps >= self.sweeps[-1] / 4)


@dataclass(frozen=True)
class Readings:
    """The spectrum as float64 reads it, and as ball arithmetic encloses it."""

    float64: SpectralCurve
    true: SpectralCurve

    @classmethod
    def of(cls, problem: sc.Problem, run: Run) -> Self:
        assert run.curve_theta is not None
        read, true = map(
            np.array, zip(*(eigenvalues(problem, theta) for theta in run.curve_theta), strict=True)
        )
        return cls(*(SpectralCurve(run.curve_sweeps, run.curve_loss, values) for values in (read, true)))


def eigenvalues(problem: sc.Problem, theta: Floats) -> tuple[Floats, Floats]:
    """In float64, and truly."""
    true = sc.hessian_spectrum(problem, theta, digits=4).eigenvalues
    return np.linalg.eigvalsh(problem.hessian(theta)), np.array(true, dtype=float)


def by_reading(runs: Sequence[Readings], prefix: str = "") -> dict[str, list[SpectralCurve]]:
    return {f"{prefix}float64": [run.float64 for run in runs], f"{prefix}true": [run.true for run in runs]}


@dataclass(frozen=True)
class Feature:
    """Something that the paper sees in its curves: a measurement of one run, and the range that shows it."""

    quantity: str
    paper: str
    measure: Callable[[SpectralCurve], Any]
    low: float
    high: float
    shown_if: str

    def finding(self, readings: Mapping[str, Sequence[SpectralCurve]]) -> Finding:
        shares, names = [], defaultdict(list)  # readings that agree are shown together
        for name, curves in readings.items():
            values = np.array([self.measure(curve) for curve in curves], dtype=float)
            shown = (self.low <= values) & (values <= self.high)
            shares.append(shown.mean())
            names[f"{shown.sum()} of {len(curves)} runs, median {np.median(values):.3g}"].append(name)
        ours = "; ".join(f"{' and '.join(same)}: {text}" for text, same in names.items())
        rule = (
            f"A run shows it if {self.shown_if}. Reproduced if most runs do under some reading; partly if "
            "any does."
        )
        return Finding(self.quantity, self.paper, ours, agreement(max(shares) > 0.5, max(shares)), rule)


def _spread(values: Floats) -> float:
    return float(values.max() / values.min())


def _swings(values: Floats) -> int:
    """How many tenfold moves alternate, starting with a fall."""
    count, turn = 0, -np.inf
    for level in np.log10(values):
        height = -level if count % 2 else level
        count, turn = (count + 1, -height) if height <= turn - 1 else (count, max(turn, height))
    return count


def _jumps(curve: SpectralCurve) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """From one kept sweep to the next: where the condition rises tenfold, and where E also so falls."""
    rises = curve.condition[1:] / 10 >= curve.condition[:-1]
    return rises, rises & (curve.loss[1:] <= curve.loss[:-1] / 10)


def _share_of_jumps_with_a_fall(curve: SpectralCurve) -> float:
    rises, together = _jumps(curve)
    return float(together.sum() / max(rises.sum(), 1))


def _stays(paper: str, low: float, high: float) -> Feature:
    def share(curve: SpectralCurve) -> float:
        inside = (low <= curve.condition) & (curve.condition <= high)
        return float(np.average(inside, weights=curve.late * np.diff(curve.sweeps, prepend=-1)))

    return Feature(
        f"share of the late sweeps with a condition number from {low:.0e} to {high:.0e}".replace("+", ""),
        paper,
        share,
        0.5,
        1,
        "the share is at least a half",
    )


_STEADY = 1, 2, "the factor is at most 2"
STEADY_LARGEST = Feature(
    "factor by which the largest eigenvalue varies late",
    '"almost constant"',
    lambda curve: _spread(curve.largest[curve.late]),
    *_STEADY,
)
STEADY_SMALLEST = Feature(
    "factor by which the smallest eigenvalue varies late",
    '"almost constant"',
    lambda curve: _spread(curve.smallest[curve.late]),
    *_STEADY,
)
STARTS_LOW = Feature(
    "condition number at the start",
    "1e4",
    lambda curve: curve.condition[0],
    1e3,
    1e5,
    "it is from 1e3 to 1e5",
)
RISES_EARLY = Feature(
    "greatest condition number in the early stage",
    "1e16",
    lambda curve: curve.condition[~curve.late].max(initial=1),
    1e15,
    np.inf,
    "it reaches 1e15",
)
STAYS_AROUND_1E16 = _stays('stays "around" 1e16', 1e15, 1e17)
STAYS_ABOVE_1E15 = _stays("stays between 1e15 and 1e20", 1e15, 1e20)
RISES_AS_ERROR_FALLS = Feature(
    "share of the condition number's tenfold rises that come with a tenfold fall in E",
    '"a remarkable tendency"',
    _share_of_jumps_with_a_fall,
    0.5,
    1,
    "the share is at least a half",
)
LATE_RISE_AS_ERROR_FALLS = Feature(
    "late tenfold rises of the condition number that come with a tenfold fall in E",
    "one, around sweep 200",
    lambda curve: np.sum(_jumps(curve)[1] & curve.late[1:]),
    1,
    np.inf,
    "there is one, at any sweep",
)
DOWN_UP_DOWN = Feature(
    "tenfold swings of the smallest eigenvalue in the early stage",
    '"down, up and down"',
    lambda curve: _swings(curve.smallest[~curve.late]),
    3,
    np.inf,
    "there are at least three, the first downward",
)
