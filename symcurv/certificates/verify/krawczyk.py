"""Krawczyk's operator, for the zeros of a smooth map g on the box X = y ± w.

Let A(X) enclose g's Jacobian on X, and let C be any matrix. By the mean value theorem, each zero in X lies in

    K(X) = y - C g(y) + (I - C A(X)) (X - y).

So if K(X) misses X there is none. If K(X) lies in the interior of X there is exactly one, and A is invertible
throughout X. C is chosen as an approximate inverse of A, and nothing is assumed of it.
"""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from flint import arb

from symcurv.arithmetic import Array, Balls
from symcurv.certificates.evidence import Refusal
from symcurv.certificates.verify.balls import around, finite, identity, rough_solve


class Zeros(Enum):
    NONE = auto()
    ONE = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class Contraction:
    zeros: Zeros  # how many X holds
    box: Array  # balls that hold all of them


def krawczyk(centre: Array, half_widths: Array, value: Array, jacobian: Array, balls: Balls) -> Contraction:
    """`value` encloses g at the centre, and `jacobian` its derivative on the whole box."""
    box, unit = around(centre, half_widths), identity(len(centre))
    try:
        inverse = rough_solve(jacobian, unit)
    except Refusal:
        return Contraction(Zeros.UNKNOWN, box)
    step = inverse @ value
    spread = abs(unit - balls.matmul(inverse, jacobian)) @ half_widths
    if not finite(step, spread):
        return Contraction(Zeros.UNKNOWN, box)
    if np.any(abs(step) - spread > half_widths):
        return Contraction(Zeros.NONE, box)
    image = around(centre - step, spread)
    zeros = Zeros.ONE if np.all(abs(step) + spread < half_widths) else Zeros.UNKNOWN
    return Contraction(zeros, np.array(list(map(_common_part, image, box)), dtype=object))


def _common_part(a: arb, b: arb) -> arb:
    return a.intersection(b) if a.overlaps(b) else b
