"""The steps of a proof script. Each is checked here: a script hands in statements, never verdicts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy
from sympy.logic.boolalg import Boolean, BooleanAtom

from symcurv.branching import GlobalMinimum, global_minimum, stationary_points
from symcurv.certificates import check
from symcurv.errors import InputError
from symcurv.prover.deciding.proving import Proof, disprove, prove
from symcurv.prover.kit import certified
from symcurv.prover.kit.steps import EvidenceKind, Role, Step, StepFailed
from symcurv.prover.reading.inputs import (
    entries_of,
    hypotheses_of,
    refuse_floats,
    require_same_shape,
    statement_of,
)
from symcurv.status import Status

if TYPE_CHECKING:
    from symcurv.models import Landscape

_TIMEOUT = 60  # seconds a step: generous, so that a busy machine does not fail a sound proof


class Argument:
    """What `claim` hands to a script. A step that does not check ends the script and fails the claim."""

    def __init__(self) -> None:
        self._steps: list[Step] = []
        self._role = Role.PROOF
        self._texts: dict[str, list[str]] = {
            kind: [] for kind in ("sizes", "assumptions", "counterexamples", "corrections")
        }

    def equal(self, label: str, left: Any, right: Any, given: Any = ()) -> None:
        """Two scalars, matrices or nested lists are defined and equal wherever `given` holds."""
        statement, shown = _equation(left, right)
        given = hypotheses_of(given)
        self._decided(label, prove(statement, given, _TIMEOUT), Status.PROVED, shown, given)

    def prove(self, label: str, statement: Any, given: Any = ()) -> None:
        """The statement is defined and true wherever `given` holds."""
        statement, given = _still_open(statement), hypotheses_of(given)
        self._decided(label, prove(statement, given, _TIMEOUT), Status.PROVED, statement, given)

    def refute(
        self, label: str, statement: Any, at: Mapping[Any, Any] | None = None, given: Any = ()
    ) -> None:
        """The statement is false at a point where `given` holds. Values that `at` omits are searched for."""
        statement, given = _still_open(statement), hypotheses_of(given)
        self._decided(label, disprove(statement, given, at, _TIMEOUT), Status.REFUTED, statement, given)

    def differ(
        self, label: str, left: Any, right: Any, at: Mapping[Any, Any] | None = None, given: Any = ()
    ) -> None:
        """`refute` for the statement that two scalars, matrices or nested lists are equal."""
        statement, shown = _equation(left, right)
        given = hypotheses_of(given)
        self._decided(label, disprove(statement, given, at, _TIMEOUT), Status.REFUTED, shown, given)

    def digits(self, label: str, value: Any, printed: Any) -> None:
        """Exact constants or balls round to the printed digits, which are text such as "0.4111"."""
        self._certified(label, *certified.digits(value, printed))

    def eigenvalues(self, label: str, matrix: Any, printed: list[str]) -> None:
        """The smallest eigenvalues of a matrix of constants or balls round to these digits, in order."""
        self._certified(label, *certified.eigenvalues(matrix, printed))

    def inertia(self, label: str, matrix: Any, positive: int = 0, negative: int = 0, zero: int = 0) -> None:
        """A matrix of constants or balls has this many eigenvalues of each sign. Zeros are proved exactly."""
        self._certified(label, *certified.inertia_is(matrix, positive, negative, zero))

    def certify(
        self, label: str, problem: Landscape, theta: Any, verdict: str, near: bool = False, family: Any = None
    ) -> certified.Enclosed:
        """`certify` gives this verdict on theta (with `near`, on a point near it), and `check` agrees."""
        passed, detail, point = certified.verdict_is(problem, theta, verdict, near, family)
        self._certified(label, passed, detail)
        return point

    def global_minimum(self, label: str, problem: Landscape, box: Any, gap: float = 1e-6) -> GlobalMinimum:
        """`global_minimum` closes the gap on this box, and `check` agrees."""
        found = global_minimum(problem, box, gap, _TIMEOUT)
        passed = found.status is Status.PROVED and check(found.to_json())
        self._certified(label, passed, f"the least E is from {found.lower!r} to {found.upper!r}")
        return found

    def stationary_points(
        self, label: str, problem: Landscape, box: Any, verdicts: list[str]
    ) -> list[certified.Enclosed]:
        """The box holds stationary points of these kinds, from the lowest E, and no other."""
        every = stationary_points(problem, box, _TIMEOUT)
        passed = not every.unresolved and [point.verdict for point in every.points] == [*verdicts]
        self._certified(label, passed and all(check(p.to_json()) for p in every.points), repr(every)[1:-1])
        return [certified.Enclosed(point, problem) for point in every.points]

    @contextmanager
    def counterexample(self, description: str) -> Iterator[None]:
        """The steps inside check this counterexample."""
        yield from self._part(Role.COUNTEREXAMPLE, description)

    @contextmanager
    def correction(self, statement: str) -> Iterator[None]:
        """The steps inside prove this corrected statement."""
        yield from self._part(Role.CORRECTION, statement)

    def size(self, description: str) -> None:
        """Record a size that a general statement was instantiated at."""
        self._texts["sizes"].append(str(description))

    def assume(self, assumption: str) -> None:
        """Record a standing assumption for the reader. Steps see only their own `given`."""
        self._texts["assumptions"].append(str(assumption))

    def note(self, remark: str) -> None:
        """Record a deduction that the reader must check, such as applying a cited theorem."""
        self._steps.append(Step(str(remark), self._role))

    def _part(self, role: Role, text: str) -> Iterator[None]:
        outer, start, self._role = self._role, len(self._steps), role
        self._texts[f"{role}s"].append(str(text))
        try:
            yield
            if not any(step.evidence and step.role is role for step in self._steps[start:]):
                self._record(Step(str(text), role, passed=False, detail=f"no step supports this {role}"))
        finally:
            self._role = outer

    def _decided(
        self, label: str, proof: Proof, wanted: Status, statement: Boolean, given: tuple[Boolean, ...]
    ) -> None:
        evidence = EvidenceKind.CERTIFIED if proof.used_balls else EvidenceKind.SYMBOLIC
        role = Role.COUNTEREXAMPLE if wanted is Status.REFUTED else self._role
        self._record(Step(str(label), role, proof.status is wanted, evidence, proof.reason, statement, given))

    def _certified(self, label: str, passed: bool, detail: str) -> None:
        self._record(Step(str(label), self._role, passed, EvidenceKind.CERTIFIED, detail))

    def _record(self, step: Step) -> None:
        self._steps.append(step)
        if not step.passed:
            raise StepFailed


def _still_open(value: Any) -> Boolean:
    statement = statement_of(value, "the statement")
    if isinstance(statement, BooleanAtom):
        raise InputError(
            f"SymPy had already evaluated the statement to {statement}, which leaves nothing to check. "
            "Write it with evaluate=False, as in Gt(a, b, evaluate=False)"
        )
    refuse_floats([statement])
    return statement


def _equation(left: Any, right: Any) -> tuple[Boolean, Boolean]:
    """The equation in full, and as a reader would write it. A right side of 0 has any shape."""
    sides = [entries_of(side).squeeze() for side in (left, right)]
    refuse_floats(entry for side in sides for entry in side.flat)
    zeros = not sides[1].ndim and sides[1][()] == 0
    full = sides[0], np.full(sides[0].shape, sympy.S.Zero) if zeros else sides[1]
    require_same_shape(full[0].shape, full[1].shape)
    return sympy.Eq(*map(_typeset, full), evaluate=False), sympy.Eq(*map(_typeset, sides), evaluate=False)


def _typeset(side: np.ndarray[Any, Any]) -> sympy.Expr:
    rows = [side.tolist()] if side.ndim == 1 else side.reshape(len(side), -1).tolist() if side.ndim else None
    return sympy.ImmutableMatrix(rows) if rows else side[()]
