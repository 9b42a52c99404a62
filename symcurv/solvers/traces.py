"""A descent's history."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symcurv.arithmetic import FLOAT64
from symcurv.arithmetic.float64 import norm
from symcurv.models import Landscape
from symcurv.solvers.options import Options
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.steps.linear_algebra import length
from symcurv.solvers.stops import Floats


@dataclass(frozen=True, eq=False)
class Extremes:
    """The Hessian's extreme eigenvalues, and its condition number max|λ| / min|λ|, at a series of points."""

    lowest: Floats
    highest: Floats
    condition: Floats


@dataclass(frozen=True, eq=False)
class SpectrumTrace:
    """The extremes after each of `sweeps`: as float64 reads them, and from enclosures of the true ones."""

    sweeps: NDArray[np.intp]
    float64: Extremes
    enclosed: Extremes


@dataclass(frozen=True, eq=False)
class Trace:
    """Entry 0 is the start, and entry k follows sweep k."""

    loss: Floats
    gradient_norm: Floats
    theta: Floats | None = None
    spectra: SpectrumTrace | None = None


class History:
    """The sweeps of many descents, each under its own number, in the order in which they were made."""

    def __init__(self, options: Options) -> None:
        self._options, self._count = options, 0
        self._keeps_theta = options.path or options.spectrum_every is not None
        self._entries: list[tuple[Any, ...]] = []

    def numbers(self, count: int) -> NDArray[np.intp]:
        self._count += count
        return np.arange(self._count - count, self._count)

    def add(self, numbers: Each, theta: Floats, loss: Each, gradient: Floats) -> None:
        self._entries.append((numbers, loss, length(gradient.T), *(theta.T if self._keeps_theta else ())))

    @cached_property
    def _table(self) -> Floats:
        return np.vstack([np.transpose(entry) for entry in self._entries or [(-1, 0, 0)]])

    def trace(self, number: int, landscape: Landscape, start: Floats, theta: Floats, loss: float) -> Trace:
        """Its ends are taken anew, since a method may refine its last point."""
        ev, recorded = landscape.evaluator(FLOAT64), self._table[self._table[:, 0] == number, 1:]
        with FLOAT64.working():
            ends: Any = [
                [level, norm(ev.gradient(point)), *(point if self._keeps_theta else ())]
                for point, level in ((start, ev.loss(start)), (theta, loss))
            ]
            entries: Floats = np.vstack([ends[0], recorded[:-1], ends[1]] if len(recorded) else ends[1:])
            path, every = entries[:, 2:], self._options.spectrum_every
            spectra = None if every is None else _spectra(landscape, path, every)
        return Trace(entries[:, 0], entries[:, 1], path if self._options.path else None, spectra)


def _spectra(landscape: Landscape, path: Floats, every: int) -> SpectrumTrace:
    sweeps = np.union1d(np.arange(0, len(path), every), [len(path) - 1])
    float64, enclosed = zip(*(_both_readings(landscape, theta) for theta in path[sweeps]), strict=True)
    return SpectrumTrace(sweeps, Extremes(*np.transpose(float64)), Extremes(*np.transpose(enclosed)))


def _both_readings(landscape: Landscape, theta: Floats) -> tuple[list[float], list[float]]:
    from symcurv.spectra import hessian_spectrum

    hessian = landscape.evaluator(FLOAT64).hessian(theta)
    if not np.isfinite(hessian).all():
        return [np.nan] * 3, [np.nan] * 3
    read = np.linalg.eigvalsh(hessian)
    sizes = np.abs(read)
    true = hessian_spectrum(landscape, theta, digits=6)  # more than a plot can show
    return (
        [read[0], read[-1], sizes.max() / sizes.min() if sizes.min() else np.inf],
        [float(true.eigenvalues[0]), float(true.eigenvalues[-1]), float(true.condition)],
    )
