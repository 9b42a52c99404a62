"""`Model.from_function`."""

import math
from functools import partial

import numpy as np
import pytest
from scipy import special

import symcurv as sc

X = np.linspace(0.1, 0.9, 9)
UNARY = (
    "exp exp2 expm1 log log2 log10 log1p sqrt square reciprocal negative positive sin cos tan arctan arcsin "
)
UNARY += "arccos sinh cosh tanh arcsinh arctanh deg2rad radians rad2deg degrees"
SPECIAL = (
    special.erf,
    special.erfc,
    special.expit,
    special.logit,
    special.log_expit,
    special.ndtr,
    special.exp10,
)


def in_steps(x, a, b):
    y = np.zeros_like(x)
    for power, coefficient in enumerate([a, b]):
        y += coefficient * x**power
    return y


@pytest.mark.parametrize(
    "function",
    [
        *(
            partial(lambda x, a, b, *, f: a * f(b * x), f=f)
            for f in [*map(vars(np).get, UNARY.split()), *SPECIAL]
        ),
        lambda x, a, b: np.hypot(a, x) + np.logaddexp(a * x, b) + np.power(x, b) + np.float_power(a, x),
        lambda x, a, b: a * np.sin(2 * np.pi * x / b) / np.sqrt(2 * np.pi) + np.e**x - 2**-x + x ** (1 / 3),
        lambda x, a, b: np.float32(0.1) * a + np.array(2.0) * b * (x - 1) ** 2.0 + np.int64(3) / x,
        lambda x, a, b: np.polyval([a, 2, b], x) * np.ones_like(x) + np.full_like(x, b),
        lambda x, a, b=1: a + b,
        lambda x, a, b: a * np.exp(200 * x) * special.erfc(20 * b * x),
        lambda x, a, b: a * special.ndtr(-20 * b * x),
        in_steps,
    ],
)
def test_a_traced_model_equals_the_function(function):
    assert np.allclose(
        sc.Model.from_function(function)(X, [1.3, 0.7]),
        function(X, *np.array([1.3, 0.7])),
        rtol=1e-13,
        atol=0,
    )


def test_names_are_the_arguments_in_order():
    model = sc.Model.from_function(lambda t, tau, A, pi: A * np.exp(-t / tau) + pi)
    assert (model.inputs, model.parameters) == (("t",), ("tau", "A", "pi"))
    fit = sc.fit(sc.Problem(model, X, 3 * np.exp(-X / 0.5) + 1 + 0.01 * np.cos(40 * X)))
    assert np.allclose(fit.theta, [0.5, 3, 1], rtol=0.05)
    assert sc.check(sc.certify(fit.problem, fit.theta).to_json())


def test_several_inputs_and_starred_parameters():
    model = sc.Model.from_function(lambda X, *p: p[0] * X[0] + p[1] * X[1] ** 2, ["u", "v"], ["b", "a"])
    assert model({"u": [1], "v": [3]}, {"a": 10, "b": 2}) == [92]


def test_a_cancelled_pole_stays():
    assert np.isnan(sc.Model.from_function(lambda x, a: x * a / a)([1], [0]))


def catching(x, a):
    try:
        return a * x if a > 0 else x
    except ValueError:
        return a + x


def aliasing(x, a, b):
    peak = a * np.exp(-((x - 500) ** 2))
    same = peak
    peak *= b
    return same + peak


def writing_out(x, a, b):
    peak = a * np.exp(-((x - 500) ** 2))
    np.multiply(peak, 2 * b, out=peak)
    return peak


def rebinding_a_scalar(x, a, b):
    height = 2 * a
    before = height
    height *= np.exp(-((x - 500) ** 2))
    return before * height * b / (2 * a)


@pytest.mark.parametrize("function", [aliasing, writing_out, rebinding_a_scalar])
def test_an_array_changes_in_place_and_a_scalar_does_not(function):
    # The peak is 0 at the random numbers on which a formula is compared with its function.
    assert sc.Model.from_function(function)([500], [3, 5]) == function(np.array([500.0]), 3.0, 5.0) == [30]


@pytest.mark.parametrize("parameters", [["b", "a"], ["a", "c"]])
def test_an_arguments_name_is_not_given_to_another(parameters):
    with pytest.raises(sc.InputError, match="would be passed as"):
        sc.Model.from_function(lambda x, a, b=1, c=2: a + b * x + c * x**2, parameters=parameters)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x, a: a * x if a > 0 else x, "branches"),
        (lambda x, a: x / a if a else x, "branches"),
        (lambda x, a: x if a == 0 else a, "branches"),
        (lambda x, a: max(x, a), "branches"),
        (lambda x, a: np.where(x, a, 0), "branches"),
        (lambda x, a: a * (x > 1), "branches"),
        (catching, "branches"),
        (lambda x, a: np.sign(x - a), "uses sign"),
        (lambda x, a: a * special.dawsn(x), "uses dawsn"),
        (lambda x, a: x * math.exp(a), "np.exp"),
        (lambda x, a: a * (x - x.mean()), r"uses \.mean"),
        (lambda x, a: a * np.cumsum(x), "uses cumsum"),
        (lambda x, a: a * np.add.reduce(x), "across rows"),
        (lambda x, a: a * (x - x[0]), "rows of an array"),
        (lambda x, a: a * np.asarray(x), "np.asarray"),
        (lambda x, a: a * X, "type ndarray"),
        (lambda x, a: 1j * a * x, "type complex"),
        (lambda x, a: None, "type NoneType"),
        (lambda x, a: a * x + np.nan, "nan"),
        (lambda x, a: a * x if isinstance(x, np.ndarray) else a, "other values"),
        (lambda x, a: a * x + np.random.default_rng().normal(), "other values"),
        (lambda x, *p: p[0] * x, "parameters="),
        (lambda x: x, "one or more parameters"),
        ("a*x", "expected a function"),
    ],
)
def test_what_cannot_be_traced_is_refused(function, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.Model.from_function(function)
