"""Which arithmetic encloses a Hessian.

A large problem is tried in float64 intervals first. They prove the same statements as balls, only fewer of
them, so whatever they refuse goes on to Arb. On a small problem, preparing them would cost more than they
save.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from symcurv.arithmetic import INTERVALS, Arithmetic, Balls
from symcurv.certificates.evidence import Refusal
from symcurv.intervals.rounding import follows_ieee
from symcurv.models import Landscape

LEAST_WORK = 20_000  # multiplications, to form a Hessian and to factor it
Result = TypeVar("Result")


def suits_floats(problem: Landscape) -> bool:
    size = len(problem.parameters)
    return bool((getattr(problem, "rows", 1) + size) * size**2 >= LEAST_WORK) and follows_ieee()


def floats_first(problem: Landscape, balls: Balls, proof: Callable[[Arithmetic], Result]) -> Result:
    """The result of `proof` in the first arithmetic in which it raises no Refusal."""
    if suits_floats(problem):
        with suppress(Refusal):
            return proof(INTERVALS)
    return proof(balls)
