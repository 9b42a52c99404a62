"""Elementary functions of ratios, as ratios in new atoms. Only these identities are used:

    exp(Σ c m) = Π exp(u m)^(c/u)       for monomials m, where u is a common unit of m's coefficients c
    exp(c log|f|) = |f|^c
    log(c Π f^k) = log|c| + Σ k log|f|  for irreducible factors f; c splits into primes likewise
    (c Π f^k)^e = |c|^e Π |f|^(k e)
    the addition formulas of sin and cos, and sin² = 1 − cos²; their values at multiples of π/12

Each holds over the reals wherever its left side is defined. The absolute values matter: log(x²) is defined
at negative x. They drop out where f's sign is known, or follows from the left side being defined.
"""

import math
from collections.abc import Iterator
from typing import Any

import flint

from symcurv.algebra.atoms import LARGEST_MULTIPLE, Atom, Kind, Restart, Ring
from symcurv.algebra.ratios import NowhereDefined, Polynomial, Ratio
from symcurv.algebra.terms import PI, Op, call, multiply, number, power, term
from symcurv.expressions.domains import NONNEGATIVE, POSITIVE, Signs

Factors = list[tuple[Polynomial, int]]
# cos(kπ/12) for k = 0..6, as Σ c √r / 4 with c by r.
_QUARTERS_OF_ROOTS = ({1: 4}, {6: 1, 2: 1}, {3: 2}, {2: 2}, {1: 2}, {6: 1, 2: -1}, {0: 0})


def summands(ring: Ring, ratio: Ratio) -> Iterator[tuple[Any, Ratio]]:
    """The ratio as Σ c m: each m is a monomial, alone or over a polynomial, with leading coefficient 1."""
    ratio = ring.reduced(ratio)
    whole, rest = divmod(ratio.numerator, ratio.denominator)
    for part, denominator in ((whole, ring.context.constant(1)), (rest, ratio.denominator)):
        for powers, coefficient in part.terms():
            ring.check_time()
            yield coefficient, Ratio.of(ring.context.term(1, powers), denominator)


def factors(ratio: Ratio) -> tuple[Any, Factors]:
    """The ratio as c Π f^k. Polynomials too large to factor quickly give up only repeated factors."""

    def split(polynomial: Polynomial) -> tuple[Any, Factors]:
        small = len(polynomial) <= 500 and polynomial.total_degree() <= 64
        content, found = polynomial.factor() if small else polynomial.factor_squarefree()
        return content, [(factor, int(k)) for factor, k in found]

    (top, above), (bottom, below) = split(ratio.numerator), split(ratio.denominator)
    return top / bottom, above + [(factor, -k) for factor, k in below]


def exp(ring: Ring, argument: Ratio) -> Ratio:
    value = ring.constant(1)
    for coefficient, monomial in summands(ring, argument):
        atom = ring.atom_of(monomial.numerator) if monomial.denominator.is_one() else None
        if atom is not None and atom.kind is Kind.LOG:
            value *= _magnitude_to(ring, atom.arguments[0].numerator, coefficient)
            continue
        meaning = ring.term(monomial)
        unit = ring.unit((Kind.EXP, meaning), coefficient)
        base = Atom(
            Kind.EXP, call("exp", multiply(number(unit), meaning)), POSITIVE, (monomial.scaled(unit),)
        )
        value *= ring.atom(base) ** int(coefficient / unit)
    ring.exponentials.append((argument, value))
    return value


def log(ring: Ring, argument: Ratio) -> Ratio:
    argument = ring.reduced(argument)
    if argument.numerator.is_zero():
        raise NowhereDefined("a logarithm of zero is taken")
    content, parts = factors(argument)
    _learn_sign(ring, content, parts, POSITIVE)
    value = ring.constant(0)
    for factor, k in parts + _primes(ring, content):
        value += _log_magnitude(ring, factor).scaled(k)
    ring.exponentials.append((value, argument))
    return value


def root(ring: Ring, base: Ratio, exponent: Any) -> Ratio:
    """base^exponent for a rational exponent that is not whole: defined where the base is not negative."""
    base = ring.reduced(base)
    if base.numerator.is_zero():
        return base ** int(exponent.p)
    content, parts = factors(base)
    return _magnitudes(ring, content, _learn_sign(ring, content, parts, NONNEGATIVE), exponent)


def absolute(ring: Ring, ratio: Ratio) -> Ratio:
    ratio = ring.reduced(ratio)
    return ratio if ratio.numerator.is_zero() else _magnitudes(ring, *factors(ratio), flint.fmpq(1))


def cos_and_sin(ring: Ring, angle: Ratio) -> tuple[Ratio, Ratio]:
    total = ring.constant(1), ring.constant(0)
    for coefficient, monomial in summands(ring, angle):
        total = _add_angles(ring, total, _multiple_angle(ring, coefficient, monomial))
    return total


def _cos_of_twelfths(ring: Ring, k: int) -> Ratio:
    """cos(kπ/12)."""
    k = min(k % 24, -k % 24)
    roots = (
        root(ring, ring.constant(radicand), flint.fmpq(1, 2)).scaled(flint.fmpq(quarters, 4))
        for radicand, quarters in _QUARTERS_OF_ROOTS[min(k, 12 - k)].items()
    )
    return sum(roots, ring.constant(0)).scaled(1 if k < 6 else -1)


