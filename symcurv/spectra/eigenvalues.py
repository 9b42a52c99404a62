"""`spectrum` and `hessian_spectrum`: the precision doubles until every eigenvalue has its digits.

No precision tells a zero eigenvalue from a tiny one. A rational matrix has an exact rank, though: once only
n - rank enclosures hold zero, those eigenvalues are zero. Other singular matrices run to the cap.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import ceil, log2
from typing import TYPE_CHECKING, Any

import mpmath
from flint import arb, arb_mat, ctx, fmpq_mat
from mpmath.libmp import from_man_exp

from symcurv import limits
from symcurv.errors import InputError, quoted
from symcurv.precision import WorkingPrecision
from symcurv.spectra import matrices
from symcurv.spectra.enclosures import enclose
from symcurv.spectra.signs import Inertia

if TYPE_CHECKING:
    from symcurv.models import Landscape

_SPARE_BITS = 128  # the first try covers a condition number of about 1e28
_RATIONAL_BITS = 2**15  # a rational matrix stops by itself, so its cap only bounds the work


@dataclass(frozen=True, repr=False)
class Spectrum:
    """The k-th smallest eigenvalue is within `radii[k]` of `eigenvalues[k]`.

    One that is not told from zero is given as 0, and makes `condition` infinite. `resolved` says that each
    has the digits asked for or is exactly zero; it is False if the cap on precision came first.
    """

    eigenvalues: tuple[mpmath.mpf, ...]
    radii: tuple[mpmath.mpf, ...]
    inertia: Inertia
    condition: mpmath.mpf
    digits: int
    resolved: bool

    def __repr__(self) -> str:
        values = ", ".join(
            mpmath.nstr(value, self.digits) + ("" if self.resolved else f" ± {mpmath.nstr(radius, 2)}")
            for value, radius in zip(self.eigenvalues, self.radii, strict=True)
        )
        return f"Spectrum([{values}], inertia={tuple(self.inertia)}, condition={mpmath.nstr(self.condition)})"


def spectrum(symmetric_matrix: object, digits: int = 15) -> Spectrum:
    """Encloses every eigenvalue to `digits` significant digits. A float entry means its binary value."""
    digits = limits.whole_number("digits", digits, 1, limits.DIGITS)
    entries = matrices.symmetric_entries(symmetric_matrix)
    rational = matrices.rational(entries)
    if rational is None:
        return _refined(lambda: matrices.in_balls(entries), len(entries), digits, "the matrix")
    return _refined(lambda: arb_mat(rational), len(entries), digits, "the matrix", rational)


def hessian_spectrum(problem: "Landscape", theta: Any, digits: int = 15) -> Spectrum:
    """Encloses every eigenvalue of the true Hessian at `theta`, not those of its rounded entries."""
    from symcurv.arithmetic import Balls
    from symcurv.models import Landscape

    if not isinstance(problem, Landscape):
        raise InputError(f"problem must be a Problem or an Objective; got {quoted(problem)}")
    digits = limits.whole_number("digits", digits, 1, limits.DIGITS)
    n = limits.whole_number("the number of parameters", len(problem.parameters), 1, limits.SPECTRUM_SIZE)
    point = problem.point(theta)

    def hessian() -> arb_mat:
        balls = Balls(ctx.prec)
        with balls.working():
            return arb_mat(problem.evaluator(balls).hessian(balls.array(point.exact)).tolist())

    return _refined(hessian, n, digits, "the Hessian at theta")


def _refined(
    build: Callable[[], arb_mat], n: int, digits: int, name: str, rational: fmpq_mat | None = None
) -> Spectrum:
    """`build` gives the matrix at the working precision."""
    wanted = ceil(digits * log2(10)) + 1
    cap = 2 * wanted + (_RATIONAL_BITS if rational is not None else max(512, min(4096, 2**17 // n)))
    rank = cache(rational.rank) if rational is not None else None
    bits = wanted + _SPARE_BITS
    while True:
        with WorkingPrecision(bits):
            matrix = build()
            if all(map(arb.is_finite, matrix.entries())):
                balls = _with_exact_zeros(enclose(matrix, arb((1, -wanted - 5))), rank)
                resolved = all(ball.rad() <= abs(ball.mid()) * arb((1, -wanted)) for ball in balls)
                if resolved or bits == cap:
                    return _published(balls, digits, resolved)
        if bits == cap:
            raise InputError(f"{name} is not finite: it holds a pole, a kink, an overflow or a domain's edge")
        bits = min(2 * bits, cap)


def _with_exact_zeros(balls: list[arb], rank: Callable[[], int] | None) -> list[arb]:
    """Takes the sign off every ball that holds zero, and its radius too if the rank proves it zero."""
    signed = sum(not ball.contains(0) for ball in balls)
    proved = rank is not None and signed < len(balls) and signed == rank()
    return [arb(0, 0 if proved else ball.abs_upper()) if ball.contains(0) else ball for ball in balls]


def _published(balls: list[arb], digits: int, resolved: bool) -> Spectrum:
    positive, negative = sum(ball > 0 for ball in balls), sum(ball < 0 for ball in balls)
    counts = Inertia(positive, negative, len(balls) - positive - negative)
    sizes = [abs(ball.mid()) for ball in balls]
    return Spectrum(
        eigenvalues=tuple(_unrounded(ball.mid()) for ball in balls),
        radii=tuple(_unrounded(ball.rad()) for ball in balls),
        inertia=counts,
        condition=mpmath.inf if counts.undetermined else _unrounded((max(sizes) / min(sizes)).mid()),
        digits=digits,
        resolved=resolved,
    )


def _unrounded(number: arb) -> mpmath.mpf:
    """`mpf(...)` would round to the caller's precision, and move a midpoint out of its enclosure."""
    return mpmath.mp.make_mpf(from_man_exp(*map(int, number.man_exp())))
