"""A slice's coordinates: it is point + T y, where y are the parameters that are neither fixed nor tied."""

from symcurv.arithmetic import Array
from symcurv.certificates.evidence import Slice
from symcurv.certificates.verify.balls import others


def free_coordinates(size: int, cut: Slice) -> list[int]:
    return others(size, (*cut.fixed, *(tie.follower for tie in cut.ties)))


def tied(point: Array, cut: Slice) -> Array:
    """The point with each follower set from its leader."""
    point = point.copy()
    for tie in cut.ties:
        point[tie.follower] = tie.sign * point[tie.leader]
    return point


def fold(array: Array, cut: Slice) -> Array:
    """Tᵀ array: each follower's row joins its leader's, and the fixed rows are dropped."""
    folded = array.copy()
    for tie in cut.ties:
        folded[tie.leader] = folded[tie.leader] + tie.sign * array[tie.follower]
    return folded[free_coordinates(len(array), cut)]


def fold_matrix(matrix: Array, cut: Slice) -> Array:
    return fold(fold(matrix, cut).T, cut)
