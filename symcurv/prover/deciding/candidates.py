"""Points worth checking. Nothing here is trusted: a poor guess costs only time."""

import itertools
import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property

import sympy

from symcurv.algebra.atoms import Kind
from symcurv.algebra.ratios import NoNormalForm, Ratio
from symcurv.algebra.reading import Reader
from symcurv.algebra.terms import (
    ONE,
    Op,
    Term,
    call,
    multiply,
    number,
    owner_of,
    substitute,
    subterms,
    subtract,
    term,
)
from symcurv.algebra.translation import Translator, translating
from symcurv.algebra.unknowns import Facts, Unsupported
from symcurv.algebra.writing import written
from symcurv.prover.deciding.formulas import Formula, HasSign, Joined, variables_of
from symcurv.prover.deciding.smt import Value
from symcurv.prover.reading.domains import opened
from symcurv.prover.witness import Point, simple_values

_TRIALS = 40
_INVERSES = {Kind.EXP: "log", Kind.LOG: "exp"}


def unknowns_in(*roots: Term) -> list[Term]:
    """The variables, and the values of bases and functions, each derivative after those of lower order."""
    found = []
    for node in subterms(*roots, parts=opened):
        if node.op is Op.VARIABLE:
            found.append(node)
        elif node.op is Op.APPLY:
            lower = itertools.product(*(range(order + 1) for order in node.head[1]))
            found += [term(Op.APPLY, (node.head[0], orders), *node.args) for orders in lower]
    return list(dict.fromkeys(found))


def _facts(unknown: Term) -> Facts:
    owner = owner_of(unknown)
    return owner.facts if owner else frozenset()


@cache
def _simple_terms(facts: Facts) -> list[Term]:
    return [*map(Reader(), simple_values(facts))] or [ONE]


class Candidates:
    """Guesses are values for the ring's atoms. A point gives them to the unknowns as the user wrote those."""

    def __init__(self, ratio: Translator, formula: Formula, conditions: Sequence[Term]) -> None:
        self._ratio, self._ring, self._formula, self._conditions = ratio, ratio.ring, formula, conditions
        self._tried: list[dict[Term, Term]] = []

    def trials(self) -> Iterator[Point]:
        """Simple values, the same on every run."""
        pick = random.Random(0).choice
        return self._completed(
            {u: pick(values) for u, values in self._choices.items()} for _ in range(_TRIALS)
        )

    def read(self, values: dict[int, Value]) -> Iterator[Point]:
        """From z3's answer: its unknowns' values, then the values that its exp and log atoms imply."""
        ring = self._ring
        atoms = {ring.atoms[variable]: value.exact for variable, value in values.items()}
        guess = {atom.meaning: value for atom, value in atoms.items() if atom.meaning in self._choices}
        yield from self._completed([guess])
        for atom in (atom for atom in atoms if atom.kind in _INVERSES):
            argument = atom.arguments[-1]
            if argument.denominator.is_one() and argument.numerator.total_degree() == 1:
                variable, *others = variables_of([argument])
                if not others and (unknown := ring.atoms[variable].meaning) in self._choices:
                    slope = argument.numerator.leading_coefficient()
                    offset = ring.term(argument - ring.generator(variable).scaled(slope))
                    inverse = call(_INVERSES[atom.kind], atoms[atom])
                    guess[unknown] = self._tidied(multiply(number(1 / slope), subtract(inverse, offset)))
        yield from self._completed([guess])

    def _completed(self, guesses: Iterable[dict[Term, Term]]) -> Iterator[Point]:
        for guess in guesses:
            values = {unknown: choices[0] for unknown, choices in self._choices.items()} | guess
            for unknown, solution in self._solutions.items():
                values[unknown] = self._tidied(substitute(solution, values))
            if values not in self._tried:
                self._tried.append(values)
                yield {key: written(values[unknown]) for key, unknown in self._keys.items()}

    def _tidied(self, constant: Term) -> Term:
        """Its normal form, unless that is longer."""
        with suppress(NoNormalForm, Unsupported):
            form = translating(lambda ratio: ratio.normal_form(constant), self._ring.deadline)
            return form if len(list(subterms(form))) <= len(list(subterms(constant))) else constant
        return constant

    @cached_property
    def _keys(self) -> dict[sympy.Expr, Term]:
        """Each unknown as SymPy writes it, and in normal form."""
        unknowns = sorted(
            unknowns_in(*self._conditions), key=lambda u: (bool(u.args), "" if u.args else str(u.head))
        )
        atoms = (self._ring.atom_of(self._ratio(unknown).numerator) for unknown in unknowns)
        return {written(u): atom.meaning if atom else u for u, atom in zip(unknowns, atoms, strict=True)}

    @cached_property
    def _choices(self) -> dict[Term, list[Term]]:
        return {unknown: _simple_terms(_facts(unknown)) for unknown in self._keys.values()}

    @cached_property
    def _solutions(self) -> dict[Term, Term]:
        """Equations such as y = exp(x), each solved for an unknown that is linear in it and new."""
        ring, formula = self._ring, self._formula
        derived = [atom.meaning for atom in ring.atoms.values() if atom.meaning not in self._choices]
        if not derived:  # z3's own values are exact
            return {}
        solutions, taken = {}, set(subterms(*derived))
        parts = formula.parts if isinstance(formula, Joined) and formula.every else [formula]
        for zero in (
            part.ratio.numerator for part in parts if isinstance(part, HasSign) and part.signs == {0}
        ):
            for variable, atom in ring.atoms.items():
                if atom.meaning not in taken and zero.degrees()[variable] == 1:
                    slope = zero.derivative(variable)
                    solutions[atom.meaning] = ring.term(
                        Ratio.of(slope * ring.context.gen(variable) - zero, slope)
                    )
                    break
            taken |= set(subterms(ring.term(zero)))
        return solutions
