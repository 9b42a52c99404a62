"""What a model's form tells a solver: which parameters are linear, and how far the others can move."""

from collections.abc import Collection, Iterator
from functools import lru_cache

import numpy as np
import sympy
from sympy import Expr

from symcurv.arithmetic import FLOAT64, Array
from symcurv.arithmetic.float64 import norm
from symcurv.expressions.trees import Call, nodes
from symcurv.models.derivation import Derivation, Staged, derive
from symcurv.models.formulas import FormulaRows
from symcurv.models.grouped_rows import added_up
from symcurv.models.groups import GroupedModel
from symcurv.models.model import Model
from symcurv.models.networks import Network, TiedNetwork

SAMPLE_ROWS = 2_000  # enough to estimate a typical size
_HAVE_NO_SCALE = ("log", "arsinh", "lambertw", "is_zero", "zero_power", "defined", "maximum")


def sample(rows: Array) -> Array:
    """Evenly spaced entries along the first axis."""
    return rows[:: -(-len(rows) // SAMPLE_ROWS)]


def root_mean_square(rows: Array) -> Array:
    """Along the last axis, without overflow."""
    return norm(rows) / np.sqrt(rows.shape[-1])  # type: ignore[no-any-return]


def spread(rows: Array) -> Array:
    """The same about the mean."""
    return root_mean_square(rows - rows.mean(axis=-1, keepdims=True))


def amplitudes(model: Model) -> list[int]:
    """Parameters in which the model, or a network's net input to its output node, is jointly linear."""
    if isinstance(model, Network):
        return list(range(model.layers[-1].span.stop))
    if isinstance(model, TiedNetwork):
        hidden = {name for w in model.weights[model.network.layers[-1].span.stop :] for name in w.names}
        linear = _jointly_linear(derive(model.weights, model.parameters, ()))
        return [a for a in linear if model.parameters[a] not in hidden]
    if isinstance(model, GroupedModel):
        return [*np.flatnonzero(np.isin(model.stems, amplitudes(model.template))).tolist()]
    return _jointly_linear(model.derivation)


def linear_parameters(model: Model) -> list[int]:
    network = model.network if isinstance(model, TiedNetwork) else model
    return [] if isinstance(network, Network) and not network.final.is_linear else amplitudes(model)


@lru_cache(maxsize=128)
def _jointly_linear(derivation: Derivation) -> list[int]:
    """No second derivative among them. Of a and b in a*b*x, only one can be."""
    coupled = {key[1:] for key in derivation.second}
    chosen: list[int] = []
    for a in range(len(derivation.parameters)):
        if not any((b, a) in coupled for b in [*chosen, a]):
            chosen.append(a)
    return chosen


def owners(model: Model) -> list[int] | None:
    """For each parameter, the linear one that its column of J is proportional to, or -1 if it needs none.

    It is None if some column depends on the linear parameters in another way.
    """
    if isinstance(model, Network) and len(model.layers) == 2:
        (incoming, (outgoing, *more)), found = model.positions, np.full(len(model.parameters), -1)
        found[incoming] = outgoing[-len(incoming) :, None]
        return None if more else [*found.tolist()]
    return None if isinstance(model, Network | TiedNetwork | GroupedModel) else _owners(model.derivation)


@lru_cache(maxsize=128)
def _owners(derivation: Derivation) -> list[int] | None:
    linear = {derivation.parameters[a]: a for a in _jointly_linear(derivation)}
    found: list[set[int]] = [set() for _ in derivation.parameters]
    for (_, a), slope in derivation.first.items():
        factors = [f for f in sympy.Mul.make_args(slope) if not derivation.symbols(f).isdisjoint(linear)]
        if len(factors) > 1 or not all(factor in linear for factor in factors):
            return None
        found[a].add(linear[factors[0]] if factors else -1)
    return None if any(len(each) > 1 for each in found) else [max(each, default=-1) for each in found]


def argument(node: Expr) -> Expr | None:
    """The operand of a call that must be a pure number, and whose changes of order 1 matter."""
    if not isinstance(node, Call) or node.name in _HAVE_NO_SCALE:
        return None
    if node.name == "voigt":
        x, sigma, gamma = node.operands
        return x / (sigma + gamma)
    return node.operands[-1]  # a power's exponent


def offsets(total: Expr, parameters: Collection[Expr]) -> Iterator[tuple[Expr, Expr]]:
    """Each parameter that is a term of the sum, with the value at which the sum vanishes."""
    for term in sympy.Add.make_args(total):
        coefficient, symbol = term.as_coeff_Mul()
        if symbol in parameters:
            yield symbol, (term - total) / coefficient


def reach(source: Model | Derivation, x: Array, theta: Array) -> Array:
    """For each parameter, the change that moves the argument of some exp, sigmoid, sine or the like by 1.

    That is in the root mean square over the rows x. It is inf for a parameter in no such argument.
    """
    if isinstance(source, Network):
        slopes = np.ones(theta.shape)
        slopes[..., source.layers[-1].span] = not source.final.is_linear
        if len(source.layers) > 1 or not source.final.is_linear:
            first = source.first_inputs(FLOAT64, x)
            first = np.where(first > -np.inf, first, 0.0)  # the logarithm of an input of 0
            # A weight acts only where its input is not 0, and a longer move would saturate those rows.
            acted_on = np.maximum(np.count_nonzero(first, axis=-1), 1)
            source.layers[0].weights(slopes)[:] = (norm(first) / np.sqrt(acted_on))[..., None, :]
        return 1 / slopes
    if isinstance(source, TiedNetwork):
        change = source.change(FLOAT64).expand(theta, 1)
        weights = reach(source.network, x, change.values)[..., None, :]
        return np.asarray(1 / (np.abs(change.slopes) / weights).max(axis=-1))
    if isinstance(source, GroupedModel):
        return _reach_in_levels(source, x, theta)
    derivation = source if isinstance(source, Derivation) else source.derivation
    owners, staged = _argument_slopes(derivation)
    slopes = np.zeros(theta.shape[::-1])
    if owners:
        sizes = root_mean_square(FormulaRows(derivation, FLOAT64, x).table(staged, theta))
        for owner, size in zip(owners, sizes, strict=True):
            slopes[owner] = np.fmax(slopes[owner], size)
    return 1 / slopes.T


def _reach_in_levels(model: GroupedModel, x: Array, theta: Array) -> Array:
    """Each parameter's is measured on the rows that it acts on."""
    rows = model.bind(FLOAT64, x)
    (owners, staged), slopes = _argument_slopes(rows.derivation), np.zeros((*theta.shape[:-1], rows.size))
    for owner, slope in zip(owners, rows.template.table(staged, rows.own(theta)), strict=True):
        slopes = np.fmax(slopes, _size_at_each_place(slope, rows.places[owner], rows.size))
    return 1 / slopes[..., : theta.shape[-1]]


def slope_sizes(model: Model, x: Array, theta: Array) -> Array:
    """The root mean square of each parameter's slope, over the rows that it acts on."""
    if not isinstance(model, GroupedModel):
        return root_mean_square(model.bind(FLOAT64, x).expand(theta, 1).slopes)
    rows = model.bind(FLOAT64, x)
    sizes = _size_at_each_place(rows.expand(theta, 1).own_slopes, rows.places, rows.size)
    return sizes[..., : theta.shape[-1]]


def _size_at_each_place(values: Array, places: Array, size: int) -> Array:
    counts = np.bincount(places.ravel(), minlength=size)
    squares: Array = added_up(FLOAT64, values * values, places, size) / counts
    return np.sqrt(squares)


@lru_cache(maxsize=128)
def divisors(derivation: Derivation) -> Array:
    """Which parameters the formula divides by."""
    bases = {node.base for node in nodes(*derivation.trees) if node.is_Pow and node.exp.is_negative}
    return np.array([symbol in bases for symbol in derivation.parameters])


@lru_cache(maxsize=128)
def _argument_slopes(derivation: Derivation) -> tuple[list[int], Staged]:
    arguments: dict[sympy.Expr, None] = {
        u: None for n in nodes(*derivation.trees) if (u := argument(n)) is not None
    }
    pairs = [
        (a, derivation.derivative(u, symbol))
        for u in arguments
        for a, symbol in enumerate(derivation.parameters)
        if symbol in derivation.symbols(u)
    ]
    return [a for a, _ in pairs], derivation.stage([slope for _, slope in pairs], sympy.S.Zero)
