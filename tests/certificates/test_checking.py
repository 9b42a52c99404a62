"""Stored certificates: old ones open, altered ones are rejected, damaged ones get a clear error."""

import json
from pathlib import Path
from random import Random

import pytest

import symcurv as sc

STORED = {
    path.stem: path.read_text() for path in sorted((Path(__file__).parent / "version_1").glob("*.json"))
}
each_stored = pytest.mark.parametrize("name", STORED)


def altered(name, *path, to):
    content = parent = json.loads(STORED[name])
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = to(parent[path[-1]]) if callable(to) else to
    return json.dumps(content)


def test_every_kind_of_evidence_has_a_stored_certificate():
    kinds = {json.loads(text)["evidence"]["kind"] for text in STORED.values()}
    assert kinds == {"slice", "curves", "quartic", "family", "slope"}


@each_stored
def test_version_1_still_opens_and_proves_only_its_own_verdict(name):
    accepted = [verdict for verdict in sc.Verdict if sc.check(altered(name, "verdict", to=verdict))]
    assert accepted == [json.loads(STORED[name])["verdict"]]


@each_stored
@pytest.mark.parametrize(
    ("path", "to"),
    [
        (("point", 0), lambda text: f"{text} + 1e-20"),
        (("point", -1), lambda text: f"{text} + 1"),
        (("theta", 0), lambda text: f"{text} + 1"),
        (("distance",), lambda text: f"{text} + 1e-3"),
        (("distance",), lambda text: f"{text}/2 - 1e-99"),
        (("radius",), "10"),
        (("radius",), "-1e-40"),
        (("evidence",), None),
    ],
)
def test_an_altered_field_is_rejected(name, path, to):
    assert not sc.check(altered(name, *path, to=to))


@pytest.mark.parametrize(
    ("name", "path", "to"),
    [
        ("isolated", ("problem", "y", 1), "1.0000000001"),
        ("isolated", ("problem", "x", 0, 0), "-3.0000000001"),
        ("isolated", ("problem", "weight_decay"), "1e-20"),
        ("isolated", ("problem", "sigma"), ["1", "1", "1", "2"]),
        ("isolated", ("radius",), "0"),
        ("isolated", ("radius",), "1e-70"),
        ("isolated", ("evidence", "fixed"), [0]),
        ("saddle", ("evidence", "down"), ["1", "0"]),
        ("saddle", ("evidence", "up"), ["0", "0"]),
        ("redundant", ("problem", "weight_decay"), "1e-90"),
        ("redundant", ("problem", "model", "formula"), "a*b*x + 1e-90*b*x^2"),
        ("redundant", ("evidence", "dependence"), None),
        ("redundant", ("evidence", "dependence"), []),
        ("redundant", ("evidence", "dependence", 0, "coefficient"), lambda text: f"{text} + 1e-90"),
        ("interpolating", ("problem", "weight_decay"), "1e-90"),
        ("overlapping", ("evidence", "ties", 0, "sign"), -1),
        ("overlapping", ("evidence", "dependence"), lambda terms: terms[:1]),
        ("overlapping", ("evidence", "dependence"), None),
        ("curves", ("problem", "formula"), "(b - a^2)^2 + a^4"),
        ("curves", ("problem", "formula"), lambda text: f"{text} + 1e-3000*a"),
        ("curves", ("problem", "formula"), lambda text: f"{text} + 1e-3000*a^2"),
        ("curves", ("evidence", "down", "terms"), lambda terms: terms[:1]),
        ("curves", ("evidence", "down", "order"), 6),
        ("quartic", ("problem", "formula"), lambda text: f"{text} + 1e-3000*a^3"),
        ("quartic", ("problem", "formula"), lambda text: f"{text} - 1e-3000*a^2"),
        ("quartic", ("problem", "formula"), "a^4 - 3*a^2*b^2 + b^4 + c^2"),
        ("quartic", ("problem", "formula"), "a^4 + b^4 - c^2"),
        ("quartic", ("problem", "formula"), "a^4 + b^4 + c^2 + 3*a^2*c"),
        ("quartic", ("evidence", "kernel"), lambda rows: [rows[0], rows[0]]),
        ("family", ("problem", "formula"), lambda text: f"{text} - 1e-3000*(a - 1)^10"),
        ("family", ("evidence", "values"), ["2"]),
        ("family", ("evidence", "expressions"), ["1", "1"]),
        ("slope", ("problem", "formula"), "(a - 1.00001)^2 + (b - 1)^2"),
        ("slope", ("evidence", "direction"), ["0", "0"]),
    ],
)
def test_altered_data_or_evidence_is_rejected(name, path, to):
    assert not sc.check(altered(name, *path, to=to))


