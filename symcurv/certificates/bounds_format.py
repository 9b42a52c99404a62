"""Bounds on E over a box, with the subdivision that proves them, as JSON."""

import binascii
import json
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from sympy import Expr

from symcurv import limits
from symcurv.arithmetic import Array
from symcurv.certificates.evidence import Vector
from symcurv.certificates.json_fields import read_list, read_number, read_record
from symcurv.errors import InputError, quoted
from symcurv.expressions import number_text
from symcurv.limits import whole_number
from symcurv.models import Landscape, from_description
from symcurv.status import Status

FORMAT, VERSION = "symcurv global bounds", 1
Ends = tuple[Expr | None, Expr | None]  # None is open


def step_type(size: int) -> np.dtype[Any]:
    """What is done with one box. `verify/boxes/subdivision.py` says what the fields mean."""
    fields = [("children", "u1"), ("axis", "u1"), ("place", "u1"), ("trims", "u1", (2, size))]
    return np.dtype([*fields, ("level", "<f8"), ("guess", "<f4", (size,))])


@dataclass(frozen=True)
class Symmetries:
    maps: Array  # a row for each; entry j is ±(k + 1) if θ_j becomes ±θ_k
    order: tuple[int, ...]  # in which coordinates are compared


@dataclass(frozen=True)
class BoundsDocument:
    problem: Landscape
    box: tuple[Ends, ...]
    status: Status
    gap: float
    lower: float
    upper: float
    theta: Vector | None
    root: Array  # (2, n): the box that is subdivided
    symmetries: Symmetries
    steps: Array  # breadth first. NaN for a level marks a box that was not examined


def write(document: BoundsDocument) -> str:
    def texts(numbers: Any) -> list[str | None]:
        return [None if number is None else number_text(number) for number in numbers]

    content = {
        "format": FORMAT,
        "version": VERSION,
        "status": document.status,
        **{key: repr(float(getattr(document, key))) for key in ("gap", "lower", "upper")},
        "theta": document.theta and texts(document.theta),
        "box": [*map(texts, document.box)],
        "root": [[*map(repr, ends)] for ends in document.root.T.tolist()],
        "symmetries": {"maps": document.symmetries.maps.tolist(), "order": document.symmetries.order},
        "problem": document.problem.describe(),
        "subdivision": [
            binascii.b2a_base64(step, newline=False).decode()
            for step in document.steps.view(f"V{document.steps.itemsize}").tolist()
        ],
    }
    return "{\n" + ",\n".join(f' "{key}": {json.dumps(value)}' for key, value in content.items()) + "\n}\n"


def is_meant(content: object) -> bool:
    return isinstance(content, dict) and content.get("format") == FORMAT


def read(content: Any) -> BoundsDocument:
    if type(version := content.get("version")) is not int or version != VERSION:
        raise InputError(
            f"version {quoted(version)} of global bounds is unknown; this symcurv reads {VERSION}"
        )
    keys = "format version status gap lower upper theta box root symmetries problem subdivision"
    *_, status, gap, lower, upper, theta, box, root, symmetries, described, steps = read_record(
        "certificate", content, keys
    )
    if status not in (Status.PROVED, Status.UNKNOWN):
        raise InputError(f"status must be proved or unknown; got {quoted(status)}")
    problem = from_description(described)
    if problem.bounds is not None:
        raise InputError("the problem's bounds belong in box")
    require_small(problem)
    n = len(problem.parameters)

    def pairs(name: str, value: Any, end: Any) -> Any:
        return read_list(name, value, lambda name, pair: read_list(name, pair, end, 2, 2), n, n)

    return BoundsDocument(
        problem,
        pairs("box", box, lambda name, end: None if end is None else read_number(name, end)),
        Status(status),
        _float("gap", gap),
        _float("lower", lower),
        _float("upper", upper),
        None if theta is None else read_list("theta", theta, read_number, n, n),
        np.array(pairs("root", root, _float)).T,
        _symmetries(symmetries, n),
        _steps(steps, n),
    )


def require_small(problem: Landscape) -> None:
    size = whole_number("the number of parameters in a box", len(problem.parameters), 1, limits.BOX_SIZE)
    if (rows := getattr(problem, "rows", 1)) * size**2 > limits.BOX_WORK:
        raise InputError(
            f"{rows:,} rows × {size}² parameters is past the limit of {limits.BOX_WORK:,} in a box"
        )


def _float(name: str, value: Any) -> float:
    try:
        if isinstance(value, str) and not math.isnan(number := float(value)):
            return number
    except ValueError:
        pass
    raise InputError(f"{name} must hold a float64, written as a string; got {quoted(value)}")


def _symmetries(value: Any, n: int) -> Symmetries:
    def permutation(name: str, entries: Any, first: int) -> tuple[int, ...]:
        indices = read_list(name, entries, lambda name, k: whole_number(name, k, -n * first, n), n, n)
        if sorted(map(abs, indices)) != [*range(first, first + n)]:
            raise InputError(f"{name} must name each parameter once")
        return indices

    maps, order = read_record("symmetries", value, "maps order")
    maps = read_list("maps", maps, lambda name, entries: permutation(name, entries, 1), 0, limits.SYMMETRIES)
    return Symmetries(np.array(maps, int).reshape(-1, n), permutation("order", order, 0))


def _steps(value: Any, n: int) -> Array:
    kind = step_type(n)
    try:
        entries = [binascii.a2b_base64(entry, strict_mode=True) for entry in value]
        is_whole = isinstance(value, list) and all(len(entry) == kind.itemsize for entry in entries)
    except (TypeError, ValueError):
        is_whole = False
    if not is_whole:
        raise InputError(f"subdivision must be a list of strings, each {kind.itemsize} bytes in base64")
    steps = np.frombuffer(b"".join(entries), kind)
    if (steps["children"] > 2).any() or (steps["axis"] >= n).any():
        raise InputError(
            "a box of the subdivision has more than two children, or is split along no parameter"
        )
    return steps
