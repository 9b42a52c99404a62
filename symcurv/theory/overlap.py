"""The 4×4 Hessian block of two nodes j and k, for (p_j, p_k, v_0j, v_0k): Mizutani and Dreyfus's Eq. 9 to 13.

In a network of any size with a linear output, f = rest + p_j φ(v_0j + s_j) + p_k φ(v_0k + s_k), where none of
the four weights moves rest, s_j or s_k. Where the nodes overlap, v_0j = v_0k and s_j = s_k. Differentiating E
then leaves six sums over the data, which Eq. 11 calls a, B, C, D, γ and e.

Exchanging the nodes is a symmetry of the network. T's columns are the moves that it keeps, then those that it
reverses, so TᵀHT falls into two blocks when p_j = p_k as well.

Where K nodes lie above, p_j and p_k are vectors, and the block and T have 2K + 2 rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from types import MappingProxyType
from typing import Any

import numpy as np
import sympy

from symcurv import limits
from symcurv.arithmetic import EXACT, Arithmetic, Array
from symcurv.arithmetic.base import symmetric_part
from symcurv.errors import InputError, quoted
from symcurv.models import Network, Problem
from symcurv.models.evaluators import RowBlock
from symcurv.theory.generic import Derivatives, datum, output, phi, r, total
from symcurv.theory.nodes import Setting, read_setting, read_unit, require_symbolic

_P_J, _P_K, _V_J, _V_K, _V = sympy.symbols("p_j p_k v_0j v_0k v_0")
_H = phi(_V + datum("s"))
_SLOPE, _BEND = _H.diff(_V), _H.diff(_V, 2)
_SUMMANDS = {"a": _H**2, "B": _SLOPE * _H, "C": _SLOPE**2, "D": _BEND * r, "gamma": r * _H, "e": _SLOPE * r}
SUMS = MappingProxyType({sympy.Symbol(letter): total(summand) for letter, summand in _SUMMANDS.items()})


@cache
def exchange_basis(outgoing: int) -> Any:
    """T, for nodes with this many outgoing weights each."""
    same = sympy.eye(2 * outgoing + 2)
    exchange = same[:, [*range(outgoing, 2 * outgoing), *range(outgoing), 2 * outgoing + 1, 2 * outgoing]]
    firsts = [*range(outgoing), 2 * outgoing]
    moves = sympy.Matrix.hstack((same + exchange)[:, firsts], (same - exchange)[:, firsts])
    return (moves / sympy.sqrt(2)).as_immutable()


T = exchange_basis(1)


@dataclass(frozen=True, eq=False)
class OverlapBlock:
    """E's derivatives in the block's weights: SymPy matrices if exact, otherwise arrays."""

    gradient: Any
    hessian: Any  # JᵀJ + S, and any weight decay
    gauss_newton: Any
    residual_curvature: Any
    positions: tuple[int, ...]  # of those weights in θ
    weights: int  # the length of θ
    arithmetic: Arithmetic

    @property
    def transformed(self) -> Any:
        """TᵀHT, as in Eq. 12."""
        basis = exchange_basis(len(self.positions) // 2 - 1)
        if self.arithmetic is EXACT:
            return (basis.T * self.hessian * basis).expand()
        with self.arithmetic.working():
            columns = self.arithmetic.array(basis.tolist())
            return self.arithmetic.matmul(columns.T, self.arithmetic.matmul(self.hessian, columns))

    @property
    def order(self) -> Array:
        """θ's indices after the paper's interchanges, which bring the block's weights first."""
        order = list(range(self.weights))
        for place, position in enumerate(self.positions):
            found = order.index(position)
            order[place], order[found] = position, order[place]
        return np.array(order)

    @property
    def permutation(self) -> Array:
        """The matrix P for which Pᵀ ∇²E P has the block at its upper left."""
        if self.weights > limits.DENSE_SIZE:
            raise InputError(f"P would be past the limit of {limits.DENSE_SIZE:,} rows; use block.order")
        return np.eye(self.weights, dtype=int)[:, self.order]


