"""The chain rule for a function applied after a map, and for a change of parameters before it."""

from functools import cached_property

from symcurv.arithmetic import Arithmetic, Array
from symcurv.arithmetic.base import symmetric_part
from symcurv.arithmetic.series import Series
from symcurv.models.activations import Activation
from symcurv.models.maps import Coupling, Expansion, RowMap, Weights


class Activated(RowMap):
    """f = ψ(g), so that ∇f = ψ'∇g and ∇²f = ψ'∇²g + ψ''∇g∇gᵀ."""

    def __init__(self, inner: RowMap, activation: Activation, arithmetic: Arithmetic) -> None:
        self._inner, self._activation, self._arithmetic = inner, activation, arithmetic

    def values(self, theta: Array) -> Array:
        return self._activation.derivatives(self._arithmetic, self._inner.values(theta), 0)[0]

    def expand(self, theta: Array, order: int) -> Expansion:
        inner = self._inner.expand(theta, order)
        return _ActivatedExpansion(inner, self._activation.derivatives(self._arithmetic, inner.values, order))

    def series(self, curve: Series, order: int) -> Series:
        return self._activation.series(self._arithmetic, self._inner.series(curve, order), order)


class _ActivatedExpansion(Expansion):
    def __init__(self, inner: Expansion, psi: Series) -> None:
        self.arithmetic, self._inner, self._psi = inner.arithmetic, inner, psi
        self.values, self.shape = psi[0], inner.shape

    @cached_property
    def slopes(self) -> Array:
        return self._inner.slopes * self._psi[1][..., None, :]

    def _add_curvature(self, w: Array, total: Array) -> None:
        total += self.hessian(w, None)

    def _outer_weights(self, w: Array | None, c: Weights) -> Weights:
        if isinstance(c, Coupling):
            return c.through(self._psi[1], None if w is None else w * self._psi[2])
        from_slope = None if c is None else c * self._psi[1] * self._psi[1]
        if w is None:
            return from_slope
        return w * self._psi[2] if from_slope is None else w * self._psi[2] + from_slope

    def pull(self, w: Array) -> Array:
        return self._inner.pull(w * self._psi[1])

    def hessian(self, w: Array | None, c: Weights) -> Array:
        return self._inner.hessian(None if w is None else w * self._psi[1], self._outer_weights(w, c))

    def hvp(self, w: Array, c: Weights, v: Array) -> Array:
        return self._inner.hvp(w * self._psi[1], self._outer_weights(w, c), v)


class Reparametrised(RowMap):
    """f = g(m(θ)), so that ∇f = M∇g and ∇²f = M∇²g Mᵀ + Σ (∇g)_i ∇²m_i, where M's columns are the ∇m_i."""

    def __init__(self, inner: RowMap, change: RowMap) -> None:
        self._inner, self._change = inner, change

    def values(self, theta: Array) -> Array:
        return self._inner.values(self._change.values(theta))

    def expand(self, theta: Array, order: int) -> Expansion:
        change = self._change.expand(theta, order)
        return _ReparametrisedExpansion(self._inner.expand(change.values, order), change)

    def series(self, curve: Series, order: int) -> Series:
        return self._inner.series(self._change.series(curve, order), order)


class _ReparametrisedExpansion(Expansion):
    def __init__(self, inner: Expansion, change: Expansion) -> None:
        self.arithmetic, self._inner, self._change = inner.arithmetic, inner, change
        self.values, self.shape = inner.values, change.shape

    @cached_property
    def slopes(self) -> Array:
        return self.arithmetic.matmul(self._change.slopes, self._inner.slopes)

    def pull(self, w: Array) -> Array:
        return self._change.pull(self._inner.pull(w))

    def _add_curvature(self, w: Array, total: Array) -> None:
        matmul, m = self.arithmetic.matmul, self._change.slopes
        total += symmetric_part(matmul(matmul(m, self._inner.hessian(w, None)), m.mT))
        total += self._change.hessian(self._inner.pull(w), None)
