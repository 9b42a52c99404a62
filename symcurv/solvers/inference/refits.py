"""A batch of refits, each with one parameter held. Member m holds parameter m // 2."""

from typing import Any

import numpy as np

from symcurv.arithmetic import FLOAT64
from symcurv.expressions import Formula, read_formula
from symcurv.models import Evaluator, Problem
from symcurv.models.losses import Loss
from symcurv.models.structure import linear_parameters
from symcurv.solvers.steps import qr
from symcurv.solvers.steps.batches import Each, branch
from symcurv.solvers.steps.ensemble import Ensemble
from symcurv.solvers.steps.linear_algebra import diagonal, finite
from symcurv.solvers.steps.one_pass import OnePass
from symcurv.solvers.steps.quadratic import Quadratic, of_factor
from symcurv.solvers.steps.scaling import Scaling
from symcurv.solvers.steps.state import Iterate
from symcurv.solvers.steps.trust_region import TrustRegion
from symcurv.solvers.stops import Floats

SHORT = 1e-4  # in scales: a last step that is taken unseen
WALL = 10_000  # times f², the cost of a negative mean count. It lets f fall to about -1/WALL
RIDGE = 1e-13  # on a unit diagonal, for columns that depend on each other
NEAR = 4  # times the fit's E. An edge where E is higher is out of reach, and a step clipped to it is lost
MOST_STEPS = 100  # a safeguard for a valley with no end, along which the next trial carries on


class Refits:
    def __init__(self, problem: Problem, theta: Floats) -> None:
        if options := _soft_edge(problem) | _edges_at_zero(problem, theta):
            data = problem.x, problem.y, problem.sigma, problem.weight_decay
            problem = Problem(problem.model, *data, **problem.options_for(problem.model) | options)
        self.ensemble, self._box = Ensemble(problem), problem.bounds
        self.scaling = Scaling(self.ensemble)
        self._region = TrustRegion(Holding(self.ensemble, linear_parameters(problem.model)), self.scaling)

    def __call__(self, guess: Floats, members: Each, enough: Each) -> tuple[Floats, Each, Floats]:
        """θ, E and its gradient, where the other parameters offer a fall of less than `enough`."""
        theta = self._lowest(guess if self._box is None else self._box.clip(guess.T).T, members, enough)
        loss, gradient = self.ensemble.apply(_loss_and_gradient, theta, members)
        return theta, loss, gradient

    def _lowest(self, guess: Floats, members: Each, enough: Each) -> Floats:
        state, theta, places = self._region.begin(guess, members), guess.copy(), np.arange(len(members))
        for count in range(1, MOST_STEPS + 1):
            is_settled = (state.plan.fall < enough[places]) & (state.plan.length < state.radius / 2)
            is_unseen = is_settled & (state.plan.length < SHORT)
            theta[:, places] = self._region.destination(state.here, state.plan.step * is_unseen)
            if (is_over := is_settled | state.is_finished).all():
                break
            state, places = self._region.step(state.rows(~is_over), count), places[~is_over]
        return theta


def _edges_at_zero(problem: Problem, theta: Floats) -> dict[str, Any]:
    """Descents stall at an edge of the domain, but follow a bound. So a width gets one at 0."""
    model = problem.model
    if not len(nonlinear := np.delete(np.arange(len(theta)), linear_parameters(model))):
        return {}
    if problem.loss_function.name == "poisson":
        problem = problem.as_squares()
    loss, unit = problem.evaluator(FLOAT64).loss, np.eye(len(theta))[nonlinear]
    at_zero, beyond = loss(theta * np.array([1 - unit, 1 - 1.001 * unit]))
    bounds = {} if problem.bounds is None else dict(problem.bounds.exact)
    for j in (edges := nonlinear[(at_zero < NEAR * loss(theta)) & np.isnan(beyond)]):
        low, high = bounds.get(name := model.parameters[j], (None, None))
        bounds[name] = (max(low or 0, 0), high) if theta[j] > 0 else (low, min(high or 0, 0))
    return {"bounds": bounds} if len(edges) else {}


def _soft_edge(problem: Problem) -> dict[str, Any]:
    """A count of 0 pulls f down to 0, where the loss ends. No bound fits that edge, so it gets a wall."""
    if problem.loss_function.name != "poisson" or problem.y.floats.all():
        return {}
    tree = problem.loss_function.formula.tree + read_formula(f"{WALL}*min(f, 0)^2").tree
    return {"loss": Loss(Formula(tree, (), ("f", "y")))}


def _loss_and_gradient(ev: Evaluator, theta: Floats) -> tuple[Floats, Floats]:
    loss, gradient = ev.loss_and_gradient(theta)
    return loss, gradient.T


class Holding(OnePass):
    """Each member holds its own parameter."""

    def __init__(self, ensemble: Ensemble, linear: list[int]) -> None:
        super().__init__(ensemble)
        self._linear = linear

    def at(
        self, theta: Floats, member: Each, floor: Floats, is_thorough: Each, bar: Each
    ) -> tuple[Each, Iterate]:
        projected = self._projected(theta, member) if self._linear else theta
        return super().at(projected, member, floor, is_thorough, bar)

    def _projected(self, theta: Floats, member: Each) -> Floats:
        """With the linear parameters at their best, which straightens the valleys that lead to open ends."""
        loss, gradient, gram = self.ensemble.derivatives(theta, member, is_exact=False)
        linear, moved, box = self._linear, theta.copy(), self.bounds
        gram = gram[linear][:, linear]
        scale = finite(diagonal(gram) ** -0.5) * ~self.held(theta, member, gradient)[linear]
        gram = finite(gram * scale * scale[:, None]).T + RIDGE * np.eye(len(linear))
        moved[linear] -= (
            scale * np.linalg.solve(gram, finite(scale * gradient[linear]).T[..., None])[..., 0].T
        )
        moved = moved if box is None else box.clip(moved.T).T
        return np.where(self.ensemble.loss(moved, member) < loss, moved, theta)

    def held(self, theta: Floats, member: Each, gradient: Floats) -> Each:
        own, pressed = np.arange(len(theta))[:, None] == member // 2, super().held(theta, member, gradient)
        return own if pressed is None else own | pressed

    def checked(self, model: Quadratic, theta: Floats, member: Each, scale: Floats) -> Quadratic:
        is_kept = model.is_resolved | (not self.ensemble.landscape.is_sum_of_squares)
        return branch(is_kept, lambda model, *_: model, self._gauss_newton, model, theta, member, scale)

    def _gauss_newton(self, _: Quadratic, theta: Floats, member: Each, scale: Floats) -> Quadratic:
        """Far out in a valley, J still has the digits that the Hessian has lost."""
        return of_factor(self.ensemble.apply(qr.triangle, theta, member), scale).holding(scale == 0)
