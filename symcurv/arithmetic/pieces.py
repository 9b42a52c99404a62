"""Two arithmetics that look past kinks. They serve searches and second opinions, and prove nothing."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from symcurv.arithmetic.balls import Balls
from symcurv.arithmetic.code import Program
from symcurv.arithmetic.float64 import Float64
from symcurv.expressions.kinks import ball_step


def _is_first_above(u: Any) -> Any:
    """A switch with no axis for the batch is of the data alone."""
    return (u[:1] if np.ndim(u) > 1 else u) > 0


class FirstPiece(Float64):
    """Each point of a batch is evaluated on the analytic piece that holds the first, wherever it lies."""

    functions: ClassVar[Mapping[str, Callable[..., Any]]] = {
        **Float64.functions,
        "maximum": lambda a, b: np.where(_is_first_above(a - b), a, b),
        "step": lambda u, _: 0 * u + _is_first_above(u),
    }

    def _function(self, program: Program) -> Callable[..., list[Any]]:
        return program.lambdify(self.functions, self._literal, self.hides_poles)


class BothSides(Balls):
    """Across a kink a slope encloses those of both pieces. So what is finite only here has met a kink."""

    functions: ClassVar[Mapping[str, Callable[..., Any]]] = {**Balls.functions, "step": ball_step}


FIRST_PIECE = FirstPiece()
