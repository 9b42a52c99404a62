"""What an evaluator needs from a model: a smooth map from θ to values f_d.

θ has shape (..., n), and leading axes are a batch. The last axis of the values runs over the rows and, within
a row, over the model's outputs, as `y.ravel()` does. The inputs x that a model is bound to have shape (rows,
inputs), after the batch's axes if each θ has data of its own.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

import numpy as np

from symcurv.arithmetic import Arithmetic, Array, Numbers
from symcurv.arithmetic.base import symmetric_part
from symcurv.arithmetic.series import Series


@dataclass(frozen=True)
class Coupling:
    """A matrix C on each row that joins its outputs, such as the curvature of a softmax's loss.

    Off its diagonal, C[k, l] = -left[k] right[l]. Each array is (..., outputs, rows).
    """

    arithmetic: Arithmetic
    diagonal: Array
    left: Array
    right: Array

    def times(self, v: Array) -> Array:
        """Cv on each row, for v of shape (..., outputs, rows)."""
        product: Array = self.diagonal * v - self.left * others(self.arithmetic, self.right * v)
        return product

    def times_each(self, columns: Array) -> Array:
        """The same for several, given and returned as (..., count, rows × outputs)."""
        parts = (part[..., None, :, :] for part in (self.diagonal, self.left, self.right))
        each = Coupling(self.arithmetic, *parts).times(by_output(columns, self.diagonal.shape[-2]))
        return row_by_row(each)

    def through(self, slopes: Array, added: Array | None) -> "Coupling":
        """diag(slopes) C diag(slopes) + diag(added), both of which run along the values."""
        outputs = self.diagonal.shape[-2]
        scale = by_output(slopes, outputs)
        diagonal = self.diagonal * scale * scale
        diagonal = diagonal if added is None else diagonal + by_output(added, outputs)
        return Coupling(self.arithmetic, diagonal, self.left * scale, self.right * scale)


Weights = Array | Coupling | Literal[1] | None


class Expansion(ABC):
    """The map's values and derivatives at θ."""

    arithmetic: Arithmetic
    values: Array
    shape: tuple[int, ...]  # of θ

    if TYPE_CHECKING:  # an attribute in some subclasses, and computed on demand in others

        @property
        def slopes(self) -> Array:
            """∇f_d in column d: the transposed Jacobian, (..., n, rows)."""

    @abstractmethod
    def _add_curvature(self, w: Array, total: Array) -> None:
        """Adds Σ w_d ∇²f_d to `total`."""

    def some_slopes(self, chosen: Array | slice) -> Array:
        """The chosen parameters' rows of `slopes`."""
        return self.slopes[..., chosen, :]

    def pull(self, w: Array) -> Array:
        """Σ w_d ∇f_d."""
        return self.arithmetic.dot(self.slopes, w)

    def hessian(self, w: Array | None, c: Weights) -> Array:
        """Σ w_d ∇²f_d + Σ c_d ∇f_d ∇f_dᵀ, or Σ C_de ∇f_d ∇f_eᵀ for a coupling. None leaves a sum out."""
        if c is None:
            total = self.arithmetic.full((*self.shape, self.shape[-1]), 0)
        elif isinstance(c, Coupling):
            total = symmetric_part(self.arithmetic.matmul(c.times_each(self.slopes), self.slopes.mT))
        else:
            total = self.arithmetic.gram(self.slopes, None if isinstance(c, int) else c)
        if w is not None:
            self._add_curvature(w, total)
        return total

    def hvp(self, w: Array, c: Weights, v: Array) -> Array:
        """hessian(w, c) times v."""
        return self.arithmetic.dot(self.hessian(w, c), v)


class RowMap(ABC):
    """A model on some rows of data, in one arithmetic."""

    def settle(self, x: Numbers) -> None:  # noqa: B027
        """Lets the exact inputs decide what their enclosures cannot, such as whether x - 0.1 is 0."""

    @abstractmethod
    def values(self, theta: Array) -> Array: ...

    @abstractmethod
    def expand(self, theta: Array, order: int) -> Expansion:
        """Derivatives up to `order`, 1 or 2."""

    @abstractmethod
    def series(self, curve: Series, order: int) -> Series:
        """Taylor coefficients of the values along θ(t) = Σ curve[k] tᵏ."""


def row_by_row(table: Array) -> Array:
    """(..., outputs, rows) as (..., rows × outputs)."""
    return table.mT.reshape(*table.shape[:-2], -1)


def by_output(values: Array, outputs: int) -> Array:
    """The reverse. It is a copy, since NumPy is slow along short rows."""
    return values[..., None, :] if outputs == 1 else values.reshape(*values.shape[:-1], -1, outputs).mT.copy()


def others(arithmetic: Arithmetic, terms: Array) -> Array:
    """For each of (..., outputs, rows), the sum over the other outputs. The total less its own may cancel."""
    return arithmetic.matmul(_off_diagonal(arithmetic, terms.shape[-2]), terms)


@lru_cache(maxsize=32)
def _off_diagonal(arithmetic: Arithmetic, size: int) -> Array:
    return arithmetic.array(1 - np.eye(size, dtype=int))


def by_parameter(theta: Array) -> Array:
    """θ with the parameters first, each shaped to broadcast against rows."""
    return theta if theta.ndim == 1 and theta.dtype != object else to_front(theta)[..., None]


def to_front(array: Array) -> Array:
    return array.transpose(array.ndim - 1, *range(array.ndim - 1))


def behind_batch(table: Array) -> Array:
    """(k, ..., rows) as (..., k, rows)."""
    return table if table.ndim == 2 else table.transpose(*range(1, table.ndim - 1), 0, table.ndim - 1)
