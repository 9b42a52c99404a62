"""Intervals from the profile of E (Bates and Watts, Nonlinear Regression Analysis, 6.1).

A parameter's profile is the least E with that parameter held. Its interval ends where the profile has risen
by t²φ/2, with t the quantile and φ the noise's variance. The square root of the rise is nearly linear, so
Newton's method on it needs few trials, and its slope is only E's own derivative by the held parameter.

Every end is one member of a batch. Each walks outwards from the fit, and at each trial `refits` moves the
other parameters to their best. Where the profile bends away from a parabola, it may have several valleys, so
a trial there takes the lower of two descents: one from the last trial, and one from the fit. A loss that is
not convex has a valley for each choice of outliers, bent or not. In both cases an end must also withstand
descents from scattered starts, or the walk goes on in the lower valley. Least squares is spared those: there
they find only the fit's own valley, with like terms exchanged.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from symcurv.models import Problem
from symcurv.models.structure import linear_parameters
from symcurv.solvers.inference.errors import Uncertainty
from symcurv.solvers.inference.refits import Refits
from symcurv.solvers.steps.batches import Each, chosen, merged
from symcurv.solvers.steps.ensemble import ANY_MEMBER
from symcurv.solvers.steps.linear_algebra import finite
from symcurv.solvers.stops import Floats

# These are shares of the rise that ends an interval, or of its root.
SETTLED = 1e-6  # the fall that the other parameters still offer
CLOSE = 1e-4  # the miss from which Newton's step lands on the end
OVERSHOT = 0.3  # a trial further past the end may lie in another valley
BENT = 0.1  # from the parabola, beyond which a trial also starts from the fit
JUMP = 0.02  # a trial that rises further than its slopes explain has found a higher one
LEVEL = 0.01  # of what is left to rise: the most that a level profile gains as the distance grows by e

LEVEL_TRIALS = 3  # in a row, after which an end is open. One less than half as far again counts in part
MOST_DECADES = 100  # by which a parameter may change along a level profile, before its end is open
RETURNS = 3  # after which a profile is taken to repeat, as a phase's does, and its end is open
SCATTERED, SCATTER = 8, (1, 4)  # starts that look for a lower valley; their spread, in half-widths
GROWTH = 3  # of the stride, after a trial that is kept
SHORTEST = 1e-10  # stride, over the distance come: the walk has met the edge of the model's domain
MOST_TRIALS = 300  # a safeguard. Closing in on an edge takes about 100: 33 halvings, and the strides between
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
    returns: Each  # of the root to below a half


class Trial(NamedTuple):
    theta: Floats  # on the profile
    root: Each
    climb: Each  # the slope of the root's square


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
        self._theta, self._errors, self._width, self._refit = theta, errors, width, Refits(problem, theta)
        ensemble, is_convex = self._refit.ensemble, problem.loss_function.name == "soft_l1"
        self._may_disown_rows = errors.scaling == "sandwich" and not is_convex
        self._is_squares = problem.is_sum_of_squares
        self._least, self.rises = ensemble.loss(theta, ANY_MEMBER), width**2 * errors.dispersion / 2
        self.noise, self.origins = ensemble.least_fall(self._least), np.c_[-theta, theta].ravel()
        self.limits = np.full(2 * len(theta), np.inf)
        if (box := ensemble.landscape.bounds) is not None:
            self.limits = np.c_[-box.lower, box.upper].ravel()

    @cached_property
    def _small(self) -> Floats:
        """For each end, a size that counts as near 0."""
        return self._refit.scaling.typical().repeat(2) / 10

    @cached_property
    def _nudges(self) -> Floats:
        """Where E is even in a parameter, as in a width, a refit that starts at 0 cannot leave it."""
        small, inward = self._small[::2] / 10, np.where(self.limits[1::2] > 0, 1, -1)
        is_at_zero = (np.abs(self._theta) < CLOSE * small) & np.isinf(self._errors.stderr)
        return np.asarray(small * inward * is_at_zero)[:, None]

    def ends(self, members: Each) -> Floats:
        """Their positions; NaN for one that is not found within the limit of trials."""
        walk, ends = self._first(members), np.full(len(self.origins), np.nan)
        for _ in range(MOST_TRIALS):
            limit, distance = self.limits[walk.member], walk.position - self.origins[walk.member]
            newton = np.where(walk.slope > 0, (1 - walk.root) / walk.slope, np.inf)
            step = np.clip(newton, -np.fmin(walk.stride, 0.9 * distance), walk.stride)
            is_close = (np.abs(1 - walk.root) < CLOSE) & (step == newton)
            is_open, is_at_zero = (
                (walk.level_trials >= LEVEL_TRIALS) | (walk.returns >= RETURNS),
                members[0] < 0,
            )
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
            stride = np.where(is_known, stride, 0.7 * self._refit.scaling.scales(self._theta)[held])
        theta = self._theta[:, None] + zero
        return Walk(
            members, theta, tangent, self.origins[members], zero, 1 / stride, stride, zero, zero, zero
        )

    def _advanced(self, walk: Walk, position: Each) -> Walk:
        """A trial is kept if it is inside the interval or nearer to its end, unless it left the valley."""
        held, step = walk.member // 2, position - walk.position
        distance = position - self.origins[walk.member]
        trial = self._trial(walk.theta + walk.tangent * step, walk.member, position)
        tangent = finite((trial.theta - walk.theta) / step)
        stride = np.abs(step)
        is_bent = ~(np.abs(trial.root - distance / self._width / self._errors.stderr[held]) < BENT)
        is_doubted = (self._may_disown_rows | (is_bent & (not self._is_squares))) & (
            np.abs(1 - trial.root) < CLOSE
        )
        if (counts := np.where(is_doubted, SCATTERED + 1, is_bent)).any():
            trial, is_moved = self._second_looks(walk, position, trial, counts)
            tangent[:, is_moved] = 0.0
            stride = np.fmax(stride, (is_moved & is_doubted) * (1 - trial.root) * distance / GROWTH)
        theta, root, climb = trial
        slope = finite(climb / (2 * root))
        has_jumped = root - walk.root > 2 * np.fmax(slope * step, walk.slope * step).clip(0) + JUMP
        is_nearer = (np.abs(1 - root) < np.fmin(np.abs(1 - walk.root), OVERSHOT)) & (climb > 0)
        is_nearer &= (step < 0) | (root - 1 < slope * step)  # or the way back would pass the last, and circle
        # Far out in a valley the slope is mostly error, so the values have the last word.
        slope = np.where(root < 1, np.fmin(slope, 3 * (root - walk.root) / step), slope)
        gain = np.abs((root**2 - walk.root**2) * distance / step)
        is_level = gain < LEVEL * (1 - root**2)
        level_trials = walk.level_trials + np.clip(3 * step / distance, 0, 1)
        level_trials *= is_level & (gain < walk.gain + 10 * SETTLED)
        if is_level.any():  # where an amplitude makes up for a rate, float64 soon runs out
            decades = finite(np.abs(np.log10(np.abs(theta / self._theta[:, None])))).max(axis=0)
            level_trials[is_level & (decades > MOST_DECADES)] = LEVEL_TRIALS
        there = Walk(
            walk.member,
            theta,
            tangent,
            position,
            root,
            slope,
            stride * np.where(is_nearer | (walk.root <= 1), GROWTH, 0.5),
            gain,
            level_trials,
            walk.returns + ((walk.root >= 0.5) & (root < 0.5)),
        )
        return merged((is_nearer | (root <= 1)) & ~has_jumped, there, walk._replace(stride=np.abs(step) / 2))

    def _second_looks(self, walk: Walk, position: Each, found: Trial, counts: Each) -> tuple[Trial, Each]:
        """The lowest of the trial and of so many more descents; and where it is one of those.

        The first starts from the fit. The rest are scattered by its errors, around it and the trial in turn.
        """
        owners, turns = np.nonzero(np.arange(SCATTERED + 1) < counts[:, None])
        draws = np.random.default_rng(0).normal(size=(len(self._errors.spread), SCATTERED + 1))
        moves = self._errors.spread.T @ draws * np.r_[0, np.geomspace(*SCATTER, SCATTERED)] * self._width
        starts = np.where(turns % 2, found.theta[:, owners], self._theta[:, None]) + moves[:, turns]
        others = self._trial(starts, walk.member[owners], position[owners])
        roots = np.full((len(counts), SCATTERED + 1), np.inf)
        roots[owners, turns] = np.fmin(others.root, np.inf)
        is_lower = roots.min(axis=1) < np.fmin(found.root - CLOSE, np.inf)
        best = (counts.cumsum() - counts + roots.argmin(axis=1)) * is_lower
        return merged(is_lower, Trial(*(each[..., best] for each in others)), found), is_lower

    def _trial(self, guess: Floats, members: Each, position: Each) -> Trial:
        places, sign, rise = (members // 2, np.arange(len(members))), _sign(members), self.rises[members // 2]
        if not np.isfinite(self._errors.stderr).all():
            guess = np.where(np.abs(guess) < np.abs(self._nudges), self._nudges, guess)
        guess[places] = sign * position
        theta, loss, gradient = self._refit(guess, members, SETTLED * rise)
        return Trial(theta, np.sqrt(np.maximum(loss - self._least, 0) / rise), sign * gradient[places] / rise)
