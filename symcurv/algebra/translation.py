"""From a SymPy expression to a ratio of polynomials in atoms. Every symbol is taken to be real."""

import functools
import math
import operator
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

import flint
import sympy
from sympy.core.function import AppliedUndef

from symcurv.algebra import elementary
from symcurv.algebra.atoms import ANY_SIGN, NONNEGATIVE, Atom, Kind, Lessons, Restart, Ring, Signs
from symcurv.algebra.ratios import NoNormalForm, Ratio
from symcurv.expressions import exact, functions, logistic, softplus
from symcurv.expressions.table import ABBREVIATIONS, U

Result = TypeVar("Result")

_LONGEST_SUM = 1000  # terms that are written out; a longer sum stays an atom
_OF_EXP: dict[object, Callable[[Ratio, Ratio], Ratio]] = {  # in terms of g = exp(u), and 1
    sympy.exp: lambda g, one: g,
    logistic: lambda g, one: g / (one + g),
    sympy.sinh: lambda g, one: (g - one / g) / (one + one),
    sympy.cosh: lambda g, one: (g + one / g) / (one + one),
}
_OF_ANGLE: dict[object, Callable[[Ratio, Ratio], Ratio]] = {
    sympy.cos: lambda cos, sin: cos,
    sympy.sin: lambda cos, sin: sin,
    sympy.tan: lambda cos, sin: sin / cos,
}
_DEFINED = (sympy.cot, sympy.sec, sympy.csc, sympy.coth, sympy.sech, sympy.csch, sympy.asinh, sympy.atanh)
POWERS = (sympy.Pow, functions.power)
REDUCED_FUNCTIONS = (*_OF_EXP, *_OF_ANGLE, sympy.tanh, softplus, sympy.log, sympy.Abs, sympy.Max, sympy.Min)


def definition(expression: sympy.Expr) -> sympy.Expr | None:
    """The call in terms of the reduced functions, defined at exactly the same points."""
    if isinstance(expression, sympy.re | sympy.conjugate | sympy.UnevaluatedExpr):
        return expression.args[0]  # SymPy writes |exp(x)| as exp(re(x)) unless x is declared real
    if isinstance(expression, sympy.im):
        return sympy.S.Zero
    if isinstance(expression, _DEFINED):
        return ABBREVIATIONS[type(expression).__name__].xreplace({U: expression.args[0]})
    return None


def application(expression: sympy.Expr) -> tuple[Hashable, tuple[sympy.Expr, ...]] | None:
    """An undefined function, one of its derivatives or an indexed base, and what it is applied to."""
    if isinstance(expression, sympy.Indexed):
        return expression.base, expression.indices
    if isinstance(expression, AppliedUndef):
        return expression.func, expression.args
    if isinstance(expression, sympy.Subs) and (inner := application(expression.expr)):
        point = dict(zip(expression.variables, expression.point, strict=True))
        return inner[0], tuple(argument.xreplace(point) for argument in inner[1])
    if isinstance(expression, sympy.Derivative) and isinstance(expression.expr, AppliedUndef):
        arguments, orders = expression.expr.args, [0] * len(expression.expr.args)
        for variable, count in expression.variable_count:
            if variable not in arguments or sum(a.has(variable) for a in arguments) > 1:
                return None
            orders[arguments.index(variable)] += count
        return (expression.expr.func, tuple(orders)), arguments
    return None


def terms_of(total: sympy.Sum) -> sympy.Expr | None:
    """The sum written out over its outermost index, if that runs over a short range of known numbers."""
    *inner, (index, first, last) = total.limits
    if not (first.is_Integer and last.is_Integer and 0 <= last - first + 1 <= _LONGEST_SUM):
        return None
    term = sympy.Sum(total.function, *inner) if inner else total.function
    return sympy.Add(*(term.subs(index, k) for k in range(first, last + 1)), evaluate=False)


