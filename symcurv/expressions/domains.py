"""Domains, as data: the signs that a function's operands must have.

Whoever evaluates a function or reasons about it reads its domain here, with a test of signs of their own.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

Signs = frozenset[int]
POSITIVE, ZERO, NEGATIVE = Signs({1}), Signs({0}), Signs({-1})
NONNEGATIVE, NONZERO = POSITIVE | ZERO, POSITIVE | NEGATIVE

_RELATIONS = {
    POSITIVE: operator.gt,
    ZERO: operator.eq,
    NEGATIVE: operator.lt,
    NONNEGATIVE: operator.ge,
    NONZERO: operator.ne,
}


@dataclass(frozen=True)
class Condition:
    """The operand at `place`, or the function named `through` of it, has one of these signs."""

    signs: Signs
    place: int = 0
    through: str | None = None  # a function of the table; the conditions before this one imply its domain


def has_sign(value: Any, signs: Signs) -> Any:
    """For a ball, True only if it is proved. For an array, entry by entry."""
    return _RELATIONS[signs](value, 0)


@dataclass(frozen=True)
class Domain:
    """Where all the conditions of some case hold. The operands must be defined themselves."""

    cases: tuple[tuple[Condition, ...], ...]

    def holds(
        self,
        operands: Sequence[Any],
        apply: Callable[[str, Any], Any],
        test: Callable[[Any, Signs], Any] = has_sign,
    ) -> Any:
        """The answers of `test`, joined by & and |. `apply(name, u)` gives a function's value."""

        def met(condition: Condition) -> Any:
            u = operands[condition.place]
            return test(apply(condition.through, u) if condition.through else u, condition.signs)

        found: Any = False
        for case in self.cases:
            found = found | reduce(operator.and_, map(met, case), True)
            if found is True:
                break
        return found


def where(*conditions: Condition) -> Domain:
    return Domain((conditions,))


def either(*domains: Domain) -> Domain:
    return Domain(tuple(case for domain in domains for case in domain.cases))


EVERYWHERE = where()

# A power's operands are its base and its exponent. A parameter's value never settles which domain it has:
# u^2 is a whole power, and u^b is a real one even at b = 2. For exponents in the data, see `stability`.
WHOLE_POWER = either(where(Condition(NONZERO)), where(Condition(NONNEGATIVE, 1)))  # 0^0 is 1
REAL_POWER = either(where(Condition(POSITIVE)), where(Condition(ZERO), Condition(POSITIVE, 1)))
