"""The Hessian of a problem with levels, and a trust-region subproblem whose cost is linear in their number.

No row holds two levels of one column. So with that column's parameters first, level by level, H is an arrow:

    H = [D  B]     D has a small block for each level, and is diagonal in the blocks' own eigenvectors;
        [Bᵀ C]     C is the corner of the shared parameters, and of those of any other column.

With W = D⁻¹B and the Schur complement S = C - BᵀW, H is positive definite if and only if D and S are, and

    H⁻¹ = [D⁻¹ 0] + [-W] S⁻¹ [-Wᵀ I].
          [0   0]   [ I]

The two terms are positive, so the sum of their norms is within a factor of 2 of |H⁻¹|.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.arithmetic.float64 import norm
from symcurv.models.evaluators import SummedLoss
from symcurv.models.grouped_rows import GroupedExpansion, added_up
from symcurv.models.groups import GroupedModel
from symcurv.solvers.steps.linear_algebra import finite
from symcurv.solvers.steps.noise import EPSILON, HUGE, UNDERFLOW
from symcurv.solvers.steps.quadratic import LOOSE, MOST_ITERATIONS
from symcurv.solvers.stops import Floats

MOST_DENSE = 32  # parameters, up to which dense factors of J cost little more, and keep more digits

Weighing = Callable[[Floats, Any], tuple[Floats | None, Any]]
"""From a loss's derivatives w and c, to the weights of ∇²f and of ∇f∇fᵀ."""


class Layout:
    """Indices in θ followed by the fixed values: `own` for each level, and `border` for the rest."""

    def __init__(self, model: GroupedModel) -> None:
        places, self.size = model.places, len(model.parameters) + len(model.fixed)
        self.own = np.transpose([places[stem] for stem in model.stems_of(model.main_column)])
        self.border = np.setdiff1d(np.arange(self.size), self.own)
        self._width = self.own.shape[1] + len(self.border)
        self._slots = np.empty(self.size, int)
        self._slots[self.own] = np.arange(self.own.shape[1])
        self._slots[self.border] = np.arange(self.own.shape[1], self._width)

    def derivatives(self, ev: SummedLoss, theta: Floats, weighing: Weighing) -> tuple[Floats, Floats]:
        """The gradient; and H's rows, each with the columns of its own block and then of the border."""
        gradient, rows = np.zeros(len(theta)), np.zeros((self.size, self._width))
        for block in ev.blocks():
            expansion, _, w, c = ev.expand(block, theta, 2)
            assert isinstance(expansion, GroupedExpansion)
            entries = expansion.places[:, None] * self._width + self._slots[expansion.places]
            terms = expansion.own_hessians(*weighing(w, c))
            rows += added_up(FLOAT64, terms, entries, rows.size).reshape(rows.shape)
            gradient += expansion.pull(w)
        if ev.decay is not None:
            gradient += ev.decay * theta
            rows[np.arange(len(theta)), self._slots[: len(theta)]] += ev.decay
        return gradient, rows

    def diagonal(self, rows: Floats) -> Floats:
        return np.asarray(rows[np.arange(self.size), self._slots])

    def padded(self, vector: Floats) -> Floats:
        """With 0 for each fixed value."""
        return np.concatenate([vector, np.zeros(self.size - len(vector))])


