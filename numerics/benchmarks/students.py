"""What `certify` says where over-parameterised students stop training. It counts verdicts, and times nothing.

    python -m symcurv.numerics.benchmarks.students [FIRST_SEED [COUNT]]

A seed picks a task, a weight decay and an activation in turn, so each block of 40 holds every mixture alike.
It then draws the inputs, a teacher with two hidden units, and the student's start.
"""

import argparse
from collections import Counter
from typing import NamedTuple, cast

import numpy as np
from scipy.special import softmax

import symcurv as sc
from symcurv.models import Network
from symcurv.theory.redundancy import UnitKind, redundant_units

ROWS, NOISE, DECAY = 40, 0.1, 1e-3
TIMEOUT = 300  # seconds: far more than any needs, so that the counts do not depend on the machine
SINGULAR = 1e-2  # of φ' at its usual size, on nine rows in ten
CANCELLING = 100  # an output weight, where the labels are of size 1


class Task(NamedTuple):
    name: str
    sizes: list[int]  # of the student
    noise: float
    loss: str = "squares"


TASKS = (
    Task("2-4-1, the teacher's labels", [2, 4, 1], 0),
    Task("2-4-1, noisy labels", [2, 4, 1], NOISE),
    Task("2-4-2, noisy labels", [2, 4, 2], NOISE),
    Task("2-4-3, noisy probabilities", [2, 4, 3], NOISE, "cross_entropy"),
    Task("2-3-3-1, noisy labels", [2, 3, 3, 1], NOISE),
)
DECAYS = ("none", "on all weights", "none", "sparing thresholds")


def student(seed: int) -> tuple[Task, str, sc.Problem, sc.Fit]:
    task, decay = TASKS[seed % 5], DECAYS[seed // 5 % 4]
    random, activation = np.random.default_rng(seed), ("tanh", "logistic")[seed // 20 % 2]
    teacher, network = sc.MLP([2, 2, task.sizes[-1]], activation), sc.MLP(task.sizes, activation)
    x = random.normal(size=(ROWS, 2)).round(3)
    y = teacher(x, random.normal(size=len(teacher.parameters)))
    y = y + task.noise * random.normal(size=y.shape)
    strengths = np.full(len(network.parameters), 0 if decay == "none" else DECAY, float)
    if decay == "sparing thresholds":
        strengths[np.concatenate([layer[:, 0] for layer in network.positions])] = 0
    labels = softmax(y, axis=1) if task.loss == "cross_entropy" else y
    problem = sc.Problem(network, x, labels, weight_decay=strengths, loss=task.loss)
    return task, decay, problem, sc.fit(problem, 0.5 * random.normal(size=len(strengths)), restarts=0)


def what_is_left(problem: sc.Problem, fit: sc.Fit, certificate: sc.Certificate) -> str:
    """The first of these that describes an undecided student."""
    if certificate.reason.startswith("E can fall by at most"):
        return "E is proved next to its infimum"
    network = cast(Network, problem.model)
    if abs(fit.theta[network.positions[-1]]).max() > CANCELLING:
        return "huge output weights cancel"
    kinds = {unit.kind for unit in redundant_units(problem, network, fit.theta, SINGULAR)}
    return "a unit is saturated" if UnitKind.SATURATED in kinds else "other"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("first_seed", nargs="?", type=int, default=0)
    parser.add_argument("count", nargs="?", type=int, default=100)
    arguments = parser.parse_args()
    counts: Counter[tuple[str, ...]] = Counter()
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.count):
        task, decay, problem, fit = student(seed)
        certificate = sc.certify(problem, fit.theta, timeout=TIMEOUT)
        if certificate.verdict == "undecided":
            detail = what_is_left(problem, fit, certificate)
        else:
            detail = type(certificate.evidence).__name__.lower()
            detail += "" if sc.check(certificate.to_json(), TIMEOUT) else ", REJECTED by check"
        counts[decay, certificate.verdict, detail] += 1
        ending = f"{fit.stop} at E = {fit.loss:.2g}, max |θ| = {abs(fit.theta).max():.2g}"
        print(f"{seed}: {task.name}; decay {decay}; {ending}; {certificate.verdict} ({detail})", flush=True)
    print("\n| weight decay | verdict | evidence, or what is left | students |\n|---|---|---|---|")
    for key, count in sorted(counts.items()):
        print(f"| {' | '.join(key)} | {count} |")


if __name__ == "__main__":
    main()
