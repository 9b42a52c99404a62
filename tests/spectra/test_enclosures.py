"""The one promise: each enclosure holds the true eigenvalue, and is as narrow as was asked."""

from fractions import Fraction

import flint
import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import symcurv as sc
from symcurv.spectra.enclosures import _separated, enclose
from symcurv.spectra.float_bases import float_bases

seeds = st.integers(0, 2**32)


def with_eigenvalues(values, rng):
    """A dense rational matrix with exactly these eigenvalues, by reflections."""
    matrix = np.diag([Fraction(value) for value in values])
    for _ in range(3):
        v = np.array([Fraction(int(k)) for k in rng.integers(1, 30, len(values))])
        image = matrix @ v * 2 / (v @ v)
        image -= v * (v @ image) / (v @ v)
        matrix = matrix - np.outer(v, image) - np.outer(image, v)
    return matrix


def fraction(number):
    return Fraction(*mpmath.libmp.to_rational(number._mpf_))


def assert_encloses(spec, truth, digits=15, slack=0):
    assert spec.resolved
    assert list(spec.eigenvalues) == sorted(spec.eigenvalues)
    for middle, radius, value in zip(spec.eigenvalues, spec.radii, sorted(truth), strict=True):
        assert abs(fraction(middle) - value) <= fraction(radius) + slack * abs(value)
        assert fraction(radius) <= abs(value) / 10**digits
    assert spec.inertia == (sum(v > 0 for v in truth), sum(v < 0 for v in truth), sum(v == 0 for v in truth))


def assert_agrees_with_mpmath(spec, matrix, dps, digits=15):
    with mpmath.workdps(dps):
        truth = mpmath.eigsy(mpmath.matrix(matrix), eigvals_only=True)
    assert_encloses(spec, list(map(fraction, truth)), digits, slack=Fraction(1, 10 ** (digits + 70)))


@given(seeds, st.integers(1, 8), st.integers(1, 60), st.sampled_from([0, 5, 60]))
def test_enclosures_hold_mpmaths_values_at_any_grading(seed, n, digits, spread):
    rng = np.random.default_rng(seed)
    scales = 10.0 ** rng.uniform(-spread, spread, n)
    matrix = rng.normal(size=(n, n)) * scales * scales[:, None]
    matrix = (matrix + matrix.T).tolist()
    assert_agrees_with_mpmath(sc.spectrum(matrix, digits), matrix, 450, digits)


@given(
    seeds,
    st.lists(st.tuples(st.integers(-2, 2), st.integers(-2, 2), st.integers(0, 70)), min_size=1, max_size=9),
)
def test_clusters_repeats_and_exact_zeros(seed, parts):
    values = [centre + Fraction(offset, 10**depth) for centre, offset, depth in parts]
    matrix = with_eigenvalues(values, np.random.default_rng(seed))
    digits = (3, 15, 50)[seed % 3]
    assert_encloses(sc.spectrum(matrix, digits), values, digits)


