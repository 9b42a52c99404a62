"""The order in which evidence is looked for. Every proposal goes to the verifier, which alone decides."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import sympy
from flint import arb

from symcurv import limits
from symcurv.arithmetic import INTERVALS, Balls
from symcurv.certificates.evidence import (
    Conclusion,
    Exclusion,
    Family,
    Infimum,
    Proposition,
    Refusal,
    Slice,
    Slope,
    Vector,
    most_bits,
    require,
)
from symcurv.certificates.format import require_storable
from symcurv.certificates.search import slices
from symcurv.certificates.search.degenerate import DegeneratePoint
from symcurv.certificates.search.effort import LEFT, Effort
from symcurv.certificates.search.elimination import decades, independent_rows, rounded
from symcurv.certificates.search.embeddings import EmbeddingSearch
from symcurv.certificates.search.faces import nearby_bounds, on_bounds
from symcurv.certificates.search.kinks import is_cut_off
from symcurv.certificates.search.newton import refine, with_directions
from symcurv.certificates.search.orbits import OrbitSearch
from symcurv.certificates.search.saturation import saturated
from symcurv.certificates.search.simple_points import family_point, simple_point, simple_points
from symcurv.certificates.verify.balls import as_balls, identity, rough_solve, sign, solve
from symcurv.certificates.verify.family import tangents
from symcurv.certificates.verify.floats_first import suits_floats
from symcurv.certificates.verify.gap import gap_at_theta
from symcurv.certificates.verify.interval_matrices import rough_inverse
from symcurv.certificates.verify.neighbourhood import SCALE_BITS, VerdictNeighbourhood
from symcurv.certificates.verify.slope import rising
from symcurv.certificates.verify.smoothness import TOO_LARGE_FOR_BALLS, stationary_hessian
from symcurv.certificates.verify.verifier import verify
from symcurv.errors import InputError

# Extra digits (the radius shrinks by as many, and rounding by twice as many), and Newton's patience.
ROUNDS = ((0, 8), (60, 16), (300, 32), (900, 64))
DEGENERATE_ROUND = 2  # exact kernels are recognised from long balls
FLOAT_DIGITS = 16  # in a wider box, the Hessian's intervals would be wider than rounding makes them
EXACT_ENTRIES = 500  # of the Jacobian: up to here an exact gradient is cheap enough to try first
FLAT = "the gradient is too small to rule a stationary point out"
ON_A_BOUND, ISOLATED = "As a minimum on a bound", "As an isolated point"
SLOPING, SYMMETRIC = "As a point that is not stationary", "With a symmetry"
ZERO = sympy.S.Zero
Way = Callable[[Effort], Iterator[Proposition]]


class EvidenceSearch:
    """`run` returns the first proposition that is verified. `obstacles` says what stopped each way.

    `minimum` says less than the other verdicts, so it waits in `at_floor` while they are tried.
    """

    def __init__(
        self, near: VerdictNeighbourhood, digits: int, family: Family | None, report: Callable[[str], None]
    ) -> None:
        self.near, self.digits, self.family, self.report = near, digits, family, report
        self.obstacles: dict[str, str] = {}
        self.gap: arb | None = None  # how far E can fall from theta, where that is next to nothing
        self.at_floor: tuple[Proposition, Conclusion] | None = None
        self._embeddings = EmbeddingSearch(near)
        self._orbits = OrbitSearch(near)
        self._explored: set[tuple[Vector, int]] = set()

    def run(self) -> tuple[Proposition, Conclusion] | None:
        efforts = list(self._efforts(self.digits))
        self.report("evaluating at theta")
        self.gap = gap_at_theta(self.near)
        if self.gap is not None:
            with Balls(efforts[0].bits).working(), suppress(Refusal, InputError):
                self._look_for_the_floor(efforts[0])
        with suppress(Refusal):
            if result := self._run_in_floats():
                return result
        if suits_floats(self.near.problem) and is_cut_off(self.near):
            return None
        if self.near.size > limits.SPECTRUM_SIZE:
            self.obstacles["Any other kind of point"] = TOO_LARGE_FOR_BALLS
            return None
        with suppress(Refusal):  # here an InputError is about the problem; later, about our own numbers
            self.near.derivatives(efforts[0].bits)
        finished: set[str] = set()
        for number, effort in enumerate(efforts):
            if self.at_floor and number > DEGENERATE_ROUND:
                break
            with Balls(effort.bits).working():
                ways = {label: way for label, way in self._ways(number) if label not in finished}
                for label, way in ways.items():
                    if result := self._attempt(label, way, effort):
                        return result
                if not finished and self._resolved(effort):
                    finished = {label for label in ways if self.obstacles.get(label) in (None, LEFT, FLAT)}
        with Balls(efforts[0].bits).working():
            return self._attempt("", self._excluding, efforts[0])

    def _run_in_floats(self) -> tuple[Proposition, Conclusion] | None:
        """The ways that need no Hessian in balls. Where one succeeds, no way before it could have."""
        near, effort = self.near, next(self._efforts(max(self.digits, FLOAT_DIGITS)))
        if not suits_floats(near.problem) or self.family is not None or self._may_be_exact(effort):
            return None
        with (balls := Balls(effort.bits)).working():
            smallest = min([balls.one, *(abs(x) for x in balls.array(near.theta) if sign(x))])
            effort = replace(effort, in_floats=True, widest=rounded(smallest * 0.9 / 10**self.digits, 2))
            if nearby_bounds(near, balls):
                result = self._attempt(ON_A_BOUND, partial(on_bounds, near), effort)
            else:
                result = self._attempt(ISOLATED, self._isolated, effort)
            result = result or self._attempt(SLOPING, self._sloping, effort)
            return result or self._attempt(SYMMETRIC, self._orbits.propositions, effort)

    def _look_for_the_floor(self, effort: Effort) -> None:
        if not self._try_the_floor(self.near.theta, effort):
            points = simple_points(self.near, self.family, Balls(effort.bits))
            any(self._try_the_floor(point, effort) for point in points)

    def _try_the_floor(self, point: Vector, effort: Effort) -> bool:
        proposition = Proposition(point, ZERO, effort.bits, Infimum())
        with suppress(Refusal, InputError):
            self.at_floor = self.at_floor or (proposition, verify(self.near, proposition))
        return self.at_floor is not None

    def _verified(self, proposition: Proposition) -> tuple[Proposition, Conclusion]:
        """Once a global minimum is known, only its strictness is sought."""
        if self.at_floor:
            proposition = replace(proposition, point=self.at_floor[0].point)
        require_storable(self.near.problem, proposition)
        return proposition, verify(self.near, proposition)

    def _resolved(self, effort: Effort) -> bool:
        """Whether the Newton step at theta is known so well that more precision would show nothing new."""
        with suppress(Refusal):
            _, gradient, hessian = self.near.derivatives(effort.bits)
            step = solve(hessian, gradient[:, None])[:, 0]
            return all(entry.rad() * 10**20 < abs(entry) for entry in step if not entry.is_zero()) and any(
                map(sign, step)
            )
        return False

    def _efforts(self, digits: int) -> Iterator[Effort]:
        with (balls := Balls(SCALE_BITS)).working():
            sizes = [0, *(decades(x) for x in balls.array(self.near.theta) if sign(x))]
        smallest, largest = min(sizes), max(sizes)
        for extra, patience in ROUNDS:
            margin = extra + (largest - smallest if extra else 0)
            # A point must stay short enough to be read back from its certificate.
            places = min(digits + 2 - smallest + margin, limits.NUMBER_DIGITS - largest - 10)
            bits = math.ceil(math.log2(10) * (places + largest + margin + 30))
            yield Effort(
                max(places, 1), min(max(bits, SCALE_BITS), most_bits(self.near.size)), patience, self.report
            )

    def _ways(self, number: int) -> Iterator[tuple[str, Way]]:
        """Cheap and likely ways first. Those that lean on exact algebra skip some rounds."""
        near = self.near
        if near.problem.bounds is not None:
            yield ON_A_BOUND, partial(on_bounds, near)
        if self.family is not None:
            yield "With the given family", partial(self._on_family, self.family)
        if number == 0:
            yield "", self._exactly_at_theta
        yield "As an interpolating fit", partial(slices.interpolating, near)
        yield ISOLATED, self._isolated
        yield SLOPING, self._sloping
        if number in (0, DEGENERATE_ROUND):
            yield SYMMETRIC, self._orbits.propositions
        if number == 0:
            yield "With a saturated unit", partial(saturated, near)
        yield "As a smaller model's point", self._embeddings.propositions
        if number in (0, DEGENERATE_ROUND):
            yield "With redundant parameters", partial(slices.related_columns, near)
        if number >= DEGENERATE_ROUND:
            yield "As a degenerate point", self._degenerate
        if number == DEGENERATE_ROUND:
            yield "With an irrational symmetry", partial(self._orbits.propositions, solving=True)

    def _attempt(self, label: str, way: Way, effort: Effort) -> tuple[Proposition, Conclusion] | None:
        try:
            for proposition in way(effort):
                self.report("verifying")
                try:
                    return self._verified(proposition)
                except (Refusal, InputError) as refusal:
                    self.obstacles[label] = str(refusal)
        except (Refusal, InputError) as refusal:
            self.obstacles[label] = str(refusal)
        return None

    def _may_be_exact(self, effort: Effort) -> bool:
        is_small = getattr(self.near.problem, "rows", 1) * self.near.size <= EXACT_ENTRIES
        return is_small and self.near.may_be_stationary(effort.bits)

    def _exactly_at_theta(self, effort: Effort) -> Iterator[Proposition]:
        near = self.near
        if self._may_be_exact(effort):
            cut = with_directions(Slice(), near.derivatives(effort.bits)[2], Balls(effort.bits))
            yield Proposition(near.theta, ZERO, effort.bits, cut)

    def _isolated(self, effort: Effort) -> Iterator[Proposition]:
        yield refine(self.near, Slice(), effort)

    def _sloping(self, effort: Effort) -> Iterator[Proposition]:
        """Tries the axes, the gradient, and the rows of H⁻¹, which each see one entry of the Newton step."""
        near, balls = self.near, Balls(effort.bits)
        _, gradient, hessian = near.derivatives_in(numbers := effort.numbers)
        if not any(map(sign, gradient)) or near.may_be_stationary(effort.bits):
            return
        self.report("bounding the gradient")
        axes = INTERVALS.asarray(np.eye(near.size)) if effort.in_floats else identity(near.size)
        candidates: list[Any] = [axes, (gradient * numbers.array(near.covering_widths(numbers)) ** 2)[None]]
        with suppress(Refusal):
            candidates.append(
                rough_inverse(hessian.astype(float)) if effort.in_floats else rough_solve(hessian, axes)
            )
        directions = np.concatenate(candidates)
        uphill = directions * np.array([*map(sign, directions @ gradient)])[:, None]
        rising_ones = uphill[rising(near, uphill, balls, numbers)]
        require(len(rising_ones) > 0, FLAT)
        for chosen in rising_ones[: 1 if near.problem.bounds is None else None]:  # a bound may bar some
            for digits in (6, effort.places):
                direction = tuple(rounded(entry, digits) for entry in as_balls(chosen))
                yield Proposition(near.theta, ZERO, effort.bits, Slope(direction))

    def _excluding(self, effort: Effort) -> Iterator[Proposition]:
        """It comes last, since it costs the most, and most of all where there is a stationary point."""
        if not self.at_floor and not self.near.may_be_stationary(effort.bits):
            yield Proposition(self.near.theta, ZERO, effort.bits, Exclusion())

    def _on_family(self, family: Family, effort: Effort) -> Iterator[Proposition]:
        near = self.near
        fixed = independent_rows(tangents(family, Balls(effort.bits)))
        require(len(fixed) == len(family.symbols), "the family's tangents are dependent at the point")
        point = near.theta if near.may_be_stationary(effort.bits) else family_point(family)
        yield Proposition(point, ZERO, effort.bits, replace(family, fixed=tuple(sorted(fixed))))

    def _degenerate(self, effort: Effort) -> Iterator[Proposition]:
        near, balls = self.near, Balls(effort.bits)
        self.report("looking for curves")
        point = near.theta if near.may_be_stationary(effort.bits) else simple_point(near, self.family, balls)
        is_minimum = self._try_the_floor(point, effort)
        singular = DegeneratePoint(near.problem, point, stationary_hessian(near.problem, point, balls), balls)
        if (point, len(singular.free)) not in self._explored:  # else more precision has shown nothing new
            self._explored.add((point, len(singular.free)))
            if not singular.fixed:
                yield Proposition(point, ZERO, effort.bits, with_directions(Slice(), singular.hessian, balls))
            for evidence in singular.evidence(is_minimum):
                yield Proposition(point, ZERO, effort.bits, evidence)
            raise Refusal(
                f"the Hessian has {len(singular.fixed)} zero eigenvalue(s), and no higher terms decide the "
                "point; if it lies on a family of stationary points, pass that as `family`"
            )
