"""The affine vector fields among whose combinations a symmetry is looked for.

All n(n + 1) of them are too many for a large model. There the translations and the rescalings are joined only
by the mixings that its structure suggests.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, permutations, product

import sympy

from symcurv.expressions.trees import symbol_finder
from symcurv.models import Landscape, Network, Objective, Problem

Terms = tuple[tuple[int, int], ...]  # Σ θ_j ∂/∂θ_i over these (i, j), where θ_n stands for 1
ALL_UP_TO = 24  # parameters
MOST_MIXINGS = 1500  # the search factors a square matrix with a column for each field


def field_basis(problem: Landscape) -> list[Terms]:
    """The simplest come first."""
    size = len(problem.parameters)
    plain: list[Terms] = [*(((i, size),) for i in range(size)), *(((i, i),) for i in range(size))]
    if isinstance(problem, Problem) and isinstance(problem.model, Network):
        mixings = list(_between_nodes(problem.model))
    else:
        sets = [list(range(size))] if size <= ALL_UP_TO else _companions(problem)
        mixings = [(pair,) for members in sets for pair in permutations(members, 2)]
    return plain + mixings if len(mixings) <= MOST_MIXINGS else plain


def _between_nodes(network: Network) -> Iterator[Terms]:
    """In a linear layer one node can take up another, or a constant, and the layer above can undo that.

    So can ReLU nodes that are on for the same rows.
    """
    if not (network.hidden.is_linear or network.hidden.has_kinks):
        return
    for (into, above), bias in zip(pairwise(network.positions), network.biases[1:], strict=True):
        for a, b in permutations(into.tolist(), 2):
            yield tuple(zip(a, b, strict=True))
        for a, b in product(columns := above.T.tolist(), columns[bias:]):
            if a != b:
                yield tuple(zip(a, b, strict=True))
        if len(above) == 1 and not network.hidden.is_linear:  # parallel nodes can also trade one input
            for a, b in permutations(range(len(into)), 2):
                yield from (((i, columns[bias + b][0]),) for i in into[a].tolist())


def _companions(problem: Landscape) -> list[list[int]]:
    """Sets of parameters that occur in just the same residuals or terms, as a row of a factor does."""
    if isinstance(problem, Objective):
        parts = sympy.Add.make_args(problem.formula.tree)
    elif isinstance(problem, Problem) and not problem.groups:
        parts = [formula.tree for formula in problem.model.formulas]
    else:
        return []
    symbols, sets = symbol_finder(), defaultdict(list)
    shared = [symbols(part) for part in parts if len(symbols(part)) > 1]  # a penalty's terms tell nothing
    for i, symbol in enumerate(map(sympy.Symbol, problem.parameters)):
        sets[tuple(symbol in names for names in shared)].append(i)
    return list(sets.values())
