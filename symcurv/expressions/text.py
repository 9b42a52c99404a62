"""Writing formulas as text that `parse` reads back exactly."""

import re

from sympy import Expr
from sympy.printing.str import StrPrinter

from symcurv.errors import InputError
from symcurv.expressions.building import Formula
from symcurv.expressions.parser import IDENTIFIER, read_formula
from symcurv.expressions.trees import Call, UndefinedHead


class _TextPrinter(StrPrinter):
    def _print_Symbol(self, symbol: Expr) -> str:
        name = str(symbol.name)
        bare = name.isidentifier() and re.fullmatch(IDENTIFIER, name) and name != "pi"
        return name if bare else "`" + name.replace("`", "``") + "`"

    def _print_Exp1(self, _: Expr) -> str:
        return "exp(1)"

    def _print_power(self, node: Expr) -> str:
        base, exponent = node.args[-2:]
        return f"(({self._print(base)})^({self._print(exponent)}))"

    def _print_Call(self, node: Call) -> str:
        if isinstance(node.args[0], UndefinedHead):
            raise InputError(f"the undefined function {node.name} cannot be written as a formula")
        if node.name == "maximum":
            a, b = node.operands
            return f"abs({self._print(a)})" if a == -b else f"max({self._print(a)}, {self._print(b)})"
        if node.name == "power":
            return self._print_power(node)
        return f"{node.name}({', '.join(map(self._print, node.operands))})"


def to_text(formula: Formula | Expr) -> str:
    checked = read_formula(formula)
    write = _TextPrinter({"order": "none"}).doprint
    return " + ".join([write(checked.tree), *(f"0*({write(guard)})" for guard in checked.guards)])
