"""NumPy's float64: fast, and never evidence."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache, partial
from typing import Any, ClassVar

import numpy as np
from sympy import Expr, Rational

from symcurv.arithmetic.base import Arithmetic, Array, refuse_undefined
from symcurv.arithmetic.code import Program
from symcurv.arithmetic.data import Numbers
from symcurv.arithmetic.half_angles import LARGE_BATCH, by_half_angles, has_angles
from symcurv.arithmetic.rescue import is_wanted
from symcurv.expressions.enclosures import nearest_float
from symcurv.expressions.powers import integer_power
from symcurv.expressions.table import OPERATIONS
from symcurv.intervals.rounding import BUFFER

# glibc gives freed memory above a threshold back to the system, and takes a page fault for every 4 KiB of the
# next temporary, which can double a sweep's time. Freeing one large, untouched block raises that threshold.
np.empty(2**24, np.uint8)

SMALL_PRODUCT = (
    2**16
)  # multiplications. Beyond, the zeros and copies that `dot` makes outweigh its quicker call


def norm(vectors: Array) -> Array:
    """Euclidean lengths along the last axis, free of overflow and underflow."""
    if vectors.size > 200:  # hypot is safe, but slow
        lengths: Array = np.sqrt(np.vecdot(vectors, vectors))
        if lengths.min() > 1e-140 and lengths.max() < 1e140:
            return lengths
        if vectors.ndim > 1:
            unsafe = ~((lengths > 1e-140) & (lengths < 1e140)) & vectors.any(axis=-1)
            lengths[unsafe] = np.hypot.reduce(vectors[unsafe], axis=-1)
            return lengths
    safe: Array = np.hypot.reduce(vectors, axis=-1, initial=0.0)
    return safe


_CONSTANTS: dict[str, Callable[..., Any]] = {"float": float, "undefined": refuse_undefined}
_TESTED = _CONSTANTS | {name: partial(entry.tested_float64, OPERATIONS) for name, entry in OPERATIONS.items()}
_QUICK = _CONSTANTS | {
    name: entry.quick or (entry.float64 if entry.is_total else _TESTED[name])
    for name, entry in OPERATIONS.items()
}
_LARGEST = np.finfo(np.float64).max


def _clipping(function: Callable[..., Any]) -> Callable[..., Any]:
    """The same, with the largest float in place of infinity."""

    def clipped(u: Any) -> Any:
        return np.clip(u, -_LARGEST, _LARGEST)

    return lambda *operands: clipped(function(*map(clipped, operands)))


_CLIPPED = _CONSTANTS | {name: _clipping(_TESTED[name]) for name in OPERATIONS}
_CLIPPED["integer_power"] = lambda base, exponent: _clipping(partial(integer_power, exponent=exponent))(base)


def _unless_moved(value: Any, clipped: Any) -> Any:
    """What overflowed lies between the largest float and infinity. A finite result must suit both ends."""
    return np.where(np.isinf(value) | np.isclose(value, clipped, rtol=1e-15, atol=1e-290), value, np.nan)[()]


class Float64(Arithmetic):
    dtype = np.float64
    one = 1.0
    hides_poles = True
    functions: ClassVar[Mapping[str, Callable[..., Any]]] = _TESTED

    def __init__(self) -> None:
        with self.working():
            self._settings = copy_context()
            np.seterr(divide="raise")
            self._watching_poles = copy_context()
            np.seterr(over="raise")
            self._watching_overflow = copy_context()

    @contextmanager
    def working(self) -> Iterator[None]:
        with np.errstate(all="ignore"):  # which restores the buffer size too
            np.setbufsize(BUFFER)
            yield

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        # NumPy keeps its settings in a context variable, and entering a ready context is ten times quicker.
        return self._settings.copy().run(function, *arguments)

    def _function(self, program: Program) -> Callable[..., list[Any]]:
        """Testing every domain would cost passes over the data. The processor reports a pole for nothing.

        It reports an overflow too, after which u/sqrt(1 + u^2) would be 0. Such a value becomes NaN, for
        `rescue` to recover.
        """
        quick, can_shrink = program.lambdify(_QUICK, self._literal, False), program.can_shrink
        tested = cache(partial(super()._function, program))
        clipped = cache(partial(program.lambdify, _CLIPPED, self._literal, True))

        in_batches = cache(lambda: by_half_angles(program).lambdify(_QUICK, self._literal, False))
        is_periodic = program.scalars > 0 and has_angles(program)

        def careful(*arguments: Any) -> list[Any]:
            return [*map(_unless_moved, tested()(*arguments), clipped()(*arguments))]

        def function(*arguments: Any) -> list[Any]:
            is_wary = can_shrink and is_wanted()
            watching = self._watching_overflow if is_wary else self._watching_poles
            is_large = is_periodic and np.ndim(arguments[0]) > 1 and len(arguments[0]) >= LARGE_BATCH
            try:
                return watching.copy().run(in_batches() if is_large else quick, *arguments)
            except FloatingPointError:
                values: list[Any] = self.run(careful if is_wary else tested(), *arguments)
                return values

        return function

    def number(self, value: object) -> float:
        if isinstance(value, Rational) and value.p.bit_length() < 1000:
            return float(value.p / value.q)
        return float(self.array(value))

    def array(self, values: object) -> Array:
        return (values if isinstance(values, Numbers) else Numbers(values)).floats

    def full(self, shape: tuple[int, ...], value: int) -> Array:
        return np.full(shape, float(value)) if value else np.zeros(shape)

    def _literal(self, constant: Expr) -> str:
        value = float(constant) if constant.is_Rational else nearest_float(constant)
        return f"({value!r})" if math.isfinite(value) else f"float('{value}')"

    # The method dot costs less per call than @, but knows nothing of batches.

    def matmul(self, a: Array, b: Array) -> Any:
        if a.shape[-1] == 1:
            return a * b
        if a.ndim == 2 == b.ndim and len(a) * b.size < SMALL_PRODUCT:
            return a.dot(b)
        if a.ndim > 2 == b.ndim:  # one product for the whole batch
            return (a.reshape(-1, a.shape[-1]) @ b).reshape(*a.shape[:-1], -1)
        return a @ b

    def dot(self, matrices: Array, vectors: Array) -> Any:
        if matrices.ndim == 2 and vectors.ndim == 1:
            return matrices.dot(vectors)
        return (matrices @ vectors[..., None])[..., 0]

    def inner(self, a: Array, b: Array) -> Any:
        return a.dot(b) if a.ndim == 1 == b.ndim else np.vecdot(a, b)

    def gram(self, rows: Array, weights: Array | None = None) -> Any:
        if weights is None and rows.ndim > 2 and rows.shape[-2] <= 6:  # too thin for a matrix product to pay
            total = np.empty((*rows.shape[:-1], rows.shape[-2]))
            for i in range(rows.shape[-2]):
                total[..., i, i:] = total[..., i:, i] = np.vecdot(rows[..., i : i + 1, :], rows[..., i:, :])
            return total
        if weights is None:
            # NumPy calls syrk for these: half the work, and exactly symmetric.
            return rows.dot(rows.T) if rows.ndim == 2 else rows @ rows.mT
        if rows.ndim > 2:
            return super().gram(rows, weights)
        if rows.size < 2000:  # too small for half the work to repay the calls
            half = (rows * weights).dot(rows.T) * 0.5
            return half.T.copy() + half
        scaled = rows * np.sqrt(np.abs(weights))
        negative = weights < 0
        if not negative.any():
            return self.gram(scaled)
        return self.gram(scaled.compress(~negative, axis=1)) - self.gram(scaled.compress(negative, axis=1))

    def export(self, result: Any) -> Any:
        return result if result.ndim else float(result)

    def __reduce__(self) -> str:
        return "FLOAT64"


FLOAT64 = Float64()
