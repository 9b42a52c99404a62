"""Formula text, read by recursive descent. Nothing in it is ever run as code.

sum     = product (("+" | "-") product)*
product = signed (("*" | "/") signed)*
signed  = ("+" | "-")* atom [("^" | "**") signed]
atom    = number | name | function "(" sum ("," sum)* ")" | "(" sum ")"

A name is an identifier, which may hold dots as in R, or any text in backticks (a doubled backtick stands for
one). It is a function only where it is called.
"""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache
from numbers import Real
from typing import NamedTuple

import sympy
from sympy import Expr

from symcurv import limits
from symcurv.errors import InputError, quoted
from symcurv.expressions import spellings
from symcurv.expressions.building import Builder, Formula
from symcurv.expressions.kinks import is_kink_name, kinked
from symcurv.expressions.literals import read_decimal, shortest_text, without_floats
from symcurv.expressions.table import ABBREVIATIONS, SPELLED
from symcurv.expressions.trees import children, is_call, nodes

IDENTIFIER = r"[^\W\d][\w\u0300-\u036f]*"
NAME = rf"{IDENTIFIER}(?:\.\w+)*"
_TOKEN = re.compile(
    rf"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>{NAME})"
    r"|(?P<quoted>`(?:[^`]|``)+`)|(?P<sign>\*\*|\.[*/^]|\S)"
)
_LEFT_SIDE = re.compile(rf"\s*(?:({NAME})\s*(\(\s*{NAME}(?:\s*,\s*{NAME})*\s*\)\s*)?)?[=~]")
_TYPOGRAPHIC = str.maketrans("−×·", "-**")
_SUPERSCRIPT = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹]")
_TOO_DEEP = f"the formula is nested past the limit of {limits.FORMULA_NESTING} levels"


class _Token(NamedTuple):
    kind: str
    text: str
    column: int


def read_formula(formula: object) -> Formula:
    """A formula from text, a SymPy expression or a number."""
    if isinstance(formula, Formula):
        return formula
    if isinstance(formula, str):
        return parse(formula)
    if hasattr(formula, "_mpf_") and not isinstance(formula, Expr):  # its text is rounded
        return read_formula(sympy.Float(formula, precision=max(formula._mpf_[3], 54)))
    if isinstance(formula, Real | Decimal) and not isinstance(formula, bool | Expr):
        return parse(shortest_text(formula))
    if not isinstance(formula, Expr) or formula.is_Matrix:
        raise InputError(f"a formula is text or a scalar SymPy expression; got {type(formula).__name__}")
    level = {formula}
    for _ in range(3 * limits.FORMULA_NESTING):  # each bracket can hold a sum of products
        level = {child for node in level for child in node.args}
    if level:
        raise InputError(_TOO_DEEP)
    if isinstance(formula, sympy.Lambda):
        raise InputError("a formula is an expression, not a Lambda; pass its .expr")
    symbols = [node for node in nodes(formula) if node.is_Symbol]
    for dummy in (symbol for symbol in symbols if symbol.is_Dummy):
        if sum(symbol.name == dummy.name for symbol in symbols) > 1:
            raise InputError(f"two different symbols in the formula have the name {quoted(dummy.name)}")
    builder = Builder()
    return builder.finish(builder.absorb(without_floats(formula), {}))


def parse(text: str) -> Formula:
    if len(text) > limits.FORMULA_LENGTH:
        raise InputError(f"the formula is longer than the limit of {limits.FORMULA_LENGTH:,} characters")
    if not text.strip():
        raise InputError("the formula is empty")
    return _Parser(text).formula()


def equation(text: str) -> tuple[str | None, str]:
    """The name that y = ..., y ~ ... or f(x) = ... defines, and the rest. A spreadsheet's = ... has none."""
    found = _LEFT_SIDE.match(text)
    if not found or (found[2] and spellings.is_function(found[1])):  # log(y) = ... defines nothing
        return None, text
    return found[1], text[found.end() :]


