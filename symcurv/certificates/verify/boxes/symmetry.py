"""Signed permutations σ of the parameters that leave E as it is, and the part of a box that they make idle.

They generate a finite group. Among the images of a point that lie in the region, one is last in lexicographic
order, and only that one need be covered. If σθ is in the region too, it has θ_j ≥ (σθ)_j for the first
coordinate j that σ changes.

σ is proved by the form of the formulas alone. With signs drawn out of odd and even functions, each must be
the same tree after σ as before, and so must everything that restricts its domain.
"""

from functools import cache
from typing import Any

import numpy as np
import sympy
from sympy import Expr

from symcurv.algebra.reflections import parity
from symcurv.arithmetic import Array
from symcurv.certificates.bounds_format import Symmetries
from symcurv.certificates.verify.boxes.region import Region
from symcurv.expressions.building import restrictions
from symcurv.expressions.table import FUNCTIONS
from symcurv.expressions.trees import Call, call, children, nodes, with_children
from symcurv.intervals import Interval
from symcurv.models import Landscape, Objective, Problem


def is_symmetry(problem: Landscape, mapping: Array) -> bool:
    sources, signs = abs(mapping) - 1, np.sign(mapping).tolist()
    if isinstance(problem, Objective):
        derivation = problem.derivation
    elif isinstance(problem, Problem) and not problem.groups:
        if tuple(problem.decays[k] for k in sources) != tuple(problem.decays):
            return False
        derivation = problem.model.derivation
    else:
        return False
    names = derivation.parameters
    images = {name: sign * names[k] for name, k, sign in zip(names, sources, signs, strict=True)}
    return _form(derivation.trees, {}) == _form(derivation.trees, images)


def _form(trees: list[Expr], images: dict[Expr, Expr]) -> tuple[list[Expr], set[Expr]]:
    def signed(node: Expr) -> tuple[int, Expr]:
        return (-1, -node) if node.could_extract_minus_sign() else (1, node)

    @cache
    def form(node: Expr) -> Expr:
        if node.is_Symbol:
            return images.get(node, node)
        parts = [form(child) for child in children(node)]
        if isinstance(node, Call) and node.name in FUNCTIONS and parity(node.name):
            sign, operand = signed(parts[0])
            return (parity(node.name) if sign < 0 else 1) * call(node.name, operand)
        if node.is_Pow and node.exp.is_Integer:
            sign, base = signed(parts[0])
            return sympy.Integer(sign) ** node.exp * base**node.exp
        if node.is_Mul:
            return sympy.Mul(*(factor for part in parts for factor in signed(part)))
        return with_children(node, parts)

    # SymPy may cancel a restriction from a tree, but not from this set.
    limits = {limit for node in nodes(*trees) for limit in restrictions(node)}
    return [*map(form, trees)], {signed(form(limit))[1] for limit in limits}


class Folding:
    """For maps that `is_symmetry` has accepted."""

    def __init__(self, region: Region, symmetries: Symmetries) -> None:
        self._inner, self._maps = region.inner, []
        for mapping in symmetries.maps:
            sources, signs = abs(mapping) - 1, np.sign(mapping)
            is_onto = [
                ends == (region.ends[k] if sign > 0 else _negated(region.ends[k]))
                for ends, k, sign in zip(region.ends, sources, signs, strict=True)
            ]
            for first in [j for j in symmetries.order if mapping[j] != j + 1][:1]:
                self._maps.append((sources, signs, np.array(is_onto), first))

    def __call__(self, boxes: Interval) -> tuple[Interval, Array]:
        """The parts that must be covered, and which boxes have none. Those keep some part."""
        lo, hi, is_idle = boxes.lo.copy(), boxes.hi.copy(), np.zeros(len(boxes), bool)
        for sources, signs, is_onto, j in self._maps:
            low, high = np.where(
                signs > 0, (lo[:, sources], hi[:, sources]), (-hi[:, sources], -lo[:, sources])
            )
            applies = (is_onto | ((low >= self._inner.lo) & (high <= self._inner.hi))).all(axis=1)
            least = np.zeros(len(lo)) if sources[j] == j else low[:, j]  # θ_j ≥ -θ_j
            is_idle |= applies & (least > hi[:, j])
            applies &= ~is_idle
            lo[applies, j] = np.maximum(lo[:, j], least)[applies]
            if sources[j] != j and signs[j] > 0:
                hi[applies, sources[j]] = np.minimum(hi[:, sources[j]], hi[:, j])[applies]
        return Interval(lo, hi), is_idle


def _negated(ends: Any) -> Any:
    return tuple(None if end is None else -end for end in reversed(ends))
