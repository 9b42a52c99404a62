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
    met = ([_statement(node, condition) for condition in case] for case in domain.cases)
    cases = [both(*(part for part in case if part is not TRUE)) for case in met if FALSE not in case]
    if TRUE in cases:
        return TRUE
    if {case.op for case in cases} == {Op.SIGNED} and len({case.args for case in cases}) == 1:
        return signed(cases[0].args[0], Signs().union(*(case.head for case in cases)))
    return either(*cases)


def _statement(node: Term, condition: Condition) -> Term:
    u = node.args[condition.place]
    u = call(condition.through, u) if condition.through else u
    if u.op is Op.NUMBER:
        return TRUE if (u.head > 0) - (u.head < 0) in condition.signs else FALSE
    return signed(u, condition.signs)
