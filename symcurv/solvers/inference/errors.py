"""Standard errors and covariance.

For least squares they are those of NIST and `curve_fit`: s²(JᵀJ)⁻¹, with s² = |r|²/(N - rank), or 1 if sigma
is absolute. A likelihood has the inverse of its information, which is JᵀJ once the rows are weighted by the
loss's curvature. Any other loss has a sandwich. With weight decay μ, JᵀJ + μI takes the place of JᵀJ.

They come from the singular values of J with unit columns, so neither units nor the squared condition number
enter. A parameter that moves along a null vector of J is not determined by the data, and gets inf. The others
keep their errors.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from symcurv.arithmetic import FLOAT64
from symcurv.arithmetic.float64 import norm
from symcurv.models import Evaluator, Landscape, Problem
from symcurv.models.evaluators import SummedLoss
from symcurv.models.groups import GroupedModel
from symcurv.solvers.diagnosis.refinement import MOST_WORK
from symcurv.solvers.groups import arrow
from symcurv.solvers.groups.information import inverse_root
from symcurv.solvers.inference.sandwich import sandwich
from symcurv.solvers.steps.ensemble import Ensemble, weighted_data
from symcurv.solvers.steps.information import weighted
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
    spread: Floats  # S, with SᵀS the covariance of what is determined
    null: Floats  # rows along which the model does not change, of length 1 in `units`
    units: Floats  # the lengths of J's columns
    is_lost: NDArray[np.bool_]  # undetermined in a way that `null` does not describe
    dispersion: Floats  # each variance, over that which E's curvature alone would give
    freedom: int = 0
    scaling: str = "residual"

    @classmethod
    def unknown(cls, size: int, note: str = "", value: float = np.inf) -> "Uncertainty":
        each, none = np.full(size, value), np.empty((0, size))
        covariance = np.where(np.eye(size), value, np.nan)
        return cls(each, covariance, {}, note, none, none, np.ones(size), np.ones(size, bool), each)

    @property
    def is_noise_known(self) -> bool:
        return self.scaling in ("absolute", "likelihood")

    def along(self, gradients: Floats) -> Floats:
        """The standard errors of functions with these gradients, as columns. That of a*b may be finite."""
        is_loose = norm((self.null @ gradients).T) > SHARE * norm(finite(gradients.T / self.units))
        is_loose |= (gradients[self.is_lost] != 0).any(axis=0)
        return np.where(is_loose, np.inf, norm((self.spread @ gradients).T))


def _scaling(problem: Problem) -> str:
    if problem.is_sum_of_squares:
        return "absolute" if problem.absolute_sigma else "residual"
    return "likelihood" if problem.loss_function.is_likelihood else "sandwich"


def _factor(ev: Evaluator, theta: Floats) -> Floats:
    """R with RᵀR = JᵀJ + μI."""
    return triangle(weighted(ev, theta), theta)[:-1, :-1]


def _inverses(factors: Floats) -> Floats:
    return np.asarray(solve_upper(factors, np.broadcast_to(np.eye(len(factors))[..., None], factors.shape)))


def _mark_undetermined(covariance: Floats, which: NDArray[np.bool_]) -> None:
    covariance[which], covariance[:, which] = np.nan, np.nan
    covariance[which, which] = np.inf


def _by_levels(problem: Problem, theta: Floats, is_held: NDArray[np.bool_]) -> Uncertainty | None:
    """The same through the arrow of a problem with many levels, if the data plainly determine all."""
    model, scaling, size = problem.model, _scaling(problem), len(theta)
    freedom = problem.rows - int((~is_held).sum())
    if (
        not isinstance(model, GroupedModel)
        or size <= arrow.MOST_DENSE
        or scaling == "sandwich"
        or freedom <= 0
    ):
        return None
    if (found := inverse_root(model, weighted(problem.evaluator(FLOAT64), theta), theta, is_held)) is None:
        return None
    root, lengths = found
    if (_lost_in_rounding(problem, theta, lengths) & ~is_held).any():
        return None
    noise = _residual_norm(problem, theta) / freedom**0.5 if scaling == "residual" else 1.0
    covariance = noise * noise * (root.T @ root).toarray()
    _mark_undetermined(covariance, is_held)
    parts = (
        noise * root.toarray(),
        np.empty((0, size)),
        lengths,
        np.zeros(size, bool),
        np.full(size, noise**2),
    )
    return Uncertainty(np.sqrt(covariance.diagonal()), covariance, {}, "", *parts, freedom, scaling)


def uncertainty(
    landscape: Landscape, theta: Floats, adrift: Sequence[str], is_released: bool = False
) -> Uncertainty:
    """`adrift` names the parameters left running away, on a plateau or at the edge of the domain.

    A parameter at its bound counts as fixed, unless it is released and its other bound leaves it room.
    """
    names = landscape.parameters
    landscape.check_dense()
    if not isinstance(landscape, Problem):
        return Uncertainty.unknown(len(names), "Only a fit to data has standard errors.")
    scaling, ev = _scaling(landscape), landscape.evaluator(FLOAT64)
    with FLOAT64.working():
        is_held = np.zeros(len(names), bool)
        if (box := landscape.bounds) is not None:
            is_held = box.lower == box.upper if is_released else box.touch(theta)
        if landscape.groups and not adrift and (found := _by_levels(landscape, theta, is_held)):
            return found
        factor = _factor(ev, theta)
        if not np.isfinite(factor).all():
            return Uncertainty.unknown(
                len(names), "The Jacobian is not finite here, so there are no standard errors."
            )
        is_lost = _lost_in_rounding(landscape, theta, norm(factor.T)) & ~is_held
        factor[:, is_held | is_lost] = 0.0
        lengths = norm(factor.T)
        _, singular, axes = np.linalg.svd(finite(factor / lengths))
        rank = int((singular > NULL * len(names) ** 0.5).sum())
        # As a and c run away in a*exp(-k*x) + c, k vanishes, and its share with it.
        share = min(SHARE, 10 * NULL / singular[rank - 1]) if adrift and rank else SHARE
        ties = np.abs(axes[rank:].T @ axes[rank:]) > share**2
        is_adrift = np.isin(names, adrift) & (lengths > 0)
        ties |= np.outer(is_adrift, is_adrift)
        freedom = landscape.observations - rank
        noise, lack = 1.0, ""
        if scaling in ("residual", "sandwich") and freedom <= 0:
            noise, lack = np.inf, "No rows are left over from which to estimate the noise."
        elif scaling == "residual":
            noise = _residual_norm(landscape, theta) / freedom**0.5
        inverse_lengths = np.where(lengths > 0, 1 / lengths, 0.0)
        spread = axes[:rank] / singular[:rank, None] * (noise * inverse_lengths)
        dispersion = np.full(len(names), noise * noise)
        if scaling == "sandwich" and freedom > 0 and rank:
            spread, unscaled = sandwich(ev, theta, spread)
            if np.isnan(unscaled).all():
                lack = "The loss does not curve upwards enough here to give standard errors."
            dispersion = norm(spread.T) ** 2 / unscaled
            dispersion[lengths == 0] = dispersion[lengths > 0].mean()
        stderr, covariance = norm(spread.T), spread.T @ spread
    loose = ties.diagonal() | ~np.isfinite(stderr)
    stderr[loose] = np.inf
    _mark_undetermined(covariance, loose)
    trade_offs = {
        names[i]: tuple(names[j] for j in np.flatnonzero(ties[i] & loose) if j != i)
        for i in np.flatnonzero(ties.diagonal() if lack else loose)
    }
    held = [names[i] for i in np.flatnonzero(is_held)]
    trade_offs = {name: partners for name, partners in trade_offs.items() if name not in held}
    is_lost |= (np.isin(names, adrift) | (loose & ~ties.diagonal())) & ~is_held
    null = axes[rank:] * np.where(lengths > 0, inverse_lengths, ~is_held)
    note = " ".join([*_on_trade_offs(trade_offs, adrift), lack]).strip()
    parts = finite(spread), null, lengths, is_lost, dispersion, freedom, scaling
    return Uncertainty(stderr, covariance, trade_offs, note, *parts)


def standard_errors(ensemble: Ensemble, descents: "Descents") -> Floats:
    """Those of a whole batch. At a plain minimum they are the rows' lengths in sR⁻¹, taken all at once."""
    theta, members, landscape = descents.theta.T, np.arange(len(descents.loss)), ensemble.landscape
    stderr, is_plain = np.full(theta.shape, np.nan), members < 0
    if isinstance(landscape, Problem) and len(theta) <= WIDE:
        factor = ensemble.apply(_factor, np.nan_to_num(theta), members)
        inverse = _inverses(factor)
        spreads, lengths, data = length(transposed(inverse)), length(factor), ensemble.data_size(members)
        stderr, freedom = spreads.copy(), ensemble.row_counts(members) - len(theta)
        if _scaling(landscape) == "residual":
            squares = 2 * descents.loss - inner(theta, (np.array(landscape.weight_decay, float) * theta.T).T)
            stderr *= np.sqrt(squares / freedom)
        elif _scaling(landscape) == "sandwich":
            stderr = ensemble.apply(_sandwich_errors, np.nan_to_num(theta), members) / (freedom > 0)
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


