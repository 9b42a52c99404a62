"""Interpolation: the model can take any values at its distinct inputs, so a stationary point is a global
minimum.

Let E be a sum of squares without weight decay. Rows with equal inputs are proportional, so J's rank is at
most the number of residuals at distinct inputs. If JT has that many columns, independent over the box, they
span every column. As ∇E = Jᵀr, a stationary point of the slice is then one of E.

E is a convex function of the model's values at the distinct inputs. Their Jacobian has full row rank, so that
function is stationary too, and is at its minimum. Without replicates the residuals are 0.
"""

from typing import TypeGuard

from symcurv.arithmetic import Arithmetic, Array
from symcurv.certificates.evidence import Refusal, Slice, require
from symcurv.certificates.verify.balls import definite
from symcurv.certificates.verify.coordinates import fold_matrix
from symcurv.models import Landscape, Problem
from symcurv.models.problems import System


def pure_least_squares(problem: Landscape) -> TypeGuard[Problem]:
    """Whether ∇E = Jᵀr."""
    return problem.is_sum_of_squares and not problem.has_decay


def distinct_rows(problem: Problem) -> list[int]:
    """The last row with each input. Inputs that are equal but written differently count as distinct."""
    return list({tuple(inputs): row for row, inputs in enumerate(problem.x.texts())}.values())


def distinct_residuals(problem: Problem) -> list[int]:
    if isinstance(problem.model, System):
        return list(range(problem.rows))
    outputs = problem.model.outputs
    return [row * outputs + output for row in distinct_rows(problem) for output in range(outputs)]


def require_interpolation(problem: Landscape, cut: Slice, box: Array, numbers: Arithmetic) -> None:
    if not pure_least_squares(problem):
        raise Refusal("interpolation is proved only for a sum of squares without weight decay")
    with numbers.working():
        gram = fold_matrix(problem.least_squares(numbers).gauss_newton(numbers.array(box)), cut)
    require(
        len(distinct_residuals(problem)) <= len(gram), "there are more distinct inputs than free parameters"
    )
    require(definite(gram) > 0, "the Jacobian's rank is not full throughout the box")


def solves_a_square_system(problem: Landscape, box: Array, numbers: Arithmetic) -> bool:
    """Whether an isolated point interpolates."""
    if not (pure_least_squares(problem) and problem.rows * problem.model.outputs == len(box)):
        return False
    try:
        require_interpolation(problem, Slice(), box, numbers)
    except Refusal:
        return False
    return True
