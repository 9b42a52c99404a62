"""Putting a formula together within the limits, without losing any of its domain."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property

import sympy
from sympy import Expr
from sympy.core.function import AppliedUndef

from symcurv import limits
from symcurv.errors import InputError, quoted
from symcurv.expressions import functions
from symcurv.expressions.constants import TOO_LARGE, folded, require_divisor
from symcurv.expressions.enclosures import enclosure
from symcurv.expressions.entries import U
from symcurv.expressions.kinks import is_kink, kinked
from symcurv.expressions.table import ABBREVIATIONS, JUMPING, OPERATIONS, SPELLED, unknown_function
from symcurv.expressions.trees import Call, UndefinedHead, call, children, name_of, nodes, with_children
from symcurv.precision import WorkingPrecision

_HIGH_POWER = f"an exponent in the formula is past the limit of {limits.POWER:,}"


@dataclass(frozen=True)
class Formula:
    """A checked formula.

    SymPy cancels a/a to 1, which is defined at a = 0 although the formula is not. `guards` keeps each such
    lost part (here 1/a), and evaluation requires them to be finite.
    """

    tree: Expr
    guards: tuple[Expr, ...]
    names: tuple[str, ...]

    @cached_property
    def expression(self) -> Expr:
        """In SymPy's own functions, which may widen the domain: for reading, never for a proof."""

        @cache
        def convert(node: Expr) -> Expr:
            operands = [convert(child) for child in children(node)]
            if not isinstance(node, Call):
                return with_children(node, operands)
            head = node.args[0]
            return (
                head(*operands)
                if isinstance(head, UndefinedHead)
                else OPERATIONS[node.name].in_sympy(*operands)
            )

        with WorkingPrecision():  # SymPy changes mpmath's when it looks at a constant's sign
            return convert(self.tree)

    def substitute(self, values: Mapping[str, "Formula"]) -> "Formula":
        builder = Builder()
        trees = {name: builder.include(value, {}) for name, value in values.items() if name in self.names}
        return builder.finish(builder.include(self, trees))


def natural_order(names: Iterable[str]) -> tuple[str, ...]:
    """Sorted so that b2 comes before b10."""

    def key(name: str) -> tuple[list[object], str]:
        parts = re.split(r"([0-9]+)", name)
        return [(len(p.lstrip("0")), p.lstrip("0")) if i % 2 else p for i, p in enumerate(parts)], name

    return tuple(sorted(set(names), key=key))


