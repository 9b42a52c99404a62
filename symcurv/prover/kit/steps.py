"""The record of an argument: its steps, and what each rests on."""

from dataclasses import dataclass
from enum import StrEnum

import sympy


class Outcome(StrEnum):
    HOLDS = "holds"
    AMENDED = "amended"  # a general statement that needs an added hypothesis
    REFUTED = "refuted"  # a formula, a step or a named instance that is false


class EvidenceKind(StrEnum):
    SYMBOLIC = "symbolic"  # exact, for all values of the symbols
    CERTIFIED = "certified"  # ball arithmetic


class Role(StrEnum):
    PROOF = "proof"
    COUNTEREXAMPLE = "counterexample"
    CORRECTION = "correction"


@dataclass(frozen=True)
class Step:
    """A check, or with no `evidence` a remark, which counts for nothing."""

    label: str
    role: Role
    passed: bool = True
    evidence: EvidenceKind | None = None
    detail: str = ""
    statement: sympy.Basic | None = None
    given: tuple[sympy.Basic, ...] = ()


class StepFailed(Exception):
    """Ends a script at its first failed step. That is on record already: catching this hides nothing."""
