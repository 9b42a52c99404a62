"""Functions that are odd or even, up to a constant."""

from functools import cache
from typing import NamedTuple

import sympy

from symcurv.algebra import is_zero, normal_form
from symcurv.expressions.domains import NONZERO
from symcurv.expressions.entries import U
from symcurv.expressions.table import OPERATIONS


class Reflection(NamedTuple):
    """φ(−u) = offset + sign φ(u), wherever both sides are defined."""

    sign: int
    offset: sympy.Expr


def reflection_between(here: sympy.Expr, there: sympy.Expr) -> Reflection | None:
    """From φ(U) and φ(−U), if the normal form proves one."""
    for sign in (-1, 1):
        offset = normal_form(there - sign * here)
        if not offset.has(U) and is_zero(there - sign * here - offset):
            return Reflection(sign, offset)
    return None


@cache
def table_reflection(name: str) -> Reflection | None:
    """Of a function of one operand in the table, if its domain is its own mirror image too."""
    function = OPERATIONS[name]
    for condition in (condition for case in function.domain.cases for condition in case):
        if condition.signs != NONZERO or (condition.through and not parity(condition.through)):
            return None
    return reflection_between(function.exact(U), function.exact(-U))


def parity(name: str) -> int:
    """−1 if such a function is odd, +1 if it is even, and otherwise 0."""
    found = table_reflection(name)
    return found.sign if found and found.offset == 0 else 0
