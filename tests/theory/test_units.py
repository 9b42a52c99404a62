"""The maps between a network and the one with a unit fewer, in every layer."""

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import symcurv as sc
from symcurv.algebra import is_zero
from symcurv.theory import EXACT, FLOAT64, Balls, output, phi
from symcurv.theory.units import NetworkPoint, Unit, hidden_units, reflection, usable_reflection


@given(st.integers(0, 10**6), st.floats(-2, 3))
def test_each_map_keeps_the_outputs_and_has_its_inverse(random_problem, seed, number):
    problem, theta = random_problem(seed, outputs=1 + seed % 3)
    network, x = problem.model, problem.x.floats
    point = NetworkPoint(network, theta, FLOAT64)
    for unit in hidden_units(network):
        layer, p = unit.layer, point.outgoing(unit)
        new = Unit(layer, network.sizes[layer] + 1)
        split, idle = point.split(unit, number * p), point.with_unit(layer, number, 0)
        pairs = [(split, split.merged(unit, new)), (idle, idle.without(new))]
        if network.biases[layer]:
            constant = point.with_constant_unit(layer, number, p)
            assert constant.network(x, constant.theta) == pytest.approx(network(x, theta))
        if usable_reflection(network, layer):
            pairs.append((point.reflected(unit), point.reflected(unit).reflected(unit)))
        for image, back in pairs:
            assert image.network(x, image.theta) == pytest.approx(network(x, theta))
            assert back.theta == pytest.approx(theta)


def test_a_units_weights_by_name():
    network = sc.MLP([1, 2, 2, 1], bias=[True, False, True])
    names = np.array(network.parameters)
    assert list(names[Unit(1, 2).incoming(network)]) == ["w0_2", "w1_2"]
    assert list(names[Unit(1, 2).outgoing(network)]) == ["v2_1", "v2_2"]
    assert list(names[Unit(2, 1).outgoing(network)]) == ["p1"]


@pytest.mark.parametrize(
    ("activation", "expected"),
    [
        *((odd, (-1, 0)) for odd in ("tanh", "sin", "erf", "atan", "linear", "u^3")),
        *((even, (1, 0)) for even in ("cos", "u^2", "exp(-u^2)")),
        *((neither, None) for neither in ("softplus", "exp", "u*logistic(u)", "tanh(u + 1e-30)", phi)),
        ("logistic", (-1, 1)),
        ("tanh(u) + pi", (-1, 2 * sympy.pi)),
    ],
)
def test_reflections(activation, expected):
    assert reflection(sc.MLP([1, 1, 1], activation).hidden) == expected


def test_a_logistic_mirror_image_is_exact_and_needs_thresholds_above():
    network = sc.MLP([1, 1, 1])
    theta = np.array(sympy.symbols(network.parameters))
    image = NetworkPoint(network, theta, EXACT).reflected(Unit(1, 1))
    assert is_zero(output(network, image.theta) - output(network))
    with pytest.raises(sc.InputError, match="thresholds above"):
        NetworkPoint(sc.MLP([1, 1, 1], bias=False), np.ones(2), FLOAT64).reflected(Unit(1, 1))


def test_the_maps_in_balls():
    balls = Balls(64)
    with balls.working():
        point = NetworkPoint(sc.MLP([1, 1, 1]), balls.array([1, 2, 3, 4]), balls)
        wide = point.split(Unit(1, 1), balls.number("1/4")).reflected(Unit(1, 2))
        wide = wide.with_constant_unit(1, balls.number(0), balls.array([6]))
    assert [float(ball) for ball in wide.theta] == [-0.5, 0.5, -1.5, 6, 3, 4, -3, -4, 0, 0]
