"""Weight decay: one μ for all parameters, or one for each."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from sympy import Expr, S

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
    keys = [(entry,) if isinstance(entry, float) else id(entry) for entry in entries]
    places = {key: place for place, key in enumerate(keys)}
    known = {
        key: _strength(values.flat[i], f"the weight_decay of {parameters[i]}") for key, i in places.items()
    }
    return known[keys[0]] if len(set(known.values())) == 1 else tuple(map(known.__getitem__, keys))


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
