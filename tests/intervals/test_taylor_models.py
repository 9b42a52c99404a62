"""A Taylor model's one promise, tested against balls at points of the cube."""

from itertools import product
from random import Random

import numpy as np
import pytest
from flint import arb

from symcurv.arithmetic import Balls
from symcurv.arithmetic.taylor_models import TaylorModel, TaylorModels
from symcurv.expressions.table import FUNCTIONS
from symcurv.expressions.table import OPERATIONS as TABLE

BALLS = Balls(256)
POINTS = [*product([-1, -0.5, 0, 1], repeat=2)]
OPERATIONS = {
    **{
        name: lambda f, u, v, name=name: f[name](u)
        for name in [*FUNCTIONS, "gamma", "lambertw", "tanh_slope"]
    },
    **{name: lambda f, u, v, name=name: f[name](u, v) for name in ["power", "maximum"]},
    "sum": lambda f, u, v: 1 - u + v * arb(1) / 3,
    "product": lambda f, u, v: u * v,
    "quotient": lambda f, u, v: u / v,
}


def variable(value, *slopes):
    return TaylorModel.polynomial(BALLS.array([[value]]), BALLS.array(slopes)[:, None])


def miss(model, value, z):
    """How far the value is from the quadratic, in exact arithmetic."""
    z, terms = np.array([*map(arb, z)]), [np.vectorize(arb)(term) for term in model.terms]
    parts = [terms[0].item(), *(term[:, 0] @ z for term in terms[1:2]), *(term @ z @ z for term in terms[2:])]
    return abs(value - sum(parts))


@pytest.mark.parametrize("name", OPERATIONS)
def test_the_model_encloses_the_function(name):
    random, finite = Random(name), 0
    with BALLS.working():
        for _ in range(25):
            width = 10 ** random.choice([-0.5, -1, -3, -9])
            rows = [[random.uniform(-1, 3), *(width * random.uniform(-1, 1) for _ in "zz")] for _ in "uv"]
            inner = random.choice([*OPERATIONS.values()])

            def function(f, u, v, inner=inner):
                return OPERATIONS[name](f, inner(f, v, u), v)

            with np.errstate(all="ignore"):
                model = function(TaylorModels.functions, *(variable(*row) for row in rows))
            if np.isfinite(bound := sum(model.errors) + model.tail):
                finite += 1
                for z in POINTS:
                    value = function(Balls.functions, *(BALLS.array(row) @ [1, *z] for row in rows))
                    assert miss(model, value, z) <= bound * (1 + 1e-9)
    assert finite >= 5


# The constant operands, with None for each that can move. Any other function has one, which moves.
OPERANDS = {
    "besselj": [(0, None), (0.5, None)],
    "polygamma": [(0, None), (1, None)],
    "voigt": [(None, None, None)],
    "voigt_derivative": [(j, k, None, None, None) for j, k in [(1, 0), (0, 1), (2, 0)]],
    "row_power": [(None, -1, 3)],
    "parity": [],  # of the data alone
    **{name: [(None, None)] for name in ["power", "zero_power", "maximum", "step"]},
}


@pytest.mark.parametrize("name", TABLE)
def test_each_function_of_the_table_has_its_own_derivatives(name):
    """Slopes bring in the helpers, and the cube is so small that a wrong term of any degree shows."""
    random = Random(name)
    for constants in OPERANDS.get(name, [(None,)]):
        rows = [[random.uniform(0.3, 1.3), *(random.uniform(-1e-4, 1e-4) for _ in "zz")] for _ in constants]
        pairs = [*zip(constants, rows, strict=True)]
        with BALLS.working():
            model = TaylorModels.functions[name](
                *(variable(*row) if c is None else arb(c) for c, row in pairs)
            )
            assert (bound := sum(model.errors) + model.tail) < 1e-9
            for z in POINTS:
                point = (BALLS.array(row) @ [1, *z] if c is None else arb(c) for c, row in pairs)
                assert miss(model, Balls.functions[name](*point), z) <= bound * (1 + 1e-9)


def test_large_terms_cancel_and_leave_a_tail_of_third_order():
    with BALLS.working():
        tanh = TaylorModels.functions["tanh"]
        model = 1000 * tanh(variable(1, 1e-4, 0)) - 1000 * tanh(variable(1.001, 1e-4, 0))
    assert model.spread < 1e-4 and model.tail < 1e-9


def test_the_value_keeps_the_digits_that_float64_would_lose():
    with BALLS.working():
        residual = variable("1 + 1e-30", 1e-3, 0) - 1
    assert residual.terms[0].item() == 1e-30 and residual.errors[0] < 1e-45


@pytest.mark.parametrize(
    "function",
    [
        lambda f, u: 0 * f["log"](u - 2),
        lambda f, u: f["sqrt"](u - arb(0.95)),
        lambda f, u: f["tanh"](1 / (u - arb(1.05))),
        lambda f, u: f["maximum"](u, arb(1.05)),
        lambda f, u: f["defined"](f["divisor"](u - arb(0.95))),
        lambda f, u: f["exp"](1000 * u) * f["exp"](-1000 * u),  # it overflows
    ],
)
def test_an_edge_or_a_kink_in_the_cube_leaves_no_bound(function):
    with BALLS.working():
        assert not np.isfinite(function(TaylorModels.functions, variable(1, 0.1, 0)).tail)
