"""Dual numbers, which carry a derivative through an evaluation. Nested, they carry higher and mixed ones."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from flint import fmpq


@dataclass(frozen=True, eq=False)
class Dual:
    """value + slope ε, where ε² = 0. Each differentiation has its own ε, and the latest is outermost."""

    tag: int
    value: Any
    slope: Any

    def __add__(self, other: Any) -> Dual:
        tag = latest_tag(self, other)
        (a, da), (b, db) = split(self, tag), split(other, tag)
        return Dual(tag, a + b, da + db)

    def __mul__(self, other: Any) -> Dual:
        tag = latest_tag(self, other)
        (a, da), (b, db) = split(self, tag), split(other, tag)
        return Dual(tag, a * b, a * db + da * b)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Dual:
        return Dual(self.tag, -self.value, -self.slope)


def latest_tag(*numbers: Any) -> int:
    """0 if none of them is dual."""
    return max((u.tag for u in numbers if isinstance(u, Dual)), default=0)


def split(u: Any, tag: int) -> tuple[Any, Any]:
    return (u.value, u.slope) if isinstance(u, Dual) and u.tag == tag else (u, fmpq(0))


def standard_part(u: Any) -> Any:
    return standard_part(u.value) if isinstance(u, Dual) else u
