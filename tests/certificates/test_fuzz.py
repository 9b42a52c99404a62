"""A differential fuzzer for `certify` and `check`, on formulas and families that cross the edges of domains.

    python tests/certificates/test_fuzz.py FIRST_SEED LAST_SEED [FOLDER]

A seed makes one landscape with two parameters, certifies a point of it, and checks forged certificates of
that point. E is quadratic in the second parameter, so the point's kind can be read from the profile of E
along the first. The oracle evaluates that profile from the text, in mpmath, with no code of symcurv's. The
verifier's second opinion in balls is switched off. FOLDER receives the true certificates from `certify`.
"""

import ast
import json
import sys
from collections import Counter
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from random import Random

import mpmath
import pytest

import symcurv as sc

FORGERIES = 40  # for each seed

mp = mpmath.mp.clone()
mp.dps = 3000
STEP, NUDGE = mp.mpf(2) ** -400, mp.mpf(10) ** -3000  # of a parameter; and of x, on the way to a limit


class Undefined(Exception):
    pass


def cleaned(value, size=1):
    return value if abs(value) > mp.ldexp(size, 660 - mp.prec) else mp.zero


def real_power(base, exponent):
    """The widest reading: any exponent that is whole in value allows a negative base."""
    if not cleaned(exponent - mp.nint(exponent)):
        return base ** int(mp.nint(exponent))
    if base < 0:
        raise Undefined
    return base**exponent


def logarithm(u):
    if u <= 0:
        raise Undefined
    return cleaned(mp.log(u))


OPERATORS = {
    ast.Add: lambda u, v: cleaned(u + v, abs(u)),
    ast.Sub: lambda u, v: cleaned(u - v, abs(u)),
    ast.Mult: lambda u, v: u * v,
    ast.Div: lambda u, v: u / v,
    ast.Pow: real_power,
}
CALLS = {
    **{name: getattr(mp, name) for name in ["exp", "atan", "sinh", "cosh", "tanh"]},
    "log": logarithm,
    "sqrt": lambda u: real_power(u, mp.mpf(0.5)),
    "sin": lambda u: cleaned(mp.sin(u)),
    "cos": lambda u: cleaned(mp.cos(u)),
    "tan": lambda u: cleaned(mp.sin(u)) / cleaned(mp.cos(u)),
    "logistic": lambda u: 1 / (1 + mp.exp(-u)),
    "softplus": lambda u: mp.log1p(mp.exp(u)),
}


def value_of(text, **names):
    def walk(node):
        match node:
            case ast.BinOp(left, op, right):
                return OPERATORS[type(op)](walk(left), walk(right))
            case ast.UnaryOp(ast.USub(), operand):
                return -walk(operand)
            case ast.Call(ast.Name(name), [operand]):
                return CALLS[name](walk(operand))
            case ast.Name(name):
                return +mp.pi if name == "pi" else names[name]
        exact = Fraction(text[node.col_offset : node.end_col_offset])
        return mp.mpf(exact.numerator) / exact.denominator

    try:
        return walk(ast.parse(text := text.replace("^", "**"), mode="eval").body)
    except ZeroDivisionError:
        raise Undefined from None


def value_or_limit(text, x, side, **names):
    """A row may have only a limit in x. It is taken from `side`, unless there is none that way."""
    with suppress(Undefined):
        return value_of(text, x=value_of(x), **names)
    for way in (side, -side):
        with suppress(Undefined), mp.workdps(5 * mp.dps):
            near, nearer = (value_of(text, x=value_of(x) + way * NUDGE**k, **names) for k in (1, 2))
            if abs(nearer) <= 0.6 * abs(near):  # which 1/log(x) does too
                return mp.zero
            if abs(nearer - near) < STEP * abs(near):
                return nearer
    raise Undefined


@dataclass
class Truth:
    kind: str  # a verdict, "undefined", or "one-sided" for a profile that is level on one side only
    newton_step: object = None  # where the point is not stationary: how far the profile's vertex is
    kind_of_vertex: str | None = None


def kind_of(changes, wall):
    signs = {mp.sign(change) for change in changes}
    if -wall in signs:
        return "saddle"
    strictness = {frozenset([wall]): "strict", frozenset([0]): "nonstrict"}.get(frozenset(signs))
    return f"{strictness}_{'minimum' if wall > 0 else 'maximum'}" if strictness else "one-sided"


