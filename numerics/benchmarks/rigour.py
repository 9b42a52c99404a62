"""Spectra, certificates and proofs."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import mpmath
import numpy as np
import sympy
import z3
from flint import acb_mat, arb_mat, ctx

import symcurv as sc
from symcurv.models.derivation import derive
from symcurv.numerics.benchmarks import cases
from symcurv.numerics.benchmarks.measuring import Row, duration, goal, race, timed, versus, within
from symcurv.theory import examples


def rows() -> Iterator[Row]:
    for size in (9, 60, 200):
        yield from _spectrum(size, mixed=False)
    yield from _spectrum(60, mixed=True)
    yield from _certificates()
    yield from _proofs()


def _spectrum(size: int, mixed: bool) -> Iterator[Row]:
    """QΛQᵀ at 60 digits, with a random Q and eigenvalues spread evenly in the logarithm from 1 to 1e-20."""
    q = arb_mat(np.linalg.qr(np.random.default_rng(size).normal(size=(size, size)))[0].tolist())
    signs = np.random.default_rng(1).choice([-1, 1], size) if mixed else 1
    with ctx.workdps(60), mpmath.workdps(60):
        product = q * arb_mat(np.diag(signs * np.logspace(0, -20, size)).tolist()) * q.transpose()
        balls = (product + product.transpose()).mid()
        matrix = mpmath.matrix([[mpmath.mpf(entry) for entry in row] for row in balls.tolist()])
        works = (
            partial(sc.spectrum, matrix),
            partial(mpmath.eigsy, matrix, eigvals_only=True),
            acb_mat(balls).eig,
        )
        ours, eigsy, eig = race(*works, rounds=1 if size > 60 else 3)
    work = f"`spectrum` to 15 digits, n = {size}, condition 1e20" + ", mixed signs" * mixed
    yield versus(work, ours, "`mpmath.eigsy`, values only, 60 digits", eigsy, 10 if size == 60 else None)
    yield versus("the same", ours, "`acb_mat.eig`, 60 digits", eig, 5 if size == 60 else None)


def _certificates() -> Iterator[Row]:
    sc.certify(sc.Objective("a^2"), [0])
    if nist := cases.nist():
        seconds, found = timed(
            lambda: [sc.certify(case.problem(), case.entry["certified_values"]) for case in nist]
        )
        strict = sum(certificate.verdict == "strict_minimum" for certificate in found)
        yield Row("NIST minima certified as strict", str(strict), target=goal("27", strict == 27))
        yield within("`certify`, all 27, with derivation", seconds, 2)
        texts = [certificate.to_json() for certificate in found]
        derive.cache_clear()
        checking, verdicts = timed(lambda: [sc.check(text) for text in texts])
        assert all(verdicts)
        yield versus("`check`, all 27, with derivation", checking, "our `certify`", seconds)
    else:
        yield cases.NO_NIST
    noisy, teacher = cases.taught([3, 6, 1], 500, seed=1)
    for name, problem, theta in [
        ("the XOR origin", examples.xor(), np.zeros(9)),
        ("a 31-weight net on 500 rows", noisy, sc.fit(noisy, teacher).theta),
    ]:
        seconds, certificate = timed(partial(sc.certify, problem, theta))
        yield Row(f"`certify`, {name}: {certificate.verdict}", duration(seconds))


def _proofs() -> Iterator[Row]:
    """z3 alone decides only the bare statement: no definedness, and no check of the hypotheses."""
    statements: dict[str, Callable[..., Any]] = {
        "Cauchy-Schwarz in the plane": lambda a, b, c, d: (
            (a * c + b * d) ** 2 <= (a**2 + b**2) * (c**2 + d**2)
        ),
        "Motzkin's polynomial": lambda a, b, c, d: a**4 * b**2 + a**2 * b**4 + 1 >= 3 * a**2 * b**2,
    }
    for name, statement in statements.items():

        def bare() -> object:
            solver = z3.Solver()
            solver.add(z3.Not(statement(*z3.Reals("a b c d"))))  # noqa: B023
            return solver.check()

        ours = partial(sc.prove, statement(*sympy.symbols("a b c d")))
        assert ours().status == "proved" and bare() == z3.unsat
        mine, theirs = race(ours, bare, rounds=3)
        yield versus(f"`prove`, {name}", mine, "z3 alone", theirs)
