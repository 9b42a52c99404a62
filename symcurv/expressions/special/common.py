"""What the special functions share."""

from collections.abc import Callable
from typing import Any, ClassVar

import mpmath
import sympy
from sympy import Expr

LARGEST_MAGNITUDE = 1_100  # bits, which is past float64's range. Time grows quickly with it


def from_scipy(name: str) -> Callable[..., Any]:
    """A function of scipy.special, which is slow to import and seldom needed."""

    def value(*operands: Any) -> Any:
        from scipy import special

        return getattr(special, name)(*operands)

    return value


def is_moderate(u: Any) -> bool:
    """Whether mpmath takes a special function of it in good time."""
    return bool(mpmath.mag(u) <= LARGEST_MAGNITUDE)


class RealFunction(sympy.Function):
    """A function that SymPy lacks, and takes numerically from mpmath."""

    precise: ClassVar[Callable[..., Any]]

    def _eval_evalf(self, prec: int) -> Expr | None:
        if not self.is_number:
            return None
        with mpmath.workprec(prec + 20):
            value = type(self).precise(*(operand._to_mpmath(prec + 20, False) for operand in self.args))
        return Expr._from_mpmath(value, prec)