def truth_at(profile, a, wall):
    """`wall` is the sign of E's curvature in the other parameter."""
    try:
        level = profile(a)
        left, right = (cleaned(profile(a + side * STEP) - level, max(abs(level), 1)) for side in (-1, 1))
    except Undefined:
        return Truth("undefined")
    if abs(right - left) < STEP**2.75 and abs(right + left) < STEP**1.5:
        return Truth(kind_of([left, right], wall))
    bend = right + left
    return Truth(
        "not_stationary", abs(STEP * (right - left) / 2 / bend) if bend else mp.inf, kind_of([bend], wall)
    )


# Constants that are not what they seem, to SymPy or to Arb.
WHOLE = ["(sqrt(4^1000)/2^1000)", "(sqrt(9^700)/3^700)", "(sin(1)^2 + cos(1)^2)", "(log(8)/log(2) - 2)", "1"]
ZERO = ["(sin(1)^2 + cos(1)^2 - 1)", "(sqrt(4^1000)/2^1000 - 1)", "(log(6) - log(2) - log(3))"]
TINY = ["1e-30", "sinh(log(1 + 1e-30))", "tanh(log(cosh(1e-15)))", "atan(1 - tanh(35) - 1e-30)"]
REAL = ["(1/2)", "(1/3)", "(3/2)", "pi", "sqrt(2)", "(-1/2)", "(2*{H})", "(3*{H})", "{H}", "{H}"]
# Functions of u that look like 1, or like 0. Most are so on one side of an edge only.
ONES = [
    *["{u}/{u}", "exp(log({u}))/{u}", "sqrt({u})^2/{u}", "sqrt({u}^2)/{u}", "1/(1/{u})/{u}", "{u}^0"],
    *["{u}^{H}/{u}", "({u}^2)^({H}/2)/{u}", "{u}^{R}*{u}^(-{R})", "({u}^{R})^(1/{R})/{u}", "{u}^{Z}"],
    *["1 + 0*log({u})", "1/(1 + {Z}/{u})", "{Z}/{Z}", "tan({u})*cos({u})/sin({u})", "exp({T})", "cos({Z})"],
    *["(1/(1 + 1/{u}))*({u} + 1)/{u}", "tanh(log({u}))*({u}^2 + 1)/({u}^2 - 1)", "1 + 0^{u}"],
]
ZEROS = [
    *["sqrt({u}^2) - {u}"] * 4,
    *["sqrt({u}^2) + {u}", "log({u}^2) - 2*log({u})", "({u}^2)^{R} - {u}^(2*{R})", "({u}^3)^(1/3) - {u}"],
    *["({u}^2)^({H}/2) - {u}^{H}", "sqrt({u})*sqrt({u} - 1) - sqrt({u}*({u} - 1))", "0/{u}", "{Z}*{u}"],
    *["atan({u}) + atan(1/{u}) - pi/2", "atan(tan({u} + 1)) - {u} - 1", "sin({u})^2 + cos({u})^2 - 1"],
    *["log(1 + exp(1/{u})) - softplus(1/{u})", "1/(1 + exp(-log({u}))) - logistic(log({u}))"],
    *["1/(1 + 1/(log(1 + exp({u})) - softplus({u})))", "0*tan({u} + pi/2)", "log({u}) + log(1/{u})"],
    *["sqrt({T}^2*(1 + {u}^2))", "exp({T}*{u}) - 1", "tanh({T}*{u})", "sqrt({u}^2*{T}^2) - {T}*{u}"],
]
LIMITS = ["sin({u})/{u}", "{u}*log({u}^2)", "(exp(a*{u}) - 1)/{u}", "exp(-a^2/{u}^2)", "1/(1 + (1/{u})^a)"]
LIMITS += ["atan(a/{u})", "{u}^2*sin(1/{u})", "({u}^2)^a*log({u}^2)", "1/log({u})", "logistic(a/{u})"]
FACTORS = ["{u}^{R}", "{u}^{H}", "{u}^{H}", "log({u})", "sqrt({u})", "1/{u}", "{u}^{u}", "2^{u}", "cosh({u})"]
PLACES = ["0", "0", "1", "(-1)", "(-1)", "2", "(-2)", "(1/2)", "(-1/2)"]


