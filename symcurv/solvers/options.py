"""The choices that shape a descent, checked once."""

from dataclasses import dataclass, fields
from math import inf
from numbers import Real
from typing import Any

from symcurv.errors import InputError, quoted
from symcurv.limits import whole_number


@dataclass(frozen=True)
class Options:
    """The options of `fit` and `multistart`, which describes them."""

    method: str = "auto"
    order: int = 2
    restarts: int | None = None
    seed: int = 0
    max_sweeps: int | None = None
    taylor_steps: int = 1
    gradient_tolerance: float = 0.0
    path: bool = False
    spectrum_every: int | None = None

    def __post_init__(self) -> None:
        whole_number("order", self.order, 2, 3)
        whole_number("seed", self.seed, 0)
        whole_number("taylor_steps", self.taylor_steps, 1)
        for name, least in ("restarts", 0), ("max_sweeps", 0), ("spectrum_every", 1):
            if getattr(self, name) is not None:
                whole_number(name, getattr(self, name), least)
        tolerance: object = self.gradient_tolerance
        if not (isinstance(tolerance, Real) and 0 <= float(tolerance) < inf):
            raise InputError(f"gradient_tolerance must be a number, at least 0; got {quoted(tolerance)}")


def read_options(given: dict[str, Any]) -> Options:
    known = [option.name for option in fields(Options)]
    if unknown := sorted(given.keys() - known):
        raise InputError(f"unknown option {quoted(unknown[0])}; the options are {', '.join(known)}")
    return Options(**given)
