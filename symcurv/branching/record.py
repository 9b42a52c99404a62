"""The steps of a search in the order that it took them, and the subdivision that they make."""

import numpy as np

from symcurv.arithmetic import Array
from symcurv.certificates.bounds_format import step_type
from symcurv.errors import InputError

MOST_BYTES = 2**27  # past which the steps are forgotten, so that memory stays bounded


def unexamined(count: int, size: int) -> Array:
    steps = np.zeros(count, step_type(size))
    steps["level"] = np.nan
    return steps


class Record:
    """The root is named -1, and the children of the k-th box 2k and 2k + 1."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._entry = np.dtype([("name", "i4"), ("bound", "f8"), ("step", step_type(size))])
        self._parts: list[Array] = []
        self.count = 0

    @property
    def is_whole(self) -> bool:
        return self.count * self._entry.itemsize <= MOST_BYTES

    def add(self, names: Array, bounds: Array, steps: Array) -> int:
        """The k of the first of them."""
        self.count += len(names)
        self._parts.append(part := np.empty(len(names), self._entry))
        part["name"], part["bound"], part["step"] = names, bounds, steps
        if not self.is_whole:
            self._parts.clear()
        return self.count - len(names)

    def subdivision(self, enough: float) -> Array:
        """Breadth first, and no further down than to a bound that is high enough."""
        if not self.is_whole:
            raise InputError(
                f"the subdivision has {self.count:,} boxes, and is past the limit of {MOST_BYTES >> 20} MiB "
                "on what is kept. The bounds hold; for a certificate, use a smaller box or a wider gap"
            )
        waiting = np.zeros(1, self._entry)
        waiting["step"] = unexamined(1, self._size)
        entries = np.concatenate([*self._parts, waiting])
        places = np.full(2 * self.count + 1, -1)
        places[entries["name"][:-1]] = np.arange(self.count)
        generations, own = [], places[-1:]
        while len(own):
            generations.append(steps := entries["step"][own])
            steps["children"] *= entries["bound"][own] < enough
            own = places[(2 * own[:, None] + [0, 1])[steps["children"][:, None] > [0, 1]]]
        return np.concatenate(generations)