def declared_signs(leaf: sympy.Expr) -> Signs:
    if leaf.is_real is False or leaf.is_commutative is False:
        raise NoNormalForm(f"{leaf} is not a real number")
    possible = {-1: leaf.is_negative, 0: leaf.is_zero, 1: leaf.is_positive}
    return Signs(sign for sign, answer in possible.items() if answer is not False)


@functools.lru_cache(maxsize=256)
def _index(first: sympy.Expr, last: sympy.Expr, height: int) -> sympy.Dummy:
    """One index for all sums over a range. A sum that holds others is higher, so none captures another's."""
    return sympy.Dummy("d", integer=True)


class Translator:
    """Calling it translates an expression. All its results share one ring."""

    def __init__(self, ring: Ring) -> None:
        self.ring = ring
        self._done: dict[sympy.Expr, Ratio] = {}

    def __call__(self, expression: sympy.Expr) -> Ratio:
        if expression not in self._done:
            self.ring.check_time()
            self._done[expression] = self._translate(expression)
        return self._done[expression]

    def normal_form(self, expression: sympy.Expr) -> sympy.Expr:
        return self.ring.expression(self.ring.reduced(self(expression)))

    def _translate(self, expression: sympy.Expr) -> Ratio:
        if expression.is_Rational:
            return self.ring.constant(flint.fmpq(expression.p, expression.q))
        if expression.is_Float:
            return self(exact(expression))
        if expression.is_Add or expression.is_Mul:
            combine = operator.add if expression.is_Add else operator.mul
            return self._fold(combine, [self(argument) for argument in expression.args])
        if isinstance(expression, POWERS):
            return self._power(expression)
        if expression is sympy.E:
            return elementary.exp(self.ring, self.ring.constant(1))
        if expression.func in REDUCED_FUNCTIONS:
            return self._function(expression.func, [self(argument) for argument in expression.args])
        if (defined := definition(expression)) is not None:
            return self(defined)
        if isinstance(expression, sympy.Sum):
            terms = terms_of(expression)
            return self._sum(expression.function, expression.limits) if terms is None else self(terms)
        return self._irreducible(expression)

    def _fold(self, combine: Callable[[Ratio, Ratio], Ratio], parts: list[Ratio]) -> Ratio:
        total = parts[0]
        for part in parts[1:]:
            self.ring.check_time()
            total = combine(total, part)
        return total

    def _power(self, power: sympy.Expr) -> Ratio:
        base, exponent = map(self, power.args)
        if (number := exponent.rational) is not None:
            return base ** int(number.p) if number.q == 1 else elementary.root(self.ring, base, number)
        signs = self.ring.signs(base)
        if 1 not in signs or (-1 in signs and power.args[1].is_integer):  # 0^a and (−1)^n have no logarithm
            return self._applied(power, sympy.Pow, power.args)
        return elementary.exp(self.ring, exponent * elementary.log(self.ring, base))

    def _function(self, function: object, arguments: list[Ratio]) -> Ratio:
        ring, u, one = self.ring, arguments[0], self.ring.constant(1)
        if function in _OF_EXP:
            return _OF_EXP[function](elementary.exp(ring, u), one)
        if function in _OF_ANGLE:
            return _OF_ANGLE[function](*self._angle(u))
        if function is sympy.tanh:
            g = elementary.exp(ring, u + u)
            return (g - one) / (g + one)
        if function is softplus:
            return elementary.log(ring, one + elementary.exp(ring, u))
        if function is sympy.log:  # an unevaluated logarithm may have a base
            return self._fold(operator.truediv, [elementary.log(ring, a) for a in arguments])
        if function is sympy.Abs:
            return elementary.absolute(ring, u)
        side = 1 if function is sympy.Max else -1
        return self._fold(
            lambda a, b: (a + b + elementary.absolute(ring, a - b).scaled(side)) / (one + one), arguments
        )

    def _angle(self, angle: Ratio) -> tuple[Ratio, Ratio]:
        total = self.ring.constant(1), self.ring.constant(0)
        for coefficient, monomial in elementary.summands(self.ring, angle):
            if 12 % coefficient.q == 0 and self.ring.expression(monomial) is sympy.pi:
                turn = self.ring.expression(monomial.scaled(coefficient))
                part = self(sympy.cos(turn)), self(sympy.sin(turn))
            else:
                part = elementary.cos_and_sin(self.ring, coefficient, monomial)
            total = elementary.add_angles(self.ring, total, part)
        return total

    def _sum(self, summand: sympy.Expr, limits: Sequence[sympy.Tuple]) -> Ratio:
        """By linearity: whatever does not depend on the index comes out in front."""
        *inner, (name, first, last) = limits
        ring, count = self.ring, self(last - first + 1)
        height = len(limits) + sum(len(nested.limits) for nested in summand.atoms(sympy.Sum))
        index = _index(first, last, height)
        summand, inner = summand.subs(name, index), [limit.subs(name, index) for limit in inner]
        term = ring.reduced(self._sum(summand, inner) if inner else self(summand))
        varies = {v for v, atom in ring.atoms.items() if index in atom.meaning.free_symbols}
        below = [(f, k) for f, k in elementary.factors(term)[1] if k < 0]
        moving = [f**-k for f, k in below if any(f.degrees()[v] for v in varies)]
        denominator = math.prod(moving, start=ring.context.constant(1))
        total = ring.constant(0)
        for powers, coefficient in term.numerator.terms():
            monomial = ring.context.term(1, [k if v in varies else 0 for v, k in enumerate(powers)])
            part, summed = Ratio.of(monomial, denominator), count
            if part.rational is None:
                rising = ring.signs(count.numerator) | ring.signs(monomial) | ring.signs(denominator)
                signs = NONNEGATIVE if rising <= NONNEGATIVE and count.denominator.is_one() else ANY_SIGN
                meaning = sympy.Sum(ring.expression(part), (index, first, last))
                summed = ring.atom(Atom(Kind.SUM, meaning, signs))
            total += Ratio.whole(ring.context.term(coefficient, powers) / monomial) * summed
        return total * Ratio.of(denominator, term.denominator)

    def _irreducible(self, expression: sympy.Expr) -> Ratio:
        if applied := application(expression):
            return self._applied(expression, *applied)
        if (
            isinstance(expression, sympy.Derivative | sympy.Subs)
            and (done := expression.doit()) != expression
        ):
            return self(done)
        if isinstance(expression, sympy.Function) and all(isinstance(a, sympy.Expr) for a in expression.args):
            tidied = expression.func(*map(self.normal_form, expression.args))
            if tidied.func is not expression.func:
                return self(tidied)
            return self._applied(tidied, tidied.func, tidied.args)
        if expression is sympy.nan or not isinstance(expression, sympy.Expr):
            raise NoNormalForm(f"{expression} is not a real number")
        relation = None
        if isinstance(expression, sympy.CRootOf):
            leading, *rest = map(int, expression.poly.all_coeffs())
            itself = self.ring.context.gen(max(self.ring.lessons.capacity - 1 - len(self.ring.atoms), 0))
            relation = len(rest), -sum(c * itself**k for k, c in enumerate(reversed(rest))) / leading
        signs = declared_signs(expression)
        if signs == {0}:
            return self.ring.constant(0)
        return self.ring.atom(Atom(Kind.LEAF, expression, signs, relation=relation))

    def _applied(self, meaning: sympy.Expr, function: Hashable, arguments: Sequence[sympy.Expr]) -> Ratio:
        signs = declared_signs(meaning) if isinstance(meaning, AppliedUndef | sympy.Indexed) else ANY_SIGN
        key = function, tuple(map(self.normal_form, arguments))
        atom = Atom(Kind.FUNCTION, meaning, signs, tuple(map(self, arguments)), function)
        return self.ring.atom(atom, key)


def translating(work: Callable[[Translator], Result], deadline: float = math.inf) -> Result:
    """Run `work` with a fresh translator, and again whenever the choice of atoms has to change."""
    lessons = Lessons()
    while True:
        try:
            return work(Translator(Ring(lessons, deadline)))
        except Restart:
            continue
        except RecursionError:
            raise NoNormalForm("the expression is nested too deeply") from None
