import json
import re
import subprocess
import sys

import pytest

from symcurv.numerics import overlap_spectra

SCRIPT = """
from symcurv.reports.experiments import Result, ResultTable, everywhere, experiment

@experiment("mine", source="<i>me</i>")
def mine(settings):
    '''[bold]Mine[/oops].'''
    findings = [everywhere("<script>", "a|b", "no", False)]
    tables = [ResultTable("T", ["x"], [[1]])]
    return Result("Tried.", findings, tables, numbers={"x": float("inf")}, shortened=%s)
"""


def script(folder, text):
    path = folder / "script.py"
    path.write_text(text)
    return path


def test_list_names_every_experiment(command):
    status, out, _ = command("reproduce", "--list", "--json")
    assert status == 0
    assert {entry["name"] for entry in json.loads(out)["experiments"]} == {
        *(
            "overlap-spectra",
            "landscape",
            "xor-plateau",
            "blum-line",
            "gori-tesi",
            "powell",
            "krylov-overlap",
        ),
        *("evd-crevasse", "evd-data1", "evd-data2", "evd-bearings"),
    }
    assert "evd-data1" in command("reproduce", "--list")[1]


def test_out_holds_numbers_figures_and_a_page_that_fetches_nothing(command, tmp_path):
    status, out, err = command("reproduce", "overlap-spectra", "--out", tmp_path, "--json")
    assert (status, err) == (0, "")
    assert json.loads(out)["experiments"][0]["agreement"] == "reproduced"
    assert {path.name for path in tmp_path.iterdir()} == {
        *("overlap-spectra.json", "overlap-spectra-spectra.png", "reproductions.html", "results.md")
    }
    page = (tmp_path / "reproductions.html").read_text()
    assert "<math" in page
    assert "sympy 1." in page
    assert set(re.findall(r'(?:src|href)="(data:|#|[^"]*)', page)) == {"data:", "#"}


def test_a_result_that_does_not_reproduce_is_reported_as_text_and_is_no_failure(command, tmp_path):
    status, out, _ = command("reproduce", script(tmp_path, SCRIPT % False), "--out", tmp_path)
    assert status == 0
    assert "not reproduced" in out
    assert "[bold]Mine[/oops]" in out
    assert "<script>" not in (tmp_path / "reproductions.html").read_text()
    assert r"a\|b" in (tmp_path / "results.md").read_text()
    assert json.loads((tmp_path / "mine.json").read_text())["numbers"] == {"x": None}


def test_a_shortened_run_says_so_everywhere(command, tmp_path):
    out = command("reproduce", script(tmp_path, SCRIPT % True), "--out", tmp_path)[1]
    for text in (out, *((tmp_path / name).read_text() for name in ("results.md", "reproductions.html"))):
        assert "shortened run" in text
        assert "not judged" in text


def test_finished_experiments_survive_an_interruption_of_a_full_run(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    interrupted = '@experiment("long", source="")\ndef long(settings):\n    raise KeyboardInterrupt\n'
    assert command("reproduce", script(tmp_path, SCRIPT % False + interrupted), "--full")[0] != 0
    assert (tmp_path / "symcurv-results" / "mine.json").exists()
    assert "Not finished: long" in (tmp_path / "symcurv-results" / "reproductions.html").read_text()


def test_bearings_without_data_are_skipped_with_their_source(command):
    status, out, _ = command("reproduce", "evd-bearings", "--json")
    (record,) = json.loads(out)["experiments"]
    assert (status, record["agreement"]) == (0, "skipped")
    assert "Journal of Statistics Education" in record["method"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["evd-data3"], "unknown experiment 'evd-data3'"),
        (["missing.py"], "unknown experiment"),
        (["script.py"], "declares no experiment"),
        (["--jobs", "0"], "--jobs"),
        (["--data", "missing.dat"], "cannot read missing.dat"),
        (["--out", "script.py"], "cannot write"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(command, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(script(tmp_path, "").parent)
    status, out, err = command("reproduce", *arguments)
    assert (status, out) == (2, "")
    assert cause in err


def test_a_broken_script_is_refused_with_its_line(command, tmp_path):
    status, _, err = command("reproduce", script(tmp_path, "\ndef oops(:"))
    assert status == 2
    assert "line 2" in err


def test_a_script_runs_on_its_own(tmp_path):
    subprocess.run([sys.executable, overlap_spectra.__file__], cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "symcurv-results" / "overlap-spectra-spectra.png").exists()
