"""Random statements over the whole documented grammar, most of them true or nearly so.

Expressions are grown in pairs that ought to be equal: by an identity, by a famous non-identity, by what
SymPy's own evaluation makes of the one, or but for one small change. The oracle finds out which are.
"""

import random

import sympy
from sympy import Abs, Derivative, Float, Max, Min, Rational, S, Subs, Sum, cos, exp, log, sin, sqrt, tanh

import symcurv as sc

x, y, r = *sympy.symbols("x y"), sympy.Symbol("r", real=True)
a, s = sympy.Symbol("a", positive=True), sympy.Symbol("s", nonnegative=True)
i, j, k, m = sympy.symbols("i j k m", integer=True)
n, h = sympy.Symbol("n", integer=True, positive=True), sympy.Symbol("h")
f, g = sympy.Function("f"), sympy.Function("g", nonnegative=True)
X, A, W = map(sympy.IndexedBase, "XAW")
DECLARED = [
    *(sympy.Symbol("x", **{fact: True}) for fact in ("negative", "nonzero", "even", "odd", "prime")),
    sympy.Symbol("c", composite=True),
    sympy.Symbol("t", integer=False),
    *(sympy.IndexedBase("P", **{fact: True})[i] for fact in ("prime", "positive", "odd", "composite")),
    *[g(x)] * 4,
    sympy.Function("p", positive=True)(x),
    sympy.Function("exp")(x),
    *(a, s, n),
]
DECIMALS = ["0.1", "0.2", "0.3", "0.7", "0.9", "1.1", "-0.6", "2.5", "1e-20"]
NUMBERS = [S(0), S(1), S(-1), S(2), S(3), S(-4), S.Half, Rational(-2, 3), sympy.pi, sympy.E, sqrt(2)]
EXPONENTS = [2, 2, 3, -1, -1, -2, 0, S.Half, S.Half, -S.Half, Rational(1, 3), Rational(3, 2), 0.5, 2.0]
SMOOTH = [exp, log, sin, cos, tanh, sc.logistic, sc.softplus, sympy.atan, sympy.atanh, sympy.asinh, sympy.erf]
RARE = [sympy.tan, sympy.cot, sympy.sec, sympy.csc, sympy.erfc]
RARE += [sympy.sinh, sympy.cosh, sympy.coth, sympy.sech, sympy.csch]
RELATIONS = [sympy.Eq, sympy.Ne, sympy.Ge, sympy.Gt, sympy.Le, sympy.Lt]


def add(*terms):
    return sympy.Add(*terms, evaluate=False)


def mul(*factors):
    return sympy.Mul(*factors, evaluate=False)


def power(base, exponent):
    return sympy.Pow(base, exponent, evaluate=False)


def call(function, *arguments):
    return function(*arguments, evaluate=False)


