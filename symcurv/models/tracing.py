"""The formula of a NumPy function, found by calling it once on stand-ins that record what is done to them.

A stand-in has no value, so whatever needs one, such as a branch, is refused. Python offers other ways to tell
a stand-in from an array, so the formula is then compared with the function on numbers.
"""

import inspect
import math
from collections.abc import Callable, Sequence
from functools import reduce
from numbers import Integral, Real
from typing import Any, NoReturn

import numpy as np
import sympy
from numpy.lib.mixins import NDArrayOperatorsMixin
from sympy import Expr

from symcurv.errors import InputError, quoted
from symcurv.expressions import Formula, exact, parse, spellings
from symcurv.expressions.building import Builder
from symcurv.expressions.parser import applied
from symcurv.models.names import read_names

_OPERATORS = {  # as NumPy's ufuncs, in their operands u and v
    "add": "u + v",
    "subtract": "u - v",
    "multiply": "u*v",
    "divide": "u/v",
    "negative": "-u",
    "positive": "u",
    "reciprocal": "1/u",
}
_COMPARISONS = ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal", "isnan", "isfinite")
_BRANCHES = "branches on its values, so it is not one formula. Join pieces with np.minimum and np.maximum"
_CONSTANTS = {math.pi: sympy.pi, math.e: sympy.E}
_TRIALS, _ROWS = 8, 7
_NUDGE = 1e-9  # what a relative change of this size does to the values bounds their rounding error


class _Recorder:
    def __init__(self) -> None:
        self.builder = Builder()
        self.refusal: InputError | None = None  # kept, since the function may catch it

    def refuse(self, what: str) -> NoReturn:
        self.refusal = self.refusal or InputError(f"the function {what}")
        raise self.refusal

    def tree(self, value: Any) -> Expr:
        if isinstance(value, _StandIn):
            return value.tree
        if isinstance(value, np.ndarray) and not value.ndim:
            value = value.item()
        if not isinstance(value, Real):
            self.refuse(
                f"uses a value of type {type(value).__name__} where a real number is needed. A model has one "
                "value for each row, and takes its data as inputs"
            )
        number = int(value) if isinstance(value, Integral) else float(value)
        return _CONSTANTS[number] if number in _CONSTANTS else exact(number)

    def applied(self, name: str, operands: Sequence[Any]) -> Expr:
        if name in _COMPARISONS:
            self.refuse(_BRANCHES)
        if name == "_lambertw":  # what scipy.special.lambertw calls, with a branch and a tolerance
            if self.tree(operands[1]) != 0:
                self.refuse("uses a branch of lambertw other than the principal one")
            name, operands = "lambertw", operands[:1]
        if name in _OPERATORS:
            trees = dict(zip(spellings.OPERANDS, map(self.tree, operands), strict=False))
            return self.builder.include(parse(_OPERATORS[name]), trees)
        if not spellings.is_function(name):
            self.refuse(f"uses {name}, which is not among the functions that a model can hold")
        return applied(self.builder, f"np.{name}", [*map(self.tree, operands)])


def _refusing(what: str) -> Any:
    return lambda self, *_, **__: self.recorder.refuse(what)


def _clipped(u: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    """np.clip, under either of its names for the ends."""
    for limit, end in ((np.maximum, a_min), (np.maximum, min), (np.minimum, a_max), (np.minimum, max)):
        is_open = end is None or (isinstance(end, float) and limit(0.0, end) == 0 and math.isinf(end))
        u = u if is_open else limit(u, end)
    return u


class _StandIn(NDArrayOperatorsMixin):
    """An input or a parameter, or what has been made of them. The mixin turns operators into ufuncs."""

    def __init__(self, recorder: _Recorder, tree: Expr, is_array: bool = True) -> None:
        self.recorder, self.tree, self.is_array = recorder, tree, is_array

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> "_StandIn":
        target, *_ = options.pop("out", [None])
        if target is not None and not (target is self is operands[0]):  # as in y += ...
            self.recorder.refuse("writes into an array. Give the result a name, as in y = a + b")
        if method != "__call__" or options:
            self.recorder.refuse(f"uses {ufunc.__name__} with options, or across rows")
        tree = self.recorder.applied(ufunc.__name__, operands)
        if target is not None and self.is_array:  # an array changes under all its names, unlike a scalar
            self.tree = tree
            return self
        is_array = any(isinstance(each, _StandIn) and each.is_array for each in operands)
        return _StandIn(self.recorder, tree, is_array)

    def __array_function__(self, function: Any, _: object, arguments: Any, options: Any) -> Any:
        is_plain = not options or options == {"dtype": float}
        match function.__name__, arguments:
            case ("zeros_like" | "ones_like" as name, [_]) if is_plain:
                return _StandIn(self.recorder, sympy.Integer(name == "ones_like"))
            case "full_like", [_, value] if is_plain:
                return _StandIn(self.recorder, self.recorder.tree(value))
            case "real", [value]:
                return value
            case "sinc", [u]:
                return np.sin(np.pi * u) / (np.pi * u)
            case "polyval", [list() | tuple() | np.ndarray() as coefficients, x]:
                return reduce(lambda total, coefficient: total * x + coefficient, coefficients, 0)
            case "clip", _:
                return _clipped(*arguments, **options)
            case ("where" | "piecewise" | "select" as name, _):
                self.recorder.refuse(f"uses {name}, which {_BRANCHES}")
        self.recorder.refuse(f"uses {function.__name__}, which cannot be traced")

    def clip(self, *ends: Any, **named: Any) -> Any:
        return _clipped(self, *ends, **named)

    @property
    def real(self) -> "_StandIn":
        return self

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):  # libraries ask what kind of array this is
            raise AttributeError(name)
        self.recorder.refuse(
            f"uses .{name}, which cannot be traced: a model's value on a row is of that row alone"
        )

    __bool__ = _refusing(_BRANCHES)
    __float__ = __int__ = __index__ = __round__ = _refusing(
        "needs a plain number, as float() and the math module do. Use NumPy's functions, such as np.exp"
    )
    __array__ = _refusing("converts a value to an array, as np.asarray does. Leave that step out")
    __len__ = __iter__ = __getitem__ = __setitem__ = _refusing(
        "looks at the rows of an array. If its first argument holds several inputs, give inputs=[...]"
    )


