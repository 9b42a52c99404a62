"""E and its derivatives in one arithmetic, on unchecked arrays θ of shape (..., n).

With E = Σ ℓ_d + μ|θ|²/2, the gradient is Σ w_d ∇f_d + μθ and the Hessian is Σ w_d ∇²f_d
+ Σ c_d ∇f_d∇f_dᵀ + μI, where w and c are the loss's first two derivatives by f_d. Call these inside
`arithmetic.working()`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import islice
from math import prod
from operator import add
from typing import Any, Self

import numpy as np

from symcurv.arithmetic import Arithmetic, Array
from symcurv.arithmetic.series import Series, times
from symcurv.models.losses import Loss, Squares, scaled
from symcurv.models.maps import Expansion, RowMap, Weights

GROUP_SIZE = 2**16  # numbers in the temporaries of one group of a batch, so that they stay in the L2 cache
FEW_PARAMETERS = 40  # up to here a whole Hessian costs no more than a few of its products
KEPT_SIZE = 2**21  # nodes × rows up to which a forward pass is kept for many Hessian-vector products


class Evaluator(ABC):
    arithmetic: Arithmetic

    @abstractmethod
    def loss(self, theta: Array) -> Any: ...

    @abstractmethod
    def loss_and_gradient(self, theta: Array) -> tuple[Any, Array]: ...

    @abstractmethod
    def hessian(self, theta: Array) -> Array: ...

    @abstractmethod
    def derivatives(self, theta: Array) -> tuple[Any, Array, Array]:
        """The loss, gradient and Hessian, in one pass."""

    @abstractmethod
    def hvp(self, theta: Array, v: Array) -> Array: ...

    @abstractmethod
    def series(self, curve: Series, order: int) -> Array:
        """The Taylor coefficients of E(Σ curve[k] tᵏ), along the first axis."""

    def products(self, theta: Array) -> Callable[[Array], Array]:
        """v -> Hv at one θ, keeping what does not depend on v."""
        return partial(self.arithmetic.dot, self.hessian(theta))

    def gradient(self, theta: Array) -> Array:
        return self.loss_and_gradient(theta)[1]


class Scalar(Evaluator):
    """E is the map's one value."""

    def __init__(self, arithmetic: Arithmetic, function: RowMap) -> None:
        self.arithmetic, self._function = arithmetic, function
        self._one = arithmetic.full((1,), 1)

    def loss(self, theta: Array) -> Any:
        return self._function.values(theta)[..., 0][()]

    def loss_and_gradient(self, theta: Array) -> tuple[Any, Array]:
        expansion = self._function.expand(theta, 1)
        return expansion.values[..., 0][()], _where_defined(expansion.values, expansion.slopes[..., 0])

    def hessian(self, theta: Array) -> Array:
        return self.derivatives(theta)[2]

    def derivatives(self, theta: Array) -> tuple[Any, Array, Array]:
        expansion = self._function.expand(theta, 2)
        gradient = _where_defined(expansion.values, expansion.slopes[..., 0])
        return (
            expansion.values[..., 0][()],
            gradient,
            _where_defined(expansion.values[..., None], expansion.hessian(self._one, None)),
        )

    def hvp(self, theta: Array, v: Array) -> Array:
        return self.arithmetic.dot(self.hessian(theta), v)

    def series(self, curve: Series, order: int) -> Array:
        return np.stack(self._function.series(curve, order))[..., 0]


def _where_defined(values: Array, derivatives: Array) -> Array:
    """log(a) has the derivative 1/a only where it has a value."""
    if not values.dtype.hasobject and np.isfinite(values).all():
        return derivatives
    result: Array = derivatives + 0 * values
    return result


@dataclass(frozen=True)
class RowBlock:
    """Some rows of a problem."""

    model: RowMap
    y: Array
    inverse_sigma: Array | None

    def residuals(self, values: Array) -> Array:
        return scaled(values - self.y, self.inverse_sigma)

    def scaled(self, rows: Array) -> Array:
        return scaled(rows, self.inverse_sigma)

    def scale(self, columns: Array) -> None:
        """The same in place, for columns of shape (count, ..., rows)."""
        if self.inverse_sigma is not None:
            columns *= self.inverse_sigma


Parts = tuple[Any, ...]


