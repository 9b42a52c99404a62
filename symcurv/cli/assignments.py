"""Options that give something for each of some names, as `--start a=1,k=2` does."""

from collections.abc import Callable, Sequence
from typing import Any

from symcurv.errors import InputError, about, quoted


def read_values(option: str, given: Sequence[str]) -> dict[str, Any] | None:
    from symcurv.expressions import exact

    return _read_pairs(option, given, "a=1.5,k=2", exact)


def read_ranges(option: str, given: Sequence[str]) -> dict[str, Any] | None:
    return _read_pairs(option, given, "K=0:,h=0.5:4", _range)


def read_quantities(options: Sequence[str], parameters: tuple[str, ...]) -> dict[str, str]:
    """Formulas by name, checked before the fit. One with no name is its own."""
    from symcurv.solvers.inference.bands import read_quantity
    from symcurv.tables import split_outside_names

    quantities = {}
    for option in filter(None, split_outside_names(",".join(options), ",")):
        parts = split_outside_names(option, "=")
        name, formula = parts if len(parts) == 2 else (option, option)
        if name in quantities or name in parameters:
            raise InputError(f"--derive: the name {quoted(name)} is taken")
        read_quantity(formula, parameters)
        quantities[name] = formula
    return quantities


def _read_pairs(
    option: str, given: Sequence[str], example: str, read: Callable[[str], Any]
) -> dict[str, Any] | None:
    """From each use of the option; None if there was none."""
    from symcurv.tables import split_outside_names, unquoted

    if not given:
        return None
    pairs = {}
    for pair in filter(None, split_outside_names(",".join(given), ",")):
        name, *values = split_outside_names(pair, "=")
        if not name or len(values) != 1:
            raise InputError(f"{option} takes pairs with decimal points, as in {example}; got {quoted(pair)}")
        if (name := unquoted(name)) in pairs:
            raise InputError(f"{option} gives {quoted(name)} twice")
        with about(f"{option} {name}"):
            pairs[name] = read(values[0])
    return pairs


def _range(text: str) -> tuple[Any, ...]:
    from symcurv.expressions import exact

    ends = [end.strip() for end in text.split(":")]
    if len(ends) != 2:
        raise InputError(f"write low:high, and leave an open end empty; got {quoted(text)}")
    return tuple(
        None if end in ("", limit) else exact(end) for end, limit in zip(ends, ("-inf", "inf"), strict=True)
    )
