"""What the table holds for each function."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import sympy
from sympy import Expr

from symcurv.expressions.domains import EVERYWHERE, Domain

U = sympy.Symbol("u")
Values = Callable[..., Any]


@dataclass(frozen=True)
class Function:
    name: str  # as in text, and as SymPy's class is called
    differential: Callable[..., Expr]  # a tree, from the operands and then their differentials
    exact: Callable[..., Expr]
    float64: Values
    precise: Values
    ball: Values
    interval: Values  # the range over the points that are inside the domain
    domain: Domain = EVERYWHERE
    # A float64 that needs no test: outside the domain it gives NaN, or has NumPy report a division by zero.
    quick: Values | None = None
    shown: Callable[..., Expr] | None = None  # in a formula's SymPy expression, if `exact` writes it out
    exponential: bool = False  # SymPy and mpmath work through exp(u), in a time that grows with u's digits
    one_sided: bool = False  # float64 gives its value outside the domain too
    operands: tuple[str, ...] = ("u",)  # what messages call them, if a formula can spell it
    orders: int = 0  # leading operands that `differential` reads as whole numbers, so none may be a symbol

    @cached_property
    def is_total(self) -> bool:
        return self.domain == EVERYWHERE

    @cached_property
    def sympy_class(self) -> type[Expr]:
        return type(self.in_sympy(U))

    def in_sympy(self, *operands: Expr) -> Expr:
        return (self.shown or self.exact)(*operands)

    def tested_float64(self, others: Mapping[str, "Function"], *operands: Any) -> Any:
        """NaN outside the domain, which may be stated through `others`."""
        inside = self.one_sided or self.domain.holds(operands, lambda name, u: others[name].float64(u))
        for operand in operands:
            inside = inside & ~np.isnan(operand)
        return np.where(inside, self.float64(*operands), np.nan)[()]


@dataclass(frozen=True)
class Abbreviation:
    """A function of SymPy's that has its definition's domain, derivative and values."""

    name: str
    write: Callable[[Expr], Expr]

    @cached_property
    def definition(self) -> Expr:
        """In U. SymPy takes its time over these, so they are not written on import."""
        return self.write(U)


def flat(*_: Expr) -> Expr:
    """The differential of a function that is constant in pieces."""
    return sympy.S.Zero
