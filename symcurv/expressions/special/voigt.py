"""The Voigt profile: a Gaussian of deviation σ, convolved with a Lorentzian of half-width γ. Its area is 1.

It is the real part of an entire function of ζ = x + iγ, with Faddeeva's w(z) = exp(-z²) erfc(-iz):

    F(ζ) = (1/π) ∫₀^∞ exp(iζt - σ²t²/2) dt = w(ζ/s)/(s√π),  s = σ√2.

So ∂/∂γ = i ∂/∂x and ∂/∂σ = σ ∂²/∂x², and every derivative is made of the parts of some F⁽ⁿ⁾. They obey

    σ² F⁽ⁿ⁺¹⁾ = -ζ F⁽ⁿ⁾ - n F⁽ⁿ⁻¹⁾,  where the last term is i/π for n = 0.

Each step upwards loses a factor of about |ζ/σ|². mpmath and Arb make up for that with more bits. In the
tails, float64 runs it downwards as a continued fraction, which holds at σ = 0 too. Where neither
way keeps its digits, it asks Arb.
"""

import math
from functools import partial
from typing import Any

import mpmath
import numpy as np
import sympy
from flint import acb, arb, ctx
from sympy import Expr

from symcurv.expressions.domains import POSITIVE, ZERO, Condition, Domain, either, where
from symcurv.expressions.entries import Function
from symcurv.expressions.special.common import LARGEST_MAGNITUDE, RealFunction, from_scipy
from symcurv.expressions.trees import Call, call
from symcurv.intervals.by_balls import by_balls
from symcurv.precision import WorkingPrecision

_scipy_wofz = from_scipy("wofz")
_SMALL_LOSS, _LARGE_LOSS = 1e4, 1e7  # factors on float64's rounding error, on the way up


def _domain(sigma: int) -> Domain:
    return either(
        where(Condition(POSITIVE, sigma)), where(Condition(ZERO, sigma), Condition(POSITIVE, sigma + 1))
    )


def _derivative(by_x: Expr, by_gamma: Expr, *point: Expr) -> Expr:
    """As a tree. F is harmonic, so `by_gamma` is kept to 0 or 1."""
    if int(by_gamma) == 2:  # a symbol would give a wrong tree, so it must fail here
        return -call("voigt_derivative", by_x + 2, sympy.S.Zero, *point)
    return call("voigt_derivative", by_x, by_gamma, *point)


def _differential(j: Expr, k: Expr, point: tuple[Expr, ...], dx: Expr, d_sigma: Expr, d_gamma: Expr) -> Expr:
    return (
        _derivative(j + 1, k, *point) * dx
        + _derivative(j + 2, k, *point) * point[1] * d_sigma
        + _derivative(j, k + 1, *point) * d_gamma
    )


def _upwards(n: int, value: Any, zeta: Any, sigma: Any, pi: Any) -> Any:
    """F⁽ⁿ⁾ from F."""
    last = -1j / pi
    for k in range(n):
        value, last = -(zeta * value + last) / (sigma * sigma), (k + 1) * value
    return value


def _downwards(n: int, zeta: Any, sigma: Any, steps: int) -> Any:
    """F⁽ⁿ⁾ for γ ≥ 0, from the ratios F⁽ᵏ⁾/F⁽ᵏ⁻¹⁾ = -k/(ζ + σ² F⁽ᵏ⁺¹⁾/F⁽ᵏ⁾)."""
    value, ratio, variance = 1, 0, sigma * sigma
    for k in range(n + steps, 0, -1):
        ratio = -k / (zeta + variance * ratio)
        value = value * ratio if k <= n else value
    return value * 1j / (zeta + variance * ratio)


def _part(by_gamma: Any, value: Any) -> Any:
    return -value.imag if by_gamma else value.real


def _float(j: float, k: float, *point: Any) -> Any:
    n, (x, sigma, gamma) = int(j + k), np.broadcast_arrays(*point)
    zeta, width = np.asarray(x + 1j * gamma), sigma * math.sqrt(2)
    with np.errstate(all="ignore"):  # σ = 0 is no pole
        z = zeta / width
        value = np.asarray(_upwards(n, _scipy_wofz(z) / (width * math.sqrt(math.pi)), zeta, sigma, math.pi))
        square = (x * x + gamma * gamma) / (width * width)
        loss = np.ones(z.shape)
        for step in range(1, n + 1):  # the ratio of the recurrence's two solutions, along the axis and off it
            loss *= np.maximum(2 * square, (z.imag + np.sqrt(z.imag**2 + 2 * step)) ** 2 / 2) / step
        # The fraction omits a multiple of exp(-z²), which matters near or below the real axis.
        is_far = (square - 2 * np.minimum(z.imag, 0) ** 2 > 45 + 4 * n) | ((sigma == 0) & (gamma > 0))
        for region, steps in ((is_far, 16 + n), (~is_far & (z.imag > 1.5), 80 + 8 * n)):
            if (chosen := region & (loss > _SMALL_LOSS)).any():
                value[chosen] = _downwards(n, zeta[chosen], sigma[chosen], steps) / math.pi
        # Close to the axis, that multiple is the Gaussian, and may be all of the real part.
        if (chosen := is_far & (loss > _SMALL_LOSS) & (abs(z.imag) < 1) & (square < 750)).any():
            gaussian = np.exp(-(z[chosen] ** 2)) / (width[chosen] * math.sqrt(math.pi))
            value[chosen] += _upwards(n, gaussian, zeta[chosen], sigma[chosen], math.inf)
        chosen = (loss > _LARGE_LOSS) & ~is_far & (z.imag <= 1.5) & (sigma > 0) & np.isfinite(value)
        if chosen.any():
            with WorkingPrecision():  # only a high order gets here
                value[chosen] = [
                    complex(_at_a_point(n, acb(c), arb(s)))
                    for c, s in zip(zeta[chosen], sigma[chosen], strict=True)
                ]
    return _part(k, value)


