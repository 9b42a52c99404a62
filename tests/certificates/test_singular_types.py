"""Zero loss, orbits and flat valleys of known type, in rotated, shifted, scaled and bent coordinates.

    python tests/certificates/test_singular_types.py CASES [KIND ...]

prints how many of each kind are decided. Any verdict but the truth or `undecided` fails.
"""

import sys
from collections import Counter
from random import Random

import numpy as np
import pytest
import sympy
from sympy import Rational

import symcurv as sc

CASES = 2


def turn(random, angles):
    """A cosine and a sine: exact fractions, floats, or irrational."""
    if angles == "floats":
        return [Rational(repr(float(f(angle)))) for angle in [random.uniform(0, 6)] for f in (np.cos, np.sin)]
    if angles == "irrational":
        angle = random.choice([sympy.pi / 4, sympy.pi / 6, sympy.pi / 3, sympy.S.One])
        return sympy.cos(angle), sympy.sin(angle)
    t = Rational(random.randint(1, 9), random.randint(1, 9))
    return (1 - t * t) / (1 + t * t), 2 * t / (1 + t * t)


def coordinates(random, values, bent=False):
    """Parameters' names, their exact values at the point, and new coordinates that take `values` there."""
    size, angles = len(values), random.choice(["fractions", "fractions", "floats", "irrational"])
    symbols, rotation = sympy.symbols(f"q1:{size + 1}"), sympy.eye(size)
    for i in range(1 if angles == "irrational" else size - 1):
        (c, s), plane = turn(random, angles), sympy.eye(size)
        plane[i : i + 2, i : i + 2] = [[c, -s], [s, c]]
        rotation = plane * rotation
    units = [Rational(10) ** random.choice([0, 0, random.randint(-12, 12)]) for _ in values]
    shift = sympy.Matrix([Rational(random.randint(-30, 30), 10) for _ in values])
    u = list(rotation * (sympy.Matrix([q / unit for q, unit in zip(symbols, units, strict=True)]) - shift))
    if bent:
        bends = [lambda v: v**2, lambda v: v**3, lambda v: sympy.exp(v) - 1 - v, lambda v: sympy.sin(v) * v]
        u = [v + random.randint(-2, 2) * random.choice(bends)(random.choice(u)) for v in u]
    inverse = rotation.inv() if angles == "floats" else rotation.T
    theta = [t * unit for t, unit in zip(inverse * sympy.Matrix(values) + shift, units, strict=True)]
    return [q.name for q in symbols], theta, u


def weight(random):
    return Rational(random.randint(1, 12), 4)


def crossing_zeros(random):
    names, theta, (u, v, w) = coordinates(random, [0, 0, 0], bent=random.random() < 0.5)
    residuals = random.choice([[u * v, w], [u * v * w], [u * v, v * w, u * w], [u**2 - v**3, w]])
    return sc.Problem.from_residuals(residuals, names), theta, "nonstrict_minimum", True


def students(random):
    """A teacher's units split, mirrored or idle, on its exact labels."""
    units = [(weight(random), weight(random) + 3 * k) for k in range(random.randint(1, 2))]
    x = [Rational(k, 4) for k in random.sample(range(-8, 9), 10)]
    y = [sum(p * sympy.tanh(v * each) for p, v in units) for each in x]
    (p, v), share, side = units.pop(), Rational(random.randint(-4, 8), 4), random.choice([1, -1])
    units += [
        (p * share, v),
        (side * p * (1 - share), side * v),
        *[(0, weight(random))] * random.randrange(2),
    ]
    network, loss = sc.MLP([1, len(units), 1], "tanh", bias=False), random.choice(["squares", "cauchy"])
    return sc.Problem(network, x, y, loss=loss), np.array(units, float).T.ravel(), "nonstrict_minimum", True


def orbit(invariant):
    """E is a function of the invariant and of one more coordinate, at a point known only in floats."""

    def build(random):
        values = [weight(random), weight(random), 0]
        names, theta, (u, v, w) = coordinates(random, values)
        z, signs = invariant(random, u, v, values), random.choice([(1, 1), (1, 1), (1, -1), (-1, -1)])
        energy = signs[0] * weight(random) * z**2 + signs[1] * w**2 + random.choice([0, z**3, z * w**2, 1])
        truth = {(1, 1): "nonstrict_minimum", (1, -1): "saddle", (-1, -1): "nonstrict_maximum"}[signs]
        return sc.Objective(energy, names), [float(t) for t in theta], truth, None

    return build


def rescaled(random, u, v, values):
    return u * v ** (power := random.randint(1, 3)) - values[0] * values[1] ** power


