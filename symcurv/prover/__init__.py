"""Statements over the reals; claims and their arguments."""

from symcurv.prover.deciding.proving import Proof, prove
from symcurv.prover.kit.argument import Argument
from symcurv.prover.kit.claims import Claim, ClaimResult, claim
from symcurv.prover.kit.discovery import claims_in, load_claims, shipped_claims
from symcurv.prover.kit.steps import EvidenceKind, Outcome, Role, Step
from symcurv.prover.reading.inputs import indefinite, positive_semidefinite
from symcurv.status import Status

__all__ = [
    "Argument",
    "Claim",
    "ClaimResult",
    "EvidenceKind",
    "Outcome",
    "Proof",
    "Role",
    "Status",
    "Step",
    "claim",
    "claims_in",
    "indefinite",
    "load_claims",
    "positive_semidefinite",
    "prove",
    "shipped_claims",
]