def _lost_bits(n: int, magnitude: int) -> int:
    """In z², and then in n steps upwards, if |z| < 2^magnitude."""
    return (n + 1) * 2 * (max(magnitude, 0) + 2) + 20


def _precise(j: Any, k: Any, x: Any, sigma: Any, gamma: Any) -> Any:
    n, zeta = int(j + k), mpmath.mpc(x, gamma)
    magnitude = mpmath.mag(zeta / sigma) if sigma else mpmath.inf
    if gamma >= 0 and magnitude > 10:  # each step gains twice that many bits, less its own
        if not gamma and not k:  # a Gaussian, which is all that the fraction omits
            return _upwards(n, mpmath.npdf(x, 0, sigma), x, sigma, mpmath.inf).real
        return _part(k, _downwards(n, zeta, sigma, int(mpmath.mp.prec / magnitude) + 1) / mpmath.pi)
    if magnitude > 64:
        return mpmath.nan
    with mpmath.extraprec(_lost_bits(n, magnitude if zeta else 0)):
        width = sigma * mpmath.sqrt(2)
        z = zeta / width
        value = mpmath.exp(-z * z) * mpmath.erfc(-1j * z) / (width * mpmath.sqrt(mpmath.pi))
        value = _upwards(n, value, zeta, sigma, +mpmath.pi)
    return +_part(k, value)


def _bound(n: int, sigma: arb, gamma: arb) -> arb:
    """On |F⁽ⁿ⁾| for any x, from the integral. For γ < 0, -γt ≤ γ²/σ² + σ²t²/4."""
    half = arb(n + 1) / 2
    rate, growth = (2, arb(1)) if gamma >= 0 else (4, ((gamma.lower() / sigma.lower()) ** 2).exp())
    gaussian = growth * half.gamma() * (arb(rate).sqrt() / sigma.lower()) ** (n + 1) / 2
    lorentzian = math.factorial(n) / gamma.lower() ** (n + 1)
    is_less = gamma > 0 and not gaussian < lorentzian
    return (lorentzian if is_less else gaussian) / arb.pi()


def _at_a_point(n: int, zeta: acb, sigma: arb) -> acb:
    if sigma.is_zero():
        return _downwards(n, zeta, sigma, 0) / arb.pi()
    mantissa, exponent = (abs(zeta) / sigma).upper().man_exp()
    if (magnitude := int(exponent) + mantissa.bit_length()) > LARGEST_MAGNITUDE:
        size = arb(0, _bound(n, sigma, zeta.imag))
        return acb(size, size)
    bits = ctx.prec
    for extra in (1, 8):  # erfc's own series may cancel too
        with WorkingPrecision(extra * bits + _lost_bits(n, magnitude)):
            width = sigma * arb(2).sqrt()
            z = zeta / width
            value = (-z * z).exp() * (-1j * z).erfc() / (width * arb.pi().sqrt())
            value = _upwards(n, value, zeta, sigma, acb.pi())
        if value.rel_accuracy_bits() >= bits:
            break
    return value


def _ball(j: arb, k: arb, x: arb, sigma: arb, gamma: arb) -> arb:
    """At the midpoints, and then by the mean value theorem."""
    if k not in (0, 1) or not (sigma > 0 or (sigma.is_zero() and gamma > 0)):
        return arb("nan")
    n = int((j + k).unique_fmpz())
    centre = _part(k == 1, _at_a_point(n, acb(x.mid(), gamma.mid()), sigma.mid()))
    spread = (x.rad() + gamma.rad()) * _bound(n + 1, sigma, gamma)
    spread += sigma.rad() * sigma.upper() * _bound(n + 2, sigma, gamma)
    return centre + arb(0, spread) if spread.is_finite() else spread


class voigt(RealFunction):
    """voigt(x, sigma, gamma), as scipy.special.voigt_profile."""

    nargs = 3
    precise = staticmethod(partial(_precise, 0, 0))

    def fdiff(self, argindex: int = 1) -> Expr:
        return voigt_derivative(0, 0, *self.args).fdiff(argindex + 2)


class voigt_derivative(RealFunction):
    """voigt_derivative(j, k, x, sigma, gamma): the profile's, j times by x and k times by gamma."""

    nargs = 5
    precise = _precise

    def fdiff(self, argindex: int = 1) -> Expr:
        j, k, *point = self.args
        slope = _differential(j, k, (*point,), *(sympy.Integer(argindex == i) for i in (3, 4, 5)))
        return slope.replace(Call, lambda _, *operands: voigt_derivative(*operands))


_NONE = sympy.S.Zero
_ball_voigt = partial(_ball, arb(0), arb(0))
VOIGT = Function(
    "voigt",
    operands=("x", "sigma", "gamma"),
    domain=_domain(1),
    differential=lambda *operands: _differential(_NONE, _NONE, operands[:3], *operands[3:]),
    exact=voigt,
    float64=from_scipy("voigt_profile"),
    precise=voigt.precise,
    ball=_ball_voigt,
    interval=partial(by_balls, _ball_voigt),
)
VOIGT_DERIVATIVE = Function(
    "voigt_derivative",  # j, k, x, σ, γ. The orders are whole constants
    orders=2,
    domain=_domain(3),
    differential=lambda j, k, *operands: _differential(j, k, operands[:3], *operands[5:]),
    exact=voigt_derivative,
    float64=_float,
    precise=_precise,
    ball=_ball,
    interval=partial(by_balls, _ball),
)