IDENTITIES = [
    lambda u, v: (power(add(u, v), 2), add(power(u, 2), mul(2, u, v), power(v, 2))),
    lambda u, v: (mul(u, v, power(v, -1)), u),
    lambda u, v: (power(add(1, power(u, -1)), -1), mul(u, power(add(u, 1), -1))),
    lambda u, v: (call(exp, add(u, v)), mul(call(exp, u), call(exp, v))),
    lambda u, v: (call(log, mul(u, v)), add(call(log, u), call(log, v))),
    lambda u, v: (call(log, power(u, 2)), mul(2, call(log, call(Abs, u)))),
    lambda u, v: (call(exp, call(log, u)), u),
    lambda u, v: (power(power(u, 2), S.Half), call(Abs, u)),
    lambda u, v: (power(power(u, 2), S.Half), u),
    lambda u, v: (power(mul(u, v), S.Half), mul(power(u, S.Half), power(v, S.Half))),
    lambda u, v: (mul(power(mul(u, power(v, 2)), S.Half), u), mul(power(u, Rational(3, 2)), call(Abs, v))),
    lambda u, v: (power(u, add(v, 1)), mul(u, power(u, v))),
    lambda u, v: (power(power(u, 2), v), power(call(Abs, u), mul(2, v))),
    lambda u, v: (mul(power(u, v), power(u, mul(-1, v))), S.One),
    lambda u, v: (call(tanh, u), add(mul(2, call(sc.logistic, mul(2, u))), -1)),
    lambda u, v: (call(sc.softplus, u), add(u, call(sc.softplus, mul(-1, u)))),
    lambda u, v: (call(sin, mul(2, u)), mul(2, call(sin, u), call(cos, u))),
    lambda u, v: (call(sin, add(u, sympy.pi / 3)), sin(u) / 2 + sqrt(3) * cos(u) / 2),
    lambda u, v: (mul(call(sympy.tan, u), call(cos, u)), call(sin, u)),
    lambda u, v: (call(sympy.atan, mul(-1, u)), mul(-1, call(sympy.atan, u))),
    lambda u, v: (add(call(Max, u, v), call(Min, u, v)), add(u, v)),
    lambda u, v: (mul(u, call(sympy.sign, u)), call(Abs, u)),
    lambda u, v: (power(call(sympy.sign, u), 2), S.One),
]
BOUNDS = [  # the first is at least the second, or is so nearly everywhere
    lambda u, v: (call(exp, u), add(1, u)),
    lambda u, v: (add(u, -1), call(log, u)),
    lambda u, v: (add(power(u, 2), power(v, 2)), mul(2, u, v)),
    lambda u, v: (add(call(Abs, u), call(Abs, v)), call(Abs, add(u, v))),
    lambda u, v: (call(Abs, u), call(tanh, u)),
    lambda u, v: (u, call(sin, u)),
    lambda u, v: (call(Max, u, v), v),
    lambda u, v: (power(u, v), S.Zero),
    lambda u, v: (S.One, call(sympy.erf, u)),
]

# How much each family favours leaves that are floats, and each way of growing a pair.
GROWTHS = ("arithmetic", "function", "power", "identity", "short_sum", "long_sum", "derivative", "subs")
FAMILIES = {
    "elementary": (0.1, (3, 3, 2, 5, 0, 0, 0, 0)),
    "floats": (0.6, (6, 2, 1, 0, 2, 0, 1, 2)),
    "short sums": (0.05, (4, 1, 4, 2, 4, 0, 0, 0)),
    "long sums": (0.02, (3, 2, 1, 0.5, 0.3, 4, 0, 0)),
    "derivatives": (0.05, (3, 4, 2, 0.5, 0.2, 0.2, 3, 2)),
    "assumptions": (0, (4, 1, 2, 1, 0.3, 0.3, 1, 0.3)),
    "matrices": (0.1, (5, 1, 1, 1, 0, 0.3, 0, 0)),
    "logic": (0.1, (4, 1, 1, 1, 0.5, 1, 0.5, 0.5)),
    "mixed": (0.2, (1, 1, 1, 1, 1, 1, 1, 1)),
}
FIRST_GROWTHS = {"short sums": "short_sum", "long sums": "long_sum", "derivatives": "derivative"}


