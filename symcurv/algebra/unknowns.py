"""Symbols, indexed bases and undefined functions, with what is declared of their values."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, TypeAlias

import sympy
from sympy.core.facts import InconsistentAssumptions

from symcurv.expressions.domains import Signs

ANY_SIGN = Signs({-1, 0, 1})
Facts: TypeAlias = frozenset[tuple[str, bool]]

_SIGN_NAMES = {-1: "negative", 0: "zero", 1: "positive"}


class Unsupported(Exception):
    """The expression lies outside the grammar. The message says where."""


class NotReal(Unsupported):
    """A symbol or function is declared not to be real."""


@dataclass(frozen=True)
class Unknown:
    """Two unknowns are the same only if SymPy holds them equal and they are declared alike."""

    source: Any  # the SymPy symbol, base or function, kept for printing
    facts: Facts

    def __repr__(self) -> str:
        return str(self.source.name)

    def has(self, fact: str) -> bool:
        return (fact, True) in self.facts

    @cached_property
    def signs(self) -> Signs:
        return Signs(sign for sign, name in _SIGN_NAMES.items() if (name, False) not in self.facts)

    @property
    def integer(self) -> bool:
        return self.has("integer")

    @property
    def is_smooth(self) -> bool:
        """Whether it is a function that may be differentiated, and has no rule of its own for that."""
        is_function = isinstance(self.source, type) and "fdiff" not in vars(self.source)
        return is_function and self.admits_all(integers=False)

    def admits_all(self, integers: bool) -> bool:
        """Whether every real number of one of its signs, or every such integer, is a possible value."""
        excluded = [(name, False) for sign, name in _SIGN_NAMES.items() if sign not in self.signs]
        return self.facts <= _consequences(frozenset(excluded + [("integer", True)] * integers))


@cache
def _consequences(facts: Facts) -> Facts:
    """All that SymPy's rules say of a real number with these properties. Nothing, if there is none."""
    try:
        derived = sympy.Dummy(**{"real": True, **dict(facts)}).assumptions0
    except (InconsistentAssumptions, ValueError):
        return frozenset()
    return frozenset(derived.items()) if derived["real"] else frozenset()


def declared(source: Any, assumptions: Mapping[str, bool | None]) -> Unknown:
    facts = _consequences(frozenset(item for item in assumptions.items() if item[1] is not None))
    if not facts:
        raise NotReal(f"symbols and functions are real, but {source.name} is declared otherwise")
    return Unknown(source, facts)


def auxiliary(name: str, **assumptions: bool) -> Unknown:
    """An unknown that is no other."""
    return declared(sympy.Dummy(name), assumptions)