def rotated(random, u, v, values):
    return u**2 + v**2 - values[0] ** 2 - values[1] ** 2


def factorisations(random):
    """With weight decay, on the orbit that keeps some singular values: a minimum if they are the largest."""
    numbers, (rows, columns) = np.random.default_rng(random.getrandbits(32)), random.choices([3, 4], k=2)
    matrix = (
        np.eye(rows, columns) * [9, 6, 3, 1.5][:columns] + numbers.normal(0, 0.3, (rows, columns))
    ).round(2)
    kept, decay = random.choice([[0, 1], [0, 1], [0, 2], [1, 2]]), random.choice([0, 0.25, 1])
    (left, values, right), mixing = np.linalg.svd(matrix), np.linalg.qr(numbers.normal(size=(2, 2)))[0]
    roots = np.sqrt(values[kept] - decay)
    theta = [*((left[:, kept] * roots) @ mixing).flat, *(mixing.T @ (roots[:, None] * right[kept])).flat]
    u, v = sympy.symarray("u", (rows, 2)), sympy.symarray("v", (2, columns))
    residuals = [entry - sympy.Rational(str(m)) for entry, m in zip((u @ v).flat, matrix.flat, strict=True)]
    problem = sc.Problem.from_residuals(residuals, [*map(str, [*u.flat, *v.flat])], decay)
    return problem, theta, "nonstrict_minimum" if kept == [0, 1] else "saddle", None


def softmax(random):
    """Convex. Every input has every label, so the minimum is attained."""
    numbers, inputs, count = np.random.default_rng(random.getrandbits(32)), *random.choices([2, 3, 4], k=2)
    rows = np.repeat(numbers.normal(size=(8, inputs)).round(2), count + 2, axis=0)
    labels = np.ravel([[*range(count), *numbers.integers(count, size=2)] for _ in range(8)])
    network, mu = sc.MLP([inputs, count]), random.choice([0, 0.5])
    decay = {name: mu for name in network.parameters if not name.startswith("p0")}
    problem = sc.Problem(network, rows, labels, weight_decay=decay, loss="cross_entropy")
    return (
        problem,
        sc.fit(problem, numbers.normal(size=len(network.parameters))).theta,
        "nonstrict_minimum",
        None,
    )


def valley(orders, sign):
    def build(random):
        names, theta, (u, *across) = coordinates(
            random, [0] * random.randint(2, 3), bent=random.random() < 0.5
        )
        order, wall = random.choice(orders), random.choice([1, 1, -1])
        floor = sign * weight(random) * u**order + random.randint(-2, 2) * u ** (order + 1)
        energy = wall * (sum(weight(random) * v**2 for v in across) + floor) - 1
        is_extremum = sign > 0 and order % 2 == 0
        truth = "saddle" if not is_extremum else "strict_minimum" if wall > 0 else "strict_maximum"
        return sc.Objective(energy, names), theta, truth, None

    return build


KINDS = {
    "crossing zeros": crossing_zeros,
    "students": students,
    "rescaling": orbit(rescaled),
    "rotation": orbit(rotated),
    "factorisations": factorisations,
    "softmax": softmax,
    "valley extremum": valley(range(6, 21, 2), 1),
    "valley saddle, even": valley(range(6, 21, 2), -1),
    "valley saddle, odd": valley(range(5, 20, 2), 1),
}


def outcome(kind, seed):
    problem, theta, truth, is_global = KINDS[kind](Random(f"{kind} {seed}"))
    certificate = sc.certify(problem, theta)
    if certificate.verdict == "undecided":
        return "undecided"
    assert certificate.verdict in (truth, "minimum" if truth.endswith("minimum") else truth), (kind, seed)
    assert sc.check(certificate.to_json()) and is_global in (None, certificate.is_global), (kind, seed)
    return "decided" if certificate.verdict == truth or is_global else "only as `minimum`"


@pytest.mark.parametrize("kind", KINDS)
def test_only_the_truth(kind):
    assert [outcome(kind, seed) for seed in range(CASES)] == ["decided"] * CASES


def test_rounding_on_one_scale_does_not_hide_a_rotation_in_unlike_units():
    assert outcome("rotation", 33) == "decided"


if __name__ == "__main__":
    for name in sys.argv[2:] or KINDS:
        outcomes = [outcome(name, seed) for seed in range(int(sys.argv[1]))]
        missed = [seed for seed, each in enumerate(outcomes) if each != "decided"]
        print(f"{name}: {dict(Counter(outcomes))}; seeds missed: {missed}", flush=True)
