"""Terms: expressions and statements in an exact, inert form.

Building a term computes with rational numbers and does nothing else, so no denominator cancels and no two
arguments merge. Equal terms are one object. A sum's index is the number of sums between it and its own (de
Bruijn), so it has no name to be captured, and sums that differ only in that name are equal.
"""

from __future__ import annotations

import functools
import math
import threading
import weakref
import zlib
from collections.abc import Callable, Hashable, Iterator, Mapping
from enum import StrEnum
from typing import Any

from flint import fmpq

from symcurv.algebra.unknowns import ANY_SIGN, Unknown, Unsupported, auxiliary
from symcurv.expressions.domains import Signs

_LONGEST_SUM = 1000  # terms that are written out; a longer sum stays whole
_MOST_FOLDED_BITS = 100_000


class Op(StrEnum):
    NUMBER = "number"  # head: a flint.fmpq
    PI = "pi"
    ALGEBRAIC = "algebraic"  # head: a polynomial's coefficients from the lowest, and which real root
    VARIABLE = "variable"  # head: an Unknown
    INDEX = "index"  # head: how many sums lie between the index and its own
    APPLY = "apply"  # head: an Unknown, and how often it is differentiated in each argument
    ADD = "add"
    MULTIPLY = "multiply"
    POWER = "power"
    CALL = "call"  # head: a name in the table of functions
    ABS = "abs"
    SIGN = "sign"
    SUM = "sum"  # the summand, and the first and last index
    GUARD = "guard"  # the first argument, defined only where the others, which are statements, are true

    SIGNED = "signed"  # the argument has one of the signs in the head
    SEMIDEFINITE = "semidefinite"  # a symmetric matrix, row by row; head: its size
    INDEFINITE = "indefinite"
    NOT = "not"
    ALL = "all"
    ANY = "any"


class Term:
    __slots__ = ("__weakref__", "args", "digest", "free", "head", "integer", "op", "reach", "total")

    def __init__(self, op: Op, head: Any, args: tuple[Term, ...]) -> None:
        self.op, self.head, self.args = op, head, args
        self.free: frozenset[Term] = frozenset([self] if op is Op.VARIABLE else ())
        for argument in args:
            self.free = argument.free if argument.free >= self.free else self.free | argument.free
        reaches = [argument.reach for argument in args]
        if op is Op.SUM:
            reaches[0] -= 1
        # How many sums around it the term's indices refer to.
        self.reach: int = head + 1 if op is Op.INDEX else max(reaches, default=0)
        polynomial = op in (Op.ADD, Op.MULTIPLY) or (op is Op.POWER and _is_natural(args[1]))
        # Whether its form alone shows the term to be defined everywhere, or to be an integer.
        harmless = (
            polynomial or op in (Op.APPLY, Op.GUARD) or not args or (op is Op.SIGNED and head == ANY_SIGN)
        )
        self.total: bool = harmless and op is not Op.ANY and all(a.total for a in args)
        self.integer: bool = all(a.integer for a in args) if polynomial else _is_integer(op, head, args)
        # Orders terms in the same way on every run, which Python's hash of a string would not.
        numbers = (head.p, head.q) if op is Op.NUMBER else head if op is Op.ALGEBRAIC else None
        label = numbers or zlib.crc32(f"{op}{head}".encode())
        self.digest: int = hash((label, *(argument.digest for argument in args)))

    @property
    def rational(self) -> Any:
        """The value as a flint.fmpq, or None unless the term is a number."""
        return self.head if self.op is Op.NUMBER else None


def _is_natural(exponent: Term) -> bool:
    return exponent.op is Op.NUMBER and exponent.integer and exponent.head >= 0


def _is_integer(op: Op, head: Any, args: tuple[Term, ...]) -> bool:
    if op is Op.APPLY:
        return bool(head[0].integer) and not any(head[1])
    if op in (Op.GUARD, Op.ABS, Op.SUM):
        return args[0].integer
    return bool(head.q == 1 if op is Op.NUMBER else head.integer if op is Op.VARIABLE else op is Op.INDEX)


class _Table:
    """Every living term. The dead are swept out, since a callback for each could swallow a time limit."""

    def __init__(self) -> None:
        self._terms: dict[Hashable, weakref.ref[Term]] = {}
        self._lock = threading.RLock()
        self._sweep_at = 0

    def term(self, op: Op, head: Any = None, *args: Term) -> Term:
        # A term keeps its arguments alive, so while it lives their addresses are theirs.
        key = (head.p, head.q) if op is Op.NUMBER else (op, head, *map(id, args))
        with self._lock:
            if (known := self._terms.get(key)) is not None and (found := known()) is not None:
                return found
            if len(self._terms) > self._sweep_at:
                self._terms = {key: known for key, known in self._terms.items() if known() is not None}
                self._sweep_at = 2 * len(self._terms) + 10_000
            self._terms[key] = weakref.ref(found := Term(op, head, args))
            return found


term = _Table().term


def number(*value: Any) -> Term:
    return term(Op.NUMBER, fmpq(*value))


ZERO, ONE, MINUS_ONE, HALF, PI = number(0), number(1), number(-1), number(1, 2), term(Op.PI)
TRUE, FALSE = term(Op.ALL), term(Op.ANY)


def variable(unknown: Unknown) -> Term:
    return term(Op.VARIABLE, unknown)


def owner_of(value: Term) -> Unknown | None:
    """The symbol, base or function whose declarations bind the value. None binds a derivative."""
    op, head = value.op, value.head
    return head if op is Op.VARIABLE else head[0] if op is Op.APPLY and not any(head[1]) else None


