"""No point of a box is below the proved bound, on random problems with poles and domain edges in the box.

`python tests/branching/test_random_boxes.py FIRST_SEED LAST_SEED` runs many more. The points come from
samples and descents, and a suspect is evaluated again in Arb.
"""

import json
import sys
import time
from collections import Counter
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest

import symcurv as sc
from symcurv.arithmetic import FLOAT64
from symcurv.branching import minimum, requests

MODELS = [
    "a*exp(-b*x)",
    "a*x/(b + x)",
    "a*sin(b*x + c)",
    "a*exp(-(x - b)^2/c^2)",
    "a*tanh(b*x) + c",
    "a*sqrt(b + x)",
    "a*log(b*x + c)",
    "a/(x - b) + c",
    "a*(b + x)^c",
    "a*tan(b*x)",
    "exp(a*x) + exp(b*x)",
    "a*b*x",
    "a + b*x + c*x^2",
    "a*logistic(b*x + c)",
    "atan(a/(x - b))",
    "a + b*min(x, c)",
    "max(a*x + b, 0)",
    "a*x^b",
    "c/(1 + (a/x)^b)",
]
LOSSES = ["squares"] * 3 + [
    "soft_l1",
    "cauchy",
    "poisson",
    "cross_entropy",
    "(f - y)^4",
    "abs(f - y)",
    "-exp(-(f - y)^2)",
]
UNARY = """
    sin({}) cos(3*{}) exp({}) tanh({}) ({})^2 ({})^3 1/({}) sqrt({}) log({}) erf({}) tan({}) ({})^1.5 abs({})
"""


def formula(rng, depth):
    if not depth:
        return f"({rng.choice(['a', 'b', 'a', 'b', 'a*b', 'a - b'])} + {rng.choice([0, 0, 1, -0.3, 2])})"
    left = rng.choice(UNARY.split()).format(formula(rng, depth - 1))
    return f"({left} {rng.choice([*'++-*'])} {formula(rng, rng.integers(depth))})"


def random_problem(rng):
    kind, decay = rng.random(), rng.choice([0, 0, 0.01, 1])
    if kind < 0.3:
        return sc.Objective(formula(rng, rng.integers(1, 3)), ["a", "b"])
    if kind < 0.4:
        return sc.Problem.from_residuals([formula(rng, 1) for _ in range(3)], ["a", "b"], decay)
    x = np.sort(rng.uniform(-1 if rng.random() < 0.3 else 0, 3, rng.integers(2, 12))).round(1)
    if kind < 0.45:
        model = sc.Model(["a*exp(-b*x)", "a*(1 - exp(-b*x))"])
        if rng.random() < 0.5:
            return sc.Problem(model, x, rng.integers(2, size=len(x)), None, decay, loss="cross_entropy")
        return sc.Problem(model, x, rng.normal(size=(len(x), 2)), rng.uniform(0.5, 2, (len(x), 2)), decay)
    if kind < 0.5:
        data = {"x": x, "y": rng.normal(size=len(x)), "g": ["uv"[i % 2] for i in range(len(x))]}
        return sc.Problem.from_formula("y ~ a[g]*exp(b*x)", data, weight_decay=decay)
    model = sc.MLP([1, 2, 1], "tanh", bias=False) if kind < 0.55 else sc.Model(rng.choice(MODELS))
    y = np.nan_to_num(model(x, rng.uniform(0.3, 2, len(model.parameters)))).clip(-20, 20)
    y, loss = y + rng.choice([0, 0.01, 1]) * rng.normal(size=len(x)), rng.choice(LOSSES)
    if loss in ("poisson", "cross_entropy"):
        return sc.Problem(
            model, x, abs(y).round() if loss == "poisson" else 1 * (y > 1), None, decay, loss=loss
        )
    return sc.Problem(
        model, x, y, rng.uniform(0.2, 2, len(x)) if rng.random() < 0.3 else None, decay, loss=loss
    )


def trial(seed, timeout):
    rng = np.random.default_rng(seed)
    try:
        problem = random_problem(rng)
        size = len(problem.parameters)
        ends = np.sort(rng.uniform(-4, 5, (2, size)).round(1), axis=0)
        ends = np.array([[-3.0], [3.0]]).repeat(size, 1) if rng.random() < 0.4 else ends
    except sc.InputError:  # such as a division by a - a
        return "no problem"
    box = dict(zip(problem.parameters, ends.T.tolist(), strict=True))
    shares = rng.random((3000, size))
    shares[:1000] = shares[:1000].round(1)  # faces and corners
    points = np.clip(ends[0] + shares * (ends[1] - ends[0]), *ends)
    losses = FLOAT64.run(problem.evaluator(FLOAT64).loss, points)
    try:
        found = sc.global_minimum(problem, box, timeout=timeout)
    except sc.InputError as error:
        assert "undefined" in str(error)
        assert not any(problem.balls().loss(point).is_finite() for point in points[np.isfinite(losses)][:50])
        return "undefined"
    bounded = sc.models.from_description(
        problem.describe() | {"bounds": json.loads(json.dumps(box), parse_float=str)}
    )
    suspects = [*points[losses < found.lower][:20]]
    for start in [*points[np.argsort(losses)[:1]], *points[np.isfinite(losses)][-1:]]:
        with suppress(sc.InputError):
            suspects.append(sc.fit(bounded, start, restarts=0, max_sweeps=50).theta)
    assert not [point for point in suspects if problem.balls().loss(point) < found.lower]
    assert found.lower <= found.upper
    assert sc.check(found.to_json())
    return str(found.status)


@pytest.mark.parametrize("seed", [*range(30), 119, 133])
def test_no_point_is_below_the_lower_bound(seed):
    trial(seed, timeout=0.3)


if __name__ == "__main__":
    minimum.time = requests.time = SimpleNamespace(monotonic=time.process_time)  # a busy machine goes as deep
    outcomes = Counter()
    for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        try:
            outcomes[trial(seed, timeout=0.15)] += 1
        except Exception as error:
            outcomes["FAULT"] += 1
            print(seed, repr(error), flush=True)
        if seed % 50 == 49:
            print(seed, dict(outcomes), flush=True)
    print(dict(outcomes))
