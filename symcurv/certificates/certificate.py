"""`certify`: validates the request, runs the search within its time limit, and reports the result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import mpmath
import sympy
from flint import arb
from sympy import Symbol

from symcurv import limits
from symcurv.arithmetic import Balls
from symcurv.certificates.document import Document, require_size, write
from symcurv.certificates.elimination import rounded
from symcurv.certificates.evidence import Claim, Curves, Evidence, Family, Finding, Slice, Vector, Verdict
from symcurv.certificates.search import Search
from symcurv.certificates.site import SCALE_BITS, Site
from symcurv.certificates.verifier import distance
from symcurv.deadline import OutOfTime, within
from symcurv.errors import InputError
from symcurv.expressions import exact, natural_order, read_formula
from symcurv.models import Landscape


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
    _document: Document = field(repr=False, compare=False)

    @property
    def exact_point(self) -> Vector:
        """`point` in SymPy numbers, before it is rounded to binary."""
        return self._document.claim.point if self._document.claim else self._document.theta

    @property
    def evidence(self) -> Evidence | None:
        return self._document.claim.evidence if self._document.claim else None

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
    if progress is not None and not callable(progress):
        raise InputError("progress must be a function of the stage's name, or None")
    require_size(problem)
    digits = limits.whole_number("digits", digits, 1, limits.DIGITS)
    site = Site(problem, tuple(map(exact, problem.point(theta).exact)))
    given = None if family is None else _read_family(family, site.size)
    search = Search(site, digits, given, progress or (lambda stage: None))
    try:
        result, opening = within(timeout, search.run), "No verdict could be proved."
    except OutOfTime:
        result, opening = None, f"No verdict within the time limit of {timeout:g} s; raise `timeout`."
    claim, finding = result or (None, Finding(Verdict.UNDECIDED, _explain(opening, search.obstacles)))
    return _report(site, claim, finding)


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
    symbols, numbers = tuple(Symbol(str(name)) for name in values), tuple(map(exact, values.values()))
    if not all(value.is_number for value in numbers):
        raise InputError("the values of a family's symbols must be numbers")
    return Family((), tuple(f.expression for f in formulas), symbols, numbers)


def _explain(opening: str, obstacles: dict[str, str]) -> str:
    labels = {obstacle: label for label, obstacle in reversed(obstacles.items()) if label}
    return " ".join([opening, *(f"{label}: {obstacle}." for obstacle, label in reversed(labels.items()))])


def _report(site: Site, claim: Claim | None, finding: Finding) -> Certificate:
    with (balls := Balls(claim.bits if claim else SCALE_BITS)).working():
        point = balls.array(claim.point if claim else site.theta)
        radius = sum((x.rad() for x in point), start=balls.number(claim.radius if claim else 0))
        away = rounded(distance(site, claim, balls) * arb("1.0000000000001"), 15) if claim else sympy.S.Zero
        down = _way_down(claim.evidence) if claim else None
        return Certificate(
            finding.verdict,
            finding.reason,
            tuple(map(_binary, point)),
            _binary(radius.upper()),
            _binary(balls.number(away)),
            down and tuple(map(_binary, balls.array(down))),
            Document(site.problem, site.theta, finding.verdict, away, claim),
        )


def _way_down(evidence: Evidence) -> Vector | None:
    if isinstance(evidence, Curves):
        return evidence.down.terms[0]
    return evidence.down if isinstance(evidence, Slice) else None


def _binary(ball: arb) -> mpmath.mpf:
    """The midpoint, with no rounding."""
    return mpmath.ldexp(*map(int, ball.mid().man_exp()))
