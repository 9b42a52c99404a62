"""Batches of descents, spread over workers. Every run names its method and never restarts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import symcurv as sc
from symcurv.reports.experiments import Settings

Floats = NDArray[np.float64]
PAPER_SWEEPS = 20_000
PAPER_STARTS = 100
SEEDS = range(10)
CURVE_POINTS = 150


@dataclass(frozen=True)
class Variant:
    method: str
    order: int = 2
    taylor_steps: int = 1

    def __str__(self) -> str:
        if self.method.startswith("trust-"):
            return self.method
        steps = f", {self.taylor_steps} steps" if self.taylor_steps > 1 else ""
        return f"{self.method.upper()} ({'2nd' if self.order == 2 else '3rd'}{steps})"

    @property
    def options(self) -> dict[str, Any]:
        return vars(self) | {"restarts": 0}


@dataclass(frozen=True)
class Runs:
    problem: sc.Problem
    starts: Floats
    variant: Variant
    sweeps: int
    path: bool = False

    def fits(self) -> list[sc.Fit]:
        return sc.multistart(
            self.problem, self.starts, max_sweeps=self.sweeps, path=self.path, **self.variant.options
        )


@dataclass(frozen=True)
class Run:
    """A fit whose trace is thinned, evenly on a log scale, to what a figure can show."""

    theta: Floats
    loss: float
    stop: str
    sweeps: int
    curve_sweeps: NDArray[np.intp]
    curve_loss: Floats
    curve_theta: Floats | None  # if the path was kept

    @classmethod
    def of(cls, fit: sc.Fit) -> "Run":
        kept = np.unique(np.geomspace(1, fit.sweeps + 1, CURVE_POINTS).round().astype(np.intp)) - 1
        path = None if fit.trace.theta is None else fit.trace.theta[kept]
        return cls(fit.theta, fit.loss, str(fit.stop), fit.sweeps, kept, fit.trace.loss[kept], path)


def _descend(batch: Runs) -> list[Run]:
    return list(map(Run.of, batch.fits()))


def descend(settings: Settings, batches: Sequence[Runs]) -> list[list[Run]]:
    return settings.map(_descend, batches)


def best(runs: Sequence[Run]) -> Run:
    return min(runs, key=lambda run: run.loss)


def median_loss(runs: Sequence[Run]) -> float:
    return float(np.median([run.loss for run in runs]))


def endings(runs: Sequence[Run]) -> dict[str, object]:
    return {name: [getattr(run, name) for run in runs] for name in ("theta", "loss", "stop", "sweeps")}


def curves(runs: dict[Variant, list[Run]]) -> dict[Variant, object]:
    return {
        key: [{"sweep": r.curve_sweeps, "loss": r.curve_loss} for r in batch] for key, batch in runs.items()
    }
