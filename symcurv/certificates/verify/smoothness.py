"""The hypotheses that all rules share: E is smooth on a box, and a point is exactly stationary.

Every function is analytic inside its domain, and a ball or an interval is finite only if its whole box lies
there. The one exception, maximum, has a value across its kink but no derivative. So it takes a finite
gradient to show that E is smooth on a box, and a finite value is not enough.
"""

from typing import Any

import numpy as np

from symcurv import limits
from symcurv.arithmetic import INTERVALS, Arithmetic, Array, Balls
from symcurv.certificates.evidence import Vector, require
from symcurv.certificates.verify.balls import around, finite, speck
from symcurv.certificates.verify.identities import vanishes
from symcurv.models import Landscape
from symcurv.models.switches import has_kinks

TOO_LARGE_FOR_BALLS = (
    f"this needs a Hessian in balls, which is limited to {limits.SPECTRUM_SIZE:,} parameters"
)


def smooth_derivatives(
    problem: Landscape, where: Vector | Array, numbers: Arithmetic
) -> tuple[Any, Array, Array]:
    """E and its first two derivatives on a point or a box, which must hold no kink, pole or domain edge."""
    require(numbers is INTERVALS or len(problem.parameters) <= limits.SPECTRUM_SIZE, TOO_LARGE_FOR_BALLS)
    with numbers.working():
        loss, gradient, hessian = problem.evaluator(numbers).derivatives(numbers.array(where))
    faults = "a kink, a pole" if has_kinks(problem) else "a pole"
    require(finite(loss, gradient, hessian), f"E has {faults} or a domain edge at the point or too near it")
    return np.ravel(loss)[0], gradient, hessian


def stationary_hessian(problem: Landscape, point: Vector, balls: Balls) -> Array:
    """The Hessian at a point, once E is proved smooth around it and exactly stationary at it."""
    _, _, hessian = smooth_derivatives(problem, around(balls.array(point), speck()), balls)
    require(
        vanishes(lambda numbers: problem.evaluator(numbers).gradient(numbers.array(point)), balls),
        "the gradient cannot be proved exactly 0 at the point; a `family` through it may help",
    )
    return hessian
