"""The boxes that wait to be examined."""

import numpy as np

from symcurv.arithmetic import Array
from symcurv.intervals import Interval

MOST_WAITING = 2**18  # past which the search goes depth first, and adds a batch at most for each generation


class Frontier:
    """Boxes with names and ranks. The lowest ranks go first; the newest, among equals or if many wait."""

    def __init__(self, root: Interval, rank: float) -> None:
        self.boxes, self.ranks, self._names = root[None], np.array([rank]), np.array([-1])

    def __len__(self) -> int:
        return len(self.ranks)

    def add(self, boxes: Interval, ranks: Array, names: Array) -> None:
        self.boxes = np.concatenate([self.boxes, boxes])  # type: ignore[assignment]
        self.ranks, self._names = np.concatenate([self.ranks, ranks]), np.concatenate([self._names, names])

    def take(self, most: int) -> tuple[Interval, Array, Array]:
        is_chosen = np.arange(len(self)) >= len(self) - most
        if most < len(self) <= MOST_WAITING:
            is_chosen[(-self.ranks).argsort(kind="stable")] = is_chosen.copy()
        return self.remove(is_chosen)

    def remove(self, which: Array) -> tuple[Interval, Array, Array]:
        removed = self.boxes[which], self.ranks[which], self._names[which]
        self.boxes, self.ranks, self._names = self.boxes[~which], self.ranks[~which], self._names[~which]
        return removed
