"""Where a statement is defined: the conditions on its calls, powers, derivatives and sums.

A sum that is not written out needs its summand at every index in its range. If it is empty it still needs it
at the first, so that whatever is taken out in front of a sum is defined.
"""

import functools
from collections.abc import Iterable
from dataclasses import dataclass

from symcurv.algebra.domains import requirement
from symcurv.algebra.terms import (
    ONE,
    TRUE,
    Op,
    Term,
    add,
    both,
    either,
    new_index,
    signed,
    subterms,
    subtract,
    summand_at,
    written_out,
)
from symcurv.algebra.unknowns import ANY_SIGN
from symcurv.expressions.domains import NONNEGATIVE, ZERO


@dataclass(frozen=True)
class Need:
    """A statement that must hold, for all values of the indices that `ranges` allow."""

    statement: Term
    ranges: tuple[Term, ...] = ()


def opened(node: Term) -> tuple[Term, ...]:
    """The parts of a term that are evaluated. Those of a sum are its terms, if it can be written out."""
    if node.op is not Op.SUM:
        return node.args
    return node.args[1:] if (terms := written_out(node)) is None else (terms,)


@functools.lru_cache(maxsize=256)
def domain(root: Term) -> tuple[Need, ...]:
    """All that the term needs in order to be defined. Each need is defined where those before it hold."""
    needs: list[Need] = []
    for node in subterms(root, parts=lambda node: () if node.total else opened(node)):
        if node.op is Op.SUM and written_out(node) is None:
            needs += _of_summand(node)
        else:
            own = node.args[1:] if node.op is Op.GUARD else [requirement(node)]
            needs += [Need(s) for s in own if s is not TRUE and s.head != ANY_SIGN]
    return tuple(dict.fromkeys(needs))


def _of_summand(total: Term) -> list[Need]:
    index, first, stop = new_index(), total.args[1], add(total.args[2], ONE)

    def between(start: Term, end: Term) -> Term:
        gaps = subtract(index, start), subtract(end, add(index, ONE))
        return both(*(signed(gap, NONNEGATIVE) for gap in gaps))

    empty = both(signed(subtract(index, first), ZERO), signed(subtract(stop, first), ZERO))
    within = either(between(first, stop), between(stop, first), empty)
    return [
        Need(need.statement, (within, *need.ranges))
        if any(index in part.free for part in (need.statement, *need.ranges))
        else need
        for need in domain(summand_at(total, index))
    ]


def with_domains(statements: Iterable[Term]) -> list[Term]:
    """The statements, each after those of its needs that hold no index."""
    parts = (
        part
        for statement in statements
        for part in (*(need.statement for need in domain(statement) if not need.ranges), statement)
    )
    return list(dict.fromkeys(parts))


def implies_its_domain(hypothesis: Term) -> bool:
    """Whether the hypothesis can be true only where `domain` holds, as 1/a > 0 can.

    "a = 0 or 1/a > 0" is meant to allow a = 0, x^y has values at some x < 0, x|x| has a derivative at 0, and
    a sum may be empty.
    """
    return not any(
        node.op in (Op.NOT, Op.ALL, Op.ANY, Op.SUM)
        or (node.op is Op.GUARD and not node.total)
        or (node.op is Op.POWER and node.args[1].op is not Op.NUMBER)
        for node in subterms(hypothesis)
    )
