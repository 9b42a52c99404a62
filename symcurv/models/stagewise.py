"""S = Σ_d w_d ∇²f_d for a network with a linear output, by second-order backpropagation.

The notation is that of `backpropagation`, with w folded into b and δ. On each row, the Hessian of w f in the
net inputs u_l of one layer obeys

    Z_l = D_l Wᵀ Z_(l+1) W D_l + diag(b_l φ''(u_l)),    D_l = diag φ'(u_l), W the links from layer l to l + 1,

and is diagonal in the last hidden layer. The entry of S for weights W_l[j, k] and W_m[i, h], with m ≤ l, is

    Σ_d  (Z_l ∂u_l/∂u_m)[j, i] a_l[k] a_m[h]  +  δ_l[j] (∂a_l/∂u_m)[k, i] a_m[h].

Each sum over rows is one matrix product. The per-row matrices are kept diagonal or factored for as long as
they are, which is all the way for one hidden layer and nearly so for two.
"""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from symcurv.arithmetic import Arithmetic, Array
from symcurv.arithmetic.base import symmetric_part
from symcurv.models.maps import Coupling


@dataclass
class Stage:
    """A layer. Without w, as in the Gauss-Newton matrix, it has no δ and no source."""

    span: slice
    nodes: int
    inputs: Array  # a
    links: Array  # W, from the layer below
    slope: Array = field(init=False)  # φ'(u), in a hidden layer
    delta: Array | None = None
    source: Array | None = None  # b φ''(u)


def _pairs(a: Array, b: Array) -> Array:
    """a[j] b[k] on each row, as (..., j k, rows)."""
    pairs = a[..., :, None, :] * b[..., None, :, :]
    return pairs.reshape(*pairs.shape[:-3], -1, pairs.shape[-1])


def _sums(arithmetic: Arithmetic, a: Array, b: Array, *shape: int) -> Array:
    sums = arithmetic.matmul(a, b.mT)
    return sums.reshape(*sums.shape[:-2], *shape)


@dataclass(frozen=True)
class _Dense:
    """A matrix Y[j, i] on each row."""

    entries: Array

    def dense(self) -> Array:
        return self.entries

    def contract(self, arithmetic: Arithmetic, a: Array, b: Array) -> Array:
        """Σ_d Y[j, i] a[k] b[h], as (..., j, k, i, h)."""
        *batch, height, width, rows = self.entries.shape
        flat = self.entries.reshape(*batch, height * width, rows)
        return _sums(arithmetic, flat, _pairs(a, b), height, width, a.shape[-2], b.shape[-2]).swapaxes(-2, -3)


@dataclass(frozen=True)
class _Factored:
    """Y[j, i] = left[j] links[j, i] right[i] on each row."""

    left: Array
    links: Array
    right: Array

    def dense(self) -> Array:
        entries: Array = self.left[..., :, None, :] * self.links[..., None] * self.right[..., None, :, :]
        return entries

    def contract(self, arithmetic: Arithmetic, a: Array, b: Array) -> Array:
        height, width = self.links.shape[-2:]
        shape = (height, a.shape[-2], width, b.shape[-2])
        sums = _sums(arithmetic, _pairs(self.left, a), _pairs(self.right, b), *shape)
        return sums * self.links[..., :, None, :, None]


_PerRow = Array | _Dense | _Factored  # a bare array is a diagonal


def _descend(arithmetic: Arithmetic, y: _PerRow, links: Array, slope: Array) -> _Dense | _Factored:
    """Y ∂u_(m+1)/∂u_m, with the links and the slope that lie between them."""
    if not isinstance(y, _Dense | _Factored):
        return _Factored(y, links, slope)
    return _Dense(arithmetic.matmul(links.mT[..., None, :, :], y.dense()) * slope[..., None, :, :])


def _next_hessian(arithmetic: Arithmetic, z: _PerRow, above: Stage, stage: Stage) -> _Dense:
    """Z_l from Z_(l+1)."""
    links, nodes = above.links.mT, stage.nodes
    if not isinstance(z, _Dense | _Factored):
        inner = arithmetic.matmul(_pairs(links, links), z)
    else:
        half = arithmetic.matmul(links[..., None, :, :], z.dense())
        inner = arithmetic.matmul(links, half.reshape(*half.shape[:-2], -1))
    entries = inner.reshape(*inner.shape[:-2], nodes, nodes, -1)
    entries *= stage.slope[..., :, None, :]
    entries *= stage.slope[..., None, :, :]
    if stage.source is not None:
        diagonal = np.arange(nodes)
        entries[..., diagonal, diagonal, :] += stage.source
    return _Dense(entries)


def _block(total: Array, rows: slice, columns: slice, height: int, width: int) -> Array:
    """A view of one block of S, as (..., j, k, i, h)."""
    view = total[..., rows, columns]
    return view.reshape(*view.shape[:-2], height, view.shape[-2] // height, width, view.shape[-1] // width)


def _add_own_block(arithmetic: Arithmetic, z: _PerRow, stage: Stage, total: Array) -> None:
    a, nodes = stage.inputs, stage.nodes
    if not isinstance(z, _Dense | _Factored):
        own = _sums(arithmetic, _pairs(z, a), a, nodes, a.shape[-2], a.shape[-2])
        np.einsum("...jkjh->...jkh", _block(total, stage.span, stage.span, nodes, nodes))[...] += (
            symmetric_part(own)
        )
    else:
        view = total[..., stage.span, stage.span]
        view += symmetric_part(z.contract(arithmetic, a, a).reshape(view.shape))


def _add_lower_blocks(arithmetic: Arithmetic, z: _PerRow | None, stages: list[Stage], total: Array) -> None:
    """The blocks between the first of the stages, whose Z is given, and each one below it."""
    top = stages[0]
    reach: _PerRow | None = None  # ∂a_l/∂u_m
    for above, stage in pairwise(stages):
        width, b = stage.nodes, stage.inputs
        block = _block(total, top.span, stage.span, top.nodes, width)
        if z is not None:
            z = _descend(arithmetic, z, above.links, stage.slope)
            block += z.contract(arithmetic, top.inputs, b)
        if top.delta is not None:
            linked = block[..., -top.links.shape[-1] :, :, :]  # without the biases
            if reach is None:
                reach = stage.slope
                direct = _sums(arithmetic, top.delta, _pairs(reach, b), top.nodes, width, b.shape[-2])
                np.einsum("...jkkh->...jkh", linked)[...] += direct
            else:
                reach = _descend(arithmetic, reach, above.links, stage.slope)
                linked += reach.contract(arithmetic, top.delta, b).swapaxes(-3, -4)
        total[..., stage.span, top.span] = total[..., top.span, stage.span].mT


def add_hessian(
    arithmetic: Arithmetic, stages: list[Stage], top: Array | Coupling | None, total: Array
) -> None:
    """Adds to the symmetric `total`. `stages` starts at the inputs, and `top` is the output layer's Z."""
    downward = stages[::-1]
    z: _PerRow | None = _Dense(top.dense()) if isinstance(top, Coupling) else top
    for depth, stage in enumerate(downward):
        if depth:
            z = stage.source if z is None else _next_hessian(arithmetic, z, downward[depth - 1], stage)
        if z is not None:
            _add_own_block(arithmetic, z, stage, total)
        _add_lower_blocks(arithmetic, z, downward[depth:], total)
