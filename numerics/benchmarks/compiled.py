"""Hessians of small networks against CasADi, with its generated C compiled. It needs a C compiler."""

from collections.abc import Iterator
from contextlib import chdir
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import casadi
import numpy as np
import sympy

import symcurv as sc
from symcurv.expressions import plain
from symcurv.numerics.benchmarks import cases
from symcurv.numerics.benchmarks.measuring import Row, race, versus
from symcurv.theory.examples import data_1

POINTS = 256
COMPILED = {
    "jit": True,
    "compiler": "shell",
    "jit_cleanup": False,
    "jit_options": {"cleanup": False, "flags": ["-O3", "-march=native"]},
}


def rows() -> Iterator[Row]:
    for problem in data_1(0).problem, cases.taught([3, 5, 1], 500)[0]:
        size = len(problem.parameters)
        points = np.random.default_rng(0).uniform(-1, 1, (POINTS, size))
        with TemporaryDirectory() as folder, chdir(folder):
            one = _hessian(problem)
        theirs = partial(one.map(POINTS), casadi.DM(points.T))
        assert np.allclose(problem.derivatives(points)[2], theirs().full().T.reshape(-1, size, size))
        work, peer = f"Hessian, {size}-weight net, 500 rows", "CasADi, compiled"
        ours, other = race(partial(problem.hessian, points[0]), partial(one, casadi.DM(points[0])))
        yield versus(work, ours, peer, other)
        ours, other = race(partial(problem.derivatives, points), theirs)
        yield versus(f"the same, for each of {POINTS} points", ours / POINTS, peer, other / POINTS, 2)


def _hessian(problem: sc.Problem) -> Any:
    """One row's Hessian in scalar operations, summed over the rows in a compiled loop."""
    model, size = problem.model, len(problem.parameters)
    theta, row = casadi.SX.sym("theta", size), casadi.SX.sym("row", len(model.inputs) + 1)
    symbols = sympy.symbols([*model.parameters, *model.inputs])
    f = sympy.lambdify(symbols, plain(model.expression), [{"exp": casadi.exp, "tanh": casadi.tanh}])
    term = (f(*casadi.vertsplit(theta), *casadi.vertsplit(row[:-1])) - row[-1]) ** 2 / 2
    each = casadi.Function(
        "row", [theta, row], [casadi.densify(casadi.hessian(term, theta)[0])], {"cse": True}
    )
    point, data = casadi.MX.sym("point", size), np.c_[problem.x.floats, problem.y.floats].T
    total = each.map("rows", "serial", problem.rows, [0], [0])(point, data)
    return casadi.Function("hessian", [point], [total], COMPILED)
