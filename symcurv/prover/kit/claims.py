"""Claims: a statement, its declared outcome, and the script that must supply the evidence for it."""

import inspect
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from symcurv.arithmetic import Balls
from symcurv.errors import InputError, quoted
from symcurv.prover.deciding.constants import BITS
from symcurv.prover.deciding.proving import Proof
from symcurv.prover.kit.argument import Argument
from symcurv.prover.kit.steps import EvidenceKind, Outcome, Role, Step, StepFailed
from symcurv.prover.printing import readable
from symcurv.streams import command_streams

DECLARED = "__claims__"
_PROOF = {Role.PROOF: "no step proves anything"}
_REPAIR = {Role.COUNTEREXAMPLE: "no counterexample was checked", Role.CORRECTION: "no correction was proved"}
_NEEDS = {Outcome.HOLDS: _PROOF, Outcome.AMENDED: _REPAIR, Outcome.REFUTED: _REPAIR}


@dataclass(frozen=True)
class Claim:
    id: str
    statement: str
    source: str
    outcome: Outcome
    uses: tuple[str, ...]
    script: Callable[[Argument], object]
    ours: bool = False  # the script's own result, which its source does not state

    def run(self) -> "ClaimResult":
        """Check every step. Whatever goes wrong in the script fails the claim, and is not raised."""
        argument, error = Argument(), None
        try:
            with Balls(BITS).working():
                returned = self.script(argument)
            if isinstance(returned, bool | Proof) and not returned:
                error = "the script returned a failed check of its own; hand checks to the argument"
        except StepFailed as stop:
            error = None if any(not step.passed for step in argument._steps) else explain(stop, self.script)
        except (Exception, SystemExit) as raised:
            error = explain(raised, self.script)
        texts = {kind: tuple(dict.fromkeys(items)) for kind, items in argument._texts.items()}
        return ClaimResult(self, tuple(argument._steps), error, **texts)

    def main(self) -> None:
        """For a script run on its own: print the result, and exit with status 1 if the claim failed."""
        result = self.run()
        with command_streams():
            print(result)
        if not result.passed:
            sys.exit(1)


@dataclass(frozen=True)
class ClaimResult:
    claim: Claim
    steps: tuple[Step, ...]
    error: str | None  # an exception that the script raised
    sizes: tuple[str, ...]
    assumptions: tuple[str, ...]
    counterexamples: tuple[str, ...]
    corrections: tuple[str, ...]

    @property
    def checks(self) -> list[Step]:
        return [step for step in self.steps if step.evidence]

    @property
    def failure(self) -> str | None:
        failures = [f"{step.label}: {step.detail}" for step in self.steps if not step.passed]
        failures += [self.error] if self.error else []
        roles = {step.role for step in self.checks}
        failures += [lack for role, lack in _NEEDS[self.claim.outcome].items() if role not in roles]
        return failures[0] if failures else None

    @property
    def passed(self) -> bool:
        return self.failure is None

    @property
    def evidence(self) -> EvidenceKind | None:
        """Certified if any step used ball arithmetic, symbolic if none did, None if nothing was checked."""
        kinds = {step.evidence for step in self.checks}
        return next((kind for kind in (EvidenceKind.CERTIFIED, EvidenceKind.SYMBOLIC) if kind in kinds), None)

    def __str__(self) -> str:
        claim = self.claim
        facts = {
            "ours": ["not a statement of the source"] if claim.ours else [],
            "source": [claim.source] if claim.source else [],
            "assuming": self.assumptions,
            "instantiated at": self.sizes,
            "cites": claim.uses,
            "counterexample": self.counterexamples,
            "correction": self.corrections,
        }
        lines = [f"{claim.id}: {claim.statement}"]
        lines += [f"  {name}: {text}" for name, texts in facts.items() for text in texts]
        for step in self.steps:
            mark = "FAIL" if not step.passed else "ok" if step.evidence else "note"
            role = "" if step.role is Role.PROOF else f"[{step.role}] "
            lines.append(f"  {mark:<4} {role}{step.label}")
            lines += [f"         given {', '.join(map(readable, step.given))}"] if step.given else []
            lines += [f"         {step.detail}"] if step.detail else []
        verdict = f"{claim.outcome} ({self.evidence}): passed" if self.passed else f"FAILED: {self.failure}"
        return "\n".join([*lines, f"  {verdict}"])


def claim(
    id: str, source: str = "", uses: Sequence[str] = (), outcome: str = Outcome.HOLDS, ours: bool = False
) -> Callable[[Callable[[Argument], object]], Claim]:
    """Declare a claim. Its statement opens the function's docstring, or else the module's."""
    if not isinstance(id, str) or not id.strip():
        raise InputError(f'a claim needs an id, as in @claim("my-theorem"); got {quoted(id)}')
    if outcome not in list(Outcome):
        raise InputError(f"outcome must be one of {', '.join(Outcome)}; got {quoted(outcome)}")
    if ours and outcome != Outcome.HOLDS:
        raise InputError(f"a result marked as ours is never an erratum, so it cannot be {outcome}")
    cited = (uses,) if isinstance(uses, str) else tuple(map(str, uses))

    def declare(script: Callable[[Argument], object]) -> Claim:
        text = script.__doc__ or getattr(script, "__globals__", {}).get("__doc__") or ""
        statement = " ".join(inspect.cleandoc(text).split("\n\n")[0].split())
        declared = Claim(id, statement, str(source), Outcome(outcome), cited, script, bool(ours))
        # On record in the declaring file, so that reusing a function's name cannot hide a claim.
        sys._getframe(1).f_globals.setdefault(DECLARED, []).append(declared)
        return declared

    return declare


def explain(error: BaseException, script: Callable[..., object] | str) -> str:
    """An exception in one line, with the last line of the script (a function or a file) that it passed."""
    file = (
        script if isinstance(script, str) else getattr(getattr(script, "__code__", None), "co_filename", "")
    )
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    return f"{type(error).__name__}{f' on line {lines[-1]}' if lines else ''}: {error}"
