"""Rows of data on which a formula has only a limit: which they are, and what stands for the formula there."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import sympy
from sympy import Expr

from symcurv.arithmetic import EXACT, FLOAT64, Arithmetic, Array, Numbers
from symcurv.arithmetic.code import Program
from symcurv.expressions.asymptotics import Limit, SingularData, singularities
from symcurv.expressions.trees import call

Pattern = tuple[SingularData, ...]  # those that hold on a row, in the order in which their limits are taken
NO_VALUE = call("defined", call("divisor", sympy.S.Zero))


class SingularRows(NamedTuple):
    pattern: Pattern
    rows: Array  # flags, (..., rows)
    inputs: list[Array]  # of all rows, but in floats NaN on the others: unlike a pole, that costs nothing


class Limits:
    """Of some formulas, and of trees that are derived from them."""

    def __init__(self, trees: Sequence[Expr], inputs: Sequence[sympy.Symbol]) -> None:
        self._trees, self._inputs = trees, inputs
        self.side: Callable[[SingularData], int] = cache(self._side)

    @cached_property
    def singularities(self) -> list[SingularData]:
        return singularities(self._trees, self._inputs)

    @cached_property
    def _quantities(self) -> Program:
        return Program(self._inputs, [singularity.quantity for singularity in self.singularities])

    def quantities(self, arithmetic: Arithmetic, inputs: Sequence[Array]) -> Sequence[Array]:
        return arithmetic.kernel(self._quantities)(*inputs)

    def rows(
        self, arithmetic: Arithmetic, inputs: Sequence[Array], x: Numbers | None = None
    ) -> list[SingularRows]:
        """Each arithmetic finds them in its own numbers. Where a ball cannot tell, the exact `x` does."""
        if not self.singularities:
            return []
        quantities = self.quantities(arithmetic, inputs)
        flags = np.array([quantity == 0 for quantity in quantities], bool)
        if x is not None and (unsure := ~(flags | [q != 0 for q in quantities]).all(axis=0)).any():
            exact = x.rearranged(lambda array: array[unsure, : len(inputs)]).exact
            flags[:, unsure] = [quantity == 0 for quantity in EXACT.run(self.quantities, EXACT, [*exact.T])]
        if inputs[0].dtype == FLOAT64.dtype:  # so that a prediction takes no limit from the wrong side
            flags &= ~self.jumping(quantities)
        left, found = flags.any(axis=0), []
        while left.any():
            holds = flags.reshape(len(flags), -1)[:, left.argmax()]
            rows = (holds == flags.T).all(axis=-1).T
            found.append(SingularRows(tuple(compress(self.singularities, holds)), rows, _only(rows, inputs)))
            left &= ~rows
        return found

    def _side(self, singularity: SingularData) -> int:
        """From above, unless there is no limit that way, as in x*log(-x)."""
        return 1 if all(self.of_formulas(singularity, 1)) else -1

    def of_formulas(self, singularity: SingularData, side: int) -> list[Limit | None]:
        return [singularity.limit(tree, side) for tree in self._trees]

    def jumping(self, quantities: Sequence[Array]) -> Array:
        """Flags for the rows whose limit is from one side only, although data lie on the other."""
        found = np.array(False)
        for singularity, values in zip(self.singularities, quantities, strict=True):
            if (is_zero := values == 0).any() and any(
                self.of_formulas(singularity, side := self.side(singularity))
            ):
                is_straddled = is_zero & (side * values < 0).any(axis=-1, keepdims=True)
                if is_straddled.any() and not self._is_two_sided(singularity):
                    found = found | is_straddled
        return found

    def _is_two_sided(self, singularity: SingularData) -> bool:
        above, below = (
            [found and found.tree for found in self.of_formulas(singularity, side)] for side in (1, -1)
        )
        return above == below

    def exist(self, pattern: Pattern) -> bool:
        return all(self.at(tree, pattern) is not None for tree in self._trees)

    def at(self, tree: Expr, pattern: Pattern) -> Expr | None:
        """Each limit needs the next ones of all its parts to be finite, so their order does not matter."""
        for singularity in pattern:
            if (found := singularity.limit(tree, self.side(singularity))) is None:
                return None
            tree = found.tree
        return tree


def regular(singular: Sequence[SingularRows], inputs: Sequence[Array]) -> SingularRows:
    """The other rows, whose pattern is empty."""
    rows = ~np.logical_or.reduce([np.zeros(inputs[0].shape, bool), *(each.rows for each in singular)])
    return SingularRows((), rows, _only(rows, inputs) if singular else [*inputs])


def _only(rows: Array, inputs: Sequence[Array]) -> list[Array]:
    return [np.where(rows, x, np.nan) if x.dtype == FLOAT64.dtype else x for x in inputs]


def overwrite(table: Array, rows: Array, values: Any) -> None:
    """Of a table (expressions, ..., rows), with values that broadcast against it."""
    flags = np.broadcast_to(rows, table.shape[table.ndim - rows.ndim :])
    table[..., flags] = np.broadcast_to(values, table.shape)[..., flags]
