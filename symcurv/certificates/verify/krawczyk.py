"""Krawczyk's operator, for the zeros of a smooth map g on the box X = y ± w.

Let A(X) enclose g's Jacobian on X, and let C be any matrix. By the mean value theorem, each zero in X lies in

    K(X) = y - C g(y) + (I - C A(X)) (X - y).

So if K(X) misses X there is none. If K(X) lies in the interior of X there is exactly one, and A is invertible
throughout X. C is chosen as an approximate inverse of A, and nothing is assumed of it.

It is enough that K maps a smaller box around y into its interior, with A still taken on X. Then every matrix
in A(X) is invertible, so g takes no value twice in X.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np
from flint import arb

from symcurv.arithmetic import INTERVALS, Arithmetic, Array, Balls
from symcurv.certificates.evidence import Refusal
from symcurv.certificates.verify.balls import around, finite, identity, rough_solve
from symcurv.certificates.verify.interval_matrices import rough_inverse
from symcurv.intervals import Interval
from symcurv.intervals.rounding import silently

_MARGIN = 1.01  # by which proposed widths should pass their test


class Zeros(Enum):
    NONE = auto()
    ONE = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class Contraction:
    zeros: Zeros  # how many X holds
    box: Array  # balls that hold all of them


def krawczyk_terms(numbers: Arithmetic, inverse: Any, value: Any, jacobian: Any) -> tuple[Any, Any]:
    """C g(y) and I - C A(X), in balls or in intervals. Any leading axes are a batch."""
    unit = np.eye(value.shape[-1], dtype=int)
    return numbers.matmul(inverse, value[..., None])[..., 0], unit - numbers.matmul(inverse, jacobian)


def krawczyk(centre: Array, half_widths: Array, value: Array, jacobian: Array, balls: Balls) -> Contraction:
    """`value` encloses g at the centre, and `jacobian` its derivative on the whole box.

    A jacobian of float64 intervals, beside a value of either kind, is tested only for ONE.
    """
    if isinstance(jacobian, Interval):
        return _in_floats(centre, half_widths, value, jacobian)
    box = around(centre, half_widths)
    try:
        inverse = rough_solve(jacobian, identity(len(centre)))
    except Refusal:
        return Contraction(Zeros.UNKNOWN, box)
    step, defect = krawczyk_terms(balls, inverse, value, jacobian)
    spread = abs(defect) @ half_widths
    if not finite(step, spread):
        return Contraction(Zeros.UNKNOWN, box)
    if np.any(abs(step) - spread > half_widths):
        return Contraction(Zeros.NONE, box)
    image = around(centre - step, spread)
    zeros = Zeros.ONE if np.all(abs(step) + spread < half_widths) else Zeros.UNKNOWN
    return Contraction(zeros, np.array(list(map(_common_part, image, box)), dtype=object))


def has_one_zero(centre: Array, width: arb, values: Iterable[Array], jacobian: Array, balls: Balls) -> bool:
    """In a cube, by any of several enclosures of g at its centre."""
    widths = np.full(len(centre), width)
    return any(krawczyk(centre, widths, value, jacobian, balls).zeros is Zeros.ONE for value in values)


def _in_floats(centre: Array, half_widths: Array, value: Any, jacobian: Interval) -> Contraction:
    unit = max(width.mid() for width in half_widths)  # the box may be far below float64's range
    scaled = value / INTERVALS.number(unit) if isinstance(value, Interval) else INTERVALS.array(value / unit)
    with suppress(Refusal):
        widths = _contracted_widths(scaled, jacobian, INTERVALS.array(half_widths / unit).lo)
        if widths is not None:
            return Contraction(Zeros.ONE, around(centre, unit * widths.astype(object)))
    return Contraction(Zeros.UNKNOWN, around(centre, half_widths))


@silently
def _contracted_widths(value: Interval, jacobian: Interval, half_widths: Array) -> Array | None:
    """Half-widths w, at most those given, on which the test passes: |Cg| + |I - CA| w < w.

    They follow the parameters' units, which equal widths would not.
    """
    inverse, unit = Interval.point(rough_inverse(jacobian.mid)), np.eye(len(value))
    step, spread = (term.mag for term in krawczyk_terms(INTERVALS, inverse, value, jacobian))
    try:
        widths: Array = np.linalg.solve(unit - _MARGIN * spread, _MARGIN * step + 2.0**-200 * half_widths)
    except np.linalg.LinAlgError:
        return None
    if not np.all((widths > 0) & (widths <= half_widths)):
        return None
    return widths if np.all(Interval.point(spread) @ widths + step < widths) else None


def _common_part(a: arb, b: arb) -> arb:
    return a.intersection(b) if a.overlaps(b) else b
