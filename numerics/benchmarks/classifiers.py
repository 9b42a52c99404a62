"""Classifiers: the Hessian against JAX, and training against scikit-learn's L-BFGS."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale

import symcurv as sc
from symcurv.arithmetic import Array
from symcurv.numerics.benchmarks import cases
from symcurv.numerics.benchmarks.measuring import Row, on_average, one_core, race, versus

DATA: dict[str, Callable[[], Any]] = {
    "iris": partial(datasets.load_iris, return_X_y=True),
    "wine": partial(datasets.load_wine, return_X_y=True),
    "breast cancer": partial(datasets.load_breast_cancer, return_X_y=True),
    "digits": partial(datasets.load_digits, return_X_y=True),
    "moons": partial(datasets.make_moons, 500, noise=0.25, random_state=0),
    "clusters": partial(
        datasets.make_classification, 1000, 8, n_informative=6, n_redundant=0, n_classes=4, random_state=0
    ),
}
NETWORKS = [
    ("iris", [4, 8, 3]),
    ("wine", [13, 12, 3]),
    ("clusters", [8, 16, 4]),
    ("breast cancer", [30, 8, 1]),
    ("moons", [2, 16, 16, 1]),
    ("clusters", [8, 16, 16, 4]),
    ("digits", [64, 16, 10]),
]
DECAYS = (0.1, 1e-4)  # the second is scikit-learn's default
STARTS, FIRST_SEED, HESSIAN_ROWS = 6, 8400, 500
MARGIN = 1.01  # the given loss, over the higher of those at which the two stop


def rows() -> Iterator[Row]:
    one_core()
    for name, sizes in NETWORKS:
        yield _hessian(name, sizes)
    trainings = [_training(name, sizes, decay) for decay in DECAYS for name, sizes in NETWORKS]
    yield from trainings
    yield on_average("training, geometric mean of {}", trainings, 2)


def _data(name: str) -> tuple[Array, Array]:
    x, y = DATA[name]()
    return scale(x), y


def _problem(sizes: list[int], x: Array, y: Array, decay: float) -> sc.Problem:
    """Its E is scikit-learn's loss times the number of rows."""
    net = sc.MLP(sizes, "tanh")
    return sc.Problem(net, x, y, weight_decay=dict.fromkeys(net.links, decay), loss="cross_entropy")


def _start(sizes: list[int], seed: int) -> Array:
    """Glorot's uniform weights, as scikit-learn draws them."""
    net, rng = sc.MLP(sizes), np.random.default_rng(seed)
    theta = rng.uniform(-1, 1, len(net.parameters))
    for layer in net.layers:
        theta[layer.span] *= np.sqrt(6 / (layer.nodes + layer.width - 1))
    return theta


def _title(name: str, sizes: list[int]) -> str:
    return f"{name}, {'-'.join(map(str, sizes))} net, {len(sc.MLP(sizes).parameters):,} weights"


def _hessian(name: str, sizes: list[int]) -> Row:
    import jax

    x, y = (part[:HESSIAN_ROWS] for part in _data(name))
    problem, theta = _problem(sizes, x, y, DECAYS[0]), _start(sizes, 0)
    peer = cases.jitted(jax.hessian(cases.jax_loss(problem)), theta)
    ours, theirs = cases.against_jax(partial(problem.hessian, theta), peer)
    work = f"Hessian, {_title(name, sizes)}, {len(x)} rows"
    return versus(work, ours, "`jax.hessian`", theirs, 20 if len(theta) >= 200 else None)


class _Watched(MLPClassifier):
    """It starts from the given weights, and notes the time of each loss that it computes."""

    def watch(self, x: Array, y: Array, net: sc.MLP, start: Array) -> tuple[Array, Array]:
        self._start, self._seen = [layer.weights(start) for layer in net.layers], [(perf_counter(), np.inf)]
        with warnings.catch_warnings(action="ignore"):
            self.fit(x, y)
        times, losses = np.array(self._seen).T
        return times - times[0], np.minimum.accumulate(losses) * len(x)

    def _init_coef(self, *_: Any) -> tuple[Array, Array]:
        weights = self._start.pop(0)
        return weights[:, 1:].T.copy(), weights[:, 0].copy()

    def _loss_grad_lbfgs(self, *arguments: Any) -> Any:
        loss, gradient = super()._loss_grad_lbfgs(*arguments)
        self._seen.append((perf_counter(), loss))
        return loss, gradient


def _training(name: str, sizes: list[int], decay: float) -> Row:
    """Both read their data inside the time, and neither's test for convergence is in it."""
    (x, y), seconds, lower = _data(name), np.zeros(2), 0

    def ours(start: Array, sweeps: int | None = None) -> sc.Fit:
        return sc.fit(_problem(sizes, x, y, decay), start, restarts=0, max_sweeps=sweeps)

    def theirs(start: Array) -> tuple[Array, Array]:
        peer = _Watched(sizes[1:-1], "tanh", solver="lbfgs", alpha=decay, max_iter=15_000)
        return peer.watch(x, y, sc.MLP(sizes), start)

    for seed in range(FIRST_SEED, FIRST_SEED + STARTS):
        start = _start(sizes, seed)
        fit, ((times, losses), (again, _)) = ours(start), (theirs(start), theirs(start))
        given, lower = MARGIN * max(fit.loss, losses[-1]), lower + (fit.loss < losses[-1])
        enough = partial(ours, start, int(np.argmax(fit.trace.loss <= given)))
        assert enough().loss <= given
        seconds += [*race(enough, rounds=2), np.minimum(times, again)[np.argmax(losses <= given)]]
    work = f"training, {_title(name, sizes)}, decay {decay:g} (ends lower from {lower} of {STARTS} starts)"
    return versus(work, seconds[0] / STARTS, "scikit-learn's `lbfgs`", seconds[1] / STARTS, 2)
