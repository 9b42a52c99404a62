"""Formulas' first and second derivatives, derived once and compiled for any arithmetic."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
import sympy
from sympy import Expr

from symcurv.arithmetic import Arithmetic, Array
from symcurv.arithmetic.code import Program
from symcurv.arithmetic.rescue import rescue
from symcurv.arithmetic.series import Series, expand
from symcurv.expressions import Formula
from symcurv.expressions.building import restrictions
from symcurv.expressions.derivatives import ZERO, differentiator
from symcurv.expressions.stability import stabilised
from symcurv.expressions.trees import children, nodes, symbol_finder, with_children
from symcurv.models.singular_rows import NO_VALUE, Limits, Pattern, SingularRows, overwrite


@dataclass(frozen=True, eq=False)
class Staged:
    """Expressions split in two, so that what depends on the data alone is computed once per problem."""

    features: Program  # of the inputs
    outputs: Program  # of the parameters and the features
    trees: Sequence[Expr]
    otherwise: Expr  # stands for a tree that has no limit on a singular row

    def table(
        self, arithmetic: Arithmetic, parameters: Sequence[Any], features: Sequence[Any], shape: Any
    ) -> Array:
        return arithmetic.stack(arithmetic.kernel(self.outputs)(*parameters, *features), shape)

    def at(self, arithmetic: Arithmetic, point: list[Any]) -> Array:
        count = self.outputs.scalars
        return self.table(arithmetic, point[:count], arithmetic.kernel(self.features)(*point[count:]), ())


class Derivation:
    """Derivatives that are not identically zero, each under its indices (formula, a[, b ≥ a])."""

    def __init__(
        self, formulas: tuple[Formula, ...], parameters: tuple[str, ...], inputs: tuple[str, ...]
    ) -> None:
        self.parameters = [sympy.Symbol(name) for name in parameters]
        self.inputs = [sympy.Symbol(name) for name in inputs]
        self.trees = [stabilised(formula, self.inputs) for formula in formulas]
        self.derivative = differentiator()
        self.symbols = symbol_finder()
        self._position = {symbol: a for a, symbol in enumerate(self.parameters)}
        self._staged: dict[int, Staged] = {}
        self.limits = Limits(self.trees, self.inputs)
        self.at_limit: Callable[[Staged, Pattern], Staged] = cache(self._at_limit)
        self._origins: dict[Expr, tuple[Expr, sympy.Symbol] | None] = dict.fromkeys(self.trees)

    def _differentiated(self, trees: dict[tuple[int, ...], Expr]) -> dict[tuple[int, ...], Expr]:
        found = {
            (*key, a): self.derivative(tree, self.parameters[a])
            for key, tree in trees.items()
            for a in sorted(self._position[s] for s in self.symbols(tree) if s in self._position)
            if len(key) == 1 or a >= key[1]
        }
        for (*key, a), tree in found.items():
            self._origins.setdefault(tree, (trees[*key], self.parameters[a]))
        return {key: tree for key, tree in found.items() if tree is not ZERO}

    def limit(self, tree: Expr, pattern: Pattern, otherwise: Expr = NO_VALUE) -> Expr:
        """What stands for a tree on singular rows. For a derivative, it is the limit's derivative."""
        if origin := self._origins.get(tree):
            return self.derivative(self.limit(origin[0], pattern, otherwise), origin[1])
        found = self.limits.at(tree, pattern)
        return otherwise if found is None else found

    def _at_limit(self, staged: Staged, pattern: Pattern) -> Staged:
        return self.stage([self.limit(tree, pattern, staged.otherwise) for tree in staged.trees])

    @cached_property
    def restricts_inputs(self) -> bool:
        """Whether some data could leave a formula undefined."""
        fragile = (part for node in nodes(*self.trees) for part in restrictions(node))
        return any(not self.symbols(part).isdisjoint(self.inputs) for part in fragile)

    @cached_property
    def first(self) -> dict[tuple[int, ...], Expr]:
        found = self._differentiated({(i,): tree for i, tree in enumerate(self.trees)})
        if len(self.trees) > 1:
            return found
        return {(0, a): found.get((0, a), ZERO) for a in range(len(self.parameters))}  # a whole Jacobian

    @cached_property
    def second(self) -> dict[tuple[int, ...], Expr]:
        return self._differentiated(self.first)

    @cached_property
    def second_entries(self) -> tuple[Array, Array, Array, Array]:
        """Over both triangles: each entry's place among the distinct ones, its formula, row and column."""
        places = {tree: k for k, tree in enumerate(self._distinct_second)}
        entries = {
            (places[tree], i, *pair) for (i, a, b), tree in self.second.items() for pair in ((a, b), (b, a))
        }
        place, formula, row, column = np.array(sorted(entries), int).reshape(-1, 4).T
        return place, formula, row, column

    @cached_property
    def second_places(self) -> Array:
        """For one formula: each Hessian entry's place among the distinct second derivatives."""
        place, _, row, column = self.second_entries
        places = np.full((len(self.parameters),) * 2, len(self._distinct_second) - 1)
        places[row, column] = place
        return places

    @cached_property
    def _distinct_second(self) -> list[Expr]:
        return list(dict.fromkeys([*self.second.values(), ZERO]))

    def staged(self, order: int) -> Staged:
        """The values, then the derivatives up to `order`."""
        if order not in self._staged:
            first = self.first.values() if order > 0 else ()
            second = self._distinct_second if order > 1 else ()
            self._staged[order] = self.stage([*self.trees, *first, *second])
        return self._staged[order]

    def stage(self, trees: Sequence[Expr], otherwise: Expr = NO_VALUE) -> Staged:
        features: dict[Expr, sympy.Symbol] = {}
        inputs = frozenset(self.inputs)

        def is_data(node: Expr) -> bool:
            return bool(self.symbols(node)) and self.symbols(node) <= inputs

        @cache
        def hoist(node: Expr) -> Expr:
            if self.symbols(node).isdisjoint(inputs):
                return node
            if is_data(node):
                return features.setdefault(node, sympy.Symbol(f"`feature`{len(features)}"))
            data = [child for child in node.args if is_data(child)] if node.is_Add or node.is_Mul else []
            if len(data) > 1:
                return node.func(hoist(node.func(*data)), *(hoist(c) for c in node.args if c not in data))
            return with_children(node, [hoist(child) for child in children(node)])

        outputs = [hoist(tree) for tree in trees]
        return Staged(
            Program(self.inputs, list(features)),
            Program([*self.parameters, *features.values()], outputs, scalars=len(self.parameters)),
            trees,
            otherwise,
        )

    def series(
        self,
        arithmetic: Arithmetic,
        curve: Series,
        inputs: Sequence[Array],
        order: int,
        singular: Sequence[SingularRows] = (),
    ) -> Array:
        """Taylor coefficients (order + 1, formulas, ..., rows). Each of `curve` has parameters first."""
        count = len(self.parameters)

        def table(arithmetic: Arithmetic, arguments: list[Any], trees: Sequence[Expr] = self.trees) -> Array:
            moving = arguments[: count * len(curve)]
            values = {symbol: moving[a::count] for a, symbol in enumerate(self.parameters)}
            values |= {symbol: [x] for symbol, x in zip(self.inputs, arguments[len(moving) :], strict=True)}
            zero = arithmetic.full((), 0)
            found = expand(arithmetic, trees, values, order)
            terms = [series[k] if k < len(series) else zero for k in range(order + 1) for series in found]
            return arithmetic.stack(terms, np.broadcast_shapes((1,), *{np.shape(a) for a in arguments}))

        parameters = [parameter for term in curve for parameter in term]
        result = table(arithmetic, [*parameters, *inputs])
        for pattern, rows, own in singular:
            limits = [self.limit(tree, pattern) for tree in self.trees]
            overwrite(result, rows, table(arithmetic, [*parameters, *own], limits))
        rescue(result, [*parameters, *inputs], table)
        return result.reshape(order + 1, len(self.trees), *result.shape[1:])


# Equal models share one derivation: a fit, its certificate and the certificate's check derive once.
derive = lru_cache(maxsize=128)(Derivation)
