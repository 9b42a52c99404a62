"""Fits with no start, beside lmfit's models with their `guess` and SciPy's `differential_evolution`.

A case is solved if it ends as low as a descent from the true values. Evolution is given a box around them.
"""

import operator
import warnings
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any

import numpy as np
from lmfit import models
from scipy.optimize import differential_evolution, least_squares

import symcurv as sc
from symcurv.numerics.benchmarks.cases import lambdified
from symcurv.numerics.benchmarks.curves import FAMILIES, Case, cases
from symcurv.numerics.benchmarks.measuring import Row, duration, goal, timed

SEED = 8300
CASES = 30  # of each family
PEER_STRIDE = 4  # the peers, which are slow, get every fourth case
EVALUATIONS = 20_000  # for evolution
LMFIT_EVALUATIONS = 3_000
TARGET = 0.95


def rows() -> Iterator[Row]:
    everything = []
    for family in FAMILIES:
        suite = list(cases(family, SEED, CASES))
        ours = np.array([*map(_ours, suite)])
        everything.append(ours)
        yield Row(f"{family}, {CASES} cases", _summary(ours))
        shared, ours = suite[::PEER_STRIDE], ours[::PEER_STRIDE]
        for name, peer in {"lmfit, `guess`": _lmfit, "`differential_evolution`": _evolution}.items():
            theirs = np.array([_outcome(peer, case) for case in shared])
            ratio = f"{theirs[:, 0].sum() / ours[:, 0].sum():.3g}"
            yield Row(f"{len(shared)} of them", _summary(ours), name, _summary(theirs), ratio)
    ours = np.vstack(everything)
    target = goal(f"{TARGET:.0%} conventional", ours[:, 2].mean() >= TARGET)
    yield Row(f"all {len(ours)} cases", _summary(ours), target=target)


def _summary(outcomes: Any) -> str:
    seconds, *rates = outcomes.mean(axis=0)
    shares = (f"{rate:.1%} {word}" for rate, word in zip(rates, ("solved", "conventional"), strict=False))
    return ", ".join([*shares, duration(seconds)])


def _ours(case: Case) -> tuple[float, bool, bool]:
    sc.fit(case.problem, max_sweeps=1, restarts=1)  # compiles what a search needs
    seconds, fit = timed(partial(sc.fit, case.problem))
    return seconds, case.is_solved(fit.loss), case.is_solved(fit.loss) and case.is_conventional(fit.values)


def _outcome(peer: Callable[[Case], Callable[[], float]], case: Case) -> tuple[float, bool]:
    with warnings.catch_warnings(action="ignore"):
        seconds, loss = timed(peer(case))
    return seconds, case.is_solved(loss * (1 - 1e-4))  # their tolerances are looser


def _lmfit(case: Case) -> Callable[[], float]:
    """Its built-in models, each guessed from what those before it leave. Dose-response is a step in log x."""
    x, y, names = case.problem.x.floats[:, 0], case.problem.y.floats, case.truth
    x = np.log(x) if "e" in names else x
    background = models.LinearModel() if "m1" in names else models.ConstantModel()
    if "h" in names:
        kind = partial(models.StepModel, form="logistic")
    elif "m1" in names:
        kind = models.GaussianModel if "exp" in case.formula else models.LorentzianModel
    else:
        kind = models.SineModel if "w1" in names else models.ExponentialModel
    terms = [kind(prefix=f"t{i}_") for i in range(max(1, sum(name[0] == "a" for name in names)))]

    def work() -> float:
        model, start = reduce(operator.add, terms), background.guess(y, x=x)
        rest = y - (background.eval(start, x=x) if names.keys() & {"w1", "m1"} else 0)
        for term in terms:
            start.update(term.guess(rest, x=x))
            rest = rest - term.eval(start, x=x)
        if "k" in names:  # there is no damped sine, nor a guess for a product
            model *= models.ExponentialModel(prefix="e_")
            start.add_many(("e_amplitude", 1, False), ("e_decay", np.ptp(x)))
        try:
            return float((model + background).fit(y, start, x=x, max_nfev=LMFIT_EVALUATIONS).chisqr / 2)
        except ValueError:  # the model has become NaN
            return np.inf

    return work


def _evolution(case: Case) -> Callable[[], float]:
    """Sizes are within a factor of 3; centres, phases and frequencies anywhere. `least_squares` ends."""
    model, x, y = case.problem.model, case.problem.x.floats[:, 0], case.problem.y.floats
    function = lambdified(model, model.expression)
    ranges = {"m": (x[0], x[-1]), "p": (-np.pi, np.pi), "w": (0, 2 * np.pi * 80 / np.ptp(x))}
    box = [ranges.get(n[0], sorted([case.truth[n] / 3, case.truth[n] * 3])) for n in model.parameters]

    def squares(population: Any) -> Any:
        return ((function(population[..., None], x) - y) ** 2).sum(axis=-1)

    def work() -> float:
        options = {"maxiter": EVALUATIONS // (15 * len(box)), "vectorized": True, "updating": "deferred"}
        best = differential_evolution(squares, box, rng=SEED, polish=False, **options).x
        return float(
            least_squares(lambda theta: function(theta, x) - y, best, x_scale="jac", max_nfev=50).cost
        )

    return work
