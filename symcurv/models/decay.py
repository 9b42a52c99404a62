"""Weight decay: one μ for all parameters, or one for each."""

from collections.abc import Sequence
from itertools import count
from typing import Any, TypeAlias

import numpy as np
from sympy import Expr, S

from symcurv.arithmetic import Arithmetic
from symcurv.arrays import as_array
from symcurv.errors import InputError, about, quoted
from symcurv.expressions import exact
from symcurv.models.model import Model
from symcurv.models.names import labels_of
from symcurv.models.networks import Network
from symcurv.models.points import check_length, in_order

Decay: TypeAlias = Expr | tuple[Expr, ...]  # a tuple only if they differ


def read_decay(given: Any, parameters: tuple[str, ...]) -> Decay:
    is_each = isinstance(given, Sequence) and not isinstance(given, str | bytes)
    if not (is_each or labels_of(given) is not None or getattr(given, "shape", None)):
        return _strength(given, "weight_decay")
    values = as_array(in_order(given, parameters, "weight_decay", 0), "weight_decay")
    check_length(values.shape, parameters, "weight_decay")
    # A large network has few distinct values, and reading one is slow.
    entries = values.ravel().tolist()
    floats: dict[float, Expr] = {}

    def read(place: int) -> Expr:
        entry, role = entries[place], f"the weight_decay of {parameters[place]}"
        if not isinstance(entry, float):
            return _strength(values.flat[place], role)
        if entry not in floats:
            floats[entry] = _strength(values.flat[place], role)
        return floats[entry]

    keys = [*map(id, entries)]
    known = {key: read(place) for key, place in dict(zip(keys, count())).items()}
    return known[keys[0]] if len(set(known.values())) == 1 else tuple(map(known.__getitem__, keys))


def decay_in(arithmetic: Arithmetic, decay: Decay) -> Any:
    if not isinstance(decay, tuple):
        return arithmetic.number(decay)
    # `read_decay` gives equal values as one object, and SymPy's own hash is slow.
    keys = [*map(id, decay)]
    distinct = dict(zip(keys, decay, strict=True))
    places = np.fromiter(map(dict(zip(distinct, count())).__getitem__, keys), np.intp)
    return arithmetic.stack([*map(arithmetic.number, distinct.values())], ())[places]


def _strength(value: object, role: str) -> Expr:
    with about(role):
        strength = exact(value)
    if strength.is_negative:
        raise InputError(f"{role} must not be negative; got {quoted(value)}")
    return strength


def carried_over(decay: Decay, old: Model, new: Model) -> Decay:
    """The decay for another model's parameters, by name. In a layer made wider, new nodes are as the last."""
    if not isinstance(decay, tuple):
        return decay
    if isinstance(old, Network) and isinstance(new, Network) and old.biases == new.biases:
        sources = np.empty(len(new.parameters), int)
        for before, after in zip(old.positions, new.positions, strict=True):
            nearest = (np.arange(n).clip(max=m - 1) for m, n in zip(before.shape, after.shape, strict=True))
            sources[after] = before[np.ix_(*nearest)]
        return tuple(decay[source] for source in sources)
    named = dict(zip(old.parameters, decay, strict=True))
    return tuple(named.get(name, S.Zero) for name in new.parameters)
