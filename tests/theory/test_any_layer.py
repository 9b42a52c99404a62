"""The algebra in any layer, with several outputs and any loss, against whole Hessians."""

import numpy as np
import pytest
import sympy
from flint import arb
from hypothesis import given
from hypothesis import strategies as st

import symcurv as sc
from symcurv import theory
from symcurv.solvers.networks import split as starts
from symcurv.theory import Balls, Derivatives, Precise, any_loss, phi
from symcurv.theory.units import Unit

seeds, outputs = st.integers(0, 10**6), st.integers(1, 3)
losses = st.sampled_from(["squares", "cauchy", "cross_entropy", "cosh(f - y)"])


def layers(problem):
    return range(1, len(problem.model.sizes) - 1)


@given(seeds, outputs, losses, st.floats(-2, 3))
def test_a_split_adds_the_parting_block_to_the_hessian(random_problem, seed, outputs, loss, zeta):
    problem, theta = random_problem(seed, outputs=outputs, loss=loss)
    for layer in layers(problem):
        wide = theory.split(problem, theta, 1, zeta, layer=layer)
        M, N = (block(problem, theta, layer=layer) for block in (theory.splitting_matrix, theory.mixed_block))
        first, second, moves = Unit(layer, 1), Unit(layer, wide.network.sizes[layer]), np.eye(len(wide.theta))
        q = moves[first.outgoing(wide.network)] - moves[second.outgoing(wide.network)]
        u = (1 - zeta) * moves[first.incoming(wide.network)] - zeta * moves[second.incoming(wide.network)]
        H, close = wide.problem.hessian(wide.theta), 1e-10 * np.abs(problem.hessian(theta)).max()
        assert q @ H @ q.T == pytest.approx(0, abs=close)
        assert q @ H @ u.T == pytest.approx(N, abs=close)
        assert u @ H @ u.T == pytest.approx(zeta * (1 - zeta) * M, abs=close)
        assert theory.splitting_matrices(problem, theta, layer=layer)[0] == pytest.approx(M, abs=close)


@given(seeds, outputs, losses)
def test_the_overlap_block_is_the_hessians(random_problem, seed, outputs, loss):
    problem, theta = random_problem(seed, outputs=outputs, loss=loss)
    problem = problem.with_model(problem.model, np.arange(len(theta)) / 8)
    for layer in layers(problem):
        wide = theory.split(problem, theta, layer=layer)
        block = theory.overlap_block(wide.problem, wide.theta, (1, wide.network.sizes[layer]), layer=layer)
        P, size = block.permutation, 2 * wide.network.sizes[layer + 1] + 2
        H, half = (P.T @ wide.problem.hessian(wide.theta) @ P)[:size, :size], size // 2
        close = 1e-10 * np.abs(H).max()
        assert block.hessian == pytest.approx(H, abs=close)
        assert block.transformed[:half, half:] == pytest.approx(0, abs=close)  # the copy has the same decay


def test_the_gauss_newton_part_follows_the_loss():
    network, x, y = sc.MLP([1, 2, 1], "tanh"), [0, 1, 2], np.array([1, -1, 3])
    theta = np.arange(7) / 5
    block = theory.overlap_block(sc.Problem(network, x, y, loss="cosh(f - y)"), theta)
    J = sc.Problem(network, x, y).jacobian(theta)[:, block.positions]
    assert block.gauss_newton == pytest.approx(J.T * np.cosh(network(x, theta) - y) @ J)


@given(seeds, outputs)
def test_each_map_keeps_the_outputs(random_problem, seed, outputs):
    problem, theta = random_problem(seed, outputs=outputs)
    network, x = problem.model, problem.x.floats
    for layer in layers(problem):
        each, width = np.arange(network.sizes[layer + 1]) - 0.3, network.layers[layer - 1].width
        choices = {"alpha": {"incoming": np.ones(width)}, "gamma": {"zeta": each}}
        if network.biases[layer]:
            choices["beta"] = {"weight": each, "incoming": np.eye(width)[0] * network.biases[layer - 1]}
        for kind, choice in choices.items():
            image = theory.reducible_map(kind, problem, theta, layer=layer, **choice)
            assert image.problem.model.sizes[layer] == network.sizes[layer] + 1
            assert image.network(x, image.theta) == pytest.approx(network(x, theta))


@pytest.mark.parametrize("kind", ["alpha", "beta", "gamma"])
def test_the_maps_keep_several_outputs_symbolically(kind):
    narrow = sc.MLP([1, 1, 2], phi)
    image = theory.reducible_map(kind, narrow)
    assert (theory.output(image.network, image.theta) - theory.output(narrow)).expand().is_zero_matrix


@pytest.mark.parametrize("cost", [None, any_loss])
def test_on_any_data_the_hessian_is_the_sum_of_its_two_parts(cost):
    E = Derivatives.of(sc.MLP([1, 1, 2], phi, bias=False), cost=cost)
    assert not E.residual_curvature.is_zero_matrix
    assert (E.hessian - E.gauss_newton - E.residual_curvature).expand().is_zero_matrix


def test_the_mixed_block_on_any_data():
    x, v = theory.datum("x1"), sympy.Symbol("v1_1")
    rows = [[theory.total(theory.datum(r) * phi(v * x).diff(v))] for r in ("r1", "r2")]
    assert theory.mixed_block(sc.MLP([1, 1, 2], phi, bias=False)).tolist() == rows


def test_balls_hold_a_classifiers_blocks(random_problem):
    problem, theta = random_problem(0, outputs=3, loss="cross_entropy")
    for block in (theory.splitting_matrix, theory.mixed_block):
        floats, precise, balls = (
            block(problem, theta, 1, a, layer=1) for a in (None, Precise(60), Balls(90))
        )
        assert floats == pytest.approx(precise.astype(float))
        assert all(
            b.contains(arb(v)) and b.rad() < 1e-20 for b, v in zip(balls.flat, precise.flat, strict=True)
        )


def test_the_mixed_block_gives_a_start_where_the_splitting_matrix_is_zero():
    """Two linear outputs, fitted with rank one. Only the mixed block sees the second singular value."""
    problem = sc.Problem(sc.MLP([2, 1, 2], "linear", bias=False), np.eye(2), np.diag([2, 1]))
    theta, wide = np.array([2.0, 0, 1, 0]), starts.resized(problem, 2)
    assert min(map(wide.loss, starts.splits(problem, theta))) < problem.loss(theta) / 2
