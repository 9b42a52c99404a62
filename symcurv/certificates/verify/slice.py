"""Isolated points, and the non-isolated ones of symmetries and interpolation.

A slice holds k parameters fixed, ties some others to one that is not tied, and so is point + T y in the free
coordinates y. On it E has the gradient g = Tᵀ∇E and the Hessian A = TᵀHT. For an isolated point T = I.

Existence. If E is smooth on a box X and Krawczyk's operator maps X into its interior, then g has exactly one
zero in X, and A is invertible on X. With radius 0, ∇E is proved exactly 0 instead.

From the slice to E. Wherever the ties hold on X, every zero of g is stationary for E, by symmetry.py or
interpolation.py. Moving the fixed parameters moves that zero smoothly, by the implicit function theorem, so
it lies on a k-dimensional manifold of stationary points.

The kind. Directions of positive and of negative curvature over X make a saddle. If H is definite over X
in the n - k coordinates that are not fixed, the point is an extremum: strict if k = 0, and otherwise
non-strict, by the Morse-Bott lemma. For two overlapping units that block of H is congruent to the smaller
network's Hessian beside ζ(1 - ζ) times the whole splitting matrix, so the test is Theorem 5 of Mizutani
and Dreyfus with all its hypotheses.
"""

from dataclasses import replace

from flint import arb

from symcurv.arithmetic import INTERVALS, Arithmetic, Array, Balls
from symcurv.certificates.evidence import Conclusion, Embedding, Proposition, Slice, Vector, Verdict, require
from symcurv.certificates.verify import reasons
from symcurv.certificates.verify.balls import (
    around,
    block,
    definite,
    others,
    sign,
    speck,
)
from symcurv.certificates.verify.coordinates import fold, fold_matrix, free_coordinates
from symcurv.certificates.verify.interpolation import require_interpolation, solves_a_square_system
from symcurv.certificates.verify.krawczyk import has_one_zero
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood
from symcurv.certificates.verify.smoothness import smooth_derivatives, stationary_hessian
from symcurv.certificates.verify.symmetry import require_symmetries
from symcurv.intervals import Interval
from symcurv.models import Landscape, Problem


def curvature(hessian: Array, direction: Vector, balls: Balls) -> int:
    vector = (INTERVALS if isinstance(hessian, Interval) else balls).array(direction)
    return sign(vector @ hessian @ vector)


def cube_width(proposition: Proposition, balls: Balls) -> arb:
    """The half-width of a cube in which the radius bounds the 1-norm too."""
    width = (balls.number(proposition.radius) / len(proposition.point)).lower()
    require(width > 0, "the radius is not provably positive")
    return width


def verify_slice(
    near: VerdictNeighbourhood, proposition: Proposition, cut: Slice, balls: Balls, numbers: Arithmetic
) -> Conclusion:
    problem, point = near.problem, proposition.point
    require(all(point[t.follower] == t.sign * point[t.leader] for t in cut.ties), "the point breaks a tie")
    centre = balls.array(point)
    if proposition.radius == 0:
        box, hessian = around(centre, speck()), stationary_hessian(problem, point, balls)
    else:
        width = cube_width(proposition, balls)
        box = around(centre, width)
        _, _, hessian = smooth_derivatives(problem, box, numbers)
        free, values = centre[free_coordinates(near.size, cut)], near.gradients(point, width, numbers, balls)
        require(
            has_one_zero(
                free, width, (fold(value, cut) for value in values), fold_matrix(hessian, cut), balls
            ),
            "the Krawczyk test fails: the Hessian is singular at the stationary point, or there is none",
        )
    conclusion = kind_by_hessian(problem, hessian, cut, balls)
    if is_isolated := not (cut.fixed or cut.ties):
        interpolates = solves_a_square_system(problem, box, numbers)
    elif interpolates := cut.fields is None:
        require_interpolation(problem, cut, box, numbers)
    else:
        require_symmetries(problem, cut, cut.fields or (), box, balls)
    reason = conclusion.reason + ("" if is_isolated else _structure(problem, cut))
    if interpolates and conclusion.verdict.is_minimum:
        return replace(conclusion, reason=f"{reason} {reasons.GLOBAL}", is_global=True)
    return replace(conclusion, reason=reason)


def kind_by_hessian(problem: Landscape, hessian: Array, cut: Slice | Embedding, balls: Balls) -> Conclusion:
    """Of a point on a manifold of stationary points that has a dimension for each fixed parameter."""
    if cut.up is not None and cut.down is not None:
        require(curvature(hessian, cut.up, balls) > 0, "the upward direction's curvature is not positive")
        require(curvature(hessian, cut.down, balls) < 0, "the downward direction's curvature is not negative")
        return Conclusion(
            Verdict.SADDLE,
            "A saddle: the Hessian is indefinite.",
            "Follow the direction of negative curvature to leave it.",
        )
    bend = definite(block(hessian, others(len(hessian), cut.fixed)))
    require(bend != 0, "the Hessian is neither provably definite nor provably indefinite")
    verdict = Verdict.extremum(bend, strict=not cut.fixed)
    summary = reasons.extremum(problem, hessian, bend, cut.fixed)
    return Conclusion(verdict, summary)


def _structure(problem: Landscape, cut: Slice) -> str:
    if cut.ties:
        tied = reasons.names(problem, (i for tie in cut.ties for i in (tie.leader, tie.follower)))
        return f" Units overlap ({tied}), so a smaller model fits the data as well."
    if cut.fields is None:
        return " The model interpolates: it has more parameters than there are distinct inputs."
    involved = reasons.names(problem, (entry.index for field in cut.fields for entry in field))
    undetermined = "the data do not determine" if isinstance(problem, Problem) else "it does not determine"
    return (
        f" A symmetry leaves E unchanged, so {undetermined} {involved}: "
        f"try fixing {reasons.names(problem, cut.fixed)}."
    )
