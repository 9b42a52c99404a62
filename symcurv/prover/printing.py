"""Statements and points in one line of text."""

import textwrap
from collections.abc import Mapping

import sympy
from sympy.printing.str import StrPrinter

from symcurv.algebra.terms import Op, Term
from symcurv.algebra.writing import RELATIONS, written
from symcurv.errors import printed

_LONGEST_TEXT = 160


class _Readable(StrPrinter):
    def _print_Relational(self, relation: sympy.Rel) -> str:
        sign = {"==": "=", "!=": "≠", ">=": "≥", "<=": "≤"}.get(relation.rel_op, relation.rel_op)
        return f"{self._print(relation.lhs)} {sign} {self._print(relation.rhs)}"


def readable(statement: sympy.Basic) -> str:
    """One line, with ≠ for Ne, and cut short if it is long."""
    text = printed(statement, _Readable({"full_prec": False}).doprint)
    return textwrap.shorten(text, _LONGEST_TEXT, placeholder=" …")


def condition_text(condition: Term) -> str:
    if condition.op is not Op.SIGNED:
        parts = filter(None, map(condition_text, condition.args))
        return (" and " if condition.op is Op.ALL else ", or ").join(parts)
    relation = next((kind for kind, signs in RELATIONS.items() if signs == condition.head), None)
    return readable(relation(written(condition.args[0]), 0, evaluate=False)) if relation else ""


def where(point: Mapping[sympy.Expr, sympy.Expr]) -> str:
    values = ", ".join(f"{printed(key)} = {printed(value)}" for key, value in point.items())
    return f"at {values}" if values else "as it stands"
