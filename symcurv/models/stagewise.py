"""A network's Hessian Σ w_d ∇²f_d + Σ C_de ∇f_d ∇f_eᵀ, by second-order backpropagation.

The notation is that of `backpropagation`. On each row, the Hessian in the net inputs u_l of one layer obeys

    Z_l = D_l Wᵀ Z_(l+1) W D_l + diag(b_l φ''(u_l)),    D_l = diag φ'(u_l), W the links from layer l to l + 1.

In the output layer it is the loss's curvature C. So no Jacobian is formed, and more outputs cost only their
own weights (Mizutani and Dreyfus, stagewise backpropagation). Without C the result is the first sum alone.
The entry for weights W_l[j, k] and W_m[i, h], with m ≤ l, is

    Σ_d  (Z_l ∂u_l/∂u_m)[j, i] a_l[k] a_m[h]  +  δ_l[j] (∂a_l/∂u_m)[k, i] a_m[h].

Each sum over rows is one matrix product. Within a layer it is symmetric in j and i, and in k and h, so only a
quarter of it is computed. The per-row matrices are kept diagonal or factored for as long as they are.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

import numpy as np

from symcurv.arithmetic import Arithmetic, Array
from symcurv.arithmetic.base import symmetric_part
from symcurv.models.maps import Coupling
from symcurv.models.row_products import packed, packed_places, row_sums

IN_CACHE = 2**15  # numbers of a block that are unpacked at a time


@dataclass(slots=True)
class Stage:
    """A layer. Without w, as in the Gauss-Newton matrix, it has no δ and no source."""

    span: slice
    nodes: int
    inputs: Array  # a
    squares: Callable[[], Iterable[Array]]  # of a, packed and in parts
    links: Array = field(init=False)  # W, from the layer below
    slope: Array = field(init=False)  # φ'(u), in a hidden layer
    delta: Array | None = None
    source: Array | None = None  # b φ''(u)


@dataclass(slots=True)
class _Diagonal:
    entries: Array


@dataclass(slots=True)
class _Symmetric:
    """Z on each row, packed."""

    entries: Array
    size: int

    def dense(self) -> Array:
        return self.entries[..., packed_places(self.size), :]


@dataclass(slots=True)
class _Dense:
    """A matrix Y[j, i] on each row."""

    entries: Array

    def dense(self) -> Array:
        return self.entries

    def contract(self, arithmetic: Arithmetic, a: Array, b: Array) -> Array:
        """Σ_d Y[j, i] a[k] b[h], as (..., j, k, i, h)."""
        *batch, height, width, rows = self.entries.shape
        sums = row_sums(arithmetic, self.entries.reshape(*batch, height * width, rows), a, b)
        return sums.reshape(*sums.shape[:-3], height, width, *sums.shape[-2:]).swapaxes(-2, -3)


@dataclass(slots=True)
class _Factored:
    """Y[j, i] = left[j] links[j, i] right[i] on each row."""

    left: Array
    links: Array
    right: Array

    def dense(self) -> Array:
        entries: Array = self.left[..., :, None, :] * self.links[..., None] * self.right[..., None, :, :]
        return entries

    def contract(self, arithmetic: Arithmetic, a: Array, b: Array) -> Array:
        return row_sums(arithmetic, self.left, a, self.right, b) * self.links[..., :, None, :, None]


_Hessian = _Diagonal | _Symmetric
_Mixed = _Dense | _Factored


def _descend(arithmetic: Arithmetic, y: _Hessian | _Mixed, links: Array, slope: Array) -> _Mixed:
    """Y ∂u_(m+1)/∂u_m, with the links and the slope that lie between them."""
    if isinstance(y, _Diagonal):
        return _Factored(y.entries, links, slope)
    entries = arithmetic.matmul(links.mT[..., None, :, :], y.dense())
    entries *= slope[..., None, :, :]
    return _Dense(entries)


def _next_hessian(arithmetic: Arithmetic, y: _Mixed, links: Array, stage: Stage) -> _Symmetric:
    """Z_l from Y = Z_(l+1) W D_l."""
    nodes, slope = stage.nodes, stage.slope
    if isinstance(y, _Factored):
        entries = arithmetic.matmul(packed(links.mT, links.mT), y.left)
        entries *= packed(slope, slope)
    else:
        half = arithmetic.matmul(links.mT, y.entries.reshape(*y.entries.shape[:-2], -1))
        half = half.reshape(*half.shape[:-1], nodes, -1)
        entries = arithmetic.empty((*half.shape[:-3], nodes * (nodes + 1) // 2, half.shape[-1]))
        # One pass, where `take` would make three.
        for j, start in enumerate(packed_places(nodes).diagonal().tolist()):
            line = entries[..., start : start + nodes - j, :]
            np.multiply(half[..., j, j:, :], slope[..., j : j + 1, :], out=line)
    if stage.source is not None:
        entries[..., packed_places(nodes).diagonal(), :] += stage.source
    return _Symmetric(entries, nodes)


def _block(total: Array, upper: Stage, lower: Stage) -> Array:
    """A view of the Hessian between two layers, as (..., j, k, i, h)."""
    shape = upper.nodes, upper.inputs.shape[-2], lower.nodes, lower.inputs.shape[-2]
    return total[..., upper.span, lower.span].reshape(total.shape[:-2] + shape)


def _with_squares(arithmetic: Arithmetic, z: Array, stage: Stage) -> Array:
    """Σ_d z[p] a[k] a[h], as (..., p, k, h)."""
    parts = [arithmetic.matmul(z, part.mT) for part in stage.squares()]
    sums = np.concatenate(parts, axis=-1) if parts[1:] else parts[0]
    unpacked: Array = sums.take(packed_places(stage.inputs.shape[-2]), axis=-1)
    return unpacked


@lru_cache(maxsize=32)
def _lines(nodes: int, width: int) -> Array:
    """For each (j, k, i), its line along h in a table of (packed j i, k, h)."""
    lines: Array = packed_places(nodes)[:, None, :] * width + np.arange(width)[:, None]
    return lines


def _add_own_block(arithmetic: Arithmetic, z: _Hessian, stage: Stage, total: Array) -> None:
    a, width, block = stage.inputs, stage.inputs.shape[-2], _block(total, stage, stage)
    if isinstance(z, _Diagonal):
        if width <= 4 * stage.nodes:  # beyond that, the squares far outnumber the products z[j] a[k]
            own = _with_squares(arithmetic, z.entries, stage)
        else:
            own = symmetric_part(row_sums(arithmetic, z.entries, a, a))
        np.einsum("...jkjh->...jkh", block)[...] += own
        return
    table = _with_squares(arithmetic, z.entries, stage)
    table, lines = table.reshape(*table.shape[:-3], -1, width), _lines(stage.nodes, width)
    step = 1 + IN_CACHE // (lines[0].size * width)
    for j in range(0, stage.nodes, step):
        block[..., j : j + step, :, :, :] += table.take(lines[j : j + step], axis=-2)


def _add_lower_blocks(arithmetic: Arithmetic, y: _Mixed | None, stages: list[Stage], total: Array) -> None:
    """The blocks between the first of the stages and each one below it. Y is Z ∂u_l/∂u_(l-1)."""
    top = stages[0]
    reach: _Diagonal | _Mixed | None = None  # ∂a_l/∂u_m
    for above, stage in pairwise(stages):
        b, block = stage.inputs, _block(total, top, stage)
        if y is not None:
            y = y if above is top else _descend(arithmetic, y, above.links, stage.slope)
            block += y.contract(arithmetic, top.inputs, b)
        if top.delta is not None:
            linked = block[..., -top.links.shape[-1] :, :, :]  # without the biases
            if reach is None:
                reach = _Diagonal(stage.slope)
                np.einsum("...jkkh->...jkh", linked)[...] += row_sums(arithmetic, top.delta, stage.slope, b)
            else:
                reach = _descend(arithmetic, reach, above.links, stage.slope)
                linked += reach.contract(arithmetic, top.delta, b).swapaxes(-3, -4)
        total[..., stage.span, top.span] = total[..., top.span, stage.span].mT


def add_hessian(
    arithmetic: Arithmetic, stages: list[Stage], c: Array | Coupling | None, total: Array
) -> None:
    """Adds to the symmetric `total`. `stages` starts at the inputs. An array c is a diagonal on each row."""
    downward = stages[::-1]
    z: _Hessian | None
    if isinstance(c, Coupling):
        outputs = downward[0].nodes
        z = _Symmetric(packed(-c.left, c.right), outputs)
        z.entries[..., packed_places(outputs).diagonal(), :] = c.diagonal
    else:
        z = None if c is None else _Diagonal(c)
    for depth, stage in enumerate(downward):
        if z is not None:
            _add_own_block(arithmetic, z, stage, total)
        for below in downward[depth + 1 : depth + 2]:
            y = None if z is None else _descend(arithmetic, z, stage.links, below.slope)
            _add_lower_blocks(arithmetic, y, downward[depth:], total)
            if y is not None:
                z = _next_hessian(arithmetic, y, stage.links, below)
            elif below.source is not None:
                z = _Diagonal(below.source)
