"""The fuzzer's own judge of a SymPy statement at a point. It uses nothing of symcurv.

It works in long balls and takes a very narrow one around 0 for 0, which is no proof but is enough for a test.
Derivatives are difference quotients, and exist where those from the two sides agree.
"""

import itertools
import math
import random
from fractions import Fraction

import sympy
from flint import arb, fmpq, fmpz_poly
from mpmath import libmp
from sympy.core.function import AppliedUndef

BITS = 2048
NEGLIGIBLE = arb(2) ** -200
SIMPLE = [*map(fmpq, [0, 0, 1, 1, -1, 2, 3, -2, 4, 5, "1/2", "1/4", "-1/2", "1/10", "5/7", "-13/9"])]


class Undefined(Exception):
    pass


class Unsure(Exception):
    pass


class BadPoint(Exception):
    """What is wrong with a counterexample's values, then a colon and whose they are."""


def sign(u):
    if not u.is_finite():
        raise Unsure
    if u > 0 or u < 0:
        return 1 if u > 0 else -1
    if u.rad() < NEGLIGIBLE:
        return 0
    raise Unsure


def whole(u):
    """The integer, or None."""
    if not abs(u) < 10**6:
        raise Unsure
    nearest = round(float(u))
    return None if sign(u - nearest) else nearest


def over(a, b):
    if not sign(b):
        raise Undefined
    return a / b


def log(u):
    if sign(u) <= 0:
        raise Undefined
    return u.log()


def tame(u, limit=40):
    """Farther out, a saturating function is nearer its limit than the balls can tell."""
    if not abs(u) < limit:
        raise Unsure
    return u


FUNCTIONS = {
    "exp": lambda u: tame(u).exp(),
    "log": lambda u, *base: over(log(u), log(*base)) if base else log(u),
    "sin": arb.sin,
    "cos": arb.cos,
    "tan": lambda u: over(u.sin(), u.cos()),
    "cot": lambda u: over(u.cos(), u.sin()),
    "sec": lambda u: over(1, u.cos()),
    "csc": lambda u: over(1, u.sin()),
    "sinh": lambda u: tame(u).sinh(),
    "cosh": lambda u: tame(u).cosh(),
    "tanh": lambda u: tame(u).tanh(),
    "coth": lambda u: over(1, tame(u).tanh()),
    "sech": lambda u: tame(u).sech(),
    "csch": lambda u: over(1, tame(u).sinh()),
    "atan": arb.atan,
    "asinh": arb.asinh,
    "atanh": lambda u: (log(1 + u) - log(1 - u)) / 2,
    "erf": lambda u: tame(u, 8).erf(),
    "erfc": lambda u: tame(u, 8).erfc(),
    "logistic": lambda u: (1 + (tame(u) / 2).tanh()) / 2,
    "softplus": lambda u: tame(u).exp().log1p(),
    "Abs": abs,
    "sign": lambda u: arb(sign(u)),
    "Max": lambda *u: _fold(arb.max, u),
    "Min": lambda *u: _fold(arb.min, u),
    "Add": lambda *u: sum(u),
    "Mul": lambda *u: math.prod(u),
    "re": lambda u: u,
    "im": lambda u: 0 * u,
    "Pi": arb.pi,
    "Exp1": arb.const_e,
}
RELATIONS = {"==": {0}, "!=": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}
LOGIC = {
    "And": lambda *p: all(p),
    "Or": lambda *p: any(p),
    "Not": lambda p: not p,
    "Implies": lambda p, q: q or not p,
    "Equivalent": lambda *p: all(p) or not any(p),
    "Xor": lambda *p: p.count(True) % 2 == 1,
    "ITE": lambda p, q, r: q if p else r,
}
FACTS = {
    "positive": lambda u: sign(u) > 0,
    "negative": lambda u: sign(u) < 0,
    "zero": lambda u: not sign(u),
    "integer": lambda u: whole(u) is not None,
    "even": lambda u: whole(u / 2) is not None,
    "odd": lambda u: whole((u + 1) / 2) is not None,
    "prime": lambda u: sympy.isprime(whole(u) or 0),
    "composite": lambda u: (whole(u) or 0) > 1 and not sympy.isprime(whole(u)),
}


