"""`certify`: validates the request, runs the search within its time limit, and reports the result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import mpmath
import sympy
from flint import arb

from symcurv import limits
from symcurv.arithmetic import Balls
from symcurv.certificates.evidence import (
    Conclusion,
    Curves,
    Embedding,
    Evidence,
    Family,
    Proposition,
    Slice,
    Vector,
    Verdict,
)
from symcurv.certificates.format import Document, require_supported, write
from symcurv.certificates.search.elimination import rounded
from symcurv.certificates.search.kinks import kink_obstacle
from symcurv.certificates.search.schedule import EvidenceSearch
from symcurv.certificates.verify.neighbourhood import SCALE_BITS, VerdictNeighbourhood
from symcurv.certificates.verify.verifier import distance
from symcurv.deadline import OutOfTime, within
from symcurv.errors import InputError, quoted, require_progress
from symcurv.expressions import exact, natural_order, read_formula
from symcurv.expressions.domains import NEGATIVE, POSITIVE
from symcurv.expressions.enclosures import enclosure, has_proved_sign
from symcurv.models import Landscape
from symcurv.models.bounds import Bounds

MANY_ROWS = 10_000  # past this, gradients in Arb are most of a proof's cost


@dataclass(frozen=True)
class Certificate:
    """A proved statement about a stationary point within `radius` of `point`, or about there being none.

    `point` lies `distance` from theta. For `not_stationary` and `undecided` it is theta.
    """

    verdict: Verdict
    reason: str
    point: tuple[mpmath.mpf, ...]
    radius: mpmath.mpf
    distance: mpmath.mpf
    direction: (
        tuple[mpmath.mpf, ...] | None
    )  # at a saddle: of negative curvature, or the descent curve's tangent
    is_global: bool  # True only if the point is proved a global minimum
    gap: mpmath.mpf | None  # E can fall by no more than this. None unless it is 0 or tiny
    _document: Document = field(repr=False, compare=False)

    @property
    def exact_point(self) -> Vector:
        """`point` in SymPy numbers, before it is rounded to binary."""
        return self._document.proposition.point if self._document.proposition else self._document.theta

    @property
    def evidence(self) -> Evidence | None:
        return self._document.proposition.evidence if self._document.proposition else None

    def to_json(self) -> str:
        """The problem, the verdict and the evidence, for `check`."""
        return write(self._document)


def certify(
    problem: Landscape,
    theta: Any,
    digits: int = 30,
    family: tuple[Sequence[Any], Mapping[Any, Any] | Sequence[Any]] | None = None,
    *,
    timeout: float | None = 30.0,
    progress: Callable[[str], None] | None = None,
) -> Certificate:
    """Prove what kind of point `theta` is, or the stationary point that it approximates.

    The point is located to `digits` significant digits. `family` is a pair: a formula for each parameter,
    in free symbols, and those symbols' values at theta. After `timeout` seconds the verdict is `undecided`.
    `progress` is called with the name of each stage as it starts.
    """
    if not isinstance(problem, Landscape):
        raise InputError(f"certify needs a Problem or an Objective; got a {type(problem).__name__}")
    require_progress(progress, "the stage's name")
    require_supported(problem)
    problem.require_values()
    digits = limits.whole_number("digits", digits, 1, limits.DIGITS)
    near = VerdictNeighbourhood(problem, _read_theta(problem, theta))
    given = None if family is None else _read_family(family, near.size)
    search = EvidenceSearch(near, digits, given, progress or (lambda stage: None))
    try:
        result, opening = within(timeout, search.run), "No verdict could be proved."
    except OutOfTime:
        result, opening = None, f"No verdict within the time limit of {timeout:g} s; raise `timeout`."
        if digits > 8 and getattr(problem, "rows", 1) > MANY_ROWS:
            opening += " On so many rows, `digits=8` is far quicker."
    if proved := result or search.at_floor:
        return _report(near, *proved)
    kink, is_on_it = kink_obstacle(near)
    reason = _explain(f"{opening} {kink}".strip(), {} if is_on_it else search.obstacles)
    return _report(near, None, Conclusion(Verdict.UNDECIDED, reason, gap=search.gap))


def _read_theta(problem: Landscape, theta: Any) -> Vector:
    entries = tuple(map(exact, problem.point(theta).exact))
    for name, entry in zip(problem.parameters, entries, strict=True):
        if not (entry.is_Rational or enclosure(entry).is_finite()):
            raise InputError(f"theta gives {name} as {quoted(entry)}, which cannot be proved a real number")
    return entries if problem.bounds is None else _onto_bounds(problem, problem.bounds, entries)


def _onto_bounds(problem: Landscape, bounds: Bounds, theta: Vector) -> Vector:
    """A fit meets a bound such as 1/3 only in floats. An entry that this leaves outside moves onto the bound.

    One that is inside stays, however near: it may be a stationary point of another kind.
    """
    entries, floats = list(theta), problem.point(theta).rounded
    for i, name in enumerate(problem.parameters):
        low, high = bounds.lower[i], bounds.upper[i]
        if not low <= floats[i] <= high:
            raise InputError(f"theta gives {name} as {floats[i]}, outside its bounds, {low} to {high}")
        for end, inside in zip(bounds.exact.get(name, (None, None)), (POSITIVE, NEGATIVE), strict=True):
            if end is not None and not has_proved_sign(theta[i] - end, inside):
                entries[i] = end
    return tuple(entries)


def _read_family(family: Any, size: int) -> Family:
    if not (isinstance(family, tuple | list) and len(family) == 2 and hasattr(family[0], "__len__")):
        raise InputError(
            "family must be a pair: a formula for each parameter, and its symbols' values at theta"
        )
    if isinstance(family[0], str) or len(family[0]) != size:
        raise InputError(f"family needs a list of {size} formulas, one for each parameter")
    formulas = [read_formula(formula) for formula in family[0]]
    names = natural_order({name for formula in formulas for name in formula.names})
    values = family[1]
    if not isinstance(values, Mapping) and hasattr(values, "__len__") and len(values) == len(names):
        values = dict(zip(names, values, strict=True))
    if not names or not isinstance(values, Mapping) or set(map(str, values)) != set(names):
        raise InputError(
            f"family needs one value for each of its free symbols: {', '.join(names) or 'it has none'}"
        )
    symbols, numbers = tuple(map(str, values)), tuple(map(exact, values.values()))
    if not all(value.is_number for value in numbers):
        raise InputError("the values of a family's symbols must be numbers")
    return Family((), tuple(formulas), symbols, numbers)


def _explain(opening: str, obstacles: dict[str, str]) -> str:
    labels = {obstacle: label for label, obstacle in reversed(obstacles.items()) if label}
    return " ".join([opening, *(f"{label}: {obstacle}." for obstacle, label in reversed(labels.items()))])


def _report(
    near: VerdictNeighbourhood, proposition: Proposition | None, conclusion: Conclusion
) -> Certificate:
    with (balls := Balls(proposition.bits if proposition else SCALE_BITS)).working():
        point = balls.array(proposition.point if proposition else near.theta)
        radius = sum((x.rad() for x in point), start=balls.number(proposition.radius if proposition else 0))
        away = (
            rounded(distance(near, proposition, balls) * arb("1.0000000000001"), 15)
            if proposition
            else sympy.S.Zero
        )
        down = _way_down(proposition.evidence) if proposition else None
        gap = arb(0) if conclusion.is_global else conclusion.gap
        return Certificate(
            conclusion.verdict,
            conclusion.words,
            tuple(map(_binary, point)),
            _binary(radius.upper()),
            _binary(balls.number(away)),
            down and tuple(map(_binary, balls.array(down))),
            conclusion.is_global,
            None if gap is None else _binary(gap),
            Document(near.problem, near.theta, conclusion.verdict, away, proposition),
        )


def _way_down(evidence: Evidence) -> Vector | None:
    if isinstance(evidence, Curves):
        return evidence.down.terms[0]
    return evidence.down if isinstance(evidence, Slice | Embedding) else None


def _binary(ball: arb) -> mpmath.mpf:
    """The midpoint, with no rounding."""
    return mpmath.ldexp(*map(int, ball.mid().man_exp()))
