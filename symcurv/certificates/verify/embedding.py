"""A smaller model's stationary point, embedded: units split, mirrored, dead or constant, or a low rank.

The ties give some parameters as formulas of the others, and so describe the smaller model inside this one:
θ = φ(y, s). Here s are the fixed parameters, such as a split's shares, and y the m free ones.

Theorem. Let X be a box on which E, φ and some n - m vector fields ξ are smooth, and let Y × S be a box that φ
maps into X. Suppose that:

1. ∇E·ξ = 0 for each field, wherever in X the ties hold (see invariance.py).
2. Throughout X, the fields' entries in the n - m `implied` coordinates form an invertible matrix.
3. With s at the point's values, Krawczyk's operator maps Y into its interior, for the other m entries of
   ∇E(φ(y, s)).

By 3, those m entries have exactly one zero in Y. By 1 and 2 the implied entries vanish with them, so it is a
stationary point of E. By 3 again their derivative by y is invertible, so that zero moves smoothly with s: the
point lies on a manifold of stationary points, with a dimension for each fixed parameter.

The kind. Directions of positive and of negative curvature over X make a saddle, whatever else lies in the
Hessian's kernel. If H is definite over X in the coordinates that are not fixed, the point is an extremum by
the Morse-Bott lemma, and strict if none is fixed.

Nothing is assumed of the model or the loss. A symmetry of the smaller model is one more field, and weight
decay is part of E in 1. So with uniform decay a split passes only if its shares are equal, and a dead unit
with a constant output other than 0 only if the thresholds above it are spared.
"""

from dataclasses import replace
from functools import cached_property

from symcurv.arithmetic import Arithmetic, Array, Balls
from symcurv.certificates.evidence import Conclusion, Embedding, Entry, Proposition, require
from symcurv.certificates.verify import reasons
from symcurv.certificates.verify.balls import around, finite, identity, others, sign, to_matrix
from symcurv.certificates.verify.identities import vanishes
from symcurv.certificates.verify.invariance import is_invariant, values_of
from symcurv.certificates.verify.krawczyk import has_one_zero
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood
from symcurv.certificates.verify.slice import cube_width, kind_by_hessian
from symcurv.certificates.verify.smoothness import smooth_derivatives
from symcurv.models import Landscape
from symcurv.models.derivation import derive
from symcurv.models.formulas import SystemRows
from symcurv.models.maps import RowMap


class EmbeddingMap:
    """φ, its derivative and the fields. Each takes a whole θ, and φ ignores the tied entries of it."""

    def __init__(self, problem: Landscape, embedding: Embedding) -> None:
        self._problem, self.embedding = problem, embedding
        self.size, self.tied = len(problem.parameters), [tie.index for tie in embedding.ties]

    @cached_property
    def free(self) -> list[int]:
        return others(self.size, (*self.tied, *self.embedding.fixed))

    @cached_property
    def equations(self) -> list[int]:
        return others(self.size, self.embedding.implied)

    def _formulas(self, numbers: Arithmetic, entries: tuple[Entry, ...]) -> RowMap:
        return SystemRows(
            derive(tuple(entry.formula for entry in entries), self._problem.parameters, ()), numbers
        )

    def __call__(self, numbers: Arithmetic, theta: Array) -> Array:
        image = theta.copy()
        if self.tied:
            image[..., self.tied] = self._formulas(numbers, self.embedding.ties).values(theta)
        return image

    def tangents(self, balls: Balls, theta: Array) -> Array:
        """∂φ/∂θ, whose tied columns are 0."""
        tangents = identity(self.size)
        if self.tied:
            tangents[self.tied] = self._formulas(balls, self.embedding.ties).expand(theta, 1).slopes.T
        return tangents

    def fields(self, numbers: Arithmetic, theta: Array) -> tuple[Array, Array]:
        """φ, and a row for each field there."""
        theta = self(numbers, theta)
        return theta, values_of(self._problem, self.embedding.fields, numbers, theta)


def verify_embedding(
    near: VerdictNeighbourhood, proposition: Proposition, embedding: Embedding, balls: Balls
) -> Conclusion:
    problem, point, phi = near.problem, proposition.point, EmbeddingMap(near.problem, embedding)
    _require_shape(problem, phi)
    width = cube_width(proposition, balls)
    centre = balls.array(point)
    box = around(centre, width)
    _, _, hessian = smooth_derivatives(problem, box, balls)
    tangents, (image, fields) = phi.tangents(balls, box), phi.fields(balls, box)
    require(finite(image, tangents, fields), "a tie or a field is undefined at the point or too near it")
    require(
        vanishes(lambda numbers: phi(numbers, numbers.array(point)) - numbers.array(point), balls),
        "the point breaks a tie",
    )

    if phi.free:
        # By the mean value theorem, φ maps a box into X if it is smaller by the largest row sum of |Dφ|.
        gain = max(total.upper() for total in abs(tangents).sum(axis=1))
        values = [problem.evaluator(balls).gradient(centre)[phi.equations]]
        jacobian = balls.matmul(hessian[phi.equations], tangents[:, phi.free])
        require(
            has_one_zero(centre[phi.free], (width / gain).lower(), values, jacobian, balls),
            "the Krawczyk test fails: the smaller model's point is degenerate, or is none",
        )
    minor = to_matrix(fields[:, list(embedding.implied)]).det()
    require(sign(minor) != 0, "the fields do not determine the implied entries of the gradient")
    conclusion = kind_by_hessian(problem, hessian, embedding, balls)
    require(is_invariant(problem, phi.fields, box, balls), "E cannot be proved constant along the fields")
    return replace(conclusion, reason=conclusion.reason + _structure(problem, embedding))


def _require_shape(problem: Landscape, phi: EmbeddingMap) -> None:
    embedding, tied = phi.embedding, {problem.parameters[i] for i in phi.tied}
    require(
        len(phi.free) + len(phi.tied) + len(embedding.fixed) == phi.size,
        "a parameter is tied twice, or both tied and fixed",
    )
    require(
        all(tied.isdisjoint(tie.formula.names) for tie in embedding.ties),
        "a tie's formula names a tied parameter",
    )
    require(
        len(embedding.fields)
        == len(embedding.implied)
        == phi.size - len(phi.free)
        == phi.size - len(phi.equations),
        "there must be a field, and an implied entry, for each fixed or tied parameter",
    )


def _structure(problem: Landscape, embedding: Embedding) -> str:
    if not embedding.ties:
        return ""
    tied = reasons.names(problem, (tie.index for tie in embedding.ties))
    cause = "Units overlap or are idle" if problem.is_network else "Terms overlap or vanish"
    return f" {cause} ({tied}), so a smaller model fits the data as well."
