"""Intervals from the profile of E (Bates and Watts, Nonlinear Regression Analysis, 6.1).

A parameter's profile is the least E with that parameter held. Its interval ends where the profile has risen
by t²φ/2, with t the quantile and φ the noise's variance. The square root of the rise is nearly linear, so
Newton's method on it needs few trials, and its slope is only E's own derivative by the held parameter.

Every end is one member of a batch. Each walks outwards from the fit, and at each trial the trust-region step
moves the other parameters to their best. Where the profile bends away from a parabola, it may have several
valleys, so a trial there takes the lower of two descents: one from the last trial, and one from the fit.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from symcurv.models import Evaluator, Problem
from symcurv.models.structure import linear_parameters
from symcurv.solvers.inference.errors import Uncertainty
from symcurv.solvers.steps import qr
from symcurv.solvers.steps.batches import Each, branch, chosen, merged
from symcurv.solvers.steps.ensemble import ANY_MEMBER, Ensemble
from symcurv.solvers.steps.linear_algebra import diagonal, finite
from symcurv.solvers.steps.noise import EPSILON, UNDERFLOW
from symcurv.solvers.steps.one_pass import OnePass
from symcurv.solvers.steps.quadratic import Quadratic, of_least_squares
from symcurv.solvers.steps.scaling import Scaling
from symcurv.solvers.steps.state import Iterate
from symcurv.solvers.steps.trust_region import TrustRegion
from symcurv.solvers.stops import Floats

# These are shares of the rise that ends an interval, or of its root.
SETTLED = 1e-6  # the fall that the other parameters still offer. A last step that is short is taken unseen.
CLOSE = 1e-4  # the miss from which Newton's step lands on the end
OVERSHOT = 0.3  # a trial further past the end may lie in another valley
BENT = 0.1  # from the parabola, beyond which a trial also starts from the fit
JUMP = 0.02  # a trial that rises further than its slopes explain has found a higher one
LEVEL = 0.01  # of what is left to rise: the most that a level profile gains as the distance grows by e

LEVEL_TRIALS = 3  # in a row, each at least half as far again, after which an end is open
GROWTH = 3  # of the stride, after a trial that is kept
SHORTEST = 1e-10  # stride, over the distance come: the walk has met the edge of the model's domain
RIDGE = 1e-13  # on a unit diagonal, for columns that depend on each other
MOST_TRIALS, MOST_STEPS = 300, 100
BATCH_SIZE = 2**20  # numbers in the Hessians of the ends that walk together


class Walk(NamedTuple):
    """The last point that was kept on the way to each end."""

    member: Each  # twice the parameter's index, plus 1 for its upper end
    theta: Floats
    tangent: Floats  # how θ moves with the position
    position: Each
    root: Each  # of the rise, over that at the end
    slope: Each  # of the root, by the position
    stride: Each  # the longest next step
    gain: Each  # in the root's square over the last step, as the distance grows by e
    level_trials: Each


def intervals(
    problem: Problem, theta: Floats, errors: Uncertainty, width: float, wanted: list[int]
) -> Floats:
    """The low and high ends for the wanted parameters, a pair to a row. `width` is the quantile."""
    profile, members = (
        Profile(problem, theta, errors, width),
        (2 * np.array(wanted, int)[:, None] + [0, 1]).ravel(),
    )
    ends = np.fmin(profile.origins[members] + width * errors.stderr[members // 2], profile.limits[members])
    is_linear = len(linear_parameters(problem.model)) == len(theta)
    if not (is_linear and problem.is_sum_of_squares and problem.bounds is None):  # else it is a parabola
        rises = profile.rises[members // 2]
        walking = np.flatnonzero((rises * CLOSE > profile.noise) & (rises < np.inf))
        size = max(1, BATCH_SIZE // len(theta) ** 2)
        for first in range(0, len(walking), size):
            ends[walking[first : first + size]] = profile.ends(members[walking[first : first + size]])
    return np.reshape(_sign(members) * ends + 0.0, (-1, 2))


def _sign(members: Each) -> Each:
    return 2.0 * (members % 2) - 1


class Profile:
    """A position is the held parameter's value, negated for a lower end, so that every walk goes upwards."""

    def __init__(self, problem: Problem, theta: Floats, errors: Uncertainty, width: float) -> None:
        self._theta, self._errors, self._width, self._box = theta, errors, width, problem.bounds
        self._ensemble = ensemble = Ensemble(problem)
        self._region = TrustRegion(Holding(ensemble, linear_parameters(problem.model)), Scaling(ensemble))
        self._least, self.rises = ensemble.loss(theta, ANY_MEMBER), width**2 * errors.dispersion / 2
        self.noise, self.origins = ensemble.least_fall(self._least), np.c_[-theta, theta].ravel()
        self.limits = np.full(2 * len(theta), np.inf)
        if self._box is not None:
            self.limits = np.c_[-self._box.lower, self._box.upper].ravel()

    @cached_property
    def _small(self) -> Floats:
        """For each end, a size that counts as near 0."""
        return self._region.scaling.typical().repeat(2) / 10

    def ends(self, members: Each) -> Floats:
        """Their positions; NaN for one that is not found within the limit of trials."""
        walk, ends = self._first(members), np.full(len(self.origins), np.nan)
        for _ in range(MOST_TRIALS):
            limit, distance = self.limits[walk.member], walk.position - self.origins[walk.member]
            newton = np.where(walk.slope > 0, (1 - walk.root) / walk.slope, np.inf)
            step = np.clip(newton, -np.fmin(walk.stride, 0.9 * distance), walk.stride)
            is_close = (np.abs(1 - walk.root) < CLOSE) & (step == newton)
            is_open, is_at_zero = walk.level_trials >= LEVEL_TRIALS, members[0] < 0
            if (is_crossing := (walk.position < 0) & (walk.position + step > walk.position / 10)).any():
                # Beyond 0 the profile may fall again, as for K in V*x/(K + x), so 0 is neared by stages.
                small = self._small[walk.member]
                step = np.where(is_crossing & (walk.position < -small), -0.9 * walk.position, step)
            if (walk.stride < SHORTEST * distance).any():  # most domains end at 0
                is_at_zero = np.abs(walk.position) + walk.stride < SHORTEST * np.fmin(
                    distance, self._small[walk.member]
                )
            is_at_edge = is_at_zero | (walk.stride <= SHORTEST * np.fmin(distance, np.abs(walk.position)))
            is_over = ((walk.position >= limit) & (walk.root <= 1)) | is_close | is_open | is_at_edge
            found = np.where(is_open, np.inf, (walk.position + is_close * step) * ~is_at_zero)
            ends[walk.member[is_over]] = np.fmin(found, limit)[is_over]
            if is_over.all():
                break
            walk = self._advanced(*chosen((walk, np.fmin(walk.position + step, limit)), ~is_over))
        return np.asarray(ends[members])

    def _first(self, members: Each) -> Walk:
        """At the fit, heading for the ends that the covariance predicts."""
        held, errors, zero = members // 2, self._errors, np.zeros(len(members))
        tangent = finite(errors.covariance[:, held] / errors.covariance[held, held]) * _sign(members)
        stride = self._width * errors.stderr[held]
        if not (is_known := (stride > 0) & (stride < np.inf)).all():
            stride = np.where(is_known, stride, 0.7 * self._region.scaling.scales(self._theta)[held])
        theta = self._theta[:, None] + zero
        return Walk(members, theta, tangent, self.origins[members], zero, 1 / stride, stride, zero, zero)

    def _advanced(self, walk: Walk, position: Each) -> Walk:
        """A trial is kept if it is inside the interval or nearer to its end, unless it left the valley."""
        held, step = walk.member // 2, position - walk.position
        distance = position - self.origins[walk.member]
        theta, root, climb = self._trial(walk.theta + walk.tangent * step, walk.member, position)
        tangent = finite((theta - walk.theta) / step)
        if (is_bent := ~(np.abs(root - distance / self._width / self._errors.stderr[held]) < BENT)).any():
            other = self._trial(
                self._theta[:, None] + 0 * step[is_bent], *chosen((walk.member, position), is_bent)
            )
            is_bent[is_bent] = is_lower = other[1] < np.fmin(root[is_bent] - CLOSE, np.inf)
            theta[:, is_bent], root[is_bent], climb[is_bent] = chosen(other, is_lower)
            tangent[:, is_bent] = 0.0
        slope = finite(climb / (2 * root))
        has_jumped = root - walk.root > 2 * np.fmax(slope * step, walk.slope * step).clip(0) + JUMP
        is_nearer = (np.abs(1 - root) < np.fmin(np.abs(1 - walk.root), OVERSHOT)) & (climb > 0)
        # Far out in a valley the slope is mostly error, so the values have the last word.
        slope = np.where(root < 1, np.fmin(slope, 3 * (root - walk.root) / step), slope)
        gain = np.abs((root**2 - walk.root**2) * distance / step)
        is_level = (gain < LEVEL * (1 - root**2)) & (gain < walk.gain + 10 * SETTLED) & (step > distance / 3)
        there = Walk(
            walk.member,
            theta,
            tangent,
            position,
            root,
            slope,
            np.abs(step) * np.where(is_nearer | (walk.root <= 1), GROWTH, 0.5),
            gain,
            (walk.level_trials + 1) * is_level,
        )
        return merged((is_nearer | (root <= 1)) & ~has_jumped, there, walk._replace(stride=np.abs(step) / 2))

    def _trial(self, guess: Floats, members: Each, position: Each) -> tuple[Floats, Each, Each]:
        """θ on the profile, the root there, and the slope of its square."""
        places, sign, rise = (members // 2, np.arange(len(members))), _sign(members), self.rises[members // 2]
        guess[places] = sign * position
        theta = self._lowest(
            guess if self._box is None else self._box.clip(guess.T).T, members, SETTLED * rise
        )
        loss, gradient = self._ensemble.apply(_loss_and_gradient, theta, members)
        return theta, np.sqrt(np.maximum(loss - self._least, 0) / rise), sign * gradient[places] / rise

    def _lowest(self, guess: Floats, members: Each, enough: Each) -> Floats:
        """Where the other parameters are at their best."""
        state, theta, places = self._region.begin(guess, members), guess.copy(), np.arange(len(members))
        for count in range(1, MOST_STEPS + 1):
            is_settled = (state.plan.fall < enough[places]) & (state.plan.length < state.radius / 2)
            is_unseen = is_settled & (state.plan.length < CLOSE)
            theta[:, places] = self._region.destination(state.here, state.plan.step * is_unseen)
            if (is_over := is_settled | state.is_finished).all():
                break
            state, places = self._region.step(state.rows(~is_over), count), places[~is_over]
        return theta


def _loss_and_gradient(ev: Evaluator, theta: Floats) -> tuple[Floats, Floats]:
    loss, gradient = ev.loss_and_gradient(theta)
    return loss, gradient.T


class Holding(OnePass):
    """Each member holds its own parameter."""

    def __init__(self, ensemble: Ensemble, linear: list[int]) -> None:
        super().__init__(ensemble)
        self._linear = linear

    def at(
        self, theta: Floats, member: Each, floor: Floats, is_thorough: Each, bar: Each
    ) -> tuple[Each, Iterate]:
        projected = self._projected(theta, member) if self._linear else theta
        return super().at(projected, member, floor, is_thorough, bar)

    def _projected(self, theta: Floats, member: Each) -> Floats:
        """With the linear parameters at their best, which straightens the valleys that lead to open ends."""
        loss, gradient, gram = self.ensemble.derivatives(theta, member, is_exact=False)
        linear, moved, box = self._linear, theta.copy(), self.bounds
        gram = gram[linear][:, linear]
        scale = finite(diagonal(gram) ** -0.5) * ~self.held(theta, member, gradient)[linear]
        gram = finite(gram * scale * scale[:, None]).T + RIDGE * np.eye(len(linear))
        moved[linear] -= (
            scale * np.linalg.solve(gram, finite(scale * gradient[linear]).T[..., None])[..., 0].T
        )
        moved = moved if box is None else box.clip(moved.T).T
        return np.where(self.ensemble.loss(moved, member) < loss, moved, theta)

    def held(self, theta: Floats, member: Each, gradient: Floats) -> Each:
        own, pressed = np.arange(len(theta))[:, None] == member // 2, super().held(theta, member, gradient)
        return own if pressed is None else own | pressed

    def checked(self, model: Quadratic, theta: Floats, member: Each, scale: Floats) -> Quadratic:
        is_kept = model.is_resolved | (not self.ensemble.landscape.is_sum_of_squares)
        return branch(is_kept, lambda model, *_: model, self._gauss_newton, model, theta, member, scale)

    def _gauss_newton(self, _: Quadratic, theta: Floats, member: Each, scale: Floats) -> Quadratic:
        """Far out in a valley, J still has the digits that the Hessian has lost."""
        triangle = finite(self.ensemble.apply(qr.triangle, theta, member))
        jacobian = finite(triangle[:-1, :-1] * scale).clip(-1e150, 1e150)
        blur = (EPSILON * np.abs(jacobian).sum(axis=(0, 1))) ** 2 + UNDERFLOW
        return of_least_squares(jacobian, triangle[:-1, -1], blur).holding(scale == 0)
