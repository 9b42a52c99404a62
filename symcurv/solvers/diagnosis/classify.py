"""Why a method could go no further.

A point has converged if no lower point is near. Float64 looks for one along negative curvature, Newton's step
and the Hessian's kernel, in the parameters' scales and against E's own rounding error. Finding none settles
the matter where the Hessian is plainly definite. Anywhere else E may fall unseen, and `refinement` decides.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from symcurv.arithmetic.float64 import norm
from symcurv.models import Problem
from symcurv.solvers.diagnosis.faces import face_of, is_hemmed_in, pressed
from symcurv.solvers.diagnosis.flat_directions import RUNAWAY, FlatDirections
from symcurv.solvers.diagnosis.kernel_probe import probe, slides
from symcurv.solvers.diagnosis.neighbourhood import Neighbourhood
from symcurv.solvers.diagnosis.refinement import MOST_PARAMETERS, refined
from symcurv.solvers.diagnosis.separation import is_separated, partly_separated
from symcurv.solvers.steps.ensemble import weighted_data
from symcurv.solvers.steps.noise import HUGE
from symcurv.solvers.stops import Ending, Floats, Reason, Stop

TINY = 1e-140  # data whose misfit, squared, is lost to underflow
VISIBLE_MISFIT = 1e-3  # |r|/|y| above which no fit is called exact, however large its rounding errors
RESOLVED = 1e-12  # of the largest curvature: four digits above rounding
CANCELLATION = 1e4  # the terms' size over the data's, beyond which float64 cannot give θ to ten digits
BESIDE = 1e-7  # in scales: minimising E places a point only to √ε
LEVEL = 1e-6  # the relative change in E over one scale of a parameter


def classify(near: Neighbourhood, may_slide: bool = False) -> Ending:
    """With `may_slide`, a way down from elsewhere on a gutter of minima counts as a way down."""
    if is_separated(near.landscape, near.loss):
        return Ending(Reason.SEPARATED, adrift=near.landscape.parameters)
    if near.kink is not None:
        return Ending(Reason.JAMMED, rows=near.kink)
    if (face := face_of(near)) is not None:
        return face.explained(partial(classify, may_slide=may_slide))
    if near.loss < -HUGE:
        return Ending(Reason.UNBOUNDED, near.names((near.theta - near.start) / near.scale))
    if (extreme := _out_of_range(near)) is not None:
        return extreme
    if not (np.isfinite(near.gradient).all() and np.isfinite(near.noise)):
        is_exact = near.loss == 0 and near.landscape.is_sum_of_squares
        return Ending(Reason.EXACT_FIT) if is_exact else _not_smooth(near)
    down = None if near.fits_exactly else _way_down(near, may_slide)
    return down or level_ending(near)


def level_ending(near: Neighbourhood) -> Ending:
    """The ending where no way down can be seen."""
    if (face := face_of(near)) is not None:
        return face.explained(level_ending)
    ending = _free_ending(near)
    if ending.reason == Reason.DEFINITE and near.idle:  # along which `near.curvature` is stiffened
        return replace(ending, reason=Reason.SINGULAR)
    if ending.reason == Reason.RUNAWAY and is_hemmed_in(near, ending.names):
        return replace(ending, reason=Reason.LEVEL_VALLEY)
    return ending


def _free_ending(near: Neighbourhood) -> Ending:
    if near.hessian is None:
        return _from_estimates(near)
    if near.landscape.is_classifier and not _is_definite(near) and (separated := partly_separated(near)):
        return separated
    flat = FlatDirections(near)
    if (ending := flat.ending() or _hidden_misfit(near)) is not None:
        # With nothing large or saturated, the cause may be a root's edge, whose curvature hides all others.
        return ending if flat.suspects.any() else _at_edge(near, None) or ending
    # Far out, a term such as 1 - exp(-x/τ) can cancel to noise, which the estimate of rounding does not see.
    is_precise = not (flat.is_far_out or 0 < CANCELLATION * near.data_size < near.terms)
    if is_precise and (not flat.suspects.any() if near.fits_exactly else _is_definite(near)):
        return Ending(Reason.EXACT_FIT if near.fits_exactly else Reason.DEFINITE)
    if len(near.theta) > MOST_PARAMETERS:
        return _from_estimates(near)
    # Balls could not take a sample of a classifier's rows, and with decay there is no valley to look for.
    is_confined = near.landscape.is_classifier and near.landscape.is_regularised
    if is_confined and (ending := _from_estimates(near)).stop == Stop.CONVERGED:
        return ending
    ending = refined(near)
    # The data's last digits leave an exact fit some way to fall, wherever it has a term to spare.
    if near.fits_exactly and not (ending.stop == Stop.DIVERGING and flat.must_be_large(ending.names)):
        return Ending(Reason.EXACT_FIT, refined=ending.refined)
    return ending if ending.stop == Stop.CONVERGED else _at_edge(near, None) or ending


def at_sweep_limit(near: Neighbourhood, known: tuple[float, Floats] | None = None) -> Ending:
    """The last sweep may have arrived. The diagnosis is dear, so it is only asked where E is level.

    E and its gradient may be `known`.
    """
    loss, gradient = known or (near.loss, near.gradient)
    slopes, loss = gradient * near.scale * ~pressed(near), abs(loss)
    is_level = np.abs(slopes).max() <= LEVEL * loss or loss**0.5 < LEVEL**2 * near.data_size
    if is_level and (ending := classify(near)).stop == Stop.CONVERGED:
        return ending
    return Ending(Reason.SWEEP_LIMIT, near.names(slopes))


def _is_definite(near: Neighbourhood) -> bool:
    """Whether the least curvature is resolved, and is too large to come from a gutter or valley close by."""
    assert near.hessian is not None
    lowest, axis = near.curvature.values[0], near.curvature.axes[0]
    slope = norm(near.gradient * near.scale) * norm(axis / near.scale) ** 2
    step = near.curvature.newton_step(near.gradient) / near.scale
    return bool(lowest > RESOLVED * near.curvature.largest and max(slope / lowest, norm(step)) < 1 / RUNAWAY)


def _from_estimates(near: Neighbourhood) -> Ending:
    """With weight decay E has no plateau, and no valley that levels out."""
    if near.fits_exactly:
        return Ending(Reason.EXACT_FIT)
    lowest, axis = near.curvature.values[0], near.curvature.axes[0]
    doubt = 0.0 if near.hessian is not None else norm(near.product(axis) - lowest * axis)
    if lowest - doubt * (not near.landscape.is_regularised) > RESOLVED * near.curvature.largest:
        return Ending(Reason.DEFINITE)
    is_orbit = near.landscape.is_regularised and lowest > -BESIDE * near.curvature.largest
    return Ending(Reason.SINGULAR if is_orbit else Reason.TOO_LARGE_TO_TELL)


def _hidden_misfit(near: Neighbourhood) -> Ending | None:
    """The rounding error of huge terms, or of a tiny sigma's row, can pass a misfit off as an exact fit."""
    problem = near.landscape
    if not (near.fits_exactly and near.data_size and isinstance(problem, Problem)):
        return None
    assert near.hessian is not None
    if VISIBLE_MISFIT * near.data_size < np.sqrt(2 * near.loss):
        return Ending(Reason.CANCELLATION, near.names(near.theta * np.sqrt(np.abs(near.hessian.diagonal()))))
    if problem.sigma is not None:
        misfit = np.median(np.abs(problem.residuals(near.theta)) * problem.sigma.floats.ravel())
        if misfit > VISIBLE_MISFIT**2 * np.abs(problem.y.floats).max():
            return Ending(
                Reason.OUTWEIGHED,
                rows=problem.rows_of(problem.sigma.floats == problem.sigma.floats.min())[:1],
            )
    return None


