"""`prove`: a statement is proved when the hypotheses have a real solution, the statement is defined at
every such solution, there is none at which it fails, and the witness does not object."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from symcurv.algebra.atoms import OUT_OF_TIME
from symcurv.algebra.ratios import NoNormalForm
from symcurv.algebra.reading import Reader
from symcurv.algebra.terms import Op, Term, opposite, unguarded
from symcurv.algebra.unknowns import NotReal, Unsupported
from symcurv.algebra.writing import written
from symcurv.deadline import OutOfTime, within
from symcurv.errors import InputError, quoted
from symcurv.prover.deciding.bisection import BY_BISECTION
from symcurv.prover.deciding.existence import changes_sign, solve
from symcurv.prover.deciding.methods import Finding, Impossible, Judge, with_values
from symcurv.prover.deciding.search import BY_BALLS, PointSearch
from symcurv.prover.printing import condition_text, where
from symcurv.prover.reading.domains import domain, implies_its_domain
from symcurv.prover.reading.inputs import conjuncts, expression_of, hypotheses_of, statement_of
from symcurv.prover.reading.logic import Statement, read_statement
from symcurv.prover.witness import Point, Truth, Witness, confirm, objection
from symcurv.status import Status

_NEITHER = "neither a proof nor a checked counterexample was found"
_GRACE = 0.1  # seconds


@dataclass(frozen=True)
class Proof:
    status: Status
    reason: str
    counterexample: dict[sympy.Expr, sympy.Expr] | None = None
    used_balls: bool = False  # whether the answer rests on enclosures: Arb on constants, or intervals

    def __bool__(self) -> bool:
        """True only if proved, so that `assert prove(...)` means what it says."""
        return self.status is Status.PROVED


class NotShown(Exception):
    """Something that a proof needs was not shown. The message is the reason for `unknown`."""


def prove(statement: Any, given: Any = (), timeout: float = 10) -> Proof:
    """Decide a statement for all real values of its symbols that meet `given` and their own assumptions.

    `proved` includes that every denominator, logarithm, root and derivative is defined there. `refuted` comes
    with a point that was checked in the statement itself. All else is `unknown` within `timeout` seconds.
    """
    if isinstance(timeout, bool) or not isinstance(timeout, Real) or not 0 < timeout < math.inf:
        raise InputError(f"timeout must be a positive number of seconds; got {quoted(timeout)}")
    return _guarded(lambda decision: decision.with_second_opinion(), statement, given, float(timeout))


def _prove_without_veto(statement: Any, given: Any, timeout: float) -> Proof:
    """For the fuzzer, which must see the faults that the veto would hide."""
    return _guarded(lambda decision: decision.answer(), statement, given, timeout)


def disprove(
    statement: Boolean, given: Sequence[Boolean], at: Mapping[Any, Any] | None, timeout: float
) -> Proof:
    """Look only for a counterexample, and only among points with the values in `at`."""
    if not all(isinstance(key, sympy.Expr) for key in at or {}):
        raise InputError(f"the keys of `at` must be SymPy symbols; got {quoted(at)}")
    point = {key: expression_of(value) for key, value in (at or {}).items()}
    if not all(value.is_number for value in point.values()):
        raise InputError(f"the values of `at` must be numbers; got {quoted(at)}")

    def decide(decision: Decision) -> Proof:
        if found := decision.counterexample_with(point):
            return _refuted(found)
        raise NotShown("no point was found that meets the hypotheses and breaks the statement")

    return _guarded(decide, statement, given, timeout)


def _guarded(decide: Callable[["Decision"], Proof], statement: Any, given: Any, timeout: float) -> Proof:
    """The work watches its deadline. The watchdog is for the parts that do not."""

    def work() -> Proof:
        search = PointSearch(time.monotonic() + timeout)
        return decide(Decision(statement_of(statement, "the statement"), hypotheses_of(given), search))

    try:
        return within(timeout + _GRACE, work)
    except NotReal as error:
        raise InputError(str(error)) from None
    except NotShown as gap:
        return Proof(Status.UNKNOWN, str(gap))
    except (Unsupported, NoNormalForm) as obstacle:
        return Proof(Status.UNKNOWN, f"not decided: {obstacle}")
    except OutOfTime:
        return Proof(Status.UNKNOWN, f"not decided: {OUT_OF_TIME}")
    except RecursionError:
        return Proof(Status.UNKNOWN, "not decided: the statement is nested too deeply")


def _refuted(witness: Witness) -> Proof:
    return Proof(Status.REFUTED, f"false {where(witness.point)}", witness.point, witness.used_balls)


def _judge(statement: Statement, given: Sequence[Statement], wanted: Truth) -> Judge:
    originals = [hypothesis.original for hypothesis in given]
    return lambda point, thorough: confirm(statement.original, originals, point, wanted, thorough)


class Decision:
    """One statement and its hypotheses, read once."""

    def __init__(self, statement: Boolean, given: Sequence[Boolean], search: PointSearch) -> None:
        self._read, self._search = Reader(), search
        self._statement = read_statement(statement, self._read)
        self._given = [read_statement(hypothesis, self._read) for hypothesis in given]
        self._solution: Point = {}  # of the hypotheses

    def with_second_opinion(self) -> Proof:
        proof, given = self.answer(), [hypothesis.original for hypothesis in self._given]
        if proof and (found := objection(self._statement.original, given, self._solution)):
            raise NotShown(
                f"a proof was found, but a second opinion makes the statement {found.truth.name.lower()} "
                f"{where(found.point)}. That is a fault in symcurv: please report it"
            )
        return proof

    def answer(self) -> Proof:
        self._require_defined_hypotheses()
        parts = (read_statement(part, self._read) for part in conjuncts(self._statement.original))
        findings = []
        for part in {part.term: part for part in parts}.values():
            found = self._failure(part.term, self._given, _judge(part, self._given, Truth.FALSE))
            if isinstance(found, Witness) and part.original is not self._statement.original:
                found = self.counterexample_with(found.point)  # the other parts need values too
            if isinstance(found, Witness):
                return _refuted(found)
            findings.append(found)
        self._require_solution()
        self._require_defined(self._statement, "the statement", self._given)
        if None in findings:
            raise NotShown(
                f"not decided: {OUT_OF_TIME if time.monotonic() >= self._search.deadline else _NEITHER}"
            )
        methods = {method for found in findings if found for method in found.methods}
        reason = (
            " and ".join(sorted(methods)) or "SymPy had already evaluated it; evaluate=False keeps it whole"
        )
        return Proof(Status.PROVED, reason, used_balls=not methods.isdisjoint([BY_BALLS, BY_BISECTION]))

    def counterexample_with(self, point: Point) -> Witness | None:
        fixed = {self._unknown(key): self._read(value) for key, value in point.items()}
        exact = {key: written(self._read(v)) if v.is_Float else v for key, v in point.items()}
        judge = with_values(_judge(self._statement, self._given, Truth.FALSE), exact)
        statements = [*(hypothesis.term for hypothesis in self._given), opposite(self._statement.term)]
        return judge({}, True) or self._search.point_with(statements, fixed, judge)

    def _unknown(self, key: sympy.Expr) -> Term:
        unknown = unguarded(self._read(key))
        if unknown.op not in (Op.VARIABLE, Op.APPLY):
            raise InputError(
                f"`at` gives values to symbols, indexed names and undefined functions; got {quoted(key)}"
            )
        return unknown

    def _failure(self, claimed: Term, given: Sequence[Statement], judge: Judge, *ranges: Term) -> Finding:
        return self._search.anywhere([*(h.term for h in given), *ranges, opposite(claimed)], judge)

    def _require_defined_hypotheses(self) -> None:
        accepted = [hypothesis for hypothesis in self._given if implies_its_domain(hypothesis.term)]
        for hypothesis in [hypothesis for hypothesis in self._given if hypothesis not in accepted]:
            self._require_defined(hypothesis, "a hypothesis", accepted)
            accepted.append(hypothesis)

    def _require_defined(self, statement: Statement, subject: str, given: Sequence[Statement]) -> None:
        judge = _judge(statement, given, Truth.UNDEFINED)
        for need in domain(statement.term):
            if not isinstance(found := self._failure(need.statement, given, judge, *need.ranges), Impossible):
                gap = f"is undefined {where(found.point)}" if found else "was not shown to be defined"
                raise NotShown(f"{subject} {gap}: it needs {condition_text(need.statement)}")

    def _require_solution(self) -> None:
        found = solve(self._given, self._search)
        if isinstance(found, Witness):
            self._solution = found.point
        elif found:
            raise NotShown("the hypotheses are contradictory")
        elif not changes_sign(self._given, self._search):
            raise NotShown("no point was found that meets the hypotheses, so they may be contradictory")