class Generator:
    def __init__(self, seed):
        self.family = list(FAMILIES)[seed % len(FAMILIES)]
        self.floats, self.weights = FAMILIES[self.family]
        self.random = random.Random(seed)
        self.pick = self.random.choice
        names = DECLARED if self.family == "assumptions" else [x, x, y, r, a, s, m]
        self.names = [self.pick(names) for _ in range(2)]

    def chance(self, probability):
        return self.random.random() < probability

    def problem(self):
        """A statement and its hypotheses."""
        if self.chance(0.08):
            return self.converse()
        if self.chance(0.1):
            return self.at_an_edge()
        statement = self.logic() if self.family == "logic" or self.chance(0.05) else self.atom()
        return statement, [self.hypothesis() for _ in range(self.pick([0, 0, 1, 1, 2]))]

    def converse(self):
        """Little follows about a symbol from a formula being defined, or having a sign."""
        u, v = self.names
        base = self.pick([u, mul(u, v), mul(u, power(v, 2)), mul(u, call(Abs, v)), mul(u, add(u, -1))])
        formula = self.pick([power(base, self.exponent([])), call(log, base), self.pair(2, [])[0]])
        given = [call(self.pick([sympy.Ge, sympy.Ge, sympy.Ne]), formula, S(self.pick([0, -1])))]
        return self.hypothesis(), given + [call(sympy.Ge, base, S.Zero)] * self.chance(0.5)

    def at_an_edge(self):
        """Where a hypothesis puts a name at 0, or allows it to be, parts are at the ends of their domains."""
        u = self.names[0]
        formula = self.pick([power(u, self.exponent([])), self.pair(1, [])[0]])
        if self.chance(0.4) and (
            symbols := [
                name for name in sympy.ordered(u.free_symbols) if name.is_Symbol and not name.is_integer
            ]
        ):
            formula = Derivative(self.pick([u, formula]), symbols[0])
        statement = call(self.pick([sympy.Eq, sympy.Ge, sympy.Gt]), formula, S(self.pick([0, 0, 1])))
        others = [call(sympy.Ge, self.names[1], S.Zero)] * self.chance(0.5)
        return statement, [call(self.pick([sympy.Eq, sympy.Ge]), u, S.Zero), *others]

    def hypothesis(self):
        u = self.pick(self.names)
        if self.chance(0.1):
            left, right = self.pair(1, [])[0], self.pick([S.Zero, S.One, self.pick(self.names)])
            return call(self.pick(RELATIONS), left, right)
        relation, bound = self.pick(
            [(sympy.Gt, 0)] * 4
            + [(sympy.Ge, 0), (sympy.Ne, 0), (sympy.Eq, 0), (sympy.Eq, 1), (sympy.Lt, S.Half), (sympy.Gt, 1)]
        )
        return call(relation, u, S(bound))

    def logic(self):
        if self.chance(0.3):
            column = sympy.Matrix([self.pair(self.pick([0, 1]), [])[0] for _ in range(2)])
            p, q = (
                call(sympy.Eq, side.as_immutable(), 0 * side.as_immutable()) for side in (column, column.T)
            )
        else:
            relation, other = self.pick(RELATIONS), self.pick(NUMBERS[:3])
            p, q = (call(relation, side, other) for side in self.pair(self.pick([1, 1, 2]), []))
        third = self.hypothesis()
        joined = self.pick(
            [
                lambda: sympy.Equivalent(p, q),
                lambda: sympy.Xor(p, q),
                lambda: sympy.Xor(p, q, third),
                lambda: sympy.Implies(p, q),
                lambda: sympy.Implies(sympy.And(p, third), q),
                lambda: sympy.Or(p, sympy.Not(q), third),
                lambda: sympy.ITE(p, q, sympy.Not(q)),
                lambda: sympy.Equivalent(p, q, third),
            ]
        )()
        return sympy.Not(joined) if self.chance(0.3) else joined

    def atom(self):
        if self.family == "matrices" or self.chance(0.03):
            return self.matrix_statement()
        if self.family == "assumptions" and self.chance(0.5):
            u = self.names[0]
            u = Derivative(u, x) if u.is_Function and self.chance(0.7) else self.pick([u, power(u, 2)])
            return call(self.pick(RELATIONS), u, S(self.pick([0, 0, 1, 2, 3, 4])))
        if self.family == "elementary" and self.chance(0.3):
            left, right = self.pick(BOUNDS)(*(self.pair(self.pick([0, 0, 1]), [])[0] for _ in range(2)))
            return call(self.pick([sympy.Ge, sympy.Ge, sympy.Gt]), left, right)
        if self.family == "long sums" and self.chance(0.4):
            return call(sympy.Eq, *self.contractions(self.pick([2, 2, 3]), [], self.chance(0.7)))
        if self.family in ("long sums", "short sums") and self.chance(0.3):
            u = self.pick([X[k], k, k - 2, self.pair(1, [k])[0]])
            summand = self.pick([power(u, 2), power(u, -2), call(Abs, u), call(exp, u)])
            return call(self.pick([sympy.Ge, sympy.Gt]), Sum(summand, (k, *self.limits([]))), S.Zero)
        left, right = self.pair(self.pick([1, 2, 2, 3]), [], FIRST_GROWTHS.get(self.family))
        if self.chance(0.2):
            u = self.pick(self.names)
            left = add(left, self.pick([power(u, 2), call(Abs, u), Float(1e-20), mul(1e-20, u), u]))
        return call(self.pick([sympy.Eq] * 4 + [sympy.Ge] * 2 + RELATIONS), left, right)

    def matrix_statement(self):
        size = self.pick([1, 2, 2, 3, 5])
        left, right = zip(*(self.pair(self.pick([0, 0, 1]), []) for _ in range(size)), strict=True)
        if self.chance(0.3):
            sides = (sympy.ImmutableMatrix(side) for side in (left, right))
            return call(self.pick([sympy.Eq, sympy.Eq, sympy.Ne]), *sides)
        rows = [[mul(left[min(p, q)], right[max(p, q)]) for q in range(size)] for p in range(size)]
        if self.chance(0.6):
            place = self.random.randrange(size)
            rows[place][place] = add(rows[place][place], self.pick([-1e-20, 1, -1, power(x, 2), x]))
        return self.pick([sc.indefinite, sc.positive_semidefinite, sc.positive_semidefinite])(rows)

    def pair(self, depth, indices, growth=None):
        if not depth:
            return self.leaves(indices)
        return getattr(self, growth or self.random.choices(GROWTHS, self.weights)[0])(depth - 1, indices)

    def smaller(self, depth, indices):
        return self.pair(self.random.randint(0, depth), indices)

    def leaves(self, indices):
        if self.chance(self.floats):
            text = self.pick(DECIMALS)
            return Float(text, 30) if self.chance(0.1) else Float(float(text)), Rational(text)
        if indices and self.chance(0.7):
            p, q = self.pick(indices), self.pick(indices)
            general = [X[p], f(p), W[p, q], add(A[p, q], W[q, p]), mul(x, W[indices[0], indices[-1]])]
            u = self.pick(general if self.family == "long sums" and self.chance(0.8) else [p, p, p - 1, X[p]])
            return u, W[q, p] if u == W[p, q] and self.chance(0.3) else u
        u = self.pick(NUMBERS if self.chance(0.2) else self.names)
        return u, self.pick(self.names) if self.chance(0.03) else u

    def arithmetic(self, depth, indices):
        (u, other_u), (v, other_v) = self.pair(depth, indices), self.smaller(depth, indices)
        inert, evaluated = self.pick([(add, sympy.Add), (mul, sympy.Mul)])
        return inert(u, v), (evaluated if self.chance(0.5) else inert)(other_v, other_u)

    def function(self, depth, indices):
        u, v = self.pair(depth, indices)
        if self.chance(0.25):
            other = self.pick(self.names + indices)
            return self.pick([(f(u), f(v)), (g(u), g(v)), (f(u, other), f(v, other))])
        function = self.pick(self.pick([SMOOTH, SMOOTH, RARE, [Abs, Abs, sympy.sign]]))
        if self.chance(self.floats / 2):
            u = add(u, 1e-20)
        return call(function, u), call(function, v)

    def power(self, depth, indices):
        u, v = self.pair(depth, indices)
        exponent = self.exponent(indices)
        return power(u, exponent), power(v, exponent)

    def exponent(self, indices):
        symbolic = [*self.names, *indices, *indices, a, n, n - 1]
        return S(self.pick(symbolic if self.chance(0.3) else EXPONENTS))

    def identity(self, depth, indices):
        identity = self.pick(IDENTITIES)
        (u, other_u), (v, other_v) = self.pair(depth, indices), self.smaller(depth, indices)
        return identity(u, v)[0], identity(other_u, other_v)[1]

    def short_sum(self, depth, indices):
        index = h if self.chance(0.1) else self.pick([i, j, k])
        first = S.Half if index is h and self.chance(0.5) else S(self.pick([0, 0, 1, 1, -1, 2]))
        last = first + self.pick([0, 1, 1, 2, 2, 3, -1, -2, -3])
        u, v = self.pair(max(depth, 1), [*indices, index])
        if index is h and self.chance(0.5):
            u = v = mul(u, sin(sympy.pi * h))
        if self.chance(0.2):
            return Sum(u, (index, first, last)), Sum(v, (index, first, last + self.pick([0, 0, 1])))
        steps, side = (range(last - first + 1), 1) if last >= first else (range(last - first + 1, 0), -1)
        v = sympy.cancel(v) if self.chance(0.1) else v
        return Sum(u, (index, first, last)), side * sympy.Add(
            *(v.xreplace({index: first + t}) for t in steps)
        )

    def limits(self, indices):
        return self.pick([(1, n), (0, n), (1, m), (0, n - 2), (n, n + 1), (1, (indices or [m])[-1])])

    def contractions(self, depth, indices, altered):
        """Sums nested as in a network's layers. If `altered`, the second has other indices in one place."""
        if not depth:
            p, q = indices[-2:]
            entry = self.pick([A[p, q], A[p, q] + W[p, q], X[p] * X[q], f(p, q), q * X[p]])
            swaps = [{p: q, q: p}, {p: q}, {q: p}]
            return entry, entry.xreplace(self.pick(swaps)) if altered else entry
        index, here = [i, k, j][len(indices)], bool(altered and indices and self.chance(0.5))
        inner = self.contractions(depth - 1, [*indices, index], altered and not here)
        outer = self.pick([lambda u: u, sympy.atan, exp, f]) if depth > 1 else lambda u: u
        places = (indices[-1], index) if indices else (index, 1)
        weights = W[places], W[places[::-1] if here else places]
        if not here and self.chance(0.5):
            weights = 1, 1
        return tuple(Sum(w * outer(u), (index, 1, n)) for w, u in zip(weights, inner, strict=True))

    def long_sum(self, depth, indices):
        index, other = self.random.sample([i, j, k], 2)
        ends = (1, n) if self.chance(0.5) else self.limits(indices)
        u, v = self.pair(depth, [*indices, index])
        if self.chance(0.4):  # sums inside a function of a sum, where an index is most easily captured
            inner = self.long_sum(min(depth, 1) if len(indices) < 1 else 0, [*indices, index])
            outer = self.pick([sympy.atan, exp, f, sympy.erf])
            u, v = (mul(w, outer(total)) for w, total in zip((u, v), inner, strict=True))
        return Sum(u, (index, *ends)), self.pick(
            [
                lambda: Sum(v, (index, *ends)),
                lambda: Sum(v, (index, *ends)),
                lambda: Sum(v.xreplace({index: other, other: index}), (other, *ends)),
                lambda: Sum(v.xreplace({index: ends[0] + ends[1] - index}), (index, *ends)),
                lambda: add(Sum(add(v, x), (index, *ends)), mul(x, ends[0] - ends[1] - 1)),
                lambda: mul(-1, Sum(v, (index, ends[1] + 1, ends[0] - 1))),
                lambda: Sum(v, (index, *ends), (other, 1, n)) / n,
            ]
        )()

    def derivative(self, depth, indices):
        u, v = self.pair(max(depth, 1), indices)
        symbols = [name for name in self.names if name.is_Symbol and not name.is_integer] or [x]
        variables = [self.pick(symbols) for _ in range(self.pick([1, 1, 1, 2]))]
        if self.chance(0.05):
            self.names[-1] = n
            return Derivative(f(x), (x, n)), Derivative(f(x), x)
        if self.chance(0.1):
            u, v = f(Derivative(u, x)), f(v.diff(x))
        if self.chance(0.2):
            return Derivative(u, *variables), Derivative(v, *variables[::-1])
        return Derivative(u, *variables), v.diff(*variables)

    def subs(self, depth, indices):
        u, v = self.pair(max(depth, 1), indices)
        name = self.pick([name for name in self.names + indices if name.is_Symbol] or [x])
        value, other = self.smaller(min(depth, 1), indices) if self.chance(0.5) else [self.pick(NUMBERS)] * 2
        return Subs(u, name, value), v.subs(name, other)
