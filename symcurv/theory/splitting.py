"""What the second order gains or loses when the two copies of a node move apart.

Split a node's outgoing weights as ζp and (1 − ζ)p. Move the copies' incoming weights v by (1 − ζ)u and −ζu,
and their outgoing weights by q and −q. The net inputs a of the layer above do not change to first order, so
neither JᵀJ nor the loss's own curvature has a part in the curvature, which is

    ζ(1 − ζ) uᵀMu + 2 qᵀNu,    M = Σ_d (p·δ_d) φ''(z_d·v) z_d z_dᵀ,    N = Σ_d φ'(z_d·v) δ_d z_dᵀ,

with δ_d = ∂E/∂a_d. M is the splitting matrix, and N the mixed block. With one linear output and no sigma, δ_d
is the residual, and their first entries are the pD and the e of Mizutani and Dreyfus's Eq. 11.

Both are taken from E itself. At ζ = ½, the Hessian times the move (u, −u) is Mu/2 in the first copy's
incoming weights, and Nu in its outgoing ones. No other node's move shows there, so one Hessian-vector product
gives a column of M and of N for every node of a layer. Weight decay is left out.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import sympy

from symcurv.arithmetic import Arithmetic, Array
from symcurv.models import Network, Problem
from symcurv.theory.generic import Derivatives, output
from symcurv.theory.nodes import Setting, read_layer, read_setting, read_unit, require_symbolic
from symcurv.theory.units import NetworkPoint, links_above


def splitting_matrix(
    problem: Problem | Network | None = None,
    theta: object = None,
    node: int = 1,
    arithmetic: Arithmetic | None = None,
    *,
    layer: int | None = None,
) -> Array:
    """M for one node. Its rows follow the node's incoming weights."""
    return _of_one(read_setting(problem, theta, arithmetic), node, layer).splitting


def mixed_block(
    problem: Problem | Network | None = None,
    theta: object = None,
    node: int = 1,
    arithmetic: Arithmetic | None = None,
    *,
    layer: int | None = None,
) -> Array:
    """N for one node, with a row for each outgoing weight and a column for each incoming one."""
    return _of_one(read_setting(problem, theta, arithmetic), node, layer).mixed


def splitting_matrices(
    problem: Problem | Network | None = None,
    theta: object = None,
    arithmetic: Arithmetic | None = None,
    *,
    layer: int | None = None,
) -> Array:
    """M for every node of a layer, along the first axis."""
    setting = read_setting(problem, theta, arithmetic)
    layer = read_layer(setting.network, layer)
    return parting_blocks(setting, layer, range(1, setting.network.sizes[layer] + 1)).splitting


class PartingBlocks(NamedTuple):
    splitting: Array  # M
    mixed: Array  # N


def parting_blocks(setting: Setting, layer: int, nodes: Sequence[int]) -> PartingBlocks:
    """M and N for some nodes of a layer, along the first axis."""
    arithmetic, rows = setting.arithmetic, np.subtract(nodes, 1)
    with arithmetic.working():
        wide = setting.point.split_each(layer, nodes, arithmetic.number(0.5))
        incoming = wide.network.positions[layer - 1]
        originals, copies = incoming[rows], incoming[-len(rows) :]
        watched = np.hstack([originals, links_above(wide.network, layer).T[rows]])
        if setting.problem is None:
            products = _on_any_data(wide, watched, copies)
        else:
            products = _on_data(wide, setting.problem, watched, copies)
        halves, mixed = np.split(products, [incoming.shape[1]], axis=1)
        return PartingBlocks(halves + halves.mT, mixed)


def _of_one(setting: Setting, node: int, layer: int | None) -> PartingBlocks:
    unit = read_unit(setting.network, node, layer)
    splitting, mixed = parting_blocks(setting, unit.layer, [unit.node])
    return PartingBlocks(splitting[0], mixed[0])


def _on_data(wide: NetworkPoint, data: Problem, watched: Array, copies: Array) -> Array:
    """The watched entries of the Hessian times each move, as (node, entry, move)."""
    arithmetic = wide.arithmetic
    bare = Problem(wide.network, data.x, data.y, data.sigma, loss=data.loss_function)
    times_hessian = bare.evaluator(arithmetic).products(wide.theta)
    columns = []
    for original, copy in zip(watched.T, copies.T, strict=False):
        move = arithmetic.full((len(wide.theta),), 0)
        move[original], move[copy] = arithmetic.number(1), arithmetic.number(-1)
        columns.append(times_hessian(move)[watched])
    return np.stack(columns, axis=-1)


def _on_any_data(wide: NetworkPoint, watched: Array, copies: Array) -> Array:
    require_symbolic(wide.arithmetic)
    weights = np.array([sympy.Dummy() for _ in wide.theta])
    f, at = output(wide.network, list(weights)), dict(zip(weights, wide.theta, strict=True))
    size = copies.shape[1]
    hessians = [Derivatives(f, list(weights[chosen]), at).hessian for chosen in np.hstack([watched, copies])]
    return np.array([(H[:-size, :size] - H[:-size, -size:]).tolist() for H in hessians])
