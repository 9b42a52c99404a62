"""The quantities of the data at whose zeros a formula is undefined, whatever its parameters are.

A quantity is an input, an input less 1, or a sum in the formula that holds only inputs. It falls to 0 by way
of one of its terms: an input if there is one, or else a term such as x² that is taken for a variable of its
own. That is safe, since a limit is uniform in whatever else the formula holds.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import sympy
from sympy import Expr

from symcurv.expressions.asymptotics.cases import Limit
from symcurv.expressions.asymptotics.expansions import VANISHING, limit
from symcurv.expressions.building import restrictions
from symcurv.expressions.stability import specialiser
from symcurv.expressions.trees import children, is_call, nodes, symbol_finder


@dataclass(frozen=True)
class SingularData:
    quantity: Expr
    mover: Expr  # the part of it that moves
    path: Expr  # what the mover is where the quantity equals VANISHING

    @property
    def zero(self) -> Mapping[Expr, Expr]:
        return {self.mover: self.path.xreplace({VANISHING: sympy.S.Zero})}

    @lru_cache(maxsize=1024)  # noqa: B019
    def limit(self, tree: Expr, side: int) -> Limit | None:
        """As the quantity nears 0 with this sign."""
        return limit(tree, {self.mover: self.path.xreplace({VANISHING: side * VANISHING})})


def singularities(trees: Sequence[Expr], inputs: Sequence[sympy.Symbol]) -> list[SingularData]:
    symbols, data = symbol_finder(), frozenset(inputs)
    fragile = [
        node for node in nodes(*trees) if not node.is_Mul and symbols(node) & data and any(restrictions(node))
    ]
    used = [x for x in inputs if any(x in symbols(node) for node in fragile)]
    sums = (node for node in nodes(*trees) if node.is_Add and symbols(node) and symbols(node).issubset(used))
    written = [total for total in sums if not any(is_call(part, "is_zero") for part in nodes(total))]
    candidates = [_vanishing(quantity) for quantity in (*used, *written, *(x - 1 for x in used))]
    found: dict[tuple[tuple[Expr, Expr], ...], SingularData] = {}
    for candidate in sorted(candidates, key=lambda each: not each.mover.is_Symbol):
        at_zero = specialiser(candidate.zero)
        if any(_fails(node, [*map(at_zero, children(node))]) for node in fragile):
            found.setdefault(tuple(candidate.zero.items()), candidate)
    return [*found.values()]


def _vanishing(total: Expr) -> SingularData:
    """It is scaled to a slope of ±1, so that x/10 + 4 is tested as x + 40, which does not round."""
    terms = [term.as_coeff_Mul() for term in sympy.Add.make_args(total) if not term.is_number]
    alone = [(slope, part) for slope, part in terms if not (total - slope * part).has(part)]
    slope, mover = min(alone, key=lambda term: not term[1].is_Symbol, default=(sympy.S.One, total))
    quantity, side = total / abs(slope), sympy.sign(slope)
    return SingularData(quantity, mover, side * (VANISHING - (quantity - side * mover)))


def _fails(node: Expr, operands: list[Expr]) -> bool:
    """Whether it is certain that the node, with these operands, has no value or no derivative."""
    if node.is_Pow:
        return bool(operands[0] == 0)
    if is_call(node, "besselj"):
        return bool(operands[1] == 0 and operands[0].is_number and not operands[0].is_Integer)
    if is_call(node, "zero_power"):
        return bool(operands[0] == 0 and operands[1].is_Rational and operands[1] <= 0)
    return node.name in ("log", "gamma", "lgamma") and operands[0] == 0
