"""A limit depends on signs, as that of x^b does on b's. Each open sign splits the parameters in two.

The cases are joined into one tree, which is undefined unless the conditions of some case hold. They are all
strict, so a ball that gives the tree a value has proved one case on its whole box, where the tree is smooth.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import prod

import sympy
from sympy import Expr

from symcurv.expressions.building import restrictions
from symcurv.expressions.domains import Signs
from symcurv.expressions.enclosures import has_proved_sign
from symcurv.expressions.table import POSITIVE_FUNCTIONS
from symcurv.expressions.trees import Call, call, is_call, nodes

MOST_STEPS = 40_000  # comparisons of growth, in all the cases of one limit


class NoLimit(Exception):
    """In this case there is none, or none was found."""


class _TooCostly(Exception):
    pass


class _OpenSign(Exception):
    """Its argument is the quantity whose sign is needed."""


class SignCase:
    """Signs that are assumed, and what else the limit turns out to need."""

    def __init__(self, signs: Mapping[Expr, int], spend: Callable[[], None]) -> None:
        self.signs, self.spend = signs, spend
        self.divisors: dict[Expr, None] = {}
        self.finite: dict[Expr, None] = {}

    def known_sign(self, value: Expr) -> int:
        """1 or -1 if the case implies it, and otherwise 0."""
        if value.is_number:
            return next((sign for sign in (1, -1) if has_proved_sign(value, Signs({sign}))), 0)
        if value.is_Mul:
            return prod(map(self.known_sign, value.args))
        if value.is_Pow:
            base = self.known_sign(value.base)
            return base if value.exp.is_odd else int(bool(base) or _plain(value.base)[1] in self.divisors)
        if value.is_Add and len(signs := set(map(self.known_sign, value.args))) == 1 and 0 not in signs:
            return signs.pop()
        if isinstance(value, Call) and value.name in POSITIVE_FUNCTIONS:
            return 1
        if is_call(value, "power") and self.known_sign(value.operands[0]) > 0:
            return 1
        side, quantity = _plain(value)
        return side * self.signs.get(quantity, 0)

    def sign(self, value: Expr) -> int:
        """1 or -1. If it is open, the work starts again in two narrower cases."""
        if known := self.known_sign(value):
            return known
        if value.is_number:
            raise NoLimit
        if value.is_Mul:
            return prod(map(self.sign, value.args))
        if not value.is_Pow:
            raise _OpenSign(_plain(value)[1])
        if value.exp.is_odd:
            return self.sign(value.base)
        self.require_nonzero(value.base)
        return 1

    def require_positive(self, value: Expr) -> None:
        if self.sign(value) < 0:
            raise NoLimit

    def require_nonzero(self, value: Expr) -> None:
        for factor in sympy.Mul.make_args(value):
            if not self.known_sign(factor):
                if factor.is_number:
                    raise NoLimit
                self.divisors[_plain(factor.base if factor.is_Pow else factor)[1]] = None

    def require_defined(self, value: Expr) -> None:
        """The limit may not hold this value, but still needs it to exist."""
        if any(any(restrictions(node)) for node in nodes(value)):
            self.finite[value] = None


def _plain(value: Expr) -> tuple[int, Expr]:
    """A sign, and the one quantity that stands for all rational multiples of the value."""
    if not value.is_Add:
        return 1, value
    quantity = value.primitive()[1]
    leading = next(term for term in quantity.args if not term.is_number)
    return (-1, -quantity) if leading.as_coeff_Mul()[0] < 0 else (1, quantity)


@dataclass(frozen=True)
class Limit:
    tree: Expr
    values: tuple[tuple[Mapping[Expr, int], Expr], ...]  # with the signs of each case
    divisors: tuple[Expr, ...]  # which must not be 0


def by_cases(value_in: Callable[[SignCase], Expr]) -> Limit | None:
    """None if no case has a limit, or the work is past its bound."""
    steps = iter(range(MOST_STEPS))
    values, divisors, finite = [], dict[Expr, None](), dict[Expr, None]()

    def spend() -> None:
        if next(steps, None) is None:
            raise _TooCostly

    def joined(signs: dict[Expr, int]) -> tuple[Expr, Expr]:
        """The value under these signs; and 1 where it has one, but 0 elsewhere."""
        try:
            values.append((signs, value := value_in(case := SignCase(signs, spend))))
        except NoLimit:
            return sympy.S.Zero, sympy.S.Zero
        except _OpenSign as asked:
            return split(signs, *asked.args)
        divisors.update(case.divisors)
        finite.update(case.finite)
        return value, sympy.S.One

    def split(signs: dict[Expr, int], quantity: Expr) -> tuple[Expr, Expr]:
        (above, covers_above), (below, covers_below) = (joined(signs | {quantity: s}) for s in (1, -1))

        def either(positive: Expr, negative: Expr) -> Expr:
            if positive == negative:
                return positive
            return call("is_positive", quantity) * positive + call("is_positive", -quantity) * negative

        if covers_above == covers_below != 0:
            divisors[quantity] = None
        value = above + below if 0 in (covers_above, covers_below) else either(above, below)
        return value, either(covers_above, covers_below)

    try:
        value, covers = joined({})
    except _TooCostly:
        return None
    if covers == 0:
        return None
    # Unlike a bare guard, these two calls have no limit where their operand has none.
    guards = [
        *(call("divisor", quantity) for quantity in (*divisors, covers) if quantity != 1),
        *(call("bracket", quantity) for quantity in finite),
    ]
    tree = sympy.Add(value, *(call("defined", guard) for guard in guards))
    return Limit(tree, tuple(values), tuple(divisors))
