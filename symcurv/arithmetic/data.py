"""A user's numbers, kept as given and converted only when an arithmetic asks for them."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
import sympy

from symcurv.arithmetic.base import Arithmetic, Array
from symcurv.arithmetic.lookalikes import first_lookalike
from symcurv.arithmetic.symbolic import EXACT
from symcurv.arrays import as_array, side_by_side
from symcurv.errors import InputError, printed, quoted
from symcurv.expressions import Formula, exact, number_text, read_formula
from symcurv.expressions.enclosures import nearest_float
from symcurv.expressions.literals import shortest_text
from symcurv.expressions.numbers import is_mpmath_constant


class Numbers:
    """An array of exact numbers. `name` is what messages call it."""

    def __init__(self, values: object, name: str = "the value") -> None:
        self.name = name
        self._source: Array = values._source if isinstance(values, Numbers) else _copy(values, name)

    @staticmethod
    def computed(formula: object, columns: Mapping[str, "Numbers"]) -> "Numbers":
        """A formula of columns, such as log(y), row by row."""
        return _Computed(read_formula(formula), columns)

    @staticmethod
    def deferred(rounded: Array, read: Callable[[], "Numbers"], name: str) -> "Numbers":
        """Finite floats, whose exact values are read only if they are asked for."""
        return _Deferred(rounded, read, name)

    @staticmethod
    def side_by_side(columns: Sequence["Numbers"], name: str) -> "Numbers":
        def joined() -> Numbers:
            return Numbers(side_by_side([column._source for column in columns]), name)

        if not any(isinstance(column, _Deferred) for column in columns):
            return joined()
        return _Deferred(side_by_side([column.rounded for column in columns]), joined, name)

    @staticmethod
    def measured(values: object, name: str) -> "Numbers":
        """Data, in which text such as 2024-03-01 or 10-20 is no arithmetic. `Numbers` pass as they are."""
        if isinstance(values, Numbers):
            return values
        numbers = Numbers(values, name)
        if numbers._source.dtype.kind in "UTO" and numbers._source.size:
            numbers._refuse_lookalikes()
        return numbers

    def _refuse_lookalikes(self) -> None:
        columns = self._source.reshape(len(self) if self.shape else 1, -1).T
        for k, column in enumerate(columns.tolist()):
            if (row := first_lookalike(column)) is not None:
                place = np.unravel_index(row * len(columns) + k, self.shape)
                raise InputError(
                    f"{self._where(place)}: {quoted(column[row])} is not a number: it looks like a date, a "
                    "time, a range or a code. Convert it to one, such as days since the first date. If it is "
                    "arithmetic, give its value, as a Fraction or a SymPy number"
                )

    @property
    def shape(self) -> tuple[int, ...]:
        return self._source.shape

    def __len__(self) -> int:
        return self.shape[0]

    def as_given(self, index: int | np.integer) -> object:
        return self._source[index]

    def rearranged(self, rearrange: Callable[[Array], Array]) -> "Numbers":
        """The same numbers after a NumPy operation that only moves entries, such as reshaping."""
        result = Numbers(self, self.name)
        result._source = rearrange(self._source)
        if "rounded" in self.__dict__:
            result.rounded = rearrange(self.rounded)
        return result

    def check(self) -> None:
        """Raises InputError unless every entry is a finite real number or an expression in symbols."""
        self.rounded  # noqa: B018

    @cached_property
    def rounded(self) -> Array:
        """float64 values: NaN for an entry that holds symbols, inf for one too large."""
        source = self._source
        with np.errstate(all="ignore"):
            if source.dtype.kind == "f" and source.dtype != np.float64:
                source = shortest_texts(source)
            try:
                rounded = source.astype(np.float64, copy=False)
            except (TypeError, ValueError, OverflowError):
                rounded = np.full(source.shape, np.nan)
        for index in _not_finite(rounded):
            number = self._exact_at(index)
            rounded[index] = nearest_float(number) if number.is_number else math.nan
            if number.is_number and math.isnan(rounded[index]):
                raise InputError(f"{self._where(index)}: {quoted(number)} is not a real number")
        if source.dtype.kind in "UTO":
            self._check_zeros(np.argwhere(rounded == 0))
        return rounded

    def _check_zeros(self, places: Array) -> None:
        """1e-999999999 rounds to 0, but is past the limits."""
        for index in {printed(self._source[index]): index for index in map(tuple, places)}.values():
            self._exact_at(index)

    @cached_property
    def floats(self) -> Array:
        for index in _not_finite(self.rounded):
            cause = (
                "holds symbols. Use problem.exact()" if np.isnan(self.rounded[index]) else "overflows float64"
            )
            raise InputError(f"{self._where(index)} {cause}")
        return self.rounded

    @cached_property
    def exact(self) -> Array:
        return self.converted(EXACT)

    def converted(self, arithmetic: Arithmetic) -> Array:
        return arithmetic.array(self._source)

    def texts(self) -> Any:
        """Nested lists of text that means exactly these numbers."""
        return (
            np.array([number_text(value) for value in self._source.flat], object).reshape(self.shape).tolist()
        )

    def _exact_at(self, index: tuple[Any, ...]) -> sympy.Expr:
        try:
            return exact(self._source[index])
        except InputError as error:
            raise InputError(f"{self._where(index)}: {error}") from None

    def _where(self, index: tuple[Any, ...]) -> str:
        return f"{self.name}[{', '.join(map(str, index))}]" if index else self.name


def _not_finite(floats: Array) -> Iterable[tuple[Any, ...]]:
    is_finite = np.isfinite(floats)
    return () if np.count_nonzero(is_finite) == floats.size else map(tuple, np.argwhere(~is_finite))


def shortest_texts(floats: Array) -> Array:
    """The shortest decimal that prints as each."""
    with np.printoptions(legacy=False):
        return floats.astype(str)


def _copy(values: object, name: str) -> Array:
    array = as_array(values, name)
    if array.dtype.kind != "O":
        return array
    kinds = set(map(type, array.flat))
    if kinds <= {float, np.float64}:
        return array.astype(np.float64)
    if kinds <= {int, float, np.float64, str, np.str_}:
        return array
    return np.fromiter(map(_plain, array.flat), object).reshape(array.shape)


def _plain(value: object) -> object:
    """The same number, in a type that `float` reads rightly."""
    if isinstance(value, np.integer | np.bool_):
        return int(value)
    if isinstance(value, np.floating) and not isinstance(value, float):
        return shortest_text(value)
    if isinstance(value, np.generic | bytes) and not isinstance(value, float | str):
        return repr(value)  # which is refused; `float` would drop an imaginary part
    is_short = isinstance(value, sympy.Float) and value._prec < 53
    return exact(value) if is_short or is_mpmath_constant(value) else value


class _Deferred(Numbers):
    def __init__(self, rounded: Array, read: Callable[[], Numbers], name: str) -> None:
        self.rounded = self.floats = rounded
        self._read, self.name = cache(read), name

    @property
    def shape(self) -> tuple[int, ...]:
        return self.rounded.shape

    @cached_property
    def _source(self) -> Array:  # type: ignore[override]
        return self._read()._source

    def rearranged(self, rearrange: Callable[[Array], Array]) -> Numbers:
        return _Deferred(rearrange(self.rounded), lambda: self._read().rearranged(rearrange), self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Numbers, (self._source, self.name)


class _Computed(Numbers):
    """Exact entries would be slow SymPy expressions, so each arithmetic computes its own."""

    def __init__(self, formula: Formula, columns: Mapping[str, Numbers]) -> None:
        self.name = str(formula.expression)
        self._formula = formula
        self._columns = {name: columns[name] for name in formula.names}

    @property
    def shape(self) -> tuple[int, ...]:
        return next(iter(self._columns.values())).shape

    @cached_property
    def _source(self) -> Array:  # type: ignore[override]
        return self.converted(EXACT)

    def rearranged(self, rearrange: Callable[[Array], Array]) -> Numbers:
        return _Computed(self._formula, {name: c.rearranged(rearrange) for name, c in self._columns.items()})

    def converted(self, arithmetic: Arithmetic) -> Array:
        symbols = [sympy.Symbol(name) for name in self._columns]
        evaluate = arithmetic.compile(symbols, [self._formula.tree, *self._formula.guards])
        values = evaluate(*(arithmetic.array(column) for column in self._columns.values()))
        with arithmetic.working():
            result: Array = sum((0 * guard for guard in values[1:]), values[0])
        return result

    @cached_property
    def rounded(self) -> Array:
        from symcurv.arithmetic.float64 import FLOAT64  # which converts through this module

        rounded = self.converted(FLOAT64)
        for index in np.argwhere(~np.isfinite(rounded)):
            raise InputError(f"{self.name} is undefined or overflows on data row {index[0] + 1}")
        return rounded
