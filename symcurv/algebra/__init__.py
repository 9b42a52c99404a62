"""Exact normal forms over the reals: an expression becomes a ratio of polynomials in atoms."""

import sympy

from symcurv.algebra.ratios import NoNormalForm, NowhereDefined, Ratio
from symcurv.algebra.reading import Reader
from symcurv.algebra.terms import ZERO, Term, subtract
from symcurv.algebra.translation import Translator, in_each_case, translating
from symcurv.algebra.unknowns import Unsupported
from symcurv.algebra.writing import written

__all__ = ["are_equal", "is_zero", "normal_form"]


def is_zero(expression: sympy.Expr, in_domain: bool = False) -> bool:
    """True only if the expression is zero at every real point where it is defined. False proves nothing.

    Functions have the domains of `symcurv.expressions.table`. A power is also defined at a negative base, and
    as 0^0, wherever its exponent's value is whole, unless the caller has proved the point `in_domain`. A sum
    with symbolic limits counts as defined only where its summand is, even if it is empty.
    """
    expression = sympy.sympify(expression, strict=True)
    if expression.is_Rational:
        return bool(expression.p == 0)
    try:
        return are_equal(Reader()(expression), ZERO, in_domain)
    except (Unsupported, RecursionError):
        return False


def are_equal(left: Term, right: Term, in_domain: bool = False) -> bool:
    """`is_zero` for the difference of two terms."""
    ratios = in_each_case(lambda ratio: _in_case(ratio, subtract(left, right)), in_domain=in_domain)
    try:
        return left is right or all(ratio is None or ratio.numerator.is_zero() for ratio in ratios)
    except NoNormalForm:
        return False


def normal_form(expression: sympy.Expr, in_domain: bool = False) -> sympy.Expr:
    """A ratio in lowest terms, equal to the expression where that is defined; or the expression itself."""
    expression = sympy.sympify(expression, strict=True)
    if expression.is_Rational:
        return expression
    try:
        value = Reader()(expression)
        first, *others = in_each_case(
            lambda ratio: (found := _in_case(ratio, value)) and ratio.ring.term(found), in_domain=in_domain
        )
        agreed = all(other in (first, None) for other in others) and first
        return written(
            agreed or translating(lambda ratio: ratio.normal_form(value), in_domain=in_domain), evaluate=True
        )
    except (NoNormalForm, Unsupported, RecursionError):
        return expression


def _in_case(ratio: Translator, value: Term) -> Ratio | None:
    """The value in the translator's case. None if that makes something zero, and so leaves it undefined."""

    def vanishes(part: Ratio) -> bool:
        return any((part.numerator % zero).is_zero() for zero in ratio.zeros)

    try:
        found = ratio.ring.reduced(ratio(value))
    except NowhereDefined:
        if ratio.zeros:
            return None
        raise
    return (
        None if any(map(vanishes, ratio.divisors)) else ratio.ring.constant(0) if vanishes(found) else found
    )