def _fold(combine, values):
    return values[0] if len(values) == 1 else combine(values[0], _fold(combine, values[1:]))


def meets(owner, u):
    declared = owner.default_assumptions if isinstance(owner, type) else owner.assumptions0
    return all(test(u) == declared[fact] for fact, test in FACTS.items() if declared.get(fact) is not None)


def parts_of(node):
    """The symbol, base or function, and its arguments."""
    if isinstance(node, sympy.Indexed):
        return node.base, node.indices
    return (node.func, node.args) if isinstance(node, AppliedUndef) else (node, ())


class World:
    """Evaluation, given `look_up(owner, arguments)`."""

    def truth(self, node):
        name = type(node).__name__
        if name in ("BooleanTrue", "BooleanFalse"):
            return bool(node)
        if name in LOGIC:
            return LOGIC[name](*[self.truth(part) for part in node.args])
        if name in ("Indefinite", "PositiveSemidefinite"):
            rows = [[self.value(entry, {}) for entry in row] for row in node.args[0].tolist()]
            minors = [
                (len(subset), sign(_determinant([[rows[i][j] for j in subset] for i in subset])))
                for size in range(len(rows))
                for subset in itertools.combinations(range(len(rows)), size + 1)
            ]
            up, down = (all(s * side**size >= 0 for size, s in minors) for side in (1, -1))
            return not (up or down) if name == "Indefinite" else up
        left, right = (list(side) if side.is_Matrix else [side] for side in node.args)
        signs = [sign(self.value(a, {}) - self.value(b, {})) for a, b in zip(left, right, strict=True)]
        return max(signs, key=abs) in RELATIONS[node.rel_op]

    def value(self, node, bound, depth=0):
        if node.is_Rational:
            return arb(fmpq(node.p, node.q))
        if node.is_Float:
            texts = (libmp.to_str(node._mpf_, digits) for digits in itertools.count(1))
            text = next(t for t in texts if libmp.from_str(t, node._prec, "n") == node._mpf_)
            return arb(fmpq(*Fraction(text).as_integer_ratio()))
        if node in bound:  # a symbol, or the g′(x) in which SymPy differentiates f(g′(x))
            return bound[node]
        if isinstance(node, sympy.Symbol | sympy.Indexed | AppliedUndef):
            owner, arguments = parts_of(node)
            return self.look_up(owner, [self.value(u, bound, depth) for u in arguments])
        if isinstance(node, sympy.CRootOf):
            return (
                fmpz_poly([int(c) for c in node.poly.all_coeffs()[::-1]]).complex_roots()[node.index][0].real
            )
        if isinstance(node, sympy.Sum):
            return self.total(node.function, node.limits, bound, depth)
        if isinstance(node, sympy.Subs):
            for x, u in zip(node.variables[::-1], node.point[::-1], strict=True):  # the last is outermost
                bound = bound | {x: self.value(u, bound, depth)}
            return self.value(node.expr, bound, depth)
        if isinstance(node, sympy.Derivative):
            orders = [(x, whole(self.value(count, bound, depth))) for x, count in node.variable_count]
            if any(count is None or count < 0 for _, count in orders):
                raise Undefined
            slope = self.slope(node.expr, [x for x, count in orders for _ in range(count)], bound, depth)
            return slope if depth else slope + arb(0, NEGLIGIBLE / 2**50)
        operands = [self.value(u, bound, depth) for u in node.args]
        if node.is_Pow or type(node).__name__ == "power":
            real = any(not x.is_integer and x not in bound for x in node.args[1].free_symbols)
            return _power(*operands, real)
        if type(node).__name__ not in FUNCTIONS:
            raise Undefined if node in (sympy.nan, sympy.zoo) else Unsure
        return FUNCTIONS[type(node).__name__](*operands)

    def total(self, summand, limits, bound, depth):
        if not limits:
            return self.value(summand, bound, depth)
        index, first, last = limits[-1]
        first, last = self.value(first, bound, depth), self.value(last, bound, depth)
        if (count := whole(last - first + 1)) is None or abs(count) > 30:
            raise Unsure
        steps = range(count) if count >= 0 else range(count, 0)
        terms = (self.total(summand, limits[:-1], bound | {index: first + k}, depth) for k in steps)
        return sum(terms, arb(0)) * (1 if count >= 0 else -1)

    def slope(self, expression, variables, bound, depth):
        if not variables:
            return self.value(expression, bound, depth)
        if depth > 2:
            raise Unsure
        *inner, x = variables
        here, step = self.value(x, bound, depth), arb(2) ** -(160 << depth)
        low, middle, high = (
            self.slope(expression, inner, bound | {x: here + k * step}, depth + 1) for k in (-1, 0, 1)
        )
        bend = abs(high - 2 * middle + low) / step
        if not bend < 2**-110:
            raise Undefined if bend > 2**-20 * (1 + abs(middle)) else Unsure  # a huge value bends too
        return (high - low) / (2 * step)


