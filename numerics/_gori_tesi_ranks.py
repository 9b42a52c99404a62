"""The ranks beside Gori and Tesi's θ*.

The paper says neither which weights its "small perturbations" move nor how it reads a rank. The rank of JᵀJ
depends on both, so several readings are shown, and the paper is judged by the one that suits it best.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import symcurv as sc
from symcurv.numerics._runs import Floats
from symcurv.reports.experiments import Finding, ResultTable, agreement, everywhere, unjudged
from symcurv.theory import examples

ON, OFF = 0.9, 0.1  # θ* is finite only for targets inside (0, 1)
SEED, PERTURBATIONS = 0, 20
DIGITS, NEGLIGIBLE = 80, 1e-50
Signs = tuple[int, int]


@dataclass(frozen=True)
class Ranks:
    positive: int  # eigenvalues of the Hessian
    negative: int
    of_s: int
    of_gauss_newton: int


def clear_of(eigenvalues: NDArray[np.floating], share: float) -> Signs:
    floor = share * np.abs(eigenvalues).max()
    return int(np.sum(eigenvalues > floor)), int(np.sum(eigenvalues < -floor))


def precise_signs(matrix: Any) -> Signs:
    entries = np.array(matrix.tolist())
    # Mirrored, not averaged: arithmetic out here would round the entries to mpmath's default precision.
    symmetric = np.where(np.tri(len(entries), dtype=bool), entries, entries.T)
    return clear_of(np.array(sc.spectrum(symmetric, digits=3).eigenvalues, dtype=float), NEGLIGIBLE)


def float_signs(matrix: Floats) -> Signs:
    """With the tolerance of NumPy's and MATLAB's rank."""
    return clear_of(np.linalg.eigvalsh(matrix), len(matrix) * np.finfo(float).eps)


def ranks(E: Any, signs: Callable[[Any], Signs], theta: Any) -> Ranks:
    parts = E.residual_curvature(theta), E.gauss_newton(theta)
    return Ranks(*signs(E.hessian(theta)), *(sum(signs(part)) for part in parts))


def near_the_stall() -> tuple[list[Finding], ResultTable]:
    problem, exact = examples.gori_tesi(5, ON, OFF), examples.gori_tesi_point(ON, OFF)
    star, precise = np.array(exact, dtype=float), (problem.precise(DIGITS), precise_signs)
    nudges = np.random.default_rng(SEED).normal(size=(PERTURBATIONS, 9))
    readings = {
        "p* alone by 1e-3": (1e-3 * nudges * (np.arange(9) < 3), precise),
        "all by 1e-8, ranks in float64": (1e-8 * nudges, (problem, float_signs)),
        "all by 1e-8": (1e-8 * nudges, precise),
        "all by 1e-3": (1e-3 * nudges, precise),
    }
    seen = {
        name: [ranks(*reader, star + move) for move in moves] for name, (moves, reader) in readings.items()
    }

    def finding(quantity: str, paper: str, holds: Callable[[Ranks], bool]) -> Finding:
        counts = {name: sum(map(holds, trials)) for name, trials in seen.items()}
        ours = "; ".join(f"{name}: {count} of {PERTURBATIONS}" for name, count in counts.items())
        rule = "Reproduced if it holds in every trial under some reading; partly if in any trial."
        return Finding(
            quantity, paper, ours, agreement(PERTURBATIONS in counts.values(), any(counts.values())), rule
        )

    at_star = ranks(*precise, exact)
    shares = [
        np.linalg.norm(problem.residual_curvature(theta)) / np.linalg.norm(problem.gauss_newton(theta))
        for theta in star + 1e-3 * nudges
    ]
    findings = [
        everywhere(
            "θ*: the Hessian",
            "semidefinite, rank 5",
            f"{at_star.positive} positive, {at_star.negative} negative eigenvalues",
            (at_star.positive, at_star.negative) == (5, 0),
        ),
        finding(
            "θ* perturbed: ∇²E; ranks of JᵀJ, S, ∇²E",
            "indefinite; 4, 9, 9",
            lambda r: (
                r.positive > 0 < r.negative
                and (r.of_gauss_newton, r.of_s, r.positive + r.negative) == (4, 9, 9)
            ),
        ),
        unjudged(
            "θ* perturbed by 1e-3: ‖S‖ / ‖JᵀJ‖", '"S is dominant"', f"{min(shares):.2g} to {max(shares):.2g}"
        ),
    ]
    rows = [
        [name, count, *vars(found).values()]
        for name, trials in ({"none": [at_star]} | seen).items()
        for found, count in Counter(trials).items()
    ]
    headers = ["perturbation", "times seen", "λ > 0", "λ < 0", "rank of S", "rank of JᵀJ"]
    return findings, ResultTable("Ranks near θ*", headers, rows)
