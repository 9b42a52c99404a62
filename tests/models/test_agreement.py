"""The five arithmetics agree with each other and with derivatives that mpmath takes numerically."""

import pickle

import mpmath
import numpy as np
import pytest
import sympy
from flint import arb
from hypothesis import given
from hypothesis import strategies as st

import symcurv as sc
from symcurv.arithmetic import FLOAT64, INTERVALS, RANGES
from symcurv.intervals import Interval
from symcurv.models import from_description, problems
from symcurv.models.network_rows import NetworkExpansion

SMOOTH = [
    "exp(-({})^2)",
    "sin({})",
    "cos({})",
    "atan({})",
    "tanh({})",
    "erf({})",
    "logistic({})",
    "softplus({})",
]
SMOOTH += ["log(2 + ({})^2)", "sqrt(1 + ({})^2)", "1/(1 + exp({}))", "sinh(sin({}))", "cosh(cos({}))"]
SMOOTH += ["tan(sin({}))", "(2 + sin({}))^b", "({})^3", "(3 + cos({}))^(-1/3)"]

formulas = st.recursive(
    st.sampled_from(["a", "b", "c", "x", "a*x", "0.3", "pi/7"]),
    lambda inner: (
        st.builds(str.format, st.sampled_from(SMOOTH), inner)
        | st.builds("({}){}({})".format, inner, st.sampled_from("+-*"), inner)
    ),
    max_leaves=4,
).map(lambda text: sc.Model(text, parameters=["a", "b", "c"]))

networks = st.builds(
    lambda sizes, outputs, activation, output, bias: sc.MLP([*sizes, outputs], activation, output, bias),
    st.lists(st.integers(1, 2), min_size=1, max_size=4),
    st.integers(1, 3),
    st.sampled_from(["logistic", "tanh", "softplus", sympy.sin, "u*logistic(u)"]),
    st.sampled_from(["linear", "logistic", "exp"]),
    st.booleans(),
)
others = st.sampled_from(
    [
        sc.ProductUnits(2, 2),
        sc.MLP([2, 3, 2, 1], "tanh", bias=[True, False, True]),
        sc.MLP([1, 2, 1], "tanh", "logistic").substitute({"p1": "p2^2", "v0_1": 0.5, "v1_2": "s*v1_1"}),
        sc.MLP([1, 2, 3], "tanh").substitute({"p0_1": 0, "p1_2": "p1_1^2"}),
        sc.Model(["a*exp(-k*x)", "sin(a + x)*k", "0"]),
    ]
)


# What a row costs, written again from the manual.
COSTS = {
    "squares": lambda f, y: (f - y) ** 2 / 2,
    "soft_l1": lambda f, y: mpmath.sqrt(1 + (f - y) ** 2) - 1,
    "cauchy": lambda f, y: mpmath.log(1 + (f - y) ** 2) / 2,
    "poisson": lambda f, y: f - y - (y * mpmath.log(f / y) if y else 0),
    "cosh(f - y)": lambda f, y: mpmath.cosh(f - y),
    "cross_entropy": lambda f, y: mpmath.log(1 + mpmath.exp(f)) - y * f,
}
losses = st.sampled_from([*COSTS, "squares", "cross_entropy", "cross_entropy"])


def random_problem(model, seed, rows=3, loss="squares"):
    rng, shape, size = np.random.default_rng(seed), (rows, model.outputs), len(model.parameters)
    x, y = rng.uniform(0.1, 1, (rows, len(model.inputs))).round(2), rng.normal(size=shape).round(2)
    sigma = rng.uniform(0.5, 2, shape).round(2) if seed % 2 else None
    theta, v = rng.uniform(-1, 1, (2, size)).round(2)
    if loss == "poisson":
        y, sigma, loss = rng.poisson(2, shape), None, loss if (model(x, theta) > 0.01).all() else "squares"
    if loss == "cross_entropy":
        classes = max(2, model.outputs)
        shares = rng.dirichlet(np.ones(classes), rows)[:, : model.outputs]  # which add up to 1 only roughly
        y, sigma = shares if seed % 2 else rng.integers(classes, size=rows), None
    decay = [0, 0.25, rng.integers(3, size=size) / 4][seed % 3]
    return sc.Problem(model, x, y, sigma, weight_decay=decay, loss=loss), theta, v


