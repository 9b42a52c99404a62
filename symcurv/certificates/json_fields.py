"""The fields of a certificate's JSON. Each reader names the field that it refuses."""

import json
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from sympy import Expr

from symcurv import limits
from symcurv.errors import InputError, quoted
from symcurv.expressions import Formula, exact, parse

Item = TypeVar("Item")


def load(text: str | bytes) -> object:
    def without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
        if len(record := dict(pairs)) < len(pairs):
            raise ValueError("a key appears twice")
        return record

    if not isinstance(text, str | bytes):
        raise InputError(f"a certificate is JSON text; got a {type(text).__name__}")
    if len(text) > limits.FILE_BYTES:
        raise InputError(f"the certificate is larger than the limit of {limits.FILE_BYTES // 2**20:,} MiB")
    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except RecursionError:
        raise InputError("the certificate's JSON is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"the certificate is not valid JSON: {error}") from None


def read_record(name: str, value: Any, keys: str) -> list[Any]:
    if not isinstance(value, dict) or set(value) != set(keys.split()):
        raise InputError(f"{name} must be an object with exactly the keys {', '.join(keys.split())}")
    return [value[key] for key in keys.split()]


def read_list(
    name: str, value: Any, item: Callable[[str, Any], Item], least: int, most: int
) -> tuple[Item, ...]:
    if not isinstance(value, list) or not least <= len(value) <= most:
        raise InputError(
            f"{name} must be a list of {least if least == most else f'{least} to {most}'} entries"
        )
    return tuple(item(name, entry) for entry in value)


def read_text(name: str, value: Any, reading: Callable[[str], Item]) -> Item:
    if not isinstance(value, str):
        raise InputError(f"{name} must hold strings, which are exact; got a JSON {type(value).__name__}")
    try:
        return reading(value)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def read_number(name: str, value: Any) -> Expr:
    return read_text(name, value, exact)


def read_expression(name: str, value: Any, allowed: Collection[str]) -> Formula:
    formula = read_text(name, value, parse)
    if unknown := set(formula.names) - set(allowed):
        raise InputError(f"{name} uses the unknown name {quoted(min(unknown))}")
    return formula


def read_symbol(name: str, value: Any) -> str:
    if not (formula := read_text(name, value, parse)).tree.is_Symbol or formula.guards:
        raise InputError(f"{name} must hold names; got {quoted(value)}")
    return str(formula.tree.name)