def _sandwich_errors(ev: SummedLoss, theta: Floats) -> Floats:
    inverse = _inverses(_factor(ev, theta))
    return norm(sandwich(ev, theta, finite(inverse.T))[0].mT).T


def _lost_in_rounding(problem: Problem, theta: Floats, lengths: Floats) -> NDArray[np.bool_]:
    """Columns of J that are rounding error in every row, as k's is in a*exp(-k*x) + c where a is 1e-17."""
    y = np.abs(weighted_data(problem))
    lost = lengths * np.abs(theta) < NULL * norm(y)
    if not lost.any() or problem.has_decay:
        return np.zeros_like(lost)
    changes = np.abs(problem.as_squares().jacobian(theta)) * Scaling(Ensemble(problem)).scales(theta)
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


def _on_trade_offs(trade_offs: dict[str, tuple[str, ...]], adrift: Sequence[str]) -> list[str]:
    groups = dict.fromkeys(
        spoken([other for other in trade_offs if other == name or other in partners])
        for name, partners in trade_offs.items()
        if partners
    )
    sentences = [f"The data do not determine {each}: they trade off with each other." for each in groups][:3]
    if alone := [name for name, partners in trade_offs.items() if not partners and name not in adrift]:
        sentences.append(f"To first order, the model does not change with {spoken(alone)}.")
    return sentences
