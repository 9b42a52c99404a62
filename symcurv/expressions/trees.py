"""Formulas as SymPy sums, products and integer powers of inert calls.

SymPy answers questions about tanh(u) by splitting u into real and imaginary parts, which takes time
exponential in the depth of u, and it rewrites exp(log(a)) as a, which changes the domain. A `Call` does
neither. Derivation works on these trees; `Formula.expression` gives users the ordinary expression.
"""

from collections.abc import Callable, Iterator
from functools import cache

import sympy
from sympy import Expr
from sympy.core.symbol import Str

_NAMED_OTHERWISE = {sympy.LambertW: "lambertw", sympy.loggamma: "lgamma"}


class UndefinedHead(sympy.Atom):
    """The head of a call to an undefined function, such as the papers' φ, or to one of its derivatives."""

    __slots__ = ("function",)
    function: sympy.Lambda

    def __new__(cls, function: sympy.Lambda) -> "UndefinedHead":
        head: UndefinedHead = super().__new__(cls)
        head.function = function
        return head

    def __getnewargs__(self) -> tuple[sympy.Lambda]:
        return (self.function,)

    def _hashable_content(self) -> tuple[sympy.Lambda]:
        return (self.function,)

    @property
    def name(self) -> str:
        return str(self.function.expr)

    def __call__(self, u: Expr) -> Expr:
        return self.function.expr.subs(self.function.variables[0], u)


class Call(Expr):
    """A head, then operands."""

    is_commutative = True

    @property
    def name(self) -> str:
        return str(self.args[0].name)

    @property
    def operands(self) -> tuple[Expr, ...]:
        return tuple(self.args[1:])


def call(name: str, *operands: Expr) -> Call:
    return Call(Str(name), *operands)


def is_call(node: Expr, name: str) -> bool:
    return isinstance(node, Call) and node.name == name


def name_of(node: Expr) -> str:
    """The table's name for what a call, or a node of an ordinary expression, applies."""
    if isinstance(node, Call):
        return node.name
    return "power" if node.is_Pow else _NAMED_OTHERWISE.get(type(node), type(node).__name__)


def children(node: Expr) -> tuple[Expr, ...]:
    return node.operands if isinstance(node, Call) else tuple(node.args)


def with_children(node: Expr, new: list[Expr]) -> Expr:
    if all(a is b for a, b in zip(new, children(node), strict=True)):
        return node
    return Call(node.args[0], *new) if isinstance(node, Call) else node.func(*new)


def nodes(*trees: Expr) -> Iterator[Expr]:
    """Each distinct subtree once, in an order that is the same on every run."""
    seen, stack = set(), list(trees)
    while stack:
        node = stack.pop()
        if node not in seen:
            seen.add(node)
            yield node
            stack.extend(children(node))


def symbol_finder() -> Callable[[Expr], frozenset[sympy.Symbol]]:
    """`free_symbols` with a memory, since derivatives share most of their subtrees."""

    @cache
    def symbols(node: Expr) -> frozenset[sympy.Symbol]:
        return frozenset([node]) if node.is_Symbol else frozenset().union(*map(symbols, children(node)))

    return symbols
