"""Large problems, whose Hessians are enclosed in float64 intervals: the same verdicts, and few passes in
Arb."""

import json
import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import sympy
from flint import arb

import symcurv as sc
from symcurv import limits
from symcurv.arithmetic import Balls
from symcurv.certificates.verify import floats_first, gap, interval_matrices
from symcurv.certificates.verify.balls import plainly_definite
from symcurv.certificates.verify.krawczyk import Zeros, krawczyk
from symcurv.certificates.verify.neighbourhood import SCALE_ORDER, VerdictNeighbourhood
from symcurv.intervals import Interval
from symcurv.models.evaluators import SummedLoss

HERE = Path(__file__).parent
BALLS = Balls(256)


@pytest.fixture
def in_arb(monkeypatch):
    """Counts the passes that Arb makes over many rows."""
    passes = Counter()
    monkeypatch.setattr(gap, "SHARP_ENTRIES", 0)
    for name in ("loss", "loss_and_gradient", "derivatives", "series"):
        original = getattr(SummedLoss, name)

        def counted(self, *arguments, name=name, method=original):
            if isinstance(self.arithmetic, Balls) and len(next(iter(self.blocks())).y) > 50:
                passes[name] += 1
            return method(self, *arguments)

        monkeypatch.setattr(SummedLoss, name, counted)
    return passes


@pytest.fixture
def always(monkeypatch):
    monkeypatch.setattr(floats_first, "LEAST_WORK", 0)


def curve(formula="a*exp(-k*x) + c", truth=(3, 1, 0.7), noise=0.1, rows=2500, **options):
    rng, model = np.random.default_rng(0), sc.Model(formula)
    x = rng.uniform(0, 5, rows)
    problem = sc.Problem(model, x, model(x, truth) + noise * rng.normal(size=rows), **options)
    return problem, sc.fit(problem, None if "bounds" in options else truth).theta


def network(sizes=(3, 4, 1), decay=0.01, **options):
    rng, net = np.random.default_rng(1), sc.MLP(sizes, "tanh")
    teacher, x = rng.normal(size=len(net.parameters)), rng.normal(size=(120, sizes[0]))
    y = net(x, teacher) + 0.1 * rng.normal(size=net(x, teacher).shape)
    problem = sc.Problem(net, x, y.argmax(axis=1) if options else y, weight_decay=decay, **options)
    return problem, sc.fit(problem, teacher).theta


def with_idle_node():
    """Weight decay takes a node's weights to nearly 0, where only their natural scale gives them room."""
    small, theta = network()
    problem = small.with_model(wide := sc.MLP([3, 5, 1], "tanh"))
    return problem, dict.fromkeys(wide.parameters, 1e-19) | dict(zip(small.parameters, theta, strict=True))


def groups(count=30):
    rng, g, x = np.random.default_rng(0), np.arange(count).repeat(8), np.tile(np.arange(8) / 2, count)
    y = rng.uniform(1, 5, count)[g] * np.exp(-x) + 1 + 0.05 * rng.normal(size=len(x))
    problem = sc.Problem.from_formula("y ~ a[g]*exp(-k*x) + c", {"x": x, "y": y, "g": g})
    return problem, sc.fit(problem).theta


def counts():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 30, 2500)
    problem = sc.Problem(sc.Model("a*x^b + c"), x, rng.poisson(2 * x**0.5 + 1), loss="poisson")
    return problem, sc.fit(problem, [2, 0.5, 1]).theta


def far_from_the_origin():
    x = 1e8 + np.arange(5000.0) / 5000
    problem = sc.Problem(sc.Model("a + b*x"), x, np.cos(np.arange(5000)) + x / 3)
    return problem, sc.fit(problem).theta


def moved(case, by):
    return case[0], case[1] * (1 + by)


CASES = {
    "network": (network, "strict_minimum"),
    "rough theta": (lambda: moved(network(), 1e-6), "strict_minimum"),
    "far theta": (lambda: moved(network(), 0.02), "not_stationary"),
    "idle node": (with_idle_node, "saddle"),
    "classifier": (lambda: network((2, 3, 3), 0.3, loss="cross_entropy"), "strict_minimum"),
    "groups": (groups, "strict_minimum"),
    "units far apart": (lambda: curve("1e9*a*exp(-k*x/1e12) + c", (3e-9, 1, 7e11)), "strict_minimum"),
    "robust": (lambda: curve(loss="cauchy"), "strict_minimum"),
    "counts": (counts, "strict_minimum"),
    "inside bounds": (lambda: curve(bounds={"k": (0, 9)}), "strict_minimum"),
    "on a bound": (lambda: curve(bounds={"k": (0, "1/3")}), "strict_minimum"),
    "no noise": (lambda: curve(noise=0), "strict_minimum"),
}


