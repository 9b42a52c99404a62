"""What SymPy lacks: logistic, softplus, and functions that cost no huge integer and guess no sign."""

from typing import Any

import sympy
from sympy import Expr

from symcurv import limits
from symcurv.precision import WorkingPrecision

LARGEST_BITS = int(limits.NUMBER_DIGITS * 3.33) + 64


class logistic(sympy.Function):
    """1/(1 + exp(-u))."""

    nargs = 1

    @classmethod
    def eval(cls, u: Expr) -> Expr | None:
        return sympy.S.Half if u == 0 else None

    def fdiff(self, argindex: int = 1) -> Expr:
        return self * (1 - self)

    def _eval_rewrite_as_exp(self, u: Expr, **hints: Any) -> Expr:
        return 1 / (1 + safe_exp(-u))

    def _eval_evalf(self, prec: int) -> Expr | None:
        return plain(self)._eval_evalf(prec) if self.is_number else None

    def _eval_is_positive(self) -> bool | None:
        return True if self.args[0].is_real else None


class softplus(sympy.Function):
    """log(1 + exp(u))."""

    nargs = 1

    def fdiff(self, argindex: int = 1) -> Expr:
        return logistic(self.args[0])

    def _eval_rewrite_as_exp(self, u: Expr, **hints: Any) -> Expr:
        return safe_log(1 + safe_exp(u))

    def _eval_evalf(self, prec: int) -> Expr | None:
        if not self.is_number:
            return None
        # Through atanh, since log(1 + tiny) would round to 0.
        u = self.args[0]
        size = abs(u)
        return ((u + size) / 2 + 2 * sympy.atanh(1 / (1 + 2 * sympy.exp(size))))._eval_evalf(prec)

    def _eval_is_positive(self) -> bool | None:
        return True if self.args[0].is_real else None


class power(sympy.Function):
    """base**exponent, left alone. SymPy's own 12**0.123456789 would compute 3**123456789."""

    nargs = 2

    def fdiff(self, argindex: int = 1) -> Expr:
        base, exponent = self.args
        return self * exponent / base if argindex == 1 else self * sympy.log(base)

    def _eval_evalf(self, prec: int) -> Expr | None:
        return sympy.Pow(*self.args, evaluate=False)._eval_evalf(prec) if self.is_number else None

    def _eval_is_positive(self) -> bool | None:
        return True if self.args[0].is_positive and self.args[1].is_real else None


def bits(number: Expr) -> int:
    """The size of a rational number."""
    return max(int(number.p).bit_length(), int(number.q).bit_length())


def is_costly_power(base: Expr, exponent: Expr) -> bool:
    """Whether SymPy would compute a huge integer on the way to base**exponent."""
    if not exponent.is_Rational:
        return False
    numbers = [factor.as_base_exp()[0] for factor in sympy.Mul.make_args(base)]
    size = sum(bits(number) for number in numbers if number.is_Rational and abs(number) not in (0, 1))
    if exponent.is_Integer:
        return bool(size * abs(exponent.p) > 2 * LARGEST_BITS)
    return bool(size * max(abs(exponent.p), exponent.q) > 2_000)  # roots are factored, which costs far more


def _is_constant_square(factor: Expr) -> bool:
    return bool(factor.is_Pow and factor.exp.is_Integer and factor.exp.is_even and factor.is_number)


def _may_become_root(exponent: Expr) -> bool:
    """Whether it has a term like log(c²)/2. SymPy would make |c| of it, with a guess at the sign of c."""
    if isinstance(exponent, sympy.log):
        return any(f.is_number and not f.is_Atom for f in sympy.Mul.make_args(exponent.args[0]))
    return bool(exponent.is_Add or exponent.is_Mul) and any(map(_may_become_root, exponent.args))


def safe_power(base: Expr, exponent: Expr) -> Expr:
    if _may_become_root(exponent):
        return power(base, exponent)
    factors = () if exponent.is_Integer else sympy.Mul.make_args(base)
    if (square := next(filter(_is_constant_square, factors), None)) is not None:
        # SymPy's way to |c| leads through -c, whose sign it would guess anew.
        c, rest = square.base, sympy.Mul(*(factor for factor in factors if factor is not square))
        if not (c.is_positive or c.is_negative):
            return power(base, exponent)
        return safe_power(c if c.is_positive else -c, square.exp * exponent) * safe_power(rest, exponent)
    if base.is_Rational and base > 0 and exponent.is_Rational and not exponent.is_Integer:
        roots = [sympy.integer_nthroot(part, exponent.q) for part in (base.p, base.q)]
        if all(is_exact for _, is_exact in roots):  # which takes no factoring, so the size does not matter
            return safe_power(sympy.Rational(*(root for root, _ in roots)), sympy.Integer(exponent.p))
    constant_term = exponent.as_coeff_Add()[0]  # SymPy may split 2**(x + n) into 2**x * 2**n
    return power(base, exponent) if is_costly_power(base, constant_term) else base**exponent


def safe_exp(u: Expr) -> Expr:
    """exp(u). SymPy would rewrite exp(c log b) as b**c, with none of the care of `safe_power`."""
    powers, rest = [], []
    for term in sympy.Add.make_args(u):
        coefficient, factor = term.as_coeff_Mul()
        if isinstance(factor, sympy.log):
            powers.append(safe_power(factor.args[0], coefficient))
        elif _may_become_root(term):
            powers.append(power(sympy.E, term))
        else:
            rest.append(term)
    return sympy.Mul(*powers, sympy.exp(sympy.Add(*rest)))


def safe_log(u: Expr) -> Expr:
    """log(u), as log(2u) - log(2) if SymPy's floating point takes it for exactly 0, as it does at 1 + 1e-9.

    SymPy would conclude that any sum of such terms is 0, and drop it from a function that it rebuilds. A
    difference that cancels is never exactly 0 to it.
    """
    value = sympy.log(u)
    if value.is_number and value.has(sympy.log) and value.evalf(2) == 0:
        return sympy.log(2 * u) - sympy.log(2)
    return value


def safe_atan(u: Expr) -> Expr:
    """atan(u). SymPy finds the branch of atan(tan(c)) in floating point, which suffices for a short c."""

    def hidden(factor: Expr) -> Expr:
        if not (isinstance(factor, sympy.tan | sympy.cot) and factor.is_number):
            return factor
        size, unit = (angle := factor.args[0]).as_coeff_Mul()
        if unit in (1, sympy.pi) and bits(size) <= 32:
            return factor
        ratio = sympy.sin(angle) / sympy.cos(angle)
        return ratio if isinstance(factor, sympy.tan) else 1 / ratio

    return sympy.atan(sympy.Mul(*map(hidden, sympy.Mul.make_args(u))))


def plain(expression: Any) -> Any:
    """An expression or matrix with logistic and softplus written out in exp and log."""
    if not expression.has(logistic, softplus):
        return expression
    with WorkingPrecision():  # SymPy changes mpmath's when it looks at a constant's sign
        return expression.replace(
            lambda node: isinstance(node, logistic | softplus),
            lambda node: node._eval_rewrite_as_exp(*node.args),
        )
