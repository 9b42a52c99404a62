"""A start for a problem with levels, from searches of the template's size alone.

The pooled fit, with one value for all levels, starts a descent of the whole. Then each level's own parameters
are searched for again on its own rows, with the others held. Pooling can blur a shared parameter, as when
sines of one frequency cancel. So its median over a few levels that are fitted apart competes with it.
"""

from dataclasses import replace
from math import isclose
from typing import Any

import numpy as np

from symcurv.models import Model, Problem
from symcurv.models.groups import GroupedModel, rows_by_level
from symcurv.solvers import loop
from symcurv.solvers.api import fit
from symcurv.solvers.descents import Descents
from symcurv.solvers.many.api import fit_many
from symcurv.solvers.many.fits import Fits
from symcurv.solvers.methods.registry import method_for
from symcurv.solvers.options import Options
from symcurv.solvers.steps.ensemble import Ensemble
from symcurv.solvers.stops import Floats, Search

FITTED_APART = 7  # levels: their median survives three bad fits
TIED = 1e-6  # the relative difference in E between fits that are as good
TRIAL_SWEEPS = 100  # these fits only supply a start, so one that runs away is cut short


def grouped_start(problem: Problem, given: Floats, options: Options) -> tuple[Floats, Search | None]:
    """`given` has NaN for what is left out. A named method is there to be studied, so it does the descent."""
    search = _LevelSearch(problem, options, is_guided=not np.isnan(given).all())
    start = search.pooled(given) if np.isnan(given).any() else given
    is_wanted = options.method == "auto" if options.restarts is None else options.restarts > 0
    return search.best_from(start) if is_wanted else (start, None)


def _no_rivals(_: object) -> tuple[()]:
    return ()


class _LevelSearch:
    """Its points are θ followed by the fixed values.

    Of two that are as good, it keeps the one that a user's start led to, or else takes the conventional one.
    """

    def __init__(self, problem: Problem, options: Options, is_guided: bool) -> None:
        assert isinstance(problem.model, GroupedModel)
        self._problem, self._model, self._options = problem, problem.model, options
        self._x, self._places = problem.x.floats, self._model.places
        self._row_places = dict(zip(self._places, self._model.row_places(self._x), strict=True))
        self._fixed = np.array([*map(float, self._model.fixed.values())])
        self._margin = -TIED if is_guided else TIED
        self._sweeps = TRIAL_SWEEPS if options.max_sweeps is None else min(options.max_sweeps, TRIAL_SWEEPS)
        self._size = len(problem.parameters)
        self._searching: dict[str, Any] = {"restarts": options.restarts, "seed": options.seed}
        self._free = [stem for stem, at in self._places.items() if at.min() < self._size]

    def pooled(self, given: Floats) -> Floats:
        point = np.append(given, self._fixed)
        known = {stem: point[at][~np.isnan(point[at])] for stem, at in self._places.items()}
        start = {stem: np.median(known[stem]) for stem in self._free if len(known[stem])}
        model, x = self._part(self._free, point)
        problem = Problem(model, x, self._problem.y, self._problem.sigma, **self._problem_options(self._free))
        for stem, value in fit(problem, start, **self._searching).values.items():
            point[self._places[stem]] = value
        return self._theta(np.where(np.isnan(given), point[: self._size], given))

    def best_from(self, start: Floats) -> tuple[Floats, Search]:
        theta, loss = self._descended(start)
        point = self._with_better_shared(np.append(theta, self._fixed))
        for column in self._model.levels:
            point = self._reseated(point, column, np.arange(len(self._model.levels[column])))[0]
        other, other_loss = self._descended(self._theta(point))
        record = Search(2, 1 + isclose(loss, other_loss, rel_tol=TIED), _no_rivals)
        return other if self._replaces(other_loss, loss) else theta, record

    def _replaces(self, new: Any, old: Any) -> Any:
        return np.isfinite(new) & ~np.greater_equal(new, old + self._margin * np.abs(old))

    def _with_better_shared(self, point: Floats) -> Floats:
        column = self._model.main_column
        if not (shared := [stem for stem in self._free if stem not in self._model.columns]):
            return point
        counts = np.bincount(self._model.codes(self._x)[column])
        levels = np.argsort(-counts, kind="stable")[: min(FITTED_APART, np.count_nonzero(counts))]
        apart, other = self._fits(self._free, point, column, levels, None), point.copy()
        if not (is_fitted := np.isfinite(apart.loss)).any():
            return point
        for stem in shared:  # a lower median is one level's value, never a blend of two solutions
            other[self._places[stem]] = np.quantile(apart.values[stem][is_fitted], 0.5, method="lower")
        loss, other_loss = (self._reseated(each, column, levels)[1] for each in (point, other))
        return other if other_loss < loss else point

    def _reseated(self, point: Floats, column: str, levels: Any) -> tuple[Floats, float]:
        """The point with the best that is found for these levels' own parameters, and E on their rows."""
        stems, point = self._model.stems_of(column), point.copy()
        own = np.transpose([self._places[stem][levels] for stem in stems])
        kept, found = (self._fits(stems, point, column, levels, start) for start in (point[own], None))
        is_better = self._replaces(found.loss, kept.loss)
        best = np.where(is_better[:, None], found.theta, kept.theta)
        point[own] = np.where(np.isfinite(best) & (own < self._size), best, point[own])
        return point, float(np.fmin(found.loss, kept.loss).sum())

    def _fits(self, stems: list[str], point: Floats, column: str, levels: Any, starts: Floats | None) -> Fits:
        (model, x), y, sigma = self._part(stems, point), self._problem.y.floats, self._problem.sigma
        every = rows_by_level(self._model.codes(self._x)[column], len(self._model.levels[column]))
        sets = [every[level] for level in levels]
        return fit_many(
            model,
            [x[rows] for rows in sets],
            [y[rows] for rows in sets],
            starts,
            sigma=None if sigma is None else [sigma.floats[rows] for rows in sets],
            max_sweeps=self._sweeps,
            **self._problem_options(stems),
            **(self._searching if starts is None else {"restarts": 0}),
        )

    def _part(self, stems: list[str], point: Floats) -> tuple[Model, Floats]:
        """The template as a model of these parameters, and its inputs, which the others join."""
        template, held = self._model.template, [stem for stem in self._places if stem not in stems]
        x = np.column_stack([self._model.split(self._x)[0], *(point[self._row_places[s]] for s in held)])
        return Model(template.formula, [*template.inputs, *held], stems), x

    def _problem_options(self, stems: list[str]) -> dict[str, Any]:
        """A parameter of the template gets the widest of its levels' bounds."""
        bounds = {}
        if (box := self._problem.bounds) is not None:
            lower, upper = np.append(box.lower, self._fixed), np.append(box.upper, self._fixed)
            bounds = {
                stem: (lower[self._places[stem]].min(), upper[self._places[stem]].max()) for stem in stems
            }
        return {"loss": self._problem.loss_function, "bounds": bounds}

    def _theta(self, point: Floats) -> Floats:
        box = self._problem.bounds
        return point[: self._size] if box is None else box.clip(point[: self._size])

    def _descended(self, start: Floats) -> tuple[Floats, float]:
        options = replace(self._options, method="auto", max_sweeps=self._sweeps)
        method = method_for(self._problem, options)(Ensemble(self._problem), options)
        loop.run(method, descents := Descents.at(start[None], None), np.zeros(1, int))
        return descents.theta[0], float(np.nan_to_num(descents.loss[0], nan=np.inf))
