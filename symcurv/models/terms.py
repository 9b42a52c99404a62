"""A formula as a sum of terms: their shapes, the waves in them, and which are alike but for their names."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import permutations, product
from math import pi
from typing import NamedTuple

import sympy
from sympy import Expr, Symbol

from symcurv.expressions.kinks import switch_of
from symcurv.expressions.trees import Call, call, is_call, nodes
from symcurv.models.derivation import Derivation, Staged
from symcurv.models.model import Model
from symcurv.models.structure import linear_parameters, offsets

MOST_RENAMED = 6  # parameters of a term, whose every order is tried against another's
MOST_PARTS = 64  # of a product of sums that is multiplied out


class Wave(NamedTuple):
    """A sine or cosine of an input. Parameters and inputs are indices."""

    node: Call
    input: int
    period: float  # of the argument: π if the wave is squared
    frequency: int | None  # the one parameter in the argument's slope, if that is constant
    phase: int | None  # a parameter that shifts the argument, and does nothing else
    staged: Staged  # the argument, and its slopes by the input, the phase and (of the first) the frequency


class Shape(NamedTuple):
    """Columns that depend on the same parameters, with their amplitudes left out."""

    parameters: tuple[int, ...]
    count: int  # type: ignore[assignment]
    columns: Staged
    slopes: Staged  # the columns, and then their derivatives by each parameter


class Summand(NamedTuple):
    """A shape, which like terms share, under this term's own parameters."""

    shape: Shape
    parameters: tuple[int, ...]
    phases: tuple[tuple[int, Wave], ...]  # a column and the next are this wave at phase 0, and its derivative


