"""`auto` on many levels: the same step and finish, on a model that keeps the Hessian's arrow."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.models import Problem
from symcurv.models.groups import GroupedModel
from symcurv.solvers.diagnosis.neighbourhood import Neighbourhood
from symcurv.solvers.groups.arrow import Arrow, Layout
from symcurv.solvers.methods.auto import CAP, Auto
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.steps.full_space import FullSpace
from symcurv.solvers.steps.quadratic import Subproblem
from symcurv.solvers.steps.state import Approximation
from symcurv.solvers.steps.trust_region import TrustRegion
from symcurv.solvers.stops import Floats

MOST_DIAGNOSED = 1_000  # parameters, up to which an end that is in doubt is worth a dense Hessian


class ArrowAuto(Auto):
    dense = False
    vectorised = False

    @cached_property
    def _layout(self) -> Layout:
        assert isinstance(self.landscape, Problem) and isinstance(self.landscape.model, GroupedModel)
        return Layout(self.landscape.model)

    @cached_property
    def approximation(self) -> Approximation:
        return FullSpace(self.ensemble, self.model)

    @cached_property
    def region(self) -> TrustRegion:
        """There is room for every level to take a whole step at once."""
        return replace(super().region, cap=CAP * len(self._layout.own) ** 0.5)

    def model(
        self, theta: Floats, member: Each, scale: Floats, is_thorough: Each
    ) -> tuple[Floats, Subproblem]:
        """Newton's if it is definite, and otherwise Gauss-Newton's, which must not vouch for a minimum."""
        assert isinstance(self.landscape, Problem)
        layout, ev = self._layout, self.landscape.evaluator(FLOAT64)
        gradient, rows = layout.derivatives(ev, theta, lambda w, c: (w, c))
        if not (model := Arrow(layout, gradient, rows, scale)).is_resolved:
            model = Arrow(layout, *layout.derivatives(ev, theta, lambda _, c: (None, abs(c))), scale)
            model.is_resolved, model.lowest = np.False_, np.float64(0)
        return gradient, model

    def neighbourhood(self, start: Floats, theta: Floats) -> Neighbourhood:
        return replace(super().neighbourhood(start, theta), is_dense=len(theta) <= MOST_DIAGNOSED)
