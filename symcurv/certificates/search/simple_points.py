"""Guesses the exact stationary point behind a float: a fit only creeps toward a degenerate one."""

from collections.abc import Iterator

import numpy as np
import sympy
from flint import arb
from sympy import Expr

from symcurv.arithmetic import EXACT, Balls
from symcurv.certificates.evidence import Family, Refusal, Vector
from symcurv.certificates.search.elimination import midpoint, rounded
from symcurv.certificates.verify.balls import sign
from symcurv.certificates.verify.family import parametrisation
from symcurv.certificates.verify.neighbourhood import SCALE_BITS, VerdictNeighbourhood

# Each form with the inverse that makes it a fraction. Logarithms are the biases that give a mean target.
FORMS = (
    (lambda q: q, lambda x: x),
    (sympy.log, arb.exp),
    (lambda q: sympy.log(q) / 2, lambda x: (2 * x).exp()),
    (lambda q: q * sympy.pi, lambda x: x / arb.pi()),
    (sympy.sqrt, lambda x: x * x),
)
DENOMINATOR, AGREEMENT = 1000, 1e-11  # by chance, about one number in 100,000 comes this near a fraction


def family_point(family: Family) -> Vector:
    with EXACT.working():
        return tuple(parametrisation(family, EXACT).values(EXACT.array(family.values)))


def simple_point(near: VerdictNeighbourhood, family: Family | None, balls: Balls) -> Vector:
    """A point of the neighbourhood that is simple to write, and whose gradient cannot be told from 0."""
    for guess in simple_points(near, family, balls):
        if all(_looks_stationary(near, guess, precision) for precision in (Balls(SCALE_BITS), balls)):
            return guess
    raise Refusal("theta is not exactly stationary; give it exactly, as in 'log(3)/2', or pass a `family`")


def simple_points(near: VerdictNeighbourhood, family: Family | None, balls: Balls) -> Iterator[Vector]:
    guesses = dict.fromkeys(_guesses(near, family, balls))
    return (guess for guess in guesses if near.holds(near.offsets(guess, balls)))


def _looks_stationary(near: VerdictNeighbourhood, point: Vector, balls: Balls) -> bool:
    with balls.working():
        return not any(map(sign, near.problem.evaluator(balls).gradient(balls.array(point))))


def _guesses(near: VerdictNeighbourhood, family: Family | None, balls: Balls) -> Iterator[Vector]:
    theta = balls.array(near.theta)
    theta = np.where(near.within(abs(theta)), balls.number(0), theta)
    for digits in (12, 8, 4):
        yield tuple(rounded(x, digits) for x in theta)
    for most in (10**4, 100):
        yield tuple(sympy.Rational(midpoint(x).limit_denominator(most)) for x in theta)
    yield tuple(map(_closed_form, theta))
    if family is not None:
        yield family_point(family)


def _closed_form(x: arb) -> Expr:
    for form, inverse in FORMS:
        if 1 / DENOMINATOR < (image := inverse(abs(x))) < DENOMINATOR:
            fraction = sympy.Rational(midpoint(image).limit_denominator(DENOMINATOR))
            if abs(image * fraction.q / fraction.p - 1) * max(image, arb(1)) < AGREEMENT:
                return sign(x) * form(fraction)
    return rounded(x, 12)
