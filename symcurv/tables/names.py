"""Which names of a formula are columns.

An exact name always wins. Letter case is folded only onto a single column that nothing else uses: with
columns v and s, V in `v ~ V*s/(K + s)` stays a parameter.
"""

from collections.abc import Collection, Sequence
from difflib import get_close_matches

from symcurv.errors import InputError, quoted
from symcurv.models import Model
from symcurv.tables.layout import folded, header_text, no_column, quoted_list
from symcurv.tables.sources import Source


def match(
    table: Source, needed: Sequence[str], optional: Sequence[str], fixed: Collection[str]
) -> dict[str, int]:
    """The place of each name that is a column. All `needed` names must be; `fixed` ones are parameters."""
    names = list(dict.fromkeys([*needed, *optional]))
    places = {name: _exactly(table, name) for name in names if name in table.names}
    if clash := [name for name in fixed if name in places]:
        raise InputError(
            f"{quoted(clash[0])} is a column, so it takes no starting value, bounds or fixed value"
        )
    free = [k for k, name in enumerate(table.names) if name not in places]
    loose = [name for name in names if name not in places and (name in needed or name not in fixed)]
    has_input = any(name in places for name in optional)
    for name in loose:
        alike = [k for k in free if folded(table.names[k]) == folded(name)]
        if name not in needed:
            alike = [k for k in alike if not table.holds_text(k)]
            if alike and has_input and len(name) == 1:
                raise _either(name, table.names[alike[0]])
        if alike:
            places[name] = _only(table, alike, [other for other in loose if folded(other) == folded(name)])
        elif name in needed:
            raise _absent(table, name, places)
    return places


def remarks(table: Source, places: dict[str, int], model: Model, indexed: Collection[str]) -> list[str]:
    """Notes on each name that was folded, and on each parameter that looks like a misspelt column."""
    notes = [
        f"{quoted(name)} is read from column {quoted(table.names[k])}, which differs only in letter case."
        for name, k in places.items()
        if name != table.names[k]
    ]
    spare = {folded(name): name for name in unused(table, places)}
    for name in model.parameters:
        for close in get_close_matches(folded(name), spare, n=1, cutoff=0.7):
            notes.append(f"{quoted(name)} is a parameter. Did you mean the column {quoted(spare[close])}?")
    if not (model.inputs or indexed):
        notes.append("No name on the right side is a column, so the model is a constant. Check the spelling.")
    return notes


def no_inputs(table: Source, model: Model) -> InputError:
    return InputError(
        f"none of {quoted_list(model.parameters)} is a column, so the model would be a constant: "
        f"{header_text(table.header, table.names)}. Check the spelling, "
        "or name the columns with --columns; or, if a constant is meant, give every parameter a --start"
    )


def unused(table: Source, places: dict[str, int]) -> list[str]:
    return [name for k, name in enumerate(table.names) if name and k not in places.values()]


def _exactly(table: Source, name: str) -> int:
    first, *more = (k for k, column in enumerate(table.names) if column == name)
    if more:
        raise InputError(
            f"{table.header}, columns {first + 1} and {more[0] + 1}: both are named {quoted(name)}. "
            "Rename one"
        )
    return first


def _only(table: Source, alike: list[int], names: list[str]) -> int:
    if len(alike) == len(names) == 1:
        return alike[0]
    raise InputError(
        f"{table.header}, column{'s' * (len(alike) > 1)} {' and '.join(str(k + 1) for k in alike)}: "
        f"matching {quoted_list(names)} to {quoted_list([table.names[k] for k in alike])} is ambiguous, as "
        "they differ only in letter case. Write the column's name exactly as the header does"
    )


def _either(name: str, column: str) -> InputError:
    """Beside an input that is spelt exactly, c and a column C are as likely two things as one."""
    return InputError(
        f"{quoted(name)} may be a parameter or the column {quoted(column)}. Write {column} for the column; "
        "for a parameter, give it a --start or another name"
    )


def _absent(table: Source, name: str, places: dict[str, int]) -> InputError:
    error = no_column(table.header, table.names, name)
    if taken := [other for other in places if folded(other) == folded(name)]:
        return InputError(f"{error}. The formula uses {quoted(taken[0])} too, and that exact name wins")
    return error
