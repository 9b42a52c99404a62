"""`check` on stored bounds: it rejects what is not proved, and does not depend on how BLAS rounds."""

import base64
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import symcurv as sc
from symcurv.certificates.bounds_format import step_type

STORED = sorted((Path(__file__).parent / "version_1").glob("*.json"))


@pytest.fixture(scope="module")
def content():
    x = np.linspace(0, 3, 13)
    problem = sc.Problem(sc.Model("a*sin(w*x)"), x, (2 * np.sin(7 * x) + 0.1 * np.cos(x * x)).round(2))
    return json.loads(sc.global_minimum(problem, {"a": (-5, 5), "w": (-12, 12)}).to_json())


def accepts(content, **changes):
    return sc.check(json.dumps(content | changes))


def with_step(content, place, **fields):
    entries = [*content["subdivision"]]
    step = np.frombuffer(base64.b64decode(entries[place]), step_type(2)).copy()
    for name, value in fields.items():
        step[name] = value
    entries[place] = base64.b64encode(step.tobytes()).decode()
    return entries


def test_no_box_can_be_removed_or_added(content):
    entries = content["subdivision"]
    assert accepts(content)
    for place in [*range(0, len(entries), len(entries) // 12), len(entries) - 1]:
        assert not accepts(content, subdivision=entries[:place] + entries[place + 1 :])
    assert not accepts(content, subdivision=entries + entries[-1:])
    assert not accepts(content, subdivision=[])


def test_no_part_of_the_tree_can_be_cut_off(content):
    assert not accepts(content, subdivision=with_step(content, 0, children=0)[:1])
    assert not accepts(content, subdivision=with_step(content, 0, trims=[[0, 0], [0, 100]]))
    assert not accepts(content, subdivision=with_step(content, 0, children=0, level=-1)[:1])


def test_a_raised_bound_is_rejected(content):
    upper = float(content["upper"])
    for lower in (upper * (1 - 1e-7), upper * (1 + 1e-9), 2 * upper, np.inf):
        assert not accepts(content, lower=repr(lower))
    steps = np.frombuffer(b"".join(map(base64.b64decode, content["subdivision"])), step_type(2)).copy()
    steps["level"] = 1.01 * upper
    raised = [base64.b64encode(step.tobytes()).decode() for step in steps]
    assert not accepts(content, lower=repr(1.001 * upper), subdivision=raised)


def test_each_other_claim_is_checked(content):
    problem = content["problem"]
    for change in (
        {"upper": content["lower"]},
        {"gap": "1e-9"},
        {"gap": "inf", "lower": "-1e300"},
        {"gap": "1.0", "lower": "0.0"},
        {"gap": "-1.0", "status": "unknown"},
        {"theta": ["1", "7"]},
        {"theta": None},
        {"box": [["-5", "5"], ["-12", "40"]]},
        {"box": [["-5", "5"], [None, "12"]]},
        {"box": [["-5", "5"], ["-1", "1"]]},
        {"root": [["-5.0", "5.0"], ["0.0", "12.0"]]},
        {"symmetries": {"maps": [[1, -2]], "order": [1, 0]}},
        {"problem": problem | {"y": ["0.11", *problem["y"][1:]]}},
        {"problem": problem | {"x": [*problem["x"][:-1], ["3.001"]]}},
        {"problem": problem | {"weight_decay": "1e-6"}},
    ):
        assert not accepts(content, **change), change


@pytest.mark.parametrize(
    "change",
    [
        {"version": 2},
        {"status": "refuted"},
        {"lower": 0.0},
        {"lower": "nan"},
        {"subdivision": ["AAAA"]},
        {"subdivision": [1]},
        {"subdivision": None},
        {"symmetries": {"maps": [[1, 1]], "order": [0, 1]}},
        {"root": []},
        {"extra": 1},
    ],
)
def test_malformed_text_is_an_error(content, change):
    with pytest.raises(sc.InputError):
        accepts(content, **change)


def test_solves_that_round_differently_change_nothing(monkeypatch):
    solve, rng = np.linalg.solve, np.random.default_rng(0)
    monkeypatch.setattr(np.linalg, "solve", lambda a, b: solve(a * (1 + 2e-16 * rng.normal(size=a.shape)), b))
    assert len(STORED) >= 4
    assert all(sc.check(path.read_text()) for path in STORED)


def test_stored_bounds_replay_on_the_kernels_of_an_old_processor():
    features = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    settings = {"OPENBLAS_CORETYPE": "Nehalem", "NPY_DISABLE_CPU_FEATURES": " ".join(features)}
    script = "import sys, symcurv; assert all(symcurv.check(open(path).read()) for path in sys.argv[1:])"
    subprocess.run([sys.executable, "-c", script, *STORED], env=os.environ | settings, check=True)
