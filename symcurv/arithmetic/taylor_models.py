"""Taylor models: functions on the cube |z_j| ≤ 1, each as a quadratic and a bound on the rest.

A ball forgets how a number depends on z, so large terms that cancel leave a wide one. Here they cancel in the
quadratic. A model of f promises that f is smooth on the cube, and that there

    f(z) = f_0 + f_1(z) + f_2(z) + t(z),    ‖f_k - terms[k]‖ ≤ errors[k],    |t(z)| ≤ tail,

where f_k is the part of degree k of f's own Taylor series at 0, and ‖·‖ sums the sizes of the coefficients.
Rounding errors stay with their degree, so a caller who knows f_0 and f_1 better is free of theirs. A model
whose `tail` is not finite promises nothing.

Coefficients are float64, where an operation is off by at most U times its result, or through underflow by far
less than FLOOR. Data and constants stay balls.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial, reduce
from itertools import combinations_with_replacement
from math import factorial, inf, prod
from operator import add, mul, neg
from typing import Any, ClassVar

import numpy as np
import sympy
from flint import arb

from symcurv.arithmetic.balls import Balls
from symcurv.arithmetic.base import Array, Kernel, symmetric_part
from symcurv.arithmetic.code import Program
from symcurv.expressions.derivatives import differentiator
from symcurv.expressions.enclosures import NAN
from symcurv.expressions.table import OPERATIONS
from symcurv.expressions.trees import call
from symcurv.intervals.rounding import FLOOR, U

SLACK = 1 + 2.0**-20  # outweighs the rounding of a sum of 2³⁰ terms
Bound = Any  # a float, or one for each member of a batch


def up(bound: Bound) -> Bound:
    """Above the exact value of a sum of products of two nonnegative floats, given its computed value."""
    return bound * SLACK + FLOOR


class TaylorModel:
    """`terms` have shapes (..., 1, 1), (..., n, 1) and (..., n, n), and those left off the end are 0.

    Leading axes are a batch of functions, which NumPy takes for one number. Where they share f_0, `value` is
    its ball, and the float is taken from it: a residual may be far below the rounding of its terms.
    """

    __slots__ = ("_sizes", "errors", "tail", "terms", "value")

    def __init__(
        self, terms: Sequence[Array], errors: Sequence[Bound], tail: Bound = 0.0, value: arb | None = None
    ) -> None:
        if value is not None:
            middle, error = _split(value)
            terms, errors = [np.array([[middle]]), *terms[1:]], [error, *errors[1:]]
        self.terms, self.errors, self.tail, self.value = terms, errors, tail, value
        self._sizes: list[Bound] | None = None

    @staticmethod
    def of(number: Any) -> "TaylorModel":
        """A constant, from a ball or an integer. A model passes as it is."""
        return number if isinstance(number, TaylorModel) else TaylorModel([], [], value=arb(number))

    @staticmethod
    def polynomial(*terms: Array) -> "TaylorModel":
        """From balls, in the shapes of `terms`."""
        middles, errors = zip(*(np.vectorize(_split, "dd")(term) for term in terms), strict=True)
        value = terms[0].item() if all(term.ndim == 2 for term in terms) else None
        return TaylorModel(middles, [up(error.sum(axis=(-2, -1))) for error in errors], value=value)

    @property
    def sizes(self) -> list[Bound]:
        """Bounds on the norm of each f_k, and of its stand-in."""
        if self._sizes is None:
            pairs = zip(self.terms, self.errors, strict=True)
            self._sizes = [up(np.add.reduce(abs(term), (-2, -1)) + error) for term, error in pairs]
        return self._sizes

    @property
    def spread(self) -> Bound:
        """A bound on |f - f_0|."""
        return up(sum(self.sizes[1:]) + self.tail)

    def less_value(self) -> "TaylorModel":
        return TaylorModel(self.terms, self.errors, self.tail, arb(0))

    def enclosure(self, spread: Bound = 0.0) -> arb:
        """One ball for f_0 ± spread, of all members."""
        value = self.value
        if value is None:
            middles = self.terms[0][..., 0, 0]
            value, spread = arb(middles.flat[0]), up(abs(middles - middles.flat[0]) + self.errors[0] + spread)
        return value + arb(0, radius) if (radius := np.max(spread)) < inf else NAN

    def __neg__(self) -> "TaylorModel":
        return TaylorModel([-term for term in self.terms], self.errors, self.tail, _value(neg, self))

    def __add__(self, other: Any) -> "TaylorModel":
        if isinstance(other, np.ndarray):
            return NotImplemented
        a, b = self, TaylorModel.of(other)
        if len(a.terms) < len(b.terms):
            a, b = b, a
        terms, errors = list(a.terms), list(a.errors)
        for k, term in enumerate(b.terms):
            terms[k] = terms[k] + term
            errors[k] = up(errors[k] + b.errors[k] + U * (a.sizes[k] + b.sizes[k]))
        return TaylorModel(terms, errors, up(a.tail + b.tail), _value(add, a, b))

    def __mul__(self, other: Any) -> "TaylorModel":
        if isinstance(other, np.ndarray):
            return NotImplemented
        a, b = self, TaylorModel.of(other)
        terms: list[Array] = []
        errors: list[Bound] = []
        tail = a.tail * (sum(b.sizes) + b.tail) + sum(a.sizes) * b.tail
        for i, (left, left_size) in enumerate(zip(a.terms, a.sizes, strict=True)):
            for j, (right, right_size) in enumerate(zip(b.terms, b.sizes, strict=True)):
                if i + j > 2:
                    tail = tail + left_size * right_size
                    continue
                term = symmetric_part(left * right.mT) if i == j == 1 else left * right
                # A coefficient of the product is rounded four times at most.
                error = up(a.errors[i] + 4 * U * left_size) * right_size + left_size * b.errors[j]
                if i + j < len(terms):
                    terms[i + j], errors[i + j] = terms[i + j] + term, errors[i + j] + error
                else:
                    terms, errors = [*terms, term], [*errors, error]
        return TaylorModel(terms, [*map(up, errors)], up(tail), _value(mul, a, b))

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __truediv__(self, other: Any) -> Any:
        return self * (arb(1) / other)

    def __rtruediv__(self, other: Any) -> Any:
        """1/(1 + d) = 1 - d + d² - d³/(1 + d)."""
        inverse = 1 / self.enclosure()
        d = self.less_value() * inverse
        size = arb(d.enclosure(d.spread).abs_upper())
        return (1 - d + d * d).widened(size**3 / (1 - size) if size < 1 else NAN) * inverse * other

    def widened(self, rest: arb) -> "TaylorModel":
        """With a term of degree 3 or more added, whose values lie in `rest`."""
        middle, error = _split(rest)
        return TaylorModel(self.terms, self.errors, up(self.tail + abs(middle) + error), self.value)


def _value(operation: Callable[..., arb], *models: TaylorModel) -> arb | None:
    values = [model.value for model in models]
    return None if any(value is None for value in values) else operation(*values)


def _split(ball: arb) -> tuple[float, float]:
    """A float, and a bound on its distance from the ball's numbers."""
    middle = float(ball)
    return middle, up(float(ball.rad()) + 2 * U * abs(middle))


