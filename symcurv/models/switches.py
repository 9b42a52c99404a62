"""Where a landscape's kinks are, in float64.

Each maximum(a, b) in a model, an activation or a loss has a *switch*, a - b, on each row. E has a kink where
a switch that some parameter moves is 0.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from sympy import Expr

from symcurv.arithmetic import FLOAT64, Array
from symcurv.expressions import Formula
from symcurv.expressions.kinks import kinks_in, switch_of
from symcurv.models.derivation import Derivation, Staged, derive
from symcurv.models.grouped_rows import OwnParameters
from symcurv.models.groups import GroupedModel
from symcurv.models.landscape import Landscape
from symcurv.models.losses import Loss, scaled
from symcurv.models.model import Model
from symcurv.models.networks import Network, TiedNetwork
from symcurv.models.problems import Objective, Problem, System

BLOCK_ROWS = 1024
PROBES = 4  # random moves, whose largest effect on a switch is seldom below a tenth of the typical one
NUDGE = 1e-6  # their length, in scales
Switches = Iterator[tuple[Expr, Array]]  # a maximum, and its switch: (points, nodes or outputs, rows)


@lru_cache(maxsize=512)
def _kinks(formula: Formula) -> list[Expr]:
    return kinks_in(formula.tree)


def formulas_of(model: Model) -> tuple[Formula, ...]:
    if isinstance(model, TiedNetwork):
        return (*formulas_of(model.network), *model.values.values())
    if isinstance(model, Network):
        return (model.final.formula, model.hidden.formula)[: len(model.layers)]
    if isinstance(model, GroupedModel):
        return model.template.formulas
    return model.formulas if type(model) in (Model, System) else ()


def has_kinks(landscape: Landscape) -> bool:
    """Whether a maximum in it holds a parameter. Most landscapes have none, and this is all that they pay."""
    if not isinstance(landscape, Problem):
        return isinstance(landscape, Objective) and bool(_kinks(landscape.formula))
    kinks = (kink for formula in formulas_of(landscape.model) for kink in _kinks(formula))
    inputs = () if landscape.is_network else landscape.model.inputs
    return has_kinked_loss(landscape) or any(
        symbol.name not in inputs for kink in kinks for symbol in kink.free_symbols
    )


def has_kinked_loss(problem: Problem) -> bool:
    return type(problem.loss_function) is Loss and bool(_kinks(problem.loss_function.formula))


@lru_cache(maxsize=128)
def _switch_program(
    formulas: tuple[Formula, ...], parameters: tuple[str, ...], inputs: tuple[str, ...]
) -> tuple[Derivation, Staged, list[tuple[int, Expr]]]:
    """And each switch's formula and maximum."""
    sources = [(i, kink) for i, formula in enumerate(formulas) for kink in _kinks(formula)]
    derivation = derive(tuple(Formula(switch_of(kink), (), ()) for _, kink in sources), parameters, inputs)
    return derivation, derivation.staged(0), sources


def _of_formulas(
    formulas: tuple[Formula, ...], names: tuple[str, ...], inputs: tuple[str, ...], theta: Array, x: Array
) -> Iterator[tuple[int, Expr, Array]]:
    """At θ of shape (points, ..., parameters, rows or 1)."""
    derivation, staged, sources = _switch_program(formulas, names, inputs)
    table = OwnParameters(derivation, FLOAT64, x).table(staged, theta) if sources else ()
    return ((i, kink, u.reshape(len(u), -1, len(x))) for (i, kink), u in zip(sources, table, strict=True))


