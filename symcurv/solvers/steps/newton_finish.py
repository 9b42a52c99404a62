"""The last digits of a minimum, which E is too flat to show.

Newton's steps are taken unseen for as long as their predicted falls keep shrinking. A member has *settled*
once a tiny step remains under a positive curvature that no longer changes. Near a degenerate point, such as
the inflection of a³, the steps shrink too, but so does the curvature.
"""

from symcurv.solvers.steps.batches import Each, larger, not_, select, some
from symcurv.solvers.steps.linear_algebra import length, times
from symcurv.solvers.steps.noise import HUGE, UNDERFLOW
from symcurv.solvers.steps.state import Outlook, State

UNSEEN = 10  # rounding errors of E, below which the ratio of two falls means nothing
FINAL_STEP = 1e-7  # in scales. Newton's next step would be its square, and lost in rounding.
SMALL_STEP = 1e-4  # the same, where rounding allows no better. In a valley that levels out, steps stay long.
STEADY = 0.1  # the relative change in a curvature that counts as none; near a degenerate point it halves


def is_exact_fit(loss: Each, noise: Each) -> Each:
    return loss < UNSEEN**2 * noise


def newton_finish(before: State, state: State, outlook: Outlook, *, has_residuals: bool) -> Outlook:
    here, plan, model = state.here, state.plan, state.here.model
    is_unseen = plan.fall < UNSEEN * here.noise
    if not some(is_unseen | (plan.length < SMALL_STEP)):
        return outlook
    newton = length(model.newton_step())
    is_newton = newton <= state.radius
    is_new = state.has_moved | (before.plan.length == 0)
    is_spent = select(
        is_unseen, not_(is_new & is_newton & (plan.fall < before.plan.fall / 2)), outlook.is_spent
    )
    # Between two terms that are merging, a tiny step changes their huge amplitudes entirely.
    size = larger(newton, length(times(here.follow, plan.step) * here.leverage) / (here.terms + UNDERFLOW))
    fits_exactly = is_exact_fit(here.loss - plan.fall, here.noise) if has_residuals else state.is_settled
    is_repeated = before.is_thorough & state.is_thorough & is_new
    is_steady = is_repeated & (abs(before.here.model.lowest - model.lowest) < STEADY * model.lowest)
    is_definite = model.is_resolved & (model.lowest > here.noise / SMALL_STEP) & (fits_exactly | is_steady)
    is_definite = is_definite | (model.lowest == HUGE)  # every parameter is held
    is_settled = is_definite & is_newton & (size < select(is_spent, SMALL_STEP, FINAL_STEP))
    if some(is_settled & not_(is_spent)):  # a tiny part of the time of a peak may be much of its width
        is_settled = is_settled & (is_spent | (length(plan.step * here.scale / state.floor) < SMALL_STEP))
    is_over = (is_spent & (state.is_thorough | fits_exactly)) | (
        is_repeated & is_newton & (size < FINAL_STEP**2)
    )
    return Outlook(is_spent, is_unseen, is_settled, is_settled | is_over)
