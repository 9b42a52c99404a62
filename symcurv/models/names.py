"""Checking the names of inputs and parameters."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import sympy

from symcurv.errors import InputError, quoted
from symcurv.expressions import Formula, natural_order
from symcurv.wording import listed


def read_names(names: object, role: str) -> tuple[str, ...]:
    """Distinct names from strings or symbols. A single one needs no list."""
    if isinstance(names, str | sympy.Symbol):
        names = [names]
    if isinstance(names, sympy.MatrixBase):
        names = list(names)
    if not isinstance(names, Iterable) or isinstance(names, set | frozenset):
        raise InputError(f"{role} must be a list of names; got {quoted(names)}")
    names, found = list(names), []
    if set(map(type, names)) == {str} and len({*names, ""}) > len(names):  # a network has thousands
        return tuple(names)
    for name in names:
        if not isinstance(name, str | sympy.Symbol) or name == "":
            raise InputError(f"{role} must be names; got {quoted(name)}")
        found.append(name.name if isinstance(name, sympy.Symbol) else str(name))
    if repeated := [name for name, count in Counter(found).items() if count > 1]:
        raise InputError(f"{role} name {listed(repeated)} more than once")
    return tuple(found)


def require_among(parameters: tuple[str, ...], names: Iterable[str], subject: str) -> None:
    known = set(parameters)
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            f"{subject} {listed(unknown)}, which is not among the parameters {listed(parameters)}"
        )


def labels_of(values: Any) -> list[Any] | None:
    """The keys of a mapping, or the labels of a pandas-like series or frame if they are names."""
    if isinstance(values, Mapping | sympy.Dict):
        return list(values.keys())
    labels = list(values.keys()) if hasattr(values, "keys") else []
    return labels if labels and all(isinstance(label, str | sympy.Symbol) for label in labels) else None


def read_parameters(
    formulas: Iterable[Formula], parameters: object, inputs: tuple[str, ...]
) -> tuple[str, ...]:
    """The given parameters, checked against the formulas; or else every name that is not an input."""
    used = natural_order(name for formula in formulas for name in formula.names if name not in inputs)
    names = used if parameters is None else read_names(parameters, "parameters")
    if both := [name for name in inputs if name in names]:
        raise InputError(f"{listed(both)} cannot be both an input and a parameter")
    if unknown := natural_order(set(used).difference(names)):
        raise InputError(f"the formula uses {listed(unknown)}, which is neither an input nor a parameter")
    if not names:
        raise InputError("the formula has no parameters")
    return names
