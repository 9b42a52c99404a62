"""From expressions to a Python function: common subexpressions, then `lambdify`.

The code is printed here and not by SymPy's printers for three reasons. They turn 1/3 into a float, which
would put a rounding error inside a ball. They write u**2, which is NaN for a ball around 0. And they mix
scalars among arrays in a product, which costs a pass over the data for each scalar. No name of the user's
appears in the code.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import sympy
from sympy import Expr

from symcurv.errors import InputError, quoted
from symcurv.expressions.building import restrictions
from symcurv.expressions.entries import U
from symcurv.expressions.powers import integer_power
from symcurv.expressions.table import ABBREVIATIONS, OPERATIONS, unknown_function
from symcurv.expressions.trees import (
    Call,
    UndefinedHead,
    call,
    children,
    name_of,
    nodes,
    symbol_finder,
    with_children,
)


class Program:
    """Expressions in `symbols`, of which the first `scalars` do not vary along the rows of data."""

    def __init__(
        self, symbols: Sequence[sympy.Symbol], expressions: Sequence[Expr], scalars: int = 0
    ) -> None:
        self.symbols = tuple(symbols)
        self.expressions = tuple(expressions)
        self.scalars = scalars
        self.functions: dict[type, Callable[..., list[Any]]] = {}

    @cached_property
    def can_shrink(self) -> bool:
        """Whether it holds a divisor, a root or a logarithm, which can bring a huge value back into range."""
        return any(any(restrictions(node)) for node in nodes(*self.expressions))

    @cached_property
    def _steps(self) -> tuple[list[tuple[sympy.Symbol, Expr]], list[Expr]]:
        temporaries = sympy.numbered_symbols("`common`")
        steps, outputs = sympy.cse(list(self.expressions), symbols=temporaries, order="none")
        return steps, outputs

    def lambdify(
        self, namespace: Mapping[str, Any], literal: Callable[[Expr], str | None], test_divisors: bool
    ) -> Callable[..., list[Any]]:
        steps, outputs = self._steps
        printer = _CodePrinter(self, dict(namespace), literal, test_divisors)
        lines = [(printer.assign(symbol, value), _Code(printer.write(value))) for symbol, value in steps]
        result = _Code("[" + ", ".join(map(printer.write, outputs)) + "]")
        function: Callable[..., list[Any]] = sympy.lambdify(
            sympy.symbols(f"a:{len(self.symbols)}") if self.symbols else (),
            result,
            modules=[printer.namespace],
            printer=lambda code: code.name,
            use_imps=False,
            cse=lambda _: (lines, result),
            docstring_limit=0,
        )
        return function


_Code = sympy.core.symbol.Str


class _CodePrinter:
    def __init__(
        self,
        program: Program,
        namespace: dict[str, Any],
        literal: Callable[[Expr], str | None],
        test_divisors: bool,
    ) -> None:
        self.namespace: dict[str, Any] = {"integer_power": integer_power} | namespace
        self._literal, self._divisor = literal, "divisor" if test_divisors else ""
        self._names = {symbol: f"a{i}" for i, symbol in enumerate(program.symbols)}
        self._arrays = set(program.symbols[program.scalars :])
        self._symbols = symbol_finder()
        self._constants: dict[Expr, Expr] = {}  # what the temporaries without a variable stand for

    def assign(self, symbol: sympy.Symbol, value: Expr) -> Any:
        self._names[symbol] = f"t{len(self._names)}"
        if self._is_array(value):
            self._arrays.add(symbol)
        if self._is_constant(value):
            self._constants[symbol] = call("bracket", self._spelled_out(value))
        return _Code(self._names[symbol])

    def _is_constant(self, node: Expr) -> bool:
        return all(symbol in self._constants for symbol in self._symbols(node))

    def _spelled_out(self, node: Expr) -> Expr:
        return self._constants.get(node) or with_children(node, [*map(self._spelled_out, children(node))])

    def _is_array(self, node: Expr) -> bool:
        return not self._arrays.isdisjoint(self._symbols(node))

    def write(self, node: Expr) -> str:
        if node.is_Symbol:
            if node not in self._names:
                raise InputError(f"no value is given for the symbol {quoted(node)}")
            return self._names[node]
        if self._is_constant(node) and (literal := self._literal(self._spelled_out(node))):
            return literal
        if node is sympy.pi:
            return "pi()"
        if node is sympy.E:
            return f"exp({self.write(sympy.S.One)})"
        if node.is_Add:
            return self._sum(node.args)
        if node.is_Mul or (node.is_Pow and node.exp.is_Integer and node.exp < 0):
            return self._product(sympy.Mul.make_args(node))
        if node.is_Pow:
            return self._power(node.base, node.exp)
        return self._call(node)

    def _sum(self, terms: Sequence[Expr]) -> str:
        constants = [*filter(self._is_constant, terms)]
        if 1 < len(constants) < len(terms):  # they may cancel, so they are rounded as one
            terms = [
                call("bracket", sympy.Add(*constants)),
                *(term for term in terms if term not in constants),
            ]
        signed = [(self._is_array(term), bool(term.as_coeff_Mul()[0] < 0), term) for term in terms]
        first, *rest = sorted(signed, key=lambda entry: entry[:2])
        parts = [
            f"-{self.write(-term)}" if negative else f"+{self.write(term)}" for _, negative, term in rest
        ]
        return self._chain([self.write(first[2]), *parts])

    def _product(self, factors: Sequence[Expr]) -> str:
        def divides(factor: Expr) -> bool:
            return bool(factor.is_Pow and factor.exp.is_Integer and factor.exp < 0)

        ordered = sorted(factors, key=lambda factor: (self._is_array(factor), divides(factor)))
        if ordered[0] == -1 and self._is_array(ordered[1]) and not divides(ordered[1]):
            return f"(-{self._product(ordered[1:])})"  # negating costs half as much as multiplying
        parts = [
            f"/{self._divisor}({self._power(f.base, -f.exp)})" if divides(f) else f"*{self.write(f)}"
            for f in ordered
        ]
        return self._chain(
            [self.write(sympy.S.One), *parts] if divides(ordered[0]) else [parts[0][1:], *parts[1:]]
        )

    def _chain(self, parts: list[str]) -> str:
        """Python's compiler recurses once per operator, so a very long chain is cut into stages."""
        stages = ["".join(parts[i : i + 200]) for i in range(0, len(parts), 200)]
        if len(stages) == 1:
            return f"({stages[0]})"
        name = self._names[sympy.Dummy()] = f"t{len(self._names)}"
        return (
            "("
            + ", ".join(f"{name} := {name if i else ''}{stage}" for i, stage in enumerate(stages))
            + ")[-1]"
        )

    def _power(self, base: Expr, exponent: Expr) -> str:
        text = self.write(base)
        if exponent == 1:
            return text
        if exponent == 2 and base.is_Symbol:
            return f"({text}*{text})"
        if exponent.is_Integer:
            return f"integer_power({text}, {exponent.p})"
        return f"sqrt({text})" if exponent == sympy.S.Half else f"power({text}, {self.write(exponent)})"

    def _call(self, node: Expr) -> str:
        name = name_of(node)
        if isinstance(node, Call) and isinstance(node.args[0], UndefinedHead):
            name = f"undefined{len(self.namespace)}"
            self.namespace[name] = self.namespace["undefined"](node.args[0])
        elif name == "bracket":
            return self.write(node.args[-1])
        elif name == "power" and node.args[-1] == sympy.S.Half:
            return self._power(node.args[-2], sympy.S.Half)
        elif name in ABBREVIATIONS:
            return self.write(ABBREVIATIONS[name].definition.xreplace({U: call("bracket", node.args[0])}))
        elif name not in OPERATIONS:
            raise unknown_function(name)
        return f"{name}({', '.join(map(self.write, children(node)))})"