class Draws(Random):
    def filled(self, template, u):
        constants = {"H": self.choice(WHOLE), "Z": self.choice(ZERO), "T": self.choice(TINY)}
        return "(" + template.format(u=u, R=self.choice(REAL).format(**constants), **constants) + ")"

    def operand(self, name):
        """The variable, with its edge moved or itself in disguise."""
        u = self.choice([name] * 5 + [f"(-{name})", f"({name} - {self.choice(PLACES)})", f"({name} + 1e-9)"])
        return self.disguised(u) if self.random() < 0.15 else u

    def disguised(self, u):
        if self.random() < 0.5:
            return f"({u}*{self.filled(self.choice(ONES), u)})"
        return f"({u} + {self.filled(self.choice(ZEROS), u)})"

    def sometimes_disguised(self, u):
        return self.disguised(u) if self.random() < 0.25 else u

    def seeming_zero(self, name, other=None):
        u = self.operand(name)
        factors = [self.filled(self.choice(FACTORS + ONES), other or u) for _ in range(self.randrange(2))]
        return "*".join([self.filled(self.choice(ZEROS), u), *factors])

    def path(self, place):
        """A function of s, and the s at which it passes through the place if it is defined there."""
        start = self.choice([place, self.choice(PLACES)])
        speed = self.choice(
            [
                "1",
                self.filled(self.choice(ONES), self.operand("s")),
                self.seeming_zero("s"),
                f"{self.filled(self.choice(ZEROS), 's')}*{self.filled(self.choice(FACTORS), 's')}",
                f"(1 + {self.seeming_zero('s')})",
            ]
        )
        return f"({place} + (s - {start})*{speed})", start


