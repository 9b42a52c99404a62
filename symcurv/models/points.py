"""Reading a point θ, or a direction, from a sequence or from a mapping of names."""

from itertools import repeat
from typing import Any

import numpy as np

from symcurv.arithmetic import Arithmetic, Array, Balls, Numbers
from symcurv.arrays import as_array
from symcurv.errors import InputError
from symcurv.models.names import labels_of, read_names, require_among
from symcurv.wording import listed


def in_order(theta: Any, parameters: tuple[str, ...], role: str, default: object = None) -> object:
    """A mapping's values in the parameters' order. Anything else is returned as it is."""
    if (labels := labels_of(theta)) is None:
        return theta
    names = read_names(labels, f"the keys of {role}")
    values = dict(zip(names, map(theta.__getitem__, labels), strict=True))
    require_among(parameters, names, f"{role} names")
    if default is None and (missing := [name for name in parameters if name not in values]):
        raise InputError(f"{role} gives no value for {listed(missing)}")
    return [*map(values.get, parameters, repeat(default))]


def check_length(shape: tuple[int, ...], parameters: tuple[str, ...], role: str) -> None:
    count = len(parameters)
    if shape not in ((count,), (count, 1), (1, count)):  # SymPy's and mpmath's vectors are matrices
        found = f"length {shape[0]}" if len(shape) == 1 else f"shape {shape}"
        raise InputError(
            f"{role} must have length {count}, one value for each of {listed(parameters)}; got {found}"
        )


def read_point(theta: object, parameters: tuple[str, ...], role: str) -> Numbers:
    numbers = Numbers(in_order(theta, parameters, role), role)
    check_length(numbers.shape, parameters, role)
    numbers.check()
    return numbers.rearranged(np.ravel)


def read_array(theta: object, parameters: tuple[str, ...], role: str, arithmetic: Arithmetic) -> Array:
    """The point in one arithmetic. In ball arithmetic its entries may be balls, which makes it a box."""
    if isinstance(arithmetic, Balls) and not isinstance(theta, Numbers):
        box = arithmetic.array(as_array(in_order(theta, parameters, role), role))
        check_length(box.shape, parameters, role)
        return box.ravel()
    return arithmetic.array(read_point(theta, parameters, role))
