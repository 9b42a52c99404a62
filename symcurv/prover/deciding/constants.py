"""Terms with no unknowns: rigorous enclosures by Arb, and the statements that those settle."""

import math
from functools import cache
from typing import Any

from flint import arb, arb_mat, fmpq, fmpz_poly

from symcurv.algebra.ratios import Ratio
from symcurv.algebra.terms import Op, Term, subterms, written_out
from symcurv.algebra.translation import Translator
from symcurv.algebra.unknowns import ANY_SIGN
from symcurv.expressions.domains import Signs
from symcurv.expressions.enclosures import NAN, ON_BALLS, PRECISIONS
from symcurv.expressions.powers import integer_power
from symcurv.precision import WorkingPrecision
from symcurv.prover.deciding.formulas import Formula, Lowering
from symcurv.spectra import inertia

BITS = 256
_BOUND_BITS = 40  # of the bounds that z3 gets: longer numbers slow it down


def is_constant(value: Term) -> bool:
    return not value.free and all(node.op is not Op.APPLY for node in subterms(value))


def enclosure(constant: Term, bits: int = BITS) -> arb:
    """A ball around the constant. It is not finite if Arb cannot evaluate it, or show it to be defined."""

    @cache
    def ball(node: Term) -> arb:
        if node.op is Op.SUM:
            return NAN if (terms := written_out(node)) is None else ball(terms)
        if node.op is Op.GUARD:
            return ball(node.args[0]) if all(map(holds, node.args[1:])) else NAN
        operands = [ball(argument) for argument in node.args]
        return _value(node, operands) if all(map(arb.is_finite, operands)) else NAN

    def holds(need: Term) -> bool:
        if need.op is not Op.SIGNED:
            return (all if need.op is Op.ALL else any)(map(holds, need.args))
        return bool(ball(need.args[0]).is_finite() and _signs(ball(need.args[0])) <= need.head)

    with WorkingPrecision(bits):
        return ball(constant)


def _value(node: Term, operands: list[arb]) -> arb:
    match node.op:
        case Op.NUMBER:
            return arb(node.head)
        case Op.PI:
            return arb.pi()
        case Op.ALGEBRAIC:  # Arb lists the real roots first, in ascending order
            return fmpz_poly(list(node.head[0])).complex_roots()[node.head[1]][0].real
        case Op.ADD:
            return sum(operands, arb(0))
        case Op.MULTIPLY:
            return math.prod(operands)
        case Op.CALL:
            return ON_BALLS[node.head](*operands)
        case Op.ABS:
            return abs(operands[0])
        case Op.SIGN:
            return operands[0].sgn()
        case Op.POWER if node.args[1].op is Op.NUMBER and node.args[1].integer:
            count = int(node.args[1].head)
            return (
                integer_power(operands[0] if count > 0 else 1 / operands[0], abs(count)) if count else arb(1)
            )
        case Op.POWER:
            return ON_BALLS["power"](*operands)
    return NAN


def _signs(ball: arb) -> Signs:
    return Signs({1}) if ball > 0 else Signs({-1}) if ball < 0 else Signs({0}) if ball.is_zero() else ANY_SIGN


def bounds(constant: Term) -> tuple[Any, Any] | None:
    """Short rationals on either side of the constant, unless it is undefined or of extreme size."""
    ball = enclosure(constant)
    with WorkingPrecision(_BOUND_BITS):
        if not abs(ball) < arb(2) ** 1000:
            return None
        wide = ball + arb(0, arb(2) ** -1000)  # which keeps the bounds on a tiny number short
        low, high = (end.man_exp() for end in (wide.lower(), wide.upper()))
    return low[0] * fmpq(2) ** int(low[1]), high[0] * fmpq(2) ** int(high[1])


class ConstantLowering(Lowering):
    """Settles each comparison of constants: by Arb if the two sides differ, exactly if they are equal."""

    def __init__(self, ratio: Translator) -> None:
        super().__init__(ratio)
        self.used_balls = False

    def possible_signs(self, ratio: Ratio) -> Signs:
        if len(signs := super().possible_signs(ratio)) == 1:
            return signs
        self.used_balls, constant = True, self.ring.term(ratio)
        found = (_signs(enclosure(constant, bits)) for bits in PRECISIONS)
        return next((each for each in found if len(each) == 1), signs)

    def has_sign(self, value: Term, signs: Signs) -> Formula:
        if value.op is not Op.NUMBER and (found := _signs(enclosure(value))) in ({1}, {-1}):
            self.used_balls = True
            return found <= signs
        return super().has_sign(value, signs)

    def definiteness(self, statement: Term) -> Formula:
        if any(entry.op is not Op.NUMBER for entry in statement.args):
            with WorkingPrecision(BITS):
                matrix = arb_mat(statement.head, statement.head, list(map(enclosure, statement.args)))
                positive, negative, undetermined = inertia(matrix)
            mixed = statement.op is Op.INDEFINITE
            if not undetermined or (negative and (positive or not mixed)):
                self.used_balls = True
                return bool(positive and negative) if mixed else not negative
        return super().definiteness(statement)
