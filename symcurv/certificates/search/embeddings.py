"""Searches for a smaller model inside this one, and for its stationary point next to theta."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random

import numpy as np
import sympy
from flint import arb

from symcurv.arithmetic import EXACT, Array, Balls
from symcurv.certificates.evidence import (
    Embedding,
    Entry,
    Field,
    Proposition,
    Refusal,
    Slice,
    Vector,
    require,
)
from symcurv.certificates.search.coincidences import coincidences, fields_where_tied
from symcurv.certificates.search.effort import LEFT, Effort
from symcurv.certificates.search.elimination import midpoint, pivot_rows, rounded
from symcurv.certificates.search.newton import FINAL_STEPS, has_converged, require_on_leash, with_directions
from symcurv.certificates.search.slices import units_of
from symcurv.certificates.search.unit_ties import Constants, Guess, UnitTies
from symcurv.certificates.verify.balls import around, midpoints, others, rough_solve, sign
from symcurv.certificates.verify.embedding import EmbeddingMap
from symcurv.certificates.verify.neighbourhood import VerdictNeighbourhood
from symcurv.certificates.verify.smoothness import smooth_derivatives
from symcurv.models import Network, Problem

HAIR = 1e-10  # of the neighbourhood's width: about the rounding error of a float64 theta


class EmbeddingSearch:
    def __init__(self, near: VerdictNeighbourhood) -> None:
        self.near = near
        self._sampled: dict[tuple[Entry, ...], tuple[Field, ...]] = {}

    def propositions(self, effort: Effort) -> Iterator[Proposition]:
        near, obstacle = self.near, None
        for guess in self._guesses(Balls(effort.bits)):
            effort.report("finding a smaller model")
            try:
                phi = _square_system(near, guess, Balls(effort.bits))
                yield (proposition := _refined(near, phi, _start(near, guess, effort), effort))
                if guess.idle_shares and not near.may_be_stationary(effort.bits):
                    yield from _off_the_edge(near, phi, proposition.point, guess.idle_shares, effort)
            except Refusal as refusal:
                obstacle = obstacle or refusal
        if obstacle:
            raise obstacle

    def _guesses(self, balls: Balls) -> Iterator[Guess]:
        """A network's own first. Fields are sampled for only if those that its units suggest fall short."""
        near, guesses = self.near, dict[tuple[Entry, ...], Guess]()

        def is_new(guess: Guess) -> bool:
            return 0 < len(guess.ties) < near.size and guesses.setdefault(guess.ties, guess) is guess

        if isinstance(problem := near.problem, Problem) and isinstance(network := problem.model, Network):
            yield from filter(is_new, (UnitTies(near, problem, network, balls, c).guess for c in Constants))
        yield from map(self._with_sampled_fields, list(guesses.values()))
        if (
            not isinstance(problem, Problem)
            or not isinstance(problem.model, Network)
            or problem.model.hidden.is_linear
        ):
            found = (Guess.of(problem, image) for image in coincidences(near, balls))
            yield from map(self._with_sampled_fields, filter(is_new, found))

    def _with_sampled_fields(self, guess: Guess) -> Guess:
        if guess.ties not in self._sampled:
            self._sampled[guess.ties] = fields_where_tied(self.near, guess.ties)
        return replace(guess, fields=guess.fields + self._sampled[guess.ties])


def _start(near: VerdictNeighbourhood, guess: Guess, effort: Effort) -> Vector:
    """Theta, with the entries that stand for 0 at 0. A share's sign decides the verdict, so it is kept."""
    if near.may_be_stationary(effort.bits):
        return near.theta
    is_zero = abs(Balls(effort.bits).array(near.theta)) <= near.half_widths
    is_zero[list(guess.idle_shares)] = False
    return tuple(np.where(is_zero, sympy.S.Zero, np.array(near.theta, object)))


