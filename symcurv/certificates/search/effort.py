"""How hard one round of the search tries, and how it writes down the point that it finds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import sympy

from symcurv.arithmetic import INTERVALS, Arithmetic, Array, Balls
from symcurv.certificates.evidence import Slice, Vector
from symcurv.certificates.search.elimination import decades, midpoint
from symcurv.certificates.verify.coordinates import free_coordinates, tied
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood

LEASH = 1000  # how many neighbourhoods away an iterate may stray
LEFT = "Newton's method leaves the neighbourhood of theta: run a fit from here, or give theta to more digits"


@dataclass(frozen=True)
class Effort:
    places: int  # the radius aimed at is 10^-places
    bits: int
    patience: int  # Newton steps that need not shrink: in a crevasse they wander before they collapse
    report: Callable[[str], None]
    in_floats: bool = False  # it takes no Hessian in balls
    widest: sympy.Expr = sympy.S.Zero  # a wider radius that will do, if it spares a gradient in balls

    @property
    def radius(self) -> sympy.Rational:
        return sympy.Rational(1, 10**self.places)

    @property
    def numbers(self) -> Arithmetic:
        """The arithmetic of its Hessians."""
        return INTERVALS if self.in_floats else Balls(self.bits)


def written(near: VerdictNeighbourhood, cut: Slice, found: Array, places: int) -> Vector:
    """The point in decimals, with the fixed parameters and the ties exact."""
    point = np.array(near.theta, dtype=object)
    for i in free_coordinates(near.size, cut):
        negligible = decades(found[i]) < -places
        point[i] = sympy.Rational(0 if negligible else round(midpoint(found[i]) * 10**places), 10**places)
    return tuple(tied(point, cut))