def _out_of_range(near: Neighbourhood) -> Ending | None:
    sizes = np.abs(near.theta)
    if 0 < np.abs(weighted_data(near.landscape)).max() < TINY:
        return Ending(Reason.OUT_OF_RANGE, ["the data"])
    if not sizes.max() > HUGE:
        return None
    names = near.names(sizes > HUGE**0.5)
    is_runaway = (sizes > np.maximum(HUGE, RUNAWAY * near.scaling.typical())).any()
    return Ending(Reason.RUNAWAY, names, adrift=names) if is_runaway else Ending(Reason.OUT_OF_RANGE, names)


def _not_smooth(near: Neighbourhood) -> Ending:
    broken, rows = ~np.isfinite(near.gradient), []
    if near.hessian is not None and not broken.any():
        broken = ~np.isfinite(near.hessian.diagonal())
    if isinstance(near.landscape, Problem) and near.landscape.is_sum_of_squares and near.hessian is not None:
        rows = near.landscape.rows_of(~np.isfinite(near.landscape.jacobian(near.theta)))
    return Ending(Reason.NOT_SMOOTH, near.names(broken), rows)


def _way_down(near: Neighbourhood, may_slide: bool) -> Ending | None:
    searches = {Reason.NEGATIVE_CURVATURE: _along_negative_curvature, Reason.SLOPE: _along_newtons_step}
    if near.hessian is not None:
        searches[Reason.HIGHER_ORDER] = probe
    for reason, search in searches.items():
        if (lower := search(near)) is not None:
            names = near.names((lower - near.theta) / near.scale)
            return _at_edge(near, lower) or Ending(reason, names, lower=lower)
    for theta in slides(near) if may_slide and near.hessian is not None else ():
        slid = replace(near, theta=theta)
        lower = _along_negative_curvature(slid) if np.isfinite(slid.noise) else None
        if lower is not None and near.lowest_of(lower) is not None:
            return Ending(Reason.NEGATIVE_CURVATURE, near.names((lower - theta) / near.scale), lower=lower)
    return None


def _along_negative_curvature(near: Neighbourhood) -> Floats | None:
    lowest, axis = near.curvature.values[0], near.curvature.axes[0]
    if lowest >= 0:
        return None
    step = axis * min(np.sqrt(max(abs(near.loss), near.noise) / -lowest), 1 / norm(axis / near.scale))
    return near.lower_along(step, -step)


def _along_newtons_step(near: Neighbourhood) -> Floats | None:
    step = near.curvature.newton_step(near.gradient)
    return near.lower_along(step) if -near.gradient @ step > 2 * near.noise else None


def _at_edge(near: Neighbourhood, lower: Floats | None) -> Ending | None:
    """The way down may be barred by the end of the domain, as for c in sqrt(x - c)."""
    nudges = -BESIDE * near.scale * np.sign(near.gradient)
    if near.hessian is None or not np.isnan(near.ev.loss(near.theta + nudges)):
        return None
    names, rows = near.names(np.isnan(near.ev.loss(near.theta + np.diag(nudges)))), []
    if isinstance(near.landscape, Problem) and near.landscape.is_sum_of_squares:
        rows = near.landscape.rows_of(np.isnan(near.landscape.residuals(near.theta + nudges)))
    return Ending(Reason.DOMAIN_EDGE, names, rows, names, lower)