def _off_the_edge(
    near: VerdictNeighbourhood, phi: EmbeddingMap, point: Vector, idle: tuple[int, ...], effort: Effort
) -> Iterator[Proposition]:
    """A saddle a hair away from ζ = 0 or 1, for a point there that is known only approximately.

    ζ(1 - ζ) changes sign at such a point, so it is a limit of saddles at its own level, and is one itself.
    Its Hessian is semidefinite, and curves need an exact point; its neighbour's Hessian is indefinite.
    """
    for side in (1, -1):
        start = tuple(
            x + side * rounded(near.half_widths[i] * HAIR, 1) if i in idle else x for i, x in enumerate(point)
        )
        neighbour = _refined(near, phi, start, effort)
        if isinstance(neighbour.evidence, Embedding) and neighbour.evidence.down:
            yield neighbour


def _square_system(near: VerdictNeighbourhood, guess: Guess, balls: Balls) -> EmbeddingMap:
    """Keeps independent fields that hold, and frees a parameter for each equation that they leave."""
    problem, theta, units, random = near.problem, balls.array(near.theta), units_of(near), Random(0)
    ties, fields = guess.ties, guess.fields
    phi = EmbeddingMap(problem, Embedding((), ties, fields, ()))

    nearby, directions = phi.fields(balls, midpoints(theta + units * [random.uniform(1, 2) for _ in theta]))
    holding = np.flatnonzero(
        [not sign(slope) for slope in directions @ problem.evaluator(balls).gradient(nearby)]
    )
    point, directions = phi.fields(balls, theta)
    implied = pivot_rows((directions[holding] / units).T)
    equations = others(near.size, implied.values())

    loose = others(near.size, (*phi.tied, *guess.idle_shares))
    hessian = smooth_derivatives(problem, point, balls)[2]
    slopes = balls.matmul(hessian[equations], phi.tangents(balls, point)[:, loose]) * units[loose]
    free = [loose[i] for i in pivot_rows(slopes.T).values()]
    require(len(free) == len(equations), "the smaller model's stationary points need not be this one's")
    fixed = others(near.size, (*phi.tied, *free))
    kept = tuple(fields[holding[k]] for k in implied)
    return EmbeddingMap(problem, Embedding(tuple(fixed), ties, kept, tuple(implied.values())))


def _refined(near: VerdictNeighbourhood, phi: EmbeddingMap, start: Vector, effort: Effort) -> Proposition:
    balls, point = Balls(effort.bits), np.array(start, object)
    if not near.may_be_stationary(effort.bits):
        scale = 10 ** (effort.places + 12)
        found = _newton(near, phi, balls.array(start), effort)[phi.free]
        point[phi.free] = [
            sympy.Rational(round(midpoint(x) * scale), scale) if abs(x) * scale > 1 else sympy.S.Zero
            for x in found
        ]
        with EXACT.working():
            point = phi(EXACT, point)
        require(near.holds(near.offsets(tuple(point), balls)), LEFT)
    # On the whole box, so that the kernel's eigenvalues cannot be told from 0.
    hessian = smooth_derivatives(
        near.problem, around(balls.array(point), balls.number(effort.radius)), balls
    )[2]
    ways = with_directions(Slice(phi.embedding.fixed), hessian, balls)
    return Proposition(
        tuple(point), effort.radius, effort.bits, replace(phi.embedding, up=ways.up, down=ways.down)
    )


def _newton(near: VerdictNeighbourhood, phi: EmbeddingMap, point: Array, effort: Effort) -> Array:
    balls, target, previous = Balls(effort.bits), arb(10) ** -(effort.places + 9), arb.pos_inf()
    theta = balls.array(near.theta)
    for count in range(FINAL_STEPS if phi.free else 0):
        effort.report(f"Newton step {count + 1}")
        _, gradient, hessian = smooth_derivatives(near.problem, point := phi(balls, point), balls)
        slopes = balls.matmul(hessian[phi.equations], phi.tangents(balls, point)[:, phi.free])
        step = rough_solve(slopes, gradient[phi.equations, None])[:, 0]
        point[phi.free], length = midpoints(point[phi.free] - step), max(abs(step))
        require_on_leash(near, point - theta, target)
        if has_converged(length, previous if count else None, target):
            break
        require(count < 4 or length < previous / 4, "the smaller model's Hessian is singular or nearly so")
        previous = length
    return point
