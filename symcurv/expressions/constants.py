"""The constant parts of a formula. Each is proved to be defined, or is refused.

SymPy would cancel z/z for z = sin(1)^2 + cos(1)^2 - 1. It also takes a constant's sign from floating point,
so that sinh(log(1 + 1e-200)) is 0 to it. So an operation's domain is proved in balls before SymPy sees it,
and SymPy's view of the operands and its result are checked in balls.
"""

from functools import lru_cache

from flint import arb
from sympy import Expr, Mul

from symcurv import limits
from symcurv.errors import InputError, quoted
from symcurv.expressions.domains import (
    NEGATIVE,
    POSITIVE,
    WHOLE_POWER,
    ZERO,
    Domain,
)
from symcurv.expressions.enclosures import enclosure, has_proved_sign, may_have_sign
from symcurv.expressions.functions import LARGEST_BITS, plain
from symcurv.expressions.table import OPERATIONS
from symcurv.expressions.trees import call
from symcurv.precision import WorkingPrecision

CONSTANT_NESTING = 12  # SymPy's evalf takes time exponential in the depth of a constant
LARGEST_EXPONENT = 10**100  # mpmath's time for exp(u) grows with the digits of u
TOO_LARGE = f"a number in the formula is past the limit of {limits.NUMBER_DIGITS:,} digits"


def require_divisor(divisor: Expr) -> None:
    """Its constant factors must be non-zero by proof."""
    for factor in Mul.make_args(divisor):
        if factor.is_number:
            _require_inside(OPERATIONS["divisor"].domain, factor)


def folded(name: str, *operands: Expr) -> Expr:
    """A function of constants, in the form that SymPy gives it."""
    function, is_whole = OPERATIONS[name], name == "power" and operands[1].is_Integer
    if is_whole and (operands[0].is_Rational or operands[1] == 0):
        _require_inside(WHOLE_POWER, *operands)
        return function.exact(*operands)
    with WorkingPrecision():
        _require_inside(WHOLE_POWER if is_whole else function.domain, *operands)
        if function.exponential and not abs(enclosure(operands[0])) <= LARGEST_EXPONENT:
            raise InputError(TOO_LARGE)
        ball, largest = enclosure(call(name, *operands)), arb(2) ** LARGEST_BITS
        if not abs(ball) < largest or 0 < abs(ball) < 1 / largest:
            raise InputError(TOO_LARGE)
        for operand in operands:
            require_sound_signs(operand)
            require_sound_signs(plain(operand))
        value = function.in_sympy(*operands)
        if _depth(value) > CONSTANT_NESTING:
            raise InputError(
                f"a constant in the formula is nested past the limit of {CONSTANT_NESTING} levels"
            )
        if not _agrees(value, ball):
            raise _misjudged(operands[0])
    return value


def _agrees(value: Expr, ball: arb) -> bool:
    try:
        return bool(enclosure(value).is_finite() and enclosure(value).overlaps(ball))
    except InputError:  # SymPy has brought in |z| or an imaginary unit
        return False


@lru_cache(maxsize=4096)
def require_sound_signs(expression: Expr) -> None:
    """SymPy rewrites a function by the signs in its operand, so it must have no constant's sign wrong."""
    for part in expression.args:
        require_sound_signs(part)
    if expression.args and expression.is_number and _has_wrong_sign(expression):
        raise _misjudged(expression)


def _has_wrong_sign(constant: Expr) -> bool:
    try:
        if constant.is_zero:
            return not has_proved_sign(constant, ZERO)
        denied = {POSITIVE: constant.is_positive is False, NEGATIVE: constant.is_negative is False}
        return any(is_denied and has_proved_sign(constant, signs) for signs, is_denied in denied.items())
    except InputError:  # it has no balls, as gamma(1/3) has none, and so no proof can rest on it
        return False


def _misjudged(constant: Expr) -> InputError:
    return InputError(
        f"the constant {quoted(constant)} is too near to zero for SymPy to tell its sign; simplify it"
    )


def _require_inside(domain: Domain, *operands: Expr) -> None:
    def apply(name: str, u: Expr) -> Expr:
        return OPERATIONS[name].exact(u)

    if domain.holds(operands, call, has_proved_sign):
        return
    if domain.holds(operands, apply, may_have_sign):
        raise InputError(
            f"the constant {quoted(operands[0])} cannot be told from zero or from a pole, so the formula may "
            "be undefined"
        )
    raise InputError("the formula divides by zero, or holds a constant that is not a finite real number")


def _depth(node: Expr) -> int:
    return 1 + max(map(_depth, node.args)) if node.args else 0
