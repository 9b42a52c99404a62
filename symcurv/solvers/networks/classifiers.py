"""`auto` for a classifier. With a hidden layer it takes quasi-Newton steps on the way, and Newton's to end.

Cross-entropy is far from quadratic until the rows have settled on their classes, so a Hessian, which costs
tens of gradients, buys little on the way. It takes over once E creeps, to finish and to tell a minimum from a
saddle.
"""

from typing import Any, NamedTuple

import numpy as np

from symcurv.models import Landscape, Problem
from symcurv.models.classifier_pass import ClassifierPass
from symcurv.models.evaluators import SummedLoss
from symcurv.solvers.descents import Descents
from symcurv.solvers.diagnosis.classify import at_sweep_limit
from symcurv.solvers.diagnosis.separation import is_separated
from symcurv.solvers.methods.auto import Auto
from symcurv.solvers.methods.trust import TrustMethod
from symcurv.solvers.methods.trust_lanczos import TrustLanczos
from symcurv.solvers.networks.kronecker import KroneckerInverse
from symcurv.solvers.networks.quasi_newton import QuasiNewton
from symcurv.solvers.networks.split import network_of, width
from symcurv.solvers.rule import Method
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.steps.linear_algebra import length
from symcurv.solvers.steps.qr import WIDE
from symcurv.solvers.steps.state import State
from symcurv.solvers.stops import Floats

REFRESH = 16  # steps between preconditioners, each of which costs about two gradients
EARLY = (2, 4, 8)  # and these steps too, while the curvature changes fast
DAMPING = 0.05  # times the gradient's length
CREEPING = 1e-6  # a relative fall in E, over as many steps as would cost one or two of Newton's
LENGTHENING = 32  # sweeps, after which each takes one step more, so that the usual limit on sweeps serves
MOST_SWEEPS = 1_000  # before Newton's method takes over in any case


def is_layered_classifier(landscape: Landscape) -> bool:
    """A smaller one descends in a batch, by Newton's method all the way."""
    is_plain = landscape.is_classifier and landscape.bounds is None and len(landscape.parameters) > WIDE
    return is_plain and width(landscape) > 0 and network_of(landscape).final.is_linear


class OnTheWay(NamedTuple):
    """The loop's state during the quasi-Newton steps."""

    member: Each
    theta: Floats
    loss: Each
    gradient: Floats
    has_moved: Each
    is_finished: Each


class QuasiNewtonFirst(TrustMethod):
    vectorised = False

    def begin(self, theta: Floats, members: Each) -> Any:
        problem, ev = self.landscape, self.ensemble.evaluator(members[0])
        assert isinstance(problem, Problem) and isinstance(ev, SummedLoss)
        reach, self._pass = self.scaling.reach(theta[0]), ClassifierPass(problem, ev)
        self._scale = np.where((reach > 0) & (reach < np.inf), reach, 1.0)  # the inputs' units
        self._descent = QuasiNewton(self._pass.loss_and_gradient, theta[0], self._scale)
        self._losses = [self._descent.loss]
        return self._state(members[0], np.False_)

    def _state(self, member: Each, has_moved: Each) -> OnTheWay:
        now = self._descent
        return OnTheWay(member, now.point, now.loss, now.gradient, has_moved, np.False_)

    def advance(self, state: Any, count: int) -> Any:
        if not isinstance(state, OnTheWay):
            return super().advance(state, count)
        for _ in range(1 + count // LENGTHENING if count < MOST_SWEEPS else 0):
            if not self._step():
                break
        if self._descent.loss < state.loss:
            return self._state(state.member, np.True_)
        if is_separated(self.landscape, state.loss):
            return state._replace(has_moved=np.False_, is_finished=np.True_)
        return super().begin(state.theta[None], state.member[None])

    def _step(self) -> bool:
        """Whether one was worth trying, and lowered E."""
        descent, losses, window = self._descent, self._losses, REFRESH + len(self._scale) // 4
        is_creeping = len(losses) > window and losses[-1 - window] - descent.loss < CREEPING * descent.loss
        if is_creeping or is_separated(self.landscape, descent.loss):
            return False
        if (steps := len(losses) - 1) % REFRESH == 0 or steps in EARLY:
            scale, factors = self._scale, self._pass.factors(descent.point)
            damping = DAMPING * length(descent.gradient * scale) + self._pass.decay * scale**2
            self._inverse = KroneckerInverse(self._pass.layers, factors, scale, damping)
        if has_fallen := descent.step(self._inverse):
            losses.append(descent.loss)
        return has_fallen

    def finish(self, state: Any, descents: Descents) -> None:
        if not isinstance(state, OnTheWay):
            return super().finish(state, descents)
        Method.finish(self, state, descents)
        if descents.sweeps[state.member] >= self.most_sweeps:
            near = self.neighbourhood(descents.start[state.member], state.theta)
            descents.explain(state.member, at_sweep_limit(near, (state.loss, state.gradient)))


class ClassifierAuto(Auto):
    """Newton's method would follow separated classes for hundreds of steps, until E underflowed."""

    def advance(self, state: State, count: int) -> State:
        after = super().advance(state, count)
        return after._replace(is_finished=after.is_finished | is_separated(self.landscape, after.loss))


class LayeredAuto(QuasiNewtonFirst, ClassifierAuto):
    """It ends with the dense Hessian."""


class LargeLayeredAuto(QuasiNewtonFirst, TrustLanczos):
    """It ends with Hessian-vector products."""