def traced(
    function: Callable[..., Any], inputs: object, parameters: object
) -> tuple[Formula, tuple[str, ...], tuple[str, ...]]:
    """The formula, its inputs and its parameters."""
    input_names, names = _names(function, inputs, parameters)
    read_names([*input_names, *names], "the inputs and parameters")
    recorder = _Recorder()
    x = [_StandIn(recorder, recorder.builder.symbol(name)) for name in input_names]
    theta = [_StandIn(recorder, recorder.builder.symbol(name), is_array=False) for name in names]
    try:
        result = function(tuple(x) if x[1:] else x[0], *theta)
    except Exception as error:
        raise recorder.refusal or InputError(f"the function cannot be traced: {error}") from error
    if recorder.refusal:
        raise recorder.refusal
    return recorder.builder.finish(recorder.tree(result)), input_names, names


def _names(function: Any, inputs: object, parameters: object) -> tuple[tuple[str, ...], tuple[str, ...]]:
    try:
        arguments = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        raise InputError(f"expected a function such as f(x, a, b); got {quoted(function)}") from None
    named = [each.name for each in arguments if each.kind <= each.POSITIONAL_OR_KEYWORD]
    if parameters is None and any(each.kind == each.VAR_POSITIONAL for each in arguments):
        raise InputError("the function takes *arguments, so name its parameters, with parameters=[...]")
    input_names = read_names(named[:1] if inputs is None else inputs, "inputs")
    names = read_names(named[1:] if parameters is None else parameters, "parameters")
    if not (input_names and names):
        raise InputError(
            "the function must take the input and then one or more parameters, as f(x, a, b) does"
        )
    for name, argument in zip(names, named[1:], strict=False):
        if name != argument and name in named[1:]:
            raise InputError(
                f"parameters names the function's arguments in their order, so {quoted(name)} would be "
                f"passed as {quoted(argument)}"
            )
    return input_names, names


def require_agreement(function: Callable[..., Any], model: Any) -> None:
    """Compares the two wherever both are finite, on random numbers of either sign and several sizes."""
    rng = np.random.default_rng(0)
    for trial in range(_TRIALS):
        x, theta = (
            10 ** (rng.uniform(-1, 1, shape) * (1 + trial // 2) / 2) * rng.choice([1, (-1) ** trial], shape)
            for shape in ((len(model.inputs), _ROWS), len(model.parameters))
        )
        ours, beside = (model(x.T * (1 + k * _NUDGE), theta * (1 + 2 * k * _NUDGE)) for k in (0, 1))
        with np.errstate(all="ignore"):
            try:
                theirs = np.broadcast_to(function(x.copy() if x[1:].size else x[0].copy(), *theta), _ROWS)
            except Exception as error:
                raise InputError(f"the function fails on arrays of numbers: {error}") from error
            allowed = abs(beside - ours) + _NUDGE * (abs(ours) + 1e-3)
            if (np.isfinite(theirs) & (abs(theirs - ours) > allowed)).sum() > _ROWS // 2:
                raise InputError(
                    "the function gives other values on arrays than the formula that was traced. It may test "
                    "the type of an argument, or not give the same result each time"
                )
