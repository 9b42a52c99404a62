"""What the prover asks of the evaluator: to confirm a point, to find one, and to object to a proof."""

import itertools
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeAlias

import sympy
from sympy.logic.boolalg import Boolean

from symcurv.precision import WorkingPrecision
from symcurv.prover.witness.evaluation import Evaluation
from symcurv.prover.witness.reals import Reals, Undecided, Undefined
from symcurv.prover.witness.truth import truth
from symcurv.prover.witness.valuation import Inadmissible

Point: TypeAlias = Mapping[sympy.Expr, sympy.Expr]

# Bits, whether numbers keep their formulas, and the operations allowed.
_EFFORTS = ((128, False, 20_000), (512, True, 50_000), (2**15, True, 500_000))
_DRAWS = 12  # points drawn, in search of those that meet the hypotheses
_OPINIONS = 3  # points at which a proved statement is tried


class Truth(Enum):
    TRUE = auto()
    FALSE = auto()
    UNDEFINED = auto()
    EXCLUDED = auto()  # the point breaks a hypothesis or a declaration
    UNDECIDED = auto()


@dataclass(frozen=True)
class Witness:
    """A point that meets the hypotheses, and what the statement is there."""

    point: dict[sympy.Expr, sympy.Expr]
    truth: Truth
    used_balls: bool


def confirm(
    statement: Boolean, given: Sequence[Boolean], point: Point, wanted: Truth, thorough: bool = True
) -> Witness | None:
    """The point as a witness, if the hypotheses hold there and the statement is as wanted.

    The point must give every value that is needed, except to show that the statement is undefined.
    """
    for effort in _EFFORTS if thorough else _EFFORTS[:2]:
        chooser = random.Random(0) if wanted is Truth.UNDEFINED else None
        if (found := _examine(statement, given, point, effort, chooser)).truth is not Truth.UNDECIDED:
            return Witness(dict(point), wanted, found.used_balls) if found.truth is wanted else None
    return None


def solution(given: Sequence[Boolean]) -> Witness | None:
    """A point of simple values that meets the hypotheses. Only the symbols' values are kept."""
    return next((found for found in _samples(sympy.true, given, {}) if found.truth is Truth.TRUE), None)


def objection(statement: Boolean, given: Sequence[Boolean], near: Point) -> Witness | None:
    """A point that meets the hypotheses, where the statement is false or undefined. `near` meets them."""
    allowed = (found for found in _samples(statement, given, near) if found.truth is not Truth.EXCLUDED)
    tried = itertools.islice(allowed, _OPINIONS)
    return next((found for found in tried if found.truth in (Truth.FALSE, Truth.UNDEFINED)), None)


def _samples(statement: Boolean, given: Sequence[Boolean], near: Point) -> Iterator[Witness]:
    """The first keeps all the values of `near`, and later ones about half. Every run draws the same."""
    for draw in range(_DRAWS):
        chooser = random.Random(draw)
        kept = {key: value for key, value in near.items() if not draw or chooser.random() < 0.5}
        yield _examine(statement, given, kept, _EFFORTS[0], chooser)


def _examine(
    statement: Boolean,
    given: Sequence[Boolean],
    point: Point,
    effort: tuple[int, bool, int],
    chooser: random.Random | None,
) -> Witness:
    bits, exactly, operations = effort
    at = Evaluation(Reals(exactly), operations, chooser)
    with WorkingPrecision(bits):
        try:
            found = _truth(statement, at) if _meets(given, point, at) else Truth.EXCLUDED
        except Undecided:
            found = Truth.UNDECIDED
    return Witness(at.symbols, found, at.reals.used_balls)


def _meets(given: Sequence[Boolean], point: Point, at: Evaluation) -> bool:
    try:
        for key in sorted(point, key=_size):  # x before f(x), and that before g(f(x))
            at.give(key, point[key])
    except (Inadmissible, Undefined):
        return False
    truths = set()
    for hypothesis in given:
        truths.add(_truth(hypothesis, at))
        if truths & {Truth.FALSE, Truth.UNDEFINED}:
            return False
    if Truth.UNDECIDED in truths:
        raise Undecided
    return True


def _size(key: sympy.Basic) -> int:
    return 1 + sum(map(_size, key.args))


def _truth(statement: Boolean, at: Evaluation) -> Truth:
    try:
        return {True: Truth.TRUE, False: Truth.FALSE, None: Truth.UNDECIDED}[truth(statement, at)]
    except Undefined:
        return Truth.UNDEFINED
