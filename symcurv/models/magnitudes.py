"""The size that the data suggest for each parameter, by dimensional analysis.

The terms of a sum have one size, the argument of an exp or sine has size 1, and the model has the size of y.
In logarithms these are linear equations, which least squares solves. The answer changes with the units of
x and y exactly as the parameters do.

Data can be measured from zero, or *centred*: measured by their spread, as suits x in exp(-(x - m)²/w²). There
m is an *offset*, best chosen so that its sum vanishes at some row.
"""

from functools import cache, lru_cache

import numpy as np
import sympy
from sympy import Expr

from symcurv.arithmetic import FLOAT64, Array
from symcurv.expressions.kinks import switch_of
from symcurv.expressions.trees import Call, children, is_call
from symcurv.models.derivation import Derivation
from symcurv.models.formulas import FormulaRows
from symcurv.models.structure import argument, offsets, root_mean_square, spread


class Dimensions:
    """A size is a linear form in the logarithms of the parameters and of the parameter-free leaves."""

    def __init__(self, derivation: Derivation) -> None:
        self._derivation, self._parameters = derivation, frozenset(derivation.parameters)
        self._columns = {symbol: a for a, symbol in enumerate(derivation.parameters)}
        self._equations: list[Expr] = []
        self._offsets: dict[int, Expr] = {}
        self._size = cache(self._measure)
        tops = [self._size(tree) for tree in derivation.trees]
        matrix = np.zeros((len(self._equations) + 1, len(self._columns)))
        for row, equation in zip(matrix, [*self._equations, tops[0]], strict=True):
            for unknown, coefficient in equation.as_coefficients_dict().items():
                if unknown.is_Symbol:
                    row[int(unknown.name)] = float(coefficient)
        unknown, self._known = np.hsplit(matrix, [len(self._parameters)])
        self._inverse, self._inverse_without_y = np.linalg.pinv(unknown), np.linalg.pinv(unknown[:-1])
        self._leaves = derivation.stage(list(self._columns)[len(self._parameters) :], sympy.S.Zero)
        self._centres = derivation.stage(list(self._offsets.values()))

    def _measure(self, node: Expr) -> Expr:
        if node.is_Symbol or self._parameters.isdisjoint(self._derivation.symbols(node)):
            return sympy.Symbol(str(self._columns.setdefault(node, len(self._columns))))
        if node.is_Add:
            self._note_offset(node)
            self._equate_bases(node)
            ignored = [t for t in node.args if is_call(t, "is_zero") or is_call(t, "defined")]
            first, *rest = (
                self._size(term)
                for term in node.args
                if term not in ignored or len(ignored) == len(node.args)
            )
            self._equations += [size - first for size in rest]
            return first
        if is_call(node, "maximum"):  # its pieces have one size, as a sum's terms do
            self._note_offset(switch_of(node))
            first, *rest = (self._size(piece) for piece in node.operands if piece != 0)
            self._equations += [size - first for size in rest]
            return first
        sizes = [self._size(child) for child in children(node)]
        if node.is_Mul:
            return sympy.Add(*sizes)
        if node.is_Pow or (is_call(node, "power") and node.args[-1].is_Rational):
            return node.args[-1] * sizes[0]
        return self._measure_call(node, sizes)

    def _measure_call(self, node: Call, sizes: list[Expr]) -> Expr:
        if node.name == "voigt":  # a density, whose widths are in the units of its argument
            given = [size for size, u in zip(sizes, node.operands, strict=True) if u != 0]
            self._equations += [size - given[0] for size in given[1:]]
            return -given[0]
        if argument(node) is not None:
            self._equations.append(sizes[-1])
        terms = [t for t in sympy.Add.make_args(node.operands[0]) if not is_call(t, "is_zero")]
        is_ratio = len(terms) == 1 and terms[0].is_Mul  # as x/c
        if is_ratio and node.name in ("log", "arsinh", "lambertw", "power", "row_power"):
            self._equations.append(sizes[0])
        return sympy.S.Zero

    def _equate_bases(self, node: Expr) -> None:
        """In a sum such as K^h + x^h, they have one size whatever the exponent is."""
        sizes: dict[Expr, Expr] = {}
        for factor in (f for term in node.args for f in sympy.Mul.make_args(term) if is_call(f, "power")):
            size = self._size(factor.operands[0])
            self._equations.append(size - sizes.setdefault(factor.operands[-1], size))

    def _note_offset(self, node: Expr) -> None:
        if not self._derivation.symbols(node) <= self._parameters:
            for symbol, value in offsets(node, self._parameters):
                self._offsets.setdefault(self._columns[symbol], value)

    def magnitudes(self, x: Array, y: Array, centred: bool) -> Array:
        """`y` is the size of the model's values, or 0 if that is unknown. Its axes are those of a batch."""
        leaves = self._rows(x).table(self._leaves, np.zeros((*x.shape[:-2], len(self._parameters))))
        sizes = root_mean_square(leaves)
        if centred:
            spreads = spread(leaves)
            sizes = np.where(spreads > 1e-12 * sizes, spreads, sizes)
        logarithms = np.log(sizes.T)
        return self._solved(np.where(np.isfinite(logarithms), logarithms, 0.0), y)

    def magnitudes_by_row(self, x: Array, y: Array) -> Array:
        """(members, rows, n), as each row alone suggests them. They are NaN where a leaf is 0 or infinite."""
        leaves = self._rows(x).table(self._leaves, np.zeros((len(x), len(self._parameters))))
        logarithms = np.log(np.abs(leaves.T))
        return self._solved(np.where(np.isfinite(logarithms), logarithms, np.nan), y).swapaxes(0, 1)

    def _solved(self, logarithms: Array, y: Array) -> Array:
        right = -logarithms @ self._known.T
        with_y = right @ self._inverse.T + np.log(y)[..., None] * self._inverse[:, -1]
        return np.exp(np.where(y[..., None] > 0, with_y, right[..., :-1] @ self._inverse_without_y.T))

    def centre(self, theta: Array, rows: Array, chosen: Array) -> None:
        """Moves each chosen offset in theta (count, n) to where its sum vanishes on its own row of inputs."""
        moved = np.array(list(self._offsets), int)
        if len(moved):
            values = self._rows(rows[:, moved]).table(self._centres, theta).diagonal(axis1=0, axis2=2)
            theta[:, moved] = np.where(chosen[:, moved] & np.isfinite(values), values, theta[:, moved])

    def _rows(self, x: Array) -> FormulaRows:
        return FormulaRows(self._derivation, FLOAT64, x)


dimensions = lru_cache(maxsize=128)(Dimensions)
