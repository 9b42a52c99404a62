"""Standard errors and covariance, as NIST and `curve_fit` define them: s²(JᵀJ)⁻¹ with s² = |r|²/(N - rank).

They come from the singular values of J with unit columns, so neither units nor the squared condition number
enter. A parameter that moves along a null vector of J is not determined by the data, and gets inf. The others
keep their errors. With weight decay μ, JᵀJ + μI takes the place of JᵀJ.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from symcurv.arithmetic import FLOAT64
from symcurv.arithmetic.float64 import norm
from symcurv.models import Landscape, Problem
from symcurv.solvers.diagnosis.refinement import MOST_WORK
from symcurv.solvers.steps.ensemble import Ensemble, weighted_data
from symcurv.solvers.steps.linear_algebra import finite, inner, length, solve_upper, transposed
from symcurv.solvers.steps.noise import EPSILON
from symcurv.solvers.steps.qr import WIDE, triangle
from symcurv.solvers.steps.scaling import Scaling
from symcurv.solvers.stops import Floats
from symcurv.wording import spoken

if TYPE_CHECKING:
    from symcurv.solvers.descents import Descents

NULL = 200 * EPSILON  # singular values of J with unit columns that are rounding error
SHARE = 1e-6  # of a unit null vector; smaller parts are its own rounding error


@dataclass(frozen=True, eq=False)
class Uncertainty:
    stderr: Floats
    covariance: Floats  # inf on the diagonal, and NaN off it, for an undetermined parameter
    trade_offs: dict[str, tuple[str, ...]]  # each undetermined parameter, and those it trades off with
    note: str  # why some errors are inf, or empty


def uncertainty(landscape: Landscape, theta: Floats, adrift: Sequence[str]) -> Uncertainty:
    """`adrift` names the parameters left running away, on a plateau or at the edge of the domain."""
    names = landscape.parameters
    landscape.check_dense()
    if not (isinstance(landscape, Problem) and landscape.is_sum_of_squares):
        return _unknown(names, "Only a sum of squares has standard errors.")
    with FLOAT64.working():
        factor = triangle(landscape.least_squares(FLOAT64), theta)[:-1, :-1]
        if not np.isfinite(factor).all():
            return _unknown(names, "The Jacobian is not finite here, so there are no standard errors.")
        is_held = np.zeros(len(names), bool) if landscape.bounds is None else landscape.bounds.touch(theta)
        factor[:, is_held | _lost_in_rounding(landscape, theta, norm(factor.T))] = 0.0
        lengths = norm(factor.T)
        _, singular, axes = np.linalg.svd(finite(factor / lengths))
        rank = int((singular > NULL * len(names) ** 0.5).sum())
        # As a and c run away in a*exp(-k*x) + c, k vanishes, and its share with it.
        share = min(SHARE, 10 * NULL / singular[rank - 1]) if adrift and rank else SHARE
        ties = np.abs(axes[rank:].T @ axes[rank:]) > share**2
        is_adrift = np.isin(names, adrift) & (lengths > 0)
        ties |= np.outer(is_adrift, is_adrift)
        freedom = landscape.y.floats.size - rank
        noise = _residual_norm(landscape, theta) / freedom**0.5 if freedom > 0 else np.inf
        spread = axes[:rank] / singular[:rank, None] * (noise / np.where(lengths > 0, lengths, 1.0))
        stderr, covariance = norm(spread.T), spread.T @ spread
    loose = ties.diagonal() | ~np.isfinite(stderr)
    stderr[loose] = np.inf
    covariance[loose], covariance[:, loose] = np.nan, np.nan
    covariance[loose, loose] = np.inf
    trade_offs = {
        names[i]: tuple(names[j] for j in np.flatnonzero(ties[i] & loose) if j != i)
        for i in np.flatnonzero(ties.diagonal() if freedom <= 0 else loose)
    }
    held = [names[i] for i in np.flatnonzero(is_held)]
    trade_offs = {name: partners for name, partners in trade_offs.items() if name not in held}
    return Uncertainty(stderr, covariance, trade_offs, _note(trade_offs, adrift, freedom))


def standard_errors(ensemble: Ensemble, descents: "Descents") -> Floats:
    """Those of a whole batch. At a plain minimum they are the rows' lengths in sR⁻¹, taken all at once."""
    theta, members, landscape = descents.theta.T, np.arange(len(descents.loss)), ensemble.landscape
    stderr, is_plain = np.full(theta.shape, np.nan), members < 0
    if isinstance(landscape, Problem) and landscape.is_sum_of_squares and len(theta) <= WIDE:
        factor = ensemble.apply(triangle, np.nan_to_num(theta), members)[:-1, :-1]
        inverse = solve_upper(factor, np.broadcast_to(np.eye(len(theta))[..., None], factor.shape))
        spreads, lengths, data = length(transposed(inverse)), length(factor), ensemble.data_size(members)
        squares = 2 * descents.loss - float(landscape.weight_decay) * inner(theta, theta)
        stderr = spreads * np.sqrt(squares / (ensemble.row_counts(members) - len(theta)))
        is_plain = (
            (spreads * lengths < 1 / SHARE) & (lengths * np.abs(theta) > NULL * data) & (stderr < np.inf)
        )
        if landscape.bounds is not None:
            is_plain &= ~landscape.bounds.touch(theta.T).T
        is_plain = is_plain.all(axis=0) & ~np.frompyfunc(attrgetter("adrift"), 1, 1)(descents.endings).astype(
            bool
        )
    for member in np.flatnonzero(~is_plain & np.isfinite(descents.loss)).tolist():
        alone, adrift = ensemble.alone(member).landscape, descents.endings[member].adrift
        stderr[:, member] = uncertainty(alone, descents.theta[member], adrift).stderr
    return stderr.T


