"""What follows the descents if E has kinks: `auto` carries on along and across them, and any method says
so."""

from dataclasses import replace

import numpy as np

from symcurv.solvers import loop
from symcurv.solvers.descents import Descents
from symcurv.solvers.diagnosis.flat_directions import RUNAWAY
from symcurv.solvers.diagnosis.neighbourhood import Neighbourhood
from symcurv.solvers.kinks.across import across_kinks
from symcurv.solvers.kinks.along import along_kinks
from symcurv.solvers.methods.auto import Auto
from symcurv.solvers.rule import Method
from symcurv.solvers.stops import Ending, Floats, Reason, Stop

MOST_ROUNDS = 12  # each lowers E


def settle(method: Method, descents: Descents) -> None:
    for member, ending in enumerate(descents.endings):
        if ending.stop != Stop.INVALID:
            settling = Settling(method.on(method.ensemble.alone(member)), descents, member)
            descents.endings[member] = replace(settling.result(), search=ending.search)


class Settling:
    def __init__(self, method: Method, descents: Descents, member: int) -> None:
        self._method, self._descents, self._member = method, descents, member
        problem = method.landscape
        self._may_cross = method.options.restarts != 0 and not problem.is_network and method.dense

    def result(self) -> Ending:
        for _ in range(MOST_ROUNDS):
            ending = self._on_the_spot()
            if ending is None:
                self._descend()
                continue
            near = self._near
            if not (self._can_move and self._may_cross) or near.fits_exactly:
                return ending
            if (lower := across_kinks(near)) is None:
                return ending
            self._move(lower)
            self._descend()
        return self._found(self._near)

    @property
    def _near(self) -> Neighbourhood:
        return self._method.neighbourhood(
            self._descents.start[self._member], self._descents.theta[self._member]
        )

    @property
    def _room(self) -> int:
        return int(self._method.most_sweeps - self._descents.sweeps[self._member])

    @property
    def _can_move(self) -> bool:
        return isinstance(self._method, Auto) and self._room > 0

    def _found(self, near: Neighbourhood) -> Ending:
        """The descent's own ending, unless it lies on a kink, of which the method may know nothing."""
        ending: Ending = self._descents.endings[self._member]
        if near.kink is None or ending.stop in (Stop.MAX_SWEEPS, Stop.DIVERGING):
            return ending
        return Ending(Reason.KINK if near.fits_exactly else Reason.JAMMED, rows=near.kink)

    def _on_the_spot(self) -> Ending | None:
        """The ending, after any descent along a kink. None if that has left the kink."""
        ending = self._found(near := self._near)
        if ending.reason != Reason.JAMMED or not self._can_move:
            return ending
        theta, is_complete = along_kinks(self._method, near, self._room)
        self._move(theta)
        if (there := self._near).kink is None:
            return None
        is_far_out = (abs(theta) > RUNAWAY * np.maximum(abs(near.start), near.scaling.typical())).any()
        return Ending(Reason.KINK if is_complete and not is_far_out else Reason.JAMMED, rows=there.kink)

    def _move(self, theta: Floats) -> None:
        """The steps that led there are counted as one sweep."""
        descents, member = self._descents, self._member
        if (theta != descents.theta[member]).any():
            loss, gradient = self._near.ev.loss_and_gradient(theta)
            descents.theta[member], descents.loss[member] = theta, loss + 0.0  # abs(0) may be -0
            descents.advance(member, theta, loss, gradient)

    def _descend(self) -> None:
        members = np.array([self._member])
        self._descents.is_explained[members] = False
        loop.run(self._method, self._descents, members)
        loop.explain(self._method, self._descents, members)
