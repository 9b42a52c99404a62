"""Smaller models' stationary points, embedded at random and rounded to floats.

Each is stationary by construction. It is a saddle if the float64 Hessian has a clearly negative eigenvalue,
and a minimum if it is clearly positive off the flat directions that the construction made. Any verdict but
that or `undecided` fails. `python tests/certificates/test_embedded_types.py FIRST_SEED LAST_SEED` counts a
larger sample.
"""

import sys
from collections import Counter
from itertools import count

import numpy as np
import pytest

import symcurv as sc
from symcurv.arithmetic import FLOAT64
from symcurv.theory.units import NetworkPoint, Unit

CASES = 2
ROWS = 14


def teacher(random, network):
    """Inputs, weights that they determine well, and outputs with noise that those weights cannot follow."""
    size = len(network.parameters)
    x = (1.5 * random.normal(size=(ROWS + size, network.sizes[0]))).round(2)
    problem = sc.Problem(network, x, network(x, np.zeros(size)))
    draws = random.choice([-1, 1], (40, size)) * random.uniform(0.3, 2.5, (40, size))
    weights = max(draws, key=lambda weights: np.linalg.norm(problem.jacobian(weights), -2))
    left, values, _ = np.linalg.svd(problem.jacobian(weights))
    noise = min(0.2, values[-1]) * left[:, size:] @ random.normal(size=len(left) - size)
    return x, weights, network(x, weights) + noise.reshape(problem.y.shape)


def labels(f, loss):
    if loss != "cross_entropy":
        return f.round(7)
    if f.ndim == 1:
        return (1 / (1 + np.exp(-f))).round(7)
    return (np.exp(f) / np.exp(f).sum(axis=1, keepdims=True)).round(7)


def decays(network, strength, spare):
    decay = np.full(len(network.parameters), strength)
    for layer, bias in zip(network.positions, network.biases, strict=True):
        decay[layer[:, : bias * spare]] = 0
    return decay


def small_minimum(random, sizes, activation, loss, bias, decay, spare):
    """A well-conditioned minimum, and the dimension of its orbit under the softmax's shift."""
    network = sc.MLP(sizes, activation, bias=bias)
    for _ in count():
        (x, weights, f), mu = teacher(random, network), decays(network, decay, spare)
        problem = sc.Problem(network, x, labels(f, loss), weight_decay=mu, loss=loss)
        theta = sc.fit(problem, weights, "trust-exact", max_sweeps=30).theta
        for _ in range(3):
            theta = theta - np.linalg.lstsq(problem.hessian(theta), problem.gradient(theta), rcond=1e-12)[0]
        shifts = int((mu[network.positions[-1][0]] == 0).sum()) if is_softmax(problem) else 0
        eigenvalues = np.linalg.eigvalsh(problem.hessian(theta))
        if (
            eigenvalues[shifts] > 1e-7
            and abs(problem.gradient(theta)).max() < 1e-13
            and abs(theta).min() > 1e-3
        ):
            return problem, theta, shifts


def is_softmax(problem):
    return problem.loss_function.name == "cross_entropy" and problem.model.outputs > 1


def truth(problem, theta, flat):
    """None if float64 cannot tell."""
    eigenvalues = np.linalg.eigvalsh(problem.hessian(theta))
    assert abs(problem.gradient(theta)).max() < 1e-12 * eigenvalues[-1]
    if eigenvalues[0] < -1e-11 * eigenvalues[-1]:
        return "saddle"
    if eigenvalues[flat] > 1e-11 * eigenvalues[-1]:
        return "nonstrict_minimum" if flat else "strict_minimum"
    return None


def some_unit(random, point, layer):
    return Unit(layer, int(random.integers(point.network.sizes[layer])) + 1)


def split(random, point, layer):
    return point.split(some_unit(random, point, layer), random.uniform(-0.5, 1.5))


def halved(random, point, layer):
    """It stays stationary if the copies' decay is halved on the way in, and doubled on the way out."""
    return point.split(Unit(layer, point.network.sizes[layer]), 0.5)


def mirrored(random, point, layer):
    wide = split(random, point, layer)
    return wide.reflected(wide.last(layer))


def idle_copy(random, point, layer):
    return point.split(some_unit(random, point, layer), 1.0)


def dead(random, point, layer):
    return point.with_unit(layer, 0.0, 0.0)


def constant(random, point, layer):
    return point.with_constant_unit(layer, random.normal(), np.zeros(point.network.sizes[layer + 1]))


