"""A certificate as JSON. Reading validates every field, and never evaluates text as code."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import comb
from typing import Any

from sympy import Expr, Symbol

from symcurv import limits
from symcurv.certificates.evidence import (
    HIGHEST_ORDER,
    LARGEST_KERNEL,
    Curve,
    Curves,
    Embedding,
    Entry,
    Evidence,
    Exclusion,
    Face,
    Family,
    Field,
    Infimum,
    Proposition,
    Quartic,
    Slice,
    Slope,
    Tie,
    Valley,
    Vector,
    Verdict,
    most_bits,
)
from symcurv.certificates.json_fields import (
    read_expression,
    read_list,
    read_number,
    read_record,
    read_symbol,
)
from symcurv.errors import InputError, quoted
from symcurv.expressions import Formula, number_text, parse, to_text
from symcurv.limits import whole_number
from symcurv.models import Landscape, Problem, from_description

FORMAT, VERSIONS = "symcurv certificate", (1, 2)
FIRST_KINDS = ("slice", "curves", "quartic", "family", "slope")  # of evidence, in version 1
FIRST_ORDER = 8  # the highest of a curve there


@dataclass(frozen=True)
class Document:
    problem: Landscape
    theta: Vector
    verdict: Verdict
    distance: Expr
    proposition: Proposition | None  # None if undecided


def write(document: Document) -> str:
    proposition = document.proposition
    evidence = _evidence(proposition) if proposition else None
    content = {
        "format": FORMAT,
        "version": _version(document.problem, proposition, evidence),
        "verdict": document.verdict,
        "theta": document.theta,
        "point": proposition.point if proposition else document.theta,
        "radius": proposition.radius if proposition else "0",
        "distance": document.distance,
        "evidence": evidence,
        "problem": document.problem.describe(),
    }
    lines = (f" {json.dumps(key)}: {json.dumps(value, default=_plain)}" for key, value in content.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _version(problem: Landscape, proposition: Proposition | None, evidence: dict[str, Any] | None) -> int:
    """The oldest that can hold them. In version 1, data always mean a sum of squares."""
    if problem.bounds is not None or (evidence and evidence["kind"] not in FIRST_KINDS):
        return 2
    curves = proposition and proposition.evidence
    if isinstance(curves, Curves) and max(curves.up.order, curves.down.order) > FIRST_ORDER:
        return 2
    if not isinstance(problem, Problem):
        return 1
    has_lists = problem.model.outputs > 1 or isinstance(problem.weight_decay, tuple)
    return 2 if has_lists or problem.groups or not problem.is_sum_of_squares else 1


def _evidence(proposition: Proposition) -> dict[str, Any]:
    evidence = proposition.evidence
    fields = {"kind": type(evidence).__name__.lower(), "bits": proposition.bits, **vars(evidence)}
    if isinstance(evidence, Slice) and evidence.fields is None:
        return {"dependence" if key == "fields" else key: value for key, value in fields.items()}
    if isinstance(evidence, Slice):
        return fields | {"kind": "symmetry"}
    return fields | ({"symbols": [*map(Symbol, evidence.symbols)]} if isinstance(evidence, Family) else {})


def require_storable(problem: Landscape, proposition: Proposition) -> None:
    """Exact algebra can give evidence that is past the limits on formulas, and that `check` would refuse."""
    _EvidenceReader(problem.parameters).evidence(
        json.loads(json.dumps(_evidence(proposition), default=_plain))
    )


def _plain(value: Any) -> object:
    if isinstance(value, Expr) and value.is_number:
        return number_text(value)
    return to_text(value) if isinstance(value, Expr | Formula) else vars(value)


def read(content: object) -> Document:
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"this is not a certificate: its format field must be {FORMAT!r}")
    if type(version := content.get("version")) is not int or version not in VERSIONS:
        raise InputError(
            f"certificate version {quoted(version)} is unknown; this symcurv reads up to {VERSIONS[-1]}"
        )
    keys = "format version verdict theta point radius distance evidence problem"
    _, _, verdict, theta, point, radius, distance, evidence, described = read_record(
        "certificate", content, keys
    )
    if verdict not in list(Verdict):
        raise InputError(f"verdict must be one of {', '.join(Verdict)}; got {quoted(verdict)}")
    problem = from_description(described)
    require_supported(problem)
    reader = _EvidenceReader(problem.parameters)
    point, radius = reader.vector("point", point), read_number("radius", radius)
    proposition = None if evidence is None else Proposition(point, radius, *reader.evidence(evidence))
    if version != (oldest := _version(problem, proposition, evidence)):
        raise InputError(
            f"this problem and evidence belong in a certificate of version {oldest}, not {version}"
        )
    return Document(
        problem,
        reader.vector("theta", theta),
        Verdict(verdict),
        read_number("distance", distance),
        proposition,
    )


def require_supported(problem: Landscape) -> None:
    whole_number(
        "the number of parameters of a certificate", len(problem.parameters), 1, limits.CERTIFICATE_SIZE
    )


class _EvidenceReader:
    """Reads evidence, and checks the shapes and index ranges that the verifier takes for granted."""

    def __init__(self, parameters: Sequence[str]) -> None:
        self.parameters, self.size = parameters, len(parameters)

    def vector(self, name: str, value: Any) -> Vector:
        return read_list(name, value, read_number, self.size, self.size)

    def evidence(self, value: Any) -> tuple[int, Evidence]:
        kinds: dict[str, Callable[[Any], Evidence]] = {
            "slice": self.slice,
            "symmetry": self.symmetry,
            "embedding": self.embedding,
            "curves": self.curves,
            "valley": self.valley,
            "quartic": self.quartic,
            "family": self.family,
            "slope": self.slope,
            "face": self.face,
            "exclusion": partial(self.bare, Exclusion()),
            "infimum": partial(self.bare, Infimum()),
        }
        if not isinstance(value, dict) or value.get("kind") not in list(kinds):
            raise InputError(f"evidence must be an object whose kind is one of {', '.join(kinds)}")
        rest = {key: entry for key, entry in value.items() if key not in ("kind", "bits")}
        return whole_number("bits", value.get("bits"), 64, most_bits(self.size)), kinds[value["kind"]](rest)

    def index(self, name: str, value: Any) -> int:
        return whole_number(f"an index in {name}", value, 0, self.size - 1)

    def fixed(self, value: Any, least: int, most: int) -> tuple[int, ...]:
        if len(set(indices := read_list("fixed", value, self.index, least, most))) < len(indices):
            raise InputError("fixed holds an index twice")
        return indices

    def tie(self, name: str, value: Any) -> Tie:
        follower, leader, sign = read_record(name, value, "follower leader sign")
        if not whole_number("a tie's sign", sign, -1, 1):
            raise InputError("a tie's sign must be 1 or -1")
        return Tie(self.index(name, follower), self.index(name, leader), sign)

    def slice(self, value: Any) -> Slice:
        fixed, ties, terms, up, down = read_record("slice evidence", value, "fixed ties dependence up down")
        cut = self.cut(fixed, ties, up, down)
        return cut if terms is None else replace(cut, fields=self.migrated(terms, cut))

    def migrated(self, terms: Any, cut: Slice) -> tuple[Field, ...]:
        """Version 1 wrote each fixed or tied column of J as a sum of free ones, which gives a symmetry."""
        fields = {i: [Entry(i, parse("-1"))] for i in (*cut.fixed, *(tie.follower for tie in cut.ties))}
        for name, term in read_list("dependence", terms, lambda *term: term, 0, self.size**2):
            column, free, coefficient = read_record(name, term, "column free coefficient")
            if self.index(name, column) not in fields or self.index(name, free) in fields:
                raise InputError("dependence must write fixed or tied columns in terms of free ones")
            fields[column].append(Entry(free, read_expression(name, coefficient, self.parameters)))
        return tuple(map(tuple, fields.values()))

    def symmetry(self, value: Any) -> Slice:
        fixed, ties, fields, up, down = read_record("symmetry evidence", value, "fixed ties fields up down")
        return replace(
            self.cut(fixed, ties, up, down), fields=read_list("fields", fields, self.entries, 1, self.size)
        )

    def cut(self, fixed: Any, ties: Any, up: Any, down: Any) -> Slice:
        cut = Slice(
            self.fixed(fixed, 0, self.size - 1),
            read_list("ties", ties, self.tie, 0, self.size),
            None,
            *self.ways(up, down),
        )
        followers = {tie.follower for tie in cut.ties}
        bound = {*cut.fixed, *followers}
        if len(bound) < len(cut.fixed) + len(cut.ties) or any(tie.leader in followers for tie in cut.ties):
            raise InputError("each tie must bind a parameter that is not yet bound to one that follows none")
        return cut

    def ways(self, up: Any, down: Any) -> tuple[Vector | None, Vector | None]:
        if up is None and down is None:
            return None, None
        return self.vector("up", up), self.vector("down", down)

    def entries(self, name: str, value: Any) -> tuple[Entry, ...]:
        def entry(name: str, value: Any) -> Entry:
            index, formula = read_record(name, value, "index formula")
            return Entry(self.index(name, index), read_expression(name, formula, self.parameters))

        return read_list(name, value, entry, 0, self.size)

    def embedding(self, value: Any) -> Embedding:
        fixed, ties, fields, implied, up, down = read_record(
            "embedding evidence", value, "fixed ties fields implied up down"
        )
        return Embedding(
            self.fixed(fixed, 0, self.size),
            self.entries("ties", ties),
            read_list("fields", fields, self.entries, 0, self.size),
            read_list("implied", implied, self.index, 0, self.size),
            *self.ways(up, down),
        )

    def curve(self, name: str, value: Any) -> Curve:
        terms, order = read_record(name, value, "terms order")
        order = whole_number("a curve's order", order, 2, HIGHEST_ORDER)
        return Curve(read_list(name, terms, self.vector, 1, order), order)

    def curves(self, value: Any) -> Curves:
        up, down = read_record("curves evidence", value, "up down")
        return Curves(self.curve("up", up), self.curve("down", down))

    def valley(self, value: Any) -> Valley:
        along, curve = read_record("valley evidence", value, "along curve")
        return Valley(self.index("along", along), self.curve("curve", curve))

    def quartic(self, value: Any) -> Quartic:
        fixed, kernel, gram = read_record("quartic evidence", value, "fixed kernel gram")
        size = len(fixed := self.fixed(fixed, 1, LARGEST_KERNEL))
        rows = comb(size + 1, 2)
        gram = read_list(
            "gram", gram, lambda name, row: read_list(name, row, read_number, rows, rows), rows, rows
        )
        return Quartic(fixed, read_list("kernel", kernel, self.vector, size, size), gram)

    def family(self, value: Any) -> Family:
        fixed, formulas, symbols, values = read_record(
            "family evidence", value, "fixed expressions symbols values"
        )
        size = len(fixed := self.fixed(fixed, 1, self.size))
        symbols = read_list("symbols", symbols, read_symbol, size, size)
        if len(set(symbols)) < size:
            raise InputError("symbols holds a name twice")
        formulas = read_list(
            "expressions",
            formulas,
            lambda name, text: read_expression(name, text, symbols),
            self.size,
            self.size,
        )
        return Family(fixed, formulas, symbols, read_list("values", values, read_number, size, size))

    def face(self, value: Any) -> Face:
        (held,) = read_record("face evidence", value, "held")
        return Face(self.fixed(held, 1, self.size))

    def bare(self, evidence: Evidence, value: Any) -> Evidence:
        if value:
            raise InputError(f"{type(evidence).__name__.lower()} evidence has no keys but kind and bits")
        return evidence

    def slope(self, value: Any) -> Slope:
        (direction,) = read_record("slope evidence", value, "direction")
        return Slope(self.vector("direction", direction))