def overlap_block(
    problem: Problem | Network | None = None,
    theta: object = None,
    nodes: Sequence[int] = (1, 2),
    arithmetic: Arithmetic | None = None,
    *,
    outgoing: Sequence[object] | None = None,
    layer: int | None = None,
) -> OverlapBlock:
    """The block of two nodes' outgoing weights and first incoming weights (their thresholds, if any).

    With no problem, it is the block of any two overlapping nodes, in the letters of `SUMS`; `outgoing` can
    replace the symbols (p_j, p_k). With one, the nodes need not overlap.
    """
    if problem is None and theta is None and layer is None and arithmetic in (None, EXACT):
        pair = (_P_J, _P_K) if outgoing is None else _pair(outgoing, "outgoing")
        return _in_letters(*map(EXACT.number, pair))
    if outgoing is not None:
        raise InputError("outgoing is for the symbolic block; with a network, theta holds the output weights")
    setting = read_setting(problem, theta, arithmetic)
    network = setting.network
    j, k = (read_unit(network, node, layer) for node in _pair(nodes, "nodes"))
    if j == k:
        raise InputError(f"the block needs two different nodes; got {quoted(nodes)}")
    chosen = [*j.outgoing(network), *k.outgoing(network), j.incoming(network)[0], k.incoming(network)[0]]
    positions = tuple(map(int, chosen))
    if setting.problem is None:
        parts = _on_any_data(setting, positions)
    else:
        parts = _on_data(setting, setting.problem, positions)
    return OverlapBlock(*parts, positions, len(setting.theta), setting.arithmetic)


Parts = tuple[Any, Any, Any, Any]


@cache
def _in_letters(p_j: Any, p_k: Any) -> OverlapBlock:
    letters = {value: letter for letter, value in SUMS.items()} | {_P_J: p_j, _P_K: p_k}
    gradient, hessian, gauss_newton, curvature = (part.xreplace(letters) for part in _overlapping())
    return OverlapBlock(gradient, hessian, gauss_newton, curvature, (0, 1, 2, 3), 4, EXACT)


@cache
def _overlapping() -> Parts:
    f = datum("rest") + _P_J * _H.subs(_V, _V_J) + _P_K * _H.subs(_V, _V_K)
    return _parts(Derivatives(f, [_P_J, _P_K, _V_J, _V_K], {_V_J: _V, _V_K: _V}))


def _on_any_data(setting: Setting, positions: tuple[int, ...]) -> Parts:
    require_symbolic(setting.arithmetic)
    weights = [sympy.Dummy() for _ in setting.theta]
    at = dict(zip(weights, setting.theta, strict=True))
    return _parts(Derivatives(output(setting.network, weights), [weights[i] for i in positions], at))


def _parts(E: Derivatives) -> Parts:
    return E.gradient, E.hessian, E.gauss_newton, E.residual_curvature


def _on_data(setting: Setting, problem: Problem, positions: tuple[int, ...]) -> Parts:
    """From Hessian-vector products, so that a large network needs no dense Hessian."""
    arithmetic, theta, chosen = setting.arithmetic, setting.theta, list(positions)
    with arithmetic.working():
        E = problem.evaluator(arithmetic)
        moves = arithmetic.full((len(chosen), len(theta)), 0)
        moves[range(len(chosen)), chosen] = arithmetic.number(1)

        def both_terms(rows: RowBlock, theta: Array) -> tuple[Array, Array]:
            expansion, _, w, c = E.expand(rows, theta, 2)
            outer, residual = (
                symmetric_part(np.array([expansion.hvp(*weights, move)[chosen] for move in moves]))
                for weights in ((arithmetic.full(w.shape, 0), c), (w, None))
            )
            return outer, residual

        gauss_newton, curvature = E.summed(both_terms, theta)
        hessian = gauss_newton + curvature + (0 if E.decay is None else (moves * E.decay)[:, chosen])
        parts = E.gradient(theta)[chosen], hessian, gauss_newton, curvature
    return tuple(map(EXACT.export, parts)) if arithmetic is EXACT else parts


def _pair(values: Sequence[Any], name: str) -> tuple[Any, Any]:
    try:
        first, second = values
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a pair; got {quoted(values)}") from None
    return first, second
