"""A node function and its derivatives, which SymPy derives."""

from collections.abc import Callable
from functools import cache, lru_cache
from math import factorial
from typing import Any

import numpy as np
import sympy

from symcurv.arithmetic import FLOAT64, Arithmetic, Array
from symcurv.arithmetic.code import Program
from symcurv.arithmetic.rescue import rescue, without_rescue
from symcurv.arithmetic.series import Series, compose, taylor_program
from symcurv.errors import InputError, quoted
from symcurv.expressions import Formula, parse, read_formula
from symcurv.expressions.kinks import is_kink_name, kinks_in
from symcurv.expressions.stability import stabilised
from symcurv.expressions.table import FUNCTIONS, JUMPING, OPERATIONS, unknown_function
from symcurv.expressions.trees import Call, call

U = sympy.Symbol("u")
_SLOPE_FROM_VALUE: dict[str, Callable[[Array], Array]] = {
    "tanh": lambda h: 1 - h * h,
    "logistic": lambda h: h - h * h,
}


class Activation:
    """From a function's name, "linear", a formula in u, or a SymPy function."""

    def __init__(self, function: object) -> None:
        self.formula = _read(function)
        if isinstance(function, sympy.Expr) and len(self.formula.names) == 1:
            self.formula = self.formula.substitute({self.formula.names[0]: parse("u")})
        if self.formula.names != ("u",):
            raise InputError(f"an activation must be a function of one variable, u; got {quoted(function)}")
        self._tree = stabilised(self.formula, ())
        self.is_linear = self._tree == U
        self.has_kinks = bool(kinks_in(self._tree))
        # A single function's derivatives are written not to overflow; a compound's can.
        self._is_compound = not (isinstance(self._tree, Call) and self._tree.operands in ((U,), (U, 0)))
        self._sigmoid = next((name for name in _SLOPE_FROM_VALUE if self._tree == call(name, U)), None)

    @property
    def function(self) -> sympy.Lambda:
        return sympy.Lambda(U, self.formula.expression)

    def derivatives(self, arithmetic: Arithmetic, u: Array, order: int) -> Series:
        """φ(u), φ'(u), φ''(u), ..., each in the shape of u."""
        return self._evaluate(arithmetic, _derivative_program(self._tree, order), u)

    def with_rough_slope(self, u: Array) -> Series:
        """φ and φ' in float64, for a descent. A sigmoid's φ' is right to 1e-16, not to its own last digit."""
        if self._sigmoid is None:
            return self.derivatives(FLOAT64, u, 1)
        h = OPERATIONS[self._sigmoid].float64(u)
        return h, _SLOPE_FROM_VALUE[self._sigmoid](h)

    def series(self, arithmetic: Arithmetic, u: Series, order: int) -> Series:
        return compose(self._evaluate(arithmetic, taylor_program(self._tree, (U,), order), u[0]), u, order)

    def _evaluate(self, arithmetic: Arithmetic, program: Program, u: Array) -> Series:
        def table(arithmetic: Arithmetic, point: list[Any]) -> Array:
            return arithmetic.stack(arithmetic.kernel(program)(*point), np.shape(point[0]))

        if not self._is_compound:
            if not program.can_shrink:
                return arithmetic.kernel(program)(u)
            with without_rescue():
                return arithmetic.kernel(program)(u)
        values = table(arithmetic, [u])
        rescue(values, [u], table)
        return list(values)


_named = lru_cache(maxsize=64)(Activation)


def activation_of(function: object) -> Activation:
    """Text is read once: that would take longer than ten gradients of a small network."""
    return _named(function) if isinstance(function, str) else Activation(function)


@cache
def _derivative_program(tree: sympy.Expr, order: int) -> Program:
    taylor = taylor_program(tree, (U,), order).expressions
    return Program([U], [term * factorial(k) for k, term in enumerate(taylor)])


def _read(function: object) -> Formula:
    if isinstance(function, str):
        if function == "leaky_relu":
            return parse("max(u, u/100)")  # PyTorch's default slope
        if function.isidentifier() and function not in (*FUNCTIONS, "linear", "u"):
            if is_kink_name(function):
                return parse(f"{function}(u)")
            if function.lower() in JUMPING:
                raise unknown_function(function)
            raise InputError(
                f"unknown activation {quoted(function)}; the names are linear, relu, leaky_relu, "
                f"{', '.join(FUNCTIONS)}"
            )
        return parse("u" if function == "linear" else f"{function}(u)" if function in FUNCTIONS else function)
    if callable(function) and not isinstance(function, sympy.Symbol):
        try:
            function = function(U)
        except (TypeError, AttributeError, ValueError):
            raise InputError(f"the activation {quoted(function)} does not accept one SymPy symbol") from None
    return read_formula(function)
