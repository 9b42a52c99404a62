"""Generated curves with known parameters, in families that random guesses find hard."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

import symcurv as sc

Values = dict[str, float]
Draw = tuple[str, Any, Values, float]  # a formula, x, the true values, and the noise's standard deviation
PEAKS = {"Gaussian": "a{0}*exp(-(x - m{0})^2/(2*s{0}^2))", "Lorentzian": "a{0}/(1 + ((x - m{0})/s{0})^2)"}
STEPS = ["1/(1 + (e/x)^h)", "1/(1 + (x/e)^h)", "x^h/(e^h + x^h)", "1/(1 + 10^((m - x)*h))"]
STEPS += ["1/(1 + exp(h*(log(x) - log(e))))"]


class Case(NamedTuple):
    formula: str
    problem: sc.Problem
    truth: Values  # in the conventional form
    reference: sc.Fit  # the descent from it

    def is_solved(self, loss: float) -> bool:
        return bool(loss <= self.reference.loss * (1 + 1e-6))

    def is_conventional(self, values: Values) -> bool:
        """Positive shapes, reduced phases, the lowest aliases, and like terms in order.

        Amplitudes must be positive too, unless the fit is lower than the reference, and so another curve.
        """
        kinds = {kind: [v for name, v in values.items() if name[0] == kind] for kind in "aehkmpsw"}
        is_other = self.problem.loss(values) < self.reference.loss * (1 - 1e-6)
        ordered = kinds["m"] or kinds["w"] or kinds["k"]
        return bool(
            all(v > 0 for kind in ("ehsw" if is_other else "aehksw") for v in kinds[kind])
            and all(abs(p) <= np.pi for p in kinds["p"])
            and all(w < 1.5 * max(v for name, v in self.truth.items() if name[0] == "w") for w in kinds["w"])
            and ordered == sorted(ordered)
        )


def _sines(rng: np.random.Generator, tones: int = 1, is_even: bool = True, is_damped: bool = False) -> Draw:
    span, rows = 10 ** rng.uniform(-1, 3), rng.integers(200, 400)
    x = np.linspace(0, span, rows) if is_even else np.sort(rng.uniform(0, span, rows))
    cycles = np.sort(rng.uniform(5, 71 - tones, tones)) + np.arange(tones)
    truth, envelope = {"c": rng.normal(0, 2)}, "*exp(-k*x)" if is_damped else ""
    for i, count in enumerate(cycles, 1):
        truth |= {f"a{i}": rng.uniform(1, 3), f"w{i}": 2 * np.pi * count / span, f"p{i}": rng.uniform(-3, 3)}
    truth |= {"k": rng.uniform(1, 6) / span} if is_damped else {}
    waves = [f"a{i}{envelope}*sin(w{i}*x + p{i})" for i in range(1, tones + 1)]
    return " + ".join([*waves, "c"]), x, truth, rng.uniform(0.05, 0.3)


def _peaks(rng: np.random.Generator, shape: str, count: int) -> Draw:
    """Each lies anywhere in the middle 70% of its own share of the range, so neighbours often overlap."""
    origin, span = rng.uniform(0, 500), 10 ** rng.uniform(1, 3)
    truth, share = {"b": rng.normal(0, 2) / span, "c": rng.uniform(0, 5)}, span / (count + 1)
    for i in range(1, count + 1):
        centre, width = origin + share * (i + rng.uniform(-0.35, 0.35)), share * rng.uniform(0.04, 0.2)
        truth |= {f"a{i}": rng.uniform(2, 10), f"m{i}": centre, f"s{i}": width}
    formula = " + ".join([*map(PEAKS[shape].format, range(1, count + 1)), "b*x + c"])
    return formula, origin + np.linspace(0, span, 200 + 40 * count), truth, rng.uniform(0.05, 0.2)


def _dose_response(rng: np.random.Generator, step: str) -> Draw:
    """Over 3 to 10 decades. Where the half-effect is called m, it and x are logarithms."""
    lowest, decades = rng.uniform(-12, 0), rng.integers(3, 11)
    x = lowest + np.linspace(0, decades, rng.integers(8, 13) + decades).repeat(rng.integers(1, 4))
    middle, (low, high) = lowest + rng.uniform(1, decades - 1), rng.permuted(rng.uniform([0, 80], [20, 120]))
    truth = {"b": low, "t": high, "h": rng.uniform(0.6, 2.5)}
    x, truth = (x, truth | {"m": middle}) if "m" in step else (10**x, truth | {"e": 10**middle})
    return f"b + (t - b)*{step}", x, truth, rng.uniform(1, 4)


def _exponentials(rng: np.random.Generator, count: int, has_rates: bool) -> Draw:
    span, truth = 10 ** rng.uniform(-9, 5), {"c": rng.uniform(0, 1)}
    for i, rate in enumerate(np.cumprod([rng.uniform(2, 4), *rng.uniform(3, 6, count - 1)]), 1):
        truth |= {f"a{i}": rng.uniform(1, 5), f"k{i}": rate / span if has_rates else span / rate}
    term = "a{0}*exp(-k{0}*x)" if has_rates else "a{0}*exp(-x/k{0})"
    formula = " + ".join([*map(term.format, range(1, count + 1)), "c"])
    return formula, np.linspace(0, span, rng.integers(100, 300)), truth, rng.uniform(0.002, 0.02)


FAMILIES: dict[str, Callable[[np.random.Generator, int], Draw]] = {
    "sine, even rows": lambda rng, _: _sines(rng),
    "sine, uneven rows": lambda rng, _: _sines(rng, is_even=False),
    "damped sine": lambda rng, i: _sines(rng, is_even=i % 2 == 0, is_damped=True),
    "two tones": lambda rng, i: _sines(rng, 2, is_even=i % 2 == 0),
    "1-15 Gaussian peaks": lambda rng, i: _peaks(rng, "Gaussian", 1 + i % 15),
    "1-15 Lorentzian peaks": lambda rng, i: _peaks(rng, "Lorentzian", 1 + i % 15),
    "dose-response": lambda rng, i: _dose_response(rng, STEPS[i % len(STEPS)]),
    "1-3 exponentials": lambda rng, i: _exponentials(rng, 1 + i % 3, has_rates=i % 2 == 0),
}


def case(family: str, seed: int, number: int) -> Case:
    rng = np.random.default_rng([seed, list(FAMILIES).index(family), number])
    formula, x, truth, noise = FAMILIES[family](rng, number)
    model = sc.Model(formula, inputs=["x"])
    problem = sc.Problem(model, x, model(x, truth) + rng.normal(0, noise, len(x)))
    return Case(formula, problem, truth, sc.fit(problem, truth, restarts=0))


def cases(family: str, seed: int, count: int) -> Iterator[Case]:
    return (case(family, seed, number) for number in range(count))
