"""Rebuilding a problem from its description, through the same checks as a user's own input."""

from itertools import pairwise

from symcurv import limits
from symcurv.arithmetic import Numbers
from symcurv.errors import InputError, quoted
from symcurv.models.groups import GroupedModel
from symcurv.models.landscape import Landscape
from symcurv.models.model import Model
from symcurv.models.names import read_parameters
from symcurv.models.networks import MLP, Network, ProductUnits, TiedNetwork
from symcurv.models.problems import Objective, Problem, System

_DAMAGED = "the problem's description is damaged: a field is missing or of the wrong type"
_DATA = "model x y sigma weight_decay bounds"
_KEYS = {
    "objective": "formula parameters bounds",
    "problem": _DATA,
    "problem with a loss": f"{_DATA} loss",
    "formula": "formula inputs parameters",
    "grouped": "template columns levels fixed",
    "system": "formulas parameters",
    "tied": "network values parameters",
    "mlp": "sizes activation output bias",
    "product-units": "inputs units",
}


def from_description(description: object) -> Landscape:
    match _with_known_keys(description):
        case {"kind": "objective", "formula": str(formula), "parameters": list(parameters)}:
            return Objective(formula, parameters, bounds=_bounds(description))
        case {"kind": "problem"}:
            return _problem(description, "squares")
        case {"kind": "problem with a loss", "loss": str(loss)}:
            return _problem(description, loss)
    raise InputError(_DAMAGED)


def _with_known_keys(description: object) -> object:
    """A key that went unread, such as a loss, would make a verdict seem to be about another problem."""
    match description:
        case {"kind": str(kind), **fields} if kind in _KEYS:
            for key in fields:
                if key not in _KEYS[kind].split():
                    raise InputError(f"a description of kind {kind!r} has no key {quoted(key)}")
    return description


def _problem(description: object, loss: str) -> Problem:
    match description:
        case {
            "model": model,
            "x": list(x),
            "y": list(y),
            "sigma": (list() | None) as sigma,
            "weight_decay": (str() | list()) as decay,
        } if _is_table(x) and _is_data(y) and _is_data(sigma or []) and _is_text([*decay]):
            # A stored number is never a date, even if it is 5/2024.
            errors = None if sigma is None else Numbers(sigma, "sigma")
            return Problem(
                _model(model),
                Numbers(x, "x"),
                Numbers(y, "y"),
                errors,
                decay,
                loss=loss,
                bounds=_bounds(description),
            )
    raise InputError(_DAMAGED)


def _bounds(description: object) -> object:
    match description:
        case {"bounds": dict(bounds)} if all(
            isinstance(ends, list) and _is_text([end for end in ends if end is not None])
            for ends in bounds.values()
        ):
            return bounds
        case {"bounds": _}:
            raise InputError(_DAMAGED)
    return None


def _is_text(entries: list[object]) -> bool:
    return all(isinstance(entry, str) for entry in entries)


def _is_table(rows: list[object]) -> bool:
    return all(isinstance(row, list) and _is_text(row) for row in rows)


def _is_data(rows: list[object]) -> bool:
    """A number for each row, or one for each row and output."""
    return _is_text(rows) or _is_table(rows)


def _model(description: object) -> Model:
    match _with_known_keys(description):
        case {
            "kind": "formula",
            "formula": (str() | [_, _, *_]) as formula,
            "inputs": list(inputs),
            "parameters": list(parameters),
        } if _is_text([*formula]):
            return Model(formula, inputs, parameters)
        case {
            "kind": "grouped",
            "template": {"kind": "formula"} as template,
            "columns": dict(columns),
            "levels": list(levels),
            "fixed": dict(fixed),
        } if _is_text([*columns.values(), *fixed.values()]):
            return GroupedModel(_model(template), columns, _levels(levels)).substitute(fixed)
        case {"kind": "system", "formulas": list(formulas), "parameters": list(parameters)} if _is_text(
            formulas
        ):
            return System(formulas, parameters)
        case {"kind": "tied", "network": network, "values": dict(values), "parameters": list(parameters)} if (
            _is_text([*values.values()])
        ):
            tied = _network(network).substitute(values)
            if isinstance(tied, TiedNetwork):
                return TiedNetwork(
                    tied.network, tied.values, read_parameters(tied.weights, parameters, tied.inputs)
                )
    return _network(description)


def _levels(pairs: list[object]) -> dict[str, list[str]]:
    """They are pairs, since their order is that of the columns of x, and a JSON object has none."""
    levels = {}
    for pair in pairs:
        match pair:
            case [str(column), list(names)] if names and _is_text(names) and column not in levels:
                levels[column] = names
            case _:
                raise InputError(_DAMAGED)
    return levels


def _network(description: object) -> Network:
    match _with_known_keys(description):
        case {
            "kind": "mlp",
            "sizes": list(sizes),
            "activation": str(hidden),
            "output": str(final),
            "bias": list(bias),
        }:
            _check_size(sizes)
            return MLP(sizes, hidden, final, bias)
        case {"kind": "product-units", "inputs": int(inputs), "units": int(units)}:
            _check_size([inputs, units])
            return ProductUnits(inputs, units)
    raise InputError(
        "the model's description is damaged: its kind is unknown, or a field is missing or wrong"
    )


def _check_size(sizes: list[object]) -> None:
    """A few bytes can describe a huge network, so it is measured before it is built."""
    counts = [limits.whole_number("a layer's size", size, 1) for size in sizes]
    if sum(a * b for a, b in pairwise(counts)) > limits.DENSE_SIZE:
        raise InputError(f"the described network is past the limit of {limits.DENSE_SIZE:,} weights")
