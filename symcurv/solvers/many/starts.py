"""The starts of many data sets, a batch at a time."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symcurv.arithmetic import Numbers
from symcurv.errors import InputError
from symcurv.models import Landscape
from symcurv.models.names import labels_of
from symcurv.solvers.many.arguments import PerSetArgument, depth, is_plain, length
from symcurv.solvers.starts.reading import inside, open_start
from symcurv.solvers.stops import Floats

GUESSED, UNUSABLE = np.nan, np.inf


class Starts(ABC):
    has_guesses: bool  # whether any set leaves a value to the search

    @abstractmethod
    def __getitem__(self, index: int) -> Any:
        """One set's start, as `fit` would take it."""

    @abstractmethod
    def floats(self, sets: NDArray[np.intp]) -> Floats:
        """A row for each set, in which a value may be GUESSED or UNUSABLE."""


def starts_for(start: Any, example: Landscape, count: int) -> Starts:
    """`example` is any problem with the sets' model and bounds."""
    labels = labels_of(start)
    if depth(start) < 2:
        return SharedStart(example, start)
    if labels is not None:
        return StartsByName(example, {label: start[label] for label in labels}, count)
    return StartsByRow(example, PerSetArgument.for_each(start, "start", count))


class SharedStart(Starts):
    def __init__(self, example: Landscape, start: Any) -> None:
        self._start, self._theta = start, inside(example, _point(example, start))
        self.has_guesses = bool(np.isnan(self._theta).any())

    def __getitem__(self, index: int) -> Any:
        return self._start

    def floats(self, sets: NDArray[np.intp]) -> Floats:
        return np.tile(self._theta, (len(sets), 1))


class StartsByRow(Starts):
    def __init__(self, example: Landscape, rows: PerSetArgument) -> None:
        self._example, self._rows = example, rows
        size, is_array = len(example.parameters), is_plain(rows.values)
        self.has_guesses = not is_array and any(length(row) < size for row in rows.values)
        if is_array:  # a wrong shape is then wrong for every set
            _point(example, np.zeros(rows.values.shape[1:]))

    def __getitem__(self, index: int) -> Any:
        return self._rows[index]

    def floats(self, sets: NDArray[np.intp]) -> Floats:
        if is_plain(self._rows.values):
            return _given(self._rows.values[sets].reshape(len(sets), -1))
        return np.array([self._row(index) for index in sets.tolist()])

    def _row(self, index: int) -> Floats:
        try:
            return _point(self._example, self[index])
        except InputError:
            return np.full(len(self._example.parameters), UNUSABLE)


class StartsByName(Starts):
    """Each name has one value, or a column with a value for each set."""

    def __init__(self, example: Landscape, given: Mapping[Any, Any], count: int) -> None:
        self._arguments = {
            name: PerSetArgument.for_each(value, "start", count) if depth(value) else PerSetArgument(value)
            for name, value in given.items()
        }
        self._parameters, self.has_guesses = example.parameters, len(given) < len(example.parameters)
        # This refuses a name that is no parameter.
        example.point(dict.fromkeys([*self._parameters, *map(str, given)], 0), "start")
        for name, argument in self._arguments.items():
            if argument.is_shared:
                Numbers(argument.values, f"the start of {name}").check()

    def __getitem__(self, index: int) -> Any:
        return {name: argument[index] for name, argument in self._arguments.items()}

    def floats(self, sets: NDArray[np.intp]) -> Floats:
        starts = np.full((len(sets), len(self._parameters)), GUESSED)
        for name, argument in self._arguments.items():
            if argument.is_shared:
                column: Any = [_number(argument.values)]
            elif is_plain(argument.values) and argument.values.ndim == 1:
                column = argument.values[sets]
            else:
                column = [_number(argument[index]) for index in sets.tolist()]
            starts[:, self._parameters.index(str(name))] = _given(column)
        return starts


def _point(example: Landscape, start: Any) -> Floats:
    partial = open_start(example, start)
    return example.point(start, "start").floats if partial is None else partial


def _number(value: Any) -> float:
    try:
        return UNUSABLE if depth(value) else float(Numbers([value]).floats[0])
    except InputError:
        return UNUSABLE


def _given(values: Any) -> Floats:
    """A NaN from the user is no request to guess."""
    return np.where(np.isfinite(values), values, UNUSABLE)