class SummedLoss(Evaluator):
    """Sums over blocks of rows, so that working memory does not grow with the data.

    `block_cost` is about how many numbers one θ needs on one block. `decay` is μ, or None for 0.
    """

    def __init__(
        self,
        arithmetic: Arithmetic,
        loss: Loss,
        blocks: Callable[[], Iterable[RowBlock]],
        block_cost: int,
        decay: Any,
    ) -> None:
        self.arithmetic, self.loss_function, self.blocks, self.block_cost = (
            arithmetic,
            loss,
            blocks,
            block_cost,
        )
        self.decay: Array | None = None if decay is None else arithmetic.asarray(decay)

    def with_decay(self, decay: Array) -> Self:
        """The same rows, with a μ of its own for each parameter."""
        return type(self)(self.arithmetic, self.loss_function, self.blocks, self.block_cost, decay)

    def on_block(self, block: RowBlock) -> Self:
        """The same loss on other rows. They may be each θ's own, so a batch is not cut into groups."""
        return type(self)(self.arithmetic, self.loss_function, [block].__iter__, 0, self.decay)

    def expand(self, block: RowBlock, theta: Array, order: int) -> tuple[Expansion, Any, Array, Weights]:
        """The model's derivatives, Σ ℓ, w and c."""
        expansion = block.model.expand(theta, order)
        return expansion, *self.loss_function.derivatives(
            self.arithmetic, expansion.values, block.y, block.inverse_sigma
        )

    def _grouped(self, compute: Callable[..., Parts], arguments: Sequence[Array]) -> Parts:
        """`compute` on groups of the batch. Its results have the batch's axes first."""
        if (arguments[0].ndim if len(arguments) == 1 else max(a.ndim for a in arguments)) == 1:
            return compute(*arguments)
        batch = (
            np.broadcast_shapes(*(a.shape for a in arguments))[:-1]
            if arguments[1:]
            else arguments[0].shape[:-1]
        )
        size = max(1, GROUP_SIZE // max(1, self.block_cost * prod(batch[1:])))
        if batch[0] <= size or not self.block_cost:
            return compute(*arguments)
        groups = [
            compute(*(a[i : i + size] if a.ndim > len(batch) and len(a) > 1 else a for a in arguments))
            for i in range(0, batch[0], size)
        ]
        return tuple(np.concatenate(part) for part in zip(*groups, strict=True))

    def summed(self, term: Callable[..., Parts], *arguments: Array) -> Parts:
        """The sums over blocks of term(block, *arguments)."""

        def total(*arguments: Array) -> Parts:
            sums: Parts = ()
            for block in self.blocks():
                terms = term(block, *arguments)
                sums = tuple(map(add, sums, terms)) if sums else terms
            return sums

        return self._grouped(total, arguments)

    def _with_penalty(self, loss: Any, theta: Array) -> Any:
        return loss if self.decay is None else loss + self.arithmetic.inner(self.decay * theta, theta) / 2

    def _decayed(self, vector: Array, direction: Array) -> Array:
        return vector if self.decay is None else vector + self.decay * direction

    def _shifted(self, hessian: Array) -> Array:
        if self.decay is not None:
            np.einsum("...ii->...i", hessian)[...] += self.decay
        return hessian

    def loss(self, theta: Array) -> Any:
        def term(block: RowBlock, theta: Array) -> Parts:
            values = block.model.values(theta)
            return (self.loss_function.total(self.arithmetic, values, block.y, block.inverse_sigma),)

        return self._with_penalty(self.summed(term, theta)[0], theta)

    def loss_and_gradient(self, theta: Array) -> tuple[Any, Array]:
        def term(block: RowBlock, theta: Array) -> Parts:
            expansion, loss, w, _ = self.expand(block, theta, 1)
            return loss, expansion.pull(w)

        loss, gradient = self.summed(term, theta)
        return self._with_penalty(loss, theta), self._decayed(gradient, theta)

    def hessian(self, theta: Array) -> Array:
        def term(block: RowBlock, theta: Array) -> Parts:
            expansion, _, w, c = self.expand(block, theta, 2)
            return (expansion.hessian(w, c),)

        return self._shifted(*self.summed(term, theta))

    def derivatives(self, theta: Array) -> tuple[Any, Array, Array]:
        def term(block: RowBlock, theta: Array) -> Parts:
            expansion, loss, w, c = self.expand(block, theta, 2)
            return expansion.hessian(w, c), loss, expansion.pull(w)

        hessian, loss, gradient = self.summed(term, theta)
        return self._with_penalty(loss, theta), self._decayed(gradient, theta), self._shifted(hessian)

    def reweighted(self, theta: Array) -> tuple[Any, Array, Array]:
        """`derivatives` in float64, but the Hessian is Gauss-Newton's, with the loss's safe weights."""

        def term(block: RowBlock, theta: Array) -> Parts:
            expansion = block.model.expand(theta, 1)
            loss, w, c = self.loss_function.reweighted(expansion.values, block.y, block.inverse_sigma)
            return expansion.hessian(None, c), loss, expansion.pull(w)

        hessian, loss, gradient = self.summed(term, theta)
        return self._with_penalty(loss, theta), self._decayed(gradient, theta), self._shifted(hessian)

    def hvp(self, theta: Array, v: Array) -> Array:
        def term(block: RowBlock, theta: Array, v: Array) -> Parts:
            expansion, _, w, c = self.expand(block, theta, 2)
            return (expansion.hvp(w, c, v),)

        return self._decayed(self.summed(term, theta, v)[0], v)

    def products(self, theta: Array) -> Callable[[Array], Array]:
        if len(theta) <= FEW_PARAMETERS:
            return super().products(theta)
        blocks = list(islice(self.blocks(), most := KEPT_SIZE // self.block_cost + 1))
        if len(blocks) == most:
            return partial(self.hvp, theta)
        kept = [self.expand(block, theta, 2) for block in blocks]
        return lambda v: self._decayed(
            reduce(add, (expansion.hvp(w, c, v) for expansion, _, w, c in kept)), v
        )

    def series(self, curve: Series, order: int) -> Array:
        def stacked(terms: Series, batch: tuple[int, ...]) -> Array:
            zeros = [self.arithmetic.full((), 0)] * (order + 1 - len(terms))
            return np.moveaxis(self.arithmetic.stack([*terms, *zeros], batch), 0, -1)

        def term(block: RowBlock, *curve: Array) -> Parts:
            f = block.model.series(curve, order)
            terms = self.loss_function.series(self.arithmetic, f, block.y, block.inverse_sigma, order)
            return (stacked(terms, np.broadcast_shapes(*(a.shape[:-1] for a in curve))),)

        (total,) = self.summed(term, *curve)
        if self.decay is not None:
            penalty = times([self.decay * term for term in curve], curve, order, self.arithmetic.inner)
            total = total + stacked(penalty, total.shape[:-1]) / 2
        return self.arithmetic.asarray(np.moveaxis(total, -1, 0))


class LeastSquares(SummedLoss):
    """E = |r|²/2 + μ|θ|²/2, whose Hessian is JᵀJ + S + μI."""

    def _joined(self, term: Callable[[RowBlock, Array], Array], theta: Array) -> Array:
        """The blocks' rows, end to end."""

        def whole(theta: Array) -> Parts:
            terms = [term(block, theta) for block in self.blocks()]
            return (terms[0] if len(terms) == 1 else np.concatenate(terms, -1),)

        joined: Array = self._grouped(whole, [theta])[0]
        return joined

    def residuals(self, theta: Array) -> Array:
        return self._joined(lambda block, theta: block.residuals(block.model.values(theta)), theta)

    def jacobian(self, theta: Array) -> Array:
        def slopes(block: RowBlock, theta: Array) -> Array:
            expansion = block.model.expand(theta, 1)
            return block.scaled(_where_defined(expansion.values[..., None, :], expansion.slopes))

        return self._joined(slopes, theta).mT

    def gauss_newton(self, theta: Array) -> Array:
        def term(block: RowBlock, theta: Array) -> Parts:
            expansion, _, _, c = self.expand(block, theta, 1)
            nought = (0 * expansion.values).sum(axis=-1, keepdims=True)  # undefined if any row is
            return (_where_defined(nought[..., None], expansion.hessian(None, c)),)

        total: Array = self.summed(term, theta)[0]
        return total

    def residual_curvature(self, theta: Array) -> Array:
        def term(block: RowBlock, theta: Array) -> Parts:
            expansion, _, w, _ = self.expand(block, theta, 2)
            return (expansion.hessian(w, None),)

        total: Array = self.summed(term, theta)[0]
        return total


def summed_loss(loss: Loss) -> type[SummedLoss]:
    """The evaluator that offers the most for this loss."""
    return LeastSquares if isinstance(loss, Squares) else SummedLoss
