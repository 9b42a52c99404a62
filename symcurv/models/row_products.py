"""Products of a network's signals on each row, and their sums over the rows. Arrays are (..., size, rows)."""

from collections.abc import Iterator
from functools import lru_cache, reduce
from math import prod

import numpy as np

from symcurv.arithmetic import Arithmetic, Array

PAIRS_AT_ONCE = 512  # products a[k] a[h]: enough for BLAS's full speed, and a bound on memory for wide inputs

_upper = lru_cache(maxsize=32)(np.triu_indices)


@lru_cache(maxsize=32)
def packed_places(size: int) -> Array:
    """Where each entry of a symmetric matrix is, once its upper triangle is packed row by row."""
    places, upper = np.empty((size, size), np.intp), _upper(size)
    places[upper] = places.T[upper] = np.arange(len(upper[0]))
    return places


def packed(left: Array, right: Array, chosen: slice = slice(None)) -> Array:
    """left[j] right[k] on each row, for the chosen ones of the pairs j ≤ k."""
    first, second = _upper(left.shape[-2])
    products = left.take(first[chosen], axis=-2)
    products *= right.take(second[chosen], axis=-2)
    return products


def squares(a: Array) -> Iterator[Array]:
    """a[k] a[h] on each row, packed, a part at a time."""
    for start in range(0, len(_upper(a.shape[-2])[0]), PAIRS_AT_ONCE):
        yield packed(a, a, slice(start, start + PAIRS_AT_ONCE))


def _pairs(a: Array, b: Array) -> Array:
    """a[j] b[k] on each row, as (..., j k, rows)."""
    pairs = a[..., :, None, :] * b[..., None, :, :]
    return pairs.reshape((*pairs.shape[:-3], -1, pairs.shape[-1]))


@lru_cache(maxsize=256)
def _halving(sizes: tuple[int, ...]) -> int:
    """The cut that leaves the fewest products on its two sides."""
    return min(range(len(sizes) - 1, 0, -1), key=lambda cut: prod(sizes[:cut]) + prod(sizes[cut:]))


def row_sums(arithmetic: Arithmetic, *factors: Array) -> Array:
    """Σ_d a[j] b[k] c[i] ..., as (..., j, k, i, ...). The flops are the same wherever the factors are cut."""
    cut = _halving(sizes := tuple([factor.shape[-2] for factor in factors]))
    left, middle, rest = reduce(_pairs, factors[:cut]), factors[cut], factors[cut + 1 :]
    if rest and sizes[cut] > (step := 1 + PAIRS_AT_ONCE // prod(sizes[cut + 1 :])):
        parts = (reduce(_pairs, rest, middle[..., k : k + step, :]) for k in range(0, sizes[cut], step))
        sums = np.concatenate([arithmetic.matmul(left, part.mT) for part in parts], axis=-1)
    else:
        sums = arithmetic.matmul(left, reduce(_pairs, rest, middle).mT)
    return sums.reshape(sums.shape[:-2] + sizes)
