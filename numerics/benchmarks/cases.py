"""The problems that are timed, each also in the form that a peer wants."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import sympy
from scipy.optimize import least_squares

import symcurv as sc
from symcurv.arithmetic import Array, Numbers
from symcurv.expressions import plain
from symcurv.numerics.benchmarks.measuring import Row, race

NO_NIST = Row("NIST", "skipped: SYMCURV_DATA is unset")


@dataclass(frozen=True)
class Nist:
    name: str
    entry: dict[str, Any]

    def problem(self) -> sc.Problem:
        table = np.array(self.entry["data"])
        y = Numbers.computed(self.entry["response"], {"y": Numbers(table[:, 0])})
        return sc.Problem(sc.Model(self.entry["formula"], self.entry["variables"]), table[:, 1:], y)

    def floats(self, key: str) -> Array:
        return np.array(self.entry[key], float)


def nist() -> list[Nist]:
    if "SYMCURV_DATA" not in os.environ:
        return []
    entries = json.loads((Path(os.environ["SYMCURV_DATA"]) / "nist.json").read_text())
    return [Nist(name, entry) for name, entry in entries.items()]


def taught(sizes: list[int], rows: int, seed: int = 0, activation: str = "tanh") -> tuple[sc.Problem, Array]:
    """Standard normal inputs and teacher weights, and noise of 0.05."""
    rng, net = np.random.default_rng(seed), sc.MLP(sizes, activation)
    teacher, x = rng.normal(size=len(net.parameters)), rng.normal(size=(rows, sizes[0]))
    return sc.Problem(net, x, net(x, teacher) + 0.05 * rng.normal(size=rows)), teacher


def lambdified(model: sc.Model, expressions: Any, module: Any = "numpy") -> Callable[..., Any]:
    """A function of θ and the input columns, as a SymPy user would make it."""
    arguments = [sympy.symbols(model.parameters), *sympy.symbols(model.inputs)]
    function: Callable[..., Any] = sympy.lambdify(arguments, expressions, module, cse=True)
    return function


@dataclass(frozen=True)
class Peer:
    """Residuals and an analytic Jacobian in plain NumPy."""

    residuals: Callable[[Array], Array]
    jacobian: Callable[[Array], Array]

    @classmethod
    def of_formula(cls, problem: sc.Problem) -> "Peer":
        model, columns, y = problem.model, list(problem.x.floats.T.copy()), problem.y.floats
        f = plain(model.expression)
        value, slopes = (
            lambdified(model, f),
            lambdified(model, [f.diff(name) for name in sympy.symbols(model.parameters)]),
        )

        def jacobian(theta: Array) -> Array:
            matrix = np.empty((len(theta), len(y)))
            for row, slope in zip(matrix, slopes(theta, *columns), strict=True):
                row[:] = slope
            return matrix.T

        return cls(lambda theta: value(theta, *columns) - y, jacobian)

    @classmethod
    def of_network(cls, problem: sc.Problem) -> "Peer":
        """symcurv's own backpropagation, which is faster than a lambdified network."""
        ev = problem.least_squares(problem.arithmetic)
        return cls(ev.residuals, ev.jacobian)

    def solve(self, start: Array, method: str, tolerance: float = 1e-15, **options: Any) -> Array:
        tolerances = dict.fromkeys(["ftol", "xtol", "gtol"], tolerance)
        with np.errstate(all="ignore"):
            try:
                return np.array(
                    least_squares(
                        self.residuals, start, self.jacobian, method=method, **tolerances, **options
                    ).x
                )
            except (ValueError, np.linalg.LinAlgError):  # its way of meeting an overflow
                return start


def jitted(function: Callable[..., Any], *arguments: Array) -> Callable[[], Array]:
    """NumPy in and NumPy out, as for symcurv."""
    import jax

    compiled = jax.jit(function)
    return lambda: np.asarray(compiled(*arguments))


def against_jax(ours: Callable[[], Any], theirs: Callable[[], Array]) -> list[float]:
    expected = theirs()
    assert np.abs(ours() - expected).max() <= 1e-8 * np.abs(expected).max()
    return race(ours, theirs)


def _jax_values(problem: sc.Problem) -> Callable[[Any], Any]:
    import jax
    import jax.numpy as jnp

    model, x = problem.model, jnp.asarray(problem.x.floats)
    if not isinstance(model, sc.MLP):
        f = lambdified(model, model.expression, "jax")
        return lambda theta: f(theta, *x.T)
    activation = jnp.tanh if model.activation.expr.func is sympy.tanh else jax.nn.sigmoid

    def values(theta: Any) -> Any:
        h = x
        for layer in model.layers:
            weights = layer.weights(theta)
            u = h @ weights[:, 1:].T + weights[:, 0]
            h = activation(u)
        return u[:, 0] if model.outputs == 1 else u

    return values


def jax_residuals(problem: sc.Problem) -> Callable[[Any], Any]:
    values, y = _jax_values(problem), problem.y.floats
    return lambda theta: values(theta) - y


def jax_loss(problem: sc.Problem) -> Callable[[Any], Any]:
    from jax.nn import log_softmax, softplus

    if not problem.is_classifier:
        residuals = jax_residuals(problem)
        return lambda theta: (residuals(theta) ** 2).sum() / 2
    logits, y, decay = _jax_values(problem), problem.y.floats, np.array(problem.decays, float)

    def loss(theta: Any) -> Any:
        f = logits(theta)
        return (softplus(f) - y * f if y.ndim == 1 else -y * log_softmax(f)).sum() + theta**2 @ decay / 2

    return loss
