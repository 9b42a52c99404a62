"""Kinks. abs, min, max, relu and clip are all written with one operation, maximum(a, b).

It is continuous, so it has a value everywhere, on balls too. It is smooth where its *switch* a - b is not 0:

    d maximum(a, b) = s da + (1 - s) db,    s = step(a - b, da - db).

step(u, gap) is 1 for u > 0, and otherwise 0. It is defined only if u ≠ 0 or the two pieces' slopes agree
(gap = 0), which a ball must prove. So a gradient that is finite on a box shows that no switch changes sign
there, and E is one analytic piece. A switch that no parameter moves, as in abs(x) or abs(a*x) at x = 0, is no
kink. Only float64 differentiates on a kink, where it takes b's piece: a descent must be able to start there.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np
import sympy
from flint import arb
from sympy import Expr

from symcurv.errors import InputError
from symcurv.expressions.domains import NEGATIVE, NONNEGATIVE
from symcurv.expressions.trees import call, is_call, name_of, nodes

ZERO = sympy.S.Zero
Maximum = Callable[[Expr, Expr], Expr]


class maximum(sympy.Function):
    """The larger of two. SymPy's own Max would compare constants in floating point."""

    nargs = 2

    @classmethod
    def eval(cls, a: Expr, b: Expr) -> Expr | None:
        from symcurv.expressions.enclosures import has_proved_sign  # which is built on the table

        if (switch := a - b).is_Float:
            return a if switch > 0 else b
        with suppress(InputError):  # a constant that has no balls
            for larger, signs in ((a, NONNEGATIVE), (b, NEGATIVE)) if switch.is_number else ():
                if has_proved_sign(switch, signs):
                    return larger
        return None

    def fdiff(self, argindex: int = 1) -> Expr:
        return exact_step(self.args[argindex - 1] - self.args[2 - argindex])

    def _eval_evalf(self, prec: int) -> Expr | None:
        return max(part._eval_evalf(prec) for part in self.args) if self.is_number else None


def exact_step(u: Expr, *_: Expr) -> Expr:
    """As a ratio, so that algebra needs no second function, and knows that u step(u) is maximum(u, 0)."""
    ramp = maximum(u, ZERO)
    return ZERO if ramp == 0 else ramp / u


def float_step(u: Any, _: Any) -> Any:
    return np.sign(np.maximum(u, 0.0))  # which keeps a NaN


def ball_maximum(a: arb, b: arb) -> arb:
    """Arb's own would widen the larger one, and an idle unit's 0 would no longer be exact."""
    return a if a >= b else b if b >= a else a.max(b)


def ball_step(u: arb, _: arb) -> arb:
    return arb(1) if u > 0 else arb(0) if u <= 0 else arb(0.5, 0.5)


def maximum_differential(a: Expr, b: Expr, da: Expr, db: Expr) -> Expr:
    if da == db:
        return da
    side = call("step", a - b, da - db)
    return side * da + (1 - side) * db


def step_differential(u: Expr, gap: Expr, du: Expr, d_gap: Expr) -> Expr:
    """0, but undefined on the kink unless the pieces agree to this order too."""
    return sympy.Add(*(call("defined", call("step", u, change)) for change in (du, d_gap) if change != 0))


def _minimum(larger: Maximum, *values: Expr) -> Expr:
    return -reduce(larger, (-value for value in values))


# The number of arguments, or None for two or more; and the definition.
_SPELLINGS: dict[str, tuple[int | None, Callable[..., Expr]]] = {
    **dict.fromkeys(["abs", "absolute", "fabs"], (1, lambda larger, u: larger(u, -u))),
    **dict.fromkeys(["max", "maximum", "pmax"], (None, lambda larger, *values: reduce(larger, values))),
    **dict.fromkeys(["min", "minimum", "pmin"], (None, _minimum)),
    "relu": (1, lambda larger, u: larger(u, ZERO)),
    "clip": (3, lambda larger, u, low, high: _minimum(larger, larger(u, low), high)),
}


def is_kink_name(name: str) -> bool:
    return name.lower() in _SPELLINGS


def is_kink(node: Expr) -> bool:
    """By its exact class: a namesake may mean anything."""
    return type(node) in (sympy.Abs, sympy.Max, sympy.Min, maximum) or is_call(node, "maximum")


def kinked(name: str, operands: Sequence[Expr]) -> Expr:
    """The tree of a call to one of the spellings."""
    count, definition = _SPELLINGS[name.lower()]
    if len(operands) != count if count else len(operands) < 2:
        wanted = {1: "one argument", 3: "three arguments", None: "two or more arguments"}[count]
        raise InputError(f"{name} takes {wanted}; got {len(operands)}")
    return definition(_larger, *operands)


def _larger(a: Expr, b: Expr) -> Expr:
    if a.is_number and b.is_number:
        return maximum(a, b)
    return a if a == b else call("maximum", *((b, a) if a.is_number else (a, b)))


def kinks_in(*trees: Expr) -> list[Expr]:
    return [node for node in nodes(*trees) if is_call(node, "maximum")]


def switch_of(kink: Any) -> Expr:
    return kink.operands[0] - kink.operands[1]


def shown(a: Expr, b: Expr) -> Expr:
    """In SymPy's own functions, by the spelling with the fewest minus signs."""
    if a == -b:
        return sympy.Abs(a, evaluate=False)
    signs = [term.as_coeff_Mul()[0] for part in (a, b) for term in sympy.Add.make_args(part)]
    if sum(map(sympy.sign, signs)) < 0:
        return -sympy.Min(-a, -b, evaluate=False)
    return sympy.Max(a, b, evaluate=False)


def differentiable(expression: Expr) -> Expr:
    """The reverse. SymPy differentiates Max into a jump, and Abs as if its argument were complex."""
    return expression.replace(is_kink, lambda node: _SPELLINGS[name_of(node).lower()][1](maximum, *node.args))
