"""Why a descent ended. Only a certificate proves what kind of point it ended at."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Stop(StrEnum):
    CONVERGED = "converged"
    MAX_SWEEPS = "max_sweeps"
    STALLED = "stalled"
    PLATEAU = "plateau"
    DIVERGING = "diverging"
    INVALID = "invalid"


class Reason(Enum):
    """What the diagnosis found. The stop and the message follow from it."""

    DEFINITE = auto()
    SINGULAR = auto()
    EXACT_FIT = auto()
    KINK = auto()
    SWEEP_LIMIT = auto()
    UNRESPONSIVE = auto()
    LEVEL_VALLEY = auto()
    RUNAWAY = auto()
    SEPARATED = auto()
    PARTLY_SEPARATED = auto()
    UNBOUNDED = auto()
    SLOPE = auto()
    NEGATIVE_CURVATURE = auto()
    HIGHER_ORDER = auto()
    DOMAIN_EDGE = auto()
    JAMMED = auto()
    NOT_SMOOTH = auto()
    CANCELLATION = auto()
    OUTWEIGHED = auto()
    OUT_OF_RANGE = auto()
    TOO_LARGE_TO_TELL = auto()
    BAD_INPUT = auto()


_STOPS = {
    **dict.fromkeys([Reason.DEFINITE, Reason.SINGULAR, Reason.EXACT_FIT, Reason.KINK], Stop.CONVERGED),
    **dict.fromkeys([Reason.UNRESPONSIVE, Reason.LEVEL_VALLEY], Stop.PLATEAU),
    **dict.fromkeys([Reason.RUNAWAY, Reason.UNBOUNDED], Stop.DIVERGING),
    **dict.fromkeys([Reason.SEPARATED, Reason.PARTLY_SEPARATED], Stop.DIVERGING),
    Reason.SWEEP_LIMIT: Stop.MAX_SWEEPS,
    Reason.BAD_INPUT: Stop.INVALID,
}


@dataclass(frozen=True)
class Search:
    """How many descents a global search made, and how many of them reached the least E."""

    descents: int
    reached: int
    rivals_of: Callable[[Any], tuple[Any, ...]] = field(compare=False, repr=False)


@dataclass(frozen=True)
class Ending:
    """A reason, with the parameters and rows concerned.

    `adrift` names the parameters that have no best value. `lower` is a point with a lower E, and `refined`
    the same minimum to more digits, if either was found. `search` is the one that this descent won.
    """

    reason: Reason
    names: Sequence[str] = ()
    rows: Sequence[int] = ()
    adrift: Sequence[str] = ()
    lower: Floats | None = field(default=None, compare=False, repr=False)
    refined: Floats | None = field(default=None, compare=False, repr=False)
    search: Search | None = field(default=None, compare=False, repr=False)

    @cached_property
    def stop(self) -> Stop:
        return _STOPS.get(self.reason, Stop.STALLED)


DEFINITE, EXACT_FIT = Ending(Reason.DEFINITE), Ending(Reason.EXACT_FIT)
