"""The cross-entropy of several logits, ℓ = -Σ y_k log p_k with p = softmax(f), and its derivatives.

With s = Σ y_k, which is 1 to the rounding of the data, ∂ℓ/∂f_k = s p_k - y_k and ∇²ℓ = s (diag p - ppᵀ).
A confident row has a p_k so close to 1 that 1 - p_k would lose its digits. So nothing here subtracts from a
total: q_k = 1 - p_k is the sum of the *other* p_j, and s - y_k that of the other y_j.

Arrays are (..., classes, rows).
"""

from functools import cached_property
from math import factorial
from typing import Any

import numpy as np
import sympy

from symcurv.arithmetic import FLOAT64, Arithmetic, Array
from symcurv.arithmetic.code import Program
from symcurv.arithmetic.series import Series, compose, plus
from symcurv.expressions.trees import call
from symcurv.models.maps import Coupling, others

_F, _OWN, _REST = sympy.symbols("f own rest")
_EXP = Program([_F], [call("exp", _F)])
_SURPRISE = Program([_F, _REST], [call("softplus", call("log", _REST) - _F)])
# Each variable occurs once, which keeps enclosures tight.
_SHARES = Program([_OWN, _REST], [1 / (1 + _REST / _OWN), 1 / (1 + _OWN / _REST)])


class Labels:
    """y, and the sums of it that do not change with θ."""

    def __init__(self, arithmetic: Arithmetic, y: Array) -> None:
        self.own, self.rest = y, others(arithmetic, y)
        self.total = y[..., :1, :] + self.rest[..., :1, :]


class Softmax:
    """In an arithmetic whose exponents have no bound."""

    def __init__(self, arithmetic: Arithmetic, f: Array) -> None:
        self._arithmetic, self._f, self._own = arithmetic, f, arithmetic.kernel(_EXP)(f)[0]
        self._rest = others(arithmetic, self._own)

    @cached_property
    def shares(self) -> Series:
        """p and q."""
        return self._arithmetic.kernel(_SHARES)(self._own, self._rest)

    def loss(self, y: Labels) -> Any:
        """Σ ℓ over the rows."""
        return self._sum(self._arithmetic.kernel(_SURPRISE)(self._f, self._rest)[0], y.own)

    def _sum(self, a: Array, b: Array) -> Any:
        return self._arithmetic.inner(a.reshape(*a.shape[:-2], -1), b.reshape(*b.shape[:-2], -1))

    def slopes(self, y: Labels) -> Array:
        p, q = self.shares
        return _misfit(p, q, y)

    def curvature(self, y: Labels) -> Coupling:
        p, q = self.shares
        weighted = p * y.total
        return Coupling(self._arithmetic, weighted * q, weighted, p)

    def series(self, moves: Series, y: Labels, order: int) -> Series:
        """The Taylor coefficients of Σ ℓ when the logits move by δ = Σ moves[k] tᵏ⁺¹.

        ℓ changes by Σ (∂ℓ/∂f_k) δ_k + s log(1 + Σ p_k (exp u_k - 1 - u_k)), where u = δ - Σ p_j δ_j.
        """
        arithmetic, (p, q), slopes = self._arithmetic, self.shares, self.slopes(y)
        zero = arithmetic.full((), 0)
        u = [zero, *(q * move - others(arithmetic, p * move) for move in moves)]
        spread = compose([0 * p, 0 * p, *(p / factorial(k) for k in range(2, order + 1))], u, order)
        s = y.total[..., 0, :]
        logarithm = [0 * s, *(s * (-1) ** (k + 1) / k for k in range(1, order + 1))]
        bend = compose(logarithm, [term.sum(axis=-2) for term in spread], order)
        change = plus(bend[1:], [(slopes * move).sum(axis=-2) for move in moves])
        return [self.loss(y), *(term.sum(axis=-1) for term in change)]


class FloatSoftmax(Softmax):
    """The largest logit is taken off. Its exponential is then 1, and has the least rest."""

    def __init__(self, f: Array) -> None:
        self._arithmetic, self._f = FLOAT64, f - np.maximum.reduce(f, axis=-2, keepdims=True)
        self._own = np.exp(self._f)
        self._rest = others(FLOAT64, self._own)
        self._excess = np.minimum.reduce(self._rest, axis=-2, keepdims=True)  # of their total over 1

    @cached_property
    def shares(self) -> Series:
        scale = 1 / (1 + self._excess)
        return self._own * scale, self._rest * scale

    def loss(self, y: Labels) -> Any:
        return self._sum(np.log1p(self._excess), y.total) - self._sum(self._f, y.own)  # no f is positive

    def slopes(self, y: Labels) -> Array:
        slopes = _misfit(self._own, self._rest, y)
        slopes /= 1 + self._excess
        return slopes


def _misfit(p: Array, q: Array, y: Labels) -> Array:
    """s p - y, in proportion to p + q."""
    misfit: Array = p * y.rest
    misfit -= q * y.own
    return misfit


def softmax_in(arithmetic: Arithmetic, f: Array) -> Softmax:
    return FloatSoftmax(f) if arithmetic is FLOAT64 else Softmax(arithmetic, f)