class Terms:
    def __init__(self, derivation: Derivation, linear: tuple[int, ...]) -> None:
        self.derivation, self.linear, self._tree = derivation, list(linear), derivation.trees[0]
        self._index = {symbol: a for a, symbol in enumerate(derivation.parameters)}

    def _parameters(self, *trees: Expr) -> tuple[int, ...]:
        symbols = {symbol for tree in trees for symbol in self.derivation.symbols(tree)}
        return tuple(sorted(self._index[symbol] for symbol in symbols if symbol in self._index))

    def _nonlinear(self, tree: Expr) -> tuple[int, ...]:
        return tuple(a for a in self._parameters(tree) if a not in self.linear)

    def _symbols(self, parameters: Iterable[int]) -> list[Symbol]:
        return [self.derivation.parameters[a] for a in parameters]

    def _inputs(self, tree: Expr) -> list[int]:
        return [
            i for i, symbol in enumerate(self.derivation.inputs) if symbol in self.derivation.symbols(tree)
        ]

    @cached_property
    def waves(self) -> list[Wave]:
        calls = [node for node in nodes(self._tree) if is_call(node, "sin") or is_call(node, "cos")]
        return [self._wave(node) for node in calls if self._inputs(node) and self._parameters(node)]

    def _wave(self, node: Call) -> Wave:
        derivative, (u,), axis = self.derivation.derivative, node.operands, self._inputs(node)[0]
        rate = derivative(u, self.derivation.inputs[axis])
        elsewhere = self._parameters(self._tree.xreplace({node: sympy.Dummy()}), rate)
        shifts = {a: derivative(u, self.derivation.parameters[a]) for a in self._parameters(u)}
        phases = [a for a, shift in shifts.items() if not self._inputs(shift) and a not in elsewhere]
        phase = next((a for a in phases if a not in self._parameters(shifts[a])), None)
        is_steady = len(rates := self._parameters(rate)) == 1 and not self._inputs(rate)
        frequency, zero = rates[0] if is_steady else None, sympy.S.Zero
        tuning = derivative(rate, *self._symbols(rates)) if is_steady else zero
        staged = self.derivation.stage([u, rate, zero if phase is None else shifts[phase], tuning])
        uses = [user for user in nodes(self._tree) if node in user.args] or [node]
        is_squared = all(user.is_Pow and user.exp.is_even for user in uses)
        return Wave(node, axis, pi if is_squared else 2 * pi, frequency, phase, staged)

    @cached_property
    def locations(self) -> dict[int, Expr]:
        """Parameters such as m in exp(-(x - m)²), each with the value at which its sum vanishes on a row."""
        found: dict[int, Expr] = {}
        for outer in nodes(self._tree):
            if isinstance(outer, Call) or (outer.is_Pow and outer.exp.is_even):
                inner = outer.operands[-1] if isinstance(outer, Call) else outer.base
                inner = switch_of(outer) if is_call(outer, "maximum") else inner
                inner = outer.operands[0] if is_call(outer, "voigt") else inner
                for total in sympy.Mul.make_args(inner):
                    for symbol, value in offsets(total, self._index) if self._inputs(total) else ():
                        found.setdefault(self._index[symbol], value)
        return found

    @cached_property
    def widths(self) -> tuple[int, ...]:
        """The parameters that a Voigt profile takes for widths. With a negative one it is no peak."""
        widths = (u for node in nodes(self._tree) if is_call(node, "voigt") for u in node.operands[1:])
        return self._parameters(*(u for u in widths if u.is_Symbol or (u.is_Mul and u.as_coeff_Mul()[0] > 0)))

    @lru_cache(maxsize=512)  # noqa: B019
    def centre(self, location: int) -> Staged:
        return self.derivation.stage([self.locations[location]])

    def _parts(self, node: Expr) -> list[Expr]:
        """Functions of the inputs, of which the node is a combination."""
        if not self._inputs(node):
            return [sympy.S.One]
        if node.is_Add:
            kept = [term for term in node.args if not is_call(term, "defined")]
            return list(dict.fromkeys(part for term in kept for part in self._parts(term)))
        parts = [sympy.S.One]
        for factor in node.args if node.is_Mul else ():
            parts = [one * other for one, other in product(parts, self._parts(factor))]
            if len(parts) > MOST_PARTS:
                return [node]
        return parts if node.is_Mul else [node]

    @cached_property
    def terms(self) -> list[Summand]:
        """A wave with a phase is two columns with none: a sin(u + p) = a cos p sin u + a sin p cos u."""
        parts = self._parts(self._tree)
        columns: dict[tuple[int, ...], list[Expr]] = {}
        phases: dict[tuple[int, ...], list[tuple[int, Wave]]] = {}
        for part in parts:
            pair, wave = self._in_quadrature(part, parts)
            known = columns.setdefault(own := self._parameters(*pair), [])
            phases.setdefault(own, []).extend([(len(known), wave)] if wave else [])
            known += pair
        terms: list[Summand] = []
        for like in self._alike([(sympy.Tuple(*trees), own) for own, trees in columns.items()]):
            trees, derivative = columns[like[0]], self.derivation.derivative
            slopes = [derivative(tree, symbol) for symbol in self._symbols(like[0]) for tree in trees]
            shape = Shape(
                like[0],
                len(trees),
                *(self.derivation.stage(each, sympy.S.Zero) for each in (trees, trees + slopes)),
            )
            terms += [Summand(shape, own, tuple(phases[tuple(sorted(own))])) for own in like]
        return terms

    @cached_property
    def are_free(self) -> bool:
        """Whether every column of the terms has a linear parameter of its own, or a wave's phase."""
        return sum(term.shape.count - len(term.phases) for term in self.terms) == len(self.linear)

    def _in_quadrature(self, part: Expr, parts: list[Expr]) -> tuple[list[Expr], Wave | None]:
        for wave in self.waves:
            if wave.phase is not None and wave.node in sympy.Mul.make_args(part):
                envelope = part / wave.node
                if not any(wave.phase in self._parameters(p) for p in (envelope, *parts) if p != part):
                    u = wave.node.operands[0].xreplace({self.derivation.parameters[wave.phase]: sympy.S.Zero})
                    sine, cosine = envelope * call("sin", u), envelope * call("cos", u)
                    return [sine, cosine] if wave.node.name == "sin" else [cosine, -sine], wave
        return [part], None

    def _alike(self, trees: Sequence[tuple[Expr, tuple[int, ...]]]) -> list[list[tuple[int, ...]]]:
        """Classes of trees that differ only in the names of these parameters, which are put in step."""
        classes: list[tuple[Expr, list[tuple[int, ...]]]] = []
        for tree, own in trees:
            rivals = [(first, like) for first, like in classes if len(like[0]) == len(own) <= MOST_RENAMED]
            for order, (first, like) in product(permutations(own) if rivals else (), rivals):
                if tree.xreplace(dict(zip(*map(self._symbols, (order, like[0])), strict=True))) == first:
                    like.append(order)
                    break
            else:
                classes.append((tree, [own]))
        return [like for _, like in classes]

    @cached_property
    def exchangeable(self) -> list[list[tuple[int, ...]]]:
        """Classes of terms that can trade all their own parameters. The one that orders them comes first."""
        found = []
        frequencies = {wave.frequency for wave in self.waves}
        telling = frequencies | (self.locations.keys() - {wave.phase for wave in self.waves})
        for total in (node for node in nodes(self._tree) if node.is_Add):
            groups: dict[tuple[int, ...], Expr] = {}
            for term in filter(self._nonlinear, total.args):
                groups[self._nonlinear(term)] = groups.get(self._nonlinear(term), 0) + term
            if len(groups) < 2:
                continue
            outside, trees = self._tree.xreplace({total: sympy.Dummy()}), []
            for tree in sorted(groups.values(), key=self._parameters):
                others = (term for term in total.args if term not in sympy.Add.make_args(tree))
                own = set(self._parameters(tree)).difference(self._parameters(outside, *others))
                trees.append(
                    (tree, tuple(sorted(own, key=lambda a: (a not in telling, a in self.linear, a))))
                )
            found += [like for like in self._alike(trees) if len(like) > 1 and like[0]]
        return found

    @cached_property
    def coupled(self) -> list[tuple[int, ...]]:
        """The nonlinear parameters of each term of the outermost sum."""
        return [*filter(None, dict.fromkeys(map(self._nonlinear, sympy.Add.make_args(self._tree))))]


_terms = lru_cache(maxsize=128)(Terms)


def terms_of(model: Model) -> Terms | None:
    """None unless the model is one formula."""
    is_formula = type(model) is Model and model.outputs == 1 and model.inputs
    return _terms(model.derivation, tuple(linear_parameters(model))) if is_formula else None
