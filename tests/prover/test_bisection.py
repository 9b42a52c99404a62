"""Statements whose hypotheses bound every variable."""

import time

import numpy as np
import pytest
import sympy
from sympy import Abs, Rational, Sum, cos, erf, exp, log, sign, sin, sqrt, symbols, tanh

import symcurv as sc
from symcurv.algebra.reading import Reader
from symcurv.algebra.terms import opposite
from symcurv.prover.deciding.bisection import Bisection
from symcurv.prover.deciding.methods import Impossible
from symcurv.prover.reading.domains import with_domains
from symcurv.prover.reading.logic import read_statement

x, y = symbols("x y")
n, k = symbols("n k", integer=True)
GELU = x * (1 + erf(x / sqrt(2))) / 2


def between(variable, low, high):
    return [variable >= low, variable <= high]


def bisected(statement, given):
    """Whether bisection alone proves it, without the second opinion that could hide a fault."""
    read = Reader()
    *hypotheses, claimed = (read_statement(part, read).term for part in [*given, statement])
    bisection = Bisection.of(with_domains([*hypotheses, goal := opposite(claimed)]), goal)
    return bisection is not None and isinstance(bisection.run(time.monotonic() + 20, None), Impossible)


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (sin(x) > 0, [x > 7, x < 9]),
        (Rational(-17, 100) < GELU, between(x, -10, 10)),
        (cos(x * y) + exp(x) * sin(5 * y) > -2, [x**2 + y**2 <= 1]),
        (sin(7 * x) + sin(5 * y) < Rational(199, 100), [x > 1, x < y, y < Rational(5, 4)]),
    ],
)
def test_prove_falls_back_on_bisection(statement, given):
    proof = sc.prove(statement, given)
    assert proof.status == "proved", proof.reason


def test_a_bound_on_the_loss_of_a_tanh_unit():
    inputs = [Rational(i, 4) for i in range(-11, 12, 2)]
    labels = [
        Rational(round(100 * float(1.5 * tanh(u) + 0.2955 * (-1) ** i)), 100) for i, u in enumerate(inputs)
    ]
    loss = sum((x * tanh(y * u) - label) ** 2 for u, label in zip(inputs, labels, strict=True)) / 2
    found = sc.global_minimum(sc.Objective(loss), {"x": (-5, 5), "y": (-5, 5)})
    assert 0.5 < found.lower < found.upper < 0.52
    box = between(x, -5, 5) + between(y, -5, 5)
    proof = sc.prove(loss >= Rational(1, 2), box)
    assert (proof.status, proof.used_balls) == ("proved", True)
    assert "bisection" in proof.reason
    refutation = sc.prove(loss >= Rational(52, 100), box)
    assert refutation.status == "refuted"
    assert loss.subs(refutation.counterexample) < 0.52


def test_a_narrow_dip_is_refuted():
    statement = 1 - 2 * exp(-(10**12) * (sin(x) - Rational(1, 3)) ** 2) > 0
    proof = sc.prove(statement, between(x, 0, 1))
    assert proof.status == "refuted"
    assert float(sin(proof.counterexample[x])) == pytest.approx(1 / 3, abs=1e-6)


def test_a_statement_must_still_be_defined():
    proof = sc.prove(log(sin(x)) < 1, between(x, 7, 10), timeout=2)
    assert proof.status == "unknown"
    assert "undefined" in proof.reason


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (sin(x) > 0, [x > 7]),
        (sin(x) + y > -2, between(x, 0, 1)),
        (sin(x) < 1, between(x, 1, 2)),
        (sign(x) + x > -1, between(x, -1e-9, 1)),
        (Abs(x) - 2 * x > -1, between(x, -1, 1.001)),
        ((-1) ** n * exp(x) > 0, between(x, 0, 1) + between(n, 0, 2)),
        (Sum(x, (k, 1, 5000)) < 3, between(x, 1, 2)),
        (1 / x < 1e6, [x > 0, x < 1]),
        (x**-2 < 1e6, between(x, -1, 2)),
    ],
)
def test_what_is_false_somewhere_is_not_proved(statement, given):
    assert not bisected(statement, given)


@pytest.mark.parametrize("seed", range(12))
def test_a_bound_is_proved_below_the_least_sample_and_never_above(seed):
    rng = np.random.default_rng(seed)
    functions = [
        sin,
        cos,
        tanh,
        erf,
        Abs,
        lambda u: u**3,
        lambda u: 1 / (1 + u**2),
        lambda u: sqrt(2 + sin(u)),
    ]

    def tree(depth):
        if not depth:
            return Rational(rng.integers(1, 9), 4) * (x, y)[rng.integers(2)] - Rational(rng.integers(9), 5)
        left, right = functions[rng.integers(len(functions))](tree(depth - 1)), tree(depth - 1)
        return left * right if rng.random() < 0.5 else left - right

    value, box = tree(2), between(x, -1, 2) + between(y, -1, 2)
    samples = sympy.lambdify((x, y), value, "scipy")(*np.meshgrid(*[np.linspace(-1, 2, 301)] * 2))
    assert not bisected(value > Rational(samples.min() + 1e-9), box)
    assert bisected(value > Rational(samples.min() - 0.05 * np.ptp(samples)), box)