def _multiple_angle(ring: Ring, coefficient: Any, monomial: Ratio) -> tuple[Ratio, Ratio]:
    meaning = ring.term(monomial)
    if meaning is PI and (twelfths := 12 * coefficient).q == 1:
        return _cos_of_twelfths(ring, int(twelfths)), _cos_of_twelfths(ring, 6 - int(twelfths))
    unit = ring.unit((Kind.COS, meaning), coefficient)
    angle, arguments = multiply(number(unit), meaning), (monomial.scaled(unit),)
    cos = ring.atom(Atom(Kind.COS, call("cos", angle), arguments=arguments))
    relation = 2, 1 - cos.numerator**2
    sin = ring.atom(Atom(Kind.SIN, call("sin", angle), arguments=arguments, relation=relation))
    total = ring.constant(1), ring.constant(0)
    for _ in range(abs(int(coefficient / unit))):
        total = _add_angles(ring, total, (cos, sin if coefficient > 0 else -sin))
    return total


def _add_angles(ring: Ring, a: tuple[Ratio, Ratio], b: tuple[Ratio, Ratio]) -> tuple[Ratio, Ratio]:
    return ring.reduced(a[0] * b[0] - a[1] * b[1]), ring.reduced(a[1] * b[0] + a[0] * b[1])


def _learn_sign(ring: Ring, content: Any, parts: Factors, signs: Signs) -> Factors:
    """Record what follows from c Π f^k having these signs, and gather the factors that it is about."""
    sign, unsigned, signed = 1 if content > 0 else -1, [], []
    for factor, k in parts:
        known = ring.signs(factor)
        if k % 2 and {-1, 1} <= known:
            unsigned.append((factor, k))
            continue
        if 0 in signs and 0 in known and k > 0:  # where this factor vanishes, the others have any sign
            return parts
        sign *= -1 if k % 2 and -1 in known else 1
        signed.append((factor, k))
    if not unsigned:
        if sign < 0:
            raise NowhereDefined("a root or logarithm of a negative number is taken")
        return parts
    group = math.prod(factor for factor, _ in unsigned)
    meaning = ring.term(group)
    if meaning not in ring.lessons.signs:
        ring.lessons.signs[meaning] = Signs(sign * s for s in signs)
        if any(
            atom.kind in (Kind.ABS, Kind.ROOT) or atom.function is Op.POWER for atom in ring.atoms.values()
        ):
            raise Restart
    return [*signed, (group, 1), *((factor, k - 1) for factor, k in unsigned if k != 1)]


def _primes(ring: Ring, content: Any) -> Factors:
    """|c| as a product of powers. Only small primes are divided out, since factoring takes unbounded time."""
    sides = (abs(content.p), 1), (content.q, -1)
    return [
        (ring.context.constant(prime), side * int(k))
        for whole, side in sides
        for prime, k in (whole.factor_smooth(15) if whole.bit_length() < 2000 else [(whole, 1)])
    ]


def _magnitudes(ring: Ring, content: Any, parts: Factors, exponent: Any) -> Ratio:
    powers = (_magnitude_to(ring, factor, k * exponent) for factor, k in parts + _primes(ring, content))
    return math.prod(powers, start=ring.constant(1))


def _magnitude(ring: Ring, factor: Polynomial) -> Ratio:
    signs, value = ring.signs(factor), Ratio.whole(factor)
    if not {-1, 1} <= signs:
        return -value if -1 in signs else value
    meaning = term(Op.ABS, None, ring.term(factor))
    return ring.atom(Atom(Kind.ABS, meaning, Signs(map(abs, signs)), (value,), relation=(2, factor**2)))


def _magnitude_to(ring: Ring, factor: Polynomial, exponent: Any) -> Ratio:
    """|f|^e for a rational e."""
    if exponent.q == 1:
        return (_magnitude(ring, factor) if exponent.p % 2 else Ratio.whole(factor)) ** int(exponent.p)
    if (atom := ring.atom_of(factor)) is not None and atom.kind is Kind.EXP:
        return exp(ring, atom.arguments[0].scaled(exponent))
    if atom is not None and atom.kind is Kind.ROOT:
        return _magnitude_to(ring, atom.arguments[0].numerator, exponent * atom.function)
    base = _magnitude(ring, factor)
    meaning = ring.term(base)
    if exponent.q > LARGEST_MULTIPLE:
        unit, relation = abs(exponent), None
    else:
        unit = ring.unit((Kind.ROOT, meaning), flint.fmpq(1, exponent.q))
        relation = int(unit.q), base.numerator
    signs = Signs(map(abs, ring.signs(factor)))
    atom = Atom(Kind.ROOT, power(meaning, number(unit)), signs, (base,), unit, relation)
    return ring.atom(atom) ** int(exponent / unit)


def _log_magnitude(ring: Ring, factor: Polynomial) -> Ratio:
    if (atom := ring.atom_of(factor)) is not None and atom.kind is Kind.EXP:
        return atom.arguments[0]
    if atom is not None and atom.kind in (Kind.ROOT, Kind.ABS):
        inner = atom.arguments[0].numerator
        inner = inner if inner.leading_coefficient() > 0 else -inner
        return _log_magnitude(ring, inner).scaled(atom.function or 1)
    magnitude = _magnitude(ring, factor)
    atom = Atom(Kind.LOG, call("log", ring.term(magnitude)), arguments=(Ratio.whole(factor), magnitude))
    return ring.atom(atom, (Kind.LOG, ring.term(factor)))
