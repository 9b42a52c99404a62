"""Building models, and their derivatives in each arithmetic."""

from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean
from typing import Any

import jax
import mpmath
import numpy as np
import sympy

import symcurv as sc
from symcurv.arithmetic import Array
from symcurv.expressions import plain
from symcurv.models.derivation import derive
from symcurv.numerics.benchmarks import cases
from symcurv.numerics.benchmarks.cases import against_jax, jitted
from symcurv.numerics.benchmarks.measuring import Row, one_core, race, timed, versus, within
from symcurv.theory.examples import data_1

NETWORKS = [[3, 5, 1], [2, 3, 3, 1], [8, 20, 1], [4, 12, 12, 1], [10, 50, 1], [10, 19, 19, 1]]


def rows() -> Iterator[Row]:
    one_core()
    yield from _networks()
    yield from _small_models()
    yield from _large_network()
    yield from _arithmetics()


def _networks() -> Iterator[Row]:
    for sizes in NETWORKS:
        problem, theta = cases.taught(sizes, 500)
        theta, name = theta / 2, f"Hessian, {'-'.join(map(str, sizes))} net, {len(theta)} weights, 500 rows"
        hessian = partial(problem.hessian, theta)
        ours, theirs = against_jax(hessian, jitted(jax.hessian(cases.jax_loss(problem)), theta))
        yield versus(name, ours, "`jax.hessian`", theirs, 20 if len(theta) >= 200 else 2)
        if len(theta) >= 200:
            jacobian = np.ascontiguousarray(problem.jacobian(theta))
            ours, bare = race(hessian, partial(np.matmul, jacobian.T, jacobian))
            yield versus("the same", ours, "bare `J.T @ J`", bare, 1 / 2.5)
    yield within("building a 1,001-weight net, and its first Hessian", timed(_first_network)[0], 1)


def _first_network() -> object:
    problem, theta = cases.taught([8, 100, 1], 500, activation="softplus")
    return problem.hessian(theta)


def _small_models() -> Iterator[Row]:
    recovery = data_1(0)
    problem, theta = recovery.problem, recovery.starts(1)[0]
    ours, theirs = against_jax(
        partial(problem.hessian, theta), jitted(jax.hessian(cases.jax_loss(problem)), theta)
    )
    yield versus("Hessian, 6-weight net, 500 rows", ours, "`jax.hessian`", theirs, 1)
    times: dict[str, dict[str, list[float]]] = {
        "first Hessian, with derivation": {},
        "Hessian": {},
        "Jacobian": {},
        "loss": {},
    }
    for case in cases.nist():
        theta = case.floats("start2")
        derive.cache_clear()
        sympy.core.cache.clear_cache()
        first = timed(lambda: case.problem().hessian(theta))[0]  # noqa: B023
        problem = case.problem()
        hessian = jitted(jax.hessian(cases.jax_loss(problem)), theta)
        times["first Hessian, with derivation"][case.name] = [first, timed(hessian)[0]]
        for name, method, peer in [
            ("Hessian", problem.hessian, hessian),
            ("Jacobian", problem.jacobian, jitted(jax.jacfwd(cases.jax_residuals(problem)), theta)),
            ("loss", problem.loss, jitted(cases.jax_loss(problem), theta)),
        ]:
            times[name][case.name] = against_jax(partial(method, theta), peer)
    for (name, by_case), least in zip(times.items(), [5, 1, None, None], strict=True):
        if by_case:
            ours, theirs = map(geometric_mean, zip(*by_case.values(), strict=True))
            yield versus(f"{name}, NIST, geometric mean", ours, "jitted JAX", theirs, least)
            if least:
                worst, (ours, theirs) = min(by_case.items(), key=lambda item: item[1][1] / item[1][0])
                yield versus(f"the same, worst case ({worst})", ours, "jitted JAX", theirs, least)
    if not cases.nist():
        yield cases.NO_NIST


def _large_network() -> Iterator[Row]:
    problem, theta = cases.taught([100, 200, 150, 1], 2000)
    theta, v, loss = theta / 10, np.flip(theta).copy(), cases.jax_loss(problem)
    name = f"{len(theta):,} weights, 2,000 rows"
    gradient, theirs = against_jax(partial(problem.gradient, theta), jitted(jax.grad(loss), theta))
    yield versus(f"gradient, {name}", gradient, "`jax.grad`", theirs)
    peer = jitted(lambda theta, v: jax.jvp(jax.grad(loss), (theta,), (v,))[1], theta, v)
    ours, theirs = against_jax(partial(problem.hvp, theta, v), peer)
    yield versus(f"Hessian-vector product, {name}", ours, "`jax.jvp` of `jax.grad`", theirs)
    yield versus("the same", ours, "our gradient", gradient, 1 / 4)


def _arithmetics() -> Iterator[Row]:
    x = np.linspace(0, 5, 40).round(3)
    formula = sc.Model("a*exp(-k*x) + b*exp(-(x - m)^2/w^2)")
    for name, problem in [
        ("5-parameter formula, 40 rows", sc.Problem(formula, x, np.cos(x).round(3))),
        ("6-weight net, 100 rows", data_1(0, rows=100).problem),
        ("13-weight net, 40 rows", cases.taught([2, 3, 1], 40)[0]),
    ]:
        theta = np.linspace(0.5, 2, len(problem.parameters)).round(2)
        precise, balls, numeric = race(
            partial(problem.precise(50).hessian, theta),
            partial(problem.balls(50).hessian, theta),
            partial(_numeric_hessian, problem, theta),
            rounds=2,
        )
        yield versus(f"50-digit Hessian, {name}", precise, "`mpmath.diff`", numeric, 20)
        yield versus("the same in balls", balls, "`mpmath.diff`", numeric)
    problem = sc.Problem(sc.MLP([2, 2, 1], "tanh"), [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    symbols = sympy.symbols(problem.parameters, real=True)
    residuals = problem.exact().residuals(symbols)
    ours = timed(partial(problem.exact().hessian, symbols))[0]
    sympy.core.cache.clear_cache()
    theirs = timed(partial(sympy.hessian, residuals.dot(residuals) / 2, symbols))[0]
    yield versus("symbolic Hessian, 9-weight XOR net", ours, "`sympy.hessian`", theirs)


def _numeric_hessian(problem: sc.Problem, theta: Array) -> list[Any]:
    f, count = cases.lambdified(problem.model, plain(problem.model.expression), "mpmath"), len(theta)
    with mpmath.workdps(50):
        data = [
            [mpmath.mpf(text) for text in (*x, y)]
            for x, y in zip(problem.x.texts(), problem.y.texts(), strict=True)
        ]

        def loss(*point: Any) -> Any:
            return mpmath.fsum((f(point, *row[:-1]) - row[-1] for row in data), squared=True) / 2

        orders = [np.bincount([a, b], minlength=count).tolist() for a in range(count) for b in range(a + 1)]
        return [mpmath.diff(loss, theta.tolist(), order) for order in orders]
