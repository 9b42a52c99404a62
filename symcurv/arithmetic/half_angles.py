"""Sines and cosines from one tangent, for large batches.

NumPy takes float64 sines and cosines one entry at a time, but has a vectorised tangent. With t = tan(u/2) and
q = 2/(1 + t²), sin u = tq and cos u = q - 1. The error is a few times ε, like that of rounding u itself.
"""

from functools import cache

from sympy import Expr

from symcurv.arithmetic.code import Program
from symcurv.expressions.trees import call, children, is_call, nodes, with_children

LARGE_BATCH = 100  # points, from which the saving repays a second compilation


def has_angles(program: Program) -> bool:
    return any(is_call(node, "sin") or is_call(node, "cos") for node in nodes(*program.expressions))


def by_half_angles(program: Program) -> Program:
    @cache
    def rewritten(node: Expr) -> Expr:
        node = with_children(node, [*map(rewritten, children(node))])
        if not (is_call(node, "sin") or is_call(node, "cos")):
            return node
        t = call("tan", children(node)[0] / 2)
        q = call("bracket", 2 / (1 + t**2))
        return t * q if is_call(node, "sin") else call("bracket", q - 1)

    return Program(program.symbols, [*map(rewritten, program.expressions)], program.scalars)
