"""What `fit_many` returns."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from symcurv.solvers.result import Fit
from symcurv.solvers.stops import Floats, Stop
from symcurv.wording import counted

MOST_EXPLAINED = 3  # sets whose message is printed


@dataclass(frozen=True, eq=False, repr=False)
class Fits(Sequence[Fit]):
    """Arrays with a row for each data set. `fits[i]` is that set's `Fit`."""

    parameters: tuple[str, ...]
    theta: Floats
    stderr: Floats
    loss: Floats
    stop: NDArray[Any]
    _fit: Callable[[int], Fit]

    @property
    def values(self) -> dict[str, Floats]:
        return dict(zip(self.parameters, self.theta.T, strict=True))

    def __len__(self) -> int:
        return len(self.loss)

    @overload
    def __getitem__(self, index: int) -> Fit: ...

    @overload
    def __getitem__(self, index: slice) -> list[Fit]: ...

    def __getitem__(self, index: int | slice) -> Fit | list[Fit]:
        chosen = range(len(self))[index]
        return self._fit(chosen) if isinstance(chosen, int) else [*map(self._fit, chosen)]

    def __repr__(self) -> str:
        counts = ", ".join(f"{count:,} {stop}" for stop, count in Counter(self.stop).most_common())
        others = np.flatnonzero(self.stop != Stop.CONVERGED)[:MOST_EXPLAINED].tolist()
        lines = [f"set {i}, {self.stop[i]}: {self[i].message}" for i in others]
        return "\n".join([f"{counted(len(self), 'data set')}: {counts}", *lines])
