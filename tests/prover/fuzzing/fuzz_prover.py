"""Differential fuzzing of the prover, with its veto off.

    python tests/prover/fuzzing/fuzz_prover.py START STOP

Each seed is one statement. `proved` is tried at random points, and a counterexample is tried at itself. The
exit status is 1 if any answer was wrong or anything was raised.
"""

import argparse
import collections
import sys

import statement_oracle as oracle
import sympy
from flint import ctx
from random_statements import Generator

import symcurv as sc

POINTS = 16


def problem(seed):
    """SymPy itself refuses some expressions, and then the generator carries on."""
    generator = Generator(seed)
    while True:
        try:
            return generator.family, *generator.problem()
        except Exception:
            continue


def fault_in_proof(statement, given):
    """What is wrong, or "" if nothing is; None if no point could be judged."""
    judged = None
    for world in map(oracle.RandomWorld, range(POINTS)):
        try:
            if not all(map(world.truth, given)):
                continue
        except (oracle.Undefined, oracle.Unsure):
            continue
        try:
            if not world.truth(statement):
                return f"proved, but false: {_shown(world)}"
            judged = ""
        except oracle.Undefined:
            return f"proved, but undefined: {_shown(world)}"
        except oracle.Unsure:
            continue
    return judged


def _listed(point):
    return sympy.sstr(list(point.items()), order="none")


def _shown(world):
    return {key: float(value) for key, value in world.values.items() if isinstance(key, tuple)}


def fault_in_counterexample(statement, given, point):
    try:
        world = oracle.GivenWorld(point)
        if not all(map(world.truth, given)):
            return f"refuted, but against a hypothesis: {_listed(point)}"
        return f"refuted, but true: {_listed(point)}" if world.truth(statement) else ""
    except oracle.Undefined:
        return f"refuted, but undefined: {_listed(point)}"
    except oracle.BadPoint as error:
        return f"refuted, but {error} in {_listed(point)}"
    except oracle.Unsure:
        return None


def outcome(statement, given, prove, timeout):
    """The answer, and what is wrong with it."""
    try:
        proof = prove(statement, given, timeout)
    except Exception as error:
        return "raised", f"raised: {error!r}"
    with ctx.workprec(oracle.BITS):
        if proof.status == "proved":
            fault = fault_in_proof(statement, given)
        elif proof.status == "refuted":
            fault = fault_in_counterexample(statement, given, proof.counterexample)
        else:
            fault = f"vetoed: {proof.reason}" if "second opinion" in proof.reason else ""
    return str(proof.status) if fault is not None else f"{proof.status} but not judged", fault


def run(seeds, prove, timeout):
    """Counts of the answers, and of the faults by family and kind."""
    answers, faults = collections.Counter(), collections.Counter()
    for seed in seeds:
        family, statement, given = problem(seed)
        answer, fault = outcome(statement, given, prove, timeout)
        answers[answer] += 1
        if fault:
            faults[family, fault.split(":")[0]] += 1
            text = sympy.sstr((statement, given), order="none")  # ordering the terms can raise
            print(*f"seed {seed} ({family}): {text}: {fault}".split(), flush=True)
    return answers, faults


def without_veto():
    from symcurv.prover.deciding.proving import _prove_without_veto

    return _prove_without_veto


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("start", type=int)
    parser.add_argument("stop", type=int)
    parser.add_argument("--timeout", type=float, default=0.1, help="seconds for each statement")
    parser.add_argument("--public", action="store_true", help="test sc.prove itself, of any release")
    options = parser.parse_args()
    prove = sc.prove if options.public else without_veto()
    answers, faults = run(range(options.start, options.stop), prove, options.timeout)
    print(
        f"seeds {options.start} to {options.stop}: {dict(sorted(answers.items()))}; {faults.total()} faults"
    )
    for (family, kind), count in sorted(faults.items()):
        print(f"{count:6} {family}: {kind}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
