"""Global minima of NIST's problems, each parameter within a factor of ten of its certified value.

Both solvers get the box, a relative gap of 1e-6 and no start. MAiNGO's bounds hold only up to rounding and
its tolerances. SYMCURV_SECONDS sets the time limit of each run, and SYMCURV_PROBLEMS chooses among the
problems: a list of names, or `small` for those of up to five parameters, or `large`. MAiNGO runs on the small
ones.
"""

import os
from collections.abc import Iterator
from functools import partial
from math import pi
from typing import Any

import maingopy
import sympy

import symcurv as sc
from symcurv.numerics.benchmarks.cases import NO_NIST, Nist, nist
from symcurv.numerics.benchmarks.measuring import Row, duration, goal, on_average, timed, versus

GAP, SMALL = 1e-6, 5
Box = dict[str, tuple[float, float]]


def rows() -> Iterator[Row]:
    seconds, chosen = (
        float(os.environ.get("SYMCURV_SECONDS", 60)),
        os.environ.get("SYMCURV_PROBLEMS", "small,large"),
    )
    if not (cases := nist()):
        yield NO_NIST
        return
    sc.global_minimum(sc.Problem.from_residuals(["exp(a)", "a"]), {"a": (-1, 1)})  # imports are not timed
    small = [case for case in cases if len(case.entry["parameters"]) <= SMALL]
    finished, proved, tried = [], 0, 0
    for case in small + [case for case in cases if case not in small]:
        if {case.name, "small" if case in small else "large"}.isdisjoint(chosen.split(",")):
            continue
        ours, found = timed(partial(_ours, case, seconds))
        work = f"{case.name}, {len(found.theta)} parameters: {found.boxes:,} boxes"
        is_proved = found.status is sc.Status.PROVED
        certified = float(case.entry["certified_rss"]) / 2
        assert found.lower <= certified * (1 + 1e-9), f"{case.name}: the bound is above NIST's minimum"
        ending = f"gap {1 - found.lower / found.upper:.2g} after {seconds:g} s"
        row = Row(work, duration(ours) if is_proved else ending)
        if case in small:
            proved, tried = proved + is_proved, tried + 1
            theirs, failure = timed(partial(_maingo, case, seconds))
            row = row._replace(peer="MAiNGO", theirs=failure or duration(theirs))
            if is_proved and not failure:
                finished.append(row := versus(work, ours, "MAiNGO", theirs))
        yield row
    if tried:
        target = goal("16 of 18", proved >= 16) if tried == len(small) else ""
        yield Row(f"proved within {seconds:g} s, of {tried} small problems", str(proved), target=target)
    if finished:
        yield on_average("geometric mean of the {} that both finish", finished, 3)


def _box(case: Nist) -> Box:
    values = zip(case.entry["parameters"], case.floats("certified_values").tolist(), strict=True)
    return {name: (min(value / 10, value * 10), max(value / 10, value * 10)) for name, value in values}


def _ours(case: Nist, seconds: float) -> sc.GlobalMinimum:
    """Reading the formula, deriving it and generating its code are all timed."""
    return sc.global_minimum(case.problem(), _box(case), GAP, seconds)


def _maingo(case: Nist, seconds: float) -> str:
    """Why it did not finish, if it did not."""
    problem, box = case.problem(), _box(case)
    names = sympy.symbols([*box, *case.entry["variables"]])
    functions = {name: getattr(maingopy, name) for name in ("exp", "sqrt", "atan")} | {"pi": pi}
    model = sympy.lambdify(names, problem.model.expression, [functions])

    class SumOfSquares(maingopy.MAiNGOmodel):
        def get_variables(self) -> Any:
            return [
                maingopy.OptimizationVariable(maingopy.Bounds(*ends), maingopy.VT_CONTINUOUS, name)
                for name, ends in box.items()
            ]

        def evaluate(self, theta: Any) -> Any:
            result, data = (
                maingopy.EvaluationContainer(),
                zip(problem.x.floats, problem.y.floats, strict=True),
            )
            result.objective = sum(maingopy.sqr(model(*theta, *x.tolist()) - float(y)) for x, y in data) / 2
            return result

    try:
        solver = maingopy.MAiNGO(sum_of_squares := SumOfSquares())
        options = {
            "epsilonR": GAP,
            "epsilonA": 1e-9,
            "maxwTime": max(10, round(seconds)),
            "maxTime": max(10, round(seconds)),
        }
        options |= {
            "loggingDestination": maingopy.LOGGING_NONE,
            "writeResultFile": 0,
            "confirmTermination": 0,
        }
        for name, value in options.items():
            solver.set_option(name, value)
        status = solver.solve()
    except maingopy.MAiNGOException:
        return "error"
    del sum_of_squares  # the solver does not keep it alive
    return "" if status == maingopy.GLOBALLY_OPTIMAL else "unfinished"