@pytest.mark.parametrize("signs", [(1,), (1, -1)], ids=["definite", "opposite pairs"])
@pytest.mark.parametrize("decades", [20, 400])
def test_large_ill_conditioned_matrices(signs, decades):
    sizes = [Fraction(k + 1, 10 ** (k * decades * len(signs) // 30)) for k in range(30 // len(signs))]
    values = [sign * size for size in sizes for sign in signs]
    assert_encloses(sc.spectrum(with_eigenvalues(values, np.random.default_rng(0))), values)


def test_entries_beyond_float64():
    values = [Fraction(10**900), Fraction(-3), Fraction(1, 10**900)]
    spec = sc.spectrum(with_eigenvalues(values, np.random.default_rng(0)))
    assert_encloses(spec, values)
    assert abs(fraction(spec.condition) / 10**1800 - 1) < 1e-14


def test_a_thousand_digits():
    values = [Fraction(1, 3), Fraction(1, 3), Fraction(1, 3) + Fraction(1, 10**500), Fraction(-7)]
    assert_encloses(sc.spectrum(with_eigenvalues(values, np.random.default_rng(0)), 1000), values, 1000)


@given(seeds, st.integers(2, 6), st.sampled_from([1e-12, 1e-3, 1.0]))
def test_wide_balls_and_loose_accuracy_still_enclose(seed, n, radius):
    rng = np.random.default_rng(seed)
    middle, shift = (half + half.T for half in rng.uniform(-0.5, 0.5, (2, n, n)))
    with flint.ctx.workprec(100):
        matrix = flint.arb_mat([[flint.arb(entry, radius) for entry in row] for row in middle.tolist()])
        balls = enclose(matrix, flint.arb(0.3))
    for ball, value in zip(balls, np.linalg.eigvalsh(middle + 0.9 * radius * np.sign(shift)), strict=True):
        assert ball.contains(float(value))


def test_an_eigenvalue_not_told_from_zero_has_no_sign():
    spec = sc.spectrum([[1, sympy.pi], [sympy.pi, sympy.pi**2]])
    assert (spec.inertia, spec.condition, spec.resolved) == ((1, 0, 1), mpmath.inf, False)
    assert spec.eigenvalues[0] == 0 < spec.radii[0] < mpmath.mpf("1e-1000")
    assert float(spec.eigenvalues[1]) == pytest.approx(1 + np.pi**2, rel=1e-15)


def test_the_callers_settings_neither_matter_nor_change():
    matrix = [[1e200, 1e-200, 3.0], [1e-200, 1e-200, 1e-110], [3.0, 1e-110, 0.1]]
    usual = sc.spectrum(matrix, 40)
    with mpmath.workdps(3), flint.ctx.workprec(5), np.errstate(all="raise"):
        assert sc.spectrum(matrix, 40) == usual
        assert (mpmath.mp.dps, flint.ctx.prec) == (3, 5)
    assert_agrees_with_mpmath(usual, matrix, 600, 40)


def test_a_hessian_that_float64_reads_as_indefinite():
    x = range(2000, 2006)
    problem = sc.Problem(sc.Model("a + b*x + c*x^2 + d*x^3", inputs=["x"]), list(x), [0, 1, 8, 27, 64, 125])
    spec = sc.hessian_spectrum(problem, [1, 1, 1, 1], digits=30)
    assert_agrees_with_mpmath(
        spec, [[sum(t ** (i + j) for t in x) for j in range(4)] for i in range(4)], 200, 30
    )
    assert float(spec.eigenvalues[0]) == pytest.approx(1.004939203e-18, rel=1e-9, abs=0)


def test_theta_is_read_as_decimals():
    spec = sc.hessian_spectrum(sc.Objective("a^3/6 - b^3/6", parameters=["a", "b"]), {"b": 0.3, "a": 0.1}, 40)
    assert_encloses(spec, [Fraction(-3, 10), Fraction(1, 10)], 40)


def test_a_singular_hessian():
    problem = sc.Problem(sc.Model("exp(a + b)*x", inputs=["x"]), [1, 2, 3], [0.1, 0.2, 0.4])
    assert sc.hessian_spectrum(problem, [0.3, 0.4]).inertia == (1, 0, 1)


@pytest.mark.parametrize("seed", range(40))
def test_the_bound_that_uses_gaps_holds_where_it_is_nearly_attained(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(2, 6)
    diagonal = rng.choice([-1, 1], size) * 10 ** rng.uniform(-rng.choice([0.5, 9]), 0, size)
    upper = np.triu(rng.normal(size=(size, size)), 1) * 10 ** rng.uniform(-4, -0.5)
    matrix = np.diag(diagonal) + np.triu(upper * np.sqrt(np.abs(np.outer(diagonal, diagonal))))
    matrix = np.triu(matrix) + np.triu(matrix, 1).T
    with flint.ctx.workdps(50), mpmath.workdps(50):
        truth = mpmath.eigsy(mpmath.matrix(matrix.tolist()), eigvals_only=True)
        balls = enclose(flint.arb_mat(matrix.tolist()), flint.arb(0.5))
        assert all(ball.contains(flint.arb(str(value))) for ball, value in zip(balls, truth, strict=True))


@pytest.mark.parametrize("decades", [0, 20])
def test_eigenvalues_that_lie_apart_need_only_float_bases(decades, monkeypatch):
    monkeypatch.delattr("symcurv.spectra.enclosures.diagonalise")
    values = [Fraction((-1) ** k * (k + 1), 10 ** (k * decades // 30)) for k in range(30)]
    assert_encloses(sc.spectrum(with_eigenvalues(values, np.random.default_rng(0))), values)


@pytest.mark.parametrize("values", [[0] * 26, [0, 0, *range(24)], [7, *range(1, 26)]])
def test_large_matrices_with_repeats(values):
    assert_encloses(sc.spectrum(with_eigenvalues(values, np.random.default_rng(0))), values)


def test_the_bound_allows_for_a_skew_basis():
    """The basis diagonalises the matrix exactly, so all of the error comes from its Gram matrix."""
    rng, tried = np.random.default_rng(0), 0
    for size in rng.integers(2, 5, 200).tolist():
        diagonal = np.diag(rng.choice([-1, 1], size) * 10 ** rng.uniform(-2, 0, size))
        basis = np.eye(size) + rng.normal(size=(size, size)) * 10 ** rng.uniform(-3, -0.7)
        rows = flint.arb_mat(diagonal.tolist()).tolist()
        if balls := _separated(rows, flint.arb(0.5), flint.arb_mat(basis.tolist())):
            inverse, tried = np.linalg.inv(basis), tried + 1
            assert all(
                map(flint.arb.contains, balls, np.linalg.eigvalsh(inverse.T @ diagonal @ inverse).tolist())
            )
    assert tried > 100


def test_no_float_basis_is_tried_on_a_cluster():
    assert not [*float_bases(flint.arb_mat(np.diag([1.0, 2, 2, 3]).tolist()))]