def _unknown(names: tuple[str, ...], note: str) -> Uncertainty:
    return Uncertainty(np.full(len(names), np.inf), np.where(np.eye(len(names)), np.inf, np.nan), {}, note)


def _lost_in_rounding(problem: Problem, theta: Floats, lengths: Floats) -> NDArray[np.bool_]:
    """Columns of J that are rounding error in every row, as k's is in a*exp(-k*x) + c where a is 1e-17."""
    y = np.abs(weighted_data(problem))
    lost = lengths * np.abs(theta) < NULL * norm(y)
    if not lost.any() or problem.has_decay:
        return np.zeros_like(lost)
    changes = np.abs(problem.jacobian(theta)) * Scaling(Ensemble(problem)).scales(theta)
    return np.asarray((changes <= NULL * y[:, None]).all(axis=0))


def _residual_norm(problem: Problem, theta: Floats) -> float:
    """In balls where the residuals are so small that float64 has few of their digits."""
    r = problem.least_squares(FLOAT64).residuals(theta)
    if norm(r) < 1e-9 * norm(weighted_data(problem)) and problem.rows * len(theta) <= MOST_WORK:
        r = problem.balls(40).residuals(theta).astype(float)
        if not problem.has_decay:  # rounding θ to float64 leaves a part of r that a step would remove
            jacobian = problem.jacobian(theta)
            jacobian = finite(jacobian / norm(jacobian.T))
            r -= jacobian @ np.linalg.lstsq(jacobian, finite(r))[0]
    return float(norm(r))


def _note(trade_offs: dict[str, tuple[str, ...]], adrift: Sequence[str], freedom: int) -> str:
    groups = dict.fromkeys(
        spoken([other for other in trade_offs if other == name or other in partners])
        for name, partners in trade_offs.items()
        if partners
    )
    sentences = [f"The data do not determine {group}: they trade off with each other." for group in groups][
        :3
    ]
    if alone := [name for name, partners in trade_offs.items() if not partners and name not in adrift]:
        sentences.append(f"To first order, the model does not change with {spoken(alone)}.")
    if freedom <= 0:
        sentences.append("No rows are left over from which to estimate the noise.")
    return " ".join(sentences)