@pytest.mark.parametrize("name", CASES)
def test_arb_agrees_though_it_took_no_hessian(name, in_arb, monkeypatch):
    build, verdict = CASES[name]
    problem, theta = build()
    quick = sc.certify(problem, theta)
    assert quick.verdict == verdict
    assert set(in_arb) <= {"loss_and_gradient"} and in_arb.total() <= 6
    assert sc.check(quick.to_json()) and set(in_arb) <= {"loss_and_gradient"}
    monkeypatch.setattr(floats_first, "LEAST_WORK", math.inf)
    slow = sc.certify(problem, theta)
    assert slow.verdict == verdict and sc.check(quick.to_json())
    assert quick.reason == slow.reason or name == "no noise"
    apart = sum((a - b) ** 2 for a, b in zip(quick.exact_point, slow.exact_point, strict=True))
    assert apart <= (quick.radius + slow.radius) ** 2 < 1e-60


@pytest.mark.parametrize(
    "name", ["rough theta", "far theta", "robust", "inside bounds", "groups", "no noise"]
)
def test_few_digits_need_no_pass_in_arb(name, in_arb):
    problem, theta = CASES[name][0]()
    certificate = sc.certify(problem, theta, digits=6)
    assert certificate.verdict == CASES[name][1] and sc.check(certificate.to_json())
    assert not in_arb and certificate.radius < 1e-6 * min(1, *abs(theta))
    exact = sc.certify(problem, theta)
    assert math.dist(exact.point, certificate.point) <= certificate.radius + 1e-15


def test_the_command_needs_no_pass_in_arb_on_a_large_file(command, tmp_path, in_arb):
    problem, _ = curve(truth=(3, 0, 0.7), rows=12_000)
    table, stored = tmp_path / "rows.csv", tmp_path / "proof.json"
    np.savetxt(
        table, np.column_stack([problem.x.floats, problem.y.floats]), "%.5f", ",", header="x,y", comments=""
    )
    status, out, _ = command("fit", str(table), "y ~ a*exp(-k*x) + c", "--json", "--certificate", str(stored))
    assert (status, json.loads(out)["verdict"]) == (0, "strict_minimum") and sc.check(
        stored.read_text("utf-8")
    )
    assert not in_arb and float(json.loads(stored.read_text("utf-8"))["radius"]) < 1e-10


def test_an_exact_fit_is_still_proved_global():
    x = np.arange(5000)
    problem = sc.Problem(sc.Model("a + b*x + c*x^2"), x, 1 + 2 * x + 3 * x**2)
    certificate = sc.certify(problem, [1 - 3e-11, 2 + 6e-14, 3])
    assert certificate.is_global and certificate.exact_point == (1, 2, 3)


def test_what_float64_cannot_decide_goes_to_arb(in_arb, certified):
    problem, theta = far_from_the_origin()
    in_arb.clear()
    assert certified(problem, theta).verdict != "undecided"
    assert in_arb["derivatives"]


def test_a_process_that_breaks_ieee_gets_arb(in_arb, monkeypatch):
    monkeypatch.setattr(floats_first, "follows_ieee", lambda: False)
    assert sc.certify(*network()).verdict == "strict_minimum" and in_arb["derivatives"]


def test_more_parameters_than_balls_can_take():
    certificate = sc.certify(*groups(1000), digits=6, timeout=None)
    assert certificate.verdict == "strict_minimum"


def test_past_the_limit_of_balls_what_floats_refuse_is_undecided(monkeypatch, in_arb):
    monkeypatch.setattr(limits, "SPECTRUM_SIZE", 1)
    problem, theta = far_from_the_origin()
    in_arb.clear()  # the fit's diagnosis uses balls too
    certificate = sc.certify(problem, theta)
    assert certificate.verdict == "undecided" and "needs a Hessian in balls" in certificate.reason
    assert not in_arb["derivatives"]