def independent_loss(problem):
    """E from SymPy's own printer, sharing no evaluation code with the library."""
    model, name, shape = problem.model, problem.loss_function.name, (problem.rows, -1)
    symbols = sympy.symbols([*model.parameters, *model.inputs])
    f = sympy.lambdify(symbols, [sc.expressions.plain(each.expression) for each in model.formulas], "mpmath")
    y = problem.y.exact.reshape(shape)
    sigma = np.ones(y.shape, int) if problem.sigma is None else problem.sigma.exact.reshape(shape)

    def cost(theta, *row):
        x, y, sigma = ([mpmath.mpmathify(sympy.S(value)) for value in part] for part in row)
        values = f(*theta, *x)
        if name == "cross_entropy" and model.outputs > 1:
            total = sum(map(mpmath.exp, values))
            return -mpmath.fdot(y, [mpmath.log(mpmath.exp(value) / total) for value in values])
        formula = COSTS.get(name, COSTS["cosh(f - y)"])
        return sum(formula(value / s, datum / s) for value, datum, s in zip(values, y, sigma, strict=True))

    def loss(theta):
        penalty = mpmath.fdot(map(mpmath.mpmathify, problem.decays), [value**2 for value in theta]) / 2
        return penalty + sum(cost(theta, *row) for row in zip(problem.x.exact, y, sigma, strict=True))

    return loss


def entries(result):
    return list(np.array(result.tolist() if hasattr(result, "tolist") else result, object).flat)


@given(formulas | networks | others, st.integers(0, 1000), losses)
def test_derivatives_match_numerical_differentiation(model, seed, loss):
    problem, theta, v = random_problem(model, seed, loss=loss)
    precise, loss = problem.precise(40), independent_loss(problem)
    with mpmath.workdps(40):
        point, direction = (mpmath.matrix([str(value) for value in vector]) for vector in (theta, v))
        other = mpmath.matrix(list(range(1, len(v) + 1)))
        along = list(mpmath.diffs(lambda t: loss(point + t * direction), 0, 3))
        mixed = mpmath.diff(lambda s, t: loss(point + s * other + t * direction), (0, 0), (1, 1))
        pairs = [(precise.directional(theta, v, k), along[k]) for k in range(4)]
        pairs += [
            (precise.loss(theta), along[0]),
            (mpmath.fdot(precise.gradient(theta), direction), along[1]),
            (mpmath.fdot(precise.hessian(theta) * direction, other), mixed),
            (mpmath.fdot(precise.hvp(theta, v), other), mixed),
        ]
        assert all(abs(ours - theirs) < 1e-30 * (1 + abs(theirs)) for ours, theirs in pairs)


@given(formulas | networks | others, st.integers(0, 1000), losses)
def test_floats_round_and_balls_contain_the_precise_values(model, seed, loss):
    problem, theta, v = random_problem(model, seed, loss=loss)
    calls = [(name, (theta,)) for name in ["loss", "gradient", "hessian"]]
    if problem.is_sum_of_squares:
        calls += [
            (name, (theta,)) for name in ["residuals", "jacobian", "gauss_newton", "residual_curvature"]
        ]
    calls += [("hvp", (theta, v)), ("directional", (theta, v, 3))]
    for name, arguments in calls:
        floats, precise, balls = (
            entries(getattr(view, name)(*arguments))
            for view in (problem, problem.precise(120), problem.balls(5 + seed % 40))
        )
        assert floats == pytest.approx([float(value) for value in precise], rel=1e-10, abs=1e-10)
        for ball, value in zip(balls, precise, strict=True):
            assert ball.rad() < 1e-4
            assert ball.overlaps(arb(mpmath.mpf(0) if value == 0 else value, "1e-100"))


