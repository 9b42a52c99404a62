"""What an arithmetic provides. Models are written once against this, on NumPy arrays of its numbers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from operator import itemgetter
from typing import Any, ClassVar

import numpy as np
import sympy
from numpy.typing import NDArray
from sympy import Expr

from symcurv.arithmetic.code import Program
from symcurv.errors import InputError
from symcurv.expressions import exact
from symcurv.expressions.enclosures import evaluator
from symcurv.expressions.literals import without_floats
from symcurv.expressions.trees import UndefinedHead
from symcurv.precision import WorkingPrecision

Array = NDArray[Any]
Kernel = Callable[..., Sequence[Any]]


def refuse_undefined(head: UndefinedHead) -> Any:
    raise InputError(f"{head.name} is an undefined function: it has no numerical value. Use problem.exact()")


class QuietPrecision(WorkingPrecision):
    """The same, with NumPy's warnings silenced."""

    def __enter__(self) -> None:
        super().__enter__()
        self._warnings = np.errstate(all="ignore")
        self._warnings.__enter__()

    def __exit__(self, *exception: Any) -> None:
        super().__exit__()
        self._warnings.__exit__(*exception)


class Arithmetic(ABC):
    dtype: ClassVar[type]
    functions: ClassVar[Mapping[str, Callable[..., Any]]]  # the table's, each NaN outside its domain
    hides_poles: ClassVar[bool] = False  # whether 1/(1 + 1/0) would be 0, if divisors went untested

    @abstractmethod
    def working(self) -> AbstractContextManager[object]:
        """Sets the precision and silences NumPy's warnings, and restores both afterwards."""

    @abstractmethod
    def number(self, value: object) -> Any:
        """The exact meaning of `value` in this arithmetic."""

    @abstractmethod
    def array(self, values: object) -> Array:
        """`number` on each entry of an array, of nested lists or of `Numbers`."""

    @abstractmethod
    def matmul(self, a: Array, b: Array) -> Array:
        """a @ b for stacks of matrices."""

    @abstractmethod
    def _literal(self, constant: Expr) -> str | None:
        """Code for a constant. None has it computed from its parts, which a rational number does not have."""

    @abstractmethod
    def export(self, result: Any) -> Any:
        """A number, vector or matrix in the form that users of this arithmetic expect."""

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """One call inside `working`."""
        with self.working():
            return function(*arguments)

    def kernel(self, program: Program) -> Kernel:
        """A function from arrays, one per symbol, to a list of values that broadcast against them."""
        function = program.functions.get(type(self))
        if function is None:
            function = program.functions[type(self)] = self._function(program)
        return function

    def _function(self, program: Program) -> Callable[..., list[Any]]:
        return program.lambdify(self.functions, self._literal, self.hides_poles)

    def compile(self, symbols: Sequence[sympy.Symbol], expressions: Sequence[Expr]) -> Callable[..., Array]:
        """A function from arrays, one per symbol, to one array with the expressions along its first axis."""
        kernel = self.kernel(
            Program(symbols, [without_floats(sympy.sympify(e, strict=True)) for e in expressions])
        )

        def evaluate(*arguments: Any) -> Array:
            arrays: list[Array] = [*map(self.asarray, arguments)]
            with self.working():
                return self.stack(kernel(*arrays), np.broadcast_shapes(*(array.shape for array in arrays)))

        return evaluate

    def asarray(self, numbers: Any) -> Array:
        """Numbers that are already this arithmetic's, as one of its arrays. That need be no NumPy array."""
        return np.asarray(numbers, self.dtype)

    def empty(self, shape: tuple[int, ...]) -> Array:
        return np.empty(shape, self.dtype)

    def stack(self, values: Sequence[Any], shape: tuple[int, ...]) -> Array:
        stacked = self.empty((len(values), *shape))
        rows = stacked if shape else stacked[:, None]  # an entry would hold a whole array as one object
        for i, value in enumerate(values):
            rows[i] = value
        return stacked

    @property
    def one(self) -> Any:
        return self.number(1)

    def full(self, shape: tuple[int, ...], value: int) -> Array:
        return np.full(shape, self.number(value), self.dtype)

    def dot(self, matrices: Array, vectors: Array) -> Array:
        """Matrix times vector, for stacks of each."""
        return self.matmul(matrices, vectors[..., None])[..., 0]

    def inner(self, a: Array, b: Array) -> Any:
        """Sums of products along the last axis."""
        return self.matmul(a[..., None, :], b[..., None])[..., 0, 0]

    def gram(self, rows: Array, weights: Array | None = None) -> Array:
        """rows diag(weights) rowsᵀ, exactly symmetric."""
        if weights is None:
            return self.matmul(rows, rows.mT)
        return symmetric_part(self.matmul(rows * weights[..., None, :], rows.mT))


def symmetric_part(matrices: Array) -> Array:
    result: Array = (matrices + matrices.mT) / 2
    return result


class ScalarArithmetic(Arithmetic):
    """An arithmetic whose numbers are Python objects, so that functions apply one entry at a time."""

    dtype = object

    @abstractmethod
    def _product(self, a: Array, b: Array) -> Any:
        """The entries of a @ b, as nested lists."""

    def _literal(self, constant: Expr) -> str | None:
        return f"rational({constant.p}, {constant.q})" if constant.is_Rational else None

    def array(self, values: object) -> Array:
        if hasattr(values, "converted"):
            converted: Array = values.converted(self)
            return converted
        entries = values if isinstance(values, np.ndarray) else np.array(values, dtype=object)
        with self.working():
            return np.fromiter(map(self.number, entries.flat), object, entries.size).reshape(entries.shape)

    def constant(self, value: object) -> Any:
        """The value of an exact constant such as log(3)/2, built up from this arithmetic's functions."""
        with self.working():
            return evaluator(self.functions, {})(exact(value))

    def kernel(self, program: Program) -> Kernel:
        function, count = super().kernel(program), len(program.expressions)

        def at(*point: Any) -> Sequence[Any]:
            try:
                return function(*point)
            except ZeroDivisionError:  # from mpmath, which SymPy calls too
                return [self.functions["nan"]()] * count

        def on_arrays(*arguments: Any) -> Sequence[Any]:
            arrays = [np.asarray(argument, dtype=object) for argument in arguments]
            shape = np.broadcast_shapes(*{array.shape for array in arrays})
            columns = [np.broadcast_to(array, shape).ravel().tolist() for array in arrays]
            points = list(map(at, *columns)) if columns else [at()]
            outputs = (map(itemgetter(i), points) for i in range(count))
            return [np.fromiter(output, object, len(points)).reshape(shape) for output in outputs]

        return on_arrays

    def matmul(self, a: Array, b: Array) -> Array:
        batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
        a, b = np.broadcast_to(a, batch + a.shape[-2:]), np.broadcast_to(b, batch + b.shape[-2:])
        shape: tuple[int, ...] = (*batch, *a.shape[-2:-1], *b.shape[-1:])
        product: Array = np.empty(shape, self.dtype)
        if product.size:
            for index in np.ndindex(*batch):
                product[index] = self._product(a[index], b[index])
        return product