def embedded(shapes, changes, activations=("tanh", "logistic", "softplus"), losses=("squares",), **options):
    """`changes` are pairs of a map and its layer, or a function that draws them."""
    bias, decay, spare = options.get("bias", True), options.get("decay", 0.0), options.get("spare", False)

    def build(random):
        sizes, activation, loss = (
            choices[random.integers(len(choices))] for choices in (shapes, activations, losses)
        )
        small, theta, flat = small_minimum(random, sizes, activation, loss, bias, decay, spare)
        point = NetworkPoint(small.model, theta, FLOAT64)
        for change, layer in changes(random, sizes) if callable(changes) else changes:
            point = change(random, point, layer)
            flat += spare if decay else 1 + (is_softmax(small) and layer == len(sizes) - 2)
        mu = decays(point.network, decay, spare)
        if changes == [(halved, 1)]:
            for unit in (Unit(1, sizes[1]), point.last(1)):
                mu[unit.incoming(point.network)] /= 2
                mu[unit.outgoing(point.network)] *= 2
        problem = small.with_model(point.network, mu)
        known = truth(problem, point.theta, flat)
        return problem, point.theta, "saddle" if changes == [(idle_copy, 1)] else known

    return build


def several(random, sizes):
    maps = (split, mirrored, dead, constant, idle_copy)
    return [(maps[random.integers(len(maps))], int(random.integers(1, len(sizes) - 1))) for _ in range(3)]


def with_a_held_weight(random):
    """A TiedNetwork: the output's threshold is held at its value, and one of the units is split."""
    small, theta, _ = small_minimum(random, [1, 1, 2], "tanh", "squares", True, 0.0, False)
    point = split(random, NetworkPoint(small.model, theta, FLOAT64), 1)
    problem = small.with_model(point.network).holding({point.network.parameters[0]: theta[0]})
    return problem, point.theta[1:], truth(problem, point.theta[1:], 1)


def merged_terms(random):
    x = np.linspace(0, 3, ROWS)
    y = random.poisson(40 * np.exp(-x) + 5)
    a, k = sc.fit(sc.Problem(sc.Model("a*exp(-k*x)"), x, y, loss="poisson"), [40, 1]).theta
    problem, zeta = (
        sc.Problem(sc.Model("a*exp(-k*x) + b*exp(-m*x)"), x, y, loss="poisson"),
        random.uniform(-1, 2),
    )
    theta = problem.floats({"a": zeta * a, "b": (1 - zeta) * a, "k": k, "m": k}, "theta")
    return problem, theta, truth(problem, theta, 1)


def factorisation(form, target, decay=0):
    """UV ≈ target with two columns in U, and the map from U and V to θ."""
    m, n = target.shape
    if form == "network":
        network = sc.MLP([n, 2, m], "linear", bias=False)
        return sc.Problem(network, np.eye(n), target.T, weight_decay=decay)
    names = [f"u{i}{k}" for i in range(m) for k in range(2)] + [
        f"v{k}{j}" for k in range(2) for j in range(n)
    ]
    residuals = [f"u{i}0*v0{j} + u{i}1*v1{j} - ({target[i, j]})" for i in range(m) for j in range(n)]
    if form == "residuals":
        return sc.Problem.from_residuals(residuals, names, decay)
    squares = [*(f"({r})^2/2" for r in residuals), *(f"{decay}*{name}^2/2" for name in names)]
    return sc.Objective(" + ".join(squares), names)


def rank_one(form):
    """One singular triple of the target, in the plain basis or a random one; with decay, a rotated one."""

    def build(random):
        target = random.normal(size=[(2, 2), (3, 2), (2, 3), (3, 3)][random.integers(4)]).round(2)
        left, values, right = np.linalg.svd(target)
        k, basis = random.integers(2), random.integers(3)
        decay = round(values[1] / 4, 3) if basis == 2 else 0
        change = [np.eye(2), random.normal(size=(2, 2)), np.linalg.qr(random.normal(size=(2, 2)))[0]][basis]
        size = np.sqrt(values[k] - decay)
        u, v = np.outer(size * left[:, k], change[0]), np.outer(np.linalg.inv(change)[:, 0], size * right[k])
        problem, theta = factorisation(form, target, decay), np.concatenate([u.ravel(), v.ravel()])
        return problem, theta, truth(problem, theta, 0)

    return build


def only(verdict, build):
    return lambda random: next(found for _ in count() if (found := build(random))[2] == verdict)


