"""Columns that name groups: `Vm[state]` in a formula, and the levels that such a column holds."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import compress
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from symcurv.errors import InputError, quoted
from symcurv.expressions import Formula, natural_order, parse
from symcurv.expressions.parser import NAME
from symcurv.models import Problem
from symcurv.models.groups import GroupedModel
from symcurv.tables.layout import folded
from symcurv.wording import counted, spoken

# Fewer than among numbers: "none" is a treatment, and "Na" an element.
MISSING = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT"})
_NAME = rf"{NAME}|`(?:[^`]|``)+`"
_INDEXED = re.compile(rf"({_NAME})(?:\s*\[\s*({_NAME})\s*\])?")


def unquoted(name: str) -> str:
    return name[1:-1].replace("``", "`") if len(name) > 1 and name[0] == name[-1] == "`" else name


def parse_indexed(text: str) -> tuple[Formula, dict[str, str]]:
    """The formula with Vm in place of Vm[state], and the column of each such name."""
    columns: dict[str, str | None] = {}

    def stem(found: re.Match[str]) -> str:
        name, column = unquoted(found[1]), found[2] and unquoted(found[2])
        if columns.setdefault(name, column) != column:
            raise InputError(
                f"{quoted(name)} must have the same [column] everywhere. Use another name for one"
            )
        return found[1].ljust(len(found[0])) if column else found[0]

    formula = parse(_INDEXED.sub(stem, text))
    indexed = {name: column for name, column in columns.items() if column}
    for name in indexed.keys() - set(formula.names):
        raise InputError(f"{quoted(name)} is no parameter, so it cannot have a value for each level")
    return formula, indexed


def coded(labels: Sequence[str]) -> tuple[tuple[str, ...], NDArray[np.intp]]:
    """The levels in natural order, and each row's index among them."""
    spellings: dict[str, str] = {}  # é is one letter, whether it is stored as one character or as two
    level_of = {
        label: spellings.setdefault(normalize("NFC", label), label) for label in dict.fromkeys(labels)
    }
    index = {level: i for i, level in enumerate(natural_order(spellings.values()))}
    return tuple(index), np.array([index[level_of[label]] for label in labels])


def remarks(column: str, labels: Sequence[str]) -> list[str]:
    """Notes on levels that may be one level, typed in two ways."""
    alike = defaultdict(list)
    for level in coded(labels)[0]:
        alike[re.sub(r"\s+|\.0*$", "", folded(level))].append(quoted(level))
    return [
        f"{spoken(names)} are different levels of {quoted(column)}. If they are one, spell them alike."
        for names in alike.values()
        if names[1:]
    ]


def refuse_short_levels(problem: Problem) -> None:
    """A level with fewer rows than parameters of its own cannot determine them, unless weight decay does."""
    model = problem.model
    if not isinstance(model, GroupedModel) or problem.groups is None or problem.has_decay:
        return
    for column, labels in problem.groups.items():
        counts = Counter(labels.tolist())
        families = [model.families[stem] for stem in model.stems_of(column)]
        for level, names in zip(model.levels[column], zip(*families, strict=True), strict=True):
            own = [*compress(names, (name not in model.fixed for name in names))]
            if counts[level] < len(own):
                raise InputError(
                    f"the level {quoted(level)} of {quoted(column)} has {counted(counts[level], 'row')}, too "
                    f"few to determine {spoken([*map(quoted, own)])}. Leave it out, fix one of these, or let "
                    "the levels share a parameter"
                )
