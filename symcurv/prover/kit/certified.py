"""Checks in ball arithmetic. Each returns whether it passed, and what it saw.

The k-th eigenvalue lies in (a, b) exactly when M − aI has at most k − 1 eigenvalues that are not positive
and M − bI has at least k negative ones. So printed eigenvalues are checked by two counts of signs each.
"""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy
from flint import arb, arb_mat, fmpq

from symcurv.algebra import is_zero
from symcurv.algebra.ratios import NoNormalForm, Ratio
from symcurv.algebra.reading import Reader
from symcurv.algebra.translation import Translator, translating
from symcurv.algebra.unknowns import Unsupported
from symcurv.arithmetic import Balls
from symcurv.certificates import Certificate, Verdict, certify, check
from symcurv.errors import InputError, quoted
from symcurv.expressions import exact
from symcurv.prover.deciding.constants import BITS, ConstantLowering, enclosure
from symcurv.prover.deciding.formulas import complement
from symcurv.prover.reading.inputs import refuse_floats, symmetric_matrix
from symcurv.spectra import inertia

if TYPE_CHECKING:
    from symcurv.models import Landscape


@dataclass(frozen=True)
class Enclosed:
    """Balls that hold the certified stationary point, and anything computed from it."""

    certificate: Certificate
    problem: Landscape

    @property
    def theta(self) -> Any:
        with Balls(BITS).working():
            spread = arb(0, Balls(BITS).number(exact(self.certificate.radius)).upper())
            return np.array([_ball(exact(value)) for value in self.certificate.point]) + spread

    @property
    def loss(self) -> Any:
        with Balls(BITS).working():
            return self.problem.evaluator(Balls(BITS)).loss(self.theta)

    @property
    def hessian(self) -> Any:
        with Balls(BITS).working():
            return self.problem.evaluator(Balls(BITS)).hessian(self.theta)


def verdict_is(
    problem: Landscape, theta: Any, verdict: str, near: bool, family: Any
) -> tuple[bool, str, Enclosed]:
    if verdict not in set(Verdict) - {Verdict.UNDECIDED}:
        raise InputError(f"{quoted(verdict)} is not a verdict that can be proved")
    certificate = certify(problem, theta, digits=40, family=family)
    detail, point = f"{certificate.verdict}: {certificate.reason}", Enclosed(certificate, problem)
    if certificate.verdict != verdict and not (verdict == Verdict.MINIMUM and certificate.verdict.is_minimum):
        return False, detail, point
    if not near and verdict != Verdict.NOT_STATIONARY and not _is_about(certificate, problem, theta):
        return False, "theta itself was not shown to be stationary; near=True accepts a point near it", point
    if not check(certificate.to_json()):
        return False, "the checker rejected the certificate", point
    return True, detail, point


def _is_about(certificate: Certificate, problem: Landscape, theta: Any) -> bool:
    """Whether theta is the certified point: its box has no width, or theta is exactly stationary in it."""
    if certificate.exact_point != tuple(map(exact, problem.point(theta).exact)):
        return False
    return json.loads(certificate.to_json())["radius"] == "0" or all(
        map(is_zero, problem.exact().gradient(theta))
    )


def digits(value: Any, printed: Any) -> tuple[bool, str]:
    values, texts = (np.array(side, dtype=object).ravel() for side in (value, printed))
    if len(values) != len(texts) or not len(values):
        raise InputError(f"there are {len(values)} values and {len(texts)} printed numbers")
    with Balls(BITS).working():
        balls = [_ball(entry) for entry in values]
        ranges = [_rounding_range(text) for text in texts]
        passed = all(low <= ball <= high for ball, (low, high) in zip(balls, ranges, strict=True))
        seen = texts if passed else [ball.str(len(text) + 2) for ball, text in zip(balls, texts, strict=True)]
    return passed, ("rounds to " if passed else "it is ") + ", ".join(seen)


def eigenvalues(matrix: Any, printed: list[str]) -> tuple[bool, str]:
    with Balls(BITS).working():
        balls = _balls_of(matrix)
        n = balls.nrows()
        if isinstance(printed, str) or not 0 < len(printed) <= n:
            raise InputError(f"expected a list of 1 to {n} printed eigenvalues; got {quoted(printed)}")
        identity = arb_mat(np.eye(n, dtype=int).tolist())
        for k, text in enumerate(printed):
            low, high = (inertia(balls - identity * end) for end in _rounding_range(text))
            if low.positive < n - k or high.negative <= k:
                return False, f"eigenvalue {k + 1} was not shown to round to {text}"
    return True, "eigenvalues, from the smallest: " + ", ".join(printed)


