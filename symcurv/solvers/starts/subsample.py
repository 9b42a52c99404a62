"""A head start on very many rows: the minimum of a sample, from which a few steps finish.

A sample could miss a narrow feature and lead to another minimum. So it is used only if a second sample says
the same about every direction in parameter space, both at the start and at the end.
"""

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.models import Problem
from symcurv.solvers.methods.auto import Auto
from symcurv.solvers.methods.short_descents import ShortDescent
from symcurv.solvers.options import Options
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.steps.ensemble import Ensemble
from symcurv.solvers.steps.linear_algebra import lapack
from symcurv.solvers.steps.qr import reduced
from symcurv.solvers.steps.state import State
from symcurv.solvers.stops import Floats

SAMPLE_ROWS = 4_000  # a pass over fewer is mostly NumPy's cost per call
MANY_ROWS = 25 * SAMPLE_ROWS  # a descent on the sample then costs about one pass over all
AGREEMENT = 1.25  # the most by which one sample's |Jp| may exceed the other's


class SubsampledAuto(Auto):
    vectorised = False

    def begin(self, theta: Floats, members: Each) -> State:
        assert isinstance(self.landscape, Problem)
        return super().begin(_head_start(self.landscape, theta[0], self.options.seed)[None], members)


def sample_of(problem: Problem, rng: np.random.Generator) -> Problem:
    return problem.on_rows(np.sort(rng.choice(problem.rows, SAMPLE_ROWS, replace=False)))


def _head_start(problem: Problem, start: Floats, seed: int) -> Floats:
    """A point with a lower E, or the start itself."""
    rng = np.random.default_rng(seed)
    sample, witness = sample_of(problem, rng), sample_of(problem, rng)
    if not _agree(sample, witness, start):
        return start
    end, _ = ShortDescent(Ensemble(sample), Options(max_sweeps=100)).trial(start[None])
    # A start that is already good is better than the sample's minimum, as the rows outside the sample show.
    is_lower = all(rows.loss(end) < rows.loss(start) for rows in (witness, problem))
    return end if is_lower and _agree(sample, witness, end) else start


def _agree(first: Problem, second: Problem, theta: Floats) -> bool:
    one, other = (reduced(problem.evaluator(FLOAT64), theta)[0] for problem in (first, second))
    ratio, is_singular = lapack().dtrtrs(one, other.T, trans=1)
    if is_singular or not np.isfinite(ratio).all():
        return False
    stretches = np.linalg.svd(ratio, compute_uv=False)
    return bool(stretches[-1] > 1 / AGREEMENT and stretches[0] < AGREEMENT)
