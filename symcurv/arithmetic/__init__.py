"""One SymPy expression, five ways to evaluate it: float64, intervals, mpmath, balls and exact."""

from symcurv.arithmetic.balls import Balls
from symcurv.arithmetic.base import Arithmetic, Array
from symcurv.arithmetic.data import Numbers
from symcurv.arithmetic.float64 import FLOAT64
from symcurv.arithmetic.intervals import INTERVALS, RANGES, SLOPES
from symcurv.arithmetic.precise import Precise
from symcurv.arithmetic.symbolic import EXACT

__all__ = [
    "EXACT",
    "FLOAT64",
    "INTERVALS",
    "RANGES",
    "SLOPES",
    "Arithmetic",
    "Array",
    "Balls",
    "Numbers",
    "Precise",
]
