"""Bad input is refused by name, and the example problems are the papers'."""

import numpy as np
import pytest

import symcurv as sc
from symcurv import theory
from symcurv.theory import examples

XOR, ORIGIN = examples.xor(), [0] * 9

REFUSALS = [
    (lambda: theory.split(examples.powell(), [1, 1]), "needs an MLP"),
    (lambda: theory.split(sc.Objective("a^2"), [1]), "needs an MLP"),
    (lambda: theory.split(sc.MLP([2, 1]), [1, 1, 1]), "hidden layer"),
    (lambda: theory.split(XOR, [1, 2]), "length 9"),
    (lambda: theory.split(XOR, [1, 2], arithmetic=theory.Balls(64)), "length 9"),
    (lambda: theory.split(XOR, ORIGIN, node=0), "node"),
    (lambda: theory.split(XOR, ORIGIN, node=3), "node"),
    (lambda: theory.split(XOR, ORIGIN, zeta=np.nan), "zeta"),
    (lambda: theory.split(XOR, ORIGIN, zeta=[1, 2]), "zeta"),
    (lambda: theory.split(XOR, ORIGIN, arithmetic="exact"), "arithmetic"),
    (lambda: theory.split(XOR, ORIGIN, layer=0), "layer"),
    (lambda: theory.splitting_matrices(XOR, ORIGIN, layer=2), "layer"),
    (lambda: theory.mixed_block(sc.MLP([1, 1, 3, 1]), node=2, layer=1), "node"),
    (lambda: theory.split(sc.MLP([1, 1, 3]), zeta=[1, 2]), "zeta must have length 3"),
    (lambda: theory.split(XOR.holding({"p0": 0}), [0] * 8), "tied"),
    (lambda: theory.split().problem, "without data"),
    (lambda: theory.splitting_matrix(XOR.model, ORIGIN, arithmetic=theory.FLOAT64), "without data"),
    (lambda: theory.overlap_block(XOR.model, ORIGIN, arithmetic=theory.FLOAT64), "without data"),
    (lambda: theory.overlap_block(arithmetic=theory.FLOAT64), "without data"),
    (lambda: theory.overlap_block(XOR, ORIGIN, (1, 1)), "different nodes"),
    (lambda: theory.overlap_block(XOR, ORIGIN, 1), "pair"),
    (lambda: theory.overlap_block(XOR, ORIGIN, outgoing=(1, 1)), "outgoing"),
    (lambda: theory.reducible_map("delta"), "alpha, beta and gamma"),
    (lambda: theory.reducible_map("alpha", XOR, ORIGIN, weight=1), "takes no weight"),
    (lambda: theory.reducible_map("alpha", XOR, ORIGIN, incoming=[1]), "length 3"),
    (lambda: theory.reducible_map("beta", XOR, ORIGIN, incoming=[0, 1, 0]), "constant node"),
    (lambda: theory.reducible_map("beta", examples.example_1(), [2, 0]), "output threshold"),
    (lambda: theory.blum_line([1, 2], [1, 2, 3], 0), "broadcast"),
    (lambda: theory.blum_line(np.inf, 1, 0), "L"),
    (lambda: examples.example_1(3), "data sets"),
    (lambda: examples.gori_tesi(4), "3 or 5"),
    (lambda: examples.gori_tesi_point(1, 0), "off"),
    (lambda: examples.data_1(-1), "seed"),
    (lambda: examples.data_1().starts(-1), "count"),
]


@pytest.mark.parametrize(("call", "cause"), REFUSALS)
def test_refusal(call, cause):
    with pytest.raises(sc.InputError, match=cause):
        call()


def test_a_split_leaves_the_callers_array_alone():
    theta = np.arange(9.0)
    theory.split(XOR, theta)
    theory.reducible_map("beta", XOR, theta, weight=1)
    assert list(theta) == list(range(9))


def test_data_1_accepts_the_mirror_image_and_nothing_further_than_the_tolerance():
    data = examples.data_1(3)
    x = np.random.default_rng(3).random((500, 3))
    assert data.problem.y.floats == pytest.approx(5 + 10 / (1 + np.exp(-1 - x @ [22, 23, 24])), rel=1e-14)
    assert data.problem.loss(data.solutions[1]) < 1e-25
    assert data.succeeded(data.truth + 9e-4) and data.succeeded([15, -10, -1, -22, -23, -24])
    assert not data.succeeded(data.truth + np.eye(6)[5] * 2e-3)
    assert not data.succeeded([np.nan] * 6)


def test_data_2_and_its_starts():
    data = examples.data_2(1)
    x = np.random.default_rng(1).random((200, 3))
    assert data.problem.y.floats == pytest.approx(5 + 10 * (x ** [22, 23, 24]).prod(axis=1), rel=1e-14)
    assert (data.starts(7) == np.random.default_rng(1001).uniform(-1, 1, (7, 5))).all()
