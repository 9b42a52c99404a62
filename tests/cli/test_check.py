import pytest

import symcurv as sc


@pytest.fixture
def stored(tmp_path):
    path = tmp_path / "certificate.json"
    path.write_text(sc.certify(sc.Objective("exp(a) - 2*a"), [0.6931472]).to_json())
    return path


def test_a_sound_certificate_exits_0(command, stored):
    status, out, err = command("check", stored)
    assert (status, err) == (0, "")
    assert "verified: strict_minimum" in out and "local minimum:" in out


def test_an_altered_one_exits_1_and_says_why(command, stored):
    stored.write_text(stored.read_text().replace("strict_minimum", "saddle"))
    status, out, _ = command("check", stored)
    assert status == 1
    assert "proves strict_minimum, not saddle" in out


def test_undecided_exits_1(command, stored):
    stored.write_text(sc.certify(sc.Objective("1/a"), [0]).to_json())
    assert command("check", stored)[0] == 1


def test_a_damaged_or_missing_file_exits_2(command, stored):
    stored.write_text(stored.read_text()[:50])
    for path, cause in (stored, "not valid JSON"), (stored.with_name("absent.json"), "cannot read"):
        status, out, err = command("check", path)
        assert (status, out) == (2, "")
        assert cause in err


def test_a_parameters_name_stays_text(command, stored):
    model = sc.Model("`[red]a\x1b`*b*x", inputs=["x"])
    stored.write_text(sc.certify(sc.Problem(model, [1, 2], [2, 4]), [1, 2]).to_json())
    status, out, _ = command("check", stored)
    assert status == 0
    assert "[red]a" in out and "\x1b" not in out
