"""Every function that a formula can hold: its spelling, domain, derivative and value in each arithmetic.

A value need only be right inside the domain: each arithmetic tests the domain first, and gives NaN outside
it. The `special` functions stand apart from `TABLE`, whose functions the prover reasons about.
"""

from typing import Any

import mpmath
import numpy as np
import sympy
from flint import arb

from symcurv.errors import InputError, quoted
from symcurv.expressions import kinks, powers, special, transcendental
from symcurv.expressions.domains import NONZERO, ZERO, Condition, either, where
from symcurv.expressions.entries import Abbreviation, Function, flat
from symcurv.expressions.trees import call
from symcurv.intervals import elementary


def _same(u: Any) -> Any:
    return u


TABLE: list[Function | Abbreviation] = [
    *transcendental.SPELLED,
    Abbreviation("cot", lambda u: sympy.cos(u) / sympy.sin(u)),
    Abbreviation("sec", lambda u: 1 / sympy.cos(u)),
    Abbreviation("csc", lambda u: 1 / sympy.sin(u)),
    Abbreviation("coth", lambda u: 1 / sympy.tanh(u)),
    Abbreviation("sech", lambda u: 1 / sympy.cosh(u)),
    Abbreviation("csch", lambda u: 1 / sympy.sinh(u)),
    Abbreviation("erfc", lambda u: 1 - sympy.erf(u)),
    Abbreviation("asin", lambda u: sympy.atan(u / sympy.sqrt(1 - u**2))),
    Abbreviation("acos", lambda u: sympy.pi / 2 - sympy.atan(u / sympy.sqrt(1 - u**2))),
    Abbreviation("asinh", lambda u: sympy.log(u + sympy.sqrt(1 + u**2))),
    Abbreviation("atanh", lambda u: sympy.log((1 + u) / (1 - u)) / 2),
]

# What no formula spells as a call: operators, and the helpers that `stability` and `derivatives` bring in.
_UNSPELLED = [
    *(powers.POWER, powers.ROW_POWER, powers.PARITY, powers.ZERO_POWER),
    *transcendental.HELPERS,
    Function(
        "maximum",  # `kinks` has its spellings, which stay free as names of parameters
        differential=kinks.maximum_differential,
        exact=kinks.maximum,
        shown=kinks.shown,
        float64=np.maximum,
        precise=max,
        ball=kinks.ball_maximum,
        interval=elementary.maximum,
    ),
    Function(
        "step",
        domain=either(where(Condition(NONZERO)), where(Condition(ZERO, 1))),
        differential=kinks.step_differential,
        exact=kinks.exact_step,
        float64=kinks.float_step,
        quick=kinks.float_step,
        precise=lambda u, gap: mpmath.mpf(u > 0),
        ball=kinks.ball_step,
        interval=elementary.step,
        one_sided=True,
    ),
    Function("divisor", lambda u, du: du, _same, _same, _same, _same, _same, where(Condition(NONZERO))),
    Function("bracket", lambda u, du: du, _same, _same, _same, _same, _same),
    Function(
        "is_zero",
        domain=either(where(Condition(ZERO)), where(Condition(NONZERO))),  # a ball must show which
        differential=flat,
        exact=lambda g: sympy.Integer(int(g == 0)),
        float64=lambda g: 1.0 * (g == 0),
        precise=lambda g: mpmath.mpf(g == 0),
        ball=lambda g: arb(int(g.is_zero())),
        interval=elementary.is_zero,
    ),
    Function(
        "is_positive",
        domain=where(Condition(NONZERO)),
        differential=flat,
        exact=kinks.exact_step,
        float64=lambda u: 1.0 * (u > 0),
        quick=lambda u: np.maximum(np.sign(u), 0.0) / abs(np.sign(u)),
        precise=lambda u: mpmath.mpf(u > 0),
        ball=lambda u: arb(int(u > 0)),
        interval=elementary.is_positive,
    ),
    Function(
        "defined",
        differential=lambda guard, _: call("defined", guard),  # 0, and undefined in the same places
        exact=flat,
        float64=lambda guard: 0.0 * guard,
        precise=lambda guard: 0 * guard,
        ball=lambda guard: arb(0),
        interval=lambda guard: 0 * guard,
    ),
]

FUNCTIONS = {entry.name: entry for entry in TABLE if isinstance(entry, Function)}
ABBREVIATIONS = {entry.name: entry for entry in TABLE if isinstance(entry, Abbreviation)}
SPECIAL = {entry.name: entry for entry in (*special.SPELLED, *special.HELPERS)}
SPELLED = FUNCTIONS | {entry.name: entry for entry in special.SPELLED}
OPERATIONS = FUNCTIONS | SPECIAL | {entry.name: entry for entry in _UNSPELLED}
POSITIVE_FUNCTIONS = frozenset(["exp", "cosh", "logistic", "softplus"])
JUMPING = frozenset(["sign", "heaviside", "floor", "ceil", "ceiling", "round", "mod", "piecewise"])


def entry_of(node: Any) -> Function | Abbreviation | None:
    """The entry for a SymPy call, by its exact class: a subclass or a namesake may mean anything."""
    entry = next((entry for entry in TABLE if entry.name == type(node).__name__), None)
    own = entry.sympy_class if isinstance(entry, Function) else entry and getattr(sympy, entry.name)
    return entry if type(node) is own else None


def unknown_function(name: str) -> InputError:
    if name.lower() in JUMPING:
        return InputError(f"{name} is not smooth: it can jump. Write continuous pieces with abs, min and max")
    known = ", ".join([*SPELLED, "abs", "min", "max"])
    return InputError(
        f"unknown function {quoted(name)}; the functions include {known}. Write a product with *"
    )