def test_the_rows_of_a_system_do_not_count_as_replicates():
    content = json.loads(STORED["interpolating"])
    problem = sc.Problem.from_residuals([*content["problem"]["model"]["formulas"], "1e-90*a*b"], ["a", "b"])
    assert not sc.check(json.dumps(content | {"problem": problem.describe()}))


def test_a_verdict_cannot_move_off_a_stationary_theta():
    problem = sc.Objective("((a - 1)^2 - 1e-40)^2")  # a maximum at 1, between two minima
    content = json.loads(sc.certify(problem, ["1 + 1e-20"]).to_json())
    assert content["verdict"] == "strict_minimum"
    assert not sc.check(json.dumps(content | {"theta": ["1"], "distance": "1.0000000000001e-20"}))


BOMBS = [
    "9^9^9^9",
    "1e999999999",
    "(" * 10_000 + "1" + ")" * 10_000,
    "__import__('os').getcwd()",
    "1/0",
    "nan",
]


@pytest.mark.parametrize("bomb", BOMBS, ids=lambda bomb: bomb[:12])
@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("isolated", ("point", 0)),
        ("isolated", ("radius",)),
        ("isolated", ("problem", "y", 0)),
        ("curves", ("problem", "formula")),
        ("family", ("evidence", "expressions", 0)),
        ("redundant", ("evidence", "dependence", 0, "coefficient")),
    ],
)
def test_text_is_never_run_and_never_hangs(name, path, bomb):
    with pytest.raises(sc.InputError):
        sc.check(altered(name, *path, to=bomb))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not valid JSON"),
        (b"\xff\xfe\xfd", "not valid JSON"),
        (STORED["isolated"][:200], "not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        ("[1e999999999]", "not a certificate"),
        ("9" * 100_000, "not valid JSON"),
        (None, "JSON text"),
        (STORED["isolated"].replace("{", '{"verdict": "saddle",', 1), "twice"),
        (altered("isolated", "version", to=2), "version"),
        (altered("isolated", "verdict", to="valley"), "verdict must be"),
        (altered("isolated", "point", to=["1"]), "2 entries"),
        (altered("isolated", "point", to=[1.0, 0.3]), "strings"),
        (altered("isolated", "evidence", "bits", to=10**9), "bits"),
        (altered("isolated", "problem", "model", "sizes", to=[1, 10**9, 1]), "limit|at most|from 1"),
        (altered("isolated", "problem", "model", "sizes", to=[1, 2000, 1]), "2,000"),
        (altered("curves", "evidence", "down", "order", to=10**6), "order"),
        (altered("overlapping", "evidence", "ties", 0, "leader", to=-1), "index"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_damage_is_named(text, cause):
    with pytest.raises(sc.InputError, match=cause):
        sc.check(text)


def places(value, path=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    return [path] * bool(path) + [place for key, child in children for place in places(child, (*path, key))]


@each_stored
def test_fuzzed_fields_give_an_answer_or_an_input_error(name):
    random, paths = Random(name), places(json.loads(STORED[name]))
    junk = [None, True, 0, 1, -1, 2, 64, 1.5, 10**30, float("inf"), [], [[]], [0, 0], {}, {"kind": "slice"}]
    junk += [
        "",
        "a",
        "0",
        "-1",
        "1e3999",
        "1e-3999",
        "log(-1)",
        "exp(exp(99))",
        "tan(pi/2)",
        "\ud800",
        *BOMBS,
    ]
    outcomes = set()
    for _ in range(120):
        try:
            outcomes.add(sc.check(altered(name, *random.choice(paths), to=random.choice(junk))))
        except sc.InputError:
            outcomes.add("refused")
    assert "refused" in outcomes and outcomes <= {"refused", True, False}
