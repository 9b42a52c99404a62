"""Tools of the searches: elimination in balls, and the way back from balls to exact numbers.

Nothing here is trusted. A ball that holds 0 is taken for 0, which gives a rank that is free of units
and of tolerances, and the verifier then proves or refuses what was guessed.
"""

from fractions import Fraction

import numpy as np
import sympy
from flint import arb, ctx, fmpq

from symcurv import limits
from symcurv.arithmetic import Array
from symcurv.certificates.evidence import Vector, require
from symcurv.certificates.verify.balls import sign


def independent_rows(matrix: Array) -> list[int]:
    """One row for each column of a tall matrix, together of full rank; fewer if it has no such rows."""
    return list(pivot_rows(matrix).values())


def pivot_rows(matrix: Array) -> dict[int, int]:
    """The pivot's row in each column that is independent of those before it, by partial pivoting."""
    matrix, rows = matrix.copy(), {}
    for column in range(matrix.shape[1]):
        if candidates := [i for i, entry in enumerate(matrix[:, column]) if sign(entry)]:
            row = rows[column] = max(candidates, key=lambda i: abs(matrix[i, column].mid()))
            rest = np.flatnonzero([not entry.is_zero() for entry in matrix[:, column]])
            matrix[rest, column:] -= np.outer(
                matrix[rest, column] / matrix[row, column], matrix[row, column:]
            )
            matrix[row] = arb(0)
    return rows


def midpoint(ball: arb) -> Fraction:
    mantissa, exponent = _writable(ball).mid().man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def decades(ball: arb) -> int:
    """log10 of the midpoint's size, to within 1; 0 for 0."""
    mantissa, exponent = ball.mid().man_exp()
    return int(exponent + mantissa.bit_length()) * 30103 // 100000


def _writable(ball: arb) -> arb:
    require(
        ball.is_finite() and abs(decades(ball)) < limits.NUMBER_DIGITS // 2,
        "the evidence would need numbers too large or too small to write down; rescale the problem",
    )
    return ball


def rounded(ball: arb, digits: int) -> sympy.Rational:
    """The midpoint to `digits` significant digits, or 0 if the ball holds 0."""
    if not sign(ball):
        return sympy.S.Zero
    digits = min(digits, limits.NUMBER_DIGITS // 2 - 2)  # so that, with its exponent, it can be read back
    return sympy.Rational(Fraction(_writable(ball).mid().str(digits, radius=False)))


def recognised(ball: arb) -> sympy.Rational | None:
    """The fraction in the ball, if there is one too simple to be there by chance."""
    if not sign(ball):
        return sympy.S.Zero
    value, simple = midpoint(ball), 2 ** (max(0, min(ball.rel_accuracy_bits(), ctx.prec)) // 3)
    small = min(value, 1 / value, key=abs).limit_denominator(simple)
    if not small:
        return None
    guess = small if abs(value) <= 1 else 1 / small
    return sympy.Rational(guess) if ball.overlaps(arb(fmpq(guess.numerator, guess.denominator))) else None


def nearest_exact(vector: Array) -> Vector:
    """Fractions where they are recognised, and long decimals elsewhere."""
    guesses = ((recognised(ball), ball) for ball in vector)
    return tuple(rounded(ball, ctx.dps // 2) if guess is None else guess for guess, ball in guesses)
