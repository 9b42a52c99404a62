"""What a search hands to the verifier: a proposition about a point, with one kind of evidence.

Parameters are named by their index in theta. Every number is an exact SymPy constant. Formulas keep the
domain that they were written with.
"""

from dataclasses import dataclass
from enum import StrEnum

from flint import arb
from sympy import Expr

from symcurv.expressions import Formula

Vector = tuple[Expr, ...]
HIGHEST_ORDER = 20  # of a curve
LARGEST_KERNEL = 4  # dimensions, for a reduced quartic


def most_bits(parameters: int) -> int:
    """The cap on working precision. It keeps a Hessian's digits within 256 MiB."""
    return min(2**15, 2**31 // parameters**2)


class Verdict(StrEnum):
    STRICT_MINIMUM = "strict_minimum"
    NONSTRICT_MINIMUM = "nonstrict_minimum"
    MINIMUM = "minimum"  # whose strictness is not decided
    SADDLE = "saddle"
    STRICT_MAXIMUM = "strict_maximum"
    NONSTRICT_MAXIMUM = "nonstrict_maximum"
    NOT_STATIONARY = "not_stationary"
    UNDECIDED = "undecided"

    @property
    def is_minimum(self) -> bool:
        return self in (Verdict.STRICT_MINIMUM, Verdict.NONSTRICT_MINIMUM, Verdict.MINIMUM)

    @classmethod
    def extremum(cls, sign: int, strict: bool) -> "Verdict":
        """A minimum where E curves up (sign +1), and a maximum where it curves down."""
        if sign > 0:
            return cls.STRICT_MINIMUM if strict else cls.NONSTRICT_MINIMUM
        return cls.STRICT_MAXIMUM if strict else cls.NONSTRICT_MAXIMUM


class Refusal(Exception):
    """The evidence proves nothing, or a search found none. The message says why."""


def require(hypothesis: bool, otherwise: str) -> None:
    if not hypothesis:
        raise Refusal(otherwise)


@dataclass(frozen=True)
class Tie:
    """theta[follower] = sign * theta[leader]"""

    follower: int
    leader: int
    sign: int


@dataclass(frozen=True)
class Entry:
    """One coordinate of a vector, as a formula in the parameters."""

    index: int
    formula: Formula


Field = tuple[Entry, ...]  # a vector field, whose other entries are 0


@dataclass(frozen=True)
class Slice:
    """A stationary point found with some parameters held or tied; with none, an isolated point."""

    fixed: tuple[int, ...] = ()
    ties: tuple[Tie, ...] = ()
    fields: tuple[Field, ...] | None = None  # symmetries that cross the slice. None: the model interpolates
    up: Vector | None = None  # directions of positive and negative curvature, at a saddle
    down: Vector | None = None


@dataclass(frozen=True)
class Embedding:
    """A smaller model inside this one, and vector fields along which E is constant there."""

    fixed: tuple[int, ...]
    ties: tuple[Entry, ...]  # each gives a parameter from those that are not tied
    fields: tuple[Field, ...]
    implied: tuple[int, ...]  # the entries of the gradient that the fields determine
    up: Vector | None = None
    down: Vector | None = None


@dataclass(frozen=True)
class Curve:
    """point + t terms[0] + t² terms[1] + ..., along which E first changes at t^order."""

    terms: tuple[Vector, ...]
    order: int


@dataclass(frozen=True)
class Curves:
    up: Curve
    down: Curve


@dataclass(frozen=True)
class Valley:
    """A curve that follows the floor of a valley closely enough to show E's first change along it."""

    along: int  # the Hessian is definite in the other coordinates
    curve: Curve


@dataclass(frozen=True)
class Quartic:
    """A basis of the Hessian's kernel, and a Gram matrix that shows the reduced quartic to be definite."""

    fixed: tuple[int, ...]  # the Hessian is definite in the other coordinates
    kernel: tuple[Vector, ...]
    gram: tuple[Vector, ...]


@dataclass(frozen=True)
class Family:
    """Stationary points as formulas in `symbols`, which take `values` at the point."""

    fixed: tuple[int, ...]  # the Hessian is definite in the other coordinates
    expressions: tuple[Formula, ...]
    symbols: tuple[str, ...]
    values: Vector


@dataclass(frozen=True)
class Slope:
    """A direction in which E rises throughout the neighbourhood."""

    direction: Vector


@dataclass(frozen=True)
class Exclusion:
    """Contraction leaves no part of the neighbourhood that could hold a stationary point."""


@dataclass(frozen=True)
class Face:
    """A minimum with some parameters on their bounds."""

    held: tuple[int, ...]


@dataclass(frozen=True)
class Infimum:
    """E is as low as its loss allows. The point is all the evidence."""


Evidence = Slice | Embedding | Curves | Valley | Quartic | Family | Slope | Exclusion | Face | Infimum


@dataclass(frozen=True)
class Proposition:
    point: Vector
    radius: Expr  # 0: the proposition is about `point` itself
    bits: int  # the working precision at which the evidence holds
    evidence: Evidence


@dataclass(frozen=True)
class Conclusion:
    """What the verifier proved."""

    verdict: Verdict
    reason: str
    advice: str = ""  # what to do next
    is_global: bool = False
    gap: arb | None = None  # a bound on how far E can fall, if that is tiny and not 0

    @property
    def words(self) -> str:
        if self.gap is None:
            return f"{self.reason} {self.advice}".rstrip()
        bound = f"E can fall by at most {rounded_up(self.gap)} from here, however far the parameters move."
        return f"{bound} {self.reason} {self.advice}".rstrip()


def rounded_up(bound: arb) -> str:
    """Three digits, which printing moves by at most half a percent."""
    return str((bound * arb("1.006")).upper().str(3, radius=False))
