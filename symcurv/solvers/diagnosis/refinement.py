"""What float64 cannot tell about a level point, 256 bits can: whether there is a minimum beside it.

In scaled variables, take Newton's steps regularised by the gradient's length:

    p = -(H + |g| I)⁻¹g.

Beside a minimum, or a manifold of minima, they converge quadratically and hardly move θ (Li, Fukushima, Qi
and Yamashita, "Regularized Newton Methods for Convex Minimization Problems with Singular Solutions"). In a
valley whose floor slopes, however little, the first steps remove the gradient across it. Then |g| is the
floor's own slope, and the steps along it are long and do not shrink.
"""

import numpy as np
from flint import arb, arb_mat

from symcurv.arithmetic import Balls
from symcurv.models import Landscape, Problem
from symcurv.solvers.diagnosis.neighbourhood import Neighbourhood
from symcurv.solvers.steps.linear_algebra import finite
from symcurv.solvers.stops import Ending, Floats, Reason
from symcurv.spectra import inertia

BALLS = Balls(256)  # 77 digits: those of LEVEL, and nearly 30 to lose to cancellation
MOST_PARAMETERS = 200  # a step then takes about a second
MOST_WORK = 50_000  # rows × parameters; a ball costs a thousand floats
MOST_STEPS = 24  # three or four decide, unless the valley bends sharply
NEAR = 0.01  # in scales. At the minimum of 1 + a⁸, float64 leaves a this far from 0.
LEVEL = 1e-48  # a slope relative to the largest curvature: three times float64's digits


def refined(near: Neighbourhood) -> Ending:
    landscape = _affordable(near)
    with BALLS.working():
        scale, point, lengths = BALLS.array(near.scale), BALLS.array(near.theta), list[float]()
        while True:
            loss, gradient, matrix = landscape.evaluator(BALLS).derivatives(point)
            if not all(map(arb.is_finite, [*gradient, *matrix.flat])):
                return Ending(Reason.NOT_SMOOTH, near.names(near.gradient * near.scale))
            g = arb_mat([[entry] for entry in gradient * scale]).mid()
            hessian = arb_mat((matrix * scale * scale[:, None]).tolist()).mid()
            slope, largest = (max(map(abs, part.entries())) for part in (g, hessian))
            if slope <= LEVEL * largest or _shrink_evenly(lengths):
                break
            step = -_shifted(hessian, slope).solve(g, nonstop=True, algorithm="approx")
            point = np.array([entry.mid() for entry in point + scale * np.array(step.entries())])
            lengths.append(float(max(map(abs, step.entries()))))
            drift = np.nan_to_num((point.astype(float) - near.theta) / near.scale, nan=1.0)
            if np.abs(drift).max() > NEAR or len(lengths) == MOST_STEPS:
                # The plain Newton step's fall is what a minimum along the valley would gain.
                newton = _shifted(hessian, LEVEL * largest).solve(g, nonstop=True, algorithm="approx")
                fall, rise = (float((g.transpose() * move)[0, 0]) for move in (newton, step))
                error = near.noise + (abs(float(loss) - near.loss) if landscape is near.landscape else 0.0)
                return _valley(near, -drift if rise > 0 else drift, fall > error / NEAR)
        doubt = LEVEL**0.5 * largest if slope <= LEVEL * largest else slope / lengths[-1] ** 1.5
        is_definite = inertia(_shifted(hessian, -doubt)).positive == len(point)
        if not is_definite and inertia(_shifted(hessian, doubt)).negative:
            return Ending(Reason.LEVEL_VALLEY, near.names(near.curvature.axes[0] / near.scale))
        theta = near.within_bounds(point.astype(float)) if landscape is near.landscape else None
    return Ending(Reason.DEFINITE if is_definite else Reason.SINGULAR, refined=theta)


def _shifted(matrix: arb_mat, shift: arb) -> arb_mat:
    return matrix + arb_mat(np.eye(matrix.nrows(), dtype=int).tolist()) * shift


def _shrink_evenly(lengths: list[float]) -> bool:
    """Steps shrink by 1 - 1/(k - 1) towards the minimum of aᵏ, and not at all along exp(-a)."""
    ratios = np.divide(lengths[-3:], lengths[-4:-1]) if len(lengths) > 3 else np.ones(1)
    return bool(0.5 < ratios.min() <= ratios.max() < min(0.95, 1.1 * ratios.min()))


def _valley(near: Neighbourhood, move: Floats, falls_far: bool) -> Ending:
    names = near.names(move)
    if falls_far:
        return Ending(Reason.CANCELLATION, names)
    outward = move * np.sign(near.theta)
    if outward.max() > np.abs(move).max() / 2:
        return Ending(Reason.RUNAWAY, near.names(outward.clip(0)), adrift=names)
    return Ending(Reason.LEVEL_VALLEY, names, adrift=names)


def _affordable(near: Neighbourhood) -> Landscape:
    """The landscape, or a sample of its rows whose y is adjusted to give the same mean gradient at θ."""
    problem, size = near.landscape, len(near.theta)
    count = max(MOST_WORK // size, 2 * size)
    if not (isinstance(problem, Problem) and problem.is_sum_of_squares and problem.model.inputs):
        return problem
    if problem.rows <= count:
        return problem
    sample = problem.on_rows(np.sort(np.random.default_rng(near.seed).choice(problem.rows, count, False)))
    excess = sample.gradient(near.theta) - near.gradient * count / problem.rows
    columns = finite(sample.jacobian(near.theta) * near.scale).T
    change = np.linalg.lstsq(columns, finite(excess * near.scale), rcond=1e-13)[0]
    y = sample.y.floats + change.reshape(sample.y.shape) * (
        1 if sample.sigma is None else sample.sigma.floats
    )
    return sample.with_y(y)
