"""Reading a user's symmetric matrix exactly. Here a float means its binary value."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from flint import arb_mat, ctx, fmpq, fmpq_mat

from symcurv import limits
from symcurv.arrays import as_array
from symcurv.errors import InputError, quoted

Entries = list[list[Any]]  # fmpq where rational, else a SymPy constant

_BINARY_EXPONENT = limits.NUMBER_DIGITS * 10 // 3


def symmetric_entries(matrix: object) -> Entries:
    rows = _square(matrix)
    entries: Entries = [[None] * len(rows) for _ in rows]
    for i, j in combinations_with_replacement(range(len(rows)), 2):
        upper, lower = rows[i][j], rows[j][i]
        entries[i][j] = entries[j][i] = _located(upper, i, j)
        if _is_same_binary(upper, lower):
            continue
        if entries[i][j] != (mirror := _located(lower, j, i)) and not _proved_equal(entries[i][j], mirror):
            raise InputError(
                f"the matrix is not symmetric: entries [{i}, {j}] and [{j}, {i}] differ. "
                "If only rounding separates them, pass (A + A.T)/2"
            )
    return entries


def _is_same_binary(a: Any, b: Any) -> bool:
    """A quick test that saves converting an entry twice."""
    if type(a) is not type(b):
        return False
    return a == b if type(a) is float else type(a).__name__ == "mpf" and a._mpf_ == b._mpf_


def rational(entries: Entries) -> fmpq_mat | None:
    return fmpq_mat(entries) if all(type(entry) is fmpq for row in entries for entry in row) else None


def in_balls(entries: Entries) -> arb_mat:
    """The entries, irrational ones among them, at the working precision."""
    from symcurv.arithmetic import Balls

    return arb_mat(Balls(ctx.prec).array([list(map(_in_sympy, row)) for row in entries]).tolist())


def _square(matrix: Any) -> Sequence[Sequence[object]]:
    _check_size(max(getattr(matrix, "shape", ()), default=0))  # before a huge array is unpacked
    rows = _unpacked(matrix)
    if not rows:
        raise InputError("the matrix is empty")
    _check_size(len(rows))
    rows = list(map(_unpacked, rows))
    for i, row in enumerate(rows):
        if len(row) != len(rows):
            raise InputError(f"the matrix is not square: it has {len(rows)} rows, and row {i} has {len(row)}")
    return rows


def _unpacked(values: Any) -> Sequence[Any]:
    is_array = hasattr(values, "tolist") or hasattr(values, "__array__")
    items = as_array(values, "the matrix").tolist() if is_array else values
    if isinstance(items, str | bytes) or not isinstance(items, Sequence):
        raise InputError(f"a matrix must be given as rows of numbers; got {quoted(values)}")
    return items


def _check_size(size: int) -> None:
    if size > limits.SPECTRUM_SIZE:
        raise InputError(f"the matrix has size {size:,}, above the limit of {limits.SPECTRUM_SIZE:,}")


def _located(value: object, i: int, j: int) -> Any:
    try:
        return _entry(value)
    except InputError as error:
        raise InputError(f"matrix entry [{i}, {j}]: {error}") from None


def _entry(value: Any) -> Any:
    if issubclass(type(value), float | np.floating):
        try:
            return fmpq(*value.as_integer_ratio())
        except (OverflowError, ValueError):
            raise InputError(f"{value} is not finite") from None
    if type(value).__name__ in ("mpf", "Float"):  # each mpmath context has an mpf class of its own
        return _binary(*value._mpf_)
    if isinstance(value, int | Fraction | fmpq):
        return fmpq(value.numerator, value.denominator)
    return _constant(value)


def _binary(sign: int, mantissa: int, exponent: int, bits: int) -> fmpq:
    if exponent and not mantissa:
        raise InputError("it is not finite")
    if abs(exponent + bits) > _BINARY_EXPONENT:
        raise InputError(f"its exponent is above the limit of {limits.NUMBER_DIGITS:,} digits")
    return _power_of_two(exponent) * int(-mantissa if sign else mantissa)


@lru_cache(256)
def _power_of_two(exponent: int) -> fmpq:
    return fmpq(2) ** exponent


def _constant(value: object) -> Any:
    from symcurv.expressions import exact  # matrices of plain numbers do not pay for SymPy

    number = exact(value)
    if number.free_symbols:
        raise InputError(f"{quoted(number)} is not a number")
    return fmpq(int(number.p), int(number.q)) if number.is_Rational else number


def _in_sympy(entry: Any) -> Any:
    from sympy import Rational

    return Rational(int(entry.p), int(entry.q)) if type(entry) is fmpq else entry


def _proved_equal(left: Any, right: Any) -> bool:
    if type(left) is type(right) is fmpq:
        return False
    from symcurv.algebra import is_zero

    return is_zero(_in_sympy(left) - _in_sympy(right))
