"""The table's domains of functions and powers, as statements about their operands."""

from symcurv.algebra.terms import FALSE, TRUE, Op, Term, both, call, either, signed
from symcurv.expressions.domains import REAL_POWER, WHOLE_POWER, Condition, Signs
from symcurv.expressions.table import FUNCTIONS


def requirement(node: Term) -> Term:
    """What a call or a power needs of its operands, besides their being defined."""
    if node.op is Op.CALL:
        domain = FUNCTIONS[node.head].domain
    elif node.op is Op.POWER:
        domain = WHOLE_POWER if node.args[1].integer else REAL_POWER
    else:
        return TRUE
    written = [[_statement(node, condition) for condition in case] for case in domain.cases]
    settled = [list(map(_settled, case)) for case in written]
    cases = [both(*(part for part in case if part is not TRUE)) for case in settled if FALSE not in case]
    if TRUE in cases:
        return TRUE
    if {case.op for case in cases} == {Op.SIGNED} and len({case.args for case in cases}) == 1:
        return signed(cases[0].args[0], Signs().union(*(case.head for case in cases)))
    return either(*cases) if cases else both(*written[0])  # which is false, and says why


def _statement(node: Term, condition: Condition) -> Term:
    u = node.args[condition.place]
    return signed(call(condition.through, u) if condition.through else u, condition.signs)


def _settled(condition: Term) -> Term:
    if (value := condition.args[0].rational) is None:
        return condition
    return TRUE if (value > 0) - (value < 0) in condition.head else FALSE
