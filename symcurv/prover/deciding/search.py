"""Is there a real point at which some statements are all defined and true?"""

import itertools
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from symcurv.algebra.ratios import NoNormalForm
from symcurv.algebra.terms import Op, Term, number, signed, substitute, subterms, subtract
from symcurv.algebra.translation import Translator, in_each_case, translating
from symcurv.algebra.writing import written
from symcurv.expressions.domains import ZERO
from symcurv.prover.deciding.bisection import Bisection
from symcurv.prover.deciding.constants import ConstantLowering, is_constant
from symcurv.prover.deciding.formulas import Lowering
from symcurv.prover.deciding.methods import BY_NORMAL_FORMS, Finding, Impossible, Judge, Methods, with_values
from symcurv.prover.deciding.smt import Solver
from symcurv.prover.reading.domains import with_domains
from symcurv.prover.witness import Witness

BY_BALLS = "by ball arithmetic"
_SIZES = (1, 2, 3, 0, -1, -2, *range(4, 13), 20, 21, 50, 51, 100, 101)
_MOST_INSTANCES = 6  # choices of the sums' limits, among those that the hypotheses allow


class PointSearch:
    """Its methods raise NoNormalForm past the deadline."""

    def __init__(self, deadline: float) -> None:
        self.deadline = deadline
        self._solver = Solver()

    def anywhere(self, statements: Sequence[Term], judge: Judge | None) -> Finding:
        """With no judge, the answer is never a point."""
        conditions = with_domains(statements)
        if any(is_constant(s) and (found := self._by_balls(s)) for s in statements):
            return found
        if not _counts(conditions):
            return self._in_a_box(conditions, statements[-1:], judge) or self._in_each_case(conditions, judge)
        return self._in_each_case(conditions, None) or (judge and self.point_with(statements, {}, judge))

    def _in_a_box(self, conditions: list[Term], goals: Sequence[Term], judge: Judge | None) -> Finding:
        """Where the conditions bound the variables: exact methods for a short while, and then bisection."""
        if not goals or (bisection := Bisection.of(conditions, goals[0])) is None:
            return None
        left = self.deadline - time.monotonic()
        with suppress(NoNormalForm):
            if found := PointSearch(self.deadline - 0.9 * left)._in_each_case(conditions, judge):
                return found
        return bisection.run(self.deadline - 0.4 * left, judge)

    def point_with(
        self, statements: Sequence[Term], fixed: Mapping[Term, Term], judge: Judge
    ) -> Witness | None:
        """A point for the judge, which already has the `fixed` values of some unknowns."""
        known = {unknown: value for unknown, value in fixed.items() if unknown.op is Op.VARIABLE}
        pinned = [signed(subtract(u, value), ZERO) for u, value in fixed.items() if u not in known]
        statements = [substitute(statement, known) for statement in (*pinned, *statements)]
        for sizes in itertools.islice(self._sizes(statements), _MOST_INSTANCES):
            conditions = with_domains(substitute(statement, sizes) for statement in statements)
            shown = {written(count): written(size) for count, size in sizes.items()}
            found = self._in_each_case(conditions, with_values(judge, shown))
            if isinstance(found, Witness):
                return found
        return None

    def _sizes(self, statements: Sequence[Term]) -> Iterator[dict[Term, Term]]:
        """Values for the symbols in sums' limits: small and equal ones first."""
        counts = _counts(statements)
        about = [s for s in statements if s.free <= set(counts) and not _counts([s])]
        mixed = itertools.chain(*(itertools.product(_SIZES[:k], repeat=len(counts)) for k in (2, 4, 12)))
        equal = [(size,) * len(counts) for size in _SIZES]
        for values in dict.fromkeys([*equal[:3], *itertools.islice(mixed, 200), *equal]):
            if all((v > 0) - (v < 0) in count.head.signs for count, v in zip(counts, values, strict=True)):
                sizes = dict(zip(counts, map(number, values), strict=True))
                tests = with_domains(substitute(statement, sizes) for statement in about)
                if not counts or not self._is_plainly_false(tests):
                    yield sizes

    def _is_plainly_false(self, conditions: list[Term]) -> bool:
        return translating(lambda ratio: Lowering(ratio).conjunction(conditions), self.deadline) is False

    def _by_balls(self, constant: Term) -> Impossible | None:
        def settle(ratio: Translator) -> Impossible | None:
            lowering = ConstantLowering(ratio)
            if lowering.conjunction(with_domains([constant])) is not False:
                return None
            return Impossible.by(BY_BALLS if lowering.used_balls else BY_NORMAL_FORMS)

        return translating(settle, self.deadline)

    def _in_each_case(self, conditions: list[Term], judge: Judge | None) -> Finding:
        findings = []
        for found in in_each_case(
            lambda ratio: Methods(ratio, conditions, self._solver, judge).run(), self.deadline
        ):
            if isinstance(found, Witness):
                return found
            findings.append(found)
        shown = [found.methods for found in findings if found]
        return Impossible(frozenset().union(*shown)) if len(shown) == len(findings) else None


def _counts(statements: Sequence[Term]) -> list[Term]:
    """The variables in the limits of sums."""
    sums = (node for node in subterms(*statements) if node.op is Op.SUM)
    ends = [end for total in sums for end in total.args[1:]]
    return [node for node in subterms(*ends) if node.op is Op.VARIABLE]
