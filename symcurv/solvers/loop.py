"""The one descent loop. It advances a batch of starts by a method, and drops each as it finishes."""

from collections.abc import Callable

import numpy as np

from symcurv.solvers.descents import Descents
from symcurv.solvers.rule import Method
from symcurv.solvers.steps.batches import Each, every, some
from symcurv.solvers.stops import Floats
from symcurv.solvers.traces import History

OnFinish = Callable[[int], object] | None
"""It is told how many starts have just ended."""


def descend(method: Method, starts: Floats, history: History | None, on_finish: OnFinish = None) -> Descents:
    """A descent from each row of `starts`, and why it ended."""
    descents, members = Descents.at(starts, history), np.arange(len(starts))
    run(method, descents, members, on_finish)
    explain(method, descents, members)
    return descents


def explain(method: Method, descents: Descents, members: Each) -> None:
    for member in members[~descents.is_explained[members]].tolist():
        descents.explain(member, method.on(method.ensemble.alone(member)).explain(descents, member))


def run(method: Method, descents: Descents, members: Each, on_finish: OnFinish = None) -> None:
    """Carries these members on from where they are, until they finish or their sweeps run out."""
    if method.vectorised and len(members) > 1:
        _run_together(method, descents, members, on_finish)
    else:
        for member in members:
            _run_together(method.on(method.ensemble.alone(member)), descents, member[None], on_finish)


def _run_together(method: Method, descents: Descents, members: Each, on_finish: OnFinish) -> None:
    room, tolerance = method.most_sweeps - descents.sweeps[members], method.options.gradient_tolerance
    if (safe := room.min()) <= 0:
        spent, members = members[room <= 0], members[room > 0]
        descents.loss[spent] = method.ensemble.loss(descents.theta[spent].T, spent)
        if on_finish is not None:
            on_finish(len(spent))
    state, count = method.begin(descents.theta[members], members) if len(members) else None, 0
    while state is not None:
        is_over = state.is_finished
        if count >= safe:
            is_over = is_over | (descents.sweeps[state.member] >= method.most_sweeps)
        if tolerance and count:
            is_over = is_over | (np.abs(state.gradient).max(axis=-1, initial=0) < tolerance)
        if some(is_over):
            method.finish(state if every(is_over) else state.rows(is_over), descents)
            if on_finish is not None:
                on_finish(int(is_over.sum()))
            if every(is_over):
                return
            state = state.rows(~is_over)
        count += 1
        state = method.advance(state, count)
        if every(moved := state.has_moved):
            descents.advance(state.member, state.theta, state.loss, state.gradient)
        elif some(moved):
            descents.advance(
                state.member[moved], state.theta[moved], state.loss[moved], state.gradient[moved]
            )
