"""Proofs that a quantity is exactly 0, at a point or throughout a box.

The quantity is given as a computation that runs in any arithmetic. Exact arithmetic is SymPy's, which cancels
poles and merges powers as it builds, and the normal form speaks only of the points where an expression is
defined. So a proof has three parts:

1. In balls the computation is finite on the box. No step of it meets a pole or leaves a domain there, so what
   SymPy builds has the same value.
2. What SymPy has built is finite on the box too, evaluated as it stands. So no power there has a negative
   base, unless its exponent is written as a whole number.
3. Its normal form is 0, given the signs that the variables, and whatever is squared under a root, have on the
   box.

Balls also give a second opinion, which shares nothing with SymPy or the normal form. It can only veto.
"""

from collections.abc import Callable, Mapping
from functools import cache
from random import Random
from typing import Any

import numpy as np
import sympy
from flint import arb
from sympy import Expr

from symcurv.algebra import is_zero
from symcurv.arithmetic import EXACT, Arithmetic, Array, Balls
from symcurv.arithmetic.pieces import BothSides
from symcurv.certificates.verify.balls import finite, midpoints, sign
from symcurv.errors import InputError
from symcurv.expressions.enclosures import ON_BALLS, evaluator
from symcurv.expressions.kinks import maximum
from symcurv.expressions.table import SPECIAL
from symcurv.expressions.trees import name_of

Computation = Callable[[Arithmetic, Array], Any]  # from the values of its variables, to numbers
STEPS = (2**-3, -(2**-3), 2**-12, -(2**-12))  # relative, so that signs are kept; far, or inside a near edge
_NO_VARIABLES = np.empty(0, dtype=object)
_ON_ARRAYS = {name: np.vectorize(function, otypes=[object]) for name, function in ON_BALLS.items()} | {
    name: ON_BALLS[name] for name in ("pi", "rational")
}


def vanishes(compute: Callable[[Arithmetic], Any], balls: Balls) -> bool:
    """Whether each of these constants is proved to be 0."""
    return vanishes_on(_NO_VARIABLES, lambda arithmetic, _: compute(arithmetic), balls)


def vanishes_on(box: Array, compute: Computation, balls: Balls) -> bool:
    """Whether each entry is proved to be 0 at every point of the box."""
    enclosure = np.ravel(compute(balls, box))
    doubtful = [index for index, ball in enumerate(enclosure) if not ball.is_zero()]
    if not doubtful:
        return True
    if not finite(enclosure) or refuted_in_balls(enclosure, box, compute, balls):
        return False
    variables = symbols_for(box)
    with EXACT.working():
        expressions = np.ravel(compute(EXACT, variables))[doubtful]
    return all(proved_zero(entry, dict(zip(variables, box, strict=True))) for entry in expressions)


def refuted_in_balls(enclosure: Array, box: Array, compute: Computation, balls: Balls) -> bool:
    """The second opinion: whether an entry is provably not 0 on the box, or at some point around it.

    An identity may hold on one piece alone, so a point beyond a kink has no say.
    """

    def is_beyond_a_kink(point: Array) -> bool:
        between = np.array([*map(arb.union, box, point)])
        return not finite(compute(balls, between)) and finite(compute(BothSides(balls.bits), between))

    random, sizes = Random(0), [abs(ball) if sign(ball) else arb(1) for ball in box]
    moves = ([size * step * random.uniform(1, 2) for size in sizes] for step in STEPS if sizes)
    return any(map(sign, np.ravel(enclosure))) or any(
        any(map(sign, np.ravel(compute(balls, point)))) and not is_beyond_a_kink(point)
        for point in (midpoints(box + move) for move in moves)
    )


def symbols_for(values: Array) -> Array:
    return np.array([sympy.Dummy() for _ in values], dtype=object)


def proved_zero(expression: Expr, values: Mapping[Expr, arb | Array]) -> Any:
    """Parts 2 and 3. With arrays of balls among the values, there is an answer for each place in them."""
    if expression.is_Rational:
        return expression == 0
    value = evaluator(_ON_ARRAYS, values)
    try:
        defined = are_finite(value(expression))
    except InputError:  # it holds NaN, or something else that no real formula does
        return False
    # A power of 0 is 0 wherever it is defined.
    zeros = {node: sympy.S.Zero for node in expression.atoms(sympy.Pow) if node.base == 0}
    if zeros:
        return defined & proved_zero(expression.xreplace(zeros), values)
    return defined & (np.any(defined) and is_zero(_with_signs(expression, values, value), in_domain=True))


def _with_signs(expression: Expr, values: Mapping[Expr, arb | Array], value: Callable[[Expr], Any]) -> Expr:
    """The same on the box, unevaluated. Variables declare their signs, which settle √u² and maximum too."""

    @cache
    def renamed(node: Expr) -> Expr:
        if node.is_Pow and not node.exp.is_Integer and (square := node.base).is_Pow and square.exp.is_Integer:
            sides = set(map(sign, np.ravel(value(square.base))))
            if square.exp.is_even and sides in ({1}, {-1}):
                size = sympy.Mul(sides.pop(), renamed(square.base), evaluate=False)
                return sympy.Pow(
                    size, sympy.Mul(square.exp, renamed(node.exp), evaluate=False), evaluate=False
                )
        if type(node) is maximum:
            sides = set(map(sign, np.ravel(value(node.args[0]) - value(node.args[1]))))
            if sides in ({1}, {-1}):
                return renamed(node.args[sides == {-1}])
        if name_of(node) in SPECIAL and node.args:  # what holds for any value holds for this one
            return sympy.Dummy()
        if node.args:
            return node.func(*map(renamed, node.args), evaluate=False)
        side = sign(ball) if isinstance(ball := values.get(node), arb) else 0
        return sympy.Dummy(positive=side > 0, negative=side < 0, nonzero=True) if side else node

    return renamed(expression)


are_finite = np.vectorize(arb.is_finite, otypes=[bool])