class Builder:
    """Builds a tree one operation at a time. Constants are folded by SymPy; other calls stay inert."""

    def __init__(self) -> None:
        self._names: set[str] = set()
        self._restrictions: dict[Expr, None] = {}

    def symbol(self, name: str) -> Expr:
        self._names.add(name)
        return sympy.Symbol(name)

    def add(self, terms: list[Expr]) -> Expr:
        denominator = 1
        for term in terms:
            denominator = math.lcm(denominator, term.as_coeff_Mul()[0].q)
            if denominator.bit_length() > 2 * functions.LARGEST_BITS:
                raise InputError(TOO_LARGE)
        return sympy.Add(*terms)

    def multiply(self, factors: list[Expr]) -> Expr:
        if sum(functions.bits(f.as_coeff_Mul()[0]) - 1 for f in factors) > 2 * functions.LARGEST_BITS:
            raise InputError(TOO_LARGE)
        parts = [part for factor in factors for part in sympy.Mul.make_args(factor)]
        roots = {part for part in parts if part.is_Pow and part.base.is_Rational and part.exp.is_Rational}
        if sum(functions.bits(root.base) for root in roots) > 1_000:  # SymPy would merge and factor them
            return sympy.Mul(*(functions.power(*part.args) if part in roots else part for part in parts))
        return sympy.Mul(*factors)

    def power(self, base: Expr, exponent: Expr) -> Expr:
        if exponent.is_Rational and abs(exponent) > limits.POWER:
            raise InputError(_HIGH_POWER)
        if exponent.is_Integer and functions.is_costly_power(base, exponent):
            raise InputError(TOO_LARGE)
        if exponent.is_Integer and exponent < 0:
            require_divisor(base)
        if base.is_number and exponent.is_number:
            return folded("power", base, exponent)
        if base is sympy.E:
            return self.apply("exp", exponent)
        return self._noted(base**exponent if exponent.is_Integer else call("power", base, exponent))

    def apply(self, name: str, *operands: Expr) -> Expr:
        if name in ABBREVIATIONS and len(operands) == 1:
            return self.absorb(ABBREVIATIONS[name].definition, {U.name: operands[0]})
        if name not in SPELLED or len(operands) != len(SPELLED[name].operands):
            raise unknown_function(name)
        if (
            name == "besselj"
            and operands[0].is_number
            and not abs(enclosure(operands[0])) <= limits.BESSEL_ORDER
        ):
            raise InputError(f"the order of besselj is past the limit of {limits.BESSEL_ORDER:,}")
        if all(u.is_number for u in operands):
            return folded(name, *operands)
        return self.power(operands[0], sympy.S.Half) if name == "sqrt" else self._noted(call(name, *operands))

    def absorb(self, expression: Expr, values: Mapping[str, Expr]) -> Expr:
        """A SymPy expression or a tree, free of floats, with `values` in place of the names they give."""

        @cache
        def build(node: Expr) -> Expr:
            if node.is_Symbol:
                return values[node.name] if node.name in values else self.symbol(node.name)
            if node.is_Rational or node in (sympy.pi, sympy.E):
                return node
            if isinstance(node, sympy.Indexed):
                raise InputError(f"the formula holds the indexed name {quoted(node)}; use a Symbol")
            if node.is_Atom:
                raise InputError(f"the formula holds {quoted(node)}, which is not a finite real number")
            name = name_of(node)
            if not (node.is_Add or node.is_Mul or node.is_Pow or node.is_Function or isinstance(node, Call)):
                raise unknown_function(name)
            if name.lower() in JUMPING:
                raise unknown_function(name)
            return self._combine(node, name, [build(child) for child in children(node)])

        return build(expression)

    def _combine(self, node: Expr, name: str, operands: list[Expr]) -> Expr:
        if isinstance(node, AppliedUndef) and len(operands) == 1:
            u = sympy.Symbol("u")
            return Call(UndefinedHead(sympy.Lambda(u, node.func(u))), *operands)
        if isinstance(node, Call) and isinstance(node.args[0], UndefinedHead):
            return Call(node.args[0], *operands)
        if node.is_Add or node.is_Mul:
            return self.add(operands) if node.is_Add else self.multiply(operands)
        if name == "power":
            return self.power(*operands)
        if is_kink(node):
            return kinked(name, operands)
        if isinstance(node, AppliedUndef):
            raise unknown_function(name)
        return self.apply(name, *operands)

    def include(self, formula: Formula, values: Mapping[str, Expr]) -> Expr:
        self._names.update(name for name in formula.names if name not in values)
        for guard in formula.guards:
            self.absorb(guard, values)
        return self.absorb(formula.tree, values)

    def finish(self, tree: Expr) -> Formula:
        parts = list(nodes(tree, *self._restrictions))
        if any(part.is_Rational and functions.bits(part) > functions.LARGEST_BITS for part in parts):
            raise InputError(TOO_LARGE)
        if any(part.is_Pow and part.exp.is_Integer and abs(part.exp) > limits.POWER for part in parts):
            raise InputError(_HIGH_POWER)
        return Formula(tree, lost_from(tree, self._restrictions), natural_order(self._names))

    def _noted(self, node: Expr) -> Expr:
        self._restrictions.update(dict.fromkeys(restrictions(node)))
        return node


def restrictions(node: Expr) -> Iterator[Expr]:
    """The factors of a node that can be undefined although their operands are not."""
    for factor in sympy.Mul.make_args(node):
        if factor.is_Pow and factor.exp.is_Integer and factor.exp < 0 and not factor.base.is_number:
            yield 1 / factor.base
        elif isinstance(factor, Call) and factor.name in OPERATIONS and not OPERATIONS[factor.name].is_total:
            yield factor


def lost_from(tree: Expr, met: Iterable[Expr]) -> tuple[Expr, ...]:
    """Those of the restrictions met on the way to a tree that SymPy has cancelled."""
    kept = {restriction for node in nodes(tree) for restriction in restrictions(node)}
    return tuple(restriction for restriction in met if restriction not in kept)