ODD = ("tanh", "logistic", "erf")
OTHER_LOSSES = ("cross_entropy", "cauchy", "soft_l1")
DEEP = [[2, 2, 2, 1], [2, 1, 2, 2], [1, 1, 1, 1]]
KINDS = {
    "split, one output": embedded([[1, 1, 1], [2, 2, 1]], [(split, 1)]),
    "split, one output, other losses": embedded([[1, 1, 1], [2, 1, 1]], [(split, 1)], losses=OTHER_LOSSES),
    "split, a minimum": only(
        "nonstrict_minimum",
        embedded([[1, 1, 1], [2, 1, 1]], [(split, 1)], losses=OTHER_LOSSES, bias=[False, True]),
    ),
    "split, a minimum of two logits": only(
        "nonstrict_minimum", embedded([[1, 1, 2]], [(split, 1)], losses=["cross_entropy"], bias=[False, True])
    ),
    "mirrored, a minimum in the first layer": only(
        "nonstrict_minimum", embedded([[1, 1, 1, 1]], [(mirrored, 1)], ["tanh"], bias=[False, True, False])
    ),
    "split, several outputs": embedded([[1, 1, 2], [2, 2, 2], [1, 1, 3]], [(split, 1)]),
    "split, softmax": embedded([[1, 1, 2], [2, 2, 3]], [(split, 1)], losses=["cross_entropy"]),
    "split, first of two layers": embedded(DEEP, [(split, 1)], ["tanh"]),
    "split, both layers": embedded(DEEP, [(split, 1), (split, 2)], ["tanh"]),
    "split in three": embedded([[1, 1, 1]], [(split, 1), (split, 1)]),
    "mirrored": embedded([[1, 1, 1], [2, 1, 2], [1, 1, 1, 1]], [(mirrored, 1)], ODD),
    "dead": embedded([[1, 1, 1], [2, 1, 2], [1, 1, 1, 1]], [(dead, 1)], losses=("squares", "cross_entropy")),
    "dead, no thresholds": embedded([[1, 1, 1], [2, 1, 2]], [(dead, 1)], ["tanh", "erf"], bias=False),
    "dead copy": embedded([[1, 1, 1], [2, 1, 2]], [(idle_copy, 1)]),
    "constant": embedded(
        [[1, 1, 1], [2, 1, 2], [1, 1, 1, 1]], [(constant, 1)], losses=("squares", "cross_entropy")
    ),
    "three changes at once": embedded(
        [[2, 1, 2], [1, 1, 1, 1], [2, 2, 1, 2]], several, ODD, ("squares", "cross_entropy")
    ),
    "constant, decay that spares thresholds": embedded(
        [[1, 1, 1], [2, 1, 3]], [(constant, 1)], losses=("squares", "cross_entropy"), decay=0.1, spare=True
    ),
    "constant, a minimum with such decay": only(
        "nonstrict_minimum",
        embedded(
            [[1, 1, 1], [2, 1, 3]],
            [(constant, 1)],
            losses=("squares", "cross_entropy"),
            decay=0.3,
            spare=True,
        ),
    ),
    "halved, with decay": embedded([[1, 1, 1], [2, 1, 2]], [(halved, 1)], decay=0.01),
    "split, with a held weight": with_a_held_weight,
    "merged terms of a formula": merged_terms,
    **{f"rank 1, as {form}": rank_one(form) for form in ("objective", "residuals", "network")},
}


def case(kind, seed):
    random = np.random.default_rng(seed)
    return next(found for _ in count() if (found := KINDS[kind](random))[2])


@pytest.mark.parametrize("kind", KINDS)
def test_only_the_truth_and_nearly_always(certified, kind):
    for problem, theta, known in (case(kind, seed) for seed in range(CASES)):
        assert certified(problem, theta).verdict == known


@pytest.mark.parametrize("form", ["objective", "residuals", "network"])
@pytest.mark.parametrize("basis", [[[1, 0], [0, 1]], [[0.7, -1.3], [0.4, 2.2]]], ids=["plain", "mixed"])
def test_a_rank_one_point_of_a_width_two_factorisation(certified, form, basis):
    target = np.array([[3, 1], [1, 2], [0.5, -1]])
    left, values, right = np.linalg.svd(target)
    u, v = np.outer(values[0] * left[:, 0], basis[0]), np.outer(np.linalg.inv(basis)[:, 0], right[0])
    problem, theta = factorisation(form, target), np.concatenate([u.ravel(), v.ravel()])
    assert certified(problem, theta).verdict == "saddle"


def test_a_large_factorisation_needs_only_the_fields_that_its_ratios_suggest(certified):
    target = np.random.default_rng(0).normal(size=(8, 7)).round(2)
    left, values, right = np.linalg.svd(target)
    u, v = np.outer(values[0] * left[:, 0], [0.3, 1.4]), np.outer([1, 0.5], right[0])
    assert certified(factorisation("network", target), [*u.flat, *v.flat]).verdict == "saddle"


if __name__ == "__main__":
    for kind in (kind for kind in KINDS if all(word in kind for word in sys.argv[3:])):
        tally = Counter()
        for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
            problem, theta, known = case(kind, seed)
            certificate = sc.certify(problem, theta, timeout=300)
            is_right = certificate.verdict == known and sc.check(certificate.to_json())
            tally[known if is_right else "undecided" if certificate.verdict == "undecided" else "WRONG"] += 1
            if not is_right:
                print(f"  seed {seed}, {problem}: {known}, but {certificate.verdict}. {certificate.reason}")
        print(f"{kind}: {dict(tally)}", flush=True)