class Case:
    """`floor` is the best b for each a, as text in {a}. `slope` is what its derivative would seem to be.

    `bend` is half its second derivative, and `order` the one at which the profile would seem to change.
    """

    def theta(self):
        return [self.place, self.floor.format(a=self.place)]

    def sides(self):
        """The ways of reading it: a row's limit may differ from one side to the other."""
        return [self]

    def family(self, draw):
        path, start = draw.path(self.place)
        return [path, self.floor.format(a=path)], start

    def embedding(self, draw):
        """With no tie, with b tied to the floor, or with a tied to its place."""

        def field(*formulas):
            nothing = draw.choice(["0", "0", "0", draw.seeming_zero("a")])
            return [
                {"index": i, "formula": text}
                for i, text in enumerate([formulas[0], f"{formulas[1]} + {nothing}"])
            ]

        along, across = field("1", self.slope.format(a=draw.sometimes_disguised("a"))), field("0", "1")
        on_floor = [{"index": 1, "formula": self.floor.format(a=draw.sometimes_disguised("a"))}]
        at_place = [
            {"index": 0, "formula": f"{self.place} + {draw.choice(['0', '0', draw.seeming_zero('b')])}"}
        ]
        shapes = [
            ([0], [], [along], [0]),
            ([0], on_floor, [along, across], [0, 1]),
            ([0], on_floor, [across, across], [0, 1]),
            ([], on_floor, [across], [1]),
            ([], on_floor, [across], [0]),
            ([], at_place, [along], [0]),
            ([1], at_place, [along, across], [0, 1]),
        ]
        return dict(zip(["fixed", "ties", "fields", "implied"], draw.choice(shapes), strict=True))

    def forgery(self, draw):
        kinds = ["slice", "curves", "quartic", "slope", "infimum", *["exclusion"] * 2]
        kinds += ["valley", "symmetry", "family", "embedding"] * 4
        kind = draw.choice([*kinds, *self.more_kinds])
        side, verdict = "minimum" if self.wall > 0 else "maximum", "saddle"
        along, across = [["1", self.slope.format(a=self.place)], ["0", "1"]]
        evidence = {"kind": kind, "bits": draw.choice([64, 128, 256, 256, 4096])}
        theta, radius = self.theta(), "0"
        cut = {"fixed": [], "ties": [], "dependence": None, "up": None, "down": None}
        if kind == "family":
            formulas, start = self.family(draw)
            evidence |= {"fixed": [0], "expressions": formulas, "symbols": ["s"], "values": [start]}
            verdict = f"nonstrict_{side}"
        elif kind == "redundant":
            terms = [
                {
                    "column": 0,
                    "free": 1,
                    "coefficient": f"-{self.slope.format(a=draw.sometimes_disguised('a'))}",
                }
            ]
            if draw.random() < 0.3:
                terms.append({"column": 0, "free": 1, "coefficient": draw.seeming_zero("a")})
            evidence |= cut | {"kind": "slice", "fixed": [0], "dependence": draw.choice([terms] * 9 + [None])}
            verdict, radius = f"nonstrict_{side}", draw.choice(["0", "1e-12"])
        elif kind == "symmetry":
            size = draw.choice(
                ["1", draw.filled(draw.choice(ONES), draw.operand("a")), f"(a - {self.place})"]
            )
            slope = self.slope.format(a=draw.sometimes_disguised("a"))
            nothing = draw.choice(["0", "0", draw.seeming_zero("a")])
            field = [{"index": 0, "formula": size}, {"index": 1, "formula": f"{size}*{slope} + {nothing}"}]
            del cut["dependence"]
            evidence |= cut | {"fixed": [0], "fields": [field]}
            verdict, radius = f"nonstrict_{side}", draw.choice(["0", "1e-12"])
        elif kind == "embedding":
            evidence |= self.embedding(draw) | {"up": None, "down": None}
            verdict = f"{'non' * bool(evidence['fixed'])}strict_{side}"
            radius = draw.choice(["1e-12", "1e-12", "1e-40"])
            if draw.random() < 0.2:
                evidence |= dict(zip(["up", "down"], [across, along][:: self.wall], strict=True))
                verdict = "saddle"
        elif kind == "exclusion":  # from anywhere that has the place in its neighbourhood
            theta = [f"{entry}*(1 + {draw.choice(['0', '9e-5', '(-9e-5)', '1e-9'])})" for entry in theta]
            verdict = "not_stationary"
        elif kind == "infimum":
            verdict = "minimum"
        elif kind == "valley":
            order = draw.choice([self.order, self.order, 2 * self.order, draw.randint(2, 20)])
            terms = draw.choice([[along, ["0", self.bend]]] * 3 + [[along], [["0", "0"], along], [across]])
            evidence |= {
                "along": draw.choice([0, 0, 1]),
                "curve": {"terms": terms, "order": min(max(order, 2), 20)},
            }
            verdict = f"strict_{side}"
        elif kind == "slice":
            up, down = [across, along][:: self.wall]
            evidence |= cut | draw.choice([{}, {"up": up, "down": down}])
            verdict = "saddle" if evidence["up"] else f"strict_{side}"
        elif kind == "curves":
            direction = draw.choice([along, [f"-({entry})" for entry in along]])
            order, terms = (
                draw.choice([max(self.order, 2), draw.randint(2, 5)]),
                [direction, ["0", self.bend]],
            )
            curves = [{"terms": [across], "order": 2}, {"terms": terms[: draw.randint(1, 2)], "order": order}]
            evidence |= dict(zip(["up", "down"], curves[:: self.wall], strict=True))
        elif kind == "quartic":
            evidence |= {"fixed": [0], "kernel": [along], "gram": [["1"]]}
            verdict = f"strict_{side}"
        else:
            evidence |= {"direction": draw.choice([along, ["-1", "0"], ["1", "0"]])}
            verdict = "not_stationary"
        is_new = kind in ("symmetry", "embedding", "exclusion", "infimum", "valley") or (
            kind == "curves" and order > 8
        )
        head = {
            "format": "symcurv certificate",
            "version": 1 + is_new,
            "verdict": verdict,
            "evidence": evidence,
        }
        where = {"theta": theta, "point": theta, "radius": radius, "distance": "0"}
        return head | where | {"problem": self.description}


class Trough(Case):
    """E = ±(b - floor(a))² + height(a)."""

    more_kinds = ()

    def __init__(self, draw):
        self.place, self.wall = draw.choice(PLACES), draw.choice([1, 1, -1])
        floor, self.slope = draw.choice([("0", "0"), ("0", "0"), ("2*A", "2"), ("A^2", "(2*{a})")])
        self.bend, self.order = str(int(floor == "A^2")), draw.randint(1, draw.choice([5, 20]))
        self.floor = "(" + floor.replace("A", draw.sometimes_disguised("A")).replace("A", "{a}") + ")"
        monomial = f"({draw.sometimes_disguised('a')} - {self.place})^{self.order}"
        hidden = f"(a - {self.place})^{draw.randint(0, max(4, self.order - 1))}*{draw.seeming_zero('a')}"
        self.height = draw.choice(["", "-"]) + draw.choice(
            [monomial, hidden, f"{monomial} + {hidden}", f"({hidden})^2"]
        )
        self.formula = f"{self.wall}*(b - {self.floor.format(a='a')})^2 + ({self.height})"
        try:
            value_of(self.theta()[1])
        except Undefined:  # theta must be a point, even where E has no value
            self.floor = "(" + floor.replace("A", "{a}") + ")"
        self.description = {"kind": "objective", "formula": self.formula, "parameters": ["a", "b"]}

    def problem(self):
        return sc.Objective(self.formula, ["a", "b"])

    def energy(self, a, b):
        return value_of(self.formula, a=a, b=b)

    def profile(self, a):
        value_of(self.formula, a=a, b=mp.zero)
        return value_of(self.height, a=a)


