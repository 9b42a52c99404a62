"""Putting a wasted node of a network to use.

When two nodes merge, with huge output weights that cancel, or when one saturates, the network computes what a
narrower one nearly could. So a little-missed node is taken out, the rest settle, and it is put back by
splitting another along negative curvature, or as a new node.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from symcurv.models import Landscape
from symcurv.solvers.methods.auto import SLOW
from symcurv.solvers.methods.short_descents import ShortDescent
from symcurv.solvers.networks import split
from symcurv.solvers.options import Options
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.steps.ensemble import Ensemble
from symcurv.solvers.stops import Floats

ATTEMPTS = 3  # in a row that fail


class NodeReplacement:
    def __init__(self, landscape: Landscape, rng: np.random.Generator) -> None:
        self._landscape, self._rng, self._failures = landscape, rng, 0

    @cached_property
    def wide(self) -> ShortDescent:
        return ShortDescent(Ensemble(self._landscape), Options())

    @cached_property
    def _narrow(self) -> ShortDescent:
        return self.wide.on(Ensemble(split.resized(self._landscape, split.width(self._landscape) - 1)))

    @property
    def is_spent(self) -> bool:
        return self._failures >= ATTEMPTS

    def attempt(self, theta: Floats, loss: float) -> Floats | None:
        """A clearly lower point, if moving one node gives it. After a failure, other nodes are tried."""
        if self.is_spent:
            return None
        skip = 2 * self._failures  # merged nodes are equally little missed
        for end, reached in islice(self.moves(theta, self.least_missed(theta)[skip:]), 2):
            if reached < (1 - SLOW) * loss:
                self._failures = 0
                return end
        self._failures += 1
        return None

    def least_missed(self, theta: Floats) -> Each:
        """The nodes, in the order of E without them."""
        nodes = np.arange(split.width(self._landscape))
        points = np.array([split.without(self._landscape, theta, node) for node in nodes.tolist()])
        return self._narrow.promise(points, nodes)[1].argsort()

    def moves(self, theta: Floats, order: Each) -> Iterator[tuple[Floats, float]]:
        """Where short descents lead after each of these nodes has been moved, and E there."""
        narrow = self._narrow.landscape
        for node in order:
            rest, loss = self._narrow.trial(split.without(self._landscape, theta, node)[None])
            if loss < np.inf:
                if splits := list(split.splits(narrow, rest)):
                    yield self.wide.trial(np.array(splits))
                yield self.wide.trial(split.new_nodes(narrow, rest, self.wide.scaling, self._rng))
