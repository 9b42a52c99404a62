"""A landscape with its kinks rounded off, for a descent to follow."""

from collections.abc import Callable, Mapping
from copy import copy
from functools import cache

from sympy import Expr

from symcurv.expressions import Formula
from symcurv.expressions.kinks import kinked, switch_of
from symcurv.expressions.trees import children, with_children
from symcurv.models.activations import Activation
from symcurv.models.groups import GroupedModel
from symcurv.models.landscape import Landscape
from symcurv.models.losses import Loss
from symcurv.models.model import Model
from symcurv.models.networks import Network, TiedNetwork
from symcurv.models.problems import Objective, Problem
from symcurv.models.switches import formulas_of, has_kinked_loss


def rounded(landscape: Landscape, widths: Mapping[Expr, Expr]) -> Landscape:
    """With a parabola in place of each of these maxima, where its switch is within its width of 0.

    Further out nothing changes. Any tail there would give an idle term a shape for a huge amplitude to fit.
    """

    @cache
    def rewrite(node: Expr) -> Expr:
        new = with_children(node, [*map(rewrite, children(node))])
        if node not in widths:
            return new
        u, width = switch_of(new), widths[node]
        if new.operands[1] != 0:
            return new + kinked("relu", [width - kinked("abs", [u])]) ** 2 / (4 * width)
        ramp = kinked("relu", [u + width])  # the same in one ramp, whose powers `stability` knows
        bend = kinked("min", [ramp, 2 * width])
        return bend * (2 * ramp - bend) / (4 * width)

    def change(formula: Formula) -> Formula:
        return Formula(rewrite(formula.tree), formula.guards, formula.names)

    other = copy(landscape)  # which drops the evaluators
    if isinstance(other, Objective):
        other.formula = change(other.formula)
    elif isinstance(other, Problem):
        other.model = _changed(other.model, change)
        if has_kinked_loss(other):
            other.loss_function = Loss(change(other.loss_function.formula), other.loss_function.name)
    return other


def _changed(model: Model, change: Callable[[Formula], Formula]) -> Model:
    other = copy(model)
    vars(other).pop("_formulas", None)
    if isinstance(other, TiedNetwork):
        values = {name: change(formula) for name, formula in other.values.items()}
        return TiedNetwork(_changed(other.network, change), values, other.parameters)  # type: ignore[arg-type]
    if isinstance(other, Network):
        other.hidden, other.final = (Activation(change(f.formula)) for f in (other.hidden, other.final))
    elif isinstance(other, GroupedModel):
        other.template = _changed(other.template, change)
    elif formulas := formulas_of(model):
        other._formulas = tuple(map(change, formulas))
    else:
        return model
    return other