@given(formulas | networks | others, st.integers(0, 1000), losses)
def test_intervals_on_a_batch_of_boxes_contain_the_precise_values(model, seed, loss):
    problem, theta, v = random_problem(model, seed, rows=5, loss=loss)
    point, direction = INTERVALS.array(theta), INTERVALS.array(v)
    reach = np.array([0, 1e-9, 0.01, 1, 1e3, 1e200])[:, None] * abs(v)
    boxes = point + Interval(-reach, reach / 3)
    arithmetic = RANGES if seed % 5 < 2 else INTERVALS
    ev, balls = problem.evaluator(arithmetic), problem.balls(40)
    with arithmetic.working():
        found = [*ev.derivatives(boxes), ev.hvp(boxes, direction), ev.series([boxes, direction], 3)[3] * 6]
        found += [ev.loss(boxes), ev.gradient(boxes), ev.derivatives(point)[2][None]]
    truth = [balls.loss(theta), balls.gradient(theta), balls.hessian(theta), balls.hvp(theta, v)]
    for enclosures, value in zip(found, [*truth, balls.directional(theta, v, 3), *truth[:3]], strict=True):
        value = Interval.around(value)
        assert (enclosures[0].rad < 1e-8 * (1 + value.mag.max())).all()
        is_excused = enclosures.is_nan & (arithmetic is INTERVALS)
        assert (is_excused | ((enclosures.lo <= value.mid) & (value.mid <= enclosures.hi))).all()


@pytest.mark.parametrize(
    ("model", "loss"),
    [
        (sc.Model("a*x^b + logistic(c*x)/3 + softplus(a) + tanh(b*c)"), "squares"),
        (sc.MLP([1, 2, 1], "logistic", "tanh"), "squares"),
        (sc.MLP([1, 1, 1, 1], "exp", bias=False), "cross_entropy"),
        (sc.ProductUnits(2, 1), "squares"),
        (sc.MLP([1, 1, 2], "tanh", bias=False), "squares"),
        (sc.MLP([1, 1, 3], "tanh", bias=False), "cross_entropy"),
    ],
)
def test_exact_values_are_the_limit_of_precise_ones(model, loss):
    problem, theta, v = random_problem(model, 5, rows=2, loss=loss)
    theta = theta + 1e-9  # exponents with huge denominators, which SymPy alone would never finish
    for name, arguments in [("hessian", (theta,)), ("directional", (theta, v, 3))]:
        exact, precise = (
            entries(getattr(view, name)(*arguments)) for view in (problem.exact(), problem.precise())
        )
        assert not any(value.has(sympy.Float) for value in exact)
        assert all(abs(a.evalf(60) - sympy.Float(b, 60)) < 1e-45 for a, b in zip(exact, precise, strict=True))


def test_exact_derivatives_hold_symbols_and_undefined_functions():
    namesake = sc.MLP([1, 1, 1], activation=sc.theory.phi)  # whose derivatives must not leak into ours
    sc.Problem(namesake, [1], [1]).exact().hessian([1, 2, 3, 4])
    phi, (x, t) = sympy.Function("phi"), sympy.symbols("x t")
    net = sc.MLP([1, 1, 1], activation=phi)
    theta = sympy.symbols(net.parameters)
    loss = (theta[0] + theta[1] * phi(theta[2] + theta[3] * x) - t) ** 2 / 2
    problem = sc.Problem(net, [x], [t])
    assert (problem.exact().hessian(theta) - sympy.hessian(loss, theta)).expand().is_zero_matrix
    with pytest.raises(sc.InputError, match="exact"):
        problem.loss([1, 2, 3, 4])