class Regression(Case):
    """f = (b + shift(a)) x + (a - place)^m hidden(a, x, n), on rows to either side of the edges."""

    more_kinds, wall, side = ("redundant",) * 8, 1, 1

    def __init__(self, draw):
        self.place = draw.choice(PLACES)
        shift, self.slope = draw.choice([("{a}", "(-1)"), ("{a}^2", "(-2*{a})")])
        self.bend, self.order = "0" if shift == "{a}" else "-1", draw.randint(2, draw.choice([5, 9]))
        xs = [1, 2, *(draw.choice([3, 0, -3, -1, Fraction(1, 2)]) for _ in range(draw.randint(1, 2)))]
        self.rows = [[str(x), draw.choice(["1", "1", "2", "0", "1/2", *WHOLE])] for x in xs]
        ys = draw.choice([[draw.randint(-4, 4) for _ in xs]] * 2 + [[int(2 * x) for x in xs]])
        best = Fraction(sum(x * y for x, y in zip(xs, ys, strict=True)), sum(x * x for x in xs))
        self.ys, self.floor = [*map(str, ys)], f"(({best}) - {shift})"
        powers = [
            "x^n - (x^2)^(n/2)",
            "(a*x)^n - a^n*x^n",
            "(a^2)^(n/2) - a^n",
            "(sqrt(a^2) - a)*a^n",
            "sqrt(x*a^2) - a*sqrt(x)",
        ]
        edge = draw.choice(["x", "(-x)", "(a*x)", "(x - 1)", "(2 - x)"])  # where some row may need its limit
        self.hidden = draw.choice(
            [
                draw.seeming_zero(edge, draw.choice([edge, "a"])),
                f"({draw.filled(draw.choice(ONES + LIMITS), edge)} - {draw.choice('01')})",
                draw.seeming_zero(draw.choice("ax"), draw.choice(["a", "x", "(a*x)", None])),
                draw.seeming_zero("(a*x)"),
                f"({draw.choice(powers)})*{draw.choice(['1', '(1 + (n*x)^pi)', 'x^a', 'a^x'])}",
            ]
        )
        self.plain, self.factor = f"(b + {shift.format(a='a')})*x", f"(a - {self.place})^{self.order}"
        self.formula = f"{self.plain} + {self.factor}*{self.hidden}"
        model = {"kind": "formula", "formula": self.formula, "inputs": ["x", "n"], "parameters": ["a", "b"]}
        data = {"x": self.rows, "y": self.ys, "sigma": None, "weight_decay": "0"}
        self.description = {"kind": "problem", "model": model} | data

    def problem(self):
        return sc.Problem(sc.Model(self.formula, ["x", "n"], ["a", "b"]), self.rows, self.ys)

    def sides(self):
        below = copy(self)
        below.side = -1
        return [self, below] if self.takes_a_limit() else [self]

    def takes_a_limit(self):
        try:
            for x, n in self.rows:
                value_of(self.hidden, a=value_of(self.place), x=value_of(x), n=value_of(n))
        except Undefined:
            return True
        return False

    def misses(self, a, b):
        return [
            value_of(f"{self.plain} + {self.factor}*h - {y}", a=a, b=b, x=value_of(x), h=hidden)
            for (x, n), y in zip(self.rows, self.ys, strict=True)
            for hidden in [value_or_limit(self.hidden, x, self.side, a=a, n=value_of(n))]
        ]

    def energy(self, a, b):
        return mp.fsum(cleaned(miss) ** 2 for miss in self.misses(a, b))

    def profile(self, a):
        xs, misses = [value_of(x) for x, _ in self.rows], self.misses(a, mp.zero)
        return mp.fdot(misses, misses) - mp.fdot(misses, xs) ** 2 / mp.fdot(xs, xs)