def applied(builder: Builder, spelling: str, operands: Sequence[Expr]) -> Expr:
    """A call of a function, under any of its spellings."""
    if is_kink_name(name := spellings.known_as(spelling)):
        return kinked(name, operands)
    meaning = spellings.meaning(spelling, len(operands))
    if meaning in SPELLED or meaning in ABBREVIATIONS:
        return builder.apply(meaning, *operands)
    return builder.include(parse(meaning), dict(zip(spellings.OPERANDS, operands, strict=False)))


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        tokens = [_Token(str(m.lastgroup), m.group(), m.start() + 1) for m in _TOKEN.finditer(text)]
        self._ahead = [_Token("end", "", len(text) + 1), *reversed(tokens)]
        self._builder = Builder()
        self._size: Callable[[Expr], int] = cache(self._written_size)

    def formula(self) -> Formula:
        tree = self._sum(0)
        if self._ahead[-1].kind != "end":
            raise self._expected("an operator such as *")
        return self._builder.finish(tree)

    def _take(self, *signs: str) -> str | None:
        sign = self._ahead[-1].text.translate(_TYPOGRAPHIC).removeprefix(".")  # MATLAB's .* is *
        if self._ahead[-1].kind != "sign" or sign not in signs:
            return None
        self._ahead.pop()
        return sign

    def _sum(self, depth: int) -> Expr:
        terms = [self._product(depth)]
        while sign := self._take("+", "-"):
            term = self._product(depth)
            terms.append(term if sign == "+" else -term)
        return self._builder.add(terms) if len(terms) > 1 else terms[0]

    def _product(self, depth: int) -> Expr:
        factors = [self._signed(depth)]
        while sign := self._take("*", "/"):
            factor = self._signed(depth)
            factors.append(factor if sign == "*" else self._builder.power(factor, sympy.S.NegativeOne))
        return self._builder.multiply(factors) if len(factors) > 1 else factors[0]

    def _signed(self, depth: int, power_sign: str = "") -> Expr:
        """`power_sign` is the one before it, if it is an exponent."""
        if depth > limits.FORMULA_NESTING:
            raise InputError(_TOO_DEEP)
        negative = False
        while sign := self._take("+", "-"):
            negative ^= sign == "-"
        value = self._atom(depth)
        spelled = self._ahead[-1].text
        if self._take("^", "**"):
            if power_sign and ".^" in (power_sign, spelled):
                raise InputError("a.^b.^c is (a^b)^c in MATLAB, and a^(b^c) elsewhere. Write the brackets")
            value = self._builder.power(value, self._signed(depth + 1, spelled))
        return -value if negative else value

    def _atom(self, depth: int) -> Expr:
        if self._take("("):
            return self._bracket(depth)
        if self._ahead[-1].kind in ("sign", "end"):
            raise self._expected("a number, a name or (")
        kind, text, _ = self._ahead.pop()
        if kind == "number":
            number = read_decimal(text)
            if number is None:
                raise InputError(
                    f"the number {quoted(text)} is past the limit of {limits.NUMBER_DIGITS:,} digits"
                )
            return sympy.Rational(*number.as_integer_ratio())
        if kind == "quoted":
            return self._builder.symbol(text[1:-1].replace("``", "`"))
        return self._named(text, depth)

    def _named(self, name: str, depth: int) -> Expr:
        if self._take("("):
            return self._called(name, depth)
        if constant := spellings.constant(name):
            return parse(constant).tree
        if _SUPERSCRIPT.search(name):  # x² would otherwise become a new parameter
            raise InputError(f"write powers with ^, not as in {quoted(name)}")
        return sympy.pi if name == "pi" else self._builder.symbol(name)

    def _called(self, name: str, depth: int) -> Expr:
        spellings.require_function(name)
        operands: list[Expr] = []
        while not self._take(")"):
            if operands and not self._take(","):
                raise self._expected(")")
            operands.append(self._sum(depth + 1))
        value = applied(self._builder, name, operands)
        if self._size(value) > limits.FORMULA_LENGTH:  # a definition may use its operand twice
            raise InputError(
                f"written out, the formula is past the limit of {limits.FORMULA_LENGTH:,} characters"
            )
        return value

    def _written_size(self, node: Expr) -> int:
        parts = children(node)
        is_abs = is_call(node, "maximum") and parts[0] == -parts[1]
        return 1 + sum(map(self._size, parts[:1] if is_abs else parts))

    def _bracket(self, depth: int) -> Expr:
        inside = self._sum(depth + 1)
        if not self._take(")"):
            raise self._expected(")")
        return inside

    def _expected(self, what: str) -> InputError:
        token = self._ahead[-1]
        found = "the end" if token.kind == "end" else quoted(token.text)
        return InputError(
            f"cannot read the formula {quoted(self._text)}: expected {what} at character {token.column}, "
            f"found {found}"
        )