@given(formulas | networks | others, st.integers(0, 1000))
def test_the_hessian_splits_and_is_exactly_symmetric(model, seed):
    problem, theta, _ = random_problem(model, seed, rows=20)
    hessian, jacobian = problem.hessian(theta), problem.jacobian(theta)
    shift = np.diag(np.array(problem.decays, float))
    assert (hessian == hessian.T).all()
    assert problem.gauss_newton(theta) == pytest.approx(jacobian.T @ jacobian)
    assert hessian == pytest.approx(jacobian.T @ jacobian + problem.residual_curvature(theta) + shift)


@given(formulas | networks | others, st.integers(0, 1000), losses)
def test_batches_blocks_copies_and_descriptions_change_nothing(model, seed, loss):
    problem, theta, v = random_problem(model, seed, rows=50, loss=loss)
    with pytest.MonkeyPatch.context() as patch, FLOAT64.working():
        patch.setattr(problems, "BLOCK_SIZE", 1)
        patch.setattr(problems, "FEWEST_BLOCK_ROWS", 16)
        patch.setattr("symcurv.models.evaluators.GROUP_SIZE", 1)
        evaluator = from_description(pickle.loads(pickle.dumps(problem)).describe()).evaluator(FLOAT64)
        batch = np.array([[v, v], [v, theta]])
        for name in ["loss", "gradient", "hessian", *["residuals", "jacobian"] * problem.is_sum_of_squares]:
            assert getattr(evaluator, name)(batch)[1, 1] == pytest.approx(getattr(problem, name)(theta))
        assert evaluator.hvp(theta, batch)[0, 0] == pytest.approx(problem.hvp(theta, v))
        assert 6 * evaluator.series([batch[:, 1:], batch], 3)[3, 1, 0] == pytest.approx(
            problem.directional(theta, v, 3)
        )


@pytest.mark.parametrize("sizes", [[3, 4, 3], [2, 3, 2, 3, 2], [2, 20, 2], [7, 3, 1], [4, 3, 3, 1], [3, 4]])
@pytest.mark.parametrize("loss", ["squares", "cross_entropy"])
def test_the_stages_and_the_jacobian_give_one_hessian(sizes, loss, monkeypatch):
    problem, theta, _ = random_problem(sc.MLP(sizes, "tanh"), 5, rows=6, loss=loss)
    expected = np.array([problem.hvp(theta, v) for v in np.eye(len(theta))])
    monkeypatch.setattr("symcurv.models.row_products.PAIRS_AT_ONCE", 5)
    monkeypatch.setattr("symcurv.models.stagewise.IN_CACHE", 5)
    for answer in (False, True):
        monkeypatch.setattr(NetworkExpansion, "_is_jacobian_cheaper", lambda *_, answer=answer: answer)
        assert problem.hessian(theta) == pytest.approx(expected, rel=1e-11, abs=1e-13)


def test_systems_and_objectives():
    x, y = symbols = sympy.symbols("x y")
    residuals = sympy.Matrix([x, 10 * x / (x + sympy.Rational(1, 10)) + 2 * y**2, x * y])
    loss = residuals.dot(residuals) / 2
    expected = sympy.hessian(loss, symbols).subs({x: 3, y: 1})
    for landscape in (sc.Problem.from_residuals(["x", "10*x/(x + 0.1) + 2*y^2", "x*y"]), sc.Objective(loss)):
        assert landscape.exact().hessian({"y": 1, x: 3}) == expected
        assert landscape.exact().directional([3, 1], [0, 1], 4) == loss.diff(y, 4)
        assert from_description(landscape.describe()).hessian([3, 1]) == pytest.approx(
            np.array(expected, float)
        )
        with FLOAT64.working():
            assert landscape.evaluator(FLOAT64).hessian(np.array([[1.0, 1], [3, 1]]))[1] == pytest.approx(
                np.array(expected, float)
            )
