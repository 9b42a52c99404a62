"""Taking apart `left ~ right`, and lists of names, where a name in backticks may hold any character."""

import re
from collections.abc import Sequence
from itertools import pairwise

from symcurv import limits
from symcurv.errors import InputError, about, quoted
from symcurv.expressions import Formula, parse
from symcurv.expressions.parser import equation
from symcurv.tables import levels

_INNERMOST = re.compile(r"\([^()]*\)|\[[^][]*\]")


def split_outside_names(text: str, separator: str) -> list[str]:
    """Splits at each `separator` that is not in backticks, nor in brackets as in log(k, 10)."""
    hidden = re.sub("`[^`]*`", _blanked, text)
    for _ in range(limits.FORMULA_NESTING):
        hidden = _INNERMOST.sub(_blanked, hidden)
    cuts = [-1, *(k for k, character in enumerate(hidden) if character == separator), len(text)]
    return [text[start + 1 : end].strip() for start, end in pairwise(cuts)]


def _blanked(found: re.Match[str]) -> str:
    return "_" * len(found[0])


def column_names(given: Sequence[str] | str | None) -> tuple[str, ...] | None:
    if isinstance(given, str):
        return tuple(map(levels.unquoted, split_outside_names(given, ",")))
    return None if given is None else tuple(map(str, given))


def sides(formula: object) -> list[str]:
    texts = split_outside_names(formula, "~") if isinstance(formula, str) else []
    if len(texts) == 1:
        name, right = equation(texts[0])
        texts = [name, right.strip()] if name else split_outside_names(texts[0], "=")
    if len(texts) != 2 or not all(texts):
        raise InputError(
            'the formula needs one ~ or = between the data and the model, as in "y ~ a*exp(-k*x)"'
        )
    return texts


def parsed(texts: list[str]) -> tuple[Formula, Formula, dict[str, str]]:
    with about("left of ~"):
        left = parse(texts[0])
    with about("right of ~"):
        right, indexed = levels.parse_indexed(texts[1])
    if not left.names:
        raise InputError(f"the left side, {quoted(texts[0])}, names no column")
    return left, right, indexed
