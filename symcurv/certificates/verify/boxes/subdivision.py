"""How a box is cut up. A step trims its sides, and then keeps it (1 child), splits it (2) or ends there (0).

`trims` are the 256ths of each side that are cut from below and from above. A split is along `axis`, at
`place` 256ths of the trimmed side. `level` and `guess` go to `relax`.

Each end comes from a few IEEE operations, so every processor finds the same boxes. The children cover the
trimmed box however those round.
"""

import numpy as np

from symcurv.arithmetic import Array
from symcurv.intervals import Interval

PARTS = 256


def trimmed(boxes: Interval, trims: Array) -> Interval:
    part = (boxes.hi - boxes.lo) / PARTS
    lo = np.minimum(boxes.lo + part * trims[:, 0], boxes.hi)
    return Interval(lo, np.maximum(boxes.hi - part * trims[:, 1], lo))


def cuts(boxes: Interval, places: Array) -> Array:
    return np.asarray(np.minimum(boxes.lo + (boxes.hi - boxes.lo) / PARTS * places, boxes.hi))


def children(kept: Interval, steps: Array) -> tuple[Interval, Array, Array]:
    """Those of trimmed boxes, in order; and the parent of each, and whether it is a second child."""
    parents = np.repeat(np.arange(len(steps)), steps["children"])
    boxes, split = kept[parents], np.flatnonzero(np.diff(parents) == 0)
    own = steps[parents[split]]
    cut = cuts(boxes[split, own["axis"]], own["place"])
    boxes.hi[split, own["axis"]] = boxes.lo[split + 1, own["axis"]] = cut
    return boxes, parents, np.diff(parents, prepend=-1) == 0