def _power(base, exponent, real):
    if sign(base) > 0:
        return (tame(exponent * base.log(), 200)).exp()
    if not real and (count := whole(exponent)) is not None:
        product = math.prod([base] * min(abs(count), 1000), start=arb(1))
        return product if 0 <= count < 1000 else over(1, product) if count > -1000 else tame(arb(100))
    if not sign(base) and sign(exponent) > 0:
        return arb(0)
    raise Undefined


def _determinant(m):
    minors = ([row[:k] + row[k + 1 :] for row in m[1:]] for k in range(len(m)))
    return sum((-1) ** k * m[0][k] * _determinant(minor) for k, minor in enumerate(minors)) if m else arb(1)


class RandomWorld(World):
    """Simple values, so that poles and ties are hit, and explicit smooth functions."""

    def __init__(self, seed):
        self.random, self.values = random.Random(seed), {}

    def look_up(self, owner, arguments):
        if isinstance(owner, type):
            a, b, c = self.values.setdefault(owner, [arb(self.random.choice(SIMPLE)) for _ in range(3)])
            u = sum((k + 1) * v for k, v in enumerate(arguments))
            height, declared = a + b * u + c * u * arguments[0] + (a * u).sin(), owner.default_assumptions
            return (
                height * height + int(declared.get("positive", 0)) if declared.get("nonnegative") else height
            )
        key = owner, *(round(float(u), 9) for u in arguments)
        if key not in self.values:
            values = map(arb, self.random.sample(SIMPLE, len(SIMPLE)))
            self.values[key] = next(value for value in values if meets(owner, value))
        return self.values[key]


class GivenWorld(World):
    """A counterexample. Near each point that it names, a function is its Taylor polynomial."""

    def __init__(self, point):
        self.entries = []
        for key in sorted(point, key=lambda key: len(list(sympy.preorder_traversal(key)))):
            node, bound, counts = key, {}, {}
            if isinstance(node, sympy.Subs):
                bound = {x: self.value(u, {}) for x, u in zip(node.variables, node.point, strict=True)}
                node = node.expr
            if isinstance(node, sympy.Derivative):
                node, counts = node.expr, dict(node.variable_count)
            owner, arguments = parts_of(node)
            place, orders = [self.value(u, bound) for u in arguments], [counts.get(u, 0) for u in arguments]
            self.entries.append(
                (
                    owner,
                    place,
                    tuple(whole(self.value(sympy.S(k), {})) for k in orders),
                    self.value(point[key], {}),
                )
            )

    def look_up(self, owner, arguments, reach=2**-150):
        terms = {}
        for other, place, orders, value in self.entries:
            offsets = [u - centre for u, centre in zip(arguments, place, strict=False)]
            if other == owner and len(place) == len(arguments) and all(abs(h) < reach for h in offsets):
                powers = (
                    math.prod([h] * k) / math.factorial(k) for h, k in zip(offsets, orders, strict=True)
                )
                if sign(terms.setdefault(orders, (value, math.prod(powers)))[0] - value):
                    raise BadPoint(f"with two values of one thing: {owner}")
        if not terms and reach < 2**-110:  # a steep argument magnifies the step of a difference quotient
            return self.look_up(owner, arguments, reach * 2**10)
        if not terms:
            raise BadPoint(f"without a value: {owner}")
        if not meets(owner, total := sum(value * weight for value, weight in terms.values())):
            raise BadPoint(f"against a declaration: {owner}")
        return total