def add(*parts: Term) -> Term:
    constant = number(sum(part.head for part in parts if part.op is Op.NUMBER))
    return _joined(Op.ADD, ZERO, constant, parts)


def multiply(*parts: Term) -> Term:
    """A factor of 0 absorbs nothing, since the others may be undefined."""
    constant = number(math.prod(part.head for part in parts if part.op is Op.NUMBER))
    return _joined(Op.MULTIPLY, ONE, constant, parts)


def _joined(op: Op, neutral: Term, constant: Term, parts: tuple[Term, ...]) -> Term:
    kept = [] if constant is neutral else [constant]
    kept += [part for part in parts if part.op is not Op.NUMBER]
    return term(op, None, *kept) if len(kept) > 1 else kept[0] if kept else neutral


def negative(value: Term) -> Term:
    return multiply(MINUS_ONE, value)


def subtract(left: Term, right: Term) -> Term:
    return add(left, negative(right))


def power(base: Term, exponent: Term) -> Term:
    if exponent is ONE:
        return base
    if base.op is exponent.op is Op.NUMBER and exponent.integer and base is not ZERO:
        count = int(exponent.head.p)
        if base.head.height_bits() * abs(count) <= _MOST_FOLDED_BITS:
            return number(base.head**count)
    return term(Op.POWER, None, base, exponent)


def call(name: str, argument: Term) -> Term:
    return term(Op.CALL, name, argument)


def guard(value: Term, *needs: Term) -> Term:
    """The value, defined only where each of these statements is defined and true."""
    kept = [need for need in dict.fromkeys(needs) if need is not TRUE]
    return term(Op.GUARD, None, value, *kept) if kept else value


def unguarded(value: Term) -> Term:
    return unguarded(value.args[0]) if value.op is Op.GUARD else value


def signed(value: Term, signs: Signs) -> Term:
    return TRUE if signs == ANY_SIGN and value.op is Op.NUMBER else term(Op.SIGNED, signs, value)


def defined(value: Term) -> Term:
    return signed(value, ANY_SIGN)


def opposite(statement: Term) -> Term:
    return term(Op.NOT, None, statement)


def both(*statements: Term) -> Term:
    return statements[0] if len(statements) == 1 else term(Op.ALL, None, *statements)


def either(*statements: Term) -> Term:
    return statements[0] if len(statements) == 1 else term(Op.ANY, None, *statements)


def subterms(*roots: Term, parts: Callable[[Term], tuple[Term, ...]] = lambda t: t.args) -> Iterator[Term]:
    """Each distinct subterm once, after its own parts."""
    seen: set[Term] = set()
    stack = [(root, False) for root in reversed(roots)]
    while stack:
        node, visited = stack.pop()
        if visited:
            yield node
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            stack.extend((part, False) for part in reversed(parts(node)))


_BUILDERS: dict[Op, Callable[..., Term]] = {Op.ADD: add, Op.MULTIPLY: multiply, Op.POWER: power}


def _rewritten(root: Term, replacement: Callable[[Term, int], Term | None]) -> Term:
    """`replacement` gets each subterm and the number of sums around it. None has it look inside."""
    done: dict[tuple[Term, int], Term] = {}

    def visit(node: Term, depth: int) -> Term:
        if (new := done.get((node, depth)) or replacement(node, depth)) is None:
            args = [visit(a, depth + (node.op is Op.SUM and not k)) for k, a in enumerate(node.args)]
            new = _BUILDERS[node.op](*args) if node.op in _BUILDERS else term(node.op, node.head, *args)
            done[node, depth] = new
        return new

    return visit(root, 0)


def substitute(root: Term, values: Mapping[Term, Term]) -> Term:
    """The term with these subterms replaced, all at once."""
    variables = frozenset(values) if all(key.op is Op.VARIABLE for key in values) else None

    def replacement(node: Term, _: int) -> Term | None:
        return node if variables is not None and variables.isdisjoint(node.free) else values.get(node)

    return _rewritten(root, replacement)


def summation(summand: Term, index: Term, first: Term, last: Term) -> Term:
    """The sum over the variable `index`, which is bound in the summand and not in the limits."""

    def bound(node: Term, depth: int) -> Term | None:
        return term(Op.INDEX, depth) if node is index else None if index in node.free else node

    return term(Op.SUM, None, _rewritten(summand, bound), first, last)


def summand_at(total: Term, value: Term) -> Term:
    def placed(node: Term, depth: int) -> Term | None:
        return node if node.reach <= depth else value if node.op is Op.INDEX else None

    return _rewritten(total.args[0], placed)


def new_index() -> Term:
    return variable(auxiliary("k", integer=True))


def limits_of(total: Term) -> tuple[Term, Term]:
    _, first, last = total.args
    if not (first.integer and last.integer):
        raise Unsupported("a sum's limits must be integers, or polynomials in symbols declared integer")
    return first, last


@functools.lru_cache(maxsize=128)
def written_out(total: Term) -> Term | None:
    """The sum term by term, if its limits are numbers not far apart.

    As in SymPy (Karr's convention), the sum from a to a − 1 is 0, and from a to b < a − 1 it is minus the sum
    from b + 1 to a − 1.
    """
    first, last = (end.rational for end in limits_of(total))
    if first is None or last is None or abs(last + 1 - first) > _LONGEST_SUM:
        return None
    start, stop = sorted([int(first.p), int(last.p) + 1])
    terms = add(*(summand_at(total, number(k)) for k in range(start, stop)))
    return terms if first <= last else negative(terms)
