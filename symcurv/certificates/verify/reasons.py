"""Reasons in words, with Satoh and Nakano's terms for a network: wok-bottom, gutter and crevasse."""

from collections.abc import Iterable, Sequence

import numpy as np
from flint import arb, ctx

from symcurv.arithmetic import Array
from symcurv.certificates.evidence import most_bits
from symcurv.certificates.verify.balls import block, identity, midpoints, others, rough_solve
from symcurv.certificates.verify.interval_matrices import rough_inverse
from symcurv.intervals import Interval
from symcurv.models import Landscape
from symcurv.precision import WorkingPrecision
from symcurv.wording import listed

GLOBAL = "It is a global minimum."
CREVASSE = 100_000  # their threshold on the condition number


def names(problem: Landscape, indices: Iterable[int]) -> str:
    return listed(problem.parameters[i] for i in sorted(set(indices)))


def extremum(problem: Landscape, hessian: Array, sign: int, fixed: Sequence[int]) -> str:
    """Names an extremum whose Hessian is definite off the `fixed` coordinates, and has no higher rank."""
    condition, flat = _condition(hessian, fixed), len(fixed)
    shape = ("crevasse-" if condition > CREVASSE else "") + ("gutter" if flat else "wok-bottom")
    kind = kind_of(problem, sign, shape)
    hessian_is = f"{'positive' if sign > 0 else 'negative'} definite"
    about = f"with a condition number of about {condition.str(3, radius=False)}"
    if flat:
        return f"A non-strict {kind} of dimension {flat}: across it the Hessian is {hessian_is}, {about}."
    return f"A strict {kind}: the Hessian is {hessian_is}, {about}."


def kind_of(problem: Landscape, sign: int, shape: str) -> str:
    if sign < 0:
        return "local maximum"
    return f"local minimum (a {shape})" if problem.is_network else "local minimum"


def _condition(hessian: Array, fixed: Sequence[int]) -> arb:
    if not isinstance(hessian, Interval):
        return _norm(hessian) * _norm(_pseudoinverse(hessian, fixed))
    centre, free, inverse = hessian.mid, others(len(hessian), fixed), np.zeros(hessian.shape)
    inverse[np.ix_(free, free)] = rough_inverse(block(centre, free))
    if fixed:
        kernel = np.linalg.qr((np.eye(len(centre)) - inverse @ centre)[:, list(fixed)])[0]
        inverse -= kernel @ (kernel.T @ inverse)
        inverse -= (inverse @ kernel) @ kernel.T
    largest, inverse_of_least = (abs(np.linalg.eigvalsh(matrix)).max() for matrix in (centre, inverse))
    return arb(largest) * arb(inverse_of_least)


def _pseudoinverse(hessian: Array, fixed: Sequence[int]) -> Array:
    """About the inverse on the normal space: the definite block's, with the kernel projected out."""
    free, axes = others(len(hessian), fixed), identity(len(hessian))
    inverse = 0 * axes
    inverse[np.ix_(free, free)] = rough_solve(block(hessian, free), identity(len(free)))
    kernel = [axes[j] - inverse @ hessian[:, j] for j in fixed]
    # A kernel that all but lies among the free coordinates cancels as many bits as its entries have.
    lost = max((int(x.mid().man_exp()[1]) + x.bits() for vector in kernel for x in vector), default=0)
    with WorkingPrecision(ctx.prec + min(2 * lost, most_bits(len(hessian)))):
        while kernel:
            vector = midpoints(kernel.pop())
            dual = midpoints(vector / (vector @ vector))
            kernel = [other - vector * (dual @ other) for other in kernel]
            inverse = inverse - np.outer(vector, dual @ inverse)
            inverse = midpoints(inverse - np.outer(inverse @ dual, vector))
    return inverse


def _norm(matrix: Array) -> arb:
    """An estimate of the spectral norm, whatever the size of the entries."""
    largest = max(abs(entry.mid()) for entry in matrix.flat)
    with np.errstate(under="ignore"):
        return largest * float(np.linalg.norm((matrix / largest).astype(float), 2))