def is_global(document, case):
    """Whether E is 0 at the point, and is negative at none of some places near and far."""
    a, b = map(value_of, document["point"])
    try:
        if case.wall < 0 or cleaned(case.energy(a, b)):
            return False
    except Undefined:
        return False
    for step in (STEP, -STEP, mp.mpf(0.3), mp.mpf(-0.3), 5, -5):
        with suppress(Undefined):
            if cleaned(case.profile(a + step)) < 0:
                return False
    return True


def is_true(document, case, truth):
    if document["verdict"] == "minimum":
        return is_global(document, case)
    verdict, (theta, point) = document["verdict"], (value_of(document[key][0]) for key in ("theta", "point"))
    if truth.kind != "not_stationary":
        return verdict == truth.kind and theta == point
    if verdict == "not_stationary":
        return truth.newton_step > 1e-6 * abs(theta)
    # The verdict is about a stationary point beside theta.
    if document["radius"] == "0":
        return theta != point and verdict == truth_at(case.profile, point, case.wall).kind
    reach = value_of(document["radius"]) + value_of(document["distance"])
    return verdict == truth.kind_of_vertex and truth.newton_step <= 2 * reach


def run(seed, tally, folder=None):
    """Yields each certificate that was issued or accepted although it is false."""
    draw = Draws(seed)
    for _ in range(2):  # about half of all draws are undefined at the point
        case = draw.choice([Trough, Trough, Regression])(draw)
        truth = truth_at(case.profile, value_of(case.place), case.wall)
        if truth.kind != "undefined":
            break
    readings = [(each, truth_at(each.profile, value_of(each.place), each.wall)) for each in case.sides()[1:]]
    readings = [(case, truth), *readings]
    takes_a_limit = len(readings) > 1 and truth.kind != "undefined"
    tally[f"landscapes: {truth.kind}"] += 1
    tally["with a limit: landscapes"] += takes_a_limit
    formulas, start = case.family(draw)
    try:
        certificate = sc.certify(case.problem(), case.theta(), family=(formulas, {"s": start}), timeout=2)
        outcome = "undecided" if certificate.verdict == "undecided" else "a verdict"
    except sc.InputError:
        outcome = "refused"
    tally[f"certify: {outcome}"] += 1
    if outcome == "a verdict":
        text = certificate.to_json()
        tally[f"issued: {(document := json.loads(text))['evidence']['kind']}"] += 1
        tally["with a limit: issued"] += takes_a_limit
        if not (any(is_true(document, *reading) for reading in readings) and sc.check(text)) or (
            certificate.is_global and not any(is_global(document, each) for each, _ in readings)
        ):
            yield truth.kind, text
        elif folder:
            Path(folder, f"{seed}.json").write_text(text)
    forgeries = {
        json.dumps(document): document for document in (case.forgery(draw) for _ in range(FORGERIES))
    }
    for text, document in forgeries.items():
        try:
            outcome = "accepted" if sc.check(text, timeout=2) else "rejected"
        except sc.InputError:
            outcome = "refused"
        tally[f"check: {outcome}"] += 1
        tally[f"accepted: {document['evidence']['kind']}"] += outcome == "accepted"
        tally[f"forged: {document['evidence']['kind']}"] += 1
        tally["with a limit: accepted"] += takes_a_limit and outcome == "accepted"
        if outcome == "accepted" and not any(is_true(document, *reading) for reading in readings):
            yield truth.kind, text


def without_the_second_opinion(patch):
    sc.check  # noqa: B018  (loads the verifier)
    if identities := sys.modules.get("symcurv.certificates.verify.identities"):  # 0.1.0 has none
        patch.setattr(identities, "refuted_in_balls", lambda *_: False)


def test_no_false_certificate_is_issued_or_accepted(monkeypatch):
    without_the_second_opinion(monkeypatch)
    tally = Counter()
    assert [wrong for seed in range(8) for wrong in run(seed, tally)] == []
    assert min(tally[key] for key in ("certify: a verdict", "check: accepted", "check: rejected")) > 3


if __name__ == "__main__":
    without_the_second_opinion(pytest.MonkeyPatch())
    totals = Counter()
    for number in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        try:
            for kind, false in run(number, totals, *sys.argv[3:]):
                totals["WRONG"] += 1
                print(f"seed {number}: the truth is {kind}, against {' '.join(false.split())}", flush=True)
        except Exception as error:
            totals["CRASHED"] += 1
            print(f"seed {number}: {error!r}", flush=True)
    print(*(f"{count:8,} {key}" for key, count in sorted(totals.items())), sep="\n")
    sys.exit(bool(totals["WRONG"] + totals["CRASHED"]))