class Arrow:
    """The model gᵀp + pᵀHp/2 in the variables p = step / scale. Those whose scale is 0 are held."""

    def __init__(self, layout: Layout, gradient: Floats, rows: Floats, scale: Floats) -> None:
        self._layout, self._count, own, border = layout, len(scale), layout.own, layout.border
        scale, k = layout.padded(scale), own.shape[1]
        rows = finite(rows * scale[:, None]).clip(-HUGE, HUGE)
        self._is_free = scale > 0
        blocks = _pinned(rows[own][..., :k] * scale[own][:, None], scale[own] == 0)
        self._corner = _pinned(rows[border, k:] * scale[border], scale[border] == 0)
        values, self._axes = np.linalg.eigh(finite(blocks))
        cross = self._axes.mT @ (rows[own][..., k:] * scale[border])
        self._cross, self._values = cross.reshape(own.size, len(border)), values.ravel()
        self._blur = (k * EPSILON * np.abs(values).max(axis=1) + UNDERFLOW).repeat(k)
        self._slopes = self._rotated(finite(layout.padded(gradient) * scale))
        self._factors = _Factors(self, 0.0)
        self.is_resolved = np.bool_(self._factors.is_resolved)
        self.lowest = self._factors.lowest if self.is_resolved else np.float64(0)

    def _rotated(self, vector: Floats) -> Floats:
        """The blocks' parts along their eigenvectors, and then the border's."""
        along = np.vecdot(self._axes.mT, vector[self._layout.own][:, None])
        return np.concatenate([along.ravel(), vector[self._layout.border]])

    def _restored(self, along: Floats) -> Floats:
        own, vector = self._layout.own, np.empty(len(along))
        vector[own] = np.vecdot(self._axes, along[: own.size].reshape(len(own), 1, -1))
        vector[self._layout.border] = along[own.size :]
        return np.where(self._is_free, vector, 0.0)[: self._count]

    def newton_step(self) -> Floats:
        return self._factors.solve(-self._slopes)

    def minimiser(self, radius: float, is_cautious: bool = False) -> tuple[Floats, Any]:
        """Newton's method on 1/|p(μ)| = 1/radius, as for any quadratic, with H taken as semidefinite."""
        shift, factors = 0.0, self._factors
        for _ in range(MOST_ITERATIONS):
            size: Any = norm(step := factors.solve(-self._slopes))
            if not size > (1 + LOOSE) * radius:
                break
            shift += (size / radius - 1) / ((step / size) @ factors.solve(step / size))
            factors = _Factors(self, shift)
        step = self._restored(finite(step / max(1.0, size / radius)))
        return step, self.fall(step)

    def fall(self, step: Floats) -> Any:
        along = self._rotated(self._layout.padded(step))
        own, shared = np.split(along, [len(self._values)])
        curvature = own @ (self._values * own + 2 * self._cross @ shared) + shared @ self._corner @ shared
        return -(self._slopes @ along) - curvature / 2

    def inverse_root(self) -> Any:
        """A sparse R with RᵀR = H⁻¹, which is 0 for what is held."""
        from scipy.sparse import block_diag, bmat

        layout, factors = self._layout, self._factors
        blocks = self._axes.mT / np.sqrt(factors.diagonal).reshape(*layout.own.shape, 1)
        follow = (self._axes @ factors.follow.reshape(*layout.own.shape, len(layout.border))).reshape(
            factors.follow.shape
        )
        root = bmat([[block_diag(blocks), None], [-(follow @ factors.root).T, factors.root.T]], "csc")
        order = np.argsort(np.append(layout.own, layout.border))
        return root[:, order].multiply(self._is_free).tocsc()[:, : self._count]


class _Factors:
    """D, W and a square root of S⁻¹, for H + shift·I. No curvature is left below its rounding error."""

    def __init__(self, arrow: Arrow, shift: float) -> None:
        self.diagonal = np.maximum(arrow._values, arrow._blur) + shift
        self.follow = arrow._cross / self.diagonal[:, None]
        values, axes = np.linalg.eigh(finite(arrow._corner - arrow._cross.T @ self.follow))
        size = len(values) * norm(arrow._corner.ravel())
        blur = EPSILON * size + (arrow._blur @ self.follow**2).sum() + UNDERFLOW
        self.root = axes / np.sqrt(np.maximum(values, blur) + shift)
        self.is_resolved = (arrow._values > 100 * arrow._blur).all() and (values > 100 * blur).all()

    @cached_property
    def lowest(self) -> Any:
        """A lower bound on the least curvature."""
        spread = finite(np.vstack([self.follow @ self.root, self.root]))
        return 1 / (1 / self.diagonal.min() + np.linalg.eigvalsh(finite(spread.T @ spread)).max(initial=0))

    def solve(self, vector: Floats) -> Floats:
        own, shared = np.split(vector, [len(self.diagonal)])
        shared = self.root @ ((shared - own @ self.follow) @ self.root)
        return np.concatenate([own / self.diagonal - self.follow @ shared, shared])


def _pinned(matrices: Floats, is_held: Any) -> Floats:
    """A held variable's row and column are 0. It gets its neighbours' curvature, so as not to be flat."""
    largest = np.abs(matrices).max(axis=(-2, -1), initial=0)[..., None]
    np.einsum("...ii->...i", matrices)[...] += is_held * np.where(largest > 0, largest, 1.0)
    return matrices