def _apply(name: str, *operands: Any) -> Any:
    """A function of the table, by Taylor's theorem: φ(u_0 + d) = φ + φ'd + φ''d²/2 + φ'''(ξ)d³/6."""
    moves = {i: u.less_value() for i, u in enumerate(operands) if isinstance(u, TaylorModel)}
    if not moves:
        return Balls.functions[name](*operands)
    centres = [u.enclosure() if i in moves else u for i, u in enumerate(operands)]
    steps = {i: move.enclosure(move.spread) for i, move in moves.items()}
    ranges = [centre + steps.get(i, 0) for i, centre in enumerate(centres)]
    orders = tuple(int(order.unique_fmpz()) for order in operands[: OPERATIONS[name].orders])
    monomials, coefficients = _taylor(name, orders, len(operands), tuple(moves))
    parts, rest = [], arb(0)
    for monomial, central, anywhere in zip(
        monomials, coefficients(*centres), coefficients(*ranges), strict=True
    ):
        if not anywhere.is_finite():  # of any degree, since log has no derivatives where it has no value
            rest = NAN
        if len(monomial) > 2:
            rest += prod(map(steps.__getitem__, monomial), start=anywhere)
        else:
            parts.append(prod(map(moves.__getitem__, monomial), start=TaylorModel.of(central)))
    return reduce(add, parts).widened(rest)


@cache
def _taylor(
    name: str, orders: tuple[int, ...], count: int, varying: tuple[int, ...]
) -> tuple[list[tuple[int, ...]], Kernel]:
    """The monomials of degree 0 to 3 in those operands, and a function that gives their coefficients."""
    symbols, derivative = sympy.symbols(f"u:{count}"), differentiator()
    tree = call(name, *map(sympy.Integer, orders), *symbols[len(orders) :])
    monomials = [each for k in range(4) for each in combinations_with_replacement(varying, k)]
    coefficients = [
        reduce(derivative, (symbols[i] for i in each), tree) / prod(map(factorial, Counter(each).values()))
        for each in monomials
    ]
    return monomials, Balls(53)._function(Program(symbols, coefficients))


class TaylorModels(Balls):
    """Balls, among which any number may be a `TaylorModel`."""

    functions: ClassVar[Mapping[str, Callable[..., Any]]] = {
        **Balls.functions,
        **{name: partial(_apply, name) for name in OPERATIONS},
    }

    def _product(self, a: Array, b: Array) -> Any:
        return a @ b
