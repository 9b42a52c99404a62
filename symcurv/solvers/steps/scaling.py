"""Each parameter's own yardstick, so that no step or decision depends on units.

A parameter's scale is the larger of its own size and a floor. The floor is its *reach*: the change that moves
the argument of an exp, sigmoid or sine by 1. For a parameter in no such argument it is the *typical* size
that the data suggest or, during a descent, a tenth of its start. A divisor has only its own size. An
amplitude's floor is no more than the change that would account for all the data.

θ has the batch last, as in a step.
"""

from functools import cached_property

import numpy as np

from symcurv.models import Model, Network, Objective, Problem
from symcurv.models.derivation import Derivation
from symcurv.models.groups import GroupedModel
from symcurv.models.magnitudes import dimensions
from symcurv.models.networks import TiedNetwork
from symcurv.models.structure import amplitudes, divisors, reach, slope_sizes
from symcurv.solvers.steps.batches import Each
from symcurv.solvers.steps.ensemble import ANY_MEMBER, Ensemble
from symcurv.solvers.stops import Floats


class Scaling:
    def __init__(self, ensemble: Ensemble) -> None:
        self.ensemble, landscape = ensemble, ensemble.landscape
        assert isinstance(landscape, Problem | Objective)
        self.source: Model | Derivation = (
            landscape.model if isinstance(landscape, Problem) else landscape.derivation
        )
        self.size = len(landscape.parameters)
        self.is_layered = isinstance(self.source, Network | TiedNetwork)

    @property
    def derivation(self) -> Derivation:
        source = self.source.template if isinstance(self.source, GroupedModel) else self.source
        return source if isinstance(source, Derivation) else source.derivation

    @cached_property
    def _stems(self) -> Each:
        """The derivation's parameter for each of θ's."""
        return self.source.stems if isinstance(self.source, GroupedModel) else slice(None)

    def reach(self, theta: Floats, members: Each = ANY_MEMBER) -> Floats:
        if isinstance(self.source, Network) and theta.ndim == 1:
            return self._network_reach.copy()
        return reach(self.source, self.ensemble.inputs(members), theta.T).T

    @cached_property
    def _network_reach(self) -> Floats:
        """It is the same at every θ."""
        return reach(self.source, self.ensemble.inputs(ANY_MEMBER), np.ones(self.size))

    def typical(self, members: Each = ANY_MEMBER, centred: bool = False) -> Floats:
        """Each parameter's likely size. `centred` measures the data by their spread."""
        y, shape = self.ensemble.output_size(members), (*members.shape, self.size)
        if self.is_layered:
            sizes = self.reach(np.ones(shape).T, members)
            return np.where((sizes > 0) & (sizes < np.inf), sizes, np.where(y > 0, y, 1.0))
        x = self.ensemble.inputs(members)[..., : len(self.derivation.inputs)]
        sizes = dimensions(self.derivation).magnitudes(x, y, centred)[..., self._stems]
        return np.broadcast_to(sizes, shape).T

    def floors(
        self, theta: Floats, members: Each, start: Floats | None, wanted: Each = slice(None)
    ) -> Floats:
        """Those of the wanted parameters."""
        floor, (is_divisor, is_amplitude) = self.reach(theta, members).T, self._kinds
        # Beside its pole, a slope says nothing of moves larger than the divisor itself.
        floor[..., is_divisor] = 0.0
        fallback = np.where(floor == 0, theta.T, 0.0) if start is None else start.T * (~is_amplitude / 10)
        floors: Floats = np.where((floor > 0) & (floor < np.inf), floor, np.abs(fallback)).T[wanted]
        if floors.all():
            return floors
        likely = self.typical(members)
        if not self.is_layered and isinstance(self.source, Model) and is_amplitude[wanted].any():
            slopes = slope_sizes(self.source, self.ensemble.inputs(members), theta.T)
            whole = self.ensemble.output_size(members) / slopes.T
            likely = np.where((whole > 0) & (is_amplitude * (whole < likely).T).T, whole, likely)
        return np.where(floors > 0, floors, likely[wanted])

    def scales(self, theta: Floats) -> Floats:
        """At one point, wherever the descent began."""
        return np.maximum(np.abs(theta), self.floors(theta, ANY_MEMBER, None))

    @cached_property
    def _kinds(self) -> tuple[Each, Each]:
        """Which parameters are divisors, and which are amplitudes, whose start says nothing of their size."""
        is_amplitude = np.zeros(self.size, bool)
        is_amplitude[amplitudes(self.source) if isinstance(self.source, Model) else []] = True
        return np.zeros(self.size, bool) if self.is_layered else divisors(self.derivation)[
            self._stems
        ], is_amplitude
