"""Finding exchanges and changes of sign of the parameters that leave E as it is."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations, islice

import numpy as np

from symcurv import limits
from symcurv.arithmetic import FLOAT64, Array
from symcurv.certificates.bounds_format import Symmetries
from symcurv.certificates.verify.boxes.symmetry import is_symmetry
from symcurv.models import Landscape, Problem
from symcurv.models.structure import linear_parameters

MOST_TRIED = 4096  # of each kind, from those that move the fewest parameters
SAMPLE_ROWS = 16


def find_symmetries(problem: Landscape, near: Array) -> Symmetries:
    """Floats sift the candidates at two points, of which one is `near`, and the verifier decides."""
    size, sample, linear = len(problem.parameters), problem, []
    if isinstance(problem, Problem):
        linear = linear_parameters(problem.model)
        if problem.rows > 4 * SAMPLE_ROWS and problem.model.inputs:
            sample = problem.on_rows(np.linspace(0, problem.rows - 1, SAMPLE_ROWS).astype(int))
    maps, loss = _candidates(size), sample.evaluator(FLOAT64).loss
    random = np.random.default_rng(0).uniform(0.5, 1, size)
    for theta in (random, np.nan_to_num(near) * random):
        if len(maps) and np.isfinite(value := loss(theta)):
            maps = maps[abs(loss(np.sign(maps) * theta[abs(maps) - 1]) - value) <= 1e-10 * abs(value)]
    proved = [mapping for mapping in maps[: limits.SYMMETRIES] if is_symmetry(problem, mapping)]
    # Nonlinear parameters are split the most, so a condition on them takes effect the soonest.
    order = sorted(range(size), key=lambda j: j in linear)
    return Symmetries(np.array(proved, int).reshape(-1, size), tuple(order))


@cache
def _candidates(size: int) -> Array:
    def exchanges(free: tuple[int, ...], count: int) -> Iterator[dict[int, int]]:
        if not count:
            yield {}
        for a, b in combinations(free, 2) if count else ():
            for rest in exchanges(tuple(k for k in free if k > a and k != b), count - 1):
                yield {a: b, b: a} | rest

    names = tuple(range(1, size + 1))
    flips = ({k: -k for k in chosen} for count in names for chosen in combinations(names, count))
    swaps = (moves for count in range(1, size // 2 + 1) for moves in exchanges(names, count))
    tried = [*islice(flips, MOST_TRIED), *islice(swaps, MOST_TRIED)]
    return np.array([[moves.get(k, k) for k in names] for moves in tried])