@pytest.mark.parametrize(
    ("key", "forge"),
    [
        ("verdict", lambda _: "saddle"),
        ("radius", lambda _: "1e-60"),
        ("point", lambda point: [f"{point[0]} + 1e-25", *point[1:]]),
        ("problem", lambda problem: problem | {"y": [f"{problem['y'][0]} + 1e-20", *problem["y"][1:]]}),
    ],
)
def test_a_forgery_below_the_resolution_of_floats_is_rejected(key, forge):
    stored = json.loads(sc.certify(*network()).to_json())
    assert not sc.check(json.dumps(stored | {key: forge(stored[key])}))


@pytest.mark.parametrize("path", sorted(HERE.glob("*/*.json")), ids=lambda path: path.stem)
def test_stored_certificates_get_the_same_answer(path, always):
    assert sc.check(path.read_text("utf-8")) == (path.parent.name != "false")


@pytest.mark.parametrize("name", ["idle node", "classifier", "units far apart", "no noise"])
def test_the_bounds_on_the_neighbourhood_hold(name):
    problem, theta = CASES[name][0]()
    near = VerdictNeighbourhood(problem, tuple(problem.point(theta).exact))
    with BALLS.working():
        least = arb("1e-6") * np.array(near._scales.below(np.arange(near.size), SCALE_ORDER))
        assert (least > 0).all() and (least <= near.half_widths).all()
        assert (near.half_widths <= near.outer_widths).all() and (near.outer_widths < 1e300).all()


def test_definiteness_is_never_claimed_of_a_matrix_that_lacks_it():
    rng, found = np.random.default_rng(0), Counter()
    for _ in range(300):
        size, lowest, side = (
            rng.integers(2, 7),
            rng.choice([-1, 1]) * 10.0 ** -rng.integers(5, 19),
            rng.choice([-1, 1]),
        )
        basis, units = np.linalg.qr(rng.normal(size=(size, size)))[0], 10.0 ** rng.integers(-60, 60, size)
        matrix = np.triu((basis * [lowest, *np.ones(size - 1)]) @ basis.T * units * units[:, None])
        matrix = side * (matrix + np.triu(matrix, 1).T)
        blur = rng.choice([0, 1e-9]) * np.outer(units, units)
        enclosure = Interval(matrix - blur, matrix + blur)
        found[answer := interval_matrices.definite(enclosure)] += 1
        towards = np.sign(np.outer(basis[:, 0], basis[:, 0])) * side > 0
        worst = sympy.Matrix(np.vectorize(sympy.Rational)(np.where(towards, enclosure.lo, enclosure.hi)))
        assert not answer or all((answer * worst)[:k, :k].det() > 0 for k in range(1, size + 1))
        assert answer or lowest < max(1e-12, 1e-7 * blur.any())
    assert min(found.values()) > 20


@pytest.mark.parametrize(
    ("lowest", "blur", "side"), [("1e-20", 0, 1), ("-1e-20", 0, 0), ("1e-20", "1e-19", 0)]
)
def test_a_congruence_in_arb_extends_the_reach_of_floats(lowest, blur, side):
    with BALLS.working():
        basis = BALLS.array(np.random.default_rng(0).normal(size=(40, 40)))
        matrix = BALLS.gram(basis, np.array([arb(lowest, blur), *[arb(1)] * 39]))
        assert (plainly_definite(matrix), plainly_definite(-matrix)) == (side, -side)


@pytest.mark.parametrize("width", ["1e-3", "1e-900"])
@pytest.mark.parametrize(
    ("offset", "blur", "is_one"),
    [(0.9, 0, True), (1.001, 0, False), (0, 0.4, True), (0, 1, False), (0.7, 0.4, False)],
)
def test_krawczyk_in_floats_finds_a_zero_only_inside_its_box(width, offset, blur, is_one):
    """The Jacobian's diagonal is uncertain by `blur`, and the zero is `offset` widths away."""
    matrix = np.array([[1e-8, 1e-9], [0, 1e8]])
    with BALLS.working():
        zero, widths = np.array([offset * arb(width), arb(0)]), np.full(2, arb(width))
        jacobian = Interval(
            matrix - blur * np.diag(matrix.diagonal()), matrix + blur * np.diag(matrix.diagonal())
        )
        image = krawczyk(BALLS.full((2,), 0), widths, -matrix.astype(object) @ zero, jacobian, BALLS)
        assert (image.zeros is Zeros.ONE) == is_one
        assert not is_one or all(map(arb.contains, image.box, zero))