def inertia_is(matrix: Any, positive: int, negative: int, zero: int) -> tuple[bool, str]:
    with Balls(BITS).working():
        balls = _balls_of(matrix)
        # Exact elimination takes the entries to be defined, and would cancel two that are not.
        if not all(entry.is_finite() for entry in balls.entries()):
            return False, "an entry was not shown to be a real constant"
        seen = inertia(balls)
    detail = f"{seen.positive} positive, {seen.negative} negative"
    if tuple(seen) != (positive, negative, zero):
        return False, f"{detail} and {seen[2]} eigenvalues not told from zero"
    if zero and not (
        not _holds_balls(matrix) and _has_rank_at_most(symmetric_matrix(matrix), positive + negative)
    ):
        return False, f"{detail}, but the other {zero} eigenvalues were not shown to be exactly zero"
    return True, f"{detail} and {zero} zero eigenvalues"


def _has_rank_at_most(matrix: sympy.MatrixBase, rank: int) -> bool:
    """Whether exact elimination, on that many pivots shown not to be zero, leaves nothing."""

    read = Reader()

    def eliminate(ratio: Translator) -> bool:
        judge, previous = ConstantLowering(ratio), ratio.ring.constant(1)
        rows = [[ratio(read(entry)) for entry in row] for row in matrix.tolist()]
        for _ in range(rank):
            usable = (m for m in _congruent(rows) if judge.compare(m[0][0], "!=") is True)
            if (rows := next(usable, [])) == []:
                return False
            rows, previous = complement(rows, previous), rows[0][0]
        return all(ratio.ring.reduced(entry).numerator.is_zero() for row in rows for entry in row)

    try:
        return translating(eliminate)
    except NoNormalForm:
        return False


def _congruent(m: list[list[Ratio]]) -> Iterator[list[list[Ratio]]]:
    """Matrices of the same rank, one of which has a non-zero first entry unless the matrix is zero."""
    n = len(m)
    for k in range(n):
        order = [k, *range(k), *range(k + 1, n)]
        yield [[m[i][j] for j in order] for i in order]
    for k, other in itertools.combinations(range(n), 2):  # the diagonal is zero: add row and column
        order = [i for i in range(n) if i != k]
        first = [m[k][j] + m[other][j] for j in order]
        corner = m[k][k] + m[other][other] + m[k][other].scaled(2)
        yield [
            [corner, *first],
            *([edge, *(m[i][j] for j in order)] for i, edge in zip(order, first, strict=True)),
        ]


def _holds_balls(matrix: Any) -> bool:
    return isinstance(matrix, arb_mat) or any(isinstance(e, arb) for e in np.array(matrix, dtype=object).flat)


def _balls_of(matrix: Any) -> arb_mat:
    rows = matrix.tolist() if hasattr(matrix, "tolist") else matrix
    if not _holds_balls(matrix):
        refuse_floats(np.array(rows, dtype=object).flat)
        read = Reader()
        return arb_mat(
            [[_enclosed(read, entry) for entry in row] for row in symmetric_matrix(matrix).tolist()]
        )
    balls = arb_mat([[_ball(entry) for entry in row] for row in rows])
    if balls.nrows() != balls.ncols() or not balls.overlaps(balls.transpose()):
        raise InputError("the matrix is not symmetric")
    return balls


def _ball(value: Any) -> arb:
    if isinstance(value, arb):
        return value
    refuse_floats([value])
    return _enclosed(Reader(), value if isinstance(value, sympy.Expr) else exact(value))


def _enclosed(read: Reader, constant: sympy.Expr) -> arb:
    try:
        return enclosure(read(constant))
    except Unsupported:
        return arb.nan()


def _rounding_range(printed: object) -> tuple[arb, arb]:
    """The numbers that round to the printed one."""
    try:
        last = Decimal(printed).as_tuple().exponent if isinstance(printed, str) else None
    except ArithmeticError:
        last = None
    if not isinstance(last, int):
        raise InputError(f'printed digits must be text such as "0.4111"; got {quoted(printed)}')
    centre, half = exact(printed), fmpq(10) ** last / 2
    return arb(fmpq(centre.p, centre.q) - half), arb(fmpq(centre.p, centre.q) + half)
