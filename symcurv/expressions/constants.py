"""The constant parts of a formula. Each is proved to be defined, or is refused.

SymPy would cancel z/z for z = sin(1)^2 + cos(1)^2 - 1, and it takes a constant's sign from floating point. So
an operation's domain is proved in balls before SymPy sees it, and what SymPy makes of it is checked in balls.
"""

from flint import arb
from sympy import Expr

from symcurv import limits
from symcurv.errors import InputError, quoted
from symcurv.expressions.domains import NONZERO, WHOLE_POWER, Condition, Domain, where
from symcurv.expressions.enclosures import enclosure, has_proved_sign, may_have_sign
from symcurv.expressions.functions import LARGEST_BITS
from symcurv.expressions.table import OPERATIONS
from symcurv.expressions.trees import call
from symcurv.precision import WorkingPrecision

CONSTANT_NESTING = 12  # SymPy's evalf takes time exponential in the depth of a constant
LARGEST_EXPONENT = 10**100  # mpmath's time for exp(u) grows with the digits of u
TOO_LARGE = f"a number in the formula is past the limit of {limits.NUMBER_DIGITS:,} digits"


def require_divisor(constant: Expr) -> None:
    _require_inside(where(Condition(NONZERO)), constant)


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
        value = function.in_sympy(*operands)
        if _depth(value) > CONSTANT_NESTING:
            raise InputError(
                f"a constant in the formula is nested past the limit of {CONSTANT_NESTING} levels"
            )
        if not _agrees(value, ball):
            raise InputError(
                f"the constant {quoted(operands[0])} is too near to zero for SymPy to take its {name}; "
                "write it in a simpler form"
            )
    return value


def _agrees(value: Expr, ball: arb) -> bool:
    try:
        return bool(enclosure(value).is_finite() and enclosure(value).overlaps(ball))
    except InputError:  # SymPy has brought in |z| or an imaginary unit
        return False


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
