"""Searches at an exactly stationary point whose Hessian is singular.

Curves start along a vector u of the exact kernel. Each further term is chosen to keep the gradient off the
kernel as small as possible, so the curve follows the valley and E along it is the reduced function at t u.
A straight line would climb the valley's wall, and miss the way down on Peano's surface.
"""

from collections.abc import Iterable, Iterator
from itertools import product
from random import Random

import numpy as np
import sympy
from flint import arb

from symcurv.arithmetic import Array, Balls
from symcurv.certificates.evidence import (
    LARGEST_KERNEL,
    Curve,
    Curves,
    Evidence,
    Family,
    Quartic,
    Valley,
    Vector,
)
from symcurv.certificates.search.elimination import nearest_exact, recognised
from symcurv.certificates.search.quartic_forms import balancing, extreme_directions, suggest_gram
from symcurv.certificates.search.valley_floor import exact_hessian, exact_solve, floor_curves
from symcurv.certificates.verify.balls import sign
from symcurv.certificates.verify.congruence import Congruence, eliminate
from symcurv.certificates.verify.quartic import (
    Monomial,
    next_term,
    reduced_quartic,
)
from symcurv.expressions import read_formula
from symcurv.models import Landscape

EXPLORED_ORDER = 8  # in a kernel of several dimensions, where directions can only be sampled
TRIES = 12  # directions in a batch
SPREADS = (1, 4, 16, 64)  # decimal orders of magnitude between a direction's entries, batch by batch


class DegeneratePoint:
    """The kernel of the Hessian at a stationary point, and the ways up and down found so far."""

    def __init__(self, problem: Landscape, point: Vector, hessian: Array, balls: Balls) -> None:
        self.problem, self.point, self.hessian, self.balls = problem, point, hessian, balls
        self.congruence = eliminate(hessian)
        self.free, self.fixed = self.congruence.pivots, tuple(self.congruence.rest)
        self.ways: dict[int, Curve] = {}
        self.random, self.is_minimum = Random(0), False

    def evidence(self, is_minimum: bool) -> Iterator[Evidence]:
        """With `is_minimum` known, no way down is looked for."""
        self.is_minimum = is_minimum
        for bend in (1, -1):
            if (direction := self.congruence.direction(bend)) is not None:
                self.ways[bend] = Curve((nearest_exact(direction),), 2)
        if len(self.ways) == 2:
            yield Curves(self.ways[1], self.ways[-1])
        if len(self.ways) == 2 or not self.fixed:
            return
        kernel = _exact_kernel(self.problem, self.point, self.congruence)
        yield from self._explore(kernel, 4, self._simple(len(kernel)))
        if len(kernel) <= LARGEST_KERNEL:
            yield from self._by_quartic(kernel)
        yield from self._explore(kernel, 4, self._random(len(kernel), SPREADS))
        if len(kernel) == 1:
            yield from self._along_the_floor()
        else:
            yield from self._explore(kernel, EXPLORED_ORDER, self._simple(len(kernel)))
        steps = sympy.symbols(f"s1:{len(kernel) + 1}")
        plane = np.array(self.point, dtype=object) + np.array(steps, dtype=object) @ kernel
        origin = (sympy.S.Zero,) * len(steps)
        yield Family(self.fixed, tuple(map(read_formula, plane)), tuple(map(str, steps)), origin)

    def _along_the_floor(self) -> Iterator[Evidence]:
        for bend, curve in floor_curves(self.problem, self.point, self.hessian, self.free, self.balls):
            ways = dict(_both_ways(bend, curve)) | self.ways
            yield Curves(ways[1], ways[-1]) if len(ways) == 2 else Valley(self.fixed[0], curve)

    def _by_quartic(self, kernel: Array) -> Iterator[Evidence]:
        def quartic(basis: Array) -> dict[Monomial, arb]:
            point, vectors = self.balls.array(self.point), self.balls.array(basis)
            return reduced_quartic(self.problem, point, vectors, self.hessian, self.free, self.balls)

        size, coefficients = len(kernel), quartic(kernel)
        if not any(map(sign, coefficients.values())):
            return
        if size > 1:
            kernel = balancing(coefficients, size) @ kernel
            coefficients = quartic(kernel)
        yield Quartic(self.fixed, tuple(map(tuple, kernel)), suggest_gram(coefficients, size))
        if size > 1:
            yield from self._explore(kernel, 4, self._simple(size))
            yield from self._explore(kernel, 4, [extreme_directions(coefficients, size)])

    def _explore(self, kernel: Array, order: int, batches: Iterable[Array]) -> Iterator[Curves]:
        """Each batch holds combinations of the kernel's basis, one in a row."""
        for weights in () if self.is_minimum else batches:
            for bend, curve in self._follow(weights, kernel, order):
                if bend not in self.ways:
                    self.ways[bend] = curve
                    if len(self.ways) == 2:
                        yield Curves(self.ways[1], self.ways[-1])
                        del self.ways[bend]  # still here, so the verifier refused it

    def _simple(self, size: int) -> Iterator[Array]:
        yield np.eye(size, dtype=int).astype(object)[:TRIES]
        yield from self._random(size, (0, 0))

    def _random(self, size: int, spreads: tuple[int, ...]) -> Iterator[Array]:
        draw = self.random.randint
        for spread in spreads if size > 1 else ():
            entries = [sympy.Rational(draw(-3, 3), 10 ** draw(0, spread)) for _ in range(TRIES * size)]
            yield np.array(entries).reshape(TRIES, size)

    def _follow(self, weights: Array, kernel: Array, order: int) -> Iterator[tuple[int, Curve]]:
        """The sign in which E first changes, and the curve that shows it, for each row of weights."""
        starts = self.balls.matmul(self.balls.array(weights), self.balls.array(kernel))
        curves = [np.broadcast_to(self.balls.array(self.point), starts.shape), starts]
        while len(curves) <= order // 2:
            curves.append(next_term(self.problem, curves, self.hessian, self.free, self.balls))
        for row, series in enumerate(self.problem.evaluator(self.balls).series(curves, order).T):
            leading = next((m for m in range(3, order + 1) if sign(series[m])), None)
            if leading is None or (leading % 2 == 0 and sign(series[leading]) in self.ways):
                continue
            terms = [
                tuple(weights[row] @ kernel),
                *(nearest_exact(v[row]) for v in curves[2 : leading // 2 + 1]),
            ]
            yield from _both_ways(sign(series[leading]), Curve(tuple(terms), leading))


def _both_ways(bend: int, curve: Curve) -> Iterator[tuple[int, Curve]]:
    """A curve of odd order also shows the other sign, when it is run backwards."""
    yield bend, curve
    if curve.order % 2:
        backwards = (tuple((-1) ** j * x for x in term) for j, term in enumerate(curve.terms, start=1))
        yield -bend, Curve(tuple(backwards), curve.order)


def _exact_kernel(problem: Landscape, point: Vector, congruence: Congruence) -> Array:
    """Rows that span the kernel: fractions recognised in the balls, or else solved for exactly."""
    free, fixed = congruence.pivots, congruence.rest
    kernel = np.array([[recognised(ball) for ball in congruence.basis[j]] for j in fixed], dtype=object)
    unknown = [(row, i) for row, i in product(range(len(fixed)), free) if kernel[row, i] is None]
    if unknown:
        hessian = exact_hessian(problem, point)
        solution = exact_solve(hessian[free, free], -hessian[free, fixed])
        for row, i in unknown:
            kernel[row, i] = solution[free.index(i), row]
    return kernel