def _of_model(model: Model, theta: Array, x: Array) -> Switches:
    found, own = [], theta[..., None]
    if isinstance(model, TiedNetwork):
        found = [*_of_formulas(tuple(model.values.values()), model.parameters, model.inputs, own, x)]
        yield from _of_model(model.network, model.change(FLOAT64).values(theta), x)
    elif isinstance(model, Network):
        below = model.linear_part(FLOAT64, x).expand(theta, 0).inputs
        for layer, a in zip(model.layers, below, strict=True):
            function = model.final if layer is model.layers[-1] else model.hidden
            found += _of_formulas(
                (function.formula,), ("u",), (), (layer.weights(theta) @ a)[..., None, :], x[:, :0]
            )
    elif isinstance(model, GroupedModel):
        own, template = model.bind(FLOAT64, x).own(theta), model.template
        found = [
            *_of_formulas(template.formulas, template.parameters, template.inputs, own, model.split(x)[0])
        ]
    elif isinstance(model, System):  # each formula is a row
        for row, kink, u in _of_formulas(model.formulas, model.parameters, (), own, x[:1]):
            yield kink, np.where(np.arange(len(x)) == row, u, np.nan)
    else:
        found = [*_of_formulas(formulas_of(model), model.parameters, model.inputs, own, x)]
    yield from ((kink, u) for _, kink, u in found)


def _of_loss(problem: Problem, theta: Array, rows: slice) -> Switches:
    x, y = problem.x.floats[rows], problem.y.floats[rows].ravel()
    weight = None if problem.sigma is None else 1 / problem.sigma.floats[rows].ravel()
    f, y = scaled(problem.model.bind(FLOAT64, x).values(theta), weight), scaled(y, weight)
    for _, kink, u in _of_formulas((problem.loss_function.formula,), ("f",), ("y",), f[:, None], y[:, None]):
        yield kink, u.reshape(len(theta), len(x), -1).mT


def switches(landscape: Landscape, theta: Array) -> Iterator[tuple[slice, Expr, Array]]:
    """At the points θ (points, n), for each block of rows. An objective has one row."""
    if isinstance(landscape, Objective):
        own, x = theta[..., None], np.zeros((1, 0))
        for _, kink, u in _of_formulas((landscape.formula,), landscape.parameters, (), own, x):
            yield slice(0, 1), kink, u
        return
    assert isinstance(landscape, Problem)
    size = landscape.rows if isinstance(landscape.model, System) else BLOCK_ROWS
    for rows in (slice(start, start + size) for start in range(0, landscape.rows, size)):
        yield from ((rows, *each) for each in _of_model(landscape.model, theta, landscape.x.floats[rows]))
        if has_kinked_loss(landscape):
            yield from ((rows, *each) for each in _of_loss(landscape, theta, rows))


def _probed(landscape: Landscape, theta: Array, scale: Array) -> Iterator[tuple[slice, Expr, Array, Array]]:
    """With each switch, about how much it changes as the parameters move by their scales."""
    moves = np.random.default_rng(0).normal(size=(PROBES, len(theta))) * scale
    for rows, kink, u in switches(
        landscape, np.vstack([theta, theta + NUDGE * moves, theta - NUDGE * moves])
    ):
        yield rows, kink, u[0], np.fmax.reduce(abs(u[1:] - u[0])) / NUDGE


def distances(landscape: Landscape, theta: Array, scale: Array) -> Array:
    """For each row, about how far its nearest kink is from θ, in scales."""
    found = np.full(getattr(landscape, "rows", 1), np.inf)
    with FLOAT64.working():
        for rows, _, u, change in _probed(landscape, theta, scale):
            found[rows] = np.fmin(found[rows], np.fmin.reduce(abs(u) / change))
    return found


def crossings(landscape: Landscape, theta: Array, axis: int, scale: float) -> Array:
    """The changes in one parameter that would bring each switch to 0, if it were linear."""
    points, step = np.array([theta, theta]), NUDGE * scale
    points[1, axis] += step
    with FLOAT64.working():
        found = [step * np.ravel(u[0] / (u[0] - u[1])) for *_, u in switches(landscape, points)]
    offsets = np.concatenate(found)
    return np.asarray(offsets[np.isfinite(offsets)])


def sizes(landscape: Landscape, theta: Array, scale: Array) -> dict[Expr, float]:
    """For each maximum that a parameter moves: its switch's range over the rows, or less if it moves less."""
    found: dict[Expr, float] = {}
    for _, kink, u, change in _probed(landscape, theta, scale):
        if (moves := change > 0).any():
            size = min(np.median(change[moves]), np.ptp(u[moves]) or np.inf)
            found[kink] = max(found.get(kink, 0.0), float(size))
    return {kink: size for kink, size in found.items() if size < np.inf}
