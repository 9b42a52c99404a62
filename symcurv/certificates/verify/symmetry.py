"""Symmetries: if E is constant along vector fields that cross a slice, the slice decides.

Let a slice hold k parameters fixed and tie t others, and let X be a box on which E is smooth. Let k + t
vector fields ξ be defined on X, and suppose that wherever in X the ties hold:

1. ∇E·ξ = 0 for each field (see invariance.py);
2. the fields and the slice's tangents, the columns of T, together span every direction.

At a stationary point of the slice, ∇E is orthogonal to T's columns and to the fields, so it is 0. That holds
on the neighbouring slices too, which is all that slice.py needs. The fields need not be affine or close into
a group, and E may be any smooth function: weight decay is part of it in 1.

A field is written as T a + b, where a has the free coordinates and b the others. So its entry for a free
leader moves the followers too, and 2 says that the square matrix of the b's is invertible.

A symmetry that is only generic is no use. The rescaling (a, -b) of a·b vanishes at the origin, against 2, and
in (1, -b/a) it has a pole there.
"""

from symcurv.arithmetic import Arithmetic, Array, Balls
from symcurv.certificates.evidence import Field, Slice, require
from symcurv.certificates.verify.balls import finite, others, sign, to_matrix
from symcurv.certificates.verify.coordinates import free_coordinates, tied
from symcurv.certificates.verify.invariance import is_invariant, values_of
from symcurv.models import Landscape


def require_symmetries(
    problem: Landscape, cut: Slice, fields: tuple[Field, ...], box: Array, balls: Balls
) -> None:
    def where_tied(numbers: Arithmetic, variables: Array) -> tuple[Array, Array]:
        directions = values_of(problem, fields, numbers, theta := tied(variables, cut))
        for tie in cut.ties:
            if tie.leader not in cut.fixed:
                directions[:, tie.follower] += tie.sign * directions[:, tie.leader]
        return theta, directions

    bound, entries = others(len(box), free_coordinates(len(box), cut)), values_of(problem, fields, balls, box)
    require(len(fields) == len(bound), "there must be a field for each fixed or tied parameter")
    require(finite(entries), "a symmetry is undefined at the point, where the Jacobian's rank may drop")
    require(sign(to_matrix(entries[:, bound]).det()) != 0, "the symmetries do not provably cross the slice")
    require(is_invariant(problem, where_tied, box, balls), "E cannot be proved constant along the symmetries")
