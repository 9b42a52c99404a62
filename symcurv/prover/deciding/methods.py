"""The methods that look for a real point at which some statements hold, from the cheapest on.

"There is none" comes from normal forms, a sum of squares, or z3 on the atoms. "Here is one" comes only
from the judge, because values that suit the atoms need not be values of the true functions.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from symcurv.algebra.terms import Term
from symcurv.algebra.translation import Translator
from symcurv.prover.deciding.axioms import Analysis
from symcurv.prover.deciding.candidates import Candidates
from symcurv.prover.deciding.formulas import Formula, Lowering, all_of
from symcurv.prover.deciding.smt import Solver, Value
from symcurv.prover.deciding.squares import without_squares
from symcurv.prover.witness import Point, Witness

BY_NORMAL_FORMS = "by exact normal forms"
_REFINEMENTS = 40


@dataclass(frozen=True)
class Impossible:
    methods: frozenset[str]

    @staticmethod
    def by(method: str) -> "Impossible":
        return Impossible(frozenset([method]))


Finding: TypeAlias = Witness | Impossible | None
Judge: TypeAlias = Callable[[Point, bool], Witness | None]  # of a point, and whether it is worth much effort


def with_values(judge: Judge, fixed: Point) -> Judge:
    """A judge that adds these values to each point. They come first, and are never replaced."""
    return lambda point, thorough: judge({**fixed, **point, **fixed}, thorough)


class Methods:
    """Each has a share of the time left. With no judge, no points are tried."""

    def __init__(self, ratio: Translator, conditions: Sequence[Term], solver: Solver, judge: Judge | None):
        self._lowering, self._ring, self._solver, self._judge = Lowering(ratio), ratio.ring, solver, judge
        self._formula = self._lowering.conjunction(conditions)
        self._candidates = Candidates(ratio, self._formula, conditions)

    def run(self) -> Finding:
        if self._formula is False:
            return Impossible.by(BY_NORMAL_FORMS)
        if (formula := without_squares(self._ring, self._formula)) is False:
            return Impossible.by("by sums of squares")
        return self._by_z3(formula, share=0.1)[0] or self._by_trial() or self._by_analysis(formula)

    def _until(self, share: float) -> float:
        now = time.monotonic()
        return now + share * (self._ring.deadline - now)

    def _by_z3(
        self, formula: Formula, share: float, integers: bool = False
    ) -> tuple[Finding, dict[int, Value]]:
        values = self._solver.solve(self._ring, formula, self._until(share), integers)
        if isinstance(values, bool):
            return None if values else Impossible.by("by z3"), {}
        return self._first(lambda: self._candidates.read(values), share=1, thorough=True), values

    def _by_trial(self) -> Finding:
        return self._first(self._candidates.trials, share=0.2, thorough=False)

    def _by_analysis(self, formula: Formula) -> Finding:
        analysis = Analysis(self._lowering, formula)
        if facts := list(analysis.facts(sharp=False)):
            if found := self._by_z3(all_of([formula, *facts]), share=0.2)[0]:
                return found
            formula = all_of([formula, *analysis.facts(sharp=True)])
        for attempt in range(_REFINEMENTS):
            found, values = self._by_z3(formula, share=0.4)
            near = {variable: value.near for variable, value in values.items()}
            tangents = list(analysis.tangents(near, 2 ** (1 + attempt // 3))) if values else []
            if found or not tangents:
                return found or self._by_z3(formula, share=1, integers=True)[0]
            formula = all_of([formula, *tangents])
        return None

    def _first(self, points: Callable[[], Iterator[Point]], share: float, thorough: bool) -> Witness | None:
        if self._judge is None:
            return None
        deadline = self._until(share)
        for point in points():
            if (found := self._judge(point, thorough)) or time.monotonic() > deadline:
                return found
        return None
