"""The constant parts of a formula. Each is proved to be defined, or is refused.

SymPy would cancel z/z for z = sin(1)^2 + cos(1)^2 - 1. It also takes a constant's sign from floating point,
so that sinh(log(1 + 1e-200)) is 0 to it. So an operation's domain is proved in balls before SymPy sees it,
SymPy is told the signs that balls prove, and its result is checked in balls.
"""

from contextlib import suppress

from flint import arb
from sympy import Expr, Mul
from sympy.core.assumptions import StdFactKB

from symcurv import limits
from symcurv.errors import InputError, quoted
from symcurv.expressions.domains import NEGATIVE, POSITIVE, WHOLE_POWER, ZERO, Domain
from symcurv.expressions.enclosures import enclosure, has_proved_sign, may_have_sign
from symcurv.expressions.functions import LARGEST_BITS, plain
from symcurv.expressions.table import OPERATIONS
from symcurv.expressions.trees import call
from symcurv.precision import WorkingPrecision

CONSTANT_NESTING = 12  # SymPy's evalf takes time exponential in the depth of a constant
LARGEST_EXPONENT = 10**100  # mpmath's time for exp(u) grows with the digits of u
TOO_LARGE = f"a number in the formula is past the limit of {limits.NUMBER_DIGITS:,} digits"
_SIGNS = {"positive": POSITIVE, "zero": ZERO, "negative": NEGATIVE}
_SIGN_FACTS = [prefix + name for prefix in ("", "non", "extended_", "extended_non") for name in _SIGNS]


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
        prove_signs(*operands, *map(plain, operands))
        value = function.in_sympy(*operands)
        if _depth(value) > CONSTANT_NESTING:
            raise InputError(
                f"a constant in the formula is nested past the limit of {CONSTANT_NESTING} levels"
            )
        if not _agrees(value, ball):
            raise InputError(
                f"SymPy cannot take {name} of {quoted(operands[0])} reliably; write it more simply"
            )
    return value


def _agrees(value: Expr, ball: arb) -> bool:
    try:
        return bool(enclosure(value).is_finite() and enclosure(value).overlaps(ball))
    except InputError:  # SymPy has brought in |z| or an imaginary unit
        return False


class _ProvedFacts(StdFactKB):
    """What SymPy may know of a constant's sign. It does not guess a fact that is stored as None."""

    def __init__(self, constant: Expr) -> None:
        proved = {name: True for name, signs in _SIGNS.items() if has_proved_sign(constant, signs)}
        super().__init__({"real": True, **proved})
        for name in _SIGN_FACTS:
            self.setdefault(name, None)


def prove_signs(*operands: Expr) -> None:
    """SymPy rewrites a function by the signs in its operands. This replaces its guess for each constant.

    Its guess depends on the order of the questions, so checking an answer would not do. It offers no public
    way to state a fact about a constant.
    """
    seen, stack = set(), list(operands)
    while stack:
        node = stack.pop()
        if node.is_Atom or id(node) in seen or isinstance(node._assumptions, _ProvedFacts):
            continue
        seen.add(id(node))  # equal nodes may be different objects, each with its own facts
        stack.extend(node.args)
        with suppress(InputError):  # a constant that has no balls, such as zeta(3), is in no proof
            if node.is_number and enclosure(node).is_finite():
                node._assumptions = _ProvedFacts(node)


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
