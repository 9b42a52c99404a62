"""Closed bounds on parameters."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sympy import Expr

from symcurv.arithmetic import Array, Numbers
from symcurv.errors import InputError, quoted
from symcurv.expressions import number_text
from symcurv.expressions.domains import POSITIVE
from symcurv.expressions.enclosures import has_proved_sign
from symcurv.models.names import labels_of, read_names, require_among


@dataclass(frozen=True, eq=False)
class Bounds:
    exact: dict[str, tuple[Expr | None, Expr | None]]  # None for an open end
    lower: Array  # in θ's order, with infinities for open ends
    upper: Array

    def clip(self, theta: Array) -> Array:
        """The nearest points within the bounds, for θ of shape (..., n)."""
        return np.minimum(np.maximum(theta, self.lower), self.upper)

    def touch(self, theta: Array) -> Array:
        """Which parameters are at a bound."""
        touching: Array = (theta == self.lower) | (theta == self.upper)
        return touching

    def describe(self) -> dict[str, list[str | None]]:
        return {
            name: [None if end is None else number_text(end) for end in ends]
            for name, ends in self.exact.items()
        }

    def on(self, parameters: tuple[str, ...]) -> dict[str, tuple[Expr | None, Expr | None]]:
        """Those that concern these parameters, as `read_bounds` takes them."""
        return {name: ends for name, ends in self.exact.items() if name in parameters}


def read_bounds(given: Any, parameters: tuple[str, ...]) -> Bounds | None:
    """From a mapping such as {"K": (0, None)}; None if it bounds nothing."""
    if given is None:
        return None
    if (labels := labels_of(given)) is None:
        raise InputError(f'bounds must map names to pairs, as in {{"K": (0, None)}}; got {quoted(given)}')
    names = read_names(labels, "the keys of bounds")
    require_among(parameters, names, "bounds name")
    exact, ends = {}, np.full((2, len(parameters)), [[-np.inf], [np.inf]])
    for name, label in zip(names, labels, strict=True):
        if np.asarray(given[label], object).shape != (2,):
            raise InputError(f"the bounds of {name} must be a pair (low, high); got {quoted(given[label])}")
        low, high = (
            _end(value, side * np.inf, name) for value, side in zip(given[label], (-1, 1), strict=True)
        )
        if low and high and has_proved_sign(low.exact[0] - high.exact[0], POSITIVE):
            above, below = (number_text(end.exact[0]) for end in (low, high))
            raise InputError(f"the bounds of {name} are crossed: {above} is above {below}")
        if low or high:
            exact[name] = low.exact[0] if low else None, high.exact[0] if high else None
            ends[:, parameters.index(name)] = (
                low.floats[0] if low else -np.inf,
                high.floats[0] if high else np.inf,
            )
    return Bounds(exact, *ends) if exact else None


def _end(value: Any, open_end: float, name: str) -> Numbers | None:
    if value is None or (np.asarray(value, object).ndim == 0 and value == open_end):
        return None
    number = Numbers([value], f"a bound of {name}")
    if number.floats.shape != (1,):
        raise InputError(f"a bound of {name} must be one number; got {quoted(value)}")
    return number
